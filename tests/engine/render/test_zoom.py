import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine import CrispZoomError, Zoom
from engine.geometry import Rect
from engine.images import flatten
from engine.methods import load_method
from engine.viewport import Viewport
from tests import pictures
from tests.networks import TINY_PAPER, saved_network
from tests.pictures import levels_apart

PAGE = pictures.page(200, 150)
crops = st.builds(Rect.of_size, st.integers(1, 300), st.integers(1, 200), st.integers(-40, 500), st.integers(-40, 400))
fractions = st.floats(0, 1)
METHODS = ["nearest", "bicubic", "itsrn-fast"]


def whole(pixels, scale, method="itsrn-fast", **options):
    view = Viewport.enlarging(Rect.of_array(pixels.shape), scale)
    return render(Zoom(pixels, method, "cpu", **options), view)


def render(zoom, view):
    return zoom.render(view.x, view.y, (view.scale_x, view.scale_y), view.width, view.height)


@pytest.mark.parametrize(
    ("method", "precise", "levels"),
    [("itsrn-fast", True, 1), ("itsrn-fast", False, 2), ("bicubic", False, 1), ("nearest", False, 0)],
)
@given(scale=st.floats(0.2, 7), x=fractions, y=fractions, crop=crops)
def test_any_crop_equals_the_same_pixels_of_the_whole(method, precise, levels, scale, x, y, crop):
    view = Viewport.of(x - 1, y - 1, scale, int(202 * scale) + 1, int(152 * scale) + 1)
    everything, inside = render(Zoom(PAGE, method, "cpu", precise), view), crop & view.frame_rect
    expected = np.zeros((crop.height, crop.width, 3), np.uint8)
    expected[inside.within(crop).slices] = everything[inside.slices]
    assert levels_apart(render(Zoom(PAGE, method, "cpu", precise), view.cropped(crop)), expected) <= levels


edits = st.builds(Rect.of_size, st.integers(1, 40), st.integers(1, 40), st.integers(0, 199), st.integers(0, 149))
steps = st.one_of(
    st.tuples(st.just("pan"), st.tuples(st.integers(-200, 200), st.integers(-200, 200))),
    st.tuples(st.just("zoom"), st.floats(0.3, 9)),
    st.tuples(st.sampled_from(["scribble", "erase"]), edits),
    st.tuples(st.just("abandon"), st.integers(0, 3)),
)


@pytest.mark.parametrize(
    ("method", "channels", "levels"), [("itsrn-fast", 3, 1), ("bicubic", 3, 1), ("itsrn-fast", 4, 3)]
)
@given(st.lists(steps, min_size=4, max_size=10))
def test_no_history_of_views_and_updates_changes_a_frame(method, channels, levels, history):
    pixels = np.dstack([PAGE, np.full((150, 200), 255, np.uint8)])[..., :channels].copy()
    zoom, view = Zoom(pixels, method, "cpu", precise=True), Viewport.of(10.3, 5.6, 4.3, 700, 400)
    render(zoom, view)
    for action, value in history:
        if action == "pan":
            view = view.cropped(view.frame_rect.moved(*value))
        elif action == "zoom":
            view = view.placing((100, 75), view.centre, value)
        elif action == "abandon":
            list(itertools.islice(zoom.tiles(view.cropped(view.frame_rect.moved(300, 77))), value))
        else:
            part = pixels[value.slices]
            part[:] = 255 if action == "erase" else pictures.noise(part.shape[1], len(part), channels)
            zoom.update(pixels)
        fresh = render(Zoom(pixels, method, "cpu", precise=True), view)
        assert levels_apart(flatten(render(zoom, view)), flatten(fresh)) <= levels


@pytest.mark.parametrize("method", ["lnfsr", "paper"])
def test_tile_defined_networks_do_not_depend_on_the_view_either(tmp_path, method):
    name = saved_network(tmp_path / "paper.safetensors", TINY_PAPER) if method == "paper" else method
    pixels, view, crop = PAGE[:40, :140].copy(), Viewport.of(0.3, 0.1, 1.7, 230, 60), Rect(101, 13, 225, 50)
    zoom = Zoom(pixels, name, "cpu")
    render(zoom, view)
    pixels[20:25, 120:126] = 0
    zoom.update(pixels)
    assert levels_apart(render(zoom, view)[crop.slices], render(Zoom(pixels, name, "cpu"), view.cropped(crop))) <= 1


def test_lnfsr_skips_the_flat_part_of_a_tile_without_a_trace():
    pixels = np.full((56, 56, 3), 255, np.uint8)
    pixels[20:34, 22:38] = PAGE[4:18, 2:18]
    whole_tile = load_method("lnfsr").model[2].upscale(torch.tensor(pixels)[None] / 255)[0].clamp(0, 1).detach()
    assert np.percentile(np.abs(whole(pixels, 2, "lnfsr", precise=True) - 255 * whole_tile.numpy()), 99.9) <= 4


def test_lnfsr_has_no_seams():
    """Its tiles are 56 pixels wide. Moved by part of one, the picture differs no more at the joins than elsewhere."""
    pixels = PAGE[:64, :128]
    error = np.abs(whole(pixels, 4, "lnfsr")[:, 64:].astype(int) - whole(pixels[:, 16:], 4, "lnfsr"))[:, 48:]
    assert error.mean() < 0.3
    assert np.percentile(error, 99.9) <= 8


@pytest.mark.parametrize("method", [*METHODS, "lnfsr"])
@pytest.mark.parametrize("scale", [0.3, 1, 1.1, 3.7, 50])
def test_flat_colour_is_exact(method, scale):
    pixels = np.full((40, 70, 3), (13, 200, 255), np.uint8)
    pixels[:, :20] = pictures.noise(20, 40)
    frame = Zoom(pixels, method, "cpu").render(32, 0, scale, int(min(38 * scale, 99)), int(min(40 * scale, 99)))
    assert (frame == (13, 200, 255)).all()


def test_flat_areas_go_through_no_query():
    zoom = Zoom(np.full((300, 300, 3), 77, np.uint8), "itsrn-fast", "cpu")
    zoom.render(0, 0, 4, 1000, 1000)
    assert zoom.work.queried == 0


@pytest.mark.parametrize("scale", [2, 8, 64])
def test_work_follows_the_visible_pixels_on_a_4k_image(scale):
    zoom = Zoom(pictures.noise(3840, 2160), "itsrn-fast", "cpu")
    zoom.render(1500.5, 900.25, scale, 640, 360)
    assert zoom.work.queried == 640 * 360
    assert 0 < zoom.work.encoded <= (640 / scale + 10) * (360 / scale + 10)


def test_a_zoom_encodes_nothing_a_pan_only_its_strip_and_a_keystroke_only_its_surroundings():
    pixels = pictures.noise(400, 300)
    zoom = Zoom(pixels, "itsrn-fast", "cpu")

    def work_of(*view):
        before = replace(zoom.work)
        zoom.render(*view, 800, 600)
        return zoom.work.encoded - before.encoded, zoom.work.queried - before.queried

    work_of(50, 50, 4)
    assert work_of(55, 55, 5) == (0, 800 * 600)
    assert work_of(55 + 40 / 5, 55, 5) == (0, 40 * 600)
    assert work_of(55 + 40 / 5, 55, 5) == (0, 0)
    pixels[100:116, 120:130] ^= 255
    zoom.update(pixels)
    encoded, queried = work_of(55 + 40 / 5, 55, 5)
    assert 0 < encoded <= 48 * 52
    assert 0 < queried <= 25 * 42 * 48


def test_tiles_come_from_the_focus_outward_and_cover_the_image_once():
    zoom, view = Zoom(PAGE, "itsrn-fast", "cpu"), Viewport.of(-5, -5, 8, 1500, 900)
    tiles = [rect for rect, _ in zoom.tiles(view, focus=(1400, 850))]
    assert not (tiles[0] & Rect.of_size(1, 1, 1400, 850)).is_empty
    assert sum(rect.area for rect in tiles) == functools.reduce(Rect.__or__, tiles).area == 1460 * 860


@pytest.mark.parametrize("scale", [1.3, 2, 2.5, 3, 7.7])
def test_bicubic_is_pillows(scale):
    frame = whole(PAGE, scale, "bicubic")
    assert (
        levels_apart(frame, np.asarray(Image.fromarray(PAGE).resize(frame.shape[1::-1], Image.Resampling.BICUBIC))) <= 1
    )


@pytest.mark.parametrize("method", [*METHODS, "lnfsr"])
def test_up_to_scale_one_every_method_is_the_area_average(method):
    assert np.array_equal(whole(PAGE, 1, method), PAGE)
    assert levels_apart(whole(PAGE[:144], 1 / 8, method), np.asarray(Image.fromarray(PAGE[:144]).reduce(8))) <= 1


@pytest.mark.parametrize("method", ["itsrn-fast", "lnfsr"])
def test_nothing_jumps_as_the_zoom_passes_one(method):
    frames = [Zoom(PAGE, method, "cpu").render(0, 0, scale, 30, 30) for scale in (0.9999, 1.0001)]
    assert levels_apart(*frames) <= 2


@pytest.mark.parametrize("method", ["itsrn-fast", "lnfsr"])
def test_the_shipped_networks_beat_bicubic_on_a_page_drawn_larger(method):
    small, truth = pictures.page(96, 64, seed=5), pictures.page(96, 64, seed=5, scale=4)
    errors = [np.square(whole(small, 4, name).astype(float) - truth).mean() for name in (method, "bicubic")]
    assert 10 * np.log10(errors[1] / errors[0]) > 3


@pytest.mark.parametrize("method", [*METHODS, "lnfsr"])
@pytest.mark.parametrize("size", [(1, 1), (1, 37), (37, 1), (5, 3)])
def test_tiny_images(method, size):
    pixels = pictures.noise(*size)
    for scale in (0.3, 1.4, 9):
        frame = whole(pixels, scale, method)
        assert frame.shape == (max(1, round(size[1] * scale)), max(1, round(size[0] * scale)), 3)
        assert abs(frame.mean() - pixels.mean()) < 40


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [0.5, 1, 3.3])
def test_transparency_leaves_no_fringe_and_hidden_colours_have_no_effect(method, scale):
    window = np.zeros((40, 40, 4), np.uint8)
    window[7:34, 7:34] = (0, 0, 0, 12)
    window[11:30, 11:30] = 255
    frame = whole(window, scale, method)
    assert flatten(frame).min() >= 255 - 12 - 6
    assert frame[len(frame) // 2, len(frame) // 2].tolist() == [255] * 4
    assert frame[0, 0, 3] == 0
    window[..., :3][window[..., 3] == 0] = (255, 0, 255)
    assert np.array_equal(whole(window, scale, method), frame)


def test_semi_transparent_pixels_are_themselves_at_scale_one():
    pixels = pictures.noise(9, 9, channels=4) | 1
    assert np.array_equal(whole(pixels, 1), pixels)


def test_the_caller_owns_its_arrays():
    pixels = PAGE.copy()
    zoom, expected = Zoom(pixels[..., ::-1][..., ::-1], "itsrn-fast", "cpu"), whole(PAGE, 2)
    pixels[:] = 0
    zoom.render(0, 0, 2, 400, 300)[:] = 0
    assert np.array_equal(zoom.render(0, 0, 2, 400, 300), expected)


def test_shared_pixels_are_never_written():
    zoom = Zoom.sharing(PAGE, "bicubic")
    zoom.update(np.zeros((10, 10, 3), np.uint8), corner=(5, 5))
    assert not zoom.render(5, 5, 1, 10, 10).any()
    assert PAGE[5:15, 5:15].any()


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Zoom(PAGE.astype(float)), "uint8"),
        (lambda: Zoom(PAGE[..., 0]), "uint8"),
        (lambda: Zoom(PAGE[:0]), "shape"),
        (lambda: Zoom(PAGE, "lanczos"), "neither a file nor"),
        (lambda: Zoom(PAGE, "bicubic").update(PAGE[1:]), "does not fit"),
        (lambda: Zoom(PAGE, "bicubic").render(0, 0, 2, 0, 5), "at least one pixel"),
        (lambda: Zoom(PAGE, "bicubic").render(np.nan, 0, 2, 5, 5), "corner"),
        (lambda: Zoom(PAGE, "bicubic").render(0, 0, 2, 10**6, 10**6), "limit"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(CrispZoomError, match=cause):
        mistake()
