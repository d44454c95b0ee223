"""A region in the playground stays on the thing that it was drawn over."""

import json

import numpy as np
import pytest
from browser import playground_on
from client import write_png
from image_files import exif, saved
from tools import web_server

TARGET = {"x": 120, "y": 60, "width": 60, "height": 40}
HALF_TARGET = {"x": 60, "y": 30, "width": 30, "height": 20}
TARGET_CORNERS = (0.4, 0.3), (0.6, 0.5)  # In fractions of the picture.


@pytest.fixture
def image():
    """Black, with a white target."""
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[60:100, 120:180] = 255
    return pixels


@pytest.fixture
def page(chromium, server, image, tmp_path):
    with playground_on(chromium, server.url, image, tmp_path) as opened:
        yield opened


def regions_of(page, step):
    return page.spec()["steps"][step].get("regions")


def assert_on_target(page, server, image):
    """The last step's region must be where the server's earlier steps leave the target."""
    *earlier, last = page.spec()["steps"]
    image = server.pixels("/process", image, steps=earlier)
    assert page.picture().shape == image.shape
    rows, columns = np.nonzero(image[..., 0] > 127)
    start, end = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
    (region,) = last["regions"]
    unit = image.shape[1::-1] if last.get("units") == "fraction" else 1
    x, y, width, height = (region[side] for side in TARGET)
    margins = [start - np.multiply([x, y], unit), np.multiply([x + width, y + height], unit) - end]
    assert np.isin(np.round(margins, 1), [0, 1]).all(), (earlier, region, start, end)


def test_a_new_picture_has_no_regions(page, image, tmp_path):
    page.set_steps(("pixelate", {}), ("edges", {}))
    page.draw_region(0, *TARGET_CORNERS)
    page.click("steps[0].invert")
    page.click("steps[1].regions:draw")
    page.click("add-region")
    (tmp_path / "other.png").write_bytes(write_png(image[::-1]))
    page.pick(tmp_path / "other.png")
    assert page.spec()["steps"] == [{"op": "pixelate", "block": 12}, {"op": "edges"}]
    assert page.find_all(".region, .region-fields") == []


@pytest.mark.parametrize("units", ["pixels", "fraction"])
def test_a_region_follows_a_resize(page, server, image, units):
    page.set_steps(("resize", {"width": 150}), ("pixelate", {}))
    page.draw_region(1, *TARGET_CORNERS)
    page.choose("steps[1].units", units)
    for key, value in [
        ("width", 457),
        ("height", 133),
        ("fit", "cover"),
        ("enlarge", False),
        ("fit", "stretch"),
        ("enlarge", True),
        ("width", ""),
        ("fit", "inside"),
        ("height", 100),
    ]:
        page.set(f"steps[0].{key}", value)
        assert_on_target(page, server, image)
    page.choose("steps[1].units", "pixels")
    assert regions_of(page, 1) == [HALF_TARGET]  # No rounding has added up.


def test_a_region_follows_crops_and_the_order_of_steps(page, server, image):
    crop = {"x": 0, "y": 0, "width": 300, "height": 200}
    page.set_steps(("resize", {"width": 300}), ("crop", crop), ("pixelate", {}))
    page.draw_region(2, *TARGET_CORNERS)
    for key, value in {"width": 160, "height": 120, "x": 50, "y": 30}.items():
        page.type(f"steps[1].{key}", value)
    assert regions_of(page, 2) == [TARGET | {"x": 70, "y": 30}]
    assert page["steps[2].regions[0].x"].get_property("value") == "70"
    page.click("steps[1]:up")
    assert_on_target(page, server, image)
    page.click("steps[0]:remove")
    assert regions_of(page, 1) == [TARGET]
    page.type("steps[0].width", 150)
    page.type("steps[1].regions[0].x", 10)
    page.click("steps[1]:up")
    assert regions_of(page, 0) == [TARGET | {"x": 20}]


def test_a_region_follows_a_kernel_that_shifts_the_picture(page, server, image):
    identity = {"kernel": "identity", "kernel:rows": 7, "kernel:columns": 11}
    page.set_steps(("convolve", identity), ("pixelate", {}))
    page.draw_region(1, *TARGET_CORNERS)
    for size in "full", "valid", "same":
        page.set("steps[0].size", size)
        assert_on_target(page, server, image)
    page.set("steps[0].anchor", 0)
    page.set("steps[0].anchor:y", 6)
    assert_on_target(page, server, image)


def test_a_region_follows_turns_and_flips(page, server, image):
    crop = {"x": 70, "y": 10, "width": 200, "height": 170}
    page.set_steps(("crop", crop), ("rotate", {"angle": 0}), ("flip", {}), ("pixelate", {}))
    page.draw_region(3, (0.45, 50 / 170), (0.75, 90 / 170))
    for direction in "vertical", "horizontal":
        page.set("steps[2].direction", direction)
        for angle in 90, 180, 270:
            page.set("steps[1].angle", angle)
            assert_on_target(page, server, image)
    page.set("steps[3].regions[0].feather", 1)  # Its place is then worked out afresh.
    page.click("steps[2]:up")
    assert_on_target(page, server, image)
    for _ in range(3):
        page.click("steps[0]:remove")
    assert regions_of(page, 0) == [TARGET | {"feather": 1}]


def test_a_turn_does_not_hide_a_side_that_is_missing(page):
    page.set_steps(("rotate", {"angle": 0}), ("pixelate", {}))
    page.draw_region(1, *TARGET_CORNERS)
    page.type("steps[1].regions[0].x", "")
    page.set("steps[0].angle", 90)
    assert page.error()[0] == "steps[1].regions[0].y"


@pytest.mark.parametrize(
    ("fit", "width", "height"), [("contain", 151, 240), ("contain", 501, 100), ("cover", 225, 200)]
)
def test_a_region_follows_gravity(page, server, image, fit, width, height):
    page.set_steps(("resize", {"width": 300}), ("pixelate", {}))
    page.draw_region(1, *TARGET_CORNERS)
    for key, value in {"width": width, "height": height, "fit": fit}.items():
        page.set(f"steps[0].{key}", value)
    for gravity in "north", "east", "southwest", "center":
        page.set("steps[0].gravity", gravity)
        assert_on_target(page, server, image)


def test_a_region_whose_target_is_cropped_away_is_an_error(page):
    page.set_steps(("crop", {"x": 0, "y": 0, "width": 300, "height": 200}), ("pixelate", {}))
    page.draw_region(1, *TARGET_CORNERS)
    page.type("steps[0].width", 100)
    page.type("steps[0].x", 200)
    assert regions_of(page, 1) == [TARGET | {"x": -80}]
    assert page.error()[0].startswith("steps[1].regions")
    assert page.offers() == set()


def test_regions_must_be_checked_after_the_picture_turns(page, image, tmp_path):
    (tmp_path / "turned.jpg").write_bytes(saved(image, "JPEG", exif=b"Exif\0\0" + exif(6)))
    page.pick(tmp_path / "turned.jpg")
    page.draw_region(0, (0.1, 0.1), (0.5, 0.5))
    assert page.spec()["regions"] == [{"x": 20, "y": 30, "width": 80, "height": 120}]
    page.set("output.orient", False)
    assert page.offers() == set()
    assert page.error()[0] == "steps[0].regions"
    page.set("output.orient", True)
    assert page.error() is None

    page.set("output.orient", False)
    page.draw_region(0, (0.6, 0.6), (0.9, 0.9))
    assert page.spec()["regions"][1] == {"x": 180, "y": 120, "width": 90, "height": 60}
    assert page.picture().shape == image.shape


def test_regions_must_be_checked_after_an_unknown_op_changes(chromium, server, image, tmp_path):
    def answer(method, path, body, headers):
        """A server that calls resize "shrink"."""
        reply = server.request(method, path, body.replace(b'"shrink"', b'"resize"'), headers)
        if path == "/openapi.json":
            document = reply.json()
            document["components"]["schemas"]["Resize"]["examples"][0]["op"] = "shrink"
            reply.body = json.dumps(document).encode()
        return reply.status, dict(reply.headers), reply.body

    with web_server(answer) as url, playground_on(chromium, url, image, tmp_path) as page:
        crop = {"x": 50, "y": 0, "width": 100, "height": 100}
        page.set_steps(("resize", {"width": 150}), ("crop", crop), ("pixelate", {}))
        page.draw_region(2, (0.1, 0.3), (0.4, 0.5))
        page.type("steps[1].x", 0)
        assert regions_of(page, 2) == [HALF_TARGET]
        page.type("steps[0].width", 200)
        assert page.error()[0] == "steps[2].regions"
        assert page.offers() == set()


def test_no_box_is_drawn_until_the_steps_own_input_is_shown(page):
    page.set_steps(("pixelate", {}), ("crop", {"width": 60, "height": 150}))
    with page.replies_held():
        page.click("steps[0].regions:draw")
        page.drag(*TARGET_CORNERS)
        page.click("add-region")
        assert page.find_all(".region-fields") == []
    page.drag(*TARGET_CORNERS)
    assert regions_of(page, 0) == [TARGET]


def test_no_box_is_drawn_on_an_input_that_has_since_changed(page):
    page.set_steps(("resize", {"width": 300}), ("pixelate", {}))
    page.click("steps[1].regions:draw")
    with page.replies_held():
        page.type("steps[0].width", 150)
        page.drag(*TARGET_CORNERS)
        assert page.find_all(".region-fields") == []
    page.drag(*TARGET_CORNERS)
    assert regions_of(page, 1) == [HALF_TARGET]
