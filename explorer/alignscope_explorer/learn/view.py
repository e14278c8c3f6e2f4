"""The Learn tab, which ties the board to its controls and panels."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui

from alignscope.errors import AlignscopeError
from alignscope_explorer.learn import editing
from alignscope_explorer.learn.board import Board, matrix_data, trellis_data
from alignscope_explorer.learn.decimals import written
from alignscope_explorer.learn.lessons import LESSONS, Step
from alignscope_explorer.learn.panels import Kept, Lessons, Paths, SweepPanel, tie_rules_explained
from alignscope_explorer.learn.recurrence import Cell, work_out
from alignscope_explorer.learn.sweep import Tally
from alignscope_explorer.learn.ties import PathTable, Row, by_oracle, by_rule, trellis_of, with_torchaudio
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.runner import batch, is_served
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.arithmetic import Arithmetic, Worked, worked_out
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

EDITABLE = "Edit any score or the transcript, and everything follows."
NOTEBOOK_HEIGHT = 780
_LAYOUT = Path(__file__).with_name("layout.css").read_text(encoding="utf-8")
_FULL_HEIGHT = {"height": 37}  # a select is otherwise lower than the inputs beside it
NO_PATH = PathTable([], "There is no path.")


@dataclass(frozen=True)
class _Solved:
    example: SmallExample
    trellis: dict[str, Any]  # as the board draws it
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    rules: PathTable = NO_PATH
    oracle: PathTable = NO_PATH


def _solve(example: SmallExample) -> _Solved:
    try:
        trellis = trellis_of(example)
        trellis.best  # noqa: B018 (it raises if there is no path)
    except AlignscopeError as error:
        return _Solved(example, {"problem": str(error)})
    cells = work_out(example, trellis)
    return _Solved(example, trellis_data(example, trellis, cells), cells, by_rule(example), by_oracle(example))


class LearnView(View):
    """Works alone in a notebook too: `LearnView(explore().state)`."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.example: SmallExample = LESSONS[0].steps[0].example
        self._solved = _Solved(self.example, {})
        self._served, self._address = is_served(), ""
        self._solver, self._torchaudio = state.runner("Aligning"), state.runner("Loading torchaudio")
        self._board = Board(self._set_score, sizing_mode="stretch_width", margin=(0, 10))
        self._board.param.watch(self._follow_player, "shown")
        self._board.param.watch(self._explain, "cell")
        self._mistake = Note(visible=False)
        self._mistake.pane.styles |= {"color": "var(--mui-palette-error-main, #d32f2f)"}
        self._arithmetic = Arithmetic()
        self._rules = Paths("Tie rules, side by side", "rule", self._draw_beside, *tie_rules_explained())
        oracle = Note("The oracle tries each path in turn, so it cannot miss the best.", margin=(4, 10, 0, 10))
        self._oracle = Paths("Every path, from the oracle", "", self._draw_beside, oracle)
        self._lessons = Lessons(self._take)
        self._controls = self._make_controls()
        controls = pn.Row(*self._controls.values(), **_part("controls", "stretch_width"))
        self.layout = _arranged(
            self._lessons.layout,
            SweepPanel(state, self._open_failure).layout,
            [controls, self._mistake, self._board, self._arithmetic.layout],
            [self._rules.layout, self._oracle.layout],
        )
        if not self._served:
            self.layout.param.update(sizing_mode="stretch_width", height=NOTEBOOK_HEIGHT)
        state.param.watch(lambda _: self._open_cut_out(), "example")
        state.param.watch(lambda _: self._follow_address(), "shared_example")
        self._follow_address()
        self._open_cut_out()
        if not self._lessons.kept:
            self._lessons.open(0)

    def _open(self, example: SmallExample, cell: tuple[int, int] | None = None, beside: str | None = None) -> None:
        """Show an example, with one cell's arithmetic, and with the path of the tie rule `beside` drawn too."""
        self.example = example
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

    def open(self, example: SmallExample, title: str = "An example") -> None:
        """Put an example from elsewhere on the board, and in the list."""
        example, remark = editing.adopted(example)
        self._lessons.show(Kept(title, f"{remark} {EDITABLE}".strip(), example))

    def _follow_address(self) -> None:
        """It holds the last example that was no lesson's, so that a reload does not lose that."""
        link = self.state.shared_example
        if link and link != self._address:
            try:
                known = next((kept for kept in self._lessons.kept if editing.to_link(kept.example) == link), None)
                self._lessons.show(known) if known else self.open(editing.from_link(link), "A shared example")
            except AlignscopeError as error:
                self.state.fail(str(error))
        self.state.shared_example = self._address

    def _open_cut_out(self) -> None:
        if self.state.example is not None:
            try:
                self.open(self.state.example, "The window you cut out")
            except AlignscopeError as error:
                self.state.fail(str(error))

    def _open_failure(self, tally: Tally) -> None:
        if (example := tally.smallest) is not None:
            cell = next((at for at, cell in work_out(example, trellis_of(example)).items() if cell.faulty), None)
            text = f"Here {tally.name} missed the optimum. {EDITABLE}"
            with batch():
                self._lessons.show(Kept("The sweep's smallest failure", text, example, cell, "default"))

    def _take(self, chosen: Step | Kept) -> None:
        if isinstance(chosen, Kept):
            self._address = editing.to_link(chosen.example)
            self.state.shared_example = self._address
        self._open(chosen.example, chosen.cell, chosen.beside)

    def _make_controls(self) -> dict[str, Any]:
        look = {"size": "small", "margin": (14, 0, 4, 10)}
        controls = {
            "transcript": pmui.TextInput(label="Transcript", sizing_mode="stretch_width", min_width=150, **look),
            "frames": pmui.IntInput(label="Frames", start=1, end=editing.MAX_FRAMES, width=96, **look),
            "topology": pmui.Select(label="Topology", options=["ctc", "chain"], width=92, sx=_FULL_HEIGHT, **look),
            "skip_cost": pmui.TextInput(label="Skip cost", width=90, **look),
            "tie_rule": pmui.Select(label="Tie rule", options=["default"], width=140, sx=_FULL_HEIGHT, **look),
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
            controls["skip_cost"].value = "off" if math.isinf(example.skip_cost) else written(example.skip_cost)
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
            except AlignscopeError as error:
                self._leave_as_it_is(str(error))
                return
            if editing.to_link(example) == editing.to_link(self.example):
                self._leave_as_it_is("")
                return
            same_cells = (example.tokens, example.topology) == (self.example.tokens, self.example.topology)
            cell = tuple(self._board.cell)
            self._lessons.edited(example, cell if same_cells and cell and cell[0] < len(example.log_probs) else None)

    def _leave_as_it_is(self, mistake: str) -> None:
        self._show_controls()
        self._board.send("redraw")
        self._mistake.say(mistake)
        self._mistake.pane.visible = bool(mistake)

    def _draw_beside(self, table: Paths, row: Row | None) -> None:
        with batch():
            other = self._oracle if table is self._rules else self._rules
            if row:
                other.table.selected = None
                name = f"{row.name}, score {row.score}"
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
                self._arithmetic.show(Worked())
                self._board.ways = []
                return
            (frame, state), names = at, self._solved.trellis["states"]
            labels = partial(editing.label, self._solved.example)
            worked = worked_out(cell.why, frame, names.__getitem__, labels, taken=cell.choice, write=written)
            self._arithmetic.show(worked._replace(heading=f"Frame {frame}, state {state} ({names[state]})."))
            self._board.ways = [way.source for way in cell.ways if math.isfinite(way.total)]


def _cost(text: str) -> float:
    return math.inf if text.strip().lower() in ("", "off") else editing.parse_number(text)


def _part(name: str, sizing: str) -> dict[str, Any]:
    return {"css_classes": [f"learn-{name}".rstrip("-")], "stylesheets": [_LAYOUT], "sizing_mode": sizing}


def _arranged(lessons: pn.Column, sweep: pn.Column, board: list[Any], paths: list[Any]) -> pn.Row:
    """layout.css fits the parts to the screen."""
    lessons.param.update(**_part("lessons", "stretch_width"))
    sweep.param.update(**_part("sweep", "stretch_width"))
    main = pn.Row(
        pn.Column(*board, **_part("board", "stretch_both")),
        pn.Column(*paths, **_part("paths", "stretch_both")),
        **_part("main", "stretch_both"),
    )
    return pn.Row(pn.Column(lessons, sweep, **_part("side", "stretch_both")), main, **_part("", "stretch_both"))
