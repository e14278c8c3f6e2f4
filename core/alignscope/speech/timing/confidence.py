"""How far to trust each word. Three things can be wrong with it, and each gets a chance from 0 to 1.

| fault | signs |
|---|---|
| a boundary is far off | wide posteriors for its spike and for the boundary, a long gap beside the word, poor scores |
| another word was said | the model prefers other labels here, far more than it does around here |
| text and audio part here | the word, or the one beside it, is unspoken, estimated or untranscribed |

`review_priority` is the chance of any of them. `confidence` is the chance of none, times the mean probability that
the model gives to the word's tokens. Neither is ranked within a file, so they compare across a corpus.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alignscope.speech import BUILTIN_MODEL
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.boundaries import Boundaries
from alignscope.speech.timing.segments import UNTRANSCRIBED, Segments
from alignscope.speech.timing.spike_spread import spike_spreads

if TYPE_CHECKING:
    from alignscope import Alignment

SWAPPED = 0.99  # unspoken, with other speech in its place
UNSPOKEN = 0.8
INSIDE_UNSPOKEN_RUN = 0.5  # the run's two ends say whether it is right
ESTIMATED = 0.6
BESIDE_MISMATCH = 0.2

_ONE_WRONG_LETTER = 12.0  # nats, for a model that is sure
_NEARBY_WORDS = 7  # on each side
_LONGEST_GAP = 0.4  # seconds; a longer pause is no harder


class Doubts(NamedTuple):
    """For each word of the transcript."""

    confidence: np.ndarray
    review_priority: np.ndarray
    start_spread: np.ndarray  # seconds
    end_spread: np.ndarray


def assess(
    emissions: Emissions,
    transcript: Transcript,
    alignment: "Alignment",
    first_frame: int,
    segments: Segments,
    boundaries: Boundaries,
) -> Doubts:
    confidence, priority = np.zeros(len(transcript)), mismatch_chances(transcript.estimated, segments.words)
    spreads = np.zeros((len(transcript), 2))
    at = np.flatnonzero(segments.words != UNTRANSCRIBED)
    if not len(at):
        return Doubts(confidence, priority, *spreads.T)
    words, frames = segments.words[at], len(alignment.positions)
    window = first_frame, first_frame + frames
    # A word answers for the frames from its left neighbour to its right one: letters that it lacks lie there.
    before, after = np.r_[0, segments.ends - first_frame], np.r_[segments.starts - first_frame, frames]

    def total(per_frame: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        running = np.r_[0, np.cumsum(per_frame, dtype=np.float64)]
        return (running[stops] - running[starts]).clip(0)

    tokens = np.diff(transcript.word_tokens)[words, 0] + 1
    answerable = _answerable(emissions, window, after[0], before[-1])
    cost = total(alignment.acoustic_costs * answerable, before[at], after[at + 1]) / tokens
    gaps = (after - before) * emissions.frame_seconds
    wavering = np.zeros((len(segments), 2))
    if emissions.model != BUILTIN_MODEL:  # it is unsure of most words, and its second pass has spreads of its own
        wavering = spike_spreads(emissions, transcript, segments, np.bincount(at, cost, len(segments)), window)
    spreads[words] = np.hypot(np.column_stack([boundaries.start_spreads, boundaries.end_spreads]), wavering)[at]
    far_off = _far_off(spreads[words].max(1), np.maximum(gaps[at], gaps[at + 1]), cost)

    regret = emissions.log_probs[np.arange(*window), emissions.best_columns[slice(*window)]] + alignment.acoustic_costs
    halfway = np.r_[0, (before[1:-1] + after[1:-1]) // 2, frames]
    other_word = _other_word(total(regret * answerable, halfway[at], halfway[at + 1]))

    right = (1 - far_off) * (1 - other_word) * (1 - priority[words])
    confidence[words], priority[words] = right * np.exp(-cost), 1 - right
    return Doubts(confidence, priority, *spreads.T)


def among_neighbours(values: np.ndarray, percentile: int) -> np.ndarray:
    """For each word, a percentile of its value and those around it."""
    if not len(values):
        return values
    nearby = np.lib.stride_tricks.sliding_window_view(np.pad(values, _NEARBY_WORDS, "reflect"), 2 * _NEARBY_WORDS + 1)
    return np.percentile(nearby, percentile, axis=1)


def _answerable(emissions: Emissions, window: tuple[int, int], first_spike: int, last_spike: int) -> np.ndarray:
    """The frames that count against a word. Not the last delimiter, nor the spikes of words outside the window."""
    counts = np.ones(window[1] - window[0], bool)
    counts[:first_spike] = window[0] == 0
    tail = emissions.best_columns[window[0] + last_spike : window[1]]
    counts[last_spike:] = (tail != emissions.delimiter) & (window[1] == emissions.frames)
    return counts


def _far_off(spread: np.ndarray, gap: np.ndarray, cost: np.ndarray) -> np.ndarray:
    """The chance of an error over 80 ms: a logistic regression on the logarithms, rounded to whole powers."""
    odds = 1200 * (spread + 0.002) ** 2 * (gap.clip(0, _LONGEST_GAP) + 0.01) ** 2 * (cost + 0.3)
    return odds / (1 + odds)


def _other_word(regret: np.ndarray) -> np.ndarray:
    """`regret` is by how many nats the model would rather read something else than each word."""
    odds = (regret / (_ONE_WRONG_LETTER + 3 * among_neighbours(regret, 70))) ** 3
    return odds / (1 + odds)


def mismatch_chances(estimated: np.ndarray, spoken: np.ndarray) -> np.ndarray:
    """`spoken` lists the timed words and each UNTRANSCRIBED stretch, in the order of time."""
    count = len(estimated)
    unspoken = ~np.isin(np.arange(count), spoken)
    odd = np.pad(unspoken | estimated, 1)
    chance = np.where(odd[:-2] | odd[2:], BESIDE_MISMATCH, 0.0)
    chance[estimated] = ESTIMATED
    run = np.pad(unspoken, 1)
    chance[unspoken] = np.where(run[:-2] & run[2:], INSIDE_UNSPOKEN_RUN, UNSPOKEN)[unspoken]

    order = np.r_[-1, spoken, count]
    is_word = np.r_[True, spoken != UNTRANSCRIBED, True]
    places = np.flatnonzero(is_word)
    parted = np.diff(places) > 1
    for left, right in zip(order[places[:-1][parted]].tolist(), order[places[1:][parted]].tolist(), strict=True):
        beside = slice(max(left, 0), right + 1)
        chance[beside] = np.maximum(chance[beside], BESIDE_MISMATCH)
        if right - left > 1:
            chance[[left + 1, right - 1]] = SWAPPED
    return chance
