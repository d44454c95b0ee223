"""A playground link may spell its spec in any way that the server takes."""

import base64
import json

import numpy as np
import pytest
from browser import link_to, on_every_screen
from client import write_png

BOX = [30, 20, 120, 80]
MASK = base64.urlsafe_b64encode(write_png(np.eye(4, dtype=np.uint8) * 255)).decode().rstrip("=")

# Each is a whole spec. The steps of one are chained only to save time.
SPELLINGS = {
    "names": {
        " STEPS ": [{"OP": " Blur", "Type": "BOX ", " Radius": 2, "Border": "Wrap"}],
        "Format": "JPG",
    },
    "absent": {
        "steps": [{"op": "blur", "type": None, "radius": 2, "sigma": "", "mask": " NULL", "_x": 1}],
        "outputs": None,
        "quality": "",
    },
    "numbers": {
        "steps": [{"op": "blur", "sigma": " +2e0 "}, {"op": "pixelate", "block": "3.0"}],
        "depth": "8.0",
    },
    "booleans": {
        "steps": [
            {"op": "convolve", "kernel": "1,2,3,4", "flip": yes, "linear": no}
            for yes, no in [("Yes", "NO"), ("on", "off"), (1, 0), ("1.0", "0"), ("TRUE", "false")]
        ]
    },
    "pairs": {
        "steps": [
            {"op": "blur", "sigma": "[2, 0]"},
            {"op": "blur", "radius": "0, 2"},
            {"op": "blur", "type": "zoom", "amount": 0.1, "centre": '[0.2, "0.3"]'},
            {"op": "convolve", "kernel": [[1, 2], [3, 4]], "anchor": "0,1"},
        ]
    },
    "kernels": {
        "steps": [
            {"op": "convolve", "kernel": " Gaussian-3"},
            {"op": "convolve", "kernel": "1,2,1", "Height": "1", "scale": 5},
            {"op": "convolve", "kernel": "[[1, 2], [3, 4]]"},
            {"op": "convolve", "kernel": "2"},
            {"op": "convolve", "kernel": '{"X": "1,2,1", "y": [1, "3"], "_by": "me"}'},
            {"op": "convolve", "kernel": {"x": [1] * 601, "y": [1] * 501}},
            {"op": "erode", "kernel": "[[true, 0], [false, 1]]"},
        ]
    },
    "regions": {
        "steps": [
            {"op": "fill", "colour": " #FF8800", "regions": json.dumps([{"Box": "1,2,30,40"}])},
            {"op": "fill", "regions": [{"box": [[50, 9], [70, 40]], "shape": "Rectangle"}]},
            {"op": "fill", "regions": [{"box": json.dumps(BOX), "x": None, "frames": "0,0"}]},
            {"op": "fill", "regions": [{"points": "200,9,290,9,250,60"}]},
            {"op": "fill", "regions": [{"POINTS": "[[200, 109], [290, 109], [250, 160]]"}]},
            {"op": "edges", "regions": [{"from": "[0, 150]", "to": [0, "190"]}]},
        ]
    },
    "pictures": {"steps": [{"op": "fill", "mask": f"data:image/png;base64,{MASK}"}]},
    "lists as text": {"steps": '[{"op": "edges"}]', "metadata": "Time, rights"},
}


@on_every_screen
def test_a_link_gives_the_file_that_the_server_makes_of_its_spec(page, server, image, tmp_path):
    for name, spec in SPELLINGS.items():
        expected = server.post_form("/process", image=image, spec=spec)
        assert expected.status == 200, (name, expected.body)
        with page.replies_held():
            page.follow("#" + json.dumps(spec).replace("#", "%23"))
            page.wait_for_request()
            assert "download" not in page.offers(), name
        assert page.alert() is None, name
        assert page.download(tmp_path / name) == expected.body, name


def test_a_link_that_could_be_read_in_two_ways_is_refused_as_by_the_server(page, server, image):
    for step, reason in [
        ({"op": "fill", "regions": [], "Regions": [{"box": BOX}]}, "twice"),
        ({"op": "fill", "color": "000000", "colour": "ffffff"}, "twice"),
        ({"op": "fill", "regions": [{"box": BOX, "x": 5}]}, "two ways"),
        ({"op": "fill", "regions": [{"box": "1,2,3,four"}]}, "box"),
        ({"op": "blur", "sigma": "2,5"}, "not a number"),
    ]:
        assert server.post_form("/process", image=image, steps=[step]).status == 400
        page.set_steps(step)
        assert reason in page.alert()
    page.follow(link_to(preset="thumbnail"))
    assert "preset" in page.alert()


def test_a_link_made_by_version_0_2_still_opens(page, server, image):
    axes = [{"from": i, "scale": 1, "offset": 0, "size": size} for i, size in enumerate([300, 200])]
    measure = {"name": "photo.png", "bytes": 1, "orient": True, "axes": axes}
    region = {"x": 30, "y": 20, "width": 90, "height": 60}
    pixelate = {"op": "pixelate", "block": 8, "regions": [region]}
    blur = {"op": "blur", "type": "gaussian", "sigma": "3/2"}
    resize = {"op": "resize", "width": 150, "height": 180}
    page.set_steps(pixelate | {"_measure": measure}, blur, resize | {"_suggested": True})
    page.click("steps[0].regions:draw")
    page.click("finish-regions")
    assert page.shows(server, image, pixelate, blur | {"sigma": 1.5}, resize)


@pytest.mark.parametrize("name", ["null", "data:,AAAA"])
def test_a_mask_of_any_name_is_asked_for_after_a_reload(page, name):
    page.click("use-sample")
    page.set_steps({"op": "fill", "regions": [{"box": BOX}]})
    mask = write_png(np.eye(4, dtype=np.uint8) * 255)
    page.hand_over("drop", name, mask, "steps[0].mask")
    expected = page.picture()
    page.reload(once="_mask")
    page.choose("output.format", "webp")  # The link is written again, now without the file.
    page.reload(once="webp")
    assert f"Choose “{name}” again" in page.alert() and "download" not in page.offers()
    page.choose("output.format", "png")
    page.hand_over("drop", name, mask, "steps[0].mask")
    assert np.array_equal(page.picture(), expected)
