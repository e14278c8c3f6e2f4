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

PEERS = {"torchaudio": comparing.of_torchaudio, "oracle": comparing.of_oracle}


class Comparison(View):
    """Ours, the installed torchaudio and the oracle. Their paths go into the state's overlays."""

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runners = {
            "torchaudio": state.runner("Loading and running torchaudio", rest=2 * REST_SECONDS),
            "oracle": state.runner("Running the oracle", rest=REST_SECONDS),
        }
        self._opinions = {name: Opinion(name, "Loading…") for name in PEERS}
        self._problems: dict[str, object] = {}
        """What each was last asked about."""
        self._table = Table(header=["against", "on", "our score", "its score", "its path is"], numeric=[2, 3])
        self._remark = Note(muted=True, align="center")
        self._zoom = small_button("Zoom in until the oracle can run", self._zoom_for_oracle)
        self._anyway = {
            name: small_button(label, partial(self._ask, name, at_any_size=True))
            for name, label in (("torchaudio", "Run torchaudio on more (slow)"), ("oracle", "Run the oracle anyway"))
        }
        actions = pn.Row(self._zoom, *self._anyway.values(), self._remark, sizing_mode="stretch_width", margin=(2, 2))
        self.layout = pn.Column(self._table, actions, sizing_mode="stretch_width")
        self._show()
        self.follow("solution", "viewport")

    def refresh(self) -> None:
        another = self._problems.get("torchaudio") != self._problem("torchaudio")
        for name in PEERS:
            problem = self._problem(name)
            if self._problems.get(name) != problem:
                self._problems[name] = problem
                self._opinions[name] = Opinion(name, "Loading…")
                self.state.set_overlay(name, None)
            if not self._is_whole(self._opinions[name].frames):
                self._ask(name)
        if another:  # during a drag the table waits, as redrawing it would hold up the path
            self._show()

    def _problem(self, name: str) -> object:
        """No cost changes what torchaudio does, so a slider need not run it again."""
        solution, settings = self.state.solution, self.state.solution.settings
        if name == "oracle":
            return solution.recording, settings
        return solution.recording, settings.rounding, settings.tie_rule, solution.trellis.topology.n_states

    def _ask(self, name: str, *, at_any_size: bool = False) -> None:
        solution, window = self.state.solution, self.state.frames

        def hear(opinion: Opinion) -> None:
            self._opinions[name] = opinion
            self.state.set_overlay(name, opinion.overlay)
            self._show()

        self._runners[name].submit(lambda _: PEERS[name](solution, window, at_any_size=at_any_size), hear)

    def _zoom_for_oracle(self) -> None:
        state, solution = self.state, self.state.solution
        step, centre = state.recording.frame_seconds, state.focus_frame

        def zoom(window: Window) -> None:
            state.viewport = (window[0] * step, window[1] * step)

        self._runners["oracle"].submit(lambda _: comparing.window_for_oracle(solution, centre), zoom)

    def _is_whole(self, frames: Window | None) -> bool:
        return frames is not None and frames == (0, len(self.state.recording.log_probs))

    def _show(self) -> None:
        self._table.rows = [self._row(opinion) for opinion in self._opinions.values()]
        self._zoom.visible = self._opinions["oracle"].verdict.startswith("Not run")
        for name, button in self._anyway.items():
            button.visible = self._opinions[name].could_do_more
        solution = self.state.solution
        plain = solution is None or (solution.settings.is_plain and not solution.recording.pins)
        self._remark.say("" if plain else "torchaudio knows only ctc without skips, so its row compares on that.")

    def _row(self, opinion: Opinion) -> list[str]:
        if opinion.frames is None:
            return [opinion.name, "", "", "", opinion.verdict]
        times = (text.clock(frame * self.state.recording.frame_seconds) for frame in opinion.frames)
        scope = (
            "everything" if self._is_whole(opinion.frames) else " to ".join(times).replace(" ", "\N{NO-BREAK SPACE}")
        )
        return [opinion.name, scope, text.number(opinion.ours), text.number(opinion.theirs), opinion.verdict]
