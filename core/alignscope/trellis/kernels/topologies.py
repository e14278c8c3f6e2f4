"""The `ctc` and `chain` topologies, written out as a Graph and laid out for the vector row update.

*Unit* u holds the states in which u tokens have begun:

| topology | states of unit u, in order                                    |
|----------|---------------------------------------------------------------|
| ctc      | token u − 1 (not in unit 0), the blank after it, the wildcard |
| chain    | the one state, the wildcard                                   |

Wildcard states exist only when a stretch of wildcard may open.
"""

from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels import graph as arcs
from alignscope.trellis.kernels.graph import WILDCARD, Graph
from alignscope.trellis.kernels.jit import hot_loop, inlined, inner, kernel
from alignscope.trellis.kernels.rows import BRIDGE, CHAIN, CTC, FIRST, GENERAL, OPENING, SKIP, STOP, Jumps, Layout
from alignscope.trellis.kernels.simd import WIDTH


class TopologySpec(NamedTuple):
    """The options that shape a standard topology. The arrays of a feature that is not in use are empty."""

    family: int
    blank: int
    tokens: np.ndarray
    skip: np.ndarray  # (L,)
    opening: np.ndarray  # (L + 1,)
    groups: np.ndarray  # (n, 3): start, stop, cost; sorted by stop, then as given


@hot_loop
def first_bad_token(tokens: np.ndarray, n_columns: int, blank: int, wildcard: bool) -> int:
    for index, token in enumerate(tokens):
        if token == blank or token >= n_columns or (token < 0 and not (wildcard and token == WILDCARD)):
            return index
    return -1


@kernel
def describe(spec: TopologySpec) -> Graph:
    n_tokens, chain, wild = len(spec.tokens), spec.family == CHAIN, len(spec.opening) > 0
    stride = 2 - chain + wild
    n_states = stride * n_tokens + 1 + wild
    most = (n_tokens + 1) * (5 + 4 * wild) + (len(spec.skip) + len(spec.groups)) * stride
    first, progress = np.empty(n_states + 1, np.int32), np.empty(n_states, np.int32)
    numbers, cost = np.empty((4, most), np.int32), np.empty(most)
    finals = np.empty(stride - (not chain and n_tokens == 0), np.int32)
    for index in range(len(finals)):
        finals[index] = n_states - len(finals) + index
    count = _write_arcs(
        spec, stride, Graph(first, numbers[0], numbers[1], numbers[2], cost, numbers[3], progress, finals)
    )
    source, column, token, kind = numbers[0, :count], numbers[1, :count], numbers[2, :count], numbers[3, :count]
    return Graph(first, source, column, token, cost[:count], kind, progress, finals)


@inlined
def _add(graph: Graph, count: int, kind: int, source: int, column: int, token: int, cost: float) -> int:
    if source < 0 or cost == np.inf:
        return count
    arc = np.uint64(count)
    graph.kind[arc], graph.source[arc], graph.column[arc] = kind, source, column
    graph.token[arc], graph.cost[arc] = token, cost
    return count + 1


@inner
def _add_skip(graph: Graph, count: int, spec: TopologySpec, kind: int, rest: int, cost: float) -> int:
    """A skip leaves from any state of the unit whose resting state is `rest`."""
    count = _add(graph, count, kind, rest, spec.blank, -1, cost)
    if spec.family == CTC:
        count = _add(graph, count, kind, rest - 1, spec.blank, -1, cost)
    if len(spec.opening):
        count = _add(graph, count, kind, rest + 1, spec.blank, -1, cost)
    return count


@inner
def _write_arcs(spec: TopologySpec, stride: int, graph: Graph) -> int:
    tokens, blank, groups, ctc = spec.tokens, spec.blank, spec.groups, spec.family == CTC
    count = group = 0
    for unit in range(len(tokens) + 1):
        rest, token = stride * unit, unit - 1  # `rest` is the state that can read blank
        if ctc and unit:
            graph.first[rest - 1], graph.progress[rest - 1] = count, unit
            count = _add(graph, count, arcs.STAY, rest - 1, tokens[token], token, 0.0)
            count = _add(graph, count, arcs.ADVANCE_ONE, rest - stride, tokens[token], token, 0.0)
            if token and tokens[token] != tokens[token - 1]:
                count = _add(graph, count, arcs.ADVANCE_TWO, rest - stride - 1, tokens[token], token, 0.0)
        graph.first[rest], graph.progress[rest] = count, unit
        count = _add(graph, count, arcs.STAY if ctc else arcs.HOLD_BLANK, rest, blank, -1, 0.0)
        if ctc:
            count = _add(graph, count, arcs.ADVANCE_ONE, rest - 1, blank, -1, 0.0)
        elif unit:
            count = _add(graph, count, arcs.HOLD_TOKEN, rest, tokens[token], token, 0.0)
            count = _add(graph, count, arcs.COMMIT, rest - stride, tokens[token], token, 0.0)
        if len(spec.opening):
            count = _add(graph, count, arcs.CLOSE_WILDCARD, rest + 1, blank, -1, 0.0)
        if len(spec.skip) and unit:
            count = _add_skip(graph, count, spec, arcs.SKIP, rest - stride, spec.skip[token])
        while group < len(groups) and groups[group, 1] == unit:
            count = _add_skip(graph, count, spec, arcs.SKIP_GROUP, stride * int(groups[group, 0]), groups[group, 2])
            group += 1
        if len(spec.opening):
            graph.first[rest + 1], graph.progress[rest + 1] = count, unit
            count = _add(graph, count, arcs.HOLD_WILDCARD, rest + 1, WILDCARD, -1, 0.0)
            count = _add(graph, count, arcs.OPEN_WILDCARD, rest, WILDCARD, -1, spec.opening[unit])
            if ctc:
                count = _add(graph, count, arcs.OPEN_WILDCARD, rest - 1, WILDCARD, -1, spec.opening[unit])
    graph.first[len(graph.progress)] = count
    return count


@kernel
def lay_out(spec: TopologySpec, graph: Graph, allowed: np.ndarray, n_columns: int) -> Layout:
    tokens, general = spec.tokens, spec.family == GENERAL
    n_units = len(graph.progress) if general else len(tokens) + 1
    pitch = (n_units + WIDTH - 1) // WIDTH * WIDTH
    slots, reads = np.empty(pitch, np.uint32), np.empty(pitch, np.uint32)
    costs = np.zeros((STOP + 1 if len(allowed) else FIRST) * pitch)
    for unit in range(pitch):
        token = unit - 1
        slot, reads[unit] = n_columns + 1, spec.blank
        if 0 <= token < len(tokens):
            slot = n_columns
            if tokens[token] != WILDCARD:
                slot = reads[unit] = tokens[token]
            if len(allowed):
                costs[FIRST * pitch + unit], costs[STOP * pitch + unit] = allowed[token, 0], allowed[token, 1]
            if unit < len(tokens) and tokens[unit] == tokens[token]:
                costs[BRIDGE * pitch + unit] = np.inf
        slots[unit] = 2 * slot
        costs[SKIP * pitch + unit] = spec.skip[unit] if unit < len(spec.skip) else np.inf
        costs[OPENING * pitch + unit] = spec.opening[unit] if unit < len(spec.opening) else np.inf
    wild = len(spec.opening) > 0
    return Layout(
        spec.family,
        spec.blank,
        1 if general else 2 + wild,
        pitch,
        len(spec.skip) > 0,
        len(allowed) > 0,
        slots,
        reads,
        costs,
        _by_start(spec.groups, pitch),
    )


@kernel
def _by_start(groups: np.ndarray, pitch: int) -> Jumps:
    below = np.zeros(pitch + 2 if len(groups) else 0, np.int32)
    start, stop, cost = np.empty(len(groups), np.uint32), np.empty(len(groups), np.uint32), np.empty(len(groups))
    for group in range(len(groups)):
        below[int(groups[group, 0]) + 2] += 1
    for unit in range(1, len(below)):
        below[unit] += below[unit - 1]
    for group in range(len(groups)):
        unit = int(groups[group, 0])
        place = below[unit + 1]
        below[unit + 1] += 1
        start[place], stop[place], cost[place] = unit, int(groups[group, 1]), groups[group, 2]
    return Jumps(below, start, stop, cost)
