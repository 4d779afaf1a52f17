"""A vector of sixteen floats for numba kernels. LLVM maps it to AVX-512, AVX2, SSE or NEON registers.

Arrays are addressed flat, by element, with no bounds check. They hold float32, or bfloat16 in the guise of uint16.
The `emit_` functions write LLVM instructions, for the operations here and in `products`.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

LANES = 16

CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
HAS_BF16 = "+avx512bf16" in CPU_FEATURES and "+amx-bf16" not in CPU_FEATURES
"""Twice as fast as fp32 on AMD. The Xeons that have AMX run the same instruction at half the speed of fp32."""

I16, I32 = ir.IntType(16), ir.IntType(32)
FLOATS, WORDS, HALVES = (ir.VectorType(element, LANES) for element in (ir.FloatType(), I32, I16))


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, FLOATS)


class _BFloatType(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


BFLOAT = _BFloatType()
vector_type = _VectorType("vector")
Vector = Any


def emit_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def emit_broadcast(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, I32(0))
    return builder.shuffle_vector(single, single, WORDS(None))


def emit_pointer(context: Any, builder: Any, array_type: Any, array: Any, at: Any, to: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), to.as_pointer())


def _lanewise(emit: Callable[..., Any]) -> Any:
    """An operation on vectors, from a function that emits its instructions. Scalars are broadcast."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value if kind == vector_type else emit_broadcast(builder, context.cast(builder, value, kind, types.float32))
            for value, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *vectors)

    typers = {
        1: lambda _, a: (vector_type(types.unliteral(a)), codegen),
        2: lambda _, a, b: (vector_type(types.unliteral(a), types.unliteral(b)), codegen),
        3: lambda _, a, b, c: (vector_type(types.unliteral(a), types.unliteral(b), types.unliteral(c)), codegen),
    }
    return intrinsic(typers[emit.__code__.co_argcount - 1])


def emit_fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return emit_call(builder, "llvm.fmuladd.v16f32", FLOATS, a, b, c)


def _polynomial(builder: Any, x: Any, *coefficients: float) -> Any:
    """From the highest power down."""
    total = FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        total = emit_fma(builder, total, x, FLOATS(coefficient))
    return total


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _nearest_whole(builder: Any, x: Any) -> Any:
    return emit_call(builder, "llvm.rint.v16f32", FLOATS, x)


def _sin_turns(builder: Any, turns: Any) -> Any:
    """sin(2π · turns), within 1e-5."""
    rest = builder.fsub(turns, _nearest_whole(builder, turns))
    odd = _polynomial(builder, builder.fmul(rest, rest), 32.78139, -74.478, 81.36681, -41.33121, 6.283056)
    return builder.fmul(rest, odd)


def _exp(builder: Any, x: Any) -> Any:
    """Within 4e-6 of the result, for x up to 0."""
    power = emit_maximum(builder, builder.fmul(x, FLOATS(1.4426950409)), FLOATS(-60.0))
    whole = _nearest_whole(builder, power)
    mantissa = _polynomial(builder, builder.fsub(power, whole), 0.0095701, 0.0559179, 0.2402474, 0.6931218, 0.9999993)
    exponent = builder.shl(builder.fptosi(whole, WORDS), WORDS(23))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, WORDS), exponent), FLOATS)


def _sigmoid(builder: Any, x: Any) -> Any:
    decay = _exp(builder, builder.fneg(emit_call(builder, "llvm.fabs.v16f32", FLOATS, x)))
    numerator = builder.select(builder.fcmp_ordered(">", x, FLOATS(0.0)), FLOATS(1.0), decay)
    return builder.fdiv(numerator, builder.fadd(decay, FLOATS(1.0)))


def _across_lanes(combine: Callable[..., Any]) -> Any:
    """A reduction that leaves its result in every lane."""

    def emit(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, builder.shuffle_vector(x, x, WORDS([lane ^ distance for lane in range(LANES)])))
        return x

    return _lanewise(emit)


splat = _lanewise(lambda builder, x: x)
add = _lanewise(lambda builder, a, b: builder.fadd(a, b))
subtract = _lanewise(lambda builder, a, b: builder.fsub(a, b))
multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))
divide = _lanewise(lambda builder, a, b: builder.fdiv(a, b))
fma = _lanewise(emit_fma)
maximum = _lanewise(emit_maximum)
where_positive = _lanewise(
    lambda builder, x, a: builder.select(builder.fcmp_ordered(">", x, x.type(0.0)), a, a.type(0.0))
)
sqrt = _lanewise(lambda builder, x: emit_call(builder, "llvm.sqrt.v16f32", FLOATS, x))
sin_turns = _lanewise(_sin_turns)
exp = _lanewise(_exp)
sigmoid = _lanewise(_sigmoid)
lane_sum = _across_lanes(lambda builder, a, b: builder.fadd(a, b))
lane_maximum = _across_lanes(emit_maximum)


def _load(context: Any, builder: Any, array_type: Any, array: Any, at: Any) -> Any:
    if array_type.dtype == types.float32:
        return builder.load(emit_pointer(context, builder, array_type, array, at, FLOATS), align=4)
    halves = builder.load(emit_pointer(context, builder, array_type, array, at, HALVES), align=2)
    return builder.bitcast(builder.shl(builder.zext(halves, WORDS), WORDS(16)), FLOATS)


def emit_store(context: Any, builder: Any, array_type: Any, array: Any, at: Any, value: Any) -> None:
    if array_type.dtype != types.float32:
        rounded = emit_call(builder, "llvm.x86.avx512bf16.cvtneps2bf16.512", ir.VectorType(BFLOAT, LANES), value)
        value = builder.bitcast(rounded, HALVES)
    builder.store(value, emit_pointer(context, builder, array_type, array, at, value.type), align=2)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    return vector_type(array, types.intp), lambda context, builder, _, values: _load(context, builder, array, *values)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    signature = types.void(array, types.intp, vector_type)
    return signature, lambda context, builder, _, values: emit_store(context, builder, array, *values)


@intrinsic
def store_levels(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Round and clip to 0..255, into an array of uint8."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        target, at, value = values
        raised = emit_maximum(builder, builder.fadd(value, FLOATS(0.5)), FLOATS(0.0))
        clipped = builder.select(builder.fcmp_ordered("<", raised, FLOATS(255.0)), raised, FLOATS(255.0))
        levels = builder.trunc(builder.fptosi(clipped, WORDS), ir.VectorType(ir.IntType(8), LANES))
        builder.store(levels, emit_pointer(context, builder, array, target, at, levels.type), align=1)

    return types.void(array, types.intp, vector_type), codegen
