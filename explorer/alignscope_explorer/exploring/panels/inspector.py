"""Why the selected cell has its score: each transition into it, and what decided between them."""

import math
from typing import Any

import panel as pn

from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import DECIDED, Note, number
from alignscope_explorer.ui.view import View


def explanation_of(solution: Solution, frame: int, state: int) -> tuple[str, str, list[list[str]], int | None]:
    """A heading, the outcome in words, a row for each transition, and which of them wins."""
    recording, why = solution.recording, solution.trellis.explain(frame, state)
    rows = []
    for index, way in enumerate(why.candidates):
        remarks = [
            remark
            for remark, taken in (("winner", why.winner), ("torchaudio takes this", why.torchaudio))
            if taken == index
        ]
        origin = f"{way.source} ({solution.state_label(way.source)})"
        sums = [number(way.previous), number(way.emission), number(way.cost), number(way.total)]
        rows.append([way.name, origin, recording.label(way.column), *sums, ", ".join(remarks)])

    winner = None if why.winner is None else why.candidates[why.winner]
    outcome = [DECIDED[why.decided_by].format(winner.name if winner else "")]
    if winner and why.torchaudio is not None and (theirs := why.candidates[why.torchaudio]).total < winner.total:
        outcome.append(
            f"torchaudio’s rule takes “{theirs.name}”, which is worse by {number(winner.total - theirs.total)}."
        )
    if solution.alignment.states[frame] == state:
        outcome.append("The cell is on the best path.")
    elif winner and math.isnan(why.loss):
        outcome.append("It is far from any good path.")
    elif winner and math.isinf(why.loss):
        outcome.append("No complete path goes through it.")
    elif winner:
        outcome.append(
            f"The best path through it loses {number(why.loss)}."
            if why.loss > 1e-9
            else "Another best path goes through it."
        )

    token = solution.token_of(state)
    word = None if token is None else recording.word_of(token)
    subject = solution.state_label(state) + ("" if word is None else f" of “{recording.words[word]}”")
    heading = f"Frame {frame:,} ({text.clock(frame * recording.frame_seconds)}), state {state:,} ({subject})."
    return heading, " ".join(outcome), rows, why.winner if winner else None


class Inspector(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Explaining the cell")
        self._outcome = Note()
        header = ["transition", "from state", "reads", "score there", "+ emission", "− cost", "= total", ""]
        self._table = Table(header=header, numeric=[3, 4, 5, 6])
        self.layout = pn.Column(self._outcome, self._table, sizing_mode="stretch_width")
        self.follow("solution", "cell")

    def refresh(self) -> None:
        solution, cell = self.state.solution, self.state.cell
        if cell is None:
            self._runner.cancel()
            self._show(
                (
                    "",
                    "Click a cell of the trellis to see each way into it. Then the arrow keys move from cell to cell.",
                    [],
                    None,
                )
            )
        else:
            self._runner.submit(lambda _: explanation_of(solution, *cell), self._show)

    def _show(self, explanation: tuple[str, str, list[list[str]], int | None]) -> None:
        heading, outcome, rows, winner = explanation
        self._outcome.say(outcome, lead=heading)
        self._table.param.update(rows=rows, selected=winner)
