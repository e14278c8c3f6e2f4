"""The phones as a second opinion on the text. A small model's letters say too little about a single word.

A word is left out only where both passes speak against it. Every price rises where the model is unsure of the words
around, as in noise, so that right text stays whole.
"""

from collections.abc import Sequence

import numpy as np

from alignscope.annotation.model import Word
from alignscope.speech.costs import DEFAULT_COSTS, Costs
from alignscope.speech.timing.confidence import among_neighbours
from alignscope.speech.timing.phones.graph import Prices

# In nats: where the model is sure, and more for each nat that the letters around cost.
SKIP = 20.0, 12.0
OTHER_SPEECH = 12.0, 8.0
OTHER_STEP = 0.3, 0.5
LETTERS_SAY = 0.5  # how much of a word's cost in the first pass is taken off its skip
LEAST_SKIP = 5.0


class Checker:
    def __init__(self, words: Sequence[Word], costs: Costs) -> None:
        """`words` are those of the first pass."""
        self._costs = costs
        doubts = letter_doubts(words)
        aligned = np.array([word.status == "aligned" for word in words])
        self._unsure = np.zeros(len(words))
        self._unsure[aligned] = among_neighbours(doubts[aligned], 50)
        against = (doubts - self._unsure) * [len(word.tokens) + 1 for word in words]
        self._skips = np.where(
            aligned, (SKIP[0] + SKIP[1] * self._unsure - LETTERS_SAY * against).clip(LEAST_SKIP), np.inf
        )

    def prices(self, words: list[int]) -> Prices:
        unsure = float(self._unsure[words].max())
        skips = self._skips[words] * self._dearer("word", "skip_opening")
        opening, step = (sure + more * unsure for sure, more in (OTHER_SPEECH, OTHER_STEP))
        dearer = self._dearer("wildcard", "wildcard_opening")
        return Prices(skips.tolist(), opening * dearer, step)

    def _dearer(self, *names: str) -> float:
        """A caller who raises a cost wants fewer gaps. One who lowers it gets more from the first pass."""
        return max(1.0, *(getattr(self._costs, name) / getattr(DEFAULT_COSTS, name) for name in names))


def letter_doubts(words: Sequence[Word]) -> np.ndarray:
    """About what each word's letters cost in the first pass, in nats each."""
    return -np.log([(word.confidence or 0) + 1e-5 for word in words])
