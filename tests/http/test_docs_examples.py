"""Runs the `sh` and `python` examples that call blurd in the README and the recipes.

Each must succeed, and each file that it writes must be a new picture. A plain Gaussian blur is held
against SciPy, and every recipe has a check of its own. Each must also show why it was refused.
"""

import base64
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from client import PATIENCE, ROOT, environment, random_image, read_png, write_png
from PIL import Image
from scipy import ndimage
from tools import INTERPRETERS, run_code, web_server

ADDRESS = "localhost:8080"
SAMPLE = "server/playground/sample.jpg"
PHOTOS = ["one.jpg", "trip/it's a #1 [x].JPEG"]
PAGES = ["README.md", "docs/recipes.md"]


def examples():
    for page in PAGES:
        blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
        for number, (language, code) in enumerate(blocks, 1):
            # Lines that start a server or a build are not calls to one.
            calls = re.sub(r"^(make|git|cd|docker) .*\n", "", code, flags=re.M)
            if language in {"sh", "python"} and ADDRESS in calls:
                yield pytest.param(language, calls, id=f"{page}-{number}")


@pytest.fixture
def folder(tmp_path, rng):
    """Holds the files that the examples read."""
    for name in SAMPLE, *(f"photos/{photo}" for photo in PHOTOS):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / SAMPLE, tmp_path / name)
    (tmp_path / "photos/broken.jpg").write_bytes((ROOT / SAMPLE).read_bytes()[:9000])
    psf = rng.integers(0, 65536, (7, 9), np.uint16)
    (tmp_path / "frame.png").write_bytes(write_png(random_image(rng, 80, 90, 1, np.uint16)))
    (tmp_path / "psf.png").write_bytes(write_png(psf))
    np.savetxt(tmp_path / "psf.csv", psf / 1000, delimiter=",")
    return tmp_path


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), float)


def check_redaction(path, _printed):
    result, source = pixels(path), pixels(ROOT / SAMPLE)
    boxes = np.zeros(source.shape[:2], bool)
    boxes[612:663, 608:773] = boxes[392:497, 930:1130] = True
    assert np.abs(result - source)[~boxes].max() <= 4  # JPEG decoders may differ so much.
    block = np.s_[400:440, 960:1000]
    assert np.abs(result[block] - source[block].mean((0, 1))).max() <= 1
    assert np.ptp(result[612:640, 640:680], axis=(0, 1)).max() == 0


def check_placeholder(path, printed):
    assert path.stat().st_size < 500
    assert base64.b64encode(path.read_bytes()) in printed
    small = np.asarray(Image.open(ROOT / SAMPLE).resize((48, 32), Image.LANCZOS), float)
    assert np.abs(pixels(path) - ndimage.gaussian_filter(small, (1.5, 1.5, 0))).mean() < 5


def check_backdrop(path, _printed):
    result = pixels(path)
    assert result.shape == (1920, 1080, 3)
    assert np.abs(np.diff(result, axis=1)).max() < 12


def check_gaussian(path, sigma):
    expected = ndimage.gaussian_filter(pixels(ROOT / SAMPLE), (sigma, sigma, 0), mode="nearest")
    # JPEG and WebP lose a little.
    assert np.abs(pixels(path) - expected).mean() < (0.5 if path.suffix == ".png" else 2)


def check_folder(path, printed):
    name, reason = re.fullmatch(rb"failed: (\S+) (.*)\n", printed).groups()
    assert (name, json.loads(reason)["code"]) == (b"photos/broken.jpg", "corrupt_image")
    assert sorted(str(file.relative_to(path)) for file in files_in(path)) == PHOTOS
    for photo in PHOTOS:
        check_gaussian(path / photo, 4)


def check_convolution(path, _printed):
    frame, psf, result = (
        read_png(path.with_name(name).read_bytes())[..., 0].astype(float)
        for name in ("frame.png", "psf.png", path.name)
    )
    assert np.abs(result - ndimage.convolve(frame, psf / psf.sum(), mode="reflect")).max() <= 4


# By the name of what an example writes.
CHECKS = {
    "redacted.png": check_redaction,
    "placeholder.webp": check_placeholder,
    "backdrop.jpg": check_backdrop,
    "soft": check_folder,
    "observed.png": check_convolution,
    "modelled.png": check_convolution,
}


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("language", "code"), list(examples()))
def test_an_example_works(server, folder, language, code, request):
    given = files_in(folder)
    printed = run_code(language, code.replace(ADDRESS, f"127.0.0.1:{server.port}"), folder)
    written = files_in(folder) - given
    assert written or printed
    source = pixels(ROOT / SAMPLE)
    for path in written:
        assert not np.array_equal(pixels(path), source), f"{path.name} is just the sample"
    for sigma, name in re.findall(r"/blur\?sigma=([\d.]+)'? +(?:\\\n *)?> (\S+)", code):
        check_gaussian(folder / name, float(sigma))
    if "recipes" in request.node.name:
        (name,) = {path.relative_to(folder).parts[0] for path in written}
        CHECKS[name](folder / name, printed)


@pytest.mark.parametrize(("language", "code"), list(examples()))
def test_a_refused_example_shows_the_reason(start_server, folder, language, code, request):
    given, locked = files_in(folder), start_server("--api-keys", "secret")
    code = code.replace(ADDRESS, f"127.0.0.1:{locked.port}")
    # Without -e, as in a terminal.
    command = ["sh", "-c"] if language == "sh" else INTERPRETERS[language]
    done = subprocess.run(
        [*command, code],
        cwd=folder,
        env=environment({"no_proxy": "*"}),
        capture_output=True,
        timeout=PATIENCE,
        check=False,
    )
    assert b'"code":"unauthorized"' in done.stdout + done.stderr
    assert b"base64" not in done.stdout
    if "recipes" in request.node.name:
        assert files_in(folder) == given


def test_the_folder_recipe_keeps_only_the_reply_to_its_last_try(folder):
    (code,) = (example.values[1] for example in examples() if "--retry" in example.values[1])
    shutil.rmtree(folder / "photos/trip")
    (folder / "photos/broken.jpg").unlink()
    replies = iter([(503, {}, b"busy, with a long explanation"), (200, {}, b"picture")])
    with web_server(lambda *_: next(replies)) as url:
        run_code("sh", code.replace(ADDRESS, url), folder)
    assert (folder / "soft/one.jpg").read_bytes() == b"picture"


def test_the_gallery_shows_every_filters_example(server):
    gallery = (ROOT / "docs/gallery.md").read_text()
    shown = {name: json.loads(step) for name, step in re.findall(r"(\w+)\*\*<br>`(.*?)`", gallery)}
    for schema in server.get("/openapi.json").json()["components"]["schemas"].values():
        if "examples" in schema:
            example = schema["examples"][0]
            example |= {"source": "logo"} if "source" in example else {}
            assert shown.get(schema["title"]) == example, "run make pictures"
            assert (ROOT / f"docs/pictures/{schema['title']}.webp").exists()
