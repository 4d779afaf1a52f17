import io
import struct
import zlib
from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest
from PIL import Image, ImageCms

from engine.errors import CrispZoomError
from engine.images import images_in, read_image
from engine.saving import check_output, write_image
from tests.pictures import levels_apart, noise, saved


def png(width, height, depth, colour_type, lines, transparent=None):
    """Kinds of PNG that Pillow does not write."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    key = chunk(b"tRNS", struct.pack(f">{len(transparent)}H", *transparent)) if transparent else b""
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + line for line in lines)))
    return b"\x89PNG\r\n\x1a\n" + header + key + data + chunk(b"IEND", b"")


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
    assert read_bytes(tmp_path, png(2, 1, depth, colour_type, [line], key))[0, :, 3].tolist() == [0, 255]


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


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_profile_is_applied(tmp_path, mode):
    """The profile is sRGB with its red and green primaries swapped."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"????").replace(b"gXYZ", b"rXYZ").replace(b"????", b"gXYZ")
    Image.new("RGBA", (2, 2), (255, 0, 0, 200)).convert(mode).save(path := tmp_path / "a.png", icc_profile=swapped)
    assert levels_apart(read_image(path)[0, 0, :3], np.array([0, 255, 0])) <= 2


def test_an_animation_gives_its_first_frame(tmp_path):
    first, second = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    first.save(path := tmp_path / "a.gif", save_all=True, append_images=[second])
    assert read_image(path)[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a readable"),
        (png(64, 64, 8, 0, [bytes(line) for line in noise(64, 64)[..., 0]])[:-900], "truncated"),
        (png(13_300, 13_300, 8, 0, []), "megapixels"),
        (png(900_000, 900_000, 8, 0, []), "megapixels"),
    ],
    ids=["empty", "postscript", "truncated", "too large", "a bomb"],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, data, cause):
    with pytest.raises(CrispZoomError, match=f"image.png: .*{cause}"):
        read_bytes(tmp_path, data)


def test_damage_anywhere_gives_an_image_or_a_refusal(tmp_path, page):
    rng, refused = np.random.default_rng(0), 0
    for name in ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF"):
        Image.fromarray(page[:24, :24]).save(file := io.BytesIO(), name)
        for _ in range(25):
            data = np.frombuffer(file.getvalue(), np.uint8).copy()
            data[rng.integers(min(len(data), 200), size=3)] = rng.integers(256, size=3)
            try:
                assert read_bytes(tmp_path, data.tobytes()).ndim == 3
            except CrispZoomError:
                refused += 1
    assert refused


def test_a_folder_lists_only_visible_images(tmp_path):
    for name in ("b.PNG", "a.jpeg", "._a.jpeg", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in images_in(tmp_path)] == ["a.jpeg", "b.PNG"]


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif"])
def test_lossless_output_keeps_alpha(tmp_path, suffix):
    pixels = noise(9, 7, channels=4) | 1
    write_image(path := tmp_path / f"out{suffix}", pixels)
    assert np.array_equal(read_image(path), pixels)


def test_jpeg_output_is_over_white(tmp_path):
    write_image(path := tmp_path / "out.jpg", np.zeros((8, 8, 4), np.uint8))
    assert read_image(path).min() == 255


@pytest.mark.parametrize(
    ("name", "width", "height"), [("a.webp", 17_000, 1), ("a.xyz", 1, 1), ("a.png", 30_000, 30_000)]
)
def test_what_could_not_be_written_is_refused_beforehand(tmp_path, name, width, height):
    with pytest.raises(CrispZoomError, match=name):
        check_output(tmp_path / name, width, height)


def test_a_cancelled_write_harms_nothing(tmp_path, page):
    (path := tmp_path / "kept.png").write_bytes(b"before")
    (cancelled := Event()).set()
    with pytest.raises(CancelledError):
        write_image(path, page, cancelled)
    assert [(entry.name, entry.read_bytes()) for entry in tmp_path.iterdir()] == [("kept.png", b"before")]
