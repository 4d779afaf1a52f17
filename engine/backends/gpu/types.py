"""The types of the kernels' arguments. To Quadrants an annotation is a value, which mypy cannot follow."""

from typing import TYPE_CHECKING, Any

import quadrants as qd

if TYPE_CHECKING:
    Integers = Any
    Floats = Any
    Values = Any
    Corners = Any
    Constant = Any
else:
    Integers = qd.types.NDArray[qd.i32, 1]
    Floats = qd.types.NDArray[qd.f32, 1]
    Values = qd.types.ndarray(ndim=1)
    """These are features or codes, in half or full precision. Quadrants compiles a kernel once for each."""
    Corners = qd.math.ivec4
    """These are a rectangle's left, top, right and bottom, in source pixels."""
    Constant = qd.template()
    """Such an argument is known when the kernel is compiled."""
