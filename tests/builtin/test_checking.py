import math
from dataclasses import replace

import numpy as np
import pytest

from alignscope.annotation.model import Annotation, Untranscribed, Word
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.text.lexicon.lexicon import Lexicon
from alignscope.speech.timing.phones.offsets import NAMES
from alignscope.speech.timing.phones.second_pass import with_phones
from builtin.test_second_pass import costs_of

SAID = {"we": "W IY", "go": "G OW", "home": "HH OW M", "now": "N AW", "see": "S IY", "fish": "F IH SH"}


def checked(said, written, costs=DEFAULT_COSTS, confidence=0.5, **fields):
    """The first pass has spread the written words evenly over the speech."""
    scores = costs_of(20, *(SAID[word] for word in said.split()), 20)
    edges = np.linspace(0.2, len(scores) / 100 - 0.2, len(written.split()) + 1)
    words = tuple(
        Word(text, start, end, confidence=confidence, review_priority=0.0)
        for text, start, end in zip(written.split(), edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    )
    first_pass = Annotation(len(scores) / 100, words, **fields)
    return with_phones(first_pass, scores, Lexicon(), costs=costs, weights=np.zeros(len(NAMES)))[0]


@pytest.mark.parametrize("at", range(5))
def test_a_word_that_was_not_said_is_left_out_and_moves_no_other(at):
    written = ["we", "go", "home", "now"]
    right = checked("we go home now", " ".join(written))
    written.insert(at, "fish")
    words = list(checked("we go home now", " ".join(written)).words)
    extra = words.pop(at)
    assert (extra.text, extra.status, extra.span, extra.phones, extra.confidence) == ("fish", "unspoken", None, (), 0)
    assert extra.review_priority > max(word.review_priority for word in words)
    assert np.allclose([word.span for word in words], [word.span for word in right.words], atol=0.003)


def test_a_word_that_the_text_lacks_is_listed_and_no_neighbour_stretches_over_it():
    timed = checked("we go fish home now", "we go home now")
    (other,) = timed.untranscribed
    assert (other.start, other.end) == pytest.approx((0.44, 0.62), abs=0.021)
    assert (timed.words[1].end, timed.words[2].start) == (other.start, other.end)


@pytest.mark.parametrize("costs", [None, Costs(word=math.inf, wildcard=math.inf)])
def test_a_trusted_text_stays_whole(costs):
    assert all(word.span for word in checked("we go home now", "we go fish home now", costs).words)
    assert not checked("we go fish home now", "we go home now", costs).untranscribed


def test_an_estimated_word_and_a_number_of_several_words_are_never_left_out():
    scores = costs_of(30, "W IY", "G OW", 30)
    words = Word("we", 0.3, 0.35), Word("[cough]", 0.35, 0.4, "estimated"), Word("21", 0.4, 0.5), Word("go", 0.5, 0.6)
    first_pass = Annotation(0.84, tuple(replace(word, confidence=0.5) for word in words))
    assert all(word.span for word in with_phones(first_pass, scores, Lexicon(), costs=DEFAULT_COSTS)[0].words[1:3])


def test_speech_that_goes_on_from_an_untranscribed_stretch_joins_it():
    scores = costs_of("S IY " * 10, "F IH SH", "G OW", 20)
    first_pass = Annotation(1.7, (Word("go", 1.3, 1.5, confidence=0.5),), (Untranscribed(0.0, 1.2, "SEE"),))
    (other,) = with_phones(first_pass, scores, Lexicon(), costs=DEFAULT_COSTS)[0].untranscribed
    assert (other.start, other.end) == pytest.approx((0, 1.38), abs=0.021)


def test_a_word_that_is_drawn_out_gets_back_what_the_first_pass_called_untranscribed():
    scores = np.vstack([costs_of(20), np.repeat(costs_of("G OW"), 6, 0), costs_of(120, "S IY", 20)])
    others = Untranscribed(0.4, 0.9, "O"), Untranscribed(2.1, 2.25, "SEE")
    first_pass = Annotation(2.44, (Word("go", 0.2, 0.4, confidence=0.5),), others)
    timed = with_phones(first_pass, scores, Lexicon(), costs=DEFAULT_COSTS, weights=np.zeros(len(NAMES)))[0]
    assert (timed.words[0].span, timed.untranscribed) == (pytest.approx((0.2, 0.92), abs=0.003), others[1:])


@pytest.mark.parametrize("written", ["fish go home", "we fish home", "we go fish"])
def test_a_word_in_whose_place_another_was_said_comes_first_in_the_queue(written):
    words = checked("we go home", written).words
    assert max(words, key=lambda word: word.review_priority).text == "fish"


def test_a_lone_word_over_silence_is_left_out():
    first_pass = Annotation(1.0, (Word("fish", 0.4, 0.6, confidence=0.5),))
    assert with_phones(first_pass, costs_of(100), Lexicon(), costs=DEFAULT_COSTS)[0].words[0].status == "unspoken"
