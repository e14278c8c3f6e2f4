"""The served page: a header with three tabs over one state."""

from importlib import import_module
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as pmui
from panel.util import edit_readonly

from alignscope_explorer.exploring.explorer import Explorer
from alignscope_explorer.exploring.opening import served_file
from alignscope_explorer.state import loading
from alignscope_explorer.state.access import Access
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import VIEWS, State
from alignscope_explorer.ui import theme
from alignscope_explorer.ui.status import Status

ICON = Path(__file__).with_name("icon.svg")
HEADER_TABS = {
    "& .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white", "fontSize": 15},
    "& .MuiTab-root:not(.Mui-selected)": {"opacity": 0.75},
    "& .MuiTabs-indicator": {"backgroundColor": "white"},
}


def page(path: str | Path | None = None, *, model: str | None = None) -> pmui.Page:
    """One visitor's page. `path` is a corpus folder, a recording or saved emissions; by default there is an example."""
    access = Access.for_path(path)
    file = Path(path).expanduser().resolve() if path is not None and not Path(path).expanduser().is_dir() else None
    corpus = None if file else access.folder
    asked = pn.state.session_args.get("view", [b""])[0].decode(errors="replace")
    state = State(access=access, model=model, view=asked if asked in VIEWS else "review" if corpus else "explore")
    status = Status(state, floating=True)
    if file is not None:
        state.open(lambda progress: served_file(access, file.name, None, model, progress))

    holder = pn.Column(sizing_mode="stretch_both", styles={"min-height": "0"})
    built: dict[str, Any] = {}

    def build(view: str) -> Any:
        if view == "review":
            return import_module("alignscope_explorer.review").ReviewView(state, corpus)
        if view == "learn":
            return import_module("alignscope_explorer.learn").LearnView(state)
        return Explorer(state)

    def show(*_: object) -> None:
        with batch():
            if (
                state.recording is None
                and not state.is_opening
                and state.view != "learn"
                and (state.view == "explore" or not corpus)
            ):
                state.open(lambda _: loading.speech_example())
            if state.view not in built:
                built[state.view] = pn.Column(build(state.view), sizing_mode="stretch_both", styles={"min-height": "0"})
                holder.append(built[state.view])
            for view, layout in built.items():
                layout.visible = view == state.view
            tabs.active = VIEWS.index(state.view)

    tabs = pmui.TabMenu(items=[view.capitalize() for view in VIEWS], sx=HEADER_TABS, margin=(0, 24))
    holder.append(status)
    show()
    tabs.param.watch(lambda event: setattr(state, "view", VIEWS[event.new]), "active")
    state.param.watch(show, "view")

    shown = pmui.Page(
        title="alignscope",
        favicon=ICON,
        header=[tabs],
        main=[holder],
        theme_config=theme.MATERIAL,
        sx={"& .header": {"background": theme.BLUE, "color": "white"}},
        busy_indicator=None,
        site_url="",
    )
    # A Page follows the busy flag of the whole server, which would keep it in memory for ever.
    with edit_readonly(shown):
        shown.busy = False
    state.dark = shown.dark_theme
    shown.param.watch(lambda event: setattr(state, "dark", event.new), "dark_theme")
    return shown
