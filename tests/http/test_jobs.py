"""Several results from one upload: what each holds, how they are wrapped, and their errors."""

import io
import json
import zipfile

import numpy as np
import pytest
from animation_files import Patch, apng
from client import BACKEND, data_url, random_image, write_png
from icc_files import lab_table, matrix_tags, power_curve, profile, table_profile
from image_files import exif, iccp_chunk, saved
from random_steps import KINDS, any_image, any_step, pick, some_of, whole
from tools import require_format, run_code

each = pytest.mark.parametrize
ZIP = {"Accept": "application/zip"}
SHRINK = {"op": "resize", "width": 24}
TINT = {"op": "fill", "color": "ff8000", "regions": [{"box": [2, 2, 9, 9], "feather": 3}]}
ADOBE = profile(b"RGB ", matrix_tags(power_curve(2.2)))
SCANNER = lab_table(3, lambda r, g, b: (25 * r + 60 * g + 15 * b, 50 * (r - g), 40 * (g - b)))


def named(*outputs):
    return [{"name": f"r{index}", **output} for index, output in enumerate(outputs)]


def assert_each_is_as_alone(server, image, outputs, headers=None, steps=(), **keys):
    spec = {"steps": steps, "outputs": named(*outputs), **keys}
    reply = server.post_form("/process", headers, image=image, spec=spec)
    parts = reply.parts()
    assert reply.headers["Blurd-Backend"] == BACKEND
    assert list(parts) == [output["name"] for output in spec["outputs"]]
    for output, part in zip(outputs, parts.values()):
        own = keys | output | {"steps": [*steps, *output.get("steps", [])]}
        alone = server.post_form("/process", headers, image=image, spec=own)
        assert part.body == alone.file(part.headers["Content-Type"]), own
        for side in ("Blurd-Width", "Blurd-Height"):
            assert part.headers[side] == alone.headers[side]
    return parts


def test_random_branches_equal_requests_of_their_own(server, rng):
    def any_steps(image, kinds, most):
        return [any_step(rng, pick(rng, *kinds), image) for _ in range(whole(rng, 0, most))]

    keeping_size = ["gaussian", "median", "tophat", "fill", "adjust", "overlay", "flip"]
    for _ in range(20):
        image = any_image(rng)
        outputs = [
            {"steps": any_steps(image, keeping_size, 1) + any_steps(image, KINDS, 1)}
            | some_of(rng, depth=pick(rng, 8, 16))
            for _ in range(3)
        ]
        assert_each_is_as_alone(server, image, outputs, steps=any_steps(image, keeping_size, 2))


SOURCES = {
    "turned JPEG": lambda r: saved(random_image(r, 30, 41), "JPEG", exif=b"Exif\0\0" + exif(6)),
    "16 bits with alpha": lambda r: write_png(random_image(r, 30, 41, 4, np.uint16)),
    "Adobe RGB": lambda r: write_png(random_image(r, 30, 41), [iccp_chunk(ADOBE)]),
    "Display P3": lambda r: write_png(random_image(r, 30, 41), [(b"cICP", bytes([12, 13, 0, 1]))]),
    "grey profile": lambda r: write_png(
        random_image(r, 30, 41, 1), [iccp_chunk(profile(b"GRAY", {b"kTRC": power_curve(1.8)}))]
    ),
}


@each("keys", [{}, {"profile": "srgb", "quality": 60, "orient": False}], ids=str)
@each("source", SOURCES)
def test_formats_depths_and_profiles_may_be_mixed(server, rng, source, keys):
    padded = {"op": "resize", "width": 40, "height": 20, "fit": "contain"}
    outputs = [
        {"format": "bmp"},
        {},
        {"depth": 16, "steps": [SHRINK]},
        {"depth": 8, "compression": "small"},
        {"format": "jpeg", "quality": 95, "background": "0000ff", "steps": [TINT]},
        {"format": "webp", "lossless": True},
        {"format": "same", "steps": [{"op": "rotate", "angle": 90}]},
        {"format": "auto"},
        {"format": "auto", "steps": [padded | {"background": "transparent"}]},
        {"format": "thumbhash"},
        {"format": "blurhash"},
    ]
    steps = [{"op": "blur", "sigma": 1.5}]
    parts = assert_each_is_as_alone(server, SOURCES[source](rng), outputs, steps=steps, **keys)
    assert parts["r8"].headers["Content-Type"] == "image/png"


@each("kind", ["avif", "tiff", "tga"])
def test_the_helper_writes_several_results(server, rng, kind):
    require_format(server, kind)
    outputs = [{}, {"steps": [SHRINK]}, {"format": "png"}]
    assert_each_is_as_alone(server, random_image(rng, 30, 41), outputs, format=kind)


def test_auto_follows_accept_in_each_result(server, rng):
    accept = {"Accept": "multipart/form-data, image/webp"}
    outputs = [{}, {"depth": 16}]
    parts = assert_each_is_as_alone(server, random_image(rng, 9, 9), outputs, accept, format="auto")
    assert [part.headers["Content-Type"] for part in parts.values()] == ["image/webp", "image/png"]


def test_each_result_of_an_animation_has_all_its_frames(server, rng):
    source = apng([Patch(random_image(rng, 30, 41, 4), blends=False) for _ in range(4)], plays=3)
    logo = {"op": "overlay", "source": random_image(rng, 9, 9, 4), "width": 15}
    outputs = [{}, {"format": "webp", "steps": [SHRINK, logo]}, {"depth": 16, "steps": [TINT]}]
    steps = [{"op": "blur", "sigma": 2, "mask": random_image(rng, 7, 8, 1), "isolate": True}]
    assert_each_is_as_alone(server, source, outputs, steps=steps, frames="all")


def test_a_profile_of_tables_is_applied_for_all_results_if_for_one(server, rng):
    require_format(server, "tga")
    chunks = [iccp_chunk(table_profile(b"RGB ", A2B0=SCANNER))]
    source = write_png(random_image(rng, 30, 41), chunks)
    parts = server.post_form("/process", image=source, outputs=named({}, {"format": "tga"})).parts()
    for part, kind in zip(parts.values(), ("png", "tga"), strict=True):
        assert part.body == server.post_raw("/process", source, format=kind, profile="srgb").body


def test_the_most_results_with_the_most_pictures(server, rng):
    """All of them are in memory at once, and each picture both as stored and upright."""
    logos = [saved(random_image(rng, 6, 9), "PNG", exif=exif(6)) for _ in range(8)]
    isolated = {"op": "blur", "sigma": 7, "isolate": True, "regions": TINT["regions"]}
    last = [isolated, *({"op": "overlay", "source": logo, "width": 5} for logo in logos)]
    outputs = [{"depth": 8 << i % 2, "steps": [{"op": "blur", "radius": 1 + i}]} for i in range(15)]
    image = saved(random_image(rng, 30, 41, 4), "PNG", exif=exif(3))
    assert_each_is_as_alone(server, image, [*outputs, {"steps": last}], steps=[SHRINK])


def test_a_zip_holds_what_the_form_does(server, rng):
    kinds = {"png": "png", "jpeg": "jpg", "webp": "webp", "thumbhash": "txt"}
    outputs = [{"name": f"{i}-{k}".ljust(64, "_"), "format": k} for i in range(4) for k in kinds]
    names = [f"{output['name']}.{kinds[output['format']]}" for output in outputs]
    request = {"image": random_image(rng, 30, 41), "outputs": outputs}
    form, zipped = (server.post_form("/process", headers, **request) for headers in ({}, ZIP))
    parts = form.parts().values()
    assert [part.headers.get_filename() for part in parts] == names
    with zipfile.ZipFile(io.BytesIO(zipped.file("application/zip"))) as archive:
        assert archive.namelist() == names
        assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_STORED}
        assert [archive.read(name) for name in names] == [part.body for part in parts]
    assert form.headers["Vary"] == zipped.headers["Vary"] == "Accept"


def test_only_outputs_and_accept_decide_the_wrapping(server, rng):
    image = random_image(rng, 9, 12)
    assert np.array_equal(server.post_raw("/process", image, ZIP).pixels(), image)
    for accept in ("*/*", "application/zip;q=0"):
        reply = server.post_raw("/process", image, {"Accept": accept}, outputs=named({}))
        assert np.array_equal(reply.parts()["r0"].pixels(), image)


def test_the_reply_states_the_size_of_the_first_result(server, rng):
    outputs = named({"format": "blurhash", "steps": [{"op": "resize", "width": 400}]}, {})
    reply = server.post_json("/process", random_image(rng, 9, 12), outputs=outputs)
    assert (reply.headers["Blurd-Width"], reply.headers["Blurd-Height"]) == ("400", "300")
    assert reply.parts()["r1"].pixels().shape == (9, 12, 3)


READ_FORM = """
    const reply = await fetch(process.env.URL, {method: "POST", body: process.env.BODY,
                                                headers: {"Content-Type": "application/json"}});
    for (const [name, file] of await reply.formData()) {
        const bytes = Buffer.from(await file.arrayBuffer());
        console.log(JSON.stringify([name, file.name, file.type, bytes.toString("hex")]));
    }
"""


def test_node_reads_the_form(server, rng, tmp_path):
    image, outputs = random_image(rng, 9, 12), named({}, {"format": "thumbhash"})
    body = json.dumps({"image": data_url(image), "outputs": outputs})
    printed = run_code("js", READ_FORM, tmp_path, URL=f"{server.url}/process", BODY=body)
    png, text = (server.post_raw("/process", image, format=f).body for f in ("png", "thumbhash"))
    assert list(map(json.loads, printed.splitlines())) == [
        ["r0", "r0.png", "image/png", png.hex()],
        ["r1", "r1.txt", "text/plain", text.hex()],
    ]


@each(
    ("second", "field"),
    [
        (7, ""),
        ({}, ".name"),
        ({"name": "first"}, ".name"),
        ({"name": "x" * 65}, ".name"),
        ({"name": ""}, ".name"),
        ({"name": 'a"\r\nSet-Cookie: b'}, ".name"),
        ({"name": "../a"}, ".name"),
        ({"name": "a", "quality": 101}, ".quality"),
        ({"name": "a", "format": "jpeg", "depth": 16}, ".depth"),
        ({"name": "a", "width": 5}, ".width"),
        ({"name": "a", "orient": False}, ".orient"),
        ({"name": "a", "frames": "all"}, ".frames"),
        ({"name": "a", "profile": "srgb"}, ".profile"),
        ({"name": "a", "backend": "cpu"}, ".backend"),
        ({"name": "a", "outputs": [{"name": "b"}]}, ".outputs"),
        ({"name": "a", "steps": [SHRINK] * 16}, ".steps"),
    ],
    ids=str,
)
def test_a_bad_result_is_named(server, rng, second, field):
    spec = {"steps": [SHRINK], "outputs": [{"name": "first"}, second]}
    reply = server.post_form("/process", image=random_image(rng, 9, 12), spec=spec)
    assert reply.problem(400, "bad_spec")["field"] == f"outputs[1]{field}"


def fill_of(**region):
    return {"op": "fill", "regions": [{"box": [0, 0, 5, 5]}, region]}


@each(
    ("step", "field"),
    [
        ({"op": "resize", "width": 0}, "width"),
        ({"op": "resize", "width": 5, "fit": "contain"}, "height"),
        ({"op": "resize", "width": 5, "gravity": "north"}, "gravity"),
        ({"op": "resize", "width": 5, "background": "blur"}, "background"),
        ({"op": "crop", "x": 12, "width": 5, "height": 5}, "x"),
        ({"op": "rotate", "angle": 36001}, "angle"),
        ({"op": "flip"}, "direction"),
        ({"op": "adjust", "contrast": 10.5}, "contrast"),
        ({"op": "threshold", "level": 256}, "level"),
        ({"op": "fill", "color": "red"}, "color"),
        ({"op": "fill", "mask": "absent"}, "mask"),
        ({"op": "fill", "mask": "data:;base64,@@"}, "mask"),
        ({"op": "fill", "mask": np.eye(4, dtype=np.uint8)}, "mask"),
        ({"op": "fill", "invert": True}, "invert"),
        ({"op": "blur", "sigma": 2, "isolate": True}, "isolate"),
        ({"op": "pixelate", "block": 2, "regions": [], "isolate": True}, "isolate"),
        ({"op": "overlay"}, "source"),
        ({"op": "overlay", "source": np.zeros((2, 2), np.uint8), "width": 0.3}, "width"),
        ({"op": "fill", "regions": [{"box": [0, 0, 5, 5]}] * 4097}, "regions"),
        (fill_of(box=[5, 5, 4, 9]), "regions[1].box"),
        (fill_of(box=[0, 0, 5, 5], x=1), "regions[1].x"),
        (fill_of(box=[0, 0, 5, 5], grow=1001), "regions[1].grow"),
        (fill_of(points=[[0, 0], [5, 5]]), "regions[1].points"),
        (fill_of(points=[0, 0, 5, 5, 0, 5, 1]), "regions[1].points"),
        (fill_of(points=[[0, 0], [5, 5], [0, 5]] * 342), "regions[1].points"),
        (fill_of(points=[[0, 0], [5, 5], [0, 5]], shape="ellipse"), "regions[1].shape"),
        (fill_of(points=[[20, 0], [25, 5], [20, 5]]), "regions[1]"),
    ],
)
def test_a_bad_step_is_named_wherever_it_is(server, rng, step, field):
    steps = [{"op": "edges"}, step]
    for place, spec in {
        "": {"steps": steps, "outputs": named({}, {})},
        "outputs[2].": {"outputs": named({}, {}, {"steps": steps})},
    }.items():
        reply = server.post_form("/process", image=random_image(rng, 9, 12), spec=spec)
        assert reply.status == 400
        assert reply.json()["field"] == f"{place}steps[1].{field}"


@each("outputs", [[], named(*[{}] * 17), {"name": "a"}], ids=len)
def test_outputs_is_a_list_of_1_to_16(server, rng, outputs):
    reply = server.post_json("/process", random_image(rng, 9, 12), outputs=outputs)
    assert reply.problem(400, "bad_spec")["field"] == "outputs"
