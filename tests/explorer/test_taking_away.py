"""The words under the controls, as a download, a command and a review; and the Compare panel."""

import math
import os
import shlex
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from alignscope import annotation
from alignscope.annotation import FORMATS
from alignscope.annotation.review import edits
from alignscope.speech import Settings, align_recording, examples, save_emissions
from alignscope_explorer import SideBySide, State, TakeAway
from alignscope_explorer.cli import main
from alignscope_explorer.exploring.panels.side_by_side import KEPT, NOTHING
from alignscope_explorer.exploring.panels.taking_away import send_to_review
from alignscope_explorer.state import loading
from alignscope_explorer.state.options import PIPELINE
from alignscope_explorer.state.uploads import Visitor
from alignscope_explorer.state.workspace import SPEECH_EXAMPLE, TIE_EXAMPLE, Workspace

TEXT = examples.TRANSCRIPT.read_text(encoding="utf-8")
TALK = "-it's $(touch owned) `talk`"
DIALOGUE = "Q: " + TEXT.replace("computer.", "computer.\nA: ", 1).replace("\n\n", "\n").replace("A: \n", "A: ")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "a folder").mkdir()
    monkeypatch.chdir(tmp_path)
    shutil.copy(examples.AUDIO, folder / f"{TALK}.flac")
    (folder / f"{TALK}.txt").write_text(DIALOGUE, encoding="utf-8")
    shutil.copy(examples.EMISSIONS, folder / "scores.npz")
    return folder


def opened(folder, name, visitor=Visitor(), **controls):  # noqa: B008
    workspace = Workspace(folder, Settings(model="builtin"), visitor)
    state = State(workspace=workspace, recording=loading.by_name(workspace, name, "", lambda _: None))
    state.param.update(**controls)
    assert not state.error
    return state


def downloaded(panel, format="json"):
    saved = []
    panel._saver.save, panel._format.value = lambda *file: saved.append(file), format
    panel.download()
    [(name, content)] = saved
    return annotation.loads(content.encode(), name)


def run_copied(panel, tmp_path):
    """A real shell splits the line, and the command then runs in this process."""
    assert "the same words" in panel._about.pane.object
    script = f"alignscope() {{ printf '%s\\0' \"$@\"; }}; {panel.command.text}"
    arguments = subprocess.run(["sh", "-c", script], capture_output=True, check=True).stdout.split(b"\0")[:-1]
    with pytest.raises(SystemExit) as stop:
        main(list(map(os.fsdecode, arguments)))
    assert stop.value.code == 0 and not (tmp_path / "owned").exists()
    return annotation.read(os.fsdecode(arguments[-1]))


def essence(words):
    return [(word.text, word.span, word.status, word.speaker, word.phones, word.tokens) for word in words.words]


CONTROLS = [
    {},
    {"word_cost": math.inf, "wildcard_cost": math.inf},
    {"word_cost": 0.1 + 0.2, "wildcard_cost": 2.0},
    {"topology": "chain", "skip_cost": 1.0, "rounding": 2.0, "tie_rule": "advance first"},
    {"own_costs": {("word", 2): 0.0, ("token", 30): 0.5}, "own_pins": {0: (3, None)}},
]


@pytest.mark.parametrize("controls", CONTROLS)
@pytest.mark.parametrize("name", [TALK, "scores"])
def test_the_copied_command_gives_the_words_of_the_download(folder, tmp_path, name, controls):
    state = opened(folder, name, **controls)
    words = downloaded(panel := TakeAway(state))
    assert essence(run_copied(panel, tmp_path)) == essence(words)
    step, solution = state.recording.frame_seconds, state.solution
    spikes = {at: round(word.raw_start / step) for at, word in enumerate(words.words) if word.span}
    assert spikes == {at: solution.word_starts[at] for at in spikes}
    assert (
        len(spikes) == len(words.words)
        or math.isfinite(state.word_cost)
        or math.isfinite(state.skip_cost)
        or state.own_costs
    )
    if name == TALK:
        assert words.speakers == ("Q", "A") and any(word.phones for word in words.words)


def test_a_corrected_text_goes_into_the_command_as_text(folder, tmp_path):
    workspace = Workspace(folder, Settings(model="builtin"))
    review = workspace.review(TALK, lambda _: None)
    review.edit(edits.change_text, review.document.entries[1].id, "voice'$HOME`>owned`\"")
    review.edit(edits.place, review.document.entries[0].id, 0.2, 0.45)
    panel = TakeAway(opened(folder, TALK, word_cost=20.0))
    words = downloaded(panel)
    assert "--text" in panel.command.text, panel._about.pane.object
    assert words.speakers == ("Q", "A") and words.words[0].phones
    assert essence(run_copied(panel, tmp_path)) == essence(words)


def test_the_plainest_command_is_offered_and_strangers_see_no_paths(folder):
    assert shlex.split(TakeAway(opened(folder, "scores", **vars(PIPELINE))).command.text) == [
        *("alignscope", "align", str(folder / "scores.npz"), "--output", "./scores.aligned.json")
    ]
    panel = TakeAway(opened(folder, TALK, Visitor(login="ann")))
    assert str(folder) not in panel.command.text and downloaded(panel).audio == f"{TALK}.flac"
    panel = TakeAway(opened(folder, TIE_EXAMPLE))
    assert not panel.command.text and "no file" in panel._about.pane.object and downloaded(panel).words


@pytest.mark.parametrize("name", [TALK, "scores", SPEECH_EXAMPLE])
def test_every_format_is_written_and_read_even_with_tokens_skipped(folder, name):
    state = opened(folder, name, skip_cost=0.5)
    panel = TakeAway(state)
    spoken = [word for word in downloaded(panel).words if word.span]
    assert len(state.solution.skipped) and all(part.start <= part.end for word in spoken for part in word.tokens)
    for format in FORMATS:
        text = " ".join(word.text for word in downloaded(panel, format).words if word.span)
        assert all(word.text in text for word in spoken), format


@pytest.mark.parametrize("line", ["--set speed=2", "--set skip_cost=-1", "--set own_costs=word:999:1"])
def test_a_bad_control_is_refused_and_nothing_is_written(folder, line, capsys):
    with pytest.raises(SystemExit) as stop:
        main(["align", str(folder / "scores.npz"), *line.split(), "-o", "out.json"])
    assert stop.value.code == 1 and capsys.readouterr().err and not (folder.parent / "out.json").exists()


def test_sending_to_review_is_one_edit_that_keeps_what_a_person_did(folder):
    state = opened(folder, TALK, word_cost=math.inf, wildcard_cost=2.0)
    review = state.workspace.review(TALK, lambda _: None)
    review.edit(edits.place, review.document.entries[0].id, 0.01, 0.02)
    before = review.document.annotation()
    send_to_review(state.solution, state.workspace, lambda _: None)
    review.refresh()
    sent, wanted = review.document.annotation(), downloaded(TakeAway(state))
    assert sent.words[0].span == (0.01, 0.02) and essence(sent)[2:] == essence(wanted)[2:] != essence(before)[2:]
    costs = state.workspace.shelf_of(TALK).settings_of(review).costs
    assert (costs.word, costs.wildcard) == (math.inf, 2.0)
    review.undo()
    assert review.document.annotation() == before


def test_sending_to_review_keeps_corrections_of_the_text(folder):
    review = Workspace(folder, Settings(model="builtin")).review(TALK, lambda _: None)
    review.edit(edits.change_text, review.document.entries[1].id, "noise")
    review.edit(edits.delete, review.document.entries[3].id)
    text, state = review.document.annotation().text, opened(folder, TALK, word_cost=math.inf)
    send_to_review(state.solution, state.workspace, lambda _: None)
    review.refresh()
    assert review.document.annotation().text == text and not review.document.set_aside
    assert all(entry.word.span for entry in review.document.entries)


def test_a_kept_alignment_is_compared_as_a_slider_moves_and_a_row_leads_to_its_word(folder):
    state = opened(folder, SPEECH_EXAMPLE)
    panel, kept = SideBySide(state), state.alignment
    panel.keep()
    assert panel._choice.value == KEPT and not panel._table.rows
    state.word_cost = 7
    word = state.recording.words.index(examples.UNSPOKEN_WORD)
    assert panel._table.rows[0][::2] == [examples.UNSPOKEN_WORD, "is dropped"]
    assert panel._table.rows[0][3] == "The cost of dropping it went from off to 36."
    assert np.array_equal(state.overlays["other"].states, kept.states)
    both = state.other_words
    assert both.moved[word] and both.our_moved[word] and np.isnan(both.our_spans[word]).all() and not both.moved[0]
    panel._table.selected = 0
    assert state.word == word and state.viewport[0] < both.spans[word, 0] < state.viewport[1] < state.viewport[0] + 3

    state.param.update(word_cost=math.inf, rounding=32.0)
    assert {row[3].split("he rounding")[1] for row in panel._table.rows} == {" of the scores went from off to 32."}
    panel._choice.value = NOTHING
    assert state.other_words is None and "other" not in state.overlays and not panel._table.rows


def test_the_other_alignment_stays_for_another_text_or_model_and_goes_with_its_recording(folder):
    state = opened(folder, "scores")
    (panel := SideBySide(state)).keep()
    state.open(lambda _: replace(loading.with_text(state.recording, TEXT.replace("story", "tale")), name="scores"))
    assert ["tale", "In the text, “story” became “tale”."] in [row[::3] for row in panel._table.rows]
    state.open(lambda _: loading.tie_example())
    assert (panel._choice.value, panel._table.rows, state.other_words) == (NOTHING, [], None)
    assert KEPT not in panel._choice.options and not state.error


def test_files_beside_it_and_dropped_ones_are_compared_and_a_bad_one_changes_nothing(folder, tmp_path):
    theirs = align_recording(examples.EMISSIONS, TEXT).annotation
    annotation.write(theirs, folder / f"{TALK}.ctm")
    state = opened(folder, TALK)
    panel = SideBySide(state)

    def drop(name, content):
        panel._drop.param.update(filename=name, value=content)
        return {row[3] for row in panel._table.rows}

    panel._choice.value = f"{TALK}.ctm"
    assert "Not known" in {row[3] for row in panel._table.rows} and len(state.overlays["other"].states)
    assert "empty" not in str(drop("<b>.TextGrid", b"nonsense")) and state.error.startswith("<b>.TextGrid")
    assert panel._choice.value == f"{TALK}.ctm" and panel._table.rows
    assert "In the text, “tale” became “story”." in drop("other.txt", TEXT.replace("story", "tale").encode())
    save_emissions(examples.speech(), tmp_path / "large.npz")
    assert any("The model went from" in why for why in drop("large.npz", (tmp_path / "large.npz").read_bytes()))
    assert not state.error and not list(state.workspace.uploads.folder.rglob("*.npz"))
