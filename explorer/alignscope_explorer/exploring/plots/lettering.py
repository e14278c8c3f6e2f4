"""Where labels go along a line, so that none touches another. All lengths are in pixels."""

from bisect import bisect
from collections.abc import Sequence
from unicodedata import east_asian_width

import numpy as np

from alignscope_explorer.state.pooling import runs

LETTER_PIXELS, GAP = 5.9, 4.0
NARROW = frozenset("fijlrtI.,;:!'’ ")
FURTHEST = 16.0
"""How far a label may be pushed from the middle of its box."""


def width_of(text: str) -> float:
    shares = (
        0.55 if c in NARROW else 1.9 if east_asian_width(c) == "W" else 1.3 if c.isupper() or c in "mw" else 1
        for c in text
    )
    return LETTER_PIXELS * sum(shares)


def placed(boxes: np.ndarray, texts: Sequence[str], line: float) -> tuple[np.ndarray, np.ndarray]:
    """Which of the labels of these (left, right) boxes are written, from left to right, and their middles.

    Crowded labels push each other aside. Where that takes one off its box, those of the narrowest boxes are left out.
    """
    halves = (np.array([*map(width_of, texts)]) + GAP) / 2
    middles, widths = boxes.mean(1).clip(halves, line - halves), boxes[:, 1] - boxes[:, 0]
    shown = _with_room(middles, halves * 0.4, widths)
    if len(shown) < 0.85 * len(texts):  # a label that covered several boxes would seem to name them all
        fitting = np.flatnonzero((widths >= 0.9 * halves) | (widths == 0))
        shown = fitting[_with_room(middles[fitting], halves[fitting], widths[fitting])]
        return shown, middles[shown]
    reach = np.minimum(halves + widths / 2, FURTHEST)
    while True:
        pushed = _pushed_apart(middles[shown], halves[shown])
        strays = runs(np.abs(pushed - middles[shown]) > reach[shown])
        if not len(strays):
            return shown, pushed
        crowds = np.add(strays, (-1, 1)).clip(0)
        shown = np.delete(shown, [first + widths[shown[first:stop]].argmin() for first, stop in crowds])


def _with_room(middles: np.ndarray, halves: np.ndarray, widths: np.ndarray) -> np.ndarray:
    shown: list[int] = []
    lefts, rights = (middles - halves).tolist(), (middles + halves).tolist()
    for label in np.argsort(-widths, kind="stable").tolist():
        at = bisect(shown, lefts[label], key=lefts.__getitem__)
        if all(rights[each] <= lefts[label] or rights[label] <= lefts[each] for each in shown[max(at - 1, 0) : at + 1]):
            shown.insert(at, label)
    return np.array(shown, int)


def _pushed_apart(middles: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Halfway between pushing all to the right and pushing all to the left."""
    packed = 2 * np.cumsum(halves) - halves
    slack = middles - packed
    return packed + (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
