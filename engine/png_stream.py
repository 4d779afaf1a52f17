"""Writes a PNG band by band, and compresses the bands side by side on the pool's threads."""

import struct
import zlib
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from engine import pool
from engine.files import Spool
from engine.images import Dpi, Pixels, frozen
from engine.images.png import SIGNATURE, chunk
from engine.jit import kernel, subroutine

_LEVEL = 5
"""Higher levels take far longer and save little."""
_SLICE_BYTES = 2**21
_ZLIB_HEADER, _LAST_BLOCK, _ADLER_MODULUS = b"\x78\x5e", b"\x03\x00", 65521
_METRES_IN_INCH = 0.0254
_NONE, _SUB, _UP, _PAETH = 0, 1, 2, 4


class _Slice(NamedTuple):
    """Some lines, filtered and deflated by themselves, with the checksum and the length of the filtered bytes."""

    chunk: bytes
    adler: int
    length: int


class PngStream:
    """Give it the bands from top to bottom, and then finish it. A band must not change afterwards."""

    def __init__(self, file: Spool, width: int, height: int, channels: int, dpi: Dpi | None) -> None:
        self._file, self._adler, self._compressing = file, 1, list[Future[_Slice]]()
        self._last_line = np.zeros(width * channels, np.uint8)
        file.write(
            SIGNATURE + chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2 if channels == 3 else 6, 0, 0, 0))
        )
        if dpi:
            file.write(chunk(b"pHYs", struct.pack(">2IB", *(round(dots / _METRES_IN_INCH) for dots in dpi), 1)))
        file.write(chunk(b"IDAT", _ZLIB_HEADER))

    def add(self, band: Pixels) -> None:
        """Start compressing this band, once the one before it has been written."""
        self._write_compressed()
        lines = np.ascontiguousarray(band).reshape(len(band), -1)
        count = max(1, _SLICE_BYTES // lines.shape[1])
        for top in range(0, len(lines), count):
            part = lines[top : top + count]
            self._compressing.append(pool.POOL.submit(_compressed, self._last_line, part, band.shape[2]))
            self._last_line = part[-1]

    def finish(self) -> None:
        self._write_compressed()
        self._file.write(chunk(b"IDAT", _LAST_BLOCK + self._adler.to_bytes(4)) + chunk(b"IEND", b""))

    def _write_compressed(self) -> None:
        while self._compressing:
            part = self._compressing.pop(0).result()
            self._file.write(part.chunk)
            self._adler = _joined_adler(self._adler, part.adler, part.length)


def _compressed(above: Pixels, lines: Pixels, channels: int) -> _Slice:
    """Deflated blocks that end on a byte can be joined as they are."""
    filtered = np.empty((len(lines), 1 + lines.shape[1]), np.uint8)
    _filter(frozen(above.view()), frozen(lines.view()), channels, np.empty((5, lines.shape[1]), np.uint8), filtered)
    deflater = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    deflated = deflater.compress(filtered.data) + deflater.flush(zlib.Z_SYNC_FLUSH)
    return _Slice(chunk(b"IDAT", deflated), zlib.adler32(filtered.data), filtered.size)


def _joined_adler(first: int, second: int, second_length: int) -> int:
    (first_high, first_low), (second_high, second_low) = divmod(first, 2**16), divmod(second, 2**16)
    high = first_high + second_high + second_length * (first_low - 1)
    return high % _ADLER_MODULUS * 2**16 + (first_low + second_low - 1) % _ADLER_MODULUS


@kernel
def _filter(first_above: Pixels, lines: Pixels, channels: int, candidates: Pixels, target: Pixels) -> None:
    """Give each line the filter that leaves the smallest differences, as the PNG standard suggests."""
    for y in range(len(lines)):
        line, above = lines[y], lines[y - 1] if y else first_above
        none, sub, up, paeth = candidates[_NONE], candidates[_SUB], candidates[_UP], candidates[_PAETH]
        for at in range(len(line)):
            none[at], up[at] = line[at], line[at] - above[at]
        best, least = _UP, _size(up)
        if least:
            for at in range(channels):
                sub[at], paeth[at] = line[at], up[at]
            _subtract_neighbours(line[channels:], line, above[channels:], above, sub[channels:], paeth[channels:])
            for kind in (_NONE, _SUB, _PAETH):
                size = _size(candidates[kind])
                if size < least:
                    best, least = kind, size
        target[y, 0] = best
        chosen, written = candidates[best], target[y][1:]
        for at in range(len(line)):
            written[at] = chosen[at]


@subroutine
def _subtract_neighbours(own: Pixels, lefts: Pixels, ups: Pixels, corners: Pixels, sub: Pixels, paeth: Pixels) -> None:
    for at in range(len(own)):
        left, up, corner = np.int16(lefts[at]), np.int16(ups[at]), np.int16(corners[at])
        across, down = np.int16(left - corner), np.int16(up - corner)
        from_left, from_up, from_corner = abs(down), abs(across), abs(np.int16(across + down))
        nearer = up if from_up <= from_corner else corner
        sub[at], paeth[at] = own[at] - left, own[at] - (left if from_left <= min(from_up, from_corner) else nearer)


@subroutine
def _size(differences: Pixels) -> int:
    total = np.uint32(0)
    for at in range(len(differences)):
        total = np.uint32(total + min(differences[at], np.uint8(-differences[at])))
    return int(total)
