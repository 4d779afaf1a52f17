"""Checks that the networks' configurations share, so that a mistyped value never builds some other network."""

import math
from collections.abc import Sequence

from engine.errors import CrispZoomError


class ConfigError(CrispZoomError, ValueError):
    """A configuration describes no network, or no way to train one. The message names the field."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise ConfigError(message)


def check_counts(least: int, **fields: object) -> None:
    for name, value in fields.items():
        require(type(value) is int and value >= least, f"{name} must be a whole number from {least} up, not {value!r}")


def check_numbers(least: float, most: float = math.inf, **fields: object) -> None:
    bounds = f"from {least:g} " + ("up" if most == math.inf else f"to {most:g}")
    for name, value in fields.items():
        is_number = isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
        require(is_number and least <= value <= most, f"{name} must be a number {bounds}, not {value!r}")  # type: ignore[operator]


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    chosen = any(type(value) is type(choice) and value == choice for choice in choices)
    require(chosen, f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")


def check_tuple(name: str, value: object, may_be_empty: bool = False) -> None:
    require(isinstance(value, tuple), f"{name} must be a tuple, not {value!r}")
    require(value or may_be_empty, f"{name} must not be empty")
