"""The browser's address bar. Panel's `location` makes each change a step of the history, and does not hear Back."""

import param

from alignscope_explorer.state import address
from alignscope_explorer.state.runner import batch
from alignscope_explorer.state.state import State
from alignscope_explorer.ui.components import BROWSER
from alignscope_explorer.ui.internals import Messenger


class AddressBar(Messenger):
    query = param.String()

    _esm = BROWSER / "address.js"

    def __init__(self, state: State) -> None:
        super().__init__(query=address.query_of(state), width=0, height=0, margin=0)
        self._state = state
        state.param.watch(lambda *_: setattr(self, "query", address.query_of(state)), address.WATCHED)

    def receive(self, query: str) -> None:
        with batch():
            address.restore(self._state, query)
