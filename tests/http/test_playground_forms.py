"""The playground's fields offer the right things first, and values that work."""

import numpy as np
from browser import ENTER, TAB, UP, on_every_screen, png_file
from client import wait_for

RED = (255, 0, 0)
PASTE = """
    key.value = arguments[0];
    key.dispatchEvent(new InputEvent("input", {inputType: "insertFromPaste"}));
"""


@on_every_screen
def test_redact_is_offered_first_and_takes_over_a_blurs_regions(page, image):
    assert next(iter(page.choices("steps[0]:filter"))) == "redact"
    assert "hide" in page.find("optgroup").get_attribute("label")
    page.set_steps({"op": "blur", "sigma": 2, "regions": [{"box": [30, 20, 120, 80]}]})
    with page.replies_held():
        page.reveal("steps[0]:redact")
        page.click("steps[0]:redact")
        assert "download" not in page.offers()
    expected = image.copy()
    expected[20:80, 30:120] = 0
    assert np.array_equal(page.picture(), expected)
    assert page.ids(".offer") == []
    page.set_steps({"op": "redact"})
    assert "Draw regions" in page.alert()


@on_every_screen
def test_an_overlay_keeps_its_margins_wherever_it_goes(page, image, tmp_path):
    def corner():
        rows, columns = np.nonzero((page.picture() == RED).all(axis=2))
        assert len(rows) == 60 * 30
        return columns.min(), rows.min()

    page.choose("steps[0]:filter", "overlay")
    logo = png_file(tmp_path / "logo.png", np.full((10, 20, 3), RED, np.uint8))
    page.pick(png_file(tmp_path / "grey.png", image // 2))
    page.pick(logo, "steps[0].source")
    page.type("steps[0].opacity", 1)
    places = {"northwest": (6, 6), "northeast": (234, 6), "southwest": (6, 164)}
    for gravity, place in (places | {"center": (120, 85), "southeast": (234, 164)}).items():
        page.choose("steps[0].gravity", gravity)
        assert corner() == place, gravity
    with page.replies_held():
        page.type("steps[0].x", -20)
        page.choose("steps[0].gravity", "northwest")
    assert corner() == (20, 6)


@on_every_screen
def test_a_resizes_height_takes_over_from_the_suggested_width(page):
    page.choose("steps[0]:filter", "resize")
    with page.replies_held():
        page.type("steps[0].height", 160)
        assert page.value("steps[0].width") == ""
    assert page.picture().shape == (160, 240, 3)
    page.choose("steps[0].fit", "cover")
    assert page.picture().shape == (160, 150, 3)
    page.choose("steps[0].fit", "inside")
    page.type("steps[0].width", 90)
    assert page.picture().shape == (60, 90, 3)
    assert "The width decides" in page["steps[0].height:help"].text


@on_every_screen
def test_a_named_kernel_keeps_its_keys_when_it_is_resized(page, server, image):
    page.set_steps({"op": "convolve", "kernel": "scharr-x"})
    with page.replies_held():
        page.choose("steps[0].kernel:rows", "5")
        page.choose("steps[0].kernel:columns", "4")
    assert (page.value("steps[0].divisor"), page.value("steps[0].offset")) == ("4", "128")
    assert page.shows(server, image, {"op": "convolve", "kernel": "scharr-x"})
    page.choose("steps[0].kernel", "box-3")
    assert page.spec() == {"kernel": "box-3"}
    page.choose("steps[0].kernel", "")
    assert page.shows(server, image, {"op": "convolve", "kernel": "scharr-x"})


@on_every_screen
def test_a_key_is_tried_only_once_it_is_entered(open_page, start_server, screen):
    server = start_server("--api-keys", "s3cret")
    page = open_page(server.url, **screen)
    for enter in lambda: page.press(ENTER), lambda: page.press(TAB):
        refused = server.metric("blurd_requests_total", code="401")
        with page.replies_held():
            page.type("key", f"wrong{refused}")
            assert page.run("return held.length") == 0
            enter()
        assert page.marked() == ["key"]
        assert server.metric("blurd_requests_total", code="401") == refused + 1
    page.run(PASTE, "pasted")
    wait_for(lambda: server.metric("blurd_requests_total", code="401") == 3, "the pasted key")
    page.type("key", "s3cret")
    page.reveal("use-key")
    page.click("use-key")
    assert "download" in page.offers()


def test_half_a_centre_keeps_the_other_halfs_default(page):
    page.choose("steps[0]:filter", "spin")
    page.type("steps[0].center", 0.2)
    assert (page.alert(), page.spec()["center"]) == (None, [0.2, 0.5])
    page.press(UP)
    assert page.spec()["center"] == [0.3, 0.5]


def test_choices_that_the_server_would_refuse_or_ignore_are_disabled(page):
    with page.replies_held():
        page.set_steps({"op": "redact", "find": "faces"})
        assert not page.choices("steps[0].find")["person"]
        assert not page["steps[0].color"].is_enabled()
        page.set_steps({"op": "edges", "find": "person"}, format="jpeg")
        assert not page["steps[0].mask"].is_enabled()
        assert page.choices("output.recompress")["changed"]
        for op, name in ("edges", "png"), ("flip", "jpeg"):
            page.choose("steps[0]:filter", op)
            page.choose("output.format", name)
            assert not page.choices("output.recompress")["changed"]
        page.set_steps(format="gif", metadata=["time"])
    assert (page.alert(), page.spec()) == (None, {"steps": [], "format": "gif"})


def test_a_server_with_no_models_offers_no_search(open_page, start_server, tmp_path):
    page = open_page(start_server("--models", tmp_path).url)
    assert page.choices("steps[0].find") == {"none": True, "faces": False, "person": False}
    page.set_steps({"op": "resize", "width": 90, "height": 90, "fit": "cover"})
    assert [name for name, ok in page.choices("steps[0].gravity").items() if not ok] == ["faces"]
