"""Commands that go through the words, the lists and the menus, accepting on the way."""

from alignscope.annotation.review import Edge, edits
from alignscope.errors import InputError
from alignscope_explorer.review import menus, phones
from alignscope_explorer.review.listing import LISTINGS, Disagreements, FileQueue, Files, Matches
from alignscope_explorer.review.session import Session
from alignscope_explorer.review.word_index import Id

ACCEPTED_AT_ONCE_SECONDS = 60.0


def select(
    session: Session, id: Id | None = None, edge: Edge | None = None, play: bool = False, phone: int | None = None
) -> None:
    if id is not None:
        view, session.phone = session.view, None
        if isinstance(id, int) and phone is not None:
            session.select_phone(id, phone, play=play)
        else:
            session.select(id, play=play)
        if edge:
            session.view, session.effects.view = view, None  # a click on a boundary leaves the window where it is
    if edge:
        session.edge = edge
        if not session.view[0] < session.boundary < session.view[1]:
            session.show((session.boundary, session.boundary), play=False)


def other_edge(session: Session) -> None:
    select(session, edge="start" if session.edge == "end" else "end")


def step(session: Session, step: int) -> None:
    if session.phone is not None:
        phones.step_phone(session, step)
        return
    outline = session.open_desk.outline
    key = outline.nearest(sum(session.view) / 2) if session.cursor is None else outline.neighbour(session.cursor, step)
    if key is not None:
        session.select(key)
        session.say("")
    else:
        session.say(f"This is the {'end' if step > 0 else 'start'} of the recording.")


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


def row(session: Session, index: int) -> None:
    if 0 <= index < len(session.listing.places):
        session.go_to_row(index)


def show_list(session: Session, name: str) -> None:
    session.use_listing(session.new_listing(LISTINGS[name]))


def sort_files(session: Session, column: str | None = None) -> None:
    """By that column of the corpus table, or else by the next."""
    files = session.listing if isinstance(session.listing, Files) else session.new_listing(Files)
    files.sort(column)
    session.use_listing(files)


def search(session: Session, text: str) -> None:
    session.use_listing(session.new_listing(Matches, text))


def compare(session: Session) -> None:
    if session.open_desk.comparison and not isinstance(session.listing, Disagreements):
        show_list(session, "compare")
    else:
        menus.comparisons(session)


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
        session.phone = None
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
        session.say(
            f"End of the queue. Q goes back to the {left} passed over."
            if left
            else "This file is done. C lists the others."
        )
    else:
        session.say("That was the last in the list.")


def accept_window(session: Session) -> None:
    """For clean speech, where listening on is quicker than going word by word. Flagged words keep waiting."""
    outline = session.open_desk.outline
    start, end = session.swept or session.view
    if end - start > ACCEPTED_AT_ONCE_SECONDS:
        raise InputError(f"Zoom in first: up to {ACCEPTED_AT_ONCE_SECONDS:.0f} s can be accepted at once.")
    inside = [
        e for e in outline.within((start, end)) if start <= outline.span(e.id)[0] and outline.span(e.id)[1] <= end
    ]
    if waiting := [entry.id for entry in inside if not (entry.reviewed or entry.word.flagged)]:
        session.edit(edits.accept, *waiting)
    session.phone = None
    if (following := outline.first_beyond(end)) is None:
        session.say(f"{session.effects.notice or ''} This is the end of the recording.")
        return
    first, stop = outline.span(following)
    width = max(session.view[1] - session.view[0], stop - first + 0.2)
    session.select(following)
    session.view = session.effects.view = session.effects.play = (first - 0.1, first - 0.1 + width)


def choose(session: Session, index: int) -> None:
    """A click highlights a choice, and a click on the highlighted one takes it."""
    if session.menu and session.menu.index == index:
        accept(session)
    elif session.menu:
        menus.highlight(session, index)


def dismiss(session: Session) -> None:
    """Close the menu, or else go from a phone back to its word."""
    if session.menu is None:
        session.phone = None
    session.menu = None


def explain(session: Session) -> None:
    session.open_desk.aligner()  # the moment to be explained depends on the length of its frames
    session.effects.explain = True
