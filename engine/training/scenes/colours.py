"""Colours as interfaces use them: mostly near-neutral themes, with accents that can be read."""

import colorsys
from random import Random

from engine.training.scenes.canvas import Colour

_LEAST_CONTRAST = 45


def background(rng: Random) -> Colour:
    kind = rng.choices(["white", "light", "black", "dark", "any"], [28, 34, 4, 24, 10])[0]
    match kind:
        case "white":
            return 255, 255, 255
        case "black":
            return 0, 0, 0
        case "light":
            return _tinted(rng, rng.randint(205, 252))
        case "dark":
            return _tinted(rng, rng.randint(12, 70))
    return accent(rng)


def accent(rng: Random) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(rng.random(), min(1, rng.uniform(0.25, 1.3)), min(1, rng.uniform(0.35, 1.2)))
    return round(red * 255), round(green * 255), round(blue * 255)


def ink(rng: Random, behind: Colour, accent_share: float = 0.3) -> Colour:
    """Choose a colour that stands out on `behind`."""
    while True:
        if rng.random() < accent_share:
            colour = accent(rng)
        else:
            depth = max(0, round(rng.triangular(-50, 170, 0)))
            colour = _tinted(rng, depth if _luma(behind) > 128 else 255 - depth)
        if abs(_luma(colour) - _luma(behind)) >= _LEAST_CONTRAST:
            return colour


def near(rng: Random, colour: Colour, most: int = 70) -> Colour:
    """Choose a shade of `colour`, as for a border or a highlighted row."""
    step = rng.randint(8, most) * (-1 if _luma(colour) > 128 else 1)
    red, green, blue = (_clip(channel + step) for channel in colour)
    return red, green, blue


def bluish(rng: Random, colour: Colour) -> Colour:
    """Tint a colour as many designs tint their grey borders: faintly, and mostly towards blue."""
    (red, green, blue), tint = colour, rng.randint(-4, 10)
    return _clip(red - tint), green, _clip(blue + tint)


def _tinted(rng: Random, grey: int) -> Colour:
    spread = rng.choice([0, 0, 5, 16])
    red, green, blue = (_clip(grey + rng.randint(-spread, spread)) for _ in range(3))
    return red, green, blue


def _luma(colour: Colour) -> float:
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


def _clip(level: int) -> int:
    return min(255, max(0, level))
