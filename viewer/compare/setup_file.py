"""Writes a setup as a small JSON file, and reads it back. It holds paths and choices, and never pixels or code."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from engine.errors import CrispZoomError
from engine.evaluation.protocols import PROTOCOLS
from engine.files import atomic_write
from engine.methods import BUILT_IN, LabelledMethod
from engine.viewport import MAX_SCALE, MAX_ZOOM, MIN_SCALE
from viewer.compare.setup import Setup, View

FORMAT_VERSION = 1
_VERSION_KEY = "crispzoom_comparison"
_PATH_KEYS = ("inputs", "references", "reference", "image")
_LARGEST_BYTES = 2**20
_FARTHEST = 1e8
_ADVICE = "Move it back, or correct the path in that file."

Value = TypeVar("Value")


def write_setup(setup: Setup, path: Path) -> None:
    """Paths are written relative to the file where they can be, so that a project can be moved as a whole."""
    folder, names = path.absolute().parent, [str(each.method) for each in setup.methods]

    def method(each: LabelledMethod) -> dict[str, str]:
        name = str(each.method)
        what = {"name": name} if name in BUILT_IN else {"path": _relative(Path(name), folder)}
        return what | ({"label": each.label} if each.label else {})

    view = setup.view
    contents = {
        _VERSION_KEY: FORMAT_VERSION,
        **{key: _relative(given, folder) for key in _PATH_KEYS if (given := getattr(setup, key))},
        "scale": setup.scale,
        "jpeg": setup.jpeg_quality,
        "protocol": setup.protocol and setup.protocol.name,
        "methods": list(map(method, setup.methods)),
        "shown": names.index(setup.shown) if setup.shown else None,
        "lead": setup.lead and list(map(names.index, setup.lead)),
        "list": setup.list_open,
        "view": view and {"x": view.source_centre[0], "y": view.source_centre[1], "zoom": view.zoom},
    }
    text = json.dumps({key: value for key, value in contents.items() if value is not None}, indent=2)
    with atomic_write(path) as file:
        file.write(f"{text}\n".encode())


def read_setup(path: Path) -> tuple[Setup, list[str]]:
    """Return the setup, and a message for each method that was left out because its file or folder is gone."""
    contents = _contents_of(path)
    try:
        return _setup_from(contents, path)
    except ValueError as error:
        raise CrispZoomError(f"{path}: this comparison is damaged: {error}") from error


def _contents_of(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
        contents = json.loads(data) if len(data) <= _LARGEST_BYTES else None
    except OSError as error:
        raise CrispZoomError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise CrispZoomError(f"{path}: damaged, or not a saved comparison: it is not JSON ({error})") from error
    if not isinstance(contents, dict) or type(version := contents.get(_VERSION_KEY)) is not int:
        raise CrispZoomError(f"{path}: not a comparison that CrispZoom saved")
    if version > FORMAT_VERSION:
        raise CrispZoomError(f"{path}: saved in format {version} by a newer CrispZoom; this one reads {FORMAT_VERSION}")
    return contents


def _setup_from(contents: dict[str, Any], path: Path) -> tuple[Setup, list[str]]:
    """Raise ValueError, with words for the user, at anything that `write_setup` could not have written."""
    paths = {key: _beside(path, text) for key in _PATH_KEYS if (text := _get(contents, key, str))}
    scale, quality = _number(contents, "scale", MIN_SCALE, MAX_SCALE), _number(contents, "jpeg", 1, 100)
    has_inputs = "inputs" in paths if "references" in paths else "image" in paths
    if not (has_inputs or (scale and paths.keys() & {"reference", "references"})):
        raise ValueError("it names neither an image, nor references with their inputs or a scale")
    for key, given in paths.items():
        if not os.path.exists(given) and not (key == "image" and "references" in paths):  # noqa: PTH110
            raise CrispZoomError(f"{path}: cannot find its {key} at {given}. {_ADVICE}")
    if (protocol := _get(contents, "protocol", str)) not in (None, *PROTOCOLS):
        raise ValueError(f"there is no protocol called {protocol}")

    listed = [_method_from(item, path) for item in _get(contents, "methods", list) or []]
    kept = [each for each in listed if each.method in BUILT_IN or os.path.exists(str(each.method))]  # noqa: PTH110
    gone = [f"Cannot find {each.title} at {each.method}, so it is left out." for each in listed if each not in kept]

    def method_at(index: object) -> str | None:
        if type(index) is not int or not 0 <= index < len(listed):
            raise ValueError(f"it has no method number {index}")
        return str(listed[index].method) if listed[index] in kept else None

    leader, rival, *more = [*map(method_at, _get(contents, "lead", list) or []), None, None]
    if any(more):
        raise ValueError('"lead" must name two methods')
    setup = Setup(
        image=paths.get("image"),
        inputs=paths.get("inputs"),
        reference=paths.get("reference"),
        references=paths.get("references"),
        scale=scale,
        jpeg_quality=round(quality) if quality else None,
        protocol=PROTOCOLS.get(protocol or ""),
        methods=tuple(kept),
        shown=method_at(contents["shown"]) if "shown" in contents else None,
        lead=(leader, rival) if leader and rival else None,
        list_open=_get(contents, "list", bool) is not False,
        view=_view_from(view) if (view := _get(contents, "view", dict)) else None,
    )
    return setup, gone


def _method_from(item: object, path: Path) -> LabelledMethod:
    if not isinstance(item, dict):
        raise ValueError('each of "methods" must be an object')
    name, given, label = (_get(item, key, str) for key in ("name", "path", "label"))
    if given:
        return LabelledMethod(str(_beside(path, given)), label)
    if name is None or name not in BUILT_IN:
        raise ValueError(f'a method needs a "path", or a "name" from {", ".join(BUILT_IN)}')
    return LabelledMethod(name, label)


def _view_from(view: dict[str, Any]) -> View:
    x, y = (_number(view, key, -_FARTHEST, _FARTHEST) for key in "xy")
    if x is None or y is None or (zoom := _number(view, "zoom", 1e-4, MAX_ZOOM)) is None:
        raise ValueError('"view" needs "x", "y" and "zoom"')
    return View((x, y), zoom)


def _get(contents: dict[str, Any], key: str, kind: type[Value]) -> Value | None:
    value = contents.get(key)
    if value is None or isinstance(value, kind):
        return value
    raise ValueError(
        f'"{key}" must be { {str: "text", list: "a list", dict: "an object", bool: "true or false"}[kind] }'
    )


def _number(contents: dict[str, Any], key: str, least: float, most: float) -> float | None:
    if (value := contents.get(key)) is None:
        return None
    if type(value) not in (int, float) or not least <= value <= most:
        raise ValueError(f'"{key}" must be a number from {least:g} to {most:g}')
    return float(value)


def _relative(path: Path, folder: Path) -> str:
    """A path stays whole if it shares no folder with the file, as on another drive."""
    with suppress(ValueError):
        if (shared := Path(os.path.commonpath([path, folder]))) != shared.parent:
            return Path(os.path.relpath(path, folder)).as_posix()
    return path.as_posix()


def _beside(path: Path, relative: str) -> Path:
    """Undo `_relative`, without following links, as that did not."""
    return Path(os.path.normpath(path.absolute().parent / relative))
