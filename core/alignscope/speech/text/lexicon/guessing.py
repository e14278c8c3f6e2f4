"""A pronunciation for a word that no dictionary has, from a small network that learnt CMU's.

It reads the letters and gives two CTC frames for each, since a letter such as x can make two phones.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from alignscope.speech.acoustic.builtin.labels import CONSONANTS, LETTERS, VOWELS, unstressed
from alignscope.speech.acoustic.builtin.network import Weights, convolve, load_weights, log_softmax, residual_blocks
from alignscope.speech.text.lexicon.cmudict import Pronunciation

WEIGHTS = Path(__file__).with_name("guessing.npz")
LABELS = ("", *(vowel + stress for vowel in VOWELS for stress in "012"), *CONSONANTS)
DILATIONS = (1, 2, 1, 3, 1)


@lru_cache(maxsize=1 << 14)
def guess(word: str) -> Pronunciation:
    """For a word of a to z and apostrophes."""
    return guess_with(load_weights(WEIGHTS), word)


def guess_with(weights: Weights, word: str) -> Pronunciation:
    hidden = residual_blocks(weights, "blocks", np.maximum(convolve(weights, "input", one_hot(word)), 0), DILATIONS)
    scores = log_softmax(convolve(weights, "phones", hidden).reshape(-1, len(LABELS)))
    best = scores.argmax(1)
    frames = np.flatnonzero((np.diff(best, prepend=0) != 0) & (best != 0))
    phones = [LABELS[label] for label in best[frames]]
    # Each vowel was chosen by itself, so the word may have no main stress, or two.
    stressed = {
        at: scores[frame, LABELS.index(unstressed(phone) + "1")]
        for at, (frame, phone) in enumerate(zip(frames, phones, strict=True))
        if phone not in CONSONANTS
    }
    main = max(stressed, key=stressed.__getitem__, default=None)
    return tuple(unstressed(phone) + "1" if at == main else phone.replace("1", "2") for at, phone in enumerate(phones))


def one_hot(word: str) -> np.ndarray:
    return np.eye(len(LETTERS), dtype=np.float32)[[LETTERS.index(letter) for letter in f"|{word.upper()}|"]]
