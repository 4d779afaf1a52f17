"""A vector of thirty-two 16-bit integers for numba kernels, which does twice the work of a vector of floats.

Most lanes are fractions: the integer divided by ONE.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from engine.backends.cpu.processor import (
    HAS_AVX2,
    HAS_AVX512,
    I16,
    I32,
    IS_ARM,
    emit_broadcast,
    emit_call,
    emit_instruction,
    emit_pointer,
)
from engine.backends.cpu.simd import VectorType

LANES = 32
ONE = 2**15
SHORTS = ir.VectorType(I16, LANES)
shorts_type = VectorType(SHORTS)
Shorts = Any


def _pairwise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """Make an operation on two vectors from a function that emits its instructions. Integers are broadcast."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second = (
            value
            if kind == shorts_type
            else emit_broadcast(builder, context.cast(builder, value, kind, types.int16), LANES)
            for value, kind in zip(arguments, signature.args, strict=True)
        )
        return emit(builder, first, second)

    return intrinsic(lambda _, a, b: (shorts_type(types.unliteral(a), types.unliteral(b)), codegen))


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    """Compute a · b / ONE, rounded."""
    if IS_ARM:
        return emit_instruction(builder, "llvm.aarch64.neon.sqrdmulh.v8i16", I16, a, b)
    if HAS_AVX2:
        name = "llvm.x86.avx512.pmul.hr.sw.512" if HAS_AVX512 else "llvm.x86.avx2.pmul.hr.sw"
        return emit_instruction(builder, name, I16, a, b)
    wide = ir.VectorType(I32, LANES)
    product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.trunc(builder.ashr(builder.add(product, wide(ONE // 2)), wide(15)), SHORTS)


def _cosine_times(builder: Any, angle: Any, amplitude: Any) -> Any:
    """Compute amplitude · cos(π · angle) / 2. The angle wraps round as its integer does, and that must be odd."""
    magnitude = emit_call(builder, "llvm.abs.v32i16", SHORTS, angle, ir.IntType(1)(0))
    x = builder.sub(SHORTS(-ONE), builder.shl(magnitude, SHORTS(1)))  # This is 1 - 2 · magnitude.
    square, total = _multiply(builder, x, x), SHORTS(round(0.07186 * ONE / 2))
    for coefficient in (-0.64211, 1.57032):  # These give sin(x · π / 2) to within 1e-4.
        total = builder.add(_multiply(builder, total, square), SHORTS(round(coefficient * ONE / 2)))
    return _multiply(builder, _multiply(builder, x, amplitude), total)


add = _pairwise(lambda builder, a, b: builder.add(a, b))
subtract = _pairwise(lambda builder, a, b: builder.sub(a, b))
shift_left = _pairwise(lambda builder, a, b: builder.shl(a, b))
multiply = _pairwise(_multiply)
cosine_times = _pairwise(_cosine_times)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def codegen(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(emit_pointer(context, builder, array, *values, to=SHORTS), align=2)

    return shorts_type(array, types.intp), codegen


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def codegen(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], emit_pointer(context, builder, array, *values[:2], to=SHORTS), align=2)

    return types.void(array, types.intp, shorts_type), codegen
