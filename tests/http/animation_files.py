"""Builds animations patch by patch, with every kind of disposal and blending."""

import io
import struct
from dataclasses import dataclass

import numpy as np
from client import png_chunks, write_png
from image_files import gif_file, png_file, riff_chunk, saved
from PIL import Image, ImageSequence

KEEP, CLEAR, RESTORE = range(3)
TRANSPARENT = 127  # A GIF's index.


@dataclass
class Patch:
    pixels: np.ndarray  # Indices, for a GIF.
    x: int = 0
    y: int = 0
    delay_ms: int = 50
    disposal: int = KEEP
    blends: bool = True


def gif_animation(patches, size, palette, repeats=None):
    data = b"GIF89a" + struct.pack("<HHB2x", *size, 0x86) + palette.tobytes()
    if repeats is not None:
        data += b"!\xff\x0bNETSCAPE2.0\3\1" + struct.pack("<Hx", repeats)
    for patch in patches:
        flags = (patch.disposal + 1) << 2 | bool((patch.pixels == TRANSPARENT).any())
        data += b"!\xf9\4" + struct.pack("<BHBx", flags, patch.delay_ms // 10, TRANSPARENT)
        data += gif_file(patch.pixels, None, screen=size, corner=(patch.x, patch.y))[13:-1]
    return data + b";"


def apng(patches, plays=0, hidden=None):
    """The canvas is the size of the first patch, or of `hidden`, which is no frame."""
    header, *default, end = png_chunks(write_png(patches[0].pixels if hidden is None else hidden))
    chunks = [header, (b"acTL", struct.pack(">II", len(patches), plays))]
    chunks += [] if hidden is None else default
    sequence = iter(range(2**31))
    for patch in patches:
        height, width, _ = patch.pixels.shape
        place = (width, height, patch.x, patch.y)
        manner = (patch.delay_ms, 1000, patch.disposal, patch.blends)
        chunks.append((b"fcTL", struct.pack(">5I2H2B", next(sequence), *place, *manner)))
        if patch is patches[0] and hidden is None:
            chunks += default
            continue
        stream = png_chunks(write_png(patch.pixels))[1][1]
        for part in (stream[:9], stream[9:]):
            chunks.append((b"fdAT", struct.pack(">I", next(sequence)) + part))
    return png_file([*chunks, end])


def animated_webp(patches, size, plays=0):
    def pack24(*numbers):
        return b"".join(number.to_bytes(3, "little") for number in numbers)

    data = riff_chunk(b"VP8X", b"\x12\0\0\0" + pack24(size[0] - 1, size[1] - 1))
    data += riff_chunk(b"ANIM", struct.pack("<4xH", plays))
    for patch in patches:
        height, width, _ = patch.pixels.shape
        head = pack24(patch.x // 2, patch.y // 2, width - 1, height - 1, patch.delay_ms)
        head += bytes([(patch.disposal == CLEAR) | (not patch.blends) << 1])
        data += riff_chunk(b"ANMF", head + saved(patch.pixels, "WEBP", lossless=True)[12:])
    return riff_chunk(b"RIFF", b"WEBP" + data)


def frames_of(data, mode="RGB"):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return np.array([np.asarray(frame.convert(mode)) for frame in frames])


def timing_of(data):
    """Each frame's delay, and the file's own count of loops or None."""
    image = Image.open(io.BytesIO(data))
    loops = image.info.get("loop")
    return [frame.copy().info["duration"] for frame in ImageSequence.Iterator(image)], loops
