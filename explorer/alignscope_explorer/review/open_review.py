"""One open recording: its review, its sound, and the other opinions on it."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from alignscope import speech
from alignscope.annotation import Annotation, Interval, Word
from alignscope.annotation.review import Document, Review, disagreements
from alignscope.annotation.review.document import fold
from alignscope.errors import AlignscopeError
from alignscope.speech.realign import Realigner
from alignscope_explorer.review.corpus import Item
from alignscope_explorer.review.sound import Sound
from alignscope_explorer.review.word_index import WordIndex

_COLD = threading.Semaphore()  # taken, and never given back, by the first recording that a process opens


@dataclass(frozen=True)
class SecondOpinion:
    name: str
    words: tuple[Interval, ...]
    partners: dict[int, Word | None]  # by our word's id, largest disagreement first

    @classmethod
    def of(cls, document: Document, other: Annotation, name: str) -> "SecondOpinion":
        partners = {row.entry.id: row.other for row in disagreements(document, other)}
        return cls(name, tuple(Interval(word.text, *word.span) for word in other.words if word.span), partners)


class OpenReview:
    """`item` is None for a recording that is not in the corpus. A `temporary` review ends with the page."""

    def __init__(self, review: Review, audio: Path, item: Item | None = None, *, temporary: bool = False) -> None:
        self.review, self.item, self.temporary = review, item, temporary
        self.exported = 1  # the revision that was last downloaded
        self.sound = _sound(audio, audio.stat().st_mtime_ns)
        self.realigner: Realigner | None = None
        self.comparison: SecondOpinion | None = None
        self.emissions: speech.Emissions | None = None
        self._outline = WordIndex(review.document)

    @property
    def name(self) -> str | None:
        return self.item.name if self.item else None

    @property
    def imported(self) -> bool:
        return self.item is not None and self.item.imported

    @property
    def document(self) -> Document:
        return self.review.document

    @property
    def outline(self) -> WordIndex:
        if self._outline.document is not self.document:
            self._outline = WordIndex(self.document, self._outline)
        return self._outline

    def use(self, emissions: "speech.Emissions | None") -> None:
        """Re-align around edits from now on. Another aligner's words move only when a person moves them."""
        self.emissions = emissions
        if emissions is not None and not self.imported:
            self.review.realign = self.realigner = Realigner(emissions)
            if _COLD.acquire(blocking=False):
                threading.Thread(target=self._warm_up, daemon=True).start()

    def misheard(self, word: Word) -> str:
        """What the model hears in a word's place, if that is not the word."""
        if self.emissions is None or word.span is None:
            return ""
        # The model's spikes come late, so the last one of the word before may lie just inside this word.
        span = word.span if word.status == "manual" or word.raw_start is None else (word.raw_start, word.span[1])
        heard = self.emissions.heard(*(round(time / self.emissions.frame_seconds) for time in span)).lower()
        return "" if fold(heard) == fold(word.reading or word.text) else f"“{heard}”" if heard else "nothing"

    def _warm_up(self) -> None:
        """Load the compiled kernels now, or the first edit would wait for them."""
        with suppress(AlignscopeError):
            if self.realigner and self.document.entries:
                self.realigner.alternatives(self.document, self.document.entries[0].id, n=1)


@lru_cache(maxsize=16)
def _sound(path: Path, _modified: int) -> Sound:
    """Shared between pages, so that a long recording's envelope is measured once."""
    return Sound(speech.Audio(path))
