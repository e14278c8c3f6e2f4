"""Ctrl-C and other reasons to stop, which compiled code cannot hear."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

_INTERRUPTIBLE_CELLS = 2_000_000_000  # a full band of this size takes about half a second
_CANCELLABLE_CELLS = 40_000_000
_CHECK_SECONDS = 0.005
_check: ContextVar[Callable[[], object] | None] = ContextVar("check", default=None)


@contextmanager
def cancellable(check: Callable[[], object]) -> Iterator[None]:
    """Inside, this thread's searches call `check` every few milliseconds, and end with any exception that it raises."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def check_cancelled() -> None:
    if check := _check.get():
        check()


def interruptibly(work: Callable[[np.ndarray], Result], cells: int) -> Result:
    """Run a long search beside a thread that hears Ctrl-C or a cancellation, and then sets the flag `work` is given."""
    check_cancelled()
    stop, watched = np.zeros(1, bool), _check.get() is not None
    if cells < (_CANCELLABLE_CELLS if watched else _INTERRUPTIBLE_CELLS):
        return work(stop)
    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(work, stop)
            while watched and not wait([outcome], _CHECK_SECONDS).done:
                check_cancelled()
            return outcome.result()
        finally:
            stop[0] = True


def uninterrupted(kernel: Callable[..., Result], *arguments: Any) -> Result:
    """Call a kernel that returns arrays, and only then act on Ctrl-C.

    Numba runs Python code to wrap such a result, and does not expect it to raise: with a named tuple, it crashes.
    """
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        return kernel(*arguments)
    heard = []
    signal.signal(signal.SIGINT, lambda *details: heard.append(details))
    try:
        return kernel(*arguments)
    finally:
        signal.signal(signal.SIGINT, handler)
        if heard:
            handler(*heard[0])
