"""Phones fill their word through every edit, and those placed by hand stay."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from alignscope.annotation import Annotation, Interval, Tier, Word, read, write
from alignscope.annotation.review import Store, edits, export_review
from alignscope.annotation.review.phones import evenly, labels_of
from alignscope.errors import InputError
from alignscope.speech import Emissions
from alignscope.speech.acoustic.builtin.labels import CHANGE, FIRST_STATE, PAUSE
from alignscope.speech.realign import PhoneAligner, pronunciations
from review_store.spoken import assert_in_order

SAID = {"the": "DH AH0", "cat": "K AE1 T", "sat": "S AE1 T"}
HEARD = [("DH", 1.0), ("AH", 1.1), ("K", 1.5), ("AE", 1.6), ("T", 1.9), ("S", 2.0), ("AE", 2.2), ("T", 2.4), ("", 2.5)]
NEAR = 0.035  # an edge is moved by its class's offset to where people mark it


def three_words(spelling=str):
    """Their phones are spread evenly, which is not where they are heard."""
    spans = [(1.0, 1.5), (1.5, 2.0), (2.0, 2.5)]
    words = (
        Word(text, *span, phones=evenly([spelling(phone) for phone in said.split()], span))
        for (text, said), span in zip(SAID.items(), spans, strict=True)
    )
    return Annotation(4.0, tuple(words))


def aligner():
    """With phone scores that leave no doubt about `HEARD`."""
    costs = np.full((400, CHANGE + 1), 80, np.uint8)
    costs[:100, PAUSE] = costs[250:, PAUSE] = 0
    for (phone, start), (_, end) in pairwise(HEARD):
        costs[round(start * 100) : round(end * 100), FIRST_STATE[phone] : FIRST_STATE[phone] + 3] = 0
    return PhoneAligner(Emissions(np.zeros((200, 2), np.float32), ("-", "a"), phone_scores=costs))


@pytest.fixture(params=["rescaled", "aligned"])
def review(corpus, request):
    review = corpus.open(aligned=three_words())
    review.realign = aligner() if request.param == "aligned" else None
    yield review
    assert_in_order(review.document)
    assert corpus.open().document == review.document


def starts(review, word_id):
    return [phone.start for phone in review.document[word_id].word.phones]


def labels(review, word_id):
    return " ".join(labels_of(review.document[word_id].word))


def test_a_phone_boundary_moves_alone_and_stops_short_of_the_next(review):
    before = starts(review, 1)
    review.edit(edits.move_phone_boundary, 1, 1, 1.55)
    assert starts(review, 1) == [1.5, 1.55, before[2]] and review.document[1].phone_edges_by == ((1, "ann"),)
    review.edit(edits.move_phone_boundary, 1, 2, 9.0)
    assert starts(review, 1) == [1.5, 1.55, pytest.approx(1.999)] and review.document[1].reviewed


def test_a_phone_edge_placed_by_hand_stays_when_its_word_moves_or_is_respelt(review):
    review.edit(edits.move_phone_boundary, 1, 2, 1.87)
    review.edit(edits.move_boundary, 1, "start", 1.7)
    review.edit(edits.move_boundary, 2, "start", 1.0)
    assert review.document[1].word.span == (1.7, pytest.approx(1.871))
    review.edit(edits.place, 1, 1.5, 1.871)
    review.edit(edits.change_text, 1, "scat")
    assert labels(review, 1) == ("S K AE1 T" if review.realign else "K AE1 T") and starts(review, 1)[-1] == 1.87
    with pytest.raises(InputError, match="set by hand"):
        review.edit(edits.place, 1, 1.5, 1.8)


def test_labels_typed_by_hand_stay_until_the_word_is_released(review):
    before = starts(review, 1)
    review.edit(edits.relabel_phone, 1, 2, "Q")
    assert starts(review, 1) == before and review.document[1].phones_by == "ann"
    review.edit(edits.change_text, 1, "hat")
    review.edit(edits.move_boundary, 1, "end", 2.05)
    assert labels(review, 1) == "K AE1 Q"
    review.edit(edits.release, 1)
    assert not review.document[1].phones_by_hand


def test_phones_are_added_and_taken_out_around_the_edges_placed_by_hand(review):
    review.edit(edits.move_phone_boundary, 1, 1, 1.62)
    review.edit(edits.move_phone_boundary, 1, 2, 1.87)
    review.edit(edits.relabel_phone, 1, 0, "K HH")
    assert review.document[1].phone_pins == {2: 1.62, 3: 1.87}
    review.edit(edits.set_phones, 1, ["S", "K", "AE1", "T", "S"])
    assert labels(review, 1) == "S K AE1 T S" and review.document[1].phone_pins == {2: 1.62, 3: 1.87}
    review.edit(edits.set_phones, 1, "K AE1")
    assert starts(review, 1) == [1.5, 1.62] and not review.document.set_aside


def test_someone_elses_phone_edge_is_listed_if_it_has_to_go(corpus, review):
    corpus.open("bob").edit(edits.move_phone_boundary, 1, 2, 1.87)
    review.refresh()
    review.edit(edits.set_phones, 1, "spn")
    assert [entry.phone_pins for entry in review.document.set_aside] == [{2: 1.87}] and review.document.notice


def test_new_words_have_phones(review):
    new = review.edit(edits.insert, 2, "down", (2.6, 2.9)).focus
    assert labels(review, new) == ("D AW1 N" if review.realign else "spn")
    review.edit(edits.change_text, 1, "a cat")
    assert all(entry.word.phones for entry in review.document.entries)
    review.realign = aligner()
    review.complete_phones()
    assert labels(review, new) == "D AW1 N" and not review.complete_phones()


@pytest.mark.parametrize(
    "edit",
    [
        (edits.move_phone_boundary, 1, 0, 1.4),
        (edits.move_phone_boundary, 1, 3, 1.9),
        (edits.move_phone_boundary, 1, 1, float("nan")),
        (edits.relabel_phone, 1, -1, "K"),
        (edits.relabel_phone, 1, 0, " "),
        (edits.set_phones, 1, ["K"] * 999),
    ],
)
def test_a_senseless_edit_of_phones_is_refused(corpus, edit):
    with pytest.raises(InputError):
        corpus.open(aligned=three_words()).edit(*edit)


def imported(corpus, annotation):
    write(annotation, path := corpus.folder / "talk.TextGrid")
    review = Store(corpus.folder).import_file(path, audio=corpus.audio)
    review.realign = aligner()
    return review


@pytest.mark.parametrize("spelling", [str, lambda phone: phone.rstrip("01").lower()])
def test_an_imported_words_phones_are_aligned_again_in_the_files_own_notation(corpus, spelling):
    review = imported(corpus, three_words(spelling))
    untouched = review.document[0]
    review.edit(edits.move_boundary, 1, "end", 2.01)
    assert starts(review, 1) + starts(review, 2) == pytest.approx([1.5, 1.6, 1.9, 2.01, 2.2, 2.4], abs=NEAR)
    review.edit(edits.change_text, 2, "sap")
    assert labels(review, 2).split() == [spelling(phone) for phone in ("S", "AE1", "P")]
    ways = pronunciations(untouched.word, sample=review.document.phone_sample)
    assert review.document[0] == untouched and {labels_of(untouched.word), (spelling("DH"), spelling("IY0"))} <= {*ways}


def test_phones_of_another_alphabet_are_rescaled_and_never_mixed_with_ours(corpus):
    ipa = {"DH": "ð", "AH0": "ə", "K": "k", "AE1": "æ", "T": "t", "S": "s"}
    review = imported(corpus, three_words(ipa.get))
    review.edit(edits.place, 2, 3.0, 3.3)
    assert labels(review, 2) == "s æ t" and starts(review, 2) == pytest.approx([3.0, 3.1, 3.2])
    assert labels(review, review.edit(edits.insert, 1, "down", (2.1, 2.5)).focus) == "spn"
    assert not pronunciations(review.document[1].word, sample=review.document.phone_sample)


def test_imported_phones_that_missed_their_words_edge_fill_it_once_it_is_moved(corpus, tmp_path):
    words = three_words().words
    phones = [phone for word in words for phone in word.phones]
    phones[-1] = Interval("T", phones[-1].start, 2.49)
    bare = tuple(replace(word, phones=()) for word in words)
    review = imported(corpus, Annotation(4.0, bare, tiers=(Tier("phones", tuple(phones)),)))
    assert not review.document[2].word.phones and not review.complete_phones()
    review.edit(edits.move_boundary, 2, "end", 2.55)
    export_review(review, tmp_path / "out.TextGrid")
    assert labels_of(read(tmp_path / "out.TextGrid").words[2]) == ("S", "AE1", "T")
