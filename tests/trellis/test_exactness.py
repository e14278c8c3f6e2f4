import numpy as np
import pytest

import alignscope as als
from trellis_cases import ROUNDS, assert_same_as_full_band, large_case, small_case, solvable, speech_like


@pytest.mark.parametrize("extras", [False, True])
def test_the_path_is_the_oracles_first_tie_rule_included(extras):
    solved = 0
    for seed in range(3000):
        log_probs, tokens, options = small_case(seed, extras)
        try:
            expected = als.exhaustive(log_probs, tokens, **options)[0]
        except als.NoPathError:
            with pytest.raises(als.NoPathError):
                als.align(log_probs, tokens, **options)
            continue
        found = als.align(log_probs, tokens, **options)
        assert found.score == expected.score, seed
        for field in ("positions", "states", "columns", "transitions", "acoustic_costs"):
            assert getattr(found, field).tolist() == getattr(expected, field).tolist(), (seed, field)
        solved += 1
    assert solved > 1800


def test_the_corridor_gives_the_full_bands_path():
    solved = sum(assert_same_as_full_band(*large_case(seed), seed) for seed in range(250 * ROUNDS))
    assert solved > 150 * ROUNDS


@pytest.mark.parametrize("rule", ["advance first", "skip first", "reversed"])
def test_the_corridor_gives_the_full_bands_path_under_other_tie_rules(rule):
    for seed in range(20 * ROUNDS):
        log_probs, tokens, options = large_case(seed, most_frames=300)
        assert_same_as_full_band(log_probs, tokens, options | {"tie_rule": rule}, seed)


def test_a_custom_topology_gives_the_full_bands_path():
    for seed in range(30 * ROUNDS):
        log_probs, tokens, options = large_case(seed, most_frames=400)
        kept = {name: options[name] for name in ("pins", "windows", "wildcard_cost") if name in options}
        assert_same_as_full_band(log_probs, tokens, kept | {"topology": als.minimum_duration(2)}, seed)


@pytest.mark.parametrize("topology", ["ctc", "chain"])
def test_speech_in_the_last_fifth_scores_as_the_full_band_does(topology):
    speech, tokens = speech_like(np.random.default_rng(0), 400, 120)
    silence, _ = speech_like(np.random.default_rng(1), 1600, 0)
    assert assert_same_as_full_band(np.r_[silence, speech], tokens, {"topology": topology})


def test_equal_scores_and_long_free_skips_fit_in_the_checkpoints():
    tokens = np.arange(1500) % 2 + 1
    groups = [(start, start + 700, 0) for start in range(0, 800, 50)]
    assert assert_same_as_full_band(np.zeros((2500, 3)), tokens, {"group_skips": groups, "wildcard_cost": 0})


@pytest.mark.parametrize(("name", "score"), [("clean", -1070.08), ("mixed", -4900.16), ("noisy", -9608.75)])
def test_real_speech_reaches_the_known_optimum(shared_data, name, score):
    saved = np.load(shared_data / "emissions" / f"{name}.npz")
    assert als.align(saved["log_probs"], saved["tokens"]).score == pytest.approx(score, abs=0.006)


def test_two_cores_give_the_full_bands_path(monkeypatch):
    for name, value in {"WIDE": 16, "_BLOCK_FRAMES": 7, "CORES": 2}.items():
        monkeypatch.setattr(f"alignscope.trellis.solver.parallel.{name}", value)
    for seed in range(100 * ROUNDS):
        log_probs, tokens, options = large_case(seed)
        options.pop("group_skips", None)
        assert_same_as_full_band(log_probs, tokens, options, seed)


def test_reusing_an_earlier_solution_changes_nothing():
    for log_probs, tokens, options in solvable(large_case, range(40 * ROUNDS)):
        trellis = als.Trellis(log_probs, tokens, **options)
        for cost in (0, 3, 3.5, 50, 1):
            trellis = trellis.with_options(skip_cost=cost)
            fresh = als.align(log_probs, tokens, **(options | {"skip_cost": cost}))
            assert (trellis.best.score, trellis.best.states.tolist()) == (fresh.score, fresh.states.tolist())
