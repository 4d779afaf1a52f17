import io
import re
import zlib
from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest
from PIL import Image

from engine import Zoom, export, files
from engine.backends.feature_cache import FEATURES
from engine.errors import CrispZoomError
from engine.images import decode_file, read_image
from engine.saving import OUTPUT_SUFFIXES, ImageWriter, check_output, write_image
from engine.steps import finish
from engine.viewport import Viewport
from tests.pictures import large_page, levels_apart, noise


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


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_every_format_keeps_the_resolution(tmp_path, suffix):
    write_image(path := tmp_path / f"out{suffix}", noise(4, 4), dpi=(749.9985, 300))
    assert decode_file(path).dpi == pytest.approx((750, 300), abs=0.02)


@pytest.mark.parametrize(("name", "dpi"), [("a.png", None), ("a.jpg", (70_000, 70_000)), ("a.png", (1e9, 1e9))])
def test_no_wrong_resolution_is_written(tmp_path, name, dpi):
    write_image(tmp_path / name, noise(4, 4), dpi=dpi)
    assert decode_file(tmp_path / name).dpi is None


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("size", [(1, 1), (1, 50), (200, 150), (900, 1700)])
def test_a_png_in_any_bands_is_whole_and_no_larger_than_pillows(tmp_path, channels, size):
    pixels = np.dstack([large_page(*size), large_page(*size, seed=1)[..., :1]])[..., :channels]
    writer = ImageWriter(path := tmp_path / "bands.png", *size, None)
    for band in np.array_split(pixels, min(len(pixels), 2)):
        writer.add(band)
    assert not path.exists()
    writer.finish()
    with Image.open(path) as written:
        assert np.array_equal(np.asarray(written), pixels)
    data = path.read_bytes()
    starts = [found.start() for found in re.finditer(b"IDAT", data)]
    stream = b"".join(data[at + 4 : at + 4 + int.from_bytes(data[at - 4 : at])] for at in starts)
    assert len(zlib.decompress(stream)) == pixels.size + len(pixels)  # This checks the checksum, which Pillow does not.
    Image.fromarray(pixels).save(plain := io.BytesIO(), "PNG", compress_level=2)
    assert len(data) < plain.tell() + 1000


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_an_export_in_bands_equals_the_whole_frame_and_holds_only_a_few(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(export, "_MOST_PIXELS", 50_000)
    monkeypatch.setattr(files, "_SPOOLED_IN_MEMORY", 1000)
    zoom, view = Zoom(pixels := large_page(100, 600), "itsrn-fast", "cpu"), Viewport.of(0, 0, 3.3, 330, 1980)
    writer = finish(export.render_for_file(zoom, view, tmp_path / f"new/a{suffix}", None))
    assert writer.held_bytes == (0 if suffix == ".png" else 330 * 1980 * 3)
    assert {cell.top for part in FEATURES.sections if part.owner is zoom.work for cell in part.entries} == {512}
    assert not list(tmp_path.iterdir())
    writer.finish()
    expected = Zoom(pixels, "itsrn-fast", "cpu").render(0, 0, 3.3, 330, 1980)
    assert levels_apart(read_image(tmp_path / f"new/a{suffix}"), expected) <= 1
