"""The bar at the top of a served page."""

from typing import Any, ClassVar

import param
from panel.custom import Children, JSComponent

from alignscope_explorer.server.connection import BROWSER
from alignscope_explorer.state.state import VIEWS
from alignscope_explorer.ui.modules import SHARED


class Header(JSComponent):
    views = param.List(list(VIEWS))
    value = param.String(doc="The view in front.")
    dark = param.Boolean(False)
    extras = Children()

    _esm = BROWSER / "header.js"
    _importmap: ClassVar = {"imports": SHARED}
    _stylesheets: ClassVar = [(BROWSER / "header.css").read_text(encoding="utf-8")]

    def __init__(self, **params: Any) -> None:
        super().__init__(sizing_mode="stretch_width", height=52, margin=0, **params)
