"""The stretches in which text and audio part, worst first, each with what the model heard there."""

from typing import Any

import panel as pn
import param

from alignscope.speech.fit import overall
from alignscope_explorer.exploring.mismatch import Mismatch, Stretch, mismatch_of
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import REST_SECONDS, View

LISTED = 50
CONTEXT_SECONDS = 1.5


def go_to(state: State, stretch: Stretch) -> None:
    """Show it with what lies around it, and select its first word, if it has any."""
    step, (first, stop) = state.recording.frame_seconds, stretch.words
    start, end = (frame * step for frame in stretch.frames)
    state.look_at((start + end) / 2, 1.2 * (end - start) + 2 * CONTEXT_SECONDS)
    state.param.update(word=first if first < stop else None, token=None, cell=None, time=start)


def selected_among(state: State, stretches: list[Stretch]) -> int | None:
    frame = -1 if state.time is None else state.recording.frame_at(state.time)
    return next((rank for rank, each in enumerate(stretches) if each.frames[0] <= frame < each.frames[1]), None)


class Stretches(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Measuring the fit", rest=REST_SECONDS)
        self._stretches: list[Stretch] = []
        self._summary = Note(margin=(2, 10))
        self._table = Table(header=["when", "fit", "the text says", "the model heard"], numeric=[1], selectable=True)
        self._table.param.watch(self._on_click, "selected")
        self.layout = pn.Column(self._summary, self._table, sizing_mode="stretch_width")
        state.param.watch(lambda _: self._highlight(), "time")
        state.param.watch(self._on_recording, "recording")
        self.follow("solution")

    def refresh(self) -> None:
        solution = self.state.solution
        self._runner.submit(lambda _: mismatch_of(solution), self._show)

    def _on_recording(self, _: object) -> None:
        self._stretches, self._table.rows = [], []
        self._summary.say("")

    def _show(self, mismatch: Mismatch) -> None:
        self._stretches, step = mismatch.stretches[:LISTED], self.state.recording.frame_seconds
        fit, count = overall([mismatch.fit]), len(mismatch.stretches)
        places = f"Text and audio part in {text.count(count, 'place')}" if count else "No stretch fits poorly"
        listed = f"; these are the worst {LISTED}." if count > LISTED else "."
        self._summary.say(places + listed, lead="" if fit is None else f"The whole fits {fit:.2f}, of 1 at best.")
        self._table.rows = [
            [
                " to ".join(text.minutes(frame * step) for frame in each.frames),
                f"{each.fit:.2f}",
                mismatch.text(each.words) or "—",
                mismatch.heard(each.frames) or "—",
            ]
            for each in self._stretches
        ]
        self._highlight()

    def _highlight(self) -> None:
        self._table.selected = selected_among(self.state, self._stretches)

    def _on_click(self, event: param.parameterized.Event) -> None:
        if event.new not in (None, selected_among(self.state, self._stretches)) and event.new < len(self._stretches):
            go_to(self.state, self._stretches[event.new])
