"""Every format that blurd reads, held against Pillow or the pixels that the file was made from."""

import numpy as np
import pytest
from client import random_image, write_png
from image_files import (
    BMP_BITFIELDS,
    BMP_RLE4,
    BMP_RLE8,
    bmp_file,
    exif,
    gif_file,
    jpeg_parts,
    jpeg_segment,
    opened,
    packed_rows,
    saved,
    webp_animation,
)
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

each = pytest.mark.parametrize


def decoded(server, data, **keys):
    return server.post_raw("/process", data, **keys).pixels()


def assert_jpeg_matches(got, want):
    assert got.shape == want.shape
    assert_allclose(got.astype(int), want, atol=4)


def on_clear_canvas(frame, size, corner):
    canvas = Image.new("RGBA", size)
    canvas.paste(Image.fromarray(frame), corner)
    return np.asarray(canvas)


@each("dtype", [np.uint8, np.uint16])
@each("channels", [1, 2, 3, 4])
def test_png_keeps_its_layout(server, rng, channels, dtype):
    image = random_image(rng, 45, 67, channels, dtype)
    got = decoded(server, write_png(image))
    assert got.dtype == dtype
    assert_array_equal(got, image)


@each("dtype", [np.uint8, np.uint16])
@each("channels", [1, 3])
def test_png_colour_key_becomes_alpha(server, rng, channels, dtype):
    top = np.iinfo(dtype).max
    key = np.array([top - 1, 2, 3], dtype)[:channels]
    image = key + rng.integers(0, 2, (20, 30, channels), dtype)
    data = write_png(image, [(b"tRNS", key.astype(">u2").tobytes())])
    assert_array_equal(decoded(server, data), np.dstack([image, (image != key).any(2) * top]))


@each("bits", [1, 2, 4, 8])
@each(("mode", "options"), [("RGB", {}), ("RGBA", {"transparency": b"\0\x80"})])
def test_png_palette_is_expanded(server, rng, bits, mode, options):
    indexed = Image.fromarray(random_image(rng, 33, 35)).quantize(2**bits)
    data = saved(indexed, "PNG", bits=bits, **options)
    assert_array_equal(decoded(server, data), opened(data, mode))


@each("channels", [1, 3])
@each("options", [{}, {"progressive": True}, {"subsampling": 0}, {"subsampling": 1, "optimize": 1}])
def test_jpeg(server, rng, channels, options):
    data = saved(random_image(rng, 45, 67, channels), "JPEG", **options)
    assert_jpeg_matches(decoded(server, data), opened(data))


def test_cmyk_jpeg(server, rng):
    data = saved(Image.fromarray(random_image(rng, 45, 67, 4), "CMYK"), "JPEG")
    clear = 255.0 - opened(data)
    assert_jpeg_matches(decoded(server, data), clear[..., :3] * clear[..., 3:] / 255)


def test_motion_jpeg_frame_has_no_huffman_tables(server, rng):
    data = saved(random_image(rng, 48, 64), "JPEG", subsampling=1)
    kept = [part for part in jpeg_parts(data) if part[1] not in {0xC4, 0xE0}]
    frame = data[:2] + jpeg_segment(0xE0, b"AVI1" + bytes(10)) + b"".join(kept)
    assert_jpeg_matches(decoded(server, frame), opened(data))


def test_pictures_in_and_after_a_jpeg_are_ignored(server, rng):
    main, other = (saved(random_image(rng, side, side), "JPEG") for side in (40, 16))
    data = main[:2] + jpeg_segment(0xE1, b"Exif\0\0" + exif(1) + other) + main[2:] + other
    reply = server.post_raw("/process", data)
    assert_jpeg_matches(reply.pixels(), opened(main))
    assert "Blurd-Warning" not in reply.headers


@each("channels", [3, 4])
@each("lossless", [False, True])
@each("size", [(45, 67), (700, 900)])
def test_webp(server, rng, channels, lossless, size):
    data = saved(random_image(rng, *size, channels), "WEBP", lossless=lossless, method=0)
    assert_array_equal(decoded(server, data), opened(data))


def test_webp_frame_lies_on_its_canvas(server, rng):
    frame = random_image(rng, 9, 11)
    data = webp_animation(frame, (20, 15), (4, 6))
    assert_array_equal(decoded(server, data), on_clear_canvas(frame, (20, 15), (4, 6)))


@each("interlace", [False, True])
@each(("mode", "options"), [("RGB", {}), ("RGBA", {"transparency": 3})])
def test_gif(server, rng, interlace, mode, options):
    indexed = Image.fromarray(random_image(rng, 45, 67)).quantize(200)
    data = saved(indexed, "GIF", interlace=interlace, **options)
    assert_array_equal(decoded(server, data), opened(data, mode))


@each("local", [False, True])
@each(("screen", "size"), [((20, 15), (20, 15)), ((5, 20), (14, 20)), ((0, 0), (14, 11))])
def test_gif_frame_lies_on_its_screen(server, rng, local, screen, size):
    indices, palette = rng.integers(0, 128, (9, 11)), rng.integers(0, 256, (128, 3), np.uint8)
    data = gif_file(indices, palette, screen=screen, corner=(3, 2), local=local)
    assert_array_equal(decoded(server, data), on_clear_canvas(palette[indices], size, (3, 2)))


@each("kind", ["PNG", "GIF", "WEBP"])
def test_an_animation_gives_its_first_frame_and_a_warning(server, rng, kind):
    first, second = (Image.fromarray(random_image(rng, 20, 30)) for _ in range(2))
    data = saved(first, kind, save_all=True, append_images=[second], duration=100, lossless=True)
    reply = server.post_raw("/process", data)
    assert_array_equal(reply.pixels()[..., :3], opened(data, "RGB"))
    assert reply.headers["Blurd-Warning"]
    assert "Blurd-Warning" not in server.post_raw("/process", saved(first, kind)).headers


@each("header", [12, 16, 40, 64, 108, 124])
@each("bits", [1, 2, 4, 8])
def test_indexed_bmp(server, rng, header, bits):
    indices, palette = rng.integers(0, 2**bits, (7, 13)), rng.integers(0, 256, (2**bits, 3))
    data = bmp_file((13, 7), bits, packed_rows(indices[::-1], bits), header=header, palette=palette)
    assert_array_equal(decoded(server, data), palette[indices])


@each(
    ("bits", "header", "compression", "bit_masks"),
    [
        (16, 40, 0, (0x7C00, 0x3E0, 0x1F)),
        (24, 12, 0, (0xFF0000, 0xFF00, 0xFF)),
        (24, 124, 0, (0xFF0000, 0xFF00, 0xFF)),
        (32, 40, 0, (0xFF0000, 0xFF00, 0xFF)),
        (16, 40, BMP_BITFIELDS, (0xF800, 0x7E0, 0x1F)),
        (16, 56, BMP_BITFIELDS, (0xF00, 0xF0, 0xF, 0xF000)),
        (32, 52, BMP_BITFIELDS, (0x3FF00000, 0xFFC00, 0x3FF)),
        (32, 108, BMP_BITFIELDS, (0xFF000000, 0xFF0000, 0xFF00, 0xFF)),
        (32, 124, BMP_BITFIELDS, (0xFF0000, 0xFF00, 0xFF, 0xFF000000)),
    ],
)
def test_direct_colour_bmp(server, rng, bits, header, compression, bit_masks):
    values = rng.integers(0, 2**bits, (7, 13))
    stated = bit_masks if compression else ()
    pixels = packed_rows(values, bits)
    data = bmp_file((13, 7), bits, pixels, header=header, compression=compression, bit_masks=stated)
    want = np.dstack([(values[::-1] & bit_mask) / bit_mask * 255 for bit_mask in bit_masks])
    assert_allclose(decoded(server, data), want, atol=0.99)


def test_top_down_bmp_with_unwritten_alpha_is_opaque(server, rng):
    values, bit_masks = rng.integers(0, 2**24, (7, 13)), (0xFF, 0xFF00, 0xFF0000, 0xFF000000)
    pixels = packed_rows(values, 32)
    data = bmp_file(
        (13, -7), 32, pixels, header=124, compression=BMP_BITFIELDS, bit_masks=bit_masks
    )
    want = (values | bit_masks[3]).astype("<u4")[..., None].view(np.uint8)
    assert_array_equal(decoded(server, data), want)


@each(
    ("bits", "compression", "codes"),
    [
        (8, BMP_RLE8, "0201 0003 02030400 0000  0102 0002 0201 0403 0000  0104 0001"),
        (4, BMP_RLE4, "0211 0003 2340 0000  0120 0002 0201 0433 0000  0140 0001"),
    ],
)
def test_run_length_bmp(server, rng, bits, compression, codes):
    """A run, literals, a jump, a run past the row's end, and an early end."""
    indices = [[4, 0, 0, 0, 0], [0, 0, 0, 3, 3], [2, 0, 0, 0, 0], [1, 1, 2, 3, 4]]
    palette = rng.integers(0, 256, (5, 3))
    data = bmp_file((5, 4), bits, bytes.fromhex(codes), compression=compression, palette=palette)
    assert_array_equal(decoded(server, data), palette[np.array(indices)])


@each("maxval", [1, 100, 255, 256, 4095, 65535])
@each(("magic", "channels"), [("P5", 1), ("P6", 3)])
@each("header", ["{}\n13 7\n{}\n", "{} # one\r\n#two\r\n 13\t7\r\n{}\r\n", "{}#\n13#\n7 {}#\n"])
def test_pnm_is_scaled_by_maxval(server, rng, maxval, magic, channels, header):
    levels, top = rng.integers(0, maxval + 1, (7, 13, channels)), 255 if maxval < 256 else 65535
    samples = levels.astype("u1" if top == 255 else ">u2").tobytes()
    got = decoded(server, header.format(magic, maxval).encode() + samples)
    assert np.iinfo(got.dtype).max == top
    assert_array_equal(got, np.floor(levels * top / maxval + 0.5))


UPRIGHT = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a, -1),
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: np.rot90,
}


@each("orientation", UPRIGHT)
@each(("kind", "order"), [("JPEG", "<"), ("JPEG", ">"), ("PNG", ">"), ("WEBP", "<")])
def test_orientation(server, rng, kind, order, orientation):
    data = saved(random_image(rng, 17, 30), kind, exif=b"Exif\0\0" + exif(orientation, order))
    stored = decoded(server, data, orient=False)
    assert stored.shape == (17, 30, 3)
    assert_array_equal(decoded(server, data), UPRIGHT[orientation](stored))


@each(
    ("name", "data"),
    [
        ("video", b"\0\0\0\x14ftypisom\0\0\0\0mp41"),
        ("SVG", b'\xef\xbb\xbf\n<?xml version="1.0"?><!-- drawn --><svg/>'),
        ("SVG", b"<svg><foreignObject><html/></foreignObject></svg>"),
        ("XML", b"<Error><Code>AccessDenied</Code></Error>"),
        ("JSON", b'{"image": "iVBORw0KGgo"}'),
        ("PDF", b"\r\n%PDF-1.4\n"),
        ("HTML", b"<!doctype html><title>Not found</title><svg/>"),
        ("HTML", b"<!DOCTYPE html><title>Not found</title><svg/>"),
        ("PDF", b"%PDF-1.7\n"),
        ("JPEG 2000", b"\0\0\0\x0cjP  \r\n\x87\n"),
        ("ICO", saved(Image.new("RGB", (16, 16)), "ICO")),
        ("PBM", saved(Image.new("1", (2, 2)), "PPM")),
        ("plain-text PGM", b"P2 1 1 255 7\n"),
        ("base64", b"iVBORw0KGgoAAAANSUhEUg"),
        ("the image is a URL", b"https://example.com/cat.png"),
        ("no known format", b"BMX bikes are not pictures"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(server, name, data):
    server.post_raw("/process", data).problem(415, "unsupported_format", name)


@each(("name", "marker", "bits"), [("12-bit", 0xC1, 12), ("lossless", 0xC3, 16), ("LS", 0xF7, 8)])
def test_other_kinds_of_jpeg_are_named(server, name, marker, bits):
    data = bytearray(saved(Image.new("L", (8, 8)), "JPEG"))
    frame = data.index(b"\xff\xc0")
    data[frame + 1], data[frame + 4] = marker, bits
    server.post_raw("/process", bytes(data)).problem(415, "unsupported_format", name)
