"""What `chunks` and its companions compile to: LLVM vectors of LANES doubles.

LLVM's own vectoriser leaves rows of a few dozen numbers to its scalar remainder loop, and the
searches spend their time on just such rows. LLVM splits these vectors to suit any processor.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model, type_callable

from varsift import jit

INDEX = ir.IntType(64)
VECTOR = ir.VectorType(ir.DoubleType(), jit.LANES)
FUSED = ("contract",)


class VectorType(types.Type):
    """LANES doubles."""


class ChunkType(types.Type):
    """An index that stands for LANES neighbouring elements."""


class ChunksType(types.SimpleIteratorType):
    """The iterator that `chunks` returns."""


vector, chunk = VectorType("vector"), ChunkType("chunk")
chunk_iterator = ChunksType("chunks", chunk)

register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))
register_model(ChunkType)(lambda manager, kind: models.PrimitiveModel(manager, kind, INDEX))
register_model(ChunksType)(
    lambda manager, kind: models.StructModel(
        manager, kind, [("position", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
    )
)


def _declare(function: Any, result_type: Callable[..., Any]) -> None:
    """Give Numba a function's result type, which is None for arguments that aren't ours."""
    type_callable(function)(lambda context: result_type)


def _is_row(array: Any, index: Any, *dtypes: Any) -> bool:
    return index == chunk and array.ndim == 1 and array.layout == "C" and array.dtype in dtypes


_declare(jit.chunks, lambda start, stop: chunk_iterator)
_declare(jit.zeros, lambda: vector)
_declare(
    operator.getitem, lambda a, j: vector if _is_row(a, j, types.float64, types.int8) else None
)
_declare(operator.setitem, lambda a, j, _: types.none if _is_row(a, j, types.float64) else None)


@lower_builtin(jit.chunks, types.Integer, types.Integer)
def _start_chunks(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pairs = zip(values, signature.args, strict=True)
    start, stop = (context.cast(builder, *pair, types.int64) for pair in pairs)
    state = context.make_helper(builder, chunk_iterator)
    state.position, state.stop = cgutils.alloca_once_value(builder, start), stop
    return state._getvalue()


@lower_builtin("iternext", ChunksType)
@iternext_impl(RefType.UNTRACKED)
def _next_chunk(context: Any, builder: Any, _: Any, values: Any, result: Any) -> None:
    state = context.make_helper(builder, chunk_iterator, values[0])
    position = builder.load(state.position)
    result.set_valid(builder.icmp_signed("<", position, state.stop))
    result.yield_(position)
    builder.store(builder.add(position, INDEX(jit.LANES)), state.position)


def _shuffle(builder: Any, value: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), jit.LANES), order)
    return builder.shuffle_vector(value, value, mask)


def _as_vector(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == vector:
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffle(
        builder, builder.insert_element(VECTOR(None), number, INDEX(0)), [0] * jit.LANES
    )


def _address(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [position])
    return builder.bitcast(first, ir.VectorType(first.type.pointee, jit.LANES).as_pointer())


@lower_builtin(operator.getitem, types.Array, ChunkType)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    loaded = builder.load(_address(context, builder, array, *values), align=1)
    return loaded if array.dtype == types.float64 else builder.sitofp(loaded, VECTOR)


@lower_builtin(operator.setitem, types.Array, ChunkType, VectorType)
@lower_builtin(operator.setitem, types.Array, ChunkType, types.Float)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = _address(context, builder, signature.args[0], *values[:2])
    builder.store(_as_vector(context, builder, signature.args[2], values[2]), address, align=1)
    return context.get_dummy_value()


@lower_builtin(jit.zeros)
def _zeros(*_: Any) -> Any:
    return VECTOR(None)


def _define_pairwise(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    _declare(function, lambda first, second: vector if vector in (first, second) else None)
    for kinds in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *kinds)(lower)


def _define_reduction(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, half = values[0], jit.LANES // 2
        while half:
            order = [lane ^ half for lane in range(jit.LANES)]
            value, half = emit(builder, value, _shuffle(builder, value, order)), half // 2
        return builder.extract_element(value, INDEX(0))

    _declare(function, lambda values: types.float64)
    lower_builtin(function, VectorType)(lower)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=FUSED)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    """One or zero, as NumPy's booleans are in arithmetic."""
    return builder.select(builder.fcmp_ordered(">", a, b), VECTOR([1.0] * jit.LANES), VECTOR(None))


_define_pairwise(operator.add, _add)
_define_pairwise(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=FUSED))
_define_pairwise(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=FUSED))
_define_pairwise(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define_pairwise(operator.gt, _greater)
_define_pairwise(jit.maximum, _maximum)
_define_reduction(jit.total, _add)
_define_reduction(jit.largest, _maximum)
