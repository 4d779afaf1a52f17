"""A vector of sixteen floats for numba kernels. LLVM maps it to AVX-512, AVX2, SSE or NEON registers.

Arrays are addressed flat, by element, with no bounds check. They hold float32, small integers, or bfloat16 in the guise
of uint16. The `emit_` functions write LLVM instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from engine.backends.cpu.processor import I16, I32, emit_broadcast, emit_call, emit_pointer, emit_shuffle

LANES = 16
FLOATS, WORDS, HALVES = (ir.VectorType(element, LANES) for element in (ir.FloatType(), I32, I16))
_COLOUR = ir.VectorType(ir.FloatType(), 4)


class VectorType(types.Type):
    """This is how numba knows one of LLVM's vector types."""

    def __init__(self, llvm_type: Any) -> None:
        super().__init__(str(llvm_type))
        self.llvm_type = llvm_type


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


class _BFloatType(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


BFLOAT = _BFloatType()
vector_type = VectorType(FLOATS)
Vector = Any


def _lanewise(emit: Callable[..., Any]) -> Any:
    """Make an operation on vectors from a function that emits its instructions. Scalars are broadcast."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if kind == vector_type
            else emit_broadcast(builder, context.cast(builder, value, kind, types.float32), LANES)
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
    """The coefficients go from the highest power down."""
    total = FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        total = emit_fma(builder, total, x, FLOATS(coefficient))
    return total


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _nearest_whole(builder: Any, x: Any) -> Any:
    return emit_call(builder, "llvm.rint.v16f32", FLOATS, x)


def _sin_turns(builder: Any, turns: Any) -> Any:
    """Compute sin(2π · turns) to within 1e-5."""
    rest = builder.fsub(turns, _nearest_whole(builder, turns))
    odd = _polynomial(builder, builder.fmul(rest, rest), 32.78139, -74.478, 81.36681, -41.33121, 6.283056)
    return builder.fmul(rest, odd)


def _exp(builder: Any, x: Any) -> Any:
    """Compute the exponential of an x up to 0, to within 4e-6 of itself."""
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
    """Make a reduction that leaves its result in every lane."""

    def emit(builder: Any, x: Any) -> Any:
        for distance in (8, 4, 2, 1):
            x = combine(builder, x, emit_shuffle(builder, x, [lane ^ distance for lane in range(LANES)]))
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
even_lanes = _lanewise(lambda builder, a, b: emit_shuffle(builder, a, range(0, 2 * LANES, 2), b))
odd_lanes = _lanewise(lambda builder, a, b: emit_shuffle(builder, a, range(1, 2 * LANES, 2), b))
repeat_second_colour = _lanewise(lambda builder, x: emit_shuffle(builder, x, [3 + lane % 3 for lane in range(LANES)]))


def emit_load(context: Any, builder: Any, array_type: Any, array: Any, *at: Any) -> Any:
    stored = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    value = builder.load(emit_pointer(context, builder, array_type, array, *at, to=stored), align=1)
    if array_type.dtype == types.uint16:
        return builder.bitcast(builder.shl(builder.zext(value, WORDS), WORDS(16)), FLOATS)
    return builder.sitofp(builder.zext(value, WORDS), FLOATS) if array_type.dtype == types.uint8 else value


def emit_store(context: Any, builder: Any, array_type: Any, array: Any, at: Any, value: Any) -> None:
    if (dtype := array_type.dtype) == types.uint16:
        rounded = emit_call(builder, "llvm.x86.avx512bf16.cvtneps2bf16.512", ir.VectorType(BFLOAT, LANES), value)
        value = builder.bitcast(rounded, HALVES)
    elif dtype != types.float32:
        whole = emit_call(builder, "llvm.lrint.v16i32.v16f32", WORDS, value)
        raised = emit_call(builder, "llvm.smax.v16i32", WORDS, whole, WORDS(dtype.minval))
        clipped = emit_call(builder, "llvm.smin.v16i32", WORDS, raised, WORDS(dtype.maxval))
        value = builder.trunc(clipped, ir.VectorType(ir.IntType(dtype.bitwidth), LANES))
    builder.store(value, emit_pointer(context, builder, array_type, array, at, to=value.type), align=1)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    signature = vector_type(array, types.intp)
    return signature, lambda context, builder, _, values: emit_load(context, builder, array, *values)


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Into an array of integers, the values are rounded and clipped."""
    signature = types.void(array, types.intp, vector_type)
    return signature, lambda context, builder, _, values: emit_store(context, builder, array, *values)


@intrinsic
def load_colour(_: Any, array: Any, at: Any) -> Any:
    """Load only the first four lanes, from an array of floats."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        colour = builder.load(emit_pointer(context, builder, array, *values, to=_COLOUR), align=4)
        return emit_shuffle(builder, colour, [*range(4)] * 4)

    return vector_type(array, types.intp), codegen


@intrinsic
def store_colour(_: Any, array: Any, at: Any, value: Any) -> Any:
    """Store only the first four lanes. In a line of RGB, the next pixel overwrites the fourth."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = emit_pointer(context, builder, array, *values[:2], to=_COLOUR)
        builder.store(emit_shuffle(builder, values[2], range(4)), pointer, align=4)

    return types.void(array, types.intp, vector_type), codegen


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start bringing an element into the second-level cache. It need not exist."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = emit_pointer(context, builder, array, *values, to=I32)
        emit_call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(2), I32(1))

    return types.void(array, types.intp), codegen


@intrinsic
def element(_: Any, array: Any, at: Any) -> Any:
    """Read one element. Unlike an index, a negative `at` reaches the memory before the array."""

    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(emit_pointer(context, builder, array, *values, to=context.get_data_type(array.dtype)))

    return array.dtype(array, types.intp), codegen
