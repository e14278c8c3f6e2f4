"""The sum over all paths, through a corridor that drops only what is proved to be negligible.

The corridor spans thousands of nats, more than a float64 holds, and adding logarithms is slow. So a weight is a pair
(m, k) that stands for m × 2^(250 k).
"""

import math

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_emission
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel

Weight = tuple[float, float]

_UNIT = 2.0**250
_NATS = math.log(_UNIT)
_ZERO = (0.0, NO_PATH)


@inlined
def _exp(score: float) -> Weight:
    """With m between 1 / _UNIT and 1."""
    power = np.ceil(score / _NATS)
    return math.exp(min(max(score - power * _NATS, -_NATS), 0.0)), power


@inlined
def _log(weights: np.ndarray, state: int) -> float:
    return np.log(weights[state, 0]) + _NATS * weights[state, 1]


@inlined
def _plus(first: Weight, second: Weight) -> Weight:
    if first[1] == second[1]:
        return first[0] + second[0], first[1]
    (large, power), (small, lower) = (first, second) if first[1] > second[1] else (second, first)
    if power - lower <= 4:  # a product's m is within three units of another's, so any less is lost in rounding
        for _ in range(int(power - lower)):
            small *= 1 / _UNIT
        large += small
    return large, power


@hot_loop
def bound_future(frame_scores: FrameScores, columns: np.ndarray, counts: np.ndarray, future: np.ndarray) -> None:
    """For each row, the log of a bound on the sum over all ways on from any cell.

    The arcs out of one state read each of `columns` at most `counts` times, each discounted by its cost.
    """
    for frame in range(len(future) - 2, -1, -1):
        best, total = NO_PATH, 0.0
        for index, column in enumerate(columns):
            score = frame_scores.wild[frame] if column < 0 else float(frame_scores.log_probs[frame, column])
            if score > best:
                best, total = score, total * math.exp(best - score) + counts[index]
            elif score > NO_PATH:
                total += counts[index] * (math.exp(score - best) if score - best > -16 else math.exp(-16))
        future[frame] = future[frame + 1] + best + np.log(total)


@kernel
def sum_paths(
    graph: Graph,
    frame_scores: FrameScores,
    ahead: np.ndarray,
    band: tuple[np.ndarray, np.ndarray],
    floors: np.ndarray,
    most_arcs: int,
) -> float:
    """The log of the sum over the band's paths, less those through some cells whose sum is below their row's floor.

    NaN as soon as that looks like taking more than `most_arcs` steps.
    """
    prices, rows = np.empty((len(graph.cost), 2)), np.empty((2, len(ahead), 2))
    for arc in range(len(prices)):
        prices[arc, 0], prices[arc, 1] = _exp(-graph.cost[arc])
    read = np.full((frame_scores.log_probs.shape[1] + 1, 3), np.nan)  # per column: the last score, and its weight
    return _sum_paths(graph, frame_scores, ahead, band, floors, most_arcs, prices, rows, read)


@inlined
def _sum_paths(
    graph: Graph,
    frame_scores: FrameScores,
    ahead: np.ndarray,
    band: tuple[np.ndarray, np.ndarray],
    floors: np.ndarray,
    most_arcs: int,
    prices: np.ndarray,
    rows: np.ndarray,
    read: np.ndarray,
) -> float:
    n_frames, low, high = len(floors) - 1, 0, 1
    rows[0, 0, 0], rows[0, 0, 1] = 1.0, 0.0
    for frame in range(n_frames):
        before, after = rows[frame & 1], rows[1 - (frame & 1)]
        first = low
        while first and graph.progress[first - 1] == graph.progress[low]:
            first -= 1
        first, stop = max(first, band[0][frame + 1]), min(ahead[high - 1] + 1, band[1][frame + 1])
        n_arcs = graph.first[stop] - graph.first[first]
        most_arcs -= n_arcs
        if n_arcs * (n_frames - frame) > 2 * most_arcs:  # a corridor narrows towards the end
            return np.nan
        for state in range(np.uint64(first), np.uint64(stop)):
            total = _ZERO
            for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + np.uint64(1)])):
                score, source = arc_emission(graph, frame_scores, arc, frame), np.uint64(graph.source[arc])
                if score > NO_PATH and low <= graph.source[arc] < high and before[source, 0] > 0:
                    slot = np.uint64(max(graph.column[arc], -1) + 1)
                    if read[slot, 0] != score:
                        read[slot, 0], (read[slot, 1], read[slot, 2]) = score, _exp(score)
                    size = before[source, 0] * prices[arc, 0] * read[slot, 1]
                    total = _plus(total, (size, before[source, 1] + prices[arc, 1] + read[slot, 2]))
            size, power = total
            while 0 < size < 1 / _UNIT:
                size, power = size * _UNIT, power - 1
            after[state, 0], after[state, 1] = (size / _UNIT, power + 1) if size > 1 else (size, power)
        low, high = first, stop
        while low + 1 < high and _log(after, high - 1) < floors[frame + 1]:
            high -= 1
        while low + 1 < high and _log(after, low) < floors[frame + 1]:
            low += 1
    result = NO_PATH
    for final in graph.finals:
        if low <= final < high:
            result = np.logaddexp(result, _log(rows[n_frames & 1], final))
    return result
