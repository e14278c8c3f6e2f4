"""Each visitor's own folder, which holds their uploads and the reviews of those and of the examples."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PureWindowsPath

from alignscope import speech
from alignscope.errors import InputError, LimitError
from alignscope.files import atomic_path, atomic_write, data_folder, file_digest
from alignscope.speech import Catalogue, Recording, file_kinds

UPLOAD_LIMIT = 500 * 10**6
"""Bytes in one drop. Longer recordings are opened from the folder served."""
VISITOR_LIMIT = 4 * UPLOAD_LIMIT
"""Bytes that someone may keep on a machine that is not their own."""
EXPIRY_DAYS = 7
"""How long after its last visit the folder of an anonymous browser is kept."""


@dataclass(frozen=True)
class Visitor:
    """Whose page it is. With neither a login nor a browser's secret, it is the user of this machine."""

    login: str | None = None
    browser: str | None = None


class Uploads:
    """The folder is laid out like any corpus. Dropped files wait in a hidden folder in it until they are opened."""

    def __init__(self, visitor: Visitor, served: Path | None) -> None:
        self._visitor = visitor
        if visitor.login is not None:  # another team's server may have someone of the same name
            self.folder = data_folder() / "people" / _digest(f"{served}\0{visitor.login}")
        elif visitor.browser is not None:
            self.folder = data_folder() / "browsers" / _digest(visitor.browser)
        else:
            self.folder = data_folder() / "uploads"
        self._tray = self.folder / ".waiting"

    @property
    def terms(self) -> str:
        """Where they are kept and for how long, to follow "Kept"."""
        if self._visitor.login is not None:
            return f"on the server, for {self._visitor.login} alone, until removed"
        if self._visitor.browser is not None:
            return f"on the server, for this browser alone, until {EXPIRY_DAYS} days after its last visit"
        return "on this machine until removed"

    def make_folder(self) -> None:
        try:
            for folder in data_folder(), self.folder:  # it holds people's speech
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"The folder for uploads cannot be made: {error.strerror}. Set ALIGNSCOPE_DATA."
            ) from error

    def note_visit(self) -> None:
        with suppress(OSError):
            os.utime(self.folder)

    def waiting(self) -> dict[str, Path]:
        """The dropped files that are not opened yet, by kind."""
        found = sorted(self._tray.glob("[!.]*/[!.]*"))
        return {path.parent.name: path for path in found}

    def receive(self, name: str, content: bytes) -> Path:
        """Store a dropped file apart, to be checked and then passed to `admit` or to `erase`."""
        if len(content) > UPLOAD_LIMIT:
            raise LimitError(
                f"{name} has {len(content) / 1e6:,.0f} MB, and uploads are limited to {UPLOAD_LIMIT / 1e6:,.0f} MB. "
                "Open it from its folder with `alignscope serve FOLDER`."
            )
        taken = sum(path.stat().st_size for path in _files_in(self.folder))
        if self._visitor != Visitor() and taken + len(content) > VISITOR_LIMIT:
            raise LimitError(f"Your uploads may take {VISITOR_LIMIT / 1e6:,.0f} MB here. Remove some to make room.")
        self.make_folder()
        plain = Path(PureWindowsPath(name).name.replace("\0", "").lstrip(". ") or "upload")
        path = self._tray / f".{os.urandom(8).hex()}" / (plain.stem[:50] + plain.suffix[:12])
        atomic_write(path, content)
        return path

    def admit(self, path: Path, kind: str) -> None:
        """Let a received file wait, in place of any other of its kind."""
        self.erase(self._tray / kind)
        path.parent.rename(self._tray / kind)

    def erase(self, folder: Path | None = None) -> None:
        """Delete a folder of waiting files, by default all of them, and what the cache has of them."""
        self._forget(_files_in(folder or self._tray))
        shutil.rmtree(folder or self._tray, ignore_errors=True)

    def keep(self, recording: Recording) -> str:
        """Copy a recording's files into the folder, and return its name there. Nothing is replaced."""
        # Sound is recognised by its content, so it can take an extension that the catalogue knows.
        parts = {recording.audio.suffix if file_kinds.kind_of(recording.audio) else ".wav": recording.audio}
        if recording.transcript:
            parts[recording.transcript.suffix] = recording.transcript
        if recording.vocabulary:
            parts[".vocab.json" if recording.vocabulary.suffix.lower() == ".json" else ".tokens.txt"] = (
                recording.vocabulary
            )
        content, stem = sorted(map(file_digest, parts.values())), recording.audio.stem
        for kept in Catalogue(self.folder).values():
            if kept.name.startswith(stem) and sorted(map(file_digest, kept.files)) == content:
                return kept.name
        taken = {path.name.casefold() for path in self.folder.iterdir()}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if not any(file.startswith(f"{name}.".casefold()) for file in taken))
        for suffix, path in reversed(parts.items()):  # the audio last, which makes it a recording
            with atomic_path(self.folder / (name + suffix)) as partial:
                shutil.copyfile(path, partial)
        return name

    def remove(self, recording: Recording) -> None:
        self._forget([recording.audio])
        for path in recording.files:
            path.unlink(missing_ok=True)

    def _forget(self, paths: Iterable[Path]) -> None:
        """The cache goes by content, so what is kept twice stays in it until both are gone."""
        for path in paths:
            if file_kinds.kind_of(path) not in ("transcript", "vocabulary", "emissions"):
                twins = (
                    other
                    for other in self.folder.iterdir()
                    if other != path and other.stat().st_size == path.stat().st_size
                )
                if file_digest(path) not in map(file_digest, twins):
                    speech.forget(path)


def erase_expired() -> None:
    """Delete the folders of the browsers that have stayed away."""
    for folder in (data_folder() / "browsers").glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > EXPIRY_DAYS * 86_400:
                for path in _files_in(folder):
                    speech.forget(path)
                shutil.rmtree(folder)


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
