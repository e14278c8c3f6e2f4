"""A review store that keeps in memory the reviews that were opened last."""

import gc
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

from alignscope.annotation.review import Review, Store, StoreError
from alignscope.files import StrPath

WORDS_KEPT = 70_000  # about six hours

Result = TypeVar("Result")

_turn = threading.Lock()
_readers: list[object] = []
_background = ThreadPoolExecutor(1, "alignscope-background")


def in_background(work: Callable[[], Result]) -> "Future[Result]":
    """For what a long recording needs only later. Such jobs take turns, and none begins while a review is read."""

    def when_nobody_reads() -> Result:
        while _readers:
            time.sleep(0.02)
        return work()

    return _background.submit(when_nobody_reads)


@contextmanager
def _reading() -> Iterator[None]:
    """Reading holds the interpreter. In turns, five reads end after 1 to 5 units of time; side by side, all after 5.

    It makes no cycles, but so many objects that the collector would go through the whole server several times.
    """
    _readers.append(None)
    with _turn:
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        finally:
            _readers.pop()
            gc.freeze()
            gc.unfreeze()  # the two make every object old, without a look at any
            if collecting:
                gc.enable()


class RecentStore(Store):
    """To open one of those again costs only the edits made since, as when the corpus queue goes to and fro."""

    def __init__(self, folder: StrPath) -> None:
        super().__init__(folder)
        self._recent: dict[str, Review] = {}
        self._lock = threading.Lock()

    def open(self, name: str, author: str | None = None) -> Review | None:
        if (known := self._current(name)) is None:
            with _reading():
                if (known := self._current(name) or super().open(name)) is None:
                    return None
                self.keep(known)
        return known.copy(author)

    def keep(self, review: Review) -> None:
        with self._lock:
            self._recent.pop(review.name, None)
            self._recent[review.name] = review.copy(None)
            while len(self._recent) > 1 and sum(len(r.document.entries) for r in self._recent.values()) > WORDS_KEPT:
                del self._recent[next(iter(self._recent))]

    def remove(self, name: str) -> None:
        super().remove(name)
        self._forget(name)

    def _current(self, name: str) -> Review | None:
        """The one in memory, brought up to date, unless it was renamed or removed, or the store replaced."""
        if (known := self._recent.get(name)) is None:
            return None
        with suppress(StoreError):
            moved, file = known.refresh(), self.progress().get(name)
            entries = known.document.entries
            same = known.name == name and file is not None and file.words == len(entries)
            if file and same and (not moved or file.reviewed == sum(entry.reviewed for entry in entries)):
                return known
        self._forget(name)
        return None

    def _forget(self, name: str) -> None:
        with self._lock:
            self._recent.pop(name, None)
