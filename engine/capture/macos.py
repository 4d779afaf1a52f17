"""What capturing needs from CoreGraphics and AppKit, beyond what mss does."""

import ctypes
from ctypes import POINTER, byref, c_bool, c_double, c_long, c_uint32, c_void_p

from engine.errors import CrispZoomError

_LIBRARY = "/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics"


class _Point(ctypes.Structure):
    _fields_ = (("x", c_double), ("y", c_double))


def check_permission() -> None:
    """Ask for the Screen Recording permission. Without it, macOS would silently show an empty desktop."""
    graphics = ctypes.CDLL(_LIBRARY)
    graphics.CGPreflightScreenCaptureAccess.restype = c_bool
    if not graphics.CGPreflightScreenCaptureAccess():
        graphics.CGRequestScreenCaptureAccess()
        raise CrispZoomError("allow Screen Recording in System Settings, under Privacy & Security, and start again")


def display_profile(x: float, y: float) -> bytes | None:
    """Return the ICC profile of the display at a point of the desktop, which is the colour space of its grabs."""
    graphics = ctypes.CDLL(_LIBRARY)
    for name, result, arguments in [
        ("CGGetDisplaysWithPoint", c_uint32, [_Point, c_uint32, POINTER(c_uint32), POINTER(c_uint32)]),
        ("CGDisplayCopyColorSpace", c_void_p, [c_uint32]),
        ("CGColorSpaceCopyICCData", c_void_p, [c_void_p]),
        ("CFDataGetBytePtr", c_void_p, [c_void_p]),
        ("CFDataGetLength", c_long, [c_void_p]),
        ("CFRelease", None, [c_void_p]),
    ]:
        function = getattr(graphics, name)
        function.restype, function.argtypes = result, arguments

    display, count = c_uint32(), c_uint32()
    graphics.CGGetDisplaysWithPoint(_Point(x, y), 1, byref(display), byref(count))
    if not (count.value and (space := graphics.CGDisplayCopyColorSpace(display))):
        return None
    data = graphics.CGColorSpaceCopyICCData(space)
    graphics.CFRelease(space)
    if not data:
        return None
    profile = ctypes.string_at(graphics.CFDataGetBytePtr(data), graphics.CFDataGetLength(data))
    graphics.CFRelease(data)
    return profile


def exclude_from_capture(view: int, excluded: bool) -> bool:
    """Set the `sharingType` of an `NSView`'s window, which mss's grabs honour. Return whether it has a window."""
    runtime = ctypes.CDLL("/usr/lib/libobjc.A.dylib")
    selector = ctypes.CFUNCTYPE(c_void_p, ctypes.c_char_p)(("sel_registerName", runtime))
    get = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_void_p)(("objc_msgSend", runtime))
    put = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, ctypes.c_ulong)(("objc_msgSend", runtime))
    if window := get(view, selector(b"window")):
        put(window, selector(b"setSharingType:"), 0 if excluded else 1)
    return bool(window)
