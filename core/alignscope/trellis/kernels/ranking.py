"""The n best paths that differ in their labels.

With exact backward scores, each prefix knows its loss: how far its best completion falls short of the optimum. Keeping
in each frame the n distinct label sequences of least loss therefore loses none of the n best. Sequences are told
apart by a 64-bit hash.
"""

from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels.forward_backward import Strip, value_at
from alignscope.trellis.kernels.graph import NO_PATH, FrameScores, Graph, arc_total
from alignscope.trellis.kernels.jit import inlined, kernel

PREFIX = np.dtype([("loss", "f8"), ("key", "u8"), ("state", "i4"), ("arc", "i4"), ("parent", "i4"), ("pad", "i4")])


class Exits(NamedTuple):
    """The arcs out of state s are arcs[first[s]:first[s + 1]]."""

    first: np.ndarray
    arcs: np.ndarray
    target: np.ndarray  # per arc
    label: np.ndarray  # per arc


@inlined
def _extend(key: np.uint64, label: int) -> np.uint64:
    mixed = (key ^ np.uint64(label + 3)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return mixed ^ (mixed >> np.uint64(29))


@kernel
def _with_room(items: np.ndarray, needed: int) -> np.ndarray:
    larger = np.empty(2 * needed, items.dtype)
    for index in range(len(items)):
        larger[index] = items[index]
    return larger


@inlined
def _is_new(seen: np.ndarray, stamps: np.ndarray, stamp: int, key: np.uint64) -> bool:
    """Add a key to a hash set whose entries of other stamps count as empty."""
    mask = np.uint64(len(seen) - 1)
    slot = key & mask
    while stamps[slot] == stamp:
        if seen[slot] == key:
            return False
        slot = (slot + np.uint64(1)) & mask
    stamps[slot], seen[slot] = stamp, key
    return True


@kernel
def best_paths(
    graph: Graph, frame_scores: FrameScores, exits: Exits, backward: Strip, n: int, margin: float, most_steps: int
) -> tuple[np.ndarray, int]:
    """The arcs (n, frames) of up to n paths through the strip that lose at most `margin`, and the steps it took.

    Past `most_steps` it gives up.
    """
    n_frames, best = len(backward.low) - 1, NO_PATH
    count = backward.high[0] - backward.low[0]
    kept, grown = np.zeros(count + 64, PREFIX), np.zeros(64, PREFIX)
    for start in range(count):
        best = max(best, backward.values[start])
    for start in range(count):
        kept[start].loss, kept[start].state = best - backward.values[start], backward.low[0] + start
        kept[start].parent = -1
    history, n_steps = np.empty(n_frames + 64, np.int64), 0  # each step packs its parent and its arc
    seen, stamps = np.empty(1, np.uint64), np.empty(1, np.int64)
    cutoff = margin
    for index in range(n_frames):
        size, in_order = 0, True
        for item in range(count):
            prefix = kept[item]
            ahead = value_at(backward, index, prefix.state)
            needed = size + exits.first[prefix.state + 1] - exits.first[prefix.state]
            if needed > len(grown):
                grown = _with_room(grown, needed)
            for place in range(exits.first[prefix.state], exits.first[prefix.state + 1]):
                arc = exits.arcs[place]
                later = value_at(backward, index + 1, exits.target[arc])
                loss = prefix.loss + (ahead - arc_total(graph, frame_scores, arc, backward.row + index, later))
                if loss <= cutoff and loss < np.inf:
                    in_order &= size == 0 or grown[size - 1].loss <= loss
                    child = grown[size]
                    child.loss, child.key = loss, _extend(prefix.key, exits.label[arc])
                    child.state, child.arc, child.parent = exits.target[arc], arc, prefix.parent
                    size += 1
        if not in_order:
            grown[:size] = grown[_by_loss(grown, size)]
        if size > len(kept):
            kept = _with_room(kept, size)
        if n_steps > most_steps:
            return np.empty((0, n_frames), np.int32), n_steps
        if n_steps + size > len(history):
            history = _with_room(history, n_steps + size)
        while 4 * size > len(seen):
            seen, stamps = np.empty(2 * len(seen), np.uint64), np.full(2 * len(seen), -1)
        count = distinct = 0
        for item in range(size):
            child = grown[item]
            # Equal labels in another state (a skip taken at another time) can still part ways later.
            if _is_new(seen, stamps, index, child.key):
                distinct += 1
            elif index == n_frames - 1:
                continue
            if _is_new(seen, stamps, index, _extend(child.key, -4 - child.state)):
                history[n_steps] = (child.parent + 1) << 32 | child.arc
                child.parent, n_steps = n_steps, n_steps + 1
                kept[count], count = child, count + 1
            if distinct == n:
                cutoff = child.loss
                break
    arcs = np.empty((count, n_frames), np.int32)
    for item in range(count):
        step = np.int64(kept[item].parent)
        for index in range(n_frames - 1, -1, -1):
            arcs[item, index], step = history[step] & 0xFFFFFFFF, (history[step] >> 32) - 1
    return arcs, n_steps


@kernel
def _by_loss(items: np.ndarray, size: int) -> np.ndarray:
    losses = np.empty(size)
    for item in range(size):
        losses[item] = items[item].loss
    return np.argsort(losses, kind="mergesort")
