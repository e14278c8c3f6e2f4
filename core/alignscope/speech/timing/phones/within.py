"""The phones of one word whose edges are given, in the notation of the file that it stands in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, product

import numpy as np

from alignscope.annotation.model import Interval, Word
from alignscope.errors import NoPathError
from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, VOWELS, unstressed
from alignscope.speech.text.lexicon.cmudict import Pronunciation
from alignscope.speech.text.lexicon.lexicon import Spoken
from alignscope.speech.text.lexicon.user_dictionary import NOISE, SILENCE
from alignscope.speech.timing.phones.sounds import timed_words
from alignscope.speech.timing.phones.stretches import Stretch

MOST_PRONUNCIATIONS = 24
_ARPABET_SHARE = 0.8  # IPA and SAMPA share most consonants with it, which come to about half of a text


@dataclass(frozen=True)
class Notation:
    """How a file writes ARPAbet."""

    lower: bool = False
    stressed: bool = True

    @classmethod
    def of(cls, labels: Sequence[str]) -> "Notation | None":
        """That of a sample of a file's phones; None if they are of another alphabet."""
        labels = [label for label in labels if label not in (NOISE, SILENCE)]
        known = [label for label in labels if unstressed(label.upper()) in FIRST_STATE]
        if len(known) < _ARPABET_SHARE * len(labels):
            return None
        vowels = [label for label in known if unstressed(label.upper()) in VOWELS]
        stressed = 2 * sum(label[-1].isdigit() for label in vowels) >= len(vowels)
        return cls(2 * sum(map(str.islower, known)) > len(known), stressed)

    def written(self, phone: str) -> str:
        phone = phone if self.stressed else unstressed(phone)
        return phone.lower() if self.lower else phone


def whole_pronunciations(spoken: Spoken) -> list[Pronunciation]:
    """The ways to say all the parts of a word, the dictionary's first choices first."""
    return [tuple(chain(*parts)) for parts in islice(product(*spoken.parts), MOST_PRONUNCIATIONS)]


def phones_within(word: Word, spoken: Spoken, phone_scores: np.ndarray) -> tuple[Interval, ...] | None:
    """The likeliest pronunciation, filling the word. None if the word is too brief for it."""
    assert word.span is not None
    start, end = word.span
    try:
        (timed,) = timed_words([word], [spoken], Stretch([0], max(start, 0.0), end), phone_scores).words
    except NoPathError:
        return None
    # A pause that the model hears at an edge goes to the phone beside it, and so drags no other edge along.
    phones = list(timed.phones)
    phones[0] = replace(phones[0], start=start)
    phones[-1] = replace(phones[-1], end=end)
    return tuple(phones)
