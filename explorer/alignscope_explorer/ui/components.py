"""The widgets that Panel lacks (a cost slider with flip points, a light table, a legend, keys), and shorthands."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from alignscope_explorer.state.runner import batch
from alignscope_explorer.ui.internals import Dragged, Messenger

BROWSER = Path(__file__).with_name("browser")
STYLE = (BROWSER / "components.css").read_text(encoding="utf-8")


class CostSlider(Dragged):
    """A cost from 0 to `highest`, then "off". `value` is infinite when it is off."""

    cost = param.Number(None, allow_None=True, bounds=(0, None), doc="`value` as JSON can carry it: None is off.")
    highest = param.Number(100.0)
    label = param.String()
    help = param.String()
    disabled = param.Boolean(False)
    marks = param.List(doc="(cost, what happens there)")

    _esm = BROWSER / "slider.js"
    _stylesheets: ClassVar = [STYLE]
    dragged: ClassVar = ["cost"]

    def __init__(self, value: float = math.inf, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "height": 52, "margin": (2, 10), **params})
        self.value = value

    @property
    def value(self) -> float:
        return math.inf if self.cost is None else float(self.cost)

    @value.setter
    def value(self, value: float) -> None:
        self.cost = None if math.isinf(value) else float(value)


class Table(JSComponent):
    header = param.List()
    rows = param.List(doc="Lists of plain text.")
    numeric = param.List(doc="The columns to align on the right.")
    selectable = param.Boolean(False)
    selected = param.Integer(None, allow_None=True)

    _esm = BROWSER / "table.js"
    _stylesheets: ClassVar = [STYLE]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "margin": (0, 10), **params})


class Switches(JSComponent):
    """A legend. The Material theme takes any class whose name ends in "Legend" for Bokeh's own."""

    entries = param.List(doc="(name, shape, colour)")
    hidden = param.List(doc="The names that have been switched off.")

    _esm = BROWSER / "legend.js"
    _stylesheets: ClassVar = [STYLE]


class Keys(Messenger):
    """Calls `actions[key]` while the layout that holds it is showing."""

    keys = param.List()

    _esm = BROWSER / "keys.js"

    def __init__(self, actions: Mapping[str, Callable[[], None]]) -> None:
        super().__init__(keys=list(actions), width=0, height=0, margin=0)
        self._actions = actions

    def receive(self, key: str) -> None:
        if key in self._actions:
            with batch():
                self._actions[key]()


def small_button(label: str, action: Callable[[], None], **params: Any) -> pmui.Button:
    def click(_: object) -> None:
        with batch():
            action()

    return pmui.Button(
        label=label, on_click=click, variant="text", size="small", margin=(2, 4), align="center", **params
    )


def bind(widget: Any, state: param.Parameterized, name: str) -> Any:
    """Keep a widget's value and a parameter of the state equal, whichever changes."""
    widget.value = getattr(state, name)
    widget.param.watch(
        lambda _: setattr(state, name, widget.value), "cost" if isinstance(widget, CostSlider) else "value"
    )
    state.param.watch(lambda _: setattr(widget, "value", getattr(state, name)), name)
    return widget
