"""Image files built byte by byte, for the kinds that Pillow cannot write."""

import io
import struct
import zlib

import numpy as np
from client import PNG_SIGNATURE, png_chunk
from PIL import Image

BMP_RLE8, BMP_RLE4, BMP_BITFIELDS = 1, 2, 3


def saved(image, kind, **options):
    """What Pillow writes, from one of its images or an array."""
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image[..., 0] if image.shape[2:] == (1,) else image)
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(data, mode=None):
    """What Pillow reads."""
    image = Image.open(io.BytesIO(data))
    return np.atleast_3d(np.asarray(image.convert(mode)))


def exif(orientation, order=">"):
    start = b"MM\0*" if order == ">" else b"II*\0"
    return start + struct.pack(f"{order}IHHHIHHI", 8, 1, 274, 3, 1, orientation, 0, 0)


def icc_profile(space=b"RGB ", size=300):
    """A true header over filler, which is enough for a profile that is only carried."""
    header = struct.pack(">I4xI4s4s4s12x4s", size, 0x02100000, b"mntr", space, b"XYZ ", b"acsp")
    return header.ljust(132, b"\0") + np.arange(size - 132).astype(np.uint8).tobytes()


def iccp_chunk(profile):
    return b"iCCP", b"name\0\0" + zlib.compress(profile)


def png_file(chunks):
    return PNG_SIGNATURE + b"".join(png_chunk(*chunk) for chunk in chunks)


def jpeg_segment(marker, payload):
    return struct.pack(">BBH", 0xFF, marker, 2 + len(payload)) + payload


def jpeg_parts(data):
    """The segments between SOI and the first scan, and then all the rest."""
    parts, at = [], 2
    while data[at + 1] != 0xDA:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4], "big")
        parts.append(data[at:end])
        at = end
    return [*parts, data[at:]]


def packed_rows(values, bits):
    """Each row's integers as BMP stores them, padded to four bytes."""
    if bits < 8:
        planes = np.unpackbits(values.astype(np.uint8)[..., None], axis=2)[..., 8 - bits :]
        rows = np.packbits(planes.reshape(len(values), -1), axis=1)
    else:
        rows = values.astype("<u4")[..., None].view(np.uint8)[..., : bits // 8]
        rows = rows.reshape(len(values), -1)
    return np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tobytes()


def bmp_file(size, bits, pixels, *, header=40, compression=0, palette=(), bit_masks=()):
    """`size` is (width, height), with a negative height for top-down rows."""
    if header == 12:
        info = struct.pack("<IHHHH", header, *size, 1, bits)
    else:
        info = struct.pack("<IiiHHI12xI4x", header, *size, 1, bits, compression, len(palette))
        info = (info[:header] + struct.pack(f"<{len(bit_masks)}I", *bit_masks)).ljust(header, b"\0")
    entries = (
        bytes(list(colour)[::-1]).ljust(3 if header == 12 else 4, b"\0") for colour in palette
    )
    head = info + b"".join(entries)
    return struct.pack("<2sI4xI", b"BM", 14 + len(head + pixels), 14 + len(head)) + head + pixels


def gif_file(indices, palette, *, screen, corner=(0, 0), local=False):
    """One frame with 128 colours or no palette, coded as a clear code before each pixel."""
    height, width = indices.shape
    codes = np.column_stack([np.full(indices.size, 128), indices.ravel()]).astype(np.uint8)
    stream = codes.tobytes() + b"\x81"
    blocks = b"".join(
        bytes([len(b := stream[i : i + 255])]) + b for i in range(0, len(stream), 255)
    )
    none = (0, b"")
    table = none if palette is None else (0x86, palette.tobytes())
    (screen_flags, screen_table), (flags, own_table) = (none, table) if local else (table, none)
    head = b"GIF89a" + struct.pack("<HHB2x", *screen, screen_flags) + screen_table
    frame = b"," + struct.pack("<4HB", *corner, width, height, flags) + own_table
    return head + frame + b"\7" + blocks + b"\0;"


def riff_chunk(kind, payload):
    return kind + struct.pack("<I", len(payload)) + payload + bytes(len(payload) % 2)


def webp_animation(frame, canvas, corner, *, frames=2, before=b"", inside=b"", after=b""):
    """One lossless frame repeated at an even `corner`, with any other chunks before the frames,
    inside each, and after them."""

    def pack24(*numbers):
        return b"".join(number.to_bytes(3, "little") for number in numbers)

    height, width, _ = frame.shape
    place = pack24(corner[0] // 2, corner[1] // 2, width - 1, height - 1, 100) + b"\0"
    chunks = [
        riff_chunk(b"VP8X", b"\x12\0\0\0" + pack24(canvas[0] - 1, canvas[1] - 1)),
        riff_chunk(b"ANIM", bytes(6)),
        before,
        riff_chunk(b"ANMF", place + saved(frame, "WEBP", lossless=True)[12:] + inside) * frames,
        after,
    ]
    return riff_chunk(b"RIFF", b"WEBP" + b"".join(chunks))
