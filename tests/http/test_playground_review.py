"""The playground keeps a redaction in sight, and says what became of its regions."""

import numpy as np
import pytest
from browser import RIGHT, on_every_screen, png_file

SECRET = {"x": 30, "y": 60, "width": 60, "height": 40}
SECRET_CORNERS = (0.1, 0.3), (0.3, 0.5)  # In fractions of the picture.


@pytest.fixture
def image():
    """Black, with a white secret in its left half."""
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[60:100, 30:90] = 255
    return pixels


def secret_on_screen(page):
    """The level that the screen has in the middle of the secret."""
    picture = page.screenshot("frame")
    return picture[int(0.4 * picture.shape[0]), int(0.2 * picture.shape[1]), 0]


def slide(page, name, *shares):
    """Drags a slider through these fractions of its length."""
    page.reveal(name)
    slider, frame = page.box(name), page.box("frame")
    down = (slider["y"] + slider["height"] / 2 - frame["y"]) / frame["height"]
    lefts = (slider["x"] + share * slider["width"] for share in shares)
    page.drag(*(((left - frame["x"]) / frame["width"], down) for left in lefts))


@on_every_screen
def test_the_last_result_stays_while_a_slider_moves(page, server, image):
    page.set_steps({"op": "blur", "sigma": 3, "regions": [SECRET], "invert": True})
    old = page.picture()
    with page.replies_held():
        for _ in range(3):
            page["steps[0].sigma:slider"].send_keys(RIGHT)
            assert page.offers() == {"after", "facts"}
        by_keys = page.spec()["sigma"]
        slide(page, "steps[0].sigma:slider", 0.3, 0.45, 0.6)
        assert page.spec()["sigma"] > by_keys and page.offers() == {"after", "facts"}
        assert page["stale"].get_property("textContent") == "Out of date"
        assert np.array_equal(page.picture(), old)
    assert page.ids("#stale, #download[href]") == ["download"]
    step = {"op": "blur", "sigma": page.spec()["sigma"], "regions": [SECRET], "invert": True}
    assert step["sigma"] > 3 and page.shows(server, image, step)


@on_every_screen
def test_all_of_a_redaction_is_seen_after_done(page):
    page.set_steps({"op": "fill"})
    page.drag((0.7, 0.8))  # The divider.
    assert secret_on_screen(page) == 255
    with page.replies_held():
        page.draw_region(0, *SECRET_CORNERS)
    assert secret_on_screen(page) == 0
    assert page.ids(".tag-before") == []
    page.drag((0.7, 0.8))
    assert secret_on_screen(page) == 255


@on_every_screen
def test_regions_that_a_crop_cuts_away_are_named_and_removed(page):
    kept, other = SECRET | {"x": 200}, SECRET | {"y": 120}
    crop = {"op": "crop", "width": 150, "height": 200}
    page.set_steps(crop | {"width": 300}, {"op": "redact", "regions": [SECRET, kept, other]})
    with page.replies_held():
        page.type("steps[0].width", 150)
        page.type("steps[0].x", 150)
    assert page.alert() == "Step 2: Regions 1 and 3 are cropped out of the picture."
    assert page.offers() == set() and page.is_uncovered("remedy")
    page.click("remedy")
    assert page.spec()["steps"][1]["regions"] == [kept | {"x": 50}]
    assert "download" in page.offers()

    # With no region left, a step would spread over the whole picture, or be refused.
    page.type("steps[0].x", 0)
    assert page.alert() == "Step 2: Region 1 is cropped out of the picture."
    page.click("remedy")
    assert page.spec()["steps"] == [crop]


@on_every_screen
def test_regions_come_back_with_their_picture(page, image, tmp_path):
    marked = {"op": "fill", "regions": [SECRET], "invert": True}
    page.set_steps(marked)
    (tmp_path / "notes.txt").write_text("This is no picture.")
    page.pick(tmp_path / "notes.txt")
    page.pick(png_file(tmp_path / "wrong.png", image[:100]))
    assert page.spec()["steps"] == [{"op": "fill"}]
    page.draw_region(0, (0.5, 0.5), (0.9, 0.9))
    other = page.spec()
    with page.replies_held():
        page.pick(tmp_path / "photo.png")
    assert page.spec()["steps"] == [marked]
    assert np.array_equal(page.picture(), image)
    page.pick(tmp_path / "wrong.png")
    assert page.spec() == other
