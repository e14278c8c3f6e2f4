"""The recurrence over the whole table, for input the size of an example on paper.

There is nothing to prune in so few cells, and this compiles in a fraction of the time that the corridor's search does.
"""

import numpy as np

from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total, follow
from alignscope.trellis.kernels.jit import inner, kernel
from alignscope.trellis.kernels.topologies import TopologySpec, describe

MOST_FRAMES = 10
_LARGEST_SCORE = 1e290


@kernel
def solve_table(spec: TopologySpec, frame_scores: FrameScores) -> tuple[float, np.ndarray, np.ndarray]:
    """Returns what `solve_short` does."""
    graph, n_frames = describe(spec), len(frame_scores.log_probs)
    table = np.full((n_frames + 1, len(graph.progress)), NO_PATH)
    arcs, states = np.empty(n_frames, np.int32), np.empty(n_frames, np.int32)
    if _can_be_summed(frame_scores.log_probs) and _find_path(graph, frame_scores, table, arcs, states):
        return follow(graph, frame_scores, arcs, states)
    return NO_PATH, np.empty((4, 0), np.int32), np.empty(0)


@inner
def _can_be_summed(log_probs: np.ndarray) -> bool:
    fine = True
    for score in log_probs.flat:
        fine &= abs(score) < _LARGEST_SCORE or score == NO_PATH
    return fine


@inner
def _find_path(
    graph: Graph, frame_scores: FrameScores, table: np.ndarray, arcs: np.ndarray, states: np.ndarray
) -> bool:
    table[0, 0] = 0.0
    for frame in range(len(arcs)):
        for state in range(table.shape[1]):
            for arc in range(graph.first[state], graph.first[state + 1]):
                total = arc_total(graph, frame_scores, arc, frame, table[frame, graph.source[arc]])
                table[frame + 1, state] = max(table[frame + 1, state], total)
    state = graph.finals[0]
    for final in graph.finals:
        if table[-1, final] > table[-1, state]:
            state = final
    if table[-1, state] == NO_PATH:
        return False
    for frame in range(len(arcs) - 1, -1, -1):
        arc = graph.first[state]
        while arc_total(graph, frame_scores, arc, frame, table[frame, graph.source[arc]]) < table[frame + 1, state]:
            arc += 1
        arcs[frame], states[frame], state = arc, state, graph.source[arc]
    return True
