"""Where Explore says that text and audio part, against faults that were put there on purpose."""

from dataclasses import replace

import numpy as np
import pytest

from alignscope.speech import Emissions, examples, load_emissions
from alignscope_explorer.exploring.mismatch import GOOD, heard_words, mismatch_of
from alignscope_explorer.exploring.plots import lanes
from alignscope_explorer.state import loading
from alignscope_explorer.state.options import PIPELINE, SearchOptions
from alignscope_explorer.state.solution import solve

SPOKEN = examples.speech().text.replace(f" {examples.UNSPOKEN_WORD} ", " ")


def solved(text, options=PIPELINE):
    return solve(loading.from_emissions(replace(examples.speech(), text=text, tokens=None), ""), options)


def whole(solution):
    return 0, len(solution.log_probs)


@pytest.mark.parametrize("options", [SearchOptions(), PIPELINE, SearchOptions("chain"), SearchOptions(rounding=4)])
def test_a_right_text_has_no_stretch_whatever_the_controls(options):
    solution = solved(SPOKEN, options)
    assert mismatch_of(solution).stretches == []


@pytest.mark.parametrize("options", [SearchOptions(), PIPELINE])
def test_an_unspoken_word_is_the_only_stretch_whether_it_is_dropped_or_crammed_in(options):
    mismatch = mismatch_of(solved(examples.speech().text, options))
    (stretch,) = mismatch.stretches
    assert mismatch.text(stretch.words) == examples.UNSPOKEN_WORD and stretch.fit == 0


def test_speech_that_the_text_lacks_is_found_and_the_larger_fault_comes_first():
    solution = solved(SPOKEN.replace("voice", "voice purple").replace("counted 42 ships before ", ""))
    mismatch = mismatch_of(solution)
    lacking, extra = mismatch.stretches
    assert "forty two ships" in mismatch.heard(lacking.frames) and mismatch.text(lacking.words) == ""
    assert mismatch.text(extra.words) == "purple"
    bars = lanes.lanes_of(solution, whole(solution), 0).bars
    assert [text for text, fit in zip(bars.texts, bars.fits, strict=True) if fit < GOOD] == ["purple", "nothing"]


def test_two_faults_with_good_words_between_them_hide_neither():
    mismatch = mismatch_of(solved(SPOKEN.replace("about", "ox about").replace("counted", "counted ax")))
    assert sorted(mismatch.text(stretch.words) for stretch in mismatch.stretches) == ["ax", "ox"]


def test_a_wrong_word_has_what_was_heard_beside_it():
    solution = solved(SPOKEN.replace("ships", "boats"), SearchOptions())
    heard = lanes.lanes_of(solution, whole(solution), 0).heard
    usual = max(heard.colours, key=heard.colours.count)
    assert [text for text, colour in zip(heard.texts, heard.colours, strict=True) if colour != usual] == ["ships"]


@pytest.mark.parametrize(
    "labels", [("<pad>", "|", "a", "b", "c"), ("<pad>", "▁ab", "▁c", "d", "▁"), ("<pad>", "你", "好", "吗")]
)
def test_the_heard_words_are_the_greedy_reading_in_any_window(labels):
    random = np.random.default_rng(0)
    for frames in (1, 2, 60, 60, 60):
        emissions = Emissions.from_scores(4 * random.normal(size=(frames, len(labels))), labels, blank=0)
        spans, texts = heard_words(emissions, (0, frames), 100)
        assert texts == (list(emissions.heard()) if "你" in labels else emissions.heard().split())
        assert [emissions.heard(*span) for span in spans] == texts
        window = frames // 3, frames // 2 + 1
        touching = [text for text, (a, b) in zip(texts, spans, strict=True) if b > window[0] and a < window[1]]
        assert heard_words(emissions, window, 100)[1] == touching


@pytest.mark.parametrize("tokens", [[], [1], [1, 2]])
def test_any_small_problem_has_lanes(tokens):
    solution = solve(loading.from_arrays([[-1, 0, -np.inf], [0, -2, -3], [-1, -1, 0]], tokens), SearchOptions())
    bars = lanes.lanes_of(solution, whole(solution), 0).bars
    assert len(bars.fits) == len(tokens) and all(0 <= fit <= 1 for fit in bars.fits)


def test_the_wrong_transcript_in_real_speech_stands_out_at_every_zoom(shared_data):
    recording = loading.from_emissions(load_emissions(shared_data / "emissions" / "mixed.npz"), "")
    solution = solve(recording, recording.options)
    mismatch = mismatch_of(solution)
    start, end = np.multiply(mismatch.stretches[0].frames, 0.02)
    assert start < 620 and end > 690
    for first, stop in whole(solution), (25_000, 35_000), (31_000, 33_000):
        bars = lanes.lanes_of(solution, (first, stop), 0).bars
        middles, fits = bars.spans.mean(1), np.array(bars.fits)
        assert len(fits) <= lanes.MAX_BARS + 1
        assert fits[(middles > 570) & (middles < 695)].mean() < 0.6
        assert not (middles < 560).any() or fits[middles < 560].mean() > 0.9
