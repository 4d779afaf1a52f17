"""Typing is told from everything else that changes on a screen."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from engine.capture.caret import CaretTracker
from engine.geometry import Rect
from tests import pictures

SCREEN = Rect.of_size(600, 200)
FONT = ImageFont.load_default(14)
TEXT = "Will it follow a line, or jump away"


def carets(draw, steps, seconds_apart=0.15):
    """Shows a tracker `draw(canvas, step)` for each step, and returns where it has the caret after each."""
    tracker, before, found = CaretTracker(1), None, []
    for step in range(steps):
        image = Image.new("RGB", SCREEN[2:], "white")
        draw(ImageDraw.Draw(image), step)
        if before is not None:
            tracker.observe(SCREEN, before, np.array(image), step * seconds_apart)
        before = np.array(image)
        found.append(tracker.caret)
    return found


def write(canvas, text, x=20, y=50, caret=1, tail=""):
    canvas.text((x, y), text + tail, "black", FONT)
    if caret:
        canvas.rectangle((end := x + round(FONT.getlength(text)), y, end + caret - 1, y + 16), "black")


def clock(canvas, step):
    canvas.text((500, 55), f"12:{(step + 50) // 60:02}:{(step + 50) % 60:02}", "black", FONT, "mm")


def video(canvas, step):
    canvas._image.paste(Image.fromarray(pictures.noise(120, 80, seed=step)), (400, 110))


def progress_bar(canvas, step):
    canvas.rectangle((20, 150, 20 + 6 * step, 162), "blue")


def ball(canvas, step):
    canvas.ellipse((20 + 7 * step, 150, 36 + 7 * step, 166), "red")


def scrolling(canvas, step):
    canvas._image.paste(Image.fromarray(np.roll(pictures.page(300, 200), -5 * step, 0)))


def blinking(canvas, step):
    write(canvas, "Hello", caret=step % 2)


def completions(canvas, step):
    canvas.rectangle((left := 10 + 7 * step, 68, left + 120, 180), "silver" if step > 8 else None)


@pytest.mark.parametrize("draw", [clock, video, progress_bar, ball, scrolling, blinking])
def test_other_changes_are_not_typing(draw):
    assert not any(carets(draw, 25))


@pytest.mark.parametrize("beside", [clock, video, completions])
@pytest.mark.parametrize(("caret", "tail"), [(0, ""), (1, ""), (8, ""), (1, " and the rest of the line")])
def test_typing_is_followed_whatever_goes_on_beside_it(beside, caret, tail):
    def draw(canvas, step):
        if beside is not completions or step > 8:
            beside(canvas, step)
        write(canvas, TEXT[:step], caret=caret, tail=tail)

    for step, found in list(enumerate(carets(draw, len(TEXT))))[8:]:
        assert found.rect.grown(16).contains(20 + round(FONT.getlength(TEXT[:step])), 58), step


def test_a_new_line_is_followed_at_once_and_a_blink_is_no_movement():
    def draw(canvas, step):
        write(canvas, TEXT[: min(step, 20)], caret=step <= 20)
        write(canvas, "", y=70, caret=step > 20 and step % 2)

    found = carets(draw, 26)
    assert found[21].rect.contains(20, 75)
    assert found[21] == found[25]


def test_typing_from_right_to_left_is_followed():
    found = carets(lambda canvas, step: canvas.text((400, 50), TEXT[len(TEXT) - step :], "black", FONT, "ra"), 20)
    assert found[-1].rect.grown(8).contains(400 - round(FONT.getlength(TEXT[-19:])), 58)
