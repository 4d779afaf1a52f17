"""The one cache of what networks have made of source pixels. All images, methods and devices share its budget."""

import itertools
import threading
import weakref
from collections import OrderedDict
from typing import Any, Generic, NamedTuple, TypeVar

from engine.geometry import Rect

Features = TypeVar("Features")
_USUAL_FRAME_AREA, _MOST_GROWTH = 1920 * 1080, 3


class FeatureCache:
    """The cache drops the tiles that were used longest ago. Any thread may use it.

    Dropping a tile only lets go of it, so a job that holds one can finish with it.
    """

    def __init__(self, budget_bytes: int) -> None:
        self.budget_bytes = budget_bytes
        self.frame_areas = weakref.WeakKeyDictionary[Any, int]()
        """Whoever renders notes here, under the lock, how many pixels its latest frame has."""
        self.lock, self.clock = threading.RLock(), itertools.count()
        self.sections = weakref.WeakSet[CacheSection[Any]]()

    @property
    def used_bytes(self) -> int:
        with self.lock:
            return sum(section.used_bytes for section in self.sections)

    def make_room(self, new_bytes: int) -> None:
        """Drop tiles until these bytes fit. The budget grows while a frame that needs more is in use."""
        with self.lock:
            growth = min(max(max(self.frame_areas.values(), default=0) / _USUAL_FRAME_AREA, 1), _MOST_GROWTH)
            while (used := self.used_bytes) and used + new_bytes > growth * self.budget_bytes:
                min((section for section in self.sections if section.used_bytes), key=_oldest_use).drop_oldest()

    def drop_unused(self, owner: object, since: int) -> None:
        """Drop the tiles of this owner's sections that have not been used since that reading of the clock."""
        with self.lock:
            for section in self.sections:
                while section.owner is owner and section.entries and _oldest_use(section) < since:
                    section.drop_oldest()


class _Entry(NamedTuple):
    features: Any
    size_bytes: int
    last_use: int


class CacheSection(Generic[Features]):
    """A section holds one painter's tiles, by their cell of the image. They go when the painter does."""

    def __init__(self, owner: object = None) -> None:
        self.owner, self.used_bytes = owner, 0
        self.entries: OrderedDict[Rect, _Entry] = OrderedDict()
        with FEATURES.lock:
            FEATURES.sections.add(self)

    def get(self, cell: Rect) -> Features | None:
        with FEATURES.lock:
            if (entry := self.entries.pop(cell, None)) is None:
                return None
            self.entries[cell] = _Entry(entry.features, entry.size_bytes, next(FEATURES.clock))
            return entry.features

    def put(self, cell: Rect, features: Features, size_bytes: int) -> None:
        """Add a tile, or state its new size. The newest tile stays even if it alone is over the budget."""
        with FEATURES.lock:
            self.drop(cell)
            FEATURES.make_room(size_bytes)
            self.entries[cell] = _Entry(features, size_bytes, next(FEATURES.clock))
            self.used_bytes += size_bytes

    def drop(self, cell: Rect) -> None:
        with FEATURES.lock:
            if entry := self.entries.pop(cell, None):
                self.used_bytes -= entry.size_bytes

    def drop_oldest(self) -> None:
        self.drop(next(iter(self.entries)))


def _oldest_use(section: CacheSection[Any]) -> int:
    return next(iter(section.entries.values())).last_use


FEATURES = FeatureCache(budget_bytes=90 * 10**6)
