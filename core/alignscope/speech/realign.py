"""Aligning a few words again between times that a person has fixed, and a word's other readings.

Only the frames of the window are searched, so the length of the recording does not matter.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import alignscope as als
from alignscope.annotation.model import Annotation, Untranscribed, Word
from alignscope.annotation.review import Alternative, Document, Entry, Window
from alignscope.errors import AlignscopeError
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.emissions import Emissions
from alignscope.speech.pipeline import AlignedRecording, align_recording
from alignscope.speech.text import WrittenWord
from alignscope.speech.transcript import Transcript

CONTEXT_WORDS = 2
"""Unreviewed words on each side that may move to make room for an alternative."""
AUDIBLE = 0.015
"""Seconds by which a boundary must differ for a reading to count as another."""
PATHS_PER_ALTERNATIVE = 6
"""Most runners-up shift a spike by a frame and give the same word times, so more are searched than offered."""


@dataclass(frozen=True)
class Realigner:
    """Set it as `Review.realign`. The other fields are `align_recording`'s."""

    emissions: Emissions
    costs: Costs = DEFAULT_COSTS
    language: str = "en"
    romanize: bool = False

    def __call__(self, window: Window) -> Annotation:
        words: list[Word] = []
        untranscribed: list[Untranscribed] = []
        for part in _between_pins(window):
            try:
                aligned = self._keeping_vouched_words(part)
            except AlignscopeError:  # too few frames, say: the edit is saved all the same, and the words make way
                words += [entry.word for entry in part.entries]
            else:
                words += aligned.words
                untranscribed += aligned.untranscribed
        return Annotation(self.emissions.duration, tuple(words), tuple(untranscribed))

    def alternatives(self, document: Document, word_id: int, n: int = 5) -> list[Alternative]:
        """Up to `n` other places for a word, best first, between the reviewed words around it."""
        window = _around(document, word_id)
        index = [entry.id for entry in window.entries].index(word_id)
        try:
            best = self._align(window)
        except als.NoPathError:
            return []
        paths = als.n_best(
            self.emissions.log_probs[slice(*best.frames)],
            best.transcript.tokens,
            n * PATHS_PER_ALTERNATIVE,
            groups=best.transcript.word_tokens[index : index + 1],
            **best.options,
        )
        found: list[Alternative] = []
        for path in paths:
            timed = align_recording(self.emissions, best.transcript, between=(window.start, window.end), alignment=path)
            word = timed.annotation.words[index]
            if all(_differ(word, other) for other in (document[word_id].word, *(known.word for known in found))):
                found.append(Alternative(word, best.alignment.score - path.score))
                if len(found) == n:
                    break
        return found

    def _align(self, window: Window, costs: Costs | None = None) -> AlignedRecording:
        written = [WrittenWord(entry.word.text, entry.word.separator, entry.word.line) for entry in window.entries]
        transcript = Transcript.from_words(written, self.emissions, language=self.language, romanize=self.romanize)
        return align_recording(
            self.emissions, transcript, between=(window.start, window.end), costs=costs or self.costs
        )

    def _keeping_vouched_words(self, window: Window) -> Annotation:
        first = self._align(window).annotation
        pairs = list(zip(window.entries, first.words, strict=True))
        if all(word.span for entry, word in pairs if entry.vouched_for):
            return first
        spoken = [bool(word.span) or entry.vouched_for for entry, word in pairs]
        without_skips = replace(self.costs, word=math.inf)
        second = self._align(replace(window, entries=tuple(compress(window.entries, spoken))), without_skips).annotation
        words = iter(second.words)
        return replace(
            second, words=tuple(next(words) if kept else w for w, kept in zip(first.words, spoken, strict=True))
        )


def _between_pins(window: Window) -> Iterator[Window]:
    """The window, cut at each pinned edge."""
    run: list[Entry] = []
    start = window.start
    for entry in window.entries:
        span = entry.word.span
        if span and entry.start_by and start <= span[0] < window.end:
            if run:
                yield Window(tuple(run), start, span[0])
            run, start = [], span[0]
        run.append(entry)
        if span and entry.end_by and start < span[1] <= window.end:
            yield Window(tuple(run), start, span[1])
            run, start = [], span[1]
    if run:
        yield Window(tuple(run), start, window.end)


def _around(document: Document, word_id: int) -> Window:
    index = document.index(word_id)
    before, previous = _free_words(document.entries[:index][::-1])
    after, following = _free_words(document.entries[index + 1 :])
    start = previous[1] if previous else document.frame.start
    end = following[0] if following else document.frame.duration
    return Window((*before[::-1], document[word_id], *after), start, end)


def _free_words(outwards: Sequence[Entry]) -> tuple[list[Entry], tuple[float, float] | None]:
    """The spoken words that may move, nearest first, and the span of the first that may not."""
    free: list[Entry] = []
    for entry in outwards:
        if entry.word.span:
            if entry.reviewed or len(free) == CONTEXT_WORDS:
                return free, entry.word.span
            free.append(entry)
    return free, None


def _differ(word: Word, other: Word) -> bool:
    if word.span and other.span:
        return any(abs(a - b) >= AUDIBLE for a, b in zip(word.span, other.span, strict=True))
    return word.span != other.span
