"""The server's side of the view, with the real store and aligner."""

import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path
from random import Random

import pytest

from alignscope import annotation
from alignscope.annotation import Interval, Tier
from alignscope.annotation.model import by_speaker
from alignscope.annotation.review import Store
from alignscope.speech import examples
from alignscope_explorer.review.commands import COMMANDS
from alignscope_explorer.review.keys import key_table


def test_a_new_corpus_is_aligned_in_the_background_and_opens_on_the_worst_word(visitor, folder):
    assert list(Store(folder).progress()) == ["once", "twice"]
    worst = max(visitor.view.annotation.words, key=lambda word: word.review_priority)
    assert (visitor.scene["title"], visitor.selected) == ("once", worst.text)


def test_a_file_that_cannot_be_aligned_is_named_and_the_rest_go_on(folder, visit):
    (folder / "broken.wav").write_text("not audio")
    (folder / "broken.txt").write_text("some words")
    visitor = visit(folder)
    assert visitor.scene["title"] == "once"
    visitor.do("show_list", name="files")
    assert "broken.wav" in visitor.rows[0][1]
    visitor.do("row", index=0)
    visitor.wait(lambda: not visitor.scene["waiting"])
    assert visitor.scene["empty"].startswith("broken could not be aligned.")


def test_accepting_walks_the_corpus_queue_worst_first_through_every_file(visitor, folder):
    visitor.do("show_list", name="corpus")
    priorities = []
    for _ in range(sum(file.words for file in Store(folder).progress().values())):
        priorities.append(visitor.view._session.entry.priority)
        visitor.do("accept")
    assert priorities == sorted(priorities, reverse=True)
    assert all(file.reviewed == file.words for file in Store(folder).progress().values())


def test_the_queue_keeps_its_place_through_skips_edits_and_looks_at_a_neighbour(visitor):
    order = [row[0] for row in visitor.rows]
    visitor.do("step_list", step=1)
    visitor.do("nudge", seconds=0.001)
    visitor.do("accept")
    assert visitor.selected == order[2]
    visitor.do("step_list", step=-1)
    assert visitor.selected == order[1]
    visitor.do("accept")
    visitor.do("select", id=next(i for i, w in enumerate(visitor.view.annotation.words) if w.text == "ships"))
    visitor.do("accept")
    assert visitor.selected == order[2]


def test_undo_returns_to_the_word_and_the_queue_goes_on_from_there(visitor):
    order = [row[0] for row in visitor.rows]
    for command in ("accept", "accept", "undo", "undo"):
        visitor.do(command)
    assert visitor.selected == order[0]
    visitor.do("accept")
    assert visitor.selected == order[1]


def test_a_shared_boundary_moves_as_one_until_it_is_split(visitor):
    start = visitor.find("made").start
    visitor.do("select", edge="start")
    scene = visitor.do("nudge", seconds=0.025)
    assert visitor.word("was").end == visitor.word("made").start == start + 0.025
    assert [start, start + 0.025] in scene["moves"]
    assert "“was”" in scene["notice"]
    visitor.do("open_pause")
    assert visitor.word("made").start == pytest.approx(start + 0.045)
    assert visitor.word("was").end == pytest.approx(start + 0.025)
    visitor.do("nudge", seconds=0.005)
    assert visitor.word("was").end == pytest.approx(start + 0.025)


def test_a_boundary_stops_at_an_accepted_word_and_says_so(visitor):
    held = visitor.find("voice")
    visitor.do("accept", in_time=True)
    visitor.do("step", step=1)
    scene = visitor.do("move", id=visitor.scene["cursor"]["word"], edge="start", time=0.0)
    assert visitor.word("voice").span == held.span
    assert "never cross" in scene["notice"]


def test_a_swept_range_places_the_word(visitor):
    start, end = visitor.find("story").span
    visitor.do("move_to_mark", mark=[start + 0.0123, end - 0.0456])
    assert visitor.word("story").span == (start + 0.0123, end - 0.0456)


def test_an_alternative_is_played_before_it_is_taken(visitor):
    before = visitor.find("little")
    heard = tuple(visitor.do("alternatives")["play"])
    assert heard != before.span == visitor.word("little").span
    visitor.do("accept")
    assert visitor.word("little").span == heard


def test_speech_missing_from_the_text_is_queued_and_can_be_adopted(folder, visit):
    (folder / "once.txt").write_text(examples.TRANSCRIPT.read_text().replace("This voice was made by a computer.", ""))
    visitor = visit(folder)
    visitor.do("row", index=[row[2] for row in visitor.rows].index("untranscribed"))
    visitor.do("adopt", text=visitor.scene["texts"]["adopt"])
    assert visitor.view.annotation.text.startswith("this voice was made by a computer")
    assert not visitor.view.annotation.untranscribed


def test_search_goes_through_the_corpus_and_an_empty_one_lists_the_flags(visitor):
    visitor.find("ships")
    assert [row[1].split()[1] for row in visitor.rows] == ["once", "twice", "twice"]
    assert visitor.do("step_list", step=1)["title"] == "twice"
    visitor.do("flag", text="<b>creak</b>")
    visitor.do("search", text="")
    assert [(row[0], row[2]) for row in visitor.rows] == [("ships", "⚑ <b>creak</b>")]


@pytest.fixture
def theirs(visitor, folder):
    """Another aligner's output folder, with "story" 80 ms shorter at its start, and a tier of phones."""
    ours = visitor.view.annotation
    words = [annotation.Word(w.text, w.start + 0.08 * (w.text == "story"), w.end) for w in ours.words if w.span]
    tier = Tier("phones", (Interval("DH", 0.1, 0.2),))
    (folder / "mfa").mkdir()
    annotation.write(annotation.Annotation(ours.duration, tuple(words), tiers=(tier,)), folder / "mfa/once.TextGrid")
    visitor.state.workspace.scan(now=True)
    visitor.do("show_list", name="files")
    return folder / "mfa/once.TextGrid"


def test_another_aligners_words_are_listed_by_disagreement_and_can_be_taken(visitor, theirs):
    start = visitor.word("story").start
    visitor.do("compare")
    scene = visitor.do("accept")
    assert visitor.rows[0][::2] == ["story", "+80, 0 ms"]
    assert "story" in [word["text"] for word in scene["tiers"]["other"]]
    visitor.do("take_theirs")
    assert visitor.word("story").start == pytest.approx(start + 0.08)


def test_their_file_is_reviewed_and_exported_with_its_tiers_and_is_never_written(visitor, theirs):
    original = theirs.read_bytes()
    visitor.do("row", index=0)
    assert visitor.scene["title"] == "mfa/once.TextGrid"
    visitor.do("rename", text="That")
    visitor.do("export")
    download = visitor.do("accept")["download"]
    exported = annotation.loads(download["content"].encode(), download["name"])
    assert (exported.words[0].text, [tier.name for tier in exported.tiers]) == ("That", ["phones"])
    assert theirs.read_bytes() == original
    visitor.do("compare")
    visitor.do("accept")
    assert visitor.selected == "story"


def test_the_corpus_is_exported_with_a_report_of_who_moved_what(visitor):
    visitor.find("made")
    visitor.do("nudge", seconds=0.025)
    index = visitor.do("export")["menu"]["rows"].index(["ELAN", "corpus, with report"])
    visitor.do("choose", index=index)
    scene = visitor.do("accept")
    archive = zipfile.ZipFile(io.BytesIO(scene["download"]["content"]))
    assert sorted(archive.namelist()) == ["once.eaf", "review-report.csv", "twice.eaf"]
    assert "once,made," in archive.read("review-report.csv").decode()
    assert "25 ms" in scene["menu"]["caption"]


def test_a_changed_transcript_is_noticed_and_the_edit_stays_on_its_word(visitor, folder):
    visitor.find("story")
    visitor.do("nudge", seconds=0.025)
    span = visitor.word("story").span
    (folder / "once.txt").write_text(examples.TRANSCRIPT.read_text().replace(" old", "").replace("This", "Now this"))
    visitor.wait(lambda: visitor.scene.get("warnings"))
    assert (visitor.selected, visitor.word("story").span, visitor.word("Now").text) == ("story", span, "Now")
    visitor.do("set_aside")
    assert visitor.do("accept")["warnings"] == []


def test_a_word_deleted_in_another_tab_leaves_no_other_word_in_the_way_of_the_next_key(visitor, folder, visit):
    other = visit(folder)
    for tab in (visitor, other):
        tab.find("story")
    other.do("delete")
    visitor.do("refresh")
    assert visitor.send("delete")["failure"]["message"] == "No word is selected."
    assert len(visitor.view.annotation.words) == len(other.view.annotation.words)


def test_a_read_only_folder_opens_says_so_and_takes_no_edit_for_saved(visitor, visit):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other users
        folder = Path(name)
        shutil.copy(examples.AUDIO, folder / "talk.flac")
        annotation.write(visitor.view.annotation, folder / "talk.TextGrid")
        annotation.read(folder / "talk.TextGrid")  # loads the reader while the libraries can still be reached
        (folder / "talk.TextGrid").chmod(0o444)
        folder.chmod(0o555)
        os.seteuid(user or 65534)  # root can write anywhere
        try:
            guest = visit(folder)
            scene = guest.send("accept")
        finally:
            os.seteuid(user)
            folder.chmod(0o755)
    assert scene["saved"] == ["bad", "Cannot save"]
    assert "read-only" in scene["warnings"][0][1] and "read-only" in scene["failure"]["message"]
    assert scene["progress"].startswith("0 of")


def test_a_link_out_of_the_folder_is_not_offered(folder, visit):
    (folder / "linked.flac").symlink_to(examples.AUDIO)
    (folder / "linked.txt").write_text("This voice")
    visitor = visit(folder)
    visitor.do("show_list", name="files")
    assert [row[0] for row in visitor.rows] == ["once", "twice"]


def test_accepting_window_after_window_misses_no_word_but_the_flagged(visitor, folder):
    visitor.find("story")
    visitor.do("flag", text="")
    visitor.find("This")
    for _ in range(8):
        visitor.do("accept_window")
    assert "end of the recording" in visitor.scene["notice"]
    assert [entry.word.text for entry in Store(folder).open("once").document.queue()] == ["story"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_any_run_of_keys_is_served_or_refused_in_plain_words_and_no_boundaries_cross(visitor, theirs, folder, seed):
    random = Random(seed)
    keys = [key for key in key_table() if key["command"] in COMMANDS and key["command"] != "explain"]
    for key in random.choices(keys, k=250):
        text = {"text": random.choice(["", "the", "a new 3rd", "語"])} if key["asks"] else {}
        mark = random.choice([None, None, sorted(random.uniform(0, 9) for _ in range(2))])
        scene = visitor.send(key["command"], mark, **key["arguments"], **text)
        assert scene["failure"] is None or scene["failure"]["refusal"], key
        words = visitor.view.annotation.words
        for own in by_speaker(words).values():
            times = [time for index in own for time in words[index].span or ()]
            assert times == sorted(times), key
    assert Store(folder).open(scene["title"]).document.annotation() == visitor.view.annotation
