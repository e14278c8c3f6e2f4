"""What the spectrum says about where a boundary lies, as log-weights over candidate times 10 ms apart.

These weights describe speech, not a model. Every level is relative to its surroundings, so gain, microphone and
whatever lies elsewhere in the recording do not matter.
"""

from dataclasses import dataclass

import numpy as np

from alignscope.speech.audio.spectrum import DECIBELS_PER_UNIT, STEP_SECONDS

JOIN_STEPS = np.arange(-16, 17)  # candidates around the expected meeting point of two words
EDGE_STEPS = np.arange(-2, 50)  # candidates outward from the spike next to a pause

_STEPS_INSIDE = 20  # of the word, to tell how loud it is
_STEPS_AROUND = 200
_LAST_STEPS, _STEPS_BEYOND = 20, np.arange(75, 100)
_VOICING_BANDS, _HISS_BANDS = slice(0, 6), slice(12, None)  # below about 1.3 kHz; above about 3.7 kHz
_CLEAR_CHANGE_DECIBELS = 10
_NOISE_DECIBELS = 8  # how far steady noise rises above its own minimum
_SPEECH_RANGE_DECIBELS = 42  # anything further below the word's peak is breath or echo


@dataclass(frozen=True)
class Cues:
    """How much each sign of a boundary counts."""

    reshaping: float = 1.5  # the spectrum changes its shape
    falling: float = 0.5  # the level falls: a consonant's closure belongs to its own word
    sonority: float = 5.0  # the low bands rise or fall as the letters on both sides predict
    hiss: float = 2.5  # and so do the high bands
    audible: float = 0.5  # each 10 ms of sound next to a word pulls its edge outward
    fading: float = 3.0  # a word ends where the level drops fastest
    threshold: float = 0.2  # the share of the word's level above which there is sound
    margin: float = 0.025  # seconds of a word that are too faint to measure


def join_evidence(spectrum: np.ndarray, centres: np.ndarray, turns: np.ndarray, cues: Cues) -> np.ndarray:
    """(joins, JOIN_STEPS) around the rows `centres`. `turns` is (joins, 2): the expected step in sonority and hiss."""
    levels = _levels(spectrum, centres[:, None] + np.arange(JOIN_STEPS[0] - 2, JOIN_STEPS[-1] + 3))
    np.maximum(levels, levels.max((0, 2), keepdims=True) - 60, out=levels)  # digital silence is just silence
    change = (levels[..., 3:-1] + levels[..., 4:] - levels[..., :-4] - levels[..., 1:-3]) / 2

    def rise(bands: slice) -> np.ndarray:
        return np.tanh(change[bands].mean(0) / _CLEAR_CHANGE_DECIBELS)

    return (
        cues.reshaping * np.log1p(change.std(0))
        - cues.falling * rise(slice(None))
        + cues.sonority * rise(_VOICING_BANDS) * turns[:, :1]
        + cues.hiss * rise(_HISS_BANDS) * turns[:, 1:]
    )


def edge_evidence(
    spectrum: np.ndarray, spikes: np.ndarray, alone: np.ndarray, direction: int, cues: Cues
) -> np.ndarray:
    """(edges, EDGE_STEPS), going forward (+1) or back (-1) from the rows `spikes`, for where the sound stops.

    `alone` is whether no other word lies among an edge's candidates.
    """
    levels = _levels(spectrum, spikes[:, None] + direction * np.arange(-_STEPS_INSIDE - 1, EDGE_STEPS[-1] + 4))
    levels = (levels[..., :-2] + levels[..., 1:-1] + levels[..., 2:]) / 3
    noise = levels.min(2, keepdims=True) + _NOISE_DECIBELS
    floor = np.maximum(noise, levels.max((0, 2), keepdims=True) - _SPEECH_RANGE_DECIBELS)
    loudness = np.sqrt(np.square(np.maximum(levels - floor, 0)).mean(0))
    loudness /= loudness.max(1, keepdims=True) + 1e-3
    at = _STEPS_INSIDE + EDGE_STEPS
    heard = cues.audible * np.clip((loudness[:, at] - cues.threshold) / (0.75 * cues.threshold), -1, 1).cumsum(1)
    # A drawled word may last through all the candidates too, but music or applause goes on far beyond them.
    lasting = np.flatnonzero(alone & ((loudness[:, at[-_LAST_STEPS:]] > cues.threshold).mean(1) > 0.6))
    beyond = _levels(spectrum, spikes[lasting, None] + direction * _STEPS_BEYOND).mean((0, 2))
    heard[lasting[beyond > levels[:, lasting][..., at[-_LAST_STEPS:]].mean((0, 2)) - _NOISE_DECIBELS / 2]] = 0
    return heard + cues.fading * (loudness[:, at - 2] - loudness[:, at + 2]) if direction > 0 else heard


def loudest_sound(spectrum: np.ndarray, start: float, stop: float) -> tuple[float, float] | None:
    """The extent, in seconds, of what stands out from the background between two times."""
    first = max(0, round(start / STEP_SECONDS))
    level = spectrum[first : max(0, round(stop / STEP_SECONDS))].mean(1) * DECIBELS_PER_UNIT
    if len(level) < 5:
        return None
    # Applause may fill all the time between two words, so the background is looked for around them too.
    around = spectrum[max(0, first - _STEPS_AROUND) : first + len(level) + _STEPS_AROUND].mean(1) * DECIBELS_PER_UNIT
    if level.max() - min(level.min(), np.percentile(around, 1)) < 2 * _NOISE_DECIBELS:
        return None
    loud = first + np.flatnonzero(level > level.max() - _NOISE_DECIBELS * 1.5)
    return loud[0] * STEP_SECONDS, (loud[-1] + 1) * STEP_SECONDS


def to_rows(seconds: np.ndarray) -> np.ndarray:
    return np.rint(seconds / STEP_SECONDS + 1e-6).astype(np.int64)


def _levels(spectrum: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Decibels, as (bands, *rows.shape)."""
    units = np.moveaxis(spectrum.take(rows, axis=0, mode="clip"), -1, 0)
    return np.ascontiguousarray(units) * np.float32(DECIBELS_PER_UNIT)
