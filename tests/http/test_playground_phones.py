"""On a phone, the picture has room and the error bar is never in the way."""

from browser import on_every_screen, on_screens
from client import write_png

DRAWING_TOOLS = ".region-tools button, .view-bar button"


@on_screens("upright", "sideways")
def test_the_picture_has_room_while_regions_are_drawn(page, screen):
    with page.replies_held():
        page.click("steps[0].regions:draw")
        frame = page.box("frame")
        assert max(frame[side] / screen[side] for side in ("width", "height")) > 0.9
        assert page.is_uncovered("stage")
        assert [name for name in page.ids(DRAWING_TOOLS) if not page.is_uncovered(name)] == []
        for name in "tool:ramp", "add-region", "tool:polygon":
            page.click(name)
            assert page.box("frame") == frame
    page.click("finish-regions")
    assert page.is_uncovered("stage") and page.is_uncovered("download")
    assert page.run("return document.documentElement.scrollWidth") <= screen["width"]


@on_every_screen
def test_the_error_bar_leaves_the_buttons_free_and_is_dismissed(page):
    def pick_no_picture():
        page.hand_over("drop", "notes.txt", b"These are not pixels.")

    page.run("scrollTo(0, 50)")
    with page.replies_held():
        pick_no_picture()
        page.wait_for_request()
        assert page.is_uncovered("pick") and "download" not in page.offers()
    assert page.is_uncovered("alert") and page.is_uncovered("pick")
    page.click("dismiss-error")
    page.click("steps:add")  # The error lasts, and the page is drawn again.
    assert (page.alert(), page.error()[0]) == (None, "image")

    page.click("use-sample")
    pick_no_picture()
    assert page.alert()


@on_screens("upright", "sideways")
def test_the_next_picture_to_redact_leaves_find_faces_free(page):
    page.set_steps({"op": "redact"})
    page.draw_region(0, (0.3, 0.3), (0.7, 0.7))
    page.run("scrollTo(0, 50)")
    page.hand_over("drop", "next.png", write_png(page.picture()))
    assert "Find faces" in page.alert() and page.is_uncovered("find-faces")


@on_screens("sideways")
def test_an_error_while_drawing_leads_to_its_field(page):
    page.type("steps[0].sigma", "x")
    page.click("steps[0].regions:draw")
    assert page.is_uncovered("finish-regions")
    page.click("show-error")
    assert page.focus() == "steps[0].sigma" and page.is_uncovered("steps[0].sigma")
