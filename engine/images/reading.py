"""Reads a file: chooses its decoder, converts its colour, turns it upright, and puts any failure into words."""

import io
import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from PIL import Image, UnidentifiedImageError

from engine.errors import CrispZoomError, printable
from engine.images import formats
from engine.images.colour import SRGB, to_srgb
from engine.images.decoder import DECODING_ERRORS, Decoder, UnsupportedError
from engine.images.heif import HeifDecoder
from engine.images.metadata import Dpi, dpi_of, orientation_of, upright
from engine.images.pixels import MAX_PIXELS, Pixels, as_array, check_size, frozen
from engine.images.png import MAX_METADATA_BYTES, PngDecoder
from engine.images.profiles import apply_profile
from engine.images.tiff import TiffDecoder

_DECODERS: dict[formats.Format | None, type[Decoder]] = {
    formats.PNG: PngDecoder,
    formats.TIFF: TiffDecoder,
    formats.AVIF: HeifDecoder,
    formats.HEIC: HeifDecoder,
}


@dataclass(frozen=True, eq=False)
class DecodedImage:
    pixels: Pixels
    """The array is read-only, and has alpha only if some pixel is not opaque."""
    dpi: Dpi | None = None
    part: str = ""
    """This names the part of the file, such as "page 1 of 3". It is empty if the file holds nothing else."""

    def warn_if_partial(self, name: object) -> None:
        """Log that the rest of the file is left out. The commands print this log, and so does Python by default."""
        if self.part:
            logging.getLogger("crispzoom.images").warning("%s: only %s is used", printable(str(name)), self.part)


def read_image(path: Path) -> Pixels:
    """Return a file's pixels, whatever its name says it is, and warn if it has more pages or frames than the first."""
    image = decode_file(path)
    image.warn_if_partial(path)
    return image.pixels


def decode_file(path: Path) -> DecodedImage:
    try:
        file = path.open("rb")
    except OSError as error:
        raise CrispZoomError(f"{path}: {'is a folder' if path.is_dir() else error.strerror}") from error
    with file:
        return decode_image(file, str(path))


def decode_image(file: IO[bytes], name: str) -> DecodedImage:
    """Decode the first page or frame. Every failure is a `CrispZoomError` that begins with `name`."""
    try:
        file = file if file.seekable() else io.BytesIO(file.read())
        if not (start := file.read(formats.SIGNATURE_LENGTH)):
            raise CrispZoomError(f"{name}: the file is empty")
        with warnings.catch_warnings(action="ignore"):
            decoder = _DECODERS.get(formats.format_of(start), Decoder)(file)
            check_size(*decoder.image.size, name)
            return _decoded(decoder)
    except UnidentifiedImageError as error:
        raise CrispZoomError(f"{name}: {formats.why_unreadable(start, name)}") from error
    except UnsupportedError as error:
        raise CrispZoomError(f"{name}: {error}") from error
    except Image.DecompressionBombError as error:
        raise CrispZoomError(f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise CrispZoomError(f"{name}: not enough memory to open it") from error
    except DECODING_ERRORS as error:
        if "MAX_TEXT" in str(error):  # Pillow has no class for this.
            raise CrispZoomError(f"{name}: its metadata is past the limit of {MAX_METADATA_BYTES >> 20} MB") from error
        raise CrispZoomError(f"{name}: the image is truncated or damaged ({str(error).strip()})") from error


def _decoded(decoder: Decoder) -> DecodedImage:
    image = _in_srgb(decoder)
    orientation = orientation_of(decoder.image)
    pixels = frozen(as_array(upright(image, orientation)))
    dpi = dpi_of(decoder.image, max(orientation, decoder.applied_orientation))
    frames = decoder.frame_count()
    return DecodedImage(pixels, dpi, f"{decoder.frame_word} 1 of {frames}" if frames > 1 else "")


def _in_srgb(decoder: Decoder) -> Image.Image:
    """Return an RGB image, or RGBA if any pixel is not opaque."""
    image, space = decoder.decode(), decoder.colour_space()
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    colour = image.convert(image.mode[:-1]) if alpha else image
    if space is None and (profile := decoder.image.info.get("icc_profile")):
        colour = apply_profile(colour, profile)
    if colour.mode != "RGB":
        colour = colour.convert("RGB")
    if space is not None and space != SRGB:
        samples = decoder.deep_samples()
        colour = Image.fromarray(to_srgb(as_array(colour) if samples is None else samples, space))
    if alpha and alpha.getextrema() != (255, 255):
        colour.putalpha(alpha)
    return colour
