"""Batches of four-second excerpts, each at its own speed and in its own conditions."""

from typing import NamedTuple

import numpy as np
import soxr

from alignscope.speech.acoustic.builtin.features import BANDS, HOP, MARGIN, RATE, band_power, relative_levels
from alignscope.speech.acoustic.builtin.labels import LETTERS, N_STATES, PAUSE
from alignscope.speech.acoustic.builtin.network import COARSEST
from training.clips import Clip, Labels
from training.conditions import Conditions, Random
from training.pacing import Speech, TimedWord, paced

SAMPLES = 1 << 16
STEPS = (SAMPLES - 2 * MARGIN) // HOP
TEMPOS = (0.9, 1.0, 1.0, 1.15, 1.3, 1.45)  # conversation is faster than reading
SPEEDS = (0.88, 0.94, 1.0, 1.0, 1.06, 1.12)  # these make another voice
IGNORED = -100
WORST_KEPT = 0.8  # in each folder but the first, the share of clips that are kept, by how well they fit their text


class Excerpt(NamedTuple):
    levels: np.ndarray  # (steps, BANDS)
    states: np.ndarray  # (steps,)
    letters: list[int]  # of the words that are whole
    frames: tuple[int, int]  # the 20 ms frames that hold these letters


class Batches:
    def __init__(self, clips: list[Clip], labels: list[Labels | None], shares: list[float], rng: Random) -> None:
        """`shares` says how much of the time goes to each folder."""
        self._labelled = [(clip, each) for clip, each in zip(clips, labels, strict=True) if each]
        sources, losses, lengths = np.array([(c.source, each.loss, len(each.states)) for c, each in self._labelled]).T
        chances = np.zeros(len(sources))
        for source, share in enumerate(shares):
            kept = sources == source
            kept &= losses <= np.quantile(losses[kept], WORST_KEPT if source else 1)
            chances[kept] = share * lengths[kept] / lengths[kept].sum()
        self._cumulative = np.cumsum(chances / chances.sum())
        self._conditions = Conditions(lambda length: self._speech(length // HOP + 1, rng)[0][:length], rng)

    def draw(self, size: int, rng: Random) -> list[Excerpt]:
        tempo = rng.choice(TEMPOS)
        return [self._excerpt(tempo, rng) for _ in range(size)]

    def _excerpt(self, tempo: float, rng: Random) -> Excerpt:
        speed = rng.choice(SPEEDS)
        samples, states, words = self._speech(int(STEPS * speed) + 4, rng)
        if rng.random() < 0.03:
            samples, states, words = self._conditions.noise(len(samples), rng), np.full_like(states, PAUSE), []
        if speed != 1:
            samples = soxr.resample(samples, RATE * speed, RATE, "LQ")
        power = band_power(self._conditions.applied(np.pad(samples, (MARGIN, 0))[:SAMPLES], rng))
        power *= _uneven(0.7, rng)
        usual = power.mean(0) * _uneven(0.4, rng) * np.exp(rng.normal(0, 0.8))
        states = states[((np.arange(len(power)) + 0.5) * speed).astype(int)].astype(np.int64)
        timed = [(word, start / speed, end / speed) for word, start, end in words]
        speech, steps = paced(Speech(power, states, timed), tempo, rng), int(STEPS / tempo - 1) // COARSEST * COARSEST
        levels, states = relative_levels(speech.power[:steps], usual), speech.states[:steps]
        if rng.random() < 0.5:
            lowest = rng.integers(BANDS)
            levels[:, lowest : lowest + rng.integers(1, 10)] = 0
        return Excerpt(
            levels.astype(np.float32), np.where(states < N_STATES, states, IGNORED), *_spelled(speech.words, steps // 2)
        )

    def _speech(self, steps: int, rng: Random) -> tuple[np.ndarray, np.ndarray, list[tuple[str, int, int]]]:
        """Samples, states and timed words from anywhere in a clip, and from further clips if that one ends."""
        samples, states, words, done = [], [], [], 0
        while done < steps:
            clip, labels = self._labelled[self._cumulative.searchsorted(rng.random())]
            first = 0 if done else rng.integers(max(1, len(labels.states) - steps // 2))
            piece = clip.samples[first * HOP : (first + steps - done) * HOP].astype(np.float32)
            gap = rng.integers(150) if rng.random() < 0.2 else 0
            samples += [piece * (np.exp(rng.normal(0, 0.4)) / (clip.samples[::7].std() + 1)), np.zeros(gap * HOP)]
            states += [labels.states[first : first + steps - done], np.full(gap, PAUSE)]
            words += zip(clip.words, *(labels.words + done - first).T.tolist(), strict=True)
            done += len(piece) // HOP + gap
        return np.concatenate(samples, dtype=np.float32), np.concatenate(states), words


def _uneven(spread: float, rng: Random) -> np.ndarray:
    """A smooth gain for each band."""
    return np.exp(np.interp(np.arange(BANDS), np.linspace(0, BANDS, 7), rng.normal(0, spread, 7))).astype(np.float32)


def _spelled(words: list[TimedWord], frames: int) -> tuple[list[int], tuple[int, int]]:
    """The letters of the words that lie whole within so many frames of two steps, and the frames they have."""
    first, last, text = 0, frames, ""
    for word, start, end in words:
        if start < 0:
            first = max(first, round(end / 2))
        elif end / 2 > frames - 1:
            last = min(last, round(start / 2))
        else:
            text += word.upper() + "|"
    first = min(first, frames - 1)
    return [LETTERS.index(letter) for letter in text], (first, max(first + 1, last))
