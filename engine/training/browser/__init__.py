"""Generated web pages, drawn by Chromium at x1, x2 and x8: redrawn pairs from a real renderer."""

from collections.abc import Generator
from random import Random

from engine.training.browser.chromium import Chromium, TextRendering
from engine.training.browser.pages import random_page
from engine.training.scenes import MASTER_SCALE, FontLibrary

_SIZE = 256, 192
_SCALES = 1, 2, MASTER_SCALE
_PAGES_A_LAUNCH = 10
# A hinted glyph has another shape when it is drawn larger. That takes longest to learn, so half the pages are hinted.
_RENDERINGS = {
    TextRendering("hintnone", "none"): 5,
    TextRendering("hintnone", "rgb"): 5,
    TextRendering("hintslight", "none"): 3,
    TextRendering("hintslight", "rgb"): 3,
    TextRendering("hintfull", "none"): 2,
    TextRendering("hintfull", "rgb"): 2,
}


def browser_pairs(rng: Random, fonts: FontLibrary, count: int) -> Generator[dict[int, bytes], None, None]:
    """Yield each page's PNG files by scale."""
    renderings = [rendering for rendering, share in _RENDERINGS.items() for _ in range(share)]
    rng.shuffle(renderings)
    for launch, first in enumerate(range(0, count, _PAGES_A_LAUNCH)):
        with Chromium(renderings[launch % len(renderings)], fonts.folders, *_SIZE) as browser:
            for _ in range(min(_PAGES_A_LAUNCH, count - first)):
                browser.load(random_page(rng, fonts))
                yield {scale: browser.screenshot(scale) for scale in _SCALES}
