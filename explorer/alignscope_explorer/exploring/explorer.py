"""The Explore tab: the views, arranged."""

from typing import TYPE_CHECKING

import panel as pn
import panel_material_ui as pmui

from alignscope_explorer.exploring.controls import Controls
from alignscope_explorer.exploring.navigation import Navigation
from alignscope_explorer.exploring.opening import Opener
from alignscope_explorer.exploring.panels.alternatives import Alternatives
from alignscope_explorer.exploring.panels.comparison import Comparison
from alignscope_explorer.exploring.panels.cutter import Cutter
from alignscope_explorer.exploring.panels.inspector import Inspector
from alignscope_explorer.exploring.panels.side_by_side import SideBySide
from alignscope_explorer.exploring.panels.stretches import Stretches
from alignscope_explorer.exploring.panels.taking_away import TakeAway
from alignscope_explorer.exploring.panels.ties import Ties
from alignscope_explorer.exploring.plots.pictures import Pictures
from alignscope_explorer.state.runner import is_served
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.status import Status
from alignscope_explorer.ui.view import View

if TYPE_CHECKING:
    from alignscope import Alignment

PANELS = {
    "Check": Comparison,
    "Mismatch": Stretches,
    "Compare": SideBySide,
    "Cell": Inspector,
    "Alternatives": Alternatives,
    "Ties": Ties,
    "Cut out": Cutter,
    "Take away": TakeAway,
}
RULE = "1px solid #8884"
CELL = "width: 100%; min-width: 0; min-height: 0;"
PICTURES_HEIGHT = 580
"""Where they cannot take what the window leaves."""


def _css(always: str, narrow: str) -> list[str]:
    """It is the container's width that counts: beside JupyterLab's file browser, the window is much wider."""
    always, narrow = (rules.replace(";", " !important;") for rules in (always, narrow))
    return [
        f":host {{ {always} }} @container (width < 900px) {{ :host {{ {narrow} }} }}",
        ".scroll-button { display: none }",
    ]


class Explorer(View):
    """On a served page it fills its container. In a notebook it has a height, and shows its own errors."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        served = is_served()
        navigation, pictures = Navigation(state), Pictures(state, height=None)
        navigation.param.watch(lambda event: setattr(pictures, "tall_heatmap", event.new), "tall_heatmap")
        navigation.param.watch(lambda _: self._bring_forward(Stretches), "at_stretch")
        self._panels: dict[str, View] = {}
        self._tabs = pmui.TabMenu(
            items=list(PANELS),
            active=0,
            sx={
                "& .MuiTabs-root, & .MuiTab-root": {"minHeight": 34, "py": 0},
                "minHeight": 34,
                "& .MuiTab-root": {"minWidth": 0, "px": 1.5},
            },
            margin=(0, 8),
        )
        self._tabs.param.watch(lambda _: self._show_panel(), "active")
        self._holder = pn.Column(sizing_mode="stretch_width", styles={"flex": "1 1 0", "overflow": "auto"})
        height = "clamp(172px, 23vh, 300px)" if served else "190px"
        details = pn.Column(stylesheets=_css(f"grid-area: details; height: {height}; border-top: {RULE}; {CELL}", ""))
        side = pn.Column(
            stylesheets=_css(
                f"grid-area: side; overflow: hidden auto; contain: size; height: 100%; border-right: {RULE}; {CELL}",
                f"flex-flow: row wrap; overflow: visible; contain: none; height: auto; border: 0; border-top: {RULE};",
            )
        )
        main = pn.Column(navigation, pictures, stylesheets=_css(f"grid-area: main; height: 100%; {CELL}", ""))
        size = {"sizing_mode": "stretch_both" if served else "stretch_width"}
        # When it is narrow, the sliders go right under the pictures, so that a drag can still be watched.
        rows = "minmax(0, 1fr)" if served else f"{PICTURES_HEIGHT}px"
        grid = _css(
            f"display: grid; grid-template: 'side main' {rows} 'side details' auto / 290px 1fr; min-height: 0;",
            f"grid-template: 'main' {PICTURES_HEIGHT}px 'side' max-content 'details' max-content / 1fr;"
            "overflow-y: auto;",
        )
        # Panel stretches whatever holds the pictures, and a notebook has no height to stretch to.
        fit = {} if served else {"flex": "none"}
        both = pn.Column(side, main, details, navigation.keys, stylesheets=grid, styles=fit, **size)
        contents = [both] if served else [Status(state), both]
        self.layout = pn.Column(
            *contents,
            css_classes=["explore"],
            styles={"container-type": "inline-size", "min-height": "0"} | fit,
            **size,
        )
        state.param.watch(self._on_cell, "cell")

        def add_controls() -> None:
            opener, controls = Opener(state), Controls(state)
            opener.layout.stylesheets = _css("", "flex: 1 1 240px;")
            controls.layout.stylesheets = _css(
                "",
                "flex: 2 1 460px; max-width: none; display: grid; align-content: start; padding: 8px 0;"
                "grid-template-columns: repeat(auto-fit, minmax(230px, 1fr));",
            )
            side.extend([opener, controls])
            details.extend([self._tabs, self._holder])
            self._show_panel()

        # Material widgets take as long to draw as the pictures, and the first panel imports torch.
        self.when_drawn(add_controls)

    @property
    def alignment(self) -> "Alignment":
        """The best alignment as the controls stand now."""
        return self.state.alignment

    def _on_cell(self, *_: object) -> None:
        if self.state.cell is not None and list(PANELS.values())[self._tabs.active] is not Cutter:
            self._bring_forward(Inspector)

    def _bring_forward(self, panel: type[View]) -> None:
        self._tabs.active = list(PANELS.values()).index(panel)

    def _show_panel(self) -> None:
        """Panels are built on first use."""
        front = list(PANELS)[self._tabs.active]
        if front not in self._panels:
            self._panels[front] = PANELS[front](self.state)
            self._holder.append(self._panels[front].layout)
        for name, panel in self._panels.items():
            panel.layout.visible = panel.active = name == front
