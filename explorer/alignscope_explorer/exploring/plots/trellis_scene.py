"""What the trellis picture shows of one viewport. This is the slow part, and runs off the event loop."""

from dataclasses import dataclass

import numpy as np

from alignscope_explorer.state.pooling import Frames, thin
from alignscope_explorer.state.solution import Solution

SHAPE = (280, 800)
"""Rows and columns of the largest picture sent."""
MIN_ROWS = 9
NUMBERED = (36, 26)
"""Frames and states up to which cells show their numbers."""
ARROWED = (70, 48)
TIE_CELLS = 12_000
"""With more cells in view, only the ties on the best path are marked: skips make so many that they hide it."""
TIE_GRID = (220, 70)
MAX_WINDOWS = 300


@dataclass(frozen=True)
class Scene:
    layer: str
    frames: Frames
    rows: Frames
    image: np.ndarray
    sources: np.ndarray | None
    """(frames, states): the state that each cell's back-pointer leads to, or -1. None if they are too many to draw."""

    @property
    def numbered(self) -> bool:
        return _fits(self.frames, self.rows, NUMBERED)


@dataclass(frozen=True)
class TieMarks:
    frames: np.ndarray
    states: np.ndarray
    faulty: np.ndarray
    on_path: np.ndarray


def rows_around_path(solution: Solution, frames: Frames) -> Frames:
    states, count = solution.alignment.states, solution.trellis.topology.n_states
    low, high = int(states[frames[0] : frames[1]].min()), int(states[frames[0] : frames[1]].max()) + 1
    margin = max(2, (high - low) // 25, (MIN_ROWS - (high - low) + 1) // 2)
    return max(low - margin, 0), min(high + margin, count)


def scene_of(solution: Solution, layer: str, frames: Frames, rows: Frames) -> Scene:
    image = solution.trellis.picture(layer, frames, rows, SHAPE)
    sources = solution.trellis.cells(frames, rows).source if _fits(frames, rows, ARROWED) else None
    return Scene(layer, frames, rows, np.ascontiguousarray(image), sources)


def ties_of(solution: Solution, frames: Frames, rows: Frames) -> TieMarks:
    path = solution.alignment.states
    if (frames[1] - frames[0]) * (rows[1] - rows[0]) <= TIE_CELLS:
        cells = solution.trellis.cells(frames, rows)
        at, states = np.nonzero(cells.tied)
        faulty, at, states = cells.faulty[at, states], at + frames[0], states + rows[0]
    else:
        at, faulty = solution.path_ties
        states = path[at]
    on_path = path[at] == states
    # Where marks would cover each other, the one that matters most stays.
    order = np.lexsort((~faulty, ~on_path))
    kept = order[thin(at[order], states[order], frames, rows, TIE_GRID)]
    return TieMarks(at[kept], states[kept], faulty[kept], on_path[kept])


def windows_of(solution: Solution, frames: Frames) -> np.ndarray:
    """Rows of (first frame, stop frame, first state, stop state) for the windows that hold words and are in view."""
    given = solution.trellis.options.get("windows")
    first, stop, start, end = np.array(() if given is None else given, np.int64).reshape(-1, 4).T
    words_before = np.searchsorted(solution.recording.word_tokens[:, 0], [first, stop])
    shown = np.flatnonzero((words_before[0] < words_before[1]) & (end > frames[0]) & (start < frames[1]))
    shown = shown[:: len(shown) // MAX_WINDOWS + 1]
    states = solution.token_states
    return np.column_stack([start[shown], end[shown], states[first[shown]], states[stop[shown] - 1] + 1])


def _fits(frames: Frames, rows: Frames, limit: tuple[int, int]) -> bool:
    return frames[1] - frames[0] <= limit[0] and rows[1] - rows[0] <= limit[1]
