"""The phones of one stretch of words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from alignscope.annotation.model import Interval, Word
from alignscope.annotation.transforms import retimed
from alignscope.errors import NoPathError
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import CHANGE, NATS_PER_UNIT, PAUSE
from alignscope.speech.text.lexicon.lexicon import Spoken
from alignscope.speech.text.lexicon.user_dictionary import SILENCE
from alignscope.speech.timing.phones.boundaries import Means, PhonePath, means_near
from alignscope.speech.timing.phones.graph import OTHER_SPEECH, PhoneGraph, Prices, Segment
from alignscope.speech.timing.phones.offsets import Terms, corrected, fitted_weights, terms_of
from alignscope.speech.timing.phones.stretches import Stretch

ANY_SOUND_COST = 1.0  # nats a step, below the best state that is not the pause
STRAY_SOUND_COST = 5.0  # for a pause to cover a sound that no word accounts for
PAUSE_BIAS = 0.3  # the pause is by far the commonest state
SPLIT_VOTE = 0.7  # speech shares its chance among many states and the pause does not: so much of that is made up for
LEAST_SPREAD = 0.012


class Sounds(NamedTuple):
    """The best path through a stretch."""

    segments: list[Segment]
    regrets: np.ndarray  # for each: by how many nats the model would rather hear something else
    means: Means
    terms: Terms


class Timed(NamedTuple):
    words: list[Word]
    regrets: list[float]  # for each word, with half of those of the pauses beside it
    other_speech: list[tuple[float, float]]


def timed_words(words: Sequence[Word], spoken: Sequence[Spoken], stretch: Stretch, costs: np.ndarray) -> Timed:
    return placed(words, spoken, stretch, sounds_of(spoken, costs[stretch.steps]), None)


def placed(
    words: Sequence[Word], spoken: Sequence[Spoken], stretch: Stretch, sounds: Sounds, weights: np.ndarray | None
) -> Timed:
    """The words with their phones. `weights` take the place of the fitted offsets."""
    segments, regrets, means, terms = sounds
    edges = corrected(means.edges, terms, fitted_weights() if weights is None else weights)
    times = (edges + stretch.steps.start * STEP_SECONDS).round(4).clip(stretch.start, stretch.end).tolist()
    spreads = np.hypot(means.spreads, LEAST_SPREAD).round(5).tolist()

    parts = np.array([segment.word for segment in segments])
    sounding = np.flatnonzero(parts >= 0)
    bounds = parts[sounding].searchsorted(np.cumsum([0, *(len(each.parts) for each in spoken)])).tolist()
    shared = np.r_[0, regrets * (parts < 0) / 2, 0]
    timed = Timed([], [], [(times[at], times[at + 1]) for at, each in enumerate(segments) if each is OTHER_SPEECH])
    for word, begun, ended in zip(words, bounds, bounds[1:], strict=False):
        if begun == ended:
            timed.words.append(_unspoken(word))
            timed.regrets.append(0.0)
            continue
        first, stop = int(sounding[begun]), int(sounding[ended - 1]) + 1
        phones = tuple(Interval(segments[at].phone or SILENCE, times[at], times[at + 1]) for at in range(first, stop))
        moved = retimed(word, times[first], times[stop])
        timed.words.append(replace(moved, phones=phones, start_spread=spreads[first], end_spread=spreads[stop]))
        timed.regrets.append(regrets[first:stop].sum() + shared[first] + shared[stop + 1])
    return timed


def sounds_of(spoken: Sequence[Spoken], costs: np.ndarray) -> Sounds:
    path = best_path(spoken, costs, None)
    return sounds_along(path, means_near([path])[0], costs)


def sounds_along(path: PhonePath, means: Means, costs: np.ndarray) -> Sounds:
    terms = terms_of([segment.phone for segment in path.segments], means, costs[:, CHANGE])
    return Sounds(path.segments, path.regrets, means, terms)


def best_path(
    spoken: Sequence[Spoken], costs: np.ndarray, prices: Prices | None, windows: np.ndarray | None = None
) -> PhonePath:
    """A word of several parts, such as a number, is never left out or parted."""
    scores = _scores(costs)
    firsts = np.cumsum([0, *(len(each.parts) for each in spoken)])
    if prices:
        skips, others = np.full(firsts[-1], np.inf), np.full(firsts[-1] + 1, np.inf)
        skips[firsts[:-1]], others[firsts] = np.where(np.diff(firsts) == 1, prices.skips, np.inf), prices.other_speech
        prices = Prices(skips.tolist(), others.tolist(), prices.other_step)
    graph = PhoneGraph([part for each in spoken for part in each.parts], prices)
    path = graph.align(scores, None if windows is None else np.column_stack([firsts[:-1], firsts[1:], windows]))
    segments, firsts = graph.segments(path)
    regrets = np.add.reduceat(scores.max(1) - path.emissions, firsts)
    return PhonePath(scores, segments, firsts, regrets, prices.other_step if prices else 0.0)


def _unspoken(word: Word) -> Word:
    return Word(word.text, status="unspoken", line=word.line, separator=word.separator, speaker=word.speaker)


def _scores(costs: np.ndarray) -> np.ndarray:
    """Log-probabilities, with the column for any sound after the model's own."""
    if not len(costs):
        raise NoPathError("The stretch is shorter than a step.")
    scores = costs * np.float32(-NATS_PER_UNIT)
    any_sound = scores[:, PAUSE + 1 : CHANGE].max(1)
    split = (np.log(1e-9 - np.expm1(scores[:, PAUSE])) - any_sound).clip(0)
    scores[:, PAUSE] = np.maximum(scores[:, PAUSE] - SPLIT_VOTE * split, any_sound - STRAY_SOUND_COST) - PAUSE_BIAS
    scores[:, CHANGE] = any_sound - ANY_SOUND_COST
    return scores
