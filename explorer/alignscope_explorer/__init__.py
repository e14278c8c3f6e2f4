"""The explorer and the command line. Names load on first use, so that the command line starts without Panel."""

from importlib import import_module
from typing import Any

_MODULES = {
    "explore": "notebook",
    "State": "state",
    "Alternatives": "exploring.alternatives",
    "Comparison": "exploring.comparison",
    "Controls": "exploring.controls",
    "Cutter": "exploring.cutter",
    "Explorer": "exploring.explorer",
    "Inspector": "exploring.inspector",
    "Pictures": "exploring.pictures",
    "Ties": "exploring.ties",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
