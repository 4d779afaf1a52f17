"""Lists the image formats that CrispZoom opens, and those that it knows well enough to refuse by name."""

import re
from typing import NamedTuple

SIGNATURE_LENGTH = 512


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    signature: bytes | None = None
    """This regular expression matches the first bytes of such a file, if they tell the format."""


PNG = Format("PNG", (".png", ".apng"), rb"\x89PNG")
AVIF = Format("AVIF", (".avif",), rb"....ftypavi[fs]")
HEIC = Format("HEIC", (".heic", ".heif", ".hif"), rb"....ftyp(he[iv][cxms]|m[is]f1)")
TIFF = Format("TIFF", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]")
SUPPORTED = (
    PNG,
    Format("JPEG", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff"),
    Format("WebP", (".webp",), rb"RIFF....WEBP"),
    AVIF,
    HEIC,
    Format("BMP", (".bmp",), rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    Format("GIF", (".gif",), rb"GIF8[79]a"),
    Format("ICO", (".ico",), rb"\0\0\x01\0[^\0]\0"),
    TIFF,
)
UNSUPPORTED = (
    Format("JPEG XL", (".jxl",), rb"\xff\x0a|\0\0\0\x0cJXL "),
    Format("JPEG XR", (".jxr", ".wdp", ".hdp"), rb"II\xbc"),
    Format("JPEG 2000", (".jp2", ".j2k", ".jpf", ".jpx"), rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51"),
    Format("SVG", (".svg", ".svgz"), rb"(\xef\xbb\xbf)?\s*(<\?xml.*)?<svg"),
    Format("Photoshop", (".psd", ".psb"), rb"8BPS"),
    Format("GIMP", (".xcf",), rb"gimp xcf"),
    Format("OpenEXR", (".exr",), rb"\x76\x2f\x31\x01"),
    Format("Radiance HDR", (".hdr",), rb"#\?(RADIANCE|RGBE)"),
    Format("Netpbm", (".pbm", ".pgm", ".ppm", ".pnm", ".pam", ".pfm"), rb"P[1-7Ff]\s+(#|\d|WIDTH)"),
    Format("QOI", (".qoi",), rb"qoif"),
    Format("DDS", (".dds",), rb"DDS \x7c"),
    Format("ICNS", (".icns",), rb"icns"),
    Format("TGA", (".tga",)),
    Format("PCX", (".pcx",)),
    Format("XWD", (".xwd",)),
    Format("XPM", (".xpm",), rb"/\* XPM"),
    Format("Windows metafile", (".emf", ".wmf")),
    Format("camera raw", (".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".raf", ".rw2")),
)
_PDF = Format("PDF", (".pdf",), rb"%PDF-")
"""A document in a folder is no image that anybody misses, but one that is opened on purpose gets its name."""

SUFFIXES = tuple(suffix for image_format in SUPPORTED for suffix in image_format.suffixes)
"""Files with these suffixes open."""
UNSUPPORTED_SUFFIXES = tuple(suffix for image_format in UNSUPPORTED for suffix in image_format.suffixes)


def format_of(start: bytes) -> Format | None:
    """Tell an image's format from its first `SIGNATURE_LENGTH` bytes."""
    return next((known for known in SUPPORTED + UNSUPPORTED if _matches(known, start)), None)


def why_unreadable(start: bytes, name: str) -> str:
    """Explain why no decoder took a file that begins with `start`."""
    known = _PDF if _matches(_PDF, start) else format_of(start)
    known = known or next((other for other in UNSUPPORTED if name.lower().endswith(other.suffixes)), None)
    if known is None:
        *others, last = (supported.name for supported in SUPPORTED)
        return f"not a readable {', '.join(others)} or {last} image"
    if known is TIFF:
        return "the TIFF is damaged, or has samples that are not supported, such as floating-point colour"
    if known in SUPPORTED:
        return f"the {known.name} image is truncated or damaged"
    return f"{known.name} files are not supported; convert it to PNG"


def _matches(image_format: Format, start: bytes) -> bool:
    return bool(image_format.signature and re.match(image_format.signature, start, re.DOTALL))
