"""The cache, and threads that share a model. A back end without weights stands in for the network."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from alignscope.speech import Audio, Emissions, cache, cached_emissions, compute_emissions, examples, forget
from alignscope.speech.acoustic import backends, model, windows


class Loudness:
    """A model whose two labels are silence and sound."""

    def __init__(self, name, device=None):
        self.name = name

    def run(self, audio, language, progress=None):
        return Emissions(windows.run_in_windows(self.forward, audio, 16_000, 320, progress), ("-", "a"))

    def forward(self, samples):
        peaks = np.abs(samples[: len(samples) // 320 * 320]).reshape(-1, 320).max(1).clip(0.01, 0.99)
        return np.log(np.column_stack([1 - peaks, peaks]))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(model, "backend_for", lambda _: backends.Backend(Loudness, str))
    monkeypatch.setattr(model, "_loaded", {})
    monkeypatch.setattr(model, "hears_english", lambda *_: False)  # or a second model would run for the phones
    return tmp_path / "cache"


@pytest.fixture
def ogg(tmp_path, example_samples):
    soundfile.write(tmp_path / "a.ogg", np.column_stack([example_samples, example_samples / 2]), 16_000)
    return tmp_path / "a.ogg"


def held(folder):
    return sorted((folder / "recordings").rglob("*"))


def store(source, key, size=cache._BLOCK):
    with cache.storing(entry := cache.entry_path(source, ".npz", key), source) as partial:
        partial.write_bytes(bytes(size))
    return entry


def test_it_goes_by_content_and_by_all_that_changes_the_scores(tmp_path, ogg):
    assert cached_emissions(ogg) is None
    first = compute_emissions(ogg)
    np.testing.assert_array_equal(cached_emissions(shutil.copy(ogg, tmp_path / "b.ogg")).log_probs, first.log_probs)
    assert cached_emissions(ogg, language="en_GB", track=0) is not None
    assert cached_emissions(ogg, model="another/model") is None
    assert cached_emissions(ogg, channel=1) is None
    assert cached_emissions(Audio(ogg).clip(1)) is None
    shutil.copy(examples.AUDIO, ogg)
    assert cached_emissions(ogg) is None


DAMAGES = {
    "empty": lambda content: b"",
    "half": lambda content: content[: len(content) // 2],
    "zeros": lambda content: bytes(len(content)),
    "hole": lambda content: content[:2000] + bytes(len(content) // 2) + content[2000 + len(content) // 2 :],
    "header": lambda content: content[:75] + b"(" * 40 + content[115:],
}


@pytest.mark.parametrize("suffix", [".wav", ".npz"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_computed_again(folder, ogg, suffix, damage):
    audio, emissions = Audio(ogg), compute_emissions(ogg)
    samples = audio.read()
    [entry] = folder.rglob(f"*{suffix}")
    entry.write_bytes(DAMAGES[damage](entry.read_bytes()))
    np.testing.assert_array_equal(audio.read(), samples)
    assert cached_emissions(ogg) is None
    np.testing.assert_array_equal(compute_emissions(ogg).log_probs, emissions.log_probs)
    assert cached_emissions(ogg) is not None


def test_forgetting_erases_all_of_one_content_and_nothing_else(tmp_path, folder, ogg):
    compute_emissions(examples.AUDIO)
    others = held(folder)
    for audio in Audio(ogg), Audio(ogg, 1), Audio(ogg).clip(2, 4):
        for name in "one", "another":
            compute_emissions(audio, model=name)
    (text := tmp_path / "no.wav").write_text("It is no audio.")
    store(text, "anything")
    forget(shutil.copy(ogg, tmp_path / "renamed"))
    forget(text)
    assert held(folder) == others


def test_forgetting_what_was_never_cached_reads_and_makes_nothing(tmp_path, folder, ogg, monkeypatch):
    monkeypatch.setattr(cache, "file_digest", None)
    for path in ogg, tmp_path, tmp_path / "missing.wav":
        forget(path)
    assert not folder.exists()


def test_a_file_that_is_removed_while_the_model_runs_leaves_nothing(folder, ogg):
    def remove(fraction):
        if fraction == 1:
            forget(ogg)
            ogg.unlink()

    compute_emissions(ogg, progress=remove)
    assert held(folder) == []


def test_the_oldest_entries_go_and_the_cache_is_seldom_walked(folder, monkeypatch):
    walks, entries = [], cache._entries
    monkeypatch.setitem(cache.LIMITS, ".npz", 100 * cache._BLOCK)
    monkeypatch.setattr(cache, "_entries", lambda suffix: walks.append(suffix) or entries(suffix))
    stored = []
    for number in range(200):
        stored.append(store(examples.AUDIO, number))
        os.utime(stored[-1], (number, number))
    kept = set(folder.rglob("*.npz"))
    assert 90 <= len(kept) <= 100 and kept == set(stored[-len(kept) :])
    assert len(walks) <= 11
    assert store(examples.AUDIO, "larger than the limit", 101 * cache._BLOCK).exists()


def test_what_a_killed_run_left_is_removed_once_it_cannot_be_running(folder, ogg, monkeypatch):
    script = (
        "import os, sys; from alignscope.speech import Audio, cache\n"
        "cache.seal = lambda _: os._exit(1); Audio(sys.argv[1]).read()"
    )
    subprocess.run([sys.executable, "-c", script, ogg])
    [left] = folder.rglob("*.wav")
    store(examples.AUDIO, 1)
    assert left.exists()
    monkeypatch.setattr(cache, "ABANDONED_SECONDS", -1)
    store(examples.AUDIO, 2)
    assert not left.parent.exists() and not list((folder / "unfinished").iterdir())


def test_raising_in_progress_cancels_and_caches_nothing():
    def cancel(fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compute_emissions(examples.AUDIO, progress=cancel)
    assert cached_emissions(examples.AUDIO) is None


@pytest.fixture
def long_job(tmp_path, example_samples, monkeypatch):
    """Starts a job of six windows, which stays in its first until it is let go. `order` lists what ran."""
    soundfile.write(tmp_path / "long.wav", np.tile(example_samples, 10), 16_000)
    order, entered, go, forward = [], threading.Event(), threading.Event(), Loudness.forward

    def held_forward(self, samples):
        order.append(self.name)
        entered.set()
        go.wait()
        return forward(self, samples)

    monkeypatch.setattr(Loudness, "forward", held_forward)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(compute_emissions, tmp_path / "long.wav", model="long")
        entered.wait()
        yield threads, job, order, go
        go.set()


def test_models_run_one_at_a_time_and_a_short_job_waits_for_one_window(long_job):
    threads, job, order, go = long_job
    short = threads.submit(compute_emissions, examples.AUDIO, model="short")
    while len(windows._turns._queue) < 2 and not short.done():
        time.sleep(0.01)
    assert order == ["long"]
    go.set()
    assert (short.result().frames, job.result().frames) == (450, 4501)
    assert order == ["long", "short", *["long"] * 5]


def test_a_job_can_be_cancelled_while_it_waits_for_its_turn(long_job):
    _, job, order, go = long_job

    def cancel(_):
        if len(windows._turns._queue) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compute_emissions(examples.AUDIO, model="short", progress=cancel)
    go.set()
    job.result()
    assert set(order) == {"long"}
