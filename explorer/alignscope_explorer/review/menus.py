"""The menus under the list: a word's alternatives, files to compare with, export, and edits set aside."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from alignscope.annotation import FORMATS, Format, dumps, read
from alignscope.annotation.formats import left_out
from alignscope.annotation.review import Report, edits, export_corpus
from alignscope.annotation.review.export import REPORT_NAME
from alignscope.errors import InputError
from alignscope.speech.pipeline import align_emissions
from alignscope.speech.text.script import script_of
from alignscope_explorer.review.labels import difference, what_was_done
from alignscope_explorer.review.listing import Disagreements
from alignscope_explorer.review.open_review import SecondOpinion
from alignscope_explorer.review.session import Choice, Menu, Session
from alignscope_explorer.ui.text import minutes

OURS = "alignscope's alignment"


def highlight(session: Session, index: int) -> None:
    if (menu := session.menu) and 0 <= index < len(menu.choices):
        menu.index = index
        if span := menu.choices[index].span:
            session.show(span, play=True)


def alternatives(session: Session) -> None:
    desk, entry = session.open_desk, session.entry
    if (aligner := desk.aligner()) is None:
        raise InputError("Alternatives come from the model's scores, and this review has none.")
    found = aligner.alternatives(desk.document, entry.id)
    choices = [
        Choice(
            [difference(entry.word, other.word), f"{other.gap:.1f}"],
            partial(_edit, session, edits.take_alternative, entry.id, other),
            other.word.span,
        )
        for other in found
        if other.word.span != entry.word.span
    ]
    if not choices:
        session.say(f"The aligner has no other place for “{entry.word.text}”.")
        return
    choices.insert(0, Choice(["as it is", ""], partial(_edit, session, edits.accept, entry.id), entry.word.span))
    title = f"Other ways to align “{entry.word.text}”"
    session.menu = Menu(title, "↑ and ↓ play each in turn.", ["Start, end", "Score lost, nats"], choices, "Accept")
    session.phone = None
    highlight(session, 1)


def comparisons(session: Session) -> None:
    desk = session.open_desk
    desk.shelf.scan()
    files = desk.shelf.rows.get(desk.name, desk.row).recording.annotations
    names = [path.relative_to(desk.shelf.store.folder).as_posix() for path in files if path != desk.row.imported]
    choices = [Choice([name], partial(_compare, session, name)) for name in [OURS] * desk.imported + names]
    if not choices:
        raise InputError(
            "There is nothing to compare with. Put a TextGrid or ELAN file of the same name in the folder."
        )
    session.menu = Menu("Compare with", "Its words are shown under these.", ["Annotation"], choices, "Compare")


def _compare(session: Session, name: str) -> None:
    desk = session.open_desk
    if name != OURS:
        other = read(desk.shelf.store.folder / name)
    elif scores := desk.look_for_scores():
        script = script_of(desk.document.annotation().text)
        other = align_emissions(scores.emissions, script, desk.settings).annotation
    else:
        desk.shelf.hurry(desk.name)
        session.after_model = partial(_compare, session, name)
        session.say("The model is listening to the recording. The comparison opens when it is done.")
        return
    desk.comparison = SecondOpinion.of(desk.document, other, name)
    # After a wait the selection stays, or keys being typed would land on another word.
    session.use_listing(session.new_listing(Disagreements), go=session.after_model is None)
    session.after_model = None


def export(session: Session) -> None:
    desk = session.open_desk
    report = Report.of([desk.review])
    choices = [Choice([kind.title, "this file"], partial(_export_file, session, kind)) for kind in _formats()]
    choices.append(Choice(["Report of moves, CSV", "this file"], lambda: _download(session, REPORT_NAME, report.csv())))
    if desk.shelf is session.workspace.served:
        choices += [
            Choice([kind.title, "corpus, with report"], partial(_export_all, session, kind)) for kind in _formats()
        ]
    session.menu = Menu("Export", str(report), ["Format", "Of"], choices, "Download")


def _formats() -> list[Format]:
    return sorted(FORMATS.values(), key=lambda kind: kind.name not in ("textgrid", "eaf"))


def _export_file(session: Session, kind: Format) -> None:
    desk = session.open_desk
    desk.review.refresh()
    annotation = desk.document.annotation()
    _download(session, desk.sound.audio.path.stem + kind.suffix, dumps(annotation, kind.name))
    if missing := left_out(annotation, kind.name):
        session.say(f"{session.effects.notice} {kind.title} has no room for {', '.join(missing)}.")


def _export_all(session: Session, kind: Format) -> None:
    folder = session.open_desk.review.folder
    with tempfile.TemporaryDirectory(prefix="alignscope-") as scratch:
        report = export_corpus(folder, Path(scratch, "out"), kind.name)
        archive = Path(shutil.make_archive(f"{scratch}/out", "zip", f"{scratch}/out"))
        _download(session, f"{folder.name}-{kind.name}.zip", archive.read_bytes())
    session.menu = Menu(f"Exported {len(report.files) - 1:,} files", str(report), [], [])


def _download(session: Session, name: str, content: str | bytes) -> None:
    session.effects.download = {"name": name, "content": content}
    session.say(f"{name} went to the browser's downloads.")


def set_aside(session: Session) -> None:
    document = session.open_desk.document
    choices = [
        Choice(
            [entry.word.text, "stale" if entry.stale else minutes(entry.word.start), what_was_done(entry)],
            partial(_edit, session, edits.restore, entry.id),
            None if entry.stale else entry.word.span,  # other speech lies there now
            partial(_edit, session, edits.discard, entry.id),
        )
        for entry in document.set_aside
    ]
    if document.notice:
        choices.append(Choice(["Dismiss the notice", "", ""], partial(_edit, session, edits.dismiss_notice)))
    if not choices:
        session.say("No edit has been set aside.")
        return
    caption = "These no longer fitted when the audio or the text changed. Enter restores one; Delete drops it."
    if any(entry.stale for entry in document.set_aside):
        caption += (
            "\nA stale time is that of the earlier audio. Restored, it moves with its speech: listen to check it."
        )
    session.menu = Menu(
        "Edits set aside", caption * bool(document.set_aside), ["Word", "Time", "Edit"], choices, "Choose"
    )
    highlight(session, 0)


def _edit(session: Session, edit: Callable[..., str], *arguments: object) -> None:
    session.edit(edit, *arguments)
