"""The playground loses no work: not to a slip of the hand, a reload or a change of mind."""

import json

import numpy as np
from browser import DOWN, REDO, UNDO, UP, Playground, link_to, png_file
from reference import assert_matches

BOX = {"x": 30, "y": 20, "width": 90, "height": 60}


def test_undo_and_redo_go_one_deed_at_a_time(page, server, image):
    assert not page["redo"].is_enabled()
    specs = [page.spec()]
    with page.replies_held():
        for deed in [
            lambda: page.type("steps[0].sigma", "12.5"),
            lambda: page.choose("steps[0]:filter", "pixelate"),
            lambda: page.draw_region(0, (0.1, 0.1), (0.2, 0.3), (0.4, 0.4)),
            lambda: page.click("add-result"),
            lambda: page.click("steps[0]:remove"),
        ]:
            deed()
            specs.append(page.spec())
        for spec in specs[-2::-1]:
            page.press(UNDO)
            assert page.spec() == spec
        for spec in specs[1:4]:
            page.press(REDO)
            assert page.spec() == spec
    assert page.shows(server, image, {"op": "pixelate", "block": 8, "regions": [BOX]})
    page.type("steps[0].block", 5)
    assert not page["redo"].is_enabled()
    page.press(UNDO)
    assert page.value("steps[0].block") == "8"


def test_a_double_click_removes_one_step_or_region(page):
    def double_click(name):
        box = page.box(name)
        move = {"type": "pointerMove", "x": int(box["x"]) + 9, "y": int(box["y"]) + 9}
        click = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        page.perform({"type": "pointer", "id": "mouse", "actions": [move, *click, *click]})

    fill = {"op": "fill", "regions": [BOX | {"x": 1}, BOX]}
    page.set_steps({"op": "edges"}, fill)
    double_click("steps[0]:remove")
    assert page.spec()["steps"] == [fill]
    double_click("steps[0].regions[0]:remove")
    assert page.spec()["steps"] == [fill | {"regions": [BOX]}]


def test_arrow_keys_in_a_steps_menu_lose_nothing(page):
    step = {"op": "threshold", "level": 77, "regions": [BOX], "invert": True}
    page.set_steps(step)
    with page.replies_held():
        page["steps[0]:filter"].send_keys(DOWN)
        assert page.spec()["steps"] == [{"op": "resize", "width": 150}]
        page.press(DOWN * 4)
        assert page.value("steps[0]:filter") == "overlay"
        page.press(UP * 5)
    assert page.spec()["steps"] == [step]


def test_a_reload_keeps_the_steps_and_asks_for_the_files(page, tmp_path):
    mask = png_file(tmp_path / "mask.png", np.full((2, 2), 200, np.uint8))
    page.set_steps({"op": "resize", "width": 150}, {"op": "fill"}, format="bmp")
    page.draw_region(1, (0.2, 0.2), (0.8, 0.8))
    page.pick(mask, "steps[1].mask")
    page.click("add-result")
    page.type("outputs[1].quality", "160/2")
    spec, picture = page.spec(), page.picture()

    page.reload(once="160/2")
    assert (page.error()[0], page.offers()) == ("image", set())
    assert "photo.png" in page.error()[1]
    page.type("steps[0].width", 300)  # The regions catch up with this when their picture is back.
    page.reload(once='"resize","width":300')
    page.pick(tmp_path / "photo.png")
    assert (page.error()[0], page.offers()) == ("steps[1].mask", set())
    page.pick(mask, "steps[1].mask")
    assert page.spec()["steps"][1]["regions"] == [{"x": 60, "y": 40, "width": 180, "height": 120}]
    page.type("steps[0].width", 150)
    assert page.spec() == spec
    assert np.array_equal(page.picture(), picture)


def test_a_shared_link_gives_the_same_picture(page, chromium):
    page.click("use-sample")
    page.choose("steps[0]:filter", "pixelate")
    page.draw_region(0, (0.5, 0.7), (0.7, 0.9), tool="ellipse")
    picture = page.picture()
    page.reload(once="ellipse")
    assert np.array_equal(Playground(chromium, chromium.current_url).picture(), picture)


def test_a_link_is_used_whole_or_not_at_all_and_its_words_stay_text(page, chromium, server):
    markup = "<img src=x onerror=alert(1)>"
    spec = page.spec()
    for link, reason in [
        (link_to({"op": "edges"})[:-5], "cut short"),
        ("#null", "damaged"),
        (link_to({"op": markup}), markup),
        (link_to({"op": "fill", "regoins": [BOX]}), "regoins"),
        (link_to({"op": "fill", "regions": [7]}), "object"),
        (link_to({"op": "fill", "color": "red"}), "color"),
        (link_to({"op": "convolve", "kernel": [[1], []]}), "kernel"),
        (link_to({"op": "fill", "regions": [BOX], "_measure": {"axes": [0, 0]}}), "measure"),
        (link_to(*[{"op": "edges"}] * 17), "up to 16"),
        (link_to(key="s3cret"), "key"),
    ]:
        page.follow(link)
        assert reason in page.alert()
        assert page.spec() == spec
    for step in {"op": "fill", "mask": markup}, {"op": "pixelate", "block": markup}:
        page.set_steps(step)
        assert markup in page.error()[1]
    page.set_steps({"op": "convolve", "kernel": "__proto__"}, outputs=[{"name": markup}])
    assert (page.error()[0], page["show:0"].text) == ("steps[0].kernel", markup)

    opened = Playground(chromium, f"{server.url}/#%7Bbroken")
    assert "cut short" in opened.alert()
    assert chromium.current_url.endswith("#%7Bbroken")


def test_a_grid_that_shrinks_and_grows_keeps_its_weights(page):
    kernel = np.arange(25).reshape(5, 5).tolist()
    page.set_steps({"op": "convolve", "kernel": kernel})
    with page.replies_held():
        page.choose("steps[0].kernel:rows", "2")
        page.choose("steps[0].kernel:columns", "1")
        page.type("steps[0].kernel:1:0", 99)
        page.choose("steps[0].kernel:columns", "5")
        page.choose("steps[0].kernel:rows", "5")
        page.choose("steps[0].kernel", "sobel-x")
        page.choose("steps[0].kernel", "")
    kernel[2][2] = 99
    assert page.spec() == {"kernel": kernel}

    page.choose("steps[0]:filter", "erode")
    page.click("steps[0].kernel:draw")
    page.click("steps[0].kernel:0:0")
    assert page.spec()["steps"][0]["kernel"][0] == [1, 0, 1, 0, 0]


def test_a_named_kernels_keys_go_with_its_name(page, server, image):
    page.set_steps({"op": "convolve", "kernel": "scharr-x"})
    assert page.shows(server, image, {"op": "convolve", "kernel": "scharr-x"})
    assert "divisor 4, offset 128" in page.find(".brought").text
    page.type("steps[0].offset", 0)
    assert page.spec() == {"kernel": "scharr-x", "offset": 0}
    with page.replies_held():
        for y, x in np.ndindex(3, 3):
            page.type(f"steps[0].kernel:{y}:{x}", 1)
    assert (page.value("steps[0].kernel"), page.spec()) == ("", {"kernel": [[1] * 3] * 3})
    assert_matches(page.picture(), image, {"op": "blur", "type": "box", "radius": 1})


def test_an_operators_kernels_load_and_leave_nothing(open_page, start_server, image, tmp_path):
    named = {
        "flat": {"kernel": [1, 2, 3, 4, 5, 6], "height": 2, "scale": "30", "Border": "ZERO"},
        "product": {"kernel": {"x": [1, 2, 3], "y": [1, 5]}},
        "large": {"kernel": [[1] * 31] * 2},
    }
    (tmp_path / "kernels.json").write_text(json.dumps(named))
    server = start_server("--kernels", tmp_path / "kernels.json")
    page = open_page(server.url)
    page.choose("steps[0]:filter", "convolve")
    page.choose("steps[0].kernel", "flat")
    assert page["steps[0].divisor"].get_property("placeholder") == "30"
    assert page.find("li summary span").text == "border zero"
    for name, cells in ("flat", 6), ("product", 6), ("large", 0), ("box-3", 9):
        page.choose("steps[0].kernel", name)
        assert (len(page.find_all(".grid input")), page.spec()) == (cells, {"kernel": name})
        assert page.shows(server, image, {"op": "convolve", "kernel": name})


def test_a_cell_takes_a_fraction_and_shows_its_whole_value(page, image):
    page.set_steps({"op": "convolve", "kernel": [[0, 0, -0.0123456789012345]], "divisor": 1})
    for column, text in enumerate(["1/9", "-2.5 / 10"]):
        page.type(f"steps[0].kernel:0:{column}", text)
    page.choose("steps[0].kernel:columns", "15")
    kernel = [[0] * 6 + [1 / 9, -0.25, -0.0123456789012345] + [0] * 6]
    assert page.spec()["kernel"] == kernel
    assert page.value("steps[0].kernel:0:6") == "1/9"
    # With some fonts a cell's width is fractional, and the two are rounded a pixel apart.
    hidden_pixels = "return arguments[0].map((cell) => cell.scrollWidth - cell.clientWidth)"
    assert max(page.run(hidden_pixels, page.find_all(".grid input"))) <= 1
    page.type("steps[0].kernel:0:0", "9/10")
    kernel[0][0] = 0.9
    assert_matches(page.picture(), image, {"op": "convolve", "kernel": kernel, "divisor": 1})
    for text in "1/0", "1/", "/9", "1/2/3":
        page.type("steps[0].kernel:0:6", text)
        assert page.marked() == ["steps[0].kernel:0:6"]
