"""The command line on folders: the names of results, and what must never be lost."""

import io
import json
import os
import signal
import subprocess

import numpy as np
import pytest
from client import PATIENCE, environment, random_image, read_png, wait_for, write_png
from commands import FLIP, FLIPPED, IMAGE, PNG, blurd, command, files_in, lay_out
from PIL import Image

OTHER = write_png(IMAGE[::-1])
OUTPUTS = "outputs=" + json.dumps([{"name": "full"}, {"name": "web", "format": "webp"}])


def saved(format):
    file = io.BytesIO()
    Image.fromarray(IMAGE).save(file, format)
    return file.getvalue()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def is_flipped(path):
    return np.array_equal(read_png(path.read_bytes()), FLIPPED)


def test_a_folder_keeps_its_shape_and_bad_files_are_named(here):
    good = {"a.png": PNG, "b c/é/d.png": PNG, "\udcff.png": PNG}
    bad = {"cut.png": PNG[:200], "empty.png": b"", "notes.txt": b"Some words."}
    lay_out(here / "in", good | bad | {".a.png": PNG, ".git/b.png": PNG})
    (here / "in/link.png").symlink_to("a.png")
    (here / "in/broken.png").symlink_to("none.png")
    (here / "in/loop").symlink_to(".")
    os.mkfifo(here / "in/pipe.png")
    done = blurd(*FLIP, "in/", "none.png", "-o", "new/out", status=1)
    assert files_in(here / "new/out").keys() == {*good, "link.png"}
    assert all(is_flipped(here / "new/out" / name) for name in good)
    *lines, summary = [line.split(": ") for line in done.stderr.splitlines()]
    warned = {line[1]: line[3].split()[6] for line in lines if line[2] == "warning"}
    assert warned == {"in/loop": "link", "in/pipe.png": "pipe,"}
    failed = {line[1] for line in lines if line[2] != "warning"}
    assert failed == {"none.png", "in/broken.png", *(f"in/{name}" for name in bad)}
    assert summary[1] == "5 of 11 files failed"


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ([], "a.png b.JPEG c d.ppm.png"),
        (["format=jpeg"], "a.png.jpg b.JPEG c.jpg d.ppm.jpg"),
        (["format=auto"], "a.png.jpg b.JPEG c.jpg d.ppm.jpg"),
        (["format=thumbhash"], "a.png.txt b.JPEG.txt c.txt d.ppm.txt"),
        (
            [OUTPUTS],
            "a.full.png b.full.JPEG c.full.png d.ppm.full.png "
            "a.png.web.webp b.JPEG.web.webp c.web.webp d.ppm.web.webp",
        ),
    ],
)
def test_names_and_resuming(here, keys, names):
    lay_out(here / "in", {"a.png": PNG, "b.JPEG": saved("JPEG"), "c": PNG, "d.ppm": saved("PPM")})
    blurd("process", *keys, "in", "-o", "out")
    made = files_in(here / "out")
    assert made.keys() == set(names.split())

    lost, *kept = names.split()
    lay_out(here / "out", dict.fromkeys(kept, b"kept"))
    (here / "out" / lost).unlink()
    done = blurd("process", *keys, "in", "-o", "out", "--skip-existing", "--log-level=info")
    assert files_in(here / "out") == dict.fromkeys(kept, b"kept") | {lost: made[lost]}
    assert done.stderr.count("done file=") == 1

    (here / "out" / lost).chmod(0o600)
    blurd("process", *keys, "in", "-o", "out")
    assert files_in(here / "out") == made
    assert (here / "out" / lost).stat().st_mode & 0o777 == 0o600


def test_resuming_makes_an_empty_result_again(here):
    lay_out(here, {"in/a.png": PNG, "out/a.png": b""})
    blurd(*FLIP, "in", "-o", "out", "--skip-existing")
    assert is_flipped(here / "out/a.png")


def test_outputs_of_one_file(here):
    lay_out(here, {"a.png": PNG})
    blurd("process", OUTPUTS, "a.png", "-o", "out/x.jpeg")
    formats = {path.name: Image.open(path).format for path in (here / "out").iterdir()}
    assert formats == {"x.full.jpeg": "JPEG", "x.web.webp": "WEBP"}


@pytest.mark.parametrize("resume", [[], ["--skip-existing"]])
@pytest.mark.parametrize(
    ("words", "loser"),
    [
        ("a/x.png b/x.png", "b/x.png"),
        ("a b", "b/x.png"),
        ("a/x.png b", "b/x.png"),
        ("a b/x.png", "b/x.png"),
        ("c format=png", "c/x"),
        ("c/x a format=png", "c/x"),
    ],
)
def test_two_inputs_never_share_a_result(here, words, loser, resume):
    lay_out(here, {"a/x.png": PNG, "b/x.png": OTHER, "c/x.png": PNG, "c/x": saved("JPEG")})
    for _ in range(2):
        done = blurd(*FLIP, *words.split(), *resume, "-o", "out", status=1)
        assert f"{loser}: its result would have the same name" in done.stderr
        assert files_in(here / "out").keys() == {"x.png"}
        assert is_flipped(here / "out/x.png")


@pytest.mark.parametrize("resume", [[], ["--skip-existing"]])
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("in/a.png -o in/a.png", 1),
        ("in/a.png -o in/../in/", 1),
        ("in/a.png -o soft.png", 1),
        ("in/a.png -o hard.png", 1),
        ("soft.png -o in/a.png", 1),
        ("- -o in/a.png", 1),
        ("in/a.png in/in/a.png -o in/in", 1),
        ("in -o in", 2),
        ("in -o same", 2),
        ("in -o .", 1),  # in/in/a.png would go to in/a.png.
        ("in -o mirror", 1),  # Its folder `in` leads back.
        ("links -o in", 1),  # a.png would go where b.png leads.
    ],
)
def test_no_input_is_replaced(here, words, status, resume):
    lay_out(here, {"in/a.png": PNG, "in/in/a.png": OTHER, "links/a.png": OTHER})
    (here / "soft.png").symlink_to("in/a.png")
    (here / "hard.png").hardlink_to(here / "in/a.png")
    (here / "same").symlink_to("in")
    (here / "mirror").mkdir()
    (here / "mirror/in").symlink_to("../in")
    (here / "links/b.png").symlink_to("../in/a.png")
    before = files_in(here)
    with (here / "in/a.png").open("rb") as stdin:
        done = blurd(*FLIP, *words.split(), *resume, stdin=stdin, status=status)
    assert "input" in done.stderr
    assert before.items() <= files_in(here).items()


def test_masks_and_watermarks_are_inputs_too(here):
    presets = {"marked": {"steps": [{"op": "overlay", "source": "logo.png"}]}}
    lay_out(here, {"a.png": PNG, "logo.png": OTHER, "presets.json": json.dumps(presets).encode()})
    for words in "overlay source=@logo.png", "process preset=marked --presets presets.json":
        done = blurd(*words.split(), "a.png", "-o", "logo.png", status=1)
        assert "would replace an input" in done.stderr
    assert (here / "logo.png").read_bytes() == OTHER


def test_results_within_the_input_folder(here):
    lay_out(here, {"in/a.png": PNG, "in/2020/a.png": OTHER})
    assert "not marked as blurd's" in blurd(*FLIP, "in", "-o", "in/2020", status=1).stderr
    assert (here / "in/2020/a.png").read_bytes() == OTHER

    blurd("process", "in", "-o", "in/out")
    blurd(*FLIP, "in", "-o", "in/out", "--skip-existing")
    assert files_in(here / "in/out").keys() == {"a.png", "2020/a.png"}
    try:
        os.setxattr(here / "in/a.png", "user.trial", b"")
    except OSError:
        pytest.skip("the rest needs a file system with extended attributes")
    blurd(*FLIP, "in", "-o", "in/out")
    assert is_flipped(here / "in/out/a.png")


def test_a_pipe_or_a_link_as_the_output_stays_what_it_is(here):
    lay_out(here, {"a.png": PNG, "target.png": b"old"})
    (here / "link.png").symlink_to("target.png")
    blurd(*FLIP, "a.png", "-o", "link.png")
    assert (here / "link.png").is_symlink()
    assert is_flipped(here / "target.png")

    os.mkfifo("pipe.png")
    with open(os.open("pipe.png", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        blurd(*FLIP, "a.png", "-o", "pipe.png")
        assert np.array_equal(read_png(pipe.read()), FLIPPED)
    assert (here / "pipe.png").is_fifo()


def test_a_write_that_fails_leaves_no_part_of_any_result(here, rng):
    """A limit on the size of files stands in for a full disk."""
    lay_out(here, {"in/large.png": random_image(rng, 900, 900), "in/small.png": PNG})
    lay_out(here, {"out/large.full.png": b"old"})
    outputs = [{"name": "hash", "format": "thumbhash"}, {"name": "full"}]
    words = ["process", f"outputs={json.dumps(outputs)}", "in", "-o", "out"]
    done = blurd(*words, before=["prlimit", "--fsize=1000000"], status=1)
    assert "in/large.png: cannot write (File too large): out/large.full.png" in done.stderr
    left = files_in(here / "out")
    assert left.keys() == {"large.full.png", "small.full.png", "small.png.hash.txt"}
    assert left["large.full.png"] == b"old"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_only_whole_files(here, rng, number):
    """Large BMPs make it spend most of its time writing. A pipe with no writer keeps it running."""
    image = random_image(rng, 1000, 1000)
    Image.fromarray(image).save("a.bmp")
    (here / "in").mkdir()
    (here / "out").mkdir()
    for i in range(40):
        (here / f"in/{i}.bmp").hardlink_to("a.bmp")
    os.mkfifo("never")
    words = ["env", "--default-signal", *command("process", "in", "never", "-o", "out")]
    with subprocess.Popen(words, env=environment()) as process:
        try:
            wait_for(lambda: os.listdir("out"), "the first file")
        finally:
            process.send_signal(number)
        assert process.wait(PATIENCE) == -number
    for path in (here / "out").iterdir():
        assert path.suffix == ".bmp"
        assert np.array_equal(Image.open(path), image)
        path.unlink()


def test_files_wait_for_a_small_budget(here, rng):
    image = random_image(rng, 700, 700)
    lay_out(here / "in", dict.fromkeys((f"{i}.png" for i in range(12)), write_png(image)))
    blurd(*FLIP, "in", "-o", "out", "--memory", "8M", "--threads", 4)
    made = files_in(here / "out")
    assert len(made) == 12
    assert all(np.array_equal(read_png(file), image[:, ::-1]) for file in set(made.values()))
    assert "over the limit" in blurd(*FLIP, "in", "-o", "out", "--memory", "1M", status=1).stderr
