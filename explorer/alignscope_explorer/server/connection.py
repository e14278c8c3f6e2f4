"""The page's watch on its connection. The work is in browser/connection.js; the server only answers its beat."""

from pathlib import Path
from typing import Any

import panel as pn
import param

from alignscope_explorer.ui.internals import Messenger

BROWSER = Path(__file__).with_name("browser")


class Connection(Messenger):
    css = param.String((BROWSER / "connection.css").read_text(encoding="utf-8"), doc="Its cards lie over the page.")

    _esm = BROWSER / "connection.js"

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)
        # Bokeh's own attempts end within a minute, and after a restart would join a new session to the old page.
        pn.state.curdoc.config.update(reconnect_session=False, notify_connection_status=False)

    def receive(self, message: Any) -> None:
        self.send(message)
