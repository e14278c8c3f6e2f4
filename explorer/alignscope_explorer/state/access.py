"""What a page may open: the files under one folder, and its own uploads."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from alignscope import speech
from alignscope.errors import InputError, LimitError

UPLOAD_LIMIT = 500 * 10**6
"""Bytes that one visitor's uploads may take at a time. Longer recordings are opened from the folder served."""


@dataclass(frozen=True)
class Access:
    """The rights of every page of one server. The default gives no file and only the default model."""

    folder: Path | None = None

    @classmethod
    def for_path(cls, path: str | Path | None) -> "Access":
        """The rights of a server started on `path`: that folder, or the folder of that file."""
        if path is None:
            return cls()
        path = Path(path).expanduser()
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        return cls((path if path.is_dir() else path.parent).resolve())

    def allows(self, path: Path) -> bool:
        """Whether `path` exists and lies under the folder, once symbolic links and `..` are followed."""
        try:
            return self.folder is not None and path.resolve(strict=True).is_relative_to(self.folder.resolve())
        except (OSError, RuntimeError, ValueError):  # missing, a loop of links, a null character
            return False

    def resolve(self, name: str | Path) -> Path:
        """The file or folder that a page asks for. Every path that comes from a browser goes through here."""
        if self.folder is None:
            raise InputError("This server opens no files of its own. Upload one, or run `alignscope serve FOLDER`.")
        path = self.folder / name
        # One message for both causes, so that a visitor cannot learn what exists elsewhere.
        if not self.allows(path):
            raise InputError(f"There is no “{name}” in the folder served.")
        return path

    def files(self, suffixes: Collection[str]) -> list[str]:
        """The files on offer that have one of these lower-case suffixes, relative to the folder and sorted."""
        if self.folder is None:
            return []
        found = []
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            paths = (Path(parent, name) for name in names if not name.startswith("."))
            found += [path for path in paths if path.suffix.lower() in suffixes and self.allows(path)]
        return sorted(path.relative_to(self.folder).as_posix() for path in found)

    def model(self, name: str, default: str) -> str:
        """The model that a page asks for: the default, a folder under the one served, or a Hugging Face name."""
        if name == default:
            return name
        if self.folder is None:
            raise InputError(f"This server offers only {default}. For other models, run `alignscope serve FOLDER`.")
        # transformers would read the name as a path if there is such a folder.
        if os.path.exists(self.folder / name) or os.path.exists(name):  # noqa: PTH110 (Path raises on a long name)
            return str(self.resolve(name))
        return name


class Uploads:
    """One visitor's uploads, in a private temporary folder that is removed with this object."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="alignscope-"))
        self._saved: list[Path] = []
        self.models: set[str | None] = {None}
        """The models that may have heard an upload. What they cached of it is erased with it."""
        self.close = weakref.finalize(self, _erase, self._folder, self.models)

    def save(self, name: str, content: bytes) -> Path:
        """Store an upload under its own name. The oldest ones make room when the limit is reached."""
        if len(content) > UPLOAD_LIMIT:
            raise LimitError(
                f"{name} has {len(content) / 1e6:,.0f} MB, and uploads are limited to {UPLOAD_LIMIT / 1e6:,.0f} MB. "
                "Open it from its folder with `alignscope serve FOLDER`."
            )
        while sum(path.stat().st_size for path in self._saved) + len(content) > UPLOAD_LIMIT:
            _erase(self._saved.pop(0).parent, self.models)
        # A folder for each upload, so that a second file of the same name leaves the open one alone.
        path = Path(tempfile.mkdtemp(dir=self._folder)) / (PureWindowsPath(name).name.lstrip(".") or "upload")
        try:
            path.write_bytes(content)
        except (OSError, ValueError) as error:
            raise InputError(
                f"The upload “{name}” could not be stored: {getattr(error, 'strerror', error)}."
            ) from error
        self._saved.append(path)
        return path


def _erase(folder: Path, models: set[str | None]) -> None:
    try:
        for path in folder.rglob("*"):
            for model in models if path.suffix.lower() in speech.AUDIO_SUFFIXES else ():
                speech.forget(path, model=model)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
