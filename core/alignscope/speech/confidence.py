"""How far to trust each word."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from alignscope.speech.boundaries import Boundaries
from alignscope.speech.emissions import Emissions
from alignscope.speech.stretches import Stretches
from alignscope.speech.transcript import Transcript

if TYPE_CHECKING:
    from alignscope import Alignment


class Doubts(NamedTuple):
    """For each word of the transcript."""

    confidence: np.ndarray
    review_priority: np.ndarray
    start_spread: np.ndarray
    end_spread: np.ndarray


def assess(
    emissions: Emissions,
    transcript: Transcript,
    alignment: "Alignment",
    first_frame: int,
    stretches: Stretches,
    boundaries: Boundaries,
) -> Doubts:
    starts, ends = alignment.group_bounds(transcript.word_tokens)
    paid = np.r_[0, np.cumsum(alignment.acoustic_costs)]
    confidence = np.where(starts < 0, 0, np.exp((paid[starts] - paid[ends]) / np.diff(transcript.word_tokens)[:, 0]))
    spread = np.full(len(transcript), 0.02)
    return Doubts(confidence, 1 - confidence, spread, spread)
