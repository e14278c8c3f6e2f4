"""Checking the times in a transcript against the audio, before they become windows.

A search without them shows where the speech seems to be. It is believed only where the model clearly prefers that:

| what is found | what is done |
|---|---|
| many utterances are off in the same way | the clock is corrected (clock.py) |
| an utterance is heard elsewhere, and also at its given time | it stays: the line was said twice |
| an utterance is heard only elsewhere, or runs over its times | its window moves, or grows |
| many are heard elsewhere, in no pattern | the times are not used |
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from alignscope.speech.alignment import AlignedRecording
from alignscope.speech.speakers.clock import Clock, likely_clocks
from alignscope.speech.speakers.hearing import grams, regret_within, tokens_of, word_regrets, word_sizes
from alignscope.speech.speakers.turns import Turns

SLACK = 0.5  # seconds by which words may lie outside their given times without any evidence
NOT_USED = "The transcript's times do not fit the audio, and were not used."

_CLEARLY = 8.0  # nats
_BETTER_CLOCK = 0.12  # the share of the regret that it must save
_HEARD = 0.5  # the share of chance's regret below which words are there
_WELL_HEARD = 1 / 3
_FAR = 1.5  # seconds; time stamps are typed to the second
_NUDGES = (0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.5, -2.0, 2.0)  # seconds
_GRAM = 6
_SAMPLE = 30  # utterances


@dataclass(frozen=True, eq=False)
class Times:
    spans: np.ndarray  # (utterances, 2): when each is said, on the recording's clock; NaN if nothing is known
    stated: np.ndarray  # the same by the file alone, on the corrected clock
    wider: np.ndarray  # to be used if words do not fit in the span; NaN if nothing speaks for that
    displaced: np.ndarray  # bool: whether it is said out of the script's order
    sureness: np.ndarray  # from 0 to 1: how well the search without times heard it
    notes: tuple[str, ...] = ()


def check_times(turns: Turns, free: AlignedRecording) -> Times | None:
    """`free` is all the utterances, aligned without their times. None if the times are nonsense."""
    given = _with_ends(turns.given)
    heard = _Heard(turns, free)
    weights = heard.sureness * ~np.isnan(given[:, 0])
    found = heard.spans.copy()
    for index in heard.strays(given):
        if heard.also_at(index, given[index]):
            found[index] = given[index]
    clocks = likely_clocks(np.where(np.isinf(given), given[:, :1], given), found, weights)
    clock = _confirmed(_best_heard(clocks, given, heard), given, heard)
    spans = _across_jumps(clock, given, weights)

    moved, wider = [], np.full(spans.shape, np.nan)
    for index in heard.strays(spans):
        if not heard.only_where_found(index, spans[index]):
            continue
        (start, end), (first, last) = spans[index], heard.spans[index]
        both = min(start, first), max(end, last)
        if first < end and start < last and not heard.is_at(index, heard.spans[index], _WELL_HEARD):
            wider[index] = both  # the file is partly right, and the model is not sure
            continue
        if max(start - first, last - end) > _FAR:
            moved.append(index)
        spans[index] = (first, last) if heard.whole[index] else both
    displaced = np.zeros(len(turns), bool)
    for index, span in heard.misfiled(spans):
        spans[index], displaced[index] = span, True
    if len(moved) > max(2, np.count_nonzero(weights) / 2) and not displaced.any():
        return None
    wrong = sorted({*moved, *np.flatnonzero(displaced).tolist()})
    for index in _out_of_turn(np.where(displaced[:, None], np.nan, spans), heard.sureness):
        displaced[index] = heard.is_at(index, spans[index])
        if not displaced[index]:
            spans[index] = np.nan
    notes = [clock.describe(given)]
    if wrong:
        notes.append(
            f"Heard far from the given time, and placed where heard: {len(wrong):,} of {len(turns):,} utterances, "
            f"first the one given at {given[wrong[0], 0]:,.1f} s."
        )
    return Times(spans, clock(turns.given), wider, displaced, heard.sureness, tuple(filter(None, notes)))


def _with_ends(given: np.ndarray) -> np.ndarray:
    """An utterance with only a start lasts until the next later start."""
    starts = np.append(np.unique(given[~np.isnan(given[:, 0]), 0]), [np.inf, np.nan])
    following = starts[starts.searchsorted(given[:, 0], side="right").clip(None, len(starts) - 1)]
    return np.column_stack([given[:, 0], np.where(np.isnan(given[:, 1]), following, given[:, 1])])


def _best_heard(clocks: list[Clock], given: np.ndarray, heard: "_Heard") -> Clock:
    """The first clock, unless the model prefers another, or that one a little earlier or later.

    In noise, what a free search found ranks them badly, and can be a second or two off throughout.
    """
    if not clocks:
        return Clock(1.0, np.zeros(len(given)))
    clock = _least_regretted(clocks, given, heard)
    return _least_regretted([Clock(clock.rate, clock.offsets + nudge) for nudge in _NUDGES], given, heard)


def _least_regretted(clocks: list[Clock], given: np.ndarray, heard: "_Heard") -> Clock:
    regrets = np.array([heard.sampled_regret(np.arange(len(given)), clock(given)) for clock in clocks])
    return clocks[np.argmax(regrets < _CLEARLY + (1 + _BETTER_CLOCK / 4) * regrets.min())]


def _confirmed(clock: Clock, given: np.ndarray, heard: "_Heard") -> Clock:
    """The clock, less the changes that the model does not clearly prefer. In noise, a free search strays in runs."""
    corrected, offsets = clock(given), clock.offsets.copy()
    everything = np.arange(len(given))
    for part in np.split(everything, clock.jumps) if clock.rate == 1 else [everything]:
        if clock.rate == 1 and not offsets[part[0]]:
            continue
        before, after = heard.sampled_regret(part, given), heard.sampled_regret(part, corrected)
        if before - after < _CLEARLY + _BETTER_CLOCK * before:
            if len(part) == len(given):
                return Clock(1.0, np.zeros(len(given)))
            offsets[part] = 0
    return Clock(clock.rate, offsets)


def _across_jumps(clock: Clock, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The corrected times. An utterance that was not found, next to a jump, may lie on either side of it."""
    spans, known = clock(given), np.flatnonzero(weights > 0)
    for jump in clock.jumps:
        unsure = slice(known[known.searchsorted(jump) - 1] + 1, jump)
        step = clock.offsets[jump] - clock.offsets[jump - 1]
        spans[unsure] += min(step, 0), max(step, 0)
    return spans


def _out_of_turn(spans: np.ndarray, sureness: np.ndarray) -> list[int]:
    """The utterances whose times lie wholly before an earlier one's or after a later one's."""
    starts, ends = np.where(sureness[:, None] > 0, spans, np.nan).T
    before, after = np.fmax.accumulate(starts), np.fmin.accumulate(ends[::-1])[::-1]
    return np.flatnonzero((spans[:, 1] + SLACK < before) | (spans[:, 0] - SLACK > after)).tolist()


class _Heard:
    """Where a search without times put each utterance, and how that compares with other places."""

    def __init__(self, turns: Turns, free: AlignedRecording) -> None:
        self._turns, self._free, self._emissions = turns, free, free.emissions
        raw = [(word.raw_start, word.raw_end) for word in free.annotation.words]
        self._times = np.array(raw, np.float64)
        self._spoken = ~np.isnan(self._times[:, 0])
        self._sizes, self._regrets = word_sizes(free.transcript), word_regrets(free)
        firsts = turns.edges[:-1]
        self.spans = np.column_stack(
            [np.fmin.reduceat(self._times[:, 0], firsts), np.fmax.reduceat(self._times[:, 1], firsts)]
        )
        self.whole = np.logical_and.reduceat(self._spoken, firsts)

    @cached_property
    def sureness(self) -> np.ndarray:
        """(utterances,), from 0 to 1. It is 0 for one of which half or more was left out."""
        firsts = self._turns.edges[:-1]
        sizes, spoken = np.add.reduceat(self._sizes, firsts), np.add.reduceat(self._sizes * self._spoken, firsts)
        quality = 1 / (1 + np.add.reduceat(self._regrets, firsts) / sizes / 4)
        return np.where(2 * spoken > sizes, quality * spoken / (spoken + 2), 0)

    def strays(self, spans: np.ndarray) -> list[int]:
        """The utterances that were found beyond the slack of these spans."""
        return np.flatnonzero(_outside(self.spans, spans)).tolist()

    def regret(self, index: int, span: np.ndarray, *, backwards: bool = False) -> float:
        """That of an utterance within a span and its slack. Backwards, it is the regret of chance."""
        words = self._turns.words(index)
        tokens = tokens_of(self._free.transcript, words[self._spoken[words]] if self.sureness[index] else words)
        start = span[0] - SLACK
        end = min(span[1] + SLACK, start + 30 + len(tokens) / 2)  # a nonsensical span may cover hours
        return regret_within(self._emissions, tokens[::-1] if backwards else tokens, start, end)

    def sampled_regret(self, utterances: np.ndarray, spans: np.ndarray) -> float:
        """The total for some of these utterances, evenly chosen from those that were found."""
        judged = utterances[(self.sureness[utterances] > 0) & ~np.isnan(spans[utterances, 0])]
        return sum(self.regret(index, spans[index]) for index in judged[:: 1 + len(judged) // _SAMPLE])

    def also_at(self, index: int, span: np.ndarray) -> bool:
        """Whether an utterance that was found elsewhere is heard at `span` as well."""
        words = self._turns.words(index)
        elsewhere = self._sizes[words] @ _outside(self._times[words], span) > 0.75 * self._sizes[words].sum()
        return bool(elsewhere) and self.is_at(index, span)

    def only_where_found(self, index: int, span: np.ndarray) -> bool:
        words, found = self._turns.words(index), self.spans[index]
        doubt = self._regrets[words] @ _outside(self._times[words], span)
        gain = self.regret(index, span) - self.regret(index, found)
        return gain > _CLEARLY + doubt and self.is_at(index, found) and not self.also_at(index, span)

    def misfiled(self, spans: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """The utterances that were not found, but are heard in speech that was left over. A wrong time misfiles one."""
        lost = np.flatnonzero((self.sureness == 0) & ~np.isnan(spans[:, 0]))
        places = self._left_over() if len(lost) else {}
        taken, found = np.zeros(self._emissions.frames, bool), []
        for index in lost.tolist():
            tokens = tokens_of(self._free.transcript, self._turns.words(index)).tolist()
            met = [(at, places[gram]) for at, gram in enumerate(grams(tokens, _GRAM)) if gram in places]
            if len(met) < max(3, len(tokens) / 4):
                continue
            centre, reach = np.median([frames[0] for _, frames in met]), 0.2 * len(tokens) / self._seconds
            met = [(at, frames) for at, frames in met if abs(frames[0] - centre) < reach]
            if not met or taken[int(centre)]:
                continue
            (before, (first, _)), (after, (_, last)) = met[0], met[-1]
            span = np.array([first, last]) * self._seconds + 0.08 * np.array([-before, len(tokens) - after - _GRAM])
            if self.is_at(index, span) and not self.is_at(index, spans[index]):
                taken[first:last] = True
                found.append((index, span))
        return found

    @property
    def _seconds(self) -> float:
        return self._emissions.frame_seconds

    def is_at(self, index: int, span: np.ndarray, share: float = _HEARD) -> bool:
        return self.regret(index, span) < share * self.regret(index, span, backwards=True)

    def _left_over(self) -> dict[tuple[int, ...], tuple[int, int]]:
        """The frames of each run of tokens that the model heard, and no word took."""
        best = self._emissions.best_columns
        spikes = (np.diff(best, prepend=-1) != 0) & (best != self._emissions.blank)
        frames = np.flatnonzero(spikes & self._free.alignment.wildcard)
        spans = zip(frames.tolist(), (frames[_GRAM - 1 :] + 1).tolist(), strict=False)
        return dict(zip(grams(best[frames].tolist(), _GRAM), spans, strict=True))


def _outside(times: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return (times[..., 0] < spans[..., 0] - SLACK) | (times[..., 1] > spans[..., 1] + SLACK)
