"""The first pass says which words were spoken and roughly where. This one gives each its phones and exact edges."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from alignscope.annotation.model import Annotation, Interval, Word
from alignscope.annotation.transforms import retimed
from alignscope.errors import InputError, NoPathError
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import CHANGE, NATS_PER_UNIT, PAUSE
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.text.lexicon.lexicon import Lexicon, Spoken, lexicon_for
from alignscope.speech.text.lexicon.user_dictionary import SILENCE
from alignscope.speech.timing.phones.boundaries import Means, mean_boundaries
from alignscope.speech.timing.phones.graph import PhoneGraph, Segment
from alignscope.speech.timing.phones.offsets import Terms, corrected, fitted_weights, terms_of
from alignscope.speech.timing.phones.stretches import Stretch, find_stretches

ANY_SOUND_COST = 1.0  # nats a step, below the best state that is not the pause
STRAY_SOUND_COST = 5.0  # for a pause to cover a sound that no word accounts for
PAUSE_BIAS = 1.0  # the pause is by far the commonest state, so in noise the model takes weak sounds for it
LEAST_SPREAD = 0.012

_NO_PHONES = "The dictionary was not used: phones need English, and the audio or emissions saved with phone scores."


def second_pass(
    annotation: Annotation, emissions: Emissions, dictionary: Path | None, between: tuple[float, float] | None = None
) -> tuple[Annotation, tuple[str, ...]]:
    """The finished words of one channel, with phones if the emissions have scores for them; and notes for the user."""
    if emissions.phone_scores is None:
        return annotation, (_NO_PHONES,) if dictionary else ()
    if emissions.phone_scores.shape[1] != CHANGE + 1 or emissions.phone_scores.dtype != np.uint8:
        raise InputError("The phone scores in these emissions are not those of the built-in model.")
    limits = None if between is None else (max(0.0, between[0]), min(between[1], emissions.duration))
    return with_phones(annotation, emissions.phone_scores, lexicon_for(dictionary), limits)


def with_phones(
    annotation: Annotation,
    phone_scores: np.ndarray,
    lexicon: Lexicon,
    limits: tuple[float, float] | None = None,
    weights: np.ndarray | None = None,
) -> tuple[Annotation, tuple[str, ...]]:
    """Words stay within `limits`. Those under another voice, or with too little time, stay as they are, bare."""
    words = [replace(word, phones=()) if word.phones else word for word in annotation.words]
    guessed: dict[str, None] = {}
    for stretch in find_stretches(annotation, phone_scores, limits or (0.0, annotation.duration)):
        own = [words[at] for at in stretch.words]
        spoken = say(own, lexicon)
        guessed |= dict.fromkeys(part for each in spoken for part in each.guessed)
        with suppress(NoPathError):
            timed = timed_words(own, spoken, stretch, phone_scores, weights)
            for at, word in zip(stretch.words, timed, strict=True):
                words[at] = word
    notes = []
    if guessed:
        notes.append(f"In no dictionary, so the pronunciation was guessed: {', '.join(guessed)}.")
    if bare := sum(word.span is not None and not word.phones for word in words):
        notes.append(
            f"No phones for {bare:,} of {len(words):,} words: another voice covers them, or they are too brief."
        )
    return replace(annotation, words=tuple(words)), tuple(notes)


def say(words: Sequence[Word], lexicon: Lexicon) -> list[Spoken]:
    following = [word.text for word in words[1:]] + [""]
    return [lexicon.say(word.text, word.reading, after) for word, after in zip(words, following, strict=True)]


def timed_words(
    words: Sequence[Word],
    spoken: Sequence[Spoken],
    stretch: Stretch,
    costs: np.ndarray,
    weights: np.ndarray | None = None,
) -> Iterator[Word]:
    """The words of a stretch with their phones. `weights` take the place of the fitted offsets."""
    segments, means, terms = sounds_of(spoken, costs[stretch.steps])
    edges = corrected(means.edges, terms, fitted_weights() if weights is None else weights)
    times = (edges + stretch.steps.start * STEP_SECONDS).round(4).clip(stretch.start, stretch.end).tolist()
    spreads = np.hypot(means.spreads, LEAST_SPREAD).round(5).tolist()

    parts = np.array([segment.word for segment in segments])
    sounding = np.flatnonzero(parts >= 0)
    bounds = parts[sounding].searchsorted(np.cumsum([0, *(len(each.parts) for each in spoken)]))
    for word, first, stop in zip(words, sounding[bounds[:-1]], sounding[bounds[1:] - 1] + 1, strict=True):
        phones = tuple(Interval(segments[at].phone or SILENCE, times[at], times[at + 1]) for at in range(first, stop))
        moved = retimed(word, times[first], times[stop])
        yield replace(moved, phones=phones, start_spread=spreads[first], end_spread=spreads[stop])


def sounds_of(spoken: Sequence[Spoken], costs: np.ndarray) -> tuple[list[Segment], Means, Terms]:
    """The phones and pauses of the best path, their mean edges, and what the offsets go by."""
    scores = _scores(costs)
    graph = PhoneGraph([part for each in spoken for part in each.parts])
    segments = graph.segments(graph.align(scores))
    means = mean_boundaries(scores, segments)
    return segments, means, terms_of([segment.phone for segment in segments], means, costs[:, CHANGE])


def _scores(costs: np.ndarray) -> np.ndarray:
    """Log-probabilities, with the column for any sound after the model's own."""
    if not len(costs):
        raise NoPathError("The stretch is shorter than a step.")
    scores = costs[:, :CHANGE] * np.float32(-NATS_PER_UNIT)
    any_sound = scores[:, PAUSE + 1 :].max(1)
    scores[:, PAUSE] = np.maximum(scores[:, PAUSE], any_sound - STRAY_SOUND_COST) - PAUSE_BIAS
    return np.column_stack([scores, any_sound - ANY_SOUND_COST])
