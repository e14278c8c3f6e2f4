"""The files that a review was made from, remembered by content so that a change is noticed."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from alignscope.errors import InputError
from alignscope.files import file_digest


@dataclass(frozen=True, slots=True)
class Fingerprint:
    path: str  # relative to the corpus, so that the folder can move
    size: int
    modified: int
    digest: str
    changed: int = field(default=0, compare=False)  # the inode's time, which a renaming moves

    @classmethod
    def of(cls, folder: Path, path: Path) -> "Fingerprint":
        try:
            status = path.stat()
            digest = file_digest(path)
        except OSError as error:
            raise InputError(f"Cannot read {path.name}: {error.strerror}.") from error
        return cls(relative_name(folder, path), status.st_size, status.st_mtime_ns, digest, status.st_ctime_ns)

    def matches(self, path: Path) -> bool:
        """Whether `path` still has this content. A file that cannot be read is not known to have changed."""
        try:
            status = path.stat()
            if status.st_size != self.size:
                return False
            # Files of one size that were unpacked together may share their time too, and then swap their names.
            untouched = status.st_mtime_ns == self.modified and status.st_ctime_ns == self.changed
            return untouched or file_digest(path) == self.digest
        except OSError:
            return True


@dataclass(frozen=True, slots=True)
class Sources:
    audio: Fingerprint | None = None
    text: Fingerprint | None = None  # the transcript, or the annotation file that was imported
    imported: bool = False  # the times are another aligner's

    def paths(self, folder: Path) -> list[Path]:
        return [folder / source.path for source in (self.audio, self.text) if source]


def relative_name(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
