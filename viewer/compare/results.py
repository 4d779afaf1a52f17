"""Finds and decodes an image's file in a folder of results. Any thread may call these, and none of them caches."""

from collections.abc import Callable
from pathlib import Path

from engine.errors import CrispZoomError
from engine.evaluation.folders import ResultFolder
from engine.images import images_in
from engine.methods.registry import read_result_image
from engine.reference import Reference
from viewer.files.reading import file_stamp
from viewer.state.image_set import ImageSet
from viewer.state.result import Match, Result
from viewer.state.source import Still


def matcher_for_set(folder: str, image_set: ImageSet) -> Callable[[Path], Match]:
    """List a folder once, and return a function that finds the result for any of the set's references."""
    return _matcher(folder, image_set.reference_paths, image_set.scale, image_set.name)


def match_alone(folder: str, image: Path, reference: Reference | None) -> Match:
    """Find the result for an image that is in no set, by the image's own name."""
    scale = reference.grid.scale if reference else None
    try:
        return _matcher(folder, list({image, *images_in(image.parent)}), scale, "")(image)
    except CrispZoomError as error:
        return Match(problem=str(error))


def read_result(match: Match, still: Still, reference: Reference | None) -> Result:
    """Decode a result, and check that it was made from this image at the reference's scale."""
    from engine.evaluation.comparison import check_result_size

    if (path := match.path) is None:
        return Result(match, match.problem)
    try:
        method = read_result_image(str(path))
        if reference:
            check_result_size(still.pixels, reference, method)
        else:
            Reference.matching(still.pixels.shape, method.model, method.name)
    except CrispZoomError as error:
        return Result(match, str(error))
    except OSError as error:
        return Result(match, f"{path}: {error.strerror}")
    return Result(match, method=method, pixels=method.model)


def _matcher(folder: str, images: list[Path], scale: float | None, dataset: str) -> Callable[[Path], Match]:
    try:
        results = ResultFolder(Path(folder), images, [dataset])
    except CrispZoomError as error:
        unreadable = Match(problem=str(error))
        return lambda _: unreadable

    def match(image: Path) -> Match:
        try:
            return Match(path := results.result_for(image, scale, dataset), file_stamp(path))
        except CrispZoomError as error:
            return Match(problem=str(error))

    return match
