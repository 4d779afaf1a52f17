import io
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from PIL import Image

from engine import CrispZoomError
from engine.training.batches import Mixture, Sample, Scales, make_batch
from engine.training.browser import browser_pairs
from engine.training.data import TrainingData
from engine.training.pairs import Pair, StoredPairs, compressed
from engine.training.recipes import SCREEN_MIXTURE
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


def test_each_point_has_the_truth_of_its_own_pixel():
    rows, columns = np.mgrid[:53, :53]
    truth = Image.fromarray(np.dstack([columns, rows, rows]).astype(np.uint8))
    batch = make_batch(
        [Sample.of(Pair(truth.resize((16, 16)), truth), seek_detail=False)], 500, np.random.default_rng(0)
    )
    assert torch.allclose(batch.points * batch.scales - 0.5, batch.truths[..., :2] * 255, atol=1e-3)


def test_jpeg_moves_nothing(page):
    small = Image.fromarray(page[:32, :32])
    for seed in range(8):
        assert np.abs(np.asarray(compressed(Pair(small, small), Random(seed), 95).small, float) - small).mean() < 4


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
    data = TrainingData(replace(SCREEN_MIXTURE, scene_share=0), [tmp_path])
    batch = next(iter(data.batches(seed=0)))
    assert data.description == [f"1 pairs in {tmp_path.name}"]
    assert batch.truths.min() == 1
    assert batch.images.median() < 0.2


def test_a_drawing_at_x2_gives_its_luma_and_not_its_fringes(tmp_path):
    for scale, colour in [(1, (0, 0, 0)), (2, (200, 100, 0)), (8, (50, 50, 50))]:
        pictures.saved(tmp_path / f"a-x{scale}.png", np.full((40 * scale, 40 * scale, 3), colour, np.uint8))
    assert TrainingData(SCREEN_MIXTURE, [tmp_path]).description[1:] == [f"1 pairs in {tmp_path.name}"]
    for scale, level in [(2, 118), (3, 50)]:
        pairs = StoredPairs([tmp_path / "a-x1.png"], 16).draw(Random(0), Scales(scale, scale))
        assert {pair.truth.getpixel((5, 5)) for pair in pairs if not np.any(pair.small)} == {(level,) * 3}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browsers_pair_lines_up(fonts):
    [files] = browser_pairs(Random(0), fonts, 1)
    reduced = [np.ravel(Image.open(io.BytesIO(files[scale])).convert("L").reduce(scale)) for scale in (1, 2, 8)]
    assert np.corrcoef(reduced).min() > 0.9
