"""Where one page stands in a review: the open recording, the selection and the list. One thread at a time uses it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from alignscope.annotation import Interval
from alignscope.annotation.review import Change, Edge, Entry, StoreError, edits
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.errors import AlignscopeError, InputError
from alignscope_explorer.review.bookmarks import Bookmarks
from alignscope_explorer.review.listing import CorpusQueue, Disagreements, FileQueue, Files, Listing, Place
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.review.word_index import Id, Span
from alignscope_explorer.state.shelf import NotAligned, Stamp
from alignscope_explorer.state.state import ReviewPlace
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, TIE_EXAMPLE, Workspace

WINDOW_SECONDS = 2.5
CONTEXT_SECONDS = 1.0
SAME_MOMENT_SECONDS = 0.045  # Explore selects whole frames


@dataclass(frozen=True)
class Choice:
    cells: list[str]
    take: Callable[[], None]
    span: Span | None = None  # shown and played while the choice is highlighted
    drop: Callable[[], None] | None = None  # what Delete does then


@dataclass
class Menu:
    """While one is open, Up, Down and Enter belong to it."""

    title: str
    caption: str
    columns: list[str]
    choices: list[Choice]
    action: str = ""
    index: int = 0


@dataclass
class Effects:
    """What the browser does once, on the answer to one command."""

    view: Span | None = None
    play: Span | None = None
    notice: str | None = None
    download: dict[str, Any] | None = None
    explain: bool = False


@dataclass
class Session:
    workspace: Workspace
    desk: OpenReview | None = None
    cursor: Id | None = None
    phone: int | None = None  # which of the selected word's phones is in hand, if the selection is less than a word
    edge: Edge = "start"
    view: Span = (0.0, WINDOW_SECONDS)
    mark: Span | None = None  # the range swept with the mouse, or the last click
    snap: bool = False
    menu: Menu | None = None
    moves: list[Span] = field(default_factory=list)  # (was, is) for each boundary that the last edit moved
    awaited: Place | None = None  # being aligned
    after_model: Callable[[], None] | None = None  # to be done once the model has heard the open recording
    trouble: str = ""  # why no recording is open
    effects: Effects = field(default_factory=Effects)

    def __post_init__(self) -> None:
        self._finished, self._begun = 0, False
        self._unasked = False  # whether the awaited file was our choice, not the user's
        self._tried: tuple[Place, Stamp | None] | None = None  # what was opened last, and the state of its files then
        self._bookmarked: ReviewPlace | None = None
        self.listing: Listing = self.new_listing(FileQueue)

    def new_listing(self, kind: type[Listing], *arguments: Any) -> Any:
        return kind(lambda: self.desk, self.workspace, *arguments)

    @property
    def open_desk(self) -> OpenReview:
        if self.desk is None:
            raise InputError("No recording is open yet.")
        return self.desk

    @property
    def name(self) -> str | None:
        """That of the recording which is open, or being aligned."""
        return self.desk.name if self.desk else self.awaited.name if self.awaited else None

    @property
    def place(self) -> ReviewPlace | None:
        if self.desk is None:
            return None
        moment = None if self.cursor is None else self.desk.moment_of(self.cursor, self.edge)
        return ReviewPlace(self.cursor, self.edge, self.view, moment, self.desk.review.revision)

    @property
    def entry(self) -> Entry:
        """The selected word."""
        if isinstance(self.cursor, str):
            raise InputError("This is untranscribed speech, not a word. Press H to make words of it.")
        if self.cursor is None:
            raise InputError("No word is selected.")
        return self.open_desk.document[self.cursor]

    @property
    def selected_phone(self) -> Interval | None:
        return None if self.phone is None else self.entry.word.phones[self.phone]

    @property
    def span(self) -> Span:
        """That of the selected phone, word or untranscribed speech."""
        if phone := self.selected_phone:
            return phone.start, phone.end
        return (0.0, 0.0) if self.cursor is None else self.open_desk.outline.span(self.cursor)

    @property
    def boundary(self) -> float:
        """The time of the boundary in hand."""
        return self.span[self.edge == "end"]

    @property
    def swept(self) -> Span | None:
        return self.mark if self.mark and self.mark[1] > self.mark[0] else None

    def say(self, text: str) -> None:
        self.effects.notice = text

    def select(self, key: Id | None, *, play: bool = True) -> None:
        """Go to a word of the open recording, with its less certain boundary in hand."""
        desk = self.open_desk
        if key is not None and key not in desk.outline:
            raise InputError("That word is no longer in the review.")
        if key != self.cursor:
            self.moves, self.menu, self.phone = [], None, None
            if isinstance(key, int):
                word = desk.document[key].word
                self.edge = "end" if (word.end_spread or 0) > (word.start_spread or 0) else "start"
        self.cursor = key
        if key is not None:
            self.show(self.span, play=play)

    def select_phone(self, word_id: int, phone: int | None, *, play: bool = True) -> None:
        """Go to one of a word's phones, or with None to the word as a whole. The same edge stays in hand."""
        if phone is not None and not 0 <= phone < len(self.open_desk.document[word_id].word.phones):
            raise InputError("That phone is no longer in the word.")
        if word_id != self.cursor:
            self.moves, self.menu = [], None
        self.cursor, self.phone = word_id, phone
        self.show(self.span, play=play)

    def show(self, span: Span, *, play: bool) -> None:
        if (view := self.window_for(span)) != self.view:
            self.view = self.effects.view = view
        if play:  # an unspoken word has no length: what there is to hear is its place
            self.effects.play = span if span[1] > span[0] else (span[0] - CONTEXT_SECONDS, span[1] + CONTEXT_SECONDS)

    def window_for(self, span: Span) -> Span:
        """The present window if `span` lies well inside it, and otherwise one centred on it."""
        (start, end), length = self.view, span[1] - span[0]
        width = end - start
        if width > 8 * WINDOW_SECONDS or (width < 1.3 * length and not start < self.boundary < end):
            width = max(WINDOW_SECONDS, 1.3 * length)
        elif (start + width / 10 <= span[0] and span[1] <= end - width / 10) or width < 1.3 * length:
            return self.view
        return (sum(span) - width) / 2, (sum(span) + width) / 2

    def go_to_row(self, index: int, *, play: bool = True) -> None:
        self.listing.index = index
        self.go(self.listing.places[index], play=play)

    def go(self, place: Place, *, play: bool = True) -> None:
        if self.desk is None or place.name != self.desk.name:
            self._tried = place, self._stamp(place.name)
            self._open(place.name)
        if self.desk is None:
            self.awaited = self.awaited and place
        elif place.id in self.desk.outline:
            self.phone = None
            self.select(place.id, play=play)
        elif self.cursor is None:
            self._resume(play=play)

    def edit(self, edit: Callable[..., str], *arguments: Any, as_of: int | None = None, **options: Any) -> Change:
        """`as_of` is the revision that was on the screen when the edit began, if it took some time."""
        desk = self.open_desk
        if edit not in (edits.accept, edits.flag):  # they move nothing, so need not wait for the scores
            desk.aligner()
        if as_of is None:
            return self.take(desk.review.edit(edit, *arguments, **options))
        return self.take(desk.review.edit_since(as_of, edit, *arguments, **options))

    def take(self, outcome: Change) -> Change:
        """Show what a saved edit did."""
        desk = self.open_desk
        pairs = [(old.word.span, new.word.span) for old, new in outcome.moved]
        moves = {
            (a, b) for old, new in pairs if old and new for a, b in zip(old, new, strict=True) if abs(a - b) > 5e-4
        }
        self._keep_phone()
        if outcome.focus is not None and outcome.focus != self.cursor and outcome.focus in desk.document:
            self.select(outcome.focus, play=False)
        self.moves, self.menu = sorted(moves), None
        self.keep_cursor()
        others = [f"“{new.word.text}”" for _, new in outcome.moved if new.id != self.cursor]
        self.say(f"{outcome.label}." + (f" Also moved: {', '.join(others[:10])}." if others else ""))
        doubts = (i for i in outcome.changed if i in outcome.after and outcome.after[i].doubtful)
        news = any(i not in outcome.before or not outcome.before[i].doubtful for i in doubts)
        if self.listing.follows_edits and (news or outcome.before.untranscribed != outcome.after.untranscribed):
            self.listing.refill()
        return outcome

    def keep_cursor(self) -> None:
        """If the selected word is gone, take the one in the middle of the window."""
        if self.desk is not None and self.cursor not in self.desk.outline:
            self.select(self.desk.outline.nearest(sum(self.view) / 2), play=False)
        self._keep_phone()

    def _keep_phone(self) -> None:
        """The word may now have fewer."""
        if self.phone is not None:
            count = len(self.entry.word.phones) if self.cursor in self.open_desk.outline else 0
            self.phone = min(self.phone, count - 1) if count else None

    def set_bookmark(self) -> None:
        if self.desk and self.cursor is not None and (place := self.place) and place != self._bookmarked:
            Bookmarks(self.desk.shelf, self.workspace.author).set(self.desk.name, place)
            self._bookmarked = place

    def follow(self, name: str | None, time: float | None, place: ReviewPlace | None) -> None:
        """Go to the page's recording: where a link says, or to the moment that was selected in Explore."""
        workspace, first, self._begun = self.workspace, not self._begun, True
        if first and workspace.is_corpus:
            workspace.scan()
        if name is not None:
            self.go(Place(name, place.word if place else None), play=False)
        elif first:
            self._open_likeliest()
        if first and workspace.is_corpus:  # only now, so that the one that is waited for goes first
            workspace.shelves[0].align_all()
        if self.desk is None:
            return
        if place and place.moment is None:
            self._stand_at(place)
        elif time is not None and not (place and abs(time - (place.moment or 0.0)) < SAME_MOMENT_SECONDS):
            self.select(self.desk.outline.nearest(time), play=False)
            if self.listing.index == 0:
                self._mark_queue()

    def refresh(self) -> None:
        """Take in what happened meanwhile: finished alignments, changed or renamed files, other people's edits."""
        workspace, desk = self.workspace, self.desk
        if self.awaited and not workspace.shelf_of(self.awaited.name).is_pending(self.awaited.name):
            place, self.awaited = self.awaited, None
            if problem := workspace.shelf_of(place.name).problems.get(place.name):
                self.trouble = f"{place.name} could not be aligned. {problem}"
                if self._unasked:
                    self._open_likeliest()
            else:
                self.go(place, play=False)
        elif self.trouble and self._tried:
            workspace.scan()
            if self._stamp(self._tried[0].name) != self._tried[1]:  # what was wrong with its files may be mended
                workspace.scan(now=True)
                self.go(self._tried[0], play=False)
        elif desk and (desk.review.changed_sources() or not desk.row.recording.audio.exists()):
            desk.shelf.scan(now=True)
            self.reopen(desk)
        elif desk and (outcome := desk.review.refresh()):
            if desk.review.name != desk.name or desk.shelf.settings_of(desk.review) != desk.settings:
                self.reopen(desk)
            else:
                # What the next key acts on must not change under the user's hands.
                cursor, phone, menu, view = self.cursor, self.phone, self.menu, self.view
                if cursor not in desk.outline or (phone is not None and _has_other_phones(outcome, self.entry.id)):
                    cursor = phone = None
                self.take(outcome)
                self.cursor, self.phone, self.menu, self.view, self.effects.view = cursor, phone, menu, view, None
        if (finished := sum(shelf.finished for shelf in workspace.shelves)) != self._finished:
            self._finished = finished
            if self.desk and self.desk.lacks_scores:
                self.desk.aligner()
            if isinstance(self.listing, CorpusQueue):
                self.listing.refill()
        if self.after_model and self.desk and not self.desk.shelf.is_pending(self.desk.name):
            if problem := self.desk.shelf.problems.get(self.desk.name):
                self.after_model = None
                raise InputError(problem)
            self.after_model()

    def reopen(self, desk: OpenReview) -> None:
        """Under the name that its files now have."""
        with suppress(StoreError):  # it was removed, which opening it says
            desk.review.refresh()
        name = desk.review.name if desk.review.name in desk.shelf.rows else desk.name
        place, self.desk = Place(name, self.cursor), None
        desk.close()
        self.go(place, play=False)

    def _open_likeliest(self) -> None:
        """In a corpus, the unfinished file last in hand, or the first that can be aligned. Otherwise the example."""
        shelf = self.workspace.shelves[0]
        if not self.workspace.is_corpus or not (names := shelf.leading()):
            self.go(Place(SPEECH_EXAMPLE), play=False)
            return
        rows = shelf.rows
        stored = [
            file for name, file in shelf.store.progress().items() if name in rows and rows[name].recording.has_sound
        ]
        latest = max(stored, key=lambda file: (file.reviewed < file.words, file.edited or ""), default=None)
        name = Bookmarks(shelf, self.workspace.author).latest([f.name for f in stored if f.reviewed < f.words])
        if name := name or (latest.name if latest else next((n for n in names if n not in shelf.problems), None)):
            self.go(Place(name), play=False)
            self._unasked = self.awaited is not None

    def _open(self, name: str) -> None:
        self._use(None)
        self._unasked = False
        try:
            if name == TIE_EXAMPLE or not self.workspace.row(name).recording.has_sound:
                self.trouble = "What is open has scores but no sound. Open a recording and its text in Explore."
                return
            shelf = self.workspace.shelf_of(name)
            desk = OpenReview(self.workspace.review(name), shelf)
        except NotAligned:
            shelf.hurry(name)
            self.awaited = Place(name)
        except (AlignscopeError, OSError) as error:
            self.trouble = f"{name} cannot be opened. {getattr(error, 'strerror', error)}"
        else:
            desk.prepare()
            self._use(desk)
            if desk.imported and (doubt := doubt_about_tier(desk.document.frame)):
                self.say(f"{doubt} The corpus table (C) has a row for each tier.")

    def _stamp(self, name: str) -> Stamp | None:
        return next((row.stamp for shelf in self.workspace.shelves if (row := shelf.rows.get(name))), None)

    def _use(self, desk: OpenReview | None) -> None:
        if self.desk:
            self.desk.close()
        self.desk, self.awaited, self.trouble = desk, None, ""
        self.cursor, self.phone, self.menu, self.after_model, self.moves = None, None, None, None, []
        self.view = self.effects.view = (0.0, WINDOW_SECONDS)
        self.say("")
        if isinstance(self.listing, FileQueue | Disagreements):
            self.listing = self.new_listing(FileQueue)

    def _stand_at(self, place: ReviewPlace) -> None:
        self.edge, self.view, self.effects.view = place.edge, place.view, place.view
        self._mark_queue()

    def _mark_queue(self) -> None:
        """Its first row is marked only if that is the word in hand. Either way, the queue goes on from there."""
        if isinstance(self.listing, FileQueue):
            self.listing.index = 0 if self.listing.places[:1] == [Place(self.open_desk.name, self.cursor)] else -1

    def _resume(self, *, play: bool) -> None:
        """Go to the word that was last in hand in the open recording, or else to its worst."""
        desk = self.open_desk
        place = Bookmarks(desk.shelf, self.workspace.author).get(desk.name)
        if place and place.word in desk.outline and place.revision <= desk.review.revision:
            self.view = place.view
            self.select(place.word, play=play)
            self._stand_at(replace(place, view=self.view))
            return
        queue = self.listing if isinstance(self.listing, FileQueue) else self.new_listing(FileQueue)
        queue.index = 0 if queue.places else -1
        self.select(queue.places[0].id if queue.places else self.open_desk.outline.nearest(0.0), play=play)

    def use_listing(self, listing: Listing, *, go: bool = True) -> None:
        """Bring a list to the front, and go to its first row. The corpus table stays on the open file."""
        self.listing, self.menu = listing, None
        self.say("")
        if isinstance(listing, Files):
            listing.index = next((i for i, place in enumerate(listing.places) if place.name == self.name), -1)
        elif listing.places and go:
            self.go_to_row(0)


def _has_other_phones(outcome: Change, word_id: int) -> bool:
    return len(outcome.before[word_id].word.phones) != len(outcome.after[word_id].word.phones)
