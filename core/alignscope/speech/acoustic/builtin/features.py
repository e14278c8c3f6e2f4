"""What the network hears: mel bands every 10 ms, each against its own level in the seconds around."""

from functools import cache

import numpy as np

from alignscope.speech.audio.fourier import window_powers

RATE = 16_000
HOP = 160
STEP_SECONDS = HOP / RATE  # step i lasts from i to i + 1 times this
BANDS = 64
MARGIN = 80  # the samples that a step's window takes from each neighbour

_WINDOW = HOP + 2 * MARGIN
_FFT = 512
_SILENCE = 1e-12


def band_power(samples: np.ndarray) -> np.ndarray:
    """(steps, BANDS) for MARGIN + steps * HOP + MARGIN samples."""
    return np.concatenate([power @ _filters() for power in window_powers(samples, np.hanning(_WINDOW), HOP, _FFT)])


def relative_levels(power: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The network's input, where `usual` is each band's mean power nearby.

    A mean of power, unlike one of decibels, hardly depends on how much of the time is silent. The two floors keep a
    band that is empty, as above a telephone's, and digital silence from standing out.
    """
    overall = usual.mean(-1, keepdims=True) + _SILENCE
    return np.log((power + 2e-5 * overall) / (usual + 5e-3 * overall)) / 3 + 1


def spectral_change(levels: np.ndarray) -> np.ndarray:
    """How far the two steps after each one's start differ from the two before it, from 0 to 255."""
    broad = np.pad(levels.reshape(len(levels), -1, 4).mean(2), ((2, 1), (0, 0)), "edge")
    difference = broad[3:] + broad[2:-1] - broad[1:-2] - broad[:-3]
    return np.rint(64 * np.sqrt((difference**2).mean(1))).clip(0, 255)


@cache
def _filters() -> np.ndarray:
    """Triangles up to 7.6 kHz, below the resampler's edge, tilted so that speech is about level across them."""
    corners = np.geomspace(700 + 50, 700 + 7600, BANDS + 2) - 700
    hertz = np.fft.rfftfreq(_FFT, 1 / RATE)
    triangles = np.stack([np.interp(hertz, corners[band : band + 3], (0, 1, 0)) for band in range(BANDS)], 1)
    return (triangles * (0.2 + hertz[:, None] / 1000)).astype(np.float32)
