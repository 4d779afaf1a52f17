"""The inner loop of a matrix's gradient."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from engine.backends.cpu.dot_products import emit_dot_product, values_in_word, word_type
from engine.backends.cpu.processor import HAS_AVX512, I32, emit_broadcast, emit_pointer
from engine.backends.cpu.simd import FLOATS, LANES, WORDS, emit_store, vector_type

_OUTER_ROWS = LANES if HAS_AVX512 else 4


@intrinsic
def store_pair(_: Any, array: Any, at: Any, first: Any, second: Any) -> Any:
    """Store two vectors that were loaded from this type of array as a product reads them: bfloat16 interleaved."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, first, second = values
        if array.dtype == types.float32:
            emit_store(context, builder, array, target, at, first)
            emit_store(context, builder, array, target, builder.add(at, at.type(LANES)), second)
        else:
            words = builder.or_(builder.lshr(builder.bitcast(first, WORDS), WORDS(16)), builder.bitcast(second, WORDS))
            builder.store(words, emit_pointer(context, builder, array, target, at, to=WORDS), align=2)

    return types.void(array, types.intp, vector_type, vector_type), codegen


@intrinsic
def accumulate_outer(_: Any, totals: Any, left: Any, right: Any, count: Any) -> Any:
    """Add the outer products of `count` vectors of `left` and of `right` to the first LANES vectors of `totals`.

    `left` and `right` are written with `store_pair`, and `count` is even.
    """
    word = word_type(left.dtype)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        count = values[3]
        kinds, pointees = (totals, left, right), (FLOATS, word, ir.VectorType(word, LANES))
        total_start, left_start, right_start = (
            emit_pointer(context, builder, kind, array, count.type(0), to=to)
            for kind, array, to in zip(kinds, values, pointees, strict=False)
        )
        for first in range(0, LANES, _OUTER_ROWS):
            places = [builder.gep(total_start, [I32(first + row)]) for row in range(_OUTER_ROWS)]
            sums = [cgutils.alloca_once_value(builder, builder.load(place, align=4)) for place in places]
            with cgutils.for_range(builder, builder.udiv(count, count.type(values_in_word(left.dtype)))) as loop:
                vector = builder.load(builder.gep(right_start, [loop.index]), align=2)
                words = builder.gep(left_start, [builder.mul(loop.index, count.type(LANES))])
                for row, total in enumerate(sums):
                    word_of_row = builder.load(builder.gep(words, [I32(first + row)]), align=2)
                    repeated = emit_broadcast(builder, word_of_row, LANES)
                    builder.store(emit_dot_product(builder, left.dtype, builder.load(total), repeated, vector), total)
            for place, total in zip(places, sums, strict=True):
                builder.store(builder.load(total), place, align=4)

    return types.void(totals, left, right, types.intp), codegen
