"""Who has opened a page."""

import re
import secrets
import threading
from typing import Any

import panel as pn
import param
from panel.custom import JSComponent

from alignscope_explorer.state.uploads import EXPIRY_DAYS, Visitor, erase_expired

COOKIE = "alignscope-browser"


class Visit:
    """The visitor, and what their page shows of that in its header, or holds unseen."""

    def __init__(self, own_machine: bool) -> None:
        self.header: list[Any] = []
        self.hidden: list[Any] = []
        if pn.state.user is not None or own_machine:
            self.visitor = Visitor(login=pn.state.user)
            return
        known = pn.state.cookies.get(COOKIE, "")
        self.visitor = Visitor(browser=known if re.fullmatch("[0-9a-f]{32}", known) else secrets.token_hex(16))
        cookie = f"{COOKIE}={self.visitor.browser}; max-age={EXPIRY_DAYS * 86_400}; path=/; samesite=lax"
        self.hidden.append(_Cookie(cookie=cookie, width=0, height=0, margin=0))
        threading.Thread(target=erase_expired, daemon=True).start()


class _Cookie(JSComponent):
    """`panel serve` gives an app no way to add a header to its response."""

    cookie = param.String()

    _esm = "export function render({ model }) { document.cookie = model.cookie }"
