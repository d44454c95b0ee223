"""Remakes docs/before-after.jpg, docs/gallery.md and docs/pictures/: make pictures.

blurd makes every result. Pillow only sets them side by side, and draws what the gallery and the
recipes send besides the sample: a matte, a depth map, a logo and a night scene.
"""

import base64
import io
import json
import math
import os
import subprocess
import sys
import tempfile
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

Step = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
SAMPLE = ROOT / "server/playground/sample.jpg"
NIGHT = DOCS / "pictures/night.png"
COLUMNS = 3
GAP = 12

# The README's picture is NASA's portrait of Eileen Collins, which is in the public domain.
PORTRAIT = Path(str(resources.files("skimage") / "data/astronaut.png"))
SHOWPIECES: list[Step] = [
    {"op": "redact", "find": "faces"},
    {"op": "blur", "sigma": 12, "find": "person", "invert": True, "isolate": True},
]

PLATE = {"x": 608, "y": 612, "width": 164, "height": 52}
SIGN = [[936, 398], [1124, 398], [1124, 490], [936, 490]]
CHROMIUM_FLAGS = [
    "--headless",
    "--window-size=1360,960",
    "--hide-scrollbars",
    "--virtual-time-budget=10000",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# Each gallery picture is this part of the sample at half size, and then one step.
DETAIL: list[Step] = [
    {"op": "crop", "x": 500, "y": 320, "width": 660, "height": 440},
    {"op": "resize", "width": 330},
]
WINDSCREEN = {"x": 20, "y": 50, "width": 152, "height": 72}
STAR = [[265, 8], [298, 112], [210, 46], [320, 46], [232, 112]]
BACKGROUND_BLUR: Step = {"op": "blur", "sigma": 10, "mask": "matte", "invert": True}
LETTERBOX: Step = {"op": "resize", "width": 220, "height": 220, "fit": "contain"}
EXTRAS: dict[str, Step] = {
    "plate": {"op": "redact", "regions": [{"box": [54, 146, 136, 172]}]},
    "cells": {"op": "redact", "style": "pixelate", "regions": [WINDSCREEN]},
    "blended": {"op": "redact", "style": "blur", "regions": [WINDSCREEN | {"feather": 4}]},
    "polygon": {"op": "fill", "color": "ffc94d", "regions": [{"points": STAR, "feather": 2}]},
    "letterbox": LETTERBOX | {"background": "blur"},
    "mask": BACKGROUND_BLUR,
    "isolate": BACKGROUND_BLUR | {"isolate": True},
    "slant": {"op": "rotate", "angle": 10},
    "straighten": {"op": "rotate", "angle": -4, "crop": True},
    "tint": {"op": "fill", "color": "ff8000", "opacity": 0.3},
}
SHADOW: list[Step] = [
    LETTERBOX | {"enlarge": False, "background": "transparent"},
    {"op": "adjust", "brightness": 0},
    {"op": "blur", "sigma": 6},
    {"op": "convolve", "kernel": [[1]], "divisor": 2, "alpha": "straight"},
    {"op": "overlay", "source": "logo", "y": -6},
]

# These are the recipes' steps, on whole pictures.
VARY: Step = {"op": "blur", "vary": True, "units": "fraction"}
DISK: Step = {"op": "blur", "type": "disk", "linear": True}
TWO_RAMPS = [{"from": [0, 0.55], "to": [0, 0]}, {"from": [0, 0.8], "to": [0, 1.2]}]
LENS: dict[str, Step] = {
    "progressive": VARY | {"sigma": 24, "regions": [{"from": [0, 0.5], "to": [0, 1]}]},
    "miniature": VARY | {"sigma": 10, "regions": TWO_RAMPS},
    "focus": DISK | {"radius": 14, "mask": "depth", "focus": 0.8, "vary": True, "isolate": True},
    "hexagons": DISK | {"radius": 28, "blades": 6, "highlights": 10},
}
HORIZON = 470

# The van, as boxes with round corners: left, top, right, bottom and radius.
VAN_PARTS = [
    (590, 372, 712, 420, 7),
    (718, 386, 792, 420, 15),
    (574, 402, 806, 440, 0),
    (514, 496, 536, 528, 9),
    (844, 496, 866, 528, 9),
    (548, 428, 832, 640, 52),
    (537, 544, 843, 696, 4),
    (526, 678, 854, 703, 11),
    (556, 660, 602, 738, 12),
    (778, 660, 824, 738, 12),
]
OVERSAMPLING = 4  # Pillow draws without smoothing.


def draw_matte() -> None:
    width, height = Image.open(SAMPLE).size
    matte = Image.new("L", (width * OVERSAMPLING, height * OVERSAMPLING))
    for part in VAN_PARTS:
        left, top, right, bottom, radius = (length * OVERSAMPLING for length in part)
        ImageDraw.Draw(matte).rounded_rectangle((left, top, right, bottom), radius, "white")
    matte.reduce(OVERSAMPLING).save(DOCS / "pictures/matte.png", optimize=True)


def draw_depth() -> None:
    """Near is light. What stands on the ground is as near as its foot."""
    matte = Image.open(DOCS / "pictures/matte.png")
    depth = Image.new("L", matte.size)
    ground = Image.linear_gradient("L").resize((matte.width, matte.height - HORIZON))
    depth.paste(ground, (0, HORIZON))
    pen = ImageDraw.Draw(depth)
    for part in (930, 392, 1130, 496), (961, 496, 969, 668), (1091, 496, 1099, 668):
        pen.rounded_rectangle(part, 4, 153)
    depth.paste(204, mask=matte)
    depth.save(DOCS / "pictures/depth.png", optimize=True)


def draw_night() -> None:
    """Strings of lamps, which the sample lacks."""
    night = Image.new("RGB", (960, 640), (10, 12, 30))
    pen = ImageDraw.Draw(night)
    colours = [(255, 225, 160), (255, 205, 205), (190, 230, 255), (205, 245, 190), (255, 170, 70)]
    for lamp in range(64):
        x, string = 15 * lamp + 8, lamp % 4
        y = 90 + 125 * string + 90 * math.sin(x / 260 + 1.9 * string)
        radius = 3 + lamp % 3
        pen.ellipse((x - radius, y - radius, x + radius, y + radius), colours[lamp % 5])
    night.save(NIGHT, optimize=True)


def draw_logo() -> None:
    logo = Image.new("LA", (640, 640), (255, 0))
    pen = ImageDraw.Draw(logo)
    pen.ellipse((0, 0, 639, 639), outline="white", width=48)
    pen.polygon([(110, 430), (270, 170), (360, 320), (420, 240), (530, 430)], "white")
    logo.reduce(OVERSAMPLING).save(DOCS / "pictures/logo.png", optimize=True)


def data_url(file: bytes) -> str:
    return f"data:;base64,{base64.b64encode(file).decode()}"


def process(url: str, steps: list[Step], source: Path = SAMPLE, **output: Any) -> bytes:
    body = json.dumps({"image": data_url(source.read_bytes()), "steps": steps, **output}).encode()
    request = urllib.request.Request(f"{url}/process", body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as reply:
        return bytes(reply.read())


def with_pictures(url: str, step: Step) -> Step:
    """A caption names a picture as a form's part would. The request carries it in the spec."""
    if step.get("mask") == "depth":
        return step | {"mask": data_url((DOCS / "pictures/depth.png").read_bytes())}
    if "mask" in step:
        return step | {"mask": data_url(process(url, DETAIL, DOCS / "pictures/matte.png"))}
    if "source" in step:
        return step | {"source": data_url((DOCS / "pictures/logo.png").read_bytes())}
    return step


def make_before_after(url: str) -> None:
    files = [PORTRAIT.read_bytes(), *(process(url, [step], PORTRAIT) for step in SHOWPIECES)]
    panels = [Image.open(io.BytesIO(file)) for file in files]
    pitch = panels[0].width + GAP
    row = Image.new("RGB", (len(panels) * pitch - GAP, panels[0].height), "white")
    for place, panel in enumerate(panels):
        row.paste(panel, (place * pitch, 0))
    row.save(DOCS / "before-after.jpg", quality=85, subsampling=0, optimize=True)


def example_steps(url: str) -> dict[str, Step]:
    """The example of each op and blur type, by its name."""
    with urllib.request.urlopen(f"{url}/openapi.json") as reply:
        schemas = json.load(reply)["components"]["schemas"].values()
    return {schema["title"]: schema["examples"][0] for schema in schemas if "examples" in schema}


def make_cell(url: str, name: str, step: Step | None) -> tuple[str, str]:
    """Writes the picture, and returns Markdown for it and for its caption."""
    path = f"pictures/{name}.webp"
    steps = [*DETAIL, with_pictures(url, step)] if step else DETAIL
    if name in LENS:
        steps = [steps[-1], {"op": "resize", "width": 480}]
    source = NIGHT if name == "hexagons" else SAMPLE
    (DOCS / path).write_bytes(process(url, steps, source, format="webp", quality=88))
    keys = dict(sorted((step or {}).items(), key=lambda item: item[0] not in {"op", "type"}))
    return f"![{name}]({path})", f"**{name}**" + (f"<br>`{json.dumps(keys)}`" if step else "")


def table_of(url: str, steps: Mapping[str, Step | None], columns: int) -> list[str]:
    cells = [make_cell(url, name, step) for name, step in steps.items()]
    lines = ["| " * columns + "|", "|---" * columns + "|"]
    for start in range(0, len(cells), columns):
        lines += [f"| {' | '.join(row)} |" for row in zip(*cells[start : start + columns])]
    return lines


def make_shadow(url: str) -> None:
    steps = [with_pictures(url, step) for step in SHADOW]
    shadow = process(url, steps, DOCS / "pictures/logo.png", format="webp", lossless=True)
    (DOCS / "pictures/shadow.webp").write_bytes(shadow)


def make_gallery(url: str) -> None:
    examples = example_steps(url)
    examples["overlay"]["source"] = "logo"
    steps: dict[str, Step | None] = {"source": None, **examples, **EXTRAS}
    lines = [
        "# Gallery",
        "",
        "Each picture shows the source after the [step](filters.md) below it. `logo` and `matte`",
        "name [a logo](pictures/logo.png) and [a matte](pictures/matte.png) sent with it.",
        "`make pictures` remakes this page.",
        "",
        *table_of(url, steps, COLUMNS),
        "",
        "## Faces and people",
        "",
        "![A portrait, with its face hidden, and with its background blurred](before-after.jpg)",
        "",
        "NASA's portrait of Eileen Collins, after [`find=faces` and `find=person`](faces.md).",
        "",
        "## Like a lens",
        "",
        "[These recipes](recipes.md#blur-like-a-lens) ran on the whole sample or, for the last, on",
        "[strings of lamps](pictures/night.png). `depth` is [a depth map](pictures/depth.png).",
        "",
        *table_of(url, LENS, 2),
        "",
        "## A drop shadow",
        "",
        "![shadow](pictures/shadow.webp)",
        "",
        "[This recipe](recipes.md#a-drop-shadow) ran on the logo.",
    ]
    (DOCS / "gallery.md").write_text("\n".join(lines) + "\n")


def make_screenshot(url: str) -> None:
    """Of the playground, opened by a link."""
    steps = [{"op": "redact", "regions": [PLATE, {"points": SIGN}]}]
    link = f"{url}/#{urllib.parse.quote(json.dumps({'steps': steps}))}"
    with tempfile.TemporaryDirectory() as folder:
        shot = Path(folder, "shot.png")
        flags = [f"--user-data-dir={folder}", f"--screenshot={shot}", *CHROMIUM_FLAGS]
        # Chromium's sandbox refuses to run as root.
        flags += ["--no-sandbox"] if os.geteuid() == 0 else []
        subprocess.run(["chromium", *flags, link], check=True, capture_output=True)
        webp = process(url, [], shot, format="webp", quality=88)
    (DOCS / "pictures/playground.webp").write_bytes(webp)


if __name__ == "__main__":
    draw_matte()
    draw_depth()
    draw_night()
    draw_logo()
    try:
        make_before_after(sys.argv[1])
        make_shadow(sys.argv[1])
        make_gallery(sys.argv[1])
        make_screenshot(sys.argv[1])
    except urllib.error.HTTPError as refusal:
        sys.exit(refusal.read().decode())
