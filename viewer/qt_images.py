"""Converts between the engine's arrays and rectangles and Qt's."""

import numpy as np
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColorSpace, QImage

from engine.geometry import Rect
from engine.images import Pixels, frozen
from engine.viewport import Viewport

_Format = QImage.Format


def borrowed_image(pixels: Pixels, rect: Rect | None = None, row_step: int = 1) -> QImage:
    """Wrap part of a contiguous array as an image, without a copy. The array must outlive the result."""
    rect, channels = rect or Rect.of_array(pixels.shape), pixels.shape[2]
    line = pixels.shape[1] * channels
    start = pixels.reshape(-1)[rect.top * line + rect.left * channels :]
    form = _Format.Format_RGB888 if channels == 3 else _Format.Format_RGBA8888
    return QImage(start.data, rect.width, -(-rect.height // row_step), line * row_step, form)


def paintable_image(pixels: Pixels, rect: Rect | None = None) -> QImage:
    """Copy the pixels into the format that Qt paints fastest."""
    form = _Format.Format_RGB32 if pixels.shape[2] == 3 else _Format.Format_ARGB32_Premultiplied
    return borrowed_image(pixels, rect).convertToFormat(form)


def thumbnail(pixels: Pixels, rect: Rect, size: QSize) -> QImage:
    """Pick pixels out at three times the size and average them, so that the cost does not follow the image's."""
    size = size.expandedTo(QSize(1, 1))
    picked = borrowed_image(pixels, rect, row_step=max(1, rect.height // (3 * size.height()))).scaled(size * 3)
    return picked.scaled(size, mode=Qt.TransformationMode.SmoothTransformation)


def pixels_of(image: QImage) -> Pixels:
    """Copy the image's pixels as sRGB, with alpha only if some pixel is not opaque."""
    if image.colorSpace().isValid():
        image = image.convertedToColorSpace(QColorSpace(QColorSpace.NamedColorSpace.SRgb))
    image = image.convertToFormat(_Format.Format_RGBA8888)
    lines = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[:, : image.width()]
    return frozen(lines.copy() if lines[..., 3].min() < 255 else lines[..., :3].copy())


def qrect(rect: Rect) -> QRect:
    return QRect(rect.left, rect.top, rect.width, rect.height)


def rect_of(rect: QRect) -> Rect:
    return Rect.of_size(rect.width(), rect.height(), rect.x(), rect.y())


def frame_rectf(view: Viewport, source_rect: Rect) -> QRectF:
    left, top = view.to_frame(source_rect[:2])
    return QRectF(left, top, source_rect.width * view.scale_x, source_rect.height * view.scale_y)
