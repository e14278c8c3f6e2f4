"""How every kernel is compiled: cached, without the GIL, and never with fastmath, as −inf and exact ties matter."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba refreshes a cached kernel only when its own file changes. These files are compiled into the others,
# so their checksum goes into every kernel's cache name.
_SHARED_FILES = ("jit.py", "simd.py", "graph.py", "rows.py", "topologies.py", "forward_backward.py", "sweep.py")
_CHECKSUM = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))


def _compiler(**options: bool) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        function.__qualname__ += f"_{_CHECKSUM:08x}"
        return numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)

    return compile_lazily


kernel = _compiler(cache=True, nogil=True)
# A hot loop allocates nothing, which spares it the atomic reference count on every array that it touches.
hot_loop = _compiler(cache=True, nogil=True, _nrt=False)
inner = _compiler(_nrt=False, no_cpython_wrapper=True)
inlined = _compiler(_nrt=False, no_cpython_wrapper=True, forceinline=True)
