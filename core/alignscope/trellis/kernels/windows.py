"""What pins and windows say about tokens, and from that about the band."""

import numpy as np

from alignscope.trellis.kernels.graph import Graph
from alignscope.trellis.kernels.jit import hot_loop


@hot_loop
def intersect_windows(windows: np.ndarray, allowed: np.ndarray) -> None:
    """Narrow each token's `allowed` frames to every window that covers it."""
    for row in range(len(windows)):
        for token in range(windows[row, 0], windows[row, 1]):
            allowed[token, 0] = max(allowed[token, 0], windows[row, 2])
            allowed[token, 1] = min(allowed[token, 1], windows[row, 3])


@hot_loop
def longest_skips(graph: Graph, furthest: np.ndarray) -> None:
    """For each progress p, raise `furthest` to the largest q for which one arc passes the tokens p:q in silence."""
    for state in range(len(graph.progress)):
        for arc in range(graph.first[state], graph.first[state + 1]):
            start = graph.progress[graph.source[arc]]
            furthest[start] = max(furthest[start], graph.progress[state] - (graph.token[arc] >= 0))
