"""TIFF in and out."""

import io
import lzma
import struct
import zlib

import numpy as np
import pytest
import tiff_files as files
from client import png_chunks, random_image, write_png
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps
from tiff_files import CMYK, EXTRA_SAMPLES, GREY, PALETTE, RGB, WHITE_IS_ZERO, YCBCR, tiff
from tools import require_format

each = pytest.mark.parametrize
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
STORAGE = [
    {},
    {"order": ">", "big": True, "deflate": True, "strip_rows": 1000},
    {"planar": True, "order": ">"},
    {"tile": 16, "big": True},
    {"tile": 32, "planar": True, "deflate": True},
]


@pytest.fixture(autouse=True)
def _library(server):
    require_format(server, "tiff")


def saved(image, **options):
    file = io.BytesIO()
    image.save(file, "TIFF", **options)
    return file.getvalue()


def scaled(samples, bits):
    return np.rint(samples * ((255 if bits <= 8 else 65535) / (2**bits - 1)))


@each("storage", STORAGE, ids=str)
@each("bits", [1, 2, 3, 4, 8, 10, 12, 14, 16])
def test_every_layout_and_storage(server, rng, bits, storage):
    for channels in 1, 2, 3, 4:
        samples = rng.integers(0, 2**bits, (37, 45, channels))
        alpha = {EXTRA_SAMPLES: [2]} if channels % 2 == 0 else {}
        data = tiff(samples, GREY if channels < 3 else RGB, bits, alpha, **storage)
        assert_array_equal(server.pixels("/process", data), scaled(samples, bits))


@each("bits", [1, 4, 8, 16])
def test_white_is_zero(server, rng, bits):
    samples = rng.integers(0, 2**bits, (9, 21, 1))
    result = server.pixels("/process", tiff(samples, WHITE_IS_ZERO, bits))
    assert_array_equal(result, scaled(2**bits - 1 - samples, bits))


@each("bits", [1, 4, 8])
@each("factor", [1, 256, 257])
def test_palettes(server, rng, bits, factor):
    colours, indices = rng.integers(0, 256, (2**bits, 3)), rng.integers(0, 2**bits, (9, 21, 1))
    data = tiff(indices, PALETTE, bits, {files.COLOUR_MAP: list(colours.T.ravel() * factor)})
    assert_array_equal(server.pixels("/process", data), colours[indices[..., 0]])


@each("planar", [False, True])
@each("bits", [8, 16])
def test_extra_samples(server, rng, bits, planar):
    def read(samples, kinds):
        data = tiff(samples, RGB, bits, {EXTRA_SAMPLES: kinds}, planar=planar)
        return server.pixels("/process", data)

    top = 2**bits - 1
    samples = rng.integers(top // 2, top + 1, (9, 21, 5))
    assert_array_equal(read(samples, [0, 0]), samples[..., :3])
    assert_array_equal(read(samples, [0, 2]), samples[..., [0, 1, 2, 4]])
    premultiplied = samples.copy()
    premultiplied[..., :3] = np.rint(samples[..., :3] * samples[..., 3:4] / top)
    assert_allclose(read(premultiplied, [1, 0]), samples[..., :4], atol=1)


@each("planar", [False, True])
def test_a_fourth_sample_with_no_tag_is_alpha(server, rng, planar):
    image = random_image(rng, 9, 21, 4)
    assert_array_equal(server.pixels("/process", tiff(image, RGB, planar=planar)), image)


@each(("samples", "kinds", "count"), [(2, None, 2), (3, None, 3), (5, [0] * 4, 5), (3, [0, 2], 2)])
def test_several_grey_channels_are_refused(server, rng, samples, kinds, count):
    data = tiff(rng.integers(0, 256, (4, 4, samples)), GREY, tags=kinds and {EXTRA_SAMPLES: kinds})
    server.post_raw("/process", data).problem(415, "unsupported_format", f"{count} grey channels")


@each("bits", [8, 16])
@each("alpha", [False, True])
def test_cmyk_without_a_profile(server, rng, bits, alpha):
    top, samples = 2**bits - 1, rng.integers(0, 2**bits, (9, 21, 4 + alpha))
    result = server.pixels(
        "/process", tiff(samples, CMYK, bits, {EXTRA_SAMPLES: [2]} if alpha else {})
    )
    assert_allclose(
        result[..., :3], (top - samples[..., :3]) * (1 - samples[..., 3:4] / top), atol=1
    )
    assert_array_equal(result[..., 3:], samples[..., 4:])


@each("orientation", [1, 3])
def test_ycbcr(server, rng, orientation):
    ycbcr = Image.fromarray(random_image(rng, 9, 21)).convert("YCbCr")
    data = tiff(np.asarray(ycbcr), YCBCR, tags={530: [1, 1], files.ORIENTATION: [orientation]})
    assert_allclose(server.pixels("/process", data, orient=False), ycbcr.convert("RGB"), atol=2)


def test_subsampled_ycbcr(server, rng):
    luma, chroma = (
        rng.integers(0, 256, (8, 12), np.uint8),
        rng.integers(96, 160, (4, 6, 2), np.uint8),
    )
    units = np.dstack([luma[::2, ::2], luma[::2, 1::2], luma[1::2, ::2], luma[1::2, 1::2], chroma])
    ycbcr = np.dstack([luma, chroma.repeat(2, 0).repeat(2, 1)])
    data = tiff(ycbcr, YCBCR, strip_rows=8, blocks=[units.tobytes()])
    assert_allclose(
        server.pixels("/process", data), Image.fromarray(ycbcr, "YCbCr").convert("RGB"), atol=2
    )
    server.post_raw("/process", data[:-9]).problem(422, "corrupt_image", "TIFF")


@each("mode", ["L", "RGB"])
def test_old_style_jpeg(server, rng, mode):
    """As scanners of the 1990s wrote it: the strip is a whole JPEG file, which a tag points to."""
    file = io.BytesIO()
    Image.fromarray(random_image(rng, 32, 48)).convert(mode).save(file, "JPEG", subsampling=0)
    jpeg, shown = file.getvalue(), np.atleast_3d(Image.open(file))

    def pointing_to(start):
        tags = {259: [6], 513: [start], 514: [len(jpeg)]}
        return tiff(shown, GREY if mode == "L" else YCBCR, tags=tags, strip_rows=32, blocks=[jpeg])

    data = pointing_to(len(pointing_to(0)) - len(jpeg))
    assert_allclose(server.pixels("/process", data), shown, atol=2)
    server.post_raw("/process", data[:-99]).problem(422, "corrupt_image", "TIFF")


def test_only_a_tag_that_the_pixels_need_may_not_be_cut(server, rng):
    image = Image.fromarray(random_image(rng, 9, 21))
    data = saved(image, compression="tiff_lzw", icc_profile=PROFILE)
    assert data.endswith(PROFILE)
    assert_array_equal(server.pixels("/process", data[:-9]), image)
    data = saved(image.convert("P"), compression="tiff_lzw")
    server.post_raw("/process", data[:-9]).problem(422, "corrupt_image", "cut short")


@each(
    ("mode", "compression"),
    [
        *((mode, name) for mode in ("L", "RGB", "RGBA", "P") for name in ("tiff_lzw", "packbits")),
        *((mode, name) for mode in ("L", "RGBA") for name in ("zstd", "lzma")),
        *((mode, "jpeg") for mode in ("L", "RGB", "YCbCr")),
        *(("1", name) for name in ("group3", "group4", "tiff_ccitt")),
    ],
)
def test_compressions(server, rng, mode, compression):
    data = saved(Image.fromarray(random_image(rng, 40, 50)).convert(mode), compression=compression)
    shown = Image.open(io.BytesIO(data)).convert({"1": "L", "P": "RGB", "YCbCr": "RGB"}.get(mode))
    assert_allclose(
        server.pixels("/process", data), np.atleast_3d(shown), atol=compression == "jpeg"
    )

    # The directory is last, so this shortens the one strip by its count of bytes instead.
    count = Image.open(io.BytesIO(data)).tag_v2[279][0]
    entry = struct.pack("<HHI", 279, 4, 1)
    short = data.replace(entry + struct.pack("<I", count), entry + struct.pack("<I", count // 2))
    server.post_raw("/process", short).problem(422, "corrupt_image", "TIFF")


@each(("channels", "opaque"), [(3, True), (4, False), (4, True)])
def test_webp_tiles(server, rng, channels, opaque):
    image = random_image(rng, 32, 64, channels)
    image[:, 32:, 3:] |= 255 * opaque  # WebP stores no alpha for such a tile.
    blocks = []
    for tile in np.hsplit(image, 2):
        Image.fromarray(tile).save(file := io.BytesIO(), "WEBP", lossless=True, exact=True)
        blocks.append(file.getvalue())
    tags = {259: [50001]} | ({EXTRA_SAMPLES: [2]} if channels == 4 else {})
    data = tiff(image, RGB, tags=tags, tile=32, blocks=blocks)
    result, shown = server.pixels("/process", data), (image[..., 3:] > 0).all(axis=2)
    assert_array_equal(result[shown], image[shown])
    server.post_raw("/process", data[:-99]).problem(422, "corrupt_image", "TIFF")


def test_lzma_at_its_top_level(server, rng):
    image = random_image(rng, 7, 21)
    dictionary = [{"id": lzma.FILTER_LZMA2, "dict_size": 64 << 20, "mf": lzma.MF_HC3}]
    blocks = [lzma.compress(image.tobytes(), filters=dictionary)]
    data = tiff(image, RGB, tags={259: [34925]}, blocks=blocks)
    assert_array_equal(server.pixels("/process", data), image)


@each("orientation", range(1, 9))
def test_orientation(server, rng, orientation):
    image = random_image(rng, 9, 21)
    data = tiff(image, RGB, tags={files.ORIENTATION: [orientation]})
    tagged = Image.fromarray(image)
    tagged.getexif()[files.ORIENTATION] = orientation
    assert_array_equal(server.pixels("/process", data), ImageOps.exif_transpose(tagged))
    assert_array_equal(server.pixels("/process", data, orient=False), image)


def test_further_pages_are_mentioned(server, rng):
    pages = [Image.fromarray(random_image(rng, 9, 21)) for _ in range(2)]
    reply = server.post_raw("/process", saved(pages[0], save_all=True, append_images=pages[1:]))
    assert_array_equal(reply.pixels(), pages[0])
    assert "several pages" in reply.headers["Blurd-Warning"]
    assert "Blurd-Warning" not in server.post_raw("/process", saved(pages[0])).headers


@each(
    ("tags", "several"),
    [
        ({270: b"ImageJ=1.54f\nimages=3\nslices=3\n\0"}, True),
        ({270: b"ImageJ=1.54f\nimages=1\n\0"}, False),
        ({270: b'{"shape": [3, 7, 21], "truncated": true}\0'}, True),
        ({33629: [0, 0, 0]}, True),
    ],
)
def test_a_stack_in_one_directory_is_mentioned(server, rng, tags, several):
    slices = [random_image(rng, 7, 21, 1) for _ in range(3)]
    data = tiff(slices[0], GREY, tags=tags) + slices[1].tobytes() + slices[2].tobytes()
    reply = server.post_raw("/process", data)
    assert_array_equal(reply.pixels(), slices[0])
    assert ("several pages" in reply.headers.get("Blurd-Warning", "")) == several


@each(
    ("words", "photometric", "bits", "tags"),
    [
        ("floating-point", GREY, 32, {files.SAMPLE_FORMAT: [3]}),
        ("signed", GREY, 16, {files.SAMPLE_FORMAT: [2]}),
        ("more than 16 bits", GREY, 32, {}),
        ("Lab", 8, 8, {}),
        ("JBIG", GREY, 1, {259: [34661]}),
        ("camera raw", 32803, 16, {}),
        ("camera raw", GREY, 8, {50706: b"\1\4\0\0"}),
        ("camera raw", GREY, 8, {files.SUBFILE: [1], 271: b"NIKON\0", 330: [8]}),
    ],
)
def test_other_kinds_are_named(server, words, photometric, bits, tags):
    data = tiff(np.zeros((4, 4, 1)), photometric, bits, tags)
    server.post_raw("/process", data).problem(415, "unsupported_format", words)


@each("storage", STORAGE, ids=str)
def test_every_cut_is_refused(server, rng, storage):
    indices = rng.integers(0, 256, (32, 32, 1))
    data = tiff(indices, PALETTE, tags={files.COLOUR_MAP: list(range(768))}, **storage)
    for size in [*range(4, len(data), 97), len(data) - 5]:
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image", "TIFF")


@each("tags", [{256: [70000]}, {256: [20000], 257: [20000]}, {322: [32768], 323: [32768]}])
def test_sizes_are_judged_from_the_headers(server, tags):
    data = tiff(np.zeros((16, 16, 1)), GREY, tags=tags, tile=16, deflate=True)
    server.post_raw("/process", data).problem(422, "image_too_large")


def test_one_strip_needs_no_room_for_the_worst_case(start_server):
    """That is 16 MiB and three copies of the strip, beside the picture's own 12 MiB."""
    data = tiff(np.full((2048, 2048, 3), 7, np.uint8), RGB, deflate=True, strip_rows=2048)
    server = start_server("--memory", 52 << 20)
    thumbnail = server.pixels("/process", data, steps='[{"op":"resize","width":8}]')
    assert_array_equal(thumbnail, np.full((8, 8, 3), 7))


def test_a_picture_of_many_windows(server, rng):
    image = random_image(rng, 400, 700, 4, np.uint16)
    for storage in {"planar": True}, {"strip_rows": 400}:
        data = tiff(image, RGB, 16, {EXTRA_SAMPLES: [2]}, **storage)
        result = server.post_raw("/process", data, format="same").file("image/tiff")
        assert_array_equal(server.pixels("/process", result), image)


@each("compression", ["fast", "small"])
@each(("channels", "dtype"), [*((n, np.uint8) for n in (1, 2, 3, 4)), (1, np.uint16)])
def test_tiff_out(server, rng, channels, dtype, compression):
    image = random_image(rng, 37, 45, channels, dtype)
    reply = server.post_raw("/process", image, format="tiff", compression=compression)
    assert_array_equal(np.atleast_3d(Image.open(io.BytesIO(reply.file("image/tiff")))), image)


def test_the_profile_and_density_go_both_ways(server, rng):
    image, density = random_image(rng, 8, 8), struct.pack(">IIB", 11811, 5906, 1)
    source = write_png(image, [(b"iCCP", b"p\0\0" + zlib.compress(PROFILE)), (b"pHYs", density)])
    info = Image.open(io.BytesIO(server.post_raw("/process", source, format="tif").body)).info
    assert (info["icc_profile"], info["dpi"]) == (PROFILE, (300, 150))

    source = saved(Image.fromarray(image), icc_profile=PROFILE, dpi=(300, 150))
    chunks = dict(png_chunks(server.post_raw("/process", source).body))
    assert zlib.decompress(chunks[b"iCCP"].split(b"\0", 2)[2]) == PROFILE
    assert chunks[b"pHYs"] == density
