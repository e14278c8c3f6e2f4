"""A few words as a topology over phone states: each word in any of its pronunciations, with or without a pause after.

    pause ─┬─ DH DH DH AH AH AH ─┬─ (pause) ─ K K K AE AE AE T T T ─ (pause)
           └─ DH DH DH IY IY IY ─┘

The trellis's tokens are the words. A phone may leave out its middle state, so it lasts 20 ms at least.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import alignscope as als
from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, N_STATES, PAUSE, STATES_PER_PHONE, unstressed
from alignscope.speech.text.lexicon.cmudict import Pronunciation

ANY_SOUND = N_STATES  # a column after the model's own, which every phone outside its set reads
PAUSE_COST = 3.0  # nats
HASTE_COST = 3.0


class Segment(NamedTuple):
    """A phone or a pause."""

    word: int  # for a pause, -1
    phone: str


class PhoneGraph:
    def __init__(self, words: Sequence[Sequence[Pronunciation]]) -> None:
        self._phones = [Segment(-1, "")]
        states = [(0, PAUSE, 0)]  # progress, column, index in `_phones`
        moves: list[tuple[int, int, float]] = []  # source, target, cost
        exits = [0]
        for word, pronunciations in enumerate(words):
            ends = []
            for pronunciation in pronunciations:
                sources = exits
                for phone in pronunciation:
                    first = len(states)
                    states += [(word + 1, column, len(self._phones)) for column in columns_of(phone)]
                    self._phones.append(Segment(word, phone))
                    moves += [(source, first, 0.0) for source in sources]
                    moves += [(first, first + 1, 0.0), (first + 1, first + 2, 0.0), (first, first + 2, HASTE_COST)]
                    sources = [first + 2]
                ends += sources
            moves += [(end, len(states), PAUSE_COST if word + 1 < len(words) else 0.0) for end in ends]
            exits = [*ends, len(states)]
            states.append((word + 1, PAUSE, len(self._phones)))
            self._phones.append(Segment(-1, ""))
        progress, columns, self._phone_of = np.array(states).T
        source, target, cost = map(np.array, zip(*moves, strict=True))
        every, sounds = np.arange(len(states)), columns != PAUSE
        transitions = [
            als.Transition("stay", every, every, columns, 0.0, sounds),
            als.Transition("advance", source, target, columns[target], cost, sounds[target]),
        ]
        self.topology = als.Topology(progress, transitions, exits)
        self.tokens = np.full(len(words), ANY_SOUND)

    def align(self, scores: np.ndarray) -> "als.Alignment":
        """The best path through `scores`, (steps, N_STATES + 1)."""
        return als.align(scores, self.tokens, blank=PAUSE, topology=self.topology)

    def segments(self, path: "als.Alignment") -> list[Segment]:
        phones = self._phone_of[path.states]
        return [self._phones[phone] for phone in phones[np.diff(phones, prepend=-1) != 0].tolist()]


def columns_of(phone: str) -> Sequence[int]:
    first = FIRST_STATE.get(unstressed(phone))
    return [ANY_SOUND] * STATES_PER_PHONE if first is None else range(first, first + STATES_PER_PHONE)
