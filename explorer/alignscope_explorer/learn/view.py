"""The Learn tab, which ties the board to its controls and panels."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.viewable import Viewer

from alignscope.errors import AlignscopeError
from alignscope_explorer.learn import editing
from alignscope_explorer.learn.board import Board, matrix_data, trellis_data
from alignscope_explorer.learn.lessons import LESSONS, Step
from alignscope_explorer.learn.panels import Lessons, Paths, SweepPanel
from alignscope_explorer.learn.recurrence import Cell, work_out
from alignscope_explorer.learn.sweep import Tally
from alignscope_explorer.learn.ties import PathTable, Row, by_oracle, by_rule, trellis_of, with_torchaudio
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.runner import batch, is_served
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import DECIDED, Note, number

OWN_EXAMPLE = "Edit any score or the transcript, and everything follows. A lesson replaces it."
_FULL_HEIGHT = {"height": 37}  # a select is otherwise lower than the inputs beside it
NO_PATH = PathTable([], "There is no path.")


@dataclass(frozen=True)
class _Solved:
    trellis: dict[str, Any]  # as the board draws it
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    rules: PathTable = NO_PATH
    oracle: PathTable = NO_PATH


def _solve(example: SmallExample) -> _Solved:
    try:
        trellis = trellis_of(example)
        trellis.best  # noqa: B018 (it raises if there is no path)
    except AlignscopeError as error:
        return _Solved({"problem": str(error)})
    cells = work_out(example, trellis)
    return _Solved(trellis_data(example, trellis, cells), cells, by_rule(example), by_oracle(example))


class LearnView(Viewer):
    """Works alone in a notebook too: `LearnView(explore().state)`."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.example: SmallExample = LESSONS[0].steps[0].example
        self._solved = _Solved({})
        self._state, self._served = state, is_served()
        self._solver, self._torchaudio = state.runner("Aligning"), state.runner("Loading torchaudio")
        self._board = Board(self._set_score, sizing_mode="stretch_width", margin=(0, 10))
        self._board.param.watch(self._follow_player, "shown")
        self._board.param.watch(self._explain, "cell")
        self._mistake = Note(visible=False)
        self._mistake.pane.styles |= {"color": "var(--mui-palette-error-main, #d32f2f)"}
        self._decision = Note(margin=(12, 10, 4, 10))
        self._ways = Table(
            header=["way in", "from state", "total there", "+ score", "− cost", "= total", ""], numeric=[2, 3, 4, 5]
        )
        self._rules = Paths("Tie rules, side by side", "rule", self._draw_beside)
        self._oracle = Paths("Every path, from the oracle", "", self._draw_beside)
        self._lessons = Lessons(self._take_step)
        self._controls = self._make_controls()
        self._layout = _columns(
            [self._lessons.layout, SweepPanel(state, self._open_failure).layout],
            [pn.Row(*self._controls.values()), self._mistake, self._board, self._decision, self._ways],
            [self._rules.layout, self._oracle.layout],
        )
        state.param.watch(lambda event: self._open_cut_out(event.new) if event.new else None, "example")
        self._open_first(state)

    def __panel__(self) -> pn.Row:
        return self._layout

    def open(self, example: SmallExample, cell: tuple[int, int] | None = None, beside: str | None = None) -> None:
        """Show an example, with one cell's arithmetic, and with the path of the tie rule `beside` drawn too."""
        # In float64 the board's sums are the solvers' own, torchaudio's included.
        self.example = example = editing.checked(replace(example, log_probs=example.log_probs.astype(float)))
        self._state.shared_example = editing.to_link(example)
        self._mistake.pane.visible = False
        self._show_controls()
        self._torchaudio.cancel()

        def done(solved: _Solved) -> None:
            self._solved, data, rules, oracle = solved, solved.trellis, solved.rules, solved.oracle
            self._rules.table.selected = self._oracle.table.selected = None
            self._rules.show(rules)
            self._oracle.show(oracle)
            link = f"view=learn&example={editing.to_link(example)}" if self._served else ""
            shown = len(example.log_probs) + 1
            self._board.param.update(
                matrix=matrix_data(example), trellis=data, shown=shown, link=link, cell=list(cell or ())
            )
            self._explain()
            if beside:
                self._rules.table.selected = editing.tie_rules(example).index(beside)
            if rules.rows:
                self._torchaudio.submit(lambda _: with_torchaudio(example, rules), self._rules.show)

        self._solver.submit(lambda _: _solve(example), done)

    def _open_first(self, state: State) -> None:
        link = state.shared_example
        if state.example is not None:
            self._open_cut_out(state.example)
            return
        self._lessons.open(0)
        if link:
            try:
                self.open(editing.from_link(link))
                self._lessons.close("A shared example", OWN_EXAMPLE)
            except AlignscopeError as error:
                state.fail(str(error))

    def _open_cut_out(self, example: SmallExample) -> None:
        self._lessons.close("The window you cut out", OWN_EXAMPLE)
        self._change(lambda _: example)

    def _open_failure(self, tally: Tally) -> None:
        if tally.smallest is not None:
            cells = work_out(tally.smallest, trellis_of(tally.smallest))
            with batch():
                self._lessons.close(
                    "The sweep's smallest failure", f"Here {tally.name} missed the optimum. {OWN_EXAMPLE}"
                )
                self.open(tally.smallest, next((at for at, cell in cells.items() if cell.faulty), None), "default")

    def _take_step(self, step: Step) -> None:
        self.open(step.example, step.cell, step.beside)
        self._state.shared_example = ""

    def _make_controls(self) -> dict[str, Any]:
        look = {"size": "small", "margin": (14, 0, 4, 10)}
        controls = {
            "transcript": pmui.TextInput(label="Transcript", sizing_mode="stretch_width", min_width=80, **look),
            "frames": pmui.IntInput(label="Frames", start=1, end=editing.MAX_FRAMES, width=96, **look),
            "topology": pmui.Select(label="Topology", options=["ctc", "chain"], width=92, sx=_FULL_HEIGHT, **look),
            "skip_cost": pmui.TextInput(label="Skip cost", width=80, **look),
            "tie_rule": pmui.Select(
                label="Tie rule", options=["default"], width=140, sx=_FULL_HEIGHT, **look | {"margin": (14, 10, 4, 10)}
            ),
        }
        changes: dict[str, Callable[[SmallExample, Any], SmallExample]] = {
            "transcript": editing.with_transcript,
            "frames": lambda example, frames: editing.with_frames(example, frames or len(example.log_probs)),
            "topology": lambda example, name: editing.with_options(example, topology=name),
            "skip_cost": lambda example, text: editing.with_options(example, skip_cost=_cost(text)),
            "tie_rule": lambda example, name: editing.with_options(example, tie_rule=name),
        }
        self._showing = False

        def changed(name: str, value: Any) -> None:
            if not self._showing:
                self._change(lambda example: changes[name](example, value))

        for name, control in controls.items():
            control.param.watch(lambda event, name=name: changed(name, event.new), "value")
        return controls

    def _show_controls(self) -> None:
        example, controls = self.example, self._controls
        self._showing = True
        try:
            controls["transcript"].value = editing.transcript(example)
            controls["frames"].value = len(example.log_probs)
            controls["topology"].value = example.topology
            controls["skip_cost"].value = "off" if math.isinf(example.skip_cost) else f"{example.skip_cost:g}"
            rules = {rule.replace("torchaudio", "torchaudio's"): rule for rule in editing.tie_rules(example)}
            controls["tie_rule"].param.update(options=rules, value=example.tie_rule)
        finally:
            self._showing = False

    def _set_score(self, frame: int, column: int, text: str) -> None:
        with suppress(IndexError):  # the cell went while it was being typed in
            self._change(lambda example: editing.with_score(example, frame, column, text))

    def _change(self, change: Callable[[SmallExample], SmallExample]) -> None:
        """A mistake is explained, and the example stays as it was."""
        with batch():
            try:
                example = change(self.example)
                same_cells = (example.tokens, example.topology) == (self.example.tokens, self.example.topology)
                cell = self._board.cell
                self.open(example, tuple(cell) if same_cells and cell and cell[0] < len(example.log_probs) else None)
            except AlignscopeError as error:
                self._show_controls()
                self._board.send("redraw")
                self._mistake.say(str(error))
                self._mistake.pane.visible = True

    def _draw_beside(self, table: Paths, row: Row | None) -> None:
        with batch():
            other = self._oracle if table is self._rules else self._rules
            if row:
                other.table.selected = None
                name = f"{row.name}, score {number(row.alignment.score)}"
                beside = {"name": name, "states": row.alignment.states.tolist()}
                self._board.param.update(beside=beside, shown=len(row.alignment.states) + 1)
            elif other.chosen is None:
                self._board.beside = {}

    def _follow_player(self, event: Any) -> None:
        """While frames are filled in, show the arithmetic of the best path's cell in the newest."""
        path = self._solved.trellis.get("path", [])
        if event.new <= len(path):
            self._board.cell = [event.new - 1, path[event.new - 1]] if event.new > 0 else []

    def _explain(self, *_: object) -> None:
        at = tuple(self._board.cell)
        with batch():
            if (cell := self._solved.cells.get(at)) is None:
                self._decision.say("")
                self._ways.rows = self._board.ways = []
                return
            (frame, state), names = at, self._solved.trellis["states"]
            ways = [way for way in cell.ways if frame or way.source == 0]
            rows = []
            for way in ways:
                source = f"{names[way.source]} ({way.source})" if frame else "the start"
                scores = [number(value) for value in (way.previous, way.emission, way.cost, way.total)]
                rows.append([way.name, source, *scores, "taken" if way is cell.taken else ""])
            self._ways.param.update(rows=rows, selected=ways.index(cell.taken) if cell.taken else None)
            self._board.ways = [way.source for way in ways if math.isfinite(way.total)]
            outcome = DECIDED[cell.decided_by].format(cell.taken.name if cell.taken else "")
            if cell.taken and cell.taken.total < max(way.total for way in ways):
                outcome = "Neither advance beats the other, so torchaudio's rule stays: the worst of the three."
            self._decision.say(outcome, lead=f"Frame {frame}, state {state} ({names[state]}).")


def _cost(text: str) -> float:
    return math.inf if text.strip().lower() in ("", "off") else editing.parse_number(text)


def _columns(left: list[Any], middle: list[Any], right: list[Any]) -> pn.Row:
    scrolling = {"overflow": "hidden auto"}
    for panel in left:
        panel.sizing_mode = "stretch_width"
    return pn.Row(
        pn.Column(
            *left, width=300, sizing_mode="stretch_height", styles=scrolling | {"border-right": "1px solid #8884"}
        ),
        pn.Column(*middle, sizing_mode="stretch_both", styles=scrolling | {"min-width": "0"}),
        pn.Column(
            *right, width=400, sizing_mode="stretch_height", styles=scrolling | {"border-left": "1px solid #8884"}
        ),
        sizing_mode="stretch_both",
        min_height=560,
    )
