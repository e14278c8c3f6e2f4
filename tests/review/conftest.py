import json
import shutil
import time

import pytest
from benchmarks.conversation import made_up, write_call
from benchmarks.review import write_repeated

from alignscope.speech import examples
from alignscope_explorer.review import ReviewView
from alignscope_explorer.state import uploads
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import Workspace


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A corpus of two recordings whose emissions are in the cache: the example, once and twice over."""
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "corpus"
    folder.mkdir()
    for name, copies in (("once", 1), ("twice", 2)):
        write_repeated(
            folder / f"{name}.wav", examples.AUDIO, examples.speech(), examples.TRANSCRIPT.read_text(), copies
        )
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def call(tmp_path):
    """A folder with a conversation of A and B, who each say the example's lines. The built-in model gives it phones."""
    (tmp_path / "calls").mkdir()
    write_call(tmp_path / "calls/call.wav", made_up())
    return tmp_path / "calls"


class Visitor:
    """Sends a view the requests that the browser would, and keeps the last scene."""

    def __init__(self, folder, state=None, login=None):
        self.state = state or State(view="review", workspace=Workspace(folder, visitor=uploads.Visitor(login)))
        self.view = ReviewView(self.state)
        self.scene = {}
        self.settle()

    def settle(self):
        self.wait(lambda: not self.scene["waiting"] and not self.aligning)
        self.send("refresh")

    @property
    def aligning(self):
        return any(shelf._thread for shelf in self.state.workspace.shelves)

    def send(self, command, mark=None, **options):
        request = {"kind": "command", "command": command, "options": options, "range": mark}
        answer = self.view._deliver(self.view._answer(request).result())
        self.scene = json.loads(answer["scene"]) | {"download": answer["download"]}
        return self.scene

    def do(self, command, **options):
        assert self.send(command, **options)["failure"] is None
        return self.scene

    def wait(self, condition):
        deadline = time.monotonic() + 300
        while self.send("refresh") and not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def find(self, text):
        self.do("search", text=text)
        return self.word(text)

    def word(self, text):
        return next(word for word in self.view.annotation.words if word.text.startswith(text))

    @property
    def entry(self):
        return self.view._session.entry

    @property
    def selected(self):
        return self.scene["details"]["text"]

    @property
    def rows(self):
        return self.scene["list"]["rows"]


@pytest.fixture
def visit():
    return Visitor


@pytest.fixture
def visitor(folder):
    """On the recording "once"."""
    return Visitor(folder)
