"""Adds what TIFF needs beyond Pillow, which decodes several of its layouts wrongly and without an error."""

import contextlib
import itertools
import threading

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from engine.images.decoder import DECODING_ERRORS, Decoder, UnsupportedError, grey_levels
from engine.images.metadata import orientation_of

_WHITE_IS_ZERO, _PLANAR, _SIGNED = 0, 2, 2
_PREVIEW_OR_MASK = 0b101
_NATIVE_LAYOUTS = {"F;32BF": "F;32NF", "I;16BS": "I;16NS", "I;32BS": "I;32NS"}
"""libtiff hands samples over in this machine's byte order, but Pillow would read these in the file's."""
_choosing_libtiff = threading.Lock()

# Pillow knows 16-bit white-is-zero in one byte order only.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.MM, _WHITE_IS_ZERO, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class TiffDecoder(Decoder):
    frame_word = "page"

    def _open(self) -> Image.Image:
        image = Image.open(self._file, formats=("TIFF",))
        self.applied_orientation = orientation_of(image)
        if image.getexif().get(Tag.PlanarConfiguration) == _PLANAR:
            if image.mode in ("LA", "La", "PA"):
                raise UnsupportedError("a planar TIFF of one channel and alpha is not supported; convert it to PNG")
            with _choosing_libtiff:  # Pillow's own decoder takes every plane for plain 8-bit samples.
                before, TiffImagePlugin.READ_LIBTIFF = TiffImagePlugin.READ_LIBTIFF, True
                try:
                    image = Image.open(self._file, formats=("TIFF",))
                finally:
                    TiffImagePlugin.READ_LIBTIFF = before
        if (tile := image.tile[0]).codec_name == "libtiff" and isinstance(tile.args, tuple):
            layout, *rest = tile.args
            image.tile = [tile._replace(args=(_NATIVE_LAYOUTS.get(layout, layout), *rest))]
        return image

    def decode(self) -> Image.Image:
        if not self.image.mode.startswith(("I", "F")):
            return super().decode()
        tags, values = self.image.getexif(), np.asarray(self.image)
        if values.dtype.kind == "f":
            white = 1 if np.nanmax(values) <= 1.5 else 255
        else:
            bits, signed = int(np.max(tags[Tag.BitsPerSample])), np.max(tags.get(Tag.SampleFormat, 1)) == _SIGNED
            values = values.view(np.uint32) if bits == 32 and not signed else values
            white = 65535 if bits > 16 and values.max() <= 65535 else 2 ** (bits - int(signed)) - 1
        levels = grey_levels(values, white)
        return Image.fromarray(255 - levels if tags.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO else levels)

    def frame_count(self) -> int:
        pages = 1
        with contextlib.suppress(*DECODING_ERRORS):
            for index in itertools.count(1):
                pages += 1  # Even a page that cannot be decoded counts.
                try:
                    self.image.seek(index)
                except EOFError:
                    return pages - 1
                pages -= bool(self.image.getexif().get(Tag.NewSubfileType, 0) & _PREVIEW_OR_MASK)
        return pages
