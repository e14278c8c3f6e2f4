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
from alignscope.annotation.review import Files, Review, Store, StoreError
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.errors import InputError
from alignscope.files import data_folder, lies_under
from alignscope.progress import Progress
from alignscope.speech import Catalogue, Recording, Settings, file_kinds
from alignscope.speech.sources import emissions_of
from alignscope_explorer.state.runner import describe

RESCAN_SECONDS = 10.0

Scores = Literal["review", "server"]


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


class Shelf:
    """It aligns in the background, so that each file is aligned once. The names of its rows begin with `prefix`."""

    def __init__(self, folder: Path, settings: Settings, prefix: str = "") -> None:
        self.store, self.settings, self.prefix = Store(folder), settings, prefix
        self.rows: dict[str, Row] = {}
        self.problems: dict[str, str] = {}
        self.working: tuple[str, float] | None = None  # the row in hand, and the fraction done
        self.finished = 0  # grows with each row, so that pages know when to look again
        self._added: dict[str, Row] = {}
        self._aligned: dict[str, Annotation] = {}  # alignments that are not in the store: it may be read-only
        self._waiting: deque[tuple[str, Scores | None]] = deque()  # names, and whose scores are wanted too
        self._offered: set[str] = set()
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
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
                self._aligned[row.name] = aligned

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

        def align() -> Annotation:
            if row.imported:
                return annotation.read(row.imported, row.tier)
            if name in self._aligned:
                return self._aligned[name]
            if progress is None:
                raise NotAligned
            earlier = self.store.open(name)
            settings = self.settings_of(earlier) if earlier else self.settings
            return speech.align(row.recording, settings, progress).annotation

        audio, text, imported = row.files
        review = self.store.review(name, align, audio=audio, text=text, imported=imported, author=author)
        if review.unsaved:
            self._aligned[name] = review.document.annotation()
        else:
            self._aligned.pop(name, None)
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

    def hurry(self, name: str, scores: Scores = "review") -> None:
        """Align this row next, and have the model's scores at hand, under its review's settings or the server's."""
        with self._lock:
            self.problems.pop(name, None)
            self._waiting.appendleft((name, scores))
            self._start()

    def is_offered(self, name: str) -> bool:
        """Whether it is aligned without being opened."""
        return name in self._offered

    def is_pending(self, name: str) -> bool:
        with self._lock:
            hurried = any(waiting == name and scores for waiting, scores in self._waiting)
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
                name, scores = self._waiting.popleft()
                self.working = (name, 0.0)
            try:
                if name in self.rows:
                    self._prepare(name, scores)
            except Exception as error:  # one bad file must not stop the rest
                self.problems[name] = describe(error)
            self.finished += 1

    def _prepare(self, name: str, scores: Scores | None) -> None:
        def report(fraction: float) -> None:
            self.working = (name, fraction)

        recording, review = self.rows[name].recording, self.review(name, None, report)
        if scores:
            emissions_of(recording, self.settings_of(review) if scores == "review" else self.settings, report)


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
