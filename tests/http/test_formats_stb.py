"""PSD in, and TGA in and out."""

import io
import struct
import zlib

import numpy as np
import pytest
from client import png_chunks, random_image
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from tiff_files import psd
from tools import require_format

each = pytest.mark.parametrize
GREY, INDEXED, RGB, CMYK, LAB = 1, 2, 3, 4, 9


@pytest.fixture(autouse=True)
def _library(server):
    require_format(server, "tga")


def tga(image, **options):
    file = io.BytesIO()
    image.save(file, "TGA", **options)
    return file.getvalue()


@each("mode", ["L", "LA", "P", "RGB", "RGBA"])
@each("rle", [False, True])
@each("orientation", [-1, 1])
def test_tga_in(server, rng, mode, rle, orientation):
    image = Image.fromarray(random_image(rng, 37, 45, 3 if mode == "P" else 4)).convert(mode)
    data = tga(image, rle=rle, orientation=orientation, id_section=b"a name")
    expected = np.atleast_3d(image.convert("RGB") if mode == "P" else image)
    assert_array_equal(server.pixels("/process", data), expected)
    right_to_left = data[:17] + bytes([data[17] | 0x10]) + data[18:]
    assert_array_equal(server.pixels("/process", right_to_left), expected[:, ::-1])

    footer = 26
    assert_array_equal(server.pixels("/process", data[:-footer]), expected)
    for size in [*range(18, len(data) - footer, 401), len(data) - footer - 1]:
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image", "cut short")


def test_what_a_tgas_fourth_byte_means(server):
    def read(pixel, attributes=None):
        data = tga(Image.new("RGBA", (1, 1), pixel))[:-26]
        if attributes is not None:
            footer = struct.pack("<I4x", len(data)) + b"TRUEVISION-XFILE.\0"
            data += struct.pack("<H492xB", 495, attributes) + footer
        return list(server.pixels("/process", data)[0, 0])

    assert read((10, 20, 30, 0)) == [10, 20, 30, 255]
    assert read((10, 20, 30, 0), attributes=3) == [10, 20, 30, 0]
    assert read((10, 20, 30, 51), attributes=0) == [10, 20, 30, 51]
    assert read((10, 20, 30, 51), attributes=2) == [10, 20, 30]
    assert read((10, 20, 30, 51), attributes=4) == [50, 100, 150, 51]


@each("channels", [1, 2, 3, 4])
@each("compression", ["fast", "small"])
def test_tga_out(server, rng, channels, compression):
    image = random_image(rng, 37, 45, channels)
    reply = server.post_raw("/process", image, format="tga", compression=compression)
    assert_array_equal(np.atleast_3d(Image.open(io.BytesIO(reply.file("image/x-tga")))), image)


@each("packed", [False, True])
@each("dtype", [np.uint8, np.uint16])
@each(("mode", "colours"), [(GREY, 1), (RGB, 3), (CMYK, 4)])
def test_psd(server, rng, mode, colours, dtype, packed):
    top = np.iinfo(dtype).max
    planes = random_image(rng, 19, 45, colours + 2, dtype)
    planes[..., colours] |= top // 2 + 1
    colour, alpha = planes[..., :colours].astype(float), planes[..., colours : colours + 1]
    # Photoshop stores the light that each ink lets through.
    shown = colour[..., :3] * colour[..., 3:] / top if mode == CMYK else colour

    for selection in {"layer_count": 2}, {"resources": {1053: struct.pack(">2I", 3, 4)}}:
        result = server.pixels("/process", psd(planes, mode, packed, **selection))
        assert_allclose(result, shown, atol=0.5)

    straight = server.pixels("/process", psd(planes, mode, packed, layer_count=-1))
    assert_allclose(straight, np.dstack([shown, alpha]), atol=0.5)

    planes[..., :colours] = np.rint(top - (top - colour) * alpha / top)  # Flattened onto white.
    result = server.pixels("/process", psd(planes, mode, packed, layer_count=-1))
    assert_allclose(result, np.dstack([shown, alpha]), atol=2.5)


def test_pillow_reads_these_psds_alike(rng):
    image = random_image(rng, 19, 45)
    assert_array_equal(Image.open(io.BytesIO(psd(image, RGB, packed=True))), image)


def test_a_psds_profile_and_density(server, rng):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    resources = {1000: b"odd", 1005: struct.pack(">IHH", 300 << 16, 1, 1) * 2, 1039: profile}
    reply = server.post_raw("/process", psd(random_image(rng, 4, 4), RGB, resources=resources))
    chunks = dict(png_chunks(reply.body))
    assert zlib.decompress(chunks[b"iCCP"].split(b"\0", 2)[2]) == profile
    assert chunks[b"pHYs"] == struct.pack(">IIB", 11811, 11811, 1)


@each("packed", [False, True])
def test_every_cut_of_a_psd_is_refused(server, rng, packed):
    data = psd(random_image(rng, 19, 45, 4), RGB, packed, layer_count=-1)
    for size in [*range(4, len(data), 97), len(data) - 1]:
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image", "cut short")


def test_other_kinds_of_psd_are_named(server, rng):
    image = random_image(rng, 4, 4)
    for words, data in [
        ("Lab", psd(image, LAB)),
        ("indexed", psd(image[..., :1], INDEXED)),
        ("floating-point", psd(image.astype(np.float32), RGB)),
        ("PSB", b"8BPS\0\2" + psd(image, RGB)[6:]),
        ("Maximize Compatibility", psd(image, RGB, resources={1057: b"\0\0\0\1\0\0"})),
    ]:
        server.post_raw("/process", data).problem(415, "unsupported_format", words)


def test_sizes_are_judged_from_the_headers(server, rng):
    data = psd(random_image(rng, 4, 4), RGB)
    huge_psd = data[:14] + struct.pack(">II", 30000, 30000) + data[22:]
    huge_tga = b"\0\0\x0a" + bytes(9) + struct.pack("<HHBx", 30000, 30000, 24)
    for huge in huge_psd, huge_tga:
        server.post_raw("/process", huge).problem(422, "image_too_large", "30000x30000")
