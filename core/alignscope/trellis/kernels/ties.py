"""Who wins each cell, and whether by a tie."""

import numpy as np

from alignscope.trellis.kernels.forward_backward import Strip, value_at
from alignscope.trellis.kernels.graph import ADVANCE_ONE, ADVANCE_TWO, NO_PATH, STAY, FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel

UNREACHED, WON, TIED, FAULTY = range(4)
"""FAULTY is a tie of ctc's two advances above staying, where torchaudio's rule stays."""


@inlined
def _judge(
    graph: Graph, frame_scores: FrameScores, forward: Strip, index: int, state: int, ctc: bool
) -> tuple[float, int, int]:
    """The score, winning source and verdict of a cell in row `index` of the strip."""
    best, source, winners, kinds = NO_PATH, -1, 0, 0
    for arc in range(np.uint64(graph.first[state]), np.uint64(graph.first[state + 1])):
        previous = value_at(forward, index - 1, graph.source[arc])
        total = arc_total(graph, frame_scores, arc, forward.row + index - 1, previous)
        if total > best:
            best, source, winners, kinds = total, graph.source[arc], 0, 0
        if total == best:
            winners, kinds = winners + 1, kinds | 1 << (graph.kind[arc] & 31)
    if source < 0:
        return best, source, UNREACHED
    if ctc and kinds & (1 << STAY | 1 << ADVANCE_ONE | 1 << ADVANCE_TWO) == 1 << ADVANCE_ONE | 1 << ADVANCE_TWO:
        return best, source, FAULTY
    return best, source, TIED if winners > 1 else WON


@kernel
def judge_cells(graph: Graph, frame_scores: FrameScores, forward: Strip, ctc: bool) -> tuple[np.ndarray, np.ndarray]:
    """Fill the strip from its first row, as `fill_forward` does, and return each cell's source and verdict."""
    sources, verdicts = np.full(len(forward.values), -1, np.int32), np.zeros(len(forward.values), np.uint8)
    _judge_all(graph, frame_scores, forward, ctc, sources, verdicts)
    return sources, verdicts


@hot_loop
def _judge_all(
    graph: Graph, frame_scores: FrameScores, forward: Strip, ctc: bool, sources: np.ndarray, verdicts: np.ndarray
) -> None:
    for index in range(1, len(forward.low)):
        for state in range(forward.low[index], forward.high[index]):
            place = np.uint64(forward.offset[index] + state - forward.low[index])
            forward.values[place], sources[place], verdicts[place] = _judge(
                graph, frame_scores, forward, index, state, ctc
            )


@hot_loop
def winning_arcs(
    graph: Graph, frame_scores: FrameScores, forward: Strip, reached: np.ndarray, found: np.ndarray
) -> int:
    """List as (frame, arc), last first, the arcs that win or tie their way into a cell on a best path.

    reached[row & 1, state] == row marks such a cell. Returns the count, or -1 if `found` is too short.
    """
    count = 0
    for index in range(len(forward.low) - 1, 0, -1):
        row = forward.row + index
        for state in range(forward.low[index], forward.high[index]):
            if reached[row & 1, state] != row:
                continue
            for arc in range(graph.first[state], graph.first[state + 1]):
                total = arc_total(graph, frame_scores, arc, row - 1, value_at(forward, index - 1, graph.source[arc]))
                if total == value_at(forward, index, state):
                    if count == len(found):
                        return -1
                    found[count, 0], found[count, 1] = row - 1, arc
                    reached[(row - 1) & 1, graph.source[arc]] = row - 1
                    count += 1
    return count
