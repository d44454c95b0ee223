"""A region in the playground stays on the thing that it was drawn over."""

import numpy as np
import pytest
from browser import BACKSPACE, ENTER, ESCAPE, RIGHT, png_file
from client import png_chunk, write_png
from image_files import exif, saved
from PIL import Image
from reference import assert_matches

PIXELATE = {"op": "pixelate", "block": 12}
TARGET = {"x": 120, "y": 60, "width": 60, "height": 40}
HALF_TARGET = {"x": 60, "y": 30, "width": 30, "height": 20}
TARGET_CORNERS = (0.4, 0.3), (0.6, 0.5)  # In fractions of the picture.


@pytest.fixture
def image():
    """Black, with a white target."""
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[60:100, 120:180] = 255
    return pixels


def regions_of(page, step):
    return page.spec()["steps"][step].get("regions")


def assert_on_target(page, server, image, slack=1):
    """The last step's region must be where the server's earlier steps leave the target."""
    *earlier, last = page.spec()["steps"]
    image = server.pixels("/process", image, steps=earlier)
    assert page.picture().shape[:2] == image.shape[:2]
    rows, columns = np.nonzero(image[..., 0] > 127)
    start, end = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
    (region,) = last["regions"]
    unit = image.shape[1::-1] if last.get("units") == "fraction" else 1
    x, y, width, height = (region[side] for side in TARGET)
    margins = [start - np.multiply([x, y], unit), np.multiply([x + width, y + height], unit) - end]
    assert np.isin(np.round(margins, 1), range(slack + 1)).all(), (earlier, region, start, end)


def test_a_new_picture_has_no_regions(page, image, tmp_path):
    page.set_steps(PIXELATE, {"op": "edges"})
    page.draw_region(0, *TARGET_CORNERS)
    page.click("steps[0].invert")
    page.click("steps[1].regions:draw")
    page.click("add-region")
    work = page.spec()
    page.pick(png_file(tmp_path / "other.png", image[::-1]))
    assert page.spec()["steps"] == [{"op": "pixelate", "block": 12}, {"op": "edges"}]
    assert page.find_all(".region, .region-fields") == []
    assert "Undo" in page["warning"].text
    page.click("undo")
    assert (page.spec(), page["source-name"].text) == (work, "photo.png")


@pytest.mark.parametrize("units", ["pixels", "fraction"])
def test_a_region_follows_a_resize(page, server, image, units):
    page.set_steps({"op": "resize", "width": 150}, PIXELATE)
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
    page.set_steps({"op": "resize", "width": 300}, {"op": "crop", **crop}, PIXELATE)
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
    identity = np.pad([[1]], ((3, 3), (5, 5))).tolist()
    page.set_steps({"op": "convolve", "kernel": identity}, PIXELATE)
    page.draw_region(1, *TARGET_CORNERS)
    for size in "full", "valid", "same":
        page.set("steps[0].size", size)
        assert_on_target(page, server, image)
    page.set("steps[0].anchor", 0)
    page.set("steps[0].anchor:y", 6)
    assert_on_target(page, server, image)
    page.click("steps[0].regions:draw")  # Its own regions are drawn on its input, unshifted.
    page.drag((0.1, 0.1), (0.2, 0.2))
    page.drag(*TARGET_CORNERS)
    assert regions_of(page, 0)[1] == TARGET


def test_a_region_follows_turns_and_flips(page, server, image):
    crop = {"x": 70, "y": 10, "width": 200, "height": 170}
    page.set_steps(
        {"op": "crop", **crop},
        {"op": "rotate", "angle": 0},
        {"op": "flip", "direction": "horizontal"},
        PIXELATE,
    )
    page.draw_region(3, (0.45, 50 / 170), (0.75, 90 / 170))
    for direction in "vertical", "horizontal":
        page.set("steps[2].direction", direction)
        for angle in 90, 180, 270:
            page.set("steps[1].angle", angle)
            assert_on_target(page, server, image)
    page.set("steps[3].regions[0].feather", 1)
    page.click("steps[2]:up")
    assert_on_target(page, server, image)
    for _ in range(3):
        page.click("steps[0]:remove")
    assert regions_of(page, 0) == [TARGET | {"feather": 1}]


def test_a_region_follows_any_angle(page, server, image):
    page.set_steps({"op": "rotate", "angle": 0}, {"op": "rotate", "angle": 0}, PIXELATE)
    page.draw_region(2, *TARGET_CORNERS)
    for key, value in (
        ("[0].angle", 30),
        ("[1].angle", -100.5),
        ("[0].crop", True),
        ("[0].angle", 90),
    ):
        page.set(f"steps{key}", value)
        assert_on_target(page, server, image, slack=3)
    for _ in range(2):
        page.click("steps[0]:remove")
    assert regions_of(page, 0) == [TARGET]


def test_an_ellipse_keeps_its_tips_covered_when_it_is_turned(page, server):
    thin = {"x": 30, "y": 90, "width": 240, "height": 20, "shape": "ellipse"}
    page.set_steps({"op": "rotate", "angle": 0}, {"op": "fill", "regions": [thin]})
    page.set("steps[0].angle", 40)
    turn, fill = page.spec()["steps"]
    steps = [{"op": "fill", "color": "ffffff", "regions": [thin]}, turn, fill]
    assert (
        server.pixels("/process", np.zeros((200, 300, 1), np.uint8), steps=steps)[..., 0].max() < 64
    )


def test_a_turn_does_not_hide_a_side_that_is_missing(page):
    page.set_steps({"op": "rotate", "angle": 0}, PIXELATE)
    page.draw_region(1, *TARGET_CORNERS)
    page.type("steps[1].regions[0].x", "")
    page.set("steps[0].angle", 90)
    assert page.error()[0] == "steps[1].regions[0].x"


def test_a_region_follows_gravity(page, server, image):
    page.set_steps({"op": "resize", "width": 300}, PIXELATE)
    page.draw_region(1, *TARGET_CORNERS)
    for keys in (151, 240, "contain"), (501, 100, "contain"), (225, 200, "cover"):
        for key, value in zip(("width", "height", "fit"), keys):
            page.set(f"steps[0].{key}", value)
        for gravity in "northeast", "southwest", "center":
            page.set("steps[0].gravity", gravity)
            assert_on_target(page, server, image)


def test_a_region_whose_target_is_cropped_away_is_an_error(page):
    page.set_steps({"op": "crop", "x": 0, "y": 0, "width": 300, "height": 200}, PIXELATE)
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
    assert page.picture().shape[:2] == image.shape[:2]


def test_units_convert_by_the_present_picture(page):
    page.set_steps({"op": "resize", "width": 300}, PIXELATE)
    page.draw_region(1, *TARGET_CORNERS)
    page.choose("steps[1].units", "fraction")
    assert regions_of(page, 1) == [{"x": 0.4, "y": 0.3, "width": 0.2, "height": 0.2}]
    with page.replies_held():
        page.type("steps[0].width", 150)
        page.choose("steps[1].units", "pixels")
        assert regions_of(page, 1) == [HALF_TARGET]

    # A link's fractions were never drawn on any picture here.
    page.set_steps(PIXELATE | {"units": "fraction", "regions": [{"box": [0.4, 0.3, 0.6, 0.5]}]})
    page.choose("steps[0].units", "pixels")
    assert regions_of(page, 0) == [TARGET]


def test_a_box_is_drawn_in_its_own_steps_input_while_the_server_is_slow(page):
    page.set_steps(
        {"op": "resize", "width": 300}, PIXELATE, {"op": "crop", "width": 9, "height": 50}
    )
    with page.replies_held():
        page.click("steps[1].regions:draw")
        page.type("steps[0].width", 150)
        page.drag(*TARGET_CORNERS)
    assert regions_of(page, 1) == [HALF_TARGET]


def test_no_box_is_drawn_until_there_is_a_picture(page, image, tmp_path):
    with page.replies_held():
        page.pick(png_file(tmp_path / "other.png", image[::-1]))
        page.wait_for_request()
        page.click("steps[0].regions:draw")
        page.click("add-region")
        assert page.find_all(".region-fields") == []


@pytest.mark.parametrize("kind", ["webp", "png"])
def test_a_region_is_measured_as_the_server_turns_a_disputed_file(page, image, tmp_path, kind):
    """Browsers ignore a WebP's EXIF orientation, and a PNG's that follows its pixels."""
    png = write_png(image)
    files = {
        "webp": saved(image, "WEBP", lossless=True, exif=exif(6)),
        "png": png[:-12] + png_chunk(b"eXIf", exif(6)) + png[-12:],
    }
    page.hand_over("drop", "turned", files[kind])
    assert np.array_equal(page.picture("before"), np.rot90(image, -1))
    page.choose("steps[0]:filter", "fill")
    page.draw_region(0, (0.5, 0.4), (0.7, 0.6))
    assert page.picture().shape == (300, 200, 3)
    assert not page.picture().any()


def test_a_ramp_is_drawn_makes_a_blur_vary_and_follows_a_flip(page, image):
    page.set_steps({"op": "flip", "direction": "vertical"}, {"op": "blur", "sigma": 6})
    page.draw_region(1, (0.6, 0.8), (0.5, 0.2), tool="ramp")
    page.click("steps[1].vary")
    blur = page.spec()["steps"][1]
    assert (blur["regions"], blur["vary"]) == ([{"from": [180, 160], "to": [150, 40]}], True)
    assert_matches(page.picture(), image[::-1], blur)
    page.choose("steps[0].direction", "horizontal")
    page.type("steps[1].regions[0].to", 10)
    assert regions_of(page, 1) == [{"from": [120, 40], "to": [10, 160]}]
    page.set_steps(blur, {"op": "edges"})
    assert page.spec()["steps"][0] == blur
    page.click("steps[0].regions[0]:remove")
    assert "vary" not in page.spec()["steps"][0]


def test_polygons_are_tapped_or_drawn_freehand_and_follow_a_turn(page, image):
    page.set_steps({"op": "rotate", "angle": 0}, {"op": "fill", "color": "ff0000"})
    page.click("steps[1].regions:draw")
    page.click("tool:polygon")
    page.drag((0.9, 0.9))
    page.press(ESCAPE)  # Gives up that polygon, and not the drawing.
    with page.replies_held():
        for corner in (0.1, 0.1), (0.4, 0.1), (0.2, 0.5), (0.1, 0.1):
            page.drag(corner)
        page.drag((0.2, 0.2))  # Selects it.
        page.drag((0.2, 0.5), (0.3, 0.6))  # By its last corner.
        page.drag((0.6, 0.2), (0.9, 0.2), (0.9, 0.5), (0.7, 0.6))
        for corner in (0.1, 0.7), (0.3, 0.7), (0.5, 0.8):
            page.drag(corner)
        page.press(BACKSPACE)
        page.drag((0.2, 0.9))
        page.press(ENTER)
    polygons = [
        [[30, 20], [120, 20], [90, 120]],
        [[180, 40], [270, 40], [270, 100], [210, 120]],
        [[30, 140], [90, 140], [60, 180]],
    ]
    fill = {"op": "fill", "color": "ff0000", "regions": [{"points": each} for each in polygons]}
    assert page.spec()["steps"][1] == fill
    upright = page.picture()
    assert_matches(upright, image, fill)

    page.set("steps[0].angle", 90)
    assert regions_of(page, 1)[0] == {"points": [[180, 30], [180, 120], [80, 90]]}
    page.type("steps[1].regions[0].points", "1,2 30,4")
    assert page.marked() == ["steps[1].regions[0].points"]
    page.press(" 5,60")
    assert regions_of(page, 1)[0] == {"points": [[1, 2], [30, 4], [5, 60]]}


@pytest.mark.parametrize(
    "steps",
    [
        [{"op": "crop", "x": 100, "y": 40, "width": 120, "height": 90}],
        [
            {"op": "rotate", "angle": 90},
            {"op": "flip", "direction": "vertical"},
            {"op": "resize", "width": 300, "height": 240, "fit": "cover"},
        ],
        [{"op": "rotate", "angle": 20, "crop": True}],
    ],
    ids=["crop", "turn", "slant"],
)
def test_before_and_after_line_up(page, steps):
    def target_on_screen():
        rows, columns = np.nonzero(page.screenshot("frame")[60:-60, 60:-60, 0] > 127)
        return [rows.min(), columns.min(), rows.max(), columns.max()]

    divide = "divider.value = arguments[0]; divider.dispatchEvent(new Event('input'))"
    page.set_steps()
    with page.replies_held():
        page.set_steps(*steps)
        page.run(divide, 100)
        before = target_on_screen()
        page.run(divide, 0)
        assert target_on_screen() == pytest.approx(before, abs=2)  # The one that is out of date.
    assert target_on_screen() == pytest.approx(before, abs=2)


def test_zoom_and_pan_by_wheel_keys_and_fingers(page):
    def zoom():
        return page.box("frame")["width"] / fitted["width"]

    fitted, (held,) = page.box("frame"), page.points((0.4, 0.3))
    with page.replies_held():
        page.type("steps[0].sigma", 2)
        page.turn_wheel((0.4, 0.3), -300)
        assert zoom() == pytest.approx(2, 0.01)
        assert page.points((0.4, 0.3))[0] == pytest.approx(held, abs=2)
        assert page.run("return held.length") <= 1  # Looking closer asks for nothing new.
    assert page.box("after") == page.box("frame")

    left = page.box("frame")["x"]
    page.drag((0.3, 0.3), (0.25, 0.3))
    assert page.box("frame")["x"] == pytest.approx(left - 0.1 * fitted["width"], abs=2)
    left = page.box("frame")["x"]
    page.press(RIGHT)
    assert page.box("frame")["x"] == left - 60
    page.press("1")
    assert (page.box("after")["width"], page["zoom-level"].text) == (300, "100%")
    page.press("0++-")
    assert zoom() == pytest.approx(1.5, 0.01)

    # Two fingers zoom while regions are drawn, and leave none behind.
    page.click("steps[0].regions:draw")
    page.click("zoom-fit")
    fitted = page.box("frame")
    one = page.stroke((0.45, 0.4), (0.4, 0.4), pointer="touch", name="one")
    other = page.stroke((0.55, 0.4), (0.6, 0.4), pointer="touch", name="other")
    page.perform(one, other)
    assert zoom() == pytest.approx(2, 0.05)
    page.drag(*TARGET_CORNERS)
    assert page.spec()["regions"] == [TARGET]


def test_defaults_suit_the_picture_until_they_are_changed(page, tmp_path):
    page.choose("steps[0]:filter", "pixelate")
    page.click("steps:add")
    page.choose("steps[1]:filter", "crop")
    page.click("steps:add")
    page.type("steps[2].sigma", 1)
    Image.new("1", (4000, 3000)).save(tmp_path / "large.png")
    with page.replies_held():
        page.pick(tmp_path / "large.png")
        page.release()
        page.wait_for_request()
        assert page.spec()["steps"] == [
            {"op": "pixelate", "block": 100},
            {"op": "crop", "x": 666, "y": 500, "width": 2667, "height": 2000},
            {"op": "blur", "type": "gaussian", "sigma": 1},
        ]
        assert page["steps[1].x:slider"].get_property("max") == str(4000 - 2667)
