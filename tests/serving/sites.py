"""A small corpus and its servers."""

import json
from contextlib import ExitStack

import numpy as np
import soundfile
from benchmarks.browser import free_port, serving

from alignscope.annotation import Annotation, Word, write
from alignscope.annotation.review import Store
from serving.proxy import Proxy

NAME = "talk.TextGrid"


def write_corpus(folder, words=12):
    """A silent recording in which the word w0 fills the first second, and so on. It needs no model."""
    folder.mkdir(exist_ok=True)
    soundfile.write(folder / "talk.wav", np.zeros(8000 * words), 8000)
    write(Annotation(words, tuple(Word(f"w{i}", i, i + 1) for i in range(words))), folder / NAME)
    return folder


def write_people(path, **people):
    path.write_text(json.dumps(people))
    return path


def stored_words(folder):
    return Store(folder).open(NAME).document.annotation().words


class Site(ExitStack):
    """A server that can be restarted, at `url` behind a proxy."""

    def __init__(self, folder, *options, panel):
        super().__init__()
        self.folder, self.port, self._panel = folder, free_port(), panel
        self.proxy = self.enter_context(Proxy(self.port))
        self.url = f"http://127.0.0.1:{self.proxy.port}/{'app' if panel else ''}"
        origin = ["--allow-websocket-origin", f"127.0.0.1:{self.proxy.port}"] if panel else []
        self._options = [*map(str, options), *origin]
        self.start()

    def start(self):
        self.server = self.enter_context(serving(self.folder, port=self.port, panel=self._panel, options=self._options))

    def kill(self):
        self.server.process.kill()
        self.server.process.wait()
