"""True forward scores, winners and ties for any window of cells, computed again from checkpoints."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alignscope.trellis import validation
from alignscope.trellis.analysis import ties
from alignscope.trellis.kernels.forward_backward import Strip, read_checkpoint, searched_states
from alignscope.trellis.kernels.graph import NO_PATH, emission_of
from alignscope.trellis.kernels.pooling import Canvas, draw_strip
from alignscope.trellis.kernels.sweep import ROW
from alignscope.trellis.kernels.ties import FAULTY, TIED
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.solver.regions import Region

MAX_WINDOW_CELLS = 8_000_000
_DRAWN_CELLS = 4_000_000  # past this, a picture is drawn from the checkpoints alone

Range = tuple[int, int]


@dataclass(frozen=True)
class Cells:
    """A window of cells; each array is (frames, states).

    Attributes:
        forward: The best score of a path into the cell; NaN outside the band and far off the best path.
        source: The state that the winning transition comes from, or -1.
        tied: Two or more transitions share the best score.
        faulty: They are ctc's two advances, and torchaudio's rule takes the worse choice of staying.
    """

    forward: np.ndarray
    source: np.ndarray
    tied: np.ndarray
    faulty: np.ndarray


class Candidate(NamedTuple):
    """One transition into a cell: total = previous - cost + emission."""

    name: str
    source: int
    previous: float
    column: int
    emission: float
    cost: float
    total: float


@dataclass(frozen=True)
class Explanation:
    """Why a cell has its score.

    Attributes:
        candidates: Each transition into the cell, in tie order.
        winner: Its index; None if no complete path can reach the cell.
        decided_by: "score", "tie rule", "only way" or "unreachable".
        torchaudio: The index of the transition that torchaudio's rule takes; None unless the topology is plain ctc.
        loss: How far the best path through the cell is below the optimum; NaN if it is very far.
    """

    candidates: list[Candidate]
    winner: int | None
    decided_by: str
    torchaudio: int | None
    loss: float


class Survey:
    """Checkpoints under which every cell whose bound is within `margin` of the optimum has its true score."""

    def __init__(self, problem: Problem, band: Region, best: float, margin: float) -> None:
        self.problem, self.margin, self._level, self._band = problem, margin, best - margin, band
        self._checkpoints, top = problem.survey(self._level)
        self._rows = self._checkpoints.marks[: top + 1, ROW]
        searched = Region(0, *searched_states(problem.context, self._checkpoints.searched))
        self._region = band if margin == math.inf else searched.within(band)

    def cells(self, frames: Range, states: Range) -> Cells:
        shape = (frames[1] - frames[0], states[1] - states[0])
        validation.check_limit(shape[0] * shape[1], MAX_WINDOW_CELLS, "cells in one window")
        forward, source, verdict = np.full(shape, np.nan), np.full(shape, -1, np.int32), np.zeros(shape, np.uint8)
        wanted = np.arange(*states)
        for strip, sources, verdicts in self._strips(frames, states):
            rows = np.arange(max(frames[0] - strip.row, 0) + 1, len(strip.low))
            row, state = np.nonzero((wanted >= strip.low[rows, None]) & (wanted < strip.high[rows, None]))
            place = strip.offset[rows[row]] + wanted[state] - strip.low[rows[row]]
            known = ~np.isnan(strip.values[place])
            cell, place = (strip.row + rows[row[known]] - 1 - frames[0], state[known]), place[known]
            forward[cell], source[cell], verdict[cell] = strip.values[place], sources[place], verdicts[place]
        return Cells(forward, source, verdict >= TIED, verdict == FAULTY)

    def draw(self, canvas: Canvas) -> None:
        frames, states = (canvas.first_frame, canvas.stop_frame), (canvas.first_state, canvas.stop_state)
        seen = self._region.rows(frames[0] + 1, frames[1])
        if (np.minimum(seen.high, states[1]) - np.maximum(seen.low, states[0])).clip(0).sum() <= _DRAWN_CELLS:
            for strip, _, _ in self._strips(frames, states):
                draw_strip(canvas, strip)
            return
        width = canvas.pixels.shape[1]
        first_frames = frames[0] - (-np.arange(width) * (frames[1] - frames[0]) // width)
        marks = np.searchsorted(self._rows, first_frames + 1)
        for mark, first, count in zip(*np.unique(marks, return_index=True, return_counts=True), strict=True):
            row = int(self._rows[mark])
            strip = self._from_checkpoint(int(mark), self._region.rows(row, row))
            column = np.full((len(canvas.pixels), 1), np.nan, np.float32)
            draw_strip(Canvas(column, row - 1, row, *states), self._blank_inexact(strip))
            canvas.pixels[:, first : first + count] = column

    def candidates(self, frame: int, state: int) -> list[Candidate]:
        """The transitions into a cell; `previous` is NaN where this survey does not know it."""
        problem, graph = self.problem, self.problem.graph
        arcs = range(graph.first[state], graph.first[state + 1])
        sources = graph.source[arcs.start : arcs.stop]
        low, high = int(sources.min(initial=state)), int(sources.max(initial=state)) + 1
        before = np.where(np.arange(low, high) == 0, 0.0, NO_PATH)
        if frame:
            before = self.cells((frame - 1, frame), (low, high)).forward[0]
            before[max(self._band.high[frame] - low, 0) :] = NO_PATH
        if self.margin == math.inf:
            before[np.isnan(before)] = NO_PATH
        found = []
        for arc, source in zip(arcs, sources.tolist(), strict=True):
            name, column, cost = problem.topology.names[graph.kind[arc]], int(graph.column[arc]), float(graph.cost[arc])
            previous, emission = float(before[source - low]), emission_of(graph, problem.frame_scores, arc, frame)
            found.append(Candidate(name, source, previous, column, emission, cost, previous - cost + emission))
        return found

    def _strips(self, frames: Range, states: Range) -> Iterator[tuple[Strip, np.ndarray, np.ndarray]]:
        """From each checkpoint to the next, the cone behind the window."""
        problem = self.problem
        ceiling = int(np.searchsorted(problem.graph.progress, problem.graph.progress[states[1] - 1], "right"))
        for mark in range(np.searchsorted(self._rows, frames[0], "right") - 1, np.searchsorted(self._rows, frames[1])):
            first, last = int(self._rows[mark]), min(int(self._rows[mark + 1]), frames[1])
            low = regions.cone(problem, first, 0, last, states[0]).low
            region = Region(first, low, np.full(len(low), ceiling, np.int32)).within(self._region)
            strip = self._from_checkpoint(mark, region)
            sources, verdicts = ties.judge(problem, strip)
            yield self._blank_inexact(strip), sources, verdicts

    def _from_checkpoint(self, mark: int, region: Region) -> Strip:
        strip = region.empty_strip()
        read_checkpoint(self.problem.context, self._checkpoints, mark, strip)
        return strip

    def _blank_inexact(self, strip: Strip) -> Strip:
        """A score below the floor may have lost its best way in."""
        floors = self._level - self.problem.context.future[strip.row : strip.row + len(strip.low)]
        strip.values[strip.values < np.repeat(floors, strip.high - strip.low)] = np.nan
        return strip


def explain(candidates: list[Candidate], plain_ctc: bool, loss: float) -> Explanation:
    totals = [candidate.total for candidate in candidates]
    best = max(totals, default=NO_PATH)
    if best == NO_PATH:
        return Explanation(candidates, None, "unreachable", None, math.inf)
    alone = sum(total > NO_PATH for total in totals) == 1
    decided_by = "only way" if alone else "tie rule" if totals.count(best) > 1 else "score"
    faulty_choice = None
    if plain_ctc:
        stay = [candidate.name for candidate in candidates].index("stay")
        faulty_choice = totals.index(best) if totals.count(best) == 1 else stay
    return Explanation(candidates, totals.index(best), decided_by, faulty_choice, loss)
