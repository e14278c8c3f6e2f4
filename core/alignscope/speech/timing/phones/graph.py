"""A few words as a topology over phone states: each word in any of its pronunciations, with or without a pause after.

    pause ─┬─ DH DH DH AH AH AH ─┬─ (pause) ─ K K K AE AE AE T T T ─ (pause)
           └─ DH DH DH IY IY IY ─┘

The trellis's tokens are the words. A phone may leave out its middle state, so it lasts 20 ms at least.
At a price, a word may be left out, and other speech may lie between two. Never both in one place: a word that was only
said in an odd way would be lost.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, N_STATES, PAUSE, STATES_PER_PHONE, unstressed
from alignscope.speech.text.lexicon.cmudict import Pronunciation
from alignscope.speech.text.lexicon.user_dictionary import NOISE

ANY_SOUND = N_STATES  # a column after the model's own, which every phone outside its set reads
PAUSE_COST = 4.0  # nats
HASTE_COST = 12.0

_Move = tuple[int, int, float]  # source, target, cost


class Segment(NamedTuple):
    """A phone, a pause, or other speech."""

    word: int  # -1 if it is of none
    phone: str


SILENT, OTHER_SPEECH = Segment(-1, ""), Segment(-1, NOISE)


class Prices(NamedTuple):
    """In nats. Infinity forbids."""

    skips: Sequence[float]  # for each word
    other_speech: Sequence[float]  # before each word, and after the last
    other_step: float = 0.0


class PhoneGraph:
    def __init__(self, words: Sequence[Sequence[Pronunciation]], prices: Prices | None = None) -> None:
        self._prices = prices or Prices([math.inf] * len(words), [math.inf] * (len(words) + 1))
        self._segments: list[Segment] = []
        self._states: list[tuple[int, int, int]] = []  # progress, column, index in `_segments`
        self._moves: list[_Move] = []
        pause = self._add(SILENT, 0, [PAUSE], [])
        exits, others = [pause], self._other_speech(0, [pause], 0.0)
        skipping: list[tuple[int, float]] = []
        for word, pronunciations in enumerate(words):
            entries = [(state, 0.0) for state in exits + others] + skipping
            ends = [self._spelled(word, pronunciation, entries) for pronunciation in pronunciations]
            price = self._prices.skips[word]
            skipping = [(state, price) for state in exits if price < math.inf]
            cost = PAUSE_COST if word + 1 < len(words) else 0.0
            exits = [*ends, self._add(SILENT, word + 1, [PAUSE], [(end, cost) for end in ends])]
            others = self._other_speech(word + 1, exits, cost)
        finals = [*exits, *others, *([self._add(SILENT, len(words), [PAUSE], skipping)] if skipping else [])]
        progress, columns, self._segment_of = np.array(self._states).T
        source, target, costs = map(np.array, zip(*self._moves, strict=True))
        kinds = np.array([segment.word + 1 or -(segment is OTHER_SPEECH) for segment in self._segments])
        every, kinds = np.arange(len(progress)), kinds[self._segment_of]
        transitions = [
            als.Transition("stay", every, every, columns, (kinds < 0) * self._prices.other_step, kinds > 0),
            als.Transition("advance", source, target, columns[target], costs, kinds[target] > 0),
        ]
        self.topology = als.Topology(progress, transitions, finals)
        self.tokens = np.full(len(words), ANY_SOUND)

    def align(self, scores: np.ndarray, windows: np.ndarray | None = None) -> "als.Alignment":
        """The best path through `scores`, (steps, N_STATES + 1)."""
        return als.align(scores, self.tokens, blank=PAUSE, topology=self.topology, windows=windows)

    def segments(self, path: "als.Alignment") -> tuple[list[Segment], np.ndarray]:
        """Those that the path goes through, and the first step of each."""
        visited = self._segment_of[path.states]
        firsts = np.flatnonzero(np.diff(visited, prepend=-1))
        return [self._segments[at] for at in visited[firsts].tolist()], firsts

    def _add(self, segment: Segment, progress: int, columns: Sequence[int], entries: list[tuple[int, float]]) -> int:
        first = len(self._states)
        self._states += [(progress, column, len(self._segments)) for column in columns]
        self._segments.append(segment)
        self._moves += [(source, first, cost) for source, cost in entries]
        return first

    def _spelled(self, word: int, pronunciation: Pronunciation, entries: list[tuple[int, float]]) -> int:
        """Returns its last state."""
        for phone in pronunciation:
            first = self._add(Segment(word, phone), word + 1, columns_of(phone), entries)
            self._moves += [(first, first + 1, 0.0), (first + 1, first + 2, 0.0), (first, first + 2, HASTE_COST)]
            entries = [(first + 2, 0.0)]
        return entries[0][0]

    def _other_speech(self, progress: int, sources: list[int], pause_cost: float) -> list[int]:
        """Returns its state, and that of the pause after it."""
        if math.isinf(price := self._prices.other_speech[progress]):
            return []
        other = self._add(OTHER_SPEECH, progress, [ANY_SOUND], [(source, price) for source in sources])
        return [other, self._add(SILENT, progress, [PAUSE], [(other, pause_cost)])]


@cache
def columns_of(phone: str) -> Sequence[int]:
    first = FIRST_STATE.get(unstressed(phone))
    return [ANY_SOUND] * STATES_PER_PHONE if first is None else range(first, first + STATES_PER_PHONE)
