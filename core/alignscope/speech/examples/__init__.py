"""Small examples that open with no model and no download.

The recording is synthetic: a Piper voice reads sentences written for this project (scripts/make_example.py).
Its transcript has one word, UNSPOKEN_WORD, that the voice does not say.
"""

from pathlib import Path

import numpy as np

from alignscope.speech.acoustic.emission_files import load_emissions
from alignscope.speech.acoustic.emissions import Emissions

AUDIO = Path(__file__).with_name("speech.flac")
TRANSCRIPT = Path(__file__).with_name("speech.txt")
EMISSIONS = Path(__file__).with_name("speech.npz")
UNSPOKEN_WORD = "old"

SPEECH_TITLE = "Synthetic speech, with one unspoken word"
TIE_TITLE = "A tie that torchaudio gets wrong"


def speech() -> Emissions:
    """The recording's emissions, with its transcript as their `text`."""
    return load_emissions(EMISSIONS)


def tie() -> Emissions:
    """Three frames of whole-number scores for the tokens a, b. The best path scores -3; torchaudio's scores -4."""
    scores = np.array([[-1, 0, 0], [-2, -2, -3], [-1, 0, -1]], np.float32)
    return Emissions(scores, ("<blank>", "a", "b"), tokens=np.array([1, 2]))
