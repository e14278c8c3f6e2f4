"""A conversation under review: each speaker's words are in order, speakers may overlap, and phones fill words."""

import contextlib
import re
from dataclasses import replace
from random import Random

import pytest

from alignscope.annotation import Annotation, Interval, Tier, read, write
from alignscope.annotation.review import Store, edits, export_corpus, export_review
from alignscope.errors import InputError
from review_store.spoken import TURNS, assert_in_order, conversation, random_edit, spoken


@pytest.fixture
def review(corpus):
    return corpus.open(aligned=conversation())


def words_of(review, speaker):
    return [word for word in review.document.annotation().words if word.speaker == speaker]


def test_a_boundary_moves_its_speakers_neighbour_and_passes_the_others(review):
    bobs = words_of(review, "Bob")
    review.edit(edits.move_boundary, 2, "end", 2.8)
    assert [word.span for word in words_of(review, "Ann")[2:4]] == [(2.0, 2.8), (2.8, 3.0)]
    assert words_of(review, "Bob") == bobs


def test_new_words_join_the_turn_that_they_were_typed_into_and_the_utterance_follows(review):
    review.edit(edits.insert_before, 6, "well", (2.0, 2.2))
    review.edit(edits.insert, 5, "there")
    utterances = review.document.annotation().utterances
    assert (utterances[1].text, utterances[1].start, utterances[1].speaker) == ("well oh yes", 2.0, "Bob")
    assert utterances[0].text.endswith("mat there") and utterances[2:] == conversation().utterances[2:]


def test_a_retyped_text_changes_only_the_word_that_differs(review):
    before = review.document.annotation().words
    review.edit(edits.retype, spoken(review.document.annotation().text.replace("yes", "no")))
    after = review.document.annotation().words
    assert [(word.span, word.speaker) for word in after] == [(word.span, word.speaker) for word in before]
    assert [new.text for old, new in zip(before, after, strict=True) if new.text != old.text] == ["no"]


def test_edits_stay_with_their_speaker_when_a_turn_is_added_to_the_text(corpus, review):
    review.edit(edits.move_boundary, 7, "end", 3.3)
    review.edit(edits.insert, 7, "indeed", (3.4, 3.6))
    corpus.text.write_text("changed")
    again = corpus.open(aligned=conversation([("Bob", "hm", -0.9), *TURNS]))
    assert [(word.text, word.utterance) for word in words_of(again, "Bob")[:4]] == [
        ("hm", 0),
        ("oh", 2),
        ("yes", 2),
        ("indeed", 2),
    ]
    assert words_of(again, "Bob")[2].end == 3.3 and not again.document.set_aside
    assert [word.span for word in words_of(again, "Ann")] == [word.span for word in words_of(review, "Ann")]


def test_a_word_given_to_another_speaker_keeps_its_times_and_stands_among_their_words(review):
    review.edit(edits.give_to, [0], " bob ")
    assert [(word.text, word.start) for word in words_of(review, "Bob")[:2]] == [("the", 1.0), ("oh", 2.25)]
    review.edit(edits.give_to, [9], "Ann")
    assert " ".join(word.text for word in words_of(review, "Ann")) == "cat sat on the mat so it ran"
    exported = review.document.annotation()
    assert [(each.speaker, each.text) for each in exported.utterances[:2]] == [
        ("Bob", "the"),
        ("Ann", "cat sat on the mat"),
    ]
    assert all(exported.utterances[word.utterance].speaker == word.speaker for word in exported.words)


def test_an_utterance_goes_to_a_new_speaker_whole(review):
    review.edit(edits.give_to, [entry.id for entry in review.document.utterance_of(7)], "Cy")
    assert review.document.annotation().utterances[1] == replace(conversation().utterances[1], speaker="Cy")
    assert [word.span for word in words_of(review, "Cy")] == [(2.25, 2.75), (2.75, 3.25)]


def test_unreviewed_words_make_way_for_a_given_word_and_reviewed_ones_refuse_it(review):
    review.edit(edits.accept, 2)
    with pytest.raises(InputError, match="cannot say both"):
        review.edit(edits.give_to, [6], "Ann")
    review.edit(edits.give_to, [7], "Ann")
    assert review.document[7].word.span == (2.75, 3.25)
    assert_in_order(review.document)


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_keep_each_speaker_in_order_and_the_other_still_and_can_all_be_undone(review, seed):
    rng = Random(seed)
    for _ in range(80):
        edit, word_id, *arguments = random_edit(rng, review.document)
        other = "Ann" if review.document[word_id].word.speaker == "Bob" else "Bob"
        before = words_of(review, other)
        with contextlib.suppress(InputError):
            review.edit(edit, word_id, *arguments)
        assert [word.span for word in words_of(review, other)] == [word.span for word in before]
        assert_in_order(review.document)
    while review.undo():
        pass
    assert review.document.annotation() == conversation()


@pytest.mark.parametrize("suffix", [".TextGrid", ".eaf", ".json"])
def test_a_given_word_is_exported_as_its_new_speakers_with_its_phones(review, tmp_path, suffix):
    review.edit(edits.give_to, [2], "Cy")
    export_review(review, tmp_path / f"out{suffix}")
    (word,) = (word for word in read(tmp_path / f"out{suffix}").words if word.speaker == "Cy")
    assert (word.text, word.span, word.phones) == ("sat", (2.0, 2.5), conversation().words[2].phones)


def test_a_given_word_stays_given_when_the_transcript_changes_or_renames_its_speaker(corpus, review):
    review.edit(edits.give_to, [0], "Bob")
    corpus.text.write_text("changed")
    again = corpus.open(aligned=conversation([(who.replace("Bob", "Rob"), text, at) for who, text, at in TURNS]))
    assert " ".join(word.text for word in words_of(again, "Rob")) == "the oh yes and so"
    assert again.undo() and " ".join(word.text for word in words_of(again, "Ann")[:2]) == "the cat"


def test_an_export_keeps_the_files_tiers_in_order_and_never_writes_to_the_users_notes(corpus, tmp_path):
    notes = Tier("notes", (Interval("creaky", 1.5, 2.0),))
    words = tuple(replace(word, tokens=()) for word in conversation().words)
    write(Annotation(8.0, words, tiers=(notes,)), path := corpus.folder / "talk.TextGrid")
    review = Store(corpus.folder).import_file(path, audio=corpus.audio)
    for edit in (edits.flag, 1), (edits.flag, 1, False, ""), (edits.flag, 0), (edits.move_boundary, 0, "start", 0.9):
        review.edit(*edit)
    (exported, _) = export_corpus(corpus.folder, tmp_path / "out").files
    theirs, ours = (re.findall('name = "(.*)"', each.read_text()) for each in (path, exported))
    assert exported.name == "talk.TextGrid" and ours[: len(theirs)] == theirs and len(ours) > len(theirs)
    assert read(exported).tiers == (notes,)
