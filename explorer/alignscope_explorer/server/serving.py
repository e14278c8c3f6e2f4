"""The server behind `alignscope serve`: on loopback, or on another address behind Panel's login."""

import errno
import ipaddress
import secrets
import socket
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from alignscope.errors import InputError
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope_explorer.state.workspace import Workspace

LOGIN_PAGE = Path(__file__).with_name("login.html")  # Panel's own loads its logo from the network


def serve(
    path: str | Path | None = None,
    address: str = "127.0.0.1",
    port: int = 5006,
    *,
    password: str | None = None,
    show: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
) -> None:
    """Serve the explorer on a corpus folder, a file or the examples, until interrupted.

    `password` is one that everybody shares, or the path of a JSON file of {"name": "password"}. Port 0 takes a free
    one. `show` opens a browser.
    """
    if not password and not is_loopback(address):
        raise InputError(
            f"Other machines can reach {address or 'every address'}, so it needs a login. "
            "Set ALIGNSCOPE_PASSWORD, or give --password."
        )
    Workspace(path)  # a wrong path is reported here, not by every page

    import panel as pn

    from alignscope_explorer.server.page import page as visitor_page

    def page() -> Any:
        # Bokeh must know the names under which browsers reach the server. After a login any will do. Without one,
        # only loopback names: a web site could otherwise point a name of its own at this machine.
        host = pn.state.headers.get("Host", "").lower()
        if not password and not is_loopback(urlsplit(f"//{host}").hostname or ""):
            return pn.pane.Str("Open this page as localhost.")
        server._tornado.websocket_origins.add(host)
        return visitor_page(path, settings, own_machine=True)

    login = {"basic_auth": password, "login_template": str(LOGIN_PAGE), "logout_template": str(LOGIN_PAGE)}
    try:
        server = pn.io.server.get_server(
            {"/": page},
            address=address,
            port=port,
            title="alignscope",
            show=show,
            sign_sessions=True,
            secret_key=secrets.token_urlsafe(32).encode(),
            cookie_secret=secrets.token_urlsafe(32),
            **(login if password else {}),
        )
    except (OSError, OverflowError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        reason = "it is in use; choose another with --port" if in_use else getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on {address}, port {port}: {reason}.") from error
    name = socket.gethostname() if address in ("", "0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    print(f"alignscope is at http://{name}:{server.port}/ (Ctrl-C stops it)", flush=True)
    threading.Thread(target=_warm_up, daemon=True).start()
    server.start()
    server.io_loop.start()


def _warm_up() -> None:
    """Load, or compile, what the first picture needs while the user is still opening the page."""
    from alignscope_explorer.state import compiling, loading
    from alignscope_explorer.state.solution import solve

    compiling.watch()
    example = loading.speech_example()
    trellis = solve(example, example.options).trellis
    trellis.picture("loss", (0, 1), (0, 1), (1, 1))
    trellis.path_ties()


def is_loopback(host: str) -> bool:
    """Whether only this machine is reached under that name or address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
