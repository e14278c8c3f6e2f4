"""The served page: a header with three tabs over one state."""

import time
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import panel as pn
import panel_material_ui as pmui

from alignscope.errors import InputError
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.server.visit import Visit
from alignscope_explorer.state import address
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import VIEWS, State
from alignscope_explorer.state.workspace import Workspace
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.address_bar import AddressBar
from alignscope_explorer.ui.internals import eager_template, ignore_busy_flag
from alignscope_explorer.ui.status import Status

ICON = Path(__file__).with_name("icon.svg")
HEADER_TABS = {
    "& .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white", "fontSize": 15},
    "& .MuiTab-root:not(.Mui-selected)": {"opacity": 0.75},
    "& .MuiTabs-indicator": {"backgroundColor": "white"},
    "@media (max-width: 599px)": {"& .MuiTab-root": {"minWidth": 0, "px": 1}},
}
FITTED = {"min-height": "0", "min-width": "0"}  # Panel would make room for the widest row, wrapped or not
FETCH_SECONDS = 0.1
"""In which a browser on this machine gets the libraries. While a view is being built, nothing is served."""
PAGE_LOOK = {
    "& .header": {"background": theme.BLUE, "color": "white"},
    "@media (max-width: 599px)": {"& .header .title": {"display": "none"}},
}


def page(
    path: str | Path | None = None, settings: Settings = DEFAULT_SETTINGS, *, own_machine: bool = False
) -> pmui.Page:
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
            tabs.active = VIEWS.index(state.view)

    names = [view.capitalize() for view in VIEWS]
    tabs = pmui.TabMenu(items=names, active=VIEWS.index(state.view), sx=HEADER_TABS, margin=(0, 24))
    holder.extend([status, AddressBar(state), *visit.hidden])
    # The bare page goes out first, and the view is built while the browser runs the libraries.
    state.runner("Building the page").submit(lambda _: time.sleep(FETCH_SECONDS), show)
    tabs.param.watch(lambda event: setattr(state, "view", VIEWS[event.new]), "active")
    state.param.watch(show, "view")

    shown = pmui.Page(
        title="alignscope",
        template=eager_template(),
        favicon=ICON,
        header=[tabs, *visit.header],
        main=[holder],
        theme_config=theme.MATERIAL,
        sx=PAGE_LOOK,
        dark_theme=state.dark,
        busy_indicator=None,
        site_url="",
    )
    ignore_busy_flag(shown)
    state.param.watch(lambda event: setattr(shown, "dark_theme", event.new), "dark")
    shown.param.watch(lambda event: setattr(state, "dark", event.new), "dark_theme")
    return shown
