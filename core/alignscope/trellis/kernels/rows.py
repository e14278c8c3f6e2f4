"""One row of forward scores, and how it moves on by a frame or two.

The row is held as planes of `pitch` values, one value per unit: TOKEN, BLANK and WILD. A chain state's score is the
larger of its TOKEN and BLANK values. Only the units low:high, multiples of the vector width, are alive; all else
holds −inf. A custom topology uses one plane with a unit per state, and is advanced arc by arc.
"""

from typing import Any, NamedTuple

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import inlined, inner
from alignscope.trellis.kernels.simd import (
    WIDTH,
    Lanes,
    gate,
    gather_pairs,
    interleave,
    larger,
    load,
    shift_in,
    splat,
    store,
)

CTC, CHAIN, GENERAL = range(3)
TOKEN, BLANK, WILD, LANDING = range(4)  # LANDING is scratch: the best group skip into each unit
# Planes of costs. BRIDGE is infinite where a token is followed by its equal; a token sounds in the frames FIRST:STOP.
BRIDGE, SKIP, OPENING, FIRST, STOP = range(5)


class Jumps(NamedTuple):
    """Group skips, sorted by start: those that start below unit u are the first below[u]."""

    below: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    cost: np.ndarray


class Layout(NamedTuple):
    """A topology by units. Scores are looked up in a table of pairs: a column's score in this frame and the next.

    The table lists the V columns, the wildcard, and one dead entry.
    """

    family: int
    blank: int
    planes: int
    pitch: int
    skips: bool
    gated: bool  # whether pins or windows hold tokens to frames
    slots: np.ndarray  # per unit: where its token's pair starts in the table
    reads: np.ndarray  # per unit: a real column, the one that its token needs if there is one
    costs: np.ndarray
    jumps: Jumps


@inlined
def round_up(unit: int) -> int:
    return (unit + WIDTH - 1) & -WIDTH


@inlined
def unit_of(graph: Graph, layout: Layout, state: int) -> int:
    return state if layout.family == GENERAL else graph.progress[np.uint64(state)]


@inlined
def first_state(layout: Layout, unit: int) -> int:
    """The inverse of `unit_of`; -1 for unit 0 of ctc, which has no token."""
    return unit * (layout.planes - (layout.family == CHAIN)) - (layout.family == CTC)


@inlined
def state_score(graph: Graph, layout: Layout, values: np.ndarray, place: int, width: int, state: int) -> float:
    """A state's score, given where its unit lies in the first of planes that are `width` long."""
    if layout.family == GENERAL:
        return values[place]
    if layout.family == CTC:
        return values[np.uint64(place + width * (state + 1 - layout.planes * graph.progress[np.uint64(state)]))]
    if layout.planes > WILD and state & 1:
        return values[place + width * WILD]
    return max(values[place], values[place + width * BLANK])


@inlined
def best_of_units(layout: Layout, row: np.ndarray, unit: int) -> Lanes:
    best = larger(load(row, unit), load(row, BLANK * layout.pitch + unit))
    return larger(best, load(row, WILD * layout.pitch + unit)) if layout.planes > WILD else best


@inlined
def clear_units(layout: Layout, row: np.ndarray, unit: int) -> None:
    for plane in range(WILD + 1):
        store(row, plane * layout.pitch + unit, splat(NO_PATH))


@inlined
def _enter_columns(table: np.ndarray, now: np.ndarray, then: np.ndarray, column: int) -> None:
    front, back = interleave(load(now, column), load(then, column))
    store(table, 2 * column, front)
    store(table, 2 * column + WIDTH, back)


@inlined
def fill_table(
    frame_scores: FrameScores, layout: Layout, table: np.ndarray, frame: int, last: int, low: int, high: int
) -> None:
    """Enter the scores of `frame` and `last` that the units low:high read."""
    log_probs, n_columns = frame_scores.log_probs, frame_scores.log_probs.shape[1]
    one, two = np.uint64(1), np.uint64(2)
    now, then = log_probs[np.uint64(frame)], log_probs[np.uint64(last)]
    if WIDTH <= n_columns <= 8 * (high - low):
        for column in range(0, n_columns - WIDTH, WIDTH):
            _enter_columns(table, now, then, column)
        _enter_columns(table, now, then, n_columns - WIDTH)
    else:
        for unit in range(np.uint64(low), np.uint64(high)):
            read = layout.reads[unit]
            table[two * read], table[two * read + one] = now[read], then[read]
        table[2 * layout.blank], table[2 * layout.blank + 1] = now[layout.blank], then[layout.blank]
    if len(frame_scores.wild):
        table[2 * n_columns], table[2 * n_columns + 1] = frame_scores.wild[frame], frame_scores.wild[last]


@inlined
def land_jumps(layout: Layout, row: np.ndarray, low: int, high: int, ceiling: int, floor: float) -> int:
    """Note in LANDING the group skips that stay above `floor`. Returns the new `high`."""
    jumps, pitch = layout.jumps, np.uint64(layout.pitch)
    furthest: Any = 0
    for jump in range(np.uint64(jumps.below[low]), np.uint64(jumps.below[high])):
        start, stop = np.uint64(jumps.start[jump]), np.uint64(jumps.stop[jump])
        score = max(row[start], row[pitch + start], row[np.uint64(WILD) * pitch + start]) - jumps.cost[jump]
        if score >= floor and np.int64(stop) < ceiling:
            place = np.uint64(LANDING) * pitch + stop
            row[place] = max(row[place], score)
            furthest = max(furthest, np.int64(stop))
    return max(high, round_up(furthest + 1))


@inlined
def _step(
    scores: Lanes, left: Lanes, reads: Lanes, costs: Lanes, landing: Lanes, features: tuple[bool, bool, bool, bool]
) -> tuple[Lanes, Lanes]:
    """The recurrence, for four units and one frame. Also returns what these units hand to their right neighbours."""
    (token, blank, wild), (left_entry, left_skip) = scores, left
    bridge, skip, opening = costs
    chain, skips, wildcard, jumps = features
    resting = anywhere = larger(blank, token)
    if wildcard:
        anywhere = larger(resting, wild)
        wild = larger(wild, resting - opening) + reads[WILD]
    entry = resting if chain else larger(blank, token - bridge)
    token = larger(resting if chain else token, shift_in(left_entry, entry)) + reads[TOKEN]
    skipping = left_skip
    if skips:
        skipping = anywhere - skip
        anywhere = larger(anywhere, shift_in(left_skip, skipping))
    if jumps:
        anywhere = larger(anywhere, landing)
    return (token, anywhere + reads[BLANK], wild), (entry, skipping)


@inlined
def _advance(
    layout: Layout,
    table: np.ndarray,
    row: np.ndarray,
    units: tuple[int, int],
    frame: int,
    twice: bool,
    gated: bool,
    features: tuple[bool, bool, bool, bool],
) -> None:
    pitch, costs, dead = layout.pitch, layout.costs, splat(NO_PATH)
    _, skips, wildcard, jumps = features
    blank_now, blank_then = splat(table[np.uint64(2 * layout.blank)]), splat(table[np.uint64(2 * layout.blank + 1)])
    wild_now, wild_then = splat(table[len(table) - 4]), splat(table[len(table) - 3])
    left_now = left_then = (dead, dead)
    unit, high = units
    while unit < high:
        token_now, token_then = gather_pairs(table, layout.slots, unit)
        if gated:
            first, stop = load(costs, FIRST * pitch + unit), load(costs, STOP * pitch + unit)
            token_now = gate(token_now, first, splat(frame), stop)
            token_then = gate(token_then, first, splat(frame + 1), stop)
        wild = opening = skip = landing = dead
        if skips:
            skip = load(costs, SKIP * pitch + unit)
        if wildcard:
            wild, opening = load(row, WILD * pitch + unit), load(costs, OPENING * pitch + unit)
        if jumps:
            landing = load(row, LANDING * pitch + unit)
            store(row, LANDING * pitch + unit, dead)
        scores = (load(row, unit), load(row, BLANK * pitch + unit), wild)
        prices = (load(costs, unit), skip, opening)
        scores, left_now = _step(scores, left_now, (token_now, blank_now, wild_now), prices, landing, features)
        if twice:
            scores, left_then = _step(scores, left_then, (token_then, blank_then, wild_then), prices, dead, features)
        store(row, unit, scores[TOKEN])
        store(row, BLANK * pitch + unit, scores[BLANK])
        if wildcard:
            store(row, WILD * pitch + unit, scores[WILD])
        unit += WIDTH


@inlined
def advance(layout: Layout, table: np.ndarray, row: np.ndarray, low: int, high: int, frame: int, twice: bool) -> None:
    """Move the units low:high on by the table's first frame, or by both."""
    chain, skips, wildcard, jumps = (
        layout.family == CHAIN,
        layout.skips,
        layout.planes > WILD,
        len(layout.jumps.cost) > 0,
    )
    units, gated = (low, high), layout.gated
    # The same call, with constant switches for the common cases, so that their loops hold no branch.
    if wildcard and jumps and not chain and not skips:
        _advance(layout, table, row, units, frame, False, gated, (False, False, True, True))
    elif not (wildcard or jumps or twice or chain or skips or gated):
        _advance(layout, table, row, units, frame, False, False, (False, False, False, False))
    elif wildcard or jumps or gated or not twice:
        _advance(layout, table, row, units, frame, twice, gated, (chain, skips, wildcard, jumps))
    elif skips and chain:
        _advance(layout, table, row, units, frame, True, False, (True, True, False, False))
    elif skips:
        _advance(layout, table, row, units, frame, True, False, (False, True, False, False))
    elif chain:
        _advance(layout, table, row, units, frame, True, False, (True, False, False, False))
    else:
        _advance(layout, table, row, units, frame, True, False, (False, False, False, False))


@inner
def advance_by_arcs(
    graph: Graph, frame_scores: FrameScores, row: np.ndarray, pitch: int, frame: int, low: int, high: int
) -> None:
    high = min(high, len(graph.progress))
    for state in range(low, high):
        best = NO_PATH
        for arc in range(graph.first[state], graph.first[state + 1]):
            best = max(best, arc_total(graph, frame_scores, arc, frame, row[graph.source[arc]]))
        row[LANDING * pitch + state] = best
    for state in range(low, high):
        row[state] = row[LANDING * pitch + state]
