"""What Qt does not offer under X11: which windows lie in front of one of ours, and reserving an edge of the screen."""

import ctypes
import struct
from collections.abc import Collection, Sequence
from ctypes import c_char_p, c_uint32, c_void_p

from engine.geometry import Rect

_CARDINAL = 6
_VIEWABLE = 2
_INPUT_OUTPUT = 1


class X11:
    """A connection of its own to the X server. Windows are X's numbers, and rectangles are in the desktop's pixels.

    It uses XCB, where a window that has just vanished is a missing reply. Xlib would end the process.
    """

    def __init__(self) -> None:
        self._xcb, self._free = ctypes.CDLL("libxcb.so.1"), ctypes.CDLL(None).free
        self._xcb.xcb_connect.restype = c_void_p
        self._connection = c_void_p(self._xcb.xcb_connect(None, None))
        self._shadow = self._atom("_GTK_FRAME_EXTENTS")

    def close(self) -> None:
        self._ask("get_input_focus")  # Any reply shows that the server has dealt with what went before.
        self._xcb.xcb_disconnect(self._connection)

    def in_front_of(self, window: int, ours: Collection[int]) -> list[Rect] | None:
        """List the other programs' windows that are stacked above `window`, or return None if it is not on screen."""
        root, frame = self._frame_of(window)
        if not (self._is_visible(frame) and (tree := self._ask("query_tree", root))):
            return None
        stack = struct.unpack_from(f"{struct.unpack_from('H', tree, 16)[0]}I", tree, 32)
        above = (
            [other for other in stack[stack.index(frame) + 1 :] if self._is_visible(other)] if frame in stack else []
        )
        our_frames = {self._frame_of(own)[1] for own in ours} if above else set()
        return [rect for other in above if other not in our_frames and (rect := self._opaque_rect(other))]

    def reserve(self, window: int, strip: Rect, at_top: bool) -> None:
        """Ask the window manager to keep other windows out of `strip`, for as long as `window` is shown."""
        if at_top:
            strut = [0, 0, strip.bottom, 0, 0, 0, 0, 0, strip.left, strip.right - 1, 0, 0]
        else:
            desktop = self._rect(self._frame_of(window)[0]) or strip
            strut = [0, 0, 0, desktop.bottom - strip.top, 0, 0, 0, 0, 0, 0, strip.left, strip.right - 1]
        self._set_numbers(window, "_NET_WM_STRUT_PARTIAL", strut)
        self._set_numbers(window, "_NET_WM_STRUT", strut[:4])
        self._set_numbers(window, "_NET_WM_DESKTOP", [0xFFFFFFFF])  # This means every workspace.

    def release(self, window: int) -> None:
        for name in ("_NET_WM_STRUT_PARTIAL", "_NET_WM_STRUT", "_NET_WM_DESKTOP"):
            self._xcb.xcb_delete_property(self._connection, window, self._atom(name))

    def _frame_of(self, window: int) -> tuple[int, int]:
        """Return the root, and that child of it which holds `window`."""
        while tree := self._ask("query_tree", window):
            root, parent = struct.unpack_from("II", tree, 8)
            if parent in (root, 0):
                return root, window
            window = parent
        return 0, 0

    def _is_visible(self, window: int) -> bool:
        reply = self._ask("get_window_attributes", window)
        return bool(reply and struct.unpack_from("H", reply, 12)[0] == _INPUT_OUTPUT and reply[26] == _VIEWABLE)

    def _rect(self, window: int) -> Rect | None:
        if not (reply := self._ask("get_geometry", window)):
            return None
        left, top, width, height, border = struct.unpack_from("hhHHH", reply, 12)
        return Rect.of_size(width + 2 * border, height + 2 * border, left, top)

    def _opaque_rect(self, window: int) -> Rect | None:
        """Return a window's rectangle without the shadow that it draws itself, through which ours would show."""
        rect, reply = self._rect(window), self._ask("get_property", 0, window, self._shadow, _CARDINAL, 0, 4)
        if not (rect and reply and len(reply) == 48):
            return rect
        left, right, top, bottom = struct.unpack_from("4I", reply, 32)
        return Rect(rect.left + left, rect.top + top, rect.right - right, rect.bottom - bottom)

    def _atom(self, name: str) -> int:
        reply = self._ask("intern_atom", 0, len(name), c_char_p(name.encode()))
        return int(struct.unpack_from("I", reply, 8)[0]) if reply else 0

    def _set_numbers(self, window: int, name: str, numbers: Sequence[int]) -> None:
        data = (c_uint32 * len(numbers))(*numbers)
        self._xcb.xcb_change_property(self._connection, 0, window, self._atom(name), _CARDINAL, 32, len(data), data)

    def _ask(self, request: str, *arguments: object) -> bytes | None:
        """Make a request, and return its reply as the protocol lays it out."""
        cookie = getattr(self._xcb, f"xcb_{request}")(self._connection, *arguments)
        (wait := getattr(self._xcb, f"xcb_{request}_reply")).restype = c_void_p
        error = c_void_p()
        address = wait(self._connection, cookie, ctypes.byref(error))
        reply = ctypes.string_at(address, 32 + 4 * c_uint32.from_address(address + 4).value) if address else None
        self._free(c_void_p(address))
        self._free(error)
        return reply
