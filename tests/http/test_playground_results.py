"""The playground shows and saves only the result of the present picture and steps."""

import io
from zipfile import ZipFile

import numpy as np
import pytest
from browser import ENTER, pixels_of, png_file
from client import random_image, read_png, wait_for, write_png
from PIL import Image
from reference import assert_matches
from tools import require_format, run_code

LANGUAGES = {"curl": "sh", "fetch": "js", "Python": "python"}
EVERYTHING = {"after", "facts", "download"}
OUT_OF_DATE = {"after", "facts"}


def animation(path):
    """A GIF of a red frame and a blue one."""
    red, blue = (Image.new("RGB", (60, 40), colour) for colour in ("red", "blue"))
    red.save(path, save_all=True, append_images=[blue], duration=150, loop=0)
    return path


def test_a_result_that_browsers_do_not_show_is_saved_as_it_is(page, server, tmp_path):
    require_format(server, "tiff")
    page.choose("output.format", "tiff")
    assert page.offers() == EVERYTHING
    assert page.download(tmp_path / "saved").startswith(b"II*\0")


def test_download_waits_for_the_second_box(page, image, tmp_path):
    page.set_steps({"op": "pixelate", "block": 10})
    page.click("steps[0].regions:draw")
    page.drag((0.1, 0.1), (0.3, 0.3))
    with page.replies_held():
        page.drag((0.6, 0.6), (0.9, 0.9))
        page.click("finish-regions")
        assert page.offers() == OUT_OF_DATE
    regions = [
        {"x": 30, "y": 20, "width": 60, "height": 40},
        {"x": 180, "y": 120, "width": 90, "height": 60},
    ]
    saved = read_png(page.download(tmp_path / "saved"))
    assert_matches(saved, image, {"op": "pixelate", "block": 10, "regions": regions})


def test_an_edit_withholds_download_until_the_next_result_comes(page):
    for edit in [
        lambda: page.type("steps[0].sigma", 2),
        lambda: page.choose("output.format", "bmp"),
        lambda: page.click("steps:add"),
        lambda: page.click("undo"),
    ]:
        code = page["snippet"].text
        with page.replies_held():
            edit()
            assert page.offers() == OUT_OF_DATE
            assert page["snippet"].text != code
        assert page.offers() == EVERYTHING
    with page.replies_held():
        page.click("use-sample")
        assert page.offers() == set()


@pytest.mark.parametrize("status", [None, 502], ids=["result", "error"])
def test_a_superseded_reply_is_not_shown(page, image, status):
    old = page.picture()
    with page.replies_held():
        page.type("steps[0].sigma", 1)
        page.wait_for_request()
        page.type("steps[0].sigma", 2)
        assert page.spec() == {"type": "gaussian", "sigma": 2}
        page.release(status)
        page.wait_for_request()  # The next one is sent only when the page is done with the last.
        assert (page.offers(), page.alert()) == (OUT_OF_DATE, None)
        assert np.array_equal(page.picture(), old)
    assert_matches(page.picture(), image, {"op": "blur", "sigma": 2})


def test_a_failure_leaves_no_result(page, image):
    with page.replies_held():
        page.type("steps[0].sigma", 1)
        page.release(502)
        assert wait_for(page.alert, "the error") == "The server answered 502."
        assert page.offers() == set()
    page.type("steps[0].sigma", 2)
    assert_matches(page.picture(), image, {"op": "blur", "sigma": 2})


def test_a_preview_without_the_later_steps_is_not_saved_or_copied(page):
    page.set_steps({"op": "edges"}, {"op": "pixelate", "block": 5})
    page.click("steps[0].regions:draw")
    page.click("add-region")
    assert [step["op"] for step in page.spec()["steps"]] == ["edges", "pixelate"]
    assert page.offers() == {"after"}
    with page.replies_held():
        page.click("finish-regions")
        assert page.offers() == OUT_OF_DATE


def test_a_refused_file_does_not_leave_the_old_picture(page, tmp_path):
    (tmp_path / "notes.png").write_text("This is no picture.")
    page.pick(tmp_path / "notes.png")
    assert page["source-name"].text == "notes.png"
    assert page.error()[0] == "image"
    assert page.find_all("#before") == []
    assert page.offers() == set()


def test_a_new_picture_is_shown_though_its_steps_are_refused(page, rng, tmp_path):
    page.set_steps({"op": "crop", "width": 160, "height": 120})
    small = random_image(rng, 20, 30)
    (tmp_path / "small.png").write_bytes(write_png(small))
    page.pick(tmp_path / "small.png")
    assert page.error()
    assert np.array_equal(pixels_of(page.browser, page["before"])[..., :3], small)
    assert page.offers() == set()


def test_the_curl_code_shows_a_refusal_and_saves_nothing(page, tmp_path):
    page.type("steps[0].sigma", -2)
    code = page.snippet("curl")
    printed = run_code("sh", f"({code}) 2>&1 || echo failed", tmp_path).decode()
    assert "sigma must be from 0 to 1000" in printed
    assert printed.endswith("failed\n")
    assert "--fail-with-body" in code
    assert not (tmp_path / "photo-blurd.png").exists()


def test_every_warning_is_shown_with_its_own_result(page, server, tmp_path):
    steps = [{"op": "convolve", "kernel": [[-1, -2]]}] * 2
    file = animation(tmp_path / "blink.gif")
    page.pick(file)
    page.set_steps(*steps, frames="first")
    warnings = server.post_form("/process", image=file.read_bytes(), steps=steps).warnings()
    assert len(warnings) == 3
    assert page["warning"].text.lower().splitlines() == [line.lower() for line in warnings]
    page.type("steps[0].divisor", 2)
    assert len(page["warning"].text.splitlines()) == 2


def test_an_animation_plays_and_is_saved_whole(page, tmp_path):
    page.pick(animation(tmp_path / "blink.gif"))
    assert page.spec()["frames"] == "all"
    seen = set()

    def has_seen_both_frames_on_both_sides():
        picture = page.screenshot("frame")
        seen.update((side, tuple(picture[100, side])) for side in (100, -100))
        return seen >= {(side, c) for side in (100, -100) for c in ((255, 0, 0), (0, 0, 255))}

    wait_for(has_seen_both_frames_on_both_sides, "the animation to play")
    assert Image.open(io.BytesIO(page.download(tmp_path / "saved"))).n_frames == 2
    page.choose("output.format", "jpeg")
    assert "first frame" in page["warning"].text


def test_several_results_are_shown_and_saved_one_by_one(page, server, image, tmp_path):
    page.choose("output.format", "jpeg")
    page.type("output.quality", 40)
    jpeg = server.post_raw("/blur", image, sigma=3, format="jpeg", quality=40).body
    assert page.download(tmp_path / "one") == jpeg
    assert (tmp_path / "one/photo-blurd.jpeg").exists()

    page.click("add-result")
    page.type("outputs[1].name", "small")
    page.click("outputs[1].steps:add")
    page.click("outputs[1].steps:add")
    page.choose("outputs[1].steps[1]:filter", "fill")
    page.click("outputs[1].steps[1].regions:draw")
    page.drag((0.2, 0.2), (0.6, 0.5))
    page.type("outputs[1].steps[1].regions[0].grow", -1)
    assert page.marked() == ["outputs[1].steps[1].regions[0].grow"]
    page.type("outputs[1].steps[1].regions[0].grow", "")
    page.click("finish-regions")
    fill = {"op": "fill", "regions": [{"x": 30, "y": 20, "width": 60, "height": 30}]}
    steps = [{"op": "blur", "sigma": 3}, {"op": "resize", "width": 150}, fill]
    assert page.shows(server, image, *steps)
    page.click("show:0")
    assert page.download(tmp_path / "two") == jpeg

    page.type("outputs[0].name", "small")
    assert page.marked() == ["outputs[1].name"]
    page.click("outputs[0]:remove")
    assert "outputs" not in page.spec()
    assert page.shows(server, image, *steps)


def copied_files(page, folder, inputs, **variables):
    """Runs the code of each language where the inputs are, and yields the files that it made."""
    permissions = {"permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]}
    page.browser.execute_cdp_cmd("Browser.grantPermissions", permissions)
    for tab, language in LANGUAGES.items():
        page.snippet(tab)
        page.click("copy")
        wait_for(lambda: page["copy-status"].text == "Copied", "the copy")
        code = page.run("return navigator.clipboard.readText()")
        assert not any(value in code for value in variables.values())
        (folder / tab).mkdir()
        for name, file in inputs.items():
            (folder / tab / name).write_bytes(file)
        run_code(language, code, folder / tab, **variables)
        made = (path for path in (folder / tab).rglob("*") if path.is_file())
        yield {path.name: path.read_bytes() for path in made if path.name not in inputs}


@pytest.mark.parametrize(
    "name", ["-", '-it\'s "a" $HOME `id` \\ #1,b;type=c {x,y} [1-2]\né 猫!.png']
)
def test_the_copied_code_gives_the_file_shown(open_page, start_server, image, tmp_path, name):
    key = "s3cret-key"
    page = open_page(start_server("--api-keys", key).url)
    assert page.error() == ("key", "This server needs an API key.")
    page.type("key", key + ENTER)
    page.hand_over("drop", name, write_png(image))
    page.click("steps[0].regions:draw")
    page.click("add-region")
    page.click("steps[0].invert")
    saved = page.download(tmp_path / "saved")
    for files in copied_files(page, tmp_path, {name: write_png(image)}, BLURD_API_KEY=key):
        assert files == {page["download"].get_property("download"): saved}
    wait_for(lambda: "invert" in page.browser.current_url, "the address")
    assert key not in page.browser.current_url


def test_masks_with_one_name_and_one_size_stay_apart(page, server, rng, image):
    first, second = (b"P5 9 9 255\n" + random_image(rng, 9, 9, 1).tobytes() for _ in range(2))
    steps = [{"op": "blur", "sigma": 2, "mask": mask} for mask in (first, second, first)]
    page.set_steps(*[{"op": "blur", "sigma": 2}] * 3)
    for index, step in enumerate(steps):
        page.hand_over("drop", "mask.pgm", step["mask"], f"steps[{index}].mask")
    names = [page[f"steps[{index}].mask:name"].get_property("textContent") for index in range(3)]
    assert names == ["mask.pgm", "2-mask.pgm", "mask.pgm"]
    assert page.shows(server, image, *steps)


def test_the_copied_code_gives_every_one_of_several_results(page, rng, image, tmp_path):
    small = {"name": "photo", "steps": [{"op": "overlay", "source": "a"}], "format": "webp"}
    outputs = [{"name": "large"}, small, {"name": "hash", "format": "blurhash"}]
    page.set_steps({"op": "blur", "sigma": 2}, outputs=outputs)
    mask, logo = random_image(rng, 9, 9, 1), random_image(rng, 30, 30, 4)
    (tmp_path / "elsewhere").mkdir()
    page.pick(png_file(tmp_path / "elsewhere/photo.png", mask), "steps[0].mask")
    page.pick(png_file(tmp_path / "logo.png", logo), "outputs[1].steps[0].source")
    assert page["steps[0].mask:name"].text == "2-photo.png"
    for index in range(len(outputs)):
        page.click(f"show:{index}")
        page.download(tmp_path / "saved")
    saved = {path.name: path.read_bytes() for path in (tmp_path / "saved").iterdir()}
    assert set(saved) == {"large.png", "photo.webp", "hash.txt"}

    inputs = {"photo.png": image, "2-photo.png": mask, "logo.png": logo}
    by_curl, *others = copied_files(page, tmp_path, {n: write_png(p) for n, p in inputs.items()})
    archive = ZipFile(io.BytesIO(by_curl["photo-blurd.zip"]))
    assert [{name: archive.read(name) for name in archive.namelist()}, *others] == [saved] * 3
