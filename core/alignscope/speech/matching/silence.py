"""The silence that opens or closes a recording. Words that the model could not hear would be parked there."""

import numpy as np

from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.audio.spectrum import DECIBELS_PER_UNIT, STEP_SECONDS

_SHORTEST_SECONDS = 4.0
_MARGIN_SECONDS = 1.0
_BLOCK_SECONDS = 0.3  # a click is shorter
_LOOKED_AT_SECONDS = 120.0
_CLEAR_DECIBELS = 10  # by which speech must stand above the background, for the level to tell anything
_IMAGINED_TOKENS = 20  # at most; more are quiet speech
_SURE = np.log(0.9)


def audible_frames(emissions: Emissions) -> tuple[int, int]:
    """All the frames, less a long silence at either end in which the model is sure of no word."""
    if emissions.spectrum is None:
        return 0, emissions.frames
    rows, frames = round(_LOOKED_AT_SECONDS / STEP_SECONDS), np.arange(emissions.frames)
    opening = _silent_frames(emissions, emissions.spectrum[:rows], frames)
    closing = _silent_frames(emissions, emissions.spectrum[::-1][:rows], frames[::-1])
    return (opening, emissions.frames - closing) if opening + closing < emissions.frames else (0, emissions.frames)


def _silent_frames(emissions: Emissions, spectrum: np.ndarray, frames: np.ndarray) -> int:
    """How many there are at the start of `spectrum` and `frames`, which may both run backwards."""
    block = round(_BLOCK_SECONDS / STEP_SECONDS)
    if len(spectrum) * STEP_SECONDS < 2 * _SHORTEST_SECONDS:
        return 0
    blocks = spectrum[: len(spectrum) // block * block].mean(1).reshape(-1, block)
    levels = np.median(blocks, axis=1) * DECIBELS_PER_UNIT
    background, speech = np.percentile(levels, [10, 90])
    seconds = np.argmax(levels > (background + speech) / 2) * _BLOCK_SECONDS
    if speech - background < _CLEAR_DECIBELS or seconds < _SHORTEST_SECONDS:
        return 0
    silent = frames[: int((seconds - _MARGIN_SECONDS) / emissions.frame_seconds)]
    columns = emissions.best_columns[silent]
    heard = (columns != emissions.blank) & (columns != emissions.delimiter) & (np.diff(columns, prepend=-1) != 0)
    scores = emissions.log_probs[silent[heard], columns[heard]]
    if len(scores) > _IMAGINED_TOKENS or scores.sum() > _SURE * len(scores):
        return 0
    return len(silent)
