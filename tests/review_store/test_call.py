"""A real telephone call, from the built-in model through two people's corrections to one TextGrid in Praat."""

import contextlib
from dataclasses import replace
from random import Random

import pytest

from alignscope import speech
from alignscope.annotation.review import Store, edits, export_review
from alignscope.errors import InputError
from alignscope.speech.realign import Realigner, pronunciations
from annotation.conftest import praat  # noqa: F401
from review_store.spoken import assert_in_order, random_edit, random_phone_edit

BUILTIN = speech.Settings(model="builtin")


@pytest.fixture(scope="module")
def aligned(shared_data):
    return speech.align(speech.Catalogue(shared_data / "call")["call"], BUILTIN)


def opened(folder, aligned, author):
    review = Store(folder).review("call", lambda: aligned.annotation, author=author)
    review.realign = Realigner(aligned.emissions, BUILTIN)
    review.complete_phones()
    return review


def find(review, text):
    return next(entry for entry in review.document.search(text) if entry.word.span)


def test_praat_finds_each_speakers_words_and_phones_with_everyones_corrections(tmp_path, aligned, praat):  # noqa: F811
    ann = opened(tmp_path, aligned, "ann")
    jersey, neither = find(ann, "Jersey").word, find(ann, "Neither")
    phone_edge, word_edge = jersey.phones[1].start + 0.007, jersey.start + 0.003
    ann.edit(edits.move_phone_boundary, find(ann, "Jersey").id, 1, phone_edge)
    ann.edit(edits.move_boundary, find(ann, "Jersey").id, "start", word_edge)
    other = next(way for way in pronunciations(neither.word) if way[1] != neither.word.phones[1].text)
    ann.edit(edits.set_phones, neither.id, other)
    bob = opened(tmp_path, aligned, "bob")
    bob.edit(edits.change_text, find(bob, "Texas").id, "Taxes")
    bob.edit(edits.give_to, [find(bob, "beep").id], "Sheila")
    export_review(ann, tmp_path / "call.TextGrid")

    tiers = {}
    for kind, *row in praat(tmp_path / "call.TextGrid")[1:]:
        if kind == "tier":
            intervals = tiers[row[0]] = []
        elif kind == "interval" and row[2]:
            intervals.append((float(row[0]), float(row[1]), row[2]))
    assert list(tiers)[:4] == ["Diane - words", "Diane - phones", "Sheila - words", "Sheila - phones"]
    said = {}
    for speaker in "Diane", "Sheila":
        for start, end, text in tiers[f"{speaker} - words"]:
            phones = said[speaker, text.strip(".,?"), start] = [
                p for p in tiers[f"{speaker} - phones"] if start <= p[0] < end
            ]
            assert [start, *(phone[1] for phone in phones)] == [*(phone[0] for phone in phones), end]
    labels = {key[:2]: tuple(phone[2] for phone in phones) for key, phones in said.items()}
    assert labels["Sheila", "Neither"] == other and labels["Sheila", "Taxes"][:2] == ("T", "AE1")
    assert labels["Sheila", "beep"] == ("B", "IY1", "P") and ("Diane", "beep") not in labels
    assert said["Diane", "Jersey", word_edge][1][0] == phone_edge


def test_words_that_were_left_without_phones_get_them(tmp_path, aligned):
    words = aligned.annotation.words
    bare = tuple(replace(word, phones=()) if word.speaker == "Sheila" else word for word in words)
    review = opened(tmp_path, replace(aligned, annotation=replace(aligned.annotation, words=bare)), "ann")
    assert_in_order(review.document)
    pairs = [(entry.word, word) for entry, word in zip(review.document.entries, words, strict=True) if word.span]
    assert all(ours.phones and ours.span == word.span for ours, word in pairs)
    errors = [
        abs(phone.start - right.start)
        for ours, word in pairs
        if word.speaker == "Sheila" and len(ours.phones) == len(word.phones)
        for phone, right in zip(ours.phones[1:], word.phones[1:], strict=True)
    ]
    assert len(errors) > 50 and sum(errors) / len(errors) < 0.01
    assert review.steps() == (None, None) and Store(tmp_path).progress()["call"].edited is None


def test_phones_fill_every_word_through_any_edits_with_the_real_aligner(tmp_path, aligned):
    rng, review = Random(0), opened(tmp_path, aligned, "ann")
    start = review.document
    for _ in range(60):
        with contextlib.suppress(InputError):
            review.edit(*rng.choice([random_edit, random_edit, random_phone_edit])(rng, review.document))
        assert_in_order(review.document)
        assert all(entry.word.phones for entry in review.document.entries if entry.word.span)
    while review.undo():
        pass
    assert review.document.entries == start.entries
