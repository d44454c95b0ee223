"""`shrink_on_load`: near the exact result where it applies, and equal to it elsewhere."""

import json
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from client import wait_for
from image_files import exif, opened, saved
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw, ImageOps
from traffic import BLUR, FLAT_PNG, NO_TIMEOUTS, head, reserved, wait_until_empty

each = pytest.mark.parametrize
SAMPLE = Path(__file__).parents[2] / "server/playground/sample.jpg"
# One pixel over a multiple of 16 each way, so that the last shrunk pixel is as small as can be.
PHOTOGRAPH = np.asarray(Image.open(SAMPLE).convert("RGB").resize((1089, 737), Image.LANCZOS))
THUMBNAIL = {"op": "resize", "width": 100}


def jpeg(image=PHOTOGRAPH, **options):
    return saved(image, "JPEG", **{"quality": 85, **options})


def process(server, file, *steps, **keys):
    return server.post_form("/process", image=file, spec={"steps": steps, "backend": "cpu", **keys})


def errors(server, file, *steps, **keys):
    """Each sample's distance from the result without the key."""
    exact = process(server, file, *steps, **keys).pixels()
    got = process(server, file, *steps, shrink_on_load=True, **keys).pixels()
    assert got.shape == exact.shape
    return np.abs(got.astype(int) - exact)


@each("width", [272, 137, 136, 35, 34])
@each(
    "file",
    [
        jpeg(),
        jpeg(subsampling=0),
        jpeg(subsampling=1),
        jpeg(progressive=True),
        jpeg(PHOTOGRAPH[..., 1]),
    ],
    ids=["420", "444", "422", "progressive", "grey"],
)
def test_a_photograph_is_near_pillows_resize(server, file, width):
    step = {"op": "resize", "width": width}
    got = process(server, file, step, shrink_on_load=True).pixels()
    expected = Image.fromarray(opened(file).squeeze()).resize(got.shape[1::-1], Image.LANCZOS)
    assert np.abs(got.squeeze().astype(int) - np.asarray(expected)).mean() < 1.5
    assert errors(server, file, step).any()


@each("orientation", range(1, 9))
@each("side", [60, 16])
def test_a_partial_last_pixel_moves_nothing(server, orientation, side):
    """These waves are so steep that a shift by one stored pixel would change 3 levels."""
    y, x = np.mgrid[:545, :609]
    waves = (128 + 50 * np.sin(x / 16) + 50 * np.sin(y / 16)).round().astype(np.uint8)
    file = jpeg(waves, quality=100, exif=exif(orientation))
    error = errors(server, file, {"op": "resize", "width": side, "height": side, "fit": "stretch"})
    assert 0 < error.mean() < 0.5
    assert error.max() <= 2


@each(
    "keys",
    [
        {"fit": "cover", "gravity": "southeast"},
        {"fit": "cover", "gravity": "northwest"},
        {"fit": "contain", "gravity": "south", "background": "336699"},
        {"fit": "contain", "background": "blur"},
        {"fit": "stretch"},
        {"enlarge": False},
    ],
    ids=str,
)
@each("orient", [True, False])
def test_every_fit(server, keys, orient):
    step = {"op": "resize", "width": 70, "height": 80, **keys}
    assert 0 < errors(server, jpeg(exif=exif(7)), step, orient=orient).mean() < 1.5


def test_later_steps_and_output_keys_apply_as_usual(server):
    cover = {"op": "fill", "color": "ff0000", "regions": [{"box": [10, 20, 40, 50]}]}
    error = errors(server, jpeg(), THUMBNAIL, cover, {"op": "resize", "width": 100}, depth=16)
    assert 0 < error.mean() < 1.5 * 257
    assert not error[20:50, 10:40].any()
    logo = {"op": "overlay", "source": PHOTOGRAPH[:20, :30]}
    assert 0 < errors(server, jpeg(), THUMBNAIL, logo, profile="srgb").mean() < 1.5


def page_of_text(paper, ink):
    page = Image.new("RGB", (640, 480), paper)
    for y in range(0, page.height, 13):
        ImageDraw.Draw(page).text((y % 7, y), "Pack my box with five dozen jugs. " * 4, ink)
    return np.asarray(page)


@each("colours", [("white", "black"), ("black", "white"), ("white", "red"), ("#bbb", "#444")])
@each("width", [160, 80, 50, 20])
def test_text_stays_within_the_bound(server, colours, width):
    file, logo = jpeg(page_of_text(*colours), quality=60), PHOTOGRAPH[:2, :2]
    steps = {"op": "resize", "width": width}, {"op": "overlay", "source": logo}
    assert errors(server, file, *steps).mean() < 1.5


@each(
    "file, steps",
    [
        (jpeg(), []),
        (jpeg(), [{"op": "resize", "width": 273}]),
        (jpeg(), [{"op": "resize", "width": 100, "fit": "stretch"}]),
        (jpeg(), [{"op": "resize", "width": 20, "height": 200, "fit": "cover"}]),
        (jpeg(), [{**THUMBNAIL, "linear": True}]),
        (jpeg(), [{"op": "flip", "direction": "vertical"}, THUMBNAIL]),
        (saved(Image.fromarray(PHOTOGRAPH).convert("CMYK"), "JPEG"), [THUMBNAIL]),
        (saved(PHOTOGRAPH, "BMP"), [THUMBNAIL]),
    ],
    ids=["no step", "under 4", "one side", "cover", "linear", "second step", "CMYK", "BMP"],
)
def test_elsewhere_the_result_is_exact(server, file, steps):
    assert not errors(server, file, *steps).any()


def test_outputs_shrink_only_if_all_of_them_can(server):
    file, smaller = jpeg(), {"op": "resize", "width": 30}
    exact = process(server, file, THUMBNAIL).pixels()
    shrunk = process(server, file, THUMBNAIL, shrink_on_load=True).pixels()

    def first_of(shared, *outputs):
        named = [{"name": f"n{i}", **output} for i, output in enumerate(outputs)]
        reply = process(server, file, *shared, outputs=named, shrink_on_load=True)
        return reply.parts()["n0"].pixels()

    first = {"steps": [THUMBNAIL]}
    assert_array_equal(first_of([THUMBNAIL], {}, {"steps": [smaller]}), shrunk)
    assert_array_equal(first_of([], first, {"steps": [smaller]}), shrunk)
    assert_array_equal(first_of([], first, {}), exact)
    assert_array_equal(first_of([], first, {"steps": [smaller], "shrink_on_load": False}), exact)


def test_a_cut_file_is_still_refused(server):
    reply = process(server, jpeg()[:-3000], THUMBNAIL, shrink_on_load=True)
    reply.problem(422, "corrupt_image")


def test_a_shrunk_picture_needs_less_memory_and_none_is_kept(start_server):
    server = start_server("--backend", "cpu", "--memory", "16M")
    smooth = ImageOps.fit(Image.fromarray(PHOTOGRAPH), (3000, 2000))
    file = jpeg(np.asarray(smooth))
    process(server, file, THUMBNAIL).problem(422, "image_too_large")
    process(server, file, THUMBNAIL, shrink_on_load=True).pixels()
    text = jpeg(page_of_text("white", "black"))
    process(server, text, THUMBNAIL, shrink_on_load=True).pixels()
    wait_until_empty(server)


def test_others_get_in_while_a_shrunk_job_runs(start_server):
    """Such a job takes its grant while it still has its spec, which the budget must allow for."""
    server = start_server("--backend", "cpu", *NO_TIMEOUTS)
    slow = [
        {"op": "resize", "width": 1500},
        *[{"op": "blur", "type": "bilateral", "sigma": 10}] * 9,
    ]
    spec = {"steps": [THUMBNAIL, *slow], "shrink_on_load": True}
    file = jpeg()
    with server.connect() as sock:
        sock.sendall(head("/process?" + urlencode({"spec": json.dumps(spec)}), len(file)) + file)
        wait_for(lambda: reserved(server) > 1500 * 1000 * 3, "the job's grant")
        for _ in range(20):
            server.request("POST", BLUR, FLAT_PNG).pixels()
