"""The shipped files lie inside the two packages once they are installed, and beside them in a checkout."""

from pathlib import Path

_ROOT = Path(__file__).parent.parent


def _folder(package: str, name: str) -> Path:
    installed = _ROOT / package / name
    return installed if installed.is_dir() else _ROOT / name


WEIGHTS = _folder("engine", "weights")
CALIBRATION_PICTURE = WEIGHTS / "calibration.png"
ASSETS = _folder("viewer", "assets")
