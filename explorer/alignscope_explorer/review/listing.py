"""The list beside the editor. Rows keep their places as they are reviewed, so Up returns to the last one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from alignscope.annotation.review import Entry, Hit, ReviewProgress
from alignscope.errors import InputError
from alignscope.speech.fit import POOR
from alignscope_explorer.review.labels import difference, reason
from alignscope_explorer.review.open_review import OpenReview
from alignscope_explorer.review.word_index import Id
from alignscope_explorer.state.shelf import Shelf
from alignscope_explorer.state.workspace import Workspace
from alignscope_explorer.ui.text import minutes

ROWS_BEFORE, ROWS_SHOWN = 30, 70
HIT_LIMIT = 200

_CHANGED = "Its audio or text changed since it was aligned. Opening it carries the edits over."
_POOR = "The text is a poor fit to the audio."
# The columns of the corpus table. Each puts first the files that need the most work.
_ORDERS: dict[str, Callable[[ReviewProgress], float] | None] = {
    "File": None,
    "Reviewed": lambda file: file.reviewed / max(file.words, 1),
    "Fit": lambda file: math.inf if file.fit is None else file.fit,
    "Doubtful": lambda file: -file.doubtful,
    "⚑": lambda file: -file.flagged,
}


@dataclass(frozen=True, slots=True)
class Place:
    name: str  # in the workspace
    id: Id | None = None  # None for the file as a whole


class Listing:
    """Places in a fixed order, and the one that was last gone to."""

    name = caption = empty = ""
    columns: tuple[str, ...] = ("Word", "Time", "Why")
    follows_edits = False  # whether the rows still to come are sorted again after an edit

    def __init__(self, desk: Callable[[], OpenReview | None], workspace: Workspace) -> None:
        self._desk, self._workspace = desk, workspace
        self._entries: dict[Place, Entry] = {}  # as last seen, for the files that are not open
        self.places: list[Place] = []
        self.index = -1
        self.refill()

    def find(self) -> list[Place]:
        raise NotImplementedError

    def refill(self) -> None:
        """Look again for the rows after the present one."""
        kept = self.places[: self.index + 1]
        passed = set(kept)
        self.places = kept + [place for place in self.find() if place not in passed]

    def entry(self, place: Place) -> Entry | None:
        desk = self._desk()
        if desk is None or desk.name != place.name:
            return self._entries.get(place)
        if not isinstance(place.id, int) or place.id not in desk.document:
            self._entries.pop(place, None)
            return None
        entry = self._entries[place] = desk.document[place.id]
        return entry

    def exists(self, place: Place) -> bool:
        desk = self._desk()
        return self.entry(place) is not None or (desk is not None and place.id in desk.outline.stretches)

    def following(self, step: int = 1, *, waiting: bool = False) -> int | None:
        """The next row in that direction; with `waiting`, the next that is not reviewed yet."""
        for index in range(self.index + step, len(self.places) if step > 0 else -1, step):
            if self.exists(self.places[index]) and not (waiting and self.is_done(self.places[index])):
                return index
        return None

    def is_done(self, place: Place) -> bool:
        entry = self.entry(place)
        return entry is not None and entry.reviewed

    def cells(self, place: Place) -> list[Any]:
        entry, desk = self.entry(place), self._desk()
        if entry is None:
            assert desk is not None
            stretch = desk.outline.stretches[str(place.id)]
            return [f"“{stretch.heard.lower()}”", minutes(stretch.start), "untranscribed"]
        heard = desk.misheard(entry.word) if desk and desk.name == place.name and not entry.reviewed else ""
        return [entry.word.text, minutes(entry.word.start), reason(entry, heard)]

    def show(self) -> dict[str, Any]:
        """Only the rows near the present one: a queue can hold tens of thousands."""
        first = max(self.index - ROWS_BEFORE, 0) // 10 * 10
        shown = [i for i in range(first, min(first + ROWS_SHOWN, len(self.places))) if self.exists(self.places[i])]
        return {
            "name": self.name,
            "caption": self.caption,
            "empty": self.empty,
            "columns": self.columns,
            "rows": [self.cells(self.places[index]) for index in shown],
            "indices": shown,
            "current": shown.index(self.index) if self.index in shown else None,
        }

    def _label(self, place: Place) -> str:
        rows = (shelf.rows.get(place.name) for shelf in self._workspace.shelves)
        return next((row.label for row in rows if row), place.name)

    def _remember(self, hits: list[Hit]) -> list[Place]:
        found = {Place(hit.name, hit.entry.id): hit.entry for hit in hits}
        self._entries |= found
        return list(found)


class FileQueue(Listing):
    name, caption, empty = "queue", "This file, worst first.", "Every word of this file is reviewed."
    follows_edits = True

    def find(self) -> list[Place]:
        if (desk := self._desk()) is None:
            return []
        words, name = desk.outline.queue(self.index + 1 + HIT_LIMIT), desk.name
        doubtful = sum(entry.doubtful and not entry.word.flagged for entry in words)
        places = [Place(name, entry.id) for entry in words]
        return places[:doubtful] + [Place(name, key) for key in desk.outline.stretches] + places[doubtful:]

    def show(self) -> dict[str, Any]:
        shown = super().show()
        if (desk := self._desk()) and len(desk.outline.speakers) > 1:
            entries = (self.entry(self.places[index]) for index in shown["indices"])
            rows = [
                [*row, (entry and entry.word.speaker) or ""] for row, entry in zip(shown["rows"], entries, strict=True)
            ]
            shown |= {"columns": (*self.columns, "Who"), "rows": rows}
        return shown


class CorpusQueue(Listing):
    name, caption, empty = "corpus", "All aligned files, worst first.", "No word is waiting."
    columns = ("Word", "File", "Why")
    follows_edits = True

    def find(self) -> list[Place]:
        hits = self._workspace.hits(lambda store: store.queue(self.index + 1 + HIT_LIMIT))
        return self._remember(sorted(hits, key=lambda hit: (hit.entry.word.flagged, -hit.entry.priority)))

    def cells(self, place: Place) -> list[Any]:
        word, _, why = super().cells(place)
        return [word, self._label(place), why]


class Matches(Listing):
    name, empty = "search", "Nothing was found."
    columns = ("Word", "Where", "State")

    def __init__(self, desk: Callable[[], OpenReview | None], workspace: Workspace, query: str = "") -> None:
        self.query = query.strip()
        super().__init__(desk, workspace)
        more = "The first " if len(self.places) >= HIT_LIMIT else ""
        self.caption = f"{more}{len(self.places)} {f'found for “{self.query}”' if self.query else 'flagged'}."

    def find(self) -> list[Place]:
        """The open file comes first."""
        places = []
        if desk := self._desk():
            flagged = (entry for entry in desk.document.entries if entry.word.flagged)
            places = [Place(desk.name, e.id) for e in (desk.document.search(self.query) if self.query else flagged)]
        hits = self._workspace.hits(
            lambda store: store.search(self.query, HIT_LIMIT) if self.query else store.flagged(HIT_LIMIT)
        )
        places += self._remember(hits)
        return list(dict.fromkeys(places))

    def cells(self, place: Place) -> list[Any]:
        word, time, why = super().cells(place)
        return [word, f"{time} {self._label(place)}", why]


class Disagreements(Listing):
    name, empty = "compare", "Choose a file to compare with."
    columns = ("Word", "Time", "Other: start, end")

    def find(self) -> list[Place]:
        if (desk := self._desk()) is None or desk.comparison is None:
            return []
        self.caption = f"Against {desk.comparison.name}, largest difference first."
        return [Place(desk.name, word_id) for word_id in desk.comparison.partners]

    def cells(self, place: Place) -> list[Any]:
        desk, entry = self._desk(), self.entry(place)
        assert desk is not None and desk.comparison is not None and entry is not None
        theirs = difference(entry.word, desk.comparison.partners[entry.id])
        return [*super().cells(place)[:2], ("✓ " if entry.reviewed else "") + theirs]


class Files(Listing):
    name, empty = "files", "The folder has no recordings."
    columns = tuple(_ORDERS)
    sorted_by = columns[0]

    def find(self) -> list[Place]:
        self._workspace.scan()
        if self._workspace.is_corpus:
            self._workspace.shelves[0].align_all()
        for shelf in self._workspace.shelves:
            shelf.check_files()
        return [Place(name) for name in self._workspace.reviewable()]

    def sort(self, column: str | None) -> None:
        """By that column, or by the next. A file that could not be aligned fits worst of all."""
        if column is None:
            column = self.columns[(self.columns.index(self.sorted_by) + 1) % len(self.columns)]
        if column not in _ORDERS:
            raise InputError("The corpus table has no such column.")
        progress, order = self._workspace.progress(), _ORDERS[column]

        def rank(place: Place) -> float:
            if order is None:
                return 0.0
            if column == "Fit" and any(place.name in shelf.problems for shelf in self._workspace.shelves):
                return -math.inf
            return order(progress[place.name]) if place.name in progress else math.inf

        self.places, self.sorted_by = sorted(self.find(), key=rank), column

    def exists(self, place: Place) -> bool:
        return True

    def show(self) -> dict[str, Any]:
        self._progress = self._workspace.progress()
        known = [self._progress[place.name] for place in self.places if place.name in self._progress]
        reviewed, words = sum(file.reviewed for file in known), sum(file.words for file in known)
        self.caption = (
            f"{len(known):,} of {len(self.places):,} files aligned, {reviewed:,} of {words:,} words reviewed."
        )
        if changed := sum(len(shelf.changed & shelf.rows.keys()) for shelf in self._workspace.shelves):
            self.caption += f" {changed:,} changed on disk."
        return super().show() | {"sorted": self.sorted_by}

    def cells(self, place: Place) -> list[Any]:
        name, label = place.name, self._label(place)
        shelf = next((shelf for shelf in self._workspace.shelves if name in shelf.rows), None)
        if shelf and (file := self._progress.get(name)):
            title = {"text": label, "mark": "changed", "why": _CHANGED} if name in shelf.changed else label
            return [title, _bar(file), _fit(file), str(file.doubtful or ""), str(file.flagged or "")]
        return [label, _standing(shelf, name)]


def _standing(shelf: Shelf | None, name: str) -> Any:
    """Of a file that has no review."""
    if shelf is None:
        return "gone"
    if (working := shelf.working) and working[0] == name:
        return {"done": working[1], "text": "aligning"}
    return shelf.problems.get(name, "waiting" if shelf.is_offered(name) else "not opened")


def _fit(file: ReviewProgress) -> Any:
    if file.fit is None:
        return ""
    return f"{file.fit:.2f}" if file.fit >= POOR else {"text": "", "mark": f"{file.fit:.2f}", "why": _POOR}


def _bar(file: ReviewProgress) -> dict[str, Any]:
    return {"done": file.reviewed / max(file.words, 1), "text": f"{file.reviewed}/{file.words}"}


LISTINGS = {kind.name: kind for kind in (FileQueue, CorpusQueue, Files, Matches, Disagreements)}
