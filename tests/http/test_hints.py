"""A refusal points at the real mistake, and a doubtful result says so."""

import base64
import json
from urllib.parse import urlencode

import numpy as np
import pytest
import reference
from client import encode_form, random_image, write_png

each = pytest.mark.parametrize
IMAGE = random_image(np.random.default_rng(0), 20, 30)
PNG = write_png(IMAGE)
BASE64 = base64.b64encode(PNG).decode()


@each(
    ("target", "status", "hint"),
    [
        ("/resize", 404, '/process as a step, as in {"steps": [{"op": "resize"'),
        ("/open/", 404, '"op": "open"'),
        ("/Blur/", 404, 'nearest is "/blur"'),
        ("/health", 404, 'nearest is "/healthz"'),
        ("/thumbnail", 404, "The routes are /blur, "),
        ("/process?width=4", 400, "belongs in steps"),
        ("/process?Op=resize", 400, "belongs in steps"),
        ("/process?type=box", 400, "belongs in steps"),
        ("/process?border=wrap", 400, "belongs in steps"),
        ("/process?step=[]", 400, 'nearest is "steps"'),
        ("/process?dpi=300", 400, "The keys of /process are steps, "),
        ("/blur?sigma=1&width=4", 400, "unknown key"),
        ("/blur?steps=[]", 400, "belongs to /process"),
        ("/blur?radius=5&blades=6", 400, "type box; the types that take it are: disk"),
        ("/blur?radius=5&vary=true", 400, "take it are: gaussian, disk"),
        ("/blur?centre=[0,0]", 400, "take it are: zoom, spin"),
        ("/blur?sigma=1&border=mirorr", 400, 'nearest is "mirror"'),
        ("/blur?sigma=1&border=smear", 400, "clamp, reflect"),
        ("/convolve?kernel=sobel", 400, 'nearest is "sobel-x"'),
        ("/convolve?kernel=canny", 400, "GET /kernels"),
    ],
)
def test_a_name_is_suggested_only_when_it_is_close(server, target, status, hint):
    code = {400: "bad_spec", 404: "not_found"}[status]
    problem = server.request("POST", target, PNG).problem(status, code, hint)
    assert ("nearest" in problem["detail"]) == ("nearest" in hint)


@each("target", ["/blur?type=disk&radius=3", "/convolve?kernel=sharpen", "/redact?find=faces"])
def test_a_long_list_of_keys_is_given_whole(server, target):
    reply = server.request("POST", f"{target}&{'z' * 60}=1", PNG)
    assert reply.problem(400, "bad_spec", "unknown key")["detail"].endswith("profile, backend")


@each(
    ("text", "hint"),
    [
        ("photo.jpg", "put @"),
        (r"C:\My Pictures\Zoë.JPEG", "put @"),
        ("https://pictures.example/cat.png", "fetches nothing"),
        (f"data:image/png;base64,{BASE64}", "data: URL"),
        (BASE64, "base64"),
        (base64.encodebytes(b"GIF89a" + PNG).decode(), "base64"),
    ],
    ids=lambda value: value[:16],
)
def test_text_in_place_of_an_image(server, text, hint):
    server.post_form("/blur", image=text, sigma=1).problem(415, "unsupported_format", hint)
    server.post_raw("/process", text.encode()).problem(415, "unsupported_format", hint)
    server.post_form("/blur", image=text).problem(400, "bad_spec", "sigma is required")


def test_an_image_may_look_like_a_file_name(server):
    assert server.post_form("/process", image="P5 5 1 255 a.png").pixels().tobytes() == b"a.png"


def test_a_file_name_in_place_of_a_spec_or_kernel(server):
    server.post_form("/blur", image=PNG, spec="blur.json").problem(400, "bad_spec", "@")
    server.post_form("/convolve", image=PNG, kernel="psf.png").problem(400, "bad_spec", "@")


@each(
    ("body", "hint"),
    [
        (encode_form([("sigma", 2), ("image", PNG)])[0], "multipart/form-data"),
        (json.dumps({"sigma": 2, "image": BASE64}, indent=2), "application/json"),
        (urlencode({"sigma": 2, "image": BASE64}), "URL-encoded"),
    ],
    ids=["multipart", "json", "urlencoded"],
)
def test_a_form_under_the_wrong_content_type(server, body, hint):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    for target in ("/blur", "/convolve?format=webp"):
        server.request("POST", target, body, headers).problem(400, "bad_spec", hint)
    for target in ("/blur?sigma=2", "/process"):
        server.request("POST", target, body, headers).problem(415, "unsupported_format", hint)


def warnings_of(reply):
    assert reply.status == 200, reply.body
    return " ".join(reply.headers.get_all("Blurd-Warning", []))


@each(
    ("keys", "warns"),
    [
        ({"kernel": [[1, -2.1, 1]]}, True),
        ({"kernel": [[-1, -2, -1]]}, True),
        ({"kernel": [[-1, 2.1, -1]]}, True),
        ({"kernel": [[-10, 0, 10]]}, True),
        ({"kernel": {"x": [1, -2.1, 1], "y": [1, 1]}}, True),
        ({"kernel": [[1, -2.1, 1]], "divisor": 1}, False),
        ({"kernel": [[1, -2.1, 1]], "scale": -0.1}, False),
        ({"kernel": [[1, -2, 1]]}, False),
        ({"kernel": [[-0.75, 0.85]]}, False),  # A gain of exactly 16.
    ],
    ids=str,
)
def test_a_doubtful_default_divisor_warns(server, keys, warns):
    reply = server.post_form("/convolve", image=PNG, spec=keys)
    assert ("divisor" in warnings_of(reply)) == warns
    reference.assert_matches(reply.pixels(), IMAGE, {"op": "convolve", **keys})
    steps = [{"op": "edges"}, {"op": "convolve", **keys}]
    assert ("steps[1]" in warnings_of(server.post_raw("/process", PNG, steps=steps))) == warns


def test_no_built_in_kernel_warns(server):
    for name in server.get("/kernels").json():
        assert not warnings_of(server.post_raw("/convolve", PNG, kernel=name))


def test_a_bad_key_is_reported_before_text_in_place_of_the_image(server):
    server.post_raw("/blur", b"https://app.example/a.png", sigma=-1).problem(
        400, "bad_spec", "sigma"
    )
