"""Whole test sets. Every file is matched before any is scored, so that a mistake shows at once."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from engine.errors import CrispZoomError
from engine.evaluation.folders import InputFolder, MatchError, ReferenceFolder, ResultFolder, dataset_name
from engine.evaluation.protocols import Protocol
from engine.evaluation.reduction import reduced
from engine.images import Pixels, read_image
from engine.labels import split_label
from engine.methods import LabelledMethod, is_result_image
from engine.reference import Reference

_MOST_PROBLEMS_NAMED = 5


@dataclass(frozen=True, eq=False)
class ReferenceImage:
    path: Path
    """The file, or for an image in memory just the name under which it is reported and matched."""
    pixels: Pixels | None = None

    def read(self) -> Pixels:
        return read_image(self.path) if self.pixels is None else self.pixels


@dataclass(frozen=True)
class Dataset:
    name: str
    """The name of its folder, which subfolders of inputs and results are expected to repeat."""
    references: tuple[ReferenceImage, ...]
    label: str | None = None
    input_folder: Path | None = None
    """Ready-made inputs are here. Without them, the references are reduced."""

    @classmethod
    def from_folder(cls, given: str | os.PathLike[str]) -> "Dataset":
        """Text may be `LABEL=DIR`."""
        label, folder = split_label(given, os.path.exists) if isinstance(given, str) else (None, given)
        references = ReferenceFolder(Path(folder))
        return cls(dataset_name(references.folder), tuple(map(ReferenceImage, references.paths)), label)

    @property
    def title(self) -> str:
        return self.label or self.name


@dataclass(frozen=True, eq=False)
class Case:
    """One reference at one scale, with the files that belong to it."""

    dataset: str
    reference: ReferenceImage
    scale: float
    input: Path | None
    methods: tuple[LabelledMethod, ...]
    """Each folder of results has given way to this image's file in it, under the same name."""
    from_folders: tuple[str, ...]
    """The names of the methods that were folders."""

    def load(self, protocol: Protocol, jpeg_quality: int | None = None) -> tuple[Pixels, Reference]:
        """Return the input and its reference."""
        name = str(self.reference.path)
        if self.input is None:
            return reduced(self.reference.read(), name, self.scale, protocol, jpeg_quality)
        source = read_image(self.input)
        return source, Reference.matching(source.shape, self.reference.read(), name, self.scale)


def with_inputs(datasets: Sequence[Dataset], folders: Sequence[Path]) -> list[Dataset]:
    """Give each data set its folder of ready-made inputs. One folder may serve them all."""
    if len(folders) not in (0, 1, len(datasets)):
        raise CrispZoomError(f"give one folder of inputs, or one for each data set, not {len(folders)}")
    return [
        replace(each, input_folder=folders[index % len(folders)] if folders else None)
        for index, each in enumerate(datasets)
    ]


def plan_cases(datasets: Sequence[Dataset], scales: Sequence[float], methods: Sequence[LabelledMethod]) -> list[Case]:
    """Match every file. Any that is missing or ambiguous is an error: a mean over the rest would pass for the set's."""
    _check_distinct(datasets, methods)
    names, cases, problems = [dataset.name for dataset in datasets], [], list[str]()

    @contextmanager
    def noting_problems() -> Iterator[None]:
        try:
            yield
        except MatchError as error:
            problems.append(str(error))

    for dataset in datasets:
        paths = [reference.path for reference in dataset.references]
        inputs = InputFolder(dataset.input_folder, names) if dataset.input_folder else None
        for scale in dict.fromkeys(scales):
            at_scale = [method.at_scale(scale) for method in methods]
            folders = {each.name: ResultFolder(each.folder, paths, names) for each in at_scale if each.folder}
            for reference in dataset.references:
                source, results = None, {}
                with noting_problems():
                    source = inputs.input_for(reference.path, scale, dataset.name) if inputs else None
                for name, folder in folders.items():
                    with noting_problems():
                        results[name] = LabelledMethod(
                            str(folder.result_for(reference.path, scale, dataset.name)), name
                        )
                resolved = tuple(results.get(each.name, each) for each in at_scale)
                cases.append(Case(dataset.title, reference, scale, source, resolved, tuple(folders)))
    if problems := list(dict.fromkeys(problems)):
        rest = len(problems) - _MOST_PROBLEMS_NAMED
        raise MatchError("; ".join(problems[:_MOST_PROBLEMS_NAMED]) + (f"; and {rest} more" if rest > 0 else ""))
    return cases


def _check_distinct(datasets: Sequence[Dataset], methods: Sequence[LabelledMethod]) -> None:
    titles = [dataset.title for dataset in datasets]
    if repeated := [title for title in titles if titles.count(title) > 1]:
        raise CrispZoomError(f"two data sets are called {repeated[0]}; give each a label, as in LABEL=DIR")
    count = sum(len(dataset.references) for dataset in datasets)
    for each in methods:
        if count > 1 and isinstance(each.method, str) and is_result_image(each.method) and not each.folder:
            problem = f"one image cannot be the result for all {count} references"
            raise CrispZoomError(f"{each.method}: {problem}; give a folder of results, or use `crispzoom compare`")
