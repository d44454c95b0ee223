"""JPEG, WebP and BMP results as Pillow reads them, and the metadata that reaches any result."""

import io
import struct

import numpy as np
import pytest
from client import png_chunks, random_image, write_png
from image_files import exif, icc_profile, iccp_chunk, opened, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

each = pytest.mark.parametrize
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def converted(server, image, kind, **keys):
    return server.post_raw("/process", image, format=kind, **keys).file(f"image/{kind}")


def slopes(channels):
    y, x, c = np.indices((45, 67, channels))
    return (20 + x + 2 * y + 20 * c).astype(np.uint8)


def profile_of(data):
    if data.startswith(b"BM"):
        offset, size = struct.unpack_from("<II", data, 126)
        return data[14 + offset :][:size] if data[70:74] == b"DEBM" else None
    return Image.open(io.BytesIO(data)).info.get("icc_profile")


@each("channels", MODES)
@each(("kind", "keys"), [("bmp", {}), ("webp", {"lossless": True})])
def test_lossless_results(server, rng, channels, kind, keys):
    image = random_image(rng, 45, 67, channels)
    assert_array_equal(opened(converted(server, image, kind, **keys), MODES[channels]), image)


@each("channels", [1, 3])
@each(("quality", "sampling"), [(20, 2), (90, 2), (91, 0)])
def test_jpeg_has_libjpegs_bytes(server, channels, quality, sampling):
    image = slopes(channels)
    want = saved(image, "JPEG", quality=quality, subsampling=sampling if channels == 3 else 0)
    assert converted(server, image, "jpeg", quality=quality) == want


@each("channels", MODES)
def test_lossy_webp_is_close_and_its_alpha_exact(server, rng, channels):
    image = slopes(channels)
    colours = channels - (channels % 2 == 0)
    image[..., colours:] = rng.integers(1, 256, (45, 67, 1))
    got = opened(converted(server, image, "webp", quality=95), MODES[channels])
    assert_allclose(got[..., :colours].astype(int), image[..., :colours], atol=6)
    assert_array_equal(got[..., colours:], image[..., colours:])


@each(("kind", "side"), [("webp", 16384), ("jpeg", 65501)])
def test_a_side_too_long_for_the_format(server, kind, side):
    reply = server.post_raw("/process", np.zeros((1, side), np.uint8), format=kind)
    reply.problem(422, "image_too_large", str(side - 1))


@each("source", ["png", "jpeg", "webp", "bmp"])
@each("result", ["png", "jpeg", "webp", "bmp"])
def test_a_profile_of_several_jpeg_segments_is_carried(server, source, result):
    profile = icc_profile(size=150001)
    data = saved(slopes(3), "PNG" if source == "bmp" else source, icc_profile=profile)
    if source == "bmp":
        data = converted(server, data, "bmp")
    assert profile_of(converted(server, data, result)) == profile


@each("lossless", [False, True])
def test_a_webp_keeps_both_alpha_and_profile(server, rng, lossless):
    image, profile = random_image(rng, 45, 67, 4), icc_profile(size=301)
    data = converted(server, write_png(image, [iccp_chunk(profile)]), "webp", lossless=lossless)
    assert profile_of(data) == profile
    assert_array_equal(opened(data)[..., 3], image[..., 3])


@each(
    ("space", "channels", "kept_by"),
    [
        (b"GRAY", 1, {"png", "jpeg"}),
        (b"RGB ", 4, {"png", "jpeg", "webp", "bmp"}),
        (b"RGB ", 1, set()),
        (b"GRAY", 3, set()),
        (b"CMYK", 3, set()),
    ],
)
def test_a_profile_goes_only_where_it_fits(server, space, channels, kept_by):
    data = write_png(slopes(channels), [iccp_chunk(icc_profile(space))])
    kinds = ("png", "jpeg", "webp", "bmp")
    assert {kind for kind in kinds if profile_of(converted(server, data, kind))} == kept_by


def test_png_colour_chunks_are_carried(server):
    chunks = {
        b"cICP": b"\1\x0d\0\1",
        b"sRGB": b"\1",
        b"gAMA": b"\0\0\xb1\x8f",
        b"cHRM": b"\0\0a0" * 8,
    }
    result = converted(server, write_png(slopes(3), chunks.items()), "png")
    assert chunks.items() <= dict(png_chunks(result)).items()


@each("source", ["JPEG", "PNG", "WEBP"])
@each("result", ["png", "jpeg", "webp", "bmp"])
def test_exif_is_dropped(server, source, result):
    data = saved(slopes(3), source, exif=b"Exif\0\0" + exif(1) + b"where I live")
    assert b"where I live" in data
    assert b"where I live" not in converted(server, data, result)
