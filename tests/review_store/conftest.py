from dataclasses import dataclass
from pathlib import Path

import pytest

from alignscope.annotation.review import Store
from review_store.spoken import spoken


@dataclass
class Corpus:
    """A folder with one recording, whose aligner is `spoken`."""

    folder: Path
    delay: float = 0.0

    @property
    def audio(self):
        return self.folder / "talk.wav"

    @property
    def text(self):
        return self.folder / "talk.txt"

    def open(self, author="ann", aligned=None):
        def align():
            return aligned or spoken(self.text.read_text(), self.delay)

        return Store(self.folder).review("talk", align, audio=self.audio, text=self.text, author=author)


@pytest.fixture
def corpus(tmp_path):
    corpus = Corpus(tmp_path / "corpus")
    corpus.folder.mkdir()
    corpus.audio.write_bytes(b"the store only takes the audio's fingerprint")
    corpus.text.write_text("the cat sat _ on the mat _ and the dog ran off")
    return corpus


@pytest.fixture
def review(corpus):
    return corpus.open()
