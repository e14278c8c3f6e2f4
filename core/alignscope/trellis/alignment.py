"""One path through the trellis, and what it says about each frame and token."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from alignscope.trellis import validation
from alignscope.trellis.kernels.graph import WILDCARD

Span = tuple[int, int]


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """An alignment of L tokens to T frames.

    Attributes:
        score: The path's log-probabilities summed, minus the costs paid.
        states: (T,) The state after each frame.
        positions: (T,) The index of the token that each frame sounds; -1 for blank and for a stretch of wildcard.
        columns: (T,) The column that each frame reads; WILDCARD for the wildcard.
        kinds: (T,) The transition taken in each frame, as an index into `names`.
        emissions: (T,) The score that each frame reads.
        tie_rule: The rule that chose among equally good paths.
    """

    score: float
    states: np.ndarray
    positions: np.ndarray
    columns: np.ndarray
    kinds: np.ndarray
    emissions: np.ndarray
    names: tuple[str, ...]
    n_tokens: int
    tie_rule: str | Sequence[str]

    def __repr__(self) -> str:
        return (
            f"Alignment(score={self.score:.6g}, frames={len(self.positions)}, tokens={self.n_tokens}, "
            f"skipped={len(self.skipped)}, tie_rule={self.tie_rule!r})"
        )

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        frames = np.flatnonzero(self.positions >= 0)
        sounded = self.positions[frames]
        changes = np.diff(sounded, prepend=-1, append=-1) != 0
        firsts, lasts = changes[:-1], changes[1:]
        starts, ends = np.full((2, self.n_tokens), -1)
        starts[sounded[firsts]], ends[sounded[lasts]] = frames[firsts], frames[lasts] + 1
        return starts, ends

    @property
    def starts(self) -> np.ndarray:
        """(L,) Each token's first frame; -1 if it was skipped."""
        return self._edges[0]

    @property
    def ends(self) -> np.ndarray:
        """(L,) Each token's last frame + 1; -1 if it was skipped."""
        return self._edges[1]

    @cached_property
    def spans(self) -> list[Span | None]:
        """Per token, (first frame, last frame + 1), or None when it was skipped."""
        return _as_spans(*self._edges)

    @cached_property
    def skipped(self) -> list[int]:
        """The indices of the tokens that got no frame."""
        return np.flatnonzero(self.starts < 0).tolist()

    @property
    def wildcard(self) -> np.ndarray:
        """(T,) Whether each frame lies in a stretch of wildcard between tokens."""
        return (self.columns == WILDCARD) & (self.positions < 0)

    @cached_property
    def transitions(self) -> np.ndarray:
        """(T,) The name of the transition taken in each frame."""
        return np.array(self.names, object)[self.kinds]

    @property
    def acoustic_costs(self) -> np.ndarray:
        """(T,) Minus the log-probability that each frame reads. Skip costs are not in it."""
        return 0.0 - self.emissions

    @property
    def mean_acoustic_cost(self) -> float:
        return float(self.acoustic_costs.mean()) if len(self.emissions) else 0.0

    def group_bounds(self, groups: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """`starts` and `ends` for groups of tokens, such as words, each given as (start, stop)."""
        ranges = validation.as_groups(groups, self.n_tokens, "groups").astype(np.int64)
        sounded = np.flatnonzero(self.starts >= 0)
        first, stop = np.searchsorted(sounded, ranges.T)
        heard = first < stop
        starts, ends = np.full((2, len(ranges)), -1)
        starts[heard], ends[heard] = self.starts[sounded[first[heard]]], self.ends[sounded[stop[heard] - 1]]
        return starts, ends

    def group_spans(self, groups: ArrayLike) -> list[Span | None]:
        """Per group, its first sounding frame to its last + 1, or None when all its tokens were skipped."""
        return _as_spans(*self.group_bounds(groups))


def _as_spans(starts: np.ndarray, ends: np.ndarray) -> list[Span | None]:
    return [span if span[0] >= 0 else None for span in zip(starts.tolist(), ends.tolist(), strict=True)]
