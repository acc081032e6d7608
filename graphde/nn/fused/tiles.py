"""Matrix products in which a tile of the result stays in registers while it is summed.

They serve kernels whose operands are already in the cache, where BLAS would spend longer on packing than on
multiplying. Each entry is summed in the same order, wherever its row lies. Meanwhile they fetch ``ahead``,
an array as large as ``left`` that the caller needs next, into the cache.
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from graphde.nn.fused.rows import bare_kernel, width_of

# Products work on this many rows at a time, so their operands need up to that many spare ones at the end.
TILE_ROWS = 8
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_TO_SECOND_CACHE = _INT(0), _INT(2), _INT(1)


@bare_kernel
def multiply(
    left: np.ndarray,
    count: int,
    width: int,
    matrix: np.ndarray,
    out: np.ndarray,
    add: bool,
    floor: np.float32,
    ahead: np.ndarray,
) -> None:
    """``out = left @ matrix``, or ``out +=``, but at least ``floor``. ``left`` is ``count`` by ``width``."""
    for row in range(0, count, TILE_ROWS):
        _tile(left, row * width, width, 1, width, matrix, out[row:], add, ahead, row * width, floor)


@bare_kernel
def add_transposed_product(
    left: np.ndarray, count: int, width: int, right: np.ndarray, out: np.ndarray, ahead: np.ndarray
) -> None:
    """``out += left.T @ right``, where ``left`` is ``count`` by ``width`` floats."""
    most = max(64, 8192 // width_of(out))
    for first in range(0, count, most):
        steps = min(most, count - first)
        for row in range(0, width, TILE_ROWS):
            start, fetched = first * width + row, first * width + row * steps
            _tile(left, start, 1, width, steps, right[first:], out[row:], True, ahead, fetched, None)


def _tile_shape(context: Any, width: int) -> tuple[int, int, int]:
    """A tile's rows and columns, and a register's: enough sums to hide the latency of an addition."""
    if "+avx512f" not in context.codegen().magic_tuple()[2]:
        return 8 if width <= 8 else 4, 16, 8
    return 8, 48, 16


@intrinsic
def _tile(
    _: Any, left: Any, start: Any, down: Any, along: Any, steps: Any, right: Any, out: Any, add: Any,
    ahead: Any, fetched: Any, floor: Any,
) -> Any:  # fmt: skip
    """``out[r] = sum_k left.flat[start + r * down + k * along] * right[k]``, for ``TILE_ROWS`` rows r."""
    width = right.dtype.size // 4

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start, down, along, steps = args[1:5]
        left, right, out, ahead = (
            builder.bitcast(
                context.make_array(signature.args[k])(context, builder, args[k]).data, _FLOAT.as_pointer()
            )
            for k in (0, 5, 6, 8)
        )
        number, (height, span, lanes) = steps.type, _tile_shape(context, width)

        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        fetch = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")

        def moved(floats: Any, count: Any, stride: Any) -> Any:
            return builder.gep(floats, [builder.mul(count, stride)])

        def spread(value: Any, vector: Any) -> Any:
            lone = builder.insert_element(vector(None), value, _INT(0))
            return builder.shuffle_vector(lone, lone, ir.VectorType(_INT, vector.count)(None))

        def register(floats: Any, column: int) -> Any:
            vector = ir.VectorType(_FLOAT, min(lanes, width - column))
            return builder.bitcast(builder.gep(floats, [number(column)]), vector.as_pointer())

        for first in range(0, width, span):
            columns = range(first, min(first + span, width), lanes)
            with cgutils.for_range(builder, number(TILE_ROWS // height)) as band:
                lines = [
                    builder.add(builder.mul(band.index, number(height)), number(r)) for r in range(height)
                ]
                places, sums = {}, {}
                for r, column in product(range(height), columns):
                    places[r, column] = register(moved(out, lines[r], number(width)), column)
                    old = builder.load(places[r, column], align=4)
                    sums[r, column] = cgutils.alloca_once_value(
                        builder, builder.select(args[7], old, old.type(None))
                    )
                with cgutils.for_range(builder, steps) as step:
                    if not first:
                        wanted = moved(builder.gep(ahead, [args[9]]), step.index, number(TILE_ROWS))
                        builder.call(fetch, [builder.bitcast(wanted, cgutils.voidptr_t), *_TO_SECOND_CACHE])
                    row = moved(right, step.index, number(width))
                    factors = {column: builder.load(register(row, column), align=4) for column in columns}
                    entries = moved(builder.gep(left, [start]), step.index, along)
                    for (r, column), summed in sums.items():
                        entry = spread(builder.load(moved(entries, lines[r], down)), factors[column].type)
                        term = builder.fmul(entry, factors[column], flags=["contract"])
                        builder.store(builder.fadd(builder.load(summed), term, flags=["contract"]), summed)
                for key, place in places.items():
                    result = builder.load(sums[key])
                    if floor != types.none:
                        least = spread(args[10], result.type)
                        result = builder.select(builder.fcmp_ordered("<", result, least), least, result)
                    builder.store(result, place, align=4)

    return types.void(left, *[types.intp] * 4, right, out, types.boolean, ahead, types.intp, floor), generate
