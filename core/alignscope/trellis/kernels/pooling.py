"""Shrink cells to pixels. A pixel takes the best of its cells, or the spikes would vanish."""

from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels.forward_backward import Strip
from alignscope.trellis.kernels.graph import FrameScores
from alignscope.trellis.kernels.jit import hot_loop, inlined, kernel


class Canvas(NamedTuple):
    """Pixels (state, frame), NaN where nothing is drawn, for the cells of a window."""

    pixels: np.ndarray
    first_frame: int
    stop_frame: int
    first_state: int
    stop_state: int


@inlined
def _x(canvas: Canvas, frame: int) -> int:
    return (frame - canvas.first_frame) * canvas.pixels.shape[1] // (canvas.stop_frame - canvas.first_frame)


@inlined
def _y(canvas: Canvas, state: int) -> int:
    return (state - canvas.first_state) * canvas.pixels.shape[0] // (canvas.stop_state - canvas.first_state)


@inlined
def _draw(canvas: Canvas, y: int, x: int, value: float) -> None:
    if value > canvas.pixels[y, x] or np.isnan(canvas.pixels[y, x]):
        canvas.pixels[y, x] = value


@hot_loop
def draw_strip(canvas: Canvas, strip: Strip) -> None:
    """Draw the finite values."""
    first = max(canvas.first_frame + 1 - strip.row, 0)
    for index in range(first, min(canvas.stop_frame + 1 - strip.row, len(strip.low))):
        x, low = _x(canvas, strip.row + index - 1), strip.low[index]
        for state in range(max(low, canvas.first_state), min(strip.high[index], canvas.stop_state)):
            value = strip.values[strip.offset[index] + state - low]
            if np.isfinite(value):
                _draw(canvas, _y(canvas, state), x, value)


@kernel
def draw_emissions(
    canvas: Canvas,
    frame_scores: FrameScores,
    columns: np.ndarray,
    sounding: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None:
    """Draw what each state reads, within the band low:high. Where a pixel holds tokens, its blanks are left out."""
    (height, width), n_columns = canvas.pixels.shape, frame_scores.log_probs.shape[1]
    # The distinct columns of each row of pixels; the wildcard is column V.
    reads, ends = np.empty(canvas.stop_state - canvas.first_state, np.int64), np.zeros(height + 1, np.int64)
    has_token, listed, count = np.zeros(height, np.bool_), np.full(n_columns + 1, -1), 0
    for state in range(canvas.first_state, canvas.stop_state):
        has_token[_y(canvas, state)] |= sounding[state]
    for state in range(canvas.first_state, canvas.stop_state):
        y, column = _y(canvas, state), n_columns if columns[state] < 0 else columns[state]
        if listed[column] != y and sounding[state] == has_token[y]:
            listed[column], reads[count], count = y, column, count + 1
        ends[y + 1] = count
    best, frame = np.empty(n_columns + 1), canvas.first_frame
    for x in range(width):
        best[:], first = -np.inf, frame
        while frame < canvas.stop_frame and _x(canvas, frame) == x:
            scores = frame_scores.log_probs[frame]
            for column in range(np.uint64(n_columns)):
                best[column] = max(best[column], scores[column])
            if len(frame_scores.wild):
                best[n_columns] = max(best[n_columns], frame_scores.wild[frame])
            frame += 1
        bottom, top = max(low[first], canvas.first_state), min(high[frame - 1], canvas.stop_state)
        if bottom < top:
            for y in range(_y(canvas, bottom), _y(canvas, top - 1) + 1):
                value = -np.inf
                for read in range(np.uint64(ends[y]), np.uint64(ends[y + 1])):
                    value = max(value, best[np.uint64(reads[read])])
                canvas.pixels[y, x] = value
