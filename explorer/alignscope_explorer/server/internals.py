"""All that the server uses of Bokeh, Panel and Tornado beyond their public APIs. See also ui/internals.py."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tornado.httputil import HTTPServerRequest
from tornado.iostream import IOStream
from tornado.web import RequestHandler


def real_request(context: Any) -> HTTPServerRequest | None:
    """The request that made a session, if any. `pn.state.headers` comes from a token, which a client can write."""
    request = context and context.request and context.request._request
    return request if isinstance(request, HTTPServerRequest) else None


def peer(request: Any) -> str:
    """The address at the other end of the socket. `remote_ip` can come from a header."""
    address = request.connection.context.address
    return address[0] if isinstance(address, tuple) else ""


def stream(request: Any) -> IOStream:
    """The socket of a request, also once it has become a websocket."""
    return request.server_connection.stream


@cache
def check_requests(application: Any, check: Callable[[Any, HTTPServerRequest], None]) -> None:
    """Call `check(session context, request)` before any request is given a session of the app. It raises to refuse.

    `panel serve` has no hook for this: it runs the app when a session is made, and not when one is joined.
    """
    find_session = application.create_session_if_needed

    async def find_and_check(session_id: str, request: Any = None, token: str | None = None) -> Any:
        session = await find_session(session_id, request, token)
        check(session.document.session_context, request)
        return session

    application.create_session_if_needed = find_and_check


@cache
def before_panel_logout(callback: Callable[[RequestHandler], None]) -> None:
    """Panel's logout only asks the browser to forget its cookie, and tells nobody."""
    from panel.auth import LogoutHandler

    log_out = LogoutHandler.get

    def get(handler: RequestHandler) -> Any:
        callback(handler)
        return log_out(handler)

    LogoutHandler.get = get
