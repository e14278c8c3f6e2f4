"""Ties: how many best paths there are, where they run, and how often transitions tie across the band."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from alignscope.errors import LimitError
from alignscope.trellis.kernels.forward_backward import Strip
from alignscope.trellis.kernels.ties import FAULTY, TIED, judge_cells, winning_arcs
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.parts import Optimum
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.solver.regions import Forward, Region

MAX_TIED_ARCS = 5_000_000
"""The most transitions on best paths, beyond one per frame, that are listed."""


@dataclass(frozen=True)
class Census:
    """Counts over the full band. A faulty cell is a tie in which torchaudio's rule takes a worse transition."""

    cells: int
    ties: int
    faulty: int
    ties_on_path: int
    faulty_on_path: int


def judge(problem: Problem, strip: Strip) -> tuple[np.ndarray, np.ndarray]:
    """Fill a forward strip from its first row. Returns each cell's winning source and its verdict."""
    return judge_cells(problem.graph, problem.frame_scores, strip, problem.task.topology == "ctc")


def _verdicts(problem: Problem, region: Region) -> Iterator[tuple[Strip, np.ndarray]]:
    for strip, (_, verdicts) in regions.forward_pieces(region, lambda strip: judge(problem, strip)):
        yield strip, verdicts


def path_verdicts(problem: Problem, best: Optimum, tube: Region) -> np.ndarray:
    """The verdict on the best path's cell in each frame."""
    found = []
    for strip, verdicts in _verdicts(problem, tube):
        states = best.path.states[strip.row : strip.row + len(strip.low) - 1]
        found.append(verdicts[strip.offset[1:-1] + states - strip.low[1:]])
    return np.concatenate(found)


def census(problem: Problem, on_path: np.ndarray, progress: Callable[[float], None] | None) -> Census:
    counts = np.zeros(3, np.int64)
    for strip, verdicts in _verdicts(problem, regions.band(problem)):
        counts += [np.count_nonzero(cells) for cells in (verdicts, verdicts >= TIED, verdicts == FAULTY)]
        if progress:
            progress((strip.row + len(strip.low)) / (problem.n_frames + 1))
    cells, ties, faulty = counts.tolist()
    return Census(cells, ties, faulty, int((on_path >= TIED).sum()), int((on_path == FAULTY).sum()))


def best_arcs(problem: Problem, tube: Region) -> tuple[np.ndarray, np.ndarray]:
    """The frames and arcs of all best paths, in order of time."""
    forward, n_frames = Forward(problem, tube, summing=False), problem.n_frames
    reached = np.full((2, problem.topology.n_states), -1)
    reached[n_frames & 1, problem.graph.finals[forward.finals == forward.total]] = n_frames
    found, used = np.empty((n_frames + MAX_TIED_ARCS, 2), np.int32), 0
    for strip in reversed(forward):
        count = winning_arcs(problem.graph, problem.frame_scores, strip, reached, found[used:])
        if count < 0:
            raise LimitError(f"The best paths take more than {MAX_TIED_ARCS:,} tied transitions. Count on a window.")
        used += count
    frames, arcs = found[:used][::-1].T.copy()
    return frames, arcs


def count_paths(problem: Problem, frames: np.ndarray, arcs: np.ndarray) -> int:
    """The exact number of paths along `best_arcs`."""
    # All paths meet in a frame with one arc, so the count is a product over the stretches between such frames.
    forked = np.bincount(frames, minlength=1)[frames] > 1
    steps = (frames, problem.graph.source[arcs], problem.topology.targets[arcs])
    factors, current = [], -2
    before: dict[int, int] = {}
    ways: dict[int, int] = {}
    for frame, source, target in zip(*(field[forked].tolist() for field in steps), strict=True):
        if frame > current + 1:
            factors.append(sum(ways.values()) or 1)
            ways = {source: 1}
        if frame > current:
            before, ways, current = ways, defaultdict(int), frame
        ways[target] += before[source]
    return math.prod(factors) * (sum(ways.values()) or 1)
