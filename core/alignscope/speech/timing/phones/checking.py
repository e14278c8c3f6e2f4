"""The phones as a second opinion on the text. A small model's letters say too little about a single word.

A word is left out only where both passes speak against it. Every price rises where the model is unsure of the words
around, as in noise, so that right text stays whole.
"""

from collections.abc import Sequence

import numpy as np

from alignscope.annotation.model import Annotation, Word
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.timing.confidence import among_neighbours
from alignscope.speech.timing.phones.graph import Prices
from alignscope.speech.timing.phones.stretches import Stretch

# In nats: where the model is sure, and more for each nat that the letters around cost.
SKIP = 44.0, 12.0
OTHER_SPEECH = 20.0, 8.0
OTHER_STEP = 0.1, 0.5
LETTERS_SAY = 1.1  # how much of a word's cost in the first pass is taken off its skip
LEAST_SKIP = 5.0
SUSPECTED_SPEECH = 14.0  # in place of OTHER_SPEECH, where the first pass found some


class Checker:
    def __init__(self, first_pass: Annotation, costs: Costs) -> None:
        self._costs, words = costs, first_pass.words
        self._starts = np.array([word.start for word in words], np.float64)
        self._suspected = np.sort([(each.start + each.end) / 2 for each in first_pass.untranscribed])
        doubts = letter_doubts(words)
        aligned = np.array([word.status == "aligned" for word in words])
        self._unsure = np.zeros(len(words))
        self._unsure[aligned] = among_neighbours(doubts[aligned], 50)
        against = (doubts - self._unsure) * [len(word.tokens) + 1 for word in words]
        self._skips = np.where(
            aligned, (SKIP[0] + SKIP[1] * self._unsure - LETTERS_SAY * against).clip(LEAST_SKIP), np.inf
        )

    def prices(self, stretch: Stretch) -> Prices:
        unsure = float(self._unsure[stretch.words].max())
        usual, step = (sure + more * unsure for sure, more in (OTHER_SPEECH, OTHER_STEP))
        openings = np.full(len(stretch.words) + 1, usual * self._dearer("wildcard", "wildcard_opening"))
        within = self._suspected[slice(*self._suspected.searchsorted([stretch.start, stretch.end]))]
        openings[self._starts[stretch.words].searchsorted(within)] = SUSPECTED_SPEECH
        skips = self._skips[stretch.words] * self._dearer("word", "skip_opening")
        return Prices(skips.tolist(), openings.tolist(), step)

    def _dearer(self, *names: str) -> float:
        """A caller who raises a cost wants fewer gaps. One who lowers it gets more from the first pass."""
        return max(1.0, *(getattr(self._costs, name) / getattr(DEFAULT_COSTS, name) for name in names))


def letter_doubts(words: Sequence[Word]) -> np.ndarray:
    """About what each word's letters cost in the first pass, in nats each."""
    return -np.log([(word.confidence or 0) + 1e-5 for word in words])
