"""One folder of recordings with its review store, shared by all the pages of a server that may open it."""

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

from alignscope import annotation, speech
from alignscope.annotation import Annotation
from alignscope.annotation.review import Files, Review, StoreError
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.errors import InputError
from alignscope.files import data_folder, lies_under
from alignscope.progress import Progress
from alignscope.speech import Catalogue, Recording, Settings, file_kinds
from alignscope.speech.sources import emissions_of
from alignscope_explorer.state.recent import RecentStore
from alignscope_explorer.state.runner import describe
from alignscope_explorer.state.scores import Scores, cache_scores, version_of

RESCAN_SECONDS = 10.0
EXPLORED_KEPT = 8
CHECK_SECONDS = 0.2  # that a key waits to hear which files changed; the rest of the news comes later

Wish = Literal["scores", "phones", "again"]
"""Besides a row's review: its model's scores in the cache, or the built-in model's, or a new alignment."""
Stamp = tuple[object, ...]


class NotAligned(Exception):
    """The review needs the model, which must not run while a key waits for its answer."""


@dataclass(frozen=True)
class Row:
    """What a page can open: a recording with its transcript, or with a file that already times its words."""

    name: str
    recording: Recording
    imported: Path | None = None
    tier: str | None = None  # the imported file's tier of words, if it is not the likeliest one
    title: str = ""

    @property
    def label(self) -> str:
        return self.title or self.name

    @property
    def files(self) -> Files:
        """Those that its review follows. The shipped example's lie wherever alignscope is installed."""
        if self.recording.emissions:
            return Files(None, None)
        return Files(self.recording.audio, self.imported or self.recording.transcript, self.imported is not None)

    @property
    def stamp(self) -> Stamp:
        """It differs once any of its files was saved, replaced or removed."""
        return self.recording, *map(version_of, filter(None, [*self.recording.files, self.imported]))


class Shelf:
    """It aligns in the background, so that each file is aligned once. The names of its rows begin with `prefix`."""

    def __init__(self, folder: Path, settings: Settings, prefix: str = "") -> None:
        self.store, self.settings, self.prefix = RecentStore(folder), settings, prefix
        self.rows: dict[str, Row] = {}
        self.problems: dict[str, str] = {}
        self.changed: set[str] = set()  # the reviews whose audio or text is no longer what they were made from
        self.working: tuple[str, float] | None = None  # the row in hand, and the fraction done
        self.doing = ""  # what the pipeline has said of that row
        self.finished = 0  # grows with each row, so that pages know when to look again
        self._added: dict[str, Row] = {}
        self._aligned: dict[str, tuple[Stamp, Annotation]] = {}  # those that are not in the store: it may be read-only
        self._explored: dict[str, tuple[Stamp, Annotation]] = {}  # the last few that were made with no review
        self._failed: dict[str, Stamp] = {}
        self._waiting: deque[tuple[str, Wish | None]] = deque()
        self._offered: set[str] = set()
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        self._checker: threading.Thread | None = None
        self._scanned = -RESCAN_SECONDS

    def scan(self, *, now: bool = False) -> None:
        """Take in the files that were added, renamed or removed since the last look."""
        with self._lock:
            if not now and time.monotonic() - self._scanned < RESCAN_SECONDS:
                return
            found = Catalogue(self.store.folder, confined=True) if self.store.folder.is_dir() else {}
            rows = {row.name: row for recording in found.values() for row in self._rows_of(recording)}
            rows = {name: row for name, row in rows.items() if self.may_offer(row)}
            self._added = {name: row for name, row in self._added.items() if row.recording.audio.exists()}
            rows = dict(sorted((self._added | rows).items()))
            with suppress(StoreError):  # opening a review says what is wrong with the store
                self.store.follow({name: row.files for name, row in rows.items()})
            self.rows, self._scanned = rows, time.monotonic()
            for name in [name for name, stamp in self._failed.items() if name not in rows or rows[name].stamp != stamp]:
                self._forgive(name)
                self._offered.discard(name)

    def check_files(self) -> None:
        """Bring `changed` up to date. In a copied corpus that reads every file, so it goes on in the background."""
        with self._lock:
            if self._checker is not None and self._checker.is_alive():
                return
            checker = self._checker = threading.Thread(target=self._check, name="alignscope-check", daemon=True)
            checker.start()
        checker.join(CHECK_SECONDS)

    def may_offer(self, row: Row) -> bool:
        """The folder served may be a home, with everyone's uploads in it."""
        files, private = [*row.recording.files, *filter(None, [row.imported])], data_folder()
        return bool(self.prefix) or not any(lies_under(path, private) for path in files)

    def add(self, row: Row, aligned: Annotation | None = None) -> None:
        """Offer something that the folder's catalogue does not list."""
        with self._lock:
            self._added[row.name] = row
            self.rows = dict(sorted((self.rows | {row.name: row}).items()))
            if aligned:
                self._aligned[row.name] = row.stamp, aligned

    def align(self, name: str, settings: Settings, progress: Progress | None = None) -> speech.AlignedRecording:
        """Align a row without making a review of it. One that is made later starts from these words."""
        row = self.rows[name]
        stamp, result = row.stamp, speech.align(row.recording, settings, progress)
        if settings == self.settings:
            self.remember(name, result.annotation, stamp)
        return result

    def remember(self, name: str, aligned: Annotation, stamp: Stamp) -> None:
        """Keep what the shelf's settings made of a row, for as long as it has the `stamp` that it had before."""
        with self._lock:
            others = [item for item in self._explored.items() if item[0] != name]
            self._explored = dict([*others, (name, (stamp, aligned))][-EXPLORED_KEPT:])

    def leading(self) -> list[str]:
        """One row for each recording with sound: the one under review, or what `align` wrote, or its transcript's."""
        stored, best = self.store.progress(), {}

        def rank(row: Row) -> int:
            return 0 if row.name in stored else 2 if not row.imported else 1 if _is_result(row.imported) else 3

        for row in sorted(self.rows.values(), key=rank, reverse=True):
            if row.recording.has_sound:
                best[row.recording.audio] = row.name
        return sorted(best.values())

    def align_all(self) -> None:
        """Start on the recordings that have no review yet."""
        with self._lock:
            new = set(self.leading()) - self._offered - self.store.progress().keys()
            self._offered |= new
            self._waiting += ((name, None) for name in sorted(new))
            self._start()

    def review(self, name: str, author: str | None, progress: Progress | None = None) -> Review:
        """The row's review. Only with `progress` may the model run; without, NotAligned says to `hurry` first."""
        row = self.rows[name]
        stamp = row.stamp

        def align() -> Annotation:
            if row.imported:
                return annotation.read(row.imported, row.tier)
            earlier = self.store.open(name)
            for known in self._aligned.get(name), None if earlier else self._explored.get(name):
                if known and known[0] == stamp:
                    return known[1]
            if progress is None:
                raise NotAligned
            settings = self.settings_of(earlier) if earlier else self.settings
            return speech.align(row.recording, settings, progress).annotation

        audio, text, imported = row.files
        review = self.store.review(name, align, audio=audio, text=text, imported=imported, author=author)
        if review.unsaved:
            self._aligned[name] = stamp, review.document.annotation()
        else:
            self._aligned.pop(name, None)
            self.store.keep(review)
        with self._lock:
            self._explored.pop(name, None)
            self.changed.discard(name)
        if imported and row.tier is None and doubt_about_tier(frame := review.document.frame):
            for tier in frame.tiers:  # several speakers, say: each of their tiers gets a row of its own
                if tier.kind == "interval":
                    self.add(replace(row, name=f"{name} ({tier.name})", tier=tier.name))
        return review

    def is_foreign(self, review: Review) -> bool:
        """Whether its times are another aligner's. An uploaded file counts as such, or it could name any model."""
        return review.document.sources.imported and (bool(self.prefix) or review.document.frame.model is None)

    def settings_of(self, review: Review) -> Settings:
        """Those that it was aligned with, which it keeps whatever the server was started with."""
        return self.settings if self.is_foreign(review) else self.settings.of(review.document.frame)

    @property
    def phone_settings(self) -> Settings:
        """Those under which phones are aligned again inside another aligner's words."""
        return replace(self.settings, model=speech.BUILTIN_MODEL, blank=None, offsets=None)

    def hurry(self, name: str, wish: Wish = "scores") -> None:
        """Align this row next."""
        with self._lock:
            self._forgive(name)
            self._waiting.appendleft((name, wish))
            self._start()

    def is_offered(self, name: str) -> bool:
        """Whether it is aligned without being opened."""
        return name in self._offered

    def is_pending(self, name: str) -> bool:
        with self._lock:
            hurried = any(waiting == name and wish for waiting, wish in self._waiting)
            return hurried or (self.working is not None and self.working[0] == name)

    def _rows_of(self, recording: Recording) -> list[Row]:
        def row(name: str, path: Path | None) -> Row:
            title = f"{(path or recording.audio).name} (upload)" if self.prefix else ""
            return Row(self.prefix + name, recording, path, title=title)

        timed = [path for path in recording.annotations if recording.has_sound and _is_importable(path)]
        rows = [row(path.relative_to(self.store.folder).as_posix(), path) for path in timed]
        if timed and (recording.transcript is None or _times_words(recording.transcript)):
            return rows
        return [row(recording.name, None), *rows]

    def _forgive(self, name: str) -> None:
        self.problems.pop(name, None)
        self._failed.pop(name, None)

    def _check(self) -> None:
        with suppress(StoreError):
            for name, sources in self.store.sources().items():
                files = filter(None, [sources.audio, sources.text])
                same = all(file.matches(self.store.folder / file.path) for file in files)
                (self.changed.discard if same else self.changed.add)(name)

    def _start(self) -> None:
        if self._thread is None and self._waiting:
            self._thread = threading.Thread(target=self._work, name="alignscope-shelf", daemon=True)
            self._thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = self.working = None
                    return
                name, wish = self._waiting.popleft()
                self.working, self.doing = (name, 0.0), ""
            if row := self.rows.get(name):
                stamp = row.stamp
                try:
                    self._prepare(name, wish)
                except Exception as error:  # one bad file must not stop the rest
                    with self._lock:
                        self.problems[name], self._failed[name] = describe(error), stamp
            self.finished += 1

    def _prepare(self, name: str, wish: Wish | None) -> None:
        row, report = self.rows[name], _Report(self, name)
        is_new = not row.imported and name not in self.store.progress() and name not in self._explored | self._aligned
        review = self.review(name, None, report)
        if wish == "again":
            review.update(speech.align(row.recording, self.settings, report).annotation)
        elif wish == "phones":
            emissions_of(row.recording, self.phone_settings, report)
        elif wish == "scores" and not is_new:  # to align it left them in the cache
            cache_scores(row.recording, self.settings_of(review), review.document.frame, report)
        if is_new or wish == "again":
            self._complete_phones(row, review)

    def _complete_phones(self, row: Row, review: Review) -> None:
        """Words under another voice get theirs now, so that an export has them even if the review is never opened."""
        document, settings = review.document, self.settings_of(review)
        lacking = document.phone_sample and any(entry.word.span and not entry.word.phones for entry in document.entries)
        if lacking and (scores := Scores.at_hand(row.recording, settings, document.frame)):
            review.realign = scores.realigner(settings)
            with suppress(StoreError):
                review.complete_phones()


@dataclass(frozen=True)
class _Report:
    """The progress of the row in hand."""

    shelf: Shelf
    name: str

    def __call__(self, fraction: float) -> None:
        self.shelf.working = (self.name, fraction)

    def say(self, doing: str) -> None:
        self.shelf.doing = doing


def _is_result(path: Path) -> bool:
    """Whether it is our own JSON, and not a manifest or a recogniser's output."""
    with suppress(OSError):
        if path.suffix.lower() == ".json":
            with path.open("rb") as file:
                return b'"alignscope"' in file.read(200)
    return False


def _is_importable(path: Path) -> bool:
    return file_kinds.has_suffix(path, file_kinds.TIERED) or _is_result(path)


def _times_words(path: Path) -> bool:
    """Whether a transcript has an interval for each word, and not for each utterance."""
    return _is_importable(path) and _mostly_single_words(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=100_000)
def _mostly_single_words(path: Path, _modified: int) -> bool:
    try:
        words = annotation.read(path).words
    except InputError:
        return True  # opening its row says what is wrong
    return 2 * sum(" " in word.text.strip() for word in words) <= len(words)


_shelves: WeakValueDictionary[tuple[Path, Settings], Shelf] = WeakValueDictionary()


def shelf_at(folder: Path, settings: Settings, prefix: str = "") -> Shelf:
    """The one that other pages are using, if any."""
    return _shelves.setdefault((folder, settings), Shelf(folder, settings, prefix))
