"""What became of each recording of a corpus, and the table and the log that say so."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from alignscope.annotation.table import csv_text
from alignscope.speech.recording import Recording

TABLE_NAME = "alignscope-fit.tsv"  # as a .csv it would be taken for a recording's words
LOG_NAME = "alignscope-errors.log"

State = Literal["aligned", "kept", "failed"]


@dataclass(frozen=True)
class Outcome:
    """What became of one recording. `kept` means that an earlier run's file is still good."""

    recording: Recording
    path: Path
    state: State
    notes: tuple[str, ...] = ()  # for a failure, its cause
    fit: float | None = None
    refused: bool = False  # it failed because its text is not what was said
    traceback: str | None = None  # of an error that nobody foresaw


def worst_first(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Those that were refused, then the rest by their fit, and last those that have none."""
    return sorted(outcomes, key=lambda outcome: (not outcome.refused, outcome.fit is None, outcome.fit or 0.0))


def fit_table(outcomes: Iterable[Outcome]) -> str:
    rows = (
        (
            each.recording.name.encode(errors="backslashreplace").decode(),
            None if each.fit is None else round(each.fit, 3),
            "refused" if each.refused else each.state,
            " ".join(" ".join(each.notes).encode(errors="backslashreplace").decode().split()),
        )
        for each in worst_first(outcomes)
    )
    return csv_text(("recording", "fit", "state", "notes"), rows, delimiter="\t")


def log_traceback(folder: Path, recording: Recording, traceback: str) -> str:
    """Add to the folder's log, and give the sentence that says so. If that fails, the traceback itself."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / LOG_NAME).open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %z} {recording.audio}\n{traceback}\n")
        return f"The traceback is in {folder / LOG_NAME}."
    return traceback
