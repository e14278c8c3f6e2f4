"""All that the views use of Panel beyond its public API. tests/serving/test_internals.py notices the loss of each."""

from typing import Any, ClassVar

import panel as pn
from bokeh.core.serialization import Serialized, Serializer
from bokeh.document import Document
from panel.custom import JSComponent
from panel.io.state import set_curdoc


class Messenger(JSComponent):
    """A component that exchanges messages with its JavaScript."""

    def receive(self, message: Any) -> Any:
        """Called with what the browser gives to `model.send_msg`."""
        raise NotImplementedError

    def send(self, message: Any) -> None:
        """The browser gets it as `msg:custom`."""
        self._send_msg(message)

    @property
    def _handle_msg(self) -> Any:
        return self.receive  # itself, so that Panel sees whether it is a coroutine

    def _process_bokeh_event(self, doc: Any, event: Any) -> None:
        """As Panel's, without its busy flag: that is sent to every page of the server, twice for each message."""
        with set_curdoc(doc):
            self._process_event(event)


class Dragged(JSComponent):
    """A component whose parameters named in `dragged` follow the mouse."""

    dragged: ClassVar[list[str]] = []

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._priority_changes = cls.dragged  # Panel holds other changes back for 50 ms
        cls._busy__ignore = cls.dragged  # the page's busy flag would be sent twice for each move


class Markup(pn.pane.HTML):
    """Sends only its text when that changes. Panel's own also sends stylesheets, which in a notebook are on a CDN."""

    def _update(self, ref: str, model: Any) -> None:
        model.text = self._transform_object(self.object)["object"]


class UnheldDocument(Document):
    """Reports each change at once. Panel drops what it has held back for a document with no server."""

    def hold(self, policy: str = "combine") -> None:
        pass


def attach(layout: pn.viewable.Viewable, document: Document) -> None:
    """Draw `layout` into a document that has neither a server nor one of Panel's own channels to a notebook."""
    with pn.config.set(inline=False):  # or each Material widget would hold a copy of the whole library
        document.add_root(layout.get_root(document))


def detach(layout: pn.viewable.Viewable, document: Document) -> None:
    for root in document.roots:
        layout._cleanup(root)
        del pn.state._views[root.id]
    document.clear()


def patch_of(document: Document, changes: list[Any]) -> Serialized[Any]:
    """What Bokeh's server would send for these changes."""
    serializer = Serializer(references=document.models.synced_references)
    patch = {"events": serializer.encode(changes)}
    document.models.flush_synced(lambda model: not serializer.has_ref(model))
    return Serialized(patch, serializer.buffers)
