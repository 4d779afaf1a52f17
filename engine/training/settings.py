"""`train --set FIELD=VALUE` and `--steps`: a named recipe with some of its fields changed."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from types import NoneType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from engine.errors import CrispZoomError
from engine.models.checkpoint import Checkpoint
from engine.models.itsrn import ItsrnConfig, Stage
from engine.models.validation import ConfigError
from engine.training.growth import SIZES
from engine.training.losses import LOSSES, Loss
from engine.training.recipes import RECIPES, STEPS, Recipe

_PARTS = ("network", "mixture", "schedule")
"""A field of these parts of a recipe may be named without the part."""
_NOT_SETTINGS = ("name", "settings", "schedule.minutes")
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

FieldPath = tuple[str, ...]


def recipe_for(name: str, settings: Mapping[str, str], resumed: Checkpoint | None = None) -> Recipe:
    """Return a named recipe with these settings.

    If `resumed` was last trained under the same name, its network and that run's settings hold, unless they are given
    anew. Only after a finished run are the number of steps and an ITSRN++'s size the recipe's again.
    """
    if (recipe := RECIPES.get(name)) is None:
        raise CrispZoomError(f"no such recipe: {name}; choose from {', '.join(RECIPES)}")
    if resumed and resumed.runs and (run := resumed.runs[-1]).recipe == name:
        interrupted = run.progress < 1
        recipe = with_settings(recipe, {key: text for key, text in run.settings.items() if interrupted or key != STEPS})
        network = resumed.network.config
        if not interrupted and isinstance(network, ItsrnConfig) and isinstance(recipe.network, ItsrnConfig):
            network = replace(network, **{size: getattr(recipe.network, size) for size in SIZES})
        recipe = replace(recipe, network=network)
    return with_settings(recipe, settings)


def with_settings(recipe: Recipe, settings: Mapping[str, str]) -> Recipe:
    """Change fields by their names, such as `window` or `reduced_damage.grain`, to values that are given as text."""
    known, changes, recorded = settable_fields(recipe), {}, dict(recipe.settings)
    usual = settable_fields(RECIPES[recipe.name])
    for given, text in settings.items():
        part, _, rest = given.replace("-", "_").partition(".")
        if (name := rest if part in _PARTS else given.replace("-", "_")) not in known:
            close = difflib.get_close_matches(name, known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
            raise ConfigError(f"{recipe.name} has no field {given}; {advice}")
        path, hint, before = known[name]
        try:
            changes[path] = _parsed(text.strip(), hint)
        except (KeyError, TypeError, ValueError) as error:
            raise ConfigError(f"{name} must be {_form_of(hint)}, not {text!r}") from error
        if changes[path] == usual[name][2]:
            recorded.pop(name, None)
        elif changes[path] != before:
            recorded[name] = text.strip()
    return _changed(recipe, changes | {("settings",): tuple(sorted(recorded.items()))})


def settable_fields(recipe: Recipe) -> dict[str, tuple[FieldPath, Any, Any]]:
    """Map the name of each field that can be set to where it is, its type and its value."""

    def leaves(owner: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any, Any]]:
        hints = get_type_hints(type(owner))
        for field in fields(owner):
            value, own_path = getattr(owner, field.name), (*path, field.name)
            if is_dataclass(value):
                yield from leaves(value, own_path)
            elif ".".join(own_path) not in _NOT_SETTINGS:
                yield own_path, hints[field.name], value

    return {".".join(leaf[0][1:] if leaf[0][0] in _PARTS else leaf[0]): leaf for leaf in leaves(recipe, ())}


def _changed(owner: Any, changes: Mapping[FieldPath, object]) -> Any:
    """All of one object's fields change at once, since its checks may hold only for the new values together."""
    values = {}
    for name in {path[0] for path in changes}:
        inner = {path[1:]: value for path, value in changes.items() if path[0] == name}
        values[name] = inner[()] if () in inner else _changed(getattr(owner, name), inner)
    return replace(owner, **values)


def _parsed(text: str, hint: Any) -> object:
    """Read a value of a field's type. Whether it makes sense there is for the field's own class to check."""
    if NoneType in get_args(hint):
        return None if text.lower() in ("none", "null") else _parsed(text, get_args(hint)[0])
    if get_origin(hint) is tuple:
        items = filter(None, (item.strip(" '\"") for item in text.strip("[]()").split(",")))
        return tuple(_parsed(item, get_args(hint)[0]) for item in items)
    if get_origin(hint) is Literal:
        return text
    if hint is Stage:
        return Stage(*map(int, text.split(":")))
    if hint == Loss:
        return LOSSES[text]
    return _TRUTHS[text.lower()] if hint is bool else hint(text)


def _form_of(hint: Any) -> str:
    if NoneType in get_args(hint):
        return f"{_form_of(get_args(hint)[0])} or none"
    if get_origin(hint) is tuple:
        return f"a list with commas, each item {_form_of(get_args(hint)[0])}"
    forms = {int: "a whole number", float: "a number", bool: "true or false", Loss: f"one of {', '.join(LOSSES)}"}
    return "CHANNELS:SINGLE_BLOCKS:DUAL_BLOCKS" if hint is Stage else forms.get(hint, "a name")
