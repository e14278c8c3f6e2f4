import shutil

import numpy as np
import pytest
from training import batches
from training.clips import Clip, Labels, find_clips

from alignscope.speech import examples
from alignscope.speech.acoustic.builtin.features import HOP
from alignscope.speech.acoustic.builtin.labels import LETTERS, PAUSE

SPOKEN = (
    "This voice was made by a computer. It reads a little story about the lighthouse keeper, "
    "who counted forty two ships before the morning came."
)


def test_text_is_found_beside_a_clip_or_in_a_list(tmp_path):
    for name in ("a.flac", "b.WAV", "c.flac", "digits.flac", "no-text.flac"):
        (tmp_path / name).touch()
    (tmp_path / "a.txt").write_text("One, two.")
    (tmp_path / "book.trans.txt").write_text("b DON'T GO\ndigits 42\n")
    (tmp_path / "text").write_text("c\tTHREE\n")
    assert [clip.words for clip in find_clips([tmp_path])] == [["one", "two"], ["don't", "go"], ["three"]]


def test_labels_stay_on_their_sound_at_every_speed_and_tempo(monkeypatch):
    class Quiet:
        def __init__(self, *_): ...

        def applied(self, samples, _):
            return samples

        def noise(self, length, _):
            return np.zeros(length, np.float32)

    monkeypatch.setattr(batches, "Conditions", Quiet)
    monkeypatch.setattr(batches, "_uneven", lambda *_: 1)
    rng = np.random.default_rng(0)
    states = np.tile(np.repeat([PAUSE, 1], 50), 9).astype(np.int16)
    clip = Clip(examples.AUDIO, 0, ["ah"] * 9)
    clip.samples = (rng.normal(0, 3000, len(states) * HOP) * np.repeat(states, HOP)).astype(np.int16)
    source = batches.Batches([clip], [Labels(states, np.arange(0, 900, 100)[:, None] + [50, 100], 0.0)], [1], rng)
    for excerpt in (excerpt for _ in range(12) for excerpt in source.draw(2, rng)):
        loud, sounding = np.median(excerpt.levels, 1) > -0.5, excerpt.states != PAUSE
        far_from_an_edge = np.convolve(sounding, np.ones(5), "same") % 5 == 0
        assert np.array_equal(loud[2:-2][far_from_an_edge[2:-2]], sounding[2:-2][far_from_an_edge[2:-2]])
        begun = np.diff(sounding[2 * excerpt.frames[0] : 2 * excerpt.frames[1] - 2].astype(int)) > 0
        assert abs(excerpt.letters.count(LETTERS.index("|")) - begun.sum()) <= 1


def test_a_resumed_run_gives_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from training import conditions, flat_start, train

    monkeypatch.setattr(flat_start, "ROUNDS", [(1, 1), (2, 1)])
    monkeypatch.setattr(conditions, "NOISES_OF_A_KIND", 1)
    monkeypatch.setattr(train, "BATCH", 2)
    (speech := tmp_path / "speech").mkdir()
    shutil.copy(examples.AUDIO, speech / "clip.flac")
    (speech / "clip.txt").write_text(SPOKEN)

    def weights(name, steps):
        train.main(tmp_path / name, [speech], steps=steps)
        return np.load(tmp_path / name / "weights.npz")["input.weight"]

    unbroken = weights("unbroken", 2)
    assert not np.array_equal(weights("resumed", 1), unbroken)
    assert np.array_equal(weights("resumed", 2), unbroken)
