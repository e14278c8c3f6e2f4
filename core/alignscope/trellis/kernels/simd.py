"""Four float64 values in one register, as a Numba type.

LLVM does not vectorise a loop that looks up a column per token or carries a neighbour between iterations, so the
row update names its vector operations. They are plain LLVM vector IR, which compiles for any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from alignscope.trellis.kernels.jit import address

WIDTH = 4
Lanes = Any

_DOUBLE = ir.DoubleType()
_VECTOR = ir.VectorType(_DOUBLE, WIDTH)
_INDEX = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    type_callable(symbol)(lambda context: lambda left, right: _lanes if left == right == _lanes else None)
    lower_builtin(symbol, LanesType, LanesType)(lambda _, builder, __, args: getattr(builder, instruction)(*args))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Four values of a contiguous float32 or float64 array, from a flat index."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        values = builder.load(address(context, builder, array, args[0], args[1], WIDTH), align=4)
        return values if array.dtype == types.float64 else builder.fpext(values, _VECTOR)

    return _lanes(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], address(context, builder, array, args[0], args[1], WIDTH), align=8)

    return types.none(array, types.int64, _lanes), generate


@intrinsic
def splat(_: Any, value: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), args[0], _INDEX(0))
        return _shuffle(builder, first, first, [0] * WIDTH)

    return _lanes(types.float64), generate


@intrinsic
def larger(_: Any, first: Any, second: Any) -> Any:
    """The larger of each pair; `second` where either is NaN."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: _larger(builder, *args)


@intrinsic
def largest(_: Any, values: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        halves = _larger(builder, *(_shuffle(builder, args[0], args[0], half) for half in ([0, 1], [2, 3])))
        return _larger(builder, *(builder.extract_element(halves, _INDEX(lane)) for lane in (0, 1)))

    return types.float64(_lanes), generate


@intrinsic
def any_at_least(_: Any, values: Any, floors: Any) -> Any:
    """Whether some lane is at or above its floor, or is NaN."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered(">=", *args), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes, _lanes), generate


@intrinsic
def gate(_: Any, values: Any, first: Any, now: Any, stop: Any) -> Any:
    """`values` where first <= now < stop, and −inf elsewhere."""

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        inside = builder.and_(builder.fcmp_ordered("<=", *args[1:3]), builder.fcmp_ordered("<", *args[2:]))
        return builder.select(inside, args[0], ir.Constant(_VECTOR, [float("-inf")] * WIDTH))

    return _lanes(_lanes, _lanes, _lanes, _lanes), generate


@intrinsic
def shift_in(_: Any, before: Any, values: Any) -> Any:
    """Each lane's left neighbour: the last of `before`, then the first three of `values`."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: _shuffle(builder, args[0], args[1], [3, 4, 5, 6])


@intrinsic
def interleave(_: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = [_shuffle(builder, args[0], args[1], order) for order in ([0, 4, 1, 5], [2, 6, 3, 7])]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(_lanes, 2)(_lanes, _lanes), generate


@intrinsic
def gather_pairs(_: Any, table: Any, slots: Any, index: Any) -> Any:
    """`table[slots[index : index + 4]]` and the entries after those, for the price of one look-up."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = []
        for lane in range(WIDTH):
            position = builder.add(args[2], args[2].type(lane))
            slot = builder.zext(builder.load(address(context, builder, slots, args[1], position, 1)), args[2].type)
            pairs.append(builder.load(address(context, builder, table, args[0], slot, 2), align=8))
        even, odd = (_shuffle(builder, pairs[lane], pairs[lane + 2], [0, 1, 2, 3]) for lane in (0, 1))
        columns = [_shuffle(builder, even, odd, order) for order in ([0, 4, 2, 6], [1, 5, 3, 7])]
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_lanes, 2)(table, slots, types.int64), generate
