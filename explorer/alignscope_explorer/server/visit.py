"""Who has opened a page, and what they may have."""

import logging
import re
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import panel as pn
import param
from panel.custom import JSComponent
from panel.io.resources import LOCAL_DIST
from tornado.web import RequestHandler

from alignscope.errors import InputError
from alignscope_explorer.server import guard, internals, logins
from alignscope_explorer.server.connection import BROWSER, Connection
from alignscope_explorer.server.logins import Login
from alignscope_explorer.server.passwords import PasswordFile, passwords_from
from alignscope_explorer.state.uploads import EXPIRY_DAYS, Visitor, erase_expired

COOKIE = "alignscope-browser"
NOT_LOCAL = "Without a login, the server’s folder opens only on its own machine."
ENDED = "Your login has ended."
NO_LOGINS = "The server’s folder is closed until its password file is mended."
log = logging.getLogger(__name__)


class Visit:
    """The visitor, and what their page shows of that in its header, or holds unseen.

    `own_machine` says that whoever comes from this machine without a login is its user, and not just a browser.
    """

    def __init__(self, own_machine: bool) -> None:
        self.header: list[Any] = []
        self.hidden: list[Any] = []
        self.visitor, self._refusal = Visitor(), ""
        self._passwords: PasswordFile | None = None
        self._terms, self._account = guard.Terms(), Account()
        context = pn.state.curdoc and pn.state.curdoc.session_context
        if (request := internals.real_request(context)) is None:
            self._refusal = NOT_LOCAL if context else ""
            return
        if request.path.endswith("/ws"):
            # A page that is slow to connect has lost its session, and Panel would style this new one from its CDN.
            pn.state.curdoc.template_variables["dist_url"] = LOCAL_DIST
        login = getattr(request, "login", None) or self._panel_login(request)
        if login or self._refusal:
            self._account.param.update(logout_url=context.logout_url or "", note=self._refusal)
        elif not guard.is_local(request):
            self._refusal = NOT_LOCAL
        if login:
            self.visitor, self._account.user = Visitor(login=login.name), login.name
            self._terms.login, self._terms.cookie = login, login.cookie
        elif own_machine and not self._refusal:
            self._terms.local = True
        else:
            self._know_by_cookie(guard.cookie_of(request, COOKIE))
        guard.protect(context, self._terms)
        self.header.append(self._account)
        self.hidden.append(Connection())

    def offer(self, path: str | Path | None) -> str | Path | None:
        """`path`, if this visitor may open the server's files. Otherwise None, and the header says why."""
        if path is None:
            return None
        if self._passwords:
            given = Path(path).expanduser()
            self._check(PasswordFile(self._passwords.path, given if given.is_dir() else given.parent).read)
        if self._refusal:
            self._account.note = self._refusal
            return None
        self._terms.local = self._terms.login is None
        return path

    def _panel_login(self, request: Any) -> Login | None:
        """That of `panel serve --basic-auth` or `--oauth-provider`. Panel calls all who have none "guest"."""
        name, cookie = pn.state.user, guard.cookie_of(request, "user")
        if not name or not cookie:
            return None
        internals.before_panel_logout(_end_panel_login)
        passwords = self._check(lambda: passwords_from(pn.config.basic_auth, None, None))
        self._passwords = passwords if isinstance(passwords, PasswordFile) else None
        login = logins.panel_login(name, cookie, passwords)
        if not self._refusal and not login.holds():
            self._refusal = ENDED
        return None if self._refusal else login

    def _check(self, read_passwords: Callable[[], Any]) -> Any:
        try:
            return read_passwords()
        except InputError as error:
            log.error("%s", error)
            self._refusal = NO_LOGINS

    def _know_by_cookie(self, secret: str) -> None:
        if re.fullmatch("[0-9a-f]{32}", secret):
            self._terms.cookie = secret
        else:
            secret = secrets.token_hex(16)
        self.visitor = Visitor(browser=secret)
        self._account.cookie = f"{COOKIE}={secret}; max-age={EXPIRY_DAYS * 86_400}; path=/; samesite=lax"
        threading.Thread(target=erase_expired, daemon=True).start()


def _end_panel_login(handler: RequestHandler) -> None:
    if handler.get_signed_cookie("user"):
        logins.log_out(guard.cookie_of(handler.request, "user"))
        guard.end_pages()


class Account(JSComponent):
    """The end of the header: who is logged in, a way out, and why the server's folder is missing."""

    user = param.String()
    logout_url = param.String()
    note = param.String()
    cookie = param.String(doc="To be set. `panel serve` gives an app no way to add a header to its response.")

    _esm = BROWSER / "account.js"
    _stylesheets: ClassVar = [(BROWSER / "account.css").read_text(encoding="utf-8")]

    def __init__(self) -> None:
        super().__init__(sizing_mode="stretch_width", align="center", margin=(0, 8))
