"""How well a text matches the audio: 1 if the model heard just this, 0 if it does no better than its words shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.chance import MOST_REGRET, Pieces, quality, regrets
from alignscope.speech.text.transcript import Transcript

if TYPE_CHECKING:
    from alignscope import Alignment

POOR = 0.6

_PIECE_WORDS = 6  # are put in reverse order together
_LEAST_CHANCE, _USUAL_CHANCE = 1.0, 6.0  # nats for each token


@dataclass(frozen=True, eq=False)
class Fit:
    """The arrays have an entry for each word. Words that the model cannot spell count for nothing."""

    regret: np.ndarray  # see `chance.py`
    chance: np.ndarray
    tokens: np.ndarray
    spoken: np.ndarray  # bool
    transcribed: float  # the share of the speech that the words cover

    def of(self, first: int, stop: int) -> float | None:
        """The fit of some words. Those that were not spoken count as 0."""
        words = slice(first, stop)
        if not (tokens := self.tokens[words].sum()):
            return None
        share = self.tokens[words] @ self.spoken[words] / tokens
        return round(float(share) * quality(self.regret[words].sum(), self.chance[words].sum()), 3)


def overall(fits: Sequence[Fit]) -> float | None:
    """The fit of a recording, from those of its speakers. Either the text or the speech may have more, at no loss."""
    if not (tokens := sum(fit.tokens.sum() for fit in fits)):
        return None
    said = sum(fit.tokens @ fit.spoken for fit in fits) / tokens
    share = max(said, *(fit.transcribed for fit in fits)) if said else 0
    return round(float(share) * quality(sum(fit.regret.sum() for fit in fits), sum(f.chance.sum() for f in fits)), 3)


def spoken_pieces(transcript: Transcript, alignment: "Alignment", first_frame: int, size: int) -> Pieces:
    """The words that were spelled and spoken, in runs that no other speech interrupts."""
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    passed = np.r_[0, np.cumsum(alignment.wildcard)]
    breaks = passed[starts] > passed[np.roll(ends, 1)]
    counted = (starts >= 0) & ~transcript.estimated
    return Pieces.of(np.where(counted, starts + first_frame, -1), ends + first_frame, breaks, size)


def measure_fit(emissions: Emissions, transcript: Transcript, alignment: "Alignment", first_frame: int) -> Fit:
    tokens = np.diff(transcript.word_tokens)[:, 0] * ~transcript.estimated
    speech = emissions.best_columns[first_frame : first_frame + len(alignment.positions)] != emissions.blank
    transcribed = 1 - float(alignment.wildcard[speech].mean()) if speech.any() else 0.0
    pieces = spoken_pieces(transcript, alignment, first_frame, _PIECE_WORDS)
    words, sizes = pieces.words, pieces.sizes
    spoken, (regret, chance) = np.zeros(len(transcript), bool), np.zeros((2, len(transcript)))
    if len(words):
        # Each word answers for the frames up to the next, by the path itself.
        starts = alignment.group_bounds(transcript.word_tokens[words])[0]
        stops = np.roll(starts, -1)
        stops[pieces.edges[1:] - 1] = pieces.frames[:, 1] - first_frame
        frames = np.arange(first_frame, first_frame + len(speech))
        lost = emissions.log_probs[frames, emissions.best_columns[frames]] - alignment.emissions
        running = np.r_[0, np.cumsum(lost.clip(0, MOST_REGRET))]
        spoken[words], regret[words] = True, running[stops] - running[starts]
        backwards = np.repeat(pieces.edges[:-1] + pieces.edges[1:] - 1, sizes) - np.arange(len(words))
        counts = np.add.reduceat(tokens[words], pieces.edges[:-1])
        per_token = regrets(emissions, transcript, pieces, backwards) / counts
        # Too few words have no other order to speak of, and nor have repeats. They are judged by the rest.
        telling = (sizes > 2) & (per_token > _LEAST_CHANCE)
        typical = np.median(per_token[telling]) if telling.any() else _USUAL_CHANCE
        chance[words] = tokens[words] * np.repeat(np.where(telling, per_token, typical), sizes)
    return Fit(regret, chance, tokens, spoken, transcribed)
