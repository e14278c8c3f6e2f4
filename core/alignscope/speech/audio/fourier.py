"""The short-time power spectrum, for the model, the boundaries and the picture alike."""

from collections.abc import Iterator

import numpy as np

_WINDOWS_AT_ONCE = 512  # their spectra fit in the CPU's cache


def window_powers(samples: np.ndarray, taper: np.ndarray, hop: int, length: int) -> Iterator[np.ndarray]:
    """float32 (windows, length // 2 + 1), a few at a time, for each whole window at a multiple of `hop`."""
    windows = np.lib.stride_tricks.sliding_window_view(samples, len(taper))[::hop]
    padded, taper = np.zeros((_WINDOWS_AT_ONCE, length), np.float32), (taper * length).astype(np.float32)
    for first in range(0, len(windows), _WINDOWS_AT_ONCE):
        part = windows[first : first + _WINDOWS_AT_ONCE]
        np.multiply(part, taper, out=padded[: len(part), : len(taper)])
        # NumPy's transform takes nine times as long without `norm`, and twice as long if it has to pad.
        bins = np.fft.rfft(padded[: len(part)], norm="forward")
        yield bins.real**2 + bins.imag**2
