import io
import itertools
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image

from engine import CrispZoomError
from engine.training.batches import Batches, Kind
from engine.training.browser import browser_pairs
from engine.training.colourless import ColourlessPairs
from engine.training.damage import Damage, compressed, with_faint_noise, with_grain
from engine.training.data import TrainingData
from engine.training.losses import patch_decibels
from engine.training.mixture import Mixture, Scales
from engine.training.pairs import Pair
from engine.training.recipes import SCREEN_MIXTURE
from engine.training.redrawn import Cutter, StoredPairs
from engine.training.reduced import PhotographPairs
from engine.training.samples import Batch, Sample
from engine.training.scenes import MASTER_SCALE, Canvas, FontLibrary, draw_scene
from engine.training.scenes.canvas import Box, Rasteriser
from tests import pictures


@pytest.fixture(scope="module")
def fonts():
    return FontLibrary()


def test_a_seed_fixes_a_scene(fonts):
    first, again, other = (draw_scene(Random(seed), fonts, 64).master.tobytes() for seed in (1, 1, 2))
    assert first == again != other


def test_the_master_lines_up_with_the_screen(fonts):
    """Reduced, it is nearer to the screen than when it is first moved by a quarter of a pixel."""
    rng = Random(0)
    errors = dict.fromkeys([(0, 0), (2, 0), (-2, 0), (0, 2), (0, -2)], 0.0)
    for scene in (draw_scene(rng, fonts, 64) for _ in range(40)):
        for shift in errors:
            master = Image.fromarray(np.roll(scene.master, shift, (0, 1))).reduce(MASTER_SCALE)
            errors[shift] += np.square(np.asarray(master, float) - scene.screen).mean()
    assert min(errors, key=errors.get) == (0, 0)


def test_subpixel_text_has_fringes_on_the_screen_only():
    canvas = Canvas(8)
    with canvas.shape(Box(0, 0, 8, 8), (255, 255, 255), Rasteriser(subpixel_filter=(1, 1, 1))) as draw:
        draw.rectangle((24, 0, 39, 63), 255)
    assert [canvas.screen.getpixel((x, 4)) for x in (2, 5)] == [(0, 0, 85), (85, 0, 0)]
    assert np.ptp(np.asarray(canvas.master), axis=-1).max() == 0


@pytest.mark.parametrize("seek_detail", [False, True])
def test_each_point_has_the_truth_of_its_own_pixel(seek_detail):
    rows, columns = np.mgrid[:53, :53]
    truth = Image.fromarray(np.dstack([columns, rows, rows]).astype(np.uint8))
    batch = Batch.of([Sample.of(Pair(truth.resize((16, 16)), truth), 500, seek_detail, np.random.default_rng(0))])
    assert torch.allclose(batch.points * batch.scales - 0.5, batch.truths[..., :2] * 255, atol=1e-3)


def test_points_are_dealt_out_evenly_among_the_pixels_near_an_edge():
    small = Image.new("RGB", (16, 16))
    small.putpixel((5, 9), (255, 255, 255))
    sample = Sample.of(Pair(small, small.resize((64, 64))), 90, True, np.random.default_rng(0))
    pixels, counts = np.unique(sample.pixels // 4, axis=0, return_counts=True)
    assert pixels.tolist() == [[x, y] for x in (4, 5, 6) for y in (8, 9, 10)]
    assert set(counts) == {10}


def test_the_pairs_of_one_picture_are_spread_over_many_batches():
    class NumberedPictures:
        numbers = itertools.count()

        def draw(self, rng, pick_scale):
            picture = Image.new("RGB", (8, 8), next(self.numbers))
            return [Pair(picture, picture)] * 40

    kind = Kind(NumberedPictures(), 1, Scales(1, 1), Damage())
    batch = next(itertools.islice(Batches(Mixture(patch=8, points=4, turned_share=0), [kind], 0), 500, None))
    assert len(batch.images[:, 0, 0].unique(dim=0)) >= 14


def test_only_photographs_fill_their_share(tmp_path, page):
    photograph = pictures.saved(tmp_path / "photograph.png", pictures.noise(100, 100))
    screenshot = pictures.saved(tmp_path / "screenshot.png", page)
    source, rng = PhotographPairs([photograph, screenshot], SCREEN_MIXTURE), Random(0)
    assert sorted(len(source.draw(rng, Scales(2, 2))) for _ in range(10)) == [0] + [24] * 9
    without = PhotographPairs([screenshot], SCREEN_MIXTURE)
    assert [without.draw(rng, Scales(2, 2)) for _ in range(2)] == [[], None]


@pytest.mark.parametrize("codec", ["JPEG", "WEBP", "AVIF"])
def test_compression_moves_nothing(page, codec):
    small = Image.fromarray(page[:32, :32]).convert("L").convert("RGB")
    for seed in range(8):
        damaged = compressed(Pair(small, small), Random(seed), 95, codec).small
        assert np.abs(np.asarray(damaged, float) - small).mean() < 4


@pytest.mark.parametrize(("add_noise", "kept"), [(with_faint_noise, 1), (with_grain, 0.85)])
def test_the_truth_gets_the_noise_of_the_input(add_noise, kept):
    grey = Pair(Image.new("RGB", (16, 16), "grey"), Image.new("RGB", (48, 48), "grey"))
    for seed in range(5):
        small, truth, _ = map(np.asarray, add_noise(grey, Random(seed)))
        assert small.std() > 0
        assert np.abs((truth[1::3, 1::3] - 128.0) - kept * (small - 128.0)).max() < 0.51


@pytest.mark.parametrize("rescaling", ["stretched_share", "shrunk_share", "hidpi_share"])
def test_a_rescaled_input_lines_up_with_its_truth(rescaling):
    rows, columns = np.mgrid[:320, :320] / 8
    master = Image.fromarray((127 + 120 * np.sin(rows / 2) * np.sin(columns / 2)).astype(np.uint8)).convert("RGB")
    pairs = Cutter(16, **{rescaling: 1}).cut({1: master.reduce(8), 8: master}, 40, Random(0), Scales(4, 4))
    errors = {
        shift: sum(
            np.square(np.asarray(Image.fromarray(np.roll(truth, shift, (0, 1))).reduce(4), float) - small)[
                1:-1, 1:-1
            ].sum()
            for small, truth, _ in pairs
        )
        for shift in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]
    }
    assert min(errors, key=errors.get) == (0, 0)


def test_only_colourless_subpixel_text_is_taken_as_such(tmp_path):
    paths = {}
    for name, ink in [("black", (0, 0, 0)), ("blue", (0, 0, 200))]:
        canvas = Canvas(48)
        canvas.fill(Box(0, 0, 48, 48), (255, 255, 255))
        with canvas.shape(Box(0, 0, 48, 48), ink, Rasteriser(subpixel_filter=(1, 1, 1))) as draw:
            for x in range(40, 340, 43):
                draw.rectangle((x, 40, x + 8, 340), 255)
        paths[name] = pictures.saved(tmp_path / f"{name}.png", np.asarray(canvas.screen))
    black, rng = ColourlessPairs([paths["black"]], 24), Random(0)
    pairs = [pair for _ in range(10) for pair in black.draw(rng, Scales(1, 1))]
    assert 0 < sum(np.ptp(pair.unknown_axis) > 0.1 for pair in pairs) < len(pairs), "Some get coloured ink."
    grey = next(pair for pair in pairs if np.ptp(pair.unknown_axis) == 0)
    assert np.ptp(grey.small, axis=-1).max() > 100
    assert np.ptp(grey.truth, axis=-1).max() < 8
    for pair in pairs:
        batch = Batch.of([Sample.of(pair, None, False, np.random.default_rng(0))])
        errors = batch.known_part(batch.images.flatten(1, 2) - batch.truths).abs().amax(2)
        assert errors.quantile(0.2) < 0.02, "The paper is right."
        assert errors.max() > 0.04, "The fringes are wrong."
    blue = ColourlessPairs([paths["blue"]], 24)
    assert [blue.draw(Random(0), Scales(2, 2)) for _ in range(2)] == [[], None]


def test_a_tint_costs_more_than_a_grey_error_of_its_size():
    grey, tint = (torch.tensor(error).expand(1, 10, 3) * 0.04 for error in ([1.0, 1, 1], [1.0, -1, 1]))
    assert patch_decibels(tint) > patch_decibels(grey) + 3


def test_batches_mix_scenes_and_images_and_skip_a_bad_file(tmp_path, capsys):
    pictures.saved(tmp_path / "deep" / "green.png", np.full((150, 150, 3), (0, 255, 0), np.uint8))
    (tmp_path / "broken.png").write_bytes(b"nonsense")
    batches = iter(TrainingData(SCREEN_MIXTURE, [tmp_path]).batches(seed=0))
    images = torch.cat([next(batches).images for _ in range(6)])
    assert 0.2 < (images.std((1, 2)).amax(1) < 0.01).float().mean() < 0.9
    assert capsys.readouterr().err.count("broken.png") == 1


def test_data_that_cannot_serve_is_refused(tmp_path):
    with pytest.raises(CrispZoomError, match="--data"):
        TrainingData(Mixture(), [])
    with pytest.raises(CrispZoomError, match="not a folder with images"):
        TrainingData(Mixture(), [tmp_path])
    with pytest.raises(CrispZoomError, match="no fonts"):
        FontLibrary([tmp_path])
    pictures.saved(tmp_path / "icon.png", pictures.noise(8, 8))
    with pytest.raises(CrispZoomError, match="too small"):
        next(iter(TrainingData(Mixture(), [tmp_path]).batches(seed=0)))


def test_stored_pairs_are_told_from_plain_images(tmp_path):
    screen = pictures.noise(40, 40) // 8
    pictures.saved(tmp_path / "a-x1.png", screen)
    pictures.saved(tmp_path / "a-x8.png", np.full((320, 320, 3), 255, np.uint8))
    data = TrainingData(replace(SCREEN_MIXTURE, scene_share=0, rule_share=0, redrawn_damage=Damage()), [tmp_path])
    batch = next(iter(data.batches(seed=0)))
    assert data.description == [f"1 pairs in {tmp_path.name}"]
    assert batch.truths.min() == 1
    assert batch.images.median() < 0.2


def test_a_drawing_at_x2_gives_its_luma_and_not_its_fringes(tmp_path):
    for scale, colour in [(1, (0, 0, 0)), (2, (200, 100, 0)), (8, (50, 50, 50))]:
        pictures.saved(tmp_path / f"a-x{scale}.png", np.full((40 * scale, 40 * scale, 3), colour, np.uint8))
    assert TrainingData(SCREEN_MIXTURE, [tmp_path]).description[1:] == [f"1 pairs in {tmp_path.name}"]
    for scale, level in [(2, 118), (3, 50)]:
        pairs = StoredPairs([tmp_path / "a-x1.png"], Cutter(16)).draw(Random(0), Scales(scale, scale))
        assert {pair.truth.getpixel((5, 5)) for pair in pairs if not np.any(pair.small)} == {(level,) * 3}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browsers_pair_lines_up(fonts):
    [files] = browser_pairs(Random(0), fonts, 1)
    reduced = [np.ravel(Image.open(io.BytesIO(files[scale])).convert("L").reduce(scale)) for scale in (1, 2, 8)]
    assert np.corrcoef(reduced).min() > 0.9
