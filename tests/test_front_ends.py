"""`align`, a corpus run, Explore and Review give the same words for the same files and options."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from alignscope import annotation, speech
from alignscope.annotation.offsets import Offsets
from alignscope.speech import Settings, examples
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
