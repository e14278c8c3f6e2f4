import contextlib
import random

import pytest

from alignscope.annotation.review import StaleError, Store, edits
from alignscope.errors import InputError
from review_store.spoken import assert_in_order, random_edit, spans, spoken, texts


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


def test_hand_set_times_are_not_applied_to_audio_that_has_shifted(corpus, review):
    review.edit(edits.place, 1, 1.55, 1.95)
    review.edit(edits.change_text, 5, "rug")
    corpus.audio.write_bytes(b"with two seconds more at the start")
    corpus.delay = 2.0
    reopened = corpus.open()
    word = reopened.document[1]
    assert word.word.span == (3.5, 4.0) and word.word.flagged and not word.reviewed
    assert [entry.word.span for entry in reopened.document.set_aside] == [(1.55, 1.95)]
    assert reopened.document[5].word.text == "rug"
    reopened.undo(), reopened.undo()
    assert reopened.document[5].word.text == "mat" and reopened.document[1].word.span == (3.5, 4.0)
    reopened.edit(edits.restore, reopened.document.set_aside[0].id)
    assert texts(reopened).count("cat") == 1 and reopened.document[1].word.span == (1.55, 1.95)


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
