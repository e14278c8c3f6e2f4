"""The server behind `alignscope serve`: on loopback, or on another address behind a login."""

import errno
import gc
import secrets
import socket
import threading
from pathlib import Path

from alignscope.errors import InputError
from alignscope.speech.settings import DEFAULT_SETTINGS, Settings
from alignscope_explorer.server.guard import is_loopback
from alignscope_explorer.server.passwords import PasswordFile, passwords_from
from alignscope_explorer.state.workspace import Workspace


def serve(
    path: str | Path | None = None,
    address: str = "127.0.0.1",
    port: int = 5006,
    *,
    password: str | None = None,
    password_file: str | Path | None = None,
    show: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
) -> None:
    """Serve the explorer on a corpus folder, a file or the examples, until interrupted.

    `password` is one that everybody shares, and `password_file` is JSON of {"name": "password"}. A `password` that
    looks like a path is taken for that file. Port 0 takes a free one. `show` opens a browser.
    """
    folder = Workspace(path).folder  # a wrong path is reported here, not by every page
    passwords = passwords_from(password, password_file, folder)
    if not passwords and not is_loopback(address):
        raise InputError(
            f"Other machines can reach {address or 'every address'}, so it needs a login. "
            "Set ALIGNSCOPE_PASSWORD, or give --password-file."
        )

    import panel as pn

    from alignscope_explorer.server.door import Door
    from alignscope_explorer.server.page import page
    from alignscope_explorer.server.warming import warm_up

    try:
        server = pn.io.server.get_server(
            {"/": lambda: page(path, settings, own_machine=True)},
            address=address,
            port=port,
            title="alignscope",
            show=show,
            sign_sessions=True,
            secret_key=secrets.token_urlsafe(32).encode(),
            auth_provider=Door(passwords),
            include_headers=["Host"],  # these two keep the login's cookie out of the page's text
            include_cookies=[],
        )
    except (OSError, OverflowError) as error:
        in_use = getattr(error, "errno", None) == errno.EADDRINUSE
        reason = "it is in use; choose another with --port" if in_use else getattr(error, "strerror", None) or error
        raise InputError(f"Cannot listen on {address}, port {port}: {reason}.") from error
    name = socket.gethostname() if address in ("", "0.0.0.0", "::") else f"[{address}]" if ":" in address else address
    print(f"alignscope is at http://{name}:{server.port}/ (Ctrl-C stops it)", flush=True)
    if passwords:
        rule = f"the people in {passwords.path}" if isinstance(passwords, PasswordFile) else "any name, one password"
        print(f"Logins: {rule}.", flush=True)
    gc.freeze()  # or the collector would walk through all the libraries while a page is being built
    threading.Thread(target=warm_up, daemon=True).start()
    server.start()
    server.io_loop.start()
