"""The search, cut at the pins into parts that each have their own small slack.

Every path stands in the same cell after a pinned frame. A part needs nothing of the one before but that cell's score,
so that its sums round, and tie, as those of the whole would. Only the certified sweep waits for that score: one core
scouts the next parts, or traces the last ones back, while the other sweeps.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np

from alignscope.trellis.kernels import solve
from alignscope.trellis.kernels.graph import NO_PATH
from alignscope.trellis.kernels.rows import GENERAL
from alignscope.trellis.kernels.sweep import SPACING, Checkpoints, Part, SearchContext, trace_back
from alignscope.trellis.solver import parallel
from alignscope.trellis.solver.interrupts import uninterrupted
from alignscope.trellis.solver.sleeve import SleeveSearch

_LARGE_CELLS = 500_000  # a part of this size is worth calls of its own
_BATCH_FRAMES = 8192  # and smaller ones go together, about so many frames at a time
_HOPE_SLACK = 0.2  # the share by which a small change of options is expected to add to the mismatch, at most


class Path(NamedTuple):
    arcs: np.ndarray
    states: np.ndarray


class Optimum(NamedTuple):
    path: Path
    score: float
    searched: np.ndarray  # (T + 1, 2), in units


class DeadEnd(Exception):
    """No path gets past the frame that is its argument."""


def whole(context: SearchContext) -> Part:
    return Part(len(context.future) - 1, -1)


def find_optimum(context: SearchContext, earlier: float | None, stop: np.ndarray) -> Optimum:
    """`earlier` is the best score under nearly the same options, which usually spares the scouting."""
    search, batches = _Search(context, stop), _batches(context)
    starts = [None, *(Part(*ends[-1].tolist()) for ends in batches[:-1])]
    scores: list[Future[float]] = [Future() for _ in range(len(batches) + 1)]
    scores[0].set_result(0.0)
    jobs = (starts, batches, scores[:-1], scores[1:])
    if len(batches) == 1:
        search.run(None, batches[0], scores[0], scores[1], earlier)
    elif parallel.CORES == 1 or len(context.future) < _BATCH_FRAMES:
        list(map(search.run, *jobs))
    else:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(search.run, *jobs))
    return Optimum(search.path, scores[-1].result(), search.searched)


def _batches(context: SearchContext) -> list[np.ndarray]:
    """The ends of the parts as rows (row, state), in runs that one call searches."""
    graph, forced, last = context.graph, context.frame_scores.forced, whole(context)
    if not len(forced) or context.layout.family == GENERAL:  # a custom topology may sound a token in many states
        return [np.array([last])]
    rows = np.flatnonzero(forced[:-1] >= 0) + 1
    changes = np.diff(rows // SPACING, prepend=-1, append=-1) != 0
    rows = rows[changes[:-1] | changes[1:]]  # each end is a checkpoint, and there is room for only so many
    units = forced[rows - 1] + 1
    ends = np.r_[np.c_[rows, np.searchsorted(graph.progress, units)], [last]]
    large = np.diff(ends[:, 0], prepend=0) * np.diff(units, prepend=0, append=context.layout.pitch) > _LARGE_CELLS
    cuts = np.flatnonzero(large[1:] | large[:-1] | (np.diff(ends[:, 0] // _BATCH_FRAMES) > 0)) + 1
    return [ends[first:stop] for first, stop in pairwise([0, *cuts.tolist(), len(ends)])]


class _Search:
    def __init__(self, context: SearchContext, stop: np.ndarray) -> None:
        self.context, self.stop = context, stop
        self.path = Path(*(np.empty(len(context.future) - 1, np.int32) for _ in Path._fields))
        self._sleeves, first = SleeveSearch(context, stop), uninterrupted(solve.new_checkpoints, context)
        self.searched, self._first = first.searched, first
        self._spare: SimpleQueue[Checkpoints] = SimpleQueue()

    def run(
        self,
        start: Part | None,
        ends: np.ndarray,
        before: Future[float],
        after: Future[float],
        earlier: float | None = None,
    ) -> None:
        """Search one batch, from the score `before`, and hand its last score on as soon as that is known."""
        context, part, score = self.context, Part(*ends[-1].tolist()), NO_PATH
        try:
            checkpoints = self._first if start is None else self._checkpoints()
            gain = NO_PATH
            if start and len(ends) == 1 and not before.done():
                solve.begin_at(context, checkpoints, start, 0.0)
                gain = solve.scout(context, checkpoints, 0, 0.0, part, self.stop)[1]
            if (base := before.result()) == NO_PATH:
                return
            if start:
                solve.begin_at(context, checkpoints, start, base)
            if len(ends) > 1:
                top, score = solve.search_parts(context, checkpoints, base, ends, self.stop)
            else:
                hope = base + gain if earlier is None else earlier - _HOPE_SLACK * abs(context.future[0] - earlier)
                top, score = self._search_part(checkpoints, base, part, hope - 1e-6 * abs(hope))
        finally:
            after.set_result(score)
        if score == NO_PATH:
            raise DeadEnd(solve.dead_end(context, checkpoints, top, self.stop))
        trace_back(context, checkpoints, top, part, *self.path, self.stop)
        self._spare.put(checkpoints)

    def _search_part(self, checkpoints: Checkpoints, base: float, part: Part, hope: float) -> tuple[int, float]:
        """`hope` is a guess at a score that the best path reaches, or NO_PATH."""
        if found := self._sleeves.run(checkpoints, part):
            return found
        context, score, proven = self.context, NO_PATH, False
        if hope > NO_PATH:
            top, score = parallel.certify(context, checkpoints, part, hope, self.stop)
            proven = score >= hope
        if score == NO_PATH:
            top, score, proven = solve.scout(context, checkpoints, 0, base, part, self.stop)
        return (top, score) if proven else parallel.certify(context, checkpoints, part, score, self.stop)

    def _checkpoints(self) -> Checkpoints:
        try:
            return self._spare.get_nowait()
        except Empty:
            return uninterrupted(solve.new_checkpoints, self.context)._replace(searched=self.searched)
