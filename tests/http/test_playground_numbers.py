"""The playground takes a typed number at its true value, or says that it is none."""

import pytest
from browser import playground_on
from client import random_image
from reference import assert_matches

UP = "\ue013"  # WebDriver's code.


@pytest.fixture
def image(rng):
    return random_image(rng, 200, 300)


@pytest.fixture
def page(chromium, server, image, tmp_path):
    with playground_on(chromium, server.url, image, tmp_path) as opened:
        yield opened


def assert_refused(page, control, field, text):
    page.set(control, text)
    assert page.error(), text
    assert page.error()[0] == field
    assert (f"“{text}” is not a number" if text else "missing") in page.error()[1]
    assert [each.get_dom_attribute("id") for each in page.find_all("[aria-invalid]")] == [control]
    assert page.offers() == set()
    assert not page["copy"].is_enabled()
    assert "spec" not in page["snippet"].text


def test_a_field_refuses_text_that_is_no_number(page):
    page.set_steps(("motion", {}))
    for text in "45-", "1/9", "2,5", "1e", "-", "1.2.3", "0x10", "4 5", "1e999", "Infinity":
        assert_refused(page, "steps[0].angle", "steps[0].angle", text)
    for text, value in ("-.5", -0.5), ("+2.", 2), (" 1E1 ", 10), ("", None):
        page.type("steps[0].angle", text)
        assert (page.error(), page.spec().get("angle")) == (None, value)
    page.press(UP, UP)
    assert page.spec()["angle"] == 2


@pytest.mark.parametrize(
    ("control", "field"),
    [
        ("steps[0].sigma:y", "steps[0].sigma"),
        ("steps[0].regions[0].x", "steps[0].regions[0].x"),
        ("steps[0].regions[0].feather", "steps[0].regions[0].feather"),
        ("steps[1].kernel:0:2", "steps[1].kernel"),
        ("output.quality", "output.quality"),
    ],
)
def test_a_mistake_in_any_kind_of_field_stays_until_it_is_mended(page, control, field):
    page.set_steps(("gaussian", {}), ("convolve", {}))
    page.click("steps[0].sigma:split")
    page.draw_region(0, (0.1, 0.1), (0.5, 0.5))
    assert_refused(page, control, field, "2,5")
    page.click("add-step")  # Makes every card anew.
    assert (page[control].get_property("value"), page.error()[0]) == ("2,5", field)
    page.type(control, 2)
    assert page.error() is None
    assert "download" in page.offers()


def test_an_empty_cell_or_half_of_a_pair_is_not_zero(page):
    page.click("steps[0].sigma:split")
    assert_refused(page, "steps[0].sigma:y", "steps[0].sigma", "")
    page.set_steps(("convolve", {}))
    assert_refused(page, "steps[0].kernel:1:1", "steps[0].kernel", "")


def test_a_kernel_cell_takes_a_fraction(page, image):
    page.set_steps(("convolve", {"kernel:rows": 1, "divisor": 1}))
    for column, text in enumerate(["1/9", "-2.5 / 10", "1"]):
        page.type(f"steps[0].kernel:0:{column}", text)
    page.choose("steps[0].kernel:columns", "5")
    kernel = [[0, 1 / 9, -0.25, 1, 0]]
    assert page.spec()["kernel"] == kernel
    assert_matches(page.picture(), image, {"op": "convolve", "kernel": kernel, "divisor": 1})
    assert page["steps[0].kernel:0:1"].get_property("value") == "1/9"
    for text in "1/0", "1/", "/9", "1/2/3", "1/1e999", "45-":
        assert_refused(page, "steps[0].kernel:0:1", "steps[0].kernel", text)
