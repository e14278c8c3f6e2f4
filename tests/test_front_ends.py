"""`align`, a corpus run, Explore and Review give the same words for the same files and options."""

import json
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from alignscope import annotation, speech
from alignscope.annotation.offsets import Offsets
from alignscope.annotation.review import Store
from alignscope.speech import Settings, examples, model_choice
from alignscope.speech.acoustic import model as models
from alignscope.speech.corpus import align_corpus
from alignscope_explorer.cli import main
from alignscope_explorer.review import ReviewView
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import Workspace

OFFSETS = Offsets(0.01, -0.004, 0.02)
CASES = {
    "defaults": ("", Settings()),
    "verbatim": ("--verbatim", Settings(verbatim=True)),
    "the rest": (
        "--channel 1 --language en_IN --romanize --offsets offsets.json",
        Settings(channel=1, language="en_IN", romanize=True, offsets=OFFSETS),
    ),
}


def run(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    assert stop.value.code == 0


def reviewed(state):
    view = ReviewView(state)
    while json.loads(view._answer({"kind": "command", "command": "refresh", "options": {}}).result()["scene"])[
        "waiting"
    ]:
        pass
    return view.annotation


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The second channel is late, so that taking the wrong one shows. The text has a number and another script."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "corpus").mkdir()
    samples, rate = soundfile.read(examples.AUDIO)
    late = np.r_[np.zeros(rate // 100), samples][: len(samples)]
    soundfile.write(folder / "talk.wav", np.column_stack([samples, late / 4]), rate)
    (folder / "talk.txt").write_text(examples.TRANSCRIPT.read_text().replace("story", "стори").replace(" a ", " 8 ", 1))
    OFFSETS.write("offsets.json")
    return folder


@pytest.mark.parametrize(("options", "settings"), CASES.values(), ids=CASES)
def test_every_front_end_gives_the_same_words(folder, options, settings):
    words = speech.align(speech.Catalogue(folder)["talk"], settings).annotation.words
    run(f"align corpus/talk.wav -o one.json {options}")
    run(f"align corpus -o all {options}")
    assert annotation.read("one.json").words == annotation.read("all/talk.json").words == words

    for path in folder, folder / "talk.wav":
        state = State(workspace=Workspace(path, settings))
        state.go("talk", {})
        assert state.annotation.words == reviewed(state).words == words
        state.skip_cost = 1e6  # so dear that nothing moves, but the words now come from the explorer's own search
        assert [word.span for word in state.annotation.words] == [word.span for word in words]


def test_what_align_wrote_is_reviewed_as_it_stands_under_its_own_settings(folder):
    run(f"align corpus -o corpus/aligned {CASES['the rest'][0]}")
    shutil.move(folder, folder := folder.with_name("moved"))
    assert reviewed(State(workspace=Workspace(folder), view="review")) == annotation.read(folder / "aligned/talk.json")
    shelf = Workspace(folder).served
    assert shelf.settings_of(shelf.store.open("aligned/talk.json")).stored() == CASES["the rest"][1].stored() | {
        "model": speech.DEFAULT_MODEL
    }


def test_every_front_end_takes_the_large_model_for_a_poor_fit(folder, monkeypatch):
    pytest.importorskip("transformers")
    monkeypatch.setattr(model_choice, "SAFE_FIT", 2.0)
    shutil.copy(examples.TRANSCRIPT, folder / "talk.txt")
    result = speech.align(speech.Catalogue(folder)["talk"]).annotation
    assert result.model == speech.LARGE_MODEL
    run("align corpus/talk.wav -o one.json")
    run("align corpus -o all")
    state = State(workspace=Workspace(folder))
    state.go("talk", {})
    for other in annotation.read("one.json"), annotation.read("all/talk.json"), state.annotation, reviewed(state):
        assert (other.model, other.words) == (result.model, result.words)


@pytest.mark.parametrize("with_torch", [True, False])
def test_what_the_first_release_made_with_its_default_model_opens_whole(tmp_path, monkeypatch, with_torch):
    """The fixture is frozen: a review with three edits and a corpus run, both of the example, with no model named."""
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    if with_torch:
        pytest.importorskip("transformers")
    else:
        monkeypatch.setitem(sys.modules, "transformers", None)
        monkeypatch.setattr(models, "_loaded", {})
    folder = shutil.copytree(Path(__file__).with_name("first-release"), tmp_path / "corpus")
    shutil.copy(examples.AUDIO, folder / "talk.flac")
    shutil.copy(examples.TRANSCRIPT, folder / "talk.txt")
    stored = Store(folder).open("talk").document.annotation().words
    assert [(word.text, word.note) for word in stored if word.flagged] == [("voice", "breathy")]

    state = State(workspace=Workspace(folder), view="review")
    assert reviewed(state).words == stored
    while state.workspace.served._thread:  # it fetches the scores that edits need
        time.sleep(0.05)
    review = Store(folder).open("talk", "ann")
    assert state.workspace.served.settings_of(review).model == speech.LARGE_MODEL
    assert review.document.annotation().words == stored and all(review.undo() for _ in range(3))

    written = (folder / "aligned/talk.TextGrid").read_bytes()
    assert [each.state for each in align_corpus(folder, folder / "aligned", "textgrid")] == ["kept"]
    assert (folder / "aligned/talk.TextGrid").read_bytes() == written
