"""The forward pass over a corridor, and the way back through its checkpoints.

A cell is dropped when its score plus `future`, a bound on what the remaining frames can add, is below a *level*.
With the level just under the score of some complete path, every best path survives. A beam is a level that follows
the row's leader: it finds such a path cheaply, and bears on speed only.
"""

from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total, last_peer
from alignscope.trellis.kernels.jit import hot_loop, inlined
from alignscope.trellis.kernels.rows import (
    GENERAL,
    Layout,
    advance,
    advance_by_arcs,
    best_of_units,
    clear_units,
    fill_table,
    land_jumps,
    round_up,
    state_score,
    unit_of,
)
from alignscope.trellis.kernels.simd import WIDTH, any_at_least, larger, largest, load, splat, store

SPACING = 64  # frames between the checkpoints of a narrow corridor
RESERVED_ROWS = 32  # enough to halve any number of frames down to one
ROW, LOW, HIGH, OFFSET = range(4)
_LOWEST = float(np.finfo(np.float64).min)


class SearchContext(NamedTuple):
    """Everything that is fixed for one alignment."""

    graph: Graph
    evidence: FrameScores
    layout: Layout
    future: np.ndarray  # per row: the sum of each remaining frame's best score
    low: np.ndarray  # per row: the lowest state from which the end can still be reached
    back: np.ndarray
    ahead: np.ndarray
    stride: int  # the most units that one frame can cross
    rounding: float  # the relative error that a sum over all frames can gather
    magnitude: float  # the sum of the sizes of each frame's best score


class Checkpoints(NamedTuple):
    """Checkpoints, earliest first, and scratch space. The first mark is row 0."""

    marks: np.ndarray  # (n, 4): ROW, LOW, HIGH, OFFSET
    values: np.ndarray
    row: np.ndarray
    table: np.ndarray
    searched: np.ndarray  # (T + 1, 2): the units that the last sweep computed in each row; may be empty


class SweepLimits(NamedTuple):
    """Where a sweep is going, what it may drop on the way, and when it keeps a checkpoint."""

    row: int
    aim: int  # only the units aim:ceiling matter in that row
    ceiling: int
    level: float
    beam: float
    closest: int  # frames between checkpoints, at least; more where memory is short
    furthest: int  # and at most
    widest: int  # a checkpoint of more units than this ends the sweep early


@inlined
def slack(course: SearchContext, score: float) -> float:
    """How far rounding can move a partial sum of a path that scores `score`."""
    return course.rounding * (2 * course.magnitude + abs(score))


@inlined
def saved_score(course: SearchContext, stack: Checkpoints, mark: int, state: int) -> float:
    low, high = stack.marks[mark, LOW], stack.marks[mark, HIGH]
    unit = unit_of(course.graph, course.layout, state)
    if not low <= unit < high:
        return NO_PATH
    place = stack.marks[mark, OFFSET] + unit - low
    return state_score(course.graph, course.layout, stack.values, place, high - low, state)


@inlined
def _end_of(layout: Layout, stack: Checkpoints, mark: int) -> int:
    return stack.marks[mark, OFFSET] + layout.planes * (stack.marks[mark, HIGH] - stack.marks[mark, LOW])


@inlined
def _save(layout: Layout, stack: Checkpoints, mark: int, row: int, low: int, high: int) -> None:
    place = _end_of(layout, stack, mark - 1)
    stack.marks[mark, ROW], stack.marks[mark, LOW], stack.marks[mark, HIGH] = row, low, high
    stack.marks[mark, OFFSET] = place
    for plane in range(layout.planes):
        for unit in range(low, high, WIDTH):
            store(stack.values, place, load(stack.row, plane * layout.pitch + unit))
            place += WIDTH


@inlined
def _restore(layout: Layout, stack: Checkpoints, mark: int, low: int, high: int) -> None:
    width = stack.marks[mark, HIGH] - stack.marks[mark, LOW]
    for plane in range(layout.planes):
        origin = stack.marks[mark, OFFSET] + plane * width - stack.marks[mark, LOW]
        for unit in range(low, high, WIDTH):
            store(stack.row, plane * layout.pitch + unit, load(stack.values, origin + unit))


@inlined
def _keep_pinned(layout: Layout, row: np.ndarray, token: int, low: int, high: int) -> None:
    kept = row[token + 1]
    for unit in range(low, high, WIDTH):
        clear_units(layout, row, unit)
    row[token + 1] = kept


@inlined
def _trim(layout: Layout, row: np.ndarray, low: int, high: int, floor: float) -> tuple[int, int]:
    floors = splat(max(floor, _LOWEST))
    while low < high and not any_at_least(best_of_units(layout, row, high - WIDTH), floors):
        high -= WIDTH
        clear_units(layout, row, high)
    while low < high and not any_at_least(best_of_units(layout, row, low), floors):
        clear_units(layout, row, low)
        low += WIDTH
    return low, high


@inlined
def _leader(layout: Layout, row: np.ndarray, low: int, high: int) -> float:
    best = splat(NO_PATH)
    for unit in range(low, high, WIDTH):
        best = larger(best, best_of_units(layout, row, unit))
    return largest(best)


@hot_loop
def frames_per_unit(layout: Layout, stack: Checkpoints, top: int, n_frames: int) -> float:
    """The spacing, per unit of width, at which checkpoints fill half of the free space. Finer sweeps get the rest."""
    room = (len(stack.values) - _end_of(layout, stack, top) - RESERVED_ROWS * layout.planes * layout.pitch) // 2
    return layout.planes * n_frames / max(room, 1)


@hot_loop
def sweep(course: SearchContext, stack: Checkpoints, top: int, goal: SweepLimits, stop: np.ndarray) -> tuple[int, int]:
    """Run from checkpoint `top` to the goal's row, pushing checkpoints; the last is that row.

    Returns the new top and the last row with a live cell. It stops short if `stop[0]` is set.
    """
    graph, evidence, layout, future, row = course.graph, course.evidence, course.layout, course.future, stack.row
    n_columns, general, pins = evidence.log_probs.shape[1], layout.family == GENERAL, len(evidence.forced) > 0
    single = general or len(layout.jumps.cost) > 0 or goal.closest == 1
    aim, ceiling = goal.aim, goal.ceiling
    now = saved = stack.marks[top, ROW]
    low = max(stack.marks[top, LOW], (aim - course.stride * (goal.row - now)) & -WIDTH)
    high = max(low, min(stack.marks[top, HIGH], ceiling))
    _restore(layout, stack, top, low, high)
    floor = goal.level - future[now]
    low, high = _trim(layout, row, low, high, floor)
    spacing = frames_per_unit(layout, stack, top, goal.row - now)
    while now < goal.row and low < high and not stop[0]:
        twice = not single and now + 2 <= goal.row
        if pins and twice:
            twice = evidence.forced[now] < 0 and evidence.forced[now + 1] < 0
        then = now + 1 + twice
        if general:
            low = max(low - course.stride, 0) & -WIDTH
            high = min(round_up(course.ahead[min(high, len(course.ahead)) - 1] + 1), ceiling)
            advance_by_arcs(graph, evidence, row, layout.pitch, now, low, high)
        else:
            reached = min(high + WIDTH, ceiling)
            if len(layout.jumps.cost):
                floor = max(floor + future[now] - future[then], _LOWEST) - evidence.log_probs[now, layout.blank]
                reached = max(reached, land_jumps(layout, row, low, high, ceiling, floor))
            high = reached
            fill_table(evidence, layout, stack.table, now, then - 1, low, high)
            advance(layout, stack.table, row, low, high, n_columns, twice)
            if pins and evidence.forced[now] >= 0:
                _keep_pinned(layout, row, evidence.forced[now], low, high)
        if len(stack.searched):
            stack.searched[now + 1, 0] = stack.searched[then, 0] = low
            stack.searched[now + 1, 1] = stack.searched[then, 1] = high
        now = then
        lowest = min(max(unit_of(graph, layout, course.low[now]), aim - course.stride * (goal.row - now)), high)
        for unit in range(low, lowest):
            row[unit] = row[layout.pitch + unit] = row[2 * layout.pitch + unit] = NO_PATH
        floor = goal.level - future[now]
        if goal.beam < np.inf:
            floor = max(floor, _leader(layout, row, low, high) - goal.beam)
        low, high = _trim(layout, row, low, high, floor)
        due = now - saved >= min(max(goal.closest, spacing * (high - low)), goal.furthest)
        if low < high and (due or now == goal.row):
            top, saved = top + 1, now
            _save(layout, stack, top, now, low, high)
            if high - low > goal.widest:
                break
    for unit in range(low, high, WIDTH):
        clear_units(layout, row, unit)
    return top, now - (low >= high)


@inlined
def best_final(course: SearchContext, stack: Checkpoints, top: int) -> tuple[int, float]:
    state, score = -1, NO_PATH
    if stack.marks[top, ROW] == len(course.future) - 1:
        for final in course.graph.finals:
            if saved_score(course, stack, top, final) > score:
                state, score = final, saved_score(course, stack, top, final)
    return state, score


@hot_loop
def trace_back(
    course: SearchContext, stack: Checkpoints, top: int, arcs: np.ndarray, states: np.ndarray, stop: np.ndarray
) -> None:
    """Write the best path. Between checkpoints only the narrow cone behind the known cell is computed again."""
    graph, layout, future = course.graph, course.layout, course.future
    stack = Checkpoints(stack.marks, stack.values, stack.row, stack.table, stack.searched[:0])
    state, score = best_final(course, stack, top)
    margin = slack(course, score)
    frame = len(arcs) - 1
    while frame >= 0 and not stop[0]:
        while stack.marks[top, ROW] > frame:
            top -= 1
        gap = frame + 1 - stack.marks[top, ROW]
        if gap > 1:
            level = score + future[frame + 1] - margin
            ceiling = round_up(unit_of(graph, layout, last_peer(graph, state)) + 1)
            closest, furthest = 1 if gap <= 2 * SPACING else SPACING, (gap + 1) // 2
            goal = SweepLimits(
                frame + 1, unit_of(graph, layout, state), ceiling, level, np.inf, closest, furthest, ceiling
            )
            top, _ = sweep(course, stack, top, goal, stop)
            continue
        best, winner, before = NO_PATH, np.int64(0), 0.0
        for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + 1])):
            previous = saved_score(course, stack, top, graph.source[arc])
            total = arc_total(graph, course.evidence, arc, frame, previous)
            if total > best:
                best, winner, before = total, np.int64(arc), previous
        arcs[frame], states[frame] = winner, state
        state, score = graph.source[winner], before
        frame -= 1
