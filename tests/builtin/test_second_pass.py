import json
from itertools import combinations, pairwise

import numpy as np
import pytest

from alignscope.annotation.model import Annotation, Interval, Untranscribed, Word
from alignscope.speech.acoustic.builtin.labels import CHANGE, N_STATES, PAUSE
from alignscope.speech.costs import DEFAULT_COSTS
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.text.lexicon.lexicon import Lexicon
from alignscope.speech.timing.phones import stretches
from alignscope.speech.timing.phones.boundaries import SCALE, Means, mean_boundaries
from alignscope.speech.timing.phones.graph import HASTE_COST, Segment, columns_of
from alignscope.speech.timing.phones.offsets import NAMES, OFFSETS, corrected, terms_of
from alignscope.speech.timing.phones.second_pass import with_phones


def costs_of(*sounds):
    """Sure scores for phones of 60 ms, and for pauses, which are given in steps."""
    columns = []
    for sound in sounds:
        if isinstance(sound, int):
            columns += [PAUSE] * sound
        else:
            columns += [column for phone in sound.split() for column in columns_of(phone) for _ in range(2)]
    costs = np.full((len(columns), CHANGE + 1), 255, np.uint8)
    costs[np.arange(len(columns)), columns] = 0
    return costs


def refined(costs, *words, limits=None, **fields):
    return with_phones(
        Annotation(len(costs) / 100, words, **fields), costs, Lexicon(), limits, weights=np.zeros(len(NAMES))
    )


def labels(word):
    return " ".join(phone.text for phone in word.phones)


def test_the_audio_chooses_the_variant_and_the_pause():
    costs = costs_of(30, "AY DH ER", "W EY", 10, "IY DH ER", 30)
    timed, notes = refined(costs, Word("Either", 0.2, 0.4), Word("way,", 0.4, 0.75), Word("either", 0.75, 1.0))
    assert [labels(word) for word in timed.words] == ["AY1 DH ER0", "W EY1", "IY1 DH ER0"]
    assert np.allclose([word.span for word in timed.words], [(0.3, 0.48), (0.48, 0.6), (0.7, 0.88)], atol=0.003)
    assert not notes


def test_tokens_move_with_their_word_and_an_unspoken_one_is_left_alone():
    tokens = (Interval("G", 0.1, 0.2), Interval("O", 0.2, 0.5))
    timed, _ = refined(costs_of(20, "G OW", 20), Word("never", status="unspoken"), Word("go", 0.1, 0.5, tokens=tokens))
    unspoken, word = timed.words
    assert unspoken == Word("never", status="unspoken")
    assert (word.tokens[0].start, word.tokens[-1].end) == word.span == pytest.approx((0.2, 0.32), abs=0.003)


def test_a_tag_takes_the_sound_that_no_word_explains():
    costs = costs_of(20, "G OW", 8, "HH AA HH AA", 8, "N AW", 20)
    timed, _ = refined(costs, Word("go", 0.2, 0.35), Word("[laughs]", 0.5, 0.52, "estimated"), Word("now", 0.7, 0.85))
    assert (labels(timed.words[1]), timed.words[1].status) == ("spn", "estimated")
    assert timed.words[1].span == pytest.approx((0.4, 0.64), abs=0.005)


def test_a_pause_inside_a_number_is_labelled():
    timed, _ = refined(costs_of(9, "T EH N", 30, "T EH N", 9), Word("1010", 0.1, 0.7, reading="ten ten"))
    assert labels(timed.words[0]) == "T EH1 N sil T EH1 N"


def test_a_word_does_not_move_into_untranscribed_speech_that_sounds_like_it():
    costs = costs_of(10, "G OW", 4, "K OW", 20)
    timed, _ = refined(costs, Word("go", 0.26, 0.38), untranscribed=(Untranscribed(0.1, 0.24),))
    assert timed.words[0].start >= 0.24


def test_words_with_too_little_time_keep_their_times_and_lose_their_phones():
    word = Word("strengths", 0.1, 0.15, phones=(Interval("S", 0.1, 0.15),))
    timed, notes = refined(costs_of(30), word, limits=(0.1, 0.15))
    assert (timed.words[0].span, timed.words[0].phones) == (word.span, ())
    assert "No phones for 1 of 1 words" in notes[0]


def test_each_guessed_word_is_listed_once():
    costs = costs_of(9, "S N AO R P", "S N AO R P", 9)
    _, notes = refined(costs, Word("Snorp", 0.1, 0.4), Word("snorp.", 0.4, 0.7))
    assert notes == ("In no dictionary, so the pronunciation was guessed: snorp.",)


@pytest.mark.parametrize("seed", range(25))
def test_whatever_the_scores_phones_fill_their_words_and_nothing_overlaps(seed, monkeypatch):
    monkeypatch.setattr(stretches, "LONGEST_SECONDS", 1.5)
    rng = np.random.default_rng(seed)
    costs = rng.integers(0, 80, (800, CHANGE + 1), np.uint8)
    costs[np.repeat(rng.random(20) < 0.4, 40), PAUSE] = 0
    limits = rng.uniform(0, 1), rng.uniform(7, 8)
    words, others = [], []
    for start, end in pairwise([limits[0], *np.sort(rng.uniform(*limits, 16)).tolist(), limits[1]]):
        if (kind := rng.random()) < 0.65:
            words.append(Word(str(rng.choice(["a", "cat", "either", "[noise]", "21", "th-"])), start, end))
        elif kind < 0.8:
            others.append(Untranscribed(start, end))
    first_pass = Annotation(8.0, tuple(words), tuple(others))
    timed, _ = with_phones(first_pass, costs, Lexicon(), limits)

    assert any(word.phones for word in timed.words)
    for word in filter(lambda word: word.phones, timed.words):
        assert [phone.start for phone in word.phones] + [word.end] == [word.start] + [p.end for p in word.phones]
        assert all(phone.start < phone.end for phone in word.phones)
    assert [word.start for word in timed.words] == sorted(word.start for word in timed.words)
    spans = sorted((each.start, each.end) for each in (*timed.words, *others))
    edges = [limits[0], *np.ravel(spans), limits[1]]
    assert edges == sorted(edges)


def test_a_long_recording_is_aligned_in_short_stretches():
    sentence = [" ".join(cmudict.look_up(word)[0]) for word in ("go", "home")]
    costs = np.tile(costs_of(35, *sentence, 35), (50, 1))
    words = [w for at in range(50) for w in (Word("go", at + 0.3, at + 0.5), Word("home", at + 0.5, at + 0.7))]
    found = list(stretches.find_stretches(Annotation(50.0, tuple(words)), costs, (0.0, 50.0)))
    assert [stretch.words for stretch in found] == [[at, at + 1] for at in range(0, 100, 2)]


def test_boundaries_are_the_means_over_every_path():
    steps = 9
    scores = np.random.default_rng(0).normal(-3, 2, (steps, N_STATES + 1)).astype(np.float32)
    (g1, g2, g3), (o1, o2, o3) = columns_of("G"), columns_of("OW")
    weights, edges = [], []
    for g in ([g1, g2, g3], [g1, g3]):
        for o in ([o1, o2, o3], [o1, o3]):
            states = [PAUSE, *g, *o]
            for cuts in combinations(range(1, steps), len(states) - 1):
                path = np.repeat(states, np.diff([0, *cuts, steps]))
                weights.append(np.exp(SCALE * (scores[np.arange(steps), path].sum() - HASTE_COST * (7 - len(states)))))
                edges.append([0, cuts[0], cuts[len(g)], steps])
    means = np.average(edges, 0, weights)
    spreads = np.sqrt(np.average((edges - means) ** 2, 0, weights))
    found = mean_boundaries(scores, [Segment(-1, ""), Segment(0, "G"), Segment(0, "OW1")])
    assert np.allclose(found[:2], [means / 100, spreads / 100], atol=1e-6)


def moved(phones, edges, weights, spread=0.0, change=None):
    means = Means(np.array(edges), np.full(len(edges), spread), *np.full((2, len(phones)), 0.02))
    terms = terms_of(phones, means, np.zeros(200) if change is None else change)
    return corrected(means.edges, terms, np.array([weights.get(name, 0.0) for name in NAMES]))


def test_an_offset_moves_its_own_kind_of_boundary_and_leaves_every_phone_some_time():
    weights = {"pair: pause, nasal": 1.5, "end: N": -0.25, "release: vowel": -25}
    assert moved(["", "N", "OW1", ""], [0, 1, 1.1, 1.2, 2], weights) == pytest.approx([0, 1.03, 1.095, 1.16, 2])
    assert moved(["", "spn", ""], [0, 1, 1.1, 2], dict.fromkeys(NAMES, 1.0)) == pytest.approx([0, 1, 1.1, 2])


def test_two_like_phones_share_their_time_only_where_the_model_is_unsure():
    arguments = ["S", "S"], [0, 0.14, 0.2], {"balance: where unsure": 0.5}
    assert (moved(*arguments)[1], moved(*arguments, spread=1.0)[1]) == pytest.approx((0.14, 0.1), abs=1e-4)


def test_a_boundary_goes_to_a_sudden_change_near_it():
    change = 255.0 * (np.arange(200) == 102)
    edges = moved(["N", "OW1"], [0.9, 1, 1.1], {"change: between phones": 0.25}, change=change)
    assert edges[1] == pytest.approx(1.02, abs=1e-4)


def test_every_shipped_offset_is_one_that_is_used():
    assert set(json.loads(OFFSETS.read_text())) <= set(NAMES)


def test_words_are_taken_in_the_order_of_time_and_those_that_overlap_are_left_as_they_were():
    costs = costs_of(10, "G OW", 30, "N AW", 30, "S IY", 10)
    both = Word("now", 0.5, 0.66, speaker="A"), Word("no", 0.6, 0.7, speaker="B")
    timed, notes = refined(costs, both[0], Word("see", 0.9, 1.0, speaker="A"), Word("go", 0, 0.2, speaker="B"), both[1])
    assert (timed.words[0], timed.words[3]) == both
    assert np.allclose([word.span for word in timed.words[1:3]], [(0.94, 1.06), (0.1, 0.22)], atol=0.003)
    assert "No phones for 2 of 4 words" in notes[0]


def test_a_word_that_the_first_pass_doubts_may_cross_a_pause():
    costs = costs_of(20, "G OW", 60, "AH N D", "S IY", 20)
    words = Word("go", 0.2, 0.28, confidence=0.5), Word("and", 0.28, 0.32, confidence=0.01), Word("see", 1.1, 1.22)
    timed, _ = with_phones(Annotation(1.42, words), costs, Lexicon(), costs=DEFAULT_COSTS, weights=np.zeros(len(NAMES)))
    assert timed.words[1].span == pytest.approx((0.92, 1.1), abs=0.003)


@pytest.mark.parametrize("sounds", [(80, "G OW", 20), (10, "S IY SH", 20)], ids=["elsewhere", "other phones"])
def test_a_trusted_first_pass_keeps_its_edges_where_the_phones_hear_something_else(sounds):
    (word,) = refined(costs_of(*sounds), Word("go", 0.1, 0.25))[0].words
    assert (word.span, labels(word)) == ((0.1, 0.25), "G OW1")


def test_a_sound_that_is_surely_speech_but_no_sure_phone_is_no_pause():
    costs = costs_of(20, "AH", 40, 20)
    costs[26:66, :N_STATES] = 255
    costs[26:66, PAUSE], costs[26:66, [columns_of(vowel)[2] for vowel in ("AH", "AA", "AO", "AE", "OW")]] = 11, 15
    assert refined(costs, Word("uh", 0.2, 0.55))[0].words[0].end > 0.6
