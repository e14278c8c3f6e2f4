"""The costs at which the best path changes.

Each path's score is a line in the cost, and the optimum is their upper envelope. The lines of two best paths cross
at some cost; aligning there gives either a better line, which splits the interval, or proof of a corner.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alignscope.errors import InputError
from alignscope.trellis.kernels.graph import WILDCARD
from alignscope.trellis.problem import Problem

HIGHEST_COST = 1e6
"""Stands in for an infinite upper end."""


class _Line(NamedTuple):
    score: float  # at cost 0
    slope: float  # the score lost per unit of cost


def find_breakpoints(
    problem_at: Callable[[float], Problem],
    between: tuple[float, float],
    limit: int | None,
    progress: Callable[[float], None] | None,
) -> list[float]:
    """The corners in rising order; with a limit, the highest ones."""
    line_at, (lowest, highest) = _line_finder(problem_at), between
    if not 0 <= lowest <= highest:
        raise InputError(f"between must be two costs, the lower first, not {between!r}.")
    highest = min(highest, HIGHEST_COST)
    corners: list[float] = []
    first, last = line_at(min(lowest, highest)), line_at(highest)
    pending = [(first, last)]
    while pending and (limit is None or len(corners) < limit):
        cheap, dear = pending.pop()
        if cheap.slope - dear.slope < 1e-9:
            continue
        cost = min(max((cheap.score - dear.score) / (cheap.slope - dear.slope), lowest), highest)
        line = line_at(cost)
        gain = line.score - cheap.score - cost * (line.slope - cheap.slope)
        if gain > 1e-9 + 1e-12 * abs(line.score) and cheap.slope > line.slope > dear.slope:
            pending += [(cheap, line), (line, dear)]
        elif not corners or corners[-1] - cost > 1e-9:
            corners.append(cost)
        if progress:
            progress((dear.slope - last.slope) / (first.slope - last.slope))
    return corners[::-1]


def flip_cost(problem_at: Callable[[float], Problem]) -> float | None:
    """The one corner of a cost that a path pays once or not at all."""
    line_at = _line_finder(problem_at)
    free, dear = line_at(0.0), line_at(HIGHEST_COST)
    if dear.slope:
        return np.inf
    return max(free.score - dear.score, 0.0) if free.slope else None


def _line_finder(problem_at: Callable[[float], Problem]) -> Callable[[float], _Line]:
    free, unit = problem_at(0.0), problem_at(1.0)
    if len(free.graph.cost) != len(unit.graph.cost):
        raise InputError("The options may change prices with the cost, but not which transitions exist.")
    slopes = unit.graph.cost - free.graph.cost
    if len(free.evidence.wild):
        slopes += (free.graph.column == WILDCARD) * (unit.task.wildcard_cost - free.task.wildcard_cost)

    def line_at(cost: float) -> _Line:
        path = (problem_at(cost) if cost else free).optimum().path
        return _Line(free.alignment(path).score, float(slopes[path.arcs].sum()))

    return line_at
