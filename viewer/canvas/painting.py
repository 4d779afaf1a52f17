"""Paints a rendition at once from what is at hand: the engine's pictures, moved into place, over a plain resample."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QRegion
from PySide6.QtWidgets import QWidget

from engine.geometry import Rect
from engine.images import Pixels
from engine.viewport import Viewport
from viewer.canvas.pictures import Picture
from viewer.canvas.renderer import Renderer, changed_since
from viewer.qt_images import borrowed_image, frame_rectf, paintable_image, qrect, rect_of
from viewer.state.rendition import RAW, Kind
from viewer.state.source import LiveFrame, Source

_CHECKER = 10
_SMOOTH = QPainter.RenderHint.SmoothPixmapTransform


def device_size(widget: QWidget) -> tuple[int, int]:
    ratio = widget.devicePixelRatio()
    return max(1, round(widget.width() * ratio)), max(1, round(widget.height() * ratio))


@contextmanager
def in_device_pixels(painter: QPainter) -> Iterator[None]:
    """Paint in whole device pixels, although at 125% or 150% a widget can start between two of them."""
    painter.save()
    to_device = painter.deviceTransform()
    painter.scale(1 / to_device.m11(), 1 / to_device.m22())
    painter.translate(round(to_device.dx()) - to_device.dx(), round(to_device.dy()) - to_device.dy())
    try:
        yield
    finally:
        painter.restore()


def paint_backdrop(painter: QPainter, source: Source, view: Viewport, colour: QColor) -> None:
    """Paint `colour` around the image, and a checkerboard under it if it has alpha."""
    image = view.frame_over(source.rect) & view.frame_rect
    for outside in view.frame_rect.grown(1).without(image):
        painter.fillRect(qrect(outside), colour)
    if source.pixels.shape[2] == 4:
        squares = QImage(2, 2, QImage.Format.Format_RGB32)
        squares.fill(QColor(250, 250, 250))
        for corner in (0, 1):
            squares.setPixelColor(corner, corner, QColor(205, 205, 205))
        painter.fillRect(qrect(image), QBrush(squares.scaled(2 * _CHECKER, 2 * _CHECKER)))


def paint_rendition(painter: QPainter, renderer: Renderer, view: Viewport, frame_rect: Rect) -> None:
    """Paint each pixel of `frame_rect` that lies over the image once, from the best picture that has it."""
    if renderer.request is None or (source := renderer.shown_source) is None:
        return
    reference, kind = renderer.request.reference, renderer.rendition.kind
    blocky = kind is Kind.ERROR or renderer.rendition._replace(version=None) == RAW
    remaining = QRegion(qrect(view.frame_over(source.rect) & frame_rect))
    painter.save()
    for picture in _best_first(renderer.pictures, view):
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
    if renderer.fading:
        region, target = _place(renderer.fading, source, view)
        painter.setClipRegion(region.intersected(qrect(frame_rect)))
        painter.setOpacity(renderer.fading_opacity)
        _paint_picture(painter, renderer.fading.image, target, blocky)
        painter.setOpacity(1)
    if isinstance(source, LiveFrame):
        _dim_covered(painter, source, view, frame_rect)
    painter.restore()


def _best_first(pictures: list[Picture], view: Viewport) -> list[Picture]:
    """Put the newest picture first, except that a preview fills only what final pictures at this scale lack."""
    newest_first = pictures[::-1]
    exact = [old for old in newest_first[1:] if old.method != pictures[-1].method and old.view.scale == view.scale]
    if exact and not pictures[-1].final:
        return [*exact, *(picture for picture in newest_first if picture not in exact)]
    return newest_first


def _dim_covered(painter: QPainter, source: LiveFrame, view: Viewport, frame_rect: Rect) -> None:
    """Dim the parts that a live frame has from memory, because our own windows are in the way."""
    covered = QRegion()
    for rect in source.covered:
        covered = covered.united(qrect(view.frame_over(rect) & frame_rect))
    painter.setClipRegion(covered)
    painter.fillRect(covered.boundingRect(), QColor(0, 0, 0, 128))


def _place(picture: Picture, source: Source, view: Viewport) -> tuple[QRegion, QRectF]:
    """Return the part of the frame for which the picture is right, and where the whole picture goes."""
    old, own = picture.request.source, picture.view
    changes: list[Rect] = []
    if isinstance(old, LiveFrame) and isinstance(source, LiveFrame) and old is not source:
        view = replace(view, x=view.x + source.corner[0] - old.corner[0], y=view.y + source.corner[1] - old.corner[1])
        changes = changed_since(old, source, view.source_under(view.frame_rect).grown(1))
    x, y = own.to_frame((view.x, view.y))
    of_picture = replace(view, x=x, y=y, scale_x=view.scale_x / own.scale_x, scale_y=view.scale_y / own.scale_y)
    region = QRegion()
    for rect in picture.ready:
        region = region.united(qrect(of_picture.frame_over(rect) & view.frame_rect))
    for change in changes:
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
    """Paint Qt's own resample. It costs the same for any image, because below scale 1 Qt only picks pixels out."""
    source_rect = view.source_under(frame_rect).grown(1) & Rect.of_array(pixels.shape)
    if source_rect.is_empty:
        return
    enlarging = view.scale > 1
    row_step = max(1, int(1 / view.scale))  # Qt cannot transform an image more than 32,767 pixels tall.
    image = paintable_image(pixels, source_rect) if enlarging else borrowed_image(pixels, source_rect, row_step)
    painter.setRenderHint(_SMOOTH, enlarging and not blocky)
    painter.drawImage(frame_rectf(view, source_rect), image)
