"""A vector of floats for Numba kernels, which LLVM lowers to whatever the processor has.

Numba's own vectoriser cannot keep running sums per lane, and costs more than it saves on loops
as short as a model's topics. Every operation here is exactly rounded, so a kernel gives the same
bits on every processor.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

from claimscope.errors import ClaimscopeError
from claimscope.kernels.trust import passes

LANES = 16

# Callers leave out the first argument, the typing context, which Numba's own hints do not allow.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic

_CACHE_LINE = 64
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_ZEROS = ir.Constant(_FLOATS, None)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("claimscope_float_lanes")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)  # type: ignore[no-untyped-call]


def padded_zeros(rows: int, columns: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, with each row widened to whole vectors."""
    if not passes("claimscope.kernels.simd_check:vector_operations"):  # Every user starts here.
        raise ClaimscopeError(
            "LDA and GloVe need vector operations that have not passed their check on this "
            "processor. Set NUMBA_CPU_NAME=generic to compile plainer ones."
        )
    width = -(-columns // LANES) * LANES
    size = rows * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(rows, width)


def padded(values: NDArray[Any]) -> NDArray[np.float32]:
    """A float32 copy of a matrix, laid out as by ``padded_zeros``."""
    copy = padded_zeros(*values.shape)
    copy[:, : values.shape[1]] = values
    return copy


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of ``matrix[row, column]``, which are an operation's first three arguments."""
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[i], signature.args[i], types.intp) for i in (1, 2)]
    return cgutils.get_item_pointer(context, builder, kind, matrix, index)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, LANES), lanes))


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """``matrix[row, column : column + LANES]``, of float32 or of counts, as floats."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(matrix.dtype), LANES)
        address = _address(context, builder, signature, arguments)
        values = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        if matrix.dtype == types.float32:
            return values
        return (builder.sitofp if matrix.dtype.signed else builder.uitofp)(values, _FLOATS)

    return _VECTOR(matrix, row, column), emit


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[3], builder.bitcast(address, _FLOATS.as_pointer()), align=1)

    return types.void(matrix, row, column, vector), emit


@_intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start bringing an element's cache line in from memory."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [builder.bitcast(address, cgutils.voidptr_t), _INT(0), _INT(3), _INT(1)])

    return types.void(matrix, row, column), emit


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], number, types.float32)
        return _shuffle(
            builder, builder.insert_element(_ZEROS, value, _INT(0)), _ZEROS, [0] * LANES
        )

    return _VECTOR(number), emit


@_intrinsic
def running_sum(_: Any, vector: Any) -> Any:
    """Each lane plus those before it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, step = arguments[0], 1
        while step < LANES:
            # Add the last lane of each group of `step` lanes to all of the next group.
            source = [i // step * step - 1 if i & step else LANES for i in range(LANES)]
            sums, step = builder.fadd(sums, _shuffle(builder, sums, _ZEROS, source)), step * 2
        return sums

    return _VECTOR(vector), emit


@_intrinsic
def last(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], _INT(LANES - 1))

    return types.float32(vector), emit


@njit(inline="always")
def total(vector: Any) -> Any:
    return last(running_sum(vector))


@_intrinsic
def count_at_most(_: Any, vector: Any, limits: Any) -> Any:
    """How many lanes are no greater than their limit."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *arguments), ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, ir.IntType(64)))

    return types.int64(vector, limits), emit


@_intrinsic
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A choice that is never compiled to a branch, for conditions that are left to chance."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(condition, if_true, if_true), emit


@_intrinsic
def rough_inverse_root(_: Any, vector: Any) -> Any:
    """1 / sqrt(x) within 3.5%, by halving and negating the exponent's bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INT, LANES)
        halved = builder.lshr(builder.bitcast(arguments[0], integers), integers([1] * LANES))
        guess = builder.sub(integers([0x5F37642F] * LANES), halved)
        return builder.bitcast(guess, _FLOATS)

    return _VECTOR(vector), emit


def _define(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """Make a Python function of two numbers work lane by lane."""

    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        return _VECTOR(left, right), lambda _, builder, __, pair: instruction(builder, *pair)

    @overload(function)
    def for_vectors(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: apply(left, right)) if left == right == _VECTOR else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
