"""Speakers and phones, in every format that has room for them."""

import random
from dataclasses import replace
from itertools import pairwise

import pytest
from pympi import Eaf

from alignscope.annotation import Annotation, Interval, Tier, Utterance, Word, dumps, loads, read, to_dict, write
from alignscope.annotation.evaluation import evaluate
from alignscope.annotation.offsets import Offsets
from alignscope.annotation.tiers import from_tiers, to_tiers
from alignscope.annotation.transforms import clipped, in_units, shifted, with_tiers_of

FULL = ["json", "textgrid", "eaf", "csv"]


def said(text, speaker, *edges, **fields):
    phones = tuple(Interval(letter.upper(), *span) for letter, span in zip(text, pairwise(edges), strict=True))
    return Word(text, edges[0], edges[-1], speaker=speaker, phones=phones, **fields)


def again(annotation, format, tier=None):
    return loads(dumps(annotation, format).encode(), f"x.{format}", tier)


def essence(words):
    return [(word.text, word.span, word.status, word.speaker, word.phones) for word in words]


def names(annotation):
    return [tier.name for tier in to_tiers(annotation)]


def tier(name, *entries):
    return Tier(name, tuple(Interval(*entry) for entry in entries))


@pytest.fixture
def talk():
    words = (
        said("hi", "Ann", 0.5, 0.75, 1.0, utterance=0),
        said("oh", "Bob", 0.75, 1.0, 1.25, utterance=1, status="manual"),
        said("so", "Ann", 1.0, 1.25, 1.5, utterance=0),
        Word("never", status="unspoken", speaker="Ann", utterance=0),
        said("no", "Bob", 2.0, 2.25, 2.5, utterance=1),
    )
    utterances = Utterance("hi so never", 0.5, 1.5, "Ann", fit=9.0), Utterance("oh no", 0.75, 2.5, "Bob")
    return Annotation(3.0, words, utterances=utterances, fit=8.5, settings={"language": "de"})


@pytest.mark.parametrize("format", FULL)
def test_speakers_and_phones_come_back_in_order_of_start(talk, format):
    back = again(talk, format)
    assert essence(back.words) == essence(talk.words)
    assert (back.tiers, back.slots) == ((), ())
    assert format != "json" or back == talk


@pytest.mark.parametrize("format", FULL)
def test_random_conversations_keep_each_speakers_words(format):
    chance = random.Random(4)
    for _ in range(60):
        words, clocks = [], dict.fromkeys(chance.sample(["Ann", "B - words", "=C", None], chance.randint(1, 3)), 0)
        for number in range(chance.randint(1, 12)):
            speaker = chance.choice(list(clocks))
            if chance.random() < 0.25:
                words.append(Word(f"w{number}", status="unspoken", speaker=speaker))
                continue
            start = clocks[speaker] + chance.choice([0, 0, 400])
            clocks[speaker] = start + 90
            word = said("abc", speaker, *((start + 30 * step) / 1000 for step in range(4)))
            words.append(replace(word, text=f"w{number}", phones=chance.choice([word.phones, ()])))
        back = again(Annotation(9.0, tuple(words)), format)
        for speaker in clocks:
            found, given = ([word for word in side if word.speaker == speaker] for side in (back.words, words))
            assert essence(found) == essence(given)


def test_json_names_a_speaker_and_phones_only_where_there_are_any(talk, rich):
    assert not {"speaker", "phones"} & to_dict(rich)["words"][0].keys()
    assert to_dict(talk)["words"][0]["phones"][0] == {"text": "H", "start": 0.5, "end": 0.75}


def test_praat_finds_words_and_phones_first(talk, praat, tmp_path):
    write(replace(talk, tiers=(tier("topic", ("greeting", 0, 3)),)), path := tmp_path / "a.TextGrid")
    assert [row[1] for row in praat(path) if row[0] == "tier"] == [
        *("Ann - words", "Ann - phones", "Bob - words", "Bob - phones"),
        *("topic", "Ann - words - unspoken", "Bob - words - status"),
    ]


@pytest.mark.parametrize("edit", [(",Ann,", ",ann.,"), (",Ann,", ",Ａｎｎ,"), ("Ann - words", "Ann – words")])
def test_a_name_that_was_retyped_in_a_sheet_is_the_same_speaker(talk, edit):
    assert essence(loads(dumps(talk, "csv").replace(*edit, 1).encode(), "a.csv").words) == essence(talk.words)


def test_a_line_goes_on_over_an_interruption(talk):
    assert [word.line for word in again(talk, "textgrid").words] == [0, 1, 0, 0, 2]


def test_elan_has_participants(talk, tmp_path):
    write(talk, path := tmp_path / "a.eaf")
    assert [tier[2]["PARTICIPANT"] for tier in Eaf(path).tiers.values()] == ["Ann", "Ann", "Bob", "Bob", "Ann", "Bob"]


def test_ctm_names_speakers_and_writes_phones_as_a_unit(talk):
    assert dumps(talk, "ctm").splitlines()[1] == "recording 1 0.750 0.500 oh NA lex Bob"
    phones = again(in_units(talk, "phone"), "ctm").words
    assert [word.text for word in phones if word.speaker == "Ann"] == list("HISO")


@pytest.mark.parametrize("format", FULL)
def test_naming_a_tier_gives_that_one_and_loses_no_other(talk, format):
    bob = again(talk, format, "Bob - words")
    assert essence(bob.words) == essence(word for word in talk.words if word.speaker == "Bob")
    assert again(talk, format, "Ann - phones").text == "H I S O"
    assert [word.text for word in again(bob, "textgrid").words if word.span] == ["hi", "oh", "so", "no"]


def test_an_imported_files_order_is_kept_and_its_notes_are_never_written_to():
    phones = tier("phones", ("sil", 0, 1), ("A", 1, 2), ("B", 2, 3.5))
    notes = tier("notes", ("creaky", 1, 2))
    imported = from_tiers([phones, notes, tier("words", ("a", 1, 2), ("b", 2, 3))], None)
    assert [word.phones for word in imported.words] == [(Interval("A", 1, 2),), ()]
    assert to_tiers(imported)[:2] == [phones, notes]

    edited = replace(imported, words=(said("a", None, 0.5, 2, status="manual", flagged=True), imported.words[1]))
    assert names(edited) == ["phones", "notes", "words", "status", "words - notes"]
    assert to_tiers(edited)[:2] == [tier("phones", ("sil", 0, 0.5), ("A", 0.5, 2), ("B", 2, 3.5)), notes]


def test_a_note_without_a_flag_survives():
    assert again(Annotation(1.0, (Word("a", 0.0, 1.0, note="why"),)), "textgrid").words[0].note == "why"


def test_a_file_of_the_first_release_keeps_the_place_of_its_words():
    content = b"""{"version": 1, "word_tier": "word", "word_tier_index": 1, "word_tier_frame": null,
        "words": [{"text": "a", "start": 0, "end": 1}], "tiers": [{"name": "phone"}, {"name": "pitch"}]}"""
    assert names(loads(content, "a.json")) == ["phone", "word", "pitch"]


def test_the_transcripts_tiers_are_kept_under_names_of_their_own(talk):
    source = from_tiers([tier("Ann", ("hi so", 0, 2)), tier("Bob - words", ("oh no", 0, 3)), tier("notes")], None)
    result = with_tiers_of(talk, source)
    assert names(result)[4:7] == ["Ann", "Bob - words (transcript)", "notes"]
    assert essence(again(result, "textgrid").words) == essence(talk.words)


@pytest.mark.parametrize("format", ["textgrid", "eaf"])
@pytest.mark.slow
def test_a_book_that_is_mostly_unspoken_has_short_labels(format):
    book = [Word(f"word{number}", status="unspoken") for number in range(20_000)]
    words = (*book, Word("a", 0.0, 0.1), *book, Word("b", 0.1, 0.2))
    annotation = Annotation(0.2, words)
    assert max(len(entry.text) for tier in to_tiers(annotation) for entry in tier.intervals) < 300
    assert essence(again(annotation, format).words) == essence(words)


def test_phones_and_utterances_move_with_their_words(talk):
    for moved in shifted(talk, 10.0, 20.0), clipped(replace(talk, duration=2.2)), Offsets(0.05, 0.02, 0.1).apply(talk):
        assert moved.words != talk.words
        for word in (word for word in moved.words if word.span):
            assert [word.start, *(p.end for p in word.phones)] == [*(p.start for p in word.phones), word.end]
            assert all(phone.end > phone.start for phone in word.phones)
        assert (moved.utterances[1].start, moved.utterances[1].end) == (moved.words[1].start, moved.words[4].end)


def test_offsets_take_no_notice_of_another_speakers_boundaries(talk):
    words = talk.words[0], replace(talk.words[1], status="aligned")
    assert Offsets(0.05, 0.02, 0.1).apply(replace(talk, words=words)).words[1].span == (0.8, 1.35)


def test_each_speaker_is_evaluated_against_their_own_words_and_phones():
    reference = Annotation(3.0, (said("hi", "Ann", 0, 0.5, 1), said("hi", "Bob", 0.25, 1, 1.5)))
    hypothesis = Annotation(3.0, (said("hi", "Bob", 0.25, 0.75, 1.5), said("hi", "Ann", 0.5, 0.75, 1)))
    stressed = tuple(replace(phone, text=f"{phone.text}1") for phone in hypothesis.words[0].phones)
    hypothesis = replace(hypothesis, words=(replace(hypothesis.words[0], phones=stressed), hypothesis.words[1]))
    result = evaluate(reference, hypothesis)
    assert [error.start_error for error in result.errors] == [0.5, 0.0]
    assert [error.start_error for error in result.phones.errors] == [0.5, 0.25, 0.0, -0.25]


def test_real_files_give_every_speaker_with_phones(shared_data):
    fave = read(shared_data / "formats" / "textgrid" / "fave_test.TextGrid")
    assert {"Gary Salvi", "Interviewer"} <= set(fave.speakers)
    aspirin = read(shared_data / "formats" / "textgrid" / "mfa_test.TextGrid").words[0]
    assert [phone.text for phone in aspirin.phones] == ["AE", "S", "P", "ER", "IH", "N"]
