"""From forward and backward sums to the probability of each arc, and from those to each token's edges."""

import math

import numpy as np

from alignscope.trellis.kernels.forward_backward import Strip, value_at
from alignscope.trellis.kernels.graph import FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import hot_loop, kernel

_SMALLEST = math.log(1e-13)


@hot_loop
def likely_arcs(
    graph: Graph,
    frame_scores: FrameScores,
    forward: Strip,
    backward: Strip,
    total: float,
    found: np.ndarray,
    mass: np.ndarray,
) -> int:
    """List as (frame, arc), in order, the arcs whose probability is not negligible. Returns the count."""
    count = 0
    for index in range(1, len(forward.low)):
        frame = forward.row + index - 1
        for state in range(forward.low[index], forward.high[index]):
            rest = value_at(backward, index, state) - total
            if value_at(forward, index, state) + rest < _SMALLEST:
                continue
            for arc in range(graph.first[state], graph.first[state + 1]):
                share = (
                    arc_total(graph, frame_scores, arc, frame, value_at(forward, index - 1, graph.source[arc])) + rest
                )
                if share >= _SMALLEST:
                    found[count, 0], found[count, 1], mass[count] = frame, arc, math.exp(share)
                    count += 1
    return count


@kernel
def edge_masses(
    progress: np.ndarray,
    last: bool,
    frames: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    sounds: np.ndarray,
    mass: np.ndarray,
) -> np.ndarray:
    """For each likely arc, the probability that it is taken and is the first, or `last`, to sound its token.

    A token can sound again after a blank, so each cell carries the share of its mass in which its token sounds
    earlier, or later.
    """
    edges = np.zeros(len(mass))
    stamp = np.full((2, len(progress)), -2, np.int64)
    whole, heard = np.zeros((2, len(progress))), np.zeros((2, len(progress)))
    for step in range(len(mass)):
        arc = len(mass) - 1 - step if last else step
        frame, old, new = frames[arc], (target if last else source)[arc], (source if last else target)[arc]
        this, other = frame & 1, 1 - (frame & 1)
        same = progress[old] == progress[new]
        share = heard[other, old] / whole[other, old] if abs(stamp[other, old] - frame) == 1 else 0.0
        if stamp[this, new] != frame:
            stamp[this, new], whole[this, new], heard[this, new] = frame, 0.0, 0.0
        whole[this, new] += mass[arc]
        # An arc sounds the token of its target, which is the token of its source only if the two are the same.
        if not last:
            share *= same
        if same or not last:
            heard[this, new] += mass[arc] * (1.0 if sounds[arc] else share)
        edges[arc] = mass[arc] * (1.0 - share) if sounds[arc] else 0.0
    return edges
