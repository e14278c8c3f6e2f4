"""One finished alignment, with all that is drawn of it while a slider moves. It is made off the event loop."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import alignscope as als
from alignscope_explorer.state.options import SearchOptions
from alignscope_explorer.state.pooling import Frames, runs
from alignscope_explorer.state.recording import OpenRecording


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


class Solution:
    """`before` is the solution that "moved" is measured from."""

    _states: np.ndarray

    def __init__(
        self,
        recording: OpenRecording,
        settings: SearchOptions,
        log_probs: np.ndarray,
        trellis: "als.Trellis",
        before: "Solution | None",
    ) -> None:
        self.recording, self.settings, self.log_probs, self.trellis = recording, settings, log_probs, trellis
        self.alignment = alignment = trellis.best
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
        self.token_states = self._states[1:, 1]

        before = before or self
        self.before = self.states_of(before.progress, before.alignment.positions)
        if self.shares_states_with(before):
            self.before = before.alignment.states
        self.moved = runs(
            (alignment.positions != before.alignment.positions) | (alignment.wildcard != before.alignment.wildcard)
        )
        self.moved_words = (self.word_starts != before.word_starts) | (self.word_ends != before.word_ends)

    def shares_states_with(self, other: "Solution") -> bool:
        """The topology switch and the wildcard change what the rows of the trellis mean."""
        return other.recording is self.recording and other.trellis.topology.n_states == self.trellis.topology.n_states

    def same_pictures_as(self, other: "Solution | None") -> bool:
        return other is not None and self.shares_states_with(other) and other.log_probs is self.log_probs

    def states_of(self, progress: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """A path of any topology in our states, from the tokens that it has begun and those that it sounds."""
        return self._states[progress, (positions >= 0).astype(np.intp)]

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
    options = recording.align_options(settings)
    if previous is not None and previous.settings.rounding == settings.rounding:
        return Solution(recording, settings, previous.log_probs, previous.trellis.with_options(**options), before)
    log_probs, grid = recording.log_probs, settings.rounding
    if grid:
        log_probs = np.round(log_probs / grid) * grid
    return Solution(recording, settings, log_probs, als.Trellis(log_probs, recording.tokens, **options), before)


def _state_table(topology: Any) -> np.ndarray:
    """[tokens begun, whether sounding] -> the first such state, or the other kind where there is none."""
    count, progress = topology.n_states, topology.progress
    table = np.full((int(progress.max()) + 1, 2), count)
    np.minimum.at(table, (progress, topology.sounding.astype(np.intp)), np.arange(count))
    return np.where(table == count, table[:, ::-1], table)
