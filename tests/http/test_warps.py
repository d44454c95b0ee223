"""Zoom, spin, rotation by any angle and tints: what test_filters.py's random steps cannot show."""

import numpy as np
import pytest
import reference
from animation_files import frames_of
from client import random_image
from image_files import saved
from PIL import Image
from random_steps import any_image, any_step, pick
from scipy import ndimage

ZOOM, SPIN = {"op": "blur", "type": "zoom"}, {"op": "blur", "type": "spin"}


def run(server, image, *steps):
    return server.pixels("/process", image, steps=list(steps))


def errors_of(server, image, step):
    """In levels of 8 bits, with colour judged times its alpha."""
    want, top = reference.apply(image, step), np.iinfo(image.dtype).max
    errors = abs(run(server, image, step) - want) * 255 / top
    if image.shape[2] % 2 == 0:
        errors[..., :-1] *= want[..., -1:] / top
    return errors


def smoothed(image):
    return np.rint(ndimage.gaussian_filter(image.astype(float), (2, 2, 0))).astype(image.dtype)


@pytest.mark.parametrize("kind", reference.SWEEPS)
def test_a_smooth_picture_is_swept_within_a_few_levels(server, rng, kind):
    for _ in range(30):
        image = smoothed(any_image(rng, 90))
        step = any_step(rng, kind, image)
        # These put hard edges into what is swept.
        step.pop("isolate", None)
        if step.get("border") in {"zero", "wrap"}:
            step["border"] = "mirror"
        assert errors_of(server, image, step).max() <= 4, step


@pytest.mark.parametrize("kind", reference.SWEEPS)
def test_noise_is_swept_within_a_level_on_average(server, rng, kind):
    images = [any_image(rng, 40) for _ in range(80)]
    means = [errors_of(server, each, any_step(rng, kind, each)).mean() for each in images]
    assert np.mean(means) < 0.85


@pytest.mark.parametrize("step", [ZOOM | {"amount": 0.4}, SPIN | {"angle": 70}], ids=str)
@pytest.mark.parametrize("border", ["clamp", "zero"])
def test_a_picture_of_many_bands_matches_on_average(server, rng, step, border):
    image = random_image(rng, 90, 170, 1)
    step = step | {"center": [0.3, 0.6]} | ({"border": border} if "angle" in step else {})
    error = run(server, image, step) - reference.apply(image, step)
    assert abs(error).mean() < 1
    assert abs(error.mean()) < 0.05


@pytest.mark.parametrize(
    "step",
    [ZOOM | {"amount": 0}, ZOOM | {"amount": 1e-30}, SPIN | {"angle": 0}, SPIN | {"angle": 1e-9}]
    + [{"op": "rotate", "angle": angle, "crop": True} for angle in (0, 360, -720, 1e-12)]
    + [{"op": "fill", "opacity": 0}],
    ids=str,
)
def test_no_strength_changes_nothing(server, rng, step):
    image = random_image(rng, 40, 70, 3, np.uint16)
    assert np.array_equal(run(server, image, step), image)


@pytest.mark.parametrize("size", [(1, 1), (1, 9000), (3000, 2), (301, 420)], ids=str)
@pytest.mark.parametrize("center", [[0.5, 0.5], [0, 1], [0.9, 0.3]], ids=str)
def test_a_flat_picture_stays_flat(server, size, center):
    image = np.full((*size, 2), (51234, 60001), np.uint16)
    for keys in (
        ZOOM | {"amount": 1},
        ZOOM | {"amount": 0.02},
        SPIN | {"angle": 360},
        SPIN | {"angle": 2},
    ):
        assert np.array_equal(run(server, image, keys | {"center": center}), image), keys


@pytest.mark.parametrize("kind", reference.SWEEPS)
def test_detail_across_the_streaks_survives(server, kind):
    """Rings under a spin, and spokes under a zoom, with a period of about 8 pixels."""
    y, x = np.mgrid[:400, :400] - 199.5
    radius = np.hypot(x, y)
    wave = np.cos(radius * np.pi / 4 if kind == "spin" else 130 * np.arctan2(y, x))
    image = np.rint(128 + 100 * wave[..., None]).astype(np.uint8)
    got = run(server, image, SPIN | {"angle": 120} if kind == "spin" else ZOOM | {"amount": 0.1})
    ring = (radius > 160) & (radius < 190)
    # Reading between pixels at all leaves 95%.
    assert got[ring].std() > 0.92 * image[ring].std()


def test_the_centre_stays_sharp(server, rng):
    image = random_image(rng, 201, 201)
    for step in ZOOM | {"amount": 0.05}, SPIN | {"angle": 5}:
        got = run(server, image, step)
        assert np.array_equal(got[100, 100], image[100, 100])
        middle = np.s_[90:111, 90:111]
        assert abs(got - reference.apply(image, step))[middle].max() <= 2


@pytest.mark.parametrize("step", [ZOOM | {"amount": 0.9}, SPIN | {"angle": 200}], ids=str)
def test_an_isolated_sweep_takes_nothing_from_outside(server, rng, step):
    image = random_image(rng, 150, 200, 4)
    image[20:60, 30:90] = (10, 200, 90, 20)
    step = step | {"regions": [{"box": [30, 20, 90, 60]}], "isolate": True}
    assert np.array_equal(run(server, image, step), image)


@pytest.mark.parametrize(
    "step", [ZOOM | {"amount": 0.5}, SPIN | {"angle": 40}, {"op": "rotate", "angle": 17}], ids=str
)
def test_hidden_colour_never_shows(server, step):
    image = np.full((60, 60, 4), (255, 0, 255, 0), np.uint8)
    image[10:40, 15:35] = (0, 200, 0, 255)
    got = run(server, image, step)
    assert (got[got[..., 3] > 0][:, :3] == (0, 200, 0)).all()


def test_a_turn_is_clockwise_and_near_pillows(server, rng):
    image = smoothed(random_image(rng, 150, 220))
    got = run(server, image, {"op": "rotate", "angle": 25, "crop": True}).astype(float)
    height, width = got.shape[:2]
    turned = np.asarray(Image.fromarray(image).rotate(-25, Image.BICUBIC), float)
    corner = np.subtract(image.shape[:2], (height, width)) / 2
    want = ndimage.shift(turned, (*-corner, 0), order=1)[:height, :width]
    assert abs(got - want)[3:-3, 3:-3].mean() < 1


def test_a_turned_edge_has_no_halo(server, rng):
    image, angle = np.full((50, 80, 1), 200, np.uint8), rng.uniform(1, 89)
    got = run(server, image, {"op": "rotate", "angle": angle, "background": "404040"})
    assert (got.shape[2], got.min(), got.max()) == (1, 0x40, 200)
    assert ((got - 0x40) / (200 - 0x40)).sum() == pytest.approx(50 * 80, rel=0.002)


def test_a_long_picture_is_turned_exactly(server, rng):
    image, step = random_image(rng, 3, 60000, 1, np.uint16), {"op": "rotate", "angle": 0.002}
    reference.assert_matches(run(server, image, step), image, step)


def test_a_canvas_past_the_limit_is_refused(server):
    steps = [{"op": "rotate", "angle": 45}]
    reply = server.post_json("/process", np.zeros((1, 60000, 1), np.uint8), steps=steps)
    reply.problem(422, "image_too_large")


def test_every_frame_of_an_animation_is_warped(server, rng):
    frames = [random_image(rng, 30, 40) for _ in range(3)]
    first, *rest = map(Image.fromarray, frames)
    file = saved(first, "PNG", save_all=True, append_images=rest)
    steps = [pick(rng, ZOOM | {"amount": 0.3}, SPIN | {"angle": 30})]
    steps.append({"op": "rotate", "angle": 10, "background": "102030"})
    reply = server.post_json("/process", file, steps=steps, frames="all")
    assert np.array_equal(frames_of(reply.body), [run(server, each, *steps) for each in frames])


def test_a_turn_that_keeps_the_size_still_moves_pixels(server, rng):
    file = saved(Image.fromarray(random_image(rng, 32, 32)), "JPEG")
    steps = [{"op": "rotate", "angle": 1e-9, "crop": True}]
    reply = server.post_json("/process", file, steps=steps, format="jpeg", recompress="changed")
    reply.problem(400, "bad_spec", "recompress")


def test_a_turned_gif_keeps_its_colours_and_clear_corners(server):
    image = np.full((40, 60, 3), (10, 200, 90), np.uint8)
    fill = {"op": "fill", "color": "ff0000", "regions": [{"box": [0, 0, 30, 40]}]}
    steps = [fill, {"op": "rotate", "angle": 20}]
    (got,) = frames_of(server.post_json("/process", image, steps=steps, format="gif").body, "RGBA")
    want = run(server, image, *steps)
    assert np.array_equal(got[want[..., 3] == 255], want[want[..., 3] == 255])
    assert not got[want[..., 3] == 0][:, 3].any()


def test_a_tint_is_not_for_redaction(server, rng):
    reply = server.post_json(
        "/redact", random_image(rng, 9, 9), regions=[{"box": [1, 1, 5, 5]}], opacity=0.5
    )
    reply.problem(400, "bad_spec", "opacity")
