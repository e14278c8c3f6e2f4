"""The options of a task with one price changed, or cut down to a window."""

import math
from collections.abc import Callable

import numpy as np

from alignscope.errors import InputError
from alignscope.trellis.options import Options, Pin, Task
from alignscope.trellis.topology import Topology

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
    """The options for the tokens start:stop within `frames`. What reaches outside of either is left out."""
    if isinstance(given.get("topology"), Topology):
        raise InputError("A fixed Topology cannot be cut to a window: pass the function that makes it.")
    groups = task.groups[(task.groups[:, 0] >= start) & (task.groups[:, 1] <= stop)]

    def inside(frame: int | None, end: bool) -> int | None:
        return frame - frames[0] if frame is not None and frames[0] <= frame - end < frames[1] else None

    pins = [
        Pin(p.token - start, inside(p.start, False), inside(p.end, True)) for p in task.pins if start <= p.token < stop
    ]
    options = given.copy()
    options["skip_cost"] = task.skip[start:stop] if len(task.skip) else math.inf
    options["group_skips"] = groups - [start, start, 0]
    options["wildcard_opening"] = task.opening[start : stop + 1] if len(task.opening) else math.inf
    options["pins"] = pins
    return options
