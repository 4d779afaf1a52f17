"""Decides the name of each result before anything is written. No two are the same, and none replaces an input."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.batch.inputs import find_inputs
from engine.errors import CrispZoomError
from engine.files import check_not_inputs, file_identity
from engine.images.formats import UNSUPPORTED_SUFFIXES
from engine.saving import OUTPUT_SUFFIXES, check_output

FORMATS = ("png", "webp", "jpg")
_NOT_IN_NAMES = '/\\:*?"<>|'


@dataclass(frozen=True)
class Plan:
    outputs: dict[Path, Path]
    """Each input is here with the path of its result."""
    renamed: tuple[Path, ...] = ()
    """The results of these inputs are numbered, because another input has the same name."""
    left_out: tuple[Path, ...] = ()
    """These subfolders hold images that only a recursive plan would take."""
    refused: tuple[str, ...] = ()
    """Each of these messages names something that cannot be done, and counts as a failure of the batch."""


def plan_file(source: Path, output: Path) -> Plan:
    """Plan one result, whose name says its format."""
    check_output(output)
    check_not_inputs([output], [source])
    return Plan({source: output})


def plan_folder(
    given: Sequence[Path], folder: Path, recursive: bool = False, suffix: str = "", image_format: str = FORMATS[0]
) -> Plan:
    """Plan a result named `<stem><suffix>.<format>` in `folder` for each image among the given files and folders."""
    if not folder.is_dir() and (folder.exists() or folder.suffix.lower() in OUTPUT_SUFFIXES):
        raise CrispZoomError(f"{folder}: must be a folder, since there are several inputs")
    if set(suffix) & set(_NOT_IN_NAMES) or not suffix.isprintable():
        raise CrispZoomError(f"the suffix {suffix!r} cannot be part of a file's name; leave out {_NOT_IN_NAMES}")
    inputs = find_inputs(given, folder, recursive)
    stems = _distinct_stems(inputs.places)
    outputs = {source: folder / inputs.places[source] / f"{stem}{suffix}.{image_format}" for source, stem in stems}
    refused = inputs.unreadable + (_drop_earlier_results(outputs) if suffix else [])
    check_not_inputs(outputs.values(), inputs.places)
    renamed = (source for source, stem in stems if stem != source.stem and not _is_unsupported(source))
    return Plan(outputs, tuple(renamed), tuple(inputs.left_out), tuple(refused))


def _drop_earlier_results(outputs: dict[Path, Path]) -> list[str]:
    """Take out each input whose result is an input too, and that result. Return a message for each such pair.

    This is a second run into the inputs' own folder. `a@2x.png` is not enlarged again, and it is not replaced either,
    because somebody may have drawn it.
    """
    sources = {file_identity(source): source for source in outputs if source.exists()}
    results = {
        source: earlier
        for source, output in outputs.items()
        if output.exists() and (earlier := sources.get(file_identity(output), source)) != source
    }
    for path in {*results, *results.values()}:
        del outputs[path]
    return [f"{earlier}: is an input, and is never replaced; delete it to make it anew" for earlier in results.values()]


def _distinct_stems(places: dict[Path, Path]) -> list[tuple[Path, str]]:
    """Give later files of the same stem and place `<stem>-2` and so on. Case is ignored, as many disks ignore it."""

    def folded(source: Path, stem: str) -> str:
        return unicodedata.normalize("NFC", f"{places[source]}/{stem}").casefold()

    own_stems, taken, stems = {folded(source, source.stem) for source in places}, set(), []
    for source in sorted(places, key=_is_unsupported):  # A file that will not open must not take another's name.
        stem, number = source.stem, 1
        while folded(source, stem) in taken or (number > 1 and folded(source, stem) in own_stems):
            number += 1
            stem = f"{source.stem}-{number}"
        taken.add(folded(source, stem))
        stems.append((source, stem))
    return stems


def _is_unsupported(source: Path) -> bool:
    return source.suffix.lower() in UNSUPPORTED_SUFFIXES
