"""WAV, FLAC and their like, in which libsndfile reaches any sample exactly and at once."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from alignscope.lazy import lazy
from alignscope.speech.audio import length, mixing

_SAMPLE_BYTES = {"PCM_S8": 1, "PCM_U8": 1, "ULAW": 1, "ALAW": 1, "PCM_16": 2, "PCM_24": 3, "PCM_32": 4}
_SAMPLE_BYTES |= {"FLOAT": 4, "DOUBLE": 8}
_TAGS = (b"ID3", b"id3 ", b"LIST", b"APETAGEX", b"TAG")  # which programs append without mending the header
_EXCERPTS, _EXCERPT_SECONDS = 256, 0.1


class PlainFile:
    """Raises SoundFileError for a file that libsndfile cannot read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with soundfile.SoundFile(path) as file:
            self.rate: int = file.samplerate
            self.channels: int = file.channels
            self.samples: int = file.frames
            self._subtype, self._log = file.subtype, file.extra_info
        self._raw_start: int | None = None
        if self._subtype in _SAMPLE_BYTES and _outgrew_its_header(path):
            with path.open("rb", buffering=0) as raw, soundfile.SoundFile(raw) as file:
                self._raw_start = raw.tell()  # libsndfile stands at the first sample
            self.samples = (path.stat().st_size - self._raw_start) // self._frame_bytes

    @classmethod
    def of(cls, path: Path) -> "PlainFile | None":
        """The file, if it can be read in place. One that is cut off or too long is refused."""
        if path.suffix.lower() == ".mp3":  # libsndfile's MP3 decoder prints its doubts on the terminal
            return None
        try:
            file = cls(path)
            if not 0 < file.samples < 2**62:  # a streamed file has no length
                return None
            seconds = file.samples / file.rate
            length.check_limit(path, seconds)
            if file._subtype not in _SAMPLE_BYTES or not len(file.read(file.samples - 1, 1, 0)):
                return None
        except (soundfile.SoundFileError, TypeError):  # TypeError: a .raw file, which has no header
            return None
        length.check_complete(path, seconds + file._missing_bytes() / file._frame_bytes / file.rate, seconds)
        return file

    def read(self, first: int, count: int, channel: int | None) -> np.ndarray:
        """One channel, or the mean of all. A sample that is no finite number is silent."""
        with self._open() as file:
            file.seek(first)
            samples = file.read(count, "float32", always_2d=True)
        samples[~np.isfinite(samples)] = 0
        if channel is None and self.channels > 1:
            return samples @ self._weights
        return np.ascontiguousarray(samples[:, channel or 0])

    @lazy
    def _weights(self) -> np.ndarray:
        """From excerpts all through the file, so that every window is mixed alike."""
        count, total = round(_EXCERPT_SECONDS * self.rate), np.zeros((self.channels, self.channels))
        with self._open() as file:
            for first in range(0, self.samples, max(1, count, self.samples // _EXCERPTS)):
                file.seek(first)
                total += mixing.covariance(file.read(max(1, count), "float32"))
        return mixing.mean_weights(total)

    @property
    def _frame_bytes(self) -> int:
        return self.channels * _SAMPLE_BYTES[self._subtype]

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        if self._raw_start is None:
            with soundfile.SoundFile(self.path) as file:
                yield file
            return
        with (
            _Tail(self.path, self._raw_start) as raw,
            soundfile.SoundFile(raw, "r", self.rate, self.channels, self._subtype, "LITTLE", "RAW") as file,
        ):
            yield file

    def _missing_bytes(self) -> int:
        """By the header. libsndfile tells only in its log, for the samples or else for the whole file."""
        sizes = re.findall(r"(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", self._log)
        stated, found = map(int, sizes[-1]) if sizes else (0, 0)
        # A program that writes to a pipe states about the largest size that 31, 32 or 63 bits hold.
        is_placeholder = stated > 2**62 or any(-0x1001000 < stated - largest < 0x1000 for largest in (2**31, 2**32))
        return 0 if is_placeholder else stated - found


def _outgrew_its_header(path: Path) -> bool:
    """A WAV's sizes wrap round at 4 GB, and are too small if it was streamed or its recorder stopped unawares."""
    with path.open("rb") as file:
        head = file.read(28)
        if (size := {b"RIFF": head[4:8], b"RF64": head[20:]}.get(head[:4])) is None:
            return False
        file.seek(min(8 + int.from_bytes(size, "little"), path.stat().st_size))
        beyond = file.read(4096)
    return len(beyond) == 4096 and not beyond.removeprefix(b"\0").startswith(_TAGS)


class _Tail(io.FileIO):
    """A file without its first bytes."""

    def __init__(self, path: Path, start: int) -> None:
        super().__init__(path)
        self._start = start
        self.seek(0)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return super().seek(offset + self._start * (whence == os.SEEK_SET), whence) - self._start

    def tell(self) -> int:
        return super().tell() - self._start
