"""OpenFst, through kaldifst, decodes the exported topology at sizes that enumeration cannot reach."""

import numpy as np
import pytest

import alignscope as als
from trellis_cases import speech_like

kaldifst = pytest.importorskip("kaldifst")


def decode(log_probs, topology_text, n):
    """The n shortest paths as (score, output labels), best first."""
    arcs = [f"{t} {t + 1} {v + 1} {v + 1} {-score}" for (t, v), score in np.ndenumerate(log_probs)]
    scores, topology = kaldifst.compile("\n".join([*arcs, str(len(log_probs))])), kaldifst.compile(topology_text)
    kaldifst.arcsort(topology, sort_type="ilabel")
    paths = kaldifst.convert_nbest_to_vector(kaldifst.shortest_path(kaldifst.compose(scores, topology), n))
    decoded = [kaldifst.get_linear_symbol_sequence(path) for path in paths]
    return sorted(((-weight.value, labels) for _, _, labels, weight in decoded), reverse=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"topology": "chain"},
        {"skip_cost": 1.5},
        {"topology": "chain", "skip_cost": 1.5},
        {"group_skips": [(10, 16, 2)], "wildcard_cost": 0.5, "wildcard_opening": 2},
        {"topology": als.minimum_duration(2)},
    ],
)
def test_openfst_finds_our_score_and_our_n_best(options):
    log_probs, tokens = speech_like(np.random.default_rng(1), 250, 60, sharpness=4)
    log_probs = np.round(log_probs * 256) / 256  # OpenFst adds in float32, which is exact on this grid
    tokens = np.insert(tokens, 10, [3, 5, 7])
    with_wildcard = np.c_[log_probs, log_probs.max(axis=1) - options.get("wildcard_cost", 0)]
    distinct = {}
    for score, labels in decode(with_wildcard, als.to_openfst(log_probs, tokens, **options), 600):
        alignment = als.from_labels(log_probs, tokens, labels, **options)
        assert alignment.score == score
        distinct.setdefault((*alignment.positions, *alignment.wildcard), score)
    assert len(distinct) >= 5
    assert [path.score for path in als.n_best(log_probs, tokens, len(distinct), **options)] == list(distinct.values())


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([3], "1 labels for 2 frames"),
        ([3, 99], "frame 1 is no"),
        ([2, 2], "frame 0 does not"),
        ([1, 1], "end in state 0"),
    ],
)
def test_labels_that_are_no_path_are_refused(labels, message):
    with pytest.raises(als.InputError, match=message):
        als.from_labels(np.zeros((2, 2)), [1], labels)
