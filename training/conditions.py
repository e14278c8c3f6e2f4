"""Bad conditions to train in: rooms, noise, and narrow or uneven channels. Each keeps every sound at its time.

Sirens and engines are left out on purpose: benchmarks/people.py tests in them.
"""

from collections.abc import Callable

import numpy as np

from alignscope.speech.acoustic.builtin.features import RATE

Random = np.random.Generator
NOISES_OF_A_KIND = 40
_NOISE_SAMPLES = 1 << 18


class Conditions:
    def __init__(self, speech: Callable[[int], np.ndarray], rng: Random) -> None:
        """`speech` gives so many samples of some speaker, for babble."""
        self._noises = [
            _unit(noise)
            for _ in range(NOISES_OF_A_KIND)
            for noise in (
                _coloured(rng),
                _coloured(rng) * _swells(rng),
                _knocks(rng),
                _music(rng) if rng.random() < 0.7 else _hum(rng),
                sum(_unit(speech(_NOISE_SAMPLES)) for _ in range(rng.integers(4, 12))),
            )
        ]

    def noise(self, length: int, rng: Random) -> np.ndarray:
        start = rng.integers(_NOISE_SAMPLES - length)
        return self._noises[rng.integers(len(self._noises))][start : start + length]

    def applied(self, samples: np.ndarray, rng: Random) -> np.ndarray:
        samples = _unit(samples)
        if rng.random() < 0.25:
            samples = _unit(np.fft.irfft(np.fft.rfft(samples) * np.fft.rfft(_room(rng), len(samples))))
        if rng.random() < 0.6:
            samples = samples + self.noise(len(samples), rng) * 10 ** (-rng.triangular(-2, 5, 38) / 20)
        if rng.random() < 0.12:
            samples = _overdriven(samples, rng)
        if rng.random() < 0.3:
            samples = np.fft.irfft(np.fft.rfft(samples) * _band(len(samples), rng))
            samples += _unit(rng.standard_normal(len(samples))) * samples.std() * 10 ** -rng.uniform(2, 5)
        return samples


def _unit(samples: np.ndarray) -> np.ndarray:
    return (samples / (samples.std() + 1e-9)).astype(np.float32)


def _coloured(rng: Random) -> np.ndarray:
    """From white to brown, with a few broad peaks and dips."""
    octaves = np.log2(np.fft.rfftfreq(_NOISE_SAMPLES, 1 / RATE) + 60)
    decibels = rng.uniform(-6, 1) * octaves + np.interp(octaves, np.linspace(6, 13, 9), rng.normal(0, 4, 9))
    return np.fft.irfft(np.fft.rfft(rng.standard_normal(_NOISE_SAMPLES)) * 10 ** (decibels / 20))


def _swells(rng: Random) -> np.ndarray:
    count = rng.integers(10, 120)
    return np.exp(np.interp(np.linspace(0, count - 1, _NOISE_SAMPLES), np.arange(count), rng.normal(0, 1.2, count)))


def _knocks(rng: Random) -> np.ndarray:
    """Bursts that die away within 5 to 300 ms: keys, steps, dishes and doors."""
    strikes = (rng.random(_NOISE_SAMPLES) < rng.uniform(1, 15) / RATE) * np.exp(rng.normal(0, 0.7, _NOISE_SAMPLES))
    decay = np.logspace(0, -2, int(np.exp(rng.uniform(np.log(80), np.log(4800)))))
    envelope = np.fft.irfft(np.fft.rfft(strikes) * np.fft.rfft(decay, _NOISE_SAMPLES))
    return envelope * (_coloured(rng) if rng.random() < 0.6 else rng.standard_normal(_NOISE_SAMPLES))


def _overdriven(samples: np.ndarray, rng: Random) -> np.ndarray:
    """Clipped; half of the time in a narrow band and with its level evened out, as by a radio."""
    if rng.random() < 0.5:
        samples = _unit(np.fft.irfft(np.fft.rfft(samples) * _band(len(samples), rng)))
        level = np.convolve((samples**2).reshape(-1, 256).mean(1), np.hanning(11) / 5, "same") + 0.01
        samples = _unit(samples / np.repeat(level, 256) ** rng.uniform(0, 0.4))
    return np.tanh(samples * np.exp(rng.uniform(-1, 1.3)))


def _tone(hertz: float, length: int, rng: Random) -> np.ndarray:
    harmonics = np.arange(1, min(12, 7000 // hertz) + 1, dtype=np.float32)
    strengths = rng.random(len(harmonics)) * harmonics ** -rng.uniform(0.5, 2)
    return strengths @ np.sin(np.outer(harmonics, np.arange(length, dtype=np.float32) * (2 * np.pi * hertz / RATE)))


def _hum(rng: Random) -> np.ndarray:
    return _tone(float(rng.choice([50, 60, 100, 120, 400, 1000, 2500])), _NOISE_SAMPLES, rng)


def _music(rng: Random) -> np.ndarray:
    """Notes that are struck and die away."""
    music = np.zeros(_NOISE_SAMPLES)
    for _ in range(rng.integers(30, 120)):
        length = rng.integers(RATE // 8, RATE)
        start = rng.integers(_NOISE_SAMPLES - length)
        note = _tone(55 * 2 ** (int(rng.integers(50)) / 12), length, rng)
        music[start : start + length] += note * np.exp(-np.linspace(0, rng.uniform(1, 6), length))
    return music


def _room(rng: Random) -> np.ndarray:
    """The direct sound, and a tail that falls by 60 dB in 0.15 to 0.9 s."""
    length = int(rng.uniform(0.15, 0.9) * RATE)
    tail = np.convolve(rng.standard_normal(length), rng.uniform(0, 0.8) ** np.arange(16), "same")
    tail *= np.logspace(0, -3, length) * (np.arange(length) > rng.integers(30, 250))
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-12, 6) / 20)
    response[0] = 1
    return response.astype(np.float32)


def _band(length: int, rng: Random) -> np.ndarray:
    """Mostly a telephone's or a radio's."""
    low, high = rng.uniform(50, 450), rng.uniform(2700, 4000) if rng.random() < 0.8 else rng.uniform(4000, 7000)
    corners = (low * rng.uniform(0.3, 0.9), low, high, high * rng.uniform(1.03, 1.2))
    return np.interp(np.fft.rfftfreq(length, 1 / RATE), corners, (0, 1, 1, 0)).astype(np.float32) ** 2
