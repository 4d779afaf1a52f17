"""Text as the common renderers draw it: grey, subpixel or aliased, and hinted or not.

Hinting bends an outline to the pixel grid. The master shows the unhinted glyph, as a browser does when it zooms. Only
where hinting moves whole stems, so that the pixels no longer tell where they were, does it show the bent outline.
"""

import ctypes
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import freetype
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from engine.training.scenes.canvas import MASTER_SCALE, Box, Canvas, Colour, Rasteriser
from engine.training.scenes.fonts import FontLibrary
from engine.training.scenes.scripts import ICONS, Script

_UNHINTED = freetype.FT_LOAD_FLAGS["FT_LOAD_NO_HINTING"]
_LIGHT = freetype.FT_LOAD_TARGETS["FT_LOAD_TARGET_LIGHT"]
_NATIVE = freetype.FT_LOAD_TARGETS["FT_LOAD_TARGET_NORMAL"]
_FULL = freetype.FT_LOAD_TARGETS["FT_LOAD_TARGET_MONO"]
_AUTOMATIC = freetype.FT_LOAD_FLAGS["FT_LOAD_FORCE_AUTOHINT"]
_SUBPIXEL_FILTERS = {
    (8, 77, 86, 77, 8): 4,  # FreeType's default
    (1, 1, 1): 6,  # FreeType's light filter, and ClearType's
    (16, 64, 112, 64, 16): 2,
    (1, 2, 3, 2, 1): 2,
    (1, 2, 1): 1,
    (1, 6, 1): 1,  # Hardly filtered, as some terminals draw
}
_ENLARGE = freetype.Matrix(MASTER_SCALE << 16, 0, 0, MASTER_SCALE << 16)


class _Glyph(NamedTuple):
    """A glyph's image and offsets are in the master's pixels."""

    mask: Image.Image
    left: int
    top: int
    advance: float


@dataclass
class Pen:
    """One font at one size under one renderer."""

    face: freetype.Face
    script: Script
    size: float
    hinting: int
    rasteriser: Rasteriser
    whole_pixels: bool
    """Whether glyphs start on pixel boundaries."""
    _glyphs: dict[tuple[str, int], _Glyph] = field(default_factory=dict)

    def write(self, canvas: Canvas, x: float, baseline: int, text: str, ink: Colour, right: int) -> float:
        """Write from `x` until the text ends or passes `right`. Returns where the pen stopped."""
        placed, start = [], x
        for letter in text:
            if x >= right:
                break
            if self.face.get_char_index(letter):
                placed.append((letter, round(x) * MASTER_SCALE if self.whole_pixels else round(x * MASTER_SCALE)))
                advance = self._glyph(letter, self.hinting).advance / MASTER_SCALE
                x += round(advance) if self.whole_pixels else advance
        margin, ascent = 2 + round(self.size / 4), round(self.size * 1.15) + 1
        box = Box(int(start) - margin, baseline - ascent, int(x - start) + 2 * margin + 1, ascent + margin + 1)

        def mask(hinting: int) -> Image.Image:
            line = Image.new("L", box.master_size)
            for letter, master_x in placed:
                glyph = self._glyph(letter, hinting)
                corner = (master_x - box.x * MASTER_SCALE + glyph.left, ascent * MASTER_SCALE - glyph.top)
                line.paste(255, corner, glyph.mask)
            return line

        hinted = mask(self.hinting)
        master_mask = mask(_UNHINTED) if self.hinting in (_LIGHT, _NATIVE) else None
        if self.rasteriser.aliased:
            master_mask = _joined_up(self.rasteriser.coverage(hinted)[..., 0] > 0)
        canvas.paint(box, ink, hinted, self.rasteriser, master_mask)
        return x

    def _glyph(self, letter: str, hinting: int) -> _Glyph:
        if (letter, hinting) not in self._glyphs:
            if self.face.size.y_scale != round(round(self.size * 64) * 65536 / self.face.units_per_EM):
                self.face.set_char_size(round(self.size * 64))  # Slow: it runs the font's hinting program again.
            self.face.load_char(letter, hinting | freetype.FT_LOAD_FLAGS["FT_LOAD_NO_BITMAP"])
            slot = self.face.glyph
            freetype.FT_Outline_Transform(ctypes.byref(slot.outline._FT_Outline), ctypes.byref(_ENLARGE))
            slot.render(freetype.FT_RENDER_MODES["FT_RENDER_MODE_NORMAL"])
            bitmap = slot.bitmap
            # `bitmap.buffer` would build a list one byte at a time.
            levels = ctypes.string_at(bitmap._FT_Bitmap.buffer, bitmap.rows * bitmap.pitch)
            mask = Image.frombytes("L", (bitmap.pitch, bitmap.rows), levels)
            advance = slot.advance.x / 64 * MASTER_SCALE
            self._glyphs[letter, hinting] = _Glyph(mask, slot.bitmap_left, slot.bitmap_top, advance)
        return self._glyphs[letter, hinting]


def _joined_up(lit: NDArray[np.bool_]) -> Image.Image:
    """Trace aliased text from pixel to pixel with a round pen, and then smooth it.

    Its outline cannot be told from so few pixels, and a network that is asked for it draws blotches.
    """
    height, width = lit.shape
    draw = ImageDraw.Draw(mask := Image.new("L", (width * MASTER_SCALE, height * MASTER_SCALE)))
    padded, half, last = np.pad(lit, 1), MASTER_SCALE // 2, MASTER_SCALE - 1
    for row, column in np.argwhere(lit).tolist():
        x, y, near = column * MASTER_SCALE, row * MASTER_SCALE, padded[row : row + 3, column : column + 3]
        draw.ellipse((x, y, x + last, y + last), 255)
        if near[1, 2]:
            draw.rectangle((x + half, y, x + half + last, y + last), 255)
        if near[2, 1]:
            draw.rectangle((x, y + half, x + last, y + half + last), 255)
        for side in (-1, 1):
            if near[2, 1 + side] and not (near[2, 1] or near[1, 1 + side]):
                for step in range(1, MASTER_SCALE):
                    draw.ellipse((x + side * step, y + step, x + side * step + last, y + step + last), 255)
    return mask.filter(ImageFilter.GaussianBlur(MASTER_SCALE / 4)).point(lambda level: 128 + 5 * (level - 128))


def text_pen(rng: Random, fonts: FontLibrary) -> Pen:
    script = fonts.pick_script(rng)
    size = rng.triangular(*script.sizes) if rng.random() < 0.8 else rng.uniform(20, 44)
    rendering = rng.choices(["grey", "subpixel", "aliased"], [38, 54, 8])[0]
    if rendering == "aliased":
        face = fonts.pick_face(rng, script)
        return Pen(face, script, max(11, round(size)), _FULL, Rasteriser(aliased=True), whole_pixels=True)

    hinting = rng.choices([_UNHINTED, _LIGHT, _NATIVE, _AUTOMATIC, _FULL], [38, 24, 24, 6, 8])[0]
    [subpixel_filter] = rng.choices(list(_SUBPIXEL_FILTERS), list(_SUBPIXEL_FILTERS.values()))
    rasteriser = Rasteriser(
        subpixel_filter=subpixel_filter if rendering == "subpixel" else None,
        blue_first=rng.random() < 0.04,
        fringe_strength=rng.choice([1, 1, 1, rng.uniform(0.4, 1)]),
        aliased_rows=hinting in (_NATIVE, _AUTOMATIC, _FULL) and rng.random() < 0.5,
        boost=rng.choice([0, 0, rng.uniform(0, 0.6)]),
        gamma=rng.choices([1.0, 1.2, rng.uniform(1.3, 2.2)], [52, 24, 24])[0],
    )
    return Pen(
        fonts.pick_face(rng, script),
        script,
        size if hinting == _UNHINTED else round(size),
        hinting,
        rasteriser,
        whole_pixels=hinting in (_AUTOMATIC, _FULL) or rng.random() < 0.4,
    )


def icon_pen(rng: Random, fonts: FontLibrary, size: int) -> Pen:
    """Icon fonts stand in for SVG icons."""
    return Pen(fonts.pick_face(rng, ICONS), ICONS, size, _UNHINTED, Rasteriser(), whole_pixels=True)
