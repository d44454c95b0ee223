"""Finding faces and people in the playground."""

import io

import numpy as np
import pytest
from browser import on_every_screen
from client import wait_for, write_png
from image_files import saved
from PIL import Image, ImageSequence
from portrait import require_portrait
from tools import require_format

HIDE_FACES = {"op": "redact", "find": "faces", "style": "fill"}


@pytest.fixture
def portrait(page):
    """It is chosen on the page."""
    pixels = np.asarray(require_portrait(200))
    page.hand_over("drop", "her.png", write_png(pixels))
    return pixels


@on_every_screen
def test_found_faces_become_regions_in_one_edit(page, server, portrait):
    first = page.spec()
    assert page.is_uncovered("find-faces")
    with page.replies_held():
        page.click("find-faces")
        assert page["found"].text == "Looking for faces…"
        assert page.offers() == {"after", "facts"}
        assert not page["copy"].is_enabled() and "no code" in page["snippet"].text
    assert page["found"].text.startswith("Found 1 face.") and page.is_uncovered("found")
    assert page.shows(server, portrait, HIDE_FACES)
    found = page.spec()
    page.click("undo")
    assert (page.spec(), page["found"].text) == (first, "")
    page.click("redo")

    page.drag((0.7, 0.7), (0.9, 0.9))
    face, drawn = page.spec()["regions"]
    assert [face] == found["regions"]
    on_face = (face["x"] + face["width"] / 2) / 200, (face["y"] + face["height"] / 2) / 200
    page.drag(on_face)
    page.drag(on_face, (on_face[0] + 0.1, on_face[1]))
    assert page.spec()["regions"][0]["x"] == pytest.approx(face["x"] + 20, abs=2)
    page.click("finish-regions")
    assert page.focus() == "find-faces" and page.is_uncovered("find-faces")
    page.click("steps[0].regions[0]:remove")
    assert page.spec()["regions"] == [drawn]


def test_faces_are_found_in_their_own_steps_input_and_only_once(page, server, portrait):
    earlier = {"op": "crop", "x": 30, "y": 0, "width": 150, "height": 150}
    page.set_steps(earlier, HIDE_FACES)
    for _ in range(2):
        page.click("steps[1].regions:find")
        step = page.spec()["steps"][1]
        assert len(step["regions"]) == 1 and "find" not in step
    assert "already covered" in page["found"].text
    assert page.shows(server, portrait, earlier, HIDE_FACES)


def test_the_main_button_hides_faces_whichever_step_is_being_drawn(page, server, portrait):
    corner = {"regions": [{"box": [0, 190, 10, 200]}]}
    for step in {"op": "edges"} | corner, {"op": "blur", "sigma": 1, "invert": True} | corner:
        page.set_steps(step)
        page.click("steps[0].regions:draw")
        page.click("find-faces")
        page.click("finish-regions")
        assert page.shows(server, portrait, HIDE_FACES, step)
    own = {"name": "one", "steps": [{"op": "redact"} | corner]}
    page.set_steps(outputs=[own, {"name": "other"}])
    page.click("outputs[0].steps[0].regions:draw")
    page.click("find-faces")
    page.click("finish-regions")
    page.click("show:1")
    assert page.shows(server, portrait, HIDE_FACES)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_faces_are_covered_on_every_frame_or_page(page, server, tmp_path, kind):
    require_format(server, kind.lower())
    her = require_portrait(200)
    others = [Image.new("RGB", her.size), her.transpose(Image.FLIP_LEFT_RIGHT)]
    file = saved(np.asarray(her), kind, save_all=True, append_images=others)
    page.hand_over("drop", "several", file)
    page.click("find-faces")
    word = "page" if kind == "TIFF" else "frame"
    assert f"on 2 of 3 {word}s. Check {word} 2," in page["found"].text
    result = Image.open(io.BytesIO(page.download(tmp_path / "saved")))
    for frame, source in zip(ImageSequence.Iterator(result), [her, *others], strict=True):
        expected = server.pixels("/process", np.asarray(source), steps=[HIDE_FACES])
        assert np.array_equal(frame.convert("RGB"), expected)


def test_a_search_that_comes_to_nothing_says_why_and_changes_nothing(page, portrait):
    first = page.spec()
    with page.replies_held():
        page.click("find-faces")
        page.release(503)
        wait_for(lambda: "failed" in page["found"].text, "the failure")
        page.click("find-faces")
        page.wait_for_request()
        page.hand_over("drop", "blank.png", write_png(np.zeros_like(portrait)))
    assert page.spec() == first and "was stopped" in page["found"].text
    page.click("find-faces")
    assert page.spec() == first and "No faces were found" in page["found"].text


def test_a_server_without_models_says_so(open_page, start_server, tmp_path):
    page = open_page(start_server("--models", tmp_path).url)
    page.click("find-faces")
    assert "no model" in page["found"].text and "download" in page.offers()


def test_find_brings_its_keys_and_those_of_a_mask(open_page, server):
    portrait = np.asarray(require_portrait(200))
    page = open_page(server.url)
    page.hand_over("drop", "her.png", write_png(portrait))
    page.set_steps({"op": "blur", "sigma": 5})
    page.choose("steps[0].find", "faces")
    page.set("steps[0].min_face", 30)
    step = {"op": "blur", "sigma": 5, "find": "faces"}
    assert page.shows(server, portrait, step | {"min_face": 30})
    page.choose("steps[0].find", "person")
    page.click("steps[0].invert")
    page.click("steps[0].isolate")
    assert page.shows(server, portrait, step | {"find": "person", "invert": True, "isolate": True})


def test_regions_may_not_follow_a_crop_around_faces(page):
    crop = {"op": "resize", "width": 90, "height": 90, "fit": "cover", "gravity": "faces"}
    page.set_steps(crop, {"op": "fill", "regions": [{"x": 1, "y": 1, "width": 9, "height": 9}]})
    assert page.error()[0] == "steps[1].regions" and "download" not in page.offers()
