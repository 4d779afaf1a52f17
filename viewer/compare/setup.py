"""A setup names everything in a comparison, as the command line or a saved file does. This imports no Qt."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from engine.errors import CrispZoomError
from engine.evaluation.protocols import DEFAULT_PROTOCOL, Protocol
from engine.methods import LabelledMethod
from engine.viewport import Point
from viewer.files.reading import read_reference, read_still, reduced_still
from viewer.files.sets import Pair, paired_set, read_entry, reduced_set, set_around
from viewer.state.image_set import ImageSet
from viewer.state.source import Reduction


class View(NamedTuple):
    source_centre: Point
    zoom: float


@dataclass(frozen=True)
class Setup:
    """References that have no inputs, as a folder or as one file, are reduced by the scale."""

    image: Path | None = None
    """This file is shown first. In a set that is reduced, it is one of the references."""
    inputs: Path | None = None
    reference: Path | None = None
    references: Path | None = None
    scale: float | None = None
    jpeg_quality: int | None = None
    protocol: Protocol | None = None
    methods: tuple[LabelledMethod, ...] = ()
    """Each is a built-in name or a whole path."""
    shown: str | None = None
    """The main view shows this one of the methods."""
    lead: tuple[str, str] | None = None
    """The list is sorted by the lead of the one method over the other."""
    list_open: bool = True
    view: View | None = None


class Loaded(NamedTuple):
    pair: Pair
    image_set: ImageSet | None = None


def load_setup(setup: Setup) -> Loaded:
    """Match the set's files, and read the image that is shown first. Any thread may call this."""
    protocol = setup.protocol or DEFAULT_PROTOCOL
    if setup.references and setup.inputs:
        image_set = paired_set(setup.references, setup.inputs, setup.scale, setup.image)
        return Loaded(_first_pair(image_set, setup.image, protocol), image_set)
    if setup.references and setup.scale:
        image_set = reduced_set(setup.references, setup.scale, setup.jpeg_quality)
        return Loaded(_first_pair(image_set, setup.image, protocol), image_set)
    if setup.image and not setup.references:
        still = read_still(setup.image)
        reference = read_reference(still, setup.reference, setup.scale) if setup.reference else None
        return Loaded(Pair(still, reference), set_around(setup.image.absolute(), reference) if reference else None)
    if setup.reference and setup.scale:
        reduction = Reduction(setup.scale, protocol, setup.jpeg_quality)
        return Loaded(Pair(*reduced_still(read_still(setup.reference), reduction)))
    given = setup.references or setup.reference
    raise CrispZoomError(f"{given}: a reference needs an IMAGE to go with, or a --scale by which to reduce it")


def _first_pair(image_set: ImageSet, wanted: Path | None, protocol: Protocol) -> Pair:
    """Read the image that is wanted, or else the first of the set that can be read."""
    if wanted and (entry := image_set.entry_at(wanted.absolute())):
        return read_entry(image_set, entry, protocol)
    problems = [f"{wanted}: not one of the set's images at x{image_set.scale:g}"] if wanted else []
    for entry in image_set.entries:
        try:
            pair = read_entry(image_set, entry, protocol)
            return pair._replace(problem=next(iter(problems), pair.problem))
        except CrispZoomError as error:
            problems.append(str(error))
    raise CrispZoomError(problems[0])
