"""Nothing under a fill survives, and a redaction that does nothing says so."""

import io
import itertools

import numpy as np
import pytest
import reference
import reference_regions
from animation_files import Patch, apng
from client import png_chunks, random_image, write_png
from image_files import exif, icc_profile, png_file, saved
from PIL import Image

each = pytest.mark.parametrize
SIZE = (40, 150)
STENCIL = np.kron(np.eye(2, 3, dtype=np.uint8) * 255, np.ones((5, 5), np.uint8))[..., None]
COVERS = {
    "box": {"regions": [{"box": [5.5, 3, 140, 30.2], "feather": 4}]},
    "polygon": {"regions": [{"points": [3, 3, 145, 9, 131, 38, 70, 20], "grow": 2, "feather": 2}]},
    "outside an ellipse": {
        "regions": [{"box": [9, 2, 99, 38], "shape": "ellipse"}],
        "invert": True,
    },
    "mask": {"mask": STENCIL},
    "16-bit mask, inverted": {"mask": STENCIL.astype(np.uint16) * 257, "invert": True},
}


@each("frames", [1, 3])
@each(("channels", "samples"), [(1, np.uint8), (2, np.uint16), (3, np.uint16), (4, np.uint8)])
@each("cover", COVERS)
def test_no_byte_of_any_result_depends_on_what_was_filled(
    server, rng, cover, channels, samples, frames
):
    hidden = reference_regions.coverage(SIZE, **COVERS[cover]) == 1
    assert hidden.sum() > 500
    shown = [random_image(rng, *SIZE, channels, samples) for _ in range(frames)]
    outputs = [
        {"name": "same"},
        {"name": "deep", "depth": 16},
        {"name": "small", "format": "webp", "steps": [{"op": "resize", "width": 50}]},
        {"name": "blurred", "steps": [{"op": "blur", "sigma": 8}]},
    ]
    outputs += [{"name": "hash", "format": "thumbhash"}] * (frames == 1)
    spec = {"steps": [{"op": "fill", "color": "102030", **COVERS[cover]}], "outputs": outputs}
    spec |= {"frames": "all"} if frames > 1 else {}

    def results(secret):
        images = [np.where(hidden, secret(image), image) for image in shown]
        file = (
            apng([Patch(i, blends=False) for i in images]) if frames > 1 else write_png(images[0])
        )
        reply = server.post_form("/process", image=file, spec=spec)
        assert reply.warnings() == []
        return [part.body for part in reply.parts().values()]

    assert results(np.zeros_like) == results(np.invert) == results(np.copy)


def test_a_fill_in_one_result_is_in_no_other(server, rng):
    image = random_image(rng, *SIZE, 4)
    step = {"op": "fill", **COVERS["box"]}
    outputs = [{"name": "a", "steps": [step]}, {"name": "b"}, {"name": "c", "steps": [step]}]
    a, b, c = server.post_json("/process", image, outputs=outputs).parts().values()
    assert np.array_equal(b.pixels(), image)
    for part in (a, c):
        assert (part.pixels()[3:30, 5:140] == (0, 0, 0, 255)).all()


def level(value):
    return np.full((3, 3, 1), value, np.uint8)


@each(
    ("step", "words"),
    [
        ({"op": "fill", "regions": []}, "nothing was filled"),
        ({"op": "fill", "mask": level(0)}, "covers no pixel"),
        ({"op": "fill", "mask": level(0), "regions": []}, "covers no pixel"),
        ({"op": "fill", "mask": np.full((3, 3, 4), (255, 255, 255, 0), np.uint8)}, "covers no"),
        ({"op": "blur", "sigma": 2, "mask": level(20)}, "covers no pixel"),
        ({"op": "pixelate", "block": 4, "mask": level(255), "invert": True}, "covers no pixel"),
        ({"op": "fill", "regions": [{"box": [0, 0, 12, 9]}], "invert": True}, "nothing changed"),
        ({"op": "overlay", "source": level(0), "x": 100}, "wholly outside"),
    ],
)
def test_a_step_that_covers_nothing_is_named_in_a_warning(server, rng, step, words):
    steps = [{"op": "edges"}, step]
    for place, spec in {
        "steps[1]": {"steps": steps, "outputs": [{"name": "a"}, {"name": "b", "depth": 16}]},
        "outputs[1].steps[1]": {"outputs": [{"name": "a"}, {"name": "b", "steps": steps}]},
    }.items():
        (warning,) = server.post_json("/process", random_image(rng, 9, 12), **spec).warnings()
        assert place in warning
        assert words in warning


def test_a_mask_whose_file_is_empty_is_refused(server, rng):
    reply = server.post_form(
        "/blur", image=random_image(rng, *SIZE), mask=b"", sigma=2, **COVERS["box"]
    )
    reply.problem(400, "bad_request", "empty")


def test_an_empty_mask_beside_regions_needs_no_warning(server, rng):
    keys = {"sigma": 2, "mask": level(0), **COVERS["box"]}
    assert server.post_json("/blur", random_image(rng, *SIZE), **keys).warnings() == []


@each("count", [8, 9, 16])
def test_no_warning_is_dropped_in_silence(server, count):
    steps = [{"op": "fill", "regions": []}] * count
    *_, last = warnings = server.post_json("/process", level(9), steps=steps).warnings()
    assert len(warnings) == 8
    assert ("steps[7]" if count == 8 else "further warnings") in last


@each(
    ("samples", "invert"),
    [(np.uint8, False), (np.uint8, True), (np.uint16, False), (np.uint16, True)],
)
@each("step", [{"op": "fill"}, {"op": "pixelate", "block": 4}], ids=["fill", "pixelate"])
def test_whatever_a_mask_half_covers_is_hidden(server, rng, step, samples, invert):
    top = np.iinfo(samples).max
    image = random_image(rng, 8, 64, 4, np.uint16)
    mask = np.linspace(top // 2 + 1, top - 1, 64).astype(samples)[None, :, None]
    masked = step | {"mask": top - mask if invert else mask, "invert": invert}
    whole, hard, soft = (
        server.post_json("/process", image, steps=[each]).pixels()
        for each in (step, masked, masked | {"soft": True})
    )
    assert np.array_equal(hard, whole)
    assert not np.array_equal(soft, whole)
    reference.assert_matches(soft, image, masked | {"soft": True})


def test_a_feather_is_not_doubled_with_the_mask(server):
    step = {"op": "fill", "mask": level(0), "regions": [{"box": [0, 0, 2, 1], "feather": 5}]}
    reply = server.post_json("/process", np.full((1, 8, 1), 200, np.uint8), steps=[step])
    assert reply.pixels().ravel().tolist() == [0, 0, 20, 60, 100, 140, 180, 200]


def filled_by(server, image, mask, *before, **keys):
    return server.post_json(
        "/process", image, steps=[*before, {"op": "fill", "mask": mask}], **keys
    )


@each("samples", [np.uint8, np.uint16])
@each(("more_than_half_clear", "expected"), [(False, [9, 9, 0]), (True, [0, 0, 0])])
def test_a_mask_is_its_alpha_only_if_some_of_it_is_clear(
    server, samples, more_than_half_clear, expected
):
    top = np.iinfo(samples).max
    mask = np.array(
        [[[0, top], [0, top], [top, top], [0, top // 2 + (not more_than_half_clear)]]], samples
    )
    got = filled_by(server, np.full((1, 4, 1), 9, np.uint8), mask).pixels()
    assert got.ravel()[:3].tolist() == expected


@each("samples", [np.uint8, np.uint16])
def test_labels_with_a_void_level_are_refused(server, samples):
    top = np.iinfo(samples).max
    for levels, refused in (
        ([0, 1, top], True),
        ([top, 1, 1], True),
        ([0, top, 0], False),
        ([1, top - 1, top], False),
    ):
        reply = filled_by(
            server, level(9), np.array([levels] * 2, samples).repeat(40, 1)[..., None]
        )
        assert reply.problem(400, "bad_spec", "labels") if refused else reply.status == 200


@each(
    ("stored", "orientation", "mask", "before", "refused"),
    [
        ((30, 40), 6, (30, 40), [], True),
        ((30, 40), 5, (16, 22), [], True),
        ((40, 30), 8, (8, 6), [{"op": "resize", "width": 20}], True),
        ((30, 40), 6, (40, 30), [], False),
        ((30, 40), 6, (16, 16), [], False),
        ((38, 40), 6, (38, 40), [], False),
        ((30, 40), 3, (30, 40), [], False),
        ((30, 40), 6, (30, 40), [{"op": "rotate", "angle": 270}], False),
    ],
)
def test_a_mask_made_for_the_stored_pixels(server, rng, stored, orientation, mask, before, refused):
    image = saved(random_image(rng, *stored), "JPEG", exif=b"Exif\0\0" + exif(orientation))
    mask = np.full((*mask, 1), 255, np.uint8)
    reply = filled_by(server, image, mask, *before)
    assert reply.problem(400, "bad_spec", "orient=false") if refused else reply.status == 200
    assert filled_by(server, image, mask, *before, orient=False).status == 200


def with_late_exif(image, orientation):
    *chunks, end = png_chunks(write_png(image))
    return png_file([*chunks, (b"eXIf", exif(orientation)), end])


def webp_with_exif(image, orientation):
    return saved(image, "WEBP", lossless=True, exif=exif(orientation))


@each("make", [with_late_exif, webp_with_exif])
@each("cover", [{"regions": [{"box": [0, 0, 3, 3]}]}, {"mask": level(255)}], ids=["box", "mask"])
def test_a_file_that_programs_turn_differently_needs_orient(server, rng, make, cover):
    image = random_image(rng, 9, 12)
    outputs = [{"name": "a"}, {"name": "b", "steps": [{"op": "fill", **cover}]}]
    for orientation, turned in (6, np.rot90(image, -1)), (2, image[:, ::-1]):
        file = make(image, orientation)
        refusal = server.post_json("/process", file, outputs=outputs).problem(400, "bad_spec")
        assert refusal["field"] == "orient"
        for orient, expected in (True, turned), (False, image):
            reply = server.post_json("/process", file, outputs=outputs, orient=orient)
            assert np.array_equal(reply.parts()["a"].pixels(), expected)
    assert server.post_json("/process", make(image, 1), outputs=outputs).warnings() == []


@each(
    ("sigma", "refused"),
    [(0.05, True), ([0, 0.24], True), (0, False), (0.25, False), ([0.1, 3], False)],
)
def test_a_gaussian_too_narrow_to_change_its_regions(server, sigma, refused):
    reply = server.post_json("/blur", level(9), sigma=sigma, regions=[{"box": [0, 0, 3, 3]}])
    assert reply.problem(400, "bad_spec", "sigma") if refused else reply.status == 200
    assert server.post_json("/blur", level(9), sigma=sigma).status == 200


def test_four_corners_cover_their_hull_in_any_order(server, rng):
    image, corners = random_image(rng, *SIZE), [[10.2, 3], [120, 9.3], [131, 35.1], [22, 30.4]]
    for order in itertools.permutations(corners):
        for points in order, [*order, order[0]]:
            reply = server.post_json(
                "/process", image, steps=[{"op": "fill", "regions": [{"points": points}]}]
            )
            reference.assert_matches(
                reply.pixels(), image, {"op": "fill", "regions": [{"points": corners}]}
            )


def test_four_corners_that_do_not_cross_keep_their_notch(server, rng):
    image = random_image(rng, *SIZE)
    step = {"op": "fill", "regions": [{"points": [[10.2, 3], [120, 20.3], [10.2, 37], [80, 20.3]]}]}
    reference.assert_matches(
        server.post_json("/process", image, steps=[step]).pixels(), image, step
    )


@each(
    ("format", "frames"), [("webp", 1), ("webp", 3), ("jpeg", 1), ("thumbhash", 1), ("blurhash", 1)]
)
@each(("channels", "size"), [(2, (37, 150)), (4, (37, 150)), (4, (30, 41))])
def test_a_lossy_result_holds_no_colour_from_under_clear_pixels(
    server, rng, format, frames, channels, size
):
    shown = random_image(rng, *size, channels)
    shown[5:27, 3:38, -1] = shown[::3, ::5, -1] = 0
    hidden = (shown[..., -1:] == 0) & (np.arange(channels) < channels - 1)

    def result(secret):
        images = [np.where(hidden, secret(), shown) for _ in range(frames)]
        file = apng([Patch(image, blends=False) for image in images])
        reply = server.post_raw(
            "/process", file, format=format, frames="all" if frames > 1 else "first"
        )
        assert reply.status == 200
        return reply.body

    assert result(lambda: np.uint8(7)) == result(
        lambda: rng.integers(0, 256, shown.shape, np.uint8)
    )


@each("kind", ["PNG", "JPEG", "WEBP", "TIFF"])
def test_nothing_after_a_profile_reaches_the_result(server, rng, kind):
    file = saved(random_image(rng, 9, 12), kind, icc_profile=icc_profile() + b"a thumbnail" * 9)
    result = Image.open(io.BytesIO(server.post_raw("/process", file).file("image/png")))
    assert result.info["icc_profile"] == icc_profile()
