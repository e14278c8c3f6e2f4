"""Where each person stood in their latest reviews, so that a restart brings back the word in hand.

They change with every key and are worth little, so they stay out of the store, where each write waits for the disk.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

import msgspec

from alignscope.files import data_folder
from alignscope_explorer.state.shelf import Shelf
from alignscope_explorer.state.state import ReviewPlace

KEPT = 100


class Bookmarks:
    """One person's, in one folder. They hold no name and no word."""

    def __init__(self, shelf: Shelf, author: str | None) -> None:
        # Those of uploads go when their folder goes. A corpus gets nothing but its store.
        folder = shelf.store.folder if shelf.prefix else data_folder() / "bookmarks"
        self._path: Path = folder / f".{_digest(shelf.store.folder, author)}"

    def get(self, name: str) -> ReviewPlace | None:
        return self._read().get(_digest(name))

    def latest(self, names: list[str]) -> str | None:
        """Of these recordings, the one that was in hand last."""
        known = {_digest(name): name for name in names}
        return next((known[key] for key in reversed(self._read()) if key in known), None)

    def set(self, name: str, place: ReviewPlace) -> None:
        key = _digest(name)
        places = [*(item for item in self._read().items() if item[0] != key), (key, place)]
        with suppress(OSError):
            data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.parent.mkdir(mode=0o700, exist_ok=True)
            self._path.write_bytes(msgspec.json.encode(dict(places[-KEPT:]), enc_hook=float))

    def _read(self) -> dict[str, ReviewPlace]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, ReviewPlace])
        except (OSError, msgspec.DecodeError):
            return {}


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
