"""A topology as data: for each state, the transitions into it, in tie order."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.trellis import validation
from alignscope.trellis.kernels.graph import WILDCARD, Graph

TIE_RULES = {
    "default": "The order in which the topology lists its transitions: stay before advance, and skips last.",
    "advance first": "Advance before stay, so that tokens start as late as they can; skips last.",
    "skip first": "A skip before any other transition, so that a skip that only ties is taken.",
    "reversed": "The default order backwards, among the final states too.",
    "torchaudio": "A reproduction of torchaudio's faulty rule, which stays whenever the two advances tie.",
}


class Transition(NamedTuple):
    """One kind of move, which takes one frame. Each field but the name is one value, or an array for many moves."""

    name: str
    source: ArrayLike
    target: ArrayLike
    column: ArrayLike
    cost: ArrayLike = 0.0
    sounds: ArrayLike = False
    """Whether the frame belongs to the last token begun in `target`."""


class Topology:
    """States and the transitions between them. Paths start in state 0.

    Args:
        progress: For each state, how many tokens have begun. It starts at 0 and never falls.
        transitions: In tie order: a later one wins only when it is strictly better.
        finals: The states in which a path may end, in tie order.

    Raises:
        InputError: It lists everything that is wrong with the description.
    """

    def __init__(self, progress: ArrayLike, transitions: Iterable[Transition], finals: ArrayLike) -> None:
        transitions = list(transitions)
        self.names = tuple(dict.fromkeys(transition.name for transition in transitions))
        self.graph = _assemble(_whole(progress, "progress"), transitions, self.names, _whole(finals, "finals"))

    @classmethod
    def from_graph(cls, graph: Graph, names: tuple[str, ...]) -> Self:
        topology = cls.__new__(cls)
        topology.graph, topology.names = graph, names
        return topology

    def __repr__(self) -> str:
        return f"Topology({self.n_states} states, {len(self.graph.source)} transitions)"

    @property
    def n_states(self) -> int:
        return len(self.graph.progress)

    @property
    def progress(self) -> np.ndarray:
        return self.graph.progress

    @cached_property
    def targets(self) -> np.ndarray:
        """The state that each arc leads into."""
        return arc_targets(self.graph)

    @cached_property
    def sounding(self) -> np.ndarray:
        """For each state, whether a frame in it can belong to a token."""
        return np.bincount(self.targets[self.graph.token >= 0], minlength=self.n_states) > 0

    @cached_property
    def columns(self) -> np.ndarray:
        """The column that stands for each state: its token's, if it has one."""
        columns = np.zeros(self.n_states, np.int32)
        for arcs in (self.graph.token < 0, self.graph.token >= 0):
            columns[self.targets[arcs]] = self.graph.column[arcs]
        return columns

    def state_kind(self, state: int) -> str:
        return "token" if self.sounding[state] else "wildcard" if self.columns[state] == WILDCARD else "blank"

    def arcs_into(self, state: int) -> list[Transition]:
        graph = self.graph
        return [
            Transition(
                self.names[graph.kind[arc]],
                int(graph.source[arc]),
                state,
                int(graph.column[arc]),
                float(graph.cost[arc]),
                bool(graph.token[arc] >= 0),
            )
            for arc in range(graph.first[state], graph.first[state + 1])
        ]

    def check_fit(self, n_tokens: int, n_columns: int, wildcard: bool) -> None:
        """Raise unless this topology is for so many tokens and columns."""
        if self.progress[-1] != n_tokens:
            raise InputError(f"The topology is for {self.progress[-1]} tokens, but there are {n_tokens}.")
        if self.graph.column.max() >= n_columns:
            raise InputError(f"The topology reads column {self.graph.column.max()}, but there are {n_columns} columns.")
        if not wildcard and (self.graph.column == WILDCARD).any():
            raise InputError("The topology reads the wildcard, which needs a finite wildcard_cost.")

    def with_tie_rule(self, rule: str | Sequence[str]) -> "Topology":
        """The same transitions in the order of a named rule, or with the given names first."""
        graph = self.graph
        if isinstance(rule, str):
            if rule not in TIE_RULES:
                raise InputError(f"tie_rule must be one of {', '.join(map(repr, TIE_RULES))}, not {rule!r}.")
            skips = np.array([name.startswith("skip") for name in self.names])[graph.kind]
            if rule == "advance first":
                rank = 2 * skips + (graph.source == self.targets)
            elif rule == "skip first":
                rank = ~skips
            else:
                rank = np.arange(len(skips)) * (-1 if rule == "reversed" else 1)
        else:
            if unknown := [name for name in rule if name not in self.names]:
                raise InputError(f"tie_rule names {unknown[0]!r}, but the transitions are {', '.join(self.names)}.")
            rank = np.array([rule.index(name) if name in rule else len(rule) for name in self.names])[graph.kind]
        order = np.lexsort((rank, self.targets))
        finals = graph.finals[::-1].copy() if rule == "reversed" else graph.finals
        arcs = {field: getattr(graph, field)[order] for field in ("source", "column", "token", "cost", "kind")}
        return Topology.from_graph(graph._replace(finals=finals, **arcs), self.names)


def arc_targets(graph: Graph) -> np.ndarray:
    return np.repeat(np.arange(len(graph.progress), dtype=np.int32), np.diff(graph.first))


def sort_by_target(
    progress: np.ndarray, finals: np.ndarray, target: np.ndarray, cost: np.ndarray, **numbers: np.ndarray
) -> tuple[Graph, np.ndarray]:
    """The Graph of a list of arcs, and which of them each of its arcs is."""
    order = np.argsort(target, kind="stable")
    first = np.r_[0, np.cumsum(np.bincount(target, minlength=len(progress)))]
    fields = {"first": first, "progress": progress, "finals": finals} | {k: v[order] for k, v in numbers.items()}
    return Graph(cost=cost[order], **{name: values.astype(np.int32) for name, values in fields.items()}), order


def _whole(value: ArrayLike, name: str) -> np.ndarray:
    array = np.atleast_1d(validation.as_array(value, name))
    if array.ndim > 1 or (array.size and array.dtype.kind == "f"):
        raise InputError(f"{name} must be a whole number or a flat list of them.")
    return array.astype(np.int64)


def _spread(transition: Transition, kind: int) -> Sequence[np.ndarray]:
    numbers = [
        _whole(getattr(transition, field), f"The {field} of {transition.name!r}") for field in Transition._fields[1:4]
    ]
    cost = validation.as_array(transition.cost, f"The cost of {transition.name!r}").astype(np.float64)
    try:
        return np.broadcast_arrays(*numbers, cost, np.asarray(transition.sounds, bool), kind)
    except ValueError as error:
        raise InputError(f"The arrays of {transition.name!r} differ in length.") from error


def _assemble(progress: np.ndarray, transitions: list[Transition], names: tuple[str, ...], finals: np.ndarray) -> Graph:
    if not len(progress) or not transitions or not len(finals):
        raise InputError("A topology needs at least one state, one transition and one final state.")
    spread = [_spread(transition, names.index(transition.name)) for transition in transitions]
    source, target, column, cost, sounds, kind = (np.concatenate(field) for field in zip(*spread, strict=True))
    states = np.arange(len(progress))
    faults: list[str] = []

    def blame_arc(wrong: np.ndarray, fault: str) -> None:
        faults.extend(f"{names[kind[a]]!r} from {source[a]} to {target[a]} {fault}" for a in np.flatnonzero(wrong)[:1])

    def blame_state(wrong: np.ndarray, fault: str) -> None:
        faults.extend(f"state {state} {fault}" for state in wrong[:1])

    missing = f"does not exist (the states are 0 to {states[-1]})"
    blame_arc(~np.isin(source, states) | ~np.isin(target, states), f"names a state that {missing}")
    blame_state(np.setdiff1d(finals, states), f"is final but {missing}")
    if not faults:
        blame_state(states[:1][progress[:1] != 0], "is the start, so its progress must be 0")
        blame_state(states[1:][np.diff(progress) < 0], "has less progress than the state before it")
        blame_state(finals[progress[finals] != progress.max()], "is final although tokens remain")
        blame_state(np.flatnonzero(np.bincount(finals) > 1), "is listed twice as final")
        blame_arc(progress[target] < progress[source], "goes back in the transcript")
        blame_arc(sounds & (progress[target] == 0), "sounds a token before any has begun")
        blame_arc(~(cost >= 0), "has a cost that is not 0 or more")
        blame_arc(
            ((column < 0) & (column != WILDCARD)) | (column >= validation.MAX_COLUMNS), "reads no possible column"
        )
        moves = source != target
        blame_state(np.setdiff1d(states[1:], target[moves]), "has no way in")
        blame_state(np.setdiff1d(states, np.r_[source[moves], finals]), "has no way out and is not final")
        if not (cost < np.inf).any():
            faults.append("every transition is forbidden by an infinite cost")
    if faults:
        raise InputError(f"The topology is not sound: {'; '.join(faults)}.")
    token, kept = np.where(sounds, progress[target] - 1, -1), cost < np.inf
    numbers = {"source": source[kept], "column": column[kept], "token": token[kept], "kind": kind[kept]}
    return sort_by_target(progress, finals, target[kept], cost[kept], **numbers)[0]
