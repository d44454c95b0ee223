"""The playground says what is wrong, in view and at the right field, and offers a way on."""

import numpy as np
import pytest
from browser import ENTER, UP, Playground, png_file
from client import wait_for
from reference import assert_matches
from tools import web_server

CONVOLVE = {"op": "convolve", "kernel": [[1, 2, 1], [2, 4, 2], [1, 2, 1]]}

UNREADABLE = """
    const realRead = File.prototype.arrayBuffer;
    File.prototype.arrayBuffer = () => {
        File.prototype.arrayBuffer = realRead;
        return Promise.reject(new DOMException("It went away.", "NotReadableError"));
    };
"""
IS_IN_VIEW = """
    const {left, top, width, height} = arguments[0].getBoundingClientRect();
    return arguments[0].contains(document.elementFromPoint(left + width / 2, top + height / 2));
"""


def assert_refused(page, control, field, text):
    page.set(control, text)
    path, message = page.error()
    assert path == field
    assert (f"“{text}” is not a number" if text else "missing") in message
    assert page.marked() == [control]
    assert page.offers() == set()
    assert not page["copy"].is_enabled()


def test_a_field_refuses_text_that_is_no_number(page):
    page.choose("steps[0]:filter", "motion")
    for text in "45-", "2,5", "1e", "1.2.3", "0x10", "4 5", "1e999", "Infinity":
        assert_refused(page, "steps[0].angle", "steps[0].angle", text)
    for text, value in ("-.5", -0.5), ("+2.", 2), (" 1E1 ", 10), ("", None):
        page.type("steps[0].angle", text)
        assert (page.alert(), page.spec().get("angle")) == (None, value)
    page.press(UP, UP)
    assert page.spec()["angle"] == 2


def test_a_mistake_in_any_kind_of_field_stays_until_it_is_mended(page):
    page.set_steps({"op": "blur", "sigma": [1, 1], "regions": [{"box": [9, 9, 50, 50]}]}, CONVOLVE)
    for control, field in [
        ("steps[0].sigma:y", "steps[0].sigma"),
        ("steps[0].regions[0].x", "steps[0].regions[0].x"),
        ("steps[0].regions[0].feather", "steps[0].regions[0].feather"),
        ("steps[1].kernel:0:2", "steps[1].kernel"),
        ("output.quality", "output.quality"),
    ]:
        assert_refused(page, control, field, "2,5")
        page.click("steps:add")
        assert (page.value(control), page.error()[0]) == ("2,5", field)
        page.type(control, 2)
        assert "download" in page.offers()
    assert_refused(page, "steps[1].kernel:1:1", "steps[1].kernel", "")
    assert_refused(page, "steps[0].sigma:y", "steps[0].sigma", "")


def test_a_refusal_marks_the_one_control_at_fault(page):
    page.type("steps[0].sigma", -2)
    assert page.error() == ("steps[0].sigma", "sigma must be from 0 to 1000; got -2")
    crop = {"op": "crop", "x": 10, "y": 10, "width": 200, "height": 150}
    page.set_steps({"op": "blur", "sigma": [1, 1]}, CONVOLVE | {"anchor": [1, 1]}, crop)
    for control, wrong in [
        ("steps[0].sigma:y", -1),
        ("steps[1].kernel:1:2", "1e39"),
        ("steps[1].anchor:y", 3),
        ("steps[2].x", 150),
        ("steps[2].width", 295),
        ("steps[2].y", 200),
        ("steps[2].height", 201),
        ("output.quality", 0),
    ]:
        right = page.value(control)
        page.set(control, wrong)
        assert page.marked() == [control]
        page.set(control, right)
    assert page.alert() is None


@pytest.mark.parametrize("screen", [{}, {"width": 360, "height": 640}], ids=["wide", "phone"])
def test_an_error_is_in_view_wherever_the_page_is_scrolled(open_page, server, screen):
    page = open_page(server.url, **screen)
    page.set_steps(*[{"op": "edges"}] * 5, {"op": "blur", "sigma": -2}, *[{"op": "edges"}] * 5)
    for top in 0, 100_000:
        page.run("for (const each of [window, controls]) each.scrollTo(0, arguments[0])", top)
        assert page.run(IS_IN_VIEW, page["alert"])
        assert not page.run(IS_IN_VIEW, page["error"])
    assert page.alert() == "Step 6: Sigma must be from 0 to 1000; got -2"
    page.click("show-error")
    assert page.focus() == "steps[5].sigma"
    assert page.run(IS_IN_VIEW, page["error"])
    assert page.run(IS_IN_VIEW, page["steps[5].sigma"])


def test_after_an_outage_there_is_a_retry_and_a_401_asks_for_the_key(
    open_page, start_server, image
):
    first = start_server()
    page = open_page(first.url)
    first.stop()
    page.type("steps[0].sigma", 2)
    page.click("retry")
    assert (page.alert(), page.find_all("#key")) == ("The server cannot be reached.", [])

    start_server("--api-keys", "s3cret", port=first.port)
    page.click("retry")
    assert (page.error()[0], page.focus()) == ("key", "key")
    page.press("wrong" + ENTER)
    assert page.marked() == ["key"]
    page.type("key", "s3cret" + ENTER)
    assert_matches(page.picture(), image, {"op": "blur", "sigma": 2})
    assert "BLURD_API_KEY" in page["snippet"].text


def test_a_busy_server_is_retried_and_a_bad_spec_is_not(page):
    for sigma, status in enumerate([429, 503, 504, 400], 4):
        with page.replies_held():
            page.type("steps[0].sigma", sigma)
            page.release(status)
            assert wait_for(page.alert, "the error") == f"The server answered {status}."
        assert len(page.find_all("#retry")) == (status != 400)
        if status != 400:
            page.click("retry")
            assert "download" in page.offers()


def test_a_page_that_could_not_start_is_retried_and_a_servers_words_stay_text(chromium, server):
    markup = "<img src=x onerror=alert(1)>"
    failing = ["/kernels"]

    def answer(method, path, body, headers):
        if path in failing:
            return 503, {}, f'{{"detail": "{markup}"}}'.encode()
        reply = server.request(method, path, body, headers)
        return reply.status, {**reply.headers, "Blurd-Warning": markup}, reply.body

    with web_server(answer) as url:
        page = Playground(chromium, url)
        assert page.alert() == markup
        failing.clear()
        page.click("retry")
        assert (page["warning"].text, page.alert()) == (markup, None)
        assert page.complaints() == []


def test_a_file_that_cannot_be_taken_is_not_blamed_on_the_server(
    open_page, start_server, image, tmp_path
):
    page = open_page(start_server("--max-body", 400_000).url)
    (tmp_path / "holiday").mkdir()
    drag = {"data": {"items": [], "files": [str(tmp_path / "holiday")], "dragOperationsMask": 1}}
    for kind in "dragEnter", "dragOver", "drop":
        page.browser.execute_cdp_cmd(
            "Input.dispatchDragEvent", {"type": kind, "x": 99, "y": 300} | drag
        )
    assert wait_for(page.error, "the error") == (
        "image",
        "“holiday” is a folder. Choose a picture from it.",
    )

    page.run(UNREADABLE)
    page.pick(png_file(tmp_path / "gone.png", image))
    assert "“gone.png” cannot be read" in page.error()[1]
    for size, fault in (0, "is empty"), (400_001, "is over this server's limit"):
        (tmp_path / "odd.png").write_bytes(bytes(size))
        page.pick(tmp_path / "odd.png")
        assert fault in page.error()[1]
    assert (page["source-name"].text, "download" in page.offers()) == ("photo.png", True)

    name = "<img src=x onerror=alert(1)>.png"
    page.hand_over("drop", name, b"<svg xmlns='http://www.w3.org/2000/svg'/>")
    assert (page.error()[0], page["source-name"].text) == ("image", name)
    assert "SVG" in page.error()[1]
    page.click("undo")
    assert np.array_equal(page.picture("before"), image)


def test_the_output_choices_that_are_disabled_are_those_that_the_server_refuses(page, server):
    pixel = np.zeros((1, 1, 3), np.uint8)
    with page.replies_held():
        for name in page.choices("output.format"):
            page.choose("output.format", name)
            for key, value in ("depth", "16"), ("frames", "all"), ("backend", "gpu"):
                works = (
                    server.post_raw("/process", pixel, format=name, **{key: value}).status == 200
                )
                assert page.choices(f"output.{key}")[value] == works, (name, key)
            works = server.post_raw("/process", pixel, format=name, metadata="time").status == 200
            assert page["output.metadata"].is_enabled() == works, name
        page.set_steps(depth=16)
        page.choose("output.format", "jpeg")
    assert (page.alert(), page.spec()) == (None, {"steps": [], "format": "jpeg"})


def test_a_steps_controls_that_can_only_cause_an_error_are_disabled(page):
    def disabled():
        found = page.ids("li .field :is(.value, button):disabled")
        return {name.removeprefix("steps[0].") for name in found}

    page.choose("steps[0]:filter", "resize")
    assert disabled() == {"gravity", "background", "background:colour"}
    assert [name for name, ok in page.choices("steps[0].fit").items() if ok] == [
        "inside",
        "stretch",
    ]
    for key, value in ("height", 90), ("fit", "contain"), ("gravity", "north"), ("fit", "inside"):
        page.set(f"steps[0].{key}", value)
        assert page.alert() is None

    page.choose("steps[0]:filter", "erode")
    page.click("steps[0].kernel:draw")
    assert (disabled(), page.alert()) == ({"radius", "shape"}, None)
    page.choose("steps[0]:filter", "convolve")
    page.set("steps[0].size", "full")
    assert disabled() == {"regions:find", "regions:draw", "mask", "find"}
    page.set_steps(CONVOLVE | {"regions": [{"box": [9, 9, 50, 50]}]})
    assert page.choices("steps[0].size") == {"same": True, "full": False, "valid": False}
    page.set_steps(
        *[{"op": "edges"}] * 15, outputs=[{"name": "a", "steps": [CONVOLVE]}, {"name": "b"}]
    )
    adders = "steps:add", "outputs[0].steps:add", "outputs[1].steps:add"
    assert [page[name].is_enabled() for name in adders] == [False, False, True]
