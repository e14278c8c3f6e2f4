"""How far a word's first and last spike move over all paths, for the words that the model is unsure of.

Where it is sure they stay within a frame, so the posteriors are computed only around the others, a few words at a time.
"""

from contextlib import suppress

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.transcript import Transcript
from alignscope.speech.timing.segments import Segments

UNSURE_COST = 0.6  # nats for each token
MAX_WORDS = 40


def spike_spreads(
    emissions: Emissions, transcript: Transcript, segments: Segments, costs: np.ndarray, window: tuple[int, int]
) -> np.ndarray:
    """(segments, 2): standard deviations in seconds of each start and end; 0 where they were not computed."""
    spreads = np.zeros((len(segments), 2))
    spelled = (segments.words >= 0) & ~transcript.estimated[segments.words]
    unsure = np.pad(spelled & (costs > UNSURE_COST), 1)
    at = np.flatnonzero(spelled & (unsure[:-2] | unsure[1:-1] | unsure[2:]))
    apart = (np.diff(at) > 1) | (np.diff(segments.words[at]) > 1) | (at[1:] % MAX_WORDS == 0)
    for run in np.split(at, np.flatnonzero(apart) + 1) if len(at) else ():
        tokens = transcript.word_tokens[segments.words[run]]
        start, stop = _frames_around(segments, run[0], run[-1], window, emissions.frame_seconds)
        with suppress(als.NoPathError):  # a path of another topology may leave CTC too few frames
            columns = transcript.tokens[tokens[0, 0] : tokens[-1, 1]]
            found = als.posteriors(emissions.log_probs[start:stop], columns, blank=emissions.blank)
            first, last = (tokens - tokens[0, 0] - [0, 1]).T
            spreads[run] = np.column_stack([found.start_spread[first], found.end_spread[last]])
    return spreads * emissions.frame_seconds


def _frames_around(
    segments: Segments, first: int, last: int, window: tuple[int, int], frame_seconds: float
) -> tuple[int, int]:
    """Up to the neighbours' spikes, and at most half a second."""
    reach = round(0.5 / frame_seconds)
    start = max(segments.ends[first - 1] if first else window[0], segments.starts[first] - reach)
    stop = segments.starts[last + 1] if last + 1 < len(segments) else window[1]
    return start, min(stop, segments.ends[last] + reach)
