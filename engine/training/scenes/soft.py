"""Things that are meant to be soft or unreadable, and must stay so: shadows, frosted panels and redactions."""

from random import Random

from PIL import Image, ImageFilter

from engine.training.scenes.canvas import MASTER_SCALE, Box, Canvas


def soften_something(canvas: Canvas, rng: Random) -> None:
    """Blur, pixelate or shade a random part of what has been drawn."""
    width, height = (rng.randint(canvas.size // 5, canvas.size) for _ in range(2))
    box = Box(rng.randint(0, canvas.size - width), rng.randint(0, canvas.size - height), width, height)
    rng.choices([_blur, _pixelate, _cast_shadow], [4, 3, 3])[0](canvas, rng, box)


def _blur(canvas: Canvas, rng: Random, box: Box) -> None:
    """The least radius is well above the softness of stretched text, which is to be sharpened."""
    blurred = canvas.screen.filter(ImageFilter.GaussianBlur(rng.triangular(1.7, 7, 2)))
    canvas.paste(box, blurred.crop(box.corners), Image.Resampling.BICUBIC)


def _pixelate(canvas: Canvas, rng: Random, box: Box) -> None:
    block = rng.randint(3, 10)
    means = canvas.screen.crop(box.corners).reduce(block)
    mosaic = means.resize((means.width * block, means.height * block), Image.Resampling.NEAREST)
    canvas.paste(box, mosaic.crop((0, 0, box.width, box.height)), Image.Resampling.NEAREST)


def _cast_shadow(canvas: Canvas, rng: Random, box: Box) -> None:
    """Darken the surroundings of the box, as if it were a window."""
    shade = Image.new("L", canvas.screen.size)
    shade.paste(rng.randint(40, 200), box._replace(y=box.y + rng.randint(0, 4)).corners)
    shade = shade.filter(ImageFilter.GaussianBlur(rng.uniform(1.5, 9)))
    for image, scale in ((canvas.screen, 1), (canvas.master, MASTER_SCALE)):
        mask = shade.resize(image.size, Image.Resampling.BILINEAR)
        mask.paste(0, tuple(edge * scale for edge in box.corners))  # type: ignore[arg-type]
        image.paste((0, 0, 0), mask=mask)
