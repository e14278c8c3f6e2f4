"""The served page: a header with three tabs over one state."""

import time
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import panel as pn
import param
from bokeh.document import Document
from panel_material_ui.base import BASE_TEMPLATE

from alignscope.errors import InputError
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.server.header import Header
from alignscope_explorer.server.visit import Visit
from alignscope_explorer.state import address
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import State
from alignscope_explorer.state.workspace import Workspace
from alignscope_explorer.ui.address_bar import AddressBar
from alignscope_explorer.ui.components import bind
from alignscope_explorer.ui.status import Status
from alignscope_explorer.ui.surface import PAGE_CSS, Surface

TEMPLATE = BASE_TEMPLATE.environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
ICON = "data:image/svg+xml," + quote(Path(__file__).with_name("icon.svg").read_text(encoding="utf-8"))
FITTED = {"min-height": "0", "min-width": "0"}  # Panel would make room for the widest row, wrapped or not
FETCH_SECONDS = 0.1
"""In which a browser on this machine gets the libraries. While a view is being built, nothing is served."""


def page(
    path: str | Path | None = None, settings: Settings = DEFAULT_SETTINGS, *, own_machine: bool = False
) -> Surface:
    """One visitor's page. `path` is a corpus folder, a recording or saved emissions; by default there is an example.

    `own_machine` says that whoever comes without a login is the user of this machine.
    """
    visit = Visit(own_machine)
    workspace = Workspace(visit.offer(path), settings, visit.visitor)
    workspace.uploads.note_visit()
    state = State(workspace=workspace, view="review" if workspace.is_corpus else "explore")
    status = Status(state, floating=True)
    query = {name: values[0].decode(errors="replace") for name, values in pn.state.session_args.items()}
    try:
        if workspace.file and "recording" not in query:
            query["recording"] = workspace.name_of(workspace.file)
        address.restore(state, urlencode(query))
    except InputError as error:
        state.fail(str(error))

    holder = pn.Column(sizing_mode="stretch_both", styles=FITTED)
    built: dict[str, Any] = {}

    def build(view: str) -> Any:
        if view == "review":
            return import_module("alignscope_explorer.review").ReviewView(state)
        if view == "learn":
            return import_module("alignscope_explorer.learn").LearnView(state)
        return Explorer(state)

    def show(*_: object) -> None:
        with batch():
            if state.view not in built:
                built[state.view] = pn.Column(build(state.view), sizing_mode="stretch_both", styles=FITTED)
                holder.append(built[state.view])
            for view, layout in built.items():
                layout.visible = view == state.view

    header = Header(value=state.view, dark=state.dark, extras=visit.header)
    holder.extend([header, status, AddressBar(state), *visit.hidden])
    # The bare page goes out first, and the view is built while the browser runs the libraries.
    state.runner("Building the page").submit(lambda _: time.sleep(FETCH_SECONDS), show)
    state.param.watch(show, "view")

    bind(header, state, "view")
    header.param.watch(lambda event: setattr(state, "dark", event.new), "dark")
    state.param.watch(lambda event: setattr(header, "dark", event.new), "dark")
    return ServedPage(content=holder, dark=state.dark, sizing_mode="stretch_both", margin=0)


class ServedPage(Surface):
    dark = param.Boolean(False, doc="How it opens, until the header has been drawn.")

    def server_doc(self, doc: Document | None = None, title: str | None = None, location: Any = True) -> Document:
        doc = super().server_doc(doc, "alignscope", location)
        doc.template = TEMPLATE
        doc.template_variables.update(
            material=BASE_TEMPLATE,
            is_page=False,
            theme_name="default",
            icon=ICON,
            css=PAGE_CSS,
            theme="dark" if self.dark else "light",
        )
        return doc
