"""Flat arrays as kernels see them: an address and a length.

numba's own arrays carry seven numbers each and wrap negative indices round, which
makes a large kernel slow to compile and to run. A kernel therefore starts by calling
`as_buffers`. A buffer can be indexed, sliced and asked for its length. Indices are
checked if NUMBA_BOUNDSCHECK is set, and a negative one is then an error.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

_TUPLES: Any = types.BaseTuple


class BufferType(types.Type):
    """numba's type for a buffer of numbers or records."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Buffer({dtype})")


@register_model(BufferType)
class _BufferModel(models.StructModel):
    def __init__(self, manager: Any, kind: BufferType) -> None:
        members = [("data", types.CPointer(kind.dtype)), ("size", types.intp)]
        super().__init__(manager, kind, members)


def _converted_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        if kind.layout != "C":
            raise TypeError("A kernel takes only contiguous arrays.")
        return BufferType(kind.dtype)
    if isinstance(kind, _TUPLES):
        parts = [_converted_type(part) for part in kind.types]
        return types.BaseTuple.from_types(parts, getattr(kind, "instance_class", None))
    return kind


def _convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    converted = _converted_type(kind)
    if isinstance(kind, types.Array):
        array = cgutils.create_struct_proxy(kind)(context, builder, value)
        return cgutils.make_anonymous_struct(builder, [array.data, array.nitems])
    if isinstance(kind, _TUPLES):
        parts = zip(kind.types, cgutils.unpack_tuple(builder, value), strict=True)
        values = [_convert(context, builder, *part) for part in parts]
        return context.make_tuple(builder, converted, values)
    return value


@intrinsic
def _as_buffers(_: Any, kind: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _convert(context, builder, kind, arguments[0])

    return _converted_type(kind)(kind), emit


# Flatten an array into a buffer, or do so to every array within a tuple.
as_buffers: Any = _as_buffers


def address(context: Any, builder: Any, buffer: Any, index: Any, count: int = 1) -> Any:
    """Emit the address of `count` items of a buffer, the first at a 64-bit index."""
    # Most loops over buffers are short. Unrolling them would only slow the compiler.
    builder.function.attributes.add("optsize")
    if context.enable_boundscheck:
        for place in (index, builder.add(index, index.type(count - 1))):
            size = builder.extract_value(buffer, 1)
            cgutils.do_boundscheck(context, builder, place, size)
    return builder.gep(builder.extract_value(buffer, 0), [index], inbounds=True)


@type_callable(len)
def _type_length(_: Any) -> Any:
    return lambda buffer: types.intp if isinstance(buffer, BufferType) else None


@lower_builtin(len, BufferType)
def _length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.extract_value(arguments[0], 1)


def _item_type(buffer: BufferType) -> Any:
    """Read narrow integers as int64, so that a step is compiled for one type only."""
    dtype: Any = buffer.dtype
    is_narrow = isinstance(buffer.dtype, types.Integer) and dtype.bitwidth < 64
    return types.int64 if is_narrow else buffer.dtype


@type_callable(operator.getitem)
def _type_get(_: Any) -> Any:
    def result(buffer: Any, index: Any) -> Any:
        if isinstance(buffer, BufferType):
            return _item_type(buffer) if isinstance(index, types.Integer) else buffer
        return None

    return result


@lower_builtin(operator.getitem, BufferType, types.Integer)
def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    pointer = address(context, builder, arguments[0], index)
    dtype = signature.args[0].dtype
    item = context.unpack_value(builder, dtype, pointer)
    return context.cast(builder, item, dtype, signature.return_type)


@lower_builtin(operator.getitem, BufferType, types.SliceType)
def _slice(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data, size = cgutils.unpack_tuple(builder, arguments[0], 2)
    start, stop, _ = cgutils.unpack_tuple(builder, arguments[1], 3)
    is_open = builder.icmp_signed("==", stop, stop.type(types.intp.maxval))
    stop = builder.select(is_open, size, stop)
    if context.enable_boundscheck:
        for place, most in ((start, stop), (stop, size)):
            limit = builder.add(most, most.type(1))
            cgutils.do_boundscheck(context, builder, place, limit)
    parts = [builder.gep(data, [start]), builder.sub(stop, start)]
    return cgutils.make_anonymous_struct(builder, parts)


@type_callable(operator.setitem)
def _type_set(_: Any) -> Any:
    def result(buffer: Any, index: Any, value: Any) -> Any:
        return types.none if isinstance(buffer, BufferType) else None

    return result


@lower_builtin(operator.setitem, BufferType, types.Integer, types.Any)
def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    dtype = signature.args[0].dtype
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    value = context.cast(builder, arguments[2], signature.args[2], dtype)
    pointer = address(context, builder, arguments[0], index)
    context.pack_value(builder, dtype, value, pointer)
    return context.get_dummy_value()
