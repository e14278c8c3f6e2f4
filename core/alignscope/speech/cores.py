"""Work on the pieces of a recording, spread over the cores."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

Piece = TypeVar("Piece")
Result = TypeVar("Result")

MOST_THREADS = 4  # each holds a piece in memory

_PIECES_PER_TURN = 4  # for each thread

_blas_limit = threading.Lock()  # the limit holds for the whole process, so one caller at a time sets and lifts it


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """`map`, for work that is mostly NumPy's. Nothing runs while the caller has a result in hand, so it may give up.

    A piece for each core is faster than all cores on each matrix product, as everything else is then shared out too.
    """
    threads = min(len(pieces), _threads()) if len(pieces) > 1 else 1
    if threads == 1:
        yield from map(work, pieces)
        return
    with ThreadPoolExecutor(threads) as pool:
        for first in range(0, len(pieces), threads * _PIECES_PER_TURN):
            with _blas_limit, _blas().limit(limits=1):
                results = list(pool.map(work, pieces[first : first + threads * _PIECES_PER_TURN]))
            yield from results


def _threads() -> int:
    """No more than NumPy was allowed, as by OMP_NUM_THREADS in a Dask worker."""
    with _blas_limit:
        return min(MOST_THREADS, cores(), *(library["num_threads"] for library in _blas().info()))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
