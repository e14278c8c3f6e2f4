import shutil

import numpy as np
import pytest
from training import batches
from training.clips import Clip, Labels, find_clips
from training.pacing import Speech, paced
from training.trimming import trimmed

from alignscope.speech import examples
from alignscope.speech.acoustic.builtin.features import HOP
from alignscope.speech.acoustic.builtin.labels import LETTERS, PAUSE
from alignscope.speech.timing.phones.graph import columns_of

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


def test_breath_before_a_word_and_the_echo_after_it_go_to_the_pauses():
    s, iy = columns_of("S"), columns_of("IY")
    states = np.repeat([PAUSE, *s, *iy, PAUSE], [5, 30, 4, 4, 4, 4, 12, 5])
    decibels = np.repeat([-60, -25, 0, -30, -60], [5, 27, 23, 8, 5])
    labels = trimmed(Labels(states, np.array([[5, 63]]), 0.0), 10 ** (decibels[:, None] / 10))
    assert labels.words.tolist() == [[32, 55]]
    assert np.array_equal(labels.states != PAUSE, decibels == 0)


@pytest.mark.parametrize("seed", range(30))
def test_paced_speech_keeps_each_sound_with_its_state_and_each_word_with_its_sounds(seed):
    states = np.tile(np.repeat([PAUSE, *columns_of("AH"), *columns_of("M")], [20, 3, 6, 3, 3, 4, 3]), 6)
    power = np.where(states == PAUSE, 1e-6, 1).astype(np.float32)[:, None]
    words = [("hum", start + 20, start + 42) for start in range(0, len(states), 42)]
    speech = paced(Speech(power, states, words), 1.3, np.random.default_rng(seed))
    assert np.array_equal(speech.power[:, 0] > 1e-3, speech.states != PAUSE)
    covered = np.zeros(len(speech.states), bool)
    for _, start, end in speech.words:
        covered[round(start) : round(end)] = True
    assert np.count_nonzero(covered != (speech.states != PAUSE)) <= 2
