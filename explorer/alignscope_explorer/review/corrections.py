"""Commands that change boundaries and text."""

from collections.abc import Callable
from functools import partial

from alignscope import speech
from alignscope.annotation.review import Change, Edge, edits
from alignscope.errors import InputError
from alignscope.speech.sources import emissions_at_hand
from alignscope_explorer.review.listing import Place
from alignscope_explorer.review.navigation import select
from alignscope_explorer.review.session import Session

PAUSE_SECONDS = 0.02


def move(session: Session, id: int, edge: Edge, time: float, split: bool = False) -> None:
    session.select(id, play=False)
    session.edge, session.effects.view = edge, None
    _move(session, session.open_desk.sound.zero_crossing(time) if session.snap else time, split=split)


def nudge(session: Session, seconds: float) -> None:
    time = session.boundary + seconds
    _move(session, session.open_desk.sound.zero_crossing(time, beyond=session.boundary) if session.snap else time)


def open_pause(session: Session) -> None:
    _move(session, session.boundary + (PAUSE_SECONDS if session.edge == "start" else -PAUSE_SECONDS), split=True)


def move_to_mark(session: Session) -> None:
    if session.mark is None:
        raise InputError("First click in the sound where the boundary belongs, or sweep over the whole word.")
    start, end = (session.open_desk.sound.zero_crossing(time) if session.snap else time for time in session.mark)
    if end > start:
        _edit_and_play(session, edits.place, start, end)
    else:
        _move(session, start)


def _move(session: Session, time: float, *, split: bool = False) -> None:
    # With no aligner to put pushed words right, a boundary stops at the next one.
    push = session.open_desk.realigner is not None
    session.edit(edits.move_boundary, session.entry.id, session.edge, time, split=split, push=push)
    session.effects.play = session.entry.word.span
    if session.boundary != time:
        session.say("The boundary stopped short, since boundaries never cross.")
    select(session, edge=session.edge)


def _edit_and_play(session: Session, edit: Callable[..., str], *arguments: object) -> None:
    session.edit(edit, session.entry.id, *arguments)
    session.select(session.cursor)


def snap(session: Session) -> None:
    session.snap = not session.snap
    session.say(f"Boundaries {'now' if session.snap else 'no longer'} snap to zero crossings.")


def rename(session: Session, text: str) -> None:
    if isinstance(session.cursor, str):
        adopt(session, text)
    elif text.strip() != session.entry.word.text:
        _edit_and_play(session, edits.change_text, text)


def insert(session: Session, text: str, before: bool = False) -> None:
    if isinstance(session.cursor, str):
        adopt(session, text)
        return
    beside = session.entry.id if session.open_desk.document.entries else None
    session.edit(edits.insert_before if before and beside is not None else edits.insert, beside, text, session.swept)
    session.select(session.cursor)


def adopt(session: Session, text: str) -> None:
    if not isinstance(session.cursor, str):
        raise InputError("First select a stretch of untranscribed speech.")
    session.edit(edits.adopt, session.open_desk.outline.stretches[session.cursor], text)
    session.select(session.cursor)


def delete(session: Session) -> None:
    _edit_and_play(session, edits.delete)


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
        _edit_and_play(session, edits.place, *theirs.span)
    else:
        _edit_and_play(session, edits.mark_unspoken)


def align_again(session: Session) -> None:
    """Under the server's settings, in place of the review's own. Reviewed words stay where they are."""
    desk = session.open_desk
    if desk.row.imported:
        raise InputError("These times come from a file. Open the recording's own row to align it afresh.")
    if emissions_at_hand(desk.row.recording, desk.shelf.settings) is None:
        desk.shelf.hurry(desk.name, "server")
        session.after_model = partial(align_again, session)
        session.say("The model is listening to the recording. It is aligned again when that is done.")
        return
    desk.review.update(speech.align(desk.row.recording, desk.shelf.settings).annotation)
    session.reopen(desk)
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
