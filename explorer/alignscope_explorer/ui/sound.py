"""A recording as the browser gets it: tiles of samples with their spectrogram, and an envelope of the whole."""

import math
import threading
from typing import Any, ClassVar
from uuid import uuid4
from weakref import WeakValueDictionary

import numpy as np

from alignscope.errors import InputError
from alignscope.lazy import lazy
from alignscope.speech import Audio, Recording, Settings
from alignscope.speech.audio.fourier import window_powers
from alignscope.speech.sources import audio_of

TILE_FRAMES = 1000
HOP_SECONDS = 0.002
WINDOW_SECONDS = 0.005  # a broad band, as Praat's default: it resolves bursts and single pitch periods
CEILING_HERTZ = 8000
BIN_HERTZ = 62.5
FLOOR_DECIBELS = -127.5  # levels are bytes, in half decibels above this
ENVELOPE_POINTS = 120_000
SNAP_SECONDS = 0.01


class Sound:
    _open: ClassVar["WeakValueDictionary[str, Sound]"] = WeakValueDictionary()
    _shared: ClassVar["WeakValueDictionary[object, Sound]"] = WeakValueDictionary()

    def __init__(self, audio: Audio) -> None:
        self.audio = audio
        self.key = uuid4().hex  # known only to the pages that have it open
        self._open[self.key] = self
        self._measuring = threading.Lock()
        self._hop = round(HOP_SECONDS * audio.rate)
        self._transform_length = 16 * math.ceil(audio.rate / BIN_HERTZ / 16)  # the FFT is slow on large primes
        self._bins = int(min(CEILING_HERTZ, audio.rate / 2) * self._transform_length / audio.rate)

    @classmethod
    def of(cls, recording: Recording, settings: Settings) -> "Sound":
        """Shared between pages, so that a long recording's envelope is measured once."""
        audio = audio_of(recording, settings)
        return cls._shared.setdefault((audio.path, audio.key), cls(audio))

    @classmethod
    def with_key(cls, key: str) -> "Sound":
        if (sound := cls._open.get(key)) is None:
            raise InputError("That recording is no longer open.")
        return sound

    @property
    def facts(self) -> dict[str, Any]:
        """What sound.js needs to know to ask for tiles and to read them."""
        return {
            "key": self.key,
            "duration": self.audio.duration,
            "rate": self.audio.rate,
            "length": self.audio.samples,
            "hop": self._hop,
            "tileLength": self._hop * TILE_FRAMES,
            "bins": self._bins,
            "ceiling": self._bins * self.audio.rate / self._transform_length,
        }

    def tile(self, index: int) -> dict[str, bytes]:
        """The tile's float32 samples, and its (frames, bins) levels. Frame i is centred on sample i * hop."""
        length, half = self._hop * TILE_FRAMES, round(WINDOW_SECONDS * self.audio.rate)
        samples = self.audio.padded(index * length - half - 1, (index + 1) * length + half)
        # Pre-emphasis of 6 dB an octave lifts fricatives and high formants to where they can be seen.
        emphasised = samples[1:] - np.float32(math.exp(-2 * math.pi * 50 / self.audio.rate)) * samples[:-1]
        # A Gaussian has no side lobes to blur a weak sound beside a strong one. It is twice its effective length.
        taper = np.exp(-3 * np.linspace(-2, 2, 2 * half + 1, dtype=np.float32) ** 2 / 2)
        powers = window_powers(emphasised, taper / taper.sum(), self._hop, self._transform_length)
        decibels = 10 * np.log10(np.concatenate(list(powers))[:TILE_FRAMES, : self._bins] + 1e-20)
        levels = (2 * (decibels - FLOOR_DECIBELS)).clip(0, 255).astype(np.uint8)
        return {"samples": samples[half + 1 : half + 1 + length].astype("<f4").tobytes(), "spectrum": levels.tobytes()}

    @property
    def envelope(self) -> bytes:
        """The peak of each of up to ENVELOPE_POINTS equal stretches, with the highest at 255."""
        with self._measuring:  # pages that ask at once share one pass over the recording
            return self._envelope

    @lazy
    def _envelope(self) -> bytes:
        points = min(ENVELOPE_POINTS, math.ceil(self.audio.duration / 0.01))
        edges = np.linspace(0, self.audio.samples, points + 1).astype(int)
        parts = []
        for first in range(0, points, 500):
            part = edges[first : first + 501]
            parts.append(np.maximum.reduceat(np.abs(self.audio.padded(part[0], part[-1])), part[:-1] - part[0]))
        peaks = np.concatenate(parts)
        return (peaks * (255 / max(peaks.max(), 1e-6))).round().astype(np.uint8).tobytes()

    def zero_crossing(self, time: float, *, beyond: float | None = None) -> float:
        """The zero crossing nearest to `time`, or `time` itself if there is none within SNAP_SECONDS.

        A nudge passes the place it comes from as `beyond`, so that it is not snapped straight back.
        """
        rate = self.audio.rate
        first = round((time - SNAP_SECONDS) * rate)
        samples = self.audio.padded(first, round((time + SNAP_SECONDS) * rate) + 1).astype(float)
        (before,) = np.nonzero((samples[:-1] < 0) != (samples[1:] < 0))
        crossings = (first + before + samples[before] / (samples[before] - samples[before + 1])) / rate
        if beyond is not None:
            crossings = crossings[(crossings - beyond) * np.sign(time - beyond) > 0.5 / rate]
        return float(crossings[np.abs(crossings - time).argmin()]) if len(crossings) else time
