"""What the processor that the kernels are compiled for can do, and how to call its instructions from LLVM."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.core.registry import cpu_target

FEATURES = {name[1:] for name in cpu_target.target_context.codegen().magic_tuple()[2].split(",") if name[:1] == "+"}

IS_ARM = "neon" in FEATURES
HAS_AVX2 = "avx2" in FEATURES
HAS_AVX512 = "avx512bw" in FEATURES
HAS_VNNI = ("avx512vnni" if HAS_AVX512 else "avxvnni") in FEATURES
HAS_INT8 = HAS_AVX2 or "dotprod" in FEATURES
"""Whether it multiplies bytes faster than floats."""
HAS_BF16 = "avx512bf16" in FEATURES and "amx-bf16" not in FEATURES
"""Training uses bf16, which is twice as fast as fp32 on AMD. The Xeons that have AMX run it at half fp32's speed."""

REGISTER_BITS = 512 if HAS_AVX512 else 256 if HAS_AVX2 else 128
VECTOR_BITS = 512
"""The kernels' vectors are this wide on every processor, and so may fill several registers."""

I8, I16, I32 = ir.IntType(8), ir.IntType(16), ir.IntType(32)


def emit_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def emit_instruction(builder: Any, name: str, element: Any, *vectors: Any) -> Any:
    """Apply one of the processor's own instructions to each register of the vectors. It gives lanes of `element`."""
    registers, result = VECTOR_BITS // REGISTER_BITS, ir.VectorType(element, REGISTER_BITS // element.width)

    def register(vector: Any, number: int) -> Any:
        count = vector.type.count // registers
        return emit_shuffle(builder, vector, range(number * count, (number + 1) * count))

    parts = [emit_call(builder, name, result, *(register(each, n) for each in vectors)) for n in range(registers)]
    while len(parts) > 1:
        parts = [emit_joined(builder, *parts[at : at + 2]) for at in range(0, len(parts), 2)]
    return parts[0]


def emit_shuffle(builder: Any, vector: Any, lanes: Any, second: Any = None) -> Any:
    """Pick lanes by their numbers. Those of `second` are numbered on from the first vector's."""
    return builder.shuffle_vector(vector, second or vector, ir.VectorType(I32, len(lanes))(list(lanes)))


def emit_joined(builder: Any, first: Any, second: Any) -> Any:
    return emit_shuffle(builder, first, range(2 * first.type.count), second)


def emit_broadcast(builder: Any, scalar: Any, count: int) -> Any:
    return emit_shuffle(
        builder, builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, I32(0)), [0] * count
    )


def emit_pointer(context: Any, builder: Any, array_type: Any, array: Any, *at: Any, to: Any) -> Any:
    """Point into an array at the sum of these offsets."""
    pointer = context.make_array(array_type)(context, builder, array).data
    for offset in at:
        pointer = builder.gep(pointer, [offset])
    return builder.bitcast(pointer, to.as_pointer())
