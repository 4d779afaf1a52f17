"""A method as somebody lists it for a comparison: with a label, and perhaps as a folder of results."""

import glob
import itertools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import CrispZoomError
from engine.labels import split_label
from engine.methods.method import Method
from engine.methods.registry import BUILT_IN, MethodLike, check_method, load_method, title_of

SCALE_FIELD = "{scale}"
"""In a path this stands for each scale in turn, so that `swinir_x{scale}.pth` is one method at x2, x3 and x4."""


@dataclass(frozen=True)
class LabelledMethod:
    method: str | Method
    """A built-in name, the path of a file or of a folder of results, or a Python callable that has been loaded."""
    label: str | None = None

    @classmethod
    def of(cls, given: "MethodLike | LabelledMethod", label: str | None = None) -> "LabelledMethod":
        """Take a method in any form. Text may be `LABEL=M`, as `--method` takes it, unless it has a label already."""
        if isinstance(given, LabelledMethod):
            return replace(given, label=label or given.label)
        if isinstance(given, str) and label is None:
            label, given = split_label(given, _exists)
        return cls(_expanded(os.fspath(given)) if isinstance(given, str | os.PathLike) else load_method(given), label)

    @property
    def name(self) -> str:
        """The rows of a table call the method this. It is the label, if there is one."""
        return self.label or (self.identity.name if isinstance(self.identity, Method) else self.identity)

    @property
    def identity(self) -> str | Method:
        """This is the method itself, with an alias such as `itsrn` resolved."""
        built_in = BUILT_IN.get(self.method) if isinstance(self.method, str) else None
        return (built_in and built_in.alias_of) or self.method

    @property
    def title(self) -> str:
        """A picture's caption calls the method this. It is the label, or else something shorter than a whole path."""
        return self.label or title_of(self.name)

    @property
    def folder(self) -> Path | None:
        """The folder of results, if the method is one. `engine.evaluation.folders` finds an image's result there."""
        is_folder = isinstance(self.method, str) and self.method not in BUILT_IN and os.path.isdir(self.method)  # noqa: PTH112
        return Path(str(self.method)) if is_folder else None

    def at_scale(self, scale: float) -> "LabelledMethod":
        """Fill the scale into the path, and check that the method exists. Its name stays the same."""
        filled = self
        if isinstance(self.method, str) and SCALE_FIELD in self.method:
            filled = LabelledMethod(self.method.replace(SCALE_FIELD, f"{scale:g}"), self.name)
        if isinstance(filled.method, str) and not filled.folder:
            check_method(filled.method)
        return filled


Methods = MethodLike | Iterable[MethodLike | LabelledMethod] | Mapping[str, MethodLike]


def labelled_methods(methods: Methods) -> list[LabelledMethod]:
    """Read a list of methods, or a dictionary from labels to methods, so that no two share a name.

    A method that is listed twice counts once. Callables of the same name, such as two lambdas, are numbered.
    """
    if isinstance(methods, Mapping):
        listed = [LabelledMethod.of(method, str(label)) for label, method in methods.items()]
    elif isinstance(methods, str | os.PathLike | Method) or callable(methods):
        listed = [LabelledMethod.of(methods)]
    else:
        listed = [LabelledMethod.of(method) for method in methods]
    by_name: dict[str, LabelledMethod] = {}
    for each in {(each.name, each.identity): each for each in listed}.values():
        name, numbers = each.name, itertools.count(2)
        if name in by_name and (each.label or isinstance(each.method, str)):
            raise CrispZoomError(f"two methods are called {name}; give each a label of its own")
        while each.name in by_name:
            each = replace(each, label=f"{name} ({next(numbers)})")
        by_name[each.name] = each
    return list(by_name.values())


def _expanded(name: str) -> str:
    """Not every shell expands the `~` of `Ours=~/results`."""
    return name if os.path.exists(name) else os.path.expanduser(name)  # noqa: PTH110, PTH111 (`Path` would respell it)


def _exists(name: str) -> bool:
    pattern = glob.escape(_expanded(name)).replace(SCALE_FIELD, "*")
    return name in BUILT_IN or bool(glob.glob(pattern))  # noqa: PTH207 (`Path.glob` takes no absolute pattern)
