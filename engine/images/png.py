"""Adds what PNG needs beyond Pillow: colour chunks, 16-bit colour, large metadata and Apple's variant."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from engine.images.colour import SRGB, SRGB_CHROMATICITIES, ColourSpace, from_code_points, is_gamut, power
from engine.images.decoder import Decoder, grey_levels
from engine.images.pixels import as_array

MAX_METADATA_BYTES = 256 * 2**20
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY = MAX_METADATA_BYTES  # Editors write more than 1 MB.

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_LOW_BYTES = {"RGB;16B": ("RGB;16L", slice(3)), "RGBA;16B": ("RGBA;16L", slice(3)), "LA;16B": ("RGBA", slice(1, 2))}
"""Pillow keeps the high byte of each sample. Read in these layouts instead, these channels hold the low bytes."""


class PngDecoder(Decoder):
    def _open(self) -> Image.Image:
        image = Image.open(self._file, formats=("PNG",))
        self._layout = str(image.tile[0].args)
        self._cicp, self._transparent, self._is_apples = b"", b"", False
        for kind, length in _chunks(self._file):
            if kind == b"IDAT":
                break
            self._is_apples |= kind == b"CgBI"
            if kind == b"cICP":
                self._cicp = self._file.read(length)
            elif kind == b"tRNS":
                self._transparent = self._file.read(length)
        return image

    def decode(self) -> Image.Image:
        if self._is_apples:
            return self._decode_apples()
        image = self.image
        image.load()
        key: Any = image.info.get("transparency")
        if image.mode.startswith("I"):
            values = np.asarray(image)
            grey = Image.fromarray(grey_levels(values, 65535))
            if key is not None:
                grey.putalpha(Image.fromarray(values != key))
            return grey
        # Pillow rescales these PNGs' pixels to 8 bits, but not every release rescales the colour that is transparent.
        stored = [int.from_bytes(self._transparent[at : at + 2]) for at in (0, 2, 4)]
        if key is not None and self._layout in ("L;2", "L;4"):
            image.info["transparency"] = stored[0] * (85 if self._layout == "L;2" else 17)
        elif key is not None and self._layout == "RGB;16B":
            image.info["transparency"] = tuple(value >> 8 for value in stored)
        return super().decode()

    def colour_space(self) -> ColourSpace | None:
        """Follow the standard's order: `cICP`, `iCCP`, `sRGB`, and then `gAMA` with `cHRM`."""
        cicp, info = self._cicp, self.image.info
        if len(cicp) == 4 and (space := from_code_points(cicp[0], cicp[1], full_range=bool(cicp[3]))):
            return space
        if info.get("icc_profile"):
            return super().colour_space()
        if "srgb" in info or not 0.01 <= (gamma := info.get("gamma", 0)) <= 100:
            return SRGB
        chromaticities = info.get("chromaticity", ())
        if is_gamut(chromaticities) and not np.allclose(chromaticities, SRGB_CHROMATICITIES, atol=0.002):
            return ColourSpace(chromaticities, power(1 / gamma))
        # Many programs write a gamma of about 1 / 2.2 and mean sRGB.
        return SRGB if abs(gamma * 2.2 - 1) < 0.05 else ColourSpace(transfer=power(1 / gamma))

    def deep_samples(self) -> NDArray[np.uint16] | None:
        if self.image.mode.startswith("I"):
            samples = np.asarray(self.image, np.uint16)[..., None]
        elif self._layout in _LOW_BYTES:
            layout, channels = _LOW_BYTES[self._layout]
            again = Image.open(self._file, formats=("PNG",))
            again.tile = [tile._replace(args=layout) for tile in again.tile]
            samples = as_array(self.image)[..., :3].astype(np.uint16)
            samples <<= 8
            samples |= as_array(again)[..., channels]
        else:
            return None
        return np.broadcast_to(samples, (*samples.shape[:2], 3))

    def _decode_apples(self) -> Image.Image:
        """Decode CgBI, the PNG of iOS apps. It has no zlib header, blue before red, and premultiplied alpha."""
        chunks = [(kind, self._file.read(length)) for kind, length in _chunks(self._file) if kind in (b"IHDR", b"IDAT")]
        deflated = b"".join(data for kind, data in chunks if kind == b"IDAT")
        most = (4 * self.image.width + 8) * self.image.height
        try:
            lines = zlib.decompressobj(-zlib.MAX_WBITS).decompress(deflated, most)
        except zlib.error as error:
            raise ValueError(error) from error
        plain = SIGNATURE + chunk(*chunks[0]) + chunk(b"IDAT", zlib.compress(lines, 0)) + chunk(b"IEND", b"")
        image = Image.open(io.BytesIO(plain), formats=("PNG",))
        return Image.frombytes(image.mode, image.size, image.tobytes(), "raw", "BGR" if image.mode == "RGB" else "BGRa")


def _chunks(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Yield each chunk's kind and length, with `file` at the start of its data."""
    position = file.seek(len(SIGNATURE))
    while len(header := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", header)
        yield kind, length
        position = file.seek(position + length + 12)


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
