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
from alignscope_explorer.exploring.panels.ties import Ties
from alignscope_explorer.exploring.plots.pictures import Pictures
from alignscope_explorer.state.runner import is_served
from alignscope_explorer.state.state import State
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.status import Status
from alignscope_explorer.ui.view import View

if TYPE_CHECKING:
    from alignscope import Alignment

PANELS = {"Compare": Comparison, "Cell": Inspector, "Alternatives": Alternatives, "Ties": Ties, "Cut out": Cutter}
RULE = "1px solid #8884"


class Explorer(View):
    """On a served page it fills its container. In a notebook it has a height, and shows its own errors."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        served = is_served()
        navigation = Navigation(state)
        self._panels: dict[str, View] = {}
        self._tabs = pmui.TabMenu(
            items=list(PANELS),
            active=0,
            sx={"& .MuiTabs-root, & .MuiTab-root": {"minHeight": 34, "py": 0}, "minHeight": 34},
            margin=(0, 10),
        )
        self._tabs.param.watch(lambda _: self._show_panel(), "active")
        self._holder = pn.Column(sizing_mode="stretch_width", styles={"flex": "1 1 0", "overflow-y": "auto"})
        details = pn.Column(
            self._tabs,
            self._holder,
            sizing_mode="stretch_width",
            styles={"height": "clamp(170px, 23vh, 300px)" if served else "210px", "flex": "none", "border-top": RULE},
        )
        side = pn.Column(
            Opener(state),
            Controls(state),
            width=290,
            sizing_mode="stretch_height",
            scroll="y-auto",
            styles={"border-right": RULE},
        )
        main = pn.Column(
            navigation, Pictures(state, height=None), details, sizing_mode="stretch_both", styles={"min-width": "0"}
        )
        size = {"sizing_mode": "stretch_both"} if served else {"sizing_mode": "stretch_width", "height": 800}
        self.layout = pn.Row(side, main, navigation.keys, **size)
        if not served:
            self.layout = pmui.Column(
                Status(state), self.layout, sizing_mode="stretch_width", theme_config=theme.MATERIAL
            )
        state.param.watch(self._on_cell, "cell")
        # The comparison imports torch, which must not hold up the first picture.
        pn.state.onload(self._show_panel)

    @property
    def alignment(self) -> "Alignment":
        """The best alignment as the controls stand now."""
        return self.state.alignment

    def _on_cell(self, *_: object) -> None:
        if self.state.cell is not None and self._tabs.active != list(PANELS).index("Cut out"):
            self._tabs.active = list(PANELS).index("Cell")

    def _show_panel(self) -> None:
        """Panels are built on first use. The comparison goes on out of sight, as its paths stay in the picture."""
        front = list(PANELS)[self._tabs.active]
        for name in "Compare", front:
            if name not in self._panels:
                self._panels[name] = PANELS[name](self.state)
                self._holder.append(self._panels[name].layout)
        for name, panel in self._panels.items():
            panel.layout.visible, panel.active = name == front, name in (front, "Compare")
