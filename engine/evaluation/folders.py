"""Finds the files that belong together, by the names that BasicSR, EDSR, SwinIR and the benchmarks give them.

A file belongs to an image if its name is the image's followed by nothing, by a scale, or by a separator and anything:
`baby.png`, `babyx4.png` and `baby_mine_x4.png` are all `baby`'s, and `baby2.png` is not. Case is ignored. Each class
lists its folder once and reads no pixels, so any thread may use it.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images import images_in

_REFERENCE_MARK = re.compile(r"(?<=.)([_-]?HR|[_-](?i:hr|gt))$")
_INPUT_MARK = re.compile(r"(?<=.)([_-]?(LR(BI)?|LQ)|[_-](?i:lr(bi)?|lq)|[_-]?[xX]\d+(\.\d+)?)+$")
_TRUTH_ENDING, _INPUT_ENDING = (re.compile(rf"[_-]({marks})$", re.IGNORECASE) for marks in ("hr|gt", "lr|lq"))
"""EDSR's code can save `baby_x4_HR.png` and `baby_x4_LR.png` beside `baby_x4_SR.png`."""
_END_OF_NAME = re.compile(r"$|[\W_]|(?=x\d|lr|hr$|sr$)", re.IGNORECASE)
_SCALE = re.compile(r"(?:(?<![a-z\d])[xX]|SRF_)(\d+(?:\.\d+)?)|(?<![A-Za-z\d.])(\d+(?:\.\d+)?)[xX](?!\d)")
_GENERIC_FOLDER = re.compile(
    r"(hr|gt|hq|original|references?|truth|images?|test|val(id)?|mod\d+|srf|x?[\d.]+x?|[ _-])+", re.IGNORECASE
)


class MatchError(CrispZoomError):
    """A folder has no file for an image, or more than one."""


def dataset_name(folder: Path) -> str:
    """Name a data set after its folder, passing over names such as those of `Set5/HR` and `Set5/GTmod12`."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its own name)
    return next(
        (each.name for each in (folder, folder.parent) if not _GENERIC_FOLDER.fullmatch(each.name)), folder.name
    )


class ReferenceFolder:
    """A folder of references. `paths` lists them in order."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.paths = folder, images_in(folder)
        if not self.paths:
            raise CrispZoomError(f"{folder}: no images in this folder")
        self._by_name = _by_name(self.paths)

    def reference_for(self, image: Path) -> Path:
        """Find the reference of an input or a result, such as `baby.png` or `baby_HR.png` for `babyx4.png`."""
        name = _owner(image.stem, self._by_name)
        return _only(self._by_name.get(name or "", []), image, "reference", self.folder)


class _Tree:
    """A folder with everything below it, which may hold several scales and several data sets."""

    def __init__(self, folder: Path, datasets: Sequence[str] = ()) -> None:
        """`datasets` names all that are being scored, so that one's files are never taken for another's."""
        if not folder.is_dir():
            raise CrispZoomError(f"{folder}: not a folder")
        self.folder, self._datasets, paths = folder, datasets, images_in(folder, recursive=True)
        self._paths = [path for path in paths if not any(part[0] == "." for part in path.relative_to(folder).parts)]

    def _of_dataset(self, paths: Iterable[Path], dataset: str) -> list[Path]:
        """Prefer the files below a folder that names the data set, and leave out those below another's."""

        def is_below(path: Path, name: str) -> bool:
            pattern = rf"(?<![^\W_]){re.escape(_folded(name))}(?![^\W_])"
            return bool(name and re.search(pattern, _folded(str(path.parent.relative_to(self.folder)))))

        paths = list(paths)
        own = [path for path in paths if is_below(path, dataset)]
        return own or [path for path in paths if not any(is_below(path, other) for other in self._datasets)]


class InputFolder(_Tree):
    """A folder of ready-made inputs: `baby.png`, `babyx4.png`, `X4/baby.png`, `baby_LR.png` and the like."""

    def input_for(self, reference: Path, scale: float, dataset: str = "") -> Path:
        stem, factor = re.escape(_REFERENCE_MARK.sub("", reference.stem)), re.escape(f"{scale:g}")
        mark = r"([_-]?(LR(BI)?|LQ))?"
        named = re.compile(rf"{stem}{mark}[_-]?x{factor}{mark}", re.IGNORECASE)
        plain = re.compile(rf"{stem}{mark}|{re.escape(reference.stem)}", re.IGNORECASE)
        scale_folder = re.compile(rf"(.*[_-])?(LR(BI|bic)?)?x{factor}", re.IGNORECASE)
        paths = [path for path in self._paths if named.fullmatch(path.stem) or plain.fullmatch(path.stem)]
        paths = [path for path in self._of_dataset(paths, dataset) if not path.samefile(reference)]
        found = (
            [path for path in paths if named.fullmatch(path.stem)]
            or [path for path in paths if scale_folder.fullmatch(path.parent.name)]
            or [path for path in paths if path.parent == self.folder or _folded(path.parent.name) == _folded(dataset)]
        )
        return _only(found, reference, f"x{scale:g} input", self.folder)


class ResultFolder(_Tree):
    """A folder of one method's results for a set of images."""

    def __init__(self, folder: Path, images: Iterable[Path], datasets: Sequence[str] = ()) -> None:
        """`images` are the whole set's references, or else its inputs.

        All are needed to tell whose a file is: `cat_2_mine.png` is `cat`'s only if the set has no `cat_2`.
        """
        super().__init__(folder, datasets)
        self._images = _by_name(images)
        self._results: dict[str | None, list[Path]] = defaultdict(list)
        for path in self._paths:
            self._results[_owner(path.stem, self._images)].append(path)

    def result_for(self, image: Path, scale: float | None = None, dataset: str = "") -> Path:
        """Find an image's result. Files whose names or folders state only other scales are passed over."""
        name = next((name for name, paths in self._images.items() if image in paths), _folded(image.stem))
        if len(twins := self._images.get(name, [])) > 1:
            raise MatchError(f"{twins[0]} and {twins[1]} have the same name, so their results cannot be told apart")
        own = self._of_dataset(self._results.get(name, []), dataset)
        endings = {path: _ending(path, image, name) for path in own}
        paths = [path for path in own if not _TRUTH_ENDING.search(endings[path])]
        # Some programs give a result its input's name, so such a file is passed over only if there is another.
        paths = [path for path in paths if not _INPUT_ENDING.search(endings[path])] or paths
        found = [path for path in paths if scale is None or self._may_have_scale(path, endings[path], scale)]
        if paths and not found:
            raise MatchError(f"{image}: no x{scale:.3g} result for it in {self.folder}; {paths[0]} is of another scale")
        return _only(found, image, "result", self.folder)

    def _may_have_scale(self, path: Path, ending: str, scale: float) -> bool:
        """The file's name decides, or else the nearest folder that states a scale."""
        for text in (ending, *reversed(path.parent.relative_to(self.folder).parts)):
            if stated := [float(after_x or before_x) for after_x, before_x in _SCALE.findall(text)]:
                return any(abs(each - scale) < 0.01 * scale for each in stated)
        return True


def _folded(text: str) -> str:
    """Many disks ignore case, and macOS decomposes accents."""
    return unicodedata.normalize("NFC", text).lower()


def _ending(path: Path, image: Path, name: str) -> str:
    """Return what follows the image's name in a file's. The `x1080` of the image `shot-1920x1080` is no scale."""
    name = _folded(image.stem) if _folded(path.stem).startswith(_folded(image.stem)) else name
    return unicodedata.normalize("NFC", path.stem)[len(name) :]


def _by_name(images: Iterable[Path]) -> dict[str, list[Path]]:
    """Group images by their names, without a mark such as `_HR` or `x4` unless it is all that tells two apart."""
    bare: dict[str, list[Path]] = defaultdict(list)
    for image in images:
        bare[_folded(_INPUT_MARK.sub("", _REFERENCE_MARK.sub("", image.stem)))].append(image)
    named: dict[str, list[Path]] = defaultdict(list)
    for name, group in bare.items():
        for image in group:
            named[name if len(group) == 1 else _folded(image.stem)].append(image)
    return dict(named)


def _owner(stem: str, names: dict[str, list[Path]]) -> str | None:
    """Return the longest of the images' names with which a file's name begins."""
    return next((beginning for beginning in _beginnings(_folded(stem)) if beginning in names), None)


def _beginnings(stem: str) -> Iterator[str]:
    return (stem[:end] for end in range(len(stem), 0, -1) if _END_OF_NAME.match(stem, end))


def _only(found: Sequence[Path], image: Path, role: str, folder: Path) -> Path:
    if not found:
        raise MatchError(f"{image}: no {role} for it in {folder}")
    if len(found) > 1:
        raise MatchError(f"{image}: both {found[0]} and {found[1]} could be its {role}")
    return found[0]
