"""The folder of things that can be computed again: emissions, and decoded copies of compressed audio.

    recordings/SIZE/DIGEST/KEY.npz   all that comes from one file's content lies together, so that it can go together
    unfinished/SIZE-DIGEST-...       a mark for each entry being written, which leads to what a killed run left
    tally.npz.bytes, ...             grows by a byte for each block that is stored, so that no one need add up sizes

Any number of processes may use it at once, and none takes a lock.
"""

import hashlib
import os
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

from alignscope.files import atomic_path, file_digest

LIMITS = {".npz": 10_000_000_000, ".wav": 4_000_000_000}  # bytes; apart, so that audio never pushes emissions out
ABANDONED_SECONDS = 3600

_BLOCK = 1 << 14
_KEPT_SHARE = 0.9  # of the limit. The room that is left pays for the walk through the whole cache


def cache_folder() -> Path:
    """$ALIGNSCOPE_CACHE, or the platform's cache folder for this user."""
    return Path(os.environ.get("ALIGNSCOPE_CACHE") or platformdirs.user_cache_dir("alignscope"))


def entry_path(source: Path, suffix: str, *key: object) -> Path:
    """Where the entry with this key is, or would be, for any file with the content of `source`."""
    return _of_size(source) / _digest(source) / (hashlib.sha256(repr(key).encode()).hexdigest()[:32] + suffix)


def is_writable() -> bool:
    """A cache that cannot be written only makes things slower."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds people's speech
        folder = _made(folder / "recordings")
    return folder.is_dir() and os.access(folder, os.W_OK)


@contextmanager
def storing(entry: Path, source: Path) -> Iterator[Path]:
    """A path to write to, which becomes the entry if the block succeeds. Old entries then make room."""
    is_writable()
    marks = _made(cache_folder() / "unfinished")
    mark = marks / "-".join((*entry.parts[-3:-1], secrets.token_hex(4)))
    mark.touch()
    try:
        with atomic_path(entry) as partial:
            yield partial
    finally:
        mark.unlink(missing_ok=True)
        if not source.exists():  # it was removed meanwhile, and no one could forget it later
            entry.unlink(missing_ok=True)
        _prune(entry.parent)
    with suppress(OSError):  # another process may be clearing up too
        _remove_abandoned(marks)
        _make_room(entry)


def forget(source: Path) -> None:
    """Erase all that comes from this file's content. It is read only if something comes from a file of its size."""
    with suppress(OSError):
        if _of_size(source).exists():
            folder = _of_size(source) / _digest(source)
            shutil.rmtree(folder, ignore_errors=True)
            _prune(folder)


def seal(path: Path) -> None:
    """Append a checksum, for a format that has none."""
    checksum = _checksum(path)
    with path.open("ab") as file:
        file.write(checksum.to_bytes(4, "little"))


def is_intact(path: Path) -> bool:
    """Whether a sealed file is there as it was written. It is read again only if it changes."""
    try:
        status = path.stat()
        return _is_intact(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return False


@lru_cache(maxsize=1024)
def _is_intact(path: Path, *_version: int) -> bool:
    return _checksum(path) == 0x2144DF1C  # the CRC-32 of anything that ends with its own


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _of_size(source: Path) -> Path:
    return cache_folder() / "recordings" / str(source.stat().st_size)


def _digest(source: Path) -> str:
    return file_digest(source)[:32]


def _made(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    return folder


def _prune(folder: Path) -> None:
    """Remove a recording's folder and the one above it, if they are empty."""
    for each in (folder, folder.parent):
        with suppress(OSError):
            each.rmdir()


def _is_abandoned(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > ABANDONED_SECONDS


def _remove_abandoned(marks: Path) -> None:
    for mark in filter(_is_abandoned, list(marks.glob("*-*-*"))):
        folder = cache_folder().joinpath("recordings", *mark.name.split("-")[:2])
        partials = list(folder.glob(".*"))
        if all(map(_is_abandoned, partials)):
            for path in (*partials, mark):
                path.unlink(missing_ok=True)
            _prune(folder)


def _make_room(newest: Path) -> None:
    """Once the tally passes the limit, delete the oldest entries of this kind and count anew."""
    tally, limit = cache_folder() / f"tally{newest.suffix}.bytes", LIMITS[newest.suffix]
    was_kept = tally.exists()
    with tally.open("ab") as file:
        file.write(bytes(_blocks(newest.stat())))
    if was_kept and tally.stat().st_size * _BLOCK <= limit:
        return
    entries = _entries(newest.suffix)
    blocks = sum(map(_blocks, entries.values()))
    for path in sorted(entries, key=lambda path: entries[path].st_mtime_ns):
        if blocks * _BLOCK > _KEPT_SHARE * limit and path != newest:
            path.unlink(missing_ok=True)
            _prune(path.parent)
            blocks -= _blocks(entries[path])
    os.truncate(tally, blocks)
    # The first release's entries do not tell whose they are, so `forget` could never erase them.
    first_shelf = cache_folder() / ("audio" if newest.suffix == ".wav" else "emissions")
    for path in filter(_is_abandoned, list(first_shelf.glob("[0-9a-f]" * 32 + newest.suffix))):
        path.unlink(missing_ok=True)


def _entries(suffix: str) -> dict[Path, os.stat_result]:
    entries = {}
    for path in cache_folder().glob(f"recordings/*/*/[!.]*{suffix}"):
        with suppress(FileNotFoundError):
            entries[path] = path.stat()
    return entries


def _blocks(status: os.stat_result) -> int:
    return -(-status.st_size // _BLOCK)
