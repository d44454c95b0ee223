"""The thumbhash and blurhash formats, against the npm packages of those names."""

import json

import numpy as np
import pytest
import reference
import reference_pixels
from client import ROOT, random_image, write_png
from icc_files import matrix_tags, power_curve, profile
from image_files import iccp_chunk
from numpy.testing import assert_allclose
from tools import require, run_code

each = pytest.mark.parametrize
KINDS = ["thumbhash", "blurhash"]

# For each case: the package's own hash, and what it decodes from that and from ours.
PACKAGES = """
    import {readFileSync} from "node:fs";
    import {decode, encode} from "blurhash";
    import {rgbaToThumbHash, thumbHashToRGBA} from "thumbhash";
    const {write, read} = {
        thumbhash: {
            write: (rgba, w, h) => Buffer.from(rgbaToThumbHash(w, h, rgba)).toString("base64"),
            read: (hash) => thumbHashToRGBA(Buffer.from(hash, "base64")),
        },
        blurhash: {
            write: (rgba, w, h) => encode(rgba, w, h, 4, 3),
            read: (hash) => ({w: 32, h: 32, rgba: decode(hash, 32, 32)}),
        },
    }[process.env.KIND];
    for (const {ours, rgba, width, height} of JSON.parse(readFileSync(process.env.CASES))) {
        const theirs = write(rgba, width, height);
        const pictures = [ours, theirs].map(read).map(({w, h, rgba}) => [h, w, [...rgba]]);
        console.log(JSON.stringify([theirs, ...pictures]));
    }
"""


def hash_of(server, kind, image, **keys):
    return server.post_raw("/process", image, format=kind, **keys).file("text/plain").decode()


def as_rgba(image):
    colour = np.broadcast_to(reference_pixels.split(image)[0], (*image.shape[:2], 3))
    return np.dstack([colour, 255 * reference_pixels.alpha_of(image / 255)]).round().astype(int)


@pytest.fixture
def compare(server, tmp_path):
    """For each image: our hash, the package's, and the pictures that it decodes from the two."""

    def run(kind, images):
        require((ROOT / "tests/node_modules" / kind).exists(), f"npm and Node.js 20, for {kind}")
        cases = []
        for image in images:
            small = server.pixels(
                "/process",
                image,
                steps=[{"op": "resize", "width": 100, "height": 100, "enlarge": False}],
            )
            height, width, _ = small.shape
            rgba = as_rgba(small).ravel().tolist()
            cases.append(
                {
                    "ours": hash_of(server, kind, image),
                    "rgba": rgba,
                    "width": width,
                    "height": height,
                }
            )
        (tmp_path / "cases").write_text(json.dumps(cases))
        printed = run_code("js", PACKAGES, ROOT / "tests", KIND=kind, CASES=str(tmp_path / "cases"))
        for case, line in zip(cases, printed.splitlines(), strict=True):
            theirs, *pictures = json.loads(line)
            yield case["ours"], theirs, *(np.reshape(p, (h, w, 4)) for h, w, p in pictures)

    return run


SIZES = [(100, 100), (40, 90), (90, 33), (9, 100), (300, 451), (700, 210)]


def test_a_thumbhash_is_the_packages_own(compare, rng):
    """A term that lies on the edge between two levels may round either way."""
    images = [random_image(rng, *size, channels) for size in SIZES for channels in (1, 2, 3, 4)]
    equal = 0
    for ours, theirs, our_picture, their_picture in compare("thumbhash", images):
        assert len(ours) == len(theirs)
        assert_allclose(our_picture, their_picture, atol=12)
        equal += ours == theirs
    assert equal >= len(images) // 2 - 2


def test_a_blurhash_is_as_like_the_image_as_the_packages_own(compare, rng):
    """They differ: the package samples cosines at pixel corners, and clips negative terms."""
    sizes = [size for size in SIZES if min(size) >= 32]
    images = [random_image(rng, *size, channels) for size in sizes for channels in (1, 3)]
    for image, (ours, theirs, *pictures) in zip(images, compare("blurhash", images)):
        assert (len(ours), ours[0], ours[2:6]) == (28, theirs[0], theirs[2:6])
        light = reference.resize(reference_pixels.to_light(image / 255), 32, 32, "stretch")
        our_error, their_error = (
            np.sqrt(np.mean((reference_pixels.to_light(p[..., :3] / 255) - light) ** 2))
            for p in pictures
        )
        assert our_error < their_error + 0.005


@each("kind", KINDS)
def test_a_flat_image_of_any_size_decodes_as_its_colour(compare, kind):
    sizes = [(1, 1), (2, 3), (1, 500), (500, 1), (333, 777)]
    images = [np.full((*size, 4), (200, 120, 60, 255), np.uint8) for size in sizes]
    for _, _, picture, _ in compare(kind, images):
        assert abs(picture - (200, 120, 60, 255)).max() <= (6 if kind == "thumbhash" else 0)


@each("kind", KINDS)
def test_a_hash_is_of_the_result_in_srgb(server, rng, kind):
    adobe = iccp_chunk(profile(b"RGB ", matrix_tags(power_curve(2.2))))
    image, steps = random_image(rng, 40, 60), [{"op": "rotate", "angle": 90}]
    result = server.pixels("/process", write_png(image, [adobe]), steps=steps, profile="srgb")
    ours = hash_of(server, kind, write_png(image, [adobe]), steps=steps)
    assert ours == hash_of(server, kind, result)
    assert ours == hash_of(server, kind, result.astype(np.uint16) * 257)
    assert ours != hash_of(server, kind, image, steps=steps)


def test_a_blurhash_shows_the_background_through_transparency(server):
    clear, blue = np.zeros((9, 9, 2), np.uint8), np.full((9, 9, 3), (0, 0, 255), np.uint8)
    assert hash_of(server, "blurhash", clear, background="0000ff") == hash_of(
        server, "blurhash", blue
    )
