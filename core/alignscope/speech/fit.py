"""How well a text matches the audio, on a scale that a weak model does not upset.

A word's *regret* is by how many nats the model would rather read something else. That alone cannot tell a wrong text
from a weak model, so it is set against *chance*: the regret of the same words in another order.

| fit | means |
|---|---|
| 1 | the model heard just this |
| 0 | the text does no better than its words shuffled |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.trellis.kernels.jit import kernel

if TYPE_CHECKING:
    from alignscope import Alignment

POOR = 0.6

_PIECE_WORDS = 8  # shuffled among themselves
_SHUFFLES = 2
_MOST_REGRET = 20.0  # in one frame; more says nothing more, and a score may be -inf


@dataclass(frozen=True, eq=False)
class Fit:
    """The arrays have an entry for each word. Words that the model cannot spell count for nothing."""

    regret: np.ndarray
    chance: np.ndarray
    tokens: np.ndarray
    spoken: np.ndarray  # bool
    transcribed: float  # the share of the speech that the words cover

    def of(self, first: int, stop: int) -> float | None:
        """The fit of some words, from 0 to 1. Those that were not spoken count as 0."""
        words = slice(first, stop)
        if not (tokens := self.tokens[words].sum()):
            return None
        share = self.tokens[words] @ self.spoken[words] / tokens
        return round(float(share * _quality(self.regret[words].sum(), self.chance[words].sum())), 3)


def overall(fits: Sequence[Fit]) -> float | None:
    """The fit of a recording, from those of its speakers. Either the text or the speech may have more, at no loss."""
    if not (tokens := sum(fit.tokens.sum() for fit in fits)):
        return None
    share = max(sum(fit.tokens @ fit.spoken for fit in fits) / tokens, *(fit.transcribed for fit in fits))
    return round(float(share * _quality(sum(fit.regret.sum() for fit in fits), sum(f.chance.sum() for f in fits))), 3)


def measure_fit(emissions: Emissions, transcript: Transcript, alignment: "Alignment", first_frame: int) -> Fit:
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    frames = slice(first_frame, first_frame + len(alignment.positions))
    log_probs, best = emissions.log_probs[frames], emissions.best_columns[frames]
    peaks = log_probs[np.arange(len(best)), best]
    tokens = np.diff(transcript.word_tokens)[:, 0] * ~transcript.estimated
    spoken = starts >= 0
    regret, chance = np.zeros((2, len(transcript)))
    missed = np.r_[0, np.cumsum(alignment.wildcard & (best != emissions.blank))]
    transcribed = 1 - missed[-1] / max(1, np.count_nonzero(best != emissions.blank))
    if len(words := np.flatnonzero(spoken & (tokens > 0))):
        starts, ends = starts[words], ends[words]
        parted = (np.diff(words) > 1) | (missed[starts[1:]] > missed[ends[:-1]])
        runs = np.flatnonzero(np.r_[True, parted, True])
        counts = np.maximum(np.diff(runs) // _PIECE_WORDS, 1)
        pieces = np.unique(np.concatenate([*map(_even_cuts, runs[:-1], runs[1:], counts)]))
        stops = np.r_[starts[1:], 0]  # a word answers for the frames up to the next one
        stops[pieces[1:] - 1] = ends[pieces[1:] - 1]
        running = np.r_[
            0, np.cumsum(np.where(alignment.wildcard, 0, peaks - alignment.emissions).clip(0, _MOST_REGRET))
        ]
        regret[words] = running[stops] - running[starts]
        spans = np.column_stack([starts[pieces[:-1]], ends[pieces[1:] - 1]])
        gap = -1 if transcript.delimiter is None or not any(transcript.delimited) else transcript.delimiter
        by_piece = _shuffled_regrets(
            log_probs, peaks, emissions.blank, gap, transcript.tokens, transcript.word_tokens[words], pieces, spans
        )
        per_token = by_piece / np.add.reduceat(tokens[words], pieces[:-1])
        chance[words] = tokens[words] * np.repeat(per_token, np.diff(pieces))
    return Fit(regret, chance, tokens, spoken, float(transcribed))


def _even_cuts(start: int, stop: int, count: int) -> np.ndarray:
    return start + np.arange(count + 1) * (stop - start) // count


def _quality(regret: float, chance: float) -> float:
    return max(0.0, 1 - (regret + 1e-9) / (chance + 1e-6))


@kernel
def _shuffled_regrets(
    log_probs: np.ndarray,
    peaks: np.ndarray,
    blank: int,
    gap: int,
    tokens: np.ndarray,
    word_tokens: np.ndarray,
    pieces: np.ndarray,
    spans: np.ndarray,
) -> np.ndarray:
    """For each piece, the mean regret of its words backwards and rotated by half. A lone word is spelled backwards."""
    regrets = np.zeros(len(spans))
    text = np.empty(len(tokens) + len(word_tokens), np.int64)
    for piece in range(len(spans)):
        first, count = pieces[piece], pieces[piece + 1] - pieces[piece]
        for shuffle in range(_SHUFFLES):
            size = 0
            for place in range(count):
                word = first + ((place + count // 2) % count if shuffle else count - 1 - place)
                start, stop = word_tokens[word, 0], word_tokens[word, 1]
                if place and gap >= 0:
                    text[size] = gap
                    size += 1
                for token in range(start, stop):
                    text[size] = tokens[token if count > 1 else start + stop - 1 - token]
                    size += 1
            regrets[piece] += _regret(log_probs, peaks, blank, text[:size], spans[piece, 0], spans[piece, 1])
    return regrets / _SHUFFLES


@kernel
def _regret(log_probs: np.ndarray, peaks: np.ndarray, blank: int, text: np.ndarray, start: int, stop: int) -> float:
    """That of the best path for `text` in these frames. A token may follow its like with no blank between them."""
    sounding, resting = np.full(len(text) + 1, np.inf), np.full(len(text) + 1, np.inf)
    resting[0] = 0.0
    for frame in range(start, stop):
        pause = min(peaks[frame] - log_probs[frame, blank], _MOST_REGRET)
        for unit in range(min(len(text), frame - start + 1), 0, -1):
            came = min(sounding[unit], sounding[unit - 1], resting[unit - 1])
            resting[unit] = min(resting[unit], sounding[unit]) + pause
            sounding[unit] = came + min(peaks[frame] - log_probs[frame, text[unit - 1]], _MOST_REGRET)
        resting[0] += pause
    return min(sounding[-1], resting[-1], _MOST_REGRET * len(text))
