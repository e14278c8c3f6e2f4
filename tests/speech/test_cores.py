import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from alignscope.speech import cores


def blas_threads():
    return [library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"]


@pytest.fixture
def two_cores(monkeypatch):
    import numpy  # noqa: F401 (it brings the library that is limited)

    monkeypatch.setattr(cores, "cores", lambda: 2)
    with threadpool_limits(2, "blas"):
        yield


def test_pieces_run_side_by_side_with_one_thread_each_and_come_back_in_order(two_cores):
    both, before = threading.Barrier(2), blas_threads()

    def work(piece):
        both.wait(60)
        return piece, set(blas_threads()) - {1}

    assert list(cores.in_parallel(work, range(20))) == [(piece, set()) for piece in range(20)]
    assert blas_threads() == before


def test_a_caller_that_gives_up_leaves_the_rest_undone_and_holds_nobody_up(two_cores):
    done = []
    abandoned = cores.in_parallel(done.append, range(1000))
    next(abandoned)
    assert list(cores.in_parallel(abs, [-1, -2])) == [1, 2]
    assert len(done) < 20
