"""Lays a figure out and saves it as PDF, SVG or an image. Qt sets the text, so captions may be in any script.

Any thread may call these functions, once the process has a Qt application.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPen,
    QTextLayout,
    QTextOption,
)
from PySide6.QtSvg import QSvgGenerator

from engine.errors import CrispZoomError, printable
from engine.evaluation.figure_content import Figure, Panel
from engine.files import atomic_write
from engine.saving import OUTPUT_SUFFIXES, write_image
from viewer.qt_images import paintable_image, pixels_of

VECTOR_FILTERS = {"PDF (*.pdf)": ".pdf", "SVG (*.svg)": ".svg"}

_CELL_SIDE = 360
"""Every length here is in pixels of a PNG, which are points in a PDF or SVG."""
_GAP = 12
_CAPTION_SIZE, _NOTE_SIZE = 30, 20
"""A figure as wide as a page is printed about four times smaller, which leaves captions of 7 to 8 points."""
_WIDEST_OVERVIEW = 2.5 * _CELL_SIDE
_BOX_COLOUR = QColor(230, 30, 30)


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in (suffixes := (*VECTOR_FILTERS.values(), *OUTPUT_SUFFIXES)):
        raise CrispZoomError(f"{path}: the name must end in one of {', '.join(suffixes)}")


def save_figure(figure: Figure, path: Path) -> None:
    """Save in the format that the suffix names. In PDF and SVG the text is text, and no picture loses a level."""
    check_figure_path(path)
    sheet, suffix = _Sheet(figure), path.suffix.lower()
    if suffix not in VECTOR_FILTERS.values():
        sheet.paint(image := QImage(sheet.size, QImage.Format.Format_RGB32), detail=1)
        write_image(path, pixels_of(image))
        return
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    sheet.paint(_pdf_page(buffer, sheet.size) if suffix == ".pdf" else _svg_page(buffer, sheet.size), detail=2)
    with atomic_write(path) as file:
        file.write(buffer.data().data())


def missing_letters(figure: Figure) -> str:
    """Return the letters of the captions that no installed font has."""
    metrics = QFontMetricsF(_font(_CAPTION_SIZE))
    text = "".join(printable(caption) for row in figure.rows for panel in row for caption in panel.captions)
    return "".join(letter for letter in dict.fromkeys(text) if letter.isalnum() and not metrics.inFontUcs4(ord(letter)))


@contextmanager
def qt_application() -> Iterator[None]:
    """Give a command the application that Qt's fonts need. On Linux it needs no display."""
    if QGuiApplication.instance():
        yield
        return
    application = QGuiApplication(["crispzoom", *["-platform", "offscreen"] * (sys.platform == "linux")])
    try:
        yield
    finally:
        application.shutdown()


def _pdf_page(buffer: QBuffer, size: QSize) -> QPdfWriter:
    page = QPdfWriter(buffer)
    page.setCreator("CrispZoom")
    page.setResolution(72)
    page.setPageSize(QPageSize(size, "", QPageSize.SizeMatchPolicy.ExactMatch))
    page.setPageMargins(QMarginsF())
    return page


def _svg_page(buffer: QBuffer, size: QSize) -> QSvgGenerator:
    page = QSvgGenerator()
    page.setOutputDevice(buffer)
    page.setTitle("Comparison")
    page.setDescription("Made with CrispZoom")
    page.setSize(size)
    page.setViewBox(QRectF(0, 0, size.width(), size.height()))
    return page


def _font(size: int) -> QFont:
    font = QFont("sans-serif")  # An SVG names the family, and this is the name that every reader knows.
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setPixelSize(size)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # So that text is as wide on every device.
    return font


def _set_text(lines: Sequence[str], size: int, width: float, alignment: Qt.AlignmentFlag) -> QTextLayout:
    """Break lines of text to fit a width, between words if possible."""
    layout, option, top = QTextLayout("\u2028".join(map(printable, lines)), _font(size)), QTextOption(alignment), 0.0
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTextDirection(Qt.LayoutDirection.LeftToRight)
    layout.setTextOption(option)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        line.setPosition(QPointF(0, top))
        top += line.height()
    layout.endLayout()
    return layout


class _Sheet:
    """Knows where each part of a figure goes: the overview on the left, the grid beside it, and the notes below."""

    def __init__(self, figure: Figure) -> None:
        cell = _cell_size(figure.rows[0][0])
        column, top, bottom = max(round(cell.width()), _CELL_SIDE * 3 // 4), _GAP, 0
        pictures, captions = list[tuple[Panel, QRectF]](), list[tuple[QTextLayout, QPointF]]()
        for row in figure.rows:
            bottom = top + round(cell.height())
            for index, panel in enumerate(row):
                left, (width, height) = index * (column + _GAP), _fitted(panel, cell)
                pictures.append((panel, QRectF(left + (column - width) // 2, top, width, height)))
                text = _set_text(panel.captions, _CAPTION_SIZE, column, Qt.AlignmentFlag.AlignHCenter)
                captions.append((text, QPointF(left, bottom + _GAP / 2)))
            top = bottom + round(max(text.boundingRect().height() for text, _ in captions[-len(row) :])) + 2 * _GAP

        width, height = _fitted(figure.overview, QSizeF(_WIDEST_OVERVIEW, max(bottom - _GAP, _CELL_SIDE / 2)))
        shift = QPointF(width + 2 * _GAP, 0)
        self._pictures = [(panel, place.translated(shift)) for panel, place in pictures]
        self._pictures.append((figure.overview, QRectF(_GAP, _GAP, width, height)))
        self._texts = [(text, corner + shift, "black") for text, corner in captions]

        right, top = round(shift.x()) + max(map(len, figure.rows)) * (column + _GAP), max(top, height + 2 * _GAP)
        notes = _set_text(figure.notes, _NOTE_SIZE, right - 2 * _GAP, Qt.AlignmentFlag.AlignLeft)
        self._texts.append((notes, QPointF(_GAP, top), "#555"))
        self.size = QSize(right, top + round(notes.boundingRect().height()) + _GAP)

    def paint(self, device: QPaintDevice, detail: int) -> None:
        """A picture that has to be reduced keeps `detail` pixels for each unit of length."""
        with QPainter(device) as painter:
            painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)  # Or a PDF would hold JPEGs.
            painter.fillRect(0, 0, self.size.width(), self.size.height(), Qt.GlobalColor.white)
            for panel, place in self._pictures:
                _paint_panel(painter, panel, place, detail)
            for text, corner, colour in self._texts:
                painter.setPen(QColor(colour))
                text.draw(painter, corner)


def _cell_size(panel: Panel) -> QSizeF:
    """A crop is enlarged by a whole number, so that every pixel stays a square. Only a very large one is reduced."""
    height, width, _ = panel.pixels.shape
    factor = _CELL_SIDE / max(width, height)
    return QSizeF(width, height) * (round(factor) if factor >= 1 else min(1, 2 * factor))


def _fitted(panel: Panel, room: QSizeF) -> tuple[int, int]:
    height, width, _ = panel.pixels.shape
    factor = min(room.width() / width, room.height() / height)
    return max(1, round(width * factor)), max(1, round(height * factor))


def _paint_panel(painter: QPainter, panel: Panel, place: QRectF, detail: int) -> None:
    """Small pictures are enlarged here, into squares, because PDF readers would otherwise smooth them."""
    image = Image.fromarray(panel.pixels)
    factor = place.width() / image.width
    if factor >= 1:
        whole = math.ceil(factor)
        image = image.resize((image.width * whole, image.height * whole), Image.Resampling.NEAREST)
    elif factor * detail < 1:
        image = image.resize((round(place.width() * detail), round(place.height() * detail)), reducing_gap=3)
    painter.drawImage(place, paintable_image(np.asarray(image)))
    painter.setPen(QPen(QColor("#999"), 1))
    painter.drawRect(place.adjusted(-0.5, -0.5, 0.5, 0.5))
    if box := panel.box:
        painter.setPen(QPen(_BOX_COLOUR, 3, j=Qt.PenJoinStyle.MiterJoin))
        scaled = QRectF(box.left * factor, box.top * factor, box.width * factor, box.height * factor)
        painter.drawRect(scaled.translated(place.topLeft()))
