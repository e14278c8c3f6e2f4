"""Read speech made to move like conversation: faster, uneven, with drawn-out sounds and fillers.

The steps of a spectrogram are repeated or passed over, which keeps the pitch.
"""

from typing import NamedTuple

import numpy as np

from alignscope.speech.acoustic.builtin.labels import FIRST_STATE, PAUSE, STATES_PER_PHONE, VOWELS
from training.conditions import Random

TimedWord = tuple[str, float, float]  # in steps

_HELD = [FIRST_STATE[phone] + 1 for phone in (*VOWELS, "M", "N", "NG", "L", "S", "Z")]  # their middle states
_FILLER_VOWELS = [FIRST_STATE[phone] + 1 for phone in ("AH", "AA")]


class Speech(NamedTuple):
    power: np.ndarray  # (steps, BANDS)
    states: np.ndarray
    words: list[TimedWord]


def paced(speech: Speech, tempo: float, rng: Random) -> Speech:
    """It lasts 1 / tempo times as long, or longer."""
    lasting = np.full(len(speech.states), 1 / tempo)
    if rng.random() < 0.5:
        held = _runs(speech.states, _HELD)
        for first, stop in held[rng.random(len(held)) < 0.06]:
            lasting[first:stop] += rng.uniform(5, 30) / (stop - first)
    edges, steps = np.r_[0, np.cumsum(lasting)], np.arange(len(lasting) + 1)
    beyond = np.r_[-1e6, steps, 1e6], np.r_[-1e6, edges, 1e6]
    words = [(text, *np.interp((start, end), *beyond)) for text, start, end in speech.words]
    result = Speech(*_sampled(speech, np.interp(np.arange(int(edges[-1])) + 0.5, edges, steps), rng), words)
    return _with_filler(result, speech, rng) if rng.random() < 0.25 else result


def _with_filler(speech: Speech, voice: Speech, rng: Random) -> Speech:
    """An "uh" or an "um" after some word, drawn out from sounds of the same voice."""
    vowels, hums = _runs(voice.states, _FILLER_VOWELS), _runs(voice.states, [FIRST_STATE["M"] + 1])
    vowels = vowels[np.diff(vowels)[:, 0] >= 3]
    ends = [round(end) for _, start, end in speech.words if 0 < start < end < len(speech.states)]
    if not len(vowels) or not ends:
        return speech
    sounds = [("AH", rng.choice(vowels)), ("M", rng.choice(hums))] if len(hums) and rng.random() < 0.6 else []
    power, states = [], []
    for phone, (first, stop) in sounds or [("AH", rng.choice(vowels))]:
        length = rng.integers(10, 45)
        fading = np.exp(rng.uniform(-1, 0.3) + np.linspace(0, rng.uniform(-2, 0), length, dtype=np.float32))
        power.append(_sampled(voice, np.linspace(first + 0.5, stop - 0.5, length), rng)[0] * fading[:, None])
        states.append(FIRST_STATE[phone] + np.repeat(np.arange(STATES_PER_PHONE), (3, length - 6, 3)))
    length, quiet = sum(map(len, states)), np.flatnonzero(voice.states == PAUSE)
    before, after = rng.integers(0, 25, 2) * (len(quiet) > 0)
    power = [voice.power[np.resize(quiet, before)], *power, voice.power[np.resize(quiet, after)]]
    states = [np.full(before, PAUSE), *states, np.full(after, PAUSE)]
    at, added = rng.choice(ends), before + length + after
    words = [(text, *np.add((start, end), added * (start >= at - 0.5))) for text, start, end in speech.words]
    words.append(("um" if sounds else "uh", at + before, at + before + length))
    return Speech(
        np.insert(speech.power, at, np.concatenate(power), 0),
        np.insert(speech.states, at, np.concatenate(states)),
        sorted(words, key=lambda word: word[1]),
    )


def _sampled(speech: Speech, places: np.ndarray, rng: Random) -> tuple[np.ndarray, np.ndarray]:
    """Power and states at these steps. A step that is held flickers as real ones do, or it would give itself away."""
    steps = places.astype(int).clip(0, len(speech.states) - 1)
    power, held = speech.power[steps], np.r_[False, np.diff(steps) == 0]
    power[held] *= np.exp(rng.normal(0, 0.35, (held.sum(), power.shape[1]))).astype(np.float32)
    return power, speech.states[steps]


def _runs(states: np.ndarray, wanted: list[int]) -> np.ndarray:
    """Rows (first step, last + 1)."""
    return np.flatnonzero(np.diff(np.isin(states, wanted), prepend=False, append=False)).reshape(-1, 2)
