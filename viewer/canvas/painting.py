"""Paints a layer at once from what is at hand: the engine's pictures, moved into place, over a plain resample."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QRegion
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.images import Pixels
from engine.viewport import Viewport
from viewer.canvas.feed import Feed, changed_since
from viewer.canvas.pictures import Picture
from viewer.qt_images import borrowed_image, frame_rectf, paintable_image, qrect, rect_of
from viewer.source import Source
from viewer.state import RAW, Kind

_CHECKER = 10
_SMOOTH = QPainter.RenderHint.SmoothPixmapTransform


def device_size(widget: QWidget) -> tuple[int, int]:
    ratio = widget.devicePixelRatio()
    return max(1, round(widget.width() * ratio)), max(1, round(widget.height() * ratio))


@contextmanager
def in_device_pixels(painter: QPainter) -> Iterator[None]:
    """At 125% or 150% a widget can start between two device pixels; this starts on one."""
    painter.save()
    to_device = painter.deviceTransform()
    painter.scale(1 / to_device.m11(), 1 / to_device.m22())
    painter.translate(round(to_device.dx()) - to_device.dx(), round(to_device.dy()) - to_device.dy())
    try:
        yield
    finally:
        painter.restore()


def paint_backdrop(painter: QPainter, source: Source, view: Viewport, colour: QColor) -> None:
    """`colour` around the image, and a checkerboard under it if it has alpha."""
    image = view.frame_over(source.rect) & view.frame_rect
    for outside in view.frame_rect.grown(1).without(image):
        painter.fillRect(qrect(outside), colour)
    if source.pixels.shape[2] == 4:
        squares = QImage(2, 2, QImage.Format.Format_RGB32)
        squares.fill(QColor(250, 250, 250))
        for corner in (0, 1):
            squares.setPixelColor(corner, corner, QColor(205, 205, 205))
        painter.fillRect(qrect(image), QBrush(squares.scaled(2 * _CHECKER, 2 * _CHECKER)))


def paint_layer(painter: QPainter, feed: Feed, view: Viewport, frame_rect: Rect) -> None:
    """Each pixel of `frame_rect` that lies over the image is painted once, from the best picture that has it."""
    if feed.request is None:
        return
    source, reference, kind = feed.request.source, feed.request.reference, feed.layer.kind
    blocky = kind is Kind.ERROR or feed.layer == RAW
    remaining = QRegion(qrect(view.frame_over(source.rect) & frame_rect))
    painter.save()
    for picture in _best_first(feed.pictures, view):
        if remaining.isEmpty():
            break
        region, target = _place(picture, source, view)
        if not (region := region.intersected(remaining)).isEmpty():
            painter.setClipRegion(region)
            _paint_picture(painter, picture.image, target, blocky)
            remaining = remaining.subtracted(region)
    if not remaining.isEmpty():
        painter.setClipRegion(remaining)
        bounds = remaining.boundingRect()
        if reference:
            painter.fillRect(bounds, Qt.GlobalColor.darkGray)
        if kind is not Kind.ERROR:
            pixels, own_view = (reference.pixels, reference.own_view(view)) if reference else (source.pixels, view)
            _paint_plain(painter, pixels, own_view, rect_of(bounds), blocky)
    if feed.fading:
        region, target = _place(feed.fading, source, view)
        painter.setClipRegion(region.intersected(qrect(frame_rect)))
        painter.setOpacity(feed.fading_opacity)
        _paint_picture(painter, feed.fading.image, target, blocky)
        painter.setOpacity(1)
    _dim_covered(painter, source, view, frame_rect)
    painter.restore()


def _best_first(pictures: list[Picture], view: Viewport) -> list[Picture]:
    """The newest goes first. But a preview fills only what final pictures at this very scale lack, as after a pan."""
    newest_first = pictures[::-1]
    exact = [old for old in newest_first[1:] if old.method != pictures[-1].method and old.view.scale == view.scale]
    if exact and not pictures[-1].final:
        return [*exact, *(picture for picture in newest_first if picture not in exact)]
    return newest_first


def _dim_covered(painter: QPainter, source: Source, view: Viewport, frame_rect: Rect) -> None:
    """What a live frame has from memory, since our own windows are in the way."""
    covered = QRegion()
    for rect in source.covered:
        covered = covered.united(qrect(view.frame_over(rect) & frame_rect))
    painter.setClipRegion(covered)
    painter.fillRect(covered.boundingRect(), QColor(0, 0, 0, 128))


def _place(picture: Picture, source: Source, view: Viewport) -> tuple[QRegion, QRectF]:
    """The part of the frame for which the picture is right, and where all of it goes."""
    old, own = picture.request.source, picture.view
    view = replace(view, x=view.x + source.corner[0] - old.corner[0], y=view.y + source.corner[1] - old.corner[1])
    x, y = own.to_frame((view.x, view.y))
    of_picture = replace(view, x=x, y=y, scale_x=view.scale_x / own.scale_x, scale_y=view.scale_y / own.scale_y)
    region = QRegion()
    for rect in picture.ready:
        region = region.united(qrect(of_picture.frame_over(rect) & view.frame_rect))
    if old is not source:
        for change in changed_since(old, source):
            region = region.subtracted(QRegion(qrect(view.frame_over(change.grown(1)) & view.frame_rect)))
    return region, frame_rectf(of_picture, own.frame_rect)


def _paint_picture(painter: QPainter, image: QImage, target: QRectF, blocky: bool) -> None:
    corner = target.topLeft().toPoint()
    if target.size() == image.size() and (target.topLeft() - QPointF(corner)).manhattanLength() < 1e-3:
        painter.drawImage(corner, image)
    else:
        painter.setRenderHint(_SMOOTH, not blocky or target.width() < image.width())
        painter.drawImage(target, image)


def _paint_plain(painter: QPainter, pixels: Pixels, view: Viewport, frame_rect: Rect, blocky: bool) -> None:
    """It costs the same for any size of image: below scale 1 Qt only picks pixels out of the array."""
    source_rect = view.source_under(frame_rect).grown(1) & Rect.of_array(pixels.shape)
    if source_rect.is_empty:
        return
    enlarging = view.scale > 1
    row_step = max(1, int(1 / view.scale))  # Qt cannot transform an image more than 32,767 pixels tall.
    image = paintable_image(pixels, source_rect) if enlarging else borrowed_image(pixels, source_rect, row_step)
    painter.setRenderHint(_SMOOTH, enlarging and not blocky)
    painter.drawImage(frame_rectf(view, source_rect), image)
