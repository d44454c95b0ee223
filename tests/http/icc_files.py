"""ICC profiles built byte by byte, and what Pillow's colour management makes of a file."""

import io
import struct

import numpy as np
from PIL import Image, ImageCms

D50 = (0.9642, 1.0, 0.8249)
# Each row is the XYZ of red, green or blue.
ADOBE_RGB = [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)]


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(65536 * number)) for number in numbers)


def words(fractions):
    return np.rint(65535 * np.clip(fractions, 0, 1)).astype(">u2").tobytes()


def xyz(numbers):
    return b"XYZ \0\0\0\0" + fixed(*numbers)


def power_curve(gamma):
    return b"curv" + struct.pack(">4xIH", 1, round(256 * gamma))


def sampled_curve(values):
    return b"curv" + struct.pack(">4xI", len(values)) + words(values)


def parametric_curve(kind, *numbers):
    return b"para" + struct.pack(">4xH2x", kind) + fixed(*numbers)


def profile(space, tags, *, kind=b"mntr", connection=b"XYZ "):
    tags = {b"wtpt": xyz(D50), **tags}
    start, directory, data = 132 + 12 * len(tags), b"", b""
    for name, tag in tags.items():
        directory += name + struct.pack(">II", start + len(data), len(tag))
        data += tag + bytes(-len(tag) % 4)
    header = struct.pack(">I4xI", start + len(data), 0x02100000) + kind + space + connection
    header = (header + bytes(12) + b"acsp" + bytes(28) + fixed(*D50)).ljust(128, b"\0")
    return header + struct.pack(">I", len(tags)) + directory + data


def matrix_tags(*curves, colorants=ADOBE_RGB):
    """Takes one curve for all channels, or three."""
    tags = dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), map(xyz, colorants), strict=True))
    return tags | dict(zip((b"rTRC", b"gTRC", b"bTRC"), (curves * 3)[:3], strict=True))


def lab_table(inputs, lab_of, points=9):
    """A tag that samples lab_of(*channels), whose arguments go from 0 to 1."""
    lightness, a, b = lab_of(*np.indices((points,) * inputs) / (points - 1))
    grid = np.stack([lightness * 652.8, (a + 128) * 256, (b + 128) * 256], axis=-1) / 65535
    head = b"mft2" + struct.pack(">4xBBBx", inputs, 3, points) + fixed(*np.eye(3).ravel())
    return (
        head + struct.pack(">HH", 2, 2) + words([0, 1] * inputs) + words(grid) + words([0, 1] * 3)
    )


def table_profile(space, **tables):
    tags = {name.encode(): table for name, table in tables.items()}
    return profile(space, tags, kind=b"scnr", connection=b"Lab ")


def in_srgb(image, icc):
    """A Pillow image's RGB, converted from this profile."""
    exact = (
        ImageCms.FLAGS["NOTPRECALC"] if hasattr(ImageCms, "FLAGS") else ImageCms.Flags.NOOPTIMIZE
    )
    srgb = ImageCms.createProfile("sRGB")
    image = ImageCms.profileToProfile(image, io.BytesIO(icc), srgb, outputMode="RGB", flags=exact)
    return np.asarray(image, int)


def as_pillow_shows(data):
    image = Image.open(io.BytesIO(data))
    icc = image.info.get("icc_profile")
    if not icc:
        return np.asarray(image.convert("RGB"), int)
    return in_srgb(image.convert("L" if icc[16:20] == b"GRAY" else "RGB"), icc)
