"""Two annotations of one recording, word beside word: which are partners, and how far each edge has moved."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

import numpy as np

from alignscope.annotation.evaluation.boundaries import match_words
from alignscope.annotation.model import Annotation, Word, by_speaker
from alignscope.annotation.transforms import with_entries


@dataclass(frozen=True, eq=False)
class Side:
    """Single words. An entry of several, such as a subtitle, times only the start of the first and the last end."""

    words: Sequence[Word]  # those within an entry have a share of its time
    edges: np.ndarray  # (n, 2) seconds; NaN where the annotation does not say
    origins: np.ndarray  # (n,) each one's index in the annotation's words

    @classmethod
    def of(cls, annotation: Annotation) -> "Side":
        words, edges = [], []
        origins: list[int] = []
        for index, entry in enumerate(with_entries(annotation, as_tiers=False).words):
            start, end = entry.span or (math.nan, math.nan)
            if len(texts := entry.text.split()) < 2:
                words.append(entry)
                edges.append((start, end))
            else:
                shares = pairwise(np.linspace(start, end, len(texts) + 1).tolist())
                for at, (text, share) in enumerate(zip(texts, shares, strict=True)):
                    timed = replace(entry, start=share[0], end=share[1]) if entry.span else entry
                    words.append(replace(timed, text=text, tokens=(), phones=()))
                    edges.append((math.nan if at else start, end if at == len(texts) - 1 else math.nan))
            origins += [index] * (len(words) - len(origins))
        return cls(words, np.array(edges, float).reshape(-1, 2), np.array(origins, np.int64))

    @property
    def spoken(self) -> np.ndarray:
        return np.array([word.start is not None for word in self.words], bool)


def partners(first: Sequence[Word], second: Sequence[Word]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of an index into each, -1 for no partner, in the second's order; and whether the labels are the same.

    Unspoken words take part. Between two pairs of equal labels, a speaker's other words stand in for each other.
    Pauses and bare punctuation are left out.
    """
    sides = _placed(first), _placed(second)
    equal = match_words(*sides)
    matched = dict(equal), {j: i for i, j in equal}
    named = by_speaker(first).keys() & by_speaker(second).keys()
    gaps: dict[tuple[str | None, int], tuple[list[int], list[int]]] = {}
    for which, (side, known) in enumerate(zip(sides, matched, strict=True)):
        latest: dict[str | None, int] = {}  # each speaker's last matched word, by its index in the second
        for at, word in enumerate(side):
            speaker = word.speaker if word.speaker in named else None
            if at in known:
                latest[speaker] = at if which else known[at]
            elif match_words([word], [word]):
                gaps.setdefault((speaker, latest.get(speaker, -1)), ([], []))[which].append(at)
    rows = [(j, 0, i, j, True) for i, j in equal]
    for (_, after), (left, right) in gaps.items():
        for step, (i, j) in enumerate(_stand_ins(sides, left, right), 1):
            after = max(after, j)
            rows.append((after, step, i, j, False))
    table = np.array(sorted(rows), np.int64).reshape(-1, 5)
    return table[:, 2:4], table[:, 4].astype(bool)


def _placed(words: Sequence[Word]) -> list[Word]:
    """Each unspoken word as a point after the word before it, so that it is matched like the rest."""
    placed, time = [], 0.0
    for word in words:
        placed.append(word if word.span else Word(word.text, time, time, speaker=word.speaker))
        time = placed[-1].end or 0.0
    return placed


def _stand_ins(sides: tuple[list[Word], list[Word]], left: list[int], right: list[int]) -> Iterator[tuple[int, int]]:
    """One for one if the counts agree. Otherwise only words that share most of their time are taken for each other."""
    if len(left) == len(right) or not (left and right):
        yield from zip_longest(left, right, fillvalue=-1)
        return
    at = 0
    for j in right:
        start, end = sides[1][j].span or (0.0, 0.0)
        while at < len(left) and sum(sides[0][left[at]].span or ()) / 2 < start:
            yield left[at], -1
            at += 1
        was = (sides[0][left[at]].span if at < len(left) else None) or (math.inf, math.inf)
        shared = 2 * (min(end, was[1]) - max(start, was[0])) > max(end, was[1]) - min(start, was[0])
        yield left[at] if shared else -1, j
        at += shared
    yield from ((i, -1) for i in left[at:])


def in_words(seconds: float) -> str:
    """Such as "40 ms later" and "1.25 s earlier"."""
    size = f"{abs(seconds):,.2f} s" if abs(seconds) >= 0.9995 else f"{abs(seconds) * 1000:.0f} ms"
    return f"{size} {'later' if seconds > 0 else 'earlier'}"
