"""The phones of words whose edges are given, in the notation of the file that they stand in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from typing import NamedTuple

import numpy as np

from alignscope.annotation.model import Interval, Word
from alignscope.errors import NoPathError
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, PAUSE, VOWELS, unstressed
from alignscope.speech.text.lexicon.cmudict import Pronunciation
from alignscope.speech.text.lexicon.lexicon import Spoken
from alignscope.speech.text.lexicon.user_dictionary import NOISE, SILENCE
from alignscope.speech.timing.phones.sounds import timed_words
from alignscope.speech.timing.phones.stretches import Stretch

MOST_PRONUNCIATIONS = 24
_ARPABET_SHARE = 0.8  # IPA and SAMPA share most consonants with it, which come to about half of a text
_WORDS_AT_ONCE = 16
_PARTITION_STEPS = 6


@dataclass(frozen=True)
class Notation:
    """How a file writes ARPAbet."""

    lower: bool = False
    stressed: bool = True

    @staticmethod
    @lru_cache(maxsize=16)
    def of(sample: tuple[str, ...]) -> "Notation | None":
        """That of a sample of a file's phones; None if they are of another alphabet."""
        labels = [label for label in sample if label not in (NOISE, SILENCE)]
        known = [label for label in labels if unstressed(label.upper()) in FIRST_STATE]
        if len(known) < _ARPABET_SHARE * len(labels):
            return None
        vowels = [label for label in known if unstressed(label.upper()) in VOWELS]
        stressed = 2 * sum(label[-1].isdigit() for label in vowels) >= len(vowels)
        return Notation(2 * sum(map(str.islower, known)) > len(known), stressed)

    def written(self, phone: str) -> str:
        phone = phone if self.stressed else unstressed(phone)
        return phone.lower() if self.lower else phone


def whole_pronunciations(spoken: Spoken) -> list[Pronunciation]:
    """The ways to say all the parts of a word, the dictionary's first choices first."""
    return [tuple(chain(*parts)) for parts in islice(product(*spoken.parts), MOST_PRONUNCIATIONS)]


class Task(NamedTuple):
    word: Word
    spoken: Spoken
    phone_scores: np.ndarray  # of the whole recording

    @property
    def span(self) -> tuple[float, float]:
        assert self.word.span is not None
        return self.word.span

    @property
    def steps(self) -> slice:
        return Stretch([], max(self.span[0], 0.0), max(self.span[1], 0.0)).steps


def phones_within(tasks: Sequence[Task]) -> list[tuple[Interval, ...] | None]:
    """Each word's likeliest pronunciation, filling it. None for a word that is too brief for any."""
    found: dict[int, tuple[Interval, ...] | None] = {}
    roomy = [at for at, task in enumerate(tasks) if len(task.phone_scores[task.steps]) >= _least_steps(task.spoken)]
    for first in range(0, len(roomy), _WORDS_AT_ONCE):
        batch = roomy[first : first + _WORDS_AT_ONCE]
        for at, phones in zip(batch, _side_by_side([tasks[at] for at in batch]), strict=True):
            found[at] = phones if phones or len(batch) == 1 else _side_by_side([tasks[at]])[0]
    return [found.get(at) for at in range(len(tasks))]


def _least_steps(spoken: Spoken) -> int:
    return 2 * sum(min(map(len, ways)) for ways in spoken.parts)


def _side_by_side(tasks: Sequence[Task]) -> list[tuple[Interval, ...] | None]:
    """One search, which costs little more than one word's, through their scores with a sure pause between each two.

    None for a word that strayed into another's scores.
    """
    pieces = [task.phone_scores[task.steps] for task in tasks]
    partition = np.full((_PARTITION_STEPS, pieces[0].shape[1]), 255, np.uint8)
    partition[:, PAUSE] = 0
    costs = np.concatenate([part for piece in pieces for part in (partition, piece)][1:])
    stretch = Stretch([], 0.0, len(costs) * STEP_SECONDS)
    try:
        timed = timed_words([Word(task.word.text) for task in tasks], [task.spoken for task in tasks], stretch, costs)
    except NoPathError:
        return [None] * len(tasks)
    firsts = np.cumsum([0, *(len(piece) + _PARTITION_STEPS for piece in pieces[:-1])]).tolist()
    return [
        _filling(word.phones, (task.steps.start - first) * STEP_SECONDS, task.span)
        for task, word, first in zip(tasks, timed.words, firsts, strict=True)
    ]


def _filling(phones: Sequence[Interval], shift: float, span: tuple[float, float]) -> tuple[Interval, ...] | None:
    """A pause that the model hears at an edge goes to the phone beside it, and so drags no other edge along."""
    edges = [span[0], *(round(phone.start + shift, 4) for phone in phones[1:]), span[1]]
    spans = list(pairwise(edges))
    if not phones or any(end <= start for start, end in spans):
        return None
    return tuple(Interval(phone.text, *own) for phone, own in zip(phones, spans, strict=True))
