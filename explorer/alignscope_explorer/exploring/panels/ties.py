"""How many best paths there are, and a census of the ties."""

from typing import Any

import panel as pn

import alignscope as als
from alignscope.errors import LimitError
from alignscope.progress import Progress
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table, small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View

UNASKED_CELLS = 20_000_000
"""The census visits every cell of the band. For more than this it waits to be asked."""


def summary_of(solution: Solution) -> tuple[str, str]:
    try:
        paths, (frames, faulty) = solution.trellis.count_best_paths(), solution.path_ties
    except LimitError:
        return "There are too many best paths to count.", "Round less, or cut out a window."
    lead = "The best path is unique." if paths == 1 else f"There are {text.count(paths, 'best path')}."
    if solution.settings.tie_rule == "torchaudio":
        if gap := _shortfall(solution):
            worse = f"It follows a copy of torchaudio’s rule, and is worse by {text.number(gap, 4)}."
            return "The drawn path is not a best path.", f"{worse} {lead}"
        return lead, "The drawn path follows a copy of torchaudio’s rule, and here that finds the best score."
    if paths == 1:
        return lead, "No other path has its score. Rounding the scores provokes ties."
    passed = text.count(len(frames), "tie cell")
    rule = f"The tie rule “{solution.settings.tie_rule}” chose this one, which passes {passed}"
    fault = f"; torchaudio’s rule takes a worse transition in {faulty.sum():,} of them." if faulty.any() else "."
    return lead, rule + fault


def _shortfall(solution: Solution) -> float:
    """How far the drawn path is below the optimum. Only torchaudio's rule can miss it."""
    if solution.settings.tie_rule != "torchaudio":
        return 0.0
    return als.compare(solution.trellis.with_options(tie_rule="default").best, solution.alignment).gap


def census_of(solution: Solution, progress: Progress) -> list[list[str]]:
    census = solution.trellis.census(progress=progress)
    return [
        ["in the band", *(f"{count:,}" for count in (census.cells, census.ties, census.faulty))],
        [
            "on a best path, not the drawn one" if _shortfall(solution) else "on the best path",
            *(f"{count:,}" for count in (len(solution.log_probs), census.ties_on_path, census.faulty_on_path)),
        ],
    ]


class Ties(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._counter = state.runner("Counting best paths", rest=REST_SECONDS)
        self._census = state.runner("Taking the census", rest=REST_SECONDS)
        self._counted: Solution | None = None
        self._summary = Note()
        self._table = Table(
            header=["", "cells", "ties", "ties that torchaudio’s rule gets wrong"], numeric=[1, 2, 3], max_width=720
        )
        self._ask = small_button("Take a census of the whole band", self._take_census)
        self.layout = pn.Column(self._summary, self._table, self._ask, sizing_mode="stretch_width")
        self.follow("solution")

    def refresh(self) -> None:
        solution = self.state.solution
        if solution is self._counted:
            return
        self._counted, self._table.rows = solution, []
        self._summary.say("Counting…")
        self._counter.submit(
            lambda _: summary_of(solution), lambda summary: self._summary.say(summary[1], lead=summary[0])
        )
        self._ask.visible = len(solution.log_probs) * solution.trellis.topology.n_states > UNASKED_CELLS
        if self._ask.visible:
            self._census.cancel()
        else:
            self._take_census()

    def _take_census(self) -> None:
        solution = self.state.solution
        self._census.submit(
            lambda progress: census_of(solution, progress), lambda rows: self._table.param.update(rows=rows)
        )
