import shutil
import subprocess
from pathlib import Path

import pytest

from alignscope.annotation import Annotation, Interval, Tier, Untranscribed, Word


@pytest.fixture
def rich():
    """An annotation with something of everything."""
    tokens = (Interval("H", 0.1, 0.25), Interval("I", 0.25, 0.4))
    words = (
        Word("Hi,", 0.1, 0.4, "aligned", 0.98, 0.02, 0.12, 0.36, 0.004, 0.01, tokens),
        Word("dear", status="unspoken"),
        Word("old", status="unspoken"),
        Word('"Zoë"', 0.4, 0.9, "manual", flagged=True, note="is it Chloe?", separator="\n"),
        Word("=1+1", 1.5, 2.0, "estimated", 0.25, 0.9, line=1),
        Word("<b>", 2.125, 2.5, line=1, reading="bee"),
    )
    tiers = (
        Tier("speaker", (Interval("Ann", 0.0, 1.0), Interval("Bob\nagain", 1.5, 4.0))),
        Tier("pitch", (Interval('1"20', 0.3, 0.3),), "point"),
    )
    return Annotation(4.0, words, (Untranscribed(2.75, 3.5, "AND SO ON"),), tiers, "talk.wav", "a/model")


@pytest.fixture
def praat(tmp_path):
    """What Praat itself finds in a TextGrid: its extent, then each tier's name, extent and entries."""
    if shutil.which("praat") is None:
        pytest.skip("needs Praat")

    def listing(path, *, save_binary=""):
        script = Path(__file__).parent / "fixtures" / "list.praat"
        command = ["praat", "--run", "--utf8", "--no-pref-files", f"--pref-dir={tmp_path}", script, path, save_binary]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)
        assert done.returncode == 0, done.stderr
        return [tuple(row.split("¦")) for row in done.stdout.split("¶\n")[:-1]]

    return listing
