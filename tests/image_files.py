"""Kinds of image file that Pillow does not write."""

import io
import struct
import zlib

import numpy as np

from engine.images import decode_image


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, colour_type, lines, chunks=b"", apples=False):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0))
    data = zlib.compress(b"".join(b"\0" + line for line in lines), wbits=-15 if apples else 15)
    first = chunk(b"CgBI", b"\x50\0\x20\x06") if apples else b""
    return b"\x89PNG\r\n\x1a\n" + first + header + chunks + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def deep_png(values, chunks):
    """A 16-bit PNG of one to four channels, from values between 0 and 1."""
    height, width, channels = values.shape
    lines = [line.tobytes() for line in np.round(values * 65535).astype(">u2")]
    return png(width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], lines, chunks)


def bmp_with_zero_alpha(pixels):
    """A version 5 bitmap, as Windows programs put it on the clipboard."""
    height, width, _ = pixels.shape
    data = np.dstack([pixels[::-1, :, ::-1], np.zeros((height, width), np.uint8)]).tobytes()
    masks = (0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    header = struct.pack("<IiiHHII16x4I4s", 124, width, height, 1, 32, 3, len(data), *masks, b"BGRs").ljust(124, b"\0")
    return b"BM" + struct.pack("<I4xI", 138 + len(data), 138) + header + data


def encoded(image, format_name, **options):
    image.save(file := io.BytesIO(), format_name, **options)
    return file.getvalue()


def decoded(data):
    return decode_image(io.BytesIO(data), "image")
