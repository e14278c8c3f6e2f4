"""A coarse spectrogram of the whole recording: what placing word boundaries needs to know of the audio.

It is kept with the emissions, so that aligning again never reads the audio.
"""

from typing import TYPE_CHECKING

import numpy as np

from alignscope.speech.audio.fourier import window_powers
from alignscope.speech.cores import in_parallel

if TYPE_CHECKING:
    from alignscope.speech.audio.reading import Audio

STEP_SECONDS = 0.01  # row i is centred on i * STEP_SECONDS
BANDS = 16
DECIBELS_PER_UNIT = 0.5  # above FLOOR_DECIBELS, so that a value fits in a byte
FLOOR_DECIBELS = -127.5

_RATE = 16_000
_HOP = round(_RATE * STEP_SECONDS)
_WINDOW = 320
_ROWS_AT_ONCE = 3000


def measure_spectrum(audio: "Audio") -> np.ndarray:
    """The level in each mel band, as uint8 of shape (steps, BANDS)."""
    taper = np.hanning(_WINDOW).astype(np.float32)
    taper /= taper.sum()
    filters = _mel_filters()
    spectrum = np.empty((int(audio.duration / STEP_SECONDS) + 1, BANDS), np.uint8)

    def levels(row: int) -> np.ndarray:
        rows = min(_ROWS_AT_ONCE, len(spectrum) - row)
        first = row * _HOP - _WINDOW // 2
        samples = audio.padded(first, first + (rows - 1) * _HOP + _WINDOW, rate=_RATE)
        power = np.concatenate([part @ filters for part in window_powers(samples, taper, _HOP, _WINDOW)])
        decibels = 10 * np.log10(power + 1e-20)
        return np.rint((decibels - FLOOR_DECIBELS) / DECIBELS_PER_UNIT).clip(0, 255)

    firsts = range(0, len(spectrum), _ROWS_AT_ONCE)
    for row, rows in zip(firsts, in_parallel(levels, firsts), strict=True):
        spectrum[row : row + _ROWS_AT_ONCE] = rows
    return spectrum


def _mel_filters() -> np.ndarray:
    """Triangles from 100 Hz, above mains hum, to 7.6 kHz, below the resampler's edge."""
    corners = np.geomspace(700 + 100, 700 + 7600, BANDS + 2) - 700
    hertz = np.fft.rfftfreq(_WINDOW, 1 / _RATE)
    return np.stack([np.interp(hertz, corners[band : band + 3], (0, 1, 0)) for band in range(BANDS)], 1, dtype="f4")
