"""Words against the same words in other orders, in the same frames.

A text's *regret* is by how many nats the model would rather read something else. That alone cannot tell a wrong text
from a weak model. But only a right text does better in its own order than shuffled.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.trellis.kernels.jit import kernel

MOST_REGRET = np.float32(12)  # in one frame; more says nothing more, and a score may be -inf
_HEAD_START = 0.15  # a search picks words and frames that suit each other, so even a wrong text has some quality


class Pieces(NamedTuple):
    """Runs of spoken words, cut to about one size. Piece i is `words[edges[i] : edges[i + 1]]`."""

    words: np.ndarray
    edges: np.ndarray
    frames: np.ndarray  # (pieces, 2)

    @classmethod
    def of(cls, starts: np.ndarray, ends: np.ndarray, breaks: np.ndarray, size: int, first_word: int = 0) -> "Pieces":
        """From each word's frames, -1 for one that does not count, and whether other speech lies before it."""
        words = np.flatnonzero(starts >= 0)
        if not len(words):
            return cls(words, np.zeros(1, np.int64), np.empty((0, 2), np.int64))
        runs = np.flatnonzero(np.r_[True, (np.diff(words) > 1) | breaks[words[1:]], True]).tolist()
        cuts = [
            start + part * (stop - start) // parts
            for start, stop in pairwise(runs)
            for parts in [max(1, (stop - start) // size)]
            for part in range(parts)
        ]
        edges = np.array([*cuts, len(words)])
        frames = np.column_stack([starts[words[edges[:-1]]], ends[words[edges[1:] - 1]]])
        return cls(words + first_word, edges, frames)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.edges)

    def only(self, chosen: np.ndarray) -> "Pieces":
        words = self.words[np.repeat(chosen, self.sizes)]
        return Pieces(words, np.r_[0, np.cumsum(self.sizes[chosen])], self.frames[chosen])


class Contrast(NamedTuple):
    """For each piece."""

    regret: np.ndarray
    chance: np.ndarray  # the mean regret of its shuffles
    variance: np.ndarray

    @property
    def quality(self) -> float:
        """Of all together: 1 if the model heard just these words, 0 if their order is of no help."""
        return quality(self.regret.sum(), self.chance.sum())

    @property
    def evidence(self) -> float:
        """By how many standard deviations all together beat their shuffles, and the head start of any chosen words."""
        return float(((1 - _HEAD_START) * self.chance - self.regret).sum() / np.sqrt(self.variance.sum() + 1))


def quality(regret: float, chance: float) -> float:
    return max(0.0, 1 - float(regret + 1e-9) / float(chance + 1e-6))


def regrets(emissions: Emissions, transcript: Transcript, pieces: Pieces, order: np.ndarray) -> np.ndarray:
    """Each piece's, with `pieces.words` in this order."""
    delimiter = -1 if transcript.delimiter is None else transcript.delimiter
    ranges = transcript.word_tokens[pieces.words[order]]
    scores = emissions.log_probs, emissions.best_columns, emissions.blank
    return _regrets(*scores, delimiter, transcript.tokens, ranges, pieces.edges, pieces.frames)


def contrast(emissions: Emissions, transcript: Transcript, pieces: Pieces, shuffles: int = 12) -> Contrast:
    owners = np.repeat(np.arange(len(pieces.frames)), pieces.sizes)
    keys = np.random.default_rng(0).random((shuffles, len(owners)))
    tried = np.array([regrets(emissions, transcript, pieces, order) for order in np.argsort(owners + keys)])
    return Contrast(regrets(emissions, transcript, pieces, np.arange(len(owners))), tried.mean(0), tried.var(0, ddof=1))


@kernel
def _regrets(
    log_probs: np.ndarray,
    best: np.ndarray,
    blank: int,
    delimiter: int,
    tokens: np.ndarray,
    ranges: np.ndarray,
    edges: np.ndarray,
    frames: np.ndarray,
) -> np.ndarray:
    found = np.empty(len(frames))
    text = np.empty((ranges[:, 1] - ranges[:, 0]).sum() + len(ranges), np.int64)
    for piece in range(len(frames)):
        size = 0
        for word in range(edges[piece], edges[piece + 1]):
            if size and delimiter >= 0:
                text[size] = delimiter
                size += 1
            for token in tokens[ranges[word, 0] : ranges[word, 1]]:
                text[size] = token
                size += 1
        found[piece] = _regret(log_probs, best, blank, text[:size], frames[piece, 0], frames[piece, 1])
    return found


@kernel
def _regret(log_probs: np.ndarray, best: np.ndarray, blank: int, text: np.ndarray, start: int, stop: int) -> float:
    """That of the best path for `text`. A token may follow its like with no blank between them."""
    size, never = len(text), np.float32(np.inf)
    sounding, resting, ready = np.full(size, never), np.full(size, never), np.full(size + 1, never)
    read, columns = np.empty(size, np.float32), np.maximum(text, 0).astype(np.uint32)
    weights, done = (text >= 0).astype(np.float32), ready[1:]  # the wildcard regrets nothing
    ready[0] = 0
    for frame in range(start, stop):
        here = log_probs[frame]
        peak = here[best[frame]]
        pause = min(peak - here[blank], MOST_REGRET)
        for unit in range(size):
            read[unit] = here[columns[unit]]
        for unit in range(size):
            resting[unit] = done[unit] + pause
            sounding[unit] = min(sounding[unit], ready[unit]) + weights[unit] * min(peak - read[unit], MOST_REGRET)
        for unit in range(size):
            done[unit] = min(sounding[unit], resting[unit])
        ready[0] += pause
    return float(min(ready[size], MOST_REGRET * (size + stop - start)))
