"""How far a word's first and last spike move over all paths, for the words that the model is unsure of.

Where it is sure they stay within a frame, so the posteriors are computed only around the others, a few words at a time.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.segments import Segments

UNSURE_COST = 0.6  # nats for each token
MAX_WORDS = 40

_RUNS_AT_ONCE = 32
_PARTING_SECONDS = 1.0  # no spike moves across so long a pause


class _Run(NamedTuple):
    segments: np.ndarray
    log_probs: np.ndarray
    tokens: np.ndarray
    word_tokens: np.ndarray


def spike_spreads(
    emissions: Emissions, transcript: Transcript, segments: Segments, costs: np.ndarray, window: tuple[int, int]
) -> np.ndarray:
    """(segments, 2): standard deviations in seconds of each start and end; 0 where they were not computed."""
    spreads = np.zeros((len(segments), 2))
    spelled = (segments.words >= 0) & ~transcript.estimated[segments.words]
    unsure = np.pad(spelled & (costs > UNSURE_COST), 1)
    at = np.flatnonzero(spelled & (unsure[:-2] | unsure[1:-1] | unsure[2:]))
    apart = (np.diff(at) > 1) | (np.diff(segments.words[at]) > 1) | (at[1:] % MAX_WORDS == 0)
    apart |= (segments.starts[at[1:]] - segments.ends[at[:-1]]) * emissions.frame_seconds > _PARTING_SECONDS
    runs = []
    for run in np.split(at, np.flatnonzero(apart) + 1) if len(at) else ():
        edges = transcript.word_tokens[segments.words[run]]
        tokens = transcript.tokens[edges[0, 0] : edges[-1, 1]]
        start, stop = _frames_around(segments, run[0], run[-1], window, emissions.frame_seconds)
        if stop - start >= len(tokens) + np.count_nonzero(tokens[1:] == tokens[:-1]):  # another topology needs fewer
            runs.append(_Run(run, emissions.log_probs[start:stop], tokens, edges - edges[0, 0]))
    for first in range(0, len(runs), _RUNS_AT_ONCE):
        batch = runs[first : first + _RUNS_AT_ONCE]
        with suppress(als.NoPathError):  # a score of -inf
            spreads[np.concatenate([run.segments for run in batch])] = _spreads(batch, emissions.blank)
    return spreads * emissions.frame_seconds


def _spreads(runs: list[_Run], blank: int) -> np.ndarray:
    """In frames. The runs are solved end to end, each in its own window, as a call costs more than a run's work."""
    seam = np.zeros_like(runs[0].log_probs[:1])  # lies in no window, so it is blank
    log_probs = np.concatenate([part for run in runs for part in (run.log_probs, seam)])
    tokens = np.cumsum([0, *(len(run.tokens) for run in runs)])
    frames = np.cumsum([0, *(len(run.log_probs) + 1 for run in runs)])
    windows = np.column_stack([tokens[:-1], tokens[1:], frames[:-1], frames[1:] - 1])
    found = als.posteriors(log_probs, np.concatenate([run.tokens for run in runs]), blank=blank, windows=windows)
    first, stop = np.concatenate([run.word_tokens + offset for run, offset in zip(runs, tokens, strict=False)]).T
    return np.column_stack([found.start_spread[first], found.end_spread[stop - 1]])


def _frames_around(
    segments: Segments, first: int, last: int, window: tuple[int, int], frame_seconds: float
) -> tuple[int, int]:
    """Up to the neighbours' spikes, and at most half a second."""
    reach = round(0.5 / frame_seconds)
    start = max(segments.ends[first - 1] if first else window[0], segments.starts[first] - reach)
    stop = segments.starts[last + 1] if last + 1 < len(segments) else window[1]
    return start, min(stop, segments.ends[last] + reach)
