"""How keys may be spelled, and what a caller is told about a mistake."""

import json

import numpy as np
import pytest
import reference
from client import random_image, write_png

IMAGE = random_image(np.random.default_rng(0), 20, 30, 4)
ROWS = [[1, 0, 4], [2, 7, 1]]
BOX = {"x": 3, "y": 4, "width": 10, "height": 8}


def by_query(server, target):
    return server.request("POST", target, write_png(IMAGE))


@pytest.mark.parametrize(
    ("target", "step"),
    [
        ("/blur?SIGMA=+2.0+&Border=WRAP&type=&linear=null", {"sigma": 2, "border": "wrap"}),
        ("/blur?sigma=[2,0.5]&_cache=1&_cache=2", {"sigma": [2, 0.5]}),
        ("/blur?radius=2,5", {"radius": [2, 5]}),
        ("/blur?radius=3.0&linear=True&op=blur", {"radius": 3, "linear": True}),
        ("/blur?radius=2&sigma=&invert=false&units=pixels", {"radius": 2}),
        ('/blur?spec={"Type":"+Disk","radius":"2","_why":[]}', {"type": "disk", "radius": 2}),
        ('/blur?sigma=1&spec={"sigma":null,"linear":1}', {"sigma": 1, "linear": True}),
        (
            '/blur?sigma=3&regions=[{"X":"3","y":4,"width":10,"height":8,"shape":null}]',
            {"sigma": 3, "regions": [BOX]},
        ),
        ("/convolve?kernel=1,0,4,+2,7,1&width=3", {"kernel": ROWS}),
        ("/convolve?kernel=[1,0,4,2,7,1]&height=2", {"kernel": ROWS}),
        ('/convolve?kernel=[[1,0,"4"],[2,7,1]]&width=3&height=2', {"kernel": ROWS}),
        ("/convolve?kernel=1,2,3,4&scale=20", {"kernel": [[1, 2], [3, 4]], "divisor": 20}),
        ("/convolve?kernel=1,2,3,4&anchor=0,1", {"kernel": [[1, 2], [3, 4]], "anchor": [0, 1]}),
        ('/convolve?kernel={"X":[1,2],"y":"3,1"}', {"kernel": [[3, 6], [1, 2]]}),
        ("/convolve?kernel=2&divisor=4", {"kernel": [[0.5]], "divisor": 1}),
        (
            "/convolve?kernel=+Scharr-X&scale=8&offset=0",
            {"kernel": [[-3, 0, 3], [-10, 0, 10], [-3, 0, 3]], "divisor": 8},
        ),
        (
            '/process?steps=[{"OP":"Erode","kernel":[[true,"0",1]]}]',
            {"op": "erode", "kernel": [[1, 0, 1]]},
        ),
        ("/process?quality=5&lossless=yes&background=%23102030", {"op": "blur", "sigma": 0}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_loose_spellings_are_read_as_meant(server, target, step):
    step = {"op": target[1 : target.index("?")]} | step
    reference.assert_matches(by_query(server, target).pixels(), IMAGE, step)


def test_a_spec_file_from_windows(server):
    spec = '{\r\n  "sigma": "2",\r\n  "_note": "déjà vu"\r\n}\r\n'
    reply = server.post_form("/blur", image=IMAGE, spec=spec.encode("utf-8-sig"))
    reference.assert_matches(reply.pixels(), IMAGE, {"op": "blur", "sigma": 2})
    for encoding in ("utf-16", "utf-16-be", "cp1252"):
        reply = server.post_form("/blur", image=IMAGE, spec=spec.encode(encoding))
        reply.problem(400, "bad_spec", "UTF-8")


@pytest.mark.parametrize(
    ("target", "field", "detail"),
    [
        ("/blur", "sigma", "is required"),
        ("/blur?sigm=2", "sigm", 'nearest is "sigma"'),
        ("/blur?radus=2", "radus", 'nearest is "radius"'),
        ("/blur?sigma=2&fromat=png", "fromat", 'nearest is "format"'),
        ("/blur?sigma=-2", "sigma", "sigma must be from 0 to 1000; got -2"),
        ("/blur?sigma=2,5", "sigma", "decimals with a point"),
        ("/blur?sigma=[1,2,3]", "sigma", "a number or a pair"),
        ("/blur?sigma=[1,", "sigma", "invalid JSON"),
        ("/blur?sigma=nan", "sigma", "finite"),
        ("/blur?sigma=0x10", "sigma", "finite"),
        ("/blur?sigma=2px", "sigma", '"2px"'),
        ("/blur?sigma=2%003", "sigma", "NUL"),
        ('/blur?spec={"sigma":1e999}', "sigma", "finite"),
        ('/blur?spec={"sigma":true}', "sigma", "got true"),
        ("/blur?sigma=1&Sigma=1", "sigma", "twice"),
        ('/blur?sigma=1&spec={"sigma":1}', "sigma", "twice"),
        ("/blur?radius=1.5", "radius", "whole number"),
        ("/blur?sigma=1&radius=1", "radius", "not used by blur type gaussian"),
        ("/blur?type=median&radius=1&linear=false", "linear", "not used by blur type median"),
        ("/blur?type=median&radius=32", "radius", "0 to 31"),
        ("/blur?type=motion", "length", "is required"),
        ("/blur?type=motion&length=5&angle=1e39", "angle", "finite"),
        ("/blur?type=gauss", "type", "gaussian, box, disk, motion, zoom, spin, median, bilateral"),
        ("/blur?sigma=1&border=smear", "border", "clamp, reflect, mirror, wrap, zero"),
        ("/blur?sigma=1&linear=maybe", "linear", "true or false"),
        ("/blur?sigma=1&op=erode", "op", "/process"),
        ("/blur?sigma=1&invert=true", "invert", "needs regions"),
        ("/blur?sigma=1&regions=1,2,3,4", "regions", "list of up to 4096 objects"),
        ("/blur?sigma=1&regions=[[1,2,3,4]]", "regions[0]", "JSON object"),
        ("/blur?spec=[]", None, "JSON object"),
        ("/process?format=pdf", "format", "png, jpeg, webp, bmp"),
        ("/process?quality=0", "quality", "1 to 100"),
        ("/process?depth=12", "depth", "8, 16"),
        ("/process?depth=16&format=jpg", "depth", "png"),
        ("/process?background=red", "background", "six hexadecimal digits"),
        ("/process?background=", "background", "%23"),
        ("/process?sigma=2", "sigma", "steps"),
        ("/process?steps={}", "steps", "list"),
        ("/convolve", "kernel", "is required"),
        ("/convolve?kernel=embos", "kernel", 'nearest is "emboss"'),
        ("/convolve?kernel=[]", "kernel", "from 1 to"),
        ("/convolve?kernel=[[]]", "kernel", "empty row"),
        ("/convolve?kernel=[[1,2],[3]]", "kernel", "row 2 is a list of 1"),
        ("/convolve?kernel=[[1,2],[3,null]]", "kernel", "row 2, column 2"),
        ("/convolve?kernel=1,,2,3", "kernel", "column 2"),
        ("/convolve?kernel=[[1e39]]", "kernel", "float32"),
        ("/convolve?kernel=1,2,1", "kernel", "width or height"),
        ("/convolve?kernel=1,2,1&width=2", "width", "does not divide"),
        ("/convolve?kernel=1,2,1&width=3&height=2", "height", "3x1"),
        ("/convolve?kernel=[[1,2]]&width=1", "width", "2x1"),
        ('/convolve?kernel={"x":[1]}', "kernel.y", "is required"),
        ("/convolve?kernel=1&divisor=0", "divisor", "must not be 0"),
        ("/convolve?kernel=1&scale=1e-7", "divisor", "gain"),
        ("/convolve?kernel=1&scale=x", "scale", "finite"),
        ("/convolve?kernel=1&scale=2&divisor=2", "divisor", "twice"),
        ("/convolve?kernel=1&anchor=0,1", "anchor", "1x1"),
        ("/convolve?kernel=1&anchor=0", "anchor", "pair"),
        ("/convolve?kernel=1&size=full&regions=[]", "regions", "same"),
    ],
)
def test_a_bad_key_is_named(server, target, field, detail):
    problem = by_query(server, target).problem(400, "bad_spec")
    assert problem.get("field") == field
    assert detail in problem["detail"]


def confined(*regions, **keys):
    return {"op": "edges", "regions": [BOX | region for region in regions], **keys}


@pytest.mark.parametrize(
    ("step", "field", "detail"),
    [
        ("edges", "", "JSON object"),
        ({"sigma": 2}, ".op", "is required"),
        ({"op": "blurr"}, ".op", "blur, convolve, sharpen"),
        ({"op": "edges", "format": "png"}, ".format", "top level"),
        ({"op": "pixelate", "block": 4, "border": "wrap"}, ".border", "not used by pixelate"),
        ({"op": "resize", "width": 4, "regions": []}, ".regions", "not used by resize"),
        ({"op": "resize"}, ".width", "or height is required"),
        ({"op": "resize", "width": 4, "fit": "cover"}, ".height", "cover"),
        ({"op": "crop", "x": 5, "width": 6, "height": 1}, ".width", "width of 10"),
        ({"op": "crop", "y": 10, "width": 1, "height": 1}, ".y", "height of 10"),
        ({"op": "erode"}, ".radius", "or kernel"),
        ({"op": "erode", "radius": 1, "kernel": [[1]]}, ".radius", "not used with kernel"),
        ({"op": "erode", "kernel": [[0, 0]]}, ".kernel", "at least one 1"),
        ({"op": "erode", "kernel": [[1, 2]]}, ".kernel", "0 and 1"),
        ({"op": "erode", "kernel": [1, 1]}, ".kernel", "rows"),
        ({"op": "erode", "kernel": [[1] * 128]}, ".kernel", "127 a side"),
        ({"op": "convolve", "kernel": [[1] * 11], "size": "valid"}, ".size", "10x10 image"),
        ({"op": "convolve", "kernel": [[1] * 512] * 511}, ".kernel", "511x511"),
        ({"op": "convolve", "kernel": [1] * 4096, "height": 1}, ".kernel", "4095"),
        ({"op": "convolve", "kernel": {"x": [1] * 4096, "y": [1]}}, ".kernel.x", "4095"),
        (confined(*[{}] * 4097), ".regions", "4096"),
        (confined({}, {"w": 3}), ".regions[1].w", "width"),
        (confined({"y": None}), ".regions[0].y", "is required"),
        (confined({"width": -4}), ".regions[0].width", "above 0"),
        (confined({"width": 0.5, "height": 0.5}), ".regions[0]", "fraction"),
        (confined({}, {"x": 10, "feather": 50}), ".regions[1]", "no pixel"),
        (confined({"x": 3.6, "width": 0.8}), ".regions[0]", "no pixel"),
        (confined({"x": 9, "y": 9, "shape": "ellipse"}), ".regions[0]", "no pixel"),
        (confined({}, units="fraction"), ".regions[0]", "no pixel"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_step_is_named_by_its_path(server, step, field, detail):
    steps = [{"op": "crop", "width": 10, "height": 10}, step]
    problem = server.post_form("/process", image=IMAGE, steps=steps).problem(400, "bad_spec")
    assert problem["field"] == "steps[1]" + field
    assert detail in problem["detail"]


def test_the_limits_of_a_spec(server):
    def send(**parts):
        return server.post_form("/process", image=IMAGE, **parts)

    send(steps=[{"op": "edges"}] * 16).pixels()
    send(steps=[{"op": "edges"}] * 17).problem(400, "bad_spec", "16")
    send(spec="{}".ljust(4 * 2**20)).pixels()
    send(spec="{}".ljust(4 * 2**20), format="png").problem(413, "body_too_large", "spec")
    send(steps=[{"op": "resize", "width": 70000}]).problem(422, "image_too_large", "steps[0]")


def test_an_empty_form_field_is_absent(server):
    reply = server.post_form("/process", image=IMAGE, background="", depth=" ", steps="")
    assert np.array_equal(reply.pixels(), IMAGE)


def test_each_named_kernel_is_the_keys_that_it_lists(server):
    named = server.get("/kernels").json()
    assert named.keys() >= {"identity", "sharpen", "emboss", "laplacian", "sobel-x", "sobel-y"}
    for name, keys in named.items():
        got = server.pixels("/convolve", IMAGE, kernel=name)
        reference.assert_matches(got, IMAGE, {"op": "convolve", **keys})


def test_a_file_adds_and_replaces_named_kernels(start_server, tmp_path):
    file = tmp_path / "kernels.json"
    entries = {"Mine": {"Kernel": "1,0,4,2,7,1", "width": "3"}, "emboss": {"kernel": ROWS}}
    file.write_text(json.dumps(entries, indent=2), "utf-8-sig", newline="\r\n")
    server = start_server("--kernels", file)
    for name in ("mine", "emboss"):
        got = server.pixels("/convolve", IMAGE, kernel=name, flip=True)
        reference.assert_matches(got, IMAGE, {"op": "convolve", "kernel": ROWS, "flip": True})


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_an_uploaded_kernel_is_its_stored_levels(server, channels, dtype):
    kernel = np.dstack([np.array(ROWS, dtype)] * channels)
    if channels % 2 == 0:
        kernel[..., -1] = np.iinfo(dtype).max
    step = {"op": "convolve", "divisor": 20}
    for reply in (
        server.post_form("/convolve", image=IMAGE, kernel=kernel, divisor=20),
        server.post_form("/process", image=IMAGE, kernel=kernel, steps=[step]),
    ):
        reference.assert_matches(reply.pixels(), IMAGE, step | {"kernel": ROWS})


def test_an_uploaded_kernel_that_cannot_serve(server):
    grey = np.ones((3, 3, 1), np.uint8)
    for path, kernel, cause in (
        ("/convolve", IMAGE[..., :3], "grey"),
        ("/convolve", np.dstack([grey, grey]), "opaque"),
        ("/convolve", np.ones((512, 511, 1), np.uint8), "511x511"),
        ("/convolve?kernel=emboss", grey, "twice"),
        ("/blur?sigma=1", grey, "no convolve step"),
    ):
        server.post_form(path, image=IMAGE, kernel=kernel).problem(400, "bad_spec", cause)
