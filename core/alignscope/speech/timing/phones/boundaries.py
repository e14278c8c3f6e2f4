"""Where a best path's phones begin: the mean over all paths through them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import PAUSE
from alignscope.speech.timing.phones.graph import ANY_SOUND, HASTE_COST, OTHER_SPEECH, Segment, columns_of

SCALE = 0.5  # neighbouring steps say much the same, so their scores count for less than in full


class Means(NamedTuple):
    """Of n segments, in seconds."""

    edges: np.ndarray  # (n + 1,), from the first step
    spreads: np.ndarray  # (n + 1,) their standard deviations
    onsets: np.ndarray  # (n,) how long each one's first state lasts
    releases: np.ndarray  # (n,) and its last


def mean_boundaries(scores: np.ndarray, segments: Sequence[Segment], other_step: float = 0.0) -> Means:
    """Here each state is a token of the trellis. `other_step` is as in `Prices`."""
    runs = [columns_of(segment.phone) if segment.phone else [PAUSE] for segment in segments]
    columns = np.array([PAUSE, *(column for run in runs for column in run)])
    firsts = np.cumsum([0, *map(len, runs)])
    states, lasts = np.arange(1, len(columns)), firsts[1:][np.diff(firsts) > 1]
    dearer = np.repeat([SCALE * other_step * (segment is OTHER_SPEECH) for segment in segments], np.diff(firsts))
    transitions = [
        als.Transition("stay", states, states, columns[states], dearer, True),
        als.Transition("advance", states - 1, states, columns[states], 0.0, True),
        als.Transition("hasten", lasts - 2, lasts, columns[lasts], SCALE * HASTE_COST, True),
    ]
    topology = als.Topology(np.arange(len(columns)), transitions, states[-1])
    found = als.posteriors(SCALE * scores, np.full(len(states), ANY_SOUND), blank=PAUSE, topology=topology)
    lasting, spreads = found.durations * STEP_SECONDS, np.r_[found.start_spread, 0] * STEP_SECONDS
    return Means(np.r_[0, np.cumsum(lasting)][firsts], spreads[firsts], lasting[firsts[:-1]], lasting[firsts[1:] - 1])
