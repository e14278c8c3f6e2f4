"""Pins and windows in the kernels' terms: the frames of each token, and the states of each row."""

import numpy as np

from alignscope.errors import NoPathError
from alignscope.trellis.kernels.graph import FrameScores, Graph
from alignscope.trellis.kernels.windows import intersect_windows, longest_skips
from alignscope.trellis.options import Task, pinned_frames

_NO_FRAMES, _NO_TOKENS = np.empty(0, np.int32), np.empty((0, 2), np.int32)


def frame_tables(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """`forced` and `allowed` of FrameScores."""
    if not task.constraints:
        return _NO_FRAMES, _NO_TOKENS
    n_frames = len(task.log_probs)
    forced = np.full(n_frames, -1, np.int32)
    frames, tokens = pinned_frames(task.pins)
    forced[frames] = tokens
    allowed = np.zeros((len(task.tokens), 2), np.int32)
    allowed[:, 1] = n_frames
    allowed[task.pins[:, 0]] = np.where(task.pins[:, 1:] < 0, [0, n_frames], task.pins[:, 1:])
    if len(task.windows):
        intersect_windows(task.windows, allowed)
    return forced, allowed


def state_bounds(task: Task, graph: Graph, frame_scores: FrameScores) -> tuple[np.ndarray, np.ndarray]:
    """For each row, states floor:ceiling outside of which no complete path stands; empty if nothing is held.

    A token that must sound is not begun before its first frame, and is begun by its last.
    """
    if not task.constraints:
        return _NO_FRAMES, _NO_FRAMES
    n_frames, n_tokens = len(task.log_probs), len(task.tokens)
    frames, tokens = pinned_frames(task.pins)
    fewest, most = np.zeros(n_frames + 1, np.int32), np.full(n_frames + 1, n_tokens, np.int32)
    most[frames + 1] = fewest[frames + 1] = tokens + 1
    if len(task.windows):
        furthest = np.zeros(n_tokens + 1, np.int32)
        longest_skips(graph, furthest)
        sounding = np.maximum.accumulate(furthest)[:-1] <= np.arange(n_tokens)
        sounding[tokens] = True
        tokens = np.flatnonzero(sounding).astype(np.int32)
        first, stop = frame_scores.allowed[tokens].T
        if (first >= stop).any():
            token = tokens[np.argmax(first >= stop)]
            raise NoPathError(f"Token {token} cannot be skipped, but the {task.constraints} leave it no frame.")
        np.minimum.at(most, first, tokens)
        np.maximum.at(fewest, stop, tokens + 1)
    first_state = np.r_[0, np.cumsum(np.bincount(graph.progress))].astype(np.int32)
    return first_state[np.maximum.accumulate(fewest)], first_state[np.minimum.accumulate(most[::-1])[::-1] + 1]
