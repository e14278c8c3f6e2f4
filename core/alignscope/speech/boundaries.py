"""From spikes to words."""

from typing import NamedTuple

import numpy as np

from alignscope.speech.emissions import Emissions
from alignscope.speech.stretches import Stretches


class Boundaries(NamedTuple):
    """Seconds, for each stretch."""

    starts: np.ndarray
    ends: np.ndarray


def refine(emissions: Emissions, stretches: Stretches, limits: tuple[float, float]) -> Boundaries:
    starts, ends = stretches.starts * emissions.frame_seconds, stretches.ends * emissions.frame_seconds
    joined = starts[1:] - ends[:-1] < 0.2
    meeting = np.maximum(starts[1:] - 0.045, (starts[1:] + ends[:-1]) / 2)
    starts, ends = starts - 0.06, ends + 0.06
    starts[1:][joined] = ends[:-1][joined] = meeting[joined]
    return Boundaries(starts.clip(*limits), ends.clip(*limits))
