"""Threads take turns at work that needs the whole machine."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 0.2


class Turns:
    """First come, first served. With a plain lock, a thread that lets go and asks again could keep the others out."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[object] = deque()

    @contextmanager
    def take(self, waiting: Callable[[], None] | None = None, at_once: int = 1) -> Iterator[None]:
        """Wait until fewer than `at_once` are ahead. `waiting` is called now and then, and may raise to give up."""
        ticket = object()
        try:
            with self._changed:
                self._queue.append(ticket)
            while not self._is_called(ticket, at_once):
                if waiting:
                    waiting()
            yield
        finally:
            with self._changed:
                self._queue.remove(ticket)
                self._changed.notify_all()

    def _is_called(self, ticket: object, at_once: int) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._queue.index(ticket) < at_once, _PATIENCE_SECONDS)
