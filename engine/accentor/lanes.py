"""A few numbers that numba's kernels treat as one, in the processor's vector registers.

numba vectorises long loops only, and ours are 16 or 48 long. LLVM fits `Lanes` to any processor.
They take +, -, * and `max`. No index is checked, and none may be negative.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Code = Callable[[Any, ir.IRBuilder, Any, list[ir.Value]], ir.Value]
Definition = tuple[Any, Code]
_operation: Any = intrinsic(prefer_literal=True)  # callers give values, where these take types
_FAST = ("fast",)  # as `fastmath` is for plain numbers


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: list, held: Any) -> Any:
    array, index = signature.args[:2]
    places = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in places]
    view = context.make_array(array)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, array, view, indices)
    return builder.bitcast(first, context.get_value_type(held).as_pointer())


def _spread(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value if kind == lanes else builder.fpext(value, context.get_value_type(lanes))
    empty, number = (
        context.get_value_type(lanes)(None),
        context.cast(builder, value, kind, lanes.dtype),
    )
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, lanes.count)(None))


@_operation
def load(_: Any, array: types.Array, index: Any, count: types.IntegerLiteral) -> Definition | None:
    """`count` numbers along the last axis, from the tuple `index` on."""
    if array.layout != "C" or len(index) != array.ndim:
        return None
    lanes = Lanes(array.dtype, count.literal_value)

    def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        return builder.load(_address(context, builder, signature, values, lanes), align=1)

    return lanes(array, index, count), code


@_operation
def store(_: Any, array: types.Array, index: Any, lanes: Lanes) -> Definition | None:
    if array.layout != "C" or len(index) != array.ndim or array.dtype != lanes.dtype:
        return None

    def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=1)
        return context.get_dummy_value()

    return types.none(array, index, lanes), code


@_operation
def full(_: Any, count: types.IntegerLiteral, number: types.Float) -> Definition:
    lanes = Lanes(number, count.literal_value)

    def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        return _spread(context, builder, values[1], number, lanes)

    return lanes(count, number), code


def _reduction(name: str, *start: float) -> Any:
    def define(_: Any, lanes: Lanes) -> Definition:
        def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
            number = context.get_value_type(lanes.dtype)
            arguments = [*map(number, start), *values]
            kind = ir.FunctionType(number, [each.type for each in arguments])
            full_name = f"llvm.vector.reduce.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
            function = cgutils.get_or_insert_function(builder.module, kind, full_name)
            return builder.call(function, arguments, fastmath=_FAST)

        return lanes.dtype(lanes), code

    return _operation(define)


total, highest = _reduction("fadd", 0.0), _reduction("fmax")


@_operation
def place(_: Any, lanes: Lanes, number: types.Float) -> Definition:
    """Of the first that reaches `number`; or the count, if none does."""

    def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        wanted = _spread(context, builder, values[1], number, lanes)
        bits = builder.bitcast(
            builder.fcmp_ordered(">=", values[0], wanted), ir.IntType(lanes.count)
        )
        return builder.zext(builder.cttz(bits, cgutils.false_bit), ir.IntType(64))

    return types.uint64(lanes, number), code


def _define(function: Callable, build: Callable[..., ir.Value]) -> None:
    """`function` for lanes and, after them, a number or lanes that are no finer."""

    @type_callable(function)
    def result(_: Any) -> Callable[[Any, Any], Lanes | None]:
        def typer(left: Any, right: Any) -> Lanes | None:
            if not isinstance(left, Lanes):
                return None
            narrow = Lanes(types.float32, left.count)
            return left if right in (left, narrow) or isinstance(right, types.Number) else None

        return typer

    @lower_builtin(function, Lanes, types.Any)
    def code(context: Any, builder: ir.IRBuilder, signature: Any, values: list) -> ir.Value:
        lanes, right = signature.args
        return build(builder, values[0], _spread(context, builder, values[1], right, lanes))


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FAST))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FAST))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FAST))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@njit(inline="always")
def exp(x: Any, terms: int, halvings: int) -> Any:
    """Of lanes: a series at x / 2^halvings, which is floored at -⅔, then squared as often."""
    small = max(x * 0.5**halvings, -2 / 3)
    y = small * (1 / terms) + 1
    for term in range(terms - 1, 0, -1):
        y = y * small * (1 / term) + 1
    for _ in range(halvings):
        y = y * y
    return y
