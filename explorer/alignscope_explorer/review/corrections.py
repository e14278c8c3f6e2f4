"""Commands that change boundaries, text and speakers. Most act on the selected phone, if there is one."""

from collections.abc import Callable
from functools import partial

from alignscope.annotation.review import Change, Edge, edits
from alignscope.annotation.review.draft import Draft
from alignscope.errors import InputError
from alignscope_explorer.review.listing import Place
from alignscope_explorer.review.navigation import select
from alignscope_explorer.review.phones import replace_phones, typed_labels
from alignscope_explorer.review.session import Session

PAUSE_SECONDS = 0.02
STOPPED_SHORT = "The boundary stopped short, since boundaries never cross."


def move(
    session: Session,
    id: int,
    edge: Edge,
    time: float,
    split: bool = False,
    phone: int | None = None,
    revision: int | None = None,
) -> None:
    """A drag. `revision` is the one at which it began."""
    view = session.view
    session.select_phone(id, phone, play=False)
    session.edge, session.view, session.effects.view = edge, view, None
    _move(session, session.open_desk.sound.zero_crossing(time) if session.snap else time, split=split, as_of=revision)


def nudge(session: Session, seconds: float) -> None:
    time = session.boundary + seconds
    _move(session, session.open_desk.sound.zero_crossing(time, beyond=session.boundary) if session.snap else time)


def open_pause(session: Session) -> None:
    if _inner_edge(session) is not None:
        raise InputError("Phones fill their word, so a pause opens only at its start or its end.")
    _move(session, session.boundary + (PAUSE_SECONDS if session.edge == "start" else -PAUSE_SECONDS), split=True)


def move_to_mark(session: Session) -> None:
    if session.mark is None:
        raise InputError("First click in the sound where the boundary belongs, or sweep over the whole word.")
    start, end = (session.open_desk.sound.zero_crossing(time) if session.snap else time for time in session.mark)
    if end <= start:
        _move(session, start)
    elif session.phone is None:
        _edit_and_play(session, edits.place, start, end)
    else:
        _edit_and_play(session, _place_phone, session.phone, start, end, session.open_desk.aligner() is not None)
        if session.span != (start, end):
            session.say(STOPPED_SHORT)


def _inner_edge(session: Session) -> int | None:
    """The boundary in hand, if it lies between two phones of a word: the index of the later one."""
    if session.phone is None:
        return None
    index = session.phone + (session.edge == "end")
    return index if 0 < index < len(session.entry.word.phones) else None


def _move(session: Session, time: float, *, split: bool = False, as_of: int | None = None) -> None:
    # With no aligner to put pushed words right, a boundary stops at the next one.
    push = session.open_desk.aligner() is not None
    if (index := _inner_edge(session)) is None:
        session.edit(edits.move_boundary, session.entry.id, session.edge, time, split=split, push=push, as_of=as_of)
    else:
        session.edit(edits.move_phone_boundary, session.entry.id, index, time, as_of=as_of)
    session.effects.play = session.span
    if session.boundary != time:
        session.say(STOPPED_SHORT)
    select(session, edge=session.edge)


def _place_phone(draft: Draft, word_id: int, phone: int, start: float, end: float, push: bool) -> str:
    """Both edges in one edit, beginning with the one that makes room for the other."""
    phones = draft.document[word_id].word.phones
    moves: list[tuple[int, Edge, float]] = [(phone, "start", start), (phone + 1, "end", end)]
    for index, edge, time in moves if start < phones[phone].start else moves[::-1]:
        if 0 < index < len(phones):
            edits.move_phone_boundary(draft, word_id, index, time)
        else:
            edits.move_boundary(draft, word_id, edge, time, push=push)
    return f"Place “{phones[phone].text}” in “{draft.document[word_id].word.text}”"


def _edit_and_play(session: Session, edit: Callable[..., str], *arguments: object) -> None:
    session.edit(edit, session.entry.id, *arguments)
    session.select(session.cursor)


def snap(session: Session) -> None:
    session.snap = not session.snap
    session.say(f"Boundaries {'now' if session.snap else 'no longer'} snap to zero crossings.")


def rename(session: Session, text: str) -> None:
    if isinstance(session.cursor, str):
        adopt(session, text)
    elif session.phone is not None:
        if text.strip() != session.entry.word.phones[session.phone].text:
            replace_phones(session, session.phone, session.phone + 1, typed_labels(text))
    elif text.strip() != session.entry.word.text:
        _edit_and_play(session, edits.change_text, text)


def insert(session: Session, text: str, before: bool = False) -> None:
    if session.phone is not None and not session.swept:
        place = session.phone + (not before)
        replace_phones(session, place, place, typed_labels(text))
        return
    if isinstance(session.cursor, str) and not session.swept:
        adopt(session, text)
        return
    beside = session.cursor if isinstance(session.cursor, int) else None
    if beside is None and session.open_desk.document.entries:
        beside = session.open_desk.outline.nearest(session.swept[0]) if session.swept else session.entry.id
    session.edit(edits.insert_before if before and beside is not None else edits.insert, beside, text, session.swept)
    session.select(session.cursor)


def give(session: Session, text: str, utterance: bool = False) -> None:
    """Give another speaker the selected word, its utterance, or its speaker's words in the swept range."""
    desk, entry = session.open_desk, session.entry
    if utterance:
        entries = desk.document.utterance_of(entry.id)
    elif swept := session.swept:
        entries = [e for e in desk.outline.within(swept) if swept[0] <= sum(desk.outline.span(e.id)) / 2 <= swept[1]]
    else:
        entries = [entry]
    if not (word_ids := [each.id for each in entries if each.word.speaker == entry.word.speaker]):
        raise InputError("The swept range holds no word of the selected word's speaker.")
    known = desk.outline.speakers
    session.edit(edits.give_to, word_ids, text)
    session.select(entry.id if entry.id in word_ids else word_ids[0], play=False)
    if session.entry.word.speaker not in known:
        session.say(f"{session.effects.notice} That is a new speaker.")


def adopt(session: Session, text: str) -> None:
    if not isinstance(session.cursor, str):
        raise InputError("First select a stretch of untranscribed speech.")
    session.edit(edits.adopt, session.open_desk.outline.stretches[session.cursor], text)
    session.select(session.cursor)


def delete(session: Session) -> None:
    if (menu := session.menu) and menu.choices and (drop := menu.choices[menu.index].drop):
        drop()
    elif session.phone is None:
        _edit_and_play(session, edits.delete)
    else:
        replace_phones(session, session.phone, session.phone + 1, [])


def unspoken(session: Session) -> None:
    if session.entry.word.span:
        session.edit(edits.mark_unspoken, session.entry.id)
    else:
        _edit_and_play(session, edits.mark_spoken)


def release(session: Session) -> None:
    _edit_and_play(session, edits.release)


def flag(session: Session, text: str) -> None:
    session.edit(edits.flag, session.entry.id, note=text.strip())


def unflag(session: Session) -> None:
    session.edit(edits.flag, session.entry.id, flagged=False, note="")


def take_theirs(session: Session) -> None:
    comparison = session.open_desk.comparison
    if comparison is None or (theirs := comparison.partners.get(session.entry.id)) is None:
        raise InputError("There is no other opinion on this word. Press G to choose a file to compare with.")
    if theirs.span:
        _edit_and_play(session, edits.place, *theirs.span, comparison.touches(theirs))
    else:
        _edit_and_play(session, edits.mark_unspoken)


def align_again(session: Session) -> None:
    """Under the server's settings, in place of the review's own. Reviewed words stay where they are."""
    desk = session.open_desk
    if desk.row.imported:
        raise InputError("These times come from a file. Open the recording's own row to align it afresh.")
    desk.shelf.hurry(desk.name, "again")
    session.say("The recording is being aligned again. Reviewed words will keep their times.")
    session.after_model = partial(_aligned_again, session)


def _aligned_again(session: Session) -> None:
    session.after_model = None
    session.say("Aligned again. Reviewed words have kept their times.")


def undo(session: Session) -> None:
    _travel(session, session.open_desk.review.undo)


def redo(session: Session) -> None:
    _travel(session, session.open_desk.review.redo)


def _travel(session: Session, move: Callable[[], Change]) -> None:
    if session.take(move()):
        session.select(session.cursor, play=False)
        # Back to that word's row, so that Enter goes on from there.
        listing = session.listing
        rows = (i for i, place in enumerate(listing.places) if place == Place(session.open_desk.name, session.cursor))
        listing.index = min(next(rows, listing.index), listing.index)
