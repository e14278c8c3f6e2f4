"""A checked task in the kernels' terms, and the exact search over it."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from alignscope.errors import InputError, NoPathError
from alignscope.lazy import lazy
from alignscope.trellis import validation
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.kernels import solve, topologies
from alignscope.trellis.kernels.graph import NO_PATH, STANDARD_NAMES, FrameScores, best_per_frame, follow
from alignscope.trellis.kernels.rows import CHAIN, CTC, GENERAL
from alignscope.trellis.kernels.sweep import Checkpoints, SearchContext, trace_back
from alignscope.trellis.options import Task, pinned_frames
from alignscope.trellis.solver.parallel import certify
from alignscope.trellis.topology import Topology

Result = TypeVar("Result")

_INTERRUPTIBLE_CELLS = 2_000_000_000  # a full band of this size takes about half a second
_SHORT_FRAMES = 5000
_HOPE_SLACK = 0.2  # the share by which a small change of options is expected to add to the mismatch, at most
_NO_SCORES, _NO_FRAMES, _NO_WINDOWS = np.empty(0), np.empty(0, np.int32), np.empty((0, 2), np.int32)


class Survey(NamedTuple):
    """The rows that a finished sweep kept: marks 0 to `top`."""

    stack: Checkpoints
    top: int


class Path(NamedTuple):
    arcs: np.ndarray
    states: np.ndarray


class Optimum(NamedTuple):
    path: Path
    score: float
    searched: np.ndarray  # (T + 1, 2), in units


class Problem:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.n_frames = len(task.log_probs)
        self.recipe, self.evidence = _recipe(task), _evidence(task)
        if isinstance(task.topology, Topology):
            self.topology = task.topology
        else:
            self.topology = Topology.from_graph(topologies.describe(self.recipe), STANDARD_NAMES)
        if task.tie_rule != "default":
            self.topology = self.topology.with_tie_rule(task.tie_rule)
        if task.tie_rule == "torchaudio" and not self.is_plain_ctc:
            raise InputError("torchaudio's rule is defined only for 'ctc' without skips, wildcard or pins.")
        self.graph = self.topology.graph

    @property
    def is_plain_ctc(self) -> bool:
        task = self.task
        return (
            task.topology == "ctc"
            and task.wildcard_cost == math.inf
            and not (len(task.skip) or len(task.groups) or task.pins)
        )

    @lazy
    def course(self) -> SearchContext:
        course = solve.chart(self.recipe, self.graph, self.evidence)
        if not course.magnitude < solve.LARGEST_SUM:
            self._blame_scores()
        if course.low[0] > 0:
            raise NoPathError(self._too_few_frames(course))
        return course

    def optimum(self, earlier: float | None = None) -> Optimum:
        """`earlier` is the best score under nearly the same options, which usually spares the scouting."""
        course = self.course

        def work(stop: np.ndarray) -> Optimum:
            stack = solve.new_stack(course)
            score, proven = NO_PATH, False
            if earlier is not None:
                hope = earlier - _HOPE_SLACK * abs(course.future[0] - earlier)
                top, score = certify(course, stack, hope, stop)
                proven = score >= hope
            if score == NO_PATH:
                top, score, proven = solve.scout(course, stack, stop)
            if not proven:
                top, score = certify(course, stack, score, stop)
            if score == NO_PATH:
                raise NoPathError(self._dead_end(solve.dead_end(course, stack, top, stop)))
            path = Path(np.empty(self.n_frames, np.int32), np.empty(self.n_frames, np.int32))
            trace_back(course, stack, top, *path, stop)
            return Optimum(path, score, stack.searched)

        return self._interruptibly(work)

    def survey(self, score: float) -> Survey:
        """Checkpoints of every cell that could, by the bound, lie on a path of `score` or better."""
        stack = solve.new_stack(self.course)
        top, _ = self._interruptibly(lambda stop: certify(self.course, stack, score, stop))
        return Survey(stack, top)

    def alignment(self, path: Path) -> Alignment:
        return _as_alignment(self.task, self.topology.names, *follow(self.graph, self.evidence, *path))

    def _interruptibly(self, work: Callable[[np.ndarray], Result]) -> Result:
        """Compiled code cannot hear Ctrl-C, so a long search runs beside a thread that can, and that stops it."""
        stop = np.zeros(1, bool)
        if self.n_frames * len(self.graph.progress) < _INTERRUPTIBLE_CELLS:
            return work(stop)
        with ThreadPoolExecutor(1) as pool:
            try:
                return pool.submit(work, stop).result()
            finally:
                stop[0] = True

    def _blame_scores(self) -> None:
        log_probs = self.task.log_probs
        validation.check_scores(log_probs)
        read = np.unique(self.graph.column[self.graph.column >= 0])
        peaks = log_probs[:, read].max(axis=1, initial=NO_PATH)
        if len(self.evidence.wild):
            peaks = np.maximum(peaks, self.evidence.wild)
        if peaks.min() == NO_PATH:
            raise NoPathError(self._dead_end(int(peaks.argmin())))
        raise InputError(f"log_probs is too large in size to be summed, at frame {np.abs(peaks).argmax()} above all.")

    def _dead_end(self, frame: int) -> str:
        cause = "-inf or barred by a pin" if self.task.pins else "-inf"
        return f"No path gets past frame {frame}: every way on from there is {cause}."

    def _too_few_frames(self, course: SearchContext) -> str:
        state, needed = int(self.graph.finals.min()), 0
        while state > 0 and course.back[state] < state:
            state, needed = course.back[state], needed + 1
        if state > 0:
            return f"No path of the topology leads from state 0 to state {state}."
        if needed > self.n_frames:
            return f"The transcript needs {needed} frame{'s' * (needed != 1)}, has {self.n_frames}."
        return "The pins leave too few frames for the tokens around them."


def align_short(task: Task) -> Alignment | None:
    """The optimum of a short, standard task, with less overhead. None if it is another kind, or fails."""
    if len(task.log_probs) > _SHORT_FRAMES or task.tie_rule != "default" or isinstance(task.topology, Topology):
        return None
    found = solve.solve_short(_recipe(task), _evidence(task))
    return _as_alignment(task, STANDARD_NAMES, *found) if found[0] > NO_PATH else None


def _as_alignment(task: Task, names: tuple[str, ...], score: float, steps: np.ndarray, read: np.ndarray) -> Alignment:
    return Alignment(score, steps[0], steps[1], steps[2], steps[3], read, names, len(task.tokens), task.tie_rule)


def _recipe(task: Task) -> topologies.TopologySpec:
    family = GENERAL if isinstance(task.topology, Topology) else CHAIN if task.topology == "chain" else CTC
    return topologies.TopologySpec(family, task.blank, task.tokens, task.skip, task.opening, task.groups)


def _evidence(task: Task) -> FrameScores:
    return FrameScores(task.log_probs, _wildcard_scores(task), *_pin_tables(task))


def _wildcard_scores(task: Task) -> np.ndarray:
    if task.wildcard_cost == math.inf:
        return _NO_SCORES
    best = np.zeros(len(task.log_probs))
    best_per_frame(task.log_probs, np.zeros(task.log_probs.shape[1]), best)
    return best - task.wildcard_cost


def _pin_tables(task: Task) -> tuple[np.ndarray, np.ndarray]:
    if not task.pins:
        return _NO_FRAMES, _NO_WINDOWS
    n_frames = len(task.log_probs)
    forced = np.full(n_frames, -1, np.int32)
    frames, tokens = zip(*pinned_frames(task.pins), strict=True)
    forced[list(frames)] = tokens
    allowed = np.tile(np.array([0, n_frames], np.int32), (len(task.tokens), 1))
    allowed[[pin.token for pin in task.pins]] = [(pin.start or 0, pin.end or n_frames) for pin in task.pins]
    return forced, allowed
