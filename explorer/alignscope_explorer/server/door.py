"""How `alignscope serve` lets requests in: with a login if there are passwords, and otherwise from this machine."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from bokeh.server.auth_provider import AuthProvider
from tornado.template import Template
from tornado.web import Finish, RequestHandler

from alignscope.errors import InputError
from alignscope_explorer.server import guard, logins
from alignscope_explorer.server.passwords import Passwords, plain_name

PAGE = Template(Path(__file__).with_name("login.html").read_bytes())
NOT_LOCAL = "This server has no login, so it opens only on its own machine, as localhost, and through no proxy."
NO_LOGINS = "Nobody can log in until the server’s password file is mended. The server’s log says how."
LONGEST_NAME = 100
log = logging.getLogger(__name__)


class Door(AuthProvider):
    """Bokeh asks it about every page and websocket. A request that has a login gets it as `request.login`."""

    def __init__(self, passwords: Passwords | None) -> None:
        self.passwords = passwords
        self._problem = ""
        super().__init__()

    login_url = "/login"
    logout_url = "/logout"

    @property
    def endpoints(self) -> list[tuple[Any, ...]]:
        handlers = {self.login_url: _LogIn, self.logout_url: _LogOut} if self.passwords else {}
        return [(url, handler, {"door": self}) for url, handler in handlers.items()]

    async def get_user_async(self, handler: Any) -> str | None:
        request = handler.request
        if self.passwords is None:
            if not guard.is_local(request):
                raise _refusal(handler, 403, NOT_LOCAL)
            name = "local"
        elif login := self.ask(handler, logins.login_of, handler.get_cookie(_cookie_name(handler), "")):
            request.login, name = login, login.name
        else:
            return None
        # Bokeh must know the names under which browsers reach the server.
        if "*" not in request.host:
            handler.application.websocket_origins.add(request.host.lower())
        return name

    def ask(self, handler: RequestHandler, question: Callable[..., Any], *arguments: str) -> logins.Login | None:
        """Put a question to the passwords. If they cannot be read, the request ends here."""
        try:
            answer = question(self.passwords, *arguments)
        except InputError as error:
            if self._problem != str(error):  # once, as waiting pages keep asking
                log.error("%s Nobody can log in.", error)
            self._problem = str(error)
            raise _refusal(handler, 503, NO_LOGINS) from error
        self._problem = ""
        return answer


class _Handler(RequestHandler):
    def initialize(self, door: Door) -> None:
        self.door = door
        self.set_header("Cache-Control", "no-store")

    @property
    def query(self) -> str:
        """Where the visitor was. Only the query is kept, so no link can send them to another site."""
        return "?" + self.get_query_argument("next", "").partition("?")[2]


class _LogIn(_Handler):
    def get(self) -> None:
        self.write(_page(query=self.query))

    def post(self) -> None:
        name = plain_name(self.get_body_argument("username", ""))[:LONGEST_NAME]
        if login := self.door.ask(self, logins.log_in, name, self.get_body_argument("password", "", strip=False)):
            secure = self.request.headers.get("Origin", "").startswith("https:")
            options: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": secure}
            self.set_cookie(_cookie_name(self), login.cookie, expires_days=logins.LOGIN_DAYS, **options)
            self.redirect(f"./{self.query}".removesuffix("?"), status=303)
        else:
            self.set_status(403)
            self.write(_page(query=self.query, name=name, error="Invalid name or password."))


class _LogOut(_Handler):
    def get(self) -> None:
        if logins.is_known(cookie := self.get_cookie(_cookie_name(self), "")):
            logins.log_out(cookie)
        guard.end_pages()
        self.clear_cookie(_cookie_name(self))
        self.write(_page(query=self.query, note="You are logged out."))


def _cookie_name(handler: RequestHandler) -> str:
    """Browsers share cookies among all the ports of a host."""
    return f"alignscope-login-{urlsplit(f'//{handler.request.host}').port or ''}"


def _page(*, query: str | None = None, name: str = "", note: str = "", error: str = "") -> bytes:
    """It has the form, unless `query` is None."""
    return PAGE.generate(query=query, name=name, note=note, error=error, longest=LONGEST_NAME)


def _refusal(handler: RequestHandler, status: int, reason: str) -> Finish:
    handler.set_status(status)
    return Finish(_page(note=reason))
