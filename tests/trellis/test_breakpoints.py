import math
from fractions import Fraction

import numpy as np
import pytest

import alignscope as als


def random_case(seed):
    rng = np.random.default_rng(seed)
    return -rng.integers(0, 9, (6, 4)), rng.integers(1, 4, 3), {"topology": ("ctc", "chain")[seed % 2]}


@pytest.mark.slow
def test_breakpoints_are_the_corners_of_the_oracles_envelope():
    for seed in range(150):
        log_probs, tokens, options = random_case(seed)
        lines = {}
        for path in als.exhaustive(log_probs, tokens, skip_cost=0, **options):
            lines.setdefault(len(path.skipped), int(path.score))
        crossings = {Fraction(lines[a] - lines[b], a - b) for a in lines for b in lines if a > b}
        values = {cost: sorted(score - skips * cost for skips, score in lines.items()) for cost in crossings}
        expected = sorted(float(cost) for cost, scores in values.items() if cost > 0 and scores[-1] == scores[-2])
        found = als.Trellis(log_probs, tokens, **options).breakpoints()
        assert [cost for cost in found if cost > 0] == pytest.approx(expected), seed


@pytest.mark.parametrize("whole_word", [False, True])
def test_the_flip_cost_is_the_gap_between_dropped_and_kept(whole_word):
    flips = 0
    for seed in range(150):
        log_probs, tokens, options = random_case(seed)
        free = {"group_skips": [(1, 3, 0)]} if whole_word else {"skip_cost": [math.inf, 0, math.inf]}
        paths = als.exhaustive(log_probs, tokens, **free, **options)
        dropped = next(path.score for path in paths if path.skipped)
        kept = als.exhaustive(log_probs, tokens, **options)[0].score
        found = als.Trellis(log_probs, tokens, **options).flip_cost((1, 3) if whole_word else 1)
        if options["topology"] == "chain" and whole_word:
            dropped = paths[0].score  # a chain may still hold the word's last token after the skip
        assert (found or 0) == max(dropped - kept, 0), seed
        flips += bool(found)
    assert flips > 20


def test_a_skip_that_cannot_be_avoided_never_flips():
    assert als.Trellis(np.zeros((2, 2)), [1, 1]).flip_cost(0) == math.inf


def test_any_linear_price_can_be_varied():
    log_probs = np.array([[-7.0, -9, 0], [0, -9, -9], [-9, 0, -9]])
    trellis = als.Trellis(log_probs, [1], wildcard_cost=1, wildcard_opening=2)
    assert trellis.breakpoints("wildcard_cost") == [5]
    assert trellis.breakpoints(lambda cost: {"wildcard_opening": 2 * cost}) == [3]
