"""An upper bound on every path, in time proportional to a *sleeve*: the units near the open windows.

Skips let a path run ahead of the windows or lag behind them, so windows do not narrow the band. But out there it
can sound nothing. All cells ahead are therefore merged into one, and all cells behind into another, in which skips
take no frame and cost their least, and which a path may leave for any unit. Their scores are *credited*: `credit[u]`
is added, the least that skipping the first u tokens can cost.
"""

from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores
from alignscope.trellis.kernels.jit import hot_loop, inlined
from alignscope.trellis.kernels.rows import (
    BLANK,
    SKIP,
    WILD,
    Jumps,
    Layout,
    advance,
    clear_units,
    fill_table,
    land_jumps,
    state_score,
)
from alignscope.trellis.kernels.simd import WIDTH, larger, load, splat, store
from alignscope.trellis.kernels.sweep import (
    HIGH,
    LOW,
    ROW,
    SPACING,
    Checkpoints,
    Part,
    SearchContext,
    keep_pinned,
    restore,
)

Silent = tuple[float, float]
"""The scores of a merged cell: at rest, and in the wildcard."""


class Sleeve(NamedTuple):
    """The units low[b]:high[b] in each block of SPACING frames. Both rise, by multiples of the vector width."""

    low: np.ndarray
    high: np.ndarray


class Outside(NamedTuple):
    """The prices outside of the sleeve."""

    credit: np.ndarray
    opening: float  # the wildcard's cheapest
    bonus: float  # for leaving: more than rounding can make up, so that a path that only ties out there is noticed


@hot_loop
def lower_to_shares(jumps: Jumps, rates: np.ndarray) -> None:
    """Lower each token's rate to its even share of any group skip over it."""
    for jump in range(len(jumps.cost)):
        share = jumps.cost[jump] / (jumps.stop[jump] - jumps.start[jump])
        for token in range(jumps.start[jump], jumps.stop[jump]):
            rates[token] = min(rates[token], share)


@inlined
def _scores_of(layout: Layout, row: np.ndarray, unit: int) -> Silent:
    return max(row[unit], row[BLANK * layout.pitch + unit]), row[WILD * layout.pitch + unit]


@inlined
def _wait(frame_scores: FrameScores, outside: Outside, frame: int, blank: float, cell: Silent, entry: float) -> Silent:
    """One frame on; `entry` comes in by a skip."""
    rest, wild = cell
    read = frame_scores.wild[frame] if len(frame_scores.wild) else NO_PATH
    return max(rest, wild, entry) + blank, max(wild, rest - outside.opening) + read


@inlined
def _best_exit(layout: Layout, row: np.ndarray, credit: np.ndarray, exits: np.ndarray, high: int) -> float:
    """The best credited skip to unit `high` or above, given the group skips that lead there."""
    jumps = layout.jumps
    best = max(_scores_of(layout, row, high - 1)) - layout.costs[SKIP * layout.pitch + high - 1] + credit[high]
    for jump in exits:
        best = max(best, max(_scores_of(layout, row, jumps.start[jump])) - jumps.cost[jump] + credit[jumps.stop[jump]])
    return best


@inlined
def _list_exits(jumps: Jumps, low: int, high: int, exits: np.ndarray) -> int:
    count = 0
    if len(jumps.cost):
        for jump in range(jumps.below[low], jumps.below[high]):
            if jumps.stop[jump] >= high:
                exits[count], count = jump, count + 1
    return count


@hot_loop
def upper_bound(
    context: SearchContext,
    checkpoints: Checkpoints,
    part: Part,
    sleeve: Sleeve,
    outside: Outside,
    exits: np.ndarray,
    gains: np.ndarray,
    stop: np.ndarray,
) -> float:
    """The best score from the first mark to the part's end, in which any path that leaves the sleeve is overrated.

    `gains` gets, after each block, how far the credited leader is above sounding nothing. `exits` is scratch,
    and the row of `checkpoints` is left as it ends.
    """
    graph, frame_scores, layout, row = context.graph, context.frame_scores, context.layout, checkpoints.row
    credit, pitch, first = outside.credit, layout.pitch, checkpoints.marks[0, ROW]
    low, high = checkpoints.marks[0, LOW], checkpoints.marks[0, HIGH]
    restore(layout, checkpoints, 0, low, high)
    ahead, behind, silence = (NO_PATH, NO_PATH), (NO_PATH, NO_PATH), (0.0, NO_PATH)
    for block in range(len(gains)):
        for unit in range(high, sleeve.high[block]):
            row[BLANK * pitch + unit], row[WILD * pitch + unit] = ahead[0] - credit[unit], ahead[1] - credit[unit]
        for unit in range(low, sleeve.low[block]):
            (rest, wild), extra = _scores_of(layout, row, unit), credit[unit] + outside.bonus
            behind = max(behind[0], rest + extra), max(behind[1], wild + extra)
        for unit in range(low, sleeve.low[block], WIDTH):
            clear_units(layout, row, unit)
        low, high = sleeve.low[block], sleeve.high[block]
        leading_out = exits[: _list_exits(layout.jumps, low, high, exits)]
        for frame in range(first + SPACING * block, min(first + SPACING * (block + 1), part.row)):
            blank, lagging = float(frame_scores.log_probs[frame, layout.blank]), max(behind)
            leaving = max(_best_exit(layout, row, credit, leading_out, high) + outside.bonus, lagging)
            ahead = _wait(frame_scores, outside, frame, blank, ahead, leaving)
            behind = _wait(frame_scores, outside, frame, blank, behind, NO_PATH)
            silence = _wait(frame_scores, outside, frame, blank, silence, NO_PATH)
            if len(layout.jumps.cost):
                land_jumps(layout, row, low, high, high, NO_PATH)
            fill_table(frame_scores, layout, checkpoints.table, frame, frame, low, high)
            advance(layout, checkpoints.table, row, low, high, frame, False)
            for unit in range(low, high, WIDTH):
                place = BLANK * pitch + unit
                store(row, place, larger(load(row, place), splat(lagging + blank) - load(credit, unit)))
            if frame_scores.forced[frame] >= 0:
                keep_pinned(layout, row, frame_scores.forced[frame], low, high)
        leader = NO_PATH
        for unit in range(low, high):
            leader = max(leader, max(_scores_of(layout, row, unit)) + credit[unit])
        gains[block] = leader - max(silence)
        if stop[0]:
            break
    best = NO_PATH
    for final in graph.finals:
        state = final if part.state < 0 else part.state
        best = max(best, state_score(graph, layout, row, graph.progress[state], pitch, state))
    return best
