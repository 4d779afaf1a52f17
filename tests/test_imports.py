"""The shape of the import graph. The layers themselves are contracts in pyproject.toml."""

import tomllib
from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

from tests.xserver import ROOT


def test_no_files_import_each_other():
    """That includes imports inside functions, imports for the type checker alone, and cycles of any length."""
    graph = grimp.build_graph("engine", "viewer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as cycle:
        pytest.fail(" imports ".join(reversed(cycle.args[1])))


def test_every_package_is_listed_for_the_wheel():
    """Setuptools cannot find them by itself, because the weights and the assets are installed inside two of them."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    folders = [file.parent for top in ("engine", "viewer") for file in (ROOT / top).rglob("__init__.py")]
    found = {".".join(folder.relative_to(ROOT).parts) for folder in folders}
    assert set(listed) == found | {"engine.weights", "viewer.assets"}
