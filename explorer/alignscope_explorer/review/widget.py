"""The browser component, and the line between it and the server's threads."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param

from alignscope_explorer.review.keys import key_table
from alignscope_explorer.state.runner import describe
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.internals import Messenger
from alignscope_explorer.ui.modules import SHARED, modules

BROWSER = Path(__file__).with_name("browser")
HUES = ("blue", "sky", "green", "orange", "vermilion", "purple", "grey")


def _stylesheet() -> str:
    hues = "".join(f"--{name}: {getattr(theme, name.upper())};" for name in HUES)
    pages = "".join(
        f"{selector} {{ --ink: {theme.ink(dark)}; --paper: {theme.paper(dark)}; }}"
        for selector, dark in ((".workbench", False), (".workbench.dark", True))
    )
    return f":host {{ {hues} --font: {theme.FONT}; }} {pages} {(BROWSER / 'review.css').read_text('utf-8')}"


class ReviewWidget(Messenger):
    """Everything travels as requests and replies, so no key press makes Panel lay the page out again."""

    dark = param.Boolean(False)
    served = param.Boolean(False, doc="Whether the view has the page to itself, and so may take the keyboard.")
    keys = param.List(key_table())

    _esm = 'export { render } from "review/workbench.js"'
    _importmap: ClassVar = {"imports": SHARED | modules("review", BROWSER)}
    _stylesheets: ClassVar = [_stylesheet()]

    def __init__(
        self, answer: Callable[[dict[str, Any]], "Future[Any]"], deliver: Callable[[Any], Any], **params: Any
    ) -> None:
        """`answer` starts on a request. `deliver` gets its result on the event loop, and returns what is to be sent."""
        super().__init__(**params)
        self._answer, self._deliver = answer, deliver
        self._page = pn.state.curdoc if self.served else None

    def on_page(self, callback: Callable[[], None]) -> None:
        """Call back holding the page's lock."""
        if self._page is None:
            callback()
        elif self._page.session_context is not None:
            self._page.add_next_tick_callback(callback)

    def nudge(self) -> None:
        """Make the browser ask for a new scene."""
        self.send({})

    async def receive(self, request: dict[str, Any]) -> None:
        try:
            result = await asyncio.wrap_future(self._answer(request))
        except Exception as error:
            message = describe(error)
            self.on_page(lambda: self.send({"id": request["id"], "error": message}))
        else:
            self.on_page(lambda: self.send({"id": request["id"], "result": self._deliver(result)}))
