"""Gathers what a run trains and validates on."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from engine.errors import CrispZoomError
from engine.images import images_in
from engine.training.batches import Batches, Mixture
from engine.training.pairs import ReducedPairs, ScenePairs, Sources, StoredPairs, drawn_at
from engine.training.scenes import MASTER_SCALE, FontLibrary
from engine.training.validation import Validation

_HELD_OUT_ONE_IN = 25


class TrainingData:
    """Scenes drawn with the fonts in `font_folders` (by default the system's), and the images under `folders`.

    There, `NAME-x1.png` beside `NAME-x8.png`, and perhaps `NAME-x2.png`, is a redrawn pair. Every other image is the
    truth for its own reduction.
    """

    def __init__(self, mixture: Mixture, folders: Sequence[Path], font_folders: Sequence[Path] = ()) -> None:
        if not folders and not mixture.scene_share:
            raise CrispZoomError("this recipe trains on images alone: give a folder of them with --data")
        self._mixture = mixture
        self._fonts = FontLibrary(font_folders) if mixture.scene_share else None
        self.description = [f"scenes in {self._fonts.family_count} font families"] if self._fonts else []
        self._screens: list[Path] = []
        self._images: list[Path] = []
        for folder in folders:
            if not folder.is_dir() or not (found := set(images_in(folder, recursive=True))):
                raise CrispZoomError(f"{folder}: not a folder with images in it")
            screens = {path for path in found if drawn_at(MASTER_SCALE, path) in found and mixture.stored_share}
            images = found - screens - {drawn_at(scale, screen) for screen in screens for scale in (2, MASTER_SCALE)}
            self._screens += sorted(screens)
            self._images += sorted(images)
            counts = {"pairs": len(screens), "images": len(images)}
            self.description += [
                f"{count} {kind} in {folder.resolve().name}" for kind, count in counts.items() if count
            ]

    def batches(self, seed: int) -> Batches:
        return Batches(self._mixture, self._sources(self._mixture, held_out=False), seed)

    def validation(self, size: int) -> Validation:
        plain = replace(self._mixture, patch=48, other_kernel_share=0)
        return Validation(self._mixture, self._sources(plain, held_out=True), size)

    def _sources(self, mixture: Mixture, held_out: bool) -> Sources:
        screens, images = (_split(paths)[held_out] for paths in (self._screens, self._images))
        reduced = ReducedPairs(images, screens, mixture.patch, mixture.seek_detail, mixture.other_kernel_share)
        return Sources(
            ScenePairs(self._fonts, mixture.patch) if self._fonts else None,
            StoredPairs(screens, mixture.patch) if screens else None,
            reduced if images else None,
        )


def _split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """For training, and held out. By name, so that a file stays on its side when others are added."""
    held_out = [path for path in paths if zlib.crc32(bytes(Path(path.name))) % _HELD_OUT_ONE_IN == 0]
    return (sorted(set(paths) - set(held_out)), held_out) if len(held_out) < len(paths) else (paths, [])
