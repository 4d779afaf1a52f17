import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from engine.errors import CrispZoomError
from engine.images import decode_file, images_in, read_image
from tests.image_files import bmp_with_zero_alpha, chunk, decoded, encoded, png
from tests.pictures import levels_apart, noise, saved

HEIC = Path(__file__).parents[2] / "data/turned-two-images.heic"
"""Its first image is stored 32x16, red on the left and blue on the right, with a quarter turn clockwise."""


def read_bytes(tmp_path, data):
    (path := tmp_path / "image.png").write_bytes(data)
    return read_image(path)


@pytest.mark.parametrize("name", ["PNG", "WEBP", "BMP", "TIFF"])
def test_the_content_decides_the_format_not_the_name(tmp_path, page, name):
    Image.fromarray(page).save(path := tmp_path / "снимок 画面.JPG", name, lossless=True)
    assert np.array_equal(read_image(path), page)


@pytest.mark.parametrize(("name", "mode"), [("JPEG", "RGB"), ("JPEG", "CMYK"), ("AVIF", "RGB"), ("TIFF", "CMYK")])
def test_lossy_and_cmyk_files_keep_their_colours(tmp_path, name, mode):
    Image.new("RGB", (16, 16), (200, 40, 90)).convert(mode).save(path := tmp_path / "image", name)
    assert levels_apart(read_image(path), np.full((16, 16, 3), (200, 40, 90), np.uint8)) <= 3


@pytest.mark.parametrize("mode", ["1", "L", "P", "LA"])
def test_narrow_modes_become_rgb(tmp_path, page, mode):
    (image := Image.fromarray(page).convert(mode)).save(path := tmp_path / "image.png")
    assert np.array_equal(read_image(path), image.convert("RGB"))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bit_grey_is_scaled_not_clipped(tmp_path, suffix):
    path = saved(tmp_path / f"deep{suffix}", np.array([[0, 257 * 100, 65535]], np.uint16))
    assert read_image(path)[0, :, 0].tolist() == [0, 100, 255]


@pytest.mark.parametrize(
    ("depth", "colour_type", "line", "key"),
    [
        (1, 0, b"\x80", [1]),
        (2, 0, b"\x90", [2]),
        (4, 0, b"\x5a", [5]),
        (8, 0, b"\x05\x06", [5]),
        (16, 0, b"\x12\x34\x12\x35", [0x1234]),
        (8, 2, bytes([1, 2, 3, 9, 9, 9]), [1, 2, 3]),
        (16, 2, struct.pack(">6H", 4000, 5000, 6000, 9000, 9000, 9000), [4000, 5000, 6000]),
    ],
)
def test_a_transparent_colour_becomes_alpha(tmp_path, depth, colour_type, line, key):
    transparent = chunk(b"tRNS", struct.pack(f">{len(key)}H", *key))
    assert read_bytes(tmp_path, png(2, 1, depth, colour_type, [line], transparent))[0, :, 3].tolist() == [0, 255]


def test_alpha_is_kept_only_if_it_is_used(tmp_path):
    pixels = noise(5, 4, channels=4)
    assert np.array_equal(read_image(saved(tmp_path / "a.png", pixels)), pixels)
    pixels[..., 3] = 255
    assert np.array_equal(read_image(saved(tmp_path / "b.png", pixels)), pixels[..., :3])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize(
    ("orientation", "upright"),
    [
        (2, np.fliplr),
        (3, lambda a: a[::-1, ::-1]),
        (5, lambda a: a.swapaxes(0, 1)),
        (6, lambda a: np.rot90(a, -1)),
        (8, np.rot90),
    ],
)
def test_exif_rotation(tmp_path, suffix, orientation, upright):
    stored, exif = noise(5, 3), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(path := tmp_path / f"turned{suffix}", exif=exif, lossless=True)
    assert np.array_equal(read_image(path), upright(stored))


def test_broken_exif_and_a_broken_profile_are_ignored(tmp_path, page):
    Image.fromarray(page).save(path := tmp_path / "a.png", exif=b"Exif\0\0nonsense", icc_profile=b"nonsense")
    assert np.array_equal(read_image(path), page)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a readable"),
        (png(64, 64, 8, 0, [bytes(line) for line in noise(64, 64)[..., 0]])[:-900], "truncated"),
        (png(13_300, 13_300, 8, 0, []), "megapixels"),
        (png(900_000, 900_000, 8, 0, []), "megapixels"),
        (b"\xff\x0a\x38\x06", "JPEG XL"),
        (b"\0\0\0\x0cJXL \r\n\x87\n", "JPEG XL"),
        (b'<?xml version="1.0"?>\n<svg/>', "SVG"),
        (b"%PDF-1.7", "PDF"),
        (HEIC.read_bytes()[:-40], "truncated"),
    ],
    ids=["empty", "postscript", "truncated", "too large", "a bomb", "jxl", "boxed jxl", "svg", "pdf", "half a heic"],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, data, cause):
    with pytest.raises(CrispZoomError, match=f"image.png: .*{cause}"):
        read_bytes(tmp_path, data)


def test_damage_anywhere_gives_an_image_or_a_refusal(tmp_path, page):
    rng, refused = np.random.default_rng(0), 0
    names = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "ICO")
    files = [encoded(Image.fromarray(page[:24, :24]), name) for name in names]
    for file in [*files, HEIC.read_bytes(), png(8, 8, 8, 6, [bytes(range(32))] * 8, apples=True)]:
        for _ in range(25):
            data = np.frombuffer(file, np.uint8).copy()
            data[rng.integers(min(len(data), 200), size=3)] = rng.integers(256, size=3)
            try:
                assert read_bytes(tmp_path, data.tobytes()).ndim == 3
            except CrispZoomError:
                refused += 1
    assert refused


@pytest.mark.parametrize("name", ["GIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_a_file_with_more_frames_gives_the_first_and_says_so(tmp_path, caplog, name):
    first, *rest = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue", "white"))
    first.save(path := tmp_path / "several", name, save_all=True, append_images=rest)
    assert levels_apart(read_image(path)[0, 0], np.array([255, 0, 0])) <= 3
    assert caplog.messages == [f"{path}: only {'page' if name == 'TIFF' else 'frame'} 1 of 3 is used"]
    assert decoded(encoded(first, name)).part == ""


def test_the_preview_in_a_phones_jpeg_is_no_frame():
    image = Image.new("RGB", (16, 16))
    assert decoded(encoded(image, "MPO", save_all=True, append_images=[image])).part == ""


def test_a_heic_opens_upright():
    image = decode_file(HEIC)
    assert (image.pixels.shape, image.part) == ((32, 16, 3), "image 1 of 2")
    assert levels_apart(image.pixels[[4, 28], 8], np.array([(220, 40, 40), (40, 90, 220)])) <= 3


@pytest.mark.parametrize("stored_as", ["png", "bmp"])
def test_an_icon_gives_its_largest_size(stored_as):
    pixels = noise(32, 32, channels=4)
    data = encoded(Image.fromarray(pixels), "ICO", sizes=[(16, 16), (32, 32)], bitmap_format=stored_as)
    assert np.array_equal(decoded(data).pixels, pixels)


def test_an_icon_with_a_palette_keeps_its_transparency():
    (image := Image.new("P", (16, 16))).info["transparency"] = 0
    image.putpalette([0, 0, 0, 255, 0, 0])
    image.putpixel((0, 0), 1)
    assert decoded(encoded(image, "ICO")).pixels[0, :2].tolist() == [[255, 0, 0, 255], [0, 0, 0, 0]]


def test_apples_png_has_blue_first_and_premultiplied_alpha():
    data = png(2, 1, 8, 6, [bytes([10, 20, 30, 255, 0, 17, 51, 51])], apples=True)
    assert decoded(data).pixels.tolist() == [[[30, 20, 10, 255], [255, 85, 0, 51]]]


def test_a_bitmap_whose_alpha_is_all_zero_is_opaque():
    assert np.array_equal(decoded(bmp_with_zero_alpha(noise(5, 4))).pixels, noise(5, 4))


def test_megabytes_of_metadata_are_no_damage(monkeypatch):
    data = png(1, 1, 8, 0, [b"\x07"], chunk(b"zTXt", b"history\0\0" + zlib.compress(b"x" * 2**21)))
    assert decoded(data).pixels.tolist() == [[[7, 7, 7]]]
    monkeypatch.setattr(PngImagePlugin, "MAX_TEXT_CHUNK", 2**20)
    with pytest.raises(CrispZoomError, match="metadata is past the limit"):
        decoded(data)


@pytest.mark.parametrize("name", ["PNG", "JPEG", "TIFF"])
def test_the_resolution_turns_with_the_image_and_is_never_made_up(name):
    image, exif = Image.new("RGB", (4, 2)), Image.Exif()
    exif[0x0112] = 6
    assert decoded(encoded(image, name, exif=exif, dpi=(300, 150))).dpi == pytest.approx((150, 300), abs=0.02)
    assert decoded(encoded(image, name, exif=exif)).dpi is None


def test_a_folder_lists_every_visible_image_even_if_it_will_not_open(tmp_path):
    images = ["Shot 10.15.30", "a.jpeg", "b.PNG", "c.jxl", "d.tga", "download"]
    for name in (*images, "._a.jpeg", "b.png.bak", "b.png~"):
        (tmp_path / name).write_bytes(png(1, 1, 8, 0, [b"\0"]))
    for name in ("notes.txt", "LICENSE", "paper.pdf"):
        (tmp_path / name).write_text("words")
    (tmp_path / "folder.png").mkdir()
    assert {path.name for path in images_in(tmp_path)} == set(images)
