import asyncio
import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage

from engine.errors import CrispZoomError
from tests.image_files import bmp_with_zero_alpha, encoded
from tests.pictures import levels_apart, noise, saved
from tests.viewer.driving import until
from viewer.files.pasting import best_content, decode_content

PIXELS = noise(13, 7)
PNG = encoded(Image.fromarray(PIXELS), "PNG")
CLEAR = np.dstack([PIXELS, np.zeros((7, 13), np.uint8)])


def offer(url=None, **images):
    data = QMimeData()
    for name, content in images.items():
        data.setData(f"image/{name}", content)
    if url:
        data.setUrls([QUrl.fromLocalFile(str(url))])
    return data


def pasted(data):
    return decode_content(best_content(data), "Pasted image").pixels


def test_an_encoded_paste_whose_alpha_is_all_zero_is_opaque():
    assert np.array_equal(pasted(offer(bmp=bmp_with_zero_alpha(PIXELS))), PIXELS)
    assert np.array_equal(pasted(offer(png=encoded(Image.fromarray(CLEAR), "PNG"))), PIXELS)


@pytest.mark.parametrize("layout", [QImage.Format.Format_RGBA8888, QImage.Format.Format_RGBA8888_Premultiplied])
def test_a_decoded_paste_whose_alpha_is_all_zero_is_opaque(layout):
    (data := QMimeData()).setImageData(QImage(CLEAR.data, 13, 7, layout))
    assert np.array_equal(pasted(data), PIXELS)


def test_a_paste_keeps_real_transparency():
    pixels = noise(5, 4, channels=4)
    assert np.array_equal(pasted(offer(png=encoded(Image.fromarray(pixels), "PNG"))), pixels)


def test_a_pasted_jpeg_is_upright():
    (exif := Image.Exif())[0x0112] = 6
    jpeg = encoded(Image.fromarray(np.rot90(PIXELS)), "JPEG", exif=exif, quality=100, subsampling=0)
    assert levels_apart(pasted(offer(jpeg=jpeg)), PIXELS) <= 4


def test_the_png_on_the_clipboard_of_windows_comes_before_its_bitmap():
    (data := QMimeData()).setImageData(QImage(CLEAR.data, 13, 7, QImage.Format.Format_RGBX8888))
    data.setData('application/x-qt-windows-mime;value="PNG"', PNG)
    assert best_content(data) == PNG


def test_a_file_comes_before_the_image_beside_it_only_if_it_exists(tmp_path):
    path = tmp_path / "a.png"
    assert best_content(offer(path, png=PNG)) == PNG
    assert best_content(offer(path)) == path
    assert best_content(offer(saved(path, PIXELS), png=PNG)) == path


def test_an_empty_png_gives_way_and_an_unsupported_format_is_named():
    assert np.array_equal(pasted(offer(png=b"", tiff=encoded(Image.fromarray(PIXELS), "TIFF"))), PIXELS)
    with pytest.raises(CrispZoomError, match="JPEG XL"):
        pasted(offer(jxl=b"\xff\x0a\x38\x06"))


@pytest.mark.parametrize("form", ["{path}", ' "{path}"\r\n', "{url}", "copy\n{url}\n", "~/{path.name}"])
def test_a_path_as_text_is_its_file(tmp_path, monkeypatch, form):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    path = saved(tmp_path / "my shot #1.png", PIXELS)
    (data := QMimeData()).setText(form.format(path=path, url=path.as_uri()))
    assert best_content(data) == path


@pytest.mark.parametrize("text", ["", "words " * 2000, "a\0b", "~nobody-at-all/a.png"], ids=range(4))
def test_other_text_is_refused(text):
    (data := QMimeData()).setText(text)
    with pytest.raises(CrispZoomError, match="neither an image"):
        best_content(data)


async def test_a_file_is_reloaded_after_its_folder_is_made_again(window, tmp_path):
    window.opener.open_file(path := saved(tmp_path / "out" / "shots" / "a.png", PIXELS))
    await until(lambda: window.state.source)
    shutil.rmtree(tmp_path / "out")
    await asyncio.sleep(0.3)  # The window must find the file missing.
    saved(path, 255 - PIXELS)
    await until(lambda: np.array_equal(window.state.source.pixels, 255 - PIXELS))


async def test_the_title_says_that_a_file_has_more_pages(window, tmp_path):
    page = Image.fromarray(PIXELS)
    page.save(path := tmp_path / "scan.tif", save_all=True, append_images=[page, page])
    window.opener.open_file(path)
    await until(lambda: window.state.source)
    assert "scan.tif (page 1 of 3)" in window.windowTitle()
