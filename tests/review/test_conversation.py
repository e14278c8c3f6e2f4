"""Phones and speakers through the session, on a made-up conversation that the built-in model aligns."""

from dataclasses import replace
from itertools import pairwise
from random import Random

import pytest

from alignscope import annotation
from alignscope.annotation.model import by_speaker
from alignscope.annotation.review import Store
from alignscope_explorer.review.commands import COMMANDS
from alignscope_explorer.review.keys import key_table
from alignscope_explorer.review.word_index import WordIndex


@pytest.fixture
def visitor(call, visit):
    return visit(call, login="ann")


def labels(word):
    return [phone.text for phone in word.phones]


def assert_sound(words):
    for own in by_speaker(words).values():
        times = [time for index in own for time in words[index].span or ()]
        assert times == sorted(times)
    for word in (word for word in words if word.phones):
        assert (word.phones[0].start, word.phones[-1].end) == word.span
        assert all(a.start < a.end == b.start for a, b in pairwise(word.phones))


def test_a_phone_is_taken_played_nudged_and_marked_and_its_edge_outlasts_a_move_of_the_word(visitor):
    word = visitor.find("computer")
    scene = visitor.do("take_phones")
    assert (visitor.selected, scene["play"]) == (word.phones[0].text, [word.start, word.phones[0].end])
    visitor.do("step", step=1)
    scene = visitor.do("nudge", seconds=0.005)
    edge = word.phones[1].end + 0.005
    assert scene["cursor"]["boundary"] == visitor.entry.word.phones[2].start == edge
    assert visitor.entry.word.span == word.span
    pinned = [token["pinned"] for token in scene["tiers"]["tokens"] if token.get("id") == visitor.entry.id]
    assert pinned[:4] == [[False, False], [False, True], [True, False], [False, False]]
    assert ["By", "ann"] in scene["details"]["facts"]
    assert visitor.send("open_pause")["failure"]["refusal"]

    visitor.do("dismiss")
    visitor.do("select", edge="end")
    visitor.do("nudge", seconds=-0.025)
    assert visitor.selected == word.text and visitor.entry.word.phones[2].start == edge
    assert_sound(visitor.view.annotation.words)


def test_the_outer_edge_of_a_first_phone_is_the_words_and_steps_stay_with_the_speaker(visitor):
    word = visitor.find("computer")
    visitor.do("take_phones")
    visitor.do("select", edge="start")
    visitor.do("nudge", seconds=0.005)
    assert visitor.entry.word.start == word.start + 0.005
    for _ in word.phones:
        visitor.do("step", step=1)
    assert (visitor.entry.word.text, visitor.entry.word.speaker, visitor.scene["cursor"]["phone"]) == ("It", "A", 0)


def test_phones_are_relabelled_inserted_deleted_placed_and_undone(visitor):
    before, word = visitor.view.annotation, visitor.find("story")
    visitor.do("take_phones")
    visitor.do("rename", text="SH")
    assert visitor.entry.word.phones == (replace(word.phones[0], text="SH"), *word.phones[1:])
    visitor.do("insert", text="AH0")
    assert visitor.selected == "AH0"
    visitor.do("step", step=1)
    visitor.do("delete")
    assert labels(visitor.entry.word) == ["SH", "AH0", *labels(word)[2:]]
    start, end = visitor.scene["cursor"]["span"]
    swept = [start + (end - start) / 4, end - (end - start) / 4]
    assert visitor.do("move_to_mark", mark=swept)["cursor"]["span"] == swept
    assert_sound(visitor.view.annotation.words)
    for _ in range(4):
        visitor.do("undo")
    assert visitor.view.annotation == before


def test_another_pronunciation_is_chosen_or_typed(visitor):
    word = visitor.find("was")
    offered = visitor.do("pronunciations")["menu"]["rows"]
    assert offered[0][0].split() == labels(word)
    visitor.do("accept")
    assert labels(visitor.entry.word) == offered[1][0].split() != labels(word)
    assert visitor.do("pronounce", text=" W  IH1 S")["texts"]["pronounce"] == "W IH1 S"
    assert_sound(visitor.view.annotation.words)


def test_rows_lead_through_both_speakers_phones_and_words(visitor):
    visitor.find("keeper")
    visitor.do("step_row", step=-1)
    rows = []
    for _ in range(5):
        rows.append((visitor.entry.word.speaker, visitor.scene["cursor"]["phone"] is not None))
        visitor.do("step_row", step=1)
    assert rows == [("A", True), ("A", False), ("B", True), ("B", False), ("B", False)]


def test_a_word_a_range_and_an_utterance_go_to_another_speaker_and_the_lanes_stay(visitor):
    def said(speaker):
        return " ".join(word.text for word in visitor.view.annotation.words if word.speaker == speaker)

    word = visitor.find("This")
    assert visitor.scene["texts"]["give"] == "B"
    scene = visitor.do("give", text="b")
    assert (visitor.entry.word.speaker, visitor.entry.word.span) == ("B", word.span)
    assert scene["tiers"]["speakers"] == ["A", "B"]
    swept = [visitor.find("voice").start, visitor.word("was").end]
    assert "new speaker" in visitor.do("give", mark=swept, text="Cy")["notice"]
    assert said("Cy") == "voice was"
    visitor.find("ships")
    visitor.do("give", text="Di", utterance=True)
    assert said("Di") == "who counted 42 ships before the morning came."


def test_accepting_window_after_window_misses_no_word_under_another_voice(visitor):
    visitor.find("This")
    for _ in range(20):
        visitor.do("accept_window")
    assert visitor.scene["progress"].startswith(f"{len(visitor.view.annotation.words)} of")


def test_phones_in_another_aligners_file_are_aligned_again_and_its_words_stay(visitor, call, visit):
    ours = visitor.view.annotation
    (call / "call.stm").unlink()
    words = tuple(annotation.Word(w.text, w.start, w.end, speaker=w.speaker, phones=w.phones) for w in ours.words)
    annotation.write(annotation.Annotation(ours.duration, words), call / "call.TextGrid")
    visitor.state.workspace.scan(now=True)
    other = visit(call)
    before, word = other.view.annotation.words, other.find("computer")
    other.do("select", edge="end")
    other.do("nudge", seconds=0.15)
    assert other.scene["title"] == "call.TextGrid"
    # Rescaled, the middle one would have moved by half of that.
    assert other.entry.word.phones[4].start == pytest.approx(word.phones[4].start, abs=0.02)
    assert sum(old.span != new.span for old, new in zip(before, other.view.annotation.words, strict=True)) == 1
    assert_sound(other.view.annotation.words)


@pytest.mark.parametrize("seed", range(2))
def test_any_run_of_keys_by_two_people_leaves_words_in_order_and_filled_by_their_phones(visitor, call, visit, seed):
    random, pages = Random(seed), [visitor, visit(call, login="bo")]
    keys = [key for key in key_table() if key["command"] in COMMANDS and key["group"] != "Lists and files"]
    keys = [key for key in keys if key["command"] != "explain"] + [k for k in keys if k["command"] == "take_phones"] * 6
    for key in random.choices(keys, k=120):
        page, start = random.choice(pages), random.uniform(0, 15)
        text = {"text": random.choice(["", "the", "A", "B", "AH0 N", "語"])} if key["asks"] else {}
        scene = page.send(key["command"], random.choice([None, None, [start, start + 0.3]]), **key["arguments"], **text)
        failure = scene["failure"]
        assert failure is None or failure["refusal"] or "someone else" in failure["message"], key
        assert_sound(page.view.annotation.words)
        outline = page.view._session.desk.outline
        afresh = WordIndex(outline.document)
        assert outline.queue(10**6) == outline.document.queue()
        assert all(outline.span(entry.id) == afresh.span(entry.id) for entry in outline.document.entries)
        random.choice(pages).send("refresh")
    assert Store(call).open("call").document.annotation() == visit(call).view.annotation
