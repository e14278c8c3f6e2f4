"""How far to trust each word after both passes of the built-in model. `timing/confidence.py` names the faults."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alignscope.annotation.model import Untranscribed, Word
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.timing.confidence import among_neighbours, mismatch_chances
from alignscope.speech.timing.phones.checking import letter_doubts
from alignscope.speech.timing.segments import UNTRANSCRIBED

# Logistic regressions on `signs`, from: python -m training.fit_doubts
OTHER_WORD = np.array([-6.3, 3.2, -0.4, 1.9, 1.3, 0.2, 3.3])
FAR_OFF = np.array([-4.5, 0.3, -0.1, 0.1, 2.6, 1.5, 1.0])


def reassessed(
    first: Sequence[Word], second: Sequence[Word], regrets: np.ndarray, untranscribed: Sequence[Untranscribed]
) -> list[Word]:
    """The words of the second pass, with their confidence and priority. One that got no phones keeps its own."""
    sounds = [(word.start, at) for at, word in enumerate(second) if word.start is not None]
    sounds += [(each.start, UNTRANSCRIBED) for each in untranscribed]
    estimated = np.array([word.status == "estimated" for word in second], bool)
    right = 1 - mismatch_chances(estimated, np.array([at for _, at in sorted(sounds)], np.int64))
    if heard := [at for at, word in enumerate(second) if word.phones and word.status == "aligned"]:
        values = signs([first[at] for at in heard], [second[at] for at in heard], regrets[heard])
        right[heard] /= (1 + np.exp(values @ OTHER_WORD)) * (1 + np.exp(values @ FAR_OFF))
    return [
        replace(word, confidence=chance if word.span else 0.0, review_priority=round(1 - chance, 5))
        if (word.phones and word.status == "aligned") or (was.span and not word.span)
        else word
        for was, word, chance in zip(first, second, right.round(5).tolist(), strict=True)
    ]


def signs(first: Sequence[Word], second: Sequence[Word], regrets: np.ndarray) -> np.ndarray:
    """A row for each word. Its misfit counts as far as it exceeds that of the words around."""
    before, after = (np.array([word.span for word in words]) for words in (first, second))
    steps, letters = np.diff(after)[:, 0] / STEP_SECONDS + 5, letter_doubts(first)
    usual = among_neighbours(regrets / steps, 50) + 0.3
    spreads = np.array([max(word.start_spread or 0, word.end_spread or 0) for word in second])
    columns = (
        1,
        np.log((regrets / steps + 0.3) / usual),
        np.log((regrets + 5) / (30 * usual)),
        np.log((letters + 0.5) / (among_neighbours(letters, 50) + 0.5)),
        np.log(spreads / 0.015),
        np.log(np.abs(after - before).max(1) / 0.03 + 1),
        np.log(usual),
    )
    return np.column_stack(np.broadcast_arrays(*columns))
