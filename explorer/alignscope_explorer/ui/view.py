"""The base of every view."""

import sys
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import panel as pn
import param
from panel.viewable import Viewable, Viewer

from alignscope_explorer.state.runner import batch, is_served
from alignscope_explorer.state.state import State

REST_SECONDS = 0.25
"""How long a slider or the viewport must be still before work that need not follow a drag begins."""
_drawn: WeakSet[State] = WeakSet()


class View(Viewer):
    """A view of a `State`. Views know nothing of each other, so each works alone in a notebook."""

    active = param.Boolean(True, doc="A view that is out of sight computes nothing.")
    layout: Any

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(**params)
        self.state = state
        self._put_off: list[Callable[[], None]] = []
        self._frame: Any = None

    def follow(self, *names: str) -> None:
        """Call `refresh` now, and whenever the view is active and one of these parameters of the state changes."""

        def changed(*_: object) -> None:
            if self.active and self.state.solution is not None:
                self.refresh()

        self.state.param.watch(changed, list(names))
        self.param.watch(changed, "active")
        changed()

    def refresh(self) -> None:
        raise NotImplementedError

    def when_drawn(self, callback: Callable[[], None]) -> None:
        """Put off what would hold up the first picture. A script has no picture, and so does not wait."""
        if _kernel() and self.state not in _drawn:
            self._put_off.append(callback)
        else:
            pn.state.onload(batch()(callback))

    def __panel__(self) -> Any:
        if shell := _kernel():
            self.layout._alignscope_view = self
            shell.display_formatter.ipython_display_formatter.for_type(Viewable, _show)
        return self.layout

    def _ipython_display_(self) -> None:
        _show(self.__panel__())


def _kernel() -> Any:
    """The shell of the notebook that runs this code, if one does."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return shell if hasattr(shell, "kernel") and not is_served() else None


def _show(layout: Viewable) -> None:
    """Show a view, or any layout of Panel's that holds views, as a cell's output."""
    views = [part._alignscope_view for part in layout.select() if hasattr(part, "_alignscope_view")]
    if not views:
        raise NotImplementedError  # IPython then shows it in the usual way
    from alignscope_explorer.ui.jupyter import Frame

    def catch_up() -> None:
        _drawn.update(view.state for view in views)
        for view in views:
            while view._put_off:
                view._put_off.pop(0)()

    frame = views[0]._frame
    if frame is None or frame.shown is not layout:
        frame = Frame(layout, [view.state for view in views], catch_up)
        for earlier in {view._frame for view in views} - {None}:
            earlier.give_way()
        for view in views:
            view._frame = frame
    frame.show()
