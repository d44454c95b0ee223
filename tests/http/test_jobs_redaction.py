"""Nothing under a fill survives, and a redaction that does nothing says so."""

import numpy as np
import pytest
import reference
from animation_files import Patch, apng
from client import random_image, write_png
from image_files import exif, saved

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
    hidden = reference.coverage(SIZE, **COVERS[cover]) == 1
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


def test_a_mask_on_a_webp_that_browsers_show_unturned(server, rng):
    image = saved(random_image(rng, 9, 12), "WEBP", exif=exif(6))
    outputs = [{"name": "a", "steps": [{"op": "fill", "mask": STENCIL}]}]
    (warning,) = server.post_json("/process", image, outputs=outputs).warnings()
    assert "orient" in warning
    assert server.post_json("/process", image, outputs=outputs, orient=True).warnings() == []
