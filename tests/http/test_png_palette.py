"""`compression=small` gives a PNG of few colours a palette."""

import numpy as np
import pytest
from animation_files import Patch, apng, frames_of
from client import png_chunks, read_png, write_png
from image_files import icc_profile, iccp_chunk, opened, saved
from numpy.testing import assert_array_equal
from PIL import Image

PALETTE = 3  # The colour type.


def small(server, image, **keys):
    return server.post_raw("/process", image, compression="small", **keys).file("image/png")


def depth_and_type(file):
    return tuple(png_chunks(file)[0][1][8:10])


def noise(rng, count, channels, size=(90, 1031)):
    numbers = rng.choice(256**channels, count, replace=False)
    colours = np.column_stack([numbers >> 8 * c & 255 for c in range(channels)]).astype(np.uint8)
    return colours[rng.permutation(np.arange(np.prod(size)) % count)].reshape(*size, channels)


@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize(("count", "bits"), [(1, 1), (2, 1), (4, 2), (16, 4), (17, 8), (256, 8)])
def test_the_palette_is_exact(server, rng, channels, count, bits):
    image = noise(rng, count, channels)
    file = small(server, image)
    assert depth_and_type(file) == (bits, PALETTE)
    assert len(dict(png_chunks(file))[b"PLTE"]) == 3 * count
    wanted = opened(write_png(image), "RGBA")
    assert_array_equal(opened(file, "RGBA"), wanted)
    assert_array_equal(server.pixels("/process", file)[..., :3], wanted[..., :3])


def test_only_colours_that_are_not_opaque_have_an_alpha(server, rng):
    image = noise(rng, 40, 4)
    image[..., 3] = 255
    assert b"tRNS" not in dict(png_chunks(small(server, image)))
    image[0, :2, 3] = 0, 77
    assert dict(png_chunks(small(server, image)))[b"tRNS"] == bytes([0, 77])


def test_whole_bytes_are_used_where_they_compress_better(server, rng):
    glyphs = noise(rng, 16, 3, (40, 7))
    image = glyphs[rng.integers(0, 40, (200, 150))].reshape(200, -1, 3)
    indexed = Image.fromarray(image).quantize(16)
    sizes = {bits: len(saved(indexed, "PNG", bits=bits)) for bits in (4, 8)}
    file = small(server, image)
    assert sizes[8] < sizes[4]
    assert depth_and_type(file) == (8, PALETTE)
    assert len(file) <= sizes[8] * 1.02


def test_grey_gets_a_palette_only_to_save_bits(server, rng):
    few, many = noise(rng, 2, 1), noise(rng, 17, 1)
    assert depth_and_type(small(server, few)) == (1, PALETTE)
    assert_array_equal(opened(small(server, few), "L"), few)
    assert_array_equal(read_png(small(server, many)), many)


def test_what_gets_no_palette(server, rng):
    few = noise(rng, 3, 3)
    for image in noise(rng, 257, 3), few.astype(np.uint16) * 257:
        assert_array_equal(read_png(small(server, image)), image)
    assert_array_equal(server.pixels("/process", few), few)
    frames = [few, noise(rng, 3, 3)]
    assert_array_equal(
        frames_of(small(server, apng(list(map(Patch, frames))), frames="all")), frames
    )


@pytest.mark.parametrize(("space", "channels", "kind"), [(b"RGB ", 3, PALETTE), (b"GRAY", 1, 0)])
def test_the_profile_is_kept(server, rng, space, channels, kind):
    file = small(server, write_png(noise(rng, 2, channels), [iccp_chunk(icc_profile(space))]))
    assert depth_and_type(file)[1] == kind
    assert png_chunks(file)[1][0] == b"iCCP"


def test_the_gpu_gives_the_same_file(gpu_server, rng):
    image = noise(rng, 12, 4)
    file = small(gpu_server, image, backend="gpu")
    assert depth_and_type(file)[1] == PALETTE
    assert file == small(gpu_server, image, backend="cpu")
