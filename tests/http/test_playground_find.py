"""Finding faces and people in the playground."""

import numpy as np
from client import write_png
from portrait import require_portrait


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
