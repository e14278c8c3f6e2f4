import shutil
from types import SimpleNamespace

import pytest

from alignscope.speech import examples
from alignscope_explorer.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, which holds speech.flac, speech.txt and speech.npz."""
    monkeypatch.setenv("ALIGNSCOPE_CACHE", str(tmp_path / ".cache"))
    monkeypatch.chdir(tmp_path)
    for path in examples.AUDIO, examples.TRANSCRIPT, examples.EMISSIONS:
        shutil.copy(path, tmp_path)
    return tmp_path


@pytest.fixture
def alignscope(capsys):
    """Run a command line in this process. An exception that would show a traceback fails the test."""

    def run(line, *more, code=0):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return SimpleNamespace(out=out, err=err)

    return run
