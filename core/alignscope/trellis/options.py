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
    pins: tuple[Pin, ...]
    tie_rule: str | Sequence[str]


_NO_COSTS = np.empty(0)
_NO_GROUPS = np.empty((0, 3))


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
    pins = _as_pins(pins, len(log_probs), len(tokens))
    if pins:
        skip, groups = _spare_pinned(pins, skip, groups, len(tokens))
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
    return Task(log_probs, tokens, blank, topology, skip, groups, wildcard_cost, opening, pins, tie_rule)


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


def _as_pins(given: Iterable[Pin], n_frames: int, n_tokens: int) -> tuple[Pin, ...]:
    """One pin for each pinned token, in order."""
    if type(given) is tuple and not given:
        return ()
    try:
        given = [Pin(*pin) for pin in given]
    except TypeError as error:
        raise InputError("pins must be a list of Pin(token, start, end).") from error
    edges: dict[int, dict[str, int]] = {}
    for pin in given:
        token = validation.as_integer(pin.token, "A pin's token")
        if not 0 <= token < n_tokens:
            raise InputError(f"A pin names token {token}, but there are {n_tokens} tokens.")
        for side, value, lowest in (("start", pin.start, 0), ("end", pin.end, 1)):
            if value is None:
                continue
            frame = validation.as_integer(value, f"A pin's {side}")
            if not 0 <= frame - lowest < n_frames:
                raise InputError(f"Token {token}'s {side} is pinned to {frame}, outside the {n_frames} frames.")
            if edges.setdefault(token, {}).setdefault(side, frame) != frame:
                raise InputError(f"Token {token}'s {side} is pinned to both {edges[token][side]} and {frame}.")
    pins = tuple(Pin(token, **sides) for token, sides in sorted(edges.items()))
    previous = (-1, -1)
    for frame, token in pinned_frames(pins):
        if frame < previous[0] or (frame == previous[0] and token != previous[1]):
            raise NoPathError(
                f"The pins cross: token {token} at frame {frame}, token {previous[1]} at frame {previous[0]}."
            )
        previous = (frame, token)
    return pins


def pinned_frames(pins: Iterable[Pin]) -> Iterable[tuple[int, int]]:
    """Each (frame, token) that the pins make sound."""
    for pin in pins:
        if pin.start is not None:
            yield pin.start, pin.token
        if pin.end is not None:
            yield pin.end - 1, pin.token


def _spare_pinned(
    pins: tuple[Pin, ...], skip: np.ndarray, groups: np.ndarray, n_tokens: int
) -> tuple[np.ndarray, np.ndarray]:
    pinned = np.zeros(n_tokens, bool)
    pinned[[pin.token for pin in pins]] = True
    below = np.r_[0, np.cumsum(pinned)][groups[:, :2].astype(np.int64)]
    return np.where(pinned, math.inf, skip) if len(skip) else skip, groups[below[:, 0] == below[:, 1]]
