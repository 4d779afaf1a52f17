"""Applies ICC profiles, and recognises those that stand for HDR."""

import contextlib
import io
import struct

from PIL import Image, ImageCms

from engine.images.colour import HDR_TRANSFERS, ColourSpace, from_code_points

_TAG_TABLE = 128


def apply_profile(image: Image.Image, profile: bytes) -> Image.Image:
    """Convert an image without alpha to sRGB. A profile that is broken, or is for other channels, is ignored."""
    with contextlib.suppress(ImageCms.PyCMSError):
        srgb, intent = ImageCms.createProfile("sRGB"), ImageCms.Intent.PERCEPTUAL
        return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, intent, "RGB") or image
    return image


def hdr_space(profile: bytes) -> ColourSpace | None:
    """Return the HDR colour space that a profile's `cicp` tag names. The rest of such a profile is only a stand-in."""
    with contextlib.suppress(struct.error, TypeError):
        (count,) = struct.unpack_from(">I", profile, _TAG_TABLE)
        for index in range(count):
            tag, offset = struct.unpack_from(">4sI", profile, _TAG_TABLE + 4 + 12 * index)
            if tag == b"cicp":
                primaries, transfer = struct.unpack_from("8xBB", profile, offset)
                return from_code_points(primaries, transfer) if transfer in HDR_TRANSFERS else None
    return None
