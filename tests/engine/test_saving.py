from concurrent.futures import CancelledError
from threading import Event

import numpy as np
import pytest

from engine.errors import CrispZoomError
from engine.images import decode_file, read_image
from engine.saving import OUTPUT_SUFFIXES, check_output, write_image
from tests.pictures import noise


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
