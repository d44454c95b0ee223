"""Stepping through frames and pages in the playground, which saves them all."""

import io

import numpy as np
from browser import on_every_screen
from image_files import saved
from PIL import Image, ImageSequence
from tools import require_format

PAGE_DOWN = "\ue00f"
COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
BLACK = (0, 0, 0)


def open_file(page, kind, sizes=((150, 100),) * 3, **options):
    """One with a frame or a page of each of the COLOURS."""
    first, *rest = (Image.new("RGB", size, colour) for size, colour in zip(sizes, COLOURS))
    file = saved(np.asarray(first), kind, save_all=True, append_images=rest, **options)
    page.hand_over("drop", f"several.{kind.lower()}", file)


def saved_frames(page, folder):
    page.run("scrollTo(0, 0)")  # On a phone, Download scrolls away under the picture.
    file = Image.open(io.BytesIO(page.download(folder)))
    return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(file)]


def middle(picture):
    return tuple(picture[picture.shape[0] // 2, picture.shape[1] // 2])


@on_every_screen
def test_an_animation_is_stepped_through_and_saved_whole(page, tmp_path):
    open_file(page, "GIF", duration=100)
    box = {"box": [50, 30, 100, 70], "frames": [1, 1]}
    page.set_steps({"op": "redact", "regions": [box]})
    code = page.spec()
    page.click("frame-next")
    with page.replies_held():
        page.click("frame-next")
        assert middle(page.picture()) == COLOURS[0] and page.ids("#stale")
        assert "download" in page.offers()
    assert [middle(page.picture(side)) for side in ("before", "after")] == [COLOURS[1], BLACK]
    page.press(PAGE_DOWN)
    assert [middle(page.picture(side)) for side in ("before", "after")] == [COLOURS[2]] * 2
    assert page.spec() == code and page.is_uncovered("stepper")
    frames = saved_frames(page, tmp_path / "saved")
    assert list(map(middle, frames)) == [COLOURS[0], BLACK, COLOURS[2]]


def test_a_region_is_for_every_frame_unless_one_is_chosen(page):
    open_file(page, "WEBP", lossless=True)
    page.set_steps({"op": "fill"})
    page.click("steps[0].regions:draw")
    page.drag((0.1, 0.1), (0.3, 0.3))
    page.choose("region-scope", "one")
    with page.replies_held():
        page.click("frame-previous")
        page.drag((0.4, 0.4), (0.6, 0.6))  # Not while the first frame is still on show.
    page.drag((0.7, 0.7), (0.9, 0.9))
    assert [region.get("frames") for region in page.spec()["steps"][0]["regions"]] == [None, [2, 2]]
    assert len(page.ids(".region")) == len(page.ids(".region-fields")) == 2
    page.click("frame-previous")
    assert len(page.ids(".region")) == len(page.ids(".region-fields")) == 1


@on_every_screen
def test_each_page_has_its_own_regions_and_all_are_saved(page, server, tmp_path):
    require_format(server, "tiff")
    open_file(page, "TIFF", [(150, 100), (100, 200), (150, 100)])
    page.set_steps({"op": "fill"})
    with page.replies_held():
        page.click("frame-next")
    assert page.picture("before").shape == (200, 100, 3)
    page.draw_region(0, (0.3, 0.3), (0.7, 0.7))
    pages = saved_frames(page, tmp_path / "saved")
    assert list(map(middle, pages)) == [COLOURS[0], BLACK, COLOURS[2]]
    assert np.array_equal(page.picture(), pages[1])


@on_every_screen
def test_pages_with_no_region_are_named_beside_download(page, server):
    require_format(server, "tiff")
    open_file(page, "TIFF")
    page.set_steps({"op": "fill"})
    assert page["gaps"].text == ""
    with page.replies_held():
        page.draw_region(0, (0.3, 0.3), (0.7, 0.7))
    assert page["gaps"].text == "No region is on pages 2 and 3, which will be saved too."
    assert page.is_uncovered("gaps") and page.is_uncovered("download")
    page.choose("output.format", "png")
    assert page["gaps"].text == ""


@on_every_screen
def test_undo_and_redo_turn_to_the_page_that_they_change(page, server):
    require_format(server, "tiff")
    open_file(page, "TIFF")
    page.set_steps({"op": "fill"})
    page.click("steps[0].regions:draw")
    for _ in range(2):
        page.drag((0.3, 0.3), (0.7, 0.7))
        page.click("frame-next")
    with page.replies_held():
        page.click("undo")
    assert middle(page.picture()) == COLOURS[1]
    page.click("frame-previous")
    page.click("redo")
    assert (page.value("frame-shown"), middle(page.picture())) == ("1", BLACK)
    open_file(page, "GIF")
    assert page.value("frame-shown") == ""  # Another file starts afresh, and so plays.


@on_every_screen
def test_a_region_is_taken_off_only_the_page_that_it_misses(page, server, tmp_path):
    require_format(server, "tiff")
    open_file(page, "TIFF", [(300, 200), (60, 40), (300, 200)])
    page.set_steps({"op": "fill"})
    page.click("steps[0].regions:draw")
    page.choose("region-scope", "all")
    with page.replies_held():
        page.drag((0.3, 0.3), (0.7, 0.7))
    assert page.alert() == "Step 1: Region 1 is outside page 2."
    page.click("remedy")
    page.click("finish-regions")
    assert list(map(middle, saved_frames(page, tmp_path / "saved"))) == [BLACK, COLOURS[1], BLACK]


def test_a_region_follows_its_target_on_pages_of_each_size(page, server, tmp_path):
    require_format(server, "tiff")
    open_file(page, "TIFF", [(200, 100), (100, 200)])
    box = {"x": 20, "y": 40, "width": 40, "height": 20}
    page.set_steps({"op": "rotate", "angle": 0}, {"op": "fill", "regions": [box]})
    page.set("steps[0].angle", 180)
    page.reload(once='"angle":180')
    open_file(page, "TIFF", [(200, 100), (100, 200)])
    page.click("steps[0]:remove")
    for picture in saved_frames(page, tmp_path / "saved"):
        rows, columns = np.nonzero(picture.max(axis=2) == 0)
        assert (columns.min(), rows.min(), columns.max(), rows.max()) == (20, 40, 59, 59)


def test_a_file_that_is_cut_short_still_gives_its_first_frame(page, image):
    file = saved(image, "GIF", save_all=True, append_images=[Image.fromarray(image[::-1])])
    page.hand_over("drop", "cut.gif", file[:-100])
    assert page.alert() and "download" not in page.offers()
    page.choose("output.frames", "first")
    assert page.picture().shape == image.shape and "download" in page.offers()
