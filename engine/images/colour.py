"""Converts colour that is described by numbers, and not by an ICC profile, to sRGB. HDR is tone mapped.

The code points are those of ITU-T H.273, which PNG's `cICP` chunk and the `nclx` box of AVIF and HEIC both use.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.images.pixels import Pixels, strips

Values = NDArray[np.floating[Any]]
Transfer = Callable[[Values], Values]
"""A transfer function maps stored values from 0 to 1 to linear light, in which the white of a page is 1."""
Chromaticities = tuple[float, ...]
"""These are the x and y of white, red, green and blue, in that order."""

_D65 = (0.3127, 0.3290)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
SRGB_CHROMATICITIES = (*_D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])

_WHITE_NITS = 203
"""A white page is this bright in an HDR image (ITU-R BT.2408)."""
_KNEE = 2 / 3
"""Tone mapping leaves light below this alone. At worst, the white of a page becomes level 235."""


def power(exponent: float) -> Transfer:
    return lambda values: values**exponent


def _srgb(values: Values) -> Values:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def _smpte_240(values: Values) -> Values:
    return np.where(values < 0.0913, values / 4, ((values + 0.1115) / 1.1115) ** (1 / 0.45))


def _pq(values: Values) -> Values:
    root = values ** (1 / 78.84375)
    return (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610) * (10_000 / _WHITE_NITS)


def _hlg(values: Values) -> Values:
    """Return the light of the scene, which `_hlg_on_display` completes."""
    scene = np.where(values <= 0.5, values**2 / 3, (np.exp((values - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return scene * (1000 / _WHITE_NITS) ** (1 / 1.2)


def _hlg_on_display(light: Values) -> Values:
    """Apply the system gamma of a display of 1,000 nits, 1.2, to the luminance."""
    return light * (light @ np.array([0.2627, 0.6780, 0.0593], np.float32))[..., None] ** 0.2


_CHROMATICITIES = {
    1: SRGB_CHROMATICITIES,
    2: SRGB_CHROMATICITIES,  # Unspecified.
    4: (0.310, 0.316, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),
    7: (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070),
    8: (0.310, 0.316, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
SRGB_TRANSFER = 13
HDR_TRANSFERS = (16, 18)
VIDEO_TRANSFERS = (1, 6, 11, 12, 14, 15)
_TRANSFERS: dict[int, Transfer] = {
    **dict.fromkeys(VIDEO_TRANSFERS, power(2.4)),
    2: _srgb,  # Unspecified.
    4: power(2.2),
    5: power(2.8),
    7: _smpte_240,
    8: power(1),
    SRGB_TRANSFER: _srgb,
    16: _pq,
    17: power(2.6),
    18: _hlg,
}


@dataclass(frozen=True)
class ColourSpace:
    """A colour space says what an image's stored values mean. The defaults are sRGB."""

    chromaticities: Chromaticities = SRGB_CHROMATICITIES
    transfer: Transfer = _srgb
    full_range: bool = True
    """Without the full range, black is stored as 16 and white as 235, as in video."""


SRGB = ColourSpace()


def from_code_points(primaries: int, transfer: int, full_range: bool = True) -> ColourSpace | None:
    """Return the colour space that two H.273 code points name, or None if either is unknown."""
    if primaries not in _CHROMATICITIES or transfer not in _TRANSFERS:
        return None
    return ColourSpace(_CHROMATICITIES[primaries], _TRANSFERS[transfer], full_range)


def is_gamut(chromaticities: Chromaticities) -> bool:
    """Tell whether numbers from a file are a white inside a triangle of primaries."""
    if len(chromaticities) != 8 or chromaticities[1] <= 0:
        return False
    white, primaries = _as_xyz(chromaticities)
    return bool(abs(np.linalg.det(primaries)) > 1e-3 and (np.linalg.solve(primaries, white) > 0).all())


def to_srgb(samples: NDArray[Any], space: ColourSpace) -> Pixels:
    """Convert height x width x 3 samples of 8 or 16 bits. Colours that sRGB lacks are clipped."""
    largest = np.iinfo(samples.dtype).max
    stored = np.linspace(0, 1, largest + 1)
    if not space.full_range:
        step = (largest + 1) / 256
        stored = ((stored * largest - 16 * step) / (219 * step)).clip(0, 1)
    light_of = space.transfer(stored).astype(np.float32)
    peak = float(light_of[samples.max()]) ** (1.2 if space.transfer is _hlg else 1)
    matrix = (np.linalg.inv(_to_cones(SRGB_CHROMATICITIES)) @ _to_cones(space.chromaticities)).T.astype(np.float32)
    level_of = np.searchsorted(_srgb((np.arange(255) + 0.5) / 255), np.linspace(0, 1, 65536)).astype(np.uint8)

    pixels = np.empty(samples.shape, np.uint8)
    for rows in strips(samples.shape[1], samples.shape[0]):
        light = light_of[samples[rows]]
        if space.transfer is _hlg:
            light = _hlg_on_display(light)
        if peak > 1.001:
            light = _tone_mapped(light, peak)
        pixels[rows] = level_of[((light @ matrix).clip(0, 1) * 65535 + 0.5).astype(np.uint16)]
    return pixels


def _tone_mapped(light: Values, peak: float) -> Values:
    """Fit the light between the knee and the image's `peak` under 1, with Reinhard's extended curve, keeping hues."""
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2].clip(_KNEE))
    excess, most = (brightest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    mapped = _KNEE + (1 - _KNEE) * excess * (1 + excess / most**2) / (1 + excess)
    return light * (mapped / brightest)[..., None]


def _as_xyz(chromaticities: Chromaticities) -> tuple[Values, Values]:
    """Return the white, and a matrix whose columns are the primaries."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    xyz = np.stack([x, y, 1 - x - y])
    return xyz[:, 0], xyz[:, 1:]


def _to_cones(chromaticities: Chromaticities) -> Values:
    """Return the matrix from linear RGB to the cone responses of an eye that has adapted to this white."""
    white, primaries = _as_xyz(chromaticities)
    return _BRADFORD @ (primaries * np.linalg.solve(primaries, white)) / (_BRADFORD @ white)[:, None]
