"""Where a best path's phones begin: the mean over all paths through them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import PAUSE
from alignscope.speech.timing.phones.graph import ANY_SOUND, HASTE_COST, OTHER_SPEECH, Segment, columns_of

SCALE = 0.3  # neighbouring steps say much the same, so their scores count for less than in full
REACH = 15  # steps by which a boundary may differ from the best path's


class Means(NamedTuple):
    """Of n segments, in seconds."""

    edges: np.ndarray  # (n + 1,), from the first step
    spreads: np.ndarray  # (n + 1,) their standard deviations
    onsets: np.ndarray  # (n,) how long each one's first state lasts
    releases: np.ndarray  # (n,) and its last


class PhonePath(NamedTuple):
    """The best path through a stretch."""

    scores: np.ndarray
    segments: list[Segment]
    firsts: np.ndarray  # each one's first step
    regrets: np.ndarray  # see `Sounds`
    other_step: float  # see `Prices`


def means_near(paths: Sequence[PhonePath]) -> list[Means]:
    """The stretches are solved end to end, each in its own windows, as a call costs more than a stretch's work."""
    if not paths:
        return []
    steps = np.cumsum([0, *(len(path.scores) for path in paths)])
    counts = np.cumsum([0, *(len(path.segments) for path in paths)])
    starts = np.concatenate([path.firsts + step for path, step in zip(paths, steps, strict=False)])
    windows = np.column_stack([starts - REACH, np.r_[starts[1:], steps[-1]] + REACH])
    joined = mean_boundaries(
        np.concatenate([path.scores for path in paths]),
        [segment for path in paths for segment in path.segments],
        np.repeat([path.other_step for path in paths], np.diff(counts)),
        windows.clip(*(np.repeat(limits, np.diff(counts))[:, None] for limits in (steps[:-1], steps[1:]))),
    )
    return [
        Means(
            joined.edges[first : stop + 1] - step * STEP_SECONDS,
            joined.spreads[first : stop + 1],
            joined.onsets[first:stop],
            joined.releases[first:stop],
        )
        for first, stop, step in zip(counts, counts[1:], steps, strict=False)
    ]


def mean_boundaries(
    scores: np.ndarray,
    segments: Sequence[Segment],
    other_step: float | np.ndarray = 0.0,
    windows: np.ndarray | None = None,
) -> Means:
    """Here each state is a token of the trellis. `windows` are the steps within which each segment lies."""
    runs = [columns_of(segment.phone) if segment.phone else [PAUSE] for segment in segments]
    columns = np.array([PAUSE, *(column for run in runs for column in run)])
    firsts = np.cumsum([0, *map(len, runs)])
    states, lasts = np.arange(1, len(columns)), firsts[1:][np.diff(firsts) > 1]
    dearer = np.repeat(SCALE * other_step * np.array([each is OTHER_SPEECH for each in segments]), np.diff(firsts))
    transitions = [
        als.Transition("stay", states, states, columns[states], dearer, True),
        als.Transition("advance", states - 1, states, columns[states], 0.0, True),
        als.Transition("hasten", lasts - 2, lasts, columns[lasts], SCALE * HASTE_COST, True),
    ]
    topology = als.Topology(np.arange(len(columns)), transitions, states[-1])
    held = None if windows is None else np.column_stack([firsts[:-1], firsts[1:], windows])
    tokens = np.full(len(states), ANY_SOUND)
    found = als.posteriors(SCALE * scores, tokens, blank=PAUSE, topology=topology, windows=held)
    lasting, spreads = found.durations * STEP_SECONDS, np.r_[found.start_spread, 0] * STEP_SECONDS
    return Means(np.r_[0, np.cumsum(lasting)][firsts], spreads[firsts], lasting[firsts[:-1]], lasting[firsts[1:] - 1])
