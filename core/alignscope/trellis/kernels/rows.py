"""One row of forward scores, and how it moves on by a frame or two.

The row is held as planes of `pitch` values, one value per unit: TOKEN, BLANK and WILD. A chain state's score is the
larger of its TOKEN and BLANK values. Only the units low:high, multiples of the vector width, are alive; all else
holds −inf. A custom topology uses one plane with a unit per state, and is advanced arc by arc.
"""

from typing import Any, NamedTuple

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import inlined, inner
from alignscope.trellis.kernels.simd import WIDTH, Lanes, gather_pairs, interleave, larger, load, shift_in, splat, store

CTC, CHAIN, GENERAL = range(3)
TOKEN, BLANK, WILD, LANDING = range(4)  # LANDING is scratch: the best group skip into each unit
BRIDGE, SKIP, OPENING = range(3)  # planes of costs; BRIDGE is infinite where a token is followed by its equal


class Jumps(NamedTuple):
    """Group skips, sorted by start: those that start below unit u are the first below[u]."""

    below: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    cost: np.ndarray


class Layout(NamedTuple):
    """A topology by units. Scores are looked up in a table of pairs: a column's score in this frame and the next.

    The table lists the V columns, the wildcard, one dead entry, and then a private entry for each pinned token.
    """

    family: int
    blank: int
    planes: int
    pitch: int
    skips: bool
    tokens: np.ndarray
    slots: np.ndarray  # per unit: where its token's pair starts in the table
    reads: np.ndarray  # per unit: a real column, the one that its token needs if there is one
    costs: np.ndarray
    pinned: np.ndarray
    pins_below: np.ndarray
    jumps: Jumps


@inlined
def round_up(unit: int) -> int:
    return (unit + WIDTH - 1) & -WIDTH


@inlined
def unit_of(graph: Graph, layout: Layout, state: int) -> int:
    return state if layout.family == GENERAL else graph.progress[state]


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
        return values[place + width * (state + 1 - layout.planes * graph.progress[state])]
    if layout.planes > WILD and state & 1:
        return values[place + width * WILD]
    return max(values[place], values[place + width * BLANK])


@inlined
def best_of_units(layout: Layout, row: np.ndarray, unit: int) -> Lanes:
    best = larger(load(row, unit), load(row, BLANK * layout.pitch + unit))
    return larger(best, load(row, WILD * layout.pitch + unit)) if layout.planes > WILD else best


@inlined
def clear_units(layout: Layout, row: np.ndarray, unit: int) -> None:
    for plane in (TOKEN, BLANK, WILD):
        store(row, plane * layout.pitch + unit, splat(NO_PATH))


@inlined
def fill_table(
    evidence: FrameScores, layout: Layout, table: np.ndarray, frame: int, last: int, low: int, high: int
) -> None:
    """Enter the scores of `frame` and `last` that the units low:high read."""
    log_probs, n_columns = evidence.log_probs, evidence.log_probs.shape[1]
    one, two = np.uint64(1), np.uint64(2)
    now, then = log_probs[np.uint64(frame)], log_probs[np.uint64(last)]
    if WIDTH <= n_columns <= 8 * (high - low):
        for start in range(0, n_columns, WIDTH):
            column = min(start, n_columns - WIDTH)
            front, back = interleave(load(now, column), load(then, column))
            store(table, 2 * column, front)
            store(table, 2 * column + WIDTH, back)
    else:
        for unit in range(np.uint64(low), np.uint64(high)):
            read = layout.reads[unit]
            table[two * read], table[two * read + one] = now[read], then[read]
        table[2 * layout.blank], table[2 * layout.blank + 1] = now[layout.blank], then[layout.blank]
    if len(evidence.wild):
        table[2 * n_columns], table[2 * n_columns + 1] = evidence.wild[frame], evidence.wild[last]
    if len(layout.pinned):
        for pin in range(layout.pins_below[low], layout.pins_below[high]):
            token = layout.pinned[pin]
            shared = 2 * (n_columns if layout.tokens[token] < 0 else layout.tokens[token])
            for second in range(2):
                allowed = evidence.allowed[token, 0] <= frame + second < evidence.allowed[token, 1]
                table[2 * (n_columns + 2 + pin) + second] = table[shared + second] if allowed else NO_PATH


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
    n_columns: int,
    twice: bool,
    features: tuple[bool, bool, bool, bool],
) -> None:
    pitch, costs, dead = layout.pitch, layout.costs, splat(NO_PATH)
    _, skips, wildcard, jumps = features
    blank_now, blank_then = splat(table[2 * layout.blank]), splat(table[2 * layout.blank + 1])
    wild_now, wild_then = splat(table[2 * n_columns]), splat(table[2 * n_columns + 1])
    left_now = left_then = (dead, dead)
    unit, high = units
    while unit < high:
        token_now, token_then = gather_pairs(table, layout.slots, unit)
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
def advance(
    layout: Layout, table: np.ndarray, row: np.ndarray, low: int, high: int, n_columns: int, twice: bool
) -> None:
    """Move the units low:high on by the table's first frame, or by both."""
    chain, skips, wildcard, jumps = (
        layout.family == CHAIN,
        layout.skips,
        layout.planes > WILD,
        len(layout.jumps.cost) > 0,
    )
    units = (low, high)
    # The same call, with constant switches for the common cases, so that their loops hold no branch.
    if wildcard and jumps and not chain and not skips:
        _advance(layout, table, row, units, n_columns, False, (False, False, True, True))
    elif not (wildcard or jumps or twice or chain or skips):
        _advance(layout, table, row, units, n_columns, False, (False, False, False, False))
    elif wildcard or jumps or not twice:
        _advance(layout, table, row, units, n_columns, twice, (chain, skips, wildcard, jumps))
    elif skips and chain:
        _advance(layout, table, row, units, n_columns, True, (True, True, False, False))
    elif skips:
        _advance(layout, table, row, units, n_columns, True, (False, True, False, False))
    elif chain:
        _advance(layout, table, row, units, n_columns, True, (True, False, False, False))
    else:
        _advance(layout, table, row, units, n_columns, True, (False, False, False, False))


@inner
def advance_by_arcs(
    graph: Graph, evidence: FrameScores, row: np.ndarray, pitch: int, frame: int, low: int, high: int
) -> None:
    high = min(high, len(graph.progress))
    for state in range(low, high):
        best = NO_PATH
        for arc in range(graph.first[state], graph.first[state + 1]):
            best = max(best, arc_total(graph, evidence, arc, frame, row[graph.source[arc]]))
        row[LANDING * pitch + state] = best
    for state in range(low, high):
        row[state] = row[LANDING * pitch + state]
