"""The table that sets our path beside torchaudio's and the oracle's."""

from functools import partial
from typing import Any

import panel as pn

from ..state import State
from . import comparing, text
from .comparing import Opinion
from .components import Table, small_button
from .pooling import Window
from .text import Note
from .view import REST_SECONDS, View

QUICK_ORACLE_PATHS = 5000


class Comparison(View):
    """Ours, the installed torchaudio and the oracle. Their paths go into the state's overlays."""

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runners = {
            "torchaudio": state.runner("Running torchaudio", rest=2 * REST_SECONDS),
            "oracle": state.runner("Running the oracle", rest=REST_SECONDS),
        }
        self._opinions = {"torchaudio": Opinion("torchaudio", "Loading…"), "oracle": Opinion("oracle", "Working…")}
        self._asked: dict[str, object] = {}
        self._table = Table(header=["against", "on", "our score", "its score", "its path is"], numeric=[2, 3])
        self._remark = Note(muted=True)
        self._zoom = small_button("Zoom in until the oracle can run", self._zoom_for_oracle)
        self._whole = small_button("Run torchaudio on the whole recording", self._run_whole)
        actions = pn.Row(self._zoom, self._whole, self._remark, sizing_mode="stretch_width", margin=(2, 4))
        self.layout = pn.Column(self._table, actions, sizing_mode="stretch_width")
        self._show()
        self.follow("solution", "viewport")

    def refresh(self) -> None:
        solution, window = self.state.solution, self.state.frames
        # No cost changes what torchaudio does on the whole recording, so a slider need not run it again.
        problem = (
            solution.recording,
            solution.settings.rounding,
            solution.settings.tie_rule,
            solution.trellis.topology.n_states,
        )
        for name, ask, key in (
            ("torchaudio", comparing.of_torchaudio, problem),
            ("oracle", comparing.of_oracle, solution),
        ):
            if self._asked.get(name) != key or not self._is_whole(self._opinions[name].frames):
                self._runners[name].submit(lambda _, ask=ask: ask(solution, window), partial(self._hear, name, key))
            else:
                self._runners[name].cancel()

    def _run_whole(self) -> None:
        solution = self.state.solution
        whole = (0, len(solution.log_probs))
        key = self._asked.get("torchaudio")
        self._runners["torchaudio"].submit(
            lambda _: comparing.of_torchaudio(solution, whole, at_any_size=True), partial(self._hear, "torchaudio", key)
        )

    def _zoom_for_oracle(self) -> None:
        state, solution = self.state, self.state.solution
        step, centre = state.recording.frame_seconds, state.focus_frame

        def zoom(window: Window) -> None:
            state.viewport = (window[0] * step, window[1] * step)

        self._runners["oracle"].submit(
            lambda _: comparing.window_for_oracle(solution, centre, QUICK_ORACLE_PATHS), zoom
        )

    def _hear(self, name: str, key: object, opinion: Opinion) -> None:
        self._opinions[name], self._asked[name] = opinion, key
        self.state.set_overlay(name, opinion.overlay)
        self._show()

    def _is_whole(self, frames: Window | None) -> bool:
        return frames is not None and frames == (0, len(self.state.recording.log_probs))

    def _show(self) -> None:
        self._table.rows = [self._row(opinion) for opinion in self._opinions.values()]
        ready = self.state.solution is not None
        self._zoom.visible = ready and "oracle" in self._asked and self._opinions["oracle"].frames is None
        too_large = (
            ready
            and self.state.recording.log_probs.shape[0] * (2 * len(self.state.recording.tokens) + 1)
            > comparing.TORCHAUDIO_CELLS
        )
        self._whole.visible = (
            too_large and "torchaudio" in self._asked and not self._is_whole(self._opinions["torchaudio"].frames)
        )
        plain = not ready or (self.state.solution.settings.is_plain and not self.state.recording.pins)
        self._remark.say(
            "" if plain else "torchaudio knows only ctc without skips, so its row compares the two on that."
        )

    def _row(self, opinion: Opinion) -> list[str]:
        if opinion.frames is None:
            return [opinion.name, "", "", "", opinion.verdict]
        step = self.state.recording.frame_seconds
        scope = (
            "everything"
            if self._is_whole(opinion.frames)
            else " to ".join(text.clock(frame * step) for frame in opinion.frames)
        )
        return [opinion.name, scope, text.number(opinion.ours), text.number(opinion.theirs), opinion.verdict]
