"""The n best paths. Choosing one draws it over ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

import alignscope as als
from alignscope_explorer.state.pooling import Frames, runs
from alignscope_explorer.state.solution import Overlay, Solution
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import text
from alignscope_explorer.ui.components import Table
from alignscope_explorer.ui.view import REST_SECONDS, View

NAMED_CHANGES = 3


@dataclass(frozen=True)
class RunnerUp:
    cells: list[str]
    overlay: Overlay


def alternatives_of(solution: Solution, count: int, frames: Frames | None, by_words: bool) -> list[RunnerUp]:
    best, step = solution.alignment, solution.recording.frame_seconds
    paths = solution.trellis.n_best(count, frames=frames, groups=solution.recording.word_tokens if by_words else None)
    found = []
    for rank, path in enumerate(paths, 1):
        differing = runs(path.states != best.states)
        where = text.clock(differing[0, 0] * step) if len(differing) else ""
        cells = [
            str(rank),
            text.number(path.score),
            text.number(best.score - path.score, 4),
            where,
            _changes(solution, path),
        ]
        found.append(RunnerUp(cells, Overlay(0, path.states, differing)))
    return found


def _changes(solution: Solution, path: "als.Alignment") -> str:
    """What a path does differently: to words if it moves any, and otherwise to tokens."""
    recording, best = solution.recording, solution.alignment
    ours, theirs = (solution.word_starts, solution.word_ends), path.group_bounds(recording.word_tokens)
    words_moved = not np.array_equal(ours, theirs)
    if not words_moved:
        ours, theirs = (best.starts, best.ends), (path.starts, path.ends)
    changed = np.flatnonzero((ours[0] != theirs[0]) | (ours[1] != theirs[1]))
    if not len(changed):
        return "the best path" if np.array_equal(path.states, best.states) else "the same spans, by other frames"
    phrases = []
    for index in changed[:NAMED_CHANGES]:
        if theirs[0][index] < 0 or ours[0][index] < 0:
            change = "is dropped" if theirs[0][index] < 0 else "is kept"
        else:
            shifts = [
                (edge, (new[index] - old[index]) * recording.frame_seconds)
                for edge, old, new in zip(("starts", "ends"), ours, theirs, strict=True)
            ]
            change = " and ".join(
                f"{edge} {abs(shift) * 1000:.0f} ms {'later' if shift > 0 else 'earlier'}"
                for edge, shift in shifts
                if shift
            )
        name = recording.words[index] if words_moved else recording.label(recording.tokens[index])
        phrases.append(f"“{name}” {change}")
    more = len(changed) - NAMED_CHANGES
    return "; ".join(phrases) + (f"; and {more} more" if more > 0 else "")


class Alternatives(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Finding alternatives", rest=REST_SECONDS)
        self._found: list[RunnerUp] = []
        self._asked: object = None
        small = {
            "size": "small",
            "margin": (4, 10),
            "sx": {"& button": {"whiteSpace": "nowrap", "py": 0.25, "width": "auto"}},
        }
        self._kind = pmui.RadioButtonGroup(
            options={"Any difference": False, "Words differ": True}, value=False, **small
        )
        self._scope = pmui.RadioButtonGroup(options={"Everywhere": False, "In view": True}, value=False, **small)
        self._count = pmui.RadioButtonGroup(
            options={f"{count} best": count for count in (10, 30, 100)}, value=10, **small
        )
        self._table = Table(header=["rank", "score", "gap", "from", "what changes"], numeric=[1, 2, 3], selectable=True)
        self._table.param.watch(self._on_choice, "selected")
        for widget in self._kind, self._scope, self._count:
            widget.param.watch(lambda _: self.refresh(), "value")
        self.layout = pn.Column(pn.Row(self._kind, self._scope, self._count), self._table, sizing_mode="stretch_width")
        state.param.watch(self._forget_choice, "solution")
        self.follow("solution", "viewport")

    def refresh(self) -> None:
        asked = (
            self.state.solution,
            self._count.value,
            self.state.frames if self._scope.value and self.state.solution else None,
            self._kind.value,
        )
        if asked != self._asked and self.state.solution is not None:
            self._asked = asked
            self._runner.submit(lambda _: alternatives_of(*asked), self._show)

    def _show(self, found: list[RunnerUp]) -> None:
        self._found = found
        self._table.param.update(rows=[alternative.cells for alternative in found], selected=None)

    def _forget_choice(self, *_: object) -> None:
        self._found, self._table.selected = [], None

    def _on_choice(self, *_: object) -> None:
        state, row = self.state, self._table.selected
        overlay = self._found[row].overlay if row is not None and 0 <= row < len(self._found) else None
        state.set_overlay("alternative", overlay)
        if overlay is not None and overlay.differing is not None and len(overlay.differing) and not self._scope.value:
            state.bring_into_view(*overlay.differing[0].tolist())
