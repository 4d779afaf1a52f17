import io

import numpy as np
import pytest
import tifffile

from engine.errors import CrispZoomError
from tests.image_files import decoded
from tests.pictures import levels_apart, noise

PIXELS = noise(21, 18, channels=4)
every_storage = pytest.mark.parametrize(
    "storage", [{"byteorder": order, "compression": kind} for order in "<>" for kind in (None, "zlib")], ids=str
)


def tiff(levels, dtype="u1", **options):
    white = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    tifffile.imwrite(file := io.BytesIO(), (levels * (white / 255)).astype(dtype), **options)
    return file.getvalue()


@every_storage
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_white_is_zero(dtype, storage):
    pixels = decoded(tiff(255 - PIXELS[..., 0], dtype, photometric="miniswhite", **storage)).pixels
    assert levels_apart(pixels[..., 0], PIXELS[..., 0]) <= 1


@every_storage
@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4"])
def test_deep_grey(dtype, storage):
    assert levels_apart(decoded(tiff(PIXELS[..., 0], dtype, **storage)).pixels[..., 0], PIXELS[..., 0]) <= 1


def test_the_upper_half_of_32_bits_is_not_negative():
    assert levels_apart(decoded(tiff(PIXELS[..., 0], "u4")).pixels[..., 0], PIXELS[..., 0]) <= 1


@every_storage
@pytest.mark.parametrize(("dtype", "channels", "tile"), [("u1", 4, (16, 16)), ("u2", 3, None), ("u2", 4, (16, 16))])
def test_planar_colour(dtype, channels, tile, storage):
    planes = PIXELS.transpose(2, 0, 1)[:channels]
    data = tiff(planes, dtype, photometric="rgb", planarconfig="separate", tile=tile, **storage)
    assert np.array_equal(decoded(data).pixels, PIXELS[..., :channels])


def test_what_cannot_be_decoded_rightly_is_refused_with_the_cause():
    with pytest.raises(CrispZoomError, match="floating-point colour"):
        decoded(tiff(PIXELS, "f4", photometric="rgb"))
    planar = {"photometric": "minisblack", "planarconfig": "separate", "extrasamples": ["unassalpha"]}
    with pytest.raises(CrispZoomError, match="planar TIFF"):
        decoded(tiff(PIXELS.transpose(2, 0, 1)[:2], compression="zlib", **planar))


@pytest.mark.parametrize(("kinds", "part"), [([0, 1], ""), ([0, 1, 0, 2], "page 1 of 3")])
def test_pages_are_counted_and_previews_are_not(kinds, part):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for kind in kinds:
            writer.write(PIXELS[..., 0], subfiletype=kind)
    assert decoded(file.getvalue()).part == part
