"""The panels around the board: the lessons, tables of paths, and the sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import panel as pn
import panel_material_ui as pmui

from alignscope_explorer.learn.lessons import LESSONS, Step
from alignscope_explorer.learn.sweep import CASES, LOWEST_SCORE, MAX_FRAMES, Sweep, Tally, sweep
from alignscope_explorer.learn.ties import PathTable, Row
from alignscope_explorer.state.recording import SmallExample
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.arithmetic import NARROW_TABLE
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import Note

OWN_EXAMPLE = "Edit any score or the transcript, and everything follows. It stays in the list, whatever you open next."
TIE_RULES = {
    "default": "stay in the state rather than advance to a later one, and skip a token last of all.",
    "advance first": "advance rather than stay, so that tokens start as late as they can.",
    "skip first": "skip a token rather than anything else.",
    "reversed": "the default order backwards, also among the states that a path may end in.",
    "torchaudio": "advance only by a way that beats both others, and otherwise stay, even if that is worse.",
}
"""The library's rules, in words for someone who has not met them."""


def heading(text: str) -> pn.pane.HTML:
    note = Note(margin=(12, 10, 0, 10))
    note.say("", lead=text)
    return note.pane


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}") if len(text) < 10 else text


@dataclass
class Kept:
    """An example that is no lesson's. Only a learner's own is changed in place: what is said of any other is fixed."""

    title: str
    text: str
    example: SmallExample
    cell: tuple[int, int] | None = None
    beside: str | None = None
    is_own: bool = False


class Lessons:
    """A list of the lessons and of every other example that was on the board, and the text of the one that is."""

    def __init__(self, on_open: Callable[[Step | Kept], None]) -> None:
        self._on_open = on_open
        self.list = Table(selectable=True)
        self.kept: list[Kept] = []
        self.title, self.text = Note(margin=(16, 10, 0, 10)), Note()
        self._back = pmui.Button(label="Back", variant="text", size="small", on_click=lambda _: self.turn(-1))
        self._next = pmui.Button(label="Next", size="small", on_click=lambda _: self.turn(1))
        self._step: tuple[int, int] | None = None  # the last that was open
        self._row: int | None = None
        self.list.param.watch(self._chosen, "selected")
        self.layout = pn.Column(heading("Lessons"), self.list, self.title, self.text, pn.Row(self._back, self._next))

    @property
    def current(self) -> Kept | None:
        return self.kept[self._row - len(LESSONS)] if self._row is not None and self._row >= len(LESSONS) else None

    def open(self, lesson: int, step: int = 0) -> None:
        steps, self._step = LESSONS[lesson].steps, (lesson, step)
        self._select(lesson, f"Step {step + 1} of {len(steps)}: {steps[step].title}", steps[step].text)
        last = step + 1 == len(steps)
        self._back.param.update(label="Back", visible=True, disabled=step == 0)
        self._next.param.update(label="Next lesson" if last else "Next", disabled=last and lesson + 1 == len(LESSONS))
        self._on_open(steps[step])

    def show(self, kept: Kept) -> None:
        """Put it on the board, and in the list if it is not there."""
        if not any(kept is other for other in self.kept):
            self.kept.append(kept)
        row = next(row for row, other in enumerate(self.kept, len(LESSONS)) if kept is other)
        self._select(row, kept.title, kept.text)
        self._back.param.update(label="Back to the lesson", visible=self._step is not None, disabled=False)
        self._on_open(kept)

    def edited(self, example: SmallExample, cell: tuple[int, int] | None) -> None:
        """What a lesson says is not true of an example that was changed, so that becomes the learner's own."""
        if (kept := self.current) is None or not kept.is_own:
            number = sum(other.is_own for other in self.kept) + 1
            kept = Kept("Your own example" + (f" {number}" if number > 1 else ""), OWN_EXAMPLE, example, is_own=True)
        kept.example, kept.cell = example, cell
        self.show(kept)

    def turn(self, by: int) -> None:
        if self._step:
            lesson, step = self._step[0], max(self._step[1] + (0 if self.current else by), 0)
            with batch():
                self.open(*((lesson, step) if step < len(LESSONS[lesson].steps) else ((lesson + 1) % len(LESSONS), 0)))

    def _select(self, row: int, title: str, text: str) -> None:
        self._row = row
        titles = [f"{n}. {lesson.title}" for n, lesson in enumerate(LESSONS, 1)] + [kept.title for kept in self.kept]
        self.list.param.update(rows=[[title] for title in titles], selected=row)
        self.title.say("", lead=title)
        self.text.say(text)
        self._next.visible = row < len(LESSONS)

    def _chosen(self, event: Any) -> None:
        row = self._row if event.new is None else event.new  # a second click starts the lesson again
        if row is not None and event.new != self._row:
            with batch():
                self.open(row) if row < len(LESSONS) else self.show(self.kept[row - len(LESSONS)])


def tie_rules_explained() -> list[Note]:
    notes = [Note("Where two ways into a cell have the same total, a tie rule picks one.", margin=(4, 10, 2, 10))]
    for rule, meaning in TIE_RULES.items():
        notes.append(Note(muted=True, margin=(1, 10)))
        notes[-1].say(meaning, lead=f"{rule}:")
    return notes


class Paths:
    """A table of paths. Choosing a row draws that path on the board."""

    def __init__(
        self, title: str, first_column: str, on_choice: Callable[["Paths", Row | None], None], *about: Note
    ) -> None:
        header = [first_column, "path", "score", ""]
        self.table = Table(header=header, numeric=[2, 3], selectable=True, stylesheets=[NARROW_TABLE])
        self.rows: list[Row] = []
        self._remark = Note(muted=True)
        self.table.param.watch(lambda _: on_choice(self, self.chosen), "selected")
        self.layout = pn.Column(heading(title), *about, self._remark, self.table, sizing_mode="stretch_width")

    @property
    def chosen(self) -> Row | None:
        return self.rows[self.table.selected] if self.table.selected in range(len(self.rows)) else None

    def show(self, verdict: PathTable) -> None:
        self.rows = verdict.rows
        self.table.rows = [[_unbroken(cell) for cell in row.cells] for row in verdict.rows]
        self._remark.say(verdict.remark or "Choose a row to draw its path beside the chosen one.")


class SweepPanel:
    def __init__(self, state: State, on_failure: Callable[[Tally], None]) -> None:
        self._runner, self._seed = state.runner("Sweeping"), 0
        self._worst: Tally | None = None
        self._run = pmui.Button(label="Run the sweep", variant="outlined", size="small", on_click=self._start)
        self._open = pmui.Button(label="Open the smallest failure", size="small", visible=False)
        self._open.on_click(lambda _: self._worst and on_failure(self._worst))
        self._table = Table(header=["rule", "misses"], numeric=[1])
        self._remark = Note(
            f"{CASES:,} random ctc cases of up to {MAX_FRAMES} frames, with whole scores from −{-LOWEST_SCORE} to 0.",
            muted=True,
        )
        self.layout = pn.Column(heading("Sweep"), self._remark, self._run, self._table, self._open)

    def _start(self, _: object) -> None:
        seed, self._seed = self._seed, self._seed + 1
        self._run.label = "Running…"
        self._runner.submit(lambda progress: sweep(seed=seed, progress=progress), self._show)

    def _show(self, result: Sweep) -> None:
        self._run.label = "Run it on new cases"
        self._table.rows = [[tally.name, f"{tally.misses:,}"] for tally in result.tallies]
        self._remark.say(
            f"How often each missed the oracle's optimum, in {result.cases:,} random cases (seed {result.seed}). "
            + result.without_torchaudio
        )
        self._worst = next((tally for tally in reversed(result.tallies) if tally.smallest), None)
        self._open.visible = self._worst is not None
