"""Whether Numba is compiling now, so that a page can say why it waits. Loading a cached kernel does not count."""

from functools import cache
from importlib import import_module

_under_way: list[object] = []


@cache
def watch() -> None:
    """Start to listen. Call it off the event loop, as Numba takes a while to import."""
    import_module("numba")  # first: begun at `numba.core`, the import can deadlock with another thread's
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, compilation: object) -> None:
            _under_way.append(compilation)

        def on_end(self, _: object) -> None:
            del _under_way[-1:]

    event.register("numba:compile", Listener())


def is_running() -> bool:
    return bool(_under_way)
