"""The panel behind "Cut out this window"."""

from html import escape
from typing import Any

import panel as pn
import panel_material_ui as pmui

from .. import theme
from ..state import State
from . import text
from .components import small_button
from .cutting import MAX_FRAMES, MAX_TOKENS, CutOut, cut_out
from .text import Markup, Note
from .view import View

HINT = f"A problem of its own from what is in view: at most {MAX_FRAMES} frames and {MAX_TOKENS} tokens."


class Cutter(View):
    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(state, **params)
        self._runner = state.runner("Cutting out")
        self.cut: CutOut | None = None
        self._note = Note(HINT, muted=True, align="center")
        style = {"font-family": theme.MONOSPACE, "font-size": "12px", "user-select": "all", "overflow-x": "auto"}
        self._code = Markup(disable_math=True, styles=style, sizing_mode="stretch_width", margin=(0, 10))
        self._text = pmui.TextAreaInput(visible=False)
        self._learn = small_button("Edit it in Learn", self._send_to_learn, disabled=True)
        self._copy = small_button("Copy the Python", lambda: None, disabled=True)
        self._copy.js_on_click(args={"text": self._text}, code="navigator.clipboard.writeText(text.data.value)")
        actions = pn.Row(
            small_button("Cut out this window", self._cut),
            self._learn,
            self._copy,
            self._note,
            sizing_mode="stretch_width",
        )
        self.layout = pn.Column(actions, self._code, self._text, sizing_mode="stretch_width")

    def _cut(self) -> None:
        if (solution := self.state.solution) is not None:
            window, centre = self.state.frames, self.state.focus_frame
            self._runner.submit(lambda _: cut_out(solution, window, centre), self._show)

    def _show(self, cut: CutOut) -> None:
        self.cut, (first, stop) = cut, cut.frames
        self._text.value, self._code.object = cut.python, f"<pre>{escape(cut.python)}</pre>"
        self._learn.disabled = self._copy.disabled = False
        size = f"{text.count(stop - first, 'frame')} from {text.clock(first * self.state.recording.frame_seconds)}."
        self._note.say(
            "Learn keeps the topology, the tie rule and the skip cost for all tokens." if cut.simplified else "",
            lead=size,
        )

    def _send_to_learn(self) -> None:
        if self.cut is not None:
            self.state.param.update(example=self.cut.example, view="learn")
