"""The playground, driven in Chromium. Its picture is compared with that of a direct request."""

import json
import re
import threading

import numpy as np
import pytest
from browser import (
    DELETE,
    DOWN,
    END,
    ENTER,
    ESCAPE,
    RIGHT,
    SHIFT,
    TAB,
    Playground,
    open_firefox,
    png_file,
)
from client import BACKEND, PATIENCE, ROOT, random_image, read_png, wait_for, write_png
from image_files import saved
from reference import assert_matches
from tools import require_format, web_server

FOLDER = ROOT / "server/playground"

SLIDE = """
    for (const value of arguments[1]) {
        arguments[0].value = value;
        arguments[0].dispatchEvent(new Event("input"));
    }
"""


def behind_prefix(server, change=lambda _path, body: body):
    """A proxy that serves blurd under /tools/blurd/, and may alter or hold up its replies."""

    def answer(method, path, body, headers):
        if not path.startswith("/tools/blurd/"):
            return 404, {}, b""
        path = path.removeprefix("/tools/blurd")
        reply = server.request(method, path, body, headers)
        return reply.status, dict(reply.headers), change(path, reply.body)

    return web_server(answer)


def test_every_file_is_built_in_under_one_metric_label(start_server):
    server = start_server()
    page = server.get("/")
    assert page.body == (FOLDER / "index.html").read_bytes()
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none';")
    assert not re.search(r"unsafe|\*|http|data:", policy)
    files = [path for path in FOLDER.rglob("*") if path.suffix in {".js", ".css", ".svg", ".jpg"}]
    for path in files:
        assert server.get(f"/playground/{path.relative_to(FOLDER)}").body == path.read_bytes()
    server.get("/playground/draw_sample.py").problem(404, "not_found")
    assert server.metric("blurd_requests_total", route="/") == 1 + len(files)
    assert b"playground" not in server.get("/metrics").body


def test_it_opens_on_the_sample_and_reports_the_work(page, server):
    page.click("use-sample")
    assert page.shows(server, (FOLDER / "sample.jpg").read_bytes(), {"op": "blur", "sigma": 12})
    assert page["backend"].text == BACKEND.upper()
    assert "1200 × 800" in page["facts"].text
    stages = re.findall(r"(\w+)\s+[\d.]+ ms", page["stages"].text)
    assert stages == ["queue", "decode", "filter", "encode"]


def test_every_filter_has_its_controls_and_starts_with_values_that_work(page, server, image):
    schemas = server.get("/openapi.json").json()["components"]["schemas"].values()
    filters = {schema["title"]: schema for schema in schemas if "examples" in schema}
    assert set(filters) == set(page.choices("steps[0]:filter"))
    paths = "return [...controls.querySelectorAll('li .field')].map((each) => each.dataset.path)"
    for name, schema in filters.items():
        page.choose("steps[0]:filter", name)
        keys = set(schema["properties"]) - {"op", "type", "invert", "isolate"}
        keys -= {"vary", "focus", "confidence", "min_face"}  # Each waits for another key.
        keys -= {"units"} if "regions" in keys else set()
        keys -= {"width", "height"} if name == "convolve" else set()
        assert set(page.run(paths)) == {f"steps[0].{key}" for key in keys}
        if name == "overlay":
            assert page.error() == ("steps[0].source", "Choose a picture.")
            continue
        if name == "redact":
            assert page.error()[0] == "steps[0].regions"
            continue
        spec = page.spec()
        step = spec["steps"][0] if "steps" in spec else {"op": schema["examples"][0]["op"]} | spec
        expected = server.pixels("/process", image, steps=[step])
        assert np.array_equal(page.picture(), expected), name
        # An op that changes the size and is missing from geometry.js would fail here.
        frame, (height, width, _) = page.box("frame"), expected.shape
        assert frame["width"] / frame["height"] == pytest.approx(width / height, 1e-3), name


def test_every_format_is_offered_and_shown(page, server, image):
    offered = page.choices("output.format")
    assert set(offered) == {*server.get("/info").json()["formats"]["output"], "same", "auto"}
    for name in offered:
        page.choose("output.format", name)
        if name.endswith("hash"):
            assert (
                page["hash"].text
                == server.post_raw("/blur", image, sigma=3, format=name).body.decode()
            )
            assert page["download"].get_property("download") == "photo-blurd.txt"
        elif name == "json":
            assert page["hash"].text == '{"width":300,"height":200,"regions":[]}'
        else:
            assert page.picture().shape == (200, 300, 3), name


def test_a_turn_offers_only_values_that_work(page):
    page.choose("steps[0]:filter", "rotate")
    page.set("steps[0].angle", 30)
    assert page.picture().shape == (324, 360, 3)
    page.set("steps[0].background", "colour")
    assert page.spec()["steps"] == [{"op": "rotate", "angle": 30, "background": "ffffff"}]
    page.choose("steps[0]:filter", "flip")
    assert list(page.choices("steps[0].direction")) == ["horizontal", "vertical"]


def test_a_background_is_a_colour_or_a_word(page):
    keys = {"width": 160, "height": 160, "fit": "contain"}
    page.set_steps({"op": "resize", **keys})
    picker = page["steps[0].background:colour"]
    page.run(SLIDE, picker, ["#ff8000"])
    page.settle()
    assert page.picture()[0, 0].tolist() == [255, 128, 0]
    for word in "blur", "transparent":
        page.choose("steps[0].background", word)
        assert page.spec()["steps"] == [{"op": "resize", **keys, "background": word}]
        assert not picker.is_displayed()
        assert page.picture().shape == (160, 160, 3)


def test_a_drawn_region_is_filled_and_grown(page, image):
    page.choose("steps[0]:filter", "fill")
    page.draw_region(0, (0.2, 0.2), (0.5, 0.5))
    labels = [label.text for label in page.find_all(".region-fields label")]
    assert labels == ["X", "Y", "Width", "Height", "Shape", "Grow", "Feather"]
    page.run(SLIDE, page["steps[0].color"], ["#102030"])
    page.type("steps[0].regions[0].grow", 1)
    expected = image.copy()
    expected[39:101, 59:151] = (16, 32, 48)
    assert np.array_equal(page.picture(), expected)


def test_redact_offers_only_what_goes_with_its_style(page, server, image):
    page.choose("steps[0]:filter", "redact")
    page.draw_region(0, (0.2, 0.2), (0.5, 0.5))
    page.choose("steps[0].style", "blur")
    step = {"op": "redact", "regions": [{"x": 60, "y": 40, "width": 90, "height": 60}]}
    assert page.shows(server, image, step | {"style": "blur"})
    assert not page["steps[0].color"].is_enabled()
    assert not page["steps[0].invert"].is_enabled()
    page.choose("steps[0].style", "fill")
    page.click("steps[0].invert")
    assert page.shows(server, image, step | {"invert": True})
    options = page["steps[0].style"].find_elements("tag name", "option")
    assert [each.text for each in options if not each.is_enabled()] == [
        "pixelate (not with invert)",
        "blur (not with invert)",
    ]


def test_isolate_comes_and_goes_with_the_regions(page, server, image):
    page.draw_region(0, (0.2, 0.2), (0.5, 0.5))
    page.click("steps[0].isolate")
    regions = [{"x": 60, "y": 40, "width": 90, "height": 60}]
    blur = {"op": "blur", "sigma": 3}
    assert page.shows(server, image, blur | {"regions": regions, "isolate": True})
    page.click("steps[0].regions[0]:remove")
    assert page.shows(server, image, blur)


def test_behind_a_prefix_a_new_op_appears_by_itself(open_page, server, image):
    def add_op(path, body):
        if path != "/openapi.json":
            return body
        document = json.loads(body)
        schemas = document["components"]["schemas"]
        schemas["New"] = schemas["Pixelate"] | {"title": "<b>mosaic</b>"}
        schemas["Step"]["oneOf"].append({"$ref": "#/components/schemas/New"})
        return json.dumps(document).encode()

    with behind_prefix(server, add_op) as proxy:
        page = open_page(f"{proxy}/tools/blurd/")
        page.choose("steps[0]:filter", "<b>mosaic</b>")
        page.type("steps[0].block", 7)
        assert page.shows(server, image, {"op": "pixelate", "block": 7})
        assert f"{proxy}/tools/blurd/process" in page.snippet("curl")


def test_changes_are_coalesced_and_a_slow_stale_request_is_given_up(open_page, server, image):
    posts, flowing = [], threading.Event()
    flowing.set()

    def hold_one(path, body):
        if path == "/blur":
            posts.append(path)
            if len(posts) == 1:
                flowing.wait(2 * PATIENCE)
        return body

    with behind_prefix(server, hold_one) as proxy:
        page = open_page(f"{proxy}/tools/blurd/")
        slider = page["steps[0].sigma:slider"]
        flowing.clear()
        posts.clear()
        try:
            page.run(SLIDE, slider, [1])
            wait_for(lambda: posts, "the request that is held up")
            page.run(SLIDE, slider, list(range(2, 31)))
            page.settle()
        finally:
            flowing.set()
        assert len(posts) == 2
        assert page.shows(server, image, {"op": "blur", "sigma": 30})


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_an_image_is_dropped_or_pasted(page, server, rng, kind):
    other = random_image(rng, 20, 30)
    page.hand_over(kind, "scan.ppm", b"P6 30 20 255\n" + other.tobytes())
    assert page.shows(server, other, {"op": "blur", "sigma": 1})
    assert np.array_equal(page.picture("before"), other)


def test_a_source_that_the_browser_cannot_show_has_its_before(page, server, image, tmp_path):
    require_format(server, "tiff")
    (tmp_path / "scan.tif").write_bytes(saved(image[::-1], "TIFF"))
    with page.replies_held():
        page.pick(tmp_path / "scan.tif")
        page.wait_for_request()
        assert page.find_all("#before, #after") == []  # Nor is the last picture left there.
    assert np.array_equal(page.picture("before"), image[::-1])


def test_a_mask_and_an_overlay_are_dropped_or_picked(page, image, tmp_path):
    mask = np.zeros((200, 300), np.uint8)
    mask[50:90, 20:100] = 255
    page.set_steps({"op": "fill"}, {"op": "edges"})
    page.hand_over("drop", "mask.png", write_png(mask), "steps[0].mask")
    page.choose("steps[1]:filter", "overlay")
    logo = np.full((10, 20, 3), (255, 0, 0), np.uint8)
    with page.replies_held():
        page.pick(png_file(tmp_path / "logo.png", logo), "steps[1].source")
        page.wait_for_request()
        assert "download" not in page.offers()
    page.type("steps[1].opacity", 1)
    expected = image.copy()
    expected[50:90, 20:100] = 0
    expected[164:194, 234:294] = (255, 0, 0)  # A fifth of the width, a fiftieth from the corner.
    assert np.array_equal(page.picture(), expected)

    page.choose("steps[1].units", "fraction")
    assert page.spec()["steps"][1]["width"] == 0.2
    assert np.array_equal(page.picture(), expected)
    (tmp_path / "notes.png").write_text("This is no picture.")
    page.pick(tmp_path / "notes.png", "steps[0].mask")
    assert page.error() == ("steps[0].mask", "“notes.png” is not a picture.")
    (tmp_path / "cut.png").write_bytes((tmp_path / "logo.png").read_bytes()[:50])
    page.pick(tmp_path / "cut.png", "steps[0].mask")
    assert page.error()[0] == "steps[0].mask"
    page.click("steps[0].mask:remove")
    assert page.spec()["steps"][0] == {"op": "fill"}


def test_regions_are_dragged_in_their_own_steps_pixels(page, server, image):
    crop = {"op": "crop", "width": 100, "height": 60}
    page.set_steps({"op": "resize", "width": 150}, {"op": "pixelate", "block": 5}, crop)
    page.click("steps[1].regions:draw")
    assert page.offers() == {"after"}
    page.drag((0.6, 0.5), (0.2, 0.1))
    page.drag((0.4, 0.3))  # Selects it.
    page.drag((0.4, 0.3), (0.5, 0.4))  # Moves it.
    page.drag((0.7, 0.6), (0.8, 0.9))  # By its corner.
    page.click("finish-regions")
    steps = page.spec()["steps"]
    assert steps[1]["regions"] == [{"x": 45, "y": 20, "width": 75, "height": 70}]
    assert len(steps) == 3
    assert page.shows(server, image, *steps)

    page.choose("steps[1].units", "fraction")
    assert page.spec()["steps"][1]["regions"][0]["width"] == 0.5
    assert page.shows(server, image, *steps)


def test_steps_are_chained_moved_and_removed(page, server, image):
    blur, edges = {"op": "blur", "sigma": [3, 0]}, {"op": "edges"}
    page.click("steps[0].sigma:split")
    page.type("steps[0].sigma:y", 0)
    page.click("steps:add")
    page.choose("steps[1]:filter", "edges")
    assert page.shows(server, image, blur, edges)
    page.click("steps[1]:up")
    assert page.shows(server, image, edges, blur)
    page.click("steps[0]:remove")
    assert page.shows(server, image, blur)
    page.click("steps[0]:remove")
    assert np.array_equal(page.picture(), image)


def test_it_works_by_keyboard(page, server, image):
    def tab_to(name):
        for _ in range(40):
            if page.focus() == name:
                return
            page.press(TAB)
        pytest.fail(f"Tab never reached {name}")

    tab_to("divider")
    page.press(END)
    assert page.box("handle")["x"] == pytest.approx(page.box("stage")["right"], abs=2)
    tab_to("steps[0]:filter")
    page.press(DOWN)
    tab_to("steps[0].radius:slider")
    page.press(RIGHT, RIGHT)
    tab_to("steps[0].regions:draw")
    page.press(ENTER)
    for keys in [ENTER], [DELETE], [ENTER], [RIGHT], [SHIFT, DOWN]:
        page.press(*keys)
    page.press(ESCAPE)
    assert page.focus() == "steps[0].regions:draw"
    region = {"x": 116, "y": 75, "width": 75, "height": 52}
    assert page.shows(server, image, {"op": "blur", "radius": 7, "regions": [region]})


def test_it_fits_a_phone_and_every_control_has_a_name(open_page, server):
    page = open_page(server.url, width=360, height=740)
    page.drag((0.5, 0.5), (0.2, 0.5))
    assert page.value("divider") == "20"
    page.choose("steps[0]:filter", "convolve")
    page.choose("steps[0].kernel:columns", "15")
    page.click("steps[0].regions:draw")
    page.click("add-region")
    page.click("add-result")
    run = page.run
    run("for (const more of document.querySelectorAll('details')) more.open = true")
    assert run("return document.documentElement.scrollWidth") <= 360
    run("scrollTo(0, 1000)")
    assert 0 <= run("return frame.getBoundingClientRect().top") < 20

    nodes = page.browser.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
    roles = {"button", "slider", "textbox", "combobox", "checkbox", "radio", "link"}
    controls = [node for node in nodes if node.get("role", {}).get("value") in roles]
    assert len(controls) > 60
    assert [node for node in controls if not node["name"]["value"]] == []


def test_the_main_flow_in_firefox(server, image, tmp_path):
    photo, folder = png_file(tmp_path / "photo.png", image), tmp_path / "saved"
    with open_firefox(folder) as firefox:
        page = Playground(firefox, server.url)
        assert page.picture().shape == (800, 1200, 3)
        page.pick(photo)
        page.choose("steps[0]:filter", "pixelate")
        page.type("steps[0].block", "1x")
        assert page.marked() == ["steps[0].block"]
        with page.replies_held():
            page.type("steps[0].block", 9)
            page.release(503)
            wait_for(page.alert, "the error")
        page.click("retry")
        page.draw_region(0, (0.1, 0.1), (0.3, 0.4))
        page.draw_region(0, (0.5, 0.2), (0.9, 0.2), (0.7, 0.8), tool="polygon")
        box = {"x": 30, "y": 20, "width": 60, "height": 60}
        regions = [box, {"points": [[150, 40], [270, 40], [210, 160]]}]
        step = {"op": "pixelate", "block": 9, "regions": regions}
        assert page.spec()["steps"] == [step]
        page.turn_wheel((0.5, 0.5), -200)
        page.click("steps[0]:remove")
        page.click("undo")
        page.reload(once='"points"')
        page.pick(photo)
        assert_matches(page.picture(), image, step)
        page.click("add-result")
        assert_matches(read_png(page.download(folder)), image, step)
