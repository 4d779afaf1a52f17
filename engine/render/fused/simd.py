"""A vector of sixteen floats for numba kernels. LLVM maps it to AVX-512, AVX2, SSE or NEON registers.

Arrays are addressed flat, by element, with no bounds check. They hold float32, or bfloat16 in the guise of uint16.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

LANES = 16

_CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
HAS_BF16 = "+avx512bf16" in _CPU_FEATURES and "+amx-bf16" not in _CPU_FEATURES
"""Twice as fast as fp32 on AMD. The Xeons that have AMX run the same instruction at half the speed of fp32."""
ROWS = 12 if "+avx512f" in _CPU_FEATURES else 6
"""How many vectors a matrix product accumulates at once: as many as leave the processor a few spare registers."""

_I16, _I32 = ir.IntType(16), ir.IntType(32)
_FLOATS, _WORDS, _HALVES = (ir.VectorType(element, LANES) for element in (ir.FloatType(), _I32, _I16))


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


class _BFloatType(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


_BFLOAT = _BFloatType()
_vector = _VectorType("vector")
_rows = types.UniTuple(_vector, ROWS)
_offsets = types.UniTuple(types.intp, ROWS)
Vector = Any


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _broadcast(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _I32(0))
    return builder.shuffle_vector(single, single, _WORDS(None))


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, at: Any, to: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), to.as_pointer())


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An operation on vectors, from a function that emits its instructions. Scalars are broadcast."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value if kind == _vector else _broadcast(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    typers = {
        1: lambda _, a: (_vector(types.unliteral(a)), codegen),
        2: lambda _, a, b: (_vector(types.unliteral(a), types.unliteral(b)), codegen),
        3: lambda _, a, b, c: (_vector(types.unliteral(a), types.unliteral(b), types.unliteral(c)), codegen),
    }
    return intrinsic(typers[emit.__code__.co_argcount - 1])


def _fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return _call(builder, "llvm.fmuladd.v16f32", _FLOATS, a, b, c)


def _polynomial(builder: Any, x: Any, *coefficients: float) -> Any:
    """From the highest power down."""
    total = _FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        total = _fma(builder, total, x, _FLOATS(coefficient))
    return total


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _nearest_whole(builder: Any, x: Any) -> Any:
    return _call(builder, "llvm.rint.v16f32", _FLOATS, x)


def _sin_turns(builder: Any, turns: Any) -> Any:
    """sin(2π · turns), within 1e-5."""
    rest = builder.fsub(turns, _nearest_whole(builder, turns))
    odd = _polynomial(builder, builder.fmul(rest, rest), 32.78139, -74.478, 81.36681, -41.33121, 6.283056)
    return builder.fmul(rest, odd)


def _exp(builder: Any, x: Any) -> Any:
    """Within 4e-6 of the result, for x up to 0."""
    power = _maximum(builder, builder.fmul(x, _FLOATS(1.4426950409)), _FLOATS(-60.0))
    whole = _nearest_whole(builder, power)
    mantissa = _polynomial(builder, builder.fsub(power, whole), 0.0095701, 0.0559179, 0.2402474, 0.6931218, 0.9999993)
    exponent = builder.shl(builder.fptosi(whole, _WORDS), _WORDS(23))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, _WORDS), exponent), _FLOATS)


def _sigmoid(builder: Any, x: Any) -> Any:
    decay = _exp(builder, builder.fneg(_call(builder, "llvm.fabs.v16f32", _FLOATS, x)))
    numerator = builder.select(builder.fcmp_ordered(">", x, _FLOATS(0.0)), _FLOATS(1.0), decay)
    return builder.fdiv(numerator, builder.fadd(decay, _FLOATS(1.0)))


def _across_lanes(combine: Callable[..., Any]) -> Any:
    """A reduction that leaves its result in every lane."""

    def emit(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, builder.shuffle_vector(x, x, _WORDS([lane ^ distance for lane in range(LANES)])))
        return x

    return _lanewise(emit)


splat = _lanewise(lambda builder, x: x)
add = _lanewise(lambda builder, a, b: builder.fadd(a, b))
subtract = _lanewise(lambda builder, a, b: builder.fsub(a, b))
multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))
divide = _lanewise(lambda builder, a, b: builder.fdiv(a, b))
fma = _lanewise(_fma)
maximum = _lanewise(_maximum)
sqrt = _lanewise(lambda builder, x: _call(builder, "llvm.sqrt.v16f32", _FLOATS, x))
sin_turns = _lanewise(_sin_turns)
exp = _lanewise(_exp)
sigmoid = _lanewise(_sigmoid)
lane_sum = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
lane_maximum = _across_lanes(_maximum)


def _load(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    if array_type.dtype == types.float32:
        return builder.load(_pointer(context, builder, array_type, array, at, _FLOATS), align=4)
    halves = builder.load(_pointer(context, builder, array_type, array, at, _HALVES), align=2)
    return builder.bitcast(builder.shl(builder.zext(halves, _WORDS), _WORDS(16)), _FLOATS)


def _store(context: Any, builder: Any, array_type: Any, array: Any, at: Any, value: Any) -> None:
    if array_type.dtype != types.float32:
        rounded = _call(builder, "llvm.x86.avx512bf16.cvtneps2bf16.512", ir.VectorType(_BFLOAT, LANES), value)
        value = builder.bitcast(rounded, _HALVES)
    builder.store(value, _pointer(context, builder, array_type, array, at, value.type), align=2)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    return _vector(array, types.intp), lambda context, builder, _, values: _load(context, builder, array, *values)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    signature = types.void(array, types.intp, _vector)
    return signature, lambda context, builder, _, values: _store(context, builder, array, *values)


@intrinsic
def store_levels(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Round and clip to 0..255, into an array of uint8."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, value = values
        raised = _maximum(builder, builder.fadd(value, _FLOATS(0.5)), _FLOATS(0.0))
        clipped = builder.select(builder.fcmp_ordered("<", raised, _FLOATS(255.0)), raised, _FLOATS(255.0))
        levels = builder.trunc(builder.fptosi(clipped, _WORDS), ir.VectorType(ir.IntType(8), LANES))
        builder.store(levels, _pointer(context, builder, array, target, at, levels.type), align=1)

    return types.void(array, types.intp, _vector), codegen


@intrinsic
def repeat_rows(_: Any, value: Any) -> Any:
    """ROWS copies of a vector."""
    return _rows(_vector), lambda context, builder, _, values: context.make_tuple(builder, _rows, [*values] * ROWS)


@intrinsic
def store_rows(_: Any, array: Any, at: Any, stride: Any, rows: Any, floor: Any) -> Any:
    """Store each vector, raised to at least `floor`, `stride` elements after the last."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, stride, rows, floor = values
        for row in cgutils.unpack_tuple(builder, rows):
            _store(context, builder, array, target, at, _maximum(builder, row, floor))
            at = builder.add(at, stride)

    return types.void(array, types.intp, types.intp, _rows, _vector), codegen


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
            return builder.sext(builder.load(_pointer(context, builder, array_type, array, at, _I32)), at.type)

        centres = [element(places, place_array, builder.add(first, first.type(row))) for row in range(ROWS)]
        offsets = [builder.mul(element(row_at, row_array, builder.add(centre, step)), stride) for centre in centres]
        return context.make_tuple(builder, _offsets, offsets)

    return _offsets(row_at, places, types.intp, types.intp, types.intp), codegen


@intrinsic
def accumulate_rows(_: Any, rows: Any, source: Any, offsets: Any, depth: Any, weights: Any, weights_at: Any) -> Any:
    """The heart of a matrix product: rows[i] += Σ source[offsets[i] + k] · (k-th vector of weights), for k < depth.

    In bfloat16 one instruction takes two values of k, so there the weights of each such pair are interleaved.
    `depth` is a multiple of 8.
    """
    paired = source.dtype != types.float32
    word, words_in_eight = (_I32, 4) if paired else (ir.FloatType(), 8)

    def product(builder: Any, total: Any, values: Any, weights: Any) -> Any:
        if not paired:
            return _fma(builder, values, weights, total)
        pairs = [builder.bitcast(vector, ir.VectorType(_BFLOAT, 2 * LANES)) for vector in (weights, values)]
        return _call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", _FLOATS, total, *pairs)

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows, source_array, offsets, depth, weight_array, weights_at = values
        totals = [cgutils.alloca_once_value(builder, row) for row in cgutils.unpack_tuple(builder, rows)]
        starts = [
            _pointer(context, builder, source, source_array, at, word) for at in cgutils.unpack_tuple(builder, offsets)
        ]
        weight_start = _pointer(context, builder, weights, weight_array, weights_at, ir.VectorType(word, LANES))
        with cgutils.for_range(builder, builder.ashr(depth, depth.type(3))) as loop:
            for step in range(words_in_eight):
                k = builder.add(builder.mul(loop.index, depth.type(words_in_eight)), depth.type(step))
                weight = builder.load(builder.gep(weight_start, [k]), align=2)
                for total, start in zip(totals, starts, strict=True):
                    value = _broadcast(builder, builder.load(builder.gep(start, [k]), align=2))
                    builder.store(product(builder, builder.load(total), value, weight), total)
        return context.make_tuple(builder, _rows, [builder.load(total) for total in totals])

    return _rows(_rows, source, _offsets, types.intp, weights, types.intp), codegen
