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
    WILD,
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
RESERVED_ROWS = 40  # enough for the end of every part, and to halve any number of frames down to one
ROW, LOW, HIGH, OFFSET = range(4)
_LOWEST = float(np.finfo(np.float64).min)


class SearchContext(NamedTuple):
    """Everything that is fixed for one alignment."""

    graph: Graph
    frame_scores: FrameScores
    layout: Layout
    future: np.ndarray  # per row: the sum of each remaining frame's best score
    low: np.ndarray  # per row: the lowest state from which the end can still be reached
    ceilings: np.ndarray  # per row: the unit at which a sleeve ends; empty if there is none
    back: np.ndarray
    ahead: np.ndarray
    stride: int  # the most units that one frame can cross
    rounding: float  # the relative error that a sum over all frames can gather
    magnitude: float  # the sum of the sizes of each frame's best score


class Checkpoints(NamedTuple):
    """Checkpoints, earliest first, and scratch space. The first mark is where the search begins."""

    marks: np.ndarray  # (n, 4): ROW, LOW, HIGH, OFFSET
    values: np.ndarray
    row: np.ndarray
    table: np.ndarray
    searched: np.ndarray  # (T + 1, 2): the units that the last sweep computed in each row; may be empty


class Part(NamedTuple):
    """The end of a stretch that is searched by itself: a cell through which every path goes, or the last row."""

    row: int
    state: int  # -1 for any final state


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
def slack(context: SearchContext, score: float) -> float:
    """How far rounding can move a partial sum of a path that scores `score`."""
    return context.rounding * (2 * context.magnitude + abs(score))


@inlined
def saved_score(context: SearchContext, checkpoints: Checkpoints, mark: int, state: int) -> float:
    marks, index = checkpoints.marks, np.uint64(mark)
    low, high, unit = marks[index, LOW], marks[index, HIGH], unit_of(context.graph, context.layout, state)
    if not low <= unit < high:
        return NO_PATH
    place = marks[index, OFFSET] + unit - low
    return state_score(context.graph, context.layout, checkpoints.values, place, high - low, state)


@inlined
def _end_of(layout: Layout, checkpoints: Checkpoints, mark: int) -> int:
    marks = checkpoints.marks
    return marks[mark, OFFSET] + layout.planes * (marks[mark, HIGH] - marks[mark, LOW])


@inlined
def _save(layout: Layout, checkpoints: Checkpoints, mark: int, place: int, row: int, low: int, high: int) -> int:
    """Keep the row at `place` among the values. Returns the next place."""
    marks, index, width = checkpoints.marks, np.uint64(mark), high - low
    marks[index, ROW], marks[index, LOW], marks[index, HIGH], marks[index, OFFSET] = row, low, high, place
    unit = low
    while unit < high:
        for plane in range(WILD + 1):  # a fixed count, so that the loop is unrolled
            if plane < layout.planes:
                store(
                    checkpoints.values,
                    place + plane * width + unit - low,
                    load(checkpoints.row, plane * layout.pitch + unit),
                )
        unit += WIDTH
    return place + layout.planes * width


@inlined
def restore(layout: Layout, checkpoints: Checkpoints, mark: int, low: int, high: int) -> None:
    width = checkpoints.marks[mark, HIGH] - checkpoints.marks[mark, LOW]
    for plane in range(layout.planes):
        origin = checkpoints.marks[mark, OFFSET] + plane * width - checkpoints.marks[mark, LOW]
        for unit in range(low, high, WIDTH):
            store(checkpoints.row, plane * layout.pitch + unit, load(checkpoints.values, origin + unit))


@inlined
def keep_pinned(layout: Layout, row: np.ndarray, token: int, low: int, high: int) -> None:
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
    while low < high:
        best, low = larger(best, best_of_units(layout, row, low)), low + WIDTH
    return largest(best)


@hot_loop
def frames_per_unit(layout: Layout, checkpoints: Checkpoints, top: int, n_frames: int) -> float:
    """The spacing, per unit of width, at which checkpoints fill half of the free space. Finer sweeps get the rest."""
    room = (
        len(checkpoints.values) - _end_of(layout, checkpoints, top) - RESERVED_ROWS * layout.planes * layout.pitch
    ) // 2
    return layout.planes * n_frames / max(room, 1)


@hot_loop
def sweep(
    context: SearchContext, checkpoints: Checkpoints, top: int, limits: SweepLimits, stop: np.ndarray
) -> tuple[int, int]:
    """Run from checkpoint `top` to the row of `limits`, pushing checkpoints; the last is that row.

    Returns the new top and the last row with a live cell. It stops short if `stop[0]` is set.
    """
    graph, frame_scores, layout, future, row = (
        context.graph,
        context.frame_scores,
        context.layout,
        context.future,
        checkpoints.row,
    )
    general, pins = layout.family == GENERAL, len(frame_scores.forced) > 0
    single = general or len(layout.jumps.cost) > 0 or limits.closest == 1
    aim, ceiling = limits.aim, limits.ceiling
    now = saved = checkpoints.marks[top, ROW]
    low = max(checkpoints.marks[top, LOW], (aim - context.stride * (limits.row - now)) & -WIDTH)
    high = max(low, min(checkpoints.marks[top, HIGH], ceiling))
    restore(layout, checkpoints, top, low, high)
    floor = limits.level - future[now]
    low, high = _trim(layout, row, low, high, floor)
    spacing = frames_per_unit(layout, checkpoints, top, limits.row - now)
    place = _end_of(layout, checkpoints, top)
    while now < limits.row and low < high and not stop[0]:
        twice = not single and now + 2 <= limits.row
        if pins and twice:
            twice = frame_scores.forced[now] < 0 and frame_scores.forced[now + 1] < 0
        then = now + 1 + twice
        if len(context.ceilings):
            ceiling = min(limits.ceiling, context.ceilings[then])
        if general:
            low = max(low - context.stride, 0) & -WIDTH
            high = min(round_up(context.ahead[min(high, len(context.ahead)) - 1] + 1), ceiling)
            advance_by_arcs(graph, frame_scores, row, layout.pitch, now, low, high)
        else:
            reached = min(high + WIDTH, ceiling)
            if len(layout.jumps.cost):
                floor = max(floor + future[now] - future[then], _LOWEST) - frame_scores.log_probs[now, layout.blank]
                reached = max(reached, land_jumps(layout, row, low, high, ceiling, floor))
            high = reached
            fill_table(frame_scores, layout, checkpoints.table, now, then - 1, low, high)
            advance(layout, checkpoints.table, row, low, high, now, twice)
            if pins and frame_scores.forced[now] >= 0:
                keep_pinned(layout, row, frame_scores.forced[now], low, high)
        if len(checkpoints.searched):
            for passed in (np.uint64(now + 1), np.uint64(then)):
                checkpoints.searched[passed, 0], checkpoints.searched[passed, 1] = low, high
        now = then
        lowest = min(
            max(unit_of(graph, layout, context.low[np.uint64(now)]), aim - context.stride * (limits.row - now)), high
        )
        for unit in range(low, lowest):
            row[unit] = row[layout.pitch + unit] = row[2 * layout.pitch + unit] = NO_PATH
        floor = limits.level - future[np.uint64(now)]
        if limits.beam < np.inf:
            floor = max(floor, _leader(layout, row, low, high) - limits.beam)
        low, high = _trim(layout, row, low, high, floor)
        due = now - saved >= min(max(limits.closest, spacing * (high - low)), limits.furthest)
        if low < high and (due or now == limits.row):
            top, saved = top + 1, now
            place = _save(layout, checkpoints, top, place, now, low, high)
            if high - low > limits.widest:
                break
    for unit in range(low, high, WIDTH):
        clear_units(layout, row, unit)
    return top, now - (low >= high)


@inlined
def best_final(context: SearchContext, checkpoints: Checkpoints, top: int, part: Part) -> tuple[int, float]:
    state, score = -1, NO_PATH
    if checkpoints.marks[top, ROW] == part.row:
        if part.state >= 0:
            return part.state, saved_score(context, checkpoints, top, part.state)
        for final in context.graph.finals:
            if saved_score(context, checkpoints, top, final) > score:
                state, score = final, saved_score(context, checkpoints, top, final)
    return state, score


@hot_loop
def trace_back(
    context: SearchContext,
    checkpoints: Checkpoints,
    top: int,
    part: Part,
    arcs: np.ndarray,
    states: np.ndarray,
    stop: np.ndarray,
) -> None:
    """Write the best path, from the part's end back to the first mark.

    Between checkpoints only the narrow cone behind the known cell is computed again.
    """
    graph, layout, future = context.graph, context.layout, context.future
    checkpoints = Checkpoints(
        checkpoints.marks, checkpoints.values, checkpoints.row, checkpoints.table, checkpoints.searched[:0]
    )
    state, score = best_final(context, checkpoints, top, part)
    margin = slack(context, score)
    frame = part.row - 1
    while frame >= checkpoints.marks[0, ROW] and not stop[0]:
        while checkpoints.marks[np.uint64(top), ROW] > frame:
            top -= 1
        gap = frame + 1 - checkpoints.marks[np.uint64(top), ROW]
        if gap > 1:
            level = score + future[frame + 1] - margin
            ceiling = round_up(unit_of(graph, layout, last_peer(graph, state)) + 1)
            closest, furthest = 1 if gap <= 2 * SPACING else SPACING, (gap + 1) // 2
            limits = SweepLimits(
                frame + 1, unit_of(graph, layout, state), ceiling, level, np.inf, closest, furthest, ceiling
            )
            top, _ = sweep(context, checkpoints, top, limits, stop)
            continue
        best, winner, before = NO_PATH, np.int64(0), 0.0
        for arc in range(np.uint64(graph.first[np.uint64(state)]), np.uint64(graph.first[np.uint64(state + 1)])):
            previous = saved_score(context, checkpoints, top, graph.source[arc])
            total = arc_total(graph, context.frame_scores, arc, frame, previous)
            if total > best:
                best, winner, before = total, np.int64(arc), previous
                if total >= score:  # the cell's own score, which no later arc can beat
                    break
        arcs[np.uint64(frame)], states[np.uint64(frame)] = winner, state
        state, score = graph.source[np.uint64(winner)], before
        frame -= 1
