"""A result's search, word by word: what each was allowed, what it cost to drop, and what the path did with it."""

import math
from collections import defaultdict

import numpy as np

from alignscope.annotation.evaluation.moves import partners
from alignscope.annotation.model import Word
from alignscope.lazy import lazy
from alignscope.speech.alignment import AlignedRecording
from alignscope.trellis.options import Pin


class Searched:
    """Words are those of the transcript, and frames those of the whole recording."""

    def __init__(self, result: AlignedRecording) -> None:
        self.result, self.path, self.options = result, result.alignment, result.options
        self.first_frame = result.frames[0]
        self._edges = np.append(result.transcript.word_tokens[:, 0], len(result.transcript.tokens))
        bounds = np.column_stack(self.path.group_bounds(result.transcript.word_tokens))
        self.bounds = np.where(bounds < 0, -1, bounds + self.first_frame)
        """(words, 2): the frames that sound each word; -1 if it is dropped."""

    @lazy
    def word_of(self) -> np.ndarray:
        """For each word of the annotation, the transcript's; -1 for those that a search of their own placed."""
        words, texts = self.result.annotation.words, self.result.transcript.words
        if len(words) == len(texts):
            return np.arange(len(words))
        spans = (self.bounds * self.result.emissions.frame_seconds).tolist()
        searched = [Word(text, *span) if span[0] >= 0 else Word(text) for text, span in zip(texts, spans, strict=True)]
        pairs, same = partners([Word(word.text, word.start, word.end) for word in words], searched)
        found = np.full(len(words), -1)
        found[pairs[same, 0]] = pairs[same, 1]
        return found

    def tokens(self, word: int) -> slice:
        """With the delimiter after it."""
        return slice(*self._edges[word : word + 2].tolist())

    def spelling(self, word: int) -> tuple[int, ...]:
        return self.result.transcript.readings[word][0].tokens

    def skipped(self, word: int) -> np.ndarray:
        return self.path.starts[self.tokens(word)] < 0

    def token_prices(self, word: int) -> np.ndarray:
        return self._token_prices[self.tokens(word)]

    def price(self, word: int) -> float:
        """Of dropping the word by itself."""
        return float(min(self._word_prices[word], self.token_prices(word).sum()))

    @property
    def wildcard_cost(self) -> float:
        return float(self.options.get("wildcard_cost", math.inf))

    def wildcard_frames(self, first: int, stop: int) -> int:
        before, after = self._wildcards[np.clip(np.subtract((first, stop), self.first_frame), 0, len(self.path.states))]
        return int(after - before)

    def score_between(self, first: int, stop: int) -> float:
        """What the path reads in these frames, apart from the price of skips."""
        return float(self.path.emissions[max(first - self.first_frame, 0) : max(stop - self.first_frame, 0)].sum())

    def pin_against(self, word: int, other: "Searched", its_word: int) -> int | None:
        """The frame of a pin on the word that the other's path does not meet."""
        tokens, theirs = self.tokens(word), other.tokens(its_word)
        for token, *held in self._pins.get(word, ()):
            at = min(theirs.start + token - tokens.start, theirs.stop - 1)
            for frame, edges in zip(held, (other.path.starts, other.path.ends), strict=True):
                if frame is not None and (edges[at] < 0 or edges[at] + other.first_frame != frame + self.first_frame):
                    return frame + self.first_frame
        return None

    def window_against(self, word: int, other: "Searched", its_word: int) -> tuple[int, int] | None:
        """The frames that the word is held within, if the other's path puts it outside."""
        (first, stop), (start, end) = self._windows[word].tolist(), other.bounds[its_word]
        return (first, stop) if start >= 0 and not first <= start < end <= stop else None

    @lazy
    def _token_prices(self) -> np.ndarray:
        return np.broadcast_to(self.options.get("skip_cost", math.inf), self._edges[-1])

    @lazy
    def _word_prices(self) -> np.ndarray:
        prices, rows = np.full(len(self._edges), math.inf), self._rows("group_skips", 3)
        first, stop = self._edges.searchsorted(rows[:, :2].T)
        np.minimum.at(prices, first[stop == first + 1], rows[stop == first + 1, 2])
        return prices

    @lazy
    def _wildcards(self) -> np.ndarray:
        return np.r_[0, np.cumsum(self.path.wildcard)]

    @lazy
    def _pins(self) -> dict[int, list[Pin]]:
        pins = defaultdict(list)
        for pin in self.options.get("pins", ()):
            pins[int(self._edges.searchsorted(pin[0], "right")) - 1].append(Pin(*pin))
        return pins

    @lazy
    def _windows(self) -> np.ndarray:
        allowed, ranges = np.tile(self.result.frames, (len(self.bounds), 1)), self.result.transcript.word_tokens
        for start, stop, *frames in self._rows("windows", 4).tolist():
            words = slice(ranges[:, 0].searchsorted(start), ranges[:, 1].searchsorted(stop, "right"))
            allowed[words] = allowed[words].clip(*np.add(frames, self.first_frame))
        return allowed

    def _rows(self, option: str, width: int) -> np.ndarray:
        rows = self.options.get(option)
        return np.array(() if rows is None else rows, float).reshape(-1, width)
