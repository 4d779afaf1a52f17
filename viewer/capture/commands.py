"""The entries of the Capture menu."""

from collections.abc import Iterator
from functools import partial

from viewer.capture.capturer import RATES, Capturer
from viewer.ui.commands import ARROW_KEYS, Command, Commands, Menu, Section

_DELAY_SECONDS = 3
_NUDGE_PIXELS = 8


def capture_commands(capturer: Capturer) -> Commands:
    return {Section.STILL_CAPTURE: _still_commands(capturer), Section.LIVE_CAPTURE: _live_commands(capturer)}


def _still_commands(capturer: Capturer) -> list[Command]:
    def capture(delay: float = 0, whole_monitor: bool = False) -> None:
        capturer.start(capturer.still(delay, whole_monitor))

    delayed = f"Capture a region in {_DELAY_SECONDS} &seconds"
    return [
        Command("capture", "Capture a &region", capture, ("S",), toolbar="icon"),
        Command("delayed", delayed, partial(capture, _DELAY_SECONDS), ("Shift+S",)),
        Command("monitor", "Capture this &monitor", partial(capture, whole_monitor=True), ("M",)),
    ]


def _live_commands(capturer: Capturer) -> list[Command | Menu]:
    why_not = f" ({capturer.desktop.limitation})" if capturer.desktop.limitation else ""

    def nudges(verb: str, modifiers: str, resize: bool) -> Iterator[Command]:
        for key, (dx, dy) in ARROW_KEYS.items():
            yield Command(
                f"{verb.lower()}-{key.lower()}",
                f"{verb} the region: {key.lower()}",
                partial(capturer.nudge, _NUDGE_PIXELS * dx, _NUDGE_PIXELS * dy, resize),
                (f"{modifiers}+{key}",),
                enabled=lambda: capturer.session and not capturer.session.following,
                repeats=True,
            )

    def rate(cap: int) -> Command:
        text = f"At most {cap} frames a second"
        return Command(f"rate-{cap}", text, partial(capturer.set_rate, cap), checked=lambda: capturer.rate == cap)

    return [
        Command("live", "Magnify a region &live", lambda: capturer.start(capturer.live()), ("L",), toolbar="icon"),
        Command(
            "follow",
            f"Follow the &pointer{why_not}",
            capturer.toggle_following,
            ("Shift+L",),
            enabled=lambda: not why_not,
            checked=lambda: capturer.session and capturer.session.following,
        ),
        Command(
            "freeze",
            "&Freeze or resume",
            capturer.toggle_frozen,
            ("Space",),
            enabled=lambda: capturer.session or capturer.can_resume,
            checked=lambda: capturer.can_resume,
            toolbar="icon",
        ),
        Menu("Live re&gion", [*nudges("Move", "Alt", False), None, *nudges("Resize", "Ctrl+Shift", True)]),
        Menu("Live ra&te", [rate(cap) for cap in RATES]),
    ]
