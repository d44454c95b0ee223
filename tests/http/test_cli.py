"""The command line's words, and its results beside the server's."""

import io
import json
import os
import pty
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import client
import numpy as np
import pytest
from client import environment, random_image, read_png
from commands import FLIP, IMAGE, PNG, blurd, command, files_in, lay_out
from PIL import Image
from tools import run_code

HEIC = client.ROOT / "tests/fuzz/seeds/heif_boxes/photo.heic"
MASK = np.tri(30, 40, dtype=np.uint8) * 255


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path, {"in.png": PNG, "mask.png": MASK})
    return tmp_path


def test_every_op_gives_the_servers_bytes_and_lists_its_keys(server):
    schemas = server.get("/openapi.json").json()["components"]["schemas"]
    image = random_image(np.random.default_rng(2), 150, 200)
    lay_out(Path(), {"large.png": image})
    for op in schemas["Step"]["properties"]["op"]["enum"]:
        own = schemas[op.capitalize()]
        kinds = [schemas[r["$ref"].rpartition("/")[2]] for r in own.get("oneOf", [])] or [own]
        step = kinds[0]["examples"][0]
        words = [f"{key}={client.as_text(value)}" for key, value in step.items() if key != "op"]
        want = server.post_json("/process", image, steps=[step]).file("image/png")
        assert blurd(op, *words, "large.png", "-o", "-").stdout == want, op

        shown = blurd(op, "--help").stdout.decode()
        for kind in [*kinds, schemas["Output"]]:
            for key in kind["properties"].keys() - {"op", "type"}:
                assert f"\n  {key}=" in shown, (op, key)
        assert f"\n  {op}\n" in blurd("process", "-h").stdout.decode()


def test_file_parts(server):
    got = blurd("blur", "sigma=3", "mask=@mask.png", "image=@in.png", "-o", "-").stdout
    assert got == server.post_form("/blur", image=IMAGE, mask=MASK, sigma=3).body
    steps = [{"op": "overlay", "source": "logo"}]
    got = blurd("process", f"steps={json.dumps(steps)}", "logo=@mask.png", "in.png", "-o", "-")
    assert got.stdout == server.post_form("/process", image=IMAGE, logo=MASK, steps=steps).body
    got = blurd("convolve", "kernel=@mask.png", "in.png", "-o", "-").stdout
    assert got == server.post_form("/convolve", image=IMAGE, kernel=MASK).body


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_spec_file_between_pipes(here, encoding):
    spec = json.dumps({"steps": [{"op": "flip", "direction": "horizontal"}]}, indent=1)
    (here / "job.json").write_text(spec, encoding, newline="\r\n")
    large = random_image(np.random.default_rng(1), 500, 600)  # Several blocks of a pipe.
    done = blurd("process", "spec=@job.json", "-", "-o", "-", input=client.write_png(large))
    assert np.array_equal(read_png(done.stdout), large[:, ::-1])


@pytest.mark.parametrize(
    ("words", "format", "warns"),
    [
        (["-o", "a.JPG"], "JPEG", False),
        (["--output=a.webp"], "WEBP", False),
        (["-o", "new/a"], "PNG", False),
        (["-o", "a.tmp"], "PNG", True),
        (["-o", "a.png", "format=jpeg"], "JPEG", True),
        (["-o", "a", "preset=web"], "WEBP", False),
        (["-o", "a.jpeg", "preset=web"], "JPEG", False),
    ],
)
def test_the_format(here, words, format, warns):
    (here / "presets.json").write_text('{"web": {"format": "webp"}}')
    before = files_in(here)
    done = blurd("process", "in.png", "--presets", "presets.json", *words)
    (made,) = (content for name, content in files_in(here).items() if name not in before)
    assert Image.open(io.BytesIO(made)).format == format
    assert ("warning" in done.stderr) == warns


def test_the_helper_starts_when_it_is_needed(server):
    if "heic" not in server.get("/info").json()["formats"]["input"]:
        pytest.skip("this build reads no HEIC")
    want = server.post_raw("/process", HEIC.read_bytes(), format="same").file("image/jpeg")
    assert blurd("process", HEIC, "-o", "-").stdout == want


def test_errors_and_warnings_are_the_servers(server):
    problem = server.post_raw("/blur", IMAGE, sigam=4).problem(400, "bad_spec")
    assert problem["detail"] in blurd("blur", "sigam=4", "in.png", "-o", "x", status=2).stderr
    problem = server.post_raw("/process", PNG[:200]).problem(422, "corrupt_image")
    done = blurd("process", "-", "-o", "x", input=PNG[:200], status=1)
    assert done.stderr == f"blurd: standard input: {problem['detail']}\n"
    (warning,) = server.post_raw("/convolve", IMAGE, kernel="[[-1,-2,-1]]").warnings()
    done = blurd("convolve", "kernel=[[-1,-2,-1]]", "in.png", "-o", "x")
    assert done.stderr == f"blurd: in.png: warning: {warning}\n"


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("blurr in.png -o out", 'the nearest is "blur"'),
        ("blur sigma=1 -o out", "no input"),
        ("blur sigma=1 in.png", "no output"),
        ("blur sigma=1 in.png -o", "-o needs"),
        ("blur sigma=1 in.png -o a -o b", "given twice"),
        ("blur --sigma 1 in.png -o out", "write sigma=VALUE"),
        ("blur sigma=1 in.png -o out --skip", '"--skip-existing"'),
        ("blur sigma=1 in.png -o out --thread 1", '"--threads"'),
        ("blur op=flip in.png -o out", "can only be blur"),
        ("blur preset=a in.png -o out", "belongs to blurd process"),
        ("blur sigma=1 mask=mask.png in.png -o out", "Put @ before"),
        ("blur sigma=1 mask=@none.png in.png -o out", "mask=@none.png: cannot be read"),
        ("blur sigma=1 mask=@cut.png in.png -o out/", "the mask: "),
        ("blur sigma=1 a=b.png in.png -o out", "write ./a=b.png"),
        ("blur sigma=1 in.png -o out.heic", "extension is for HEIC, which blurd reads but"),
        ("blur sigma=1 in.png mask.png -o out.png", "must be a folder"),
        ("blur sigma=1 . -o -", "must be a folder"),
        ("blur sigma=1 . -o in.png", "must be a folder"),
        ("blur sigma=1 - -o out/", "has no name"),
        ("process spec=job.json in.png -o out", "put @ before"),
        ("process spec=@bad.json in.png -o out", "bad.json: invalid JSON at line 2"),
        ("process spec=@blank.json in.png -o out", "the file is empty"),
        ('process steps=[{"op":"blur","sigma":-1}] . -o out', "steps[0].sigma: sigma must be"),
        ('process outputs=[{"name":"a"},{"name":"b"}] in.png -o -', "several outputs"),
    ],
)
def test_a_bad_command_changes_nothing(here, line, says):
    lay_out(here, {"cut.png": PNG[:20], "blank.json": b"\r\n", "bad.json": b"{\n'", "a=b.png": PNG})
    before = sorted(here.iterdir())
    assert says in blurd(*line.split(), status=2).stderr
    assert sorted(here.iterdir()) == before


def test_names_that_look_like_keys_or_flags(here):
    lay_out(here, {"a=b.png": PNG, "-c.png": PNG})
    blurd(*FLIP, "-o", "out", "./a=b.png", "--", "-c.png")
    assert files_in(here / "out").keys() == {"a=b.png", "-c.png"}


def on_a_terminal(*words):
    ours, theirs = pty.openpty()
    env = environment({"TERM": "xterm"})
    with subprocess.Popen(command(*words), stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # The end of a terminal's output is EIO.
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_a_bar_and_nothing_that_a_name_controls(here):
    lay_out(here / "in", {"a.png": PNG, "b.png": PNG, "\x1b]0;x\x07\n\u202e\udcff.png": b"no"})
    shown = on_a_terminal(*FLIP, "in", "-o", "out")
    assert re.search(r"3/3 \[=+\] in", shown)
    assert "blurd: in/?]0;x????.png: the image is" in shown
    assert "\x1b" not in shown.replace("\r\x1b[K", "")
    assert "\x1b" not in blurd(*FLIP, "in", "-o", "out", status=1).stderr
    assert "not written to a terminal" in on_a_terminal(*FLIP, "in.png", "-o", "-")


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_the_examples_in_the_manual(here, page):
    sample = (client.ROOT / "server/playground/sample.jpg").read_bytes()
    spec = b'{"steps": [{"op": "resize", "width": 30}], "format": "webp"}'
    names = ["cat.jpg", "photos/trip/cat.jpg", "server/playground/sample.jpg"]
    lay_out(here, dict.fromkeys(names, sample) | {"logo.png": MASK, "job.json": spec})
    lines = re.findall(r"^(?:build/)?blurd (\w+ .*-o .*)", (client.ROOT / page).read_text(), re.M)
    assert lines
    for line in lines:
        before = files_in(here)
        run_code("sh", f"{shlex.join(client.PROGRAM)} {line}", here)
        (made,) = (content for name, content in files_in(here).items() if name not in before)
        assert not np.array_equal(Image.open(io.BytesIO(made)), Image.open("cat.jpg"))


def test_an_animation_stays_whole_under_its_own_extension():
    first, second = Image.new("L", (4, 3), 10), Image.new("L", (4, 3), 200)
    first.save("in.gif", save_all=True, append_images=[second])
    for keys, name, frames in ((), "a.gif", 2), (("frame=1",), "b.gif", 1), ((), "c.png", 1):
        blurd(*FLIP, *keys, "in.gif", "-o", name)
        with Image.open(name) as result:
            assert result.n_frames == frames
