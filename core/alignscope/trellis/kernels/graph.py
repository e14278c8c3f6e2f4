"""A topology and the scores that it reads, in the form that every kernel takes.

A *row* is a moment between frames: row r comes after r frames, and frame t leads from row t to row t + 1.
"""

from typing import Any, NamedTuple

import numpy as np

from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel
from alignscope.trellis.kernels.simd import WIDTH, any_at_least, larger, largest, load, splat

WILDCARD = -(2**31)
"""As a token or a column: read the frame's best column, less the wildcard cost."""

NO_PATH = -np.inf

STANDARD_NAMES = (
    "stay",
    "advance one",
    "advance two",
    "hold blank",
    "hold token",
    "commit",
    "skip",
    "skip group",
    "open wildcard",
    "hold wildcard",
    "close wildcard",
)
(
    STAY,
    ADVANCE_ONE,
    ADVANCE_TWO,
    HOLD_BLANK,
    HOLD_TOKEN,
    COMMIT,
    SKIP,
    SKIP_GROUP,
    OPEN_WILDCARD,
    HOLD_WILDCARD,
    CLOSE_WILDCARD,
) = range(len(STANDARD_NAMES))


class Graph(NamedTuple):
    """The arcs into state s are first[s]:first[s + 1], in tie order. Paths start in state 0."""

    first: np.ndarray
    source: np.ndarray
    column: np.ndarray
    token: np.ndarray  # the index of the token that the arc sounds, or -1
    cost: np.ndarray
    kind: np.ndarray  # an index into the topology's names
    progress: np.ndarray  # per state: how many tokens have begun; never falls along the states or along an arc
    finals: np.ndarray  # in tie order


class FrameScores(NamedTuple):
    """What the frames say. The arrays of a feature that is not in use are empty."""

    log_probs: np.ndarray
    wild: np.ndarray  # per frame: the wildcard's score
    forced: np.ndarray  # per frame: the token that a pin makes it sound, or -1
    allowed: np.ndarray  # (L, 2): the frames in which each token may sound


@inlined
def arc_emission(graph: Graph, frame_scores: FrameScores, arc: int, frame: int) -> float:
    if len(frame_scores.forced):
        token = graph.token[arc]
        if frame_scores.forced[frame] >= 0 and frame_scores.forced[frame] != token:
            return NO_PATH
        if token >= 0 and not frame_scores.allowed[token, 0] <= frame < frame_scores.allowed[token, 1]:
            return NO_PATH
    column = graph.column[arc]
    return (
        frame_scores.wild[frame] if column < 0 else float(frame_scores.log_probs[np.uint64(frame), np.uint64(column)])
    )


@hot_loop
def emission_of(graph: Graph, frame_scores: FrameScores, arc: int, frame: int) -> float:
    """`arc_emission`, for Python to call."""
    return arc_emission(graph, frame_scores, arc, frame)


@inlined
def arc_total(graph: Graph, frame_scores: FrameScores, arc: int, frame: int, previous: float) -> float:
    """The one order of operations that all solvers keep, so that they see the same ties."""
    return previous - graph.cost[arc] + arc_emission(graph, frame_scores, arc, frame)


@inlined
def last_peer(graph: Graph, state: int) -> int:
    """The last state with the same progress: no path comes down to `state` from above it."""
    while state + 1 < len(graph.progress) and graph.progress[state + 1] == graph.progress[state]:
        state += 1
    return state


@kernel
def reach(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """For each state s: the lowest source of an arc into s or above; the highest target of one from s or below."""
    n_states = len(graph.progress)
    back = np.empty(n_states, np.int32)
    ahead = np.zeros(n_states, np.int32)
    lowest = n_states - 1
    for state in range(n_states - 1, -1, -1):
        for arc in range(graph.first[state], graph.first[state + 1]):
            source = graph.source[arc]
            lowest = min(lowest, source)
            ahead[source] = max(ahead[source], state)
        back[state] = lowest
    for state in range(1, n_states):
        ahead[state] = max(ahead[state], ahead[state - 1])
    return back, ahead


@hot_loop
def walk_down(back: np.ndarray, floor: np.ndarray, state: int, low: np.ndarray) -> None:
    """Fill `low` with the lowest state in each row from which `state` or above is reached in the last.

    No path stands below `floor`, which may be empty.
    """
    for row in range(len(low) - 1, -1, -1):
        if len(floor):
            state = max(state, floor[np.uint64(row)])
        low[np.uint64(row)], state = state, back[np.uint64(state)]


@hot_loop
def walk_up(ahead: np.ndarray, ceiling: np.ndarray, state: int, high: np.ndarray) -> None:
    """Fill `high` with one past the highest state in each row that is reached from `state` or below in the first."""
    for row in range(len(high)):
        high[row] = min(state + 1, ceiling[row]) if len(ceiling) else state + 1
        state = ahead[high[row] - 1]


@hot_loop
def best_per_frame(log_probs: np.ndarray, penalty: np.ndarray, best: np.ndarray) -> int:
    """Fill `best` with each frame's largest score less `penalty`. Returns the first frame with NaN or +inf, or -1."""
    n_frames, n_columns = log_probs.shape
    whole = n_columns - n_columns % WIDTH
    for frame in range(n_frames):
        top = total = splat(NO_PATH)
        for column in range(0, whole, WIDTH):
            values = load(log_probs, frame * n_columns + column)
            top = larger(top, values - load(penalty, column))
            total = total + values  # stays −inf unless it meets NaN or +inf
        peak = largest(top)
        for column in range(whole, n_columns):
            peak = max(peak, log_probs[frame, column] - penalty[column])
            total = total + splat(log_probs[frame, column])
        if any_at_least(total, splat(np.inf)):
            return frame
        best[frame] = peak
    return -1


@kernel
def follow(
    graph: Graph, frame_scores: FrameScores, arcs: np.ndarray, states: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """A path's score; its states, positions, columns and kinds of transition, as four rows; and what it read."""
    steps = np.empty((4, len(arcs)), np.int32)
    emissions = np.empty(len(arcs))
    return _follow(graph, frame_scores, arcs, states, steps, emissions), steps, emissions


@inlined
def _follow(
    graph: Graph,
    frame_scores: FrameScores,
    arcs: np.ndarray,
    states: np.ndarray,
    steps: np.ndarray,
    emissions: np.ndarray,
) -> float:
    score = 0.0
    for frame in range(len(arcs)):
        arc: Any = np.uint64(arcs[frame])
        steps[0, frame] = states[frame]
        steps[1, frame] = graph.token[arc]
        steps[2, frame] = graph.column[arc]
        steps[3, frame] = graph.kind[arc]
        emissions[frame] = arc_emission(graph, frame_scores, arc, frame)
        score = arc_total(graph, frame_scores, arc, frame, score)
    return score
