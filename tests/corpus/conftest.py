import shutil

import pytest

from alignscope.speech import examples


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def make_corpus(tmp_path):
    """A folder with the example under each of these file names, and its transcript beside it."""

    def make(*names):
        for name in names:
            (path := tmp_path / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(examples.EMISSIONS if path.suffix == ".npz" else examples.AUDIO, path)
            shutil.copy(examples.TRANSCRIPT, path.with_suffix(".txt"))
        return tmp_path / "corpus"

    return make
