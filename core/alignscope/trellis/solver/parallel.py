"""The certified sweep, on two cores wherever its rows are wide.

Scores only flow upwards, by one unit a frame. So for n frames the lower half of a row needs nothing of the upper, and
the upper half needs only the n units below it, which it computes again. Each cell gets the same sums as on one core.
"""

import math
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from alignscope.trellis.kernels import solve
from alignscope.trellis.kernels.graph import NO_PATH
from alignscope.trellis.kernels.rows import GENERAL
from alignscope.trellis.kernels.simd import WIDTH
from alignscope.trellis.kernels.solve import WIDE
from alignscope.trellis.kernels.sweep import HIGH, LOW, OFFSET, Checkpoints, Part, SearchContext, frames_per_unit
from alignscope.trellis.solver.interrupts import uninterrupted

_BLOCK_FRAMES = 512
CORES = os.cpu_count() or 1


def certify(
    context: SearchContext, checkpoints: Checkpoints, part: Part, known: float, stop: np.ndarray
) -> tuple[int, float]:
    """Sweep every cell that can lie on a path that ends the part as well as `known`. Returns the top and best score."""
    layout, n_frames = context.layout, part.row
    widest = WIDE if CORES > 1 and context.stride == 1 and layout.family != GENERAL else layout.pitch

    def is_wide(mark: int) -> bool:
        row, low, high, _ = checkpoints.marks[mark].tolist()
        return high - low > widest and row < n_frames and not stop[0]

    top, score = solve.search(context, checkpoints, 0, part, known, widest, stop)
    if not is_wide(top):
        return top, score
    upper = uninterrupted(solve.new_checkpoints, context)
    with ThreadPoolExecutor(1) as pool:
        while is_wide(top):
            while is_wide(top):
                if not _advance_halves(context, checkpoints, top, upper, part, known, stop, pool):
                    return top, NO_PATH
                top += 1
            top, score = solve.search(context, checkpoints, top, part, known, widest, stop)
    return top, score


def _advance_halves(
    context: SearchContext,
    checkpoints: Checkpoints,
    top: int,
    upper: Checkpoints,
    part: Part,
    known: float,
    stop: np.ndarray,
    pool: ThreadPoolExecutor,
) -> bool:
    """Push the next checkpoint, or return False if no cell survives."""
    (row, low, high, _), layout = checkpoints.marks[top].tolist(), context.layout
    remaining = part.row - row
    affordable = math.ceil(frames_per_unit(layout, checkpoints, top, remaining) * (high - low))
    n_frames = min(max(_BLOCK_FRAMES, affordable), remaining)
    middle = min((low + high + n_frames // 2) // 2, high) & -WIDTH  # the upper half has the overlap to do
    _write(upper, 0, 0, row, low, _planes(checkpoints, top, layout.planes))
    other = pool.submit(solve.search_block, context, upper, 0, part, known, n_frames, (middle, layout.pitch), stop)
    halves = [(checkpoints, top + 1)] * (
        solve.search_block(context, checkpoints, top, part, known, n_frames, (0, middle), stop) > top
    )
    halves += [(upper, 1)] * other.result()
    if not halves:
        return False
    new_low, new_high = halves[0][0].marks[halves[0][1], LOW], halves[-1][0].marks[halves[-1][1], HIGH]
    joined = np.full((layout.planes, new_high - new_low), NO_PATH)
    for half, mark in halves:
        joined[:, half.marks[mark, LOW] - new_low : half.marks[mark, HIGH] - new_low] = _planes(
            half, mark, layout.planes
        )
    _write(
        checkpoints,
        top + 1,
        checkpoints.marks[top, OFFSET] + layout.planes * (high - low),
        row + n_frames,
        new_low,
        joined,
    )
    rows = slice(row + 1, row + n_frames + 1)
    if len(halves) == 2:
        checkpoints.searched[rows, 1] = upper.searched[rows, 1]
    else:
        checkpoints.searched[rows] = low, min(high + n_frames + WIDTH, layout.pitch)
    return True


def _planes(checkpoints: Checkpoints, mark: int, planes: int) -> np.ndarray:
    _, low, high, offset = checkpoints.marks[mark].tolist()
    return checkpoints.values[offset : offset + planes * (high - low)].reshape(planes, -1)


def _write(checkpoints: Checkpoints, mark: int, offset: int, row: int, low: int, planes: np.ndarray) -> None:
    checkpoints.marks[mark] = row, low, low + planes.shape[1], offset
    checkpoints.values[offset : offset + planes.size] = planes.ravel()
