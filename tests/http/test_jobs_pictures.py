"""Masks and overlays: how they are sent, the formats that they come in, and their colours."""

import io

import numpy as np
import pytest
import reference
import reference_pixels
from animation_files import Patch, apng
from client import data_url, encode_form, random_image, write_png
from heif_files import avif, heic, jxl
from icc_files import as_pillow_shows, in_srgb, matrix_tags, power_curve, profile
from image_files import exif, iccp_chunk, opened, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from tiff_files import psd
from tools import require_format

each = pytest.mark.parametrize
ADOBE = profile(b"RGB ", matrix_tags(power_curve(2.2)))
LINEAR_GREY = profile(b"GRAY", {b"kTRC": power_curve(1)})
WRITERS = {
    **{
        kind: lambda image, kind=kind: saved(image, kind.upper())
        for kind in ("png", "jpeg", "webp", "gif", "bmp", "tiff", "tga")
    },
    "pnm": lambda image: saved(image, "PPM"),
    "psd": lambda image: psd(image, mode=3),
    "avif": avif,
    "heic": heic,
    "jxl": jxl,
}


def process(server, image, *steps, **keys):
    return server.post_form("/process", image=image, spec={"steps": steps, **keys})


def steps_with(picture):
    return [{"op": "fill", "mask": picture}, {"op": "overlay", "source": picture}]


@each("kind", WRITERS)
def test_every_input_format_serves(server, rng, kind):
    require_format(server, kind)
    image, file = random_image(rng, 70, 90), WRITERS[kind](random_image(rng, 64, 80))
    decoded = server.pixels("/process", file)
    for sent, meant in zip(steps_with(file), steps_with(decoded)):
        reference.assert_matches(process(server, image, sent).pixels(), image, meant)


@each("orientation", range(1, 9))
def test_a_picture_is_turned_as_the_image_is(server, rng, orientation):
    image, stored = random_image(rng, 20, 30), random_image(rng, 11, 17, 4)
    file = saved(stored, "PNG", exif=exif(orientation))
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    for orient, picture in ((True, upright), (False, stored)):
        for sent, meant in zip(steps_with(file), steps_with(picture)):
            got = process(server, image, sent, orient=orient).pixels()
            reference.assert_matches(got, image, meant)


@each("mode", ["1", "P"])
def test_a_mask_of_one_bit_is_no_map_of_labels(server, rng, mode):
    covered = rng.random((9, 12)) < 0.5
    mask = Image.fromarray(covered.astype(np.uint8), "P")
    mask.putpalette([0, 0, 0, 255, 255, 255])
    step = {"op": "fill", "mask": saved(mask.convert(mode), "PNG")}
    got = process(server, np.full((9, 12), 1, np.uint8), step).pixels()
    assert_array_equal(got[..., 0], ~covered)


def test_every_way_to_send_a_mask(server, rng):
    image, mask = random_image(rng, 20, 30), random_image(rng, 9, 12, 1)
    step = {"op": "blur", "radius": 1}
    replies = [
        server.post_form("/blur", image=image, mask=mask, radius=1),
        server.post_form("/blur", matte=mask, image=image, spec={"radius": 1, "mask": "matte"}),
        server.post_form("/blur", image=image, mask=data_url(mask), radius=1),
        server.post_form("/convolve", image=image, mask=mask, kernel=[[1] * 3] * 3),
        server.post_form("/process", image=image, m=mask, steps=[step | {"mask": "m"}]),
        server.post_json("/blur", image, mask=mask, radius=1),
        server.post_raw("/blur", image, mask=data_url(mask), radius=1),
    ]
    for reply in replies:
        reference.assert_matches(reply.pixels(), image, step | {"mask": mask})


def test_one_file_may_be_both_a_mask_and_an_overlay(server, rng):
    image, logo = random_image(rng, 20, 30), random_image(rng, 9, 12, 4)
    reply = server.post_form("/process", image=image, logo=logo, steps=steps_with("logo"))
    for step in steps_with(logo):
        image = process(server, image, step).pixels()
    assert_array_equal(reply.pixels(), image)


def test_a_request_has_up_to_eight_pictures(server, rng):
    image = random_image(rng, 9, 12)
    files = {f"p{i}": random_image(rng, 3, 3) for i in range(9)}
    by_name = [{"op": "overlay", "source": name} for name in files]
    inline = [{"op": "overlay", "source": file} for file in files.values()]
    eight = server.post_form(
        "/process", image=image, steps=by_name[:8] * 2, **dict(list(files.items())[:8])
    )
    assert_array_equal(eight.pixels(), process(server, image, *inline[:8] * 2).pixels())
    assert process(server, image, *inline).problem(400, "bad_spec")["field"] == "steps[8].source"
    nine = server.post_form("/process", image=image, steps=by_name, **files)
    nine.problem(400, "bad_request", "8 pictures")


def test_a_picture_is_never_passed_over(server, rng):
    image, mask = random_image(rng, 9, 12), random_image(rng, 9, 12, 1)
    for path, parts in (
        ("/process", {"mask": mask, "steps": [{"op": "fill"}]}),
        ("/blur", {"mask": mask, "spec": {"sigma": 2, "mask": mask}}),
        ("/blur", {"Matte": mask, "sigma": 2}),
    ):
        server.post_form(path, image=image, **parts).problem(400, "bad_request", "no key uses")
    twice = encode_form([("image", image), ("mask", mask), ("mask", mask), ("sigma", 2)])
    server.request("POST", "/blur", *twice).problem(400, "bad_request", "twice")
    as_address = server.post_form("/blur", image=image, sigma=2, mask=f"{server.url}/mask.png")
    as_address.problem(400, "bad_spec", "fetches none")


@each(("op", "key"), [("fill", "mask"), ("overlay", "source")])
def test_a_bad_picture_is_named(server, rng, op, key):
    image = random_image(rng, 30, 40)
    for file, status, code in (
        (write_png(image)[:-500], 422, "corrupt_image"),
        (write_png(image)[:20], 422, "corrupt_image"),
        (b"<svg/>", 415, "unsupported_format"),
    ):
        outputs = [{"name": "a"}, {"name": "b", "steps": [{"op": op, key: file}]}]
        problem = process(server, image, outputs=outputs).problem(status, code)
        assert problem["field"] == f"outputs[1].steps[0].{key}"


def test_an_svg_logo_in_a_part_of_its_own_is_refused_as_svg(server, rng):
    spec = {"steps": [{"op": "overlay", "source": "logo"}]}
    logo = b'\xef\xbb\xbf<?xml version="1.0"?>\n<svg/>'
    form = encode_form([("image", random_image(rng, 30, 40)), ("logo", logo), ("spec", spec)])
    problem = server.request("POST", "/process", *form).problem(415, "unsupported_format", "SVG")
    assert problem["field"] == "steps[0].source"


def without_last_scan(image):
    data = saved(image, "JPEG", progressive=True)
    return data[: data.rindex(b"\xff\xc4")] + b"\xff\xd9"


PARTLY_READ = {
    "png": ("first frame", lambda image: apng([Patch(image), Patch(image)])),
    "jpeg": ("last scans", without_last_scan),
    "tiff": (
        "several pages",
        lambda image: saved(image, "TIFF", save_all=True, append_images=[Image.new("L", (2, 2))]),
    ),
}


@each("kind", PARTLY_READ)
def test_a_picture_that_is_only_partly_read_is_named_in_a_warning(server, rng, kind):
    require_format(server, kind)
    words, write = PARTLY_READ[kind]
    image = random_image(rng, 30, 40) | 128
    mask, overlay = process(server, image, *steps_with(write(image))).warnings()
    assert "steps[0].mask" in mask
    assert "steps[1].source" in overlay
    assert words in mask
    assert words in overlay


def test_a_masks_profile_means_nothing(server, rng):
    image, mask = random_image(rng, 20, 30), random_image(rng, 9, 12, 1)
    step = {"op": "fill", "mask": write_png(mask, [iccp_chunk(LINEAR_GREY)])}
    got = process(server, image, step, profile="srgb").pixels()
    reference.assert_matches(got, image, step | {"mask": mask})


def test_an_srgb_logo_on_a_display_p3_photograph(server, rng):
    """The matrix is that of linear light, and follows from the two sets of primaries."""
    to_p3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
    image, logo = random_image(rng, 20, 30), random_image(rng, 9, 12, 4)
    colour = reference_pixels.from_light(reference_pixels.to_light(logo[..., :3] / 255) @ to_p3.T)
    in_p3 = np.dstack([np.rint(colour * 255).astype(np.uint8), logo[..., 3]])
    photograph = write_png(image, [(b"cICP", bytes([12, 13, 0, 1]))])
    reply = process(server, photograph, {"op": "overlay", "source": logo})
    wanted = reference.apply(image, {"op": "overlay", "source": in_p3})
    assert_allclose(reply.pixels(), wanted, atol=2)
    assert reply.warnings() == []


@each("keys", [{}, {"profile": "srgb"}, {"format": "webp", "lossless": True}], ids=str)
@each("icc", [None, ADOBE], ids=["sRGB", "Adobe RGB"])
def test_a_logo_with_a_profile_looks_the_same_on_any_image(server, rng, icc, keys):
    logo = rng.integers(90, 170, (9, 12, 3), np.uint8)
    image = write_png(random_image(rng, 9, 12), [iccp_chunk(icc)] if icc else [])
    step = {"op": "overlay", "source": write_png(logo, [iccp_chunk(ADOBE)])}
    shown = as_pillow_shows(process(server, image, step, **keys).body)
    assert_allclose(shown, in_srgb(Image.fromarray(logo), ADOBE), atol=2)


ORANGE = np.full((4, 4, 3), (200, 120, 60), np.uint8)


@each("keys", [{}, {"format": "webp", "lossless": True}], ids=str)
@each(
    "step",
    [
        {"op": "fill", "color": "c8783c", "regions": [{"box": [0, 0, 4, 4]}]},
        {"op": "overlay", "source": ORANGE, "gravity": "northwest"},
        {
            "op": "resize",
            "width": 12,
            "height": 13,
            "fit": "contain",
            "gravity": "south",
            "background": "c8783c",
        },
    ],
    ids=lambda step: step["op"],
)
def test_colour_on_a_grey_image_leaves_its_greys_looking_the_same(server, rng, step, keys):
    source = write_png(random_image(rng, 9, 12, 1) | 32, [iccp_chunk(LINEAR_GREY)])
    reply = process(server, source, step, **keys)
    assert reply.warnings() == []
    shown = as_pillow_shows(reply.body)
    assert_allclose(shown[-5:], as_pillow_shows(source)[-5:], atol=1)
    if step["op"] == "overlay":
        assert_allclose(shown[:4, :4], ORANGE, atol=2)
    else:
        assert_array_equal(opened(reply.body, "RGB")[:4, :4], ORANGE)
