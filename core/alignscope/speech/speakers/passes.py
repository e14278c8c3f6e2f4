"""All the utterances that one set of emissions holds, aligned: a search without times, one with them, then overlaps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import alignscope as als
from alignscope.annotation.model import Untranscribed, Word
from alignscope.progress import Progress, share
from alignscope.speech.acoustic.emissions import Emissions
from alignscope.speech.alignment import AlignedRecording, align_transcript
from alignscope.speech.settings import Settings
from alignscope.speech.speakers.given_times import NOT_USED, SLACK, Times, check_times
from alignscope.speech.speakers.overlaps import Overlaps, align_overlaps, trimmed, uncovered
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
        search = partial(align_transcript, emissions, settings=settings, progress=share(progress, 0.5, 0.9), **how)
        with suppress(als.NoPathError):
            if aligned := _with_times(search, turns, times, free, settings):
                return aligned
    return _as_it_is(turns, free, NOT_USED)


def _with_times(
    search: Callable[..., AlignedRecording], turns: Turns, times: Times, free: AlignedRecording, settings: Settings
) -> AlignedTurns | None:
    """A second search widens the windows that cost words, and leaves out what was never said."""

    def within(spans: np.ndarray, chosen: np.ndarray) -> AlignedRecording:
        kept = turns.only(chosen)
        rows = np.column_stack([kept.edges[:-1], kept.edges[1:], spans[chosen] + _WIDENING])
        return search(kept.transcript, windows=rows[~np.isnan(rows[:, 2])])

    overlaps = Overlaps(turns, times)
    chosen = ~overlaps.asides
    main = judged = within(times.spans, chosen)
    spoken, unsaid = np.ones(len(turns)), np.zeros(len(turns), bool)
    spoken[chosen], unsaid[chosen] = _spoken_and_unsaid(turns.only(chosen), main)
    unsaid &= (chosen & ~unsaid).any()
    cramped = (spoken < 1) & ~np.isnan(times.wider[:, 0])
    if cramped.any() or unsaid.any():
        chosen &= ~unsaid
        overlaps.asides |= unsaid & np.isin(np.arange(len(turns)), list(overlaps.others))
        main = within(np.where(cramped[:, None], times.wider, times.spans), chosen)
        judged = judged if unsaid.any() else main
    if not overlaps and _fit(main) < _LEAST_FIT_KEPT * _fit(free):
        return None
    if not overlaps and chosen.all():
        return _as_it_is(turns, main, *times.notes)
    words, of_asides = align_overlaps(turns, times, overlaps, main, chosen, settings)
    of_main = iter(_fits(turns.only(chosen), main))
    fits = [next(of_main) if known else of_asides.get(index, 0.0) for index, known in enumerate(chosen)]
    untranscribed = uncovered(main.annotation.untranscribed, words := trimmed(words), main.emissions)
    notes = times.notes + _drowned(turns, words)
    return AlignedTurns(main, max(judged, free, key=_fit), words, untranscribed, fits, notes)


def _spoken_and_unsaid(turns: Turns, result: AlignedRecording) -> tuple[np.ndarray, np.ndarray]:
    """Each utterance's share of spoken words; and whether it is long, mostly unspoken, and else fits only by chance.

    Such a one, a recogniser's loop say, would take its neighbours' doubtful words with it.
    """
    sizes = np.diff(turns.edges)
    spoken = np.bincount(turns.owners, [word.span is not None for word in result.annotation.words]) / sizes
    fits = np.array(_fits(turns, result), np.float64)
    return spoken, (sizes >= _JUDGED_WORDS) & (spoken < 0.5) & (fits <= _CHANCE * spoken)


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
