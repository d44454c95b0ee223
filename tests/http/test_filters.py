"""The pixels of every step, against reference.py."""

import numpy as np
import pytest
import reference
from client import BACKEND, random_image

ROUNDS = 40


def pick(rng, *options):
    return options[rng.integers(len(options))]


def whole(rng, low, high):
    """Both included, and small numbers more often than large."""
    return low + int((high - low + 2) ** rng.random()) - 1


def some_of(rng, **keys):
    return {key: value for key, value in keys.items() if rng.random() < 0.4}


def any_image(rng, longest=70):
    height, width = (pick(rng, whole(rng, 1, 5), *rng.integers(6, longest, 2)) for _ in "yx")
    return random_image(rng, height, width, rng.integers(1, 5), pick(rng, np.uint8, np.uint16))


def any_region(rng, height, width):
    """It holds the pixel that it is drawn around."""
    sides = rng.uniform(2, 30, 2)
    corner = rng.integers(0, (width, height)) + 0.5 - sides * rng.uniform(0.2, 0.8, 2)
    box = dict(zip(("x", "y", "width", "height"), [*corner, *sides]))
    return box | some_of(rng, shape="ellipse", feather=rng.uniform(0, 12))


def any_regions(rng, image):
    if rng.random() < 0.65:
        return {}
    regions = [any_region(rng, *image.shape[:2]) for _ in range(whole(rng, 0, 6))]
    return {"regions": regions} | some_of(rng, invert=True)


def any_kernel(rng, height, width):
    low = pick(rng, 0, 0, -0.5, -1)
    x, y = rng.uniform(low, 1, width), rng.uniform(low, 1, height)
    dense = rng.uniform(low, 1, (height, width))
    sparse = dense * (rng.random(dense.shape) < 0.2)
    rows = pick(rng, dense, sparse, np.outer(y, x), np.outer(y, x).round(5))
    return pick(rng, rows.tolist(), rows.tolist(), {"x": x.tolist(), "y": y.tolist()})


def convolve_keys(rng, image):
    height, width = whole(rng, 1, 20), whole(rng, 1, 20)
    keys = {"kernel": any_kernel(rng, height, width)} | some_of(
        rng,
        divisor=rng.uniform(0.3, 1) * height * width * pick(rng, 1, 1, -1),
        offset=rng.uniform(-50, 200),
        absolute=True,
        flip=True,
        anchor=rng.integers(0, (width, height)).tolist(),
        alpha=pick(rng, "keep", "straight"),
        linear=True,
    )
    fits = height <= image.shape[0] and width <= image.shape[1]
    size = pick(rng, "same", "full", "valid" if fits else "same")
    return keys | {"size": size} | (any_regions(rng, image) if size == "same" else {})


def morphology_keys(rng, _image):
    element = rng.random((whole(rng, 1, 9), whole(rng, 1, 9))) < pick(rng, 0, 0.3, 0.8, 1)
    element[tuple(rng.integers(0, element.shape))] = True
    shaped = {"radius": whole(rng, 0, 9), "shape": pick(rng, "square", "disk", "cross")}
    return pick(rng, shaped, {"kernel": element.astype(int).tolist()})


def resize_keys(rng, _image):
    fit = pick(rng, "inside", "cover", "stretch")
    sides = {"width": whole(rng, 1, 90), "height": whole(rng, 1, 90)}
    if fit != "cover":
        sides.pop(pick(rng, "width", "height", "neither"), None)
    return sides | {"fit": fit} | some_of(rng, enlarge=False)


def crop_keys(rng, image):
    y, x = rng.integers(0, image.shape[:2]).tolist()
    height, width = rng.integers(1, (image.shape[0] - y + 1, image.shape[1] - x + 1)).tolist()
    return {"x": x, "y": y, "width": width, "height": height}


def one_or_two(rng, draw):
    return pick(rng, draw(), [draw(), draw()], [draw(), 0], [0, draw()])


def sharpen_keys(rng, _image):
    sigma = 0.3 * 300 ** rng.random()
    return some_of(rng, sigma=sigma, amount=rng.uniform(0, 10), threshold=rng.uniform(0, 20))


def bilateral_keys(rng, _image):
    return {"sigma": rng.uniform(0.5, 3)} | some_of(rng, range=rng.uniform(1, 255))


# Each op or blur type: how to draw its own keys, and which shared ones it takes.
ALL_SHARED = "border linear regions"
KINDS = {
    "gaussian": (lambda r, _: {"sigma": one_or_two(r, lambda: 2000 ** r.random() / 2)}, ALL_SHARED),
    "box": (lambda r, _: {"radius": one_or_two(r, lambda: whole(r, 0, 1000))}, ALL_SHARED),
    "disk": (lambda r, _: {"radius": whole(r, 0, 16)}, ALL_SHARED),
    "motion": (lambda r, _: {"length": r.uniform(1, 30), "angle": r.normal(0, 300)}, ALL_SHARED),
    "median": (lambda r, _: {"radius": whole(r, 0, 7)}, "border regions"),
    "bilateral": (bilateral_keys, "border regions"),
    "convolve": (convolve_keys, "border"),
    "sharpen": (sharpen_keys, "border regions"),
    "edges": (lambda r, _: {}, "border regions"),
    **dict.fromkeys(("erode", "dilate", "open", "close"), (morphology_keys, "border regions")),
    "pixelate": (lambda r, _: {"block": whole(r, 1, 100)}, "linear regions"),
    "resize": (resize_keys, "linear"),
    "crop": (crop_keys, ""),
}


def any_step(rng, kind, image):
    own_keys, shared = KINDS[kind]
    step = {"op": kind} if kind in reference.OPS else {"op": "blur", "type": kind}
    step |= own_keys(rng, image)
    if "border" in shared:
        step["border"] = pick(rng, *reference.BORDERS)
    if "linear" in shared:
        step |= some_of(rng, linear=True)
    if "regions" in shared:
        step |= any_regions(rng, image)
    return step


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
    outside = reference.coverage(image.shape[:2], regions)[..., 0] == 0
    assert np.array_equal(got[outside], image[outside])


def test_the_most_regions_as_fractions(server, rng):
    boxes = [{"x": x, "y": y, "width": 0.02, "height": 0.03} for x, y in rng.random((256, 2)) * 0.9]
    image = random_image(rng, 120, 160)
    check(server, image, op="close", radius=2, border="wrap", regions=boxes, units="fraction")


def test_a_pipeline_equals_its_steps_sent_one_by_one(server, rng):
    for _ in range(12):
        source = image = any_image(rng)
        steps = []
        for _ in range(whole(rng, 2, 16)):
            steps.append(any_step(rng, pick(rng, *KINDS), image))
            if max(image.shape) > 200:
                steps[-1] = {"op": "resize", "width": 50, "height": 50}
            image = server.pixels("/process", image, steps=steps[-1:])
        assert np.array_equal(server.pixels("/process", source, steps=steps), image), steps


def test_steps_run_at_the_greater_depth(server, rng):
    shallow, step = random_image(rng, 30, 40, 4), {"op": "blur", "radius": 2}
    deep = check(server, shallow.astype(np.uint16) * 257, **step)
    assert np.array_equal(server.pixels("/blur", shallow, radius=2, depth=16), deep)
    narrowed = server.pixels("/blur", shallow.astype(np.uint16) * 257, radius=2, depth=8)
    assert np.array_equal(narrowed, np.rint(deep / 257))
