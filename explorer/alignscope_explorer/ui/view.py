"""The base of every view."""

from typing import Any

import param
from panel.viewable import Viewer

from alignscope_explorer.state.state import State

REST_SECONDS = 0.25
"""How long a slider or the viewport must be still before work that need not follow a drag begins."""


class View(Viewer):
    """A view of a `State`. Views know nothing of each other, so each works alone in a notebook."""

    active = param.Boolean(True, doc="A view that is out of sight computes nothing.")
    layout: Any

    def __init__(self, state: State, **params: Any) -> None:
        super().__init__(**params)
        self.state = state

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

    def __panel__(self) -> Any:
        return self.layout
