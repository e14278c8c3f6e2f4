"""Where text and audio part under one alignment: its fit, its worst stretches, and what the model heard instead."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from alignscope.speech import Emissions
from alignscope.speech.fit import POOR, measure_fit
from alignscope_explorer.state.pooling import Frames
from alignscope_explorer.state.solution import Solution

GOOD = 0.8
"""Words that fit this well together are no stretch, whatever some of them do."""
_JOINED_WORDS, _JOINED_SECONDS = 6, 10.0
"""Poor words with no more than this between them are one stretch."""
_MOST_ALLOWED = 0.3
_PAUSE_SECONDS = 1.0
_QUOTED = 90


class Stretch(NamedTuple):
    frames: Frames
    words: tuple[int, int]
    fit: float
    size: float
    """How many tokens' worth of text or speech find no partner."""


class Mismatch:
    def __init__(self, solution: Solution) -> None:
        recording, alignment = solution.recording, solution.alignment
        self._emissions = emissions = recording.emissions
        self._words, self._tokens, self._positions = recording.words, recording.tokens, alignment.positions
        speech = ~np.isin(
            emissions.best_columns, [emissions.blank, -1 if emissions.delimiter is None else emissions.delimiter]
        )
        # The fit is to the model's own scores: neither rounding nor a chain, which has no blank to rest on, lowers it.
        read = np.take_along_axis(emissions.log_probs, alignment.columns.clip(0)[:, None], 1)[:, 0]
        read = np.where(alignment.columns < 0, alignment.emissions, read)
        if solution.settings.topology == "chain":
            read = np.where(speech, read, np.inf)
        self.fit = measure_fit(emissions, recording.transcript, replace(alignment, emissions=read), 0)

        starts = np.minimum(solution.word_frames, len(read) - 1)
        self.spans = np.column_stack([starts, np.maximum(solution.word_ends, starts + 1)])
        """Each word's frames. A dropped word has the one in which the path passes it."""
        passed = np.flatnonzero(alignment.wildcard & speech)
        apart = np.diff(solution.progress[passed]) != 0
        apart |= np.diff(passed) * emissions.frame_seconds > _PAUSE_SECONDS
        self.untranscribed = _joined(np.column_stack([passed, passed + 1]), apart)
        """The frames of speech that the wildcard passes over."""
        self.stretches = sorted(self._stretches(), key=lambda stretch: -stretch.size)
        """The worst first."""

    def text(self, words: tuple[int, int]) -> str:
        return _shortened(" ".join(self._words[words[0] : min(words[1], words[0] + _QUOTED)]))

    def heard(self, frames: Frames) -> str:
        tokens = self._emissions.heard_tokens(*frames)[: 2 * _QUOTED].tolist()
        return _shortened(_as_heard(self._emissions, tokens))

    def reads_as_heard(self, frames: Frames) -> bool:
        """Whether the path spells in these frames what the model heard, however it shares them out."""
        sounded = np.unique(self._positions[slice(*frames)])
        read = self._tokens[sounded[sounded >= 0]]
        return _as_heard(self._emissions, read[read >= 0].tolist()) == self.heard(frames)

    def _stretches(self) -> list[Stretch]:
        fit, step = self.fit, self._emissions.frame_seconds
        misfit = fit.regret / (fit.chance + 1e-6)
        # A weak model, or noise, costs many words some fit. That is no place to look.
        allowed = min(float(np.quantile(misfit[fit.spoken], 0.75)), _MOST_ALLOWED) if fit.spoken.any() else 0.0
        poor = np.flatnonzero((fit.tokens > 0) & (~fit.spoken | (misfit > 1 - POOR + allowed)))
        following = np.searchsorted(self.spans[:, 0], self.untranscribed[:, 0])
        # Rows of (first frame, stop frame, first word, stop word).
        faults = np.r_[np.c_[self.spans[poor], poor, poor + 1], np.c_[self.untranscribed, following, following]]
        faults = faults[np.lexsort((faults[:, 3], faults[:, 0]))]
        unmatched = np.r_[0, np.cumsum([len(self._emissions.heard_tokens(*run)) for run in self.untranscribed])]

        def joined(rows: np.ndarray, between: int) -> Iterator[Stretch]:
            """Faults that lie too thinly to make a poor stretch are joined more closely."""
            gaps = rows[1:, ::2] - rows[:-1, 1::2]
            apart = (gaps[:, 0] * step > _JOINED_SECONDS) | (gaps[:, 1] > between)
            for part in np.split(rows, np.flatnonzero(apart) + 1) if len(rows) else ():
                frames, words = zip(part[:, ::2].min(0).tolist(), part[:, 1::2].max(0).tolist(), strict=True)
                tokens = int(fit.tokens[slice(*words)].sum())
                total = tokens + int(np.diff(unmatched[np.searchsorted(self.untranscribed[:, 0], frames)])[0])
                matched = tokens * (fit.of(*words) or 0.0)
                if matched < (GOOD - allowed) * total:
                    yield Stretch(frames, words, matched / total, total - matched)
                elif between:
                    yield from joined(part, between // 2)

        return list(joined(faults, _JOINED_WORDS))


_known: WeakKeyDictionary[Solution, Mismatch] = WeakKeyDictionary()


def mismatch_of(solution: Solution) -> Mismatch:
    """Worked out once for the picture, the list and the key. Call it off the event loop."""
    if solution not in _known:
        _known[solution] = Mismatch(solution)
    return _known[solution]


def heard_words(emissions: Emissions, frames: Frames, limit: int) -> tuple[np.ndarray, list[str]]:
    """The frames (n, 2) and the texts of the greedy reading's words that touch the window; none if they are too many.

    Where the labels mark no words, each token is one.
    """
    reach = round(2 / emissions.frame_seconds)  # so that a word at the edge is read whole
    first = max(frames[0] - reach, 0)
    best, speller = emissions.best_columns[first : frames[1] + reach], emissions.speller
    begins = np.flatnonzero(np.diff(best, prepend=-1))
    tokens = np.column_stack([begins, np.append(begins[1:], len(best))])[best[begins] != emissions.blank]
    columns = best[tokens[:, 0]]
    spaced = np.array([piece[:1] == " " for piece in speller.pieces])
    number = np.cumsum(spaced[columns]) if spaced.any() else np.arange(len(columns))
    lettered = np.array([piece != " " for piece in speller.pieces])[columns]
    tokens, columns, apart = tokens[lettered] + first, columns[lettered], np.diff(number[lettered]) != 0
    spans = _joined(tokens, apart)
    shown = np.flatnonzero((spans[:, 1] > frames[0]) & (spans[:, 0] < frames[1]))
    if len(shown) > limit:
        return spans[:0], []
    edges = np.r_[0, np.flatnonzero(apart) + 1, len(columns)]
    return spans[shown], [_as_heard(emissions, columns[edges[at] : edges[at + 1]].tolist()) for at in shown]


def _joined(rows: np.ndarray, apart: np.ndarray) -> np.ndarray:
    """Ranges (n, 2) in order, each joined to the next unless the two are `apart`."""
    if not len(rows):
        return rows
    return np.column_stack([rows[np.r_[True, apart], 0], rows[np.r_[apart, True], 1]])


def _as_heard(emissions: Emissions, tokens: list[int]) -> str:
    text = emissions.speller.read(tokens)
    return text if emissions.speller.is_phonetic else text.lower()


def _shortened(text: str) -> str:
    return text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…"
