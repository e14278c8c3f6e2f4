"""Windows. The property tests of the other files draw them too."""

import math

import numpy as np
import pytest

import alignscope as als
from trellis_cases import speech_like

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


def even_windows(n_frames, n_tokens):
    tokens = np.arange(0, n_tokens, 50)[:, None] + [0, 50]
    return np.c_[tokens, tokens * n_frames // n_tokens + [-60, 60]]


def test_windows_narrow_the_band_of_a_wrong_text():
    rng = np.random.default_rng(0)
    log_probs, tokens = speech_like(rng, 20_000, 5000)
    trellis = als.Trellis(log_probs, rng.permutation(tokens), windows=even_windows(20_000, 5000))
    assert np.diff(trellis.band, axis=0).max() < 2 * 110


def test_a_cut_and_other_options_keep_the_windows():
    log_probs, tokens = speech_like(np.random.default_rng(0), 400, 100)
    trellis = als.Trellis(log_probs, tokens, windows=[(40, 60, 200, 260)]).with_options(skip_cost=30)
    assert trellis.best.score < als.align(log_probs, tokens).score
    piece, first = trellis.cut((100, 300))
    assert piece.options["windows"].tolist() == [[40 - first, 60 - first, 100, 160]]
    with pytest.raises(als.InputError, match="Windows hold tokens to frames"):
        als.to_openfst(log_probs, tokens, windows=[(40, 60, 200, 260)])
