"""All the utterances that one set of emissions holds, aligned: a search without times, one with them, then overlaps."""

from collections.abc import Callable, Sequence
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

_WIDENING = np.array([-SLACK, SLACK])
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
        search = partial(align_transcript, emissions, settings=settings, progress=share(progress, 0.5, 0.9), **how)
        with suppress(als.NoPathError):
            main = _in_windows(search, kept, times.spans[chosen], times.wider[chosen])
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
    search: Callable[..., AlignedRecording], turns: Turns, spans: np.ndarray, wider: np.ndarray
) -> AlignedRecording:
    """A second search widens the windows that cost words, and closes those of what was never said."""

    def within(times: np.ndarray) -> AlignedRecording:
        rows = np.column_stack([turns.edges[:-1], turns.edges[1:], times])
        return search(turns.transcript, windows=rows[~np.isnan(times[:, 0])])

    result = within(first := spans + _WIDENING)
    sizes = np.diff(turns.edges)
    spoken = np.bincount(turns.owners, [word.span is not None for word in result.annotation.words]) / sizes
    second = np.where(((spoken < 1) & ~np.isnan(wider[:, 0]))[:, None], wider + _WIDENING, first)
    # Most of a long utterance is unspoken, and the rest fits by chance: a recogniser's loop, say.
    unsaid = (sizes >= _JUDGED_WORDS) & (spoken < 0.5) & (np.array(_fits(turns, result), float) < _CHANCE * spoken)
    second[unsaid, 1] = second[unsaid, 0]
    return result if np.array_equal(first, second, equal_nan=True) else within(second)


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
