"""The bar above the pictures, and the keys that do the same."""

from collections.abc import Callable
from functools import partial

import numpy as np
import panel as pn
import panel_material_ui as pmui

from alignscope_explorer.exploring.plots.pictures import MIN_FRAMES
from alignscope_explorer.state.runner import is_served
from alignscope_explorer.state.solution import Solution
from alignscope_explorer.state.state import LAYERS, State
from alignscope_explorer.ui.components import Keys, bind, small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, 1), "ArrowDown": (0, -1)}


class Navigation(View):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._runner = state.runner("Finding ties")
        self._remark = Note(muted=True, align="center")
        layer = bind(
            pmui.RadioButtonGroup(options={name.capitalize(): name for name in LAYERS}, size="small", margin=(4, 6)),
            state,
            "layer",
        )
        follow = bind(
            pmui.Checkbox(label="Follow the path", size="small", margin=(0, 6), align="center"), state, "follow_path"
        )
        actions: dict[str, Callable[[], None]] = {
            "t": partial(self.step_to_tie, 1),
            "T": partial(self.step_to_tie, -1),
            "d": partial(self.step_to_disagreement, 1),
            "D": partial(self.step_to_disagreement, -1),
            **({"r": partial(setattr, state, "view", "review")} if is_served() else {}),
            "+": partial(self.zoom, 0.4),
            "=": partial(self.zoom, 0.4),
            "-": partial(self.zoom, 2.5),
            "0": partial(self.zoom, np.inf),
            **{key: partial(self.move_cell, *step) for key, step in ARROWS.items()},
        }
        actions = {key: partial(self._when_ready, action) for key, action in actions.items()}
        buttons = [
            small_button(label, actions[key], description=f"{label} ({keys})")
            for label, key, keys in (
                ("Zoom in", "+", "+"),
                ("Out", "-", "−"),
                ("All", "0", "0"),
                ("Next tie", "t", "T; Shift+T goes back"),
                ("Next disagreement", "d", "D; Shift+D goes back"),
            )
        ]
        self.keys = Keys(actions)
        """Put it in the layout over which the keys should work."""
        self.layout = pn.Row(layer, follow, *buttons, self._remark, sizing_mode="stretch_width", margin=(2, 0, 0, 78))

    def _when_ready(self, action: Callable[[], None]) -> None:
        if self.state.solution is not None:
            self._remark.say("")
            action()

    def zoom(self, factor: float) -> None:
        state, step = self.state, self.state.recording.frame_seconds
        span = max((state.viewport[1] - state.viewport[0]) * factor, MIN_FRAMES * step)
        state.look_at((state.focus_frame + 0.5) * step, span)

    def move_cell(self, frames: int, states: int) -> None:
        """Sideways from a cell of the best path, the selection stays on the path."""
        state, path = self.state, self.state.solution.alignment.states
        frame, row = state.cell or (state.focus_frame - frames, None)
        on_path = row is None or (path[frame] == row and not states)
        frame = min(max(frame + frames, 0), len(path) - 1)
        top = state.solution.trellis.topology.n_states - 1
        state.select_cell(frame, None if on_path or row is None else min(max(row + states, 0), top))
        if not state.frames[0] <= frame < state.frames[1]:
            state.look_at((frame + 0.5) * state.recording.frame_seconds, state.viewport[1] - state.viewport[0])

    def step_to_tie(self, direction: int) -> None:
        self._step(
            lambda solution: solution.path_ties[0], direction, "The best path passes no tie. Rounding provokes them."
        )

    def step_to_disagreement(self, direction: int) -> None:
        """Go to the cell in which the two paths meet again, as that is where the choice between them was made.

        Where the real torchaudio has not run, go to the ties on our path that its rule gets wrong.
        """
        overlay = self.state.overlays.get("torchaudio")

        def disagreements(solution: Solution) -> np.ndarray:
            real = (
                np.empty(0, int)
                if overlay is None
                else np.minimum(overlay.differing[:, 1], len(solution.log_probs) - 1)
            )
            if overlay is not None and len(overlay.states) == len(solution.log_probs):
                return real
            frames, faulty = solution.path_ties
            return np.union1d(real, frames[faulty])

        self._step(disagreements, direction, "No disagreement with torchaudio was found.")

    def _step(self, find: Callable[[Solution], np.ndarray], direction: int, none: str) -> None:
        state, solution = self.state, self.state.solution

        def go(frames: np.ndarray) -> None:
            if solution is not state.solution:
                return
            if not len(frames):
                self._remark.say(none)
                return
            here = state.cell[0] if state.cell else state.frames[0] - 0.5
            index = np.searchsorted(frames, here, side="right") if direction > 0 else np.searchsorted(frames, here) - 1
            index %= len(frames)
            frame = int(frames[index])
            state.select_cell(frame)
            state.bring_into_view(frame, frame + 1)
            self._remark.say(f"{index + 1:,} of {len(frames):,}")

        self._runner.submit(lambda _: find(solution), go)
