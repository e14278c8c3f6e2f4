"""Whether the model hears given words at a given place.

The measure is regret: by how many nats the model would rather read something else.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.labels import NATS_PER_UNIT, PAUSE
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.text.transcript import Transcript

SHARED = 0.5  # the chance that what is heard is a given voice's, where two speak
MOST_REGRET = 10.0  # for a token; more says nothing more


def word_regrets(result: AlignedRecording) -> np.ndarray:
    """(words,): the regret of each word's tokens, each at its best frame on the result's path."""
    emissions, transcript, positions = result.emissions, result.transcript, result.alignment.positions
    frames = np.flatnonzero(positions >= 0)
    sounded, frames = positions[frames], frames + result.frames[0]
    best, own = emissions.best_columns[frames], transcript.tokens[sounded]
    lost = emissions.log_probs[frames, best] - emissions.log_probs[frames, np.where(own < 0, best, own)]
    regrets = np.full(len(transcript.tokens), MOST_REGRET)
    np.minimum.at(regrets, sounded, lost)
    return np.diff(np.r_[0, regrets.cumsum()][transcript.word_tokens])[:, 0]


def word_sizes(transcript: Transcript) -> np.ndarray:
    """(words,): the number of each word's tokens."""
    return np.diff(transcript.word_tokens)[:, 0]


def tokens_of(transcript: Transcript, words: np.ndarray) -> np.ndarray:
    """The tokens from the first of the words to the last."""
    return transcript.tokens[transcript.word_tokens[words[0], 0] : transcript.word_tokens[words[-1], 1]]


def regret_within(emissions: Emissions, tokens: np.ndarray, start: float, end: float) -> float:
    """The least regret with which the tokens can be said between two times. What comes before and after is free."""
    first, stop = (round(min(max(time / emissions.frame_seconds, 0), emissions.frames)) for time in (start, end))
    most = MOST_REGRET * len(tokens)
    if stop - first < len(tokens):
        return most
    log_probs, openings = emissions.log_probs[first:stop], np.full(len(tokens) + 1, math.inf)
    openings[[0, -1]] = 0
    try:
        path = als.align(log_probs, tokens, blank=emissions.blank, wildcard_cost=0.0, wildcard_opening=openings)
    except als.NoPathError:
        return most
    return min(float(log_probs.max(1).sum(dtype=np.float64)) - path.score, most)


def grams(tokens: Sequence[int], length: int) -> Iterator[tuple[int, ...]]:
    """Each run of `length` tokens."""
    return zip(*(tokens[start:] for start in range(length)), strict=False)


def discounted(emissions: Emissions, trust: np.ndarray) -> Emissions:
    """The emissions for one voice, if what the model hears in each frame is that voice's with the chance `trust`."""
    with np.errstate(divide="ignore"):
        ours, theirs = np.log(trust, dtype=np.float32), np.log1p(-trust, dtype=np.float32)
    log_probs = emissions.log_probs + ours[:, None]
    log_probs[:, emissions.blank] = np.logaddexp(log_probs[:, emissions.blank], theirs)
    return replace(emissions, log_probs=log_probs)


def discounted_phones(costs: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """The same for the built-in model's phone scores, which are costs in a byte."""
    with np.errstate(divide="ignore"):
        ours, theirs = (np.rint(-np.log([trust, 1 - trust]) / NATS_PER_UNIT)).clip(0, 255).astype(np.uint8)
    raised = np.minimum(costs, 255 - ours[:, None]) + ours[:, None]
    raised[:, PAUSE] = np.minimum(raised[:, PAUSE], theirs)
    return raised
