import math
import random

import pytest

from alignscope.annotation import Word
from alignscope.annotation.review import Alternative, Document, edits
from alignscope.annotation.review.draft import Draft
from alignscope.errors import InputError
from review_store.spoken import Filling, assert_in_order, random_edit, spans, spoken, texts


def test_a_shared_boundary_moves_as_one_to_the_exact_time_given(review):
    outcome = review.edit(edits.move_boundary, 1, "end", 2.0123456789)
    assert spans(review)[:3] == [(1.0, 1.5), (1.5, 2.0123456789), (2.0123456789, 2.5)]
    assert review.document[1].word.status == "manual"
    assert review.document[2].start_by == "ann" and not review.document[2].reviewed
    assert {old.id for old, _ in outcome.moved} == {1, 2}


def test_a_split_boundary_opens_a_pause_and_cannot_overlap(review):
    review.edit(edits.move_boundary, 1, "end", 1.9, split=True)
    assert spans(review)[1:3] == [(1.5, 1.9), (2.0, 2.5)]
    review.edit(edits.move_boundary, 1, "end", 2.3, split=True)
    assert spans(review)[1:3] == [(1.5, 2.0), (2.0, 2.5)]


def test_a_pause_that_was_opened_stays_open_through_later_alignments(review):
    review.realign = Filling()
    review.edit(edits.move_boundary, 1, "end", 1.98, split=True)
    assert spans(review)[1:3] == [(1.5, 1.98), (2.0, 2.5)]
    review.edit(edits.move_boundary, 3, "end", 3.45)
    review.update(spoken("the cat sat _ on the mat _ and the dog ran off", -0.02))
    assert review.document[2].word.start == 2.0


@pytest.mark.parametrize("realign", [None, Filling()])
@pytest.mark.parametrize(("span", "meet"), [((1.504, 1.996), False), ((1.6, 1.9), True)])
def test_the_neighbours_of_a_placed_word_meet_it(review, realign, span, meet):
    review.realign = realign
    review.edit(edits.place, 1, *span, meet)
    assert (spans(review)[0][1], spans(review)[2][0]) == span


@pytest.mark.parametrize(("insert", "selected"), [(edits.insert, 0), (edits.insert_before, 1), (edits.insert, 10)])
def test_a_word_given_times_goes_in_there_whichever_word_was_selected(review, insert, selected):
    before = spans(review)
    review.edit(insert, selected, "now", (4.6, 4.9))
    assert "mat now and" in texts(review) and spans(review) == [*before[:6], (4.6, 4.9), *before[6:]]


@pytest.mark.parametrize(
    "edit",
    [
        (edits.move_boundary, 1, "end", 1.9),
        (edits.move_boundary, 2, "start", 1.9),
        (edits.change_text, 1, "hat"),
        (edits.set_phones, 1, "K AE1 T"),
        (edits.give_to, [1], "Cy"),
    ],
)
def test_a_word_that_someone_else_changes_bears_their_name_and_is_no_longer_accepted(corpus, review, edit):
    review.edit(edits.accept, 1)
    entry = corpus.open("bob").edit(*edit).after[1]
    assert entry.authors == ("bob",) and entry.accepted_by is None and entry.reviewed


def test_someone_elses_pin_that_is_pushed_aside_is_listed(corpus, review):
    corpus.open("bob").edit(edits.move_boundary, 1, "end", 1.9, split=True)
    review.refresh()
    review.edit(edits.move_boundary, 1, "end", 2.2, push=True)
    assert [(entry.word.start, entry.start_by) for entry in review.document.set_aside] == [(2.0, "bob")]


@pytest.mark.parametrize(("time", "reached"), [(9.0, 2.499), (-9.0, 1.501)])
def test_a_boundary_stops_short_of_the_next(review, time, reached):
    review.edit(edits.move_boundary, 1, "end", time)
    assert review.document[1].word.end == pytest.approx(reached)
    assert_in_order(review.document)


def test_a_push_moves_unreviewed_words_aside_but_stops_at_an_accepted_one(review):
    review.edit(edits.accept, 4)
    review.edit(edits.move_boundary, 1, "end", 3.2, push=True)
    assert review.document[1].word.end == 3.2
    assert review.document[2].word.status == "estimated" and review.document[2].doubtful
    assert review.document[4].word.span == (3.5, 4.0)
    with pytest.raises(InputError, match="cross a reviewed word"):
        review.edit(edits.place, 1, 3.0, 3.7)


def test_words_keep_their_identity_through_changes_of_the_text(review):
    review.edit(edits.change_text, 1, "black cat")
    review.edit(edits.insert, None, "so")
    review.edit(edits.delete, 2)
    assert texts(review) == "so the black cat on the mat and the dog ran off"
    assert review.document[5].word.text == "mat" and review.document[5].word.span == (4.0, 4.5)
    assert_in_order(review.document)


def test_respelling_an_accepted_word_does_not_move_it(review):
    review.edit(edits.accept, 1)
    review.edit(edits.change_text, 1, "hat")
    assert review.document[1].word.span == (1.5, 2.0) and review.document[1].reviewed


def test_two_hundred_words_typed_at_one_place_stay_in_order(corpus):
    draft = Draft(Document.from_annotation(spoken("a " + "_ " * 99 + "b")), "ann")
    for n in range(200):
        draft.insert(n + 1, [Word(str(n))])
    document = draft.document.updated(reversed(draft.changed.values()))
    assert [entry.word.text for entry in document.entries] == ["a", *map(str, range(200)), "b"]


def test_no_word_is_inserted_between_two_accepted_words_that_touch(review):
    review.edit(edits.accept, 0, 1)
    with pytest.raises(InputError, match="Open a pause"):
        review.edit(edits.insert, 0, "big")


def test_a_word_can_be_marked_unspoken_and_spoken_again(review):
    review.edit(edits.mark_unspoken, 1)
    assert review.document[1].word.status == "unspoken" and spans(review)[1] is None
    review.edit(edits.mark_spoken, 1)
    assert spans(review)[1] == (1.5, 2.0) and not review.document[1].reviewed


def test_adopting_untranscribed_speech_turns_its_reading_into_words(corpus):
    corpus.text.write_text("well ? then")
    review = corpus.open()
    review.edit(edits.adopt, review.document.untranscribed[0])
    assert texts(review) == "well you know then" and not review.document.untranscribed
    assert (spans(review)[1][0], spans(review)[2][1]) == (1.5, 2.0)


def test_taking_an_alternative_accepts_its_times(review):
    review.edit(edits.take_alternative, 2, Alternative(Word("sat", 2.1, 2.8), gap=1.0))
    assert review.document[2].word.span == (2.1, 2.8) and review.document[2].accepted_by == "ann"


def test_the_queue_is_worst_first_without_reviewed_words_and_with_flagged_ones_last(review):
    first, second, third, *_ = review.document.queue()
    assert first.priority >= second.priority >= third.priority
    review.edit(edits.accept, first.id)
    review.edit(edits.flag, second.id, note="ask")
    queue = [entry.id for entry in review.document.queue()]
    assert queue[0] == third.id and queue[-1] == second.id and first.id not in queue


@pytest.mark.parametrize(
    "edit",
    [
        (edits.move_boundary, 1, "end", math.nan),
        (edits.move_boundary, 1, "middle", 2.0),
        (edits.place, 1, 2.0, math.nan),
        (edits.place, 1, 2.0, 2.0),
        (edits.change_text, 1, "  "),
        (edits.insert, 1, "x" * 20_000),
        (edits.accept, 99),
    ],
)
def test_a_senseless_edit_is_refused_and_changes_nothing(review, edit):
    before = review.document
    with pytest.raises(InputError):
        review.edit(*edit)
    assert review.document is before and review.steps() == (None, None)


@pytest.mark.parametrize("seed", range(40))
def test_random_edits_never_cross_boundaries_or_move_a_reviewed_word_that_was_not_touched(seed):
    rng = random.Random(seed)
    document = Document.from_annotation(spoken("a b c _ d (e) f ? g h _ _ i j k l m n o p"))
    for _ in range(80):
        edit, *arguments = random_edit(rng, document)
        draft = Draft(document, "ann")
        try:
            edit(draft, *arguments)
        except InputError:
            continue
        before, document = document, document.updated(draft.changed.values(), untranscribed=draft.untranscribed)
        assert list(document.entries) == draft.entries
        assert_in_order(document)
        for entry in before.entries:
            if entry.reviewed and entry.id != arguments[0] and document[entry.id].word.span != entry.word.span:
                assert edit is edits.move_boundary and set(entry.word.span) & set(before[arguments[0]].word.span)
