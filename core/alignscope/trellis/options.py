"""The keyword options that every solver takes, checked and put into arrays."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError, NoPathError
from alignscope.trellis import validation
from alignscope.trellis.topology import Topology


class Pin(NamedTuple):
    """Holds a token's span to (start, end): its first frame, and its last frame + 1. None leaves that side free."""

    token: int
    start: int | None = None
    end: int | None = None


TopologyChoice = str | Topology | Callable[[np.ndarray, int], Topology]


class Options(TypedDict, total=False):
    """See `align`."""

    blank: int
    topology: TopologyChoice
    skip_cost: ArrayLike
    group_skips: ArrayLike | None
    wildcard_cost: float
    wildcard_opening: ArrayLike
    pins: Iterable[Pin]
    windows: ArrayLike | None
    tie_rule: str | Sequence[str]


class Task(NamedTuple):
    """A checked request. The arrays of a feature that is not in use are empty."""

    log_probs: np.ndarray
    tokens: np.ndarray
    blank: int
    topology: str | Topology
    skip: np.ndarray  # (L,)
    groups: np.ndarray  # (n, 3), sorted by stop
    wildcard_cost: float
    opening: np.ndarray  # (L + 1,)
    pins: np.ndarray  # (n, 3): a row for each pinned token, in order; -1 for a free side
    windows: np.ndarray  # (n, 4), within the frames
    tie_rule: str | Sequence[str]

    @property
    def constraints(self) -> str:
        """What holds tokens to frames, in words; empty if nothing does."""
        if len(self.pins):
            return "pins and windows" if len(self.windows) else "pins"
        return "windows" if len(self.windows) else ""


_NO_COSTS = np.empty(0)
_NO_GROUPS = np.empty((0, 3))
_NO_PINS, _NO_WINDOWS = np.empty((0, 3), np.int64), np.empty((0, 4), np.int64)


def make_task(
    log_probs: Any,
    tokens: Any,
    *,
    blank: int = 0,
    topology: TopologyChoice = "ctc",
    skip_cost: ArrayLike = math.inf,
    group_skips: ArrayLike | None = None,
    wildcard_cost: float = math.inf,
    wildcard_opening: ArrayLike = 0.0,
    pins: Iterable[Pin] = (),
    windows: ArrayLike | None = None,
    tie_rule: str | Sequence[str] = "default",
) -> Task:
    log_probs = validation.as_log_probs(log_probs)
    blank = validation.as_blank(blank, log_probs.shape[1])
    if wildcard_cost is not math.inf:
        wildcard_cost = float(validation.as_costs(wildcard_cost, 1, "wildcard_cost", "recording")[0])
    tokens = validation.as_tokens(tokens, log_probs.shape[1], blank, wildcard_cost < math.inf)
    skip = opening = _NO_COSTS
    if skip_cost is not math.inf:
        skip = validation.as_costs(skip_cost, len(tokens), "skip_cost", "token")
    groups = _NO_GROUPS if group_skips is None else _as_group_skips(group_skips, len(tokens))
    pinned = _as_pins(pins, len(log_probs), len(tokens))
    windows = _NO_WINDOWS if windows is None else _as_windows(windows, len(log_probs), len(tokens))
    if len(pinned):
        skip, groups = _spare_pinned(pinned, skip, groups, len(tokens))
    if wildcard_cost < math.inf and isinstance(topology, str):
        opening = _if_any_allowed(validation.as_costs(wildcard_opening, len(tokens) + 1, "wildcard_opening", "gap"))
    skip = _if_any_allowed(skip)
    if not isinstance(topology, str) or topology not in ("ctc", "chain"):
        topology = _as_custom(topology, tokens, blank)
        topology.check_fit(len(tokens), log_probs.shape[1], wildcard_cost < math.inf)
        if len(skip) or len(groups):
            raise InputError(
                "skip_cost and group_skips shape 'ctc' and 'chain'; a custom topology lists its own skips."
            )
    return Task(log_probs, tokens, blank, topology, skip, groups, wildcard_cost, opening, pinned, windows, tie_rule)


def _if_any_allowed(costs: np.ndarray) -> np.ndarray:
    return costs if len(costs) and costs.min() < math.inf else _NO_COSTS


def _as_custom(choice: Any, tokens: np.ndarray, blank: int) -> Topology:
    topology = choice(tokens, blank) if callable(choice) else choice
    if not isinstance(topology, Topology):
        raise InputError(f"topology must be 'ctc', 'chain', a Topology or a function that makes one, not {topology!r}.")
    return topology


def _as_group_skips(value: Any, n_tokens: int) -> np.ndarray:
    rows = validation.as_groups(value, n_tokens, "group_skips", ("start", "stop", "cost")).astype(np.float64)
    costs = validation.as_costs(rows[:, 2], len(rows), "The cost in group_skips", "row")
    rows = rows[(costs < math.inf) & (rows[:, 0] < rows[:, 1])]
    return rows[np.argsort(rows[:, 1], kind="stable")]


def _as_windows(value: Any, n_frames: int, n_tokens: int) -> np.ndarray:
    rows = validation.as_groups(value, n_tokens, "windows", ("start", "stop", "first_frame", "stop_frame")).astype(
        float
    )
    frames = rows[:, 2:]
    valid = (frames == np.floor(frames)).all(axis=1) & (frames[:, 0] <= frames[:, 1])
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(f"Row {row} of windows, {frames[row, 0]:g}:{frames[row, 1]:g}, is no range of frames.")
    rows[:, 2:] = frames.clip(0, n_frames)
    return np.ascontiguousarray(rows[rows[:, 0] < rows[:, 1]], np.int64)


def _as_pins(given: Iterable[Pin], n_frames: int, n_tokens: int) -> np.ndarray:
    if type(given) is tuple and not given:
        return _NO_PINS
    rows = _pin_rows(given)
    if len(wrong := rows[~((rows[:, 0] >= 0) & (rows[:, 0] < n_tokens)), 0]):
        raise InputError(f"A pin names token {wrong[0]:.0f}, but there are {n_tokens} tokens.")
    tokens, index = np.unique(rows[:, 0], return_inverse=True)
    pins = np.full((len(tokens), 3), -1, np.int64)
    pins[:, 0] = tokens
    for field, side in ((1, "start"), (2, "end")):
        held = ~np.isnan(rows[:, field])
        pin, frames = index[held], rows[held, field]
        for row in np.flatnonzero((frames < field - 1) | (frames >= n_frames + field - 1)):
            raise InputError(
                f"Token {pins[pin[row], 0]}'s {side} is pinned to {frames[row]:.0f}, outside the {n_frames} frames."
            )
        pins[pin, field] = frames
        for row in np.flatnonzero(pins[pin, field] != frames):
            token, other = pins[pin[row], [0, field]]
            raise InputError(f"Token {token}'s {side} is pinned to both {frames[row]:.0f} and {other}.")
    frames, tokens = pinned_frames(pins)
    for first in np.flatnonzero(np.diff(frames) < (np.diff(tokens) > 0)):
        raise NoPathError(
            f"The pins cross: token {tokens[first + 1]} at frame {frames[first + 1]}, "
            f"token {tokens[first]} at frame {frames[first]}."
        )
    return pins


def _pin_rows(given: Iterable[Pin]) -> np.ndarray:
    """(n, 3), with NaN for a free side."""
    try:
        pins = [pin if type(pin) is Pin else Pin(*pin) for pin in given]
    except TypeError as error:
        raise InputError("pins must be a list of Pin(token, start, end).") from error
    rows = np.empty((len(pins), 3))
    for field, values in enumerate(zip(*pins, strict=True)):
        free = {type(None)} if field else set()
        if not set(map(type, values)) <= {int, np.int32, np.int64} | free:
            name = f"A pin's {Pin._fields[field]}"
            values = tuple(value if type(value) in free else validation.as_integer(value, name) for value in values)
        rows[:, field] = values
    return rows


def listed_pins(pins: np.ndarray) -> tuple[Pin, ...]:
    """A task's pins as they are given."""
    return tuple(map(Pin, *np.where(pins < 0, np.array(None), pins).T.tolist()))


def pinned_frames(pins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames that a task's pins fill, in order, and the token of each."""
    pin, side = np.nonzero(pins[:, 1:] >= 0)
    return pins[pin, side + 1] - side, pins[pin, 0]


def _spare_pinned(
    pins: np.ndarray, skip: np.ndarray, groups: np.ndarray, n_tokens: int
) -> tuple[np.ndarray, np.ndarray]:
    pinned = np.zeros(n_tokens, bool)
    pinned[pins[:, 0]] = True
    below = np.r_[0, np.cumsum(pinned)][groups[:, :2].astype(np.int64)]
    return np.where(pinned, math.inf, skip) if len(skip) else skip, groups[below[:, 0] == below[:, 1]]
