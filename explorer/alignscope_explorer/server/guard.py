"""What a request may have, whichever command started the server, and that its page stays with it alone.

A page is made by one request and driven by another, the websocket. Under `panel serve` anybody may ask for any page by
its id, so the websocket must show all that the first request did.
"""

import asyncio
import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from tornado.httputil import HTTPServerRequest
from tornado.iostream import IOStream
from tornado.web import HTTPError

from alignscope.errors import InputError
from alignscope_explorer.server import internals
from alignscope_explorer.server.logins import Login

CHECK_SECONDS = 1.0
_RELAYED = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip", "Via")


def is_loopback(host: str) -> bool:
    """Whether only this machine is reached under that name or address."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_local(request: HTTPServerRequest) -> bool:
    """Whether it comes from this machine, and neither for a proxy's client nor for a web site.

    A web site can point a name of its own at 127.0.0.1, and its scripts can open websockets to any address.
    """
    headers = request.headers
    urls = [f"//{headers.get('Host', '')}", *headers.get_list("Origin")]
    try:
        hosts = [internals.peer(request), *(urlsplit(url).hostname or "" for url in urls)]
    except ValueError:
        return False
    return all(map(is_loopback, hosts)) and not any(name in headers for name in _RELAYED)


def cookie_of(request: HTTPServerRequest, name: str) -> str:
    return request.cookies[name].value if name in request.cookies else ""


@dataclass
class Terms:
    """What the websocket of a page must show."""

    local: bool = False
    cookie: str = ""
    """A value that one of its cookies must have."""
    login: Login | None = None
    websocket: HTTPServerRequest | None = None

    def are_met(self, request: HTTPServerRequest) -> bool:
        cookies = ["", *(morsel.value for morsel in request.cookies.values())]
        return (is_local(request) or not self.local) and self.cookie in cookies and _holds(self.login)


_terms: WeakKeyDictionary[Any, Terms] = WeakKeyDictionary()
_logged_in: dict[IOStream, Login] = {}


def protect(context: Any, terms: Terms) -> None:
    """Let one websocket join this session, if it meets the terms, and for as long as its login holds."""
    _terms[context] = terms
    internals.check_requests(context.server_context.application_context, _check)


def end_pages() -> None:
    """Close the websockets whose login no longer holds."""
    for stream, login in list(_logged_in.items()):
        if not _holds(login):
            stream.close()


def _check(context: Any, request: HTTPServerRequest) -> None:
    if (terms := _terms.get(context)) is None or request is terms.websocket:
        return
    if request.headers.get("Upgrade", "").lower() != "websocket":
        if request is not internals.real_request(context):
            raise HTTPError(403, reason="That page is somebody else's")
        return
    stream = internals.stream(request)
    if terms.websocket is not None or not terms.are_met(request):
        stream.close()
        raise HTTPError(403, reason="A websocket asked for a page that is not its own")
    terms.websocket = request
    if terms.login:
        _logged_in[stream] = terms.login
        _watch(stream)


def _watch(stream: IOStream) -> None:
    if stream.closed() or not _holds(_logged_in[stream]):
        stream.close()
        del _logged_in[stream]
    else:
        asyncio.get_running_loop().call_later(CHECK_SECONDS, _watch, stream)


def _holds(login: Login | None) -> bool:
    with suppress(InputError):
        return login is None or login.holds()
    return False
