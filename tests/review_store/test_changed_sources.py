import contextlib
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from alignscope.annotation import Annotation, Word
from alignscope.annotation.review import StaleError, Store, edits
from alignscope.annotation.transforms import retimed
from alignscope.errors import InputError
from review_store.spoken import Filling, assert_in_order, random_edit, spans, spoken, texts


def test_edits_follow_their_words_when_the_transcript_grows(corpus, review):
    review.edit(edits.move_boundary, 4, "end", 3.9)
    review.edit(edits.change_text, 1, "hat")
    review.edit(edits.delete, 10)
    review.edit(edits.insert, 2, "down", (2.6, 2.9))
    corpus.text.write_text("(the) (end) The cat sat _ on the mat the and the dog ran off")
    assert review.changed_sources() == ["text"]
    reopened = corpus.open()
    assert texts(reopened) == "the end The hat sat down on the mat the and the dog ran"
    assert reopened.document[4] == review.document[4] and reopened.document[5].word.start == 3.9
    assert "Every edit was kept" in corpus.open().document.notice


def test_an_edit_of_a_repeated_word_is_not_given_to_its_twin(corpus):
    corpus.text.write_text("no no no way")
    corpus.open().edit(edits.place, 0, 1.1, 1.4)
    corpus.text.write_text("_ no no way")
    review = corpus.open()
    assert spans(review) == [(1.5, 2.0), (2.0, 2.5), (2.5, 3.0)]
    assert [entry.word.span for entry in review.document.set_aside] == [(1.1, 1.4)]


def test_the_edit_of_a_word_that_left_the_transcript_is_set_aside_and_can_be_restored(corpus, review):
    review.edit(edits.place, 1, 1.55, 1.95)
    corpus.text.write_text(corpus.text.read_text().replace("cat", "_"))
    review = corpus.open()
    assert "cat" not in texts(review) and "set aside" in review.document.notice
    assert any("“cat” at 1.550–1.950 s" in entry.word.note for entry in review.document.entries if entry.word.flagged)
    review.edit(edits.restore, 1)
    assert spans(review)[1] == (1.55, 1.95) and review.document.entries[1].reviewed and not review.document.set_aside


def test_a_correction_that_reaches_the_transcript_too_is_not_doubled(corpus, review):
    review.edit(edits.change_text, 1, "hat")
    review.edit(edits.insert, 2, "down", (2.6, 2.9))
    corpus.text.write_text("the hat sat down on the mat _ and the dog ran off")
    reopened = corpus.open()
    assert texts(reopened) == texts(review) and spans(reopened)[3] == (2.6, 2.9) and not reopened.document.set_aside


def test_audio_that_was_only_encoded_anew_keeps_every_edit(corpus, review):
    review.edit(edits.move_boundary, 1, "end", 1.9)
    corpus.audio.write_bytes(b"other bytes, same speech")
    with pytest.raises(StaleError):
        review.edit(edits.accept, 5)
    reopened = corpus.open()
    assert spans(reopened) == spans(review) and "audio changed" in reopened.document.notice


def test_edits_follow_speech_that_has_shifted_and_can_be_undone_there(corpus, review):
    review.edit(edits.move_boundary, 1, "end", 1.9)
    review.edit(edits.insert, 2, "down", (2.6, 2.9))
    corpus.audio.write_bytes(b"with some silence at the start")
    corpus.delay = 0.6
    reopened = corpus.open()
    assert spans(reopened)[1:4] == [(2.1, 2.5), (2.5, 3.1), (3.2, 3.5)] and reopened.document[1].end_by == "ann"
    assert "moved by +0.600 s" in reopened.document.notice and not reopened.document.set_aside
    reopened.undo(), reopened.undo()
    assert spans(reopened)[:3] == [(1.6, 2.1), (2.1, 2.6), (2.6, 3.1)] and not reopened.document[1].reviewed


def test_each_edit_follows_its_own_side_of_a_pause_that_was_put_into_the_audio(corpus):
    corpus.text.write_text("a b c d e f g h i j k l m n o p")
    review = corpus.open()
    review.edit(edits.move_boundary, 2, "end", 2.4)
    review.edit(edits.move_boundary, 12, "end", 7.4)
    corpus.audio.write_bytes(b"with a pause in the middle")
    document = corpus.open(aligned=spoken("a b c d e f g h _ _ i j k l m n o p")).document
    assert (document[2].word.end, document[12].word.end) == (2.4, 8.4) and not document.set_aside


def test_hand_set_times_are_listed_as_stale_where_it_is_not_sure_how_the_speech_moved(corpus, review):
    review.edit(edits.place, 1, 1.55, 1.95)
    review.edit(edits.change_text, 5, "rug")
    corpus.audio.write_bytes(b"later, and slower")
    later = spoken(corpus.text.read_text(), 2.0)
    slower = tuple(retimed(word, word.start * 1.05, word.end * 1.05) for word in later.words)
    reopened = corpus.open(aligned=replace(later, words=slower, duration=12.0))
    word, (aside,) = reopened.document[1], reopened.document.set_aside
    assert word.word.span == slower[1].span and word.word.flagged and not word.reviewed
    assert aside.word.span == (1.55, 1.95) and aside.stale and reopened.document[5].word.text == "rug"
    reopened.edit(edits.restore, aside.id)
    assert texts(reopened).count("cat") == 1 and reopened.document[1].word.span == pytest.approx((3.74, 4.14), abs=0.05)
    assert not reopened.document.notice and not reopened.document[1].word.flagged


@pytest.mark.parametrize("spelling", ["caat", "4"])
def test_a_word_whose_spelling_is_mended_in_the_transcript_keeps_its_hand_set_times(corpus, spelling):
    right = corpus.text.read_text()
    corpus.text.write_text(right.replace("cat", spelling))
    review = corpus.open()
    review.edit(edits.move_boundary, 1, "end", 1.9)
    corpus.text.write_text(right)
    reopened = corpus.open()
    assert texts(reopened).startswith("the cat sat") and spans(reopened) == spans(review)
    assert reopened.document[1].end_by == "ann" and not reopened.document.set_aside


@pytest.mark.parametrize(
    ("now", "expected"), [("my dog sat", [(1.55, 1.9)]), ("my big dog sat", [(1.55, 1.75), (1.75, 1.9)])]
)
def test_restoring_gives_the_times_to_the_words_that_took_the_place_and_doubles_none(corpus, now, expected):
    corpus.text.write_text("the cat sat")
    corpus.open().edit(edits.place, 1, 1.55, 1.9)
    corpus.text.write_text(now)
    edges = [1.0, 1.5, *[1.75] * (len(expected) - 1), 2.0, 2.5]
    words = tuple(Word(text, *span) for text, span in zip(now.split(), pairwise(edges), strict=True))
    review = corpus.open(aligned=Annotation(3.5, words))
    review.edit(edits.restore, review.document.set_aside[0].id)
    assert texts(review) == now and spans(review)[1:-1] == expected


def test_a_deleted_word_that_is_respelt_in_the_transcript_stays_deleted_and_its_neighbour_stays_put(corpus, review):
    review.realign = Filling()
    review.edit(edits.delete, 7)
    review.edit(edits.delete, 8)
    assert spans(review)[6:8] != [(5.0, 5.5), (6.5, 7.0)]
    corpus.text.write_text(corpus.text.read_text().replace("dog", "dogg"))
    reopened = corpus.open()
    assert (texts(reopened), spans(reopened)) == (texts(review), spans(review)) and not reopened.document.set_aside


def test_the_deletion_of_a_word_that_the_transcript_replaced_is_listed(corpus, review):
    review.edit(edits.delete, 8)
    corpus.text.write_text(corpus.text.read_text().replace("dog", "hound"))
    reopened = corpus.open()
    (aside,) = reopened.document.set_aside
    assert "hound" in texts(reopened) and aside.deleted_by == "ann" and "Every edit" not in reopened.document.notice
    reopened.edit(edits.restore, aside.id)
    assert texts(reopened) == texts(review)


def test_a_doubled_word_that_is_deleted_here_and_in_the_transcript_is_deleted_once(corpus):
    corpus.text.write_text("over the the hill")
    corpus.open().edit(edits.delete, 1)
    corpus.text.write_text("over the _ hill")
    assert texts(corpus.open()) == "over the hill"


def test_a_transcript_that_was_saved_empty_and_is_refilled_leaves_every_edit_and_no_notice(corpus, review):
    review.edit(edits.move_boundary, 1, "end", 1.9)
    review.edit(edits.delete, 8)
    text = corpus.text.read_text()
    corpus.text.write_text("")
    assert corpus.open(aligned=Annotation(8.5)).document.notice
    corpus.text.write_text(text)
    reopened = corpus.open()
    assert reopened.document.annotation() == review.document.annotation() and not reopened.document.notice


@pytest.mark.parametrize("replaced", ["audio", "text"])
def test_edits_come_back_when_a_file_that_was_replaced_by_mistake_is_put_back(corpus, review, replaced):
    review.edit(edits.place, 1, 1.55, 1.95)
    review.edit(edits.accept, 7)
    path = getattr(corpus, replaced)
    original = path.read_bytes()
    path.write_bytes(b"quite another talk about the weather")
    assert len(corpus.open(aligned=spoken("quite another talk about the weather")).document.set_aside) == 2
    path.write_bytes(original)
    reopened = corpus.open()
    assert reopened.document.annotation() == review.document.annotation() and not reopened.document.set_aside


def test_undo_reaches_the_edits_made_before_the_transcript_changed(corpus, review):
    review.edit(edits.move_boundary, 1, "end", 1.9)
    corpus.text.write_text("(so) " + corpus.text.read_text())
    review = corpus.open()
    assert review.undo().label == "Undo: Move the end of “cat”"
    assert texts(review).startswith("so the") and spans(review)[2:4] == [(1.5, 2.0), (2.0, 2.5)]
    assert review.redo() and spans(review)[2:4] == [(1.5, 1.9), (1.9, 2.5)] and not review.changed_sources()


@pytest.mark.parametrize("seed", range(30))
def test_reviewed_words_never_move_whatever_is_aligned_later(corpus, seed):
    rng, words = random.Random(seed), ["a", "b", "c", "_", "a", "b", "d", "?", "a", "b", "_", "c", "c", "c", "e", "f"]
    corpus.text.write_text(" ".join(words))
    review = corpus.open()
    for _ in range(12):
        with contextlib.suppress(InputError):
            review.edit(*random_edit(rng, review.document))
    before = review.document
    for _ in range(seed % 4):
        words[rng.randrange(len(words))] = rng.choice(["_", "z", "(y) a"])
    review.update(spoken(" ".join(words) + " _", rng.uniform(-0.4, 0.4)))
    assert_in_order(review.document)
    for entry in before.entries:
        if entry.reviewed:
            now = review.document.find(entry.id)
            assert now.word.span == entry.word.span and now.presence in ("present", "set aside")
    assert corpus.open().document.entries == review.document.entries
    for travel in review.undo, review.redo:
        while travel():
            assert_in_order(review.document)
    entries, progress = review.document.entries, Store(corpus.folder).progress()["talk"]
    assert (progress.words, progress.doubtful) == (len(entries), sum(entry.doubtful for entry in entries))
