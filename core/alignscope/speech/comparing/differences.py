"""The words that two alignments of one recording place differently, worst first."""

import math
import os
from dataclasses import dataclass, field, replace

import numpy as np

from alignscope import annotation
from alignscope.annotation.evaluation.moves import Side, in_words, partners
from alignscope.annotation.model import Annotation, Word
from alignscope.errors import InputError
from alignscope.files import StrPath
from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.comparing.causes import Causes, Kind
from alignscope.speech.text.script import read_script
from alignscope.speech.text.words import split_words

Timed = AlignedRecording | Annotation | StrPath

_SAMPLED = 200  # entries of a file


@dataclass(frozen=True, slots=True)
class Move:
    """A word in the first alignment and in the second. A side that lacks it has None."""

    first: Word | None
    second: Word | None
    first_index: int | None  # in the annotation's words
    second_index: int | None
    start_shift: float | None  # seconds, the second minus the first; None unless both time that edge
    end_shift: float | None
    seconds: float  # the larger shift, in size; infinite if it is spoken in only one
    cause: Kind
    reason: str  # a sentence; empty if the cause is unknown

    @property
    def text(self) -> str:
        return next(word.text for word in (self.second, self.first) if word)

    @property
    def span(self) -> tuple[float, float] | None:
        """The seconds that it covers in either."""
        times = [time for word in (self.first, self.second) if word for time in word.span or ()]
        return (min(times), max(times)) if times else None

    @property
    def change(self) -> str:
        """Such as "starts 40 ms later" and "is dropped"."""
        if not (self.first and self.second):
            return "is new" if self.second else "is gone"
        if math.isinf(self.seconds):
            return "is kept" if self.second.span else "is dropped"
        shifts = ("starts", self.start_shift), ("ends", self.end_shift)
        phrases = [f"{edge} {in_words(shift)}" for edge, shift in shifts if shift and abs(shift) > 0.0005]
        return " and ".join(phrases) or "stays"

    def __str__(self) -> str:
        return f"“{self.text}” {self.change}. {self.reason}".strip()


@dataclass(frozen=True, repr=False)
class Differences:
    """What changed from one alignment to another. It is false if nothing did.

    Attributes:
        moved: The words that both have and place differently, worst first. Those spoken in only one lead.
        edited: The words that only one has, or that are written differently, in order, whether they moved or not.
        shared: How many words have the same label in both.
    """

    moved: tuple[Move, ...]
    edited: tuple[Move, ...]
    shared: int
    sides: tuple[Side, Side] = field(compare=False)
    pairs: np.ndarray = field(compare=False)  # (n, 2): an index into each side's words, or -1
    has_moved: np.ndarray = field(compare=False)  # (n,)

    def __bool__(self) -> bool:
        return bool(self.moved or self.edited)

    def __str__(self) -> str:
        paired = np.count_nonzero((self.pairs >= 0).all(axis=1))
        moves = f"{len(self.moved):,} of {paired:,} words moved" if self.moved else "No word moved"
        edits = f"; {len(self.edited):,} {'differs' if len(self.edited) == 1 else 'differ'} in the text"
        doubt = " Most words differ: is it the same recording?" * (len(self.pairs) > 4 * max(self.shared, 1))
        return f"{moves}{edits * bool(self.edited)}.{doubt}"

    def __repr__(self) -> str:
        return f"Differences({str(self)!r})"


def differences(first: Timed, second: Timed, tolerance: float) -> Differences:
    if not tolerance >= 0:
        raise InputError(f"tolerance must be 0 or more seconds, not {tolerance!r}.")
    results = _opened(first), _opened(second)
    old, new = (Side.of(each if isinstance(each, Annotation) else each.annotation) for each in results)
    pairs, same = partners(old.words, new.words)
    both = (pairs >= 0).all(axis=1)
    i, j = pairs[both].T
    shifts, seconds = np.full((len(pairs), 2), np.nan), np.zeros(len(pairs))
    shifts[both] = (new.edges[j] - old.edges[i]).round(6)
    seconds[both] = np.where(old.spoken[i] == new.spoken[j], np.nan_to_num(np.abs(shifts[both])).max(axis=1), np.inf)
    moved = seconds > tolerance
    # Many formats and aligners leave out what was not spoken, which is no difference.
    for at, side in enumerate((old, new)):
        alone = np.flatnonzero(~both & (pairs[:, at] >= 0))
        same[alone] = ~side.spoken[pairs[alone, at]] & isinstance(results[1 - at], Annotation)
    causes = Causes(results, (old, new), pairs, same, moved)()

    def move(row: int) -> Move:
        found = [
            (side.words[at], int(side.origins[at])) if at >= 0 else (None, None)
            for side, at in zip((old, new), pairs[row].tolist(), strict=True)
        ]
        start, end = (None if math.isnan(shift) else shift for shift in shifts[row].tolist())
        (was, i), (now, j) = found
        return Move(was, now, i, j, start, end, float(seconds[row]), *causes[row])

    worst = np.argsort(-seconds, kind="stable")[: np.count_nonzero(moved)]
    listed = (tuple(map(move, rows.tolist())) for rows in (worst, np.flatnonzero(~same)))
    return Differences(next(listed), next(listed), int(np.count_nonzero(same & both)), (old, new), pairs, moved)


def read_times(path: StrPath) -> Annotation:
    """A file's words. One that times only utterances is read as a transcript is, with every speaker and no labels."""
    found = annotation.read(path)
    entries = [each.text for each in found.words or found.utterances]
    sample = entries[:: len(entries) // _SAMPLED + 1]
    if found.model or 2 * sum(len(split_words(text)) > 1 for text in sample) <= len(sample):
        return found
    utterances = (
        replace(each, text=" ".join(word.text for word in split_words(each.text)))
        for each in read_script(path).utterances
    )
    return replace(found, words=(), utterances=tuple(utterances))


def _opened(given: Timed) -> Annotation | AlignedRecording:
    if isinstance(given, str | os.PathLike):
        return read_times(given)
    if isinstance(given, Annotation | AlignedRecording):
        return given
    raise InputError(
        "compare takes two Alignments, or else two of: a result of align_recording, an Annotation, a file. "
        f"It cannot set {type(given).__name__} beside words."
    )
