"""`forced_align` on arrays, which needs no torch."""

import pickle

import numpy as np
import pytest

import alignscope as als
from trellis_cases import speech_like


@pytest.mark.parametrize("token_type", [np.int32, np.uint8, float])
def test_each_item_of_a_large_batch_gets_its_own_alignment(token_type):
    rng = np.random.default_rng(0)
    frames = rng.integers(0, 300, 40)
    frames[[3, 39]] = 5200  # too long for the kernel that does the others
    log_probs, targets = np.full((40, 5200, 12), np.nan, np.float32), np.zeros((40, 1300), token_type)
    for item, count in enumerate(frames):
        log_probs[item, :count], targets[item, : count // 4] = speech_like(rng, count, count // 4, sharpness=item % 9)
    labels, scores = als.forced_align(log_probs, targets, frames, frames // 4)
    for item, count in enumerate(frames):
        alone, padding = als.align(log_probs[item, :count], targets[item, : count // 4]), [0] * (5200 - count)
        assert labels[item].tolist() == alone.columns.tolist() + padding
        assert scores[item].tolist() == alone.emissions.tolist() + padding


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((np.zeros((1, 2, 3)), [[1, 1]]), als.NoPathError, "needs 3 frames, has 2"),
        ((np.zeros((2, 2, 3)), [[1], [0]]), als.InputError, "Item 1 of the batch.*the blank"),
        ((np.zeros((1, 2, 3)), [[3]]), ValueError, "not among the columns"),
        ((np.zeros((1, 2, 3)), [[1.5]]), als.InputError, "not a whole number"),
        ((np.full((1, 2, 3), np.nan), [[1]]), als.InputError, "NaN at frame 0"),
        ((np.zeros((2, 3)), [1]), als.InputError, "must be .batch, frames, columns"),
        (("text", [[1]]), als.InputError, "real numbers"),
        ((np.zeros((1, 2, 3)), [[1]], [3]), als.InputError, r"input_lengths\[0\] is 3"),
        ((np.zeros((1, 2, 3)), [[1]], None, None, 3), als.InputError, "blank is 3"),
        ((np.zeros((1, 1, 1_000_001)), [[1]]), als.LimitError, "past the limit"),
    ],
)
def test_every_error_is_ours_and_also_what_torchaudios_callers_catch(arguments, kind, message):
    with pytest.raises(RuntimeError, match=message) as caught:
        als.forced_align(*arguments)
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), kind)  # as from a DataLoader's worker
