"""Finds how far a page has scrolled between two frames, so that what was made of the first can serve the second."""

import numpy as np
from numpy.typing import NDArray

from engine.images import Pixels

_STRIPS = 5
_STRIP_WIDTH = 32
_LEAST_VOTES = 12
_WEIGHTS = np.random.default_rng(0).integers(1, 2**63, 3 * _STRIP_WIDTH // 8, np.uint64) | np.uint64(1)


def scrolled_rows(before: Pixels, after: Pixels) -> int:
    """Return by how many rows most of an RGB picture has moved up, or zero if most of it has not moved up or down.

    Rows are matched within a few narrow strips, so a side bar that stays still only loses the vote.
    """
    height, width, _ = before.shape
    if width < _STRIP_WIDTH:
        return 0
    votes = np.zeros(2 * height, np.int64)
    for left in np.linspace(0, width - _STRIP_WIDTH, _STRIPS + 2, dtype=int)[1:-1]:
        (old, old_rows), (new, new_rows) = (_unique_rows(pixels, left) for pixels in (before, after))
        _, in_old, in_new = np.intersect1d(old, new, assume_unique=True, return_indices=True)
        votes += np.bincount(height + old_rows[in_old] - new_rows[in_new], minlength=2 * height)
    return int(votes.argmax()) - height if votes.max() >= max(_LEAST_VOTES, votes[height] + 1) else 0


def _unique_rows(pixels: Pixels, left: int) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
    """Return a hash of each row that occurs once in a strip, and that row's number."""
    words = np.ascontiguousarray(pixels[:, left : left + _STRIP_WIDTH]).reshape(len(pixels), -1).view(np.uint64)
    hashes, rows, counts = np.unique(words @ _WEIGHTS, return_index=True, return_counts=True)
    return hashes[counts == 1], rows[counts == 1]
