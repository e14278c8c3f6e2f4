"""Who may log in: everybody with one shared password, or the people in a file."""

import json
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from alignscope.errors import InputError
from alignscope.files import lies_under

# A slip of the finger leaves at least one of these in a path such as people.json.
_PATH_SIGN = re.compile(r"[/\\]|\..|^~|json\s*$", re.IGNORECASE)


@dataclass(frozen=True)
class SharedPassword:
    password: str = field(repr=False)

    def of(self, name: str) -> str | None:
        return self.password if name else None


@dataclass(frozen=True)
class PasswordFile:
    """JSON of {"name": "password"}. It is read at each question, so a change counts at once."""

    path: Path
    served: Path | None

    def of(self, name: str) -> str | None:
        return self.read().get(name)

    def read(self) -> dict[str, str]:
        if self.served and lies_under(self.path, self.served):
            raise InputError(f"The password file {self.path} lies in the folder served, where pages could read it.")
        try:
            people = json.loads(self.path.read_bytes())
        except OSError as error:
            raise InputError(f"The password file {self.path} cannot be read: {error.strerror}.") from error
        except ValueError as error:
            raise InputError(f"The password file {self.path} is not JSON: {error}.") from error
        if not isinstance(people, dict) or not all(isinstance(word, str) and word for word in people.values()):
            raise InputError(f'The password file {self.path} must hold {{"name": "password"}}, with no empty password.')
        return {plain_name(name): password for name, password in people.items()}


Passwords = SharedPassword | PasswordFile


def passwords_from(password: str | None, file: str | Path | None, served: Path | None) -> Passwords | None:
    """`file` is always a path. So is `password`, if it looks at all like one, whether or not that file exists."""
    if password and file is not None:
        raise InputError("Give a password or a password file, not both. Is ALIGNSCOPE_PASSWORD set?")
    if password and not _PATH_SIGN.search(password):
        if os.path.exists(password):  # noqa: PTH110 (Path raises on a long name)
            raise InputError("The password is also the name of a file here. For the file, use --password-file.")
        return SharedPassword(password)
    if not password and file is None:
        return None
    passwords = PasswordFile(Path(os.path.expanduser(password or file or "")).absolute(), served)  # noqa: PTH111
    if password and not os.path.exists(passwords.path):  # noqa: PTH110
        # It may be a real password, so it is not repeated.
        raise InputError(
            "The password looks like the path of a password file, and there is no such file. Correct the path, "
            "or choose a shared password that has no slash and no dot inside it."
        )
    passwords.read()
    return passwords


def plain_name(name: str) -> str:
    """The same for every way to type it."""
    return unicodedata.normalize("NFC", " ".join(name.split()))
