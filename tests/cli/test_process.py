"""What can be seen only from outside the process."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from alignscope.annotation import Annotation, Word, read, write

COMMAND = [sys.executable, "-m", "alignscope_explorer.cli"]


@pytest.mark.parametrize("command", ["", "align", "serve"])
def test_help_imports_nothing_heavy(command):
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], *command.split(), "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "Usage:" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "numba", "panel", "param", "torch", "alignscope.annotation"}


def test_any_word_can_be_printed_in_an_ascii_locale():
    write(Annotation(2.0, (Word("café", 0.0, 1.0),)), "a.json")
    write(Annotation(2.0, (Word("café", 0.5, 1.0),)), "b.json")
    options = {"capture_output": True, "check": True, "env": {**os.environ, "PYTHONIOENCODING": "ascii"}}
    assert b"250.0 ms" in subprocess.run([*COMMAND, "evaluate", "a.json", "b.json"], **options).stdout
    assert "café".encode() in subprocess.run([*COMMAND, "convert", "a.json", "-f", "srt"], **options).stdout


def test_ctrl_c_leaves_only_whole_files_and_a_rerun_finishes(alignscope):
    Path("corpus").mkdir()
    for number in range(100):
        shutil.copy("speech.npz", f"corpus/{number}.npz")
    with subprocess.Popen([*COMMAND, "align", "corpus", "-o", "out"], stderr=subprocess.PIPE, text=True) as job:
        while job.poll() is None and not list(Path("out").glob("[0-9]*.json")):
            time.sleep(0.005)
        job.send_signal(signal.SIGINT)
        said = job.communicate(timeout=60)[1]
    assert (job.returncode, "Traceback" in said) == (130, False)
    written = [path for path in Path("out").iterdir() if path.name != ".alignscope-progress.jsonl"]
    assert 0 < len(written) < 100 and all(read(path).words for path in written)
    assert f"{len(written)} up to date" in alignscope("align corpus -o out").err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_compiled_code_and_removes_the_file_being_written(number):
    script = """
import hashlib
from alignscope.files import atomic_path
from alignscope_explorer.cli.terminal import interruptible

@interruptible
def command():
    with atomic_path("out/a.json") as partial:
        partial.write_text("half")
        print(flush=True)
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # many minutes in one call
command()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as job:
        try:
            job.stdout.readline()
            job.send_signal(number)
            assert job.wait(timeout=30) == 128 + number
        finally:
            job.kill()
    assert list(Path("out").iterdir()) == []
