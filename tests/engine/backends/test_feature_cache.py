import gc

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine import Zoom
from engine.backends.encoded_tile import EncodedTile
from engine.backends.feature_cache import FEATURES, CacheSection
from engine.geometry import Rect
from engine.viewport import Viewport
from tests import pictures

rects = st.builds(Rect.of_size, st.integers(1, 140), st.integers(1, 140), st.integers(0, 127), st.integers(0, 127))


def test_all_images_and_methods_share_one_budget(monkeypatch):
    pixels, view = pictures.page(300, 140), (0, 0, 1.5, 450, 210)
    expected = Zoom(pixels, "itsrn-fast", "cpu").render(*view)
    monkeypatch.setattr(FEATURES, "budget_bytes", 5_000_000)
    zooms = [Zoom(pixels, method, "cpu") for method in ("itsrn-fast", "itsrn-best", "lnfsr")]
    for zoom in zooms:
        zoom.render(*view[:3], *(view[3:] if zoom.method.name != "lnfsr" else (30, 30)))
        assert 0 < FEATURES.used_bytes <= max(FEATURES.budget_bytes, 128**2 * (8 + 512))
    zooms[0].render(0, 0, 2, 1, 1)
    assert np.array_equal(zooms[0].render(*view), expected)
    assert zooms[0].work.encoded > 1.9 * pixels[..., 0].size


def test_features_go_with_their_image(page):
    gc.collect()
    before = FEATURES.used_bytes
    (zoom := Zoom(page, "itsrn-fast", "cpu")).render(0, 0, 2, 200, 200)
    assert FEATURES.used_bytes > before
    del zoom
    gc.collect()
    assert FEATURES.used_bytes <= before


@given(st.lists(st.tuples(st.booleans(), rects), max_size=12))
def test_a_tile_knows_what_it_lacks_and_keeps_only_storage_that_is_in_use(history):
    tile, encodings = EncodedTile(cell := Rect(0, 0, 128, 128)), np.zeros((128, 128), int)
    for number, (encode, rect) in enumerate(history, 1):
        blocks = (rect & cell).coarsened(4).scaled(4)
        if not encode:
            tile.forget(rect)
            encodings[blocks.slices] = 0
        elif not (missing := tile.missing(rect)).is_empty:
            tile.record(missing, np.zeros(1, np.uint8))
            encodings[missing.slices] = number
        assert encodings[blocks.slices].all() == encode == tile.missing(rect).is_empty
        assert tile.code_bytes == len(set(encodings.ravel()) - {0})


def test_a_large_frame_raises_the_budget_only_while_its_zoom_lives(monkeypatch):
    monkeypatch.setattr(FEATURES, "budget_bytes", 100)
    zoom, section = Zoom(np.zeros((2, 2, 3), np.uint8), "nearest"), CacheSection()
    list(zoom.tiles(Viewport.of(0, 0, 1, 3840, 2160)))
    for left in range(5):
        section.put(Rect.of_size(1, 1, left), None, 100)
    assert section.used_bytes == 300
    del zoom
    gc.collect()
    section.put(Rect.of_size(1, 1), None, 100)
    assert section.used_bytes == 100
