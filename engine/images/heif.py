"""AVIF and HEIC share a container. Pillow decodes the first; pi-heif decodes the second and describes both."""

import contextlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from engine.images.colour import SRGB_TRANSFER, VIDEO_TRANSFERS, ColourSpace, from_code_points
from engine.images.decoder import DECODING_ERRORS, Decoder


class HeifDecoder(Decoder):
    def _open(self) -> Image.Image:
        with contextlib.suppress(UnidentifiedImageError):
            return Image.open(self._file, formats=("AVIF",))
        import pi_heif  # Here, so that a bare training server can do without it.

        self._file.seek(0)
        self.frame_word = "image"
        return pi_heif.HeifImageFile(self._file)

    def colour_space(self) -> ColourSpace | None:
        if self.image.info.get("icc_profile"):
            return super().colour_space()
        with contextlib.suppress(*DECODING_ERRORS):
            nclx = self._container().info["nclx_profile"]
            transfer = nclx["transfer_characteristics"]
            # Encoders put video's curve on stills that are sRGB, and browsers show them as sRGB.
            return from_code_points(nclx["color_primaries"], SRGB_TRANSFER if transfer in VIDEO_TRANSFERS else transfer)
        return None

    def deep_samples(self) -> NDArray[np.uint16] | None:
        if (bits := self.image.info.get("bit_depth", 8)) <= 8 or self.image.mode not in ("RGB", "RGBA"):
            return None
        container = self._container()  # The array borrows its memory, but does not keep it alive.
        samples = np.asarray(container)[..., :3]
        return samples | samples >> bits  # pi-heif leaves the lowest bits zero, which would dim the image.

    def _container(self) -> Any:
        import pi_heif

        return pi_heif.open_heif(self._file, convert_hdr_to_8bit=False)
