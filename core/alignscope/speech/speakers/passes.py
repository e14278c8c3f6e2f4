"""All the utterances that one set of emissions holds, aligned: a search without times, one with them, then overlaps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import alignscope as als
from alignscope.annotation.model import Untranscribed, Word
from alignscope.progress import Progress
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording, align_transcript
from alignscope.speech.settings import Settings
from alignscope.speech.speakers.given_times import NOT_USED, SLACK, check_times
from alignscope.speech.speakers.overlaps import Overlaps, align_overlaps, trimmed, uncovered
from alignscope.speech.speakers.progress import share
from alignscope.speech.speakers.turns import Turns

_JUDGED_WORDS = 30
_CHANCE = 0.15  # a fit that any text reaches
_LEAST_FIT_KEPT = 0.6  # windows that leave less of the free search's fit are wrong


@dataclass(frozen=True, eq=False)
class AlignedTurns:
    main: AlignedRecording  # one real trellis problem
    judged: AlignedRecording  # the search that shows best whether the text matches
    words: Sequence[Word]
    untranscribed: Sequence[Untranscribed]
    fits: Sequence[float | None]  # of each utterance
    notes: tuple[str, ...] = ()


def align_turns(
    emissions: Emissions, turns: Turns, settings: Settings, progress: Progress | None = None, **how: Any
) -> AlignedTurns:
    """`how` goes to `align_transcript`. Pins or a path are on the tokens of all the utterances, and overrule times."""
    timed = not np.isnan(turns.given).all() and not len(how.get("pins", ())) and how.get("alignment") is None
    free = align_transcript(emissions, turns.transcript, settings, progress=share(progress, 0, 1 - timed / 2), **how)
    if not timed:
        return _as_it_is(turns, free)
    if times := check_times(turns, free):
        overlaps = Overlaps(turns, times)
        chosen = ~overlaps.asides
        kept = turns.only(chosen)
        with suppress(als.NoPathError):
            main = _in_windows(emissions, kept, times.spans[chosen], settings, share(progress, 0.5, 0.9), **how)
            if overlaps:
                words, of_asides = align_overlaps(turns, times, overlaps, main, settings)
                words = trimmed(words)
                of_main = iter(_fits(kept, main))
                fits = [next(of_main) if known else of_asides.get(index, 0.0) for index, known in enumerate(chosen)]
                untranscribed = uncovered(main.annotation.untranscribed, words, emissions)
                notes = times.notes + _drowned(turns, words)
                return AlignedTurns(main, max(main, free, key=_fit), words, untranscribed, fits, notes)
            if _fit(main) >= _LEAST_FIT_KEPT * _fit(free):
                return _as_it_is(turns, main, *times.notes)
    return _as_it_is(turns, free, NOT_USED)


def _in_windows(
    emissions: Emissions, turns: Turns, spans: np.ndarray, settings: Settings, progress: Progress | None, **how: Any
) -> AlignedRecording:
    rows = np.column_stack([turns.edges[:-1], turns.edges[1:], np.add(spans, (-SLACK, SLACK))])
    rows[:, 2:] = rows[:, 2:].clip(0, emissions.duration)
    search = partial(align_transcript, emissions, turns.transcript, settings, **how)
    timed = ~np.isnan(rows[:, 2])
    result = search(windows=rows[timed], progress=progress)
    if (unsaid := timed & _only_remnants(turns, result)).any():
        rows[unsaid, 3] = rows[unsaid, 2]
        return search(windows=rows[timed])
    return result


def _only_remnants(turns: Turns, result: AlignedRecording) -> np.ndarray:
    """The long utterances of which most is unspoken and the rest fits by chance, such as a recogniser's loop."""
    sizes = np.diff(turns.edges)
    spoken = np.bincount(turns.owners, [word.span is not None for word in result.annotation.words]) / sizes
    fits = np.array(_fits(turns, result), np.float64)
    return (sizes >= _JUDGED_WORDS) & (spoken < 0.5) & (fits < _CHANCE * spoken)


def _as_it_is(turns: Turns, result: AlignedRecording, *notes: str) -> AlignedTurns:
    annotation = result.annotation
    return AlignedTurns(result, result, annotation.words, annotation.untranscribed, _fits(turns, result), notes)


def _fits(turns: Turns, result: AlignedRecording) -> list[float | None]:
    return list(map(result.fit.of, turns.edges[:-1].tolist(), turns.edges[1:].tolist()))


def _fit(result: AlignedRecording) -> float:
    return result.annotation.fit or 0.0


def _drowned(turns: Turns, words: Sequence[Word]) -> tuple[str, ...]:
    count = np.count_nonzero([word.status == "estimated" for word in words] & ~turns.transcript.estimated)
    return (f"Covered by another voice, and so estimated: {count:,} of {len(words):,} words.",) if count else ()
