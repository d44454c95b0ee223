"""What the reply is called, the formats `same` and `auto`, and which frames are kept."""

import io
import struct
from email.message import Message

import numpy as np
import pytest
from animation_files import Patch, animated_webp, apng, frames_of, gif_animation
from client import encode_form, random_image, write_png
from heif_files import avif, jxl
from image_files import jpeg_segment, opened, saved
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
    + [("gif", "all", "gif"), ("ppm", "first", "png"), ("apng", "all", "png")]
    + [("animated gif", "all", "gif"), ("animated gif", "first", "gif")],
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
        ("png", "*/*", {"lossless": True}, "png"),
        ("png", CHROMIUM, {"lossless": True}, "webp"),
        ("png", CHROMIUM, {"steps": [{"op": "resize", "width": 16384, "fit": "stretch"}]}, "jpeg"),
        ("png", "*/*", {"steps": [{"op": "resize", "width": 65501, "fit": "stretch"}]}, "png"),
        ("wide", CHROMIUM, {"steps": [{"op": "resize", "width": 100}]}, "webp"),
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


@pytest.mark.parametrize(
    ("make", "media_type"),
    [(lambda image: saved(image, "WEBP", lossless=True), "webp"), (avif, "avif")],
    ids=["webp", "avif"],
)
def test_same_stays_lossless_unless_told_otherwise(server, rng, make, media_type):
    image = random_image(rng, 16, 24)
    file = make(image)
    for keys, exact in ({}, True), ({"quality": 85}, False), ({"lossless": False}, False):
        result = server.post_raw("/process", file, format="same", **keys).file(
            f"image/{media_type}"
        )
        assert np.array_equal(server.post_raw("/process", result).pixels(), image) == exact


def test_same_stays_lossy(server, files):
    assert server.post_raw("/process", files["webp"], format="same").body[12:16] == b"VP8 "


def test_png_stands_in_for_a_format_that_would_lose_something(server, rng):
    deep = random_image(rng, 16, 24, 3, np.uint16)
    file = avif(deep, options="--lossless --depth 12")
    assert server.post_raw("/process", file, format="same").pixels().dtype == np.uint16
    assert server.post_raw("/process", file, format="same", depth=8).file("image/avif")
    reply = server.post_raw("/process", deep, {"Accept": CHROMIUM}, format="auto", lossless=True)
    assert np.array_equal(reply.pixels(), deep)
    assert server.post_raw("/process", jxl(deep), format="same", lossless=True).file("image/png")


def test_same_keeps_an_animation_whole(server, rng, files):
    images = [random_image(rng, 9, 12) for _ in range(3)]
    for file in apng(list(map(Patch, images))), animated_webp(list(map(Patch, images)), (12, 9)):
        reply = server.post_raw("/process", file, format="same")
        assert reply.warnings() == []
        assert np.array_equal(frames_of(reply.body), images)
        assert (
            len(frames_of(server.post_raw("/process", file, format="same", frames="first").body))
            == 1
        )
    outputs = [{"name": "a", "format": "same"}, {"name": "b", "format": "jpeg"}]
    server.post_raw("/process", files["apng"], outputs=outputs).problem(400, "bad_spec", "frames")
    assert (
        len(server.post_raw("/process", files["apng"], outputs=outputs, frames="first").parts())
        == 2
    )
    assert len(server.post_raw("/process", files["png"], outputs=outputs).parts()) == 2


def multi_picture(first, second, kind, order=">"):
    """Two JPEGs and the index that says what kind the second is."""
    head = (b"MM\0*" if order == ">" else b"II*\0") + struct.pack(
        f"{order}IHHHIII", 8, 1, 0xB002, 7, 32, 26, 0
    )
    offset = len(head) + 32 + len(first) - 2
    entries = struct.pack(f"{order}III4xIII4x", 0x030000, 0, 0, kind, len(second), offset)
    return first[:2] + jpeg_segment(0xE2, b"MPF\0" + head + entries) + first[2:] + second


def with_xmp(jpeg, text):
    return jpeg[:2] + jpeg_segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + text) + jpeg[2:]


GAIN_MAP = b'<rdf:Description xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'
DEPTH_MAP = b"<apdi:AuxiliaryImageType>depth</apdi:AuxiliaryImageType>"
# How to make each file from one picture, and whether it has more.
SEVERAL = {
    "stereo pair": (lambda f: multi_picture(f["jpeg"], f["jpeg"], 0x020002, "<"), True),
    "JPEGs of no stated kind": (lambda f: multi_picture(f["jpeg"], f["jpeg"], 0), True),
    "PPMs": (lambda f: f["ppm"] * 2, True),
    "PPM, then PBM": (lambda f: f["ppm"] + b"\nP4 8 1 x", True),
    "thumbnail": (lambda f: multi_picture(f["jpeg"], f["jpeg"], 0x010002), False),
    "gain map": (lambda f: multi_picture(with_xmp(f["jpeg"], GAIN_MAP), f["jpeg"], 0), False),
    "depth map": (lambda f: multi_picture(f["jpeg"], with_xmp(f["jpeg"], DEPTH_MAP), 0), False),
    "index alone": (lambda f: multi_picture(f["jpeg"], b"", 0x020002), False),
    "PPM and spare bytes": (lambda f: f["ppm"] + b"\nPadding", False),
}


@pytest.mark.parametrize("name", SEVERAL)
def test_all_frames_never_leaves_a_picture_out(server, files, name):
    make, has_more = SEVERAL[name]
    reply = server.post_raw("/process", make(files), frames="all")
    assert reply.problem(400, "bad_spec", "frames=first") if has_more else reply.warnings() == []
    for format in "png", "same":
        assert len(server.post_raw("/process", make(files), format=format).warnings()) == has_more


def test_the_pages_of_a_tiff_are_not_dropped_unasked(server, rng):
    image = random_image(rng, 9, 12)
    file = saved(image, "TIFF", save_all=True, append_images=[Image.fromarray(~image)])
    server.post_raw("/process", file, frames="all").problem(400, "bad_spec", "frames=first")
    assert len(frames_of(server.post_raw("/process", file, format="same").body)) == 2
    first = server.post_raw("/process", file, format="same", frames="first").file("image/tiff")
    assert np.array_equal(opened(first), image)


@pytest.mark.parametrize(("format", "quality"), [("jpeg", 85), ("webp", 85), ("avif", 72)])
def test_each_format_has_its_usual_quality(server, files, format, quality):
    usual, stated, other = (
        server.post_raw("/process", files["png"], format=format, **keys).file(f"image/{format}")
        for keys in ({}, {"quality": quality}, {"quality": 157 - quality})
    )
    assert usual == stated != other


def test_names_differ_in_more_than_letter_case(server, files):
    reply = server.post_raw("/process", files["png"], outputs=[{"name": "a-B"}, {"name": "A-b"}])
    assert reply.problem(400, "bad_spec", "letter case")["field"] == "outputs[1].name"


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
