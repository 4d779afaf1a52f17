"""Gathers what a run trains and validates on."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images import images_in
from engine.training.batches import Batches, Mixture
from engine.training.pairs import RedrawnPairs, ReducedPairs
from engine.training.scenes import FontLibrary
from engine.training.validation import Validation

_HELD_OUT_ONE_IN = 25


class TrainingData:
    """Scenes drawn with the fonts in `font_folders` (by default the system's), and the images under `folders`."""

    def __init__(self, mixture: Mixture, folders: Sequence[Path], font_folders: Sequence[Path] = ()) -> None:
        if not folders and not mixture.redrawn_share:
            raise CrispZoomError("this recipe trains on images alone: give a folder of them with --data")
        self._mixture = mixture
        self._fonts = FontLibrary(font_folders) if mixture.redrawn_share else None
        self.description = [f"scenes in {self._fonts.family_count} font families"] if self._fonts else []
        paths = []
        for folder in folders:
            if not folder.is_dir() or not (found := images_in(folder, recursive=True)):
                raise CrispZoomError(f"{folder}: not a folder with images in it")
            paths += found
            self.description.append(f"{len(found)} images in {folder.resolve().name}")
        # Held out by name, so that a file stays on its side when others are added.
        self._held_out = [path for path in paths if zlib.crc32(bytes(Path(path.name))) % _HELD_OUT_ONE_IN == 0]
        self._training = sorted(set(paths) - set(self._held_out))
        if not self._training:
            self._training, self._held_out = paths, []

    def batches(self, seed: int) -> Batches:
        return Batches(self._mixture, *self._sources(self._training, self._mixture), seed)

    def validation(self, size: int) -> Validation:
        plain = replace(self._mixture, patch=48, other_kernel_share=0)
        return Validation(self._mixture, *self._sources(self._held_out, plain), size)

    def _sources(self, paths: list[Path], mixture: Mixture) -> tuple[RedrawnPairs | None, ReducedPairs | None]:
        redrawn = RedrawnPairs(self._fonts, mixture.patch) if self._fonts else None
        reduced = ReducedPairs(paths, mixture.patch, mixture.seek_detail, mixture.other_kernel_share) if paths else None
        return redrawn, reduced
