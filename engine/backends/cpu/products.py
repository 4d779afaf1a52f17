"""The inner loops of matrix products, which keep a *block* of totals in registers: ROWS rows of COLUMNS vectors.

A matrix's weights are ordered by group of LANES outputs, then by word of inputs, then by output. A block's `lanes` are
the first output of each of its columns.
"""

from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from engine.backends.cpu.dot_products import emit_dot_product, total_type, values_in_word, word_type
from engine.backends.cpu.processor import (
    HAS_AVX2,
    HAS_AVX512,
    I16,
    I32,
    emit_broadcast,
    emit_call,
    emit_joined,
    emit_pointer,
    emit_shuffle,
)
from engine.backends.cpu.simd import (
    FLOATS,
    LANES,
    WORDS,
    VectorType,
    emit_fma,
    emit_load,
    emit_maximum,
    emit_store,
    vector_type,
)

ROWS, COLUMNS = (12, 2) if HAS_AVX512 else (6, 1) if HAS_AVX2 else (4, 1)
"""A block leaves just enough registers for its operands. On NEON a vector fills four of the thirty-two."""
_WORDS_A_TURN = 4

_offsets, _lanes = types.UniTuple(types.intp, ROWS), types.UniTuple(types.intp, COLUMNS)


def _block_type(total: Any) -> Any:
    return types.UniTuple(VectorType(total), ROWS * COLUMNS)


@intrinsic
def empty_block(_: Any, source: Any) -> Any:
    """Return a block of zeros, of the type in which products with this array are summed."""
    block = _block_type(total := total_type(source.dtype))
    return block(source), lambda context, builder, *_: context.make_tuple(builder, block, [total(None)] * len(block))


@intrinsic
def block_lanes(_: Any, first: Any, width: Any) -> Any:
    """Return the `lanes` of a block. A column that would lie past the width repeats the one before."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first, width = values
        lanes = [builder.add(first, first.type(column * LANES)) for column in range(COLUMNS)]
        inside = [builder.select(builder.icmp_signed("<", lane, width), lane, first) for lane in lanes]
        return context.make_tuple(builder, _lanes, inside)

    return _lanes(types.intp, types.intp), codegen


@intrinsic
def strided_offsets(_: Any, at: Any, stride: Any) -> Any:
    """Return at + i · stride for each row i."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_tuple(builder, _offsets, list(_row_starts(builder, *values)))

    return _offsets(types.intp, types.intp), codegen


@intrinsic
def neighbour_offsets(_: Any, row_at: Any, places: Any, first: Any, step: Any, stride: Any) -> Any:
    """Return row_at[places[first + i] + step] · stride for each row i. Both arrays are int32."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_tuple(builder, _offsets, list(_neighbours(context, builder, row_at, *values)))

    return _offsets(row_at, places, types.intp, types.intp, types.intp), codegen


@intrinsic
def add_products(
    _: Any, block: Any, source: Any, offsets: Any, depth: Any, weights: Any, weights_at: Any, pitch: Any, lanes: Any
) -> Any:
    """Add to each row the product of a matrix and the `depth` values from that row's offset in `source`.

    A column's weights start at `weights_at` + its lane · `pitch`. The depth is a multiple of LANES.
    """
    word = word_type(source.dtype)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given, source_array, offsets, depth, weight_array, weights_at, pitch, lanes = values
        totals = [cgutils.alloca_once_value(builder, total) for total in cgutils.unpack_tuple(builder, given)]
        rows = [emit_pointer(context, builder, source, source_array, at, to=word) for at in _each(builder, offsets)]
        starts = [builder.add(weights_at, builder.mul(lane, pitch)) for lane in _each(builder, lanes)]
        columns = [
            emit_pointer(context, builder, weights, weight_array, at, to=ir.VectorType(word, LANES)) for at in starts
        ]
        turns = builder.udiv(depth, depth.type(_WORDS_A_TURN * values_in_word(source.dtype)))
        with cgutils.for_range(builder, turns) as loop:
            for step in range(_WORDS_A_TURN):
                index = builder.add(builder.mul(loop.index, depth.type(_WORDS_A_TURN)), depth.type(step))
                vectors, waiting = [builder.load(builder.gep(each, [index]), align=1) for each in columns], iter(totals)
                for row in rows:
                    words = emit_broadcast(builder, builder.load(builder.gep(row, [index]), align=1), LANES)
                    for vector, total in zip(vectors, waiting, strict=False):
                        builder.store(
                            emit_dot_product(builder, source.dtype, builder.load(total), words, vector), total
                        )
        return context.make_tuple(builder, block, [builder.load(total) for total in totals])

    return block(block, source, _offsets, types.intp, weights, types.intp, types.intp, _lanes), codegen


@intrinsic
def add_scaled(
    _: Any,
    block: Any,
    source: Any,
    row_at: Any,
    places: Any,
    first: Any,
    step: Any,
    width: Any,
    weights: Any,
    lanes: Any,
) -> Any:
    """Add to each row its neighbour in `source`, as `neighbour_offsets` finds it, times each channel's weight."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        given, source_array, *neighbourhood, weight_array, lanes = values
        lanes, totals, sums = _each(builder, lanes), iter(_each(builder, given)), []
        scales = [emit_load(context, builder, weights, weight_array, lane) for lane in lanes]
        for offset in _neighbours(context, builder, row_at, *neighbourhood):
            for lane, scale in zip(lanes, scales, strict=True):
                value = emit_load(context, builder, source, source_array, lane, offset)
                sums.append(emit_fma(builder, value, scale, next(totals)))
        return context.make_tuple(builder, block, sums)

    return block(block, source, row_at, places, types.intp, types.intp, types.intp, weights, _lanes), codegen


@intrinsic
def store_block(_: Any, target: Any, at: Any, width: Any, block: Any, lanes: Any, constants: Any, floor: Any) -> Any:
    """Store a block with its biases added, raised to at least `floor`, in rows that are `width` apart.

    `constants` holds each output's bias and then, for totals that are integers, the value of each one's unit.
    """

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        array, at, width, given, lanes, constant_array, floor = values
        for column, lane in enumerate(_each(builder, lanes)):
            bias = emit_load(context, builder, constants, constant_array, lane)
            totals = _each(builder, given)[column::COLUMNS]
            if block.dtype.llvm_type == WORDS:
                unit = emit_load(context, builder, constants, constant_array, builder.add(lane, width))
                results = [emit_fma(builder, builder.sitofp(total, FLOATS), unit, bias) for total in totals]
            else:
                results = [builder.fadd(total, bias) for total in totals]
            for start, result in zip(_row_starts(builder, builder.add(at, lane), width), results, strict=True):
                emit_store(context, builder, target, array, start, emit_maximum(builder, result, floor))

    return types.void(target, types.intp, types.intp, block, _lanes, constants, vector_type), codegen


@intrinsic
def store_hidden_block(_: Any, target: Any, at: Any, width: Any, block: Any) -> Any:
    """Store the upper 16 bits of a block of neighbouring columns, after a ReLU, in rows that are `width` apart."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        array, at, width, given = values
        totals, count = _each(builder, given), LANES * COLUMNS
        narrow = ir.VectorType(I16, count)
        for row, start in enumerate(_row_starts(builder, at, width)):
            total = emit_joined(builder, *totals[2 * row : 2 * row + 2]) if COLUMNS == 2 else totals[row]
            upper_halves = emit_shuffle(
                builder, builder.bitcast(total, ir.VectorType(I16, 2 * count)), range(1, 2 * count, 2)
            )
            hidden = emit_call(builder, f"llvm.smax.v{count}i16", narrow, upper_halves, narrow(0))
            builder.store(hidden, emit_pointer(context, builder, target, array, start, to=narrow), align=2)

    return types.void(target, types.intp, types.intp, block), codegen


@intrinsic
def colour_product(_: Any, source: Any, at: Any, depth: Any, weights: Any, weights_at: Any) -> Any:
    """Multiply one row of 16-bit values by a matrix of four outputs, and return those in the first lanes, as floats.

    So that no lane is idle, each output has four lanes, which take every fourth word of the row.
    """
    word = word_type(source.dtype)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        source_array, at, depth, weight_array, weights_at = values
        row = emit_pointer(context, builder, source, source_array, at, to=ir.VectorType(word, 4))
        matrix = emit_pointer(context, builder, weights, weight_array, weights_at, to=ir.VectorType(word, LANES))
        total = cgutils.alloca_once_value(builder, WORDS(None))
        with cgutils.for_range(builder, builder.udiv(depth, depth.type(16 * values_in_word(source.dtype)))) as loop:
            for step in range(4):
                index = builder.add(builder.mul(loop.index, depth.type(4)), depth.type(step))
                words, vector = (builder.load(builder.gep(start, [index]), align=1) for start in (row, matrix))
                repeated = emit_shuffle(builder, words, [*range(4)] * 4)
                builder.store(emit_dot_product(builder, source.dtype, builder.load(total), repeated, vector), total)
        sums = builder.load(total)
        for distance in (2, 1):
            sums = builder.add(sums, emit_shuffle(builder, sums, [lane ^ distance for lane in range(LANES)]))
        return builder.sitofp(emit_shuffle(builder, sums, [0, 4, 8, 12] * 4), FLOATS)

    return vector_type(source, types.intp, types.intp, weights, types.intp), codegen


def _neighbours(
    context: Any, builder: Any, array_type: Any, row_at: Any, places: Any, first: Any, step: Any, stride: Any
) -> Iterator[Any]:
    def element(array: Any, *at: Any) -> Any:
        # Were the load not atomic, LLVM would keep every row's place across the taps, and run out of registers.
        pointer = emit_pointer(context, builder, array_type, array, *at, to=I32)
        return builder.sext(builder.load_atomic(pointer, "monotonic", 4), first.type)

    for row in range(ROWS):
        yield builder.mul(element(row_at, step, element(places, first, first.type(row))), stride)


def _each(builder: Any, values: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, values)


def _row_starts(builder: Any, at: Any, stride: Any) -> Iterator[Any]:
    for _ in range(ROWS):
        yield at
        at = builder.add(at, stride)
