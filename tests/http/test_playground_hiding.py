"""What looks hidden in the playground is never saved unhidden."""

import io

import numpy as np
import pytest
from browser import ESCAPE, Playground, png_file
from client import read_png, write_png
from image_files import saved
from PIL import Image
from tools import require_format

FILL = {"op": "fill"}
BOX = {"x": 30, "y": 20, "width": 30, "height": 20}
TRIANGLE = {"points": [[150, 20], [270, 20], [210, 120]]}


@pytest.fixture
def image():
    """Black, with a white secret."""
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[30:50, 190:230] = 255
    return pixels


def open_a_polygon(page):
    page.click("steps[0].regions:draw")
    page.click("tool:polygon")
    for x, y in TRIANGLE["points"]:
        page.drag((x / 300, y / 200))


def give_mask(page, image, step=0):
    """One that covers the secret with some room to spare."""
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[20:60, 180:240] = 255
    page.hand_over("drop", "mask.png", write_png(mask), f"steps[{step}].mask")


def assert_withheld(page):
    assert "download" not in page.offers()
    assert not page["copy"].is_enabled()


def test_nothing_is_saved_while_a_polygon_is_open(page, tmp_path):
    page.set_steps(FILL | {"regions": [BOX]})
    open_a_polygon(page)
    assert_withheld(page)
    assert "open polygon" in page["readout"].text
    page.press(ESCAPE)
    assert "download" in page.offers()
    page.click("finish-regions")
    open_a_polygon(page)
    page.click("finish-regions")
    assert not read_png(page.download(tmp_path / "saved")).any()


@pytest.mark.parametrize(
    "control", ["steps:add", "add-result", "steps[1].regions:draw", "add-region", "steps[1]:remove"]
)
def test_turning_to_something_else_closes_the_polygon(page, control):
    page.set_steps(FILL, FILL | {"regions": [BOX]})
    with page.replies_held():
        open_a_polygon(page)
        page.click(control)
        assert page.spec()["steps"][0]["regions"][0] == TRIANGLE


def test_marks_stay_with_the_bytes_of_their_picture(page, image):
    first, second = saved(image, "BMP"), saved(image[::-1], "BMP")
    assert len(first) == len(second)
    page.hand_over("drop", "scan.bmp", first)
    page.set_steps(FILL | {"regions": [BOX]}, FILL, FILL)
    give_mask(page, image, 1)
    give_mask(page, image, 2)
    page.choose("steps[2]:filter", "flip")  # Which puts the mask aside.
    work = page.spec()
    page.hand_over("drop", "renamed.bmp", first)
    assert page.spec() == work

    page.hand_over("drop", "scan.bmp", first)
    page.hand_over("drop", "scan.bmp", second)
    assert "Undo" in page["warning"].text
    page.choose("steps[2]:filter", "fill")
    assert page.spec()["steps"] == [FILL] * 3
    page.click("undo")
    page.click("undo")
    assert page.spec() == work


@pytest.mark.parametrize("mark", ["regions", "mask"])
def test_a_reloaded_mark_is_not_applied_to_a_namesake(page, image, mark):
    page.hand_over("drop", "scan.bmp", saved(image, "BMP"))
    page.set_steps(FILL)
    if mark == "mask":
        give_mask(page, image)
    else:
        page.draw_region(0, (0.6, 0.1), (0.8, 0.3))
    page.reload(once="fingerprint")
    page.hand_over("drop", "scan.bmp", saved(image[::-1], "BMP"))
    if mark == "mask":
        give_mask(page, image)
    assert page.error()[0] == f"steps[0].{mark}"
    assert_withheld(page)
    page.hand_over("drop", "scan.bmp", saved(image, "BMP"))
    assert not page.picture().any()


def test_a_mask_follows_a_scale_and_stops_the_result_at_any_other_move(page, image):
    page.set_steps({"op": "resize", "width": 300}, FILL)
    give_mask(page, image, 1)
    page.type("steps[0].width", 151)
    assert page.picture().shape == (101, 151, 3)
    assert not page.picture().any()

    def assert_stopped():
        assert page.error()[0] == "steps[1].mask"
        assert_withheld(page)

    page.type("steps[0].height", 151)
    for fit in "cover", "contain":
        page.choose("steps[0].fit", fit)
        assert_stopped()
    for op in "rotate", "crop", "flip":
        page.choose("steps[0]:filter", op)
        assert_stopped()
    page.click("steps[0]:down")
    assert not page.picture().any()
    page.click("steps[1]:up")
    assert_stopped()
    give_mask(page, image[:, ::-1], 1)  # A mask that is chosen now is for the picture as it is.
    assert page.error() is None


def test_a_grey_mask_hides_wholly_unless_it_is_soft(page, image):
    page.set_steps(FILL)
    page.hand_over("drop", "mask.png", write_png(np.full((2, 2), 204, np.uint8)), "steps[0].mask")
    assert not page.picture().any()
    page.set("steps[0].soft", True)
    assert page.picture().max() == 255 - 204
    assert "soft" in page.find("li summary").text
    page.click("steps[0].mask:remove")
    assert page.spec()["steps"] == [FILL]


def test_a_format_without_pages_saves_the_one_on_show(page, server, image, tmp_path):
    require_format(server, "tiff")
    other = Image.fromarray(image[::-1])
    page.hand_over("drop", "scan.tif", saved(image, "TIFF", save_all=True, append_images=[other]))
    page.set_steps(FILL | {"regions": [TRIANGLE]}, format="png")
    assert "several pages" in page["warning"].text
    assert not page["stepper"].is_displayed()
    assert Image.open(io.BytesIO(page.download(tmp_path / "saved"))).n_frames == 1


def test_the_chosen_page_is_shown_on_both_sides(page, server, image):
    require_format(server, "tiff")
    other = image[::-1, :150].copy()
    file = saved(image, "TIFF", save_all=True, append_images=[Image.fromarray(other)])
    page.hand_over("drop", "scan.tif", file)
    page.set_steps(frame=1)
    assert np.array_equal(page.picture("before"), other)
    assert np.array_equal(page.picture(), other)
    assert not page.choices("output.frames")["all"]


def test_a_reload_asks_for_the_upload_and_never_shows_the_sample_for_it(
    page, chromium, tmp_path, image
):
    page.type("steps[0].sigma", 7)
    picture = page.picture()
    for _ in range(2):
        page.reload(once='"sigma":7')
        assert "Choose your image again" in page.alert()
        assert page.ids("#before, #after, #source-name") == []
        assert_withheld(page)
        page.type("steps[0].sigma", 7)
    assert "photo" not in chromium.current_url
    page.pick(png_file(tmp_path / "photo.png", image))
    assert np.array_equal(page.picture(), picture)

    page = Playground(chromium, chromium.current_url)
    page.click("use-sample")
    assert page.picture().shape == (800, 1200, 3)


def test_results_that_lack_anothers_redaction_are_named(page):
    hiding = {"op": "redact", "regions": [BOX]}
    page.set_steps(outputs=[{"name": "large", "steps": [hiding]}, {"name": "small"}])
    assert page["gaps"].text == "What the steps of “large” hide is not hidden in “small”."
    other = {"op": "redact", "regions": [{"box": [0, 0, 9, 9]}]}
    both = [{"name": "large", "steps": [hiding]}, {"name": "small", "steps": [other]}]
    page.set_steps(outputs=both)
    assert page["gaps"].text == "“large” and “small” may hide different things, so check each."
    page.set_steps(hiding, outputs=[{"name": "large"}, {"name": "small"}])
    assert page["gaps"].text == ""
