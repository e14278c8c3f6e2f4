"""Inputs that break other aligners."""

import math
import subprocess
import sys

import numpy as np
import pytest

import alignscope as als
from trellis_cases import speech_like


def peaks(*columns, width=3):
    return np.where(np.arange(width) == np.array(columns)[:, None], -0.1, -5.0)


def test_two_best_paths():
    trellis = als.Trellis([(-3, 0, -3), (-1, -1, -3), (-3, -3, 0)], [1, 2])
    assert (trellis.best.score, trellis.count_best_paths()) == (-1, 2)


def test_uniform_frames_have_fifteen_best_paths_and_the_rule_is_named():
    trellis = als.Trellis(np.full((4, 3), math.log(1 / 3)), [1, 2])
    assert trellis.count_best_paths() == len(als.exhaustive(trellis.log_probs, [1, 2])) == 15
    assert trellis.best.tie_rule == "default" and "default" in repr(trellis.best)
    assert trellis.best.positions.tolist() == [0, 1, 1, 1]
    assert trellis.with_options(tie_rule="advance first").best.positions.tolist() == [-1, 0, -1, 1]
    assert trellis.with_options(tie_rule=["advance two"]).best.positions.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("topology", ["ctc", "chain"])
def test_permuting_the_columns_changes_nothing(topology):
    rng = np.random.default_rng(0)
    log_probs, tokens = speech_like(rng, 300, 70, sharpness=3)
    expected = als.align(log_probs, tokens, topology=topology, skip_cost=2)
    for _ in range(12):
        order = rng.permutation(12)
        place = np.argsort(order)
        found = als.align(log_probs[:, order], place[tokens], blank=place[0], topology=topology, skip_cost=2)
        assert (found.score, found.spans) == (expected.score, expected.spans)


def test_a_held_token_spans_its_frames_and_rescoring_gives_the_score():
    log_probs = peaks(1, 2, 2, 2)
    found = als.align(log_probs, [1, 2])
    assert found.spans == [(0, 1), (1, 4)]
    assert found.transitions.tolist() == ["advance one", "advance two", "stay", "stay"]
    assert found.score == pytest.approx(log_probs[np.arange(4), found.columns].sum())
    assert found.mean_acoustic_cost == pytest.approx(0.1)


def test_words_span_their_sounding_frames():
    found = als.align(peaks(0, 1, 0, 0, 1, 0, width=4), [1, 2, 3, 1], skip_cost=1)
    assert (found.skipped, found.score) == ([1, 2], pytest.approx(-2.6))
    assert found.group_spans([(0, 2), (1, 3), (0, 4), (2, 2)]) == [(1, 2), None, (1, 5), None]


def test_a_repeat_needs_a_blank_in_ctc_only():
    with pytest.raises(als.NoPathError, match="needs 3 frames, has 2"):
        als.align(peaks(1, 1), [1, 1])
    assert als.align(peaks(1, 1), [1, 1], topology="chain").spans == [(0, 1), (1, 2)]


def test_free_skips_still_take_a_frame_each():
    with pytest.raises(als.NoPathError, match="needs 3 frames, has 2"):
        als.align(peaks(1, 1), [1, 2, 1], topology="chain", skip_cost=0)


@pytest.mark.parametrize("topology", ["ctc", "chain"])
def test_no_tokens_makes_every_frame_blank(topology):
    found = als.align(peaks(1, 0, 2), [], topology=topology)
    assert (found.positions.tolist(), found.spans, found.skipped) == ([-1, -1, -1], [], [])


@pytest.mark.parametrize(("n_frames", "n_tokens"), [(70_000, 15_500), (200_000, 66_000)])
def test_long_input_aligns_and_torchaudio_is_declined_with_the_reason(n_frames, n_tokens):
    tokens = np.arange(n_tokens) % 7 + 1
    frames = np.linspace(0, n_frames - 1, n_tokens).astype(int)
    said = np.zeros(n_frames, int)
    said[frames] = tokens
    log_probs = peaks(*said, width=8)
    assert (als.align(log_probs, tokens).starts == frames).all()
    with pytest.raises(als.LimitError, match=r"crashes past 2\^31 cells.*window"):
        als.torchaudio_align(log_probs, tokens)


def test_every_kind_of_array_gives_the_float32_result(tmp_path):
    log_probs, tokens = speech_like(np.random.default_rng(0), 200, 50, sharpness=2)
    half = log_probs.astype(np.float16)
    single = half.astype(np.float32)
    np.save(tmp_path / "scores.npy", single)
    read_only = single.copy()
    read_only.setflags(write=False)
    expected = als.align(single, tokens)
    kinds = [half, single.astype(float), single.astype(">f4"), np.repeat(single, 2, axis=1)[:, ::2], read_only]
    kinds += [np.asfortranarray(single), np.load(tmp_path / "scores.npy", mmap_mode="r"), single.tolist()]
    for scores in kinds:
        for transcript in (tokens.tolist(), tokens.astype(np.uint8), tokens.astype(float)):
            found = als.align(scores, transcript)
            assert (found.score, found.spans) == (expected.score, expected.spans)
    assert single.flags.writeable


def test_tensors_that_require_grad_are_read():
    torch = pytest.importorskip("torch")
    scores = torch.tensor(peaks(1, 0, 2), dtype=torch.bfloat16, requires_grad=True)
    assert als.align(scores, torch.tensor([1, 2])).spans == [(0, 1), (2, 3)]


@pytest.mark.parametrize("frame", [0, 1, 100, 101, 199])
@pytest.mark.parametrize("whole_row", [False, True])
def test_the_frame_that_no_path_passes_is_named(frame, whole_row):
    log_probs = np.zeros((200, 4))
    log_probs[frame] = -np.inf
    if not whole_row:  # only a token from the other end of the transcript is left
        log_probs[frame, 3 if frame < 5 else 1] = 0
    with pytest.raises(als.NoPathError, match=f"frame {frame}:"):
        als.align(log_probs, [1] + [2] * 60 + [3])


@pytest.mark.parametrize("width", [3, 8])
@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (np.inf, r"\+inf")])
@pytest.mark.parametrize("solver", [als.align, als.exhaustive, als.posteriors])
def test_nan_and_plus_infinity_name_their_frame(solver, value, name, width):
    log_probs = np.full((4, width), -np.inf)
    log_probs[:, :2] = 0
    log_probs[2, width - 1] = value
    with pytest.raises(als.InputError, match=f"{name} at frame 2"):
        solver(log_probs, [1])


@pytest.mark.parametrize("token", [0, -1, 1.5, 3, np.nan, 2**40, 1e30, als.WILDCARD])
def test_a_bad_token_names_its_position(token):
    with pytest.raises(als.InputError, match="position 1"):
        als.align(peaks(1, 0, 2), [1, token])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip_cost": -1}, "0 or more"),
        ({"skip_cost": [1, np.nan]}, "position 1"),
        ({"skip_cost": [1, 2, 3]}, "one per token"),
        ({"skip_cost": "cheap"}, "real numbers"),
        ({"blank": 3}, "columns are 0 to 2"),
        ({"blank": 0.5}, "whole number"),
        ({"topology": "hmm"}, "'ctc', 'chain'"),
        ({"tie_rule": "best"}, "tie_rule must be"),
        ({"tie_rule": ["leap"]}, "'leap'"),
        ({"tie_rule": "torchaudio", "skip_cost": 1}, "only for 'ctc' without"),
        ({"group_skips": [(1, 5, 0)]}, "no range"),
        ({"group_skips": [(0, 1)]}, "start, stop, cost"),
        ({"wildcard_cost": -2}, "0 or more"),
        ({"pins": [als.Pin(2, 0)]}, "token 2"),
        ({"pins": [als.Pin(0, 3)]}, "outside the 3 frames"),
        ({"pins": [als.Pin(0, 0), als.Pin(0, 1)]}, "both 0 and 1"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(als.InputError, match=message) as caught:
        als.align(peaks(1, 0, 2), [1, 2], **options)
    assert isinstance(caught.value, ValueError) and isinstance(caught.value, als.AlignscopeError)


@pytest.mark.parametrize(
    ("log_probs", "tokens", "message"),
    [
        (np.zeros(5), [1], "shape"),
        ([[0, 0], [0]], [1], "rectangular"),
        (np.full((3, 2), -1e308), [1], "too large"),
        (np.broadcast_to(np.float32(0), (10**8, 32)), [1], "frames are past the limit"),
        (np.broadcast_to(np.float32(0), (1000, 10**7)), [1], "columns are past the limit"),
        (np.zeros((3, 2)), np.broadcast_to(1, 10**9), "tokens are past the limit"),
    ],
)
def test_unusable_or_oversized_arrays_are_refused(log_probs, tokens, message):
    with pytest.raises(als.InputError, match=message):
        als.align(log_probs, tokens)


@pytest.mark.parametrize(
    ("size", "topology", "count"),
    [
        ((30, 6), "ctc", f"{math.comb(36, 12):,} paths"),
        ((30, 1), "chain", f"{2**30 - 1:,} paths"),
        ((37_000, 10_000), "ctc", rf"about [\d.]+ × 10\^{int(math.log10(math.comb(47_000, 20_000)))} paths"),
        ((200_000, 1), "chain", rf"about [\d.]+ × 10\^{int(200_000 * math.log10(2))} paths"),
    ],
)
def test_the_oracle_refuses_and_says_how_many_paths_there_are(size, topology, count):
    with pytest.raises(als.LimitError, match=count):
        als.exhaustive(np.zeros((size[0], 3)), np.arange(size[1]) % 2 + 1, topology=topology)


def test_aligning_arrays_imports_neither_torch_nor_panel():
    program = (
        "import sys, numpy, alignscope as als;"
        "labels, _ = als.forced_align(numpy.zeros((1, 2, 2), 'f'), numpy.array([[1]]));"
        "print(labels.tolist(), {'torch', 'panel', 'bokeh'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[[1, 1]] set()\n"


def test_ctrl_c_stops_a_search_that_would_take_an_hour():
    program = """
import os, signal, threading, numpy as np, alignscope as als
als.align(np.zeros((9000, 3), "f"), np.arange(4000) % 2 + 1)
scores, tokens = np.zeros((8_000_000, 3), "f"), np.arange(2_000_000) % 2 + 1
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    als.align(scores, tokens)
except KeyboardInterrupt:
    print("stopped")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300) == "stopped\n"


def test_ctrl_c_while_a_kernel_builds_the_trellis_is_a_keyboard_interrupt_and_no_crash():
    program = """
import os, signal, threading, numpy as np, alignscope as als
scores, tokens = np.zeros((100_000, 3), "f"), np.arange(100_000) % 2 + 1
signal.signal(signal.SIGINT, signal.default_int_handler)
als.Trellis(scores, tokens).band
for _ in range(20):
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            als.Trellis(scores, tokens).band
    except KeyboardInterrupt:
        print(end=".")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300) == "." * 20
