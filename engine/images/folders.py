"""Finds the images in a folder."""

import re
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images.formats import SIGNATURE_LENGTH, SUFFIXES, UNSUPPORTED_SUFFIXES, format_of


def images_in(folder: Path, recursive: bool = False) -> list[Path]:
    """List every image, even in a format that does not open: reading it then says why, and nobody misses it.

    Hidden files, such as the `._name.png` that macOS leaves on other disks, are left out.
    """
    try:
        paths = sorted(folder.rglob("*") if recursive else folder.iterdir())
    except OSError as error:
        raise CrispZoomError(f"{folder}: {error.strerror}") from error
    return [path for path in paths if path.name[0] != "." and is_image(path)]


def is_image(path: Path) -> bool:
    """Tell an image by its name, as a read may fetch a cloud file. Only one like `Screenshot 10.15.30` is read."""
    suffix = path.suffix.lower()
    if suffix in SUFFIXES or suffix in UNSUPPORTED_SUFFIXES:
        return not path.is_dir()
    if re.fullmatch(r"\.[a-z][a-z0-9]*~?", suffix) or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return format_of(file.read(SIGNATURE_LENGTH)) is not None
    except OSError:
        return False
