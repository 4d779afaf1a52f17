"""Image files as people really have them, read as upright 8-bit sRGB arrays."""

import contextlib
import io
import struct
import warnings
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageFile, UnidentifiedImageError

from engine.errors import CrispZoomError

Pixels = NDArray[np.uint8]
"""Height x width x 3, or x 4 with straight (not premultiplied) alpha."""

MAX_PIXELS = 175_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "GIF", "TIFF")
SUFFIXES = (".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff")

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DECODING_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError, IndexError, TypeError, struct.error)


def read_image(path: Path) -> Pixels:
    """The first frame of a file, whatever its name says it is. The array is read-only."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise CrispZoomError(f"{path}: {'is a folder' if path.is_dir() else error.strerror}") from error
    with file:
        if not file.peek(1):
            raise CrispZoomError(f"{path}: the file is empty")
        return decode_image(file, str(path))


def decode_image(file: IO[bytes], name: str) -> Pixels:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=FORMATS) as image:
            check_size(*image.size, name)
            return _as_array(_upright(_srgb(_eight_bit(image), image.info.get("icc_profile")), image))
    except UnidentifiedImageError as error:
        raise CrispZoomError(f"{name}: not a readable PNG, JPEG, WebP, AVIF, BMP, GIF or TIFF image") from error
    except Image.DecompressionBombError as error:
        raise CrispZoomError(f"{name}: larger than the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except MemoryError as error:
        raise CrispZoomError(f"{name}: not enough memory to open it") from error
    except _DECODING_ERRORS as error:
        raise CrispZoomError(f"{name}: the image is truncated or damaged ({error})") from error


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_PIXELS:
        raise CrispZoomError(f"{name}: {width}x{height} is larger than the limit of {MAX_PIXELS // 10**6} megapixels")


def images_in(folder: Path, recursive: bool = False) -> list[Path]:
    """By suffix, without hidden files such as the `._name.png` that macOS leaves on other disks."""
    try:
        paths = sorted(folder.rglob("*") if recursive else folder.iterdir())
    except OSError as error:
        raise CrispZoomError(f"{folder}: {error.strerror}") from error
    return [path for path in paths if path.suffix.lower() in SUFFIXES and path.name[0] != "." and not path.is_dir()]


def flatten(pixels: Pixels, background: int = 255) -> Pixels:
    """RGB, as seen over a grey level."""
    if pixels.shape[2] == 3:
        return pixels
    image = Image.fromarray(pixels)
    flat = Image.new("RGB", image.size, (background,) * 3)
    flat.paste(image, mask=image)
    return np.asarray(flat)


def frozen(pixels: Pixels) -> Pixels:
    """Mark an array that nobody will write to again, so that it can be shared instead of copied."""
    pixels.flags.writeable = False
    return pixels


def _eight_bit(image: ImageFile.ImageFile) -> Image.Image:
    """Loaded, with any transparent colour turned into alpha. Pillow's own conversion clips deep grey to white."""
    stored_as = image.tile[0].args if image.format == "PNG" else None
    image.load()
    key: Any = image.info.get("transparency")
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        grey = Image.fromarray(_deep_levels(values, image))
        if key is not None:
            grey.putalpha(Image.fromarray(values != key))
        return grey
    # Pillow rescales the pixels of these PNGs to 8 bits, but not the colour that they call transparent.
    if key is not None and stored_as in ("L;2", "L;4"):
        image.info["transparency"] = key * (85 if stored_as == "L;2" else 17)
    elif key is not None and stored_as == "RGB;16B":
        image.info["transparency"] = tuple(value >> 8 for value in key)
    if image.mode in ("CMYK", "LAB"):
        return image
    mode = ("L" if image.mode in ("1", "L", "LA", "La") else "RGB") + ("A" if image.has_transparency_data else "")
    return image if image.mode == mode else image.convert(mode)


def _deep_levels(values: NDArray[Any], image: Image.Image) -> Pixels:
    bits = np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 16)) if image.format == "TIFF" else 16
    if values.dtype.kind == "f":
        white = 1 if np.nanmax(values) <= 1.5 else 255
    else:
        white = 65535 if bits > 16 and values.max() <= 65535 else 2 ** min(int(bits), 31) - 1
    levels = np.nan_to_num(np.multiply(values, 255 / white, dtype=np.float32), copy=False)
    return levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8)


def _srgb(image: Image.Image, icc_profile: bytes | None) -> Image.Image:
    """RGB, or RGBA if any pixel is not opaque. A profile that is broken, or is for another colour space, is ignored."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    colour = image.convert(image.mode[:-1]) if alpha else image
    if icc_profile:
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.PERCEPTUAL
            colour = ImageCms.profileToProfile(colour, io.BytesIO(icc_profile), srgb, intent, "RGB") or colour
    if colour.mode != "RGB":
        colour = colour.convert("RGB")
    if alpha and alpha.getextrema() != (255, 255):
        colour.putalpha(alpha)
    return colour


def _upright(image: Image.Image, original: Image.Image) -> Image.Image:
    """Broken EXIF counts as none."""
    with contextlib.suppress(*_DECODING_ERRORS):
        if (turn := _UPRIGHT.get(original.getexif().get(ExifTags.Base.Orientation, 1))) is not None:
            return image.transpose(turn)
    return image


def _as_array(image: Image.Image) -> Pixels:
    """In strips, since `np.asarray` would hold the pixels twice more."""
    pixels = np.empty((image.height, image.width, len(image.mode)), np.uint8)
    strip = max(1, 2**20 // image.width)
    for top in range(0, image.height, strip):
        pixels[top : top + strip] = np.asarray(image.crop((0, top, image.width, min(top + strip, image.height))))
    return frozen(pixels)
