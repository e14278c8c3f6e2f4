"""An edit in the making, and how unreviewed words make way for it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, pairwise
from operator import attrgetter
from typing import Any, Protocol

from alignscope.annotation.model import Annotation, Untranscribed, Word
from alignscope.annotation.review.document import NO_HAND_PHONES, Document, Edge, Entry, Span, timed_neighbour
from alignscope.annotation.review.phones import Phones, labels_of
from alignscope.annotation.transforms import retimed

SHORTEST = 0.001
"""Seconds that a word lasts at least: Praat cannot use an empty interval."""
SQUEEZED = 0.03
"""Seconds left to a word that others push aside, so that it can still be seen and grabbed."""
REACH = 5
"""Unreviewed words on each side of an edit that are re-aligned."""
SLIVER = 0.04
"""Seconds of a gap that is no pause, but the difference between two opinions on one boundary."""
GAVE_WAY = "Something that was set by hand had to give way. It is kept among the edits set aside."


@dataclass(frozen=True)
class Window:
    """Unreviewed words to be aligned between two times that hold."""

    entries: tuple[Entry, ...]
    start: float
    end: float


class Realign(Protocol):
    def __call__(self, window: Window) -> Annotation | None:
        """One word for each entry of the window and the speech left over, or None if it cannot."""

    def phones(self, word: Word, labels: Sequence[str] | None, sample: Sequence[str]) -> Phones | None:
        """As `AlignPhones`, in a file whose phones are written like those of `sample`."""

    def pronounce(self, words: Sequence[Word], sample: Sequence[str]) -> Sequence[Phones | None]:
        """As `phones` with no labels, for many words at once."""


class Draft:
    """A working copy of a document that remembers what was changed."""

    def __init__(self, document: Document, author: str, realign: Realign | None = None) -> None:
        self.document = document
        self.author = author
        self.entries = list(document.entries)
        self.untranscribed = document.untranscribed
        self.changed: dict[int, Entry] = {}
        self.parts: dict[str, Any] = {}  # other fields of the document
        self.focus: int | None = None  # the word to select afterwards
        self.meant: set[int] = set()  # the words that the edit is about; the others only make way
        self.phoned: dict[int, Span] = {}  # for words that an aligner gave phones, the times that it filled
        self._held: frozenset[int] = frozenset()
        self._set_aside: set[int] = set()
        self._realign = realign
        self._ids = count(len(document.entries) + len(document.removed))

    def select(self, word_id: int) -> int:
        """The index of the word that an edit is about, before any was added or removed."""
        self.focus = word_id
        self.meant.add(word_id)
        return self.document.index(word_id)

    def change(self, index: int, **fields: Any) -> None:
        self.meant.add(self.entries[index].id)
        self.put(index, replace(self.entries[index], **fields))

    def put(self, index: int, entry: Entry) -> None:
        self.entries[index] = self.changed[entry.id] = entry

    def change_word(self, index: int, **fields: Any) -> None:
        self.change(index, word=replace(self.entries[index].word, **fields))

    def new_id(self) -> int:
        return next(self._ids)

    def insert(self, index: int, words: Sequence[Word]) -> None:
        if not words:
            return
        if index:
            before = self.entries[index - 1].position
            places = positions_between(before, self._next_position(before, 1), len(words))
        else:
            after = self.entries[0].position if self.entries else None
            places = positions_between(None if after is None else self._next_position(after, -1), after, len(words))
        drift = self.entries[max(index - 1, 0)].drift if self.entries else 0.0
        new = [
            Entry(self.new_id(), *each, text_by=self.author, drift=drift) for each in zip(places, words, strict=True)
        ]
        self.entries[index:index] = new
        self.changed |= {entry.id: entry for entry in new}

    def free_position(self, beside: Fraction, step: int) -> Fraction:
        """One just before (`step` -1) or after (1) another."""
        bound = self._next_position(beside, step)
        return beside + step if bound is None else (beside + bound) / 2

    def _next_position(self, position: Fraction, step: int) -> Fraction | None:
        """The nearest on one side. Those of removed words count: an undo may bring them back."""
        key = attrgetter("position")
        at = bisect_right(self.entries, position, key=key) if step > 0 else bisect_left(self.entries, position, key=key)
        near = [entry.position for entry in (*self.entries[max(at - 1, 0) : at + 1], *self.document.removed)]
        near += [entry.original_position for entry in self.entries if entry.original_position is not None]
        beyond = [other for other in near if (other > position if step > 0 else other < position)]
        return min(beyond, default=None) if step > 0 else max(beyond, default=None)

    def remove(self, index: int) -> None:
        self.change(index, presence="deleted", deleted_by=self.author)
        del self.entries[index]

    def set_aside(self, entry: Entry) -> None:
        """Keep a copy of a word that is about to lose something that was set by hand."""
        if entry.id not in self._set_aside:
            self._set_aside.add(entry.id)
            copy = replace(entry, id=self.new_id(), presence="set aside", successors=(entry.id,))
            self.changed[copy.id] = copy
        self.parts["notice"] = GAVE_WAY

    def align_phones(self, word: Word, labels: Sequence[str] | None) -> Phones | None:
        return self._realign.phones(word, labels, self.document.phone_sample) if self._realign else None

    def pronounce(self, words: Sequence[Word]) -> Sequence[Phones | None]:
        return self._realign.pronounce(words, self.document.phone_sample) if self._realign else [None] * len(words)

    @contextmanager
    def holding(self, word_ids: set[int]) -> Iterator[None]:
        """Meanwhile these words stay where they are, as if they were reviewed."""
        self._held = frozenset(word_ids)
        yield
        self._held = frozenset()

    def _holds(self, entry: Entry) -> bool:
        return entry.reviewed or entry.id in self._held

    def room(self, index: int, push: Span | None = None) -> Span:
        """The times between the neighbours of a word. Unreviewed words make way for a span that pushes."""
        low, high = self.document.frame.start, self.document.frame.duration
        for step in (-1, 1):
            i = timed_neighbour(self.entries, index, step)
            while i is not None and (span := self.entries[i].word.span):
                clear = not push or (span[1] <= push[0] if step < 0 else span[0] >= push[1])
                if clear or self._holds(self.entries[i]):
                    low, high = (span[1], high) if step < 0 else (low, span[0])
                    break
                i = timed_neighbour(self.entries, i, step)
        return low, high

    def settle(self, first: int, stop: int, like: Word | None = None, side: Edge | None = None) -> None:
        """Re-align the unreviewed words in and around `entries[first:stop]`, of their speaker or that of `like`.

        With `side`, only those beyond that edge of one reviewed word.
        """
        speaker = (like or self.entries[first].word).speaker
        spans = [span for entry in self.entries[first:stop] if (span := entry.word.span)]
        left = first if side == "end" else self._reach(first - 1, -1, spans[0][0] if spans else None, speaker)
        right = first if side == "start" else self._reach(stop, 1, spans[-1][1] if spans else None, speaker)
        self._fit(left + 1, right, speaker, self._realign)

    def fit_all(self) -> None:
        """Make every unreviewed word fit between its speaker's reviewed ones."""
        for speaker in {entry.word.speaker for entry in self.entries}:
            self._fit(0, len(self.entries), speaker, None)

    def _reach(self, index: int, step: int, time: float | None, speaker: str | None) -> int:
        """The index of the word that ends the window on one side.

        That is a reviewed word, or one clear of `time`: well clear, or else beyond another speaker's turn.
        """
        clear, turn_ended = 0, False
        while 0 <= index < len(self.entries):
            entry = self.entries[index]
            if entry.word.speaker != speaker:
                turn_ended = True
            elif span := entry.word.span:
                clear += time is None or (span[0] >= time if step > 0 else span[1] <= time)
                if self._holds(entry) or clear > (0 if turn_ended else REACH):
                    break
            index += step
        return index

    def _fit(self, first: int, stop: int, speaker: str | None, realign: Realign | None) -> None:
        """Make a speaker's unreviewed words in `entries[first:stop]` fit between those around them, which hold."""
        frame = self.document.frame
        low = (self.entries[first - 1].word.end if first else None) or frame.start
        run: list[int] = []
        for index in range(first, min(stop + 1, len(self.entries))):
            entry = self.entries[index]
            if entry.word.speaker != speaker:
                continue
            if entry.word.span and (self._holds(entry) or index == stop):
                self._fit_run(run, low, entry.word.span[0], realign)
                run, low = [], entry.word.span[1]
            elif not self._holds(entry):
                run.append(index)
        self._fit_run(run, low, frame.duration, realign)
        spans = sorted(span for e in self.entries[first:stop] if e.id in self.changed and (span := e.word.span))
        self.untranscribed = tuple(rest for stretch in self.untranscribed for rest in _uncovered(stretch, spans))

    def _fit_run(self, run: list[int], low: float, high: float, realign: Realign | None) -> None:
        if not run:
            return
        entries = [self.entries[index] for index in run]
        words = [entry.word for entry in entries]
        if realign and high > low and (proposal := realign(Window(tuple(entries), low, high))):
            words = [self.adopted(entry, word) for entry, word in zip(entries, proposal.words, strict=True)]
            words = _without_slivers(entries, words, low, high)
            if words[0].speaker is None:  # in a conversation, what one speaker's words leave over is another's
                outside = [stretch for stretch in self.untranscribed if stretch.end <= low or stretch.start >= high]
                self.untranscribed = tuple(sorted([*outside, *proposal.untranscribed], key=lambda heard: heard.start))
        for index, entry, word in zip(run, entries, _squeeze(entries, words, low, high), strict=True):
            if word != entry.word:
                self.put(index, self._given_way(entry, word))

    def adopted(self, entry: Entry, aligned: Word) -> Word:
        """As `adopt_times`, and the phones are not aligned a second time."""
        word = adopt_times(entry, aligned)
        if aligned.span and aligned.phones and aligned.phones != entry.word.phones and not entry.phones_by_hand:
            if word.span == entry.word.span and labels_of(word) == labels_of(entry.word):
                word = replace(word, phones=entry.word.phones)
            self.phoned[entry.id] = aligned.span
        return word

    def _given_way(self, entry: Entry, word: Word) -> Entry:
        start_by = entry.start_by if word.start == entry.word.start else None
        end_by = entry.end_by if word.end == entry.word.end else None
        if (start_by, end_by) != (entry.start_by, entry.end_by) or (entry.phones_by and not word.phones):
            self.set_aside(entry)
        return replace(entry, word=word, start_by=start_by, end_by=end_by, **({} if word.phones else NO_HAND_PHONES))


def positions_between(before: Fraction | None, after: Fraction | None, n: int) -> list[Fraction]:
    low = before if before is not None else (after or Fraction(0)) - n - 1
    high = after if after is not None else low + n + 1
    return [low + (high - low) * Fraction(i + 1, n + 1) for i in range(n)]


def said_like(word: Word, other: Word) -> Word:
    """The word, as part of another's utterance."""
    return replace(word, speaker=other.speaker, utterance=other.utterance)


def adopt_times(entry: Entry, aligned: Word) -> Word:
    """An aligner's word, with what people said of it: its text, flag, pins and phones, and that it was spoken."""
    old = entry.word
    if not aligned.span and entry.vouched_for:
        return old
    word = replace(aligned, text=old.text, line=old.line, separator=old.separator, flagged=old.flagged, note=old.note)
    word = said_like(word, old)
    if word.span and old.phones and (entry.phones_by or not word.phones):  # or their model is not at hand
        word = replace(word, phones=retimed(old, *word.span).phones)
    if word.span and old.span and (entry.start_by or entry.end_by):
        start = old.span[0] if entry.start_by else min(word.span[0], old.span[1] - SHORTEST)
        return retimed(word, start, old.span[1] if entry.end_by else max(word.span[1], start + SHORTEST))
    return word


def unspoken(word: Word) -> Word:
    times: dict[str, Any] = dict.fromkeys(("start", "end", "raw_start", "raw_end", "start_spread", "end_spread"))
    return replace(word, status="unspoken", tokens=(), phones=(), **times)


def _without_slivers(entries: Sequence[Entry], words: list[Word], low: float, high: float) -> list[Word]:
    """An aligner works in frames, so it stops a little short of the ends of its window."""
    timed = [at for at, word in enumerate(words) if word.span]
    for at in timed[:1]:
        start, end = words[at].span or (low, high)
        if start != entries[at].word.start and low < start < low + SLIVER:
            words[at] = retimed(words[at], low, end)
    for at in timed[-1:]:
        start, end = words[at].span or (low, high)
        if end != entries[at].word.end and high - SLIVER < end < high:
            words[at] = retimed(words[at], start, high)
    return words


def _squeeze(entries: Sequence[Entry], words: Sequence[Word], low: float, high: float) -> list[Word]:
    """The words, moved just enough to lie in order between two times. Pinned edges hold if that is possible."""
    timed = [(entry, word.span) for entry, word in zip(entries, words, strict=True) if word.span]
    if not timed:
        return list(words)
    share = (high - low) / len(timed)
    if share < SHORTEST * 0.999:  # reviewed words leave no room: show that at the top of the queue
        return [replace(unspoken(word), review_priority=1.0) if word.span else word for word in words]
    times = [low, *(time for _, span in timed for time in span), high]
    pinned = [True, *(by is not None for entry, _ in timed for by in (entry.start_by, entry.end_by)), True]
    gaps = [gap for _, (start, end) in timed for gap in (0.0, min(max(end - start, SHORTEST), SQUEEZED, share))] + [0.0]
    fitted = _ordered(times, pinned, gaps)
    if any(b < a or b - a < min(gap, SHORTEST) / 2 for (a, b), gap in zip(pairwise(fitted), gaps, strict=True)):
        fitted = _ordered(times, [True, *[False] * (len(times) - 2), True], gaps)
    edges = iter(max(time, low) for time in fitted[1:-1])
    return [_displaced(word, next(edges), next(edges)) if word.span else word for word in words]


def _ordered(times: list[float], pinned: list[bool], gaps: list[float]) -> list[float]:
    """Push times right, then left, until each follows the one before by its gap."""
    times = list(times)
    slack = 1e-9  # a gap that is the word's own length must not move it by a rounding error
    for i in range(1, len(times)):
        if not pinned[i] and times[i] < times[i - 1] + max(gaps[i - 1] - slack, 0):
            times[i] = times[i - 1] + gaps[i - 1]
    for i in reversed(range(len(times) - 1)):
        if not pinned[i] and times[i] > times[i + 1] - max(gaps[i] - slack, 0):
            times[i] = times[i + 1] - gaps[i]
    return times


def _displaced(word: Word, start: float, end: float) -> Word:
    """A word pushed clear of where it was heard has only a guess for its times."""
    if word.span and (start >= word.span[1] or end <= word.span[0]):
        return replace(retimed(word, start, end), status="estimated", review_priority=1.0)
    return retimed(word, start, end)


def _uncovered(stretch: Untranscribed, spans: Sequence[Span]) -> list[Untranscribed]:
    """What is left of a stretch of untranscribed speech once words cover part of it."""
    inside = [(start, end) for start, end in spans if start < stretch.end and end > stretch.start]
    if not inside:
        return [stretch]
    edges = [stretch.start, *(time for span in inside for time in span), stretch.end]
    pieces = zip(edges[::2], edges[1::2], strict=True)
    start, end = max(pieces, key=lambda piece: piece[1] - piece[0])
    return [replace(stretch, start=start, end=end)] if end - start > 0.1 else []
