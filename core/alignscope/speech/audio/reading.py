"""A recording on disk, of which any window can be read without loading the rest."""

import copy
import math
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_path, file_digest
from alignscope.speech import cache
from alignscope.speech.audio import length
from alignscope.speech.audio.plain import PlainFile
from alignscope.speech.audio.track import Track

_SAMPLES_AT_ONCE = 1 << 20


class Audio:
    """One channel of one track of an audio or video file, each counted from 0. Usable from any thread.

    By default it is the mean of all channels, in the track that the file marks as its default.
    WAV, FLAC and their like are read in place. Anything else is decoded into the cache when it is first needed.
    """

    def __init__(self, path: StrPath, channel: int | None = None, track: int | None = None) -> None:
        self.path = Path(path)
        self.channel = channel
        if not self.path.is_file():
            raise InputError(f"Cannot read {path}: {'it is a folder' if self.path.is_dir() else 'no such file'}.")
        with self._reading():
            plain = self._plain = PlainFile.of(self.path)
            if plain:
                self.tracks: tuple[Track, ...] = (Track(plain.rate, plain.channels),)
            else:
                from alignscope.speech.audio.ffmpeg import probe  # PyAV takes a while to import

                self.tracks = probe(self.path)
        self.track = self._chosen(track)
        self.rate, self.channels = self.tracks[self.track][:2]
        if channel is not None and not 0 <= channel < self.channels:
            raise InputError(f"{self.path.name} has {self.channels} channel(s), counted from 0, and no {channel}.")
        self._samples = plain.samples if plain else None
        self._first = 0
        self._clipped = False
        self._lock = threading.Lock()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def __repr__(self) -> str:
        return f"Audio({str(self.path)!r}, channel={self.channel}, track={self.track})"

    @property
    def samples(self) -> int:
        if self._samples is None:
            self._samples = self._decoded().samples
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
        """Which of the file's samples these are."""
        return *self._source, (self._first, self._samples) if self._clipped else None

    @property
    def other_tracks(self) -> str | None:
        """A sentence that names them, if there are any."""
        names = [
            f"{number} ({track.label})" if track.label else str(number) for number, track in enumerate(self.tracks)
        ]
        own = names.pop(self.track)
        others = " or ".join(names)
        return f"This is audio track {own} of {self.path.name}. Try --track {others}." if names else None

    def cache_path(self, suffix: str, *key: object) -> Path:
        """Where something made from this file is kept."""
        with self._reading():
            return cache.entry_path(self.path, suffix, *key)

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

    def padded(self, first: int, stop: int, *, rate: int | None = None) -> np.ndarray:
        """The samples with these indices, silent outside the recording."""
        rate = rate or self.rate
        found, before = self.read(first / rate, stop / rate, rate=rate), min(max(-first, 0), stop - first)
        return np.pad(found, (before, stop - first - before - len(found)))

    def save(self, path: StrPath) -> None:
        """Write these samples as a mono WAV, in which every program finds the same times."""
        kind = "WAV" if self.samples < 2**31 - 2**10 else "RF64"
        with (
            _writing(Path(path)),
            atomic_path(path, inputs=[self.path]) as partial,
            soundfile.SoundFile(partial, "w", self.rate, 1, "PCM_16", format=kind) as file,
        ):
            for first in range(0, self.samples, _SAMPLES_AT_ONCE):
                file.write(self._read(first, min(first + _SAMPLES_AT_ONCE, self.samples)))

    def _window(self, start: float, stop: float | None, rate: int) -> tuple[int, int]:
        end = self.duration if stop is None else min(stop, self.duration)
        last = max(0, round(end * rate))
        return min(max(0, round(start * rate)), last), last

    def _read(self, first: int, last: int) -> np.ndarray:
        file, channel = (self._plain, self.channel) if self._plain else (self._decoded(), 0)
        try:
            return file.read(self._first + first, last - first, channel)
        except (soundfile.SoundFileError, OSError) as error:
            raise length.cut_off(self.path, f"it cannot be read up to {last / self.rate:.1f} s") from error

    def _chosen(self, track: int | None) -> int:
        tracks = self.tracks
        if track is None:
            return max(range(len(tracks)), key=lambda each: (tracks[each].rate > 0, tracks[each].is_default))
        if not 0 <= track < len(tracks):
            raise InputError(f"{self.path.name} has {len(tracks)} audio track(s), counted from 0, and no {track}.")
        if not tracks[track].rate:
            raise InputError(f"Track {track} of {self.path.name} is in a format that cannot be decoded.")
        return track

    @property
    def _source(self) -> tuple[int, int | None]:
        return self.track, self.channel if self.channels > 1 else None

    def _decoded(self) -> PlainFile:
        from alignscope.speech.audio import ffmpeg

        with self._lock:
            path = self.cache_path(".wav", *self._source)
            if cache.is_intact(path):
                return PlainFile(path)
            if path.exists():
                cache.forget(self.path)  # whatever was made from the damaged copy may be wrong too
            if cache.is_writable():
                writing = cache.storing(path, self.path)
            else:
                self._scratch = self._scratch or tempfile.TemporaryDirectory(prefix="alignscope-")
                writing = atomic_path(path := Path(self._scratch.name, path.name))
            if not cache.is_intact(path):
                with _writing(path), writing as partial:
                    ffmpeg.decode(self.path, partial, self.track, self.channel)
                    cache.seal(partial)
            return PlainFile(path)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (soundfile.SoundFileError, OSError) as error:
        raise InputError(f"Cannot write to {path.parent}. Is the disk full?") from error
