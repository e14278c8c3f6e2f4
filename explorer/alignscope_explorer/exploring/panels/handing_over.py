"""Two ways out of the page: text to copy, and a file for the browser's downloads."""

from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from alignscope_explorer.ui import theme
from alignscope_explorer.ui.internals import Messenger

_STYLE = f"""
.box {{ display: flex; align-items: start; gap: 8px; padding: 6px 10px; border-radius: 6px; background: #8882; }}
.box[hidden] {{ display: none; }}
pre {{ flex: 1; min-width: 0; margin: 2px 0; font: 12px {theme.MONOSPACE};
  white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; }}
button {{ flex: none; padding: 0 6px; border: 0; background: none; font: 500 12px/20px {theme.FONT}; cursor: pointer;
  color: var(--mui-palette-primary-main, {theme.BLUE}); }}
"""


class Snippet(JSComponent):
    """Code, with a button that copies it. It is hidden while it is empty."""

    text = param.String()
    verb = param.String("Copy")

    _esm = Path(__file__).with_name("snippet.js")
    _stylesheets: ClassVar = [_STYLE]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", "margin": (0, 10), **params})


class Saver(Messenger):
    _esm = Path(__file__).with_name("saver.js")

    def __init__(self) -> None:
        super().__init__(width=0, height=0, margin=0)

    def save(self, name: str, content: str) -> None:
        self.send({"name": name, "content": content})
