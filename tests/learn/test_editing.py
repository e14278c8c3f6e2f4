import math
from dataclasses import replace

import numpy as np
import pytest

from alignscope.errors import InputError, LimitError
from alignscope_explorer.learn import editing
from alignscope_explorer.state.recording import SmallExample

EXAMPLE = SmallExample(np.array([[-1.0, 0, 0], [-2, -2, -3], [-1, 0, -1]]), (1, 2), ("<blank>", "a", "b"))


@pytest.mark.parametrize("typed", ["b a b", "bab", " B, A,b ", "b\ta\u00a0b"])
def test_a_transcript_means_the_same_however_it_is_typed(typed):
    example = editing.with_transcript(EXAMPLE, typed)
    assert (example.tokens, example.vocabulary) == ((2, 1, 2), EXAMPLE.vocabulary)


def test_a_new_label_gets_a_row_which_goes_again_unless_it_was_given_scores():
    longer = editing.with_transcript(EXAMPLE, "a sh")
    assert longer.vocabulary == ("<blank>", "a", "b", "sh") and longer.tokens == (1, 3)
    assert editing.with_transcript(longer, "a").vocabulary == EXAMPLE.vocabulary
    assert editing.with_transcript(editing.with_score(longer, 0, 3, "0"), "a").vocabulary == longer.vocabulary


@pytest.mark.parametrize(("typed", "score"), [("−1,5", -1.5), (" -2 ", -2), ("−∞", -math.inf), ("-inf", -math.inf)])
def test_a_score_is_read_as_people_type_it(typed, score):
    assert editing.with_score(EXAMPLE, 1, 2, typed).log_probs[1, 2] == score and EXAMPLE.log_probs[1, 2] == -3


@pytest.mark.parametrize("typed", ["", "x", "nan", "inf", "1e300"])
def test_what_is_no_score_is_refused(typed):
    with pytest.raises(InputError):
        editing.with_score(EXAMPLE, 0, 0, typed)


def test_an_example_past_the_limits_is_refused():
    for grow in lambda: editing.with_frames(EXAMPLE, 10**9), lambda: editing.with_transcript(EXAMPLE, "ab" * 11):
        with pytest.raises(LimitError):
            grow()


def test_torchaudios_rule_gives_way_where_it_does_not_apply():
    faulty = replace(EXAMPLE, tie_rule="torchaudio")
    assert editing.with_options(faulty, topology="chain").tie_rule == "default"
    assert editing.with_options(faulty, skip_cost=math.inf).tie_rule == "torchaudio"


def test_a_link_carries_an_example_exactly():
    scores = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    scores[3, 1] = -np.inf
    example = SmallExample(scores, (0, 1, 0), ("é&", "<b>", "_"), 2, "chain", 0.1)
    opened = editing.from_link(editing.to_link(example))
    assert np.array_equal(opened.log_probs, scores)
    assert vars(opened) | {"log_probs": None} == vars(example) | {"log_probs": None}


@pytest.mark.parametrize(
    "link",
    [
        editing.to_link(EXAMPLE)[:-9],
        "",
        "é",
        editing.to_link(replace(EXAMPLE, tokens=(7,))),
        editing.to_link(replace(EXAMPLE, vocabulary=("a",))),
        editing.to_link(replace(EXAMPLE, skip_cost=math.nan)),
        editing.to_link(replace(EXAMPLE, log_probs=np.zeros((99, 3)))),
    ],
)
def test_a_damaged_link_is_a_plain_error(link):
    with pytest.raises(InputError):
        editing.from_link(link)
