"""Finds the places in an image where one method's lead over another is largest."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.evaluation.metrics import Score
from engine.evaluation.protocols import Plane, Protocol
from engine.evaluation.scoring import Scorer
from engine.geometry import Rect
from engine.reference import Reference
from engine.steps import Steps, as_part

_CELL = 8
"""Errors are summed over squares of this many source pixels."""
_PLACE_COLUMNS, _PLACE_ROWS = 4, 3
_BLOCK = 16 * _CELL, 8 * _CELL
_MOST_PLACES = 10


class Place(NamedTuple):
    source_rect: Rect
    lead: float
    """The one method's PSNR here is this many dB above the other's."""


class ErrorCells(NamedTuple):
    """A method's squared error, and how many samples that sums, for each square of the source."""

    squared_error: Plane
    samples: Plane


def error_cells(scorer: Scorer, source_rect: Rect, reference: Reference, protocol: Protocol) -> Steps[ErrorCells]:
    """Measure a method all over the image, except in the border that the protocol leaves out."""
    grid, cells = reference.grid, source_rect.coarsened(_CELL)
    measurable = grid.frame_rect.grown(-protocol.border(grid.scale))
    sums = ErrorCells(np.zeros((cells.height, cells.width)), np.zeros((cells.height, cells.width)))
    blocks = [rect for block in source_rect.grid_cells(*_BLOCK) if (rect := grid.frame_over(block) & measurable).area]
    for done, rect in enumerate(blocks):
        result = yield from as_part(scorer.render(rect), done, len(blocks))
        errors = np.subtract(protocol.planes(result), protocol.planes(reference.pixels[rect.slices]))
        columns, rows = ((centres // _CELL).astype(np.intp) for centres in grid.source_centres(rect))
        index = (rows.clip(max=cells.height - 1)[:, None] * cells.width + columns.clip(max=cells.width - 1)).ravel()
        sums.squared_error.reshape(-1)[:] += np.bincount(index, np.square(errors).sum(0).ravel(), cells.area)
        sums.samples.reshape(-1)[:] += len(errors) * np.bincount(index, minlength=cells.area)
    return sums


def largest_leads(leader: ErrorCells, rival: ErrorCells, source_rect: Rect) -> list[Place]:
    """Return places that do not overlap, beginning where the leader removes most of the rival's squared error.

    Ranking them by PSNR instead would pick flat areas, where both errors are too small to be seen.
    """
    height, width = min(_PLACE_ROWS, leader.samples.shape[0]), min(_PLACE_COLUMNS, leader.samples.shape[1])
    own, theirs, samples = (
        sliding_window_view(cells, (height, width)).sum((2, 3))
        for cells in (leader.squared_error, rival.squared_error, leader.samples)
    )
    removed, places = theirs - own, list[Place]()
    while len(places) < _MOST_PLACES and removed.max() > 0:
        top, left = divmod(int(removed.argmax()), removed.shape[1])
        ahead, behind = (Score(float(error[top, left]), int(samples[top, left])) for error in (own, theirs))
        box = Rect.of_size(width, height, left, top).scaled(_CELL) & source_rect
        places.append(Place(box, ahead.gain_over(behind.psnr)))
        removed[max(0, top - height + 1) : top + height, max(0, left - width + 1) : left + width] = 0
    return places
