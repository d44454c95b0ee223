"""The playground, driven in Chromium. Its picture is compared with that of a direct request."""

import base64
import json
import re
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from browser import playground_on
from client import BACKEND, PATIENCE, ROOT, random_image, read_png, wait_for, write_png
from tools import run_code, web_server

FOLDER = ROOT / "server/playground"
TAB, ENTER, SHIFT, ESCAPE, END, RIGHT, DOWN, DELETE = (
    "\ue004\ue007\ue008\ue00c\ue010\ue014\ue015\ue017"  # WebDriver's codes.
)
LANGUAGES = {"curl": "sh", "fetch": "js", "Python": "python"}

HAND_OVER = """
    const [kind, name, file] = arguments;
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))], name));
    document.dispatchEvent(kind === "drop" ? new DragEvent(kind, {dataTransfer: data})
                                           : new ClipboardEvent(kind, {clipboardData: data}));
"""
SLIDE = """
    for (const value of arguments[1]) {
        arguments[0].value = value;
        arguments[0].dispatchEvent(new Event("input"));
    }
"""


@pytest.fixture
def image(rng):
    return random_image(rng, 200, 300)


@pytest.fixture
def open_page(chromium, image, tmp_path):
    with ExitStack() as stack:
        yield lambda url, **screen: stack.enter_context(
            playground_on(chromium, url, image, tmp_path, **screen)
        )


@pytest.fixture
def page(open_page, server):
    return open_page(server.url)


def hand_over(page, kind, name, file):
    page.chromium.execute_script(HAND_OVER, kind, name, base64.b64encode(file).decode())
    page.settle()


def shows(page, server, image, *steps, **output):
    expected = server.pixels("/process", image, steps=steps, **output)
    return np.array_equal(page.picture(), expected)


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
    files = [path for path in FOLDER.iterdir() if path.suffix in {".js", ".css", ".svg", ".jpg"}]
    for path in files:
        assert server.get(f"/playground/{path.name}").body == path.read_bytes(), path.name
    server.get("/playground/draw_sample.py").problem(404, "not_found")
    assert server.metric("blurd_requests_total", route="/") == 1 + len(files)
    assert b"playground" not in server.get("/metrics").body


def test_it_opens_on_the_sample_and_reports_the_work(page, server):
    page.click("use-sample")
    assert shows(page, server, (FOLDER / "sample.jpg").read_bytes(), {"op": "blur", "sigma": 4})
    assert page["backend"].text == BACKEND.upper()
    assert "1200 × 800" in page["facts"].text
    stages = re.findall(r"(\w+)\s+[\d.]+ ms", page["stages"].text)
    assert stages == ["queue", "decode", "filter", "encode"]


def test_every_filter_has_its_controls_and_shows_its_example(page, server, image):
    schemas = server.get("/openapi.json").json()["components"]["schemas"].values()
    filters = [
        schema for schema in schemas if "examples" in schema and schema["title"] != "overlay"
    ]
    assert len(filters) == len(page.find_all('[id="steps[0]:filter"] option')) > 10
    paths = "return [...steps.querySelectorAll('.field')].map((field) => field.dataset.path)"
    for schema in filters:
        page.choose("steps[0]:filter", schema["title"])
        keys = set(schema["properties"]) - {"op", "type", "units", "invert", "mask", "isolate"}
        assert set(page.chromium.execute_script(paths)) == {f"steps[0].{key}" for key in keys}
        example = {key: value for key, value in schema["examples"][0].items() if key != "regions"}
        assert shows(page, server, image, example), schema["title"]


def choices_of(page, name):
    return [option.get_property("value") for option in page.find_all(f'[id="{name}"] option')]


def test_every_format_on_offer_is_shown(page, server):
    written = set(server.get("/info").json()["formats"]["output"])
    offered = choices_of(page, "output.format")
    assert written - set(offered) == {"thumbhash", "blurhash"}
    for name in offered:
        page.choose("output.format", name)
        assert page.picture().shape == (200, 300, 3), name


def test_a_turn_offers_only_values_that_work(page):
    page.choose("steps[0]:filter", "rotate")
    assert choices_of(page, "steps[0].angle") == ["0", "90", "180", "270"]
    page.choose("steps[0]:filter", "flip")
    assert choices_of(page, "steps[0].direction") == ["horizontal", "vertical"]


def test_a_background_is_a_colour_or_a_word(page, server, image):
    keys = {"width": 160, "height": 160, "fit": "contain"}
    page.set_steps(("resize", keys))
    picker = page["steps[0].background:colour"]
    page.chromium.execute_script(SLIDE, picker, ["#ff8000"])
    for choice, sent in ("blur", "blur"), ("transparent", "transparent"), ("colour", "ff8000"):
        page.choose("steps[0].background", choice)
        assert page.spec()["steps"] == [{"op": "resize", **keys, "background": sent}]
        assert picker.is_displayed() == (choice == "colour")
        assert page.picture().shape == (160, 160, 3)
    assert page.picture()[0, 0].tolist() == [255, 128, 0]


def test_a_drawn_region_is_filled_and_grown(page, image):
    page.choose("steps[0]:filter", "fill")
    page.draw_region(0, (0.2, 0.2), (0.5, 0.5))
    labels = [label.text for label in page.find_all(".region-fields label")]
    assert labels == ["X", "Y", "Width", "Height", "Shape", "Grow", "Feather"]
    page.chromium.execute_script(SLIDE, page["steps[0].color"], ["#102030"])
    page.type("steps[0].regions[0].grow", 1)
    expected = image.copy()
    expected[39:101, 59:151] = (16, 32, 48)
    assert np.array_equal(page.picture(), expected)


def test_isolate_comes_and_goes_with_the_regions(page, server, image):
    page.draw_region(0, (0.2, 0.2), (0.5, 0.5))
    page.click("steps[0].isolate")
    regions = [{"x": 60, "y": 40, "width": 90, "height": 60}]
    blur = {"op": "blur", "sigma": 4}
    assert shows(page, server, image, blur | {"regions": regions, "isolate": True})
    page.find(".region-fields button").click()
    page.settle()
    assert shows(page, server, image, blur)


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
        assert shows(page, server, image, {"op": "pixelate", "block": 7})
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
            page.chromium.execute_script(SLIDE, slider, [1])
            wait_for(lambda: posts, "the request that is held up")
            page.chromium.execute_script(SLIDE, slider, list(range(2, 31)))
            page.settle()
        finally:
            flowing.set()
        assert len(posts) == 2
        assert shows(page, server, image, {"op": "blur", "sigma": 30})


@pytest.mark.parametrize("kind", ["drop", "paste"])
def test_an_image_is_taken_even_if_the_browser_cannot_read_it(page, server, rng, kind):
    other = random_image(rng, 20, 30)
    hand_over(page, kind, "scan.ppm", b"P6 30 20 255\n" + other.tobytes())
    assert shows(page, server, other, {"op": "blur", "sigma": 4})
    assert np.array_equal(page.picture("before"), other)


def test_a_kernel_is_edited_from_a_named_one(page, server, image):
    page.choose("steps[0]:filter", "convolve")
    page.choose("steps[0].kernel", "sobel-x")
    assert shows(page, server, image, {"op": "convolve", "kernel": "sobel-x"})
    page.type("steps[0].kernel:1:1", "-0.5")
    assert page["steps[0].kernel"].get_property("value") == ""
    page.choose("steps[0].kernel:columns", "5")
    kernel = [[0, -1, 0, 1, 0], [0, -2, -0.5, 2, 0], [0, -1, 0, 1, 0]]
    assert shows(page, server, image, {"op": "convolve", "kernel": kernel, "offset": 128})

    page.choose("steps[0]:filter", "erode")
    page.click("steps[0].kernel:draw")
    page.click("steps[0].kernel:0:0")
    assert page.spec()["steps"][0]["kernel"][0] == [1, 0, 1, 0, 0]
    assert shows(page, server, image, *page.spec()["steps"])


def test_an_operators_kernels_load_however_they_are_spelt(open_page, start_server, image, tmp_path):
    named = {
        "flat": {"kernel": [1, 2, 3, 4, 5, 6], "height": 2},
        "product": {"kernel": {"x": [1, 2, 3], "y": [1, 5]}},
        "large": {"kernel": [[1] * 31] * 2},
    }
    (tmp_path / "kernels.json").write_text(json.dumps(named))
    server = start_server("--kernels", tmp_path / "kernels.json")
    page = open_page(server.url)
    page.choose("steps[0]:filter", "convolve")
    for name, cells in ("flat", 6), ("product", 6), ("large", 0):
        page.choose("steps[0].kernel", name)
        assert len(page.find_all(".grid input")) == cells
        expected = server.pixels("/convolve", image, kernel=name)
        assert np.abs(page.picture().astype(int) - expected).max() <= 1


def test_regions_are_dragged_in_their_own_steps_pixels(page, server, image):
    page.choose("steps[0]:filter", "resize")
    page.type("steps[0].width", 150)
    for index, name in (1, "pixelate"), (2, "crop"):
        page.click("add-step")
        page.choose(f"steps[{index}]:filter", name)
    page.type("steps[2].width", 100)
    page.type("steps[2].height", 60)

    page.click("steps[1].regions:draw")
    assert page.offers() == {"after"}
    page.drag((0.6, 0.5), (0.2, 0.1))
    page.drag((0.4, 0.3), (0.5, 0.4))  # Moves it.
    page.drag((0.7, 0.6), (0.8, 0.9))  # By its corner.
    page.click("finish-regions")
    steps = page.spec()["steps"]
    assert steps[1]["regions"] == [{"x": 45, "y": 20, "width": 75, "height": 70}]
    assert len(steps) == 3
    assert shows(page, server, image, *steps)

    page.choose("steps[1].units", "fraction")
    assert page.spec()["steps"][1]["regions"][0]["width"] == 0.5
    assert shows(page, server, image, *steps)


def test_steps_are_chained_moved_and_removed(page, server, image):
    blur, edges = {"op": "blur", "sigma": [4, 0]}, {"op": "edges"}
    page.click("steps[0].sigma:split")
    page.type("steps[0].sigma:y", 0)
    page.click("add-step")
    page.choose("steps[1]:filter", "edges")
    assert shows(page, server, image, blur, edges)
    page.click("steps[1]:up")
    assert shows(page, server, image, edges, blur)
    page.click("steps[0]:remove")
    assert shows(page, server, image, blur)
    page.click("steps[0]:remove")
    assert np.array_equal(page.picture(), image)


def test_an_error_is_beside_its_field_as_text(page):
    page.type("steps[0].sigma", -2)
    assert page.error() == ("steps[0].sigma", "sigma must be from 0 to 1000; got -2")
    assert page["steps[0].sigma"].get_dom_attribute("aria-invalid") == "true"
    assert page.offers() == set()
    page.type("steps[0].sigma", 2)
    assert page.error() is None

    page.click("add-step")
    page.click("steps[1].regions:draw")
    page.click("add-region")
    page.type("steps[1].regions[0].feather", 5000)
    assert page.error()[0] == "steps[1].regions[0].feather"
    page.type("steps[1].regions[0].feather", 5)
    page.type("output.quality", 0)
    assert page.error()[0] == "output.quality"
    page.type("output.quality", 50)

    name = "<img src=x onerror=alert(1)>.png"
    hand_over(page, "drop", name, b"<svg xmlns='http://www.w3.org/2000/svg'/>")
    assert page.error()[0] == "image"
    assert "SVG" in page.error()[1]
    assert page["source-name"].get_property("textContent") == name


def test_the_result_is_downloaded_in_the_chosen_format(page, server, image, tmp_path):
    page.choose("output.format", "jpeg")
    page.type("output.quality", 40)
    expected = server.post_raw("/blur", image, sigma=4, format="jpeg", quality=40).body
    assert page.download(tmp_path / "saved") == expected
    assert (tmp_path / "saved/photo-blurd.jpeg").exists()


@pytest.mark.parametrize(
    "name", ["photo.png", "-", '-it\'s "a" $HOME `id` \\ #1,b;type=c {x,y} [1-2]\né 猫!.png']
)
def test_the_copied_code_gives_the_picture_shown(open_page, start_server, image, tmp_path, name):
    key = "s3cret-key"
    page = open_page(start_server("--api-keys", key).url)
    assert page.error() == ("key", "This server needs an API key.")
    page.type("key", "wrong")
    assert page.error() == ("key", "the API key is not one of this server's")
    page.type("key", key + ENTER)
    hand_over(page, "drop", name, write_png(image))
    page.click("steps[0].regions:draw")
    page.click("add-region")
    page.click("steps[0].invert")
    page.click("add-step")
    page.choose("steps[1]:filter", "convolve")
    shown = page.picture()

    permissions = {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    page.chromium.execute_cdp_cmd("Browser.grantPermissions", permissions)
    for tab, language in LANGUAGES.items():
        page.snippet(tab)
        page.click("copy")
        wait_for(lambda: page["copy-status"].text == "Copied", "the copy")
        code = page.chromium.execute_script("return navigator.clipboard.readText()")
        assert key not in code
        folder = tmp_path / tab
        folder.mkdir()
        (folder / name).write_bytes(write_png(image))
        run_code(language, code, folder, BLURD_API_KEY=key)
        (result,) = (path for path in folder.iterdir() if path.name != name)
        assert result.name == page["download"].get_property("download")
        assert np.array_equal(read_png(result.read_bytes()), shown), tab


def test_it_works_by_keyboard(page, server, image):
    def tab_to(name):
        for _ in range(40):
            if page.focus() == name:
                return
            page.press(TAB)
        pytest.fail(f"Tab never reached {name}")

    tab_to("divider")
    page.press(END)
    assert page.find(".handle").rect["x"] == pytest.approx(
        page["frame"].rect["x"] + page["frame"].rect["width"], abs=2
    )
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
    assert shows(page, server, image, {"op": "blur", "radius": 8, "regions": [region]})


def test_it_fits_a_phone_and_every_control_has_a_name(open_page, server):
    page = open_page(server.url, width=360, height=740)
    page.drag((0.5, 0.5), (0.2, 0.5))
    assert page["divider"].get_property("value") == "20"
    page.choose("steps[0]:filter", "convolve")
    page.choose("steps[0].kernel:columns", "15")
    page.click("steps[0].regions:draw")
    page.click("add-region")
    run = page.chromium.execute_script
    run("for (const more of document.querySelectorAll('details')) more.open = true")
    assert run("return document.documentElement.scrollWidth") <= 360
    run("scrollTo(0, 1000)")
    assert 0 <= run("return frame.getBoundingClientRect().top") < 20

    nodes = page.chromium.execute_cdp_cmd("Accessibility.getFullAXTree", {})["nodes"]
    roles = {"button", "slider", "textbox", "combobox", "checkbox", "radio", "link"}
    controls = [node for node in nodes if node.get("role", {}).get("value") in roles]
    assert len(controls) > 60
    assert [node for node in controls if not node["name"]["value"]] == []
