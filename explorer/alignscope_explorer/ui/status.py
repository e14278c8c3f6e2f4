"""Errors and progress, floating over the page so that nothing under them moves."""

import panel as pn
import panel_material_ui as pmui

from alignscope_explorer.state import compiling
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import small_button
from alignscope_explorer.ui.text import Note
from alignscope_explorer.ui.view import View

COMPILING = "Compiling the aligner for this machine. That happens once; later starts are quick."


class Status(View):
    def __init__(self, state: State, *, floating: bool = False) -> None:
        super().__init__(state)
        self._error, self._activity = Note(align="center"), Note(align="center")
        self._bar = pmui.LinearProgress(sizing_mode="stretch_width", margin=0)
        self._cancel = small_button("Cancel", state.cancel_opening)
        dismiss = small_button("Dismiss", lambda: state.fail(""), color="error")
        self._failure = _card("#d32f2f", pn.Row(self._error, dismiss, sizing_mode="stretch_width"), name="error")
        self._progress = _card("#8886", pn.Row(self._activity, self._cancel, sizing_mode="stretch_width"), self._bar)
        place = {"position": "fixed", "right": "20px", "bottom": "14px", "z-index": "1400", "max-width": "90vw"}
        size = {"styles": place, "width": 460} if floating else {"sizing_mode": "stretch_width"}
        self.layout = pn.Column(**size)
        state.param.watch(lambda *_: self.refresh(), ["error", "activities"])
        self.refresh()

    def refresh(self) -> None:
        error, activities = self.state.error, self.state.activities
        self._error.say(error)
        self._failure.visible, self._progress.visible = bool(error), bool(activities)
        if (error or activities) and not self.layout.objects:  # hidden or not, they would delay the first picture
            self.layout.objects = [self._progress, self._failure]
        if activities:
            label = "Opening" if "Opening" in activities else next(iter(activities))
            done = activities[label]
            remark = self.state.opening_remark if label == "Opening" else ""
            words = (f"{label}…", f"{done:.0%}" if done else "", remark)
            self._activity.say(COMPILING if compiling.is_running() else " ".join(filter(None, words)))
            self._bar.param.update(value=round(100 * done), variant="determinate" if done else "indeterminate")
            self._cancel.visible = label == "Opening" and self.state.recording is not None


def _card(colour: str, *contents: object, name: str = "progress") -> pn.Column:
    styles = {
        "background": "var(--mui-palette-background-paper, white)",
        "border": f"1.5px solid {colour}",
        "border-radius": "6px",
        "box-shadow": "0 2px 10px #0004",
        "overflow": "hidden",
    }
    return pn.Column(
        *contents, styles=styles, css_classes=[name], sizing_mode="stretch_width", margin=(3, 0), visible=False
    )
