"""What annotators meet: changed files, other people, restarts. Each goes through the session, as a browser would."""

import csv
import io
import shutil

import numpy as np
import pytest
import soundfile

from alignscope import annotation, speech
from alignscope.annotation.review import STORE_NAME, Store
from alignscope.speech import examples
from alignscope_explorer.state import address
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import Workspace

TEXT = examples.TRANSCRIPT.read_text().replace("old ", "")


@pytest.fixture
def folder(tmp_path):
    """The example as "talk", for the built-in model."""
    (tmp_path / "corpus").mkdir()
    soundfile.write(tmp_path / "corpus/talk.wav", *soundfile.read(examples.AUDIO))
    (tmp_path / "corpus/talk.txt").write_text(TEXT)
    return tmp_path / "corpus"


def texts(visitor):
    return [word.text for word in visitor.view.annotation.words]


def nudged(visitor, text, edge="start"):
    visitor.find(text)
    visitor.do("select", edge=edge)
    visitor.do("nudge", seconds=0.012)
    return visitor.entry.word


def restore_all(visitor):
    while (menu := visitor.do("set_aside")["menu"]) and menu["rows"][0][0] != "Dismiss the notice":
        visitor.do("accept")
    visitor.do("dismiss")


def test_a_word_whose_spelling_is_mended_in_the_text_keeps_its_times(folder, visit):
    (folder / "talk.txt").write_text(TEXT.replace("lighthouse", "lighthows"))
    visitor = visit(folder)
    start = nudged(visitor, "lighthows").start
    (folder / "talk.txt").write_text(TEXT)
    visitor.settle()
    restore_all(visitor)
    assert (texts(visitor), visitor.word("lighthouse").start) == (TEXT.split(), start)


def test_an_edit_follows_its_speech_when_silence_is_put_before_it(visitor, folder):
    start = nudged(visitor, "story").start
    samples, rate = soundfile.read(folder / "talk.wav")
    soundfile.write(folder / "talk.wav", np.r_[np.zeros(round(0.6 * rate)), samples], rate)
    visitor.settle()
    restore_all(visitor)
    assert visitor.word("story").start == pytest.approx(start + 0.6, abs=0.01)
    assert all(word.span for word in visitor.view.annotation.words)


def test_the_menu_says_when_a_time_is_that_of_other_audio(visitor, folder):
    nudged(visitor, "story")
    samples, rate = soundfile.read(folder / "talk.wav")
    soundfile.write(folder / "talk.wav", samples, round(rate * 0.9))
    visitor.settle()
    scene = visitor.do("set_aside")
    assert ["story", "stale"] in [row[:2] for row in scene["menu"]["rows"]] and scene["play"] is None
    words = texts(visitor)
    visitor.do("delete")  # in the menu, it drops an edit and no word
    assert (texts(visitor), len(visitor.do("set_aside")["menu"]["rows"])) == (words, len(scene["menu"]["rows"]) - 1)


def test_a_deleted_word_that_is_respelt_in_the_text_stays_deleted_or_is_listed(visitor, folder):
    for text in "little", "morning":
        visitor.find(text)
        visitor.do("delete")
    (folder / "talk.txt").write_text(TEXT.replace("little", "litle"))
    visitor.settle()
    restore_all(visitor)
    assert texts(visitor) == TEXT.replace("little ", "").replace("morning ", "").split()


def test_a_word_that_another_person_changes_is_theirs_and_the_report_names_them(folder, visit):
    ann, bo = visit(folder, login="ann"), visit(folder, login="bo")
    ann.find("story")
    ann.do("accept", in_time=True)
    bo.do("refresh")
    nudged(bo, "story")
    assert ["By", "bo"] in bo.scene["details"]["facts"]
    bo.find("little")
    bo.do("rename", text="small")
    bo.do("insert", text="old")
    bo.find("morning")
    bo.do("delete")
    bo.do("choose", index=bo.do("export")["menu"]["rows"].index(["Report of moves, CSV", "this file"]))
    rows = list(csv.DictReader(io.StringIO(bo.do("accept")["download"]["content"])))
    assert {"story", "small", "old", "morning"} <= {row["word"] for row in rows if row["by"] == "bo"}


@pytest.mark.parametrize("phone", [None, 1])
def test_a_held_drag_conflicts_with_anothers_nudge_but_not_with_ones_own(folder, visit, phone):
    ann, bo = visit(folder, login="ann"), visit(folder, login="bo")
    ann.find("story")
    taken = {"id": ann.entry.id, "phone": phone, "edge": "start"}
    held = ann.do("select", **taken)
    drag = taken | {"time": held["cursor"]["boundary"] + 0.01, "revision": held["revision"]}
    bo.do("select", **taken)
    theirs = bo.do("nudge", seconds=-0.005)["cursor"]["boundary"]
    ann.do("refresh")  # the page looks for news while the button is down
    scene = ann.send("move", **drag)
    assert "someone else" in scene["failure"]["message"] and scene["cursor"]["boundary"] == theirs
    assert bo.do("undo")["cursor"]["boundary"] == held["cursor"]["boundary"]

    drag["revision"] = ann.do("refresh")["revision"]
    ann.do("nudge", seconds=0.001)
    assert ann.do("move", **drag)["cursor"]["boundary"] == drag["time"]


@pytest.mark.parametrize("how", ["key", "drag"])
def test_a_pause_that_is_opened_stays_open(visitor, how):
    word, following = visitor.find("story"), visitor.word("about")
    assert word.end == following.start
    visitor.do("select", edge="end")
    if how == "key":
        visitor.do("open_pause")
    else:
        visitor.do("move", id=visitor.entry.id, edge="end", time=word.end - 0.02, split=True)
    nudged(visitor, "lighthouse")
    assert (visitor.word("story").end, visitor.word("about").start) == (word.end - 0.02, following.start)


@pytest.mark.parametrize(("selected", "before"), [("voice", False), ("voice", True), ("came", False)])
def test_a_word_goes_into_the_swept_range_wherever_the_selection_is(folder, visit, selected, before):
    (folder / "talk.txt").write_text(TEXT.replace(" keeper,", ""))
    visitor = visit(folder)
    swept = speech.align_recording(folder / "talk.wav", TEXT, model="builtin").annotation.words[15].span
    early = visitor.word("made").span
    visitor.find(selected)
    visitor.do("insert", mark=list(swept), text="keeper", before=before)
    assert (visitor.entry.word.text, visitor.entry.word.span) == ("keeper", swept)
    assert texts(visitor)[14:17] == ["lighthouse", "keeper", "who"]
    assert visitor.word("made").span == early


@pytest.mark.model
def test_the_large_model_offers_the_words_of_untranscribed_speech(folder, visit):
    pytest.importorskip("torch")
    (folder / "talk.txt").write_text(TEXT.replace("This voice was made by a computer.", ""))
    visitor = visit(None, State(view="review", workspace=Workspace(folder, speech.Settings(model="builtin"))))
    scene = visitor.do("row", index=[row[2] for row in visitor.rows].index("untranscribed"))
    offered = visitor.view._answer({"kind": "heard", "stretch": scene["cursor"]["word"]}).result()
    visitor.do("adopt", text=offered)
    assert texts(visitor)[:8] == ["this", "voice", "was", "made", "by", "a", "computer", "It"]
    assert all(word.phones for word in visitor.view.annotation.words)


def test_neighbours_meet_a_word_that_takes_another_aligners_times(visitor, folder):
    ours = visitor.view.annotation
    story = visitor.word("story")
    moved = {story.start: story.start + 0.004, story.end: story.end - 0.004}
    theirs = (annotation.Word(w.text, *(moved.get(time, time) for time in w.span)) for w in ours.words)
    annotation.write(annotation.Annotation(ours.duration, tuple(theirs)), folder / "talk.TextGrid")
    visitor.state.workspace.scan(now=True)
    visitor.do("compare")
    visitor.do("accept")
    visitor.find("story")
    visitor.do("take_theirs")
    assert (visitor.word("little").end, visitor.word("about").start) == visitor.word("story").span != story.span


def test_a_restart_gives_each_person_the_file_and_the_word_in_hand(folder, visit):
    for suffix in ".wav", ".txt":
        shutil.copy(folder / f"talk{suffix}", folder / f"later{suffix}")
    ann, bo = visit(folder, login="ann"), visit(folder, login="bo")
    bo.find("ships")
    bo.do("accept", in_time=True)
    ann.find("story")
    ann.do("step_list", step=1)
    ann.do("step", step=1)
    ann.do("select", edge="end")
    for login, page in ("ann", ann), ("bo", bo):
        again = visit(folder, login=login)
        assert (again.scene["title"], again.scene["cursor"]) == (page.scene["title"], page.scene["cursor"])
    assert (ann.scene["title"], ann.selected, bo.scene["title"], bo.selected) == ("talk", "about", "later", "before")
    assert [path.name for path in folder.iterdir() if path.suffix not in (".wav", ".txt")] == [STORE_NAME]


@pytest.mark.parametrize(("suffix", "damage"), [(".txt", b""), (".wav", b"RIFF"), (".txt", None)])
def test_the_notice_about_a_damaged_file_goes_when_it_is_mended(visitor, folder, suffix, damage, monkeypatch):
    monkeypatch.setattr("alignscope_explorer.state.shelf.RESCAN_SECONDS", 0)
    span, path = nudged(visitor, "story").span, folder / f"talk{suffix}"
    content = path.read_bytes()
    path.unlink() if damage is None else path.write_bytes(damage)
    if damage is not None:
        visitor.wait(lambda: "talk" in visitor.scene["empty"] and "be " in visitor.scene["empty"])
    visitor.settle()
    path.write_bytes(content)
    visitor.wait(lambda: "sound" in visitor.scene)
    assert (visitor.selected, visitor.entry.word.span, visitor.scene["warnings"]) == ("story", span, [])


def test_the_corpus_table_gives_the_fit_sorts_by_it_and_marks_changed_files(folder, visit):
    wrong = "We shall meet on Tuesday at the harbour and bring every basket that your uncle has left us. " * 2
    for name, text in ("untrue", TEXT.replace("little story about the", "big banana")), ("wrong", wrong):
        shutil.copy(folder / "talk.wav", folder / f"{name}.wav")
        (folder / f"{name}.txt").write_text(text)
    visitor = visit(None, State(view="review", workspace=Workspace(folder, speech.Settings(model="builtin"))))
    visitor.do("sort_files", column="Fit")
    assert [row[0] for row in visitor.rows] == ["wrong", "untrue", "talk"]
    assert visitor.rows[2][2] == f"{visitor.view.annotation.fit:.2f}" and visitor.scene["list"]["current"] == 2
    assert visitor.do("sort_files")["list"]["sorted"] == "Doubtful"

    (folder / "untrue.txt").write_text(TEXT)
    visitor.do("show_list", name="files")
    visitor.wait(lambda: visitor.rows[1][0] != "untrue")
    assert (visitor.rows[0][0], visitor.rows[1][0]["mark"]) == ("talk", "changed")
    visitor.do("row", index=1)
    visitor.settle()
    assert visitor.rows[1][::2][:2] == ["untrue", visitor.rows[0][2]]


@pytest.mark.parametrize("changed", [False, True])
def test_an_explored_recording_is_aligned_again_only_if_its_files_changed(folder, visit, monkeypatch, changed):
    runs, align = [], speech.align
    monkeypatch.setattr(speech, "align", lambda *arguments: runs.append(1) or align(*arguments))
    state = State(workspace=Workspace(folder / "talk.wav"))
    address.restore(state, f"recording={state.workspace.name_of('talk.wav')}")
    (folder / "talk.txt").write_text("Now " + TEXT) if changed else None
    state.view = "review"
    assert texts(visit(None, state))[0] == ("Now" if changed else "This")
    assert len(runs) == 1 + changed


def test_a_review_kept_in_memory_has_the_edits_made_since_and_goes_with_its_store(visitor, folder):
    store = visitor.state.workspace.served.store
    first = store.open("talk").document
    assert store.open("talk", "bo").document is first
    nudged(visitor, "story")
    assert store.open("talk").document == Store(folder).open("talk").document != first
    (folder / STORE_NAME).unlink()
    assert store.open("talk") is None


def test_the_queue_quotes_the_built_in_model_on_a_wrong_word_and_not_on_its_spelling_of_right_ones(tmp_path, visit):
    (folder := tmp_path / "swapped").mkdir()
    shutil.copy(examples.AUDIO, folder)
    (folder / examples.AUDIO.with_suffix(".txt").name).write_text(TEXT.replace("ships", "boats"))
    assert [word for word, _, why in visit(folder).scene["list"]["rows"] if why.startswith("heard")] == ["boats"]
