"""A review's words as arrays, so that a window, a queue or an overview of hours costs no pass over the words."""

import operator
from collections.abc import Sequence
from itertools import compress, count
from typing import ClassVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from alignscope.annotation import Untranscribed
from alignscope.annotation.review import DOUBTFUL, Document, Entry

Span = tuple[float, float]
Id = int | str
"""A word's id, or the `stretch_id` of untranscribed speech."""

OVERVIEW_COLUMNS = 1000


def stretch_id(stretch: Untranscribed) -> str:
    return f"heard {stretch.start!r}"


class WordIndex:
    _in_use: ClassVar["WeakValueDictionary[int, WordIndex]"] = WeakValueDictionary()

    @classmethod
    def of(cls, document: Document) -> "WordIndex":
        """Pages that open the same review share one."""
        return cls._in_use.get(id(document)) or cls._in_use.setdefault(id(document), cls(document))

    def __init__(self, document: Document, previous: "WordIndex | None" = None) -> None:
        self.document = document
        self._numbers: dict[str | None, int] = dict(previous._numbers) if previous else {}
        self._table: NDArray[np.float64] = self._tabulate(previous)
        starts, ends, reviewed, flagged, self._priorities, self._speakers = self._table.T
        self.reviewed, self._flagged = reviewed > 0, flagged > 0
        self.doubtful = ~self.reviewed & (self._priorities >= DOUBTFUL)
        self.speakers: list[str | None] = []
        """One for each lane, in the order in which they first spoke. An edit never makes lanes change places."""
        self._starts, self._ends = starts.copy(), ends.copy()
        for speaker, number in self._numbers.items():
            (own,) = np.nonzero(self._speakers == number)
            self.speakers += [speaker] * bool(len(own))
            if len(unspoken := own[np.isnan(starts[own])]):
                self._starts[unspoken] = self._ends[unspoken] = self._places(own)[np.isnan(starts[own])]
        self.stretches = {stretch_id(stretch): stretch for stretch in document.untranscribed}

    def _tabulate(self, previous: "WordIndex | None") -> NDArray[np.float64]:
        entries = self.document.entries
        if previous is None:
            return self._rows(entries)
        old, table = previous.document.entries, previous._table
        if len(old) == len(entries):
            changed = list(compress(count(), map(operator.is_not, entries, old)))
            table = table.copy()
            table[changed] = self._rows([entries[index] for index in changed])
            return table
        # Words came or went: those before and after are still the same objects.
        most = min(len(old), len(entries))
        head = next(compress(count(), map(operator.is_not, entries, old)), most)
        tail = min(next(compress(count(), map(operator.is_not, entries[::-1], old[::-1])), most), most - head)
        return np.concatenate([table[:head], self._rows(entries[head : len(entries) - tail]), table[len(old) - tail :]])

    def _rows(self, entries: Sequence[Entry]) -> NDArray[np.float64]:
        words, numbers = [entry.word for entry in entries], self._numbers
        columns = [
            [word.start for word in words],
            [word.end for word in words],
            [entry.reviewed for entry in entries],
            [word.flagged for word in words],
            [word.review_priority or 0.0 for word in words],
            [numbers.setdefault(word.speaker, len(numbers)) for word in words],
        ]
        return np.array(columns, float).T

    def _places(self, own: NDArray[np.intp]) -> NDArray[np.float64]:
        """For each of a speaker's words, where it stands if unspoken: midway between the spoken ones around it.

        In a conversation those may be minutes apart, so it keeps to the nearest words of anyone.
        """
        starts, ends, frame = self._table[:, 0], self._table[:, 1], self.document.frame

        def gaps(chosen: NDArray[np.intp] | slice) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
            before = np.nan_to_num(np.fmax.accumulate(ends[chosen]), nan=frame.start)
            return before, np.nan_to_num(np.fmin.accumulate(starts[chosen][::-1])[::-1], nan=frame.duration)

        before, after = gaps(own)
        return np.clip(np.mean(gaps(slice(None)), axis=0)[own], before, after)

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

    def queue(self, limit: int) -> list[Entry]:
        """The head of `Document.queue`."""
        (waiting,) = np.nonzero(~self.reviewed)
        order = np.lexsort((-self._priorities[waiting], self._flagged[waiting]))
        return [self.document.entries[index] for index in waiting[order[:limit]]]

    def nearest(self, time: float, lane: int | None = None) -> int | None:
        """The id of the word at `time`, or nearest to it: anyone's, or that of one of `speakers`."""
        if not self.document.entries:
            return None
        distances = np.maximum(self._starts - time, time - self._ends)
        if lane is not None:
            distances[self._speakers != self._numbers[self.speakers[lane]]] = np.inf
        return self.document.entries[int(distances.argmin())].id

    def first_beyond(self, time: float) -> Id | None:
        """Of the words and the untranscribed speech that last beyond `time`, that which starts first."""
        (indices,) = np.nonzero(self._ends > time)
        keys: list[Id] = [self.document.entries[indices[self._starts[indices].argmin()]].id] if len(indices) else []
        keys += [key for key, stretch in self.stretches.items() if stretch.end > time]
        return min(keys, key=lambda key: self.span(key)[0], default=None)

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
