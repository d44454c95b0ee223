"""The presets file, and the key preset on /process."""

import json
import signal

import numpy as np
import pytest
from animation_files import Patch, apng, frames_of
from client import random_image, run_blurd, wait_for, write_png
from tokens import SECRET, token

RED, BLUE = (255, 0, 0), (0, 0, 255)
IMAGE = random_image(np.random.default_rng(1), 30, 40)
MARK = {"op": "overlay", "source": "marks/logo.png", "gravity": "northwest"}
PRESETS = {
    "_about": "A comment.",
    "marked": {"steps": [MARK], "format": "jpeg"},
    "hidden": {"steps": [{"op": "fill", "mask": "face", "color": "0000ff"}]},
    "whole": {"frames": "all"},
    "second": {"frame": 1},
    "two": {"outputs": [{"name": "plain"}, {"name": "marked", "steps": [MARK]}]},
}


def marked(colour=RED):
    image = IMAGE.copy()
    image[:5, :8] = colour
    return image


def draw_logo(folder, colour):
    (folder / "marks").mkdir(exist_ok=True)
    (folder / "marks/logo.png").write_bytes(write_png(np.full((5, 8, 3), colour, np.uint8)))


@pytest.fixture
def file(tmp_path):
    draw_logo(tmp_path, RED)
    (tmp_path / "presets.json").write_text(json.dumps(PRESETS))
    return tmp_path / "presets.json"


def test_a_request_overrides_output_keys_and_adds_steps(start_server, file):
    server = start_server("--presets", file)
    server.post_raw("/process", IMAGE, preset="marked").file("image/jpeg")
    assert np.array_equal(server.pixels("/process", IMAGE, preset="Marked", FORMAT="png"), marked())
    crop = [{"op": "crop", "x": 4, "y": 0, "width": 20, "height": 10}]
    for send in server.post_raw, server.post_json:
        reply = send("/process", IMAGE, preset="marked", format="png", steps=crop)
        assert np.array_equal(reply.pixels(), marked()[:10, 4:24])

    parts = server.post_raw("/process", IMAGE, preset="two").parts()
    assert np.array_equal(parts["plain"].pixels(), IMAGE)
    assert np.array_equal(parts["marked"].pixels(), marked())
    assert list(
        server.post_raw("/process", IMAGE, preset="two", outputs=[{"name": "a"}]).parts()
    ) == ["a"]


def test_frame_and_frames_override_each_other(start_server, file):
    server, frames = start_server("--presets", file), [IMAGE, marked()]
    animation = apng([Patch(frame) for frame in frames])
    for keys, expected in (
        ({"preset": "whole", "frame": 1}, frames[1:]),
        ({"preset": "second", "frames": "first"}, frames[:1]),
        ({"preset": "second", "frames": "all"}, frames),
    ):
        reply = server.post_raw("/process", animation, **keys)
        assert np.array_equal(frames_of(reply.file("image/png")), expected)


def test_mistakes_in_a_request(start_server, server, file):
    server.post_raw("/process", IMAGE, preset="marked").problem(400, "bad_spec", "setting presets")
    own = start_server("--presets", file)
    for path, keys, says in [
        ("/process", {"preset": "markde"}, 'the nearest is "marked"'),
        ("/process", {"prset": "marked"}, 'the nearest is "preset"'),
        ("/process", {"preset": "marked", "spec": {"preset": "two"}}, "given twice"),
        ("/process", {"spec": {"preset": 3}}, "must be text"),
        ("/process", {"preset": "marked", "steps": "3"}, "must be a list"),
        ("/process", {"preset": "marked", "steps": [{"op": "flip"}] * 16}, "up to 16"),
        ("/process", {"preset": "hidden"}, '"face" is no picture'),
        ("/blur", {"preset": "marked", "sigma": 1}, "belongs to /process"),
    ]:
        own.post_raw(path, IMAGE, **keys).problem(400, "bad_spec", says)
    for source in MARK["source"], str(file.parent / MARK["source"]):
        reply = own.post_raw("/process", IMAGE, preset="marked", steps=[MARK | {"source": source}])
        reply.problem(400, "bad_spec", "is no picture")


def test_a_token_may_name_a_preset_but_its_holder_may_not(start_server, file):
    server = start_server("--presets", file, "--token-secrets", SECRET)
    bound = token(spec={"preset": "marked", "format": "png"})
    assert np.array_equal(server.post_raw("/process", IMAGE, bound).pixels(), marked())
    server.post_raw("/process", IMAGE, bound, format="jpeg").problem(403, "forbidden", "format")
    server.post_form("/process", bound, image=IMAGE, face=IMAGE).problem(403, "forbidden", "face")
    reply = server.post_raw("/process", IMAGE, token(spec={"format": "png"}), preset="marked")
    reply.problem(403, "forbidden", "preset")

    face = np.zeros((30, 40), np.uint8)
    face[:5, :8] = 255
    reply = server.post_form("/process", token(spec={"preset": "hidden"}), image=IMAGE, face=face)
    assert np.array_equal(reply.pixels(), marked(BLUE))


def test_sighup_reads_the_pictures_again_and_keeps_what_worked(start_server, file):
    server = start_server("--presets", file)
    draw_logo(file.parent, BLUE)
    assert np.array_equal(server.pixels("/process", IMAGE, preset="marked", format="png"), marked())
    for says in "reloaded presets", "not reloaded":
        server.process.send_signal(signal.SIGHUP)
        wait_for(lambda says=says: says in server.log_text(), says)
        got = server.pixels("/process", IMAGE, preset="marked", format="png")
        assert np.array_equal(got, marked(BLUE))
        (file.parent / "marks/logo.png").unlink(missing_ok=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(start_server, file, encoding):
    file.write_text(json.dumps(PRESETS, indent=2), encoding, newline="\r\n")
    server = start_server("--presets", file)
    assert np.array_equal(server.pixels("/process", IMAGE, preset="marked", format="png"), marked())


@pytest.mark.parametrize(
    ("presets", "says"),
    [
        ([], "must be a JSON object of names"),
        ({"steps": [MARK]}, "steps: a preset must be an object"),
        ({"a b": {}}, "the name of a preset must be"),
        ({"a": {}, "A": {}}, "A: the name is given twice"),
        ({"a": {"preset": "b"}, "b": {}}, "cannot use another"),
        ({"a": {"steps": [{"op": "blur", "sigma": -1}]}}, "a.steps[0].sigma: sigma must be"),
        ({"a": {"steps": [{"op": "convolve", "kernel": "embos"}]}}, 'the nearest is "emboss"'),
        ({"a": {"steps": [MARK | {"source": "none.png"}]}}, "none.png cannot be read: No such"),
        ({"a": {"steps": [MARK | {"source": "./marks"}]}}, "is not a regular file"),
        ({"a": {"steps": [MARK | {"source": "presets.json"}]}}, "presets.json cannot be used"),
        ({"a": {"steps": [MARK | {"source": "https://localhost/a.png"}]}}, "blurd fetches none"),
    ],
)
def test_a_mistake_in_the_file_stops_the_start(file, presets, says):
    file.write_text(json.dumps(presets))
    done = run_blurd("--port", 0, "--presets", file, "--log-format", "text")
    assert done.returncode == 2
    assert says in done.stderr
