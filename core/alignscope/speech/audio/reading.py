"""A recording on disk, of which any window can be read without loading the rest."""

import copy
import math
import re
import tempfile
import threading
from pathlib import Path

import numpy as np
import soundfile
import soxr

from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_path, file_digest
from alignscope.speech import cache
from alignscope.speech.audio import ffmpeg

DECODED_CACHE_BYTES = 4_000_000_000
_EXACT_SUBTYPES = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")  # where libsndfile seeks to the sample


class Audio:
    """One channel of an audio or video file, counted from 0, or by default the mean of all. Usable from any thread.

    WAV, FLAC and their like are read in place. Anything else is decoded into the cache when it is first needed.
    """

    def __init__(self, path: StrPath, channel: int | None = None) -> None:
        self.path = Path(path)
        self.channel = channel
        self.rate: int
        self.channels: int
        if not self.path.is_file():
            raise InputError(f"Cannot read {path}: {'it is a folder' if self.path.is_dir() else 'no such file'}.")
        try:
            info = _plain_info(self.path)
            self.rate, self.channels = (info.samplerate, info.channels) if info else ffmpeg.probe(self.path)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        if channel is not None and not 0 <= channel < self.channels:
            raise InputError(f"{self.path.name} has {self.channels} channel(s), counted from 0, and no {channel}.")
        self._in_place = info is not None
        self._samples: int | None = info.frames if info else None
        self._first = 0
        self._clipped = False
        self._lock = threading.Lock()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def __repr__(self) -> str:
        return f"Audio({str(self.path)!r}, channel={self.channel})"

    @property
    def samples(self) -> int:
        if self._samples is None:
            self._samples = int(soundfile.info(self._plain_path()).frames)
        return self._samples

    @property
    def duration(self) -> float:
        """Seconds."""
        return self.samples / self.rate

    @property
    def digest(self) -> str:
        """The SHA-256 of the file."""
        return file_digest(self.path)

    @property
    def key(self) -> tuple[object, ...]:
        """What identifies these samples, wherever the file lies."""
        return self.digest, self.channel, (self._first, self._samples) if self._clipped else None

    @property
    def cache_path(self) -> Path:
        """Where the decoded copy is kept, if the file needs one."""
        return cache.cache_path("audio", ".wav", self.digest, self.channel)

    def clip(self, start: float, stop: float | None = None) -> "Audio":
        """The stretch from `start` to `stop` seconds, as a recording of its own that begins at 0."""
        first, last = self._window(start, stop, self.rate)
        if first == last:
            raise InputError(f"{self.path.name} lasts {self.duration:.2f} s and has nothing from {start} to {stop} s.")
        clip = copy.copy(self)
        clip._first, clip._samples, clip._clipped = self._first + first, last - first, True
        return clip

    def read(self, start: float = 0.0, stop: float | None = None, *, rate: int | None = None) -> np.ndarray:
        """float32 samples from `start` to `stop` seconds, cut to the recording, at its own rate or at `rate`."""
        if rate is None or rate == self.rate:
            return self._read(*self._window(start, stop, self.rate))
        first, last = self._window(start, stop, rate)
        # Both sample grids meet on whole seconds, so windows that are resampled apart fit together exactly.
        second = max(0, math.floor(first / rate - 0.1))
        source = self._read(*self._window(second, last / rate + 0.1, self.rate))
        return soxr.resample(source, self.rate, rate)[first - second * rate : last - second * rate]

    def _window(self, start: float, stop: float | None, rate: int) -> tuple[int, int]:
        end = self.duration if stop is None else min(stop, self.duration)
        last = max(0, round(end * rate))
        return min(max(0, round(start * rate)), last), last

    def _read(self, first: int, last: int) -> np.ndarray:
        try:
            samples, _ = soundfile.read(self._plain_path(), last - first, self._first + first, None, "float32", True)
        except soundfile.SoundFileError as error:
            raise ffmpeg.cut_off(self.path, f"it cannot be read up to {last / self.rate:.1f} s") from error
        return ffmpeg.mono(samples, self.channel if self._in_place else None)

    def _plain_path(self) -> Path:
        if self._in_place:
            return self.path
        with self._lock:
            path = self.cache_path
            if not path.exists() and not cache.is_writable(path):
                self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="alignscope-")
                path = Path(self._scratch.name, path.name)
            if not path.exists():
                with atomic_path(path) as partial:
                    try:
                        ffmpeg.decode(self.path, partial, self.channel)
                    except soundfile.SoundFileError as error:
                        raise InputError(f"Cannot write to {path.parent}. Is the disk full?") from error
                cache.trim(path, DECODED_CACHE_BYTES)
            return path


def _plain_info(path: Path) -> "soundfile._SoundFileInfo | None":
    """The header of a file that can be read in place."""
    if path.suffix.lower() == ".mp3":  # libsndfile's MP3 decoder prints its doubts on the terminal
        return None
    try:
        info = soundfile.info(path)
    except (soundfile.SoundFileError, TypeError):  # TypeError: a .raw file, which has no header
        return None
    if not info.subtype.startswith(_EXACT_SUBTYPES) or not 0 < info.frames < 2**62:  # a streamed file has no length
        return None
    ffmpeg.check_length(path, info.duration)
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", info.extra_info):
        promised, found = map(int, sizes.groups())
        if found < promised < 0x7F000000:  # a program that writes to a pipe puts a huge size there
            raise ffmpeg.cut_off(path, f"it holds {found / promised:.0%} of the samples that its header promises")
    return info
