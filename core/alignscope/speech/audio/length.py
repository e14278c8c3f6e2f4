"""The rules about a recording's length, which are the same for every format."""

from pathlib import Path

from alignscope.errors import InputError, LimitError

MAX_SECONDS = 24 * 3600


def check_limit(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise LimitError(f"{path.name} lasts {seconds / 3600:.1f} hours; the limit is {MAX_SECONDS // 3600}.")


def check_complete(path: Path, stated: float, found: float) -> None:
    """Refuse a file that ends well before the length it states. Headers are often off by a few packets."""
    if stated - found > min(max(stated / 10, 0.25), 1.0):
        raise cut_off(path, f"it should last {stated:.1f} s, and ends after {found:.1f} s")


def cut_off(path: Path, detail: str) -> InputError:
    return InputError(f"{path.name} is cut off or damaged: {detail}. Copy or export it again.")
