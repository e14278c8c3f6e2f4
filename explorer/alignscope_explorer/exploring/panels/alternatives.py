"""The n best paths. Choosing one draws it over ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

import alignscope as als
from alignscope.annotation.evaluation.moves import in_words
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
    place: Frames | None
    """Where the first change that it names lies."""


def alternatives_of(solution: Solution, count: int, frames: Frames | None, by_words: bool) -> list[RunnerUp]:
    """Each is told by how it differs from the best path, which under torchaudio's rule need not be the drawn one."""
    drawn, step = solution.alignment, solution.recording.frame_seconds
    paths = solution.trellis.n_best(count, frames=frames, groups=solution.recording.word_tokens if by_words else None)
    best, found = paths[0], []
    for rank, path in enumerate(paths, 1):
        base = drawn if path is best else best
        story, place = _changes(solution, base, path)
        if path is best and place:
            gap = als.compare(best, drawn).gap
            standing = f"is worse by {text.number(gap, 4)}" if gap else "ties with it"
            story = f"the best path; the drawn one {standing}. Here {story}"
        elif path is best:
            story = "the best path"
        elif np.array_equal(path.states, drawn.states):
            story = f"the drawn path: {story}"
        where = text.clock(place[0] * step) if place else ""
        cells = [str(rank), text.number(path.score), text.number(best.score - path.score, 4), where, story]
        found.append(RunnerUp(cells, Overlay(0, path.states, runs(path.states != base.states)), place))
    return found


def _changes(solution: Solution, base: "als.Alignment", path: "als.Alignment") -> tuple[str, Frames | None]:
    """What a path does differently, to words if it moves any and otherwise to tokens; and where the first change is."""
    recording = solution.recording
    ours, theirs = (np.array(each.group_bounds(recording.word_tokens)) for each in (base, path))
    if not (words_moved := not np.array_equal(ours, theirs)):
        ours, theirs = (np.array([each.starts, each.ends]) for each in (base, path))
    changed = np.flatnonzero((ours != theirs).any(axis=0))
    phrases, places = [], []
    for index in changed[:NAMED_CHANGES]:
        name = recording.words[index] if words_moved else recording.label(recording.tokens[index])
        change, place = _change(ours[:, index].tolist(), theirs[:, index].tolist(), recording.frame_seconds)
        phrases.append(f"“{name}” {change}")
        places.append(place)
    if places:
        more = len(changed) - NAMED_CHANGES
        return "; ".join(phrases) + (f"; and {more} more" if more > 0 else ""), places[0]
    for story, differs in (
        ("other frames go to the wildcard", path.wildcard != base.wildcard),
        ("the same spans, by other frames", path.positions != base.positions),
    ):
        if differs.any():
            return story, tuple(runs(differs)[0].tolist())
    return "", None


def _change(old: list[int], new: list[int], step: float) -> tuple[str, Frames]:
    if old[0] < 0 or new[0] < 0:
        return ("is dropped", (old[0], old[1])) if new[0] < 0 else ("is kept", (new[0], new[1]))
    moved = [(edge, was, now) for edge, was, now in zip(("starts", "ends"), old, new, strict=True) if was != now]
    story = " and ".join(f"{edge} {in_words((now - was) * step)}" for edge, was, now in moved)
    return story, (min(moved[0][1:]), max(moved[-1][1:]))


class Alternatives(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Finding alternatives", rest=REST_SECONDS)
        self._found: list[RunnerUp] = []
        self._asked: tuple[Solution, int, Frames | None, bool] | None = None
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
            if self._asked is None or asked[0].recording is not self._asked[0].recording:
                self._show([])
            self._asked = asked
            self._runner.submit(lambda _: alternatives_of(*asked), self._show)

    def _show(self, found: list[RunnerUp]) -> None:
        self._found = found
        self._table.param.update(rows=[alternative.cells for alternative in found], selected=None)

    def _forget_choice(self, *_: object) -> None:
        if not self.active:
            self._runner.cancel()
        self._found, self._table.selected = [], None

    def _on_choice(self, *_: object) -> None:
        row = self._table.selected
        chosen = self._found[row] if row is not None and 0 <= row < len(self._found) else None
        self.state.set_overlay("alternative", chosen and chosen.overlay)
        if chosen and chosen.place and not self._scope.value:
            self.state.bring_into_view(*chosen.place)
