"""Damage to pixels is refused; blemishes that viewers pass over are passed over."""

import struct
import zlib

import numpy as np
import pytest
from client import png_chunk, png_chunks, random_image, write_png
from image_files import (
    bmp_file,
    exif,
    icc_profile,
    iccp_chunk,
    jpeg_parts,
    jpeg_segment,
    opened,
    png_file,
    saved,
)
from numpy.testing import assert_allclose, assert_array_equal

each = pytest.mark.parametrize
each_kind = each(
    ("kind", "options"),
    [
        ("PNG", {}),
        ("JPEG", {}),
        ("JPEG", {"progressive": True}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("GIF", {}),
        ("BMP", {}),
        ("PPM", {}),
    ],
)


@pytest.fixture
def image(rng):
    return random_image(rng, 64, 80)


def with_pixel_data(image, change):
    """A PNG with true CRCs, whose zlib stream is change(filtered rows)."""
    header, (_, stream), end = png_chunks(write_png(image))
    return png_file([header, (b"IDAT", change(zlib.decompress(stream))), end])


@each_kind
def test_a_cut_file_is_refused(server, image, kind, options):
    data = saved(image, kind, **options)
    for size in (20, len(data) // 2, len(data) - 20):
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image")


@each_kind
def test_trailing_bytes_are_passed_over(server, rng, image, kind, options):
    data = saved(image, kind, **options)
    got = server.post_raw("/process", data + rng.bytes(999)).pixels()
    assert_allclose(got.astype(int), opened(data, "RGB"), atol=4 if kind == "JPEG" else 0)


@each("progressive", [False, True])
def test_half_a_jpeg_with_an_end_marker_is_refused(server, image, progressive):
    data = saved(image, "JPEG", progressive=progressive)
    for size in (len(data) // 2, data.rindex(b"\xff\xda")):
        server.post_raw("/process", data[:size] + b"\xff\xd9").problem(422, "corrupt_image")


def test_a_jpeg_whose_height_comes_last_is_told_so(server, image):
    data = bytearray(saved(image, "JPEG"))
    at = data.index(b"\xff\xc0") + 5
    data[-2:-2] = jpeg_segment(0xDC, data[at : at + 2])
    data[at : at + 2] = bytes(2)
    server.post_raw("/process", bytes(data)).problem(422, "corrupt_image", "DNL")


def test_half_a_webp_with_true_sizes_is_refused(server, image):
    for lossless in (False, True):
        data = saved(image, "WEBP", lossless=lossless)
        size = len(data) // 4 * 2
        head = struct.pack("<4sI8sI", b"RIFF", size - 8, data[8:16], size - 20)
        server.post_raw("/process", head + data[20:size]).problem(422, "corrupt_image")


JPEG_BLEMISHES = {
    "no EOI": lambda data: data[:-2],
    "padding in place of EOI": lambda data: data[:-2] + bytes(100),
    "stray bytes": lambda data: data[:2] + b"\0stray".join(jpeg_parts(data)),
    "fill bytes": lambda data: data[:2] + b"\xff\xff".join(jpeg_parts(data)),
    "padding before EOI": lambda data: data[:-2] + bytes(100) + data[-2:],
    "broken EXIF": lambda data: data[:2] + jpeg_segment(0xE1, b"Exif\0\0MM\0*\xff") + data[2:],
    "half a profile": lambda data: (
        data[:2] + jpeg_segment(0xE2, b"ICC_PROFILE\0\1\2" + icc_profile()) + data[2:]
    ),
    "unknown JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\7"),
    "zeros in the scan header": lambda data: data.replace(b"\3\x11\0\x3f\0", b"\3\x11\0\0\0"),
}


@each("blemish", JPEG_BLEMISHES)
def test_jpeg_blemishes(server, image, blemish):
    data = saved(image, "JPEG")
    blemished = JPEG_BLEMISHES[blemish](data)
    assert blemished != data
    reply = server.post_raw("/process", blemished)
    assert_allclose(reply.pixels().astype(int), opened(data), atol=4)
    assert b"iCCP" not in dict(png_chunks(reply.body))


def with_false_crc(image, chunk):
    sound = png_chunk(*chunk)
    return write_png(image, [chunk]).replace(sound, sound[:-4] + bytes(4))


PNG_BLEMISHES = {
    "no IEND": lambda image: write_png(image)[:-12],
    "false CRC on text": lambda image: with_false_crc(image, (b"tEXt", b"a\0b")),
    "false CRC on EXIF": lambda image: with_false_crc(image, (b"eXIf", exif(6))),
    "broken EXIF": lambda image: write_png(image, [(b"eXIf", exif(6)[:12])]),
    "broken profile": lambda image: write_png(image, [(b"iCCP", b"name\0\0not zlib")]),
    "cut profile": lambda image: write_png(image, [iccp_chunk(icc_profile()[:200])]),
    "profile bomb": lambda image: write_png(image, [iccp_chunk(bytes(50 << 20))]),
    "short tRNS": lambda image: write_png(image, [(b"tRNS", b"\0")]),
    "empty IDAT": lambda image: write_png(image, [(b"IDAT", b"")]),
    "bytes after the stream": lambda image: with_pixel_data(image, lambda r: zlib.compress(r) + r),
    "surplus rows": lambda image: with_pixel_data(image, lambda r: zlib.compress(r + r)),
}


@each("blemish", PNG_BLEMISHES)
def test_png_blemishes(server, image, blemish):
    reply = server.post_raw("/process", PNG_BLEMISHES[blemish](image))
    assert_array_equal(reply.pixels(), image)
    assert b"iCCP" not in dict(png_chunks(reply.body))


PNG_DAMAGE = {
    "false Adler-32": lambda rows: zlib.compress(rows)[:-4] + bytes(4),
    "no Adler-32": lambda rows: zlib.compress(rows)[:-4],
    "a byte too few": lambda rows: zlib.compress(rows[:-1]),
    "unknown filter": lambda rows: zlib.compress(b"\5" + rows[1:]),
    "bomb": lambda rows: zlib.compress(rows + bytes(50 << 20), 1),
}


@each("damage", PNG_DAMAGE)
def test_png_damage_under_true_crcs(server, image, damage):
    data = with_pixel_data(image, PNG_DAMAGE[damage])
    server.post_raw("/process", data).problem(422, "corrupt_image", "PNG")


@each("side", [60000, 70000])
def test_size_is_refused_from_the_header(server, side):
    _, *rest = png_chunks(write_png(np.zeros((1, 1), np.uint8)))
    png = png_file([(b"IHDR", struct.pack(">IIB4x", side, side, 8)), *rest])
    for data in (png, bmp_file((side, side), 24, bytes(4)), f"P5 {side} {side} 255\n".encode()):
        server.post_raw("/process", data).problem(422, "image_too_large")


def test_a_profile_over_the_limit_is_refused(server, image):
    data = write_png(image, [iccp_chunk(icc_profile(size=(4 << 20) + 1))])
    server.post_raw("/process", data).problem(422, "image_too_large", "profile")
