"""Cutting the first pass's words into stretches that can be aligned apart."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alignscope.annotation.model import Annotation, Word
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import PAUSE

REACH_SECONDS = 1.0  # how far beyond its first-pass words a stretch goes into a pause
LONGEST_SECONDS = 30.0  # speech with no pause for longer than this is cut between two words
DOUBTED_SECONDS = 1.0  # untranscribed speech that is so short may be part of a word that is drawn out
LEEWAY_SECONDS = 0.2  # how far a word may reach beyond where a trusted first pass put it
SURE = 0.03  # a word of less confidence may belong on the other side of the pause beside it

_DOUBTED = -1
_PAUSE_STEPS = 14  # longer than a stop's closure
_PAUSE_COST = 2  # the most that these steps may cost on average, in the units of the phone scores


class Stretch(NamedTuple):
    words: list[int]  # indices in the annotation
    start: float
    end: float

    @property
    def steps(self) -> slice:
        """Those that lie whole within it."""
        return slice(math.ceil(self.start / STEP_SECONDS - 1e-6), int(self.end / STEP_SECONDS + 1e-6))

    def windows(self, words: Sequence[Word]) -> np.ndarray:
        """(words, 2): the steps of this stretch that keep each word near its place. An estimated one has them all."""
        leeway = np.array([math.inf if word.status == "estimated" else LEEWAY_SECONDS for word in words])
        times = np.array([word.span for word in words]) + leeway[:, None] * (-1, 1)
        return (np.rint(times / STEP_SECONDS).clip(self.steps.start, self.steps.stop) - self.steps.start).astype(
            np.int64
        )


def find_stretches(
    annotation: Annotation, costs: np.ndarray, limits: tuple[float, float], *, doubting: bool = False
) -> Iterator[Stretch]:
    """They end in sure pauses and at other speech. Each holds its words' spans, and no two overlap.

    If the first pass is in doubt, short untranscribed speech may lie within one, and none ends beside an unsure word.
    """
    words: list[int] = []
    start = limits[0]
    unsure = {at for at, word in enumerate(annotation.words) if doubting and (word.confidence or 0) < SURE}
    sounds = [
        (limits[0], limits[0], None),
        *_sounds(annotation, DOUBTED_SECONDS * doubting),
        (limits[1], limits[1], None),
    ]
    for (_, ended, _), (begins, _, word) in pairwise(sounds):
        may_cut = begins - ended > 2 * REACH_SECONDS or ended - start > LONGEST_SECONDS / 2
        if not words or word is None:
            last, first = begins, ended
        elif (may_cut or unsure.isdisjoint((words[-1], word))) and (middle := _pause_in(costs, ended, begins)):
            last = first = middle
        elif ended - start > LONGEST_SECONDS:
            last = first = ended
        else:
            words.append(word)
            continue
        if words := [each for each in words if each != _DOUBTED]:
            yield Stretch(words, start, min(last, ended + REACH_SECONDS))
        words, start = [] if word is None else [word], max(first, begins - REACH_SECONDS)


def _sounds(annotation: Annotation, doubted: float) -> list[tuple[float, float, int | None]]:
    """Start, end and word, in the order of time. Untranscribed speech, and voices that overlap, are no word."""
    spans: list[tuple[float, float, int | None]] = [
        (each.start, each.end, _DOUBTED if each.end - each.start < doubted else None)
        for each in annotation.untranscribed
    ]
    spans += [(*span, at) for at, word in enumerate(annotation.words) if (span := word.span)]
    sounds: list[tuple[float, float, int | None]] = []
    for start, end, word in sorted(spans, key=lambda span: span[:2]):
        if sounds and start < sounds[-1][1]:
            sounds[-1] = sounds[-1][0], max(sounds[-1][1], end), None
        else:
            sounds.append((start, end, word))
    return sounds


def _pause_in(costs: np.ndarray, start: float, end: float) -> float | None:
    """The middle of the surest pause between these times, if there is one."""
    first, last = math.ceil(start / STEP_SECONDS), min(int(end / STEP_SECONDS), len(costs))
    if last - first < _PAUSE_STEPS:
        return None
    totals = np.convolve(costs[first:last, PAUSE], np.ones(_PAUSE_STEPS), "valid")
    surest = np.flatnonzero(totals == totals.min())
    if totals[surest[0]] > _PAUSE_COST * _PAUSE_STEPS:
        return None
    return round((first + int(surest[len(surest) // 2]) + _PAUSE_STEPS // 2) * STEP_SECONDS, 4)
