import random
import statistics
from dataclasses import replace
from itertools import pairwise

import pytest

from alignscope.annotation import Annotation, Interval, Word, write
from alignscope.annotation.evaluation.boundaries import Evaluation, evaluate, match_words
from alignscope.annotation.evaluation.pairing import pair_up
from alignscope.annotation.offsets import Offsets, held_out_errors
from alignscope.errors import InputError


def said(text, start=0.0):
    return Annotation(99.0, tuple(Word(word, start + at, start + at + 1) for at, word in enumerate(text.split())))


def phrases(after_pause=0.0, between=0.0, before_pause=0.0):
    """Thirty phrases of two words, with each kind of boundary off by so much."""
    words = []
    for at in range(1, 31):
        edges = 2 * at + after_pause, 2 * at + 0.5 + between, 2 * at + 1 + before_pause
        words += [Word(f"{n}-{at}", *span, tokens=(Interval("t", *span),)) for n, span in enumerate(pairwise(edges))]
    return Annotation(99.0, tuple(words), model="a/model")


def test_the_statistics_are_those_worked_out_by_hand():
    reference = Annotation(9.0, (Word("a", 0.1, 1.0), Word("b", 2.0, 3.0)))
    hypothesis = Annotation(9.0, (Word("a", 0.125, 0.995), Word("b", 2.06, 2.8)))
    result = evaluate(reference, hypothesis)
    summary = result.summary
    assert (summary.mean, summary.median, summary.p95, summary.bias) == pytest.approx((0.0725, 0.0425, 0.179, -0.03))
    assert summary.within == {10: 0.25, 25: 0.5, 50: 0.5, 100: 0.75}
    assert (result.starts.bias, result.ends.bias) == pytest.approx((0.0425, -0.1025))


def test_a_corpus_weighs_each_word_the_same():
    parts = evaluate(said("a"), said("a", 0.4)), evaluate(said("a b c"), said("a b c"))
    assert Evaluation.pooled(parts).summary.mean == pytest.approx(statistics.mean([0.4, 0, 0, 0]))


def test_words_match_by_label_whatever_their_case_punctuation_or_neighbours():
    reference = said("<eps> it's <unk> cafe\u0301 sp extra end")
    hypothesis = said("“It’s Zanzibar — CAFÉ, end.”")
    assert match_words(reference.words, hypothesis.words) == [(1, 0), (3, 3), (6, 4)]


def test_an_unspoken_copy_of_a_word_is_not_matched():
    assert match_words(said("a").words, (Word("a", status="unspoken"), Word("a", 0, 1))) == [(0, 1)]


@pytest.mark.parametrize("kept", [0, 1])
def test_a_repeated_phrase_is_matched_with_the_copy_at_its_time(kept):
    pairs = match_words(said("i think i think").words, said("i think", 2 * kept).words)
    assert pairs == [(2 * kept, 0), (2 * kept + 1, 1)]


def test_no_common_word_is_a_message_not_a_number():
    with pytest.raises(InputError, match="No word has the same label"):
        _ = evaluate(said("a"), said("b")).summary


def test_fitting_finds_the_offsets_despite_gross_errors_and_applying_removes_them(tmp_path):
    hypothesis = phrases(0.04, -0.01, -0.03)
    spoiled = replace(hypothesis, words=(replace(hypothesis.words[0], start=0.5), *hypothesis.words[1:]))
    Offsets.fit([(phrases(), spoiled)]).write(path := tmp_path / "offsets.json")
    offsets = Offsets.read(path)
    assert offsets == Offsets(-0.04, 0.01, 0.03, "a/model")
    assert offsets.apply(hypothesis).words == phrases().words
    assert held_out_errors([(phrases(), hypothesis)] * 2) == pytest.approx((0.0225, 0))


def test_fitting_again_on_corrected_output_keeps_the_earlier_correction():
    corrected = Offsets(-0.03, 0.0, 0.0).apply(phrases(0.04))
    assert Offsets.fit([(phrases(), corrected)]).after_pause == pytest.approx(-0.04)


def test_offsets_are_refused_for_another_model_and_from_too_few_words():
    with pytest.raises(InputError, match="fitted to the model b/other"):
        Offsets(0.0, 0.0, 0.0, "b/other").apply(phrases())
    with pytest.raises(InputError, match="Too few"):
        Offsets.fit([(said("a b"), said("a b"))])


def test_offsets_never_cross_boundaries_part_neighbours_or_move_a_manual_word():
    chance = random.Random(3)
    for _ in range(300):
        words, now = [], 0
        for _ in range(6):
            start = now + chance.choice([0, 0, 5, 400])
            now = start + chance.choice([10, 300])
            words.append(Word("a", start / 1000, now / 1000, chance.choice(["aligned"] * 4 + ["manual"])))
        moved = (
            Offsets(*(chance.uniform(-0.2, 0.2) for _ in range(3))).apply(Annotation(now / 1000, tuple(words))).words
        )
        edges = [0, *(time for word in moved for time in word.span), now / 1000]
        assert edges == sorted(edges) and all(word.start < word.end for word in moved)
        assert [a.end == b.start for a, b in pairwise(moved)] == [a.end == b.start for a, b in pairwise(words)]
        assert all(new == old for new, old in zip(moved, words, strict=True) if old.status == "manual")


def test_files_pair_by_name_and_what_is_missing_or_broken_is_listed(tmp_path):
    for name in "ref/ann/one.TextGrid", "ref/ann/two.eaf", "ref/bob/two.eaf", "ref/ann/three.csv", "ref/four.csv":
        write(said("a b"), tmp_path / name)
    for name in "hyp/ONE.json", "hyp/bob/two.json", "hyp/bob/three.json":
        write(said("a b", 0.1), tmp_path / name)
    (tmp_path / "hyp" / "four.json").write_text("{")
    pairing = pair_up(tmp_path / "ref", tmp_path / "hyp")
    assert (list(pairing.pairs), pairing.unreferenced) == (["ann/one", "bob/two"], ["bob/three"])
    assert [problem.split(":")[0] for problem in pairing.problems] == [
        "ann/three",
        "ann/two",
        str(tmp_path / "hyp/four.json"),
    ]


def test_a_ctm_of_several_recordings_is_a_corpus(tmp_path):
    (tmp_path / "all.ctm").write_text("one 1 0 1 a\ntwo 1 0 1 b\n")
    write(said("a", 0.1), tmp_path / "hyp" / "one.json")
    write(said("b", 0.3), tmp_path / "hyp" / "two.json")
    pairs = pair_up(tmp_path / "all.ctm", tmp_path / "hyp").pairs
    assert [evaluate(*pair).summary.mean for pair in pairs.values()] == pytest.approx([0.1, 0.3])
    assert list(pair_up(tmp_path / "all.ctm", tmp_path / "hyp" / "two.json").pairs) == ["two"]
