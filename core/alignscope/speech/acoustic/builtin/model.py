"""Running the built-in model over a recording of any length, a piece at a time."""

import math
from pathlib import Path

import numpy as np

from alignscope.errors import ModelError
from alignscope.files import file_digest
from alignscope.progress import Progress
from alignscope.speech.acoustic.builtin.features import (
    HOP,
    MARGIN,
    RATE,
    STEP_SECONDS,
    band_power,
    relative_levels,
    spectral_change,
)
from alignscope.speech.acoustic.builtin.labels import BLANK, CHANGE, DELIMITER, LETTERS, NATS_PER_UNIT
from alignscope.speech.acoustic.builtin.network import COARSEST, REACH, forward, load_weights, log_softmax
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.audio.reading import Audio
from alignscope.speech.cores import in_parallel

NAME = "builtin"
WEIGHTS = Path(__file__).with_name("weights.npz")
PIECE = 9000  # steps

_VERSION = 2  # raise it when the scores change though the weights do not
_SHARPNESS, _BLANK_PENALTY = 1.3, 0.8
_NEAR, _FAR = 250, 1000  # steps on each side over which the usual level is taken
_FAR_SHARE = 0.3  # it keeps the noise in a long pause from being raised to the level of speech


class BuiltinModel:
    def run(self, audio: Audio, language: str, progress: Progress | None = None) -> Emissions:
        if not language.startswith("en"):
            raise ModelError(f"The built-in model knows only English. Name a model for the language {language!r}.")
        letters, states = listen(audio, progress)
        return Emissions(
            letters, LETTERS, BLANK, DELIMITER, 2 * STEP_SECONDS, NAME, language=language, phone_scores=states
        )


def fingerprint() -> object:
    return NAME, _VERSION, file_digest(WEIGHTS)


def listen(audio: Audio, progress: Progress | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Log-probabilities of letters every 20 ms, and the cost of each phone state every 10 ms, in NATS_PER_UNIT."""
    weights = load_weights(WEIGHTS)
    steps = int(audio.duration / STEP_SECONDS + 1e-6)
    total = math.ceil(steps / COARSEST) * COARSEST
    letters, states = np.empty((total // 2, len(LETTERS)), np.float32), np.empty((total, CHANGE + 1), np.uint8)

    def fill(start: int) -> int:
        stop = min(start + PIECE, total)
        first, last = max(0, start - REACH), min(total, stop + REACH)
        spelling, sounding = forward(weights, levels := _levels(audio, first, last, total))
        letters[start // 2 : stop // 2] = _sharpened(spelling[(start - first) // 2 : (stop - first) // 2])
        states[start:stop, :CHANGE] = np.rint(sounding[start - first : stop - first] / -NATS_PER_UNIT).clip(0, 255)
        states[start:stop, CHANGE] = spectral_change(levels)[start - first : stop - first]
        return stop

    for stop in in_parallel(fill, range(0, total, PIECE)):
        if progress:
            progress(stop / total)
    return letters[: steps // 2], states[:steps]


def _sharpened(letters: np.ndarray) -> np.ndarray:
    """The search's costs suit a model that is sure of itself, and hears a letter wherever there is speech."""
    letters[:, BLANK] -= _BLANK_PENALTY
    return log_softmax(letters * np.float32(_SHARPNESS))


def _levels(audio: Audio, first: int, last: int, total: int) -> np.ndarray:
    """The network's input for these steps. It is the same wherever the pieces are cut."""
    start, stop = max(0, first - _FAR), min(total, last + _FAR)
    power = band_power(audio.padded(start * HOP - MARGIN, stop * HOP + MARGIN, rate=RATE))
    running = np.zeros((len(power) + 1, power.shape[1]), order="F")  # sums down a column are slow in C order
    np.cumsum(np.asfortranarray(power, np.float64), 0, out=running[1:])
    running = np.ascontiguousarray(running)
    steps = np.arange(first - start, last - start)

    def mean(reach: int) -> np.ndarray:
        low, high = np.maximum(steps - reach, 0), np.minimum(steps + reach + 1, len(power))
        return ((running[high] - running[low]) / (high - low)[:, None]).astype(np.float32)

    return relative_levels(power[steps], (1 - _FAR_SHARE) * mean(_NEAR) + _FAR_SHARE * mean(_FAR))
