"""Every way of enlarging an image. Listing the methods imports neither torch nor numba."""

from engine.methods.labelled import LabelledMethod, Methods, labelled_methods
from engine.methods.method import Method, factor_for
from engine.methods.registry import (
    BUILT_IN,
    COMPARED,
    DEFAULT,
    MODEL_SUFFIXES,
    MethodLike,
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
    "MODEL_SUFFIXES",
    "LabelledMethod",
    "Method",
    "MethodLike",
    "Methods",
    "check_method",
    "factor_for",
    "is_result_image",
    "is_slow",
    "labelled_methods",
    "load_method",
    "preview_of",
    "title_of",
]
