"""The bar above the pictures. It is one component, which also plays the sound and saves the picture."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import param

from alignscope_explorer.state.runner import batch, describe
from alignscope_explorer.ui.internals import Messenger
from alignscope_explorer.ui.modules import SHARED, modules
from alignscope_explorer.ui.sound import Sound

BROWSER = Path(__file__).with_name("browser")


class Toolbar(Messenger):
    """It finds the pictures in the layout that holds it."""

    groups = param.List(doc="Lists of (command, label, title).")
    keys = param.List(doc="(keys, what they do)")
    pressed = param.Dict({}, doc="For the commands that are switches, whether each is on.")
    remark = param.String("", doc="What the last command found. It floats over the picture, so that nothing moves.")

    _esm = 'export { render } from "exploring/toolbar.js"'
    _importmap: ClassVar = {"imports": SHARED | modules("exploring", BROWSER)}
    _stylesheets: ClassVar = [(BROWSER / "toolbar.css").read_text(encoding="utf-8")]

    def __init__(self, run: Callable[[str], None], **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", min_height=35, margin=0, **params)
        self._run = run

    def order(self, order: str, **arguments: Any) -> None:
        """Have the browser "play", "stop", "save" or "list"."""
        self.send({"order": order, **arguments})

    def receive(self, request: dict[str, Any]) -> None:
        if request["kind"] == "press":
            with batch():
                self._run(request["command"])
            return
        try:
            answer: dict[str, Any] = {"result": Sound.with_key(request["recording"]).tile(int(request["index"]))}
        except Exception as error:
            answer = {"error": describe(error)}
        self.send({"id": request["id"], **answer})
