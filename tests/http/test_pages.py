"""A TIFF's pages, kept or chosen, as Pillow and libtiff's own programs read them."""

import io
import re
import shutil
import struct

import numpy as np
import pytest
from client import random_image
from icc_files import in_srgb, matrix_tags, power_curve, profile
from image_files import opened, saved
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence, TiffImagePlugin
from tiff_files import GREY, SAMPLE_FORMAT, SUBFILE, tiff
from tools import require, require_format, run_tool

ADOBE_RGB = profile(b"RGB ", matrix_tags(power_curve(2.2)))
FILL = [{"op": "fill", "regions": [{"box": [2, 3, 9, 7]}]}]


@pytest.fixture(autouse=True)
def _needs_tiff(server):
    require_format(server, "tiff")


def joined(*pages):
    """One TIFF from several."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for page in pages:
            writer.write(page)
            writer.newFrame()
        return file.getvalue()


def pages_of(file):
    """Each page's pixels, and its tags by number."""
    pages = ImageSequence.Iterator(Image.open(io.BytesIO(file)))
    return [(np.array(page), dict(page.tag_v2)) for page in pages]


def kept(server, file, **keys):
    reply = server.post_raw("/process", file, **{"format": "same", **keys})
    assert reply.warnings() == []
    return reply.file("image/tiff")


def fax(bits, **options):
    return saved(Image.fromarray(bits), "TIFF", compression="group4", **options)


@pytest.fixture
def mixed(rng):
    """Pages that differ in every way, and their file."""
    images = [
        rng.random((31, 45)) < 0.5,
        random_image(rng, 300, 400),
        random_image(rng, 20, 19, 1, np.uint16)[..., 0],
        random_image(rng, 17, 23, 4),
        random_image(rng, 40, 15, 1)[..., 0],
    ]
    return images, joined(
        fax(images[0], dpi=(204, 98)),
        saved(images[1], "TIFF", dpi=(300, 300), icc_profile=ADOBE_RGB, compression="tiff_lzw"),
        *(saved(image, "TIFF") for image in images[2:]),
    )


def check_mixed(result, images):
    pages = pages_of(result)
    for (pixels, _), image in zip(pages, images, strict=True):
        wanted = image.copy()
        wanted[3:7, 2:9] = (0, 0, 0, 255) if image.shape[2:] == (4,) else 0
        assert pixels.dtype == wanted.dtype
        assert_array_equal(pixels, wanted)
    tags = [tags for _, tags in pages]
    assert [page[259] for page in tags] == [4, 8, 8, 8, 8]
    assert [(page.get(282), page.get(283)) for page in tags[:3]] == [
        (204, 98),
        (300, 300),
        (None, None),
    ]
    assert [page.get(34675) for page in tags] == [None, ADOBE_RGB, None, None, None]
    assert [page[297] for page in tags] == [(number, 5) for number in range(5)]


@pytest.mark.parametrize("keys", [{}, {"format": "tiff", "frames": "all"}])
def test_each_page_keeps_its_size_depth_colour_and_density(server, mixed, keys):
    images, file = mixed
    check_mixed(kept(server, file, steps=FILL, **keys), images)


def test_pages_on_the_gpu(gpu_server, mixed):
    images, file = mixed
    check_mixed(kept(gpu_server, file, steps=FILL, backend="gpu"), images)


def test_the_cpu_goes_on_from_a_page_that_the_gpu_fails(start_faulty, rng):
    server = start_faulty("fake_gpu")
    width_that_fails = 11
    images = [random_image(rng, 9, width) for width in (30, width_that_fails, 40)]
    file = joined(*(saved(image, "TIFF") for image in images))
    for (pixels, _), image in zip(pages_of(kept(server, file, steps=FILL)), images, strict=True):
        image[3:7, 2:9] = 0
        assert_array_equal(pixels, image)
    assert server.metric("blurd_gpu_fallbacks_total") == 1


def test_libtiff_reads_the_result_without_complaint(server, mixed, tmp_path):
    images, file = mixed
    (tmp_path / "in.tif").write_bytes(file)
    (tmp_path / "out.tif").write_bytes(kept(server, file))
    require(shutil.which("tiffinfo"), "tiffinfo")
    told = run_tool("sh", "-c", "tiffinfo -D out.tif 2>complaints", folder=tmp_path).decode()
    assert (tmp_path / "complaints").read_text() == ""
    sizes = re.findall(r"Width: (\d+) Image Length: (\d+)", told)
    assert [(int(height), int(width)) for width, height in sizes] == [i.shape[:2] for i in images]
    assert told.count("CCITT Group 4") == 1
    # As a BigTIFF in tiles, with the other byte order.
    run_tool("tiffcp", "-8", "-B", "-t", "-c", "lzw", "in.tif", "big.tif", folder=tmp_path)
    check_mixed(kept(server, (tmp_path / "big.tif").read_bytes(), steps=FILL), images)


def test_steps_are_planned_for_each_page(server, rng):
    images = [random_image(rng, *size) for size in ((40, 80), (90, 30), (40, 80))]
    pages = [saved(image, "TIFF") for image in images[:2]]
    pages.append(saved(images[2], "TIFF", tiffinfo={274: 6}))
    steps = [{"op": "resize", "width": 20}, {"op": "blur", "sigma": 1}]
    result = pages_of(kept(server, joined(*pages), steps=steps))
    assert [pixels.shape[:2] for pixels, _ in result] == [(10, 20), (60, 20), (40, 20)]
    for (pixels, _), page in zip(result, pages, strict=True):
        assert_array_equal(pixels, server.pixels("/process", page, steps=steps))


def test_an_overlay_takes_each_pages_colours(server):
    page, overlay = np.zeros((8, 8, 3), np.uint8), np.full((8, 8, 3), (200, 60, 40), np.uint8)
    plain, wide = saved(page, "TIFF"), saved(page, "TIFF", icc_profile=ADOBE_RGB)
    spec = {"steps": [{"op": "overlay", "source": overlay}], "format": "same"}
    reply = server.post_form("/process", image=joined(plain, wide, plain), spec=spec)
    first, second, third = (pixels for pixels, _ in pages_of(reply.file("image/tiff")))
    assert_array_equal(first, overlay)
    assert_array_equal(third, overlay)
    assert np.abs(in_srgb(Image.fromarray(second), ADOBE_RGB) - overlay.astype(int)).max() <= 2


@pytest.mark.parametrize("width", [1, 8, 13, 64])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_only_black_and_white_becomes_a_fax(server, rng, width, channels):
    bits = rng.random((9, width)) < 0.5
    image = np.repeat(bits[..., None] * np.uint8(255), channels, 2)
    image[..., 3 if channels > 2 else 1 :] = 255
    ((pixels, tags),) = pages_of(kept(server, image, format="tiff", frames="all"))
    assert (tags[259], tags[262]) == (4, 0)
    assert_array_equal(pixels, bits)
    for keys in {}, {"frames": "all", "depth": 8}:
        assert_array_equal(opened(kept(server, image, format="tiff", **keys)), image)
    image[-1, rng.integers(width), -1] ^= 1
    assert_array_equal(opened(kept(server, image, format="tiff", frames="all")), image)


def test_a_black_and_white_page_stays_a_fax_when_the_format_is_named(server, rng):
    bits = rng.random((9, 13)) < 0.5
    ((pixels, tags),) = pages_of(kept(server, fax(bits), format="tiff"))
    assert tags[259] == 4
    assert_array_equal(pixels, bits)


def test_same_keeps_jpeg_pages_small(server, rng, tmp_path):
    smooth = np.array(Image.fromarray(random_image(rng, 20, 25)).resize((501, 403), Image.BICUBIC))
    jpegs = [saved(page, "TIFF", compression="jpeg") for page in (smooth, smooth[..., 0].copy())]
    file = joined(*jpegs, saved(smooth[:9, :9].copy(), "TIFF"))
    result, exact = (kept(server, file, steps=FILL, **keys) for keys in ({}, {"lossless": True}))
    assert [tags[259] for _, tags in pages_of(result)] == [7, 7, 8]
    assert len(kept(server, file, quality=30)) < len(result) < 1.5 * len(file)
    for (pixels, _), (wanted, tags) in zip(pages_of(result), pages_of(exact), strict=True):
        assert tags[259] == 8
        assert np.abs(pixels - wanted.astype(int)).mean() < 3
    (tmp_path / "out.tif").write_bytes(result)
    require(shutil.which("tiffinfo"), "tiffinfo")
    assert run_tool("sh", "-c", "tiffinfo -D out.tif 2>&1 >/dev/null", folder=tmp_path) == b""
    clear = [
        {"op": "resize", "width": 50, "height": 9, "fit": "contain", "background": "transparent"}
    ]
    for keys in {"format": "tiff"}, {"depth": 8}, {"steps": clear}:
        assert pages_of(kept(server, jpegs[0], **keys))[0][1][259] == 8


@pytest.mark.parametrize("shape", [(900, 1100, 3), (900, 1100), (1, 1, 3), (65535, 1), (8, 65500)])
def test_a_jpeg_page_of_noise_fits_at_any_size(server, rng, shape):
    noise = (rng.random(shape) < 0.5) * np.uint8(250)
    file = saved(
        noise, "TIFF", compression="jpeg", quality=100, strip_size=max(shape[1] * 48, 4096)
    )
    ((pixels, tags),) = pages_of(kept(server, file, quality=100))
    assert tags[259] == 7
    assert np.abs(pixels - noise.astype(int)).max() <= 8


def test_max_bytes_lowers_the_quality_of_jpeg_pages(server, rng):
    photograph = saved(random_image(rng, 80, 90), "TIFF", compression="jpeg")
    file = joined(photograph, photograph, fax(np.ones((9, 9), bool)))
    limit = len(kept(server, file, quality=50))
    reply = server.post_raw("/process", file, format="same", max_bytes=limit)
    assert 0.9 * limit < len(reply.body) <= limit
    assert reply.body == kept(server, file, quality=int(reply.headers["Blurd-Quality"]))


def test_a_region_that_misses_a_page_names_it(server, rng):
    file = joined(*(saved(random_image(rng, 9, width), "TIFF") for width in (30, 30, 10)))
    reply = server.post_raw("/redact", file, format="same", regions=[{"box": [20, 0, 30, 9]}])
    assert reply.problem(400, "bad_spec", "on page 2")["field"] == "regions[0]"


def test_a_checkerboard_fits_as_a_fax(server):
    bits = np.indices((700, 900)).sum(0) % 2 == 0
    bits[::2] = True
    assert_array_equal(pages_of(kept(server, fax(bits)))[0][0], bits)


def test_one_page(server, mixed):
    images, file = mixed
    for number, image in enumerate(images):
        ((pixels, _),) = pages_of(kept(server, file, frame=number))
        assert_array_equal(pixels, image)
    assert_array_equal(server.pixels("/process", file, frame=3), images[3])
    server.post_raw("/process", file, frame=5).problem(400, "bad_spec", "the file has 5")


def test_only_a_tiff_holds_pages(server, mixed):
    for format in "png", "webp", "auto":
        reply = server.post_raw("/process", mixed[1], frames="all", format=format)
        reply.problem(400, "bad_spec", "format tiff")


def test_thumbnails_between_pages_are_left_out(server, rng):
    pages = [random_image(rng, 9, 12) for _ in range(2)]
    small = saved(pages[0][::3, ::3].copy(), "TIFF", tiffinfo={SUBFILE: 1})
    file = joined(small, saved(pages[0], "TIFF"), *[small] * 40, saved(pages[1], "TIFF"), small)
    assert_array_equal([pixels for pixels, _ in pages_of(kept(server, file))], pages)


def test_a_page_that_cannot_be_read_is_named_and_spoils_no_other(server, rng):
    page = random_image(rng, 9, 12, 1)
    good = tiff(page, GREY)
    file = joined(good, tiff(page, GREY, tags={SAMPLE_FORMAT: [2]}), good)
    server.post_raw("/process", file, format="same").problem(415, "unsupported_format", "page 1")
    assert_array_equal(server.pixels("/process", file, frame=2), page)
    whole = joined(good, good, good)
    for cut in len(whole) - 60, len(whole) - len(good) + 20:
        server.post_raw("/process", whole[:cut], format="same").problem(422, "corrupt_image")
        assert_array_equal(server.pixels("/process", whole[:cut], frame=1), page)


def repeated(page, count):
    """Directories that all share the pixels of a file from tiff()."""
    (entries,) = struct.unpack_from("<H", page, 8)
    directory = page[8 : 10 + 12 * entries]
    file = page[:4] + struct.pack("<I", len(page)) + page[8:]
    step = len(directory) + 4
    links = [len(page) + step * number for number in range(1, count)] + [0]
    return file + b"".join(directory + struct.pack("<I", link) for link in links)


def test_limits_hold_over_all_pages(start_server, rng):
    server = start_server("--max-pixels", 1000)
    small, full, large = (tiff(random_image(rng, rows, 50, 1), GREY) for rows in (2, 20, 21))
    assert len(pages_of(kept(server, repeated(full, 16)))) == 16
    assert len(pages_of(kept(server, joined(full, *[small] * 40)))) == 41
    for file, steps, mentions in [
        (repeated(full, 17), [], "17 pages"),
        (joined(small, large), [], "a page is 50x21"),
        (repeated(small, 41), [{"op": "resize", "width": 100}], "41 pages"),
        (repeated(tiff(np.zeros((1, 2, 1)), GREY), 10001), [], "over 10000 pages"),
    ]:
        reply = server.post_raw("/process", file, format="same", steps=steps)
        reply.problem(422, "image_too_large", mentions)


def test_memory_holds_one_page_at_a_time(start_server):
    server = start_server("--memory", "128M", "--max-body", "4M")
    sizes = [(100, 100)] + [(2000, 3000), (1500, 1000)] * 20
    pages = {size: fax(np.ones(size, bool)) for size in sizes}
    result = Image.open(io.BytesIO(kept(server, joined(*map(pages.get, sizes)), steps=FILL)))
    assert [page.size[::-1] for page in ImageSequence.Iterator(result)] == sizes
