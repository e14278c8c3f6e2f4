"""The exact search from end to end: bound the future, find a complete path, certify it, trace it back."""

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, Evidence, Graph, best_per_frame, reach, walk_down
from alignscope.trellis.kernels.jit import hot_loop, kernel
from alignscope.trellis.kernels.lanes import WIDTH
from alignscope.trellis.kernels.rows import BLANK, GENERAL
from alignscope.trellis.kernels.standard import Recipe, lay_out
from alignscope.trellis.kernels.sweep import (
    HIGH,
    RESERVED_ROWS,
    ROW,
    SPACING,
    Course,
    Goal,
    Stack,
    best_final,
    slack,
    sweep,
)

FIRST_BEAM = 64.0
_CHECKPOINT_VALUES = 3_000_000  # half of these are used at most, unless the recording is hours long
_EPSILON = float(np.finfo(np.float64).eps)


@kernel
def chart(recipe: Recipe, graph: Graph, evidence: Evidence) -> Course:
    """Derive the bounds. future[0] is NaN if a score is NaN or +inf."""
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
        future[0] = np.nan
    back, ahead = reach(graph)
    low = np.empty(n_frames + 1, np.int32)
    lowest_final = graph.finals[0]
    for final in graph.finals:
        lowest_final = min(lowest_final, final)
    walk_down(graph, evidence.forced, back, np.int64(lowest_final), low)
    layout = lay_out(recipe, graph, evidence.allowed, n_frames, n_columns)
    rounding = 4 * (n_frames + 2) * _EPSILON
    return Course(graph, evidence, layout, future, low, back, ahead, stride, rounding, magnitude)


@kernel
def new_stack(course: Course) -> Stack:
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
    return Stack(marks, values, np.full(4 * layout.pitch, NO_PATH), table, searched)


@hot_loop
def scout(course: Course, stack: Stack, stop: np.ndarray) -> tuple[int, float, bool]:
    """Find some complete path with a beam. Returns the top mark, the score, and whether that is proven best.

    The beam widens for as long as it stays cheap beside the corridor that its score would leave to search.
    """
    n_frames, future = len(course.future) - 1, course.future
    beam, known = FIRST_BEAM, NO_PATH
    while True:
        top, _ = sweep(course, stack, np.int64(0), Goal(n_frames, -1, NO_PATH, beam, SPACING), future, stop)
        _, score = best_final(course, stack, top)
        known = max(known, score)
        if score - slack(course, score) >= future[0] - beam:
            return top, score, True
        beam *= 4
        if 8 * beam > future[0] - known or beam > 1e5 or stop[0]:
            return top, known, False


@hot_loop
def search(course: Course, stack: Stack, score: float, future: np.ndarray, stop: np.ndarray) -> tuple[int, float]:
    """Sweep every cell that can lie on a path of `score` or better. Returns the top mark and the best score."""
    goal = Goal(len(future) - 1, -1, score - slack(course, score), np.inf, SPACING)
    top, _ = sweep(course, stack, np.int64(0), goal, future, stop)
    return top, best_final(course, stack, top)[1]


@hot_loop
def dead_end(course: Course, stack: Stack, top: int, stop: np.ndarray) -> int:
    """The frame that no path gets past, after a search of the full band that found none."""
    row = len(course.future) - 1
    if stack.marks[top, ROW] == row:
        return row - 1
    for _ in range(2):  # frames go in pairs, so the first answer can be one too late
        _, row = sweep(course, stack, top, Goal(row, -1, NO_PATH, np.inf, len(course.future)), course.future, stop)
    return row
