"""Finds the fonts on this machine and picks among them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import freetype

from engine.errors import CrispZoomError
from engine.training.scenes.scripts import ICONS, LATIN, SCRIPTS, Script

SYSTEM_FOLDERS = (
    Path("/usr/share/fonts"),
    Path("/usr/share/wine/fonts"),
    Path("/System/Library/Fonts"),
    Path(os.environ.get("WINDIR", "C:/Windows"), "Fonts"),
)

# The families that desktops and web pages default to, or their free counterparts.
_COMMON_FAMILIES = {
    *("Arial", "Calibri", "Consolas", "Courier New", "Helvetica", "Menlo", "Segoe UI", "Times New Roman", "Verdana"),
    *("DejaVu Sans", "DejaVu Sans Mono", "DejaVu Serif", "Liberation Mono", "Liberation Sans", "Liberation Serif"),
    *("Cantarell", "Carlito", "Inter", "Lato", "Nimbus Sans", "Noto Sans", "Open Sans", "Roboto", "Tahoma", "Ubuntu"),
    *("JetBrains Mono", "Noto Sans Mono", "Noto Sans CJK JP", "WenQuanYi Micro Hei"),
}
_COMMON_FAMILY_WEIGHT = 12
_STYLE_WEIGHTS = {"Regular": 30, "Book": 30, "Roman": 30, "Medium": 4, "Bold": 8, "Italic": 3, "Oblique": 2}


@dataclass(frozen=True)
class _Font:
    path: Path
    family: str
    style: str


class FontLibrary:
    """The outline fonts under some folders, by the scripts that they write."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.folders = folders = tuple(folders) or SYSTEM_FOLDERS
        self._faces: dict[Path, freetype.Face] = {}
        found: dict[Script, list[_Font]] = defaultdict(list)
        for path in sorted(path for folder in folders for path in folder.rglob("*.[tToO][tT][fFcC]")):
            try:
                face = freetype.Face(str(path))
            except freetype.FT_Exception:
                continue
            if not (face.is_scalable and face.family_name and face.style_name):
                continue
            font = _Font(path, face.family_name.decode(errors="replace"), face.style_name.decode(errors="replace"))
            for script in (*SCRIPTS, ICONS):
                if all(face.get_char_index(letter) for letter in script.probe):
                    found[script].append(font)
        if LATIN not in found:
            raise CrispZoomError(f"no fonts to draw scenes with in {', '.join(map(str, folders))}; give --fonts")
        self._fonts = {script: (fonts, _weights(fonts)) for script, fonts in found.items()}

    @property
    def family_count(self) -> int:
        return len({font.family for fonts, _ in self._fonts.values() for font in fonts})

    def pick_script(self, rng: Random) -> Script:
        scripts = list(self._fonts)
        return rng.choices(scripts, [script.share for script in scripts])[0]

    def writes(self, script: Script) -> bool:
        return script in self._fonts

    def pick_face(self, rng: Random, script: Script) -> freetype.Face:
        path = rng.choices(*self._fonts[script])[0].path
        if path not in self._faces:
            self._faces[path] = freetype.Face(str(path))
        return self._faces[path]

    def __getstate__(self) -> dict[str, object]:
        """Open faces cannot travel to a loader process."""
        return {**vars(self), "_faces": {}}


def _weights(fonts: list[_Font]) -> list[float]:
    """Each family gets one share, or more if it is common, which its styles divide."""
    family_totals: dict[str, float] = defaultdict(float)
    for font in fonts:
        family_totals[font.family] += _STYLE_WEIGHTS.get(font.style, 1)
    return [
        _STYLE_WEIGHTS.get(font.style, 1)
        / max(family_totals[font.family], _STYLE_WEIGHTS["Regular"])
        * (_COMMON_FAMILY_WEIGHT if font.family in _COMMON_FAMILIES else 1)
        for font in fonts
    ]
