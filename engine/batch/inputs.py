"""Finds the images that a batch is to enlarge, among files and folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images import images_in


@dataclass
class Inputs:
    places: dict[Path, Path] = field(default_factory=dict)
    """Each image is here with the folder that its result belongs in, relative to the output folder."""
    left_out: list[Path] = field(default_factory=list)
    """These subfolders hold images, and a recursive search would have taken them."""
    unreadable: list[str] = field(default_factory=list)
    """Each of these messages names a subfolder that could not be listed."""


def find_inputs(given: Sequence[Path], output_folder: Path, recursive: bool) -> Inputs:
    """List the given files and the images in the given folders. The output folder is never entered.

    A recursive search keeps the tree below each folder, and the folder's own name too if other inputs stand beside it.
    """
    inputs = Inputs()
    for path in given:
        if not path.is_dir():
            inputs.places.setdefault(path, Path())
            continue
        top = Path(path.resolve().name if recursive and len(given) > 1 else "")
        found = dict.fromkeys(images_in(path), top)
        visited, left_out = {path.resolve(), output_folder.resolve()}, []
        for subfolder in _subfolders(path, visited):
            if recursive:
                below = _images_below(subfolder, visited, inputs.unreadable)
                found |= {image: top / image.parent.relative_to(path) for image in below}
            elif any(_images_below(subfolder, visited, [])):
                left_out.append(subfolder)
        if not (found or left_out):
            raise CrispZoomError(f"{path}: no images in this folder")
        inputs.places |= found
        inputs.left_out += left_out
    return inputs


def _images_below(folder: Path, visited: set[Path], unreadable: list[str]) -> Iterator[Path]:
    try:
        images, subfolders = images_in(folder), _subfolders(folder, visited)
    except CrispZoomError as error:
        unreadable.append(str(error))
        return
    yield from images
    for subfolder in subfolders:
        yield from _images_below(subfolder, visited, unreadable)


def _subfolders(folder: Path, visited: set[Path]) -> list[Path]:
    """List the subfolders that are not hidden, and mark them as visited, so that a link cannot lead in a circle."""
    try:
        paths = [path for path in folder.iterdir() if path.name[0] != "." and path.is_dir()]
    except OSError as error:
        raise CrispZoomError(f"{folder}: {error.strerror}") from error
    subfolders = []
    for path in sorted(paths, key=lambda path: (path.is_symlink(), path)):
        if (real_path := path.resolve()) not in visited:
            visited.add(real_path)
            subfolders.append(path)
    return subfolders
