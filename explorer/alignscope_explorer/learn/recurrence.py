"""The recurrence worked out cell by cell, as on a blackboard.

`Trellis` always holds the true scores. Under torchaudio's rule a wrong choice changes every total after it, and
that is what a lesson must show.
"""

import math
from dataclasses import dataclass
from typing import Any

import alignscope as als
from alignscope.trellis.analysis.cells import Candidate, explain
from alignscope_explorer.learn.editing import is_plain_ctc
from alignscope_explorer.state.recording import SmallExample


@dataclass(frozen=True)
class Cell:
    ways: list[Candidate]
    taken: Candidate | None  # None if no path reaches the cell
    decided_by: str
    faulty: bool  # torchaudio's rule takes a worse way than the best


def work_out(example: SmallExample, trellis: "als.Trellis") -> dict[tuple[int, int], Cell]:
    """Each cell of the band, by (frame, state)."""
    cells, totals = {}, {0: 0.0}
    for frame, (scores, low, high) in enumerate(zip(example.log_probs.tolist(), *trellis.band, strict=True)):
        before, totals = totals, {}
        for state in range(low, high):
            ways = []
            arcs: list[Any] = trellis.topology.arcs_into(state)
            for name, source, _, column, cost, _ in arcs:
                previous, score = before.get(source, -math.inf), scores[column]
                ways.append(Candidate(name, source, previous, column, score, cost, previous - cost + score))
            why = explain(ways, is_plain_ctc(example), math.nan)
            best, theirs = (None if index is None else ways[index] for index in (why.winner, why.torchaudio))
            taken = theirs if example.tie_rule == "torchaudio" else best
            cells[frame, state] = Cell(ways, taken, why.decided_by, bool(best and theirs and theirs.total < best.total))
            if taken:
                totals[state] = taken.total
    return cells
