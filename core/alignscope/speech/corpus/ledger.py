"""What a corpus job has written, so that a rerun resumes, redoes what changed, and replaces nobody's work."""

import hashlib
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from alignscope.errors import InputError
from alignscope.files import atomic_write, file_digest, read_bytes

NAME = ".alignscope-progress.jsonl"
VERSION = 1


class _Line(msgspec.Struct):
    version: int
    file: str
    inputs: str  # a digest of the recording, its text and the options
    output: str  # a digest of what was written


class Ledger:
    """An append-only list in the output folder. A line is added before its file is written, so none goes unlisted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lines: defaultdict[str, list[_Line]] = defaultdict(list)
        for text in read_bytes(folder / NAME).splitlines() if (folder / NAME).exists() else ():
            with suppress(msgspec.DecodeError):  # cut off by a crash
                if (line := msgspec.json.decode(text, type=_Line)).version == VERSION:
                    self._lines[line.file].append(line)

    def is_ours(self, path: Path) -> bool:
        """Whether the file is just as some run left it."""
        return self._origin(path) is not None

    def is_current(self, path: Path, inputs: str) -> bool:
        """Whether the file was made from these inputs. It may have been corrected by hand since."""
        lines = self._lines.get(self._key(path))
        return bool(lines and path.is_file() and (self._origin(path) or lines[-1]).inputs == inputs)

    def write(self, path: Path, content: str, inputs: str) -> None:
        data = content.encode()
        line = _Line(VERSION, self._key(path), inputs, hashlib.sha256(data).hexdigest())
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with (self._folder / NAME).open("ab") as file:
                file.write(b"\n" + msgspec.json.encode(line))  # the line end first, in case the last line was cut off
        except OSError as error:
            raise InputError(f"Cannot write in {self._folder}: {error.strerror}.") from error
        self._lines[line.file].append(line)
        atomic_write(path, data)

    def _key(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self._folder).as_posix()).decode(errors="backslashreplace")

    def _origin(self, path: Path) -> _Line | None:
        content = digest(path)
        return next((line for line in reversed(self._lines.get(self._key(path), ())) if line.output == content), None)


def digest(path: Path | None) -> str | None:
    """The SHA-256 of a file, or None if it cannot be read."""
    with suppress(OSError):
        if path and path.is_file():
            return file_digest(path)
    return None
