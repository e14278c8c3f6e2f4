"""What each key and each click does. The names are those in keys.py; the arguments come from the browser."""

from collections.abc import Callable
from typing import TypeVar

from alignscope.annotation.review import Edge, Outcome, edits
from alignscope.errors import InputError

from . import menus
from .listing import LISTINGS, Disagreements, FileQueue, Files, Place, Search
from .outline import Id
from .session import Session

PAUSE_SECONDS = 0.02

COMMANDS: dict[str, Callable[..., None]] = {
    "alternatives": menus.alternatives,
    "export": menus.export,
    "set_aside": menus.set_aside,
    "refresh": Session.refresh,
}
Command = TypeVar("Command", bound=Callable[..., None])


def command(function: Command) -> Command:
    COMMANDS[function.__name__] = function
    return function


@command
def select(session: Session, id: Id | None = None, edge: Edge | None = None, play: bool = False) -> None:
    if id is not None:
        session.select(id, play=play)
        if edge:
            session.effects.view = None  # a click on a boundary leaves the window where it is
    if edge:
        session.edge = edge
        if not session.view[0] < session.boundary < session.view[1]:
            session.show((session.boundary, session.boundary), play=False)


@command
def other_edge(session: Session) -> None:
    select(session, edge="start" if session.edge == "end" else "end")


@command
def step(session: Session, step: int) -> None:
    if session.cursor is not None and (key := session.open_desk.outline.neighbour(session.cursor, step)) is not None:
        session.select(key)
        session.say("")
    else:
        session.say(f"This is the {'end' if step > 0 else 'start'} of the recording.")


@command
def step_list(session: Session, step: int) -> None:
    if menu := session.menu:
        menus.highlight(session, menu.index + step)
        return
    listing = session.listing
    if listing.follows_edits and listing.following(step) is None:
        listing.refill()
    if (index := listing.following(step)) is None:
        session.say(f"This is the {'end' if step > 0 else 'top'} of the list.")
    else:
        session.say("")
        session.go_to_row(index)


@command
def row(session: Session, index: int) -> None:
    if 0 <= index < len(session.listing.places):
        session.go_to_row(index)


@command
def show_list(session: Session, name: str) -> None:
    if session.corpus is None and name in ("corpus", "files"):
        raise InputError("No folder is served. For a corpus, run `alignscope serve FOLDER`.")
    session.use_listing(session.new_listing(LISTINGS[name]))


@command
def search(session: Session, text: str) -> None:
    session.use_listing(session.new_listing(Search, text))


@command
def compare(session: Session) -> None:
    if session.open_desk.comparison and not isinstance(session.listing, Disagreements):
        show_list(session, "compare")
    else:
        menus.comparisons(session)


@command
def accept(session: Session, in_time: bool = False) -> None:
    if menu := session.menu:
        session.menu = None
        if menu.action:
            menu.choices[menu.index].take()
    elif isinstance(session.listing, Files) and not in_time:
        show_list(session, "queue")
    else:
        if not isinstance(session.cursor, str):
            session.edit(edits.accept, session.entry.id)
        if in_time:
            step(session, 1)
        else:
            _go_on(session)


def _go_on(session: Session) -> None:
    listing = session.listing
    if listing.index >= 0:
        # After a look at a neighbour, the word that the list had come to is still waiting.
        place = listing.places[listing.index]
        if (
            place.id != session.cursor
            and (entry := listing.entry(place))
            and not (entry.reviewed or entry.word.flagged)
        ):
            session.go(place)
            return
    if listing.follows_edits and listing.following(waiting=True) is None:
        listing.refill()
    if (index := listing.following(waiting=True)) is not None:
        session.go_to_row(index)
    elif isinstance(listing, FileQueue):
        left = int((~session.open_desk.outline.reviewed).sum())
        onward = " C lists the other files." if session.corpus else ""
        session.say(
            f"End of the queue. Q goes back to the {left} passed over." if left else f"This file is done.{onward}"
        )
    else:
        session.say("That was the last in the list.")


@command
def choose(session: Session, index: int) -> None:
    """A click highlights a choice, and a click on the highlighted one takes it."""
    if session.menu and session.menu.index == index:
        accept(session)
    elif session.menu:
        menus.highlight(session, index)


@command
def dismiss(session: Session) -> None:
    session.menu = None


@command
def move(session: Session, id: int, edge: Edge, time: float, split: bool = False) -> None:
    session.select(id, play=False)
    session.edge, session.effects.view = edge, None
    _move(session, session.open_desk.sound.zero_crossing(time) if session.snap else time, split=split)


@command
def nudge(session: Session, seconds: float) -> None:
    time = session.boundary + seconds
    _move(session, session.open_desk.sound.zero_crossing(time, beyond=session.boundary) if session.snap else time)


@command
def open_pause(session: Session) -> None:
    _move(session, session.boundary + (PAUSE_SECONDS if session.edge == "start" else -PAUSE_SECONDS), split=True)


@command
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


@command
def snap(session: Session) -> None:
    session.snap = not session.snap
    session.say(f"Boundaries {'now' if session.snap else 'no longer'} snap to zero crossings.")


@command
def rename(session: Session, text: str) -> None:
    if isinstance(session.cursor, str):
        adopt(session, text)
    elif text.strip() != session.entry.word.text:
        _edit_and_play(session, edits.change_text, text)


@command
def insert(session: Session, text: str, before: bool = False) -> None:
    if isinstance(session.cursor, str):
        adopt(session, text)
        return
    document, after = session.open_desk.document, session.cursor
    if before and after is not None:
        after = document.entries[document.index(after) - 1].id if document.index(after) else None
    swept = session.mark if session.mark and session.mark[1] > session.mark[0] else None
    session.edit(edits.insert, after, text, swept)
    session.select(session.cursor)


@command
def adopt(session: Session, text: str) -> None:
    if not isinstance(session.cursor, str):
        raise InputError("First select a stretch of untranscribed speech.")
    session.edit(edits.adopt, session.open_desk.outline.stretches[session.cursor], text)
    session.select(session.cursor)


@command
def delete(session: Session) -> None:
    session.edit(edits.delete, session.entry.id)


@command
def unspoken(session: Session) -> None:
    _edit_and_play(session, edits.mark_unspoken if session.entry.word.span else edits.mark_spoken)


@command
def release(session: Session) -> None:
    _edit_and_play(session, edits.release)


@command
def flag(session: Session, text: str) -> None:
    session.edit(edits.flag, session.entry.id, note=text.strip())


@command
def unflag(session: Session) -> None:
    session.edit(edits.flag, session.entry.id, flagged=False, note="")


@command
def take_theirs(session: Session) -> None:
    comparison = session.open_desk.comparison
    if comparison is None or (theirs := comparison.partners.get(session.entry.id)) is None:
        raise InputError("There is no other opinion on this word. Press G to choose a file to compare with.")
    if theirs.span:
        _edit_and_play(session, edits.place, *theirs.span)
    else:
        _edit_and_play(session, edits.mark_unspoken)


@command
def undo(session: Session) -> None:
    _travel(session, session.open_desk.review.undo)


@command
def redo(session: Session) -> None:
    _travel(session, session.open_desk.review.redo)


def _travel(session: Session, move: Callable[[], Outcome]) -> None:
    if session.take(move()):
        session.select(session.cursor, play=False)
        # Back to that word's row, so that Enter goes on from there.
        listing = session.listing
        rows = (i for i, place in enumerate(listing.places) if place == Place(session.open_desk.name, session.cursor))
        listing.index = min(next(rows, listing.index), listing.index)


@command
def explain(session: Session) -> None:
    session.effects.explain = session.open_desk is not None
