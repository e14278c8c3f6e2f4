"""The folder of things that can be computed again: emissions, and decoded copies of compressed audio."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """$ALIGNSCOPE_CACHE, or the platform's cache folder for this user."""
    return Path(os.environ.get("ALIGNSCOPE_CACHE") or platformdirs.user_cache_dir("alignscope"))


def cache_path(shelf: str, suffix: str, *key: object) -> Path:
    """Where the entry with this key is, or would be."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds people's speech
    return folder / shelf / (hashlib.sha256(repr(key).encode()).hexdigest()[:32] + suffix)


def trim(newest: Path, limit: int) -> None:
    """Delete the oldest entries beside `newest` until its shelf holds at most `limit` bytes."""
    with suppress(OSError):  # another process may be trimming too
        entries = [(path.stat(), path) for path in newest.parent.glob("[!.]*")]
        excess = sum(status.st_size for status, _ in entries) - limit
        for status, path in sorted(entries, key=lambda entry: entry[0].st_mtime):
            if excess > 0 and path != newest:
                path.unlink()
                excess -= status.st_size


def is_writable(path: Path) -> bool:
    """Whether an entry can be put at `path`. A cache that cannot be written only makes things slower."""
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
    return path.parent.is_dir() and os.access(path.parent, os.W_OK)
