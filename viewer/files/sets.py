"""Pairs the files of a test set, and reads one pair. This imports no Qt, and any thread may call it."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from engine.errors import CrispZoomError
from engine.evaluation.folders import InputFolder, MatchError, ReferenceFolder, dataset_name
from engine.evaluation.protocols import Protocol
from engine.images import images_in, read_image
from engine.reference import Reference
from viewer.files.reading import read_reference, read_still, reduced_still
from viewer.state.image_set import Entry, ImageSet
from viewer.state.source import Still


class Pair(NamedTuple):
    """A pair is an image with its reference, or with the reason why it has none."""

    still: Still
    reference: Reference | None
    problem: str = ""


def reduced_set(references: Path, scale: float, jpeg_quality: int | None = None) -> ImageSet:
    folder = ReferenceFolder(references.absolute())
    entries = tuple(Entry(path.name, path, path) for path in folder.paths)
    return ImageSet(dataset_name(references), folder.folder, None, scale, jpeg_quality, entries)


def paired_set(references: Path, inputs: Path, scale: float | None = None, first: Path | None = None) -> ImageSet:
    """Find each reference's input as `crispzoom eval --lr-dir` does, or else as `crispzoom compare` pairs them.

    Without a scale, the set has that of the input `first`, or else of the first input that has a reference.
    """
    folder, inputs, name = ReferenceFolder(references.absolute()), inputs.absolute(), dataset_name(references)
    tree = InputFolder(inputs, [name])
    if inputs.samefile(references):
        raise CrispZoomError(f"{references}: the inputs and the references must be in different folders")
    claims, strays = defaultdict[Path, list[Path]](list), list[Entry]()
    for image in sorted(images_in(inputs), key=lambda path: not first or path.name != first.name):
        try:
            claims[folder.reference_for(image)].append(image)
        except MatchError as error:
            strays.append(Entry(image.name, image, None, str(error)))
    chosen_scale = scale or _implied_scale(claims, inputs, folder.folder)

    def entry(reference: Path) -> Entry:
        try:
            return Entry(reference.name, tree.input_for(reference, chosen_scale, name), reference)
        except MatchError as error:
            if len(claims[reference]) == 1:
                return Entry(reference.name, claims[reference][0], reference)
            return Entry(reference.name, None, reference, str(error))

    entries = [entry(reference) for reference in folder.paths]
    if not (used := {each.image for each in entries if each.image}):
        raise MatchError(entries[0].problem)
    entries += [stray for stray in strays if stray.image not in used]
    return ImageSet(name, folder.folder, inputs, chosen_scale, None, tuple(entries))


def set_around(image: Path, reference: Reference) -> ImageSet | None:
    """Return the set of which one pair is plainly a part: most images in the one folder have a match in the other."""
    path, grid = Path(reference.name), reference.grid
    if path.is_absolute() and grid.scale_x == grid.scale_y and float(grid.scale).is_integer():
        with suppress(CrispZoomError, OSError):
            around = paired_set(path.parent, image.parent, grid.scale)
            entry, paired = around.entry_at(image), sum(not each.problem for each in around.entries)
            if entry and entry.reference == path and paired > max(1, len(around.entries) / 2):
                return around
    return None


def read_entry(image_set: ImageSet, entry: Entry, protocol: Protocol) -> Pair:
    """Read an image of a set. It is an error only if there is no image to show."""
    if entry.image is None:
        raise MatchError(entry.problem)
    still = read_still(entry.image)
    if reduction := image_set.reduction(protocol):
        return Pair(*reduced_still(still, reduction))
    if entry.reference is None:
        return Pair(still, None, entry.problem)
    try:
        return Pair(still, read_reference(still, entry.reference, image_set.scale))
    except CrispZoomError as error:
        return Pair(still, None, str(error))


def _implied_scale(claims: dict[Path, list[Path]], inputs: Path, references: Path) -> float:
    """Take the scale from the first pair that can be read. Sizes are rounded, so x2.497 is taken to mean x2.5."""
    problems = []
    for reference, (image, *_) in claims.items():
        try:
            scale = Reference.matching(read_image(image).shape, read_image(reference), str(reference)).grid.scale
            return round(scale, 1 if abs(round(scale, 1) - scale) < 0.01 * scale else 2)
        except CrispZoomError as error:
            problems.append(str(error))
    unmatched = f"{inputs}: no image here is named like one in {references}; to search subfolders, give the scale"
    raise MatchError(problems[0] if problems else unmatched)
