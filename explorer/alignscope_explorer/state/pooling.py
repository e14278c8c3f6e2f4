"""Cutting a window of a long recording down to what a screen can show. Arrays in, arrays out."""

import math

import numpy as np

Frames = tuple[int, int]


def bin_size(window: Frames, bins: int) -> int:
    return max(1, math.ceil((window[1] - window[0]) / bins))


def max_pool(values: np.ndarray, size: int) -> np.ndarray:
    """The maximum of every `size` rows. A mean would lose the spikes."""
    whole = len(values) // size * size
    pooled = values[:whole].reshape(-1, size, *values.shape[1:]).max(axis=1)
    return pooled if whole == len(values) else np.concatenate([pooled, values[whole:].max(axis=0, keepdims=True)])


def sample_frames(window: Frames, limit: int) -> np.ndarray:
    """About `limit` frames from the first of the window to its last: enough to draw a line that only rises."""
    return np.unique(np.append(np.arange(*window, bin_size(window, limit)), window[1] - 1))


def runs(mask: np.ndarray) -> np.ndarray:
    """The half-open ranges (n, 2) in which `mask` is true."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def visible_runs(ranges: np.ndarray, window: Frames, pixels: int) -> np.ndarray:
    """The sorted ranges that touch the window, with those less than a pixel apart joined."""
    ranges = ranges[(ranges[:, 1] > window[0]) & (ranges[:, 0] < window[1])]
    if not len(ranges):
        return ranges
    apart = ranges[1:, 0] - ranges[:-1, 1] >= bin_size(window, pixels)
    return np.column_stack([ranges[np.append(True, apart), 0], ranges[np.append(apart, True), 1]])


def thin(frames: np.ndarray, states: np.ndarray, window: Frames, rows: Frames, grid: tuple[int, int]) -> np.ndarray:
    """Indices of the cells to mark: those in view, and only one in each square of a (columns, rows) grid."""
    inside = np.flatnonzero((frames >= window[0]) & (frames < window[1]) & (states >= rows[0]) & (states < rows[1]))
    column = (frames[inside] - window[0]) // bin_size(window, grid[0])
    row = (states[inside] - rows[0]) // bin_size(rows, grid[1])
    return inside[np.unique(column * grid[1] + row, return_index=True)[1]]


def columns_that_matter(log_probs: np.ndarray, read: np.ndarray, limit: int) -> np.ndarray:
    """Of a large vocabulary, the columns that most often win these frames or are `read` by the path, in order."""
    sample = log_probs[:: bin_size((0, len(log_probs)), 500)]
    votes = np.bincount(np.concatenate([sample.argmax(axis=1), read[read >= 0]]), minlength=log_probs.shape[1])
    return np.sort(np.lexsort((sample.max(axis=0), votes))[-limit:])
