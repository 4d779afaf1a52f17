"""Makes the sample and the pictures in the README and the manual: `make pictures`."""

import asyncio
import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from engine import upscale
from engine.bundled import ASSETS
from engine.geometry import Rect
from engine.images import Pixels
from engine.inset import InsetLayout, compose_inset
from engine.viewport import Point
from viewer import app, cli
from viewer.qt_images import pixels_of
from viewer.state.source import Still
from viewer.state.versions import Versions
from viewer.tools.ruler import RulerTool
from viewer.tools.wipe import WipeTool
from viewer.window.window import Window

DOCS = Path(__file__).parent
SAMPLES = {1: ASSETS / "sample.png", 4: ASSETS / "sample-x4.png"}


def drawn(svg: str, scale: int = 1) -> QImage:
    drawing = QSvgRenderer(svg.encode())
    image = QImage(drawing.defaultSize() * scale, QImage.Format.Format_ARGB32_Premultiplied)
    with QPainter(image) as painter:
        drawing.render(painter)
    return image.convertToFormat(QImage.Format.Format_RGB888)


def save_small(pixels: Pixels, name: str) -> None:
    """Save a picture with a palette, which makes its file a third of the size."""
    Image.fromarray(pixels).quantize(dither=Image.Dither.NONE, kmeans=1).save(DOCS / name, optimize=True)


async def look_at(window: Window, zoom: float, source_point: Point) -> None:
    await asyncio.sleep(0.5)
    window.state.navigator.set_zoom(zoom, glide=False)
    window.state.navigator.centre_on(source_point)
    window.banner.hide()
    while window.tasks.is_running() or not window.canvas.is_final:
        await asyncio.sleep(0.1)


async def photograph(window: Window) -> bool:
    svg = (ASSETS / "sample.svg").read_text("utf-8")
    for scale, path in SAMPLES.items():
        drawn(svg, scale).save(str(path))
    before = Still(pixels_of(drawn(svg)), "before.png")
    after = Still(pixels_of(drawn(svg.replace("6.59", "6.89").replace("+2.70", "+2.10"))), "after.png")
    window.resize(900, 440)
    window.show()
    window.state.overview = False
    await photograph_measuring(window, before)
    await photograph_versions(window, Versions(before, after))
    window.state.overview = True
    await photograph_comparison(window)
    save_inset(before.pixels)
    return False


async def photograph_measuring(window: Window, still: Still) -> None:
    window.opener.show(still)
    ruler = window.tools[RulerTool]
    ruler.active = True
    await look_at(window, 4, (114, 125))
    window.canvas.point_at(window.state.navigator.view.to_frame((90.5, 139.5)))
    ruler.ends = (14, 93), (210, 93)
    save_small(pixels_of(window.grab().toImage()), "measuring.png")
    ruler.active = False
    window.canvas.point_at(None)


async def photograph_versions(window: Window, versions: Versions) -> None:
    window.opener.show_versions(versions)
    window.state.errors = True
    await look_at(window, 3, (150, 150))
    save_small(pixels_of(window.grab().toImage()), "versions.png")


def save_inset(pixels: Pixels) -> None:
    box = Rect(102, 114, 208, 186)
    enlarged = upscale(pixels, 4)[box.scaled(4).slices]
    layout = InsetLayout.of(Rect.of_array(pixels.shape), box, Rect.of_array(enlarged.shape))
    save_small(compose_inset(layout, pixels, enlarged), "inset.png")


async def photograph_comparison(window: Window) -> None:
    window.resize(1280, 800)
    window.opener.open_sample()
    window.tools[WipeTool].active = True
    window.tools[WipeTool].position = 0.47
    await look_at(window, 4, (114, 125))
    await asyncio.sleep(0.5)
    while not all(scores.whole and scores.shown for scores in window.panel.scores.by_method.values()):
        await asyncio.sleep(0.5)
    window.grab().save(str(DOCS / "window.png"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as default_settings:
        os.environ |= {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": default_settings}
        app.run(photograph, "itsrn", "auto")
    methods = ["--method", "bicubic", "--method", "itsrn"]
    figure = ["--figure", str(DOCS / "comparison.png"), "--region", "104,116,104,54", "--force"]
    cli.main(["compare", str(SAMPLES[1]), "--reference", str(SAMPLES[4]), *methods, *figure])
    methods = ["--method", "bicubic", "--method", "lnfsr", "--method", "itsrn"]
    figure = ["-o", str(DOCS / "attribution.png"), "--region", "120,122,6,6", "--force"]
    cli.main(["attribute", str(SAMPLES[1]), *methods, *figure])
