"""`max_bytes`: about the highest quality that fits, and never a larger file."""

import io

import numpy as np
import pytest
from client import ROOT, random_image, write_png
from PIL import Image

LOSSY = ["jpeg", "webp", "avif"]


@pytest.fixture(scope="module")
def picture():
    sample = Image.open(ROOT / "server/playground/sample.jpg")
    return write_png(np.asarray(sample.resize((384, 256))))


@pytest.fixture
def animation(rng):
    frames = [Image.fromarray(random_image(rng, 140, 160)) for _ in range(3)]
    frames[0].save(file := io.BytesIO(), "PNG", save_all=True, append_images=frames[1:])
    return file.getvalue()


def convert(server, image, **spec):
    return server.post_form("/process", image=image, spec=spec)


def check_limit_at(server, image, known_quality, **spec):
    """Sets the limit to the size at `known_quality`, which is then about the right answer."""
    limit = len(convert(server, image, quality=known_quality, **spec).body)
    reply = convert(server, image, max_bytes=limit, quality=96, **spec)
    assert reply.status == 200, reply.body
    assert 0.93 * limit <= len(reply.body) <= limit
    quality = int(reply.headers["Blurd-Quality"])
    assert reply.body == convert(server, image, quality=quality, **spec).body


@pytest.mark.parametrize("known_quality", [20, 47, 80])
@pytest.mark.parametrize("format_name", LOSSY)
def test_the_file_nearly_fills_the_limit(server, picture, format_name, known_quality):
    check_limit_at(server, picture, known_quality, format=format_name)


def test_an_animation_keeps_its_frames(server, animation):
    check_limit_at(server, animation, 50, format="webp", frames="all")


@pytest.mark.parametrize(("keys", "quality"), [({}, "85"), ({"quality": 7}, "7")])
def test_a_file_that_fits_is_left_as_it_is(server, picture, keys, quality):
    plain = convert(server, picture, format="jpeg", **keys)
    limited = convert(server, picture, format="jpeg", max_bytes=len(plain.body), **keys)
    assert (limited.body, limited.headers["Blurd-Quality"]) == (plain.body, quality)
    assert "Blurd-Quality" not in plain.headers


@pytest.mark.parametrize("format_name", LOSSY)
def test_quality_stops_at_twenty(server, picture, format_name):
    least = len(convert(server, picture, format=format_name, quality=20).body)
    reply = convert(server, picture, format=format_name, max_bytes=least * 9 // 10)
    problem = reply.problem(422, "image_too_large", f"{least} bytes even at quality 20")
    assert problem["field"] == "max_bytes"


@pytest.mark.parametrize(
    "keys", [{"format": "png"}, {"format": "webp", "lossless": True}, {"format": "blurhash"}]
)
def test_a_format_with_no_quality_fits_or_is_refused(server, picture, keys):
    whole = convert(server, picture, **keys).body
    exact = convert(server, picture, max_bytes=len(whole), **keys)
    assert exact.body == whole
    assert "Blurd-Quality" not in exact.headers
    refused = convert(server, picture, max_bytes=len(whole) - 1, **keys)
    assert refused.problem(422, "image_too_large", "no quality")["field"] == "max_bytes"


@pytest.mark.parametrize("source", ["picture", "animation"])
def test_each_result_has_its_own_limit(server, request, source):
    image, spec = request.getfixturevalue(source), {"format": "webp", "frames": "all"}
    whole = convert(server, image, **spec).body
    outputs = [
        {"name": "free"},
        {"name": "roomy", "max_bytes": len(whole)},
        {"name": "tight", "max_bytes": len(whole) * 2 // 3},
    ]
    parts = convert(server, image, outputs=outputs, **spec).parts()
    assert parts["free"].body == parts["roomy"].body == whole
    assert "Blurd-Quality" not in parts["free"].headers
    quality = int(parts["tight"].headers["Blurd-Quality"])
    assert len(parts["tight"].body) <= len(whole) * 2 // 3
    assert parts["tight"].body == convert(server, image, quality=quality, **spec).body

    outputs[1]["max_bytes"] = 10
    problem = convert(server, image, outputs=outputs, **spec).problem(422, "image_too_large")
    assert problem["field"] == "outputs[1].max_bytes"
