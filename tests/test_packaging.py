import os
import shutil
import subprocess
import sys
import zipfile

from tests.xserver import ROOT


def test_a_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path):
    """By way of a source archive, which is what an install from a git URL has too: the tracked files alone."""
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "runs", "build"))
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", source], check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)

    def files(root, *folders):
        return {path.relative_to(root / folder) for folder in folders for path in (root / folder).rglob("*.*")}

    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"engine", "viewer"}
    assert files(site, "engine", "viewer") >= files(source, "engine", "viewer")
    assert files(site, "engine/weights", "viewer/assets") == files(source, "weights", "assets")
    script = "import engine.bundled as b, viewer.files.reading as r, engine\n"
    script += "engine.Zoom(r.sample()[0].pixels); print(b.WEIGHTS)"
    found = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}
    )
    assert found.decode().strip() == str(site / "engine" / "weights")
