"""One open recording: its review, its sound, and the other opinions on it."""

import threading
from contextlib import suppress
from dataclasses import dataclass

from alignscope import speech
from alignscope.annotation import Annotation, Interval, Word
from alignscope.annotation.review import Document, Edge, Review, disagreements
from alignscope.annotation.review.document import fold
from alignscope.errors import AlignscopeError
from alignscope.speech import DEFAULT_MODEL
from alignscope.speech.realign import Realigner
from alignscope.speech.sources import emissions_at_hand
from alignscope.speech.speakers.channels import emissions_by_speaker
from alignscope_explorer.review.word_index import Id, WordIndex
from alignscope_explorer.state.shelf import Shelf
from alignscope_explorer.ui.sound import Sound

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
    def __init__(self, review: Review, shelf: Shelf) -> None:
        self.review, self.shelf, self.name = review, shelf, review.name
        self.row, self.settings = shelf.rows[self.name], shelf.settings_of(review)
        self.imported = shelf.is_foreign(review)
        self.sound = Sound.of(self.row.recording, self.settings)
        self.realigner: Realigner | None = None
        self.comparison: SecondOpinion | None = None
        self.emissions: speech.Emissions | None = None
        self._by_speaker: dict[str | None, speech.Emissions] = {}
        self._outline = WordIndex(review.document)

    @property
    def document(self) -> Document:
        return self.review.document

    @property
    def outline(self) -> WordIndex:
        if self._outline.document is not self.document:
            self._outline = WordIndex(self.document, self._outline)
        return self._outline

    @property
    def other_settings(self) -> str:
        """The options that it was aligned with, as they are typed, where they are not the server's."""
        if self.imported or self.row.recording.emissions:
            return ""
        ours, servers = ({"model": DEFAULT_MODEL} | each.stored() for each in (self.settings, self.shelf.settings))
        differing = [name for name in ours | servers if ours.get(name) != servers.get(name)]
        flags = {name: "--" + name.replace("_", "-") for name in differing}
        return ", ".join(
            f"no {flag}" if name not in ours else f"{flag} {ours[name]}" if type(ours[name]) in (str, int) else flag
            for name, flag in flags.items()
        )

    def look_for_emissions(self) -> None:
        """With them, edits are re-aligned. Another aligner's words move only when a person moves them."""
        if self.emissions is not None:
            return
        recording = self.row.recording
        own = emissions_by_speaker(recording, self.settings, self.document.frame)  # where each has a channel
        self.emissions = next(iter(own.values()), None) or emissions_at_hand(recording, self.settings)
        if self.emissions is not None and not self.imported:
            self._by_speaker = own
            self.review.realign = self.realigner = Realigner(self.emissions, self.settings, own)
            if _COLD.acquire(blocking=False):
                threading.Thread(target=self._warm_up, daemon=True).start()

    def moment_of(self, key: Id, edge: Edge) -> float:
        """The frame that explains a boundary: where the path enters or leaves the word, or where it is pinned."""
        (start, end), frame = self.outline.span(key), self.emissions.frame_seconds if self.emissions else 0.0
        if isinstance(key, int):
            entry = self.document[key]
            start = start if entry.start_by else entry.word.raw_start or start
            end = end - frame if entry.end_by else entry.word.raw_end or end
        return start + frame / 2 if edge == "start" else end - frame / 2

    def misheard(self, word: Word) -> str:
        """What the model hears in a word's place, if that is not the word."""
        if self.emissions is None or word.span is None:
            return ""
        # The model's spikes come late, so the last one of the word before may lie just inside this word.
        span = word.span if word.status == "manual" or word.raw_start is None else (word.raw_start, word.span[1])
        emissions = self._by_speaker.get(word.speaker, self.emissions)
        heard = emissions.heard(*(round(time / emissions.frame_seconds) for time in span)).lower()
        return "" if fold(heard) == fold(word.reading or word.text) else f"“{heard}”" if heard else "nothing"

    def _warm_up(self) -> None:
        """Load the compiled kernels now, or the first edit would wait for them."""
        with suppress(AlignscopeError):
            if self.realigner and self.document.entries:
                self.realigner.alternatives(self.document, self.document.entries[0].id, n=1)
