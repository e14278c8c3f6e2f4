"""Views in a notebook: each is a page of its own in a frame, which asks the kernel for the document as it is now.

Panel's own output holds the document as it was when the cell ran, with all its scripts. It is large, misses what
changes before it is drawn, and is false once reopened. Here the notebook keeps only a line that says to run the cell.
The frame also keeps JupyterLab's keys and styles apart from ours. The other half is browser/jupyter.js.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import anywidget
import panel as pn
import traitlets
from bokeh.core.json_encoder import serialize_json
from bokeh.core.serialization import Serialized
from bokeh.document.events import DocumentPatchedEvent
from IPython.display import display
from panel.io.state import set_curdoc

from alignscope_explorer.state.state import State
from alignscope_explorer.ui import bundles, internals
from alignscope_explorer.ui.surface import PAGE_CSS, Surface

IDLE = "Run this cell to see the view. It is drawn by the kernel, and not saved with the notebook."
# Jupyter's own words for a widget of an earlier kernel are an error that names no remedy.
_HIDE_ERROR = ".jp-OutputArea-child:has(.alignscope-idle) + * .jupyter-widgets:not(:has(*)) { display: none }"


class Frame(anywidget.AnyWidget):
    """Keeps any number of pages equal to one document. All of it runs on the kernel's event loop, between cells."""

    _esm = (Path(__file__).with_name("browser") / "jupyter.js").read_text(encoding="utf-8")
    note_class = traitlets.Unicode(help="Of the line that stands in for the frame, and is hidden by it.").tag(sync=True)

    def __init__(self, layout: pn.viewable.Viewable, states: Sequence[State], on_drawn: Callable[[], None]) -> None:
        super().__init__(note_class=f"alignscope-{uuid4().hex}")
        self.shown, self._states, self._on_drawn = layout, states, on_drawn
        self._loop = asyncio.get_running_loop()
        self._document = internals.UnheldDocument()
        self._changes: list[DocumentPatchedEvent] = []
        self._sent = 0
        self._files_sent: set[str] = set()
        self._pieces: defaultdict[str, str] = defaultdict(str)
        self._page = Surface(content=layout, sizing_mode="stretch_width", margin=0)
        # Messages may come on a thread of their own, while a cell runs.
        self.on_msg(lambda _, message, __: self._loop.call_soon_threadsafe(self._receive, message))

    def show(self) -> None:
        note = f'<p class="alignscope-idle {self.note_class}">{IDLE}</p><style>{_HIDE_ERROR}</style>'
        display({"text/html": note, "text/plain": IDLE}, raw=True)
        display(self)

    def give_way(self) -> None:
        """A Bokeh figure lies in one document at a time, so the view leaves this frame for another."""
        internals.detach(self._page, self._document)
        self.shown, self._states = None, ()
        self.send({"kind": "moved"})

    def _receive(self, message: dict[str, Any]) -> None:
        kind, page = message["kind"], message["page"]
        if not self._states:
            self.send({"kind": "moved"})
            return
        for state in self._states:
            state.dark = message["dark"]
        if kind == "open":
            self._open(page, message["files"])
        elif kind == "drawn":
            self._on_drawn()
        elif kind == "patch":
            self._pieces[page] += message["text"]
            if message["last"]:
                self._send_changes()  # or Bokeh would take the models in them for ones that the page has
                with set_curdoc(self._document):
                    self._document.apply_json_patch(json.loads(self._pieces.pop(page)), setter=page)

    def _open(self, page: str, files_there: list[str]) -> None:
        """The libraries go ahead, for the browser to run while the document is being made."""
        self._send_changes()
        self._files_sent = set()
        self._post({"kind": "libraries", "page": page}, Serialized(bundles.LIBRARIES | {"css": PAGE_CSS}), files_there)
        if not self._document.roots:
            internals.attach(self._page, self._document)
            self._document.on_change(self._note)
        self._post({"kind": "document", "page": page}, self._document.to_json(), files_there)

    def _note(self, change: Any) -> None:
        if isinstance(change, DocumentPatchedEvent):
            self._changes.append(change)
            if len(self._changes) == 1:
                self._loop.call_soon_threadsafe(self._send_changes)

    def _send_changes(self) -> None:
        """All that one callback changed goes as one patch. The page that made a change passes over it."""
        changes, self._changes = self._changes, []
        for page, run in groupby(changes, lambda change: change.setter):
            self._sent += 1
            self._post({"kind": "patch", "page": page}, internals.patch_of(self._document, list(run)))

    def _post(self, heading: dict[str, Any], content: Serialized[Any], files_there: Sequence[str] = ()) -> None:
        """Send JSON with its arrays, and with the files that it names and the browser lacks."""
        text, arrays = serialize_json(content), content.buffers or []
        named = bundles.named_in(text)
        files = {name: named[name] for name in named.keys() - self._files_sent - set(files_there)}
        self._files_sent |= named.keys()
        listed = {
            "files": [(name, path.suffix) for name, path in files.items()],
            "arrays": [item.id for item in arrays],
        }
        self.send(
            heading | listed | {"count": self._sent},
            [text.encode(), *(path.read_bytes() for path in files.values()), *(item.to_bytes() for item in arrays)],
        )
