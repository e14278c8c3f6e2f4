"""The costs at which the best path changes.

Each path's score is a line in the cost, and the optimum is their upper envelope. The lines of two best paths cross
at some cost; aligning there gives either a better line, which splits the interval, or proof of a corner.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alignscope.errors import InputError
from alignscope.trellis.kernels.graph import WILDCARD
from alignscope.trellis.options import Options, Pin, Task, listed_pins
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.topology import Topology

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
    if len(free.frame_scores.wild):
        slopes += (free.graph.column == WILDCARD) * (unit.task.wildcard_cost - free.task.wildcard_cost)

    def line_at(cost: float) -> _Line:
        path = (problem_at(cost) if cost else free).optimum().path
        return _Line(free.alignment(path).score, float(slopes[path.arcs].sum()))

    return line_at


Variation = Callable[[float], Options]


def vary(task: Task, parameter: str, start: int, stop: int) -> Variation:
    """Set a named price, for the tokens start:stop only."""
    if parameter == "wildcard_cost":
        return lambda cost: {"wildcard_cost": cost}
    if parameter == "skip_cost":
        chosen = (np.arange(len(task.tokens)) >= start) & (np.arange(len(task.tokens)) < stop)
        return lambda cost: {"skip_cost": np.where(chosen, cost, task.skip if len(task.skip) else math.inf)}
    if parameter == "group_cost":
        return _vary_groups(task.groups, (task.groups[:, 0] >= start) & (task.groups[:, 1] <= stop))
    raise InputError(f"parameter must be 'skip_cost', 'group_cost', 'wildcard_cost' or a function, not {parameter!r}.")


def vary_one_group(task: Task, start: int, stop: int) -> Variation:
    """Set the price of skipping exactly start:stop, whether or not the task has that skip."""
    others = task.groups[(task.groups[:, 0] != start) | (task.groups[:, 1] != stop)]
    return _vary_groups(np.r_[others, [[start, stop, 0]]], np.arange(len(others) + 1) == len(others))


def _vary_groups(groups: np.ndarray, chosen: np.ndarray) -> Variation:
    return lambda cost: {"group_skips": np.c_[groups[:, :2], np.where(chosen, cost, groups[:, 2])]}


def cut_options(task: Task, given: Options, frames: tuple[int, int], start: int, stop: int) -> Options:
    """The options for the tokens start:stop within `frames`. Skips and pins that reach outside are left out."""
    if isinstance(given.get("topology"), Topology):
        raise InputError("A fixed Topology cannot be cut to a window: pass the function that makes it.")
    groups = task.groups[(task.groups[:, 0] >= start) & (task.groups[:, 1] <= stop)]

    def inside(frame: int | None, end: bool) -> int | None:
        return frame - frames[0] if frame is not None and frames[0] <= frame - end < frames[1] else None

    pins = [
        Pin(p.token - start, inside(p.start, False), inside(p.end, True))
        for p in listed_pins(task.pins)
        if start <= p.token < stop
    ]
    options = given.copy()
    options["skip_cost"] = task.skip[start:stop] if len(task.skip) else math.inf
    options["group_skips"] = groups - [start, start, 0]
    options["wildcard_opening"] = task.opening[start : stop + 1] if len(task.opening) else math.inf
    options["pins"] = pins
    if len(task.windows):
        windows = (task.windows - [start, start, frames[0], frames[0]]).clip(
            0, [stop - start] * 2 + [frames[1] - frames[0]] * 2
        )
        options["windows"] = windows[windows[:, 0] < windows[:, 1]]
    return options
