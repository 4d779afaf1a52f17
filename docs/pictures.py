"""Makes the sample and the README's pictures: `make pictures`."""

import asyncio
import os
import tempfile
from pathlib import Path

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine.bundled import ASSETS
from viewer import app, cli
from viewer.tools.wipe import WipeTool
from viewer.window.window import Window

DOCS = Path(__file__).parent
SAMPLES = {1: ASSETS / "sample.png", 4: ASSETS / "sample-x4.png"}


def draw_sample() -> None:
    drawing = QSvgRenderer(str(ASSETS / "sample.svg"))
    for scale, path in SAMPLES.items():
        image = QImage(drawing.defaultSize() * scale, QImage.Format.Format_ARGB32_Premultiplied)
        with QPainter(image) as painter:
            drawing.render(painter)
        image.convertToFormat(QImage.Format.Format_RGB888).save(str(path))


async def photograph(window: Window) -> bool:
    draw_sample()
    window.resize(1280, 800)
    window.show()
    window.opener.open_sample()
    window.tools[WipeTool].active = True
    window.tools[WipeTool].position = 0.47
    await asyncio.sleep(0.5)
    window.state.navigator.set_zoom(4, glide=False)
    window.state.navigator.centre_on((114, 125))
    await asyncio.sleep(0.5)
    while not all(scores.whole and scores.shown for scores in window.panel.scores.by_method.values()):
        await asyncio.sleep(0.5)
    window.grab().save(str(DOCS / "window.png"))
    return False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as default_settings:
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": default_settings}
        app.run(photograph, "itsrn", "auto")
    methods = ["--method", "bicubic", "--method", "itsrn"]
    figure = ["--figure", str(DOCS / "comparison.png"), "--region", "104,116,104,54", "--force"]
    cli.main(["compare", str(SAMPLES[1]), "--reference", str(SAMPLES[4]), *methods, *figure])
