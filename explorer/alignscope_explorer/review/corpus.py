"""The folder served: what it offers for review, and the thread that aligns what is not aligned yet."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from alignscope import speech
from alignscope.annotation import FORMATS, Annotation, read
from alignscope.annotation.review import Review, Store
from alignscope.annotation.tiers import doubt_about_tier
from alignscope.speech.corpus import find_recordings
from alignscope_explorer.state.access import Access
from alignscope_explorer.state.runner import describe

RESCAN_SECONDS = 10.0
_ANNOTATION_SUFFIXES = {kind.suffix.lower() for kind in FORMATS.values()}
_TIERED_SUFFIXES = (".textgrid", ".eaf")


class NotAligned(Exception):
    """The review needs the model, which must not run while a key waits for its answer."""


@dataclass(frozen=True)
class Item:
    """A row of the corpus table: a recording with its transcript, or with another aligner's file."""

    name: str
    audio: Path
    text: Path | None
    read_text: Callable[[], str] | None = None  # None for another aligner's file
    others: tuple[str, ...] = ()  # the annotation files that bear the recording's name
    tier: str | None = None  # the tier with the words, if it is not the likeliest one

    @property
    def imported(self) -> bool:
        return self.read_text is None


class Corpus:
    """Shared by all the pages of a server, so that each file is aligned once."""

    def __init__(self, folder: Path, model: str | None) -> None:
        self.access, self.store, self.model = Access(folder), Store(folder), model
        self.items: dict[str, Item] = {}
        self.problems: dict[str, str] = {}
        self.working: tuple[str, float] | None = None  # the item in hand, and the fraction done
        self.finished = 0  # grows with each item, so that pages know when to look again
        self._unsaved: dict[str, Annotation] = {}  # alignments that a read-only folder could not take
        self._tiers: dict[str, Item] = {}
        self._waiting: deque[tuple[str, bool]] = deque()  # names, and whether the model's scores are wanted too
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None
        self._scanned = -RESCAN_SECONDS

    def scan(self) -> None:
        """Take in the files added since the last look, and start on them."""
        with self._lock:
            if time.monotonic() - self._scanned < RESCAN_SECONDS:
                return
            known, self.items, self._scanned = self.items, self._find_items(), time.monotonic()
            stored = self.store.progress()
            # Another aligner's file joins the corpus queue by itself only where it is all there is.
            ours = {item.audio for item in self.items.values() if not item.imported}
            for name, item in self.items.items():
                if name not in known and name not in stored and not (item.imported and item.audio in ours):
                    self._waiting.append((name, False))
            self._start()

    def open(self, name: str, author: str | None) -> Review:
        """The item's review. Raises NotAligned if it needs `hurry` first."""

        def at_hand(item: Item) -> Annotation:
            if item.name not in self._unsaved:
                raise NotAligned
            return self._unsaved[item.name]

        item = self.items[name]
        review = self._review(item, at_hand, author)
        if item.imported and item.tier is None and doubt_about_tier(frame := review.document.frame):
            # Several speakers, say: each of their tiers gets a row of its own.
            tiers = [tier.name for tier in frame.tiers if tier.kind == "interval"]
            with self._lock:
                self._tiers |= {f"{name} ({t})": replace(item, name=f"{name} ({t})", tier=t) for t in tiers}
                self.items = dict(sorted((self.items | self._tiers).items()))
        return review

    def hurry(self, name: str) -> None:
        """Align this item next, and have the model's scores for it at hand."""
        with self._lock:
            self.problems.pop(name, None)
            self._waiting.appendleft((name, True))
            self._start()

    def is_pending(self, name: str) -> bool:
        with self._lock:
            return (name, True) in self._waiting or (self.working is not None and self.working[0] == name)

    def _find_items(self) -> dict[str, Item]:
        by_stem = defaultdict(list)
        for name in self.access.files(_ANNOTATION_SUFFIXES):
            by_stem[Path(name).stem].append(name)
        items = []
        for found in find_recordings(self.store.folder):
            if not all(self.access.allows(path) for path in (found.audio, found.transcript) if path):
                continue
            # Beside the audio, or in another aligner's output folder that mirrors the corpus.
            stem = Path(found.name).name
            others = tuple(n for n in by_stem[stem] if f"/{n}".removesuffix(Path(n).suffix).endswith(f"/{found.name}"))
            theirs = [n for n in others if n.lower().endswith(_TIERED_SUFFIXES)]
            typed = found.transcript is not None and found.transcript.suffix.lower() not in _TIERED_SUFFIXES
            if typed or not theirs:
                items.append(Item(found.name, found.audio, found.transcript, found.read_transcript, others))
            items += [Item(name, found.audio, self.store.folder / name, None, others) for name in theirs]
        return dict(sorted(({item.name: item for item in items} | self._tiers).items()))

    def _review(self, item: Item, align: Callable[[Item], Annotation], author: str | None = None) -> Review:
        if item.imported and item.text:
            return self.store.import_file(item.text, audio=item.audio, tier=item.tier, author=author)
        return self.store.review(item.name, lambda: align(item), audio=item.audio, text=item.text, author=author)

    def _start(self) -> None:
        if self._thread is None and self._waiting:
            self._thread = threading.Thread(target=self._work, name="alignscope-corpus", daemon=True)
            self._thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = self.working = None
                    return
                name, scores_wanted = self._waiting.popleft()
                self.working = (name, 0.0)
            try:
                if item := self.items.get(name):
                    self._prepare(item, scores_wanted)
            except Exception as error:  # one bad file must not stop the rest
                self.problems[name] = describe(error)
            self.finished += 1

    def _prepare(self, item: Item, scores_wanted: bool) -> None:
        def report(fraction: float) -> None:
            self.working = (item.name, fraction)

        def align(item: Item) -> Annotation:
            assert item.read_text is not None
            text = item.read_text() + "\n"  # with a line end, it cannot be taken for a file's name
            return speech.align_recording(item.audio, text, model=self.model, progress=report).annotation

        review = self._review(item, align)
        if review.unsaved:
            self._unsaved[item.name] = review.document.annotation()
        if scores_wanted:
            speech.compute_emissions(item.audio, model=self.model, progress=report)

    def read(self, name: str) -> Annotation:
        """An annotation file that a page asks for."""
        return read(self.access.resolve(name))


@cache
def corpus_at(folder: Path, model: str | None) -> Corpus:
    return Corpus(folder, model)
