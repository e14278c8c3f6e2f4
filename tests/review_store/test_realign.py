import contextlib
import random
from dataclasses import replace

import numpy as np
import pytest

import alignscope as als
from alignscope.annotation.review import Store, edits
from alignscope.errors import InputError
from alignscope.speech import Transcript, align_recording, examples
from alignscope.speech.realign import Realigner
from review_store.spoken import assert_in_order, random_edit


@pytest.fixture(scope="module")
def aligned():
    return align_recording(examples.speech())


def opened(folder, annotation, emissions):
    review = Store(folder).review("speech", lambda: annotation)
    review.realign = Realigner(emissions)
    return review


@pytest.fixture
def review(tmp_path, aligned):
    return opened(tmp_path, aligned.annotation, aligned.emissions)


@pytest.fixture
def spoken_ids(review):
    return [entry.id for entry in review.document.entries if entry.word.span]


def close(word, other, seconds=0.03):
    return np.allclose(word.span, other.span, atol=seconds)


def test_one_correction_brings_misplaced_neighbours_back_to_their_speech(tmp_path, aligned):
    right = [word for word in aligned.annotation.words if word.span]
    start = right[10].start
    crammed = [
        replace(w, start=start + i / 20, end=start + (i + 1) / 20, tokens=()) for i, w in enumerate(right[10:14])
    ]
    wrong = replace(aligned.annotation, words=(*right[:10], *crammed, *right[14:]))
    review = opened(tmp_path, wrong, aligned.emissions)
    outcome = review.edit(edits.move_boundary, 10, "end", right[10].end, push=True)
    assert {11, 12, 13} <= {entry.id for entry, _ in outcome.moved}
    assert all(close(review.document[i].word, right[i]) for i in (11, 12, 13))


def test_a_small_nudge_leaves_well_aligned_neighbours_where_they_are_and_no_more_doubtful(review, spoken_ids):
    for word_id in spoken_ids:
        outcome = review.edit(edits.move_boundary, word_id, "end", review.document[word_id].word.end - 0.004)
        assert all(close(old.word, new.word, 0.0101) for old, new in outcome.moved)
        assert all(outcome.after[i].priority == outcome.before[i].priority for i in outcome.changed)
        review.undo()


def test_a_word_typed_back_in_finds_its_speech(review, spoken_ids):
    before, entry = review.document[spoken_ids[11]], review.document[spoken_ids[12]]
    review.edit(edits.delete, entry.id)
    outcome = review.edit(edits.insert, before.id, entry.word.text)
    word = review.document[outcome.focus].word
    assert close(word, entry.word) and word.status == "aligned" and word.tokens


def test_a_word_that_a_person_heard_is_not_dropped_again(review):
    entry = next(entry for entry in review.document.entries if not entry.word.span)
    assert entry.word.text == examples.UNSPOKEN_WORD
    review.edit(edits.mark_spoken, entry.id)
    review.edit(edits.release, entry.id + 1)
    assert review.document[entry.id].word.span


def test_only_a_window_of_a_long_recording_is_searched(tmp_path, aligned, monkeypatch):
    emissions = replace(aligned.emissions, log_probs=np.tile(aligned.emissions.log_probs, (20, 1)))
    emissions = replace(emissions, spectrum=None, audio_seconds=None)
    transcript = Transcript.from_words(aligned.transcript.written * 20, emissions)
    review = opened(tmp_path, align_recording(emissions, transcript).annotation, emissions)
    searched, align = [], als.align
    monkeypatch.setattr(als, "align", lambda scores, *a, **k: searched.append(len(scores)) or align(scores, *a, **k))
    entry = next(entry for entry in review.document.entries[200:] if entry.word.span)
    review.edit(edits.move_boundary, entry.id, "end", entry.word.end - 0.01)
    assert 0 < sum(searched) < 400


def test_alternatives_differ_come_best_first_and_respect_reviewed_neighbours(review, spoken_ids):
    word_id = spoken_ids[12]
    review.edit(edits.accept, spoken_ids[11])
    found = review.realign.alternatives(review.document, word_id, 4)
    spans = [alternative.word.span for alternative in found]
    assert found and len({*spans, review.document[word_id].word.span}) == len(found) + 1
    assert [a.gap for a in found] == sorted(a.gap for a in found) and found[0].gap >= 0
    for alternative in found:
        review.edit(edits.take_alternative, word_id, alternative)
        assert review.document[word_id].word.span == alternative.word.span
        assert_in_order(review.document)


@pytest.mark.parametrize("seed", range(4))
def test_accepted_and_manual_words_never_move_when_others_are_realigned(review, seed):
    rng = random.Random(seed)
    for _ in range(40):
        edit, *arguments = random_edit(rng, review.document)
        with contextlib.suppress(InputError):
            outcome = review.edit(edit, *arguments)
            assert_in_order(review.document)
            for old, _new in outcome.moved:
                if old.reviewed and old.id != arguments[0]:
                    assert edit is edits.move_boundary and set(old.word.span) & set(
                        outcome.before[arguments[0]].word.span
                    )
