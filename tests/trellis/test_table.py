"""Input of a few frames has a kernel of its own, which must answer exactly as the search does."""

import numpy as np

import alignscope as als
from alignscope.trellis.kernels import solve, table

SIZE = table.MOST_FRAMES


def outcome(log_probs, tokens, options):
    try:
        best = als.align(log_probs, tokens, **options)
    except als.AlignscopeError as error:
        return type(error), str(error)
    return best.score, best.states.tolist(), best.columns.tolist(), list(best.transitions)


def test_the_table_gives_the_same_path_or_error_as_the_search_ties_included(monkeypatch):
    random, refusals = np.random.default_rng(0), 0
    for case in range(600):
        log_probs = -random.integers(0, 3, (random.integers(1, SIZE + 1), 4)) * random.choice([1, 0.1])
        log_probs[random.random(log_probs.shape) < 0.05] = -np.inf
        if case % 20 == 0:
            log_probs[-1, random.integers(4)] = random.choice([np.nan, np.inf, 1e305])
        tokens = random.integers(1, 4, random.integers(0, 5))
        options = {
            "topology": ["ctc", "chain"][case % 2],
            "skip_cost": random.choice([np.inf, 0, 1]),
            "wildcard_cost": random.choice([np.inf, 0, 1]),
            "group_skips": [(0, len(tokens), random.choice([np.inf, 1]))],
        }
        expected = outcome(log_probs, tokens, options)
        refusals += isinstance(expected[0], type)
        with monkeypatch.context() as patch:
            patch.setattr(table, "MOST_FRAMES", SIZE)
            patch.setattr(solve, "solve_short", None)
            assert outcome(log_probs, tokens, options) == expected, case
    assert 20 < refusals < 200
