"""Where one page stands in a review: the open recording, the selection and the list. One thread at a time uses it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from alignscope import speech
from alignscope.annotation.review import Change, Edge, Entry
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.errors import AlignscopeError, InputError
from alignscope_explorer.review.corpus import Corpus, NotAligned
from alignscope_explorer.review.listing import CorpusQueue, Disagreements, FileQueue, Files, Listing, Place
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.review.strays import Strays
from alignscope_explorer.review.word_index import Id, Span
from alignscope_explorer.state.recording import OpenRecording

WINDOW_SECONDS = 2.5
CONTEXT_SECONDS = 1.0


@dataclass(frozen=True)
class Choice:
    cells: list[str]
    take: Callable[[], None]
    span: Span | None = None  # shown and played while the choice is highlighted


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
    corpus: Corpus | None
    strays: Strays
    author: str | None = None
    desk: OpenReview | None = None
    cursor: Id | None = None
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
        self._finished = 0
        self._unasked = False  # whether the awaited file was our choice, not the user's
        self.listing: Listing = self.new_listing(FileQueue)

    def new_listing(self, kind: type[Listing], *arguments: Any) -> Any:
        return kind(lambda: self.desk, self.corpus, *arguments)

    @property
    def open_desk(self) -> OpenReview:
        if self.desk is None:
            raise InputError("No recording is open yet.")
        return self.desk

    @property
    def entry(self) -> Entry:
        """The selected word."""
        if isinstance(self.cursor, str):
            raise InputError("This is untranscribed speech, not a word. Press H to make words of it.")
        if self.cursor is None:
            raise InputError("No word is selected.")
        return self.open_desk.document[self.cursor]

    @property
    def boundary(self) -> float:
        """The time of the boundary in hand."""
        return 0.0 if self.cursor is None else self.open_desk.outline.span(self.cursor)[self.edge == "end"]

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
            self.moves, self.menu = [], None
            if isinstance(key, int):
                word = desk.document[key].word
                self.edge = "end" if (word.end_spread or 0) > (word.start_spread or 0) else "start"
        self.cursor = key
        if key is not None:
            self.show(desk.outline.span(key), play=play)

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
        if place.name is not None and (self.desk is None or place.name != self.desk.name):
            self._open(place.name)
        if self.desk is None:
            self.awaited = self.awaited and place
        elif place.id in self.desk.outline:
            self.select(place.id, play=play)
        elif self.cursor is None:
            self._select_worst(play=play)

    def edit(self, edit: Callable[..., str], *arguments: Any, **options: Any) -> Change:
        return self.take(self.open_desk.review.edit(edit, *arguments, **options))

    def take(self, outcome: Change) -> Change:
        """Show what a saved edit did."""
        desk = self.open_desk
        pairs = [(old.word.span, new.word.span) for old, new in outcome.moved]
        moves = {
            (a, b) for old, new in pairs if old and new for a, b in zip(old, new, strict=True) if abs(a - b) > 5e-4
        }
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

    def begin(self) -> None:
        """Open the file that was edited last, or else the first one that can be aligned."""
        if self.corpus is None or not self.corpus.items:
            return
        stored = [file for name, file in self.corpus.store.progress().items() if name in self.corpus.items]
        latest = max(stored, key=lambda file: (file.reviewed < file.words, file.edited or ""), default=None)
        untried = (name for name in self.corpus.items if name not in self.corpus.problems)
        if name := latest.name if latest else next(untried, None):
            self.go(Place(name), play=False)
            self._unasked = self.awaited is not None

    def follow(self, recording: OpenRecording, time: float | None) -> None:
        """Open the explorer's recording, at the moment selected there."""
        if self.desk is None or recording.audio != self.desk.sound.audio.path:
            items = self.corpus.items.values() if self.corpus else ()
            if name := next((item.name for item in items if item.audio == recording.audio), None):
                self.go(Place(name), play=False)
            else:
                self._open_stray(recording)
        elif self.desk.item is None and self.strays.is_new(recording):
            self._open_stray(recording)
        if self.desk is not None and time is not None:
            self.select(self.desk.outline.nearest(time), play=False)

    def refresh(self) -> None:
        """Take in what happened meanwhile: finished alignments, changed files, other people's edits."""
        corpus, desk = self.corpus, self.desk
        if corpus and self.awaited and self.awaited.name and not corpus.is_pending(self.awaited.name):
            place, self.awaited = self.awaited, None
            if problem := corpus.problems.get(place.name or ""):
                self.trouble = f"{place.name} could not be aligned. {problem}"
                if self._unasked:
                    self.begin()
            else:
                self.go(place, play=False)
        elif desk and desk.item and desk.review.changed_sources():
            place, self.desk = Place(desk.name, self.cursor), None
            self.go(place, play=False)
        elif desk and (outcome := desk.review.refresh()):
            # What the next key acts on must not change under the user's hands.
            cursor, menu = self.cursor, self.menu
            self.take(outcome)
            self.cursor, self.menu, self.effects.view = cursor if cursor in desk.outline else None, menu, None
        if corpus and corpus.finished != self._finished:
            self._finished = corpus.finished
            if self.desk and self.desk.emissions is None:
                self.desk.use(speech.cached_emissions(self.desk.sound.audio, model=corpus.model))
            if isinstance(self.listing, CorpusQueue):
                self.listing.refill()
        if corpus and self.after_model and self.desk and self.desk.name and not corpus.is_pending(self.desk.name):
            if problem := corpus.problems.get(self.desk.name):
                self.after_model = None
                raise InputError(problem)
            self.after_model()

    def _open(self, name: str) -> None:
        assert self.corpus is not None
        item, self._unasked = self.corpus.items[name], False
        try:
            desk = OpenReview(self.corpus.open(name, self.author), item.audio, item)
        except NotAligned:
            self.corpus.hurry(name)
            self._use(None, awaited=Place(name))
        except (AlignscopeError, OSError) as error:
            self._use(None)
            self.trouble = f"{name} cannot be opened. {getattr(error, 'strerror', error)}"
        else:
            if not item.imported:
                desk.use(speech.cached_emissions(desk.sound.audio, model=self.corpus.model))
                if desk.emissions is None:
                    self.corpus.hurry(name)
            self._use(desk)
            if item.imported and (doubt := doubt_about_tier(desk.document.frame)):
                self.say(f"{doubt} The corpus table (C) has a row for each tier.")

    def _open_stray(self, recording: OpenRecording) -> None:
        if recording.audio is None:
            if self.desk is None:
                self.trouble = f"{recording.name} has scores but no sound. Open a recording and its text in Explore."
            return
        self._use(self.strays.desk(recording, recording.audio))
        self._select_worst(play=False)

    def _use(self, desk: OpenReview | None, awaited: Place | None = None) -> None:
        self.desk, self.awaited, self.trouble = desk, awaited, ""
        self.cursor, self.menu, self.after_model, self.moves = None, None, None, []
        self.view = self.effects.view = (0.0, WINDOW_SECONDS)
        self.say("")
        if isinstance(self.listing, FileQueue | Disagreements):
            self.listing = self.new_listing(FileQueue)

    def _select_worst(self, *, play: bool) -> None:
        queue = self.listing if isinstance(self.listing, FileQueue) else self.new_listing(FileQueue)
        queue.index = 0 if queue.places else -1
        self.select(queue.places[0].id if queue.places else self.open_desk.outline.nearest(0.0), play=play)

    def use_listing(self, listing: Listing, *, go: bool = True) -> None:
        """Bring a list to the front, and go to its first row. The corpus table stays on the open file."""
        self.listing, self.menu = listing, None
        self.say("")
        if isinstance(listing, Files):
            here = self.awaited or Place(self.desk.name if self.desk else None)
            listing.index = next((i for i, place in enumerate(listing.places) if place.name == here.name), -1)
        elif listing.places and go:
            self.go_to_row(0)
