"""Every way of enlarging an image. Listing the methods imports neither torch nor numba."""

from engine.methods.method import Method, factor_for
from engine.methods.registry import (
    BUILT_IN,
    COMPARED,
    DEFAULT,
    check_method,
    is_result_image,
    is_slow,
    load_method,
    preview_of,
    title_of,
)

__all__ = [
    "BUILT_IN",
    "COMPARED",
    "DEFAULT",
    "Method",
    "check_method",
    "factor_for",
    "is_result_image",
    "is_slow",
    "load_method",
    "preview_of",
    "title_of",
]
