"""Chooses among the forms in which a paste or a drop offers its content, and decodes the one it chose."""

import io
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, QUrl
from PySide6.QtGui import QImage

from engine.errors import CrispZoomError
from engine.images import DecodedImage, check_size, decode_image, frozen
from engine.images.formats import SIGNATURE_LENGTH, SUPPORTED, format_of
from viewer.qt_images import pixels_of

_ENCODED_TYPES = [
    'application/x-qt-windows-mime;value="PNG"',
    *(f"image/{name}" for name in ("png", "tiff", "bmp", "webp", "avif", "heic", "heif", "jpeg", "gif")),
    'application/x-qt-windows-mime;value="JFIF"',
]
"""The most faithful comes first. On Windows, Qt offers an encoded image only under the clipboard's own name for it."""
_PREMULTIPLIED = {
    QImage.Format.Format_ARGB32_Premultiplied: QImage.Format.Format_ARGB32,
    QImage.Format.Format_RGBA8888_Premultiplied: QImage.Format.Format_RGBA8888,
}


def local_paths(data: QMimeData) -> list[Path]:
    return list(dict.fromkeys(Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()))


def local_file(data: QMimeData) -> Path | None:
    """Return the first of the offered files that exists, or else the first."""
    return min(local_paths(data), key=lambda path: not _is_file(path), default=None)


def best_content(data: QMimeData) -> Path | bytes | QImage:
    """Return a file, an encoded image or a decoded one. Call this on the GUI thread, while `data` is valid.

    A file comes first, because the picture that a file manager offers beside it is only its icon. An encoded image
    comes before Qt's decoding of it, which ignores its orientation and much of its colour.
    """
    if (path := local_file(data)) and _is_file(path):
        return path
    for mime_type in _ENCODED_TYPES:
        if format_of((encoded := bytes(data.data(mime_type).data()))[:SIGNATURE_LENGTH]) in SUPPORTED:
            return encoded
    if isinstance(image := data.imageData(), QImage) and not image.isNull():
        return image
    if path := _file_named_in(data.text()) or path:
        return path
    for mime_type in data.formats():
        if mime_type.startswith("image/"):
            return bytes(data.data(mime_type).data())  # Decoding it says what is wrong with it.
    if data.hasImage():
        raise CrispZoomError("That image is empty or damaged.")
    raise CrispZoomError("That is neither an image nor a file on this computer.")


def decode_content(content: bytes | QImage, name: str) -> DecodedImage:
    """Decode a pasted image, on any thread. If its alpha is zero everywhere, its owner never filled that in."""
    if isinstance(content, QImage):
        check_size(content.width(), content.height(), name)
        image = DecodedImage(pixels_of(_with_colour_under_zero_alpha(content)))
    else:
        image = decode_image(io.BytesIO(content), name)
    if image.pixels.shape[2] == 4 and not image.pixels[..., 3].any():
        return replace(image, pixels=frozen(image.pixels[..., :3].copy()))
    return image


def _with_colour_under_zero_alpha(image: QImage) -> QImage:
    """Relabel a premultiplied image whose alpha is all zero, since converting it would turn it black."""
    if image.format() in _PREMULTIPLIED:
        straight = QImage(image)
        straight.reinterpretAsFormat(_PREMULTIPLIED[image.format()])
        alpha = straight.convertToFormat(QImage.Format.Format_RGBA8888)
        if not np.frombuffer(alpha.constBits(), np.uint8)[3::4].any():
            return straight
    return image


def _file_named_in(text: str) -> Path | None:
    """Find an existing file among the first lines, as a path or a URL. Windows puts quotes around a copied path."""
    for line in text.strip().split("\n", 8)[:8]:
        for name in (line.strip(), line.strip().strip("\"'")):
            path = Path(QUrl(name).toLocalFile() if name.startswith("file:") else os.path.expanduser(name))  # noqa: PTH111
            if _is_file(path):
                return path
    return None


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this does not raise for a name that is too long or in a forbidden folder."""
    return os.path.isfile(path)  # noqa: PTH113
