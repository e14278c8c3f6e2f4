"""Ctrl-C and other reasons to stop, which compiled code cannot hear."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

_INTERRUPTIBLE_CELLS = 2_000_000_000  # a full band of this size takes about half a second
_CHECK_SECONDS = 0.005


def interruptibly(
    work: Callable[[np.ndarray], Result], cells: int, check: Callable[[], object] | None = None
) -> Result:
    """Run a long search beside a thread that hears Ctrl-C, and that then sets the flag which `work` is given.

    That thread also calls `check` every few milliseconds, and an exception from it has the same effect.
    """
    stop = np.zeros(1, bool)
    if cells < _INTERRUPTIBLE_CELLS and check is None:
        return work(stop)
    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(work, stop)
            while check:
                check()
                if wait([outcome], _CHECK_SECONDS).done:
                    break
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
