"""Gathers what a run trains and validates on."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from engine.errors import CrispZoomError
from engine.images import images_in
from engine.training.batches import Batches, Kind
from engine.training.colourless import ColourlessPairs
from engine.training.damage import compressed
from engine.training.mixture import Mixture, Scales
from engine.training.pairs import Pair, Source
from engine.training.redrawn import Cutter, RulePairs, ScenePairs, StoredPairs, drawn_at
from engine.training.reduced import PhotographPairs, ReducedPairs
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
        mixture, screens, images = self._mixture, _split(self._screens)[0], _split(self._images)[0]
        cutter = Cutter(mixture.patch, mixture.shrunk_share, mixture.stretched_share, mixture.hidpi_share)
        redrawn, negatives = (mixture.redrawn_scales, mixture.redrawn_damage), mixture.inverted_share
        kinds = [Kind(RulePairs(cutter), mixture.rule_share, *redrawn)]
        if self._fonts:
            kinds.append(Kind(ScenePairs(self._fonts, cutter), mixture.scene_share, *redrawn))
        if screens:
            kinds.append(Kind(StoredPairs(screens, cutter), mixture.stored_share, *redrawn))
        if images:
            reduced = mixture.reduced_scales, mixture.reduced_damage
            colourless = ColourlessPairs(images, mixture.patch)
            kinds += [
                Kind(ReducedPairs(images, screens, mixture), mixture.reduced_share, *reduced, negatives),
                Kind(PhotographPairs(images, mixture), mixture.photograph_share, *reduced, required=False),
                Kind(colourless, mixture.colourless_share, *redrawn, negatives, required=False),
            ]
        return Batches(mixture, [kind for kind in kinds if kind.share], seed)

    def validation(self, size: int, window: int = 1) -> Validation:
        """Each case takes two pairs from each of `size` pictures that training never sees. Patches fit `window`."""
        screens, images = _split(self._screens)[1], _split(self._images)[1]
        mixture = replace(self._mixture, patch=-(-48 // window) * window, other_kernel_share=0, soft_photograph_share=0)
        rng, cases = Random("validation"), dict[str, list[Pair]]()

        def add(kind: str, source: Source, scales: Scales, wanted: float) -> list[Pair]:
            scale = min(max(wanted, scales.low), scales.high)
            if (name := f"{kind} x{scale:g}") not in cases:
                cases[name] = [pair for _ in range(size) for pair in (source.draw(rng, lambda _: scale) or [])[:2]]
            return cases[name]

        if self._fonts:
            add("scenes", ScenePairs(self._fonts, Cutter(mixture.patch)), mixture.redrawn_scales, 4)
        if screens:
            clean = add("stored pairs", StoredPairs(screens, Cutter(mixture.patch)), mixture.redrawn_scales, 4)
            cases["mailed"] = [compressed(pair, rng, 50) for pair in clean]
            add("stretched", StoredPairs(screens, Cutter(mixture.patch, stretched_share=1)), mixture.redrawn_scales, 3)
        if images:
            clean = add("reduced", reduced := ReducedPairs(images, screens, mixture), mixture.reduced_scales, 2)
            add("reduced", reduced, mixture.reduced_scales, 4)
            cases["jpeg"] = [compressed(pair, rng, 85) for pair in clean]
        return Validation(cases)


def _split(paths: list[Path]) -> tuple[list[Path], list[Path]]:
    """Divide files into those to train on and those held out. Names decide, so adding files moves no others."""
    held_out = [path for path in paths if zlib.crc32(bytes(Path(path.name))) % _HELD_OUT_ONE_IN == 0]
    return (sorted(set(paths) - set(held_out)), held_out) if len(held_out) < len(paths) else (paths, [])
