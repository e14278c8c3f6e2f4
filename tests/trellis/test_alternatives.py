import numpy as np
import pytest

import alignscope as als
from trellis_cases import large_case, small_case, solvable, speech_like


def labels(alignment):
    return tuple(np.where(alignment.wildcard, -2, alignment.positions))


def test_n_best_is_the_head_of_the_oracles_list():
    for index, (log_probs, tokens, options) in enumerate(solvable(small_case, range(1500))):
        n = (1, 2, 5, 30, 100_000)[index % 5]
        everything = {labels(path): path.score for path in als.exhaustive(log_probs, tokens, **options)}
        found = als.n_best(log_probs, tokens, n, **options)
        assert [path.score for path in found] == list(everything.values())[:n], index
        assert [everything[labels(path)] for path in found] == [path.score for path in found]
        assert len({labels(path) for path in found}) == len(found)
        assert labels(found[0]) == labels(als.align(log_probs, tokens, **options))


def first_of_each(alignments, key):
    firsts = {}
    for alignment in alignments:
        firsts.setdefault(key(alignment), alignment.score)
    return firsts


def test_word_alternatives_differ_in_spans_or_skips():
    for index, (log_probs, tokens, options) in enumerate(solvable(small_case, range(1200), most_frames=7)):
        size = len(tokens)
        words = [[(0, size)], [(0, size // 2), (size // 2, size)], [(min(1, size), size)]][index % 3]
        everything = first_of_each(
            als.exhaustive(log_probs, tokens, **options), lambda a, w=words: tuple(a.group_spans(w))
        )
        found = als.n_best(log_probs, tokens, 6, groups=words, **options)
        assert [path.score for path in found] == list(everything.values())[:6], index
        assert len({tuple(path.group_spans(words)) for path in found}) == len(found)


@pytest.mark.parametrize("by_word", [False, True])
def test_alternatives_for_a_stretch_hold_the_rest(by_word):
    for seed in range(300):
        rng = np.random.default_rng(seed)
        log_probs, tokens = -rng.integers(0, 4, (8, 4)), rng.integers(1, 4, 3)
        options = {"topology": ("ctc", "chain")[seed % 2]}
        start = int(rng.integers(0, 6))
        stop, words = start + 3, [(0, 2), (2, 3)]
        best, *others = als.exhaustive(log_probs, tokens, **options)
        outside = np.r_[0:start, stop:8]
        edge = [stop - 1] * (stop < 8)
        held = [
            path
            for path in [best, *others]
            if (path.positions[outside] == best.positions[outside]).all()
            and (path.states[edge] == best.states[edge]).all()
        ]
        expected = first_of_each(held, (lambda a, w=words: tuple(a.group_spans(w))) if by_word else labels)
        found = als.n_best(log_probs, tokens, 5, frames=(start, stop), groups=words if by_word else None, **options)
        assert [path.score for path in found] == list(expected.values())[:5], seed


@pytest.mark.parametrize("share", [1, 10**9], ids=["sleeve first", "no sleeve"])
def test_a_narrow_tube_ranks_as_the_whole_band_does(monkeypatch, share):
    monkeypatch.setattr("alignscope.trellis.analysis.nbest._SLEEVE_SHARE", share)
    for log_probs, tokens, options in solvable(large_case, range(40), most_frames=300):
        scores = []
        for cells in (0, 10**9):
            monkeypatch.setattr("alignscope.trellis.analysis.nbest._WHOLE_CONE_CELLS", cells)
            scores.append([path.score for path in als.n_best(log_probs, tokens, 12, **options)])
        assert scores[0] == pytest.approx(scores[1], rel=1e-12)


@pytest.mark.parametrize(
    ("n", "message"), [(0, "1 or more"), (2.5, "whole number"), (10**6, "limit"), (10**5, "limit")]
)
def test_an_unusable_n_is_refused(n, message):
    with pytest.raises(als.InputError, match=message):
        als.n_best(*speech_like(np.random.default_rng(0), 600, 50), n)


def test_overlapping_words_are_refused():
    with pytest.raises(als.InputError, match="overlap"):
        als.n_best(np.zeros((6, 3)), [1, 2, 1, 2], 2, groups=[(0, 2), (1, 3)])


@pytest.mark.parametrize("options", [{}, {"skip_cost": 0}, {"topology": "chain"}])
@pytest.mark.parametrize("by_word", [False, True])
def test_where_every_path_ties_n_are_found_beside_the_best_one(monkeypatch, options, by_word):
    monkeypatch.setattr("alignscope.trellis.solver.regions.tube", None)  # it would be the whole band
    tokens, words = np.arange(1500) % 2 + 1, np.arange(0, 1500, 5)[:, None] + [0, 4]
    found = als.n_best(np.full((6000, 3), np.log(1 / 3)), tokens, 20, groups=words if by_word else None, **options)
    assert len({tuple(path.group_spans(words)) if by_word else labels(path) for path in found}) == 20
    assert {path.score for path in found} == {found[0].score}


def test_where_paths_nearly_tie_the_tube_is_no_wider_than_they_need(monkeypatch):
    log_probs, tokens = np.random.default_rng(0).normal(0, 1e-3, (3000, 3)), np.arange(700) % 2 + 1
    expected = [path.score for path in als.n_best(log_probs, tokens, 5)]
    monkeypatch.setattr(
        "alignscope.trellis.analysis.nbest.MAX_RANKED_CELLS", 1_000_000
    )  # the band has three times that
    assert [path.score for path in als.n_best(log_probs, tokens, 5)] == expected
    monkeypatch.undo()
    monkeypatch.setattr("alignscope.trellis.analysis.nbest._WHOLE_CONE_CELLS", 10**9)
    assert [path.score for path in als.n_best(log_probs, tokens, 5)] == pytest.approx(expected, rel=1e-12)


def test_what_does_not_fit_is_refused_before_it_fills_the_memory(monkeypatch):
    monkeypatch.setattr("alignscope.trellis.analysis.nbest.MAX_RANKED_CELLS", 100_000)
    tokens = np.arange(500) % 2 + 1
    with pytest.raises(als.LimitError, match="cells hold a near-best path"):
        als.n_best(np.zeros((2000, 3)), tokens, 50, groups=[(0, 1)])
    assert len(als.n_best(np.zeros((2000, 3)), tokens, 3, frames=(400, 600))) == 3
    with pytest.raises(als.LimitError, match="steps of tied paths"):
        als.n_best(np.zeros((200, 3)), tokens[:50], 5000)
