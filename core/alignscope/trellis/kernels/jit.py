"""How every kernel is compiled: cached, without the GIL, and never with fastmath, as −inf and exact ties matter.

All that the kernels use of Numba beyond its documented interface is here. tests/trellis/test_numba.py checks each.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba refreshes a cached kernel only when its own file changes. These files are compiled into the others,
# so their checksum goes into every kernel's cache name.
_SHARED_FILES = ("jit.py", "simd.py", "graph.py", "rows.py", "topologies.py", "forward_backward.py", "sweep.py")
_CHECKSUM = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SHARED_FILES))


class _Cache(FunctionCache):
    """Numba's own sets up the whole compiler before it loads a kernel, and every short command would wait for that.

    A loaded kernel needs only the memory runtime, as long as it hashes no string.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiler(cache: bool = False, **options: bool) -> Callable[[Function], Function]:
    def compile_lazily(function: Function) -> Function:
        function.__qualname__ += f"_{_CHECKSUM:08x}"
        compiled = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, **options)
        if cache:
            with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
                compiled._cache = _Cache(function)
        return compiled

    return compile_lazily


kernel = _compiler(cache=True, nogil=True)
# A hot loop allocates nothing, which spares it the atomic reference count on every array that it touches.
hot_loop = _compiler(cache=True, nogil=True, _nrt=False)
inner = _compiler(_nrt=False, no_cpython_wrapper=True)
inlined = _compiler(_nrt=False, no_cpython_wrapper=True, forceinline=True)


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, count: int) -> Any:
    """For an intrinsic: where `count` elements from `index` lie, checked when Numba's bounds checks are on."""
    record = context.make_array(array_type)(context, builder, array)
    if context.enable_boundscheck:
        for reached in (index, builder.add(index, index.type(count - 1))):
            cgutils.do_boundscheck(context, builder, reached, record.nitems)
    element = context.get_data_type(array_type.dtype)
    pointee = ir.VectorType(element, count) if count > 1 else element
    return builder.bitcast(builder.gep(record.data, [index]), pointee.as_pointer())
