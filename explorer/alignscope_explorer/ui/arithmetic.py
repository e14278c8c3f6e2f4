"""Why a cell has its score: each way into it with its sum, and what decided between them. For Explore and Learn."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import panel as pn

from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import DECIDED, Note, number

if TYPE_CHECKING:
    from alignscope.trellis.analysis.cells import Explanation

HEADER = ["way in", "from state", "reads", "total there", "+ score", "− cost", "= total", ""]
NARROW_TABLE = """:host { overflow-x: auto; }
@media (max-width: 900px) {
  th, td { padding: 4px 3px !important; font-size: 12px; }
  th, td:first-child { white-space: normal !important; }
}"""


class Worked(NamedTuple):
    heading: str = ""
    outcome: str = ""
    rows: Sequence[list[str]] = ()
    taken: int | None = None  # among the rows

    def taken_first(self) -> "Worked":
        if not self.taken:
            return self
        return self._replace(rows=sorted(self.rows, key=lambda row: row is not self.rows[self.taken or 0]), taken=0)


def worked_out(
    why: "Explanation",
    frame: int,
    state_name: Callable[[int], str],
    column_name: Callable[[int], str],
    *,
    taken: int | None = None,
    remarks: Sequence[str] = (),
    write: Callable[[float], str] = number,
) -> Worked:
    """The ways in, in tie order. `taken` is the one that torchaudio's rule takes, if that is the rule in use."""
    taken = why.winner if taken is None else taken
    # Every path begins in state 0.
    listed = [index for index, way in enumerate(why.candidates) if frame or way.source == 0]
    rows = []
    for index in listed:
        way = why.candidates[index]
        source = f"{way.source:,} ({state_name(way.source)})" if frame else "the start"
        sums = map(write, (way.previous, way.emission, way.cost, way.total))
        said = [
            "" if index != taken else "winner" if taken == why.winner else "taken",
            remarks[index] if remarks else "",
        ]
        rows.append([way.name, source, column_name(way.column), *sums, ", ".join(filter(None, said))])
    if taken is None or why.winner is None:
        return Worked(outcome=DECIDED[why.decided_by], rows=rows)
    outcome = DECIDED[why.decided_by].format(why.candidates[taken].name)
    if why.candidates[taken].total < why.candidates[why.winner].total:
        outcome = "Neither advance beats the other, so torchaudio’s rule stays: the worst of the three."
    return Worked(outcome=outcome, rows=rows, taken=listed.index(taken) if taken in listed else None)


class Arithmetic:
    def __init__(self) -> None:
        self._outcome = Note()
        self.table = Table(header=HEADER, numeric=[3, 4, 5, 6], stylesheets=[NARROW_TABLE])
        self.layout = pn.Column(self._outcome, self.table, sizing_mode="stretch_width")

    def show(self, worked: Worked) -> None:
        self._outcome.say(worked.outcome, lead=worked.heading)
        self.table.param.update(rows=list(worked.rows), selected=worked.taken)
