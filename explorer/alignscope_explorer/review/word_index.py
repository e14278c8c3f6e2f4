"""A review's words as arrays, so that a window or an overview of hours costs no pass over the words."""

import operator
from itertools import compress, count

import numpy as np
from numpy.typing import NDArray

from alignscope.annotation import Untranscribed
from alignscope.annotation.review import Document, Entry

Span = tuple[float, float]
Id = int | str
"""A word's id, or the `stretch_id` of untranscribed speech."""

OVERVIEW_COLUMNS = 1000


def stretch_id(stretch: Untranscribed) -> str:
    return f"heard {stretch.start!r}"


def _row(entry: Entry) -> tuple[float, ...]:
    return (*(entry.word.span or (np.nan, np.nan)), entry.reviewed, entry.doubtful, hash(entry.word.speaker) % 2**32)


class WordIndex:
    def __init__(self, document: Document, previous: "WordIndex | None" = None) -> None:
        self.document = document
        entries = document.entries
        self._table: NDArray[np.float64]
        if previous is not None and len(previous.document.entries) == len(entries):
            self._table = previous._table.copy()
            for index in compress(count(), map(operator.is_not, entries, previous.document.entries)):
                self._table[index] = _row(entries[index])
        else:
            self._table = np.array([_row(entry) for entry in entries], float).reshape(-1, 5)
        starts, ends, reviewed, doubtful, speakers = self._table.T
        self.reviewed, self.doubtful = reviewed > 0, doubtful > 0
        firsts = np.sort(np.unique(speakers, return_index=True)[1])
        self.speakers = [entries[index].word.speaker for index in firsts]
        """One for each lane, in the order in which they first speak."""
        # An unspoken word stands midway between its spoken neighbours.
        spoken = ~np.isnan(starts)
        before = np.nan_to_num(np.fmax.accumulate(ends), nan=document.frame.start)
        after = np.nan_to_num(np.fmin.accumulate(starts[::-1])[::-1], nan=document.frame.duration)
        places = (before + after) / 2
        self._starts, self._ends = np.where(spoken, starts, places), np.where(spoken, ends, places)
        self.stretches = {stretch_id(stretch): stretch for stretch in document.untranscribed}

    def __contains__(self, key: Id | None) -> bool:
        return key in self.stretches if isinstance(key, str) else key is not None and key in self.document

    def span(self, key: Id) -> Span:
        if isinstance(key, str):
            return self.stretches[key].start, self.stretches[key].end
        index = self.document.index(key)
        return float(self._starts[index]), float(self._ends[index])

    def within(self, span: Span) -> list[Entry]:
        (indices,) = np.nonzero((self._ends >= span[0]) & (self._starts <= span[1]))
        return [self.document.entries[index] for index in indices]

    def nearest(self, time: float) -> int | None:
        """The id of the word at `time`, or nearest to it."""
        if not self.document.entries:
            return None
        return self.document.entries[int(np.maximum(self._starts - time, time - self._ends).argmin())].id

    def neighbour(self, key: Id, step: int) -> Id | None:
        """The word or the untranscribed stretch that follows (`step` 1) or precedes (-1)."""
        here = sum(self.span(key)) / 2
        if isinstance(key, str):
            index = int(np.count_nonzero(self._starts + self._ends < 2 * here)) - (step < 0)
        else:
            index = self.document.index(key) + step
        words: list[Id] = [self.document.entries[index].id] if 0 <= index < len(self._table) else []
        beyond = [other for other in self.stretches if (sum(self.span(other)) / 2 - here) * step > 0]
        return min([*words, *beyond], key=lambda other: step * sum(self.span(other)), default=None)

    def overview(self, duration: float) -> dict[str, list[list[float]]]:
        """The stretches of the recording that hold doubtful words, and those that hold reviewed ones."""
        width = duration / OVERVIEW_COLUMNS

        def stretches(chosen: NDArray[np.bool_]) -> list[list[float]]:
            first, last = (np.clip(t[chosen] // width, 0, OVERVIEW_COLUMNS - 1) for t in (self._starts, self._ends))
            opened = np.bincount(first.astype(int), minlength=OVERVIEW_COLUMNS + 1)
            closed = np.bincount(last.astype(int) + 1, minlength=OVERVIEW_COLUMNS + 1)
            (edges,) = np.nonzero(np.diff(np.cumsum(opened - closed) > 0, prepend=False))
            return (edges * width).round(3).reshape(-1, 2).tolist()

        return {"doubt": stretches(self.doubtful), "accepted": stretches(self.reviewed)}
