"""The inner loops of matrix products, which keep a block of `simd` vectors in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from engine.backends.cpu.simd import (
    BFLOAT,
    CPU_FEATURES,
    FLOATS,
    I32,
    LANES,
    WORDS,
    emit_broadcast,
    emit_call,
    emit_fma,
    emit_maximum,
    emit_pointer,
    emit_store,
    vector_type,
)

ROWS = 12 if "+avx512f" in CPU_FEATURES else 6
"""How many vectors a matrix product accumulates at once: as many as leave the processor a few spare registers."""

_OUTER_ROWS = LANES if ROWS == 12 else 4

_rows = types.UniTuple(vector_type, ROWS)
_offsets = types.UniTuple(types.intp, ROWS)


@intrinsic
def repeat_rows(_: Any, value: Any) -> Any:
    """ROWS copies of a vector."""
    return _rows(vector_type), lambda context, builder, _, values: context.make_tuple(builder, _rows, [*values] * ROWS)


@intrinsic
def store_rows(_: Any, array: Any, at: Any, stride: Any, rows: Any, floor: Any) -> Any:
    """Store each vector, raised to at least `floor`, `stride` elements after the last."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, stride, rows, floor = values
        for row in cgutils.unpack_tuple(builder, rows):
            emit_store(context, builder, array, target, at, emit_maximum(builder, row, floor))
            at = builder.add(at, stride)

    return types.void(array, types.intp, types.intp, _rows, vector_type), codegen


@intrinsic
def strided_offsets(_: Any, at: Any, stride: Any) -> Any:
    """at + i · stride, for each of ROWS rows."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        at, stride = values
        offsets = [builder.add(at, builder.mul(stride, at.type(row))) for row in range(ROWS)]
        return context.make_tuple(builder, _offsets, offsets)

    return _offsets(types.intp, types.intp), codegen


@intrinsic
def neighbour_offsets(_: Any, row_at: Any, places: Any, first: Any, step: Any, stride: Any) -> Any:
    """row_at[places[first + i] + step] · stride, for each of ROWS rows. Both arrays are int32."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        row_array, place_array, first, step, stride = values

        def element(array_type: Any, array: Any, at: Any) -> Any:
            return builder.sext(builder.load(emit_pointer(context, builder, array_type, array, at, I32)), at.type)

        centres = [element(places, place_array, builder.add(first, first.type(row))) for row in range(ROWS)]
        offsets = [builder.mul(element(row_at, row_array, builder.add(centre, step)), stride) for centre in centres]
        return context.make_tuple(builder, _offsets, offsets)

    return _offsets(row_at, places, types.intp, types.intp, types.intp), codegen


def _word(array_type: Any) -> tuple[Any, int]:
    """What one lane of a product takes, a float32 or two bfloat16, and how many of these hold eight values."""
    return (ir.FloatType(), 8) if array_type.dtype == types.float32 else (I32, 4)


def _add_product(builder: Any, total: Any, word: Any, vector: Any) -> None:
    """`total` and `word` are pointers."""
    before, words = builder.load(total), emit_broadcast(builder, builder.load(word, align=2))
    if vector.type == FLOATS:
        builder.store(emit_fma(builder, words, vector, before), total)
    else:
        pairs = [builder.bitcast(part, ir.VectorType(BFLOAT, 2 * LANES)) for part in (vector, words)]
        builder.store(emit_call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, before, *pairs), total)


@intrinsic
def accumulate_rows(_: Any, rows: Any, source: Any, offsets: Any, depth: Any, weights: Any, weights_at: Any) -> Any:
    """The heart of a matrix product: rows[i] += Σ source[offsets[i] + k] · (k-th vector of weights), for k < depth.

    In bfloat16 one instruction takes two values of k, so there the weights of each such pair are interleaved.
    `depth` is a multiple of 8.
    """
    word, words_in_eight = _word(source)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows, source_array, offsets, depth, weight_array, weights_at = values
        totals = [cgutils.alloca_once_value(builder, row) for row in cgutils.unpack_tuple(builder, rows)]
        starts = [
            emit_pointer(context, builder, source, source_array, at, word)
            for at in cgutils.unpack_tuple(builder, offsets)
        ]
        weight_start = emit_pointer(context, builder, weights, weight_array, weights_at, ir.VectorType(word, LANES))
        with cgutils.for_range(builder, builder.ashr(depth, depth.type(3))) as loop:
            for step in range(words_in_eight):
                k = builder.add(builder.mul(loop.index, depth.type(words_in_eight)), depth.type(step))
                weight = builder.load(builder.gep(weight_start, [k]), align=2)
                for total, start in zip(totals, starts, strict=True):
                    _add_product(builder, total, builder.gep(start, [k]), weight)
        return context.make_tuple(builder, _rows, [builder.load(total) for total in totals])

    return _rows(_rows, source, _offsets, types.intp, weights, types.intp), codegen


@intrinsic
def store_pair(_: Any, array: Any, at: Any, first: Any, second: Any) -> Any:
    """Two vectors that were loaded from this type of array, as a product reads them: in bfloat16, interleaved."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, first, second = values
        if array.dtype == types.float32:
            emit_store(context, builder, array, target, at, first)
            emit_store(context, builder, array, target, builder.add(at, at.type(LANES)), second)
        else:
            words = builder.or_(builder.lshr(builder.bitcast(first, WORDS), WORDS(16)), builder.bitcast(second, WORDS))
            builder.store(words, emit_pointer(context, builder, array, target, at, WORDS), align=2)

    return types.void(array, types.intp, vector_type, vector_type), codegen


@intrinsic
def accumulate_outer(_: Any, totals: Any, left: Any, right: Any, count: Any) -> Any:
    """Add the outer products of `count` vectors of `left` and of `right` to the first LANES vectors of `totals`.

    `left` and `right` are written with `store_pair`, and `count` is even.
    """
    word, words_in_eight = _word(left)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        count = values[3]
        kinds, pointees = (totals, left, right), (FLOATS, word, ir.VectorType(word, LANES))
        total_start, left_start, right_start = (
            emit_pointer(context, builder, kind, array, count.type(0), to)
            for kind, array, to in zip(kinds, values, pointees, strict=False)
        )
        for first in range(0, LANES, _OUTER_ROWS):
            places = [builder.gep(total_start, [I32(first + row)]) for row in range(_OUTER_ROWS)]
            sums = [cgutils.alloca_once_value(builder, builder.load(place, align=4)) for place in places]
            with cgutils.for_range(builder, builder.udiv(count, count.type(8 // words_in_eight))) as loop:
                vector = builder.load(builder.gep(right_start, [loop.index]), align=2)
                words = builder.gep(left_start, [builder.mul(loop.index, count.type(LANES))])
                for row, total in enumerate(sums):
                    _add_product(builder, total, builder.gep(words, [I32(first + row)]), vector)
            for place, total in zip(places, sums, strict=True):
                builder.store(builder.load(total), place, align=4)

    return types.void(totals, left, right, types.intp), codegen
