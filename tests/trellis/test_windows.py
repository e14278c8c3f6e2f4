"""Windows. The property tests of the other files draw them too."""

import math

import numpy as np
import pytest

import alignscope as als
from alignscope.trellis.solver import parts, sleeve
from trellis_cases import ROUNDS, assert_same_as_full_band, large_case, speech_like, word_costs

TWICE = np.array([(-9, 0), (0, -9), (0, -9), (-9, -1), (0, -9)], float)  # the token is heard in frames 0 and 3
FLAT = np.zeros((8, 3))


def test_a_token_sounds_only_in_its_windows():
    assert als.align(TWICE, [1]).spans == [(0, 1)]
    assert als.align(TWICE, [1], windows=[(0, 1, 2, math.inf)]).spans == [(3, 4)]
    assert als.align(TWICE, [1], windows=[(0, 1, -50, 3), (0, 1, 2, 50)]).spans == [(2, 3)]
    assert als.posteriors(TWICE, [1], windows=[(0, 1, 2, 5)]).columns[:2, 1].tolist() == [0, 0]


def test_windows_that_contradict_each_other_are_met_by_a_skip():
    windows = [(0, 1, 5, 8), (1, 2, 0, 3)]
    assert als.align(FLAT, [1, 2], windows=windows, skip_cost=[1, 2]).skipped == [0]
    with pytest.raises(als.NoPathError, match=r"windows leave too few.*token 1 must begin before frame 3, but token 0"):
        als.align(FLAT, [1, 2], windows=windows)


def test_a_token_without_a_frame_is_named():
    with pytest.raises(als.NoPathError, match="Token 1 cannot be skipped, but the pins and windows leave it no frame"):
        als.align(FLAT, [1, 2], windows=[(0, 2, 0, 4)], pins=[als.Pin(1, 6)], skip_cost=1)


@pytest.mark.parametrize(
    ("windows", "message"),
    [
        ([(0, 1, 2)], "rows of .start, stop, first_frame, stop_frame"),
        ([(0, 3, 0, 1)], "no range of the 2 tokens"),
        ([(0, 1, 0, 8), (0, 1, 3, 2)], "Row 1 of windows, 3:2, is no range of frames"),
        ([(0, 1, 0.5, 2)], "no range of frames"),
        ([(0, 1, math.nan, 2)], "no range of frames"),
    ],
)
def test_bad_windows_are_named(windows, message):
    with pytest.raises(als.InputError, match=message):
        als.align(FLAT, [1, 2], windows=windows)


def even_windows(n_frames, n_tokens, slack=60):
    tokens = np.arange(0, n_tokens, 50)[:, None] + [0, 50]
    return np.c_[tokens, tokens * n_frames // n_tokens + [-slack, slack]]


def test_windows_narrow_the_band_of_a_wrong_text():
    rng = np.random.default_rng(0)
    log_probs, tokens = speech_like(rng, 20_000, 5000)
    trellis = als.Trellis(log_probs, rng.permutation(tokens), windows=even_windows(20_000, 5000))
    assert np.diff(trellis.band, axis=0).max() < 2 * 110


@pytest.mark.parametrize("margins", [[0.0], [5.0, 100.0]])
@pytest.mark.slow
def test_a_sleeve_is_accepted_only_if_it_holds_the_full_bands_path(monkeypatch, margins):
    for name, value in {"_SPARE_UNITS": 0, "_MARGINS": margins, "_LARGEST_SHARE": 1}.items():
        monkeypatch.setattr(sleeve, name, value)
    monkeypatch.setattr(parts, "_LARGE_CELLS", 0)
    outcomes, run = [], sleeve.SleeveSearch.run
    monkeypatch.setattr(sleeve.SleeveSearch, "run", lambda *given: outcomes.append(run(*given)) or outcomes[-1])
    for seed in range(len(margins), 160 * ROUNDS, 3):
        log_probs, tokens, options = large_case(seed, most_frames=900)
        rng, n_tokens = np.random.default_rng(seed), len(tokens)
        edges = np.unique(np.r_[0, rng.integers(0, n_tokens + 1, n_tokens // 8), n_tokens])
        ranges = np.c_[edges[:-1], edges[1:]]
        frames = ranges * len(log_probs) // max(n_tokens, 1) + rng.integers(-10, 50, ranges.shape) * [-1, 1]
        options["windows"] = np.c_[ranges, np.sort(frames + rng.choice([0, 0, -150, 150]))]
        if seed % 4 and n_tokens:
            options |= word_costs(n_tokens, rng.choice([0, 1, 7]), rng.choice([0, 8]))
        options.setdefault("skip_cost", math.inf if seed % 4 else 2)
        assert_same_as_full_band(
            log_probs, tokens, options | {"tie_rule": ["default", "reversed"][seed % 5 == 0]}, seed
        )
    assert 0 < outcomes.count(None) < len(outcomes) / 2


@pytest.mark.parametrize("wrong", [slice(0), slice(2000, 2400), slice(None)])
def test_with_skips_the_search_stays_near_the_windows_however_long_the_recording(wrong):
    def width(copies):
        rng = np.random.default_rng(0)
        log_probs, tokens = speech_like(rng, 20_000, 5000, sharpness=8)
        rng.shuffle(tokens[wrong])
        log_probs, tokens = np.tile(log_probs, (copies, 1)), np.tile(tokens, copies)
        windows = even_windows(len(log_probs), len(tokens), slack=260)
        trellis = als.Trellis(log_probs, tokens, windows=windows, **word_costs(len(tokens)))
        return np.diff(trellis.corridor, axis=0).mean()

    assert width(4) < 1.1 * width(2) < 3 * 1000


def test_a_cut_and_other_options_keep_the_windows():
    log_probs, tokens = speech_like(np.random.default_rng(0), 400, 100)
    trellis = als.Trellis(log_probs, tokens, windows=[(40, 60, 200, 260)]).with_options(skip_cost=30)
    assert trellis.best.score < als.align(log_probs, tokens).score
    piece, first = trellis.cut((100, 300))
    assert piece.options["windows"].tolist() == [[40 - first, 60 - first, 100, 160]]
    with pytest.raises(als.InputError, match="Windows hold tokens to frames"):
        als.to_openfst(log_probs, tokens, windows=[(40, 60, 200, 260)])
