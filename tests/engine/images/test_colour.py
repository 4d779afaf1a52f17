import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms

from engine.images import read_image
from tests.image_files import chunk, decoded, deep_png, encoded, png
from tests.pictures import levels_apart, noise

LEVELS = np.concatenate([np.arange(256).repeat(3).reshape(1, 256, 3), noise(64, 1)], axis=1)
LIGHT = np.where(LEVELS <= 10, LEVELS / 255 / 12.92, ((LEVELS / 255 + 0.055) / 1.055) ** 2.4)
TO_BT2020 = np.array([[0.627404, 0.329283, 0.043313], [0.069097, 0.91954, 0.011362], [0.016391, 0.088013, 0.895595]])
SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SWAPPED_PROFILE = SRGB_PROFILE.replace(b"rXYZ", b"????").replace(b"gXYZ", b"rXYZ").replace(b"????", b"gXYZ")
"""sRGB with its red and green primaries swapped."""


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def cicp(primaries, transfer, full_range=1):
    return chunk(b"cICP", bytes([primaries, transfer, 0, full_range]))


def gama(gamma):
    return chunk(b"gAMA", struct.pack(">I", round(gamma * 100_000)))


def chrm(green=(30_000, 60_000)):
    return chunk(b"cHRM", struct.pack(">8I", 31_270, 32_900, 64_000, 33_000, *green, 15_000, 6000))


def iccp(profile):
    return chunk(b"iCCP", b"name\0\0" + zlib.compress(profile))


def greys(values, chunks):
    return decoded(deep_png(np.reshape(values, (1, -1, 1)), chunks)).pixels[0, :, 0].tolist()


@pytest.mark.parametrize(
    ("chunks", "shown"),
    [
        (gama(0.45455), (180, 100, 20)),
        (gama(0.55556), (193, 119, 26)),
        (gama(1), (219, 168, 79)),
        (gama(0.45455) + chrm(green=(21_000, 71_000)), (203, 100, 0)),
        (chunk(b"sRGB", b"\0") + gama(1), (180, 100, 20)),
        (cicp(1, 1), (176, 91, 7)),
        (cicp(9, 14), (212, 73, 0)),
        (cicp(11, 13), (189, 95, 0)),
        (cicp(12, 13), (193, 95, 0)),
    ],
    ids=range(9),
)
def test_a_png_has_the_colour_that_chromium_shows(chunks, shown):
    pixel = decoded(png(1, 1, 8, 2, [bytes([180, 100, 20])], chunks)).pixels[0, 0]
    assert levels_apart(pixel, np.array(shown)) <= 1


@pytest.mark.parametrize(
    "chunks",
    [
        gama(0.45455) + chrm(),
        gama(0),
        gama(0.45455) + chunk(b"cHRM", bytes(32)),
        cicp(200, 200),
        cicp(1, 13) + iccp(SWAPPED_PROFILE),
        iccp(SRGB_PROFILE) + gama(1),
    ],
    ids=["ImageMagick's sRGB", "no gamma", "no primaries", "unknown codes", "cICP before iCCP", "iCCP before gAMA"],
)
def test_srgb_and_senseless_descriptions_change_nothing(chunks):
    assert np.array_equal(decoded(deep_png(LEVELS / 255, chunks)).pixels, LEVELS)


@pytest.mark.parametrize("channels", [[0], [0, 1], [0, 1, 2], [0, 1, 2, 0]])
def test_linear_light_keeps_its_dark_levels(channels):
    pixels = decoded(deep_png(LIGHT[..., channels], gama(1))).pixels
    assert np.array_equal(pixels[..., :3], LEVELS if len(channels) > 2 else LEVELS[..., [0, 0, 0]])
    assert pixels.shape[2] == 4 - len(channels) % 2


def test_an_hdr_screenshot_of_a_plain_page_looks_like_the_page():
    assert levels_apart(decoded(deep_png(pq(203 * LIGHT @ TO_BT2020.T), cicp(9, 16))).pixels, LEVELS) <= 1


def test_hdr_highlights_stay_apart_and_cost_white_little():
    grey, white, bright, peak = greys(pq(np.array([203 * 0.2159, 203, 600, 4000])), cicp(9, 16))
    assert grey == 128
    assert 235 <= white < bright < peak == 255


def test_hlg_has_its_white_at_three_quarters():
    assert greys([0, 0.5, 0.75], cicp(9, 18)) == [0, 137, 255]


def test_video_range_is_stretched():
    assert greys(np.array([16, 126, 235]) * 256 / 65535, cicp(1, 13, full_range=0)) == [0, 128, 255]


def test_a_profile_may_say_that_the_image_is_hdr():
    profile = bytes(128) + struct.pack(">I4sII", 1, b"cicp", 144, 12) + b"cicp\0\0\0\0" + bytes([9, 16, 0, 1])
    assert greys([pq(203)], iccp(profile)) == [255]


@pytest.mark.parametrize(
    ("codes", "stored", "shown"),
    [((9, 16), (148,) * 3, (255,) * 3), ((12, 13), (180, 100, 20), (193, 95, 0)), ((1, 1), (40,) * 3, (40,) * 3)],
)
def test_an_avif_has_the_colour_that_its_nclx_box_gives(codes, stored, shown):
    data = encoded(Image.new("RGB", (16, 16), stored), "AVIF", quality=100)
    start = data.index(b"nclx") + 4
    pixels = decoded(data[:start] + struct.pack(">HH", *codes) + data[start + 4 :]).pixels
    assert levels_apart(pixels[8, 8], np.array(shown)) <= 2


def test_an_hdr_heic_is_read_in_all_its_bits():
    """The file holds the sRGB greys 200 and 128, as 10-bit PQ with white at 203 nits."""
    assert read_image(Path(__file__).parents[2] / "data/pq-10-bit.heic")[8, [4, 28]].tolist() == [[200] * 3, [128] * 3]


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(mode):
    data = encoded(Image.new("RGBA", (2, 2), (255, 0, 0, 200)).convert(mode), "PNG", icc_profile=SWAPPED_PROFILE)
    assert levels_apart(decoded(data).pixels[0, 0, :3], np.array([0, 255, 0])) <= 2


def test_a_profile_of_several_megabytes_is_applied():
    data = png(1, 1, 8, 2, [bytes([255, 0, 0])], iccp(SWAPPED_PROFILE + bytes(2**21)))
    assert levels_apart(decoded(data).pixels[0, 0], np.array([0, 255, 0])) <= 2
