"""Random pages of nonsense, with what web pages and web applications are made of."""

from html import escape
from random import Random

from engine.training.scenes import FontLibrary, colours
from engine.training.scenes.canvas import Colour
from engine.training.scenes.scripts import LATIN, Script


def random_page(rng: Random, fonts: FontLibrary) -> str:
    page = _Page(rng, fonts)
    kinds = {page.paragraph: 38, page.heading: 10, page.code: 14, page.bullets: 10, page.table: 8, page.card: 8}
    kinds |= {page.controls: 7, page.tiles: 4, page.rule: 4, page.icons: 4, page.redacted: 1}
    blocks = "".join(block() for block in rng.choices(list(kinds), list(kinds.values()), k=9))
    return f"<!doctype html><meta charset=utf-8><style>{page.style()}</style>{blocks}"


class _Page:
    def __init__(self, rng: Random, fonts: FontLibrary) -> None:
        self._rng, self._fonts = rng, fonts
        self._behind = rng.choice([(255, 255, 255), colours.background(rng), colours.background(rng)])
        self._script = fonts.pick_script(rng) if rng.random() < 0.6 else LATIN

    def style(self) -> str:
        rng, size = self._rng, self._rng.choice([11, 12, 13, 13, 14, 14, 15, 16, 16, 16, 17, 18])
        return f"""
            body {{ margin: 3px {rng.randint(2, 8)}px; background: {_css(self._behind)}; color: {self._ink(0.05)};
                    font: {size}px/{rng.uniform(1.15, 1.6):.2f} {self._family(self._script)} }}
            p, h3, pre, ul, table, div {{ margin: {rng.randint(2, 8)}px 0 }}
            a {{ color: {self._ink(1)}; text-decoration: {rng.choice(["none", "underline"])} }}
            code, pre {{ font: {rng.randint(80, 100)}% {self._family(LATIN, fixed_width=True)};
                         background: {self._shade()}; border-radius: {rng.choice([0, 3])}px }}
            pre {{ padding: 4px; border: {rng.choice([0, 1])}px solid {self._line()} }}
            table {{ border-collapse: collapse; width: 100%; white-space: nowrap }}
            td {{ border{rng.choice(["", "-bottom"])}: 1px solid {self._line()}; padding: 1px 5px }}
            tr:nth-child(odd) {{ background: {self._shade()} }}"""

    def paragraph(self) -> str:
        return f"<p>{self._prose(self._rng.randint(3, 8))}</p>"

    def heading(self) -> str:
        rng = self._rng
        rule = rng.choice(["", f"border-bottom: 1px solid {self._line()}; background: {self._shade()}"])
        style = f"font: {rng.choice([400, 700, 700])} {rng.randint(105, 190)}% {self._family(self._script)}; {rule}"
        return f'<h3 style="color: {self._ink(0.4)}; {style}">{self._words(2)}</h3>'

    def code(self) -> str:
        inks = [self._ink(0.6) for _ in range(4)]
        lines = (
            " ".join(f'<span style="color: {self._rng.choice(inks)}">{self._words(1, LATIN)}</span>' for _ in range(6))
            for _ in range(self._rng.randint(1, 5))
        )
        return f"<pre>{'<br>'.join(lines)}</pre>"

    def bullets(self) -> str:
        items = "".join(f"<li>{self._prose(2)}" for _ in range(self._rng.randint(2, 4)))
        marker = self._rng.choice(["disc", "circle", "decimal"])
        return f'<ul style="padding-left: 24px; list-style: {marker}">{items}</ul>'

    def table(self) -> str:
        return (
            f"<table>{''.join('<tr>' + ''.join(f'<td>{self._words(1)}' for _ in range(4)) for _ in range(3))}</table>"
        )

    def card(self) -> str:
        rng = self._rng
        edge = f"border{rng.choice(['', '', '-left', '-top'])}: {rng.choice([1, 1, 2, 4])}px solid {self._line()}"
        shadow = f"0 {rng.randint(0, 3)}px {rng.choice([0, 0, 3, 5, 9, 16])}px #000{rng.randint(2, 8)}"
        look = f"border-radius: {rng.choice([0, 0, 4, 8])}px; box-shadow: {shadow}"
        return f'<div style="padding: 5px; background: {self._shade()}; {edge}; {look}">{self._prose(3)}</div>'

    def redacted(self) -> str:
        """Make text that was blurred on purpose, among text that was not."""
        blurred = f'<span style="filter: blur({self._rng.uniform(2, 5):.1f}px)">{self._words(3)}</span>'
        return f"<p>{self._prose(1)} {blurred} {self._prose(1)}</p>"

    def controls(self) -> str:
        kinds = ["<input type=checkbox checked>", "<input type=radio checked>", "<input type=checkbox>"]
        kinds += [f"<button>{self._words(1)}</button>", f"<select><option>{self._words(1)}</select>"]
        kinds += [f'<input size=6 value="{self._words(1)}">', "<progress value=0.4 style='width: 50px'></progress>"]
        return f"<div>{' '.join(self._rng.choices(kinds, k=5))}</div>"

    def tiles(self) -> str:
        """Make shapes like application icons and avatars."""

        def tile() -> str:
            rng, side = self._rng, self._rng.randint(14, 40)
            stops = f"{rng.randrange(360)}deg, {_css(colours.accent(rng))}, {_css(colours.accent(rng))}"
            box = f"display: inline-block; width: {side}px; font: 700 {side * 0.6}px/{side}px sans-serif; margin: 3px"
            look = f"border-radius: {rng.choice([10, 25, 50])}%; background: linear-gradient({stops}); color: white"
            return f'<span style="{box}; {look}; text-align: center">{rng.choice(LATIN.letters).upper()}</span>'

        return f"<div style='white-space: nowrap'>{''.join(tile() for _ in range(9))}</div>"

    def rule(self) -> str:
        """Make a line on its own, which a network could take for a darker one that was reduced."""
        rng = self._rng
        line = f"{rng.choice([1, 1, 1, 2])}px solid {self._line()}"
        return f'<div style="border-top: {line}; margin: {rng.randint(3, 9)}px {rng.choice([0, 0, 40])}px"></div>'

    def icons(self) -> str:
        """Make stroked and filled paths on a grid of 24, as icon sets draw them."""

        def icon() -> str:
            rng, ink = self._rng, self._ink(0.4)
            moves = rng.choices(["L {} {}", "H {}", "V {}", "Q {} {} {} {}", "A 6 6 0 0 1 {} {}", "M {} {}"], k=5)
            path = " ".join(move.format(*rng.choices(range(2, 23), k=4)) for move in ["M {} {}", *moves])
            stroke = f'fill=none stroke="{ink}" stroke-width={rng.choice([1, 1.5, 2, 2])} stroke-linejoin=round'
            paint, side = rng.choice([stroke, stroke, f'fill="{ink}"']), rng.choice([16, 16, 20, 24, 24, 40])
            return f'<svg width={side} height={side} viewBox="0 0 24 24"><path {paint} d="{path}"/></svg>'

        return f"<div style='white-space: nowrap'>{' '.join(icon() for _ in range(9))}</div>"

    def _prose(self, phrases: int) -> str:
        tags = self._rng.choices(["span", "a href", "code", "b", "i"], [60, 14, 14, 7, 5], k=phrases)
        return " ".join(
            f"<{tag}>{self._words(3 if tag == 'span' else 1, LATIN if tag == 'code' else None)}</{tag.split()[0]}>"
            for tag in tags
        )

    def _words(self, count: int, script: Script | None = None) -> str:
        return escape(" ".join((script or self._script).word(self._rng) for _ in range(count)))

    def _family(self, script: Script, fixed_width: bool = False) -> str:
        """Choose a font without bitmaps, which Chromium would draw at x1 and for which the outlines are no truth."""
        faces = [self._fonts.pick_face(self._rng, script) for _ in range(20)]
        face = min(faces, key=lambda face: (face.has_fixed_sizes, fixed_width and not face.is_fixed_width))
        return f"'{face.family_name.decode(errors='replace')}'"

    def _ink(self, accent_share: float) -> str:
        return _css(colours.ink(self._rng, self._behind, accent_share))

    def _shade(self) -> str:
        return self._rng.choice(
            ["transparent", f"rgb({self._rng.choice(['128 128 128', '90 130 200'])} / {self._rng.randint(4, 22)}%)"]
        )

    def _line(self) -> str:
        return _css(colours.near(self._rng, self._behind)) if self._rng.random() < 0.75 else self._ink(0.5)


def _css(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"
