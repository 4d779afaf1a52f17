"""Fingerprints of the engine's own source code, for caches whose contents depend on it."""

import functools
import hashlib
import re
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*from (engine[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def source_digest(module: str) -> str:
    """Return a hash of an engine module and of every engine module that it imports, however indirectly."""
    found, waiting = dict[str, str](), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = _source(name)
            for package, names in _IMPORT.findall(found[name]):
                waiting += [f"{package}.{imported}" for imported in re.findall(r"\b[a-z]\w*", names)]
                waiting += [package] if package != "engine" else []
    return hashlib.sha256(repr(sorted(found.items())).encode()).hexdigest()


@functools.cache
def _source(module: str) -> str:
    """A name that is no module has no source."""
    path = _ROOT.joinpath(*module.split("."))
    files = [file for file in (path.with_suffix(".py"), path / "__init__.py") if file.is_file()]
    return "".join(file.read_text("utf-8") for file in files)
