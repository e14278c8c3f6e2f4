import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from alignscope.errors import AlignscopeError
from alignscope.speech.corpus import align_corpus, cluster

distributed = pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_writes_the_same_files(make_corpus, tmp_path, monkeypatch):
    corpus = make_corpus(*(f"{number}.npz" for number in range(24)))
    (corpus / "7.npz").write_text("damaged")
    expected = align_corpus(corpus, tmp_path / "here")
    monkeypatch.setattr(cluster, "TASKS_IN_FLIGHT", 8)
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as local, local.get_client() as client:
        victim = min(client.run(os.getpid).values())
        reported = []

        def kill_a_worker_early(outcome):
            if not reported:
                os.kill(victim, signal.SIGKILL)
            reported.append(outcome)

        monkeypatch.chdir(tmp_path)  # which is not the workers' folder
        outcomes = align_corpus("corpus", Path("there"), scheduler=local.scheduler_address, report=kill_a_worker_early)
        assert victim not in client.run(os.getpid).values()

    assert len(reported) == 24
    assert [outcome.state for outcome in outcomes] == [outcome.state for outcome in expected]
    assert [outcome.recording.name for outcome in outcomes if outcome.state == "failed"] == ["7"]
    for here, there in zip(expected, outcomes, strict=True):
        assert here.state == "failed" or here.path.read_bytes() == there.path.read_bytes()


def test_a_scheduler_that_does_not_answer_is_a_message(make_corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # bound and not listening, so that the port is nobody else's
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(AlignscopeError, match="Cannot reach a Dask scheduler"):
            align_corpus(make_corpus("a.npz"), tmp_path / "out", scheduler=f"127.0.0.1:{reserved.getsockname()[1]}")


def test_a_worker_and_a_scheduler_without_alignscope_are_named(make_corpus, tmp_path):
    corpus = make_corpus("a.npz")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as local, local.get_client() as client:
        client.run(lambda: sys.modules.update(alignscope=None))
        with pytest.raises(AlignscopeError, match=r"The worker at .* has no alignscope"):
            align_corpus(corpus, tmp_path / "out", scheduler=local.scheduler_address)
        # This scheduler runs in our own process.
        with pytest.MonkeyPatch.context() as patch, pytest.raises(AlignscopeError, match=r"The scheduler at .* has no"):
            patch.setitem(sys.modules, "alignscope", None)
            cluster._require_alignscope(client, local.scheduler_address)
