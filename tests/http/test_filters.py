"""The pixels of every step, against reference.py."""

import platform

import numpy as np
import pytest
import reference
import reference_regions
from client import BACKEND, random_image
from random_steps import KINDS, any_image, any_region, any_step, pick, whole

ROUNDS = 40
MOST_PICTURES = 8


def check(server, image, **step):
    got = server.pixels("/process", image, steps=[step])
    reference.assert_matches(got, image, step)
    return got


@pytest.mark.parametrize("kind", KINDS)
def test_random_steps(server, rng, kind):
    for _ in range(ROUNDS):
        image = any_image(rng)
        check(server, image, **any_step(rng, kind, image))


@pytest.mark.skipif(BACKEND != "gpu", reason="needs a GPU: set TEST_BACKEND=gpu")
@pytest.mark.parametrize("kind", KINDS)
def test_the_gpu_gives_the_pixels_of_the_cpu(server, rng, kind):
    for _ in range(ROUNDS):
        image = any_image(rng, 300)
        step = any_step(rng, kind, image)
        results = [
            server.pixels("/process", image, steps=[step], backend=b) for b in ("gpu", "cpu")
        ]
        assert np.array_equal(*results), step


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
def test_a_processor_without_avx2_gives_the_same_pixels(server, start_server, rng):
    old = start_server("--backend", "cpu", env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA"})
    assert old.get("/info").json()["device"] == "SSE2"
    for kind in KINDS:
        for _ in range(4):
            image = any_image(rng)
            step = any_step(rng, kind, image)
            got = old.pixels("/process", image, steps=[step], backend="cpu")
            assert np.array_equal(got, server.pixels("/process", image, steps=[step])), step


@pytest.mark.parametrize(
    "step",
    [
        {"op": "blur", "type": "disk", "radius": 63},
        {"op": "blur", "type": "motion", "length": 125, "angle": 0.5},
        {"op": "blur", "type": "motion", "length": 125, "angle": 90},
        {"op": "blur", "type": "median", "radius": 31},
        {"op": "blur", "type": "bilateral", "sigma": 10, "range": 1},
        {"op": "blur", "radius": 1000, "linear": True},
        {"op": "close", "radius": 63, "shape": "cross"},
        {"op": "pixelate", "block": 1000},
        {"op": "resize", "width": 65535, "height": 2, "fit": "stretch"},
        {"op": "resize", "width": 65535, "height": 2, "fit": "contain", "gravity": "east"},
        {"op": "resize", "width": 3, "height": 2, "fit": "contain", "background": "blur"},
        {"op": "adjust", "brightness": 10, "contrast": 10, "saturation": 10},
        {"op": "fill", "regions": [{"box": [-1999, 0, -990, 9], "grow": 1000, "feather": 1000}]},
        {
            "op": "blur",
            "radius": 9,
            "border": "zero",
            "regions": [],
            "invert": True,
            "isolate": True,
        },
        {"op": "convolve", "kernel": [[1e38, 3e38], [2e38, 1e-40]]},
        {"op": "convolve", "kernel": {"x": [1e30, 2e30], "y": [1e-35, 3e-35]}},
        {"op": "convolve", "kernel": [[0, 0]], "offset": 77},
        {"op": "convolve", "kernel": [[1, -3, 1]], "alpha": "premultiply", "divisor": 1},
    ],
    ids=str,
)
def test_the_ends_of_each_range(server, rng, step):
    check(server, random_image(rng, 19, 23, 2, np.uint16), **step)


@pytest.mark.parametrize("samples", [np.uint8, np.uint16])
@pytest.mark.parametrize("shape", [(511, 511), (3, 4095), (4095, 1)], ids=str)
def test_the_largest_kernels(server, rng, shape, samples):
    kernel = rng.integers(0, 100, shape).tolist()
    check(server, random_image(rng, 9, 11, 1, samples), op="convolve", kernel=kernel)


@pytest.mark.parametrize("keys", [{}, {"linear": True}, {"border": "wrap", "offset": 9}], ids=str)
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("kind", ["random", "peak", "signed", "ring"])
def test_large_kernels_of_each_kind(server, rng, kind, channels, keys):
    y, x = np.mgrid[-20:21, -22:23]
    kernel = {
        "random": rng.random(x.shape),
        "peak": 1 / (0.01 + x * x + y * y),
        "signed": rng.normal(0.3, 1, x.shape),
        "ring": 1.0 * (abs(np.hypot(x, y) - 15) < 4),
    }[kind]
    check(
        server, random_image(rng, 50, 70, channels), op="convolve", kernel=kernel.tolist(), **keys
    )


@pytest.mark.parametrize("border", reference.BORDERS)
@pytest.mark.parametrize("sigma", [3, 6, 12, 40])
def test_a_gaussian_holds_where_its_error_is_multiplied(server, sigma, border):
    """A black hole in white meets the steep foot of the sRGB curve; an edge meets `amount`."""
    image = np.full((9 * sigma, 10 * sigma, 1), 65535, np.uint16)
    image[sigma // 2 : -sigma // 2, sigma:-sigma] = 0
    check(server, image, op="blur", sigma=sigma, border=border, linear=True)
    check(server, image // 12 + 30000, op="sharpen", sigma=sigma, border=border, amount=10)


@pytest.mark.parametrize("border", reference.BORDERS[:-1])
def test_a_flat_image_stays_flat(server, border):
    image = np.full((150, 211, 2), (51234, 60001), np.uint16)
    for sigma in (1, 7, 30, 1000):
        assert np.array_equal(server.pixels("/blur", image, sigma=sigma, border=border), image)


@pytest.mark.parametrize("keys", [{"sigma": 2}, {"sigma": 9}, {"radius": 3}], ids=str)
def test_rounding_is_unbiased(server, rng, keys):
    image, step = random_image(rng, 150, 150), {"op": "blur", **keys}
    assert abs((check(server, image, **step) - reference.apply(image, step)).mean()) < 0.02


@pytest.mark.parametrize(
    "step",
    [{"op": "blur", "sigma": 8}, {"op": "pixelate", "block": 7}, {"op": "resize", "width": 17}],
    ids=str,
)
def test_hidden_colour_never_bleeds(server, step):
    image = np.full((40, 40, 4), (255, 0, 255, 0), np.uint8)
    image[10:30, 10:30] = (0, 200, 0, 255)
    got = server.pixels("/process", image, steps=[step])
    assert (got[got[..., 3] > 0][:, :3] == (0, 200, 0)).all()


@pytest.mark.parametrize("border", reference.BORDERS)
@pytest.mark.parametrize("kind", ["gaussian", "median", "open", "pixelate"])
def test_scattered_regions_leave_the_rest_untouched(server, rng, kind, border):
    image = random_image(rng, 330, 420, 2)
    corners = [{"x": x, "y": y, "width": 9, "height": 9} for x in (-2, 413) for y in (-2, 323)]
    regions = corners + [any_region(rng, 330, 420) for _ in range(5)]
    step = {
        "gaussian": {"op": "blur", "sigma": 6, "border": border},
        "median": {"op": "blur", "type": "median", "radius": 2, "border": border},
        "open": {"op": "open", "radius": 4, "border": border},
        "pixelate": {"op": "pixelate", "block": 8},
    }[kind]
    got = check(server, image, **step, regions=regions)
    outside = reference_regions.coverage(image.shape[:2], regions)[..., 0] == 0
    assert np.array_equal(got[outside], image[outside])


def test_the_most_regions_as_fractions(server, rng):
    boxes = [{"box": [x, y, x + 0.005, y + 0.03]} for x, y in rng.random((4096, 2)) ** 3 * 0.97]
    image = random_image(rng, 40, 300)
    check(server, image, op="close", radius=2, border="wrap", regions=boxes, units="fraction")


def test_many_regions_of_every_kind_across_a_large_image(server, rng):
    """Past 32 regions, each part of the image gets a list of its own."""
    regions = [any_region(rng, 270, 400) for _ in range(40)]
    check(server, random_image(rng, 270, 400, 4), op="fill", color="c08040", regions=regions)


@pytest.mark.parametrize("feather", [3, 1000])
@pytest.mark.parametrize("top", [2, 45, 500])
def test_a_small_polygon_of_the_most_corners(server, rng, top, feather):
    angles = np.linspace(0, 2 * np.pi, 1024, endpoint=False)
    points = (np.c_[np.cos(angles), np.sin(angles)] * 5 + (8, top + 5)).tolist()
    regions = [{"points": points, "feather": feather}]
    check(server, random_image(rng, 1100, 16, 1), op="fill", regions=regions)


def test_slanted_boxes_with_only_a_corner_in_the_image(server, rng):
    boxes = [{"points": [2, y, -40, y + 30, -99, y + 9, -50, y - 30]} for y in range(9, 400, 4)]
    check(server, random_image(rng, 400, 8), op="fill", regions=boxes)


def test_a_polygon_holds_the_pixel_centres_on_its_outline(server):
    triangle = [{"points": [[0.5, 0.5], [8.5, 8.5], [0.5, 8.5]]}]
    got = check(server, np.full((9, 9, 1), 1, np.uint8), op="fill", regions=triangle)
    assert np.array_equal(got[..., 0], 1 - np.tri(9))


@pytest.mark.parametrize(
    "keys", [{"sigma": 3}, {"sigma": 30}, {"sigma": 1000}, {"radius": 1000}], ids=str
)
@pytest.mark.parametrize("side", [2, 40])
@pytest.mark.parametrize("border", ["clamp", "zero"])
@pytest.mark.parametrize("colour", [(10, 200, 90), (10, 200, 90, 20)], ids=str)
def test_an_isolated_blur_takes_nothing_from_outside(server, rng, colour, border, side, keys):
    image = random_image(rng, 150, 200, len(colour))
    image[50 : 50 + side, 70 : 70 + side] = colour
    regions = [{"x": 70, "y": 50, "width": side, "height": side}]
    got = server.pixels("/blur", image, regions=regions, isolate=True, border=border, **keys)
    assert np.array_equal(got, image)


def test_a_pipeline_equals_its_steps_sent_one_by_one(server, rng):
    for _ in range(12):
        source = image = any_image(rng)
        steps = []
        for _ in range(whole(rng, 2, 16)):
            steps.append(any_step(rng, pick(rng, *KINDS), image))
            if max(image.shape) > 200:
                steps[-1] = {"op": "resize", "width": 50, "height": 50}
            if sum("mask" in step or "source" in step for step in steps) > MOST_PICTURES:
                steps.pop()
                continue
            image = server.pixels("/process", image, steps=steps[-1:])
        assert np.array_equal(server.pixels("/process", source, steps=steps), image), steps


def test_steps_run_at_the_greater_depth(server, rng):
    shallow, step = random_image(rng, 30, 40, 4), {"op": "blur", "radius": 2}
    deep = check(server, shallow.astype(np.uint16) * 257, **step)
    assert np.array_equal(server.pixels("/blur", shallow, radius=2, depth=16), deep)
    narrowed = server.pixels("/blur", shallow.astype(np.uint16) * 257, radius=2, depth=8)
    assert np.array_equal(narrowed, np.rint(deep / 257))
