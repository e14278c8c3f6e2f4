"""First labels from nothing but text: Gaussian mixtures for the phone states, trained by aligning again and again.

They hear 50 ms at a time, so their boundaries stay on the sounds. A network that labelled for itself from the start
could drift, since it hears far enough to place a phone anywhere nearby.
"""

import logging
from itertools import groupby

import numpy as np

from alignscope.speech.acoustic.builtin.features import BANDS, relative_levels
from alignscope.speech.acoustic.builtin.labels import N_STATES, PAUSE
from alignscope.speech.text.lexicon import cmudict
from alignscope.speech.timing.phones.graph import columns_of
from training.clips import Clip, Labels
from training.trimming import trimmed

CEPSTRA = 14
ROUNDS = [(1, 150)] * 8 + [(2, 200)] * 3 + [(4, 300)] * 3 + [(8, 600)] * 3  # Gaussians to a state, and clips
ACOUSTIC_SCALE = 0.3  # steps are far from independent


def flat_start(clips: list[Clip], rng: np.random.Generator) -> list[Labels | None]:
    """The mixtures learn from the clips of the first folder, and label them all."""
    features = [each for _, group in groupby(clips, lambda clip: clip.path.parent) for each in _features(list(group))]
    known = [at for at, clip in enumerate(clips) if clip.source == 0 and all(map(cmudict.look_up, clip.words))]
    mixtures = Mixtures(features[0].shape[1])
    for number, (size, count) in enumerate(ROUNDS):
        steps, states = [], []
        for at in rng.permutation(known)[:count]:
            if number == 0:
                states.append(_evenly(clips[at], features[at]))
            elif labels := clips[at].label(mixtures.scores(features[at])):
                states.append(labels.states)
            else:
                continue
            steps.append(features[at])
        fit = mixtures.update(np.concatenate(steps), np.concatenate(states), size, rng)
        logging.info("flat start %d of %d: %.2f nats a step", number + 1, len(ROUNDS), fit)
    labelled = ((clip, clip.label(mixtures.scores(each))) for clip, each in zip(clips, features, strict=True))
    return [labels and trimmed(labels, clip.power()) for clip, labels in labelled]


class Mixtures:
    def __init__(self, width: int) -> None:
        self.means = np.zeros((1, N_STATES, width))
        self.variances = np.ones((1, N_STATES, width))
        self.shares = np.ones((1, N_STATES))

    def scores(self, features: np.ndarray) -> np.ndarray:
        """(steps, N_STATES), by each state's best Gaussian."""
        scores = _powers(features) @ self._weights.reshape(-1, self._weights.shape[2]).T
        return ACOUSTIC_SCALE * scores.reshape(len(features), -1, N_STATES).max(1)

    def update(self, features: np.ndarray, states: np.ndarray, size: int, rng: np.random.Generator) -> float:
        """Two steps of EM, after splitting each Gaussian if `size` asks for more. Returns the mean log-likelihood."""
        if size > len(self.means):
            nudge = 0.2 * np.sqrt(self.variances) * rng.standard_normal(self.means.shape)
            self.means = np.concatenate([self.means + nudge, self.means - nudge])
            self.variances, self.shares = np.tile(self.variances, (2, 1, 1)), np.tile(self.shares / 2, (2, 1))
        groups, width = [_powers(features[states == state]) for state in range(N_STATES)], features.shape[1]
        for _ in range(2):
            self._refresh()
            total = 0.0
            for state, powers in enumerate(groups):
                scores = powers @ self._weights[:, state].T
                best = scores.max(1, keepdims=True)
                owned = np.exp(scores - best)
                sums = (owned / owned.sum(1, keepdims=True)).T @ powers
                counts = sums[:, -1:] + 5  # a few steps of the whole's spread keep rare states broad
                self.means[:, state] = sums[:, :width] / counts
                self.variances[:, state] = (sums[:, width:-1] + 5) / counts - self.means[:, state] ** 2
                self.shares[:, state] = counts[:, 0] / counts.sum()
                total += best.sum()
        self._refresh()
        return total / len(features)

    def _refresh(self) -> None:
        constant = np.log(self.shares) - (np.log(self.variances) + self.means**2 / self.variances).sum(2) / 2
        parts = [self.means / self.variances, -0.5 / self.variances, constant[..., None]]
        self._weights = np.concatenate(parts, 2, dtype=np.float32)


def _powers(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features, features**2, np.ones(len(features), np.float32)])


def _features(clips: list[Clip]) -> list[np.ndarray]:
    """Cepstra with their slopes and curvatures, standardised over the clips of one folder, which share a voice."""
    cosines = np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(CEPSTRA)) * np.pi / BANDS).astype(np.float32)
    powers = [clip.power() for clip in clips]
    usual, features = np.concatenate(powers).mean(0), []
    for power in powers:
        cepstra = relative_levels(power, usual) @ cosines
        slopes = np.gradient(cepstra, axis=0)
        features.append(np.column_stack([cepstra, slopes, np.gradient(slopes, axis=0)]))
    loud = np.concatenate([each[_loud(each)] for each in features])
    mean, spread = loud.mean(0), loud.std(0)
    return [(each - mean) / spread for each in features]


def _loud(features: np.ndarray) -> np.ndarray:
    quiet, loud = np.percentile(features[:, 0], (3, 90))
    return features[:, 0] > quiet + 0.2 * (loud - quiet)


def _evenly(clip: Clip, features: np.ndarray) -> np.ndarray:
    """The states spread evenly over the steps that are not quiet."""
    columns = np.array([c for word in clip.words for phone in min(cmudict.look_up(word)) for c in columns_of(phone)])
    speech = np.convolve(_loud(features), np.ones(11), "same") > 3
    states = np.full(len(features), PAUSE)
    states[speech] = columns[np.arange(speech.sum()) * len(columns) // speech.sum()]
    return states
