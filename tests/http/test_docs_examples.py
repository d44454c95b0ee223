"""Runs the `sh` and `python` examples that call blurd in the README and the recipes.

Each must succeed, and each file that it writes must be a new picture. A plain Gaussian blur is held
against SciPy, and every recipe has a check of its own. A request must show why it was refused.
"""

import base64
import io
import json
import re
import shlex
import shutil
import subprocess
import zipfile

import numpy as np
import pytest
import reference
from animation_files import frames_of
from client import PATIENCE, PROGRAM, ROOT, environment, random_image, read_png, write_png
from PIL import Image, ImageCms, ImageOps, ImageSequence
from portrait import FACE, require_portrait
from scipy import ndimage
from tools import INTERPRETERS, from_the_manual, run_code, web_server

ADDRESS = "localhost:8080"
SAMPLE = "server/playground/sample.jpg"
MATTE, LOGO = "docs/pictures/matte.png", "docs/pictures/logo.png"
DEPTH, NIGHT = "docs/pictures/depth.png", "docs/pictures/night.png"
JPEGS = ["one.jpg", "trip/it's a #1 [x].JPEG"]
PHOTOS = sorted([*JPEGS, "one.bmp", "one.ppm"])
STREET = ["one.jpg", "north/two.jpg"]
TAKEN, LATITUDE = "2020:01:02 03:04:05", (48.0, 51.0, 30.0)
PAGES = ["README.md", "docs/recipes.md"]


def examples():
    for page in PAGES:
        blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.S | re.M)
        for number, (language, code) in enumerate(blocks, 1):
            # Lines that start a server or a build are not calls to one.
            calls = re.sub(r"^(make|git|cd|docker) .*\n", "", code, flags=re.M)
            is_command = "recipes" in page and re.search("^blurd ", calls, re.M)
            if language in {"sh", "python"} and (ADDRESS in calls or is_command):
                yield pytest.param(language, calls, id=f"{page}-{number}")


def requests():
    return [example for example in examples() if ADDRESS in example.values[1]]


def runnable(code, server):
    code = re.sub("^blurd ", f"{shlex.join(PROGRAM)} ", code, flags=re.M)
    return code.replace(ADDRESS, f"127.0.0.1:{server.port}")


def ink():
    """Strokes, as on a page."""
    rows, columns = np.mgrid[:200, :300]
    return (rows % 40 > 20) & (columns % 16 < 5)


def contract_pages():
    return [Image.fromarray(~page) for page in (ink(), ink().T, ink())]


def screen_frames():
    """More of the text shows in each."""
    typed = [ink() & (np.arange(300) < 30 * count) for count in range(1, 11)]
    return [np.where(text[..., None], (20, 40, 90), 240).astype(np.uint8) for text in typed]


def save_sequences(folder):
    first, *rest = contract_pages()
    first.save(folder / "contract.tif", save_all=True, append_images=rest, compression="group4")
    first, *rest = map(Image.fromarray, screen_frames())
    first.save(folder / "demo.gif", save_all=True, append_images=rest, duration=120)


@pytest.fixture
def folder(tmp_path, rng):
    """Holds the files that the examples read."""
    copies = {SAMPLE: SAMPLE, "photo.jpg": SAMPLE}
    copies |= {name.rpartition("/")[2]: name for name in (MATTE, DEPTH, NIGHT, LOGO)}
    for name, original in (copies | {f"photos/{name}": SAMPLE for name in JPEGS}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / original, tmp_path / name)
    for name in set(PHOTOS) - set(JPEGS):
        Image.open(ROOT / SAMPLE).save(tmp_path / "photos" / name)
    (tmp_path / "photos/.DS_Store").write_text("no picture")
    # The paper in the shade is darker than the ink in the light.
    light = np.linspace(110, 250, 300)[:, None] * [1, 0.95, 0.85]
    scan = light * np.where(ink(), 0.45, 1)[..., None]
    Image.fromarray(scan.astype(np.uint8)).save(tmp_path / "scan.jpg", quality=92)
    (tmp_path / "photos/broken.jpg").write_bytes((ROOT / SAMPLE).read_bytes()[:9000])
    psf = rng.integers(0, 65536, (7, 9), np.uint16)
    (tmp_path / "frame.png").write_bytes(write_png(random_image(rng, 80, 90, 1, np.uint16)))
    (tmp_path / "psf.png").write_bytes(write_png(psf))
    (tmp_path / "psf.json").write_text(json.dumps((psf / 1000).tolist()))
    save_sequences(tmp_path)
    return tmp_path


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), float)


def check_redaction(path, _printed):
    result, source = pixels(path), pixels(ROOT / SAMPLE)
    assert result[612:663, 608:773].max() == result[408:429, 943:1056].max() == 0
    near = np.zeros(source.shape[:2], bool)
    near[612:663, 608:773] = near[406:431, 942:1057] = True
    assert np.abs(result - source)[~near].max() <= 4  # JPEG decoders may differ so much.


def check_contract(path, _printed):
    pages = ImageSequence.Iterator(Image.open(path))
    for number, (page, source) in enumerate(zip(pages, contract_pages(), strict=True)):
        expected = np.array(source)
        expected[: source.height // 10] = False
        if number == 2:
            expected[160:180, 150:270] = False
        assert page.info["compression"] == "group4"
        assert np.array_equal(page, expected)


def check_recording(path, _printed):
    expected = np.array(screen_frames())
    expected[3:8, 60:80, 40:200] = 0
    assert np.array_equal(frames_of(path.read_bytes()), expected)
    assert Image.open(path).info["duration"] == 120


def gaussian(image, sigma):
    return ndimage.gaussian_filter(image, (sigma, sigma, 0), mode="nearest")


def check_portrait(path, _printed):
    source, cover = pixels(ROOT / SAMPLE), 1 - pixels(ROOT / MATTE) / 255
    background = gaussian(source * cover, 14) / gaussian(cover, 14).clip(1e-9)
    assert np.abs(pixels(path) - (source + cover * (background - source))).max() <= 4


def check_rows(path, sigmas):
    """Each of these rows has the Gaussian of its own sigma."""
    result, source = pixels(path), pixels(ROOT / SAMPLE)
    for row, sigma in sigmas.items():
        assert np.abs(result[row] - gaussian(source, sigma)[row]).max() <= 4


def check_lens(path, _printed):
    result, source = pixels(path), pixels(ROOT / SAMPLE)
    assert np.abs(result - source)[pixels(ROOT / MATTE) == 255].max() <= 4
    part, step = np.s_[330:400, 560:820], {"op": "blur", "type": "disk", "radius": 14}
    step |= {"mask": np.uint8(pixels(ROOT / DEPTH)[part]), "focus": 0.8, "linear": True}
    expected = reference.apply(np.uint8(source[part]), step | {"isolate": True, "vary": True})
    assert np.abs(result[part] - expected)[14:-14, 14:-14].max() <= 4


def check_bokeh(path, _printed):
    lamps, step = np.s_[:200, :100], {"op": "blur", "type": "disk", "radius": 28, "blades": 6}
    source = np.uint8(pixels(ROOT / NIGHT)[lamps])
    expected = reference.apply(source, step | {"highlights": 10, "linear": True})
    assert np.abs(pixels(path)[lamps] - expected)[:-28, :-28].max() <= 2


def check_letterbox(path, _printed):
    sample = Image.open(ROOT / SAMPLE)
    expected = gaussian(np.asarray(ImageOps.fit(sample, (1080, 1920), Image.LANCZOS), float), 64)
    expected[600:1320] = sample.resize((1080, 720), Image.LANCZOS)
    assert np.abs(pixels(path) - expected).mean() < 2


def check_watermark(path, _printed):
    expected = pixels(ROOT / SAMPLE)
    alpha = np.asarray(Image.open(ROOT / LOGO).getchannel("A").resize((120, 120), Image.LANCZOS))
    corner = expected[-144:-24, -144:-24]
    corner += (255 - corner) * 0.6 * alpha[..., None] / 255
    errors = np.abs(pixels(path) - expected)
    assert errors[-144:-24, -144:-24].mean() < 1
    assert errors[:-144].max() <= 4


def check_shadow(path, _printed):
    alpha = np.pad(np.asarray(Image.open(ROOT / LOGO).getchannel("A")) / 255, 30)
    shadow, logo = ndimage.gaussian_filter(alpha, 6) / 2, np.roll(alpha, -6, 0)
    grey, got_alpha = np.moveaxis(np.asarray(Image.open(path), float), 2, 0)
    assert np.abs(got_alpha - 255 * (logo + (1 - logo) * shadow)).max() <= 2
    assert np.abs(grey * got_alpha / 255 - 255 * logo).max() <= 2


def check_frosted_glass(path, _printed):
    result, source = pixels(path), pixels(ROOT / SAMPLE)
    bright = (1.3 * gaussian(source, 20)).clip(0, 255)
    grey = (bright @ [0.213, 0.715, 0.072])[..., None]
    glass = (grey + 1.5 * (bright - grey)).clip(0, 255)
    assert np.abs(result - glass)[536:744, 120:1080].max() <= 4
    for untouched in np.s_[:535], np.s_[745:], np.s_[535:541, 95:101]:  # The last is a corner.
        assert np.abs(result - source)[untouched].max() <= 4


def check_upload(path, _printed):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    sample = Image.open(ROOT / SAMPLE)
    # A ThumbHash starts with the mean level, in six bits.
    mean = (base64.b64decode(files.pop("hash.txt"))[0] & 63) * 255 / 63
    assert mean == pytest.approx(np.mean(sample), abs=3)
    sizes = {"large": (800, 533), "medium": (400, 267), "square": (200, 200), "preview": (400, 267)}
    assert list(files) == [f"{name}.jpg" for name in sizes]
    for name, size in sizes.items():
        expected = np.asarray(ImageOps.fit(sample, size, Image.LANCZOS), float)
        expected = gaussian(expected, 8 * (name == "preview"))
        assert np.abs(pixels(io.BytesIO(files[f"{name}.jpg"])) - expected).mean() < 5, name


def check_readme_zip(path, _printed):
    with zipfile.ZipFile(path) as archive:
        full, small = (pixels(archive.open(name)) for name in ("full.png", "small.png"))
    expected = pixels(ROOT / SAMPLE)
    expected[608:672, 608:784] = 0
    assert np.abs(full - expected).max() <= 4
    shrunk = Image.fromarray(full.astype(np.uint8)).resize((300, 200), Image.LANCZOS)
    assert np.abs(small - np.asarray(shrunk)).mean() < 0.5


def check_scan(path, _printed):
    assert np.array_equal(pixels(path)[..., 0], np.where(ink(), 0, 255))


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
    expected = gaussian(pixels(ROOT / SAMPLE), sigma)
    # JPEG and WebP lose a little.
    assert np.abs(pixels(path) - expected).mean() < (0.5 if path.suffix == ".png" else 2)


def check_folder(path, printed):
    name, reason = re.fullmatch(rb"failed: (\S+) (.*)\n", printed).groups()
    assert (name, json.loads(reason)["code"]) == (b"photos/broken.jpg", "corrupt_image")
    assert files_in(path) == {path / f"{photo}.webp" for photo in PHOTOS}
    for file in files_in(path):
        check_gaussian(file, 4)


def check_convolution(path, _printed):
    frame, psf, result = (
        read_png(path.with_name(name).read_bytes())[..., 0].astype(float)
        for name in ("frame.png", "psf.png", path.name)
    )
    assert np.abs(result - ndimage.convolve(frame, psf / psf.sum(), mode="reflect")).max() <= 4


def detail(path, box):
    left, top, right, bottom = box
    return np.abs(np.diff(pixels(path)[top:bottom, left:right], axis=1)).mean()


def check_faces(path, _printed):
    with zipfile.ZipFile(path) as archive:
        safe, record = archive.read("safe.jpg"), json.loads(archive.read("record.json"))
    assert detail(io.BytesIO(safe), FACE) < detail(path.with_name("people.jpg"), FACE) / 4
    assert record["regions"][0]["confidence"] > 0.7


def check_behind(path, _printed):
    source, face, flag = path.with_name("people.jpg"), (200, 90, 250, 150), (10, 10, 80, 120)
    assert detail(path, face) == pytest.approx(detail(source, face), 0.02)
    assert detail(path, flag) < detail(source, flag) * 0.6


def check_street(path, _printed):
    for name in STREET:
        source, result = path.with_name("street") / name, path / name
        assert detail(result, FACE) < detail(source, FACE) / 4
        changed = (pixels(result) != pixels(source)).any(axis=2)
        assert changed.mean() < 0.25
        assert not changed[FACE[3] + 100 :].any()
        kept = Image.open(result).getexif()
        assert (kept[306], kept.get_ifd(34853)[2]) == (TAKEN, LATITUDE)
        assert 271 not in kept


# By the name of what an example writes.
CHECKS = {
    "faces.zip": check_faces,
    "behind.png": check_behind,
    "redacted.png": check_redaction,
    "public": check_street,
    "released.tif": check_contract,
    "recording.gif": check_recording,
    "portrait.png": check_portrait,
    "caption.png": lambda path, _: check_rows(path, {399: 0, 450: 3.03, 700: 18.03}),
    "miniature.png": lambda path, _: check_rows(path, {230: 4.76, 500: 0, 740: 3.14}),
    "lens.png": check_lens,
    "bokeh.png": check_bokeh,
    "letterbox.jpg": check_letterbox,
    "marked.png": check_watermark,
    "shadow.png": check_shadow,
    "frosted.png": check_frosted_glass,
    "upload.zip": check_upload,
    "redacted.zip": check_readme_zip,
    "clean.png": check_scan,
    "placeholder.webp": check_placeholder,
    "backdrop.jpg": check_backdrop,
    "soft": check_folder,
    "observed.png": check_convolution,
}


def add_portrait(folder, code):
    """Only where it is needed, since a test is skipped without it."""
    if "people.jpg" in code:
        require_portrait().save(folder / "people.jpg", quality=95)
    if "street/" in code:
        tags = Image.Exif()
        tags.update({271: "Maker", 306: TAKEN, 34853: {1: "N", 2: LATITUDE}})
        (folder / "street/north").mkdir(parents=True)
        for name in STREET:
            require_portrait().save(folder / "street" / name, exif=tags)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("language", "code"), list(examples()))
def test_an_example_works(server, folder, language, code, request):
    add_portrait(folder, code)
    given = files_in(folder)
    if "xargs" in code:
        code = f"{code.rstrip()} && exit 1 || test $? = 123"  # The folder has a broken file.
    printed = run_code(language, runnable(code, server), folder)
    written = files_in(folder) - given
    assert written or printed
    source = pixels(ROOT / SAMPLE)
    archives = {path for path in written if path.suffix == ".zip"}
    for path in written - archives:
        assert not np.array_equal(pixels(path), source), f"{path.name} is just the sample"
    for sigma, name in re.findall(r"/blur\?sigma=([\d.]+)'? +(?:\\\n *)?> (\S+)", code):
        check_gaussian(folder / name, float(sigma))
    if archives or "recipes" in request.node.name:
        assert written
        for name in {path.relative_to(folder).parts[0] for path in written}:
            CHECKS[name](folder / name, printed)


@pytest.mark.parametrize(("language", "code"), requests())
def test_a_refused_example_shows_the_reason(start_server, folder, language, code, request):
    add_portrait(folder, code)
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
        assert done.returncode != 0


def example_with(text):
    (code,) = (example.values[1] for example in examples() if text in example.values[1])
    return code


def test_the_placeholder_recipe_leaves_out_a_large_profile(server, folder):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes().ljust(9000, b"\0")
    profile = len(profile).to_bytes(4, "big") + profile[4:]
    Image.open(ROOT / SAMPLE).save(folder / "photo.jpg", quality=95, icc_profile=profile)
    code = runnable(example_with("placeholder.webp"), server)
    check_placeholder(folder / "placeholder.webp", run_code("sh", code, folder))


def test_the_folder_recipe_keeps_only_the_reply_to_its_last_try(folder):
    code = example_with("--retry")
    for path in files_in(folder / "photos") - {folder / "photos/one.jpg"}:
        path.unlink()
    replies = iter([(503, {}, b"busy, with a long explanation"), (200, {}, b"picture")])
    with web_server(lambda *_: next(replies)) as url:
        run_code("sh", code.replace(ADDRESS, url), folder)
    assert (folder / "soft/one.jpg.webp").read_bytes() == b"picture"


def test_the_measured_kernel_may_be_json(server, folder):
    run_code("sh", runnable(example_with("psf.png").replace("psf.png", "psf.json"), server), folder)
    check_convolution(folder / "observed.png", b"")


@pytest.mark.parametrize("page", ["filters.md", "images.md"])
def test_the_reference_pages_examples_run(server, folder, page):
    shutil.copy(folder / "demo.gif", folder / "cat.gif")
    for code in from_the_manual(page, "sh"):
        run_code("sh", runnable(code, server), folder)
        result = folder / re.search(r"-o (\S+)", code)[1]
        assert Image.open(result).format == Image.registered_extensions()[result.suffix]


def test_the_gallery_shows_every_filters_example(server):
    gallery = (ROOT / "docs/gallery.md").read_text()
    shown = {name: json.loads(step) for name, step in re.findall(r"(\w+)\*\*<br>`(.*?)`", gallery)}
    for schema in server.get("/openapi.json").json()["components"]["schemas"].values():
        if "examples" in schema:
            example = schema["examples"][0]
            example |= {"source": "logo"} if "source" in example else {}
            assert shown.get(schema["title"]) == example, "run make pictures"
            assert (ROOT / f"docs/pictures/{schema['title']}.webp").exists()


def test_the_commands_that_find_work(server, tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("photos/her.jpg", "me.jpg", "team.jpg"):
        require_portrait().save(tmp_path / name, quality=95)
    run_code("sh", runnable(from_the_manual("faces.md", "sh")[0], server), tmp_path)
    sharp = detail(tmp_path / "me.jpg", FACE)
    assert detail(tmp_path / "safe/her.jpg", FACE) < sharp / 4
    assert detail(tmp_path / "portrait.jpg", FACE) > sharp * 0.8
    assert Image.open(tmp_path / "tile.jpg").size == (400, 400)
