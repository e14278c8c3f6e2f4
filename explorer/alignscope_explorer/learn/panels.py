"""The panels around the board: the lessons, tables of paths, and the sweep."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from alignscope_explorer.learn.lessons import LESSONS, Step
from alignscope_explorer.learn.sweep import CASES, LOWEST_SCORE, MAX_FRAMES, Sweep, Tally, sweep
from alignscope_explorer.learn.ties import PathTable, Row
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import Note


def heading(text: str) -> pn.pane.HTML:
    note = Note(margin=(12, 10, 0, 10))
    note.say("", lead=text)
    return note.pane


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}") if len(text) < 10 else text


class Lessons:
    """A list of lessons, and the steps of the open one."""

    def __init__(self, on_step: Callable[[Step], None]) -> None:
        self._on_step = on_step
        self._list = Table(rows=[[f"{n}. {lesson.title}"] for n, lesson in enumerate(LESSONS, 1)], selectable=True)
        self._title, self._text = Note(margin=(16, 10, 0, 10)), Note()
        self._back = pmui.Button(label="Back", variant="text", size="small", on_click=lambda _: self._turn(-1))
        self._next = pmui.Button(label="Next", size="small", on_click=lambda _: self._turn(1))
        self._buttons = pn.Row(self._back, self._next)
        self._at: tuple[int, int] | None = None
        self._list.param.watch(self._chosen, "selected")
        self.layout = pn.Column(heading("Lessons"), self._list, self._title, self._text, self._buttons)

    def open(self, lesson: int, step: int = 0) -> None:
        steps = LESSONS[lesson].steps
        self._at = lesson, step
        self._list.selected = lesson
        self._title.say("", lead=f"Step {step + 1} of {len(steps)}: {steps[step].title}")
        self._text.say(steps[step].text)
        self._buttons.visible, self._back.disabled = True, step == 0
        last = step + 1 == len(steps)
        self._next.param.update(label="Next lesson" if last else "Next", disabled=last and lesson + 1 == len(LESSONS))
        self._on_step(steps[step])

    def close(self, title: str, text: str) -> None:
        """Say where an example that is not a lesson's came from."""
        self._at = self._list.selected = None
        self._title.say("", lead=title)
        self._text.say(text)
        self._buttons.visible = False

    def _chosen(self, event: Any) -> None:
        with batch():
            if event.new is None and self._at:  # a second click starts the lesson again
                self.open(self._at[0])
            elif event.new is not None and (self._at is None or self._at[0] != event.new):
                self.open(event.new)

    def _turn(self, by: int) -> None:
        if self._at:
            lesson, step = self._at[0], max(self._at[1] + by, 0)
            with batch():
                self.open(*((lesson, step) if step < len(LESSONS[lesson].steps) else ((lesson + 1) % len(LESSONS), 0)))


class Paths:
    """A table of paths. Choosing a row draws that path on the board."""

    def __init__(self, title: str, first_column: str, on_choice: Callable[["Paths", Row | None], None]) -> None:
        self.table = Table(header=[first_column, "path", "score", ""], numeric=[2, 3], selectable=True)
        self.rows: list[Row] = []
        self._remark = Note(muted=True)
        self.table.param.watch(lambda _: on_choice(self, self.chosen), "selected")
        self.layout = pn.Column(heading(title), self._remark, self.table, sizing_mode="stretch_width")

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
