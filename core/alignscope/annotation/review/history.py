"""The edits of one review as the store lists them, and which of them an author may undo or redo."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from alignscope.annotation.review.store.rows import Patch

ALIGNER = ""
"""The author of a new alignment. It is in the history, but undo passes over it: the files would still have changed."""

_STANDS = "state IN ('done', 'overtaken')"


class Step(NamedTuple):
    id: int
    author: str
    label: str
    focus: int | None
    before: Patch
    after: Patch


@dataclass(frozen=True)
class History:
    """One author's view of it, within one transaction."""

    db: sqlite3.Connection
    review: int
    author: str

    def add(self, author: str, label: str, focus: int | None, before: Patch, after: Patch) -> None:
        self.db.execute(
            "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, 'done', NULL, ?, ?)",
            (self.review, author, now(), label, focus, before.dumps(), after.dumps()),
        )

    def end_redo(self) -> None:
        query = "UPDATE edits SET state = 'abandoned' WHERE review = ? AND state = 'undone' AND undone_by = ?"
        self.db.execute(query, (self.review, self.author))

    def label(self, *, undo: bool) -> str | None:
        """That of what an undo or a redo would take."""
        query = f"SELECT label FROM edits WHERE review = ? AND {_next(undo)}"
        return next((label for (label,) in self.db.execute(query, (self.review, self.author))), None)

    def next(self, *, undo: bool) -> Step | None:
        return next(self._steps(_next(undo), self.author), None)

    def first_to_change(self, word_ids: set[int], after: Step) -> Step | None:
        """Of the later edits that still stand and that this author cannot undo first."""
        which = f"{_STANDS} AND id > ? AND author != ? AND (author != ? OR state = 'overtaken') ORDER BY id"
        later = self._steps(which, after.id, ALIGNER, self.author) if word_ids else ()
        return next((step for step in later if not word_ids.isdisjoint(step.after.ids)), None)

    def undone(self, step: Step) -> None:
        self._mark(step, "undone", self.author)
        # The edits that this one stood in the way of, or may have, can be undone again.
        self.db.execute(
            "UPDATE edits SET state = 'done', undone_by = NULL WHERE review = ? AND state = 'overtaken' "
            "AND (undone_by = ? OR (undone_by IS NULL AND author != ?))",
            (self.review, str(step.id), self.author),
        )

    def redone(self, step: Step, before: Patch, after: Patch) -> None:
        """It is now the latest edit, and is recorded as it came out this time."""
        self.amend(step, before, after)
        self._mark(step, "done", None)
        self.db.execute("UPDATE edits SET id = (SELECT max(id) + 1 FROM edits) WHERE id = ?", (step.id,))

    def pass_over(self, step: Step, obstacle: Step | None, *, undo: bool) -> None:
        self._mark(step, "overtaken" if undo else "abandoned", str(obstacle.id) if obstacle and undo else None)

    def amend(self, step: Step, before: Patch, after: Patch) -> None:
        self.db.execute("UPDATE edits SET before = ?, after = ? WHERE id = ?", (before.dumps(), after.dumps(), step.id))

    def typists(self) -> dict[int, str]:
        return {
            new.id: step.author
            for step in self._steps(f"{_STANDS} AND author != ? ORDER BY id", ALIGNER)
            for old, new in zip(step.before.entries, step.after.entries, strict=True)
            if (old.word.text, old.presence) != (new.word.text, new.presence)
        }

    def _mark(self, step: Step, state: str, by: str | None) -> None:
        self.db.execute("UPDATE edits SET state = ?, undone_by = ? WHERE id = ?", (state, by, step.id))

    def _steps(self, which: str, *values: object) -> Iterator[Step]:
        query = f"SELECT id, author, label, focus, before, after FROM edits WHERE review = ? AND {which}"
        for number, author, label, focus, before, after in self.db.execute(query, (self.review, *values)).fetchall():
            yield Step(number, author, label, focus, Patch.loads(before), Patch.loads(after))


def _next(undo: bool) -> str:
    if undo:
        return "state = 'done' AND author = ? ORDER BY id DESC LIMIT 1"
    return "state = 'undone' AND undone_by = ? ORDER BY id LIMIT 1"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
