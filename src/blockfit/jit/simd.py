"""Explicit SIMD for kernels: a value that holds `WIDTH` array elements at once.

numba widens every integer to 64 bits and vectorises only long plain loops. Our loops are short
and narrow, so they say what they mean. `+ - *` and comparisons work lane by lane and keep the
element type (so they wrap: the caller picks a type that is wide enough); the right operand may
be a scalar. LLVM maps the vectors to whatever the processor has. Nothing checks bounds: pad the
last axis with `padded`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _convert(context: Any, builder: Any, value: Any, source: Any, dtype: Any) -> Any:
    """A scalar or lanes of type `source`, as lanes of `dtype`."""
    vector = context.get_value_type(Lanes(dtype))
    if not isinstance(source, Lanes):
        scalar = context.cast(builder, value, source, dtype)
        first = builder.insert_element(vector(None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))
    if source.dtype == dtype:
        return value
    if isinstance(dtype, types.Float) and isinstance(source.dtype, types.Float):
        return (builder.fpext if dtype == types.float64 else builder.fptrunc)(value, vector)
    if isinstance(dtype, types.Float):
        return builder.sitofp(value, vector)
    if isinstance(source.dtype, types.Float):
        return builder.fptosi(value, vector)
    if source.dtype == types.boolean:
        return builder.zext(value, vector)
    widen = source.dtype.bitwidth < dtype.bitwidth
    return builder.sext(value, vector) if widen else builder.trunc(value, vector)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kind = signature.args[:2]
    if isinstance(index_kind, types.BaseTuple):
        index = [(builder.extract_value(arguments[1], at), of) for at, of in enumerate(index_kind)]
    else:
        index = [(arguments[1], index_kind)]
    array = context.make_array(kind)(context, builder, arguments[0])
    offset, *others = (context.cast(builder, *at, types.intp) for at in index)
    for axis, at in enumerate(others, 1):
        offset = builder.add(builder.mul(offset, builder.extract_value(array.shape, axis)), at)
    pointer = builder.gep(array.data, [offset])
    return builder.bitcast(pointer, context.get_value_type(Lanes(kind.dtype)).as_pointer())


def _fits(array: Any, index: Any) -> bool:
    axes = len(index) if isinstance(index, types.BaseTuple) else 1
    return array.layout == "C" and array.ndim == axes


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The `WIDTH` elements of a C-contiguous array from `index` (an integer or a tuple) on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return (Lanes(array.dtype)(array, index), build) if _fits(array, index) else None


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = _convert(context, builder, arguments[2], lanes, array.dtype)
        builder.store(value, _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return (types.none(array, index, lanes), build) if _fits(array, index) else None


@intrinsic
def transpose_tile(_: Any, source: Any, index: Any, target: Any, target_index: Any) -> Any:
    """Copy a `WIDTH` x `WIDTH` tile between 2-D arrays, transposed, by four perfect shuffles."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row(at: int, offset: int) -> Any:
            first = builder.extract_value(arguments[at + 1], 0)
            place = builder.insert_value(
                arguments[at + 1], builder.add(first, first.type(offset)), 0
            )
            part = types.none(*signature.args[at : at + 2])
            return _address(context, builder, part, (arguments[at], place))

        half, picks = WIDTH // 2, ir.VectorType(ir.IntType(32), WIDTH)
        zips = [
            picks([at // 2 + at % 2 * WIDTH + start for at in range(WIDTH)]) for start in (0, half)
        ]
        rows = [builder.load(row(0, offset), align=1) for offset in range(WIDTH)]
        for _ in range(4):
            rows = [
                builder.shuffle_vector(rows[at], rows[at + half], z)
                for at in range(half)
                for z in zips
            ]
        for offset, lanes in enumerate(rows):
            builder.store(lanes, row(2, offset), align=1)
        return context.get_dummy_value()

    fits = _fits(source, index) and _fits(target, target_index)
    return (types.none(source, index, target, target_index), build) if fits else None


@intrinsic
def like(_: Any, model: Any, value: Any) -> Any:
    """A scalar or lanes, as lanes with the element type of `model` (an array or lanes)."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _convert(context, builder, arguments[1], value, model.dtype)

    return Lanes(model.dtype)(model, value), build


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Lane by lane, `chosen` (lanes or a scalar) where the mask holds, else `other`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = _convert(context, builder, arguments[1], chosen, other.dtype)
        return builder.select(arguments[0], value, arguments[2])

    return other(mask, chosen, other), build


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A comparison's result as an integer, lane 0 in the lowest bit."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, in 64 bits."""
    real = isinstance(lanes.dtype, types.Float)
    wide = types.float64 if real else types.int64

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # Narrow lanes cannot overflow 32 bits, in which the sum takes half the instructions.
        exact = types.int32 if lanes.dtype in (types.int8, types.int16) else wide
        value, width = _convert(context, builder, arguments[0], lanes, exact), WIDTH
        while width > 1:
            width //= 2
            picks = ir.VectorType(ir.IntType(32), width)
            low = builder.shuffle_vector(value, value, picks(list(range(width))))
            high = builder.shuffle_vector(value, value, picks(list(range(width, 2 * width))))
            value = builder.fadd(low, high) if real else builder.add(low, high)
        return context.cast(builder, builder.extract_element(value, ir.IntType(32)(0)), exact, wide)

    return wide(lanes), build


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return word(word), build


Emit = Callable[[Any, bool, Any, Any], Any]  # (builder, whether real, left, right)


def _builder(emit: Emit) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        other = _convert(context, builder, arguments[1], right, left.dtype)
        return emit(builder, isinstance(left.dtype, types.Float), arguments[0], other)

    return build


def _arithmetic(name: str) -> Emit:
    return lambda builder, real, a, b: getattr(builder, "f" * real + name)(a, b)


def _comparison(symbol: str) -> Emit:
    return lambda ir, real, a, b: (ir.fcmp_ordered if real else ir.icmp_signed)(symbol, a, b)


def _extreme(symbol: str) -> Any:
    compare = _comparison(symbol)
    build = _builder(lambda builder, real, a, b: builder.select(compare(builder, real, a, b), a, b))

    @intrinsic
    def extreme(_: Any, left: Any, right: Any) -> Any:
        return left(left, right), build

    return extreme


minimum, maximum = _extreme("<"), _extreme(">")


def _define(symbol: Any, emit: Emit, compares: bool = False) -> None:
    """Without `overload`, which would compile a function for each pair of types."""

    def result(left: Any, right: Any) -> Any:
        if not isinstance(left, Lanes):
            return None
        return Lanes(types.boolean) if compares else left

    type_callable(symbol)(lambda _: result)
    lower_builtin(symbol, Lanes, types.Any)(_builder(emit))


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), _arithmetic(_name))
    _define(getattr(operator, "i" + _name), _arithmetic(_name))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), compares=True)
