"""Blurs that vary, ramps, depth maps and the disk's blades and highlights."""

import numpy as np
import pytest
import reference
from animation_files import frames_of
from client import random_image
from image_files import saved
from PIL import Image
from random_steps import any_image, any_ramp, any_regions, any_step

SIDE = 72
RAMP = [{"from": [0, 4], "to": [0, 60]}]


def check(server, image, **keys):
    step = {"op": "blur", **keys}
    got = server.pixels("/process", image, steps=[step])
    reference.assert_matches(got, image, step)
    return got


@pytest.mark.parametrize("kind", ["gaussian", "disk"])
def test_random_varying_steps(server, rng, kind):
    for _ in range(40):
        image = any_image(rng, 50)
        step = any_step(rng, kind, image) | {"vary": True}
        while not reference.is_confined(step):
            step |= any_regions(rng, image)
        check(server, image, **step)


def hard_picture(rng, size):
    """Black and white: a dot, noise and checks, at the size that a blur is most sensitive to."""
    y, x = np.mgrid[:SIDE, :SIDE]
    dot = np.hypot(x - SIDE // 2, y - SIDE // 2) < size
    noise = rng.random((SIDE, SIDE))[y // size, x // size] < 0.5
    return 255 * np.dstack([dot, noise, (x // size + y // size) % 2]).astype(np.uint8)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("border", reference.BORDERS)
@pytest.mark.parametrize("sigma", [0.6, 1.88, 3.2, 9, 40])
def test_the_gaussian_holds_on_hard_pictures(server, rng, sigma, border, linear):
    image = hard_picture(rng, int(np.ceil(sigma)))
    mask = rng.integers(0, 90000, (SIDE, SIDE, 1)).clip(0, 65535).astype(np.uint16)
    step = {"op": "blur", "sigma": sigma, "border": border, "linear": linear}
    step |= {"vary": True, "mask": mask}
    error = abs(server.pixels("/process", image, steps=[step]) - reference.apply(image, step))
    assert error.max() <= 3
    assert error.mean() <= 0.6


@pytest.mark.parametrize("sigma", [14, 40, 150])
def test_isolated_it_holds_where_a_far_pixel_outweighs_a_near_one(server, rng, sigma):
    y, x = np.mgrid[:SIDE, :SIDE]
    for share in rng.random(x.shape) ** 3, np.where(x < SIDE // 2, 1, (y + 1) / SIDE * 3 / sigma):
        mask = np.uint16(share[..., None] * 65535)
        keys = {"sigma": sigma, "mask": mask, "vary": True, "isolate": True, "linear": True}
        check(server, hard_picture(rng, 9), **keys)


def test_the_definition_is_scipys_gaussian_at_each_pixel(rng):
    plane, share = rng.random((9, 12)), rng.random((9, 12, 1))
    for border in reference.BORDERS:
        got = reference.varying_gaussian(plane.shape, share, [3, 7], border)(plane)
        for y, x in rng.integers(0, plane.shape, (5, 2)):
            want = reference.gaussian(plane, share[y, x] * [3, 7], border)
            assert got[y, x] == pytest.approx(want[y, x])


@pytest.mark.parametrize("keys", [{"sigma": 1000}, {"type": "disk", "radius": 63}], ids=str)
def test_the_greatest_blur_starts_gently(server, rng, keys):
    ramp = [{"from": [2, 0], "to": [20000 if "sigma" in keys else 600, 0]}]
    image = random_image(rng, 20, 40, 4)
    got = check(server, image, **keys, vary=True, regions=ramp)
    assert np.array_equal(got[:, :2], image[:, :2])


@pytest.mark.parametrize("keys", [{"sigma": 50}, {"type": "disk", "radius": 63}], ids=str)
@pytest.mark.parametrize("border", reference.BORDERS[:-1])
def test_a_flat_image_stays_flat(server, rng, keys, border):
    image = np.full((150, 300, 2), (51234, 60001), np.uint16)
    ramps = [any_ramp(rng, 150, 300)]
    got = server.pixels("/blur", image, **keys, vary=True, regions=ramps, border=border)
    assert np.array_equal(got, image)


@pytest.mark.parametrize(
    "keys", [{"sigma": 9}, {"sigma": 1000}, {"type": "disk", "radius": 30}], ids=str
)
@pytest.mark.parametrize("colour", [(10, 200, 90), (10, 200, 90, 20)], ids=str)
def test_isolated_it_takes_nothing_from_outside(server, rng, colour, keys):
    image = random_image(rng, 90, 120, len(colour))
    image[37:45, 67:75] = colour
    regions = [{"box": [70, 40, 72, 42], "feather": 3}]
    got = server.pixels("/blur", image, regions=regions, isolate=True, vary=True, **keys)
    assert np.array_equal(got, image)


def test_at_full_coverage_a_disk_is_the_plain_one(server, rng):
    image, keys = random_image(rng, 40, 300), {"type": "disk", "radius": 12, "blades": 5}
    varied = server.pixels("/blur", image, **keys, vary=True, regions=[{"box": [0, 0, 300, 40]}])
    assert abs(varied - server.pixels("/blur", image, **keys).astype(int)).max() <= 1


@pytest.mark.parametrize("keys", [{}, {"highlights": 1}], ids=str)
def test_a_light_has_a_corner_at_the_angle(server, keys):
    image = np.zeros((41, 41, 1), np.uint16)
    image[20, 20] = 65535
    lit = check(server, image, type="disk", radius=18, blades=3, angle=90, **keys)[..., 0]
    rows = np.flatnonzero(lit.any(1))
    assert (rows[0], rows[-1]) == (20 - 18, 20 + 9)
    assert list(np.flatnonzero(lit[rows[0]])) == [20]
    assert int(lit.sum()) == pytest.approx(65535 * (1 + 3 * keys.get("highlights", 0)), rel=0.01)


def test_highlights_leave_other_colours_and_what_is_in_focus(server):
    disk = {"type": "disk", "radius": 5, "highlights": 10}
    for colour in (200, 200, 200), (255, 0, 0):
        image = np.full((20, 20, 3), colour, np.uint8)
        assert np.array_equal(server.pixels("/blur", image, **disk), image)
    image = np.full((20, 20, 1), 240, np.uint8)
    got = server.pixels("/blur", image, **disk, vary=True, regions=[{"box": [0, 0, 20, 10]}])
    assert (got[:10] == 255).all()
    assert (got[10:] == 240).all()


def test_each_frame_varies_alike(server, rng):
    frames = [random_image(rng, 64, 30) for _ in range(3)]
    first, *rest = map(Image.fromarray, frames)
    file, keys = saved(first, "PNG", save_all=True, append_images=rest), {"sigma": 6, "vary": True}
    reply = server.post_form("/blur", image=file, spec=keys | {"regions": RAMP, "frames": "all"})
    for got, frame in zip(frames_of(reply.body), frames, strict=True):
        assert np.array_equal(got, server.pixels("/blur", frame, **keys, regions=RAMP))


def send(server, step):
    image = saved(Image.new("RGB", (40, 64), "white"), "PNG")
    return server.post_form("/process", image=image, spec={"steps": [step]})


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"vary": True}, "vary"),
        ({"type": "box", "sigma": None, "radius": 2, "vary": True, "regions": RAMP}, "vary"),
        ({"focus": 0.5, "regions": RAMP}, "focus"),
        ({"type": "disk", "sigma": None, "radius": 2, "angle": 10}, "angle"),
        ({"regions": [{"from": [0, 9]}]}, "regions[0].to"),
        ({"regions": [{"from": [3, 9], "to": [3, 9]}]}, "regions[0].to"),
        ({"regions": [{"from": 3, "to": [3, 9]}]}, "regions[0].from"),
        ({"regions": [RAMP[0] | {"feather": 2}]}, "regions[0].feather"),
        ({"regions": [RAMP[0] | {"box": [0, 0, 9, 9]}]}, "regions[0].box"),
        ({"regions": [{"from": [0, 0.5], "to": [0, 1]}]}, "regions[0]"),
        ({"regions": [{"from": [0, 64], "to": [0, 90]}]}, "regions[0]"),
        ({"op": "redact", "sigma": None, "regions": RAMP}, "regions[0].from"),
    ],
    ids=str,
)
def test_mistakes_are_refused(server, keys, field):
    reply = send(server, {"op": "blur", "sigma": 3} | keys)
    assert (reply.status, reply.json()["field"]) == (400, f"steps[0].{field}")


@pytest.mark.parametrize("step", [{"op": "fill"}, {"op": "pixelate", "block": 4}], ids=str)
def test_a_ramp_on_a_step_that_hides_must_be_meant(server, step):
    warned, meant = (send(server, step | {"regions": RAMP, "soft": s}) for s in (False, True))
    assert "readable" in warned.headers["Blurd-Warning"]
    assert "Blurd-Warning" not in meant.headers
    assert warned.body == meant.body
