"""The one table of commands. Menus, the toolbar, the keys and the shortcut sheet are all made from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from engine import methods
from viewer.capture.capturer import RATES
from viewer.navigator import ZOOM_STEP
from viewer.state import RAW, REFERENCE, Layer
from viewer.theme import THEMES

if TYPE_CHECKING:
    from viewer.window import Window

_PAN_PIXELS = 80
_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
_CAPTURE_DELAY_SECONDS = 3


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], object] | None = None
    icon: bool = False
    """On the toolbar, with the icon of its name."""
    worded: bool = False
    """On the toolbar, as its text."""
    repeats: bool = False
    needs_canvas_focus: bool = False
    """Its key means something else to the other controls."""


@dataclass(frozen=True)
class Menu:
    title: str
    entries: list[Command | Menu | None]
    """None is a separator."""

    def commands(self) -> Iterator[Command]:
        for entry in self.entries:
            if entry:
                yield from entry.commands() if isinstance(entry, Menu) else [entry]


RECENT = "Open &recent"


def menus(window: Window) -> list[Menu]:
    help_entries: list[Command | Menu | None] = [
        Command("keys", "&Keyboard shortcuts", window.show_shortcuts, ("?", "F1")),
        Command("about", "&About CrispZoom", window.show_about),
    ]
    return [_file(window), _capture(window), _view(window), _compare(window), Menu("&Help", help_entries)]


# fmt: off
def _file(window: Window) -> Menu:
    state, opener, exporter = window.state, window.opener, window.exporter

    def has_image() -> bool:
        return state.source is not None

    def has_file() -> bool:
        return state.source is not None and state.source.path is not None

    return Menu("&File", [
        Command("open", "&Open…", opener.browse, ("Ctrl+O",), icon=True),
        Menu(RECENT, []),
        Command("sample", "Open the sa&mple", opener.open_sample),
        Command("paste", "&Paste", lambda: opener.open_data(QGuiApplication.clipboard().mimeData(), "Pasted image"),
                ("Ctrl+V",), icon=True),
        None,
        Command("next", "&Next in the folder", partial(opener.step, 1), ("PgDown",), has_file, repeats=True),
        Command("previous", "Pre&vious in the folder", partial(opener.step, -1), ("PgUp",), has_file, repeats=True),
        Command("back", "&Back to the last image", state.go_back, ("Backspace",), lambda: state.can_go_back, icon=True),
        None,
        Command("save", "&Save or copy…", exporter.ask, ("Ctrl+S",), has_image, icon=True),
        Command("copy", "&Copy the selection or the view", exporter.copy, ("Ctrl+C",), has_image, icon=True),
        Command("colour", "Copy the co&lour", window.copy_colour, ("C",), has_image),
        Command("select", "Select what is in vie&w", window.select_view, ("Ctrl+A",), has_image),
        None,
        Command("cancel", "C&ancel", window.cancel, ("Esc",)),
        Command("quit", "&Quit", window.close, ("Ctrl+Q",)),
    ])


def _capture(window: Window) -> Menu:
    capturer = window.capturer
    why_not = f" ({capturer.desktop.limitation})" if capturer.desktop.limitation else ""

    def nudges(verb: str, modifiers: str, resize: bool) -> Iterator[Command]:
        for key, (dx, dy) in _DIRECTIONS.items():
            yield Command(f"{verb.lower()}-{key.lower()}", f"{verb} the region: {key.lower()}",
                          partial(capturer.nudge, 8 * dx, 8 * dy, resize), (f"{modifiers}+{key}",),
                          lambda: capturer.session, repeats=True)

    def rate(cap: int) -> Command:
        return Command(f"rate-{cap}", f"At most {cap} frames a second", partial(capturer.set_rate, cap),
                       checked=lambda: capturer.rate == cap)

    return Menu("&Capture", [
        Command("capture", "Capture a &region", lambda: capturer.start(capturer.still()), ("S",), icon=True),
        Command("delayed", f"Capture a region in {_CAPTURE_DELAY_SECONDS} &seconds",
                lambda: capturer.start(capturer.still(_CAPTURE_DELAY_SECONDS)), ("Shift+S",)),
        Command("monitor", "Capture this &monitor", lambda: capturer.start(capturer.still(whole_monitor=True)), ("M",)),
        None,
        Command("live", "Magnify a region &live", lambda: capturer.start(capturer.live()), ("L",), icon=True),
        Command("follow", f"Follow the &pointer{why_not}", capturer.toggle_following, ("Shift+L",),
                lambda: not why_not, lambda: capturer.session and capturer.session.following),
        Command("freeze", "&Freeze or resume", capturer.toggle_frozen, ("Space",),
                lambda: capturer.session or capturer.can_resume, lambda: capturer.can_resume, icon=True),
        Menu("Live re&gion", [*nudges("Move", "Alt", False), None, *nudges("Resize", "Alt+Shift", True)]),
        Menu("Live ra&te", [rate(cap) for cap in RATES]),
        None,
        Command("compact", "&Compact window" + (f", not on top{why_not}" if why_not else ", always on top"),
                window.toggle_compact, ("T",), checked=lambda: window.compact),
    ])


def _view(window: Window) -> Menu:
    state, navigator = window.state, window.state.navigator

    def has_image() -> bool:
        return state.source is not None

    def pan(key: str) -> Command:
        dx, dy = (_PAN_PIXELS * step for step in _DIRECTIONS[key])
        return Command(f"pan-{key.lower()}", f"Pan {key.lower()}", partial(navigator.pan_by, dx, dy, glide=True),
                       (key,), has_image, repeats=True, needs_canvas_focus=True)

    def theme(name: str) -> Command:
        return Command(f"theme-{name}", f"&{name.title()}", partial(window.theme.choose, name),
                       checked=lambda: window.theme.name == name)

    return Menu("&View", [
        Command("zoom-out", "Zoom &out", partial(navigator.zoom_by, 1 / ZOOM_STEP), ("-", "Ctrl+-"), has_image,
                icon=True, repeats=True),
        Command("zoom-in", "Zoom &in", partial(navigator.zoom_by, ZOOM_STEP), ("+", "=", "Ctrl++", "Ctrl+="), has_image,
                icon=True, repeats=True),
        Command("fit", "&Fit", navigator.fit, ("F", "Ctrl+0"), has_image, icon=True),
        Command("actual", "&100%", partial(navigator.set_zoom, 1), ("Ctrl+1",), has_image, icon=True),
        Menu("&Pan", [pan(key) for key in _DIRECTIONS]),
        None,
        _switch(window, "pixel_grid", "Pixel &grid from x8", ("G",)),
        _switch(window, "overview", "Overview &map", ("O",)),
        Menu("&Theme", [theme(name) for name in THEMES]),
        Command("full-screen", "Full &screen", window.toggle_full_screen, ("F11",), checked=window.isFullScreen),
    ])


def _compare(window: Window) -> Menu:
    state, comparer, start = window.state, window.comparer, window.compare

    def method(key: int, name: str) -> Command:
        return Command(name, methods.title_of(name), partial(state.choose, method=name), (str(key),),
                       checked=lambda: state.choices.method == name, worded=name in methods.COMPARED)

    def hold(name: str, text: str, key: str, layer: Layer, enabled: Callable[[], object]) -> Command:
        return Command(name, text, partial(window.holder.hold, layer), (key,), enabled)

    def slide(name: str, key: str, step: float) -> Command:
        return Command(f"wipe-{name}", f"Move the wipe {name}",
                       lambda: state.choose(wipe_share=min(max(state.choices.wipe_share + step, 0), 1)), (key,),
                       lambda: state.choices.wipe, repeats=True)

    def is_still() -> bool:
        return state.source is not None and not state.source.plane

    def has_reference() -> bool:
        return state.reference is not None

    return Menu("C&ompare", [
        *(method(key, name) for key, name in enumerate([*methods.COMPARED, "itsrn-best", "itsrn-fast"], 1)),
        hold("raw", "Ra&w pixels, while held", "N", RAW, lambda: state.source),
        hold("truth", "Reference, while &held", "R", REFERENCE, has_reference),
        None,
        _switch(window, "wipe", "Wipe &between two methods", ("W",), lambda: state.source, icon=True),
        slide("left", "[", -0.025),
        slide("right", "]", 0.025),
        _switch(window, "errors", "&Difference from the reference", ("D",), has_reference, icon=True),
        Command("panel", "Side &panel", window.toggle_panel, ("P",), checked=lambda: window.panel_open, icon=True),
        None,
        Command("reference", "Open a &reference…", lambda: start(comparer.load_reference()), ("Ctrl+R",), is_still),
        Command("reduce", "&Use this image as the reference…", lambda: start(comparer.use_as_reference()), ("Ctrl+U",),
                is_still),
        Command("reference-scale", "Set the reference's &scale…", lambda: start(comparer.override_scale()), (),
                has_reference),
        Command("reference-clear", "Remo&ve the reference", partial(state.set_reference, None), (), has_reference),
        None,
        Command("add-method", "&Add a method…", lambda: start(comparer.add_method()), (), lambda: state.source),
        Command("figure", "Save a &figure…", window.exporter.save_figure, (), has_reference),
    ])
# fmt: on


def _switch(
    window: Window,
    choice: str,
    text: str,
    keys: tuple[str, ...],
    enabled: Callable[[], object] = lambda: True,
    icon: bool = False,
) -> Command:
    """Turns one of the state's `Choices` on and off."""

    def is_on() -> bool:
        return bool(getattr(window.state.choices, choice))

    return Command(choice, text, lambda: window.state.choose(**{choice: not is_on()}), keys, enabled, is_on, icon)
