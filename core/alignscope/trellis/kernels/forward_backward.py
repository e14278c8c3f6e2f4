"""Forward and backward scores of every cell in a narrow region, read arc by arc from the topology."""

import math
from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel
from alignscope.trellis.kernels.rows import first_state, unit_of
from alignscope.trellis.kernels.sweep import HIGH, LOW, ROW, Checkpoints, SearchContext, saved_score, slack

_NEGLIGIBLE = -37.0  # e to this is below float64's precision


class Strip(NamedTuple):
    """A value for the states low[i]:high[i] of each row `row + i`, starting at values[offset[i]]."""

    row: int
    low: np.ndarray
    high: np.ndarray
    offset: np.ndarray
    values: np.ndarray


@inlined
def value_at(strip: Strip, index: int, state: int) -> float:
    low = strip.low[np.uint64(index)]
    if low <= state < strip.high[np.uint64(index)]:
        return strip.values[np.uint64(strip.offset[np.uint64(index)] + state - low)]
    return NO_PATH


@inlined
def _combine(first: float, second: float, summing: bool) -> float:
    top, gap = max(first, second), -abs(first - second)
    return top + math.log1p(math.exp(gap)) if summing and gap > _NEGLIGIBLE else top


@hot_loop
def fill_forward(graph: Graph, frame_scores: FrameScores, strip: Strip, summing: bool) -> None:
    """From the strip's first row: the best score, or the log of the total, of the paths into each cell."""
    for index in range(1, len(strip.low)):
        for state in range(strip.low[index], strip.high[index]):
            score = NO_PATH
            for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + 1])):
                previous = value_at(strip, index - 1, graph.source[arc])
                score = _combine(score, arc_total(graph, frame_scores, arc, strip.row + index - 1, previous), summing)
            strip.values[strip.offset[index] + state - strip.low[index]] = score


@hot_loop
def fill_backward(graph: Graph, frame_scores: FrameScores, strip: Strip, summing: bool) -> None:
    """From the strip's last row: the same for the paths out of each cell. The other rows must hold NO_PATH."""
    for index in range(len(strip.low) - 2, -1, -1):
        low, high = strip.low[index], strip.high[index]
        for state in range(strip.low[index + 1], strip.high[index + 1]):
            later = value_at(strip, index + 1, state)
            for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + 1])):
                if low <= graph.source[arc] < high:
                    place = np.uint64(strip.offset[index] + graph.source[arc] - low)
                    total = arc_total(graph, frame_scores, arc, strip.row + index, later)
                    strip.values[place] = _combine(strip.values[place], total, summing)


@hot_loop
def read_checkpoint(context: SearchContext, checkpoints: Checkpoints, mark: int, strip: Strip) -> None:
    """Fill the strip's first row."""
    for state in range(strip.low[0], strip.high[0]):
        strip.values[state - strip.low[0]] = saved_score(context, checkpoints, mark, state)


@kernel
def searched_states(context: SearchContext, searched: np.ndarray) -> np.ndarray:
    """Ranges of units as ranges of states: (n, 2) to (2, n)."""
    states = np.empty((2, len(searched)), np.int32)
    for row in range(len(searched)):
        for side in range(2):
            states[side, row] = min(max(first_state(context.layout, searched[row, side]), 0), len(context.back))
    return states


@kernel
def enclose(
    context: SearchContext, checkpoints: Checkpoints, top: int, least: float, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a range of states that holds every path scoring `least` or more.

    The checkpoints must come from a sweep that kept all those paths. A pass from the end drops each cell whose
    backward score cannot reach `least`: with the exact forward score at a checkpoint, and a bound on it in between.
    Once there are more than `most` cells it gives up, and leaves the earlier rows empty.
    """
    n_rows = len(context.future)
    low, high = np.zeros(n_rows, np.int32), np.zeros(n_rows, np.int32)
    _enclose(
        context,
        checkpoints,
        top,
        least - slack(context, least),
        most,
        low,
        high,
        np.full((2, len(context.back)), NO_PATH),
    )
    return low, high


@inlined
def _enclose(
    context: SearchContext,
    checkpoints: Checkpoints,
    mark: int,
    least: float,
    most: int,
    low: np.ndarray,
    high: np.ndarray,
    rows: np.ndarray,
) -> None:
    graph, future = context.graph, context.future
    first, stop = len(context.back), 0
    for final in graph.finals:
        rows[(len(low) - 1) & 1, final], first, stop = 0.0, min(first, final), max(stop, final + 1)
    lowest_unit, lead = 0, 0.0
    for row in range(len(low) - 1, -1, -1):
        scores, earlier = rows[row & 1], rows[1 - (row & 1)]
        if checkpoints.marks[mark, ROW] == row:
            kept_first, kept_stop = stop, first
            for state in range(first, stop):
                if scores[state] + saved_score(context, checkpoints, mark, state) >= least:
                    kept_first, kept_stop = min(kept_first, state), state + 1
                else:
                    scores[state] = NO_PATH
            first, stop, mark = kept_first, kept_stop, max(mark - 1, 0)
            lowest_unit = checkpoints.marks[mark, LOW]
            lead = _leader(context, checkpoints, mark, graph.progress[stop - 1]) + future[checkpoints.marks[mark, ROW]]
        low[row], high[row] = first, stop
        most -= stop - first
        if most < 0:
            return
        if row:
            floor = least - lead + future[row - 1]
            first, stop = len(context.back), 0
            for state in range(low[row], high[row]):
                later, scores[state] = scores[state], NO_PATH
                for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + 1])):
                    total, source = arc_total(graph, context.frame_scores, arc, row - 1, later), graph.source[arc]
                    if total >= floor and unit_of(graph, context.layout, source) >= lowest_unit:
                        earlier[source] = max(earlier[source], total)
                        first, stop = min(first, source), max(stop, source + 1)


@inlined
def _leader(context: SearchContext, checkpoints: Checkpoints, mark: int, progress: int) -> float:
    """The best saved score among the states that have not gone past `progress`."""
    graph, best = context.graph, NO_PATH
    state = max(first_state(context.layout, checkpoints.marks[mark, LOW]), 0)
    while state < len(graph.progress) and graph.progress[state] <= progress:
        if unit_of(graph, context.layout, state) >= checkpoints.marks[mark, HIGH]:
            break
        best, state = max(best, saved_score(context, checkpoints, mark, state)), state + 1
    return best
