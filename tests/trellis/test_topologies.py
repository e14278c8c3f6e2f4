import numpy as np
import pytest

import alignscope as als
from alignscope import Transition
from trellis_cases import speech_like


@pytest.mark.slow
def test_minimum_duration_keeps_the_ctc_paths_whose_tokens_last():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        log_probs, tokens, least = -rng.integers(0, 5, (8, 3)), rng.integers(1, 3, 2), rng.integers(1, 4, 2)
        lasting = [path for path in als.exhaustive(log_probs, tokens) if (path.ends - path.starts >= least).all()]
        options = {"topology": als.minimum_duration(least)}
        scores = [path.score for path in lasting]
        assert [path.score for path in als.n_best(log_probs, tokens, 1000, **options)] == scores
        assert als.align(log_probs, tokens, **options).spans == als.exhaustive(log_probs, tokens, **options)[0].spans
        assert als.posteriors(log_probs, tokens, **options).log_likelihood == pytest.approx(np.logaddexp.reduce(scores))


def random_topology(rng):
    """Five states for each token, with moves backwards among them."""
    progress = np.repeat(np.arange(3), 5)
    source, target = rng.integers(0, 15, (2, 25))
    allowed = progress[source] <= progress[target]
    source, target = np.r_[0:14, source[allowed]], np.r_[1:15, target[allowed]]
    sounds = (progress[target] > 0) & (rng.random(len(source)) < 0.6)
    move = Transition("move", source, target, rng.integers(0, 3, len(source)), rng.integers(0, 3, len(source)), sounds)
    return als.Topology(progress, [move], [14, 11])


def test_any_sound_topology_is_solved_as_enumeration_solves_it():
    solved = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        arguments, options = (-rng.integers(0, 4, (7, 3)), [1, 2]), {"topology": random_topology(rng)}
        try:
            expected = als.exhaustive(*arguments, **options)
        except als.NoPathError:
            with pytest.raises(als.NoPathError):
                als.align(*arguments, **options)
            continue
        found = als.n_best(*arguments, 5, **options)
        assert found[0].states.tolist() == expected[0].states.tolist(), seed
        assert [path.score for path in found] == [path.score for path in expected[:5]], seed
        solved += 1
    assert solved > 200


@pytest.mark.parametrize(
    ("progress", "extra", "finals", "message"),
    [
        ([0, 1], Transition("leap", 0, 5, 0), [1], "'leap' from 0 to 5 names a state that does not exist"),
        ([0, 1], Transition("undo", 1, 0, 0), [1], "'undo' from 1 to 0 goes back in the transcript"),
        ([0, 1], Transition("hum", 0, 0, 1, sounds=True), [1], "sounds a token before any has begun"),
        ([0, 1], Transition("pay", 1, 1, 1, -1), [1], "cost that is not 0 or more"),
        ([0, 1], Transition("pair", [0, 1], [1, 1, 1], 0), [1], "differ in length"),
        ([0, 1], Transition("wide", 1, 1, 9), [1], "reads column 9"),
        ([0, 1], Transition("any", 1, 1, als.WILDCARD), [1], "finite wildcard_cost"),
        ([0, 1], Transition("hold", 1, 1, 1), [0], "state 0 is final although tokens remain"),
        ([0, 1, 1], Transition("hold", 2, 2, 1), [1], "state 2 has no way in; state 2 has no way out"),
        ([0, 2], Transition("hold", 1, 1, 1), [1], "is for 2 tokens"),
    ],
)
def test_the_checker_says_what_is_wrong(progress, extra, finals, message):
    with pytest.raises(als.InputError, match=message):
        topology = als.Topology(progress, [Transition("enter", 0, 1, 1, sounds=True), extra], finals)
        als.align(np.zeros((3, 3)), [1], topology=topology)


def test_pins_hold_and_crossed_pins_are_named():
    log_probs, tokens = speech_like(np.random.default_rng(0), 300, 60)
    assert als.align(log_probs, tokens, pins=[als.Pin(30, 100, 110)], skip_cost=1).spans[30] == (100, 110)
    with pytest.raises(als.NoPathError, match="pins cross"):
        als.align(log_probs, tokens, pins=[als.Pin(30, 100), als.Pin(31, end=90)])
    with pytest.raises(als.NoPathError, match="too few frames"):
        als.align(log_probs, tokens, pins=[als.Pin(30, 10)])
