"""`Trellis`: one alignment problem, and every question about it."""

import math
from collections.abc import Callable
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from alignscope.errors import InputError
from alignscope.lazy import lazy
from alignscope.trellis import validation
from alignscope.trellis.align import chosen_path
from alignscope.trellis.alignment import Alignment
from alignscope.trellis.analysis import breakpoints, cells, nbest, ties
from alignscope.trellis.analysis.breakpoints import Variation
from alignscope.trellis.analysis.cells import Cells, Explanation, Range, Survey
from alignscope.trellis.analysis.posteriors import Posteriors
from alignscope.trellis.kernels.forward_backward import Strip, searched_states
from alignscope.trellis.kernels.pooling import Canvas, draw_emissions, draw_strip
from alignscope.trellis.kernels.ties import FAULTY, TIED
from alignscope.trellis.options import Options, listed_pins, make_task
from alignscope.trellis.solver import regions
from alignscope.trellis.solver.parts import Optimum
from alignscope.trellis.solver.problem import Problem
from alignscope.trellis.solver.regions import Forward, Region

Progress = Callable[[float], None] | None

LAYERS = ("emission", "forward", "loss", "posterior")
_SMALL_CELLS = 2_000_000  # in a band of this size every cell is worked out
_SURVEY_MARGIN, _LOSS_MARGIN = 400.0, 100.0
_MAX_LOSS_CELLS = 600_000_000


class Trellis:
    """The trellis of `align`'s arguments. Answers are computed when first asked for, and kept.

    A cell (frame, state) is where a path stands after that frame. Ranges are half-open. The scores are not copied,
    so leave them unchanged while the trellis is in use.
    """

    def __init__(self, log_probs: ArrayLike, tokens: ArrayLike, **options: Unpack[Options]) -> None:
        task = make_task(log_probs, tokens, **options)
        self._problem = Problem(task)
        self.log_probs, self.tokens, self.topology = task.log_probs, task.tokens, self._problem.topology
        self.options: Options = {**options, "pins": listed_pins(task.pins)}
        self._earlier: float | None = None
        self._surveys: dict[float, Survey] = {}

    def __repr__(self) -> str:
        return f"Trellis({len(self.log_probs)} frames, {len(self.tokens)} tokens, {self.topology})"

    def with_options(self, **options: Unpack[Options]) -> "Trellis":
        """The same scores and tokens, with these options changed. What this trellis has found speeds up the search."""
        other = Trellis(self.log_probs, self.tokens, **(self.options | options))
        if "_optimum" in vars(self):
            other._earlier = self._optimum.score
        return other

    def cut(self, frames: Range) -> tuple["Trellis", int]:
        """These frames with the tokens that the best path puts there, and the index of the first of them."""
        frames = validation.as_range(frames, len(self.log_probs), "frames")
        path, progress = self.best, self.topology.progress
        start = int(progress[path.states[frames[0] - 1]]) if frames[0] else 0
        start -= int(
            start > 0 and path.ends[start - 1] > frames[0] and (path.positions[slice(*frames)] == start - 1).any()
        )
        stop = int(progress[path.states[frames[1] - 1]])
        options = breakpoints.cut_options(self._problem.task, self.options, frames, start, stop)
        return Trellis(self.log_probs[slice(*frames)], self.tokens[start:stop], **options), start

    @lazy
    def best(self) -> Alignment:
        """What `align` returns."""
        return self._problem.alignment(chosen_path(self._problem, self._optimum.path))

    @property
    def band(self) -> tuple[np.ndarray, np.ndarray]:
        """For each frame, the range of states in which a complete path can stand."""
        return self._band.low[1:], self._band.high[1:]

    @lazy
    def corridor(self) -> tuple[np.ndarray, np.ndarray]:
        """For each frame, the range of states that the search had to compute."""
        searched = Region(0, *searched_states(self._problem.context, self._optimum.searched)).within(self._band)
        return searched.low[1:], searched.high[1:]

    def n_best(self, n: int, frames: Range | None = None, groups: ArrayLike | None = None) -> list[Alignment]:
        return nbest.rank(self._problem, self._optimum, n, frames, groups)

    def posteriors(self) -> Posteriors:
        return self._posteriors

    def picture(self, layer: str, frames: Range, states: Range, shape: tuple[int, int]) -> np.ndarray:
        """A layer of the window as (states, frames) pixels, at most `shape`. Each pixel takes its best cell.

        "emission" is what the state reads, "forward" the best score into the cell, "loss" how far the best path
        through it is below the optimum, and "posterior" its probability. NaN is outside the band or far off the path.
        """
        if layer not in LAYERS:
            raise InputError(f"layer must be one of {', '.join(LAYERS)}, not {layer!r}.")
        frames, states = self._window(frames, states)
        size = (max(min(shape[0], states[1] - states[0]), 1), max(min(shape[1], frames[1] - frames[0]), 1))
        canvas = Canvas(np.full(size, np.nan, np.float32), *frames, *states)
        if layer == "emission":
            draw_emissions(
                canvas, self._problem.frame_scores, self.topology.columns, self.topology.sounding, *self.band
            )
        elif layer == "forward":
            self._survey(_SURVEY_MARGIN).draw(canvas)
        else:
            for strip in self._gains if layer == "loss" else [self._posteriors.cells]:
                draw_strip(canvas, strip)
        return np.abs(canvas.pixels) if layer == "loss" else canvas.pixels

    def cells(self, frames: Range, states: Range) -> Cells:
        return self._survey(_SURVEY_MARGIN).cells(*self._window(frames, states))

    def explain(self, frame: int, state: int) -> Explanation:
        """Each transition into a cell with its arithmetic, as the full band has it."""
        frame, state = validation.as_integer(frame, "frame"), validation.as_integer(state, "state")
        self._window((frame, frame + 1), (state, state + 1))
        margin = _SURVEY_MARGIN
        candidates = self._survey(margin).candidates(frame, state)
        if not self.band[0][frame] <= state < self.band[1][frame]:
            return Explanation(candidates, None, "unreachable", None, math.inf)
        while any(math.isnan(candidate.previous) for candidate in candidates):
            margin = 16 * margin if margin < 1e5 else math.inf
            candidates = self._survey(margin).candidates(frame, state)
        loss = float(self.picture("loss", (frame, frame + 1), (state, state + 1), (1, 1))[0, 0])
        return cells.explain(candidates, self._problem.is_plain_ctc, loss)

    def path_ties(self) -> tuple[np.ndarray, np.ndarray]:
        """The frames in which the optimum passes a tie cell, and whether each is one that torchaudio gets wrong."""
        frames = np.flatnonzero(self._path_verdicts >= TIED)
        return frames, self._path_verdicts[frames] == FAULTY

    def best_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The frames and states of the cells that lie on any best path."""
        frames, arcs = self._best_arcs
        n_states = self.topology.n_states
        return np.divmod(np.unique(frames.astype(np.int64) * n_states + self.topology.targets[arcs]), n_states)

    def count_best_paths(self) -> int:
        """The exact number of paths whose float64 scores tie with the optimum."""
        return ties.count_paths(self._problem, *self._best_arcs)

    def census(self, progress: Progress = None) -> ties.Census:
        """Cells and ties over the full band."""
        return ties.census(self._problem, self._path_verdicts, progress)

    def flip_cost(self, tokens: int | Range) -> float | None:
        """The price below which a token's skip, or the group skip of (start, stop), is on the best path.

        None if it is not taken even when free; inf if there is no path without it.
        """
        task = self._problem.task
        if np.ndim(tokens):
            variation = breakpoints.vary_one_group(task, *validation.as_range(tokens, len(self.tokens), "tokens"))
        else:
            token = validation.as_integer(tokens, "token")
            variation = breakpoints.vary(
                task, "skip_cost", *validation.as_range((token, token + 1), len(self.tokens), "token")
            )
        return breakpoints.flip_cost(self._problem_at(variation))

    def breakpoints(
        self,
        parameter: str | Variation = "skip_cost",
        *,
        tokens: Range | None = None,
        between: tuple[float, float] = (0.0, math.inf),
        limit: int | None = None,
        progress: Progress = None,
    ) -> list[float]:
        """The values of a price at which the best path changes, in rising order. Each takes two alignments.

        Args:
            parameter: "skip_cost", "group_cost", "wildcard_cost", or a function from the price to the options that
                it changes, linearly.
            tokens: Change the skips of these tokens only.
            limit: Stop after so many; the highest are found first.
        """
        if isinstance(parameter, str):
            chosen = (
                (0, len(self.tokens)) if tokens is None else validation.as_range(tokens, len(self.tokens), "tokens")
            )
            parameter = breakpoints.vary(self._problem.task, parameter, *chosen)
        return breakpoints.find_breakpoints(self._problem_at(parameter), between, limit, progress)

    def _problem_at(self, variation: Variation) -> Callable[[float], Problem]:
        return lambda cost: self.with_options(**(variation(cost) | {"tie_rule": "default"}))._problem

    def _window(self, frames: Range, states: Range) -> tuple[Range, Range]:
        return validation.as_range(frames, len(self.log_probs), "frames"), validation.as_range(
            states, self.topology.n_states, "states"
        )

    def _survey(self, margin: float) -> Survey:
        margin = self._unless_small(margin)
        if margin not in self._surveys:
            self._surveys[margin] = Survey(self._problem, self._band, self._optimum.score, margin)
        return self._surveys[margin]

    def _unless_small(self, margin: float) -> float:
        return math.inf if self._band.cells <= _SMALL_CELLS else margin

    @lazy
    def _optimum(self) -> Optimum:
        return self._problem.optimum(self._earlier)

    @lazy
    def _band(self) -> Region:
        return regions.band(self._problem)

    @lazy
    def _best_tube(self) -> Region:
        return regions.tube(self._problem, self._optimum.score, 0.0)

    @lazy
    def _best_arcs(self) -> tuple[np.ndarray, np.ndarray]:
        return ties.best_arcs(self._problem, self._best_tube)

    @lazy
    def _path_verdicts(self) -> np.ndarray:
        return ties.path_verdicts(self._problem, self._optimum, self._best_tube)

    @lazy
    def _posteriors(self) -> Posteriors:
        return Posteriors(self._problem, self._optimum.score)

    @lazy
    def _gains(self) -> list[Strip]:
        """Minus the loss, so that the best cell is the largest."""
        best, margin = self._optimum.score, self._unless_small(_LOSS_MARGIN)
        tube, strips = regions.tube(self._problem, best, margin), []
        validation.check_limit(tube.cells, _MAX_LOSS_CELLS, "cells that hold a near-best path")
        for forward, backward in Forward(self._problem, tube, summing=False).with_backward():
            gains = forward.values + backward.values - best
            gains[gains > -1e-12 * abs(best)] = 0.0
            gains[gains < -margin] = np.nan
            strips.append(forward._replace(values=gains.astype(np.float32)))
        return strips
