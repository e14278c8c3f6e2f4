"""From spikes to words.

A CTC model marks each letter with a spike somewhere inside it, so a word's spikes begin late and end early. Each
boundary gets a prior from the spikes around it (priors.py) and evidence from the spectrum (cues.py). It is placed at
the mean of their product, which lies between frames, and its spread is that distribution's.

| between two words' spikes | what is looked for |
|---|---|
| a short gap | one point, where the spectrum turns as the letters predict |
| a long gap | where the first word's sound stops and the second's begins; if those cross, there was no pause |
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.audio.spectrum import STEP_SECONDS
from alignscope.speech.timing.cues import EDGE_STEPS, JOIN_STEPS, Cues, edge_evidence, join_evidence, to_rows
from alignscope.speech.timing.letter_classes import VOWEL
from alignscope.speech.timing.priors import MEASURED, Timing
from alignscope.speech.timing.segments import Segments

SHORTEST_PAUSE = 0.03
SHORTEST_GAP_WITH_A_PAUSE = 0.13  # between spikes
DEFAULT_CUES = Cues()

_LONGEST_HOLD = 0.3
_LONG_PAUSE = 1.0
_EDGE_SCALE = 0.06  # how far an edge usually is from where the spikes put it; the tails are heavy
_LETTER_SECONDS = 0.04  # for each further letter of a subword, which has only one spike
_HALF_SHORTEST_WORD = 0.0025
_CALIBRATION_JOINS = 500


class Boundaries(NamedTuple):
    """Seconds, for each stretch."""

    starts: np.ndarray
    ends: np.ndarray
    start_spreads: np.ndarray
    end_spreads: np.ndarray


class _Spikes(NamedTuple):
    """Seconds, for each stretch."""

    starts: np.ndarray
    ends: np.ndarray
    sounds: np.ndarray
    edge_letters: np.ndarray

    @property
    def gaps(self) -> np.ndarray:
        return self.starts[1:] - self.ends[:-1]


def refine(
    emissions: Emissions,
    segments: Segments,
    limits: tuple[float, float],
    timing: Timing | None = None,
    cues: Cues = DEFAULT_CUES,
) -> Boundaries:
    """Boundaries in order, none crossing another or `limits`. A limit inside the recording is a neighbour's edge."""
    if not len(segments):
        return Boundaries(*np.empty((4, 0)))
    frame = emissions.frame_seconds
    spikes = _Spikes(segments.starts * frame, segments.ends * frame, segments.sounds, segments.edge_letters)
    timing = timing or MEASURED.get(emissions.model or "") or _calibrated(emissions, spikes, cues)

    # Gap i lies before stretch i. It has a pause from `left` to `right`, or else they are equal.
    before, after = np.r_[limits[0], spikes.ends], np.r_[spikes.starts, limits[1]]
    left, right = before.copy(), after.copy()
    left_spread, right_spread = np.zeros((2, len(before)))
    wide = after - before > SHORTEST_GAP_WITH_A_PAUSE
    wide[[0, -1]] = True
    at = np.flatnonzero(wide[1:]) + 1
    expected = (timing.tail + _held(emissions, segments) + _LETTER_SECONDS * (spikes.edge_letters[:, 1] - 1))[at - 1]
    left[at], left_spread[at] = _edges(emissions, before[at], after[at], expected, +1, cues)
    at = np.flatnonzero(wide[:-1])
    right[at], right_spread[at] = _edges(emissions, after[at], before[at], np.full(len(at), timing.lead), -1, cues)

    closed = ~wide | (right - left < SHORTEST_PAUSE)
    at = np.flatnonzero(closed[1:-1]) + 1
    times, weights = _join_weights(emissions, spikes, at - 1, timing, cues)
    meeting, spread = _mean_and_spread(times, weights + _join_prior(spikes, at - 1, times, timing, frame))
    crossing = np.sort([left[at], right[at]], axis=0)
    left[at] = right[at] = np.where(wide[at], meeting.clip(*crossing), meeting)
    left_spread[at] = right_spread[at] = spread
    if closed[0] and limits[0] > 0:
        right[0] = limits[0]
    if closed[-1] and limits[1] < emissions.duration:
        left[-1] = limits[1]

    starts, ends = _in_order(right[:-1], left[1:], (spikes.starts + spikes.ends) / 2 + timing.lag, limits)
    return Boundaries(starts, ends, right_spread[:-1], left_spread[1:])


def _held(emissions: Emissions, segments: Segments) -> np.ndarray:
    """The expected time for which the model reads the delimiter just after each stretch."""
    if emissions.delimiter is None:
        return np.zeros(len(segments))
    first, longest = segments.ends[0], round(_LONGEST_HOLD / emissions.frame_seconds)
    delimiter = emissions.log_probs[first : segments.ends[-1] + longest, emissions.delimiter]
    total = np.r_[0, np.exp(delimiter.clip(None, 0), dtype=np.float64).cumsum()]
    stops = np.minimum(np.r_[segments.starts[1:], emissions.frames], segments.ends + longest)
    return (total[stops - first] - total[segments.ends - first]) * emissions.frame_seconds


def _expected_joins(spikes: _Spikes, first: np.ndarray, timing: Timing) -> np.ndarray:
    lag = timing.lag + timing.vowel_lag * (spikes.sounds[first, 1] == VOWEL)
    ours = timing.gap_share * spikes.edge_letters[first, 1]  # a longer subword takes more of the gap
    theirs = (1 - timing.gap_share) * spikes.edge_letters[first + 1, 0]
    return spikes.ends[first] + lag + spikes.gaps[first] * ours / (ours + theirs)


def _join_prior(spikes: _Spikes, first: np.ndarray, times: np.ndarray, timing: Timing, frame: float) -> np.ndarray:
    """A normal distribution, wider for long frames and long gaps."""
    deviation = (0.7 * max(frame, 0.02) + 0.1 * spikes.gaps[first])[:, None]
    return -0.5 * np.square((times - _expected_joins(spikes, first, timing)[:, None]) / deviation)


def _join_weights(
    emissions: Emissions, spikes: _Spikes, first: np.ndarray, timing: Timing, cues: Cues
) -> tuple[np.ndarray, np.ndarray]:
    """Candidate times for the point where each stretch in `first` meets the next, and the evidence for them."""
    centres = to_rows(_expected_joins(spikes, first, timing))
    times = (centres[:, None] + JOIN_STEPS) * STEP_SECONDS
    if emissions.spectrum is None:
        return times, np.zeros(times.shape)
    turns = spikes.sounds[first + 1][:, [0, 2]] - spikes.sounds[first][:, [1, 3]]
    return times, join_evidence(emissions.spectrum, centres, turns, cues)


def _edges(
    emissions: Emissions, spikes: np.ndarray, walls: np.ndarray, expected: np.ndarray, direction: int, cues: Cues
) -> tuple[np.ndarray, np.ndarray]:
    """Where words stop (+1) or begin (-1), `expected` seconds outward from their spikes and short of `walls`."""
    distances = np.broadcast_to(EDGE_STEPS * STEP_SECONDS + cues.margin, (len(spikes), len(EDGE_STEPS)))
    if emissions.spectrum is None:
        return spikes + direction * expected, np.full(len(spikes), _EDGE_SCALE * 0.6)
    alone = np.abs(walls - spikes) > _LONG_PAUSE
    weights = edge_evidence(emissions.spectrum, to_rows(spikes), alone, direction, cues)
    weights = weights - 3 * np.log1p(np.square((distances - expected[:, None]) / _EDGE_SCALE))
    weights[distances - cues.margin > np.abs(walls - spikes)[:, None] + 1e-6] = -np.inf
    distance, spread = _mean_and_spread(distances, weights)
    return spikes + direction * distance, spread


def _calibrated(emissions: Emissions, spikes: _Spikes, cues: Cues) -> Timing:
    """For a model that nobody has measured: the timing under which its joins best fit this recording's spectrum."""
    guess = Timing()
    first = np.flatnonzero(spikes.gaps <= max(SHORTEST_GAP_WITH_A_PAUSE, 3 * emissions.frame_seconds))[
        :_CALIBRATION_JOINS
    ]
    if emissions.spectrum is None or not len(first):
        return guess
    times, evidence = _join_weights(emissions, spikes, first, guess, cues)
    likelihoods = np.exp(evidence - evidence.max(1, keepdims=True))

    def fit(timing: Timing) -> float:
        prior = np.exp(_join_prior(spikes, first, times, timing, emissions.frame_seconds))
        agreement = np.log((prior * likelihoods).sum(1) / prior.sum(1) + 1e-3).sum()
        return agreement - 0.5 * ((timing.lag / 0.04) ** 2 + ((timing.gap_share - guess.gap_share) / 0.1) ** 2)

    grid = product(np.arange(-0.1, 0.101, 0.01).tolist(), (-0.2, 0, 0.2))
    best = max((replace(guess, lag=lag, gap_share=guess.gap_share + more) for lag, more in grid), key=fit)
    return replace(best, lead=max(0, guess.lead - best.lag), tail=max(0, guess.tail + best.lag))


def _mean_and_spread(values: np.ndarray, log_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weights = np.exp(log_weights - log_weights.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    mean = (weights * values).sum(1)
    return mean, np.sqrt((weights * np.square(values - mean[:, None])).sum(1))


def _in_order(
    starts: np.ndarray, ends: np.ndarray, middles: np.ndarray, limits: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Keep each boundary between the middles of the words on its two sides, so that every word has a length."""
    half = min(_HALF_SHORTEST_WORD, (limits[1] - limits[0]) / (2 * len(middles)))
    room = half * (2 * np.arange(len(middles)) + 1)
    middles = middles.clip(limits[0] + room, limits[1] - room[::-1])
    lowest, highest = np.r_[limits[0], middles + half], np.r_[middles - half, limits[1]]
    return starts.clip(lowest[:-1], highest[:-1]), ends.clip(lowest[1:], highest[1:])
