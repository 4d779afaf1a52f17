"""The one instruction at the heart of a matrix product, for each precision and each processor.

It adds to each of sixteen totals the dot product of two *words*. A word is as many neighbouring values as the processor
multiplies in one lane: one float, two 16-bit numbers or four bytes.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from engine.backends.cpu.processor import (
    HAS_AVX2,
    HAS_AVX512,
    HAS_INT8,
    HAS_VNNI,
    I8,
    I16,
    I32,
    IS_ARM,
    REGISTER_BITS,
    emit_call,
    emit_instruction,
)
from engine.backends.cpu.simd import BFLOAT, FLOATS, LANES, WORDS, emit_fma

BYTE = np.dtype(np.int8 if IS_ARM else np.uint8)
"""Weights are always signed. This is the kind of byte that the processor can multiply them by."""
LARGEST_BYTE_PAIR = 128
"""AVX2 sums two products in 16 bits, which holds only if two neighbouring weights add up to no more than this."""

_VALUES_IN_WORD = {"float32": 1, "uint16": 2, "int16": 2 if HAS_AVX2 else 1, "int8": 4, "uint8": 4}
_BYTES, _SHORTS = ir.VectorType(I8, 4 * LANES), ir.VectorType(I16, 2 * LANES)


def values_in_word(dtype: Any) -> int:
    """The type may be numpy's or numba's."""
    return _VALUES_IN_WORD[dtype.name]


def word_type(dtype: Any) -> Any:
    return ir.FloatType() if dtype.name == "float32" else ir.IntType(dtype.bitwidth * values_in_word(dtype))


def total_type(dtype: Any) -> Any:
    return FLOATS if dtype.name in ("float32", "uint16") else WORDS


def emit_dot_product(builder: Any, dtype: Any, totals: Any, values: Any, weights: Any) -> Any:
    """Return the new totals. `values` and `weights` are vectors of sixteen words of `dtype`."""
    if dtype.name == "float32":
        return emit_fma(builder, values, weights, totals)
    if dtype.name == "uint16":
        pairs = [builder.bitcast(part, ir.VectorType(BFLOAT, 2 * LANES)) for part in (weights, values)]
        return emit_call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, totals, *pairs)
    return (_of_shorts if dtype.name == "int16" else _of_bytes)(builder, totals, values, weights)


def _of_shorts(builder: Any, totals: Any, values: Any, weights: Any) -> Any:
    if HAS_VNNI:
        return emit_instruction(builder, f"llvm.x86.avx512.vpdpwssd.{REGISTER_BITS}", I32, totals, weights, values)
    if HAS_AVX2:
        name = "llvm.x86.avx512.pmaddw.d.512" if HAS_AVX512 else "llvm.x86.avx2.pmadd.wd"
        shorts = (builder.bitcast(part, _SHORTS) for part in (values, weights))
        return builder.add(totals, emit_instruction(builder, name, I32, *shorts))
    return builder.add(totals, builder.mul(builder.sext(values, WORDS), builder.sext(weights, WORDS)))


def _of_bytes(builder: Any, totals: Any, values: Any, weights: Any) -> Any:
    if HAS_VNNI:
        return emit_instruction(builder, f"llvm.x86.avx512.vpdpbusd.{REGISTER_BITS}", I32, totals, values, weights)
    values, weights = (builder.bitcast(part, _BYTES) for part in (values, weights))
    if IS_ARM and HAS_INT8:
        return emit_instruction(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", I32, totals, weights, values)
    if not HAS_AVX2:
        return totals  # Such a processor is never given bytes, but the encoder's kernel must still compile.
    name = "llvm.x86.avx512.pmaddubs.w.512" if HAS_AVX512 else "llvm.x86.avx2.pmadd.ub.sw"
    return _of_shorts(builder, totals, emit_instruction(builder, name, I16, values, weights), _SHORTS(1))
