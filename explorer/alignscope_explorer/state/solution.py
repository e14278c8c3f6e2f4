"""One alignment, with all that is drawn of it while a slider moves. It is made off the event loop."""

import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import alignscope as als
from alignscope_explorer.state.options import SearchOptions
from alignscope_explorer.state.pooling import Frames, runs
from alignscope_explorer.state.recording import OpenRecording

_QUIET, _SOUNDING, _WILDCARD = range(3)


@dataclass(frozen=True, eq=False)
class Overlay:
    """Another path through some of the frames, in the states of ours."""

    first_frame: int
    states: np.ndarray
    differing: np.ndarray | None = None
    """(n, 2): the runs of frames in which it differs from the path that it was compared with."""

    def within(self, frames: Frames) -> Frames | None:
        first, stop = max(frames[0], self.first_frame), min(frames[1], self.first_frame + len(self.states))
        return (first, stop) if first < stop else None


class Fresh(NamedTuple):
    """The part of a preview's path that is already the one for its settings."""

    frames: Frames
    exact: bool
    """Whether pins enclose it. If not, its two ends were held where they had been, and it may yet change."""
    score: float


class Solution:
    """`before` is the solution that "moved" is measured from.

    A preview has an `alignment` of its own, which is new only where `fresh` says. It is drawn in the states of the
    last finished solution, whose `trellis` it borrows.
    """

    _states: np.ndarray
    seconds = 0.0
    """How long its search took."""

    def __init__(
        self,
        recording: OpenRecording,
        settings: SearchOptions,
        log_probs: np.ndarray,
        trellis: "als.Trellis",
        before: "Solution | None",
        alignment: "als.Alignment | None" = None,
        fresh: Fresh | None = None,
    ) -> None:
        self.recording, self.settings, self.log_probs, self.trellis = recording, settings, log_probs, trellis
        self.alignment = alignment = alignment or trellis.best
        self.fresh, self.pins = fresh, recording.pins_under(settings)
        self.band, self.corridor = trellis.band, trellis.corridor
        self.progress = trellis.topology.progress[alignment.states]
        """How many tokens the path has begun or dropped at each frame."""
        self.skipped = np.flatnonzero(alignment.starts < 0)
        self.skip_frames = np.searchsorted(self.progress, self.skipped + 1)
        self.word_starts, self.word_ends = alignment.group_bounds(recording.word_tokens)
        self.dropped_words = np.flatnonzero(self.word_starts < 0)
        self.word_frames = np.searchsorted(self.progress, recording.word_tokens[:, 0] + 1)
        """The frame at which the path reaches each word, dropped or not."""
        self._states = before._states if before and self.shares_states_with(before) else _state_table(trellis.topology)
        self.token_states = self._states[1:, _SOUNDING]

        before = before or self
        self.before = before.alignment.states
        if not self.shares_states_with(before):
            self.before = self.states_of(before.progress, before.alignment.positions, before.alignment.wildcard)
        self.moved = runs(
            (alignment.positions != before.alignment.positions) | (alignment.wildcard != before.alignment.wildcard)
        )
        self.moved_words = (self.word_starts != before.word_starts) | (self.word_ends != before.word_ends)

    def shares_states_with(self, other: "Solution") -> bool:
        """The topology switch and the wildcard change what the rows of the trellis mean."""
        ours, theirs = self.trellis, other.trellis
        same_kind = ours.options["topology"] == theirs.options["topology"]
        return other.recording is self.recording and same_kind and ours.topology.n_states == theirs.topology.n_states

    def same_pictures_as(self, other: "Solution | None") -> bool:
        return other is not None and self.shares_states_with(other) and other.log_probs is self.log_probs

    def states_of(self, progress: np.ndarray, positions: np.ndarray, wildcard: np.ndarray | bool = False) -> np.ndarray:
        """A path of any topology in our states, from the tokens that it has begun and those that it sounds."""
        return self._states[progress, np.where(wildcard, _WILDCARD, positions >= 0)]

    def token_of(self, state: int) -> int | None:
        topology = self.trellis.topology
        return int(topology.progress[state]) - 1 if topology.state_kind(state) == "token" else None

    def state_label(self, state: int) -> str:
        token = self.token_of(state)
        if token is not None:
            return self.recording.label(self.recording.tokens[token])
        return "*" if self.trellis.topology.state_kind(state) == "wildcard" else "∅"

    def word_time(self, word: int) -> float:
        return float(self.word_frames[word]) * self.recording.frame_seconds

    def word_near(self, seconds: float, *, dropped: bool) -> int | None:
        """The word nearest to a time: among the dropped ones, if they are asked for and there are any."""
        words = self.dropped_words if dropped and len(self.dropped_words) else np.arange(len(self.word_frames))
        frame, starts = seconds / self.recording.frame_seconds, self.word_frames[words]
        distance = np.maximum(starts - frame, frame - np.maximum(self.word_ends[words], starts + 1))
        return int(words[distance.argmin()]) if len(words) else None

    @cached_property
    def path_ties(self) -> tuple[np.ndarray, np.ndarray]:
        return self.trellis.path_ties()


def solve(
    recording: OpenRecording, settings: SearchOptions, previous: Solution | None = None, before: Solution | None = None
) -> Solution:
    """Align, reusing what the `previous` solution of this recording has worked out."""
    options, began = recording.align_options(settings), time.perf_counter()
    if previous is not None and previous.settings.rounding == settings.rounding:
        log_probs, trellis = previous.log_probs, previous.trellis.with_options(**options)
    else:
        log_probs = rounded(recording.log_probs, settings.rounding)
        trellis = als.Trellis(log_probs, recording.tokens, **options)
    solution = Solution(recording, settings, log_probs, trellis, before)
    solution.seconds = time.perf_counter() - began
    return solution


def rounded(log_probs: np.ndarray, grid: float) -> np.ndarray:
    return np.round(log_probs / grid) * grid if grid else log_probs


def _state_table(topology: Any) -> np.ndarray:
    """[tokens begun, kind] -> the first such state, or the nearest kind where there is none."""
    count, progress = topology.n_states, topology.progress
    kinds = np.where(topology.sounding, _SOUNDING, np.where(topology.columns == als.WILDCARD, _WILDCARD, _QUIET))
    table = np.full((int(progress.max()) + 1, 3), count)
    np.minimum.at(table, (progress, kinds), np.arange(count))
    for kind, nearest in (_QUIET, _SOUNDING), (_SOUNDING, _QUIET), (_WILDCARD, _QUIET):
        table[:, kind] = np.where(table[:, kind] == count, table[:, nearest], table[:, kind])
    return table
