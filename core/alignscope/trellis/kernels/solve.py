"""The exact search from end to end: bound the future, find a complete path, certify it, trace it back."""

from typing import Any

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, best_per_frame, follow, reach, walk_down
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel
from alignscope.trellis.kernels.rows import BLANK, GENERAL
from alignscope.trellis.kernels.simd import WIDTH
from alignscope.trellis.kernels.sweep import (
    HIGH,
    LOW,
    RESERVED_ROWS,
    ROW,
    SPACING,
    Checkpoints,
    SearchContext,
    SweepLimits,
    best_final,
    slack,
    sweep,
    trace_back,
)
from alignscope.trellis.kernels.topologies import TopologySpec, describe, lay_out

_START: Any = np.int64(0)  # a plain 0 would have its own type, and compile the sweep twice
# These three bear on speed only. On speech, a beam keeps about 0.4 units per nat, and a corridor 0.15.
_FIRST_BEAM = 64.0
_PATIENCE = 40
_UNITS_PER_NAT = 3  # a beam should keep no more than an eighth of the row
_CHECKPOINT_VALUES = 3_000_000  # half of these are used at most, unless the recording is hours long
LARGEST_SUM = 1e300
WIDE = 2500  # units; below this, meeting after each block costs what a second core gains
_EPSILON = float(np.finfo(np.float64).eps)


@kernel
def chart(recipe: TopologySpec, graph: Graph, evidence: FrameScores) -> SearchContext:
    """Derive the bounds. The magnitude is infinite if a score is NaN or +inf."""
    n_frames, n_columns = evidence.log_probs.shape
    unread = np.full(n_columns, np.inf)
    stride = 1
    for state in range(len(graph.progress)):
        for arc in range(graph.first[state], graph.first[state + 1]):
            if graph.column[arc] >= 0:
                unread[graph.column[arc]] = 0.0
            if recipe.family == GENERAL:
                stride = max(stride, abs(state - graph.source[arc]))
    for group in range(len(recipe.groups)):
        stride = max(stride, int(recipe.groups[group, 1] - recipe.groups[group, 0]))
    future = np.zeros(n_frames + 1)
    unusable = best_per_frame(evidence.log_probs, unread, future)
    total = magnitude = 0.0
    for frame in range(n_frames - 1, -1, -1):
        best = max(future[frame], evidence.wild[frame]) if len(evidence.wild) else future[frame]
        total += best
        magnitude += abs(best)
        future[frame] = total
    if unusable >= 0:
        magnitude = np.inf
    back, ahead = reach(graph)
    low = np.empty(n_frames + 1, np.int32)
    lowest_final = len(graph.progress)
    for final in graph.finals:
        lowest_final = min(lowest_final, final)
    walk_down(graph, evidence.forced, back, lowest_final, low)
    layout = lay_out(recipe, graph, evidence.allowed, n_frames, n_columns)
    rounding = 4 * (n_frames + 2) * _EPSILON
    return SearchContext(graph, evidence, layout, future, low, back, ahead, stride, rounding, magnitude)


@kernel
def new_stack(course: SearchContext) -> Checkpoints:
    """A stack that holds row 0. Most of it is never touched, and so costs no memory."""
    layout, (n_frames, n_columns) = course.layout, course.evidence.log_probs.shape
    size = layout.planes * layout.pitch
    budget = min(max(_CHECKPOINT_VALUES, 16 * n_frames), 4 * SPACING * size + n_frames * size // 16)
    values = np.empty(budget + (RESERVED_ROWS + 1) * size)
    marks = np.zeros((min(n_frames + 1, n_frames // 16 + 32 * SPACING), 4), np.int64)
    marks[0, HIGH] = WIDTH
    for place in range(layout.planes * WIDTH):
        values[place] = NO_PATH
    values[0 if layout.family == GENERAL else BLANK * WIDTH] = 0.0
    table = np.full(2 * (n_columns + 2 + len(layout.pinned)), NO_PATH)
    searched = np.empty((n_frames + 1, 2), np.int32)
    searched[0, 0], searched[0, 1] = 0, WIDTH
    return Checkpoints(marks, values, np.full(4 * layout.pitch, NO_PATH), table, searched)


@inlined
def _to_the_end(course: SearchContext, level: float, beam: float, widest: int) -> SweepLimits:
    n_frames = len(course.future) - 1
    return SweepLimits(n_frames, 0, course.layout.pitch, level, beam, SPACING, n_frames, widest)


@hot_loop
def scout(course: SearchContext, stack: Checkpoints, stop: np.ndarray) -> tuple[int, float, bool]:
    """Find some complete path with a beam. Returns the top mark, the score, and whether that is proven best.

    A beam that loses very much has probably lost its way. It is given up as soon as the corridor that its score
    would leave costs far more than a wider beam; and the last resort is the full band.
    """
    n_units, best_case, beam = course.layout.pitch, course.future[0], _FIRST_BEAM
    widest = max(n_units // 2, WIDE)  # a beam that holds this much, as when scores are equal, saves nothing
    while True:
        top, _ = sweep(course, stack, _START, _to_the_end(course, best_case - _PATIENCE * beam, beam, widest), stop)
        _, score = best_final(course, stack, top)
        proven = score - slack(course, score) >= best_case - beam  # then no floor was ever above a best path
        beam *= 4
        too_wide = _UNITS_PER_NAT * beam > n_units or stack.marks[top, HIGH] - stack.marks[top, LOW] > widest
        if score > NO_PATH or too_wide or stop[0]:
            return top, score, proven


@hot_loop
def search(
    course: SearchContext, stack: Checkpoints, top: int, known: float, widest: int, stop: np.ndarray
) -> tuple[int, float]:
    """From `top`, sweep every cell that can lie on a path as good as `known`, until a row is wider than `widest`.

    Returns the top mark, and the best score if that is the last row.
    """
    top, _ = sweep(course, stack, top, _to_the_end(course, known - slack(course, known), np.inf, widest), stop)
    return top, best_final(course, stack, top)[1]


@hot_loop
def search_part(
    course: SearchContext,
    stack: Checkpoints,
    top: int,
    known: float,
    n_frames: int,
    units: tuple[int, int],
    stop: np.ndarray,
) -> int:
    """The same for some frames and units, with one checkpoint at the end. Returns the top mark."""
    row, level = stack.marks[top, ROW] + n_frames, known - slack(course, known)
    goal = SweepLimits(row, units[0], units[1], level, np.inf, n_frames, n_frames, course.layout.pitch)
    return sweep(course, stack, top, goal, stop)[0]


@hot_loop
def dead_end(course: SearchContext, stack: Checkpoints, top: int, stop: np.ndarray) -> int:
    """The frame that no path gets past, after a search of the full band that found none."""
    row, n_units = len(course.future) - 1, course.layout.pitch
    if stack.marks[top, ROW] == row:
        return row - 1
    for _ in range(2):  # frames go in pairs, so the first answer can be one too late
        _, row = sweep(
            course, stack, top, SweepLimits(row, 0, n_units, NO_PATH, np.inf, row + 2, row + 2, n_units), stop
        )
    return row


@kernel
def solve_short(recipe: TopologySpec, evidence: FrameScores) -> tuple[float, np.ndarray, np.ndarray]:
    """All the steps in one call, for input so short that separate calls would cost more than the work.

    Returns what `follow` does, with a score of NO_PATH if anything is wrong.
    """
    graph, n_frames, stop = describe(recipe), len(evidence.log_probs), np.zeros(1, np.bool_)
    course = chart(recipe, graph, evidence)
    if course.magnitude < LARGEST_SUM and course.low[0] == 0:
        stack = new_stack(course)
        top, score, proven = scout(course, stack, stop)
        if not proven:
            top, score = search(course, stack, _START, score, course.layout.pitch, stop)
        if score > NO_PATH:
            arcs, states = np.empty(n_frames, np.int32), np.empty(n_frames, np.int32)
            trace_back(course, stack, top, arcs, states, stop)
            return follow(graph, evidence, arcs, states)
    return NO_PATH, np.empty((4, 0), np.int32), np.empty(0)
