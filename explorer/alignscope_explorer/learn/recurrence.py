"""The recurrence worked out cell by cell, as on a blackboard.

`Trellis` always holds the true scores. Under torchaudio's rule a wrong choice changes every total after it, and
that is what a lesson must show.
"""

import math
from dataclasses import dataclass
from typing import Any

import alignscope as als
from alignscope.trellis.analysis.cells import Candidate, Explanation, explain
from alignscope_explorer.learn.decimals import in_units
from alignscope_explorer.learn.editing import is_plain_ctc
from alignscope_explorer.state.recording import SmallExample


@dataclass(frozen=True)
class Cell:
    why: Explanation
    choice: int | None  # the way that the example's tie rule takes; None if no path reaches the cell

    @property
    def ways(self) -> list[Candidate]:
        return self.why.candidates

    @property
    def taken(self) -> Candidate | None:
        return None if self.choice is None else self.ways[self.choice]

    @property
    def faulty(self) -> bool:
        """Whether torchaudio's rule takes a worse way than the best."""
        best, theirs = self.why.winner, self.why.torchaudio
        return best is not None and theirs is not None and self.ways[theirs].total < self.ways[best].total


def work_out(example: SmallExample, trellis: "als.Trellis") -> dict[tuple[int, int], Cell]:
    """Each cell of the band, by (frame, state). `trellis` is in units, as `trellis_of` makes it."""
    cells, totals, scale = {}, {0: 0.0}, in_units(example)[1]
    for frame, (scores, low, high) in enumerate(zip(trellis.log_probs.tolist(), *trellis.band, strict=True)):
        before, totals = totals, {}
        for state in range(low, high):
            ways, sums = [], []
            arcs: list[Any] = trellis.topology.arcs_into(state)
            for name, source, _, column, cost, _ in arcs:
                previous, score = before.get(source, -math.inf), scores[column]
                sums.append(total := previous - cost + score)
                ways.append(
                    Candidate(name, source, previous / scale, column, score / scale, cost / scale, total / scale)
                )
            why = explain(ways, is_plain_ctc(example), math.nan)
            choice = why.torchaudio if example.tie_rule == "torchaudio" else why.winner
            cells[frame, state] = Cell(why, choice)
            if choice is not None:
                totals[state] = sums[choice]
    return cells
