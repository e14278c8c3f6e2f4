"""The first pass says which words were spoken and roughly where. This one gives each its phones and exact edges."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from alignscope.annotation.model import Annotation, Untranscribed, Word
from alignscope.errors import InputError, NoPathError
from alignscope.speech.acoustic.builtin.features import STEP_SECONDS
from alignscope.speech.acoustic.builtin.labels import CHANGE
from alignscope.speech.acoustic.builtin.model import NAME
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.costs import Costs
from alignscope.speech.settings import Settings
from alignscope.speech.text.lexicon.lexicon import Lexicon, Spoken, lexicon_for
from alignscope.speech.timing.phones.boundaries import means_near
from alignscope.speech.timing.phones.checking import Checker
from alignscope.speech.timing.phones.doubts import reassessed
from alignscope.speech.timing.phones.sounds import Timed, best_path, placed, sounds_along
from alignscope.speech.timing.phones.stretches import find_stretches
from alignscope.speech.timing.phones.within import Task, phones_within

DEAF_REGRET = 1.6  # nats a step. Speech in heavy noise has about 0.5, and a telephone call 1

_NO_PHONES = "The dictionary was not used: phones need English, and the audio or emissions saved with phone scores."
_STRETCHES_AT_ONCE = 16
_TOUCHING = 0.03  # seconds; no word is so short


def second_pass(
    annotation: Annotation, emissions: Emissions, settings: Settings, between: tuple[float, float] | None = None
) -> tuple[Annotation, tuple[str, ...]]:
    """The finished words of one channel, with phones if the emissions have scores for them; and notes for the user."""
    if emissions.phone_scores is None:
        return annotation, (_NO_PHONES,) if settings.dictionary else ()
    if emissions.phone_scores.shape[1] != CHANGE + 1 or emissions.phone_scores.dtype != np.uint8:
        raise InputError("The phone scores in these emissions are not those of the built-in model.")
    limits = None if between is None else (max(0.0, between[0]), min(between[1], emissions.duration))
    costs = settings.search_costs if emissions.model == NAME else None
    timed, notes = with_phones(annotation, emissions.phone_scores, lexicon_for(settings.dictionary), limits, costs)
    return replace(timed, untranscribed=tuple(_read(each, emissions) for each in timed.untranscribed)), notes


def with_phones(
    annotation: Annotation,
    phone_scores: np.ndarray,
    lexicon: Lexicon,
    limits: tuple[float, float] | None = None,
    costs: Costs | None = None,
    weights: np.ndarray | None = None,
) -> tuple[Annotation, tuple[str, ...]]:
    """Words stay within `limits`. Those under another voice, or with too little time, stay as they are, bare.

    Without `costs` the first pass is trusted, and words stay near its times. With them, the phones may also show that
    a word was not spoken, or that other speech lies between two.
    """
    words = [replace(word, phones=()) if word.phones else word for word in annotation.words]
    checker = Checker(annotation, costs) if costs else None
    guessed: dict[str, None] = {}
    regrets, other_speech, searched = np.zeros(len(words)), [], []
    stretches = find_stretches(annotation, phone_scores, limits or (0.0, annotation.duration), doubting=bool(checker))
    while batch := list(islice(stretches, _STRETCHES_AT_ONCE)):
        solved, paths = [], []
        for stretch in batch:
            own = [words[at] for at in stretch.words]
            spoken = say(own, lexicon)
            guessed |= dict.fromkeys(part for each in spoken for part in each.guessed)
            prices, windows = (checker.prices(stretch), None) if checker else (None, stretch.windows(own))
            with suppress(NoPathError):
                paths.append(best_path(spoken, phone_scores[stretch.steps], prices, windows))
                solved.append((own, spoken, stretch))
        for (own, spoken, stretch), path, means in zip(solved, paths, means_near(paths), strict=True):
            timed = placed(own, spoken, stretch, sounds_along(path, means, phone_scores[stretch.steps]), weights)
            if not checker and _is_deaf(timed):
                timed = timed._replace(words=_filled(own, spoken, phone_scores))
            regrets[stretch.words] = timed.regrets
            other_speech += timed.other_speech
            searched += [stretch.start, stretch.end]
            for at, word in zip(stretch.words, timed.words, strict=True):
                words[at] = word
    outside = (each for each in annotation.untranscribed if bisect(searched, (each.start + each.end) / 2) % 2 == 0)
    untranscribed = _joined(outside, other_speech)
    if checker:
        words = reassessed(annotation.words, words, regrets, untranscribed)
    notes = []
    if guessed:
        notes.append(f"In no dictionary, so the pronunciation was guessed: {', '.join(guessed)}.")
    if bare := sum(word.span is not None and not word.phones for word in words):
        notes.append(
            f"No phones for {bare:,} of {len(words):,} words: another voice covers them, or they are too brief."
        )
    return replace(annotation, words=tuple(words), untranscribed=untranscribed), tuple(notes)


def say(words: Sequence[Word], lexicon: Lexicon) -> list[Spoken]:
    following = [word.text for word in words[1:]] + [""]
    return [lexicon.say(word.text, word.reading, after) for word, after in zip(words, following, strict=True)]


def _is_deaf(timed: Timed) -> bool:
    """Whether the phones fit so badly, as on poor radio, that their edges say less than the first pass's."""
    seconds = sum(phone.end - phone.start for word in timed.words for phone in word.phones)
    return sum(timed.regrets) > DEAF_REGRET * seconds / STEP_SECONDS


def _filled(words: Sequence[Word], spoken: Sequence[Spoken], phone_scores: np.ndarray) -> list[Word]:
    found = phones_within([Task(*each, phone_scores) for each in zip(words, spoken, strict=True)])
    return [replace(word, phones=phones or ()) for word, phones in zip(words, found, strict=True)]


def _read(speech: Untranscribed, emissions: Emissions) -> Untranscribed:
    frames = (round(time / emissions.frame_seconds) for time in (speech.start, speech.end))
    return speech if speech.heard else replace(speech, heard=emissions.heard(*frames))


def _joined(known: Iterable[Untranscribed], found: Iterable[tuple[float, float]]) -> tuple[Untranscribed, ...]:
    joined: list[Untranscribed] = []
    for each in sorted([*known, *(Untranscribed(*span) for span in found)], key=lambda each: each.start):
        if joined and each.start < joined[-1].end + _TOUCHING and not (each.heard and joined[-1].heard):
            joined[-1] = Untranscribed(joined[-1].start, max(joined[-1].end, each.end))
        else:
            joined.append(each)
    return tuple(joined)
