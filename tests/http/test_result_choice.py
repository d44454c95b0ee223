"""What the reply is called, and the formats `same` and `auto`."""

import io
from email.message import Message

import numpy as np
import pytest
from animation_files import Patch, apng, gif_animation
from client import encode_form, random_image, write_png
from image_files import saved
from PIL import Image

CHROMIUM = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"


@pytest.fixture
def files(rng):
    opaque = random_image(rng, 9, 12)
    indices = [Patch(np.full((9, 12), index)) for index in (1, 2)]
    return {
        kind: saved(opaque, kind.upper()) for kind in ("png", "jpeg", "webp", "bmp", "gif", "ppm")
    } | {
        "alpha": write_png(random_image(rng, 9, 12, 4)),
        "wide": write_png(random_image(rng, 1, 16384)),
        "animated gif": gif_animation(indices, (12, 9), random_image(rng, 1, 128)),
        "apng": apng([Patch(opaque), Patch(255 - opaque)]),
    }


@pytest.mark.parametrize(
    ("source", "frames", "expected"),
    [(kind, "all", kind) for kind in ("png", "jpeg", "webp", "bmp")]
    + [("gif", "all", "png"), ("ppm", "first", "png"), ("apng", "all", "png")]
    + [("animated gif", "all", "webp"), ("animated gif", "first", "png")],
)
def test_same_follows_the_source(server, files, source, frames, expected):
    same = server.post_raw("/process", files[source], format="same", frames=frames)
    assert Image.open(io.BytesIO(same.file(f"image/{expected}"))).format == expected.upper()
    assert "Vary" not in same.headers


@pytest.mark.parametrize(
    ("source", "accept", "keys", "expected"),
    [
        ("png", CHROMIUM, {}, "webp"),
        ("alpha", "IMAGE/WebP ; q=0.1", {}, "webp"),
        ("apng", "image/webp", {"frames": "all"}, "webp"),
        ("png", "image/*,*/*", {}, "jpeg"),
        ("png", "image/webp;q=0.000,*/*", {}, "jpeg"),
        ("png", "image/webpx", {}, "jpeg"),
        ("wide", CHROMIUM, {}, "jpeg"),
        ("alpha", "*/*", {}, "png"),
        ("apng", "*/*", {"frames": "all"}, "png"),
        ("apng", "*/*", {}, "jpeg"),
        ("jpeg", CHROMIUM, {"depth": 16}, "png"),
    ],
)
def test_auto_follows_the_caller_and_the_picture(server, files, source, accept, keys, expected):
    reply = server.post_raw("/process", files[source], {"Accept": accept}, format="auto", **keys)
    assert reply.file(f"image/{expected}")
    assert reply.headers.get_all("Vary") == ["Accept"]


def test_same_cannot_hold_more_than_its_format(server, files):
    server.post_raw("/process", files["jpeg"], format="same", depth=16).problem(
        400, "bad_spec", "depth"
    )


def post_named(server, image, parameter, query=""):
    body, headers = encode_form([("image", image)])
    body = body.replace(b'filename="upload"', parameter)
    return server.request("POST", f"/process?{query}", body, headers)


def names_in(header):
    """As Python's mail parser reads them: the plain one, and any exact one."""
    message = Message()
    message["Content-Disposition"] = header
    assert message.get_content_disposition() == "inline"
    values = [value for _, value in message.get_params(header="Content-Disposition")[1:]]
    return [v if isinstance(v, str) else v[2].encode("latin-1").decode(v[0]) for v in values]


@pytest.mark.parametrize(
    ("parameter", "names"),
    [
        (b'filename="IMG 1.2.HEIC"', ["IMG 1.2.jpg"]),
        (b"filename=blob", ["blob.jpg"]),
        (b'filename=".hidden"', [".hidden.jpg"]),
        (b'filename="C:\\Users\\me\\cat.png"', ["cat.jpg"]),
        (b'filename="../../cat.png"', ["cat.jpg"]),
        (b'filename="..%2F..%5Ccat.png"', [".._..cat.jpg"]),
        ('filename="größe.png"'.encode(), ["gr____e.jpg", "größe.jpg"]),
        (b"filename=x; filename*=UTF-8''%E7%8C%AB.png", ["___.jpg", "猫.jpg"]),
        (b'filename="a\\"; b=%22.png"', ["a_; b=_.jpg", 'a"; b=".jpg']),
        (b'filename="100%.png"', ["100_.jpg", "100%.jpg"]),
        (b'filename="a%0D%0ASet-Cookie: b\x01\xff.png"', ["a__Set-Cookie: b__.jpg"]),
        ('filename="cat\u202egpj.exe"'.encode(), ["cat_gpj.jpg"]),
        (b'filename="' + b"n" * 5000 + b'.png"', ["n" * 200 + ".jpg"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_result_is_named_after_the_upload(server, files, parameter, names):
    reply = post_named(server, files["png"], parameter, "format=jpeg")
    assert reply.headers["Content-Disposition"].isascii()
    assert names_in(reply.headers["Content-Disposition"]) == names


def test_an_upload_without_a_name_gives_none(server, files):
    for reply in (
        post_named(server, files["png"], b'filename=""'),
        server.post_raw("/process", files["png"]),
    ):
        assert reply.status == 200
        assert "Content-Disposition" not in reply.headers
