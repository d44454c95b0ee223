"""The keys find, confidence and min_face, and gravity=faces. test_networks.py has the networks."""

import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from animation_files import Patch, apng, frames_of
from client import PATIENCE, PROGRAM, environment, png_chunks, read_png, write_png
from image_files import exif, png_file, saved
from PIL import Image, ImageSequence
from portrait import FACE, HEAD, MODELS, require_portrait
from scipy import ndimage
from tokens import SECRET, token

each = pytest.mark.parametrize
SIDE = 128
# One face in the portrait and no false one.
FIND = {"find": "faces", "confidence": 0.6}
PERSON = {"op": "fill", "find": "person", "color": "ffffff", "soft": True}


@pytest.fixture
def image():
    return np.asarray(require_portrait(SIDE))


def on_grey(image, *corners, size=(300, 160)):
    page = np.full((size[1], size[0], 3), 128, np.uint8)
    for x, y in corners:
        page[y : y + len(image), x : x + len(image)] = image
    return page


def record_of(server, file, *steps, **keys):
    reply = server.post_form("/process", image=file, steps=steps, format="json", **keys)
    regions = json.loads(reply.file("application/json"))["regions"]
    assert int(reply.headers["Blurd-Found"]) == sum("confidence" in each for each in regions)
    return regions


def boxes_in(server, file, **keys):
    return [each["box"] for each in record_of(server, file, {"op": "redact"} | FIND, **keys)]


def holds(box, inner, scale=SIDE / 512, corner=(0, 0)):
    """Whether `box` holds a box of the portrait's, and is under four times as large as its head."""
    box, inner = np.array(box), np.array(inner) * scale + np.tile(corner, 2)
    area = np.prod(box[2:] - box[:2]) / scale**2
    return all(box[:2] <= inner[:2]) and all(box[2:] >= inner[2:]) and area < 4 * 130 * 153


@each("side", [100, 512, 1600])
def test_the_defaults_cover_hair_and_chin(server, side):
    portrait = np.asarray(require_portrait(side))
    best, *_ = record_of(server, portrait, {"op": "redact", "find": "faces"})
    assert holds(best["box"], HEAD, side / 512) and 0.6 < best["confidence"] <= 1


def test_confidence_and_min_face_choose_the_faces(server, image):
    page = on_grey(image, (0, 0), (500, 300), size=(700, 500))
    found = record_of(server, page, {"op": "redact"} | FIND)
    assert len(found) == 2
    assert not record_of(server, page, {"op": "redact"} | FIND | {"confidence": 0.99})
    assert not record_of(server, page, {"op": "redact"} | FIND | {"min_face": 200})


def test_finding_none_is_no_error(server, image):
    page = on_grey(image)
    reply = server.post_raw("/redact", page, find="faces")
    assert np.array_equal(reply.pixels(), page) and not reply.warnings()
    assert reply.headers["Blurd-Found"] == "0"
    assert not server.pixels("/redact", page, find="faces", invert=True).any()
    assert "Blurd-Found" not in server.post_raw("/blur", page, sigma=1).headers


TURN, SHARPEN = {"op": "rotate", "angle": 90}, {"op": "sharpen"}
FLIP = {"op": "flip", "direction": "horizontal"}
BOX = {"box": [2, 90, 40, 120]}
PIPELINES = [
    [{"op": "redact", "style": "blur"} | FIND],
    [{"op": "blur", "sigma": 4, "invert": True, "isolate": True} | FIND],
    [{"op": "pixelate", "block": 5, "regions": [BOX]} | FIND],
    [FLIP, SHARPEN, {"op": "fill", "color": "ff0000"} | FIND, TURN],
    [
        {"op": "resize", "width": 200},
        {"op": "erode", "radius": 2} | FIND,
        {"op": "resize", "width": 700},
    ],
    [SHARPEN | FIND, {"op": "crop", "x": 9, "width": 100, "height": 90}, {"op": "fill"} | FIND],
    [{"op": "fill"} | FIND, {"op": "edges"} | FIND, {"op": "resize", "width": 300}],
    [FLIP, {"op": "blur", "sigma": 3, "vary": True, "invert": True} | FIND],
]


def with_boxes(steps, record):
    """The same steps, given the boxes that they found."""
    return [
        {key: value for key, value in step.items() if key not in FIND}
        | {"regions": [{"box": each["box"]} for each in record if each["step"] == number]}
        if "find" in step
        else step
        for number, step in enumerate(steps)
    ]


@each("steps", PIPELINES)
def test_found_faces_act_as_their_boxes_would(server, image, steps):
    record = record_of(server, image, *steps)
    assert any("confidence" in each for each in record)
    want = server.pixels("/process", image, steps=with_boxes(steps, record))
    assert np.array_equal(server.pixels("/process", image, steps=steps), want)


@each(
    "steps",
    [
        *PIPELINES[3:],
        [SHARPEN, PERSON, {"op": "fill"} | FIND],
        [FLIP, {"op": "redact"} | FIND | {"confidence": 0}],
    ],
)
def test_a_step_searches_its_own_input_on_both_back_ends(server, gpu_server, image, steps):
    want = image
    for step in steps:
        want = server.pixels("/process", want, steps=[step], backend="cpu")
    assert np.array_equal(gpu_server.pixels("/process", image, steps=steps, backend="gpu"), want)


def test_a_given_region_is_filled_over_a_face_that_is_blurred(server, image):
    (left, top, right, bottom), eyes = *boxes_in(server, image), [44, 22, 70, 30]
    filled = server.pixels("/redact", image, regions=[{"box": eyes}])
    face = [{"box": [left, top, right, bottom]}]
    want = server.pixels("/redact", filled, style="blur", regions=face)
    want[22:30, 44:70] = 0
    assert np.array_equal(server.pixels("/redact", image, regions=[{"box": eyes}], **FIND), want)


def test_each_output_is_what_its_own_request_gives(server, image):
    shared, hide = [SHARPEN | FIND], [{"op": "redact"} | FIND]
    outputs = [
        {"name": "plain"},
        {"name": "hidden", "steps": hide},
        {"name": "again", "steps": [{"op": "fill"} | FIND]},
        {"name": "deep", "depth": 16},
    ]
    reply = server.post_form("/process", image=image, steps=shared, outputs=outputs)
    # The shared step counts once for both depths, and the two that follow it share a search.
    assert reply.headers["Blurd-Found"] == "2"
    for output, part in zip(outputs, reply.parts().values(), strict=True):
        steps, depth = shared + output.get("steps", []), output.get("depth", 8)
        want = server.pixels("/process", image, steps=steps, depth=depth)
        assert np.array_equal(read_png(part.body), want)


def test_a_matte_is_made_again_after_a_step_that_found_nothing(server, image):
    nothing = {"op": "blur", "sigma": 2, "find": "faces", "confidence": 1}
    outputs = [
        {"name": "first", "steps": [PERSON]},
        {"name": "between", "steps": [SHARPEN, {"op": "edges"}]},
        {"name": "last", "steps": [nothing, PERSON]},
    ]
    parts = server.post_form("/process", image=image, outputs=outputs).parts()
    want = server.pixels("/process", image, steps=[PERSON])
    for name in ("first", "last"):
        assert np.array_equal(read_png(parts[name].body), want)


def test_every_frame_is_searched(server, gpu_server, image):
    frames = [on_grey(image, (0, 0)), on_grey(image), on_grey(image, (10, 20), (160, 5))]
    file, step = apng([Patch(frame) for frame in frames]), {"op": "redact"} | FIND
    steps = [FLIP, step]
    assert [each["frame"] for each in record_of(server, file, step, frames="all")] == [0, 2, 2]
    want = [server.pixels("/process", frame, steps=steps, backend="cpu") for frame in frames]
    for blurd in (server, gpu_server):
        reply = blurd.post_form("/process", image=file, steps=steps, frames="all")
        assert np.array_equal(frames_of(reply.file("image/png")), want)


def test_an_animation_that_must_fit_counts_its_faces_once(server, image):
    file = apng([Patch(image), Patch(image[:, ::-1])])
    keys = FIND | {"frames": "all", "format": "webp"}
    limit = len(server.post_raw("/redact", file, **keys).file("image/webp")) * 3 // 4
    reply = server.post_raw("/redact", file, max_bytes=limit, **keys)
    assert len(reply.file("image/webp")) <= limit and reply.headers["Blurd-Found"] == "2"


def test_every_page_is_searched(server, image):
    pages = [on_grey(image, (150, 20)), image]
    file = saved(pages[0], "TIFF", save_all=True, append_images=[Image.fromarray(image)])
    reply = server.post_raw("/redact", file, format="same", **FIND)
    results = ImageSequence.Iterator(Image.open(io.BytesIO(reply.file("image/tiff"))))
    for result, page in zip(results, pages, strict=True):
        assert np.array_equal(result, server.pixels("/redact", page, **FIND))
    assert reply.headers["Blurd-Found"] == "2"


def in_light(image):
    levels = image / 255
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def in_pq(image):
    power = (in_light(image) * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def deep_png(shares, *chunks):
    return write_png(np.round(shares * 65535).astype(np.uint16), chunks)


FILES = {
    "16 bits": lambda image: deep_png(image / 255),
    "grey": lambda image: write_png(image[..., 1]),
    "wholly clear": lambda image: write_png(np.dstack([image, np.zeros_like(image[..., 0])])),
    "turned by EXIF": lambda image: saved(
        np.rot90(image), "JPEG", quality=95, exif=b"Exif\0\0" + exif(6)
    ),
    "a WebP turned by EXIF": lambda image: saved(
        image[::-1, ::-1], "WEBP", lossless=True, exif=exif(3)
    ),
    "linear": lambda image: deep_png(in_light(image), (b"gAMA", (100000).to_bytes(4, "big"))),
    "PQ": lambda image: deep_png(in_pq(image), (b"cICP", bytes([1, 16, 0, 1]))),
}


@each("kind", FILES)
def test_a_face_is_found_however_it_is_stored(server, image, kind):
    (box,) = boxes_in(server, FILES[kind](image))
    assert holds(box, FACE)


def test_a_turn_that_would_be_ignored_must_be_settled(server, image):
    *chunks, end = png_chunks(write_png(image[::-1, ::-1]))
    file = png_file([*chunks, (b"eXIf", exif(3)), end])
    server.post_raw("/redact", file, find="faces").problem(400, "bad_spec", "orient")
    assert boxes_in(server, file, orient=True) == boxes_in(server, image)


def test_a_turn_that_is_declined_brings_a_warning(server, image):
    file = FILES["turned by EXIF"](image)
    (warning,) = server.post_raw("/redact", file, find="faces", orient=False).warnings()
    assert "not upright" in warning
    assert not server.post_raw("/redact", file, find="faces").warnings()
    assert not server.post_raw("/redact", image, find="faces", orient=False).warnings()


def test_two_searches_cover_a_face_either_way_up(server, image):
    hide, turn = {"op": "redact", "style": "fill"} | FIND, {"op": "rotate", "angle": 180}
    page = on_grey(image, (0, 0), size=(300, SIDE))
    page[:, -SIDE:] = image[::-1, ::-1]
    got = server.pixels("/process", page, steps=[hide, turn, hide, turn])
    left, top, right, bottom = np.array(FACE) * SIDE // 512
    assert not got[top:bottom, left:right].any()
    assert not got[::-1, ::-1][top:bottom, left:right].any()


def test_linear_light_is_searched_as_it_looks(server, image):
    dark = image // 3
    step = {"op": "redact"} | FIND
    assert record_of(server, FILES["linear"](dark), step) == record_of(server, dark, step)


def test_only_a_faces_blocks_are_recompressed(server, gpu_server, image):
    file = saved(on_grey(image, (30, 40), size=(304, 224)), "JPEG", subsampling=0)
    ((left, top, right, bottom),) = boxes_in(server, file)
    keys = FIND | {"format": "jpeg", "recompress": "changed"}
    result = server.post_raw("/redact", file, **keys).file("image/jpeg")
    changed = (frames_of(result)[0] != frames_of(file)[0]).any(2)
    assert changed[top:bottom, left:right].mean() > 0.9
    changed[top - 8 : bottom + 8, left - 8 : right + 8] = False
    assert not changed.any()
    assert gpu_server.post_raw("/redact", file, backend="gpu", **keys).body == result


def test_faces_are_found_after_a_shrunk_load(server):
    file = saved(np.asarray(require_portrait(1600)), "JPEG")
    steps = [{"op": "resize", "width": SIDE}, {"op": "redact"} | FIND]
    (found,) = record_of(server, file, *steps, shrink_on_load=True)
    assert holds(found["box"], FACE)


def test_a_device_that_fails_after_a_search_leaves_the_face_hidden(server, start_faulty, image):
    steps = [SHARPEN, {"op": "redact"} | FIND, {"op": "resize", "width": 11}, SHARPEN]
    want = server.pixels("/process", image, steps=steps, backend="cpu")
    reply = start_faulty("fake_gpu").post_form("/process", image=image, steps=steps)
    assert np.array_equal(reply.pixels(), want)
    assert (reply.headers["Blurd-Backend"], reply.headers["Blurd-Found"]) == ("cpu", "1")


COVER = {"op": "resize", "width": SIDE, "height": SIDE, "fit": "cover", "gravity": "faces"}


def offset_of(server, page):
    """Where along a page as high as the cover, the cover was cut."""
    page = page.copy()
    page[-1, :, 0] = np.arange(page.shape[1]) // 4
    first, fourth = server.pixels("/process", page, steps=[COVER])[-1, [0, 3], 0].astype(int)
    return 4 * first + 2 * (fourth - first)


@each(
    ("corners", "offset"),
    [([], 236), ([0], 0), ([400], 392), ([472], 464), ([20, 330, 390], 352)],
    ids=["none", "at the start", "off centre", "at the end", "the larger group"],
)
def test_gravity_keeps_the_faces(server, image, corners, offset):
    """The portrait's face is 8 pixels to the left of its centre."""
    page = on_grey(image, size=(600, SIDE))
    for x in corners:
        page[:, x + 30 : x + 85] = image[:, 30:85]
    assert offset_of(server, page) == pytest.approx(offset, abs=5)


def test_gravity_works_down_a_shrunk_jpeg_and_by_url(start_server, tmp_path):
    page = on_grey(np.asarray(require_portrait()), (0, 1500), size=(512, 2048))
    (tmp_path / "tall.jpg").write_bytes(saved(page, "JPEG"))
    server = start_server("--sources", f"here={tmp_path}", "--public-sources", "here")
    for shrinks in ("false", "true"):
        keys = f"width=100&height=100&fit=cover&gravity=faces&format=png&shrink_on_load={shrinks}"
        reply = server.get(f"/image/here/tall.jpg?{keys}")
        ((_, top, _, bottom),) = boxes_in(server, reply.file("image/png"))
        assert (top + bottom) / 2 == pytest.approx(50, abs=5)
        assert reply.headers["Blurd-Found"] == "1"


def matte_of(server, image):
    """From the difference that two colours make."""
    white, black = (
        server.pixels("/process", image, steps=[PERSON | {"color": color}], depth=16).astype(int)
        for color in ("ffffff", "000000")
    )
    return (white - black)[..., 0] / 65535


@each("kind", ["16 bits", "grey", "turned by EXIF", "linear"])
def test_the_person_is_the_mask(server, kind):
    matte = matte_of(server, FILES[kind](np.asarray(require_portrait(256))))
    assert (
        matte[45:75, 100:125].min() == 1 and matte[135:200, 60:150].mean() > 0.9
    )  # Face and chest.
    assert matte[:80, 160:].max() == 0 and matte[:80, :60].mean() < 0.05  # The wall and the flag.


def test_a_picture_of_no_one_brings_a_warning(server, image):
    keys = {"sigma": 3, "find": "person", "invert": True}
    assert server.post_raw("/blur", on_grey(image), **keys).warnings() == [
        "find=person found no one"
    ]
    assert not server.post_raw("/blur", image, **keys).warnings()


def test_the_mattes_edge_follows_the_pictures(server):
    """The portrait is cut out by its own matte, with a hard edge, and laid on green."""
    portrait = np.asarray(require_portrait(1024))
    inside = ndimage.binary_erosion(matte_of(server, portrait) > 0.5, iterations=3)
    matte = matte_of(server, np.where(inside[..., None], portrait, (0, 160, 60)).astype(np.uint8))
    head = np.s_[:320, 270:670]
    edge = (inside ^ ndimage.binary_erosion(inside))[head].sum()
    # A pixel of the network's matte is 4 of these.
    assert np.abs(matte - inside)[head].sum() / edge < 0.4


@each("kind", ["16 bits", "grey", "wholly clear"])
def test_both_back_ends_give_one_matte(server, gpu_server, image, kind):
    file = FILES[kind](image[:, :101])
    want = server.pixels("/process", file, steps=[PERSON], backend="cpu")
    assert np.array_equal(gpu_server.pixels("/process", file, steps=[PERSON], backend="gpu"), want)


def test_a_portrait_is_a_blur_by_that_mask(server, image):
    keys = {"sigma": 5, "invert": True, "isolate": True, "depth": 16}
    mask = np.round(matte_of(server, image) * 255).astype(np.uint8)
    want = server.post_form("/blur", image=image, mask=mask, spec=keys).pixels()
    assert np.array_equal(server.pixels("/blur", image, find="person", **keys), want)


@each(
    ("path", "keys", "field"),
    [
        ("/redact", {"find": "person"}, "find"),
        ("/redact", {"find": "plates"}, "find"),
        ("/redact", {"find": "faces", "color": "ff0000"}, "color"),
        ("/redact", {"find": "faces", "confidence": 30}, "confidence"),
        ("/redact", {"find": "faces", "min_face": 0.1}, "min_face"),
        ("/redact", {"regions": [BOX], "confidence": 0.5}, "confidence"),
        ("/blur", {"sigma": 2, "find": "person", "min_face": 40}, "min_face"),
        ("/blur", {"sigma": 2, "find": "person", "mask": np.zeros((2, 2), np.uint8)}, "mask"),
        ("/blur", {"sigma": 0.1, "find": "faces"}, "sigma"),
        ("/convolve", {"kernel": [[1, 1]], "size": "full", "find": "faces"}, "size"),
    ],
)
def test_mistakes_are_refused(server, image, path, keys, field):
    server.post_json(path, image, **keys).problem(400, "bad_spec", field)


def test_a_tokens_spec_may_find(start_server, image):
    server = start_server("--token-secrets", SECRET)
    reply = server.post_raw("/redact", image, token(spec=FIND))
    assert reply.headers["Blurd-Found"] == "1" and not np.array_equal(reply.pixels(), image)
    server.post_raw("/redact", image, token(spec=FIND), confidence=1).problem(403, "forbidden")


def test_a_missing_or_changed_model_never_gives_the_picture(server, start_server, image, tmp_path):
    assert server.get("/info").json()["find"] == ["faces", "person"]
    folder = shutil.copytree(MODELS, tmp_path / "models")
    (faces,) = folder.glob("face*")
    faces.write_bytes(faces.read_bytes()[:-1] + b"x")
    for models, finds in ((tmp_path, []), (folder, ["person"])):
        lacking = start_server("--models", models)
        assert lacking.get("/info").json()["find"] == finds
        for step in ({"op": "redact", "regions": [BOX]} | FIND, COVER):
            outputs = [{"name": "plain"}, {"name": "other", "steps": [step]}]
            reply = lacking.post_form("/process", image=image, outputs=outputs)
            assert str(tmp_path) not in reply.problem(501, "model_missing", "faces")["detail"]
        assert str(models) in lacking.log_text()


def test_a_search_that_cannot_fit_or_finish_is_refused(start_server, image):
    page = on_grey(image, size=(2000, 2000))
    small = start_server("--memory", "48M")
    small.post_raw("/redact", page, find="faces").problem(422, "image_too_large")
    assert small.post_raw("/redact", page, find="faces", min_face=100).status == 200
    hurried = start_server("--deadline", 0.3, "--threads", 1)
    reply = hurried.post_raw("/redact", page, find="faces", min_face=4, backend="cpu")
    reply.problem(504, "deadline_exceeded")


def test_the_command_line_names_files_with_no_face(server, image, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/her.png").write_bytes(write_png(image))
    (tmp_path / "in/wall.png").write_bytes(write_png(on_grey(image)))
    command = [*PROGRAM, "redact", "find=faces", "in", "-o", "out"]
    done = subprocess.run(
        command, cwd=tmp_path, env=environment(), capture_output=True, timeout=PATIENCE, check=True
    )
    assert b"wall.png: warning: no face" in done.stderr and b"her.png" not in done.stderr
    want = server.pixels("/redact", image, find="faces")
    assert np.array_equal(read_png((tmp_path / "out/her.png").read_bytes()), want)
