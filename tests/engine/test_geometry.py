import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.viewport import Viewport

rects = st.builds(Rect.of_size, st.integers(0, 30), st.integers(0, 30), st.integers(-20, 20), st.integers(-20, 20))
views = st.builds(
    Viewport.of, st.floats(-99, 99), st.floats(-99, 99), st.floats(0.05, 200), st.integers(1, 90), st.integers(1, 90)
)


def pixels_of(rect):
    return {(x, y) for x in range(rect.left, rect.right) for y in range(rect.top, rect.bottom)}


@given(rects, rects)
def test_rectangles_behave_as_sets_of_pixels(a, b):
    assert pixels_of(a & b) == pixels_of(a) & pixels_of(b)
    assert pixels_of(a | b) >= pixels_of(a) | pixels_of(b)
    parts = a.without(b)
    assert set().union(*map(pixels_of, parts)) == pixels_of(a) - pixels_of(b)
    assert sum(part.area for part in parts) == a.area - (a & b).area


@given(rects, st.integers(1, 9), st.integers(1, 9))
def test_grid_cells_cover_a_rectangle_once(rect, width, height):
    parts = [cell & rect for cell in rect.grid_cells(width, height)]
    assert sum(part.area for part in parts) == rect.area
    assert not any(part.is_empty for part in parts)


@given(views, st.floats(0, 90), st.floats(0, 90), st.floats(0.05, 200))
def test_placing_keeps_a_point_still(view, u, v, scale):
    point = view.to_source((u, v))
    assert view.placing(point, (u, v), scale).to_frame(point) == pytest.approx((u, v), abs=1e-6)


@given(views, rects)
def test_frame_over_holds_exactly_the_centres_inside(view, source_rect):
    xs, _ = view.source_centres(view.frame_rect)
    over = view.frame_over(source_rect)
    clear_of_edges = np.minimum(abs(xs - source_rect.left), abs(xs - source_rect.right)) > 1e-4
    inside = (xs >= source_rect.left) & (xs < source_rect.right)
    listed = (np.arange(view.width) >= over.left) & (np.arange(view.width) < over.right)
    assert (inside == listed)[clear_of_edges].all()


@given(views, st.integers(-500, 500), st.integers(-500, 500))
def test_a_crop_is_on_the_same_pixel_grid(view, dx, dy):
    assert view.whole_pixel_shift(view.cropped(view.frame_rect.moved(dx, dy))) == (dx, dy)


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf, 1e9, (2, 0)])
def test_an_impossible_scale_is_refused(scale):
    with pytest.raises(CrispZoomError, match="scale"):
        Viewport.of(0, 0, scale, 10, 10)
