"""The survey that precedes the exact search, and the pins that it sets."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from benchmarks.accuracy import Clip, excerpts, mismatch_shares, stray_row, strays
from benchmarks.mismatch import Copies, uncut_score

import alignscope as als
from alignscope.speech import Transcript, align_recording, load_emissions, trellis_options
from alignscope.speech.alignment import align_transcript
from alignscope.speech.matching import anchors, survey


@pytest.fixture(scope="module")
def saved(shared_data):
    return {name: load_emissions(shared_data / f"emissions/{name}.npz") for name in ("clean", "mixed", "noisy")}


@pytest.fixture(scope="module")
def timed(saved):
    return align_recording(saved["clean"]).annotation


@pytest.fixture
def largest(monkeypatch):
    """The cells of each local alignment that is made."""
    sizes, best_path = [], survey.best_path

    def counted(emissions, frames, text, gain):
        sizes.append(len(frames) * len(text.tokens))
        return best_path(emissions, frames, text, gain)

    monkeypatch.setattr(survey, "best_path", counted)
    return sizes


def joined(clips):
    return replace(clips[0].emissions, log_probs=np.concatenate([clip.emissions.log_probs for clip in clips]))


def test_the_chain_is_a_longest_rising_one():
    rng = np.random.default_rng(0)
    for values in rng.integers(0, 8, (30, 9)):
        rising = (
            chosen for size in range(9, 0, -1) for chosen in combinations(values, size) if all(np.diff(chosen) > 0)
        )
        found = anchors._longest_rise(values)
        assert len(found) == len(next(rising))
        assert (np.diff(found) > 0).all()
        assert (np.diff(values[found]) > 0).all()


def test_a_phrase_that_two_texts_share_is_no_anchor():
    text, heard = np.random.default_rng(0).integers(1, 30, (2, 3000))
    heard[500:520] = text[2000:2020]
    assert not len(anchors.anchors(text, heard, 14))
    heard[500:600] = text[2000:2100]
    assert set(np.diff(anchors.anchors(text, heard, 14))[:, 0]) == {-1500}


@pytest.mark.parametrize("first", [114, 313, 1179])
def test_no_word_strays_when_300_are_cut_from_the_text(saved, timed, first):
    assert strays(saved["clean"], timed, first, 300) == 0


def test_no_word_strays_at_random_cuts_and_additions(saved):
    _, *counts = stray_row("", saved["clean"], saved["mixed"].text.split(), 6)
    assert all(count.startswith("0 of") and count != "0 of 0" for count in counts), counts


def test_phrases_are_found_in_noise(saved, timed):
    shares = mismatch_shares([*excerpts(saved["noisy"], timed, 40, 40)], range(2, 9), rounds=2)
    assert min(share for name, share in shares.items() if "unmoved" not in name) >= 0.85, shares


@pytest.mark.parametrize(
    ("spoken", "written"),
    [
        ("0123456789", "0123456789"),
        ("1020304050", "1020304050"),  # a refrain
        ("1020304050", "102345"),  # written once
        ("0112334556", "0123456"),  # repeated takes
        ("0123456", "0112334556"),
        ("01234", "01234" * 3),
        ("01234" * 3, "01234"),
        ("0123789012", "0145689012"),
    ],
)
@pytest.mark.parametrize("name", ["clean", "noisy"])
def test_the_pins_keep_the_optimum_and_the_options_give_it_again(saved, timed, name, spoken, written):
    verses = [*excerpts(saved[name], timed, 60, 170)]
    emissions = joined([verses[int(verse)] for verse in spoken])
    result = align_transcript(
        emissions, Transcript.from_text(" ".join(verses[int(v)].text for v in written), emissions)
    )
    assert result.options["pins"]
    assert result.alignment.score == pytest.approx(uncut_score(result), rel=1e-12)
    fixed = {name: result.options[name] for name in ("blank", "topology", "pins", "windows")}
    again = als.align(emissions.log_probs, result.transcript.tokens, **fixed, **trellis_options(result.transcript))
    np.testing.assert_array_equal(again.positions, result.alignment.positions)
    shared = sum(min(spoken.count(verse), written.count(verse)) for verse in set(spoken))
    assert sum(bool(word.span) for word in result.annotation.words) == pytest.approx(60 * shared, abs=20)


@pytest.mark.parametrize(("name", "permuted"), [*product(["clean", "noisy"], [True, False])])
def test_the_survey_of_copies_is_linear(saved, largest, name, permuted):
    cells = []
    for copies in 1, 3:
        job = Copies(saved[name], permuted).job(range(copies), range(copies))
        survey.Survey(
            job.emissions, Transcript.from_text(job.text, job.emissions), (0, job.emissions.frames)
        ).findings()
        cells.append(sum(largest))
        largest.clear()
    assert cells[1] < 6 * cells[0] < 0.5 * saved[name].frames * len(saved[name].tokens)


def test_probes_find_a_text_that_has_no_anchors(saved, timed, monkeypatch):
    monkeypatch.setattr(survey, "anchors", lambda *_: np.empty((0, 2), np.int64))
    clip, strangers = next(excerpts(saved["noisy"], timed, 500, 500)), saved["mixed"].text.split()
    words = clip.align([*strangers[:700], *clip.text.split(), *strangers[700:1400]]).words
    spoken = np.array([bool(word.span) for word in words])
    assert spoken[700:1200].mean() > 0.98
    assert spoken.sum() - spoken[700:1200].sum() <= 3


def test_a_chapter_in_the_place_of_another_is_unspoken_and_its_neighbours_stay(saved, timed, largest):
    words = [word.text for word in timed.words]
    found = Clip(saved["clean"], "").align([*words[:300], *saved["mixed"].text.split()[:1200], *words[1500:]]).words
    assert not any(word.span for word in found[300:1500])
    kept = [[word.span for word in each[:300] + each[1500:]] for each in (found, timed.words)]
    np.testing.assert_allclose(*kept, atol=0.5)
    assert max(largest) <= survey.LARGE_CELLS


def test_windows_and_pins_overrule_anchors(saved, timed):
    verse = next(excerpts(saved["clean"], timed, 250, 250))
    emissions, half = joined([verse, verse]), verse.emissions.duration
    transcript = Transcript.from_text(verse.text, emissions)
    late = align_transcript(emissions, transcript, windows=[(0, 250, half, 2 * half)]).annotation.words
    np.testing.assert_allclose(
        [w.raw_start - half for w in late], [w.raw_start for w in verse.align().words], atol=0.05
    )
    pin = als.Pin(0, round(late[0].raw_start / emissions.frame_seconds))
    pinned = align_transcript(emissions, transcript, pins=[pin]).annotation.words
    assert [word.raw_start for word in pinned] == [word.raw_start for word in late]


def test_progress_rises_to_the_end(saved):
    told = []
    align_transcript(saved["mixed"], Transcript.from_emissions(saved["mixed"]), progress=told.append)
    assert told == sorted(told)
    assert told[0] < 0.1 < 1 == told[-1]
    assert len(set(told)) > 10


def test_anchors_stay_in_their_own_copy_when_a_weak_model_hears_each_copy_differently():
    rng = np.random.default_rng(0)
    text = np.tile(rng.integers(1, 28, 3000), 8)
    heard = np.where(rng.random(len(text)) < 0.15, 0, text)
    found = anchors.anchors(text, heard, 14)
    assert len(found) and np.array_equal(*found.T)


def misheard(text, rng):
    """With a tenth of the tokens lost and a fifth changed, so that no long run is left."""
    kept = np.flatnonzero(rng.random(len(text)) > 0.1)
    return np.where(rng.random(len(kept)) < 0.2, 0, text[kept]), kept


@pytest.mark.parametrize("copies", [1, 20])
def test_faint_anchors_follow_a_weak_model_through_every_copy_and_find_nothing_in_another_text(copies):
    rng = np.random.default_rng(0)
    words = [rng.integers(2, 28, length) for length in rng.integers(2, 8, 2000)]
    often = 1 / np.arange(1, 2001)  # as in a language, two texts share many pairs of words
    text, other = (
        np.tile(
            np.concatenate([[*words[at], 1] for at in rng.choice(2000, 8000 // copies, p=often / often.sum())]), copies
        )
        for _ in range(2)
    )
    heard, source = misheard(text, rng)
    found = anchors.faint_anchors(text, heard, 16)
    assert np.mean(source[found[:, 1]] == found[:, 0]) > 0.99
    assert np.abs(source[found[:, 1]] - found[:, 0]).max() < 100
    assert np.diff(np.r_[0, found[:, 0], len(text)]).max() < len(text) / 4
    assert not len(anchors.faint_anchors(other, heard, 16))


def test_a_long_recording_with_faint_anchors_alone_gets_pins_that_keep_the_optimum(saved, timed, monkeypatch):
    monkeypatch.setattr(survey, "anchors", lambda *_: np.empty((0, 2), np.int64))
    verse = next(excerpts(saved["noisy"], timed, 300, 300))
    emissions = joined([verse] * 3)
    result = align_transcript(emissions, Transcript.from_text(" ".join([verse.text] * 3), emissions))
    assert len(result.options["pins"]) > 10 and sum(not word.span for word in result.annotation.words) < 20
    assert result.alignment.score == pytest.approx(uncut_score(result), rel=1e-12)
