"""Logins that outlast a restart, and that end on the server's side."""

import hashlib
import logging
import os
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from alignscope.errors import InputError
from alignscope.files import atomic_write
from alignscope_explorer.server.passwords import Passwords
from alignscope_explorer.state.uploads import data_folder

LOGIN_DAYS = 30
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Login:
    name: str
    cookie: str = field(repr=False)
    holds: Callable[[], bool] = field(compare=False)
    """Whether it is still good. Raises InputError while the password file is missing or broken."""


class Ledger:
    """A note on each cookie, for `LOGIN_DAYS`. Only digests are stored, so the files let nobody in."""

    def __init__(self) -> None:
        self._unsaved: dict[Path, str] = {}

    def __contains__(self, cookie: str) -> bool:
        return (path := self._path(cookie)) in self._unsaved or os.path.exists(path)  # noqa: PTH110 (Path may raise)

    def says(self, cookie: str, note: str) -> bool:
        path, stored = self._path(cookie), ""
        with suppress(OSError):
            stored = "" if _is_old(path) else path.read_text("ascii", "replace")
        return self._unsaved.get(path, stored) == _digest(cookie, note)

    def write(self, cookie: str, note: str) -> None:
        path = self._path(cookie)
        try:
            for folder in data_folder(), path.parent:
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            atomic_write(path, _digest(cookie, note))
            for old in filter(_is_old, path.parent.iterdir()):
                old.unlink(missing_ok=True)
        except (OSError, InputError) as error:
            log.warning("Logins and logouts will be forgotten at a restart. Set ALIGNSCOPE_DATA. (%s)", error)
            self._unsaved[path] = _digest(cookie, note)

    @staticmethod
    def _path(cookie: str) -> Path:
        return data_folder() / "logins" / _digest(cookie)


_ledger = Ledger()
_ENDED = "logged out"


def log_in(passwords: Passwords, name: str, password: str) -> Login | None:
    if (right := passwords.of(name)) is None or not secrets.compare_digest(_digest(password), _digest(right)):
        return None
    cookie = f"{secrets.token_hex(16)}.{quote(name, safe='')}"
    _ledger.write(cookie, f"password {right}")
    return login_of(passwords, cookie)


def login_of(passwords: Passwords, cookie: str) -> Login | None:
    """The login that a browser's cookie stands for. It ends when its name's password is changed or removed."""
    name = unquote(cookie.partition(".")[2])

    def holds() -> bool:
        return (password := passwords.of(name)) is not None and _ledger.says(cookie, f"password {password}")

    return Login(name, cookie, holds) if holds() else None


def panel_login(name: str, cookie: str, passwords: Passwords | None) -> Login:
    """One that `panel serve` has checked, with `--basic-auth` if there are `passwords`, or else with OAuth."""
    return Login(name, cookie, lambda: not _ledger.says(cookie, _ENDED) and (not passwords or bool(passwords.of(name))))


def is_known(cookie: str) -> bool:
    return cookie in _ledger


def log_out(cookie: str) -> None:
    _ledger.write(cookie, _ENDED)


def _is_old(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > LOGIN_DAYS * 86_400


def _digest(*texts: str) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
