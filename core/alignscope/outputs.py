"""The rule for every command: it replaces no file that it reads, and none that a person has written or edited.

So what the commands write is listed, with a digest. A command that fills a folder keeps its ledger in that folder,
which can then be moved or shared. One that writes a lone file keeps it in the user's data folder, and leaves nothing
beside the file.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from alignscope.errors import InputError
from alignscope.files import StrPath, atomic_path, data_folder, file_digest, require_writable

LEDGER_NAME = ".alignscope-progress.jsonl"
VERSION = 1

Command = Literal["align", "convert", "evaluate", "export"]


class Entry(msgspec.Struct, omit_defaults=True):
    """One writing of one file."""

    version: int
    file: str
    inputs: str  # in a corpus run, a digest of the recording, its text and the options
    output: str  # a digest of what was written
    command: str = "align"
    fit: float | None = None


class _Ledger:
    """An append-only list of the files under `folder`, to which other runs may be adding."""

    def __init__(self, path: Path, folder: Path) -> None:
        self._path, self._folder = path, folder
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        self._read = 0

    def key(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self._folder).as_posix()).decode(errors="backslashreplace")

    def entries(self, path: Path) -> list[Entry]:
        with suppress(OSError), self._path.open("rb") as file:
            file.seek(self._read)
            for line in file:
                try:
                    if (entry := msgspec.json.decode(line, type=Entry)).version == VERSION:
                        self._entries[entry.file].append(entry)
                except (msgspec.DecodeError, UnicodeError):  # cut off by a crash, or still being written
                    if not line.endswith(b"\n"):
                        break
                self._read += len(line)
        return self._entries.get(self.key(path), [])

    def add(self, entry: Entry) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab", buffering=0) as file:
            file.write(b"\n" + msgspec.json.encode(entry))  # the line end first, in case the last line was cut off


class History:
    """What the commands have written, by all the ledgers that could tell."""

    def __init__(self) -> None:
        self._ledgers: dict[Path, _Ledger] = {}

    def entries(self, path: Path) -> list[Entry]:
        """Every writing of this file; within a ledger, the latest last."""
        path = _placed(path)
        ledgers = (self.private(path.parent), *map(self.within, reversed(path.parents)))
        return [entry for ledger in ledgers for entry in ledger.entries(path)]

    def origin(self, path: Path) -> Entry | None:
        """The writing that left the file as it is now, if any did."""
        if not self.entries(path):
            return None
        content = digest(path)  # before the ledgers are read again, as another run adds its line and then its file
        return next((entry for entry in reversed(self.entries(path)) if entry.output == content), None)

    def ever_wrote(self, command: Command, path: Path) -> bool:
        """Whether the file began as this command's output. It may have been edited since."""
        return any(entry.command == command for entry in self.entries(path))

    def within(self, folder: Path) -> _Ledger:
        return self._ledger(folder / LEDGER_NAME, folder)

    def private(self, folder: Path) -> _Ledger:
        name = hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]
        return self._ledger(data_folder() / ".written" / f"{name}.jsonl", folder)

    def _ledger(self, path: Path, folder: Path) -> _Ledger:
        if path not in self._ledgers:
            self._ledgers[path] = _Ledger(path, folder)
        return self._ledgers[path]


class Outputs:
    """The files that one run of a command writes: lone ones, or those under `folder`.

    An input may be a folder, such as a model's. `overwrite` lets anything be replaced but an input.
    """

    def __init__(
        self,
        command: Command,
        inputs: Iterable[StrPath | None] = (),
        *,
        overwrite: bool = False,
        folder: Path | None = None,
    ) -> None:
        self._command, self._overwrite, self._folder = command, overwrite, folder
        self._inputs = {_identity(Path(path)) for path in inputs if path} - {None}
        self._history = History()

    def is_input(self, path: Path) -> bool:
        """Under any name or link. In a folder that is an input, so is every file that no command wrote."""
        if (identity := _identity(path)) is None or identity in self._inputs:
            return identity is not None
        inside = any(_identity(folder) in self._inputs for folder in path.resolve().parents)
        return inside and not self._history.entries(path)

    def check(self, path: Path) -> None:
        """Raise what writing `path` would raise, as far as that can be known before the work is done."""
        if self.is_input(path):
            raise InputError(f"{path} is an input, and inputs are never replaced. Choose another name for the output.")
        require_writable(path)
        if self._overwrite or not path.exists() or not path.stat().st_size:
            return
        if (origin := self._history.origin(path)) is None:
            raise InputError(f"{path} was written or edited by someone else. Move it away, or pass --overwrite.")
        if origin.command not in (self._command, "align"):  # it may hold a person's corrections
            raise InputError(f"{path} was written by alignscope {origin.command}. Move it away, or pass --overwrite.")

    def current(self, path: Path, *inputs: str) -> Entry | None:
        """The file's entry, if it was made from any of these inputs. It may have been corrected by hand since."""
        entries = self._history.entries(path)
        entry = (self._history.origin(path) or entries[-1]) if entries and path.is_file() else None
        return entry if entry and entry.inputs in inputs else None

    def write(self, path: Path, content: str, *, inputs: str = "", fit: float | None = None) -> None:
        with self.writing(path, inputs=inputs, fit=fit) as partial:
            partial.write_bytes(content.encode())

    @contextmanager
    def writing(self, path: Path, *, inputs: str = "", fit: float | None = None) -> Iterator[Path]:
        """As `atomic_path`. The file is listed before it appears, so none goes unlisted."""
        self.check(path)
        with atomic_path(path) as partial:
            yield partial
            self.check(path)
            place = _placed(path)
            if self._folder and place.is_relative_to(folder := self._folder.resolve()):
                ledgers = [self._history.within(folder)]
            else:  # the second is for a user who has no data folder to write to
                ledgers = [self._history.private(place.parent), self._history.within(place.parent)]
            for ledger in ledgers:
                try:
                    ledger.add(Entry(VERSION, ledger.key(place), inputs, file_digest(partial), self._command, fit))
                    break
                except OSError:
                    if ledger is ledgers[-1]:
                        raise


def digest(path: Path | None) -> str | None:
    """The SHA-256 of a file, or None if it cannot be read."""
    with suppress(OSError):
        if path and path.is_file():
            return file_digest(path)
    return None


def _placed(path: Path) -> Path:
    """One name for a file, however its folder is reached."""
    return path.parent.resolve() / path.name


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()  # some shares number no files
