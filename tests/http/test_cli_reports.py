"""What the command line tells of its results and failures."""

import json
import re

import numpy as np
import pytest
from client import ROOT, write_png
from commands import PNG, blurd, lay_out
from PIL import Image
from portrait import require_portrait

FIND = ("redact", "find=faces", "confidence=0.6")
SAMPLE = Image.open(ROOT / "server/playground/sample.jpg")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def with_faces(count):
    page = np.full((160, 300, 3), 128, np.uint8)
    for x in range(0, 160 * count, 160):
        page[:128, x : x + 128] = require_portrait(128)
    return page


@pytest.mark.parametrize(
    ("counts", "total"),
    [
        ([0], None),
        ([1], "found 1 face"),
        ([2], "found 2 faces"),
        ([1, 2], "found 3 faces in 2 files"),
        ([1, 0, 0], "found 1 face in 1 file, and none in 2"),
        ([2, 0, 1], "found 3 faces in 2 files, and none in 1"),
        ([0, 0], "found no face in any of 2 files"),
    ],
)
def test_faces_are_counted_and_files_without_any_are_named(here, counts, total):
    files = {f"in/{index}.png": count for index, count in enumerate(counts)}
    lay_out(here, {name: with_faces(count) for name, count in files.items()})
    lines = blurd(*FIND, "in", "-o", "out").stderr.splitlines()
    if total:
        assert lines.pop() == f"blurd: {total}"
    without = [name for name, count in files.items() if count == 0]
    assert sorted(lines) == [f"blurd: {name}: warning: no face was found" for name in without]

    listed = blurd(*FIND, "in", "-o", "out", "--log-level=info").stderr
    assert {n: int(c) for n, c in re.findall(r"file=(\S+) \S+ faces=(\d+)", listed)} == files
    assert not total or listed.endswith(f"{total}\n")


def test_a_quiet_run_still_names_files_without_faces(here):
    lay_out(here, {"in/a.png": with_faces(1), "in/b.png": with_faces(0)})
    done = blurd(*FIND, "in", "-o", "out", "--log-level=error")
    assert done.stderr == "blurd: in/b.png: warning: no face was found\n"


def test_the_quality_that_max_bytes_led_to(here, server):
    picture = write_png(np.asarray(SAMPLE.resize((384, 256))))
    lay_out(here, {"in.png": picture})
    whole = len(server.post_raw("/process", picture, format="jpeg").body)
    limits = {"tight": whole // 2, "roomy": whole * 3 // 4}
    tight, roomy = (
        server.post_raw("/process", picture, format="jpeg", max_bytes=n).headers["Blurd-Quality"]
        for n in limits.values()
    )
    one = ("process", f"max_bytes={limits['tight']}", "in.png", "-o", "out.jpg")
    assert blurd(*one).stderr == f"blurd: max_bytes led to quality {tight}\n"
    assert f" quality={tight}\n" in blurd(*one, "--log-level=info").stderr
    assert blurd("process", "in.png", "-o", "out.jpg").stderr == ""

    outputs = [{"name": "free"}] + [{"name": name, "max_bytes": n} for name, n in limits.items()]
    keys = f"outputs={json.dumps(outputs)}", "format=jpeg"
    told = blurd("process", *keys, "in.png", "-o", "out/", "--log-level=info").stderr
    assert re.findall(r"(\w+)\.quality=(\d+)", told) == [("tight", tight), ("roomy", roomy)]
    assert told.endswith(f"max_bytes led to qualities from {tight} to {roomy}\n")


@pytest.mark.parametrize(
    ("line", "status", "says"),
    [
        ("blur sigma=1 notes.txt", 1, "no known format"),
        ("blur sigma=1 cut.png", 1, "cut short"),
        ("resize width=9000 height=9000 fit=stretch in.png --memory 64M", 1, "the setting memory"),
        ("blur sigma=1 mask=in.png in.png", 2, "is no picture"),
        ("blur sigma=1 logo=@in.png in.png", 2, "no key uses"),
        ("blur sigma=1 mask=@in.png mask=@in.png in.png", 2, "given twice"),
        ("redact find=person in.png", 2, "faces, or regions"),
    ],
)
def test_an_error_does_not_speak_of_http(here, line, status, says):
    lay_out(here, {"in.png": PNG, "cut.png": PNG[:200], "notes.txt": b"Some notes."})
    told = blurd(*line.split(), "-o", "out.png", status=status).stderr
    assert says in told
    assert not re.search(r"(?i)server|request|\bsend\b|upload|the part|/info", told)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (b"// Softens.\n[[1, 2, 1]]", "blurd: the kernel file is neither an image"),
        (b"1 2 1\n2 4 2\n1 2 1\n", "nor JSON"),
        (b"[[1, 2, 1],]", "blurd: kernel: invalid JSON at line 1"),
    ],
)
def test_a_mistake_in_a_kernel_file_is_named(here, text, says):
    lay_out(here, {"in.png": PNG, "weights": text})
    assert says in blurd("convolve", "kernel=@weights", "in.png", "-o", "out.png", status=2).stderr
