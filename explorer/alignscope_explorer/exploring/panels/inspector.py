"""Why the selected cell has its score: each transition into it, and what decided between them."""

import math
from typing import Any

from alignscope_explorer.exploring import disagreements
from alignscope_explorer.state.solution import Overlay, Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.arithmetic import Arithmetic, Worked, worked_out
from alignscope_explorer.ui.view import View

NO_CELL = "Click a cell of the trellis to see each way into it. Then the arrow keys move from cell to cell."


def explanation_of(solution: Solution, frame: int, state: int, torchaudio: Overlay | None = None) -> Worked:
    """The winner comes first, as the panel may have room for one row only."""
    recording, why = solution.recording, solution.trellis.explain(frame, state)
    remarks, on_torchaudio = disagreements.remarks(solution, torchaudio, frame, state, why)
    worked = worked_out(why, frame, solution.state_label, recording.label, remarks=remarks).taken_first()
    standing = "" if why.winner is None else _standing(why.loss, solution.alignment.states[frame] == state)

    token = solution.token_of(state)
    word = None if token is None else recording.word_of(token)
    subject = solution.state_label(state) + ("" if word is None else f" of “{recording.words[word]}”")
    heading = f"Frame {frame:,} ({text.clock(frame * recording.frame_seconds)}), state {state:,} ({subject})."
    return worked._replace(heading=heading, outcome=" ".join(filter(None, [worked.outcome, on_torchaudio, standing])))


def _standing(loss: float, is_drawn: bool) -> str:
    """Under torchaudio's rule, the drawn path need not be a best one."""
    if loss <= 1e-9:
        return "The cell is on the best path." if is_drawn else "Another best path goes through it."
    drawn = "The cell is on the drawn path. " if is_drawn else ""
    if math.isnan(loss):
        return f"{drawn}It is far from any good path."
    if math.isinf(loss):
        return "No complete path goes through it."
    return f"{drawn}The best path through it loses {text.number(loss)}."


class Inspector(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner, self._arithmetic = state.runner("Explaining the cell"), Arithmetic()
        self.layout = self._arithmetic.layout
        self.follow("solution", "cell", "overlays")

    def refresh(self) -> None:
        solution, cell, theirs = self.state.solution, self.state.cell, self.state.overlays.get("torchaudio")
        if cell is None:
            self._runner.cancel()
            self._arithmetic.show(Worked(outcome=NO_CELL))
        else:
            self._runner.submit(lambda _: explanation_of(solution, cell[0], cell[1], theirs), self._arithmetic.show)
