"""Regions of the trellis (the band, a cone, the tube of near-best paths) and passes over them in bounded memory."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from alignscope.errors import LimitError
from alignscope.trellis import validation
from alignscope.trellis.kernels.forward_backward import Strip, enclose, fill_backward, fill_forward
from alignscope.trellis.kernels.graph import NO_PATH, Graph, walk_down, walk_up
from alignscope.trellis.solver.interrupts import Result, check_cancelled, uninterrupted
from alignscope.trellis.solver.problem import Problem

MAX_CELLS = 4_000_000_000
"""The most cells that are worked through one by one."""
_PIECE_CELLS = 1_000_000


class Region(NamedTuple):
    """The states low[i]:high[i] of each row `row + i`."""

    row: int
    low: np.ndarray
    high: np.ndarray

    @property
    def cells(self) -> int:
        return int((self.high - self.low).sum(dtype=np.int64))

    def rows(self, first: int, last: int) -> "Region":
        """Rows `first` to `last`, both included."""
        part = slice(first - self.row, last + 1 - self.row)
        return Region(first, self.low[part], self.high[part])

    def within(self, other: "Region") -> "Region":
        other = other.rows(self.row, self.row + len(self.low) - 1)
        low = np.maximum(self.low, other.low)
        return Region(self.row, low, np.maximum(low, np.minimum(self.high, other.high)))

    def empty_strip(self) -> Strip:
        offset = np.zeros(len(self.low) + 1, np.int64)
        np.cumsum(self.high - self.low, out=offset[1:])
        return Strip(self.row, self.low, self.high, offset, np.full(offset[-1], NO_PATH))

    def pieces(self) -> list["Region"]:
        """Parts that share their edge rows. Their size balances one part against the edge rows of all."""
        validation.check_limit(self.cells, MAX_CELLS, "cells that hold a path that matters")
        size = max(_PIECE_CELLS, int(self.cells / math.sqrt(len(self.low))))
        part = np.cumsum(self.high - self.low, dtype=np.int64) // size
        cuts = sorted({0, len(part) - 1, *np.flatnonzero(np.diff(part)).tolist()})
        return [self.rows(self.row + first, self.row + last) for first, last in pairwise(cuts)] or [self]


def row_values(strip: Strip, index: int) -> np.ndarray:
    """One row of a strip, as a view."""
    index %= len(strip.low)
    return strip.values[strip.offset[index] : strip.offset[index + 1]]


def mark_states(strip: Strip, index: int, states: np.ndarray) -> None:
    """Let paths start or end in these states of a row."""
    row_values(strip, index)[np.isin(np.arange(strip.low[index], strip.high[index]), states)] = 0.0


def cone(problem: Problem, first_row: int, first_state: int, last_row: int, last_state: int) -> Region:
    """The cells that can be reached from one cell, or below it, and that lead to another, or above it."""
    context, (low, high) = problem.context, np.empty((2, last_row + 1 - first_row), np.int32)
    floor, ceiling = (bound[first_row : last_row + 1] for bound in problem.bounds)
    walk_down(context.back, floor, last_state, low)
    walk_up(context.ahead, ceiling, first_state, high)
    return Region(first_row, low, np.maximum(low, high))


def band(problem: Problem) -> Region:
    return cone(problem, 0, 0, problem.n_frames, int(problem.graph.finals.min()))


def tube(problem: Problem, best: float, margin: float, most_cells: int = MAX_CELLS) -> Region:
    """A region that holds every path within `margin` of the optimum, `best`."""
    if margin == math.inf:
        return band(problem)
    found = Region(
        0, *uninterrupted(enclose, problem.context, *problem.survey(best - margin), best - margin, most_cells)
    )
    if found.cells > most_cells:
        raise LimitError(f"More than {most_cells:,} cells hold a near-best path, which is past the limit.")
    return found


def forward_pieces(region: Region, fill: Callable[[Strip], Result]) -> Iterator[tuple[Strip, Result]]:
    """Forward strips from row 0, each filled from the one before, with what `fill` returns."""
    edge = None
    for piece in region.pieces():
        check_cancelled()
        strip = piece.empty_strip()
        if edge is None:
            mark_states(strip, 0, np.zeros(1))
        else:
            row_values(strip, 0)[:] = edge
        yield strip, fill(strip)
        edge = row_values(strip, -1)


class Forward:
    """Forward scores over a region. Only each piece's first row is kept, and the piece is computed again on demand."""

    def __init__(self, problem: Problem, region: Region, summing: bool) -> None:
        self._problem, self._summing = problem, summing
        self._starts = []
        for strip, _ in forward_pieces(region, self._fill):
            self._starts.append((Region(strip.row, strip.low, strip.high), row_values(strip, 0).copy()))
        self._last = strip
        self.finals = final_scores(problem.graph, strip)
        self.total = float(np.logaddexp.reduce(self.finals) if summing else self.finals.max())

    def _fill(self, strip: Strip) -> None:
        fill_forward(self._problem.graph, self._problem.frame_scores, strip, self._summing)

    def __reversed__(self) -> Iterator[Strip]:
        yield self._last
        for piece, start in reversed(self._starts[:-1]):
            check_cancelled()
            strip = piece.empty_strip()
            row_values(strip, 0)[:] = start
            self._fill(strip)
            yield strip

    def with_backward(self) -> Iterator[tuple[Strip, Strip]]:
        """Forward and backward strips, last piece first."""
        edge = None
        for forward in reversed(self):
            backward = forward._replace(values=np.full(len(forward.values), NO_PATH))
            if edge is None:
                mark_states(backward, -1, self._problem.graph.finals)
            else:
                row_values(backward, -1)[:] = edge
            fill_backward(self._problem.graph, self._problem.frame_scores, backward, self._summing)
            edge = row_values(backward, 0)
            yield forward, backward


def final_scores(graph: Graph, strip: Strip) -> np.ndarray:
    last, low = row_values(strip, -1), strip.low[-1]
    return np.array([last[final - low] if low <= final < strip.high[-1] else NO_PATH for final in graph.finals])
