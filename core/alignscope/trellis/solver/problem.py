"""A checked task in the kernels' terms, and the exact search over it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from alignscope.errors import InputError, NoPathError
from alignscope.lazy import lazy
from alignscope.trellis import validation
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels import solve, table, topologies
from alignscope.trellis.kernels.graph import NO_PATH, STANDARD_NAMES, FrameScores, best_per_frame, follow, walk_up
from alignscope.trellis.kernels.rows import CHAIN, CTC, GENERAL
from alignscope.trellis.kernels.sweep import Checkpoints, SearchContext
from alignscope.trellis.options import Task
from alignscope.trellis.solver import constraints
from alignscope.trellis.solver.interrupts import Result, interruptibly, uninterrupted
from alignscope.trellis.solver.parallel import certify
from alignscope.trellis.solver.parts import DeadEnd, Optimum, Path, find_optimum, whole
from alignscope.trellis.topology import Topology

_NO_SCORES = np.empty(0)


class Survey(NamedTuple):
    """The rows that a finished sweep kept: marks 0 to `top`."""

    checkpoints: Checkpoints
    top: int


class Problem:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.n_frames = len(task.log_probs)
        self.spec, self.frame_scores = _spec(task), _frame_scores(task)
        if isinstance(task.topology, Topology):
            self.topology = task.topology
        else:
            self.topology = Topology.from_graph(uninterrupted(topologies.describe, self.spec), STANDARD_NAMES)
        if task.tie_rule != "default":
            self.topology = self.topology.with_tie_rule(task.tie_rule)
        if task.tie_rule == "torchaudio" and not self.is_plain_ctc:
            raise InputError("torchaudio's rule is defined only for 'ctc' without skips, wildcard, pins or windows.")
        self.graph = self.topology.graph

    @property
    def is_plain_ctc(self) -> bool:
        task = self.task
        return (
            task.topology == "ctc"
            and task.wildcard_cost == math.inf
            and not (len(task.skip) or len(task.groups) or task.constraints)
        )

    @lazy
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The floor and ceiling that pins and windows give each row."""
        return constraints.state_bounds(self.task, self.graph, self.frame_scores)

    @lazy
    def context(self) -> SearchContext:
        context = uninterrupted(solve.chart, self.spec, self.graph, self.frame_scores, self.bounds[0])
        if not context.magnitude < solve.LARGEST_SUM:
            self._blame_scores()
        if context.low[0] > 0 or (self.task.constraints and (context.low >= self.bounds[1]).any()):
            raise NoPathError(self._too_few_frames(context))
        return context

    def optimum(self, earlier: float | None = None) -> Optimum:
        """`earlier` is the best score under nearly the same options, which usually spares the scouting."""
        try:
            return self._interruptibly(partial(find_optimum, self.context, earlier))
        except DeadEnd as end:
            raise NoPathError(self._dead_end(*end.args)) from None

    def survey(self, score: float) -> Survey:
        """Checkpoints of every cell that could, by the bound, lie on a path of `score` or better."""
        checkpoints = uninterrupted(solve.new_checkpoints, self.context)
        top, _ = self._interruptibly(lambda stop: certify(self.context, checkpoints, whole(self.context), score, stop))
        return Survey(checkpoints, top)

    def alignment(self, path: Path) -> Alignment:
        return _as_alignment(
            self.task, self.topology.names, *uninterrupted(follow, self.graph, self.frame_scores, *path)
        )

    def _interruptibly(self, work: Callable[[np.ndarray], Result]) -> Result:
        return interruptibly(work, self.n_frames * len(self.graph.progress))

    def _blame_scores(self) -> None:
        log_probs = self.task.log_probs
        validation.check_scores(log_probs)
        read = np.unique(self.graph.column[self.graph.column >= 0])
        peaks = log_probs[:, read].max(axis=1, initial=NO_PATH)
        if len(self.frame_scores.wild):
            peaks = np.maximum(peaks, self.frame_scores.wild)
        if peaks.min() == NO_PATH:
            raise NoPathError(self._dead_end(int(peaks.argmin())))
        raise InputError(f"log_probs is too large in size to be summed, at frame {np.abs(peaks).argmax()} above all.")

    def _dead_end(self, frame: int) -> str:
        cause = f"-inf or barred by the {self.task.constraints}" if self.task.constraints else "-inf"
        return f"No path gets past frame {frame}: every way on from there is {cause}."

    def _too_few_frames(self, context: SearchContext) -> str:
        state, needed = int(self.graph.finals.min()), 0
        while state > 0 and context.back[state] < state:
            state, needed = context.back[state], needed + 1
        if state > 0:
            return f"No path of the topology leads from state 0 to state {state}."
        if needed > self.n_frames:
            return f"The transcript needs {needed} frame{'s' * (needed != 1)}, has {self.n_frames}."
        (floor, ceiling), high = self.bounds, np.empty_like(context.low)
        walk_up(context.ahead, ceiling, 0, high)
        row = int(np.argmax(floor >= high) if (floor >= high).any() else self.n_frames)
        due, reached = self.graph.progress[[context.low[row], high[row] - 1]]
        return (
            f"The {self.task.constraints} leave too few frames for the tokens around them: token {due - 1} must begin "
            f"before frame {row}, but token {reached} cannot."
        )


def align_short(task: Task) -> Alignment | None:
    """The optimum of a short, standard task, with less overhead. None if it is another kind, or fails."""
    if len(task.log_probs) > solve.SHORT_FRAMES or task.tie_rule != "default" or isinstance(task.topology, Topology):
        return None
    if task.constraints:
        return None
    search = table.solve_table if len(task.log_probs) <= table.MOST_FRAMES else solve.solve_short
    found = search(_spec(task), _frame_scores(task))
    return _as_alignment(task, STANDARD_NAMES, *found) if found[0] > NO_PATH else None


def _as_alignment(task: Task, names: tuple[str, ...], score: float, steps: np.ndarray, read: np.ndarray) -> Alignment:
    return Alignment(score, steps[0], steps[1], steps[2], steps[3], read, names, len(task.tokens), task.tie_rule)


def _spec(task: Task) -> topologies.TopologySpec:
    family = GENERAL if isinstance(task.topology, Topology) else CHAIN if task.topology == "chain" else CTC
    return topologies.TopologySpec(family, task.blank, task.tokens, task.skip, task.opening, task.groups)


def _frame_scores(task: Task) -> FrameScores:
    return FrameScores(task.log_probs, _wildcard_scores(task), *constraints.frame_tables(task))


def _wildcard_scores(task: Task) -> np.ndarray:
    if task.wildcard_cost == math.inf:
        return _NO_SCORES
    best = np.zeros(len(task.log_probs))
    best_per_frame(task.log_probs, np.zeros(task.log_probs.shape[1]), best)
    return best - task.wildcard_cost
