"""The playground shows and saves only the result of the present picture and steps."""

import numpy as np
import pytest
from browser import pixels_of, playground_on
from client import random_image, read_png, wait_for, write_png
from reference import assert_matches
from tools import require_format, run_code

EVERYTHING = {"after", "facts", "download"}

# Repeats Blurd-Warning, with these texts, in every reply.
ADD_WARNINGS = """
    const [warnings, realFetch] = [arguments[0], window.fetch];
    window.fetch = async (...request) => {
        const reply = await realFetch(...request);
        const headers = [...reply.headers, ...warnings.map((text) => ["Blurd-Warning", text])];
        return new Response(reply.body, {headers});
    };
"""


@pytest.fixture
def image(rng):
    return random_image(rng, 200, 300)


@pytest.fixture
def page(chromium, server, image, tmp_path):
    with playground_on(chromium, server.url, image, tmp_path) as opened:
        yield opened


def test_a_result_that_browsers_do_not_show_is_saved_as_it_is(page, server, tmp_path):
    require_format(server, "tiff")
    page.choose("output.format", "tiff")
    wait_for(lambda: page.offers() == EVERYTHING, "the preview")
    assert page.download(tmp_path / "saved").startswith(b"II*\0")


def test_download_waits_for_the_second_box(page, image, tmp_path):
    page.set_steps(("pixelate", {"block": 10}))
    page.click("steps[0].regions:draw")
    page.drag((0.1, 0.1), (0.3, 0.3))
    with page.replies_held():
        page.drag((0.6, 0.6), (0.9, 0.9))
        page.click("finish-regions")
        assert page.offers() == set()
    regions = [
        {"x": 30, "y": 20, "width": 60, "height": 40},
        {"x": 180, "y": 120, "width": 90, "height": 60},
    ]
    saved = read_png(page.download(tmp_path / "saved"))
    assert_matches(saved, image, {"op": "pixelate", "block": 10, "regions": regions})


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda page: page.type("steps[0].sigma", 2), id="key"),
        pytest.param(lambda page: page.choose("output.format", "bmp"), id="output"),
        pytest.param(lambda page: page.click("add-step"), id="step"),
        pytest.param(lambda page: page.click("use-sample"), id="picture"),
    ],
)
def test_an_edit_withdraws_the_result_until_the_next_one_comes(page, edit):
    code = page.snippet("curl")
    with page.replies_held():
        edit(page)
        assert page.offers() == set()
        assert page.snippet("curl") != code
    assert page.offers() == EVERYTHING


@pytest.mark.parametrize("status", [None, 502], ids=["result", "error"])
def test_a_superseded_reply_is_not_shown(page, image, status):
    with page.replies_held():
        page.type("steps[0].sigma", 1)
        page.wait_for_request()
        page.type("steps[0].sigma", 2)
        assert page.spec() == {"type": "gaussian", "sigma": 2}
        page.release(status)
        page.wait_for_request()  # The next one is sent only when the page is done with the last.
        assert (page.offers(), page.error()) == (set(), None)
    assert_matches(page.picture(), image, {"op": "blur", "sigma": 2})


def test_a_failure_leaves_no_result(page, image):
    with page.replies_held():
        page.type("steps[0].sigma", 1)
        page.release(502)
        assert wait_for(page.error, "the error")[1] == "The server answered 502."
        assert page.offers() == set()
    page.type("steps[0].sigma", 2)
    assert_matches(page.picture(), image, {"op": "blur", "sigma": 2})


def test_a_preview_without_the_later_steps_is_not_saved_or_copied(page):
    page.set_steps(("edges", {}), ("pixelate", {}))
    page.click("steps[0].regions:draw")
    assert [step["op"] for step in page.spec()["steps"]] == ["edges", "pixelate"]
    assert page.offers() == {"after"}
    with page.replies_held():
        page.click("finish-regions")
        assert page.offers() == set()


def test_a_refused_file_does_not_leave_the_old_picture(page, tmp_path):
    (tmp_path / "notes.png").write_text("This is no picture.")
    page.pick(tmp_path / "notes.png")
    assert page["source-name"].text == "notes.png"
    assert page.error()[0] == "image"
    assert not page["before"].is_displayed()
    assert page.offers() == set()


def test_a_new_picture_is_shown_though_its_steps_are_refused(page, rng, tmp_path):
    page.set_steps(("crop", {}))
    small = random_image(rng, 20, 30)
    (tmp_path / "small.png").write_bytes(write_png(small))
    page.pick(tmp_path / "small.png")
    assert page.error()
    assert np.array_equal(pixels_of(page.chromium, page["before"])[..., :3], small)
    assert page.offers() == set()


def test_the_curl_code_shows_a_refusal_and_saves_nothing(page, tmp_path):
    page.type("steps[0].sigma", -2)
    code = page.snippet("curl")
    printed = run_code("sh", f"({code}) 2>&1 || echo failed", tmp_path).decode()
    assert "sigma must be from 0 to 1000" in printed
    assert printed.endswith("failed\n")
    assert "--fail-with-body" in code
    assert not (tmp_path / "photo-blurd.png").exists()


def test_every_warning_is_shown_with_its_own_result(page):
    warnings = ["Frames 2, 3 and 4 were left out.", "The divisor, -0.1, is negative."]
    page.chromium.execute_script(ADD_WARNINGS, warnings)
    page.type("steps[0].sigma", 1)
    assert page["warning"].text.splitlines() == warnings
    with page.replies_held():
        page.type("steps[0].sigma", 2)
        assert page["warning"].text == ""


def test_profile_can_be_chosen(page):
    page.set("output.profile", "srgb")
    assert page.spec()["profile"] == "srgb"
