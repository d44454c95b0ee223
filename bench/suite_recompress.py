"""Hiding a box in a JPEG with `recompress=changed`, beside an ordinary request."""

import io
import json
import struct
from contextlib import nullcontext
from urllib.parse import urlencode

import numpy as np
from PIL import Image
from results import Table
from service import cores, on_cores, running
from suite import Setup
from suite_one_core import TURNS
from suite_outputs import blurd_ms, twelve_megapixels
from tasks import Picture, decode
from traffic import fetch

BOX = (0.4, 0.3, 0.55, 0.5)
# Pixels about a region that may change: an MCU, and the chroma that a viewer spreads from it.
MARGIN = 17


def path_of(recompress: str, invert: bool) -> str:
    spec = {"regions": [{"box": BOX}], "units": "fraction", "invert": invert, "format": "jpeg"}
    return "/redact?" + urlencode({"spec": json.dumps({**spec, "recompress": recompress})})


def turned(picture: Picture) -> Picture:
    """With a first EXIF segment that says to turn it, as a phone that is held upright does."""
    exif = Image.Exif()
    exif[274] = 6
    payload = exif.tobytes()
    segment = struct.pack(">2sH", b"\xff\xe1", 2 + len(payload)) + payload
    return Picture(picture.name, picture.file[:2] + segment + picture.file[2:])


def require_only_the_box_differs(picture: Picture, file: bytes, invert: bool) -> None:
    got = decode(file)
    if Image.open(io.BytesIO(file)).size != Image.open(io.BytesIO(picture.file)).size:
        raise SystemExit("the result is not stored as its source is")
    height, width = got.shape[:2]
    left, top, right, bottom = (round(f * side) for f, side in zip(BOX, (width, height) * 2))
    inside, outside = np.zeros((height, width), bool), np.ones((height, width), bool)
    inside[top + MARGIN : bottom - MARGIN, left + MARGIN : right - MARGIN] = True
    outside[top - MARGIN : bottom + MARGIN, left - MARGIN : right + MARGIN] = False
    hidden, kept = (outside, inside) if invert else (inside, outside)
    if got[hidden].max() > 4 or not np.array_equal(got[kept], picture.pixels[kept]):
        raise SystemExit("blurd's result is wrong")


def recompress(setup: Setup) -> list[Table]:
    large = twelve_megapixels(setup)
    cases = [
        ("12 MP", large, False),
        ("12 MP, turned by EXIF", turned(large), False),
        ("12 MP, progressive", large.as_progressive(), False),
        ("12 MP, turned, all but the box", turned(large), True),
        (setup.runner_up.name, setup.runner_up, False),
    ]
    table = Table(
        "recompress",
        "Hiding a box in a JPEG",
        f"{setup.hardware}; {large.name}.",
        ["JPEG", "Back end", "`all`, ms", "`changed`, ms", "Times as long"],
    )
    for backend in reversed(setup.backends):
        one_core = backend == "cpu"
        flags = ["--backend", backend, *["--threads", "1"] * one_core]
        with (
            on_cores(cores()[-1:]) if one_core else nullcontext(),
            running(setup.program, flags) as blurd,
        ):
            for name, picture, invert in cases:
                paths = [path_of(way, invert) for way in ("all", "changed")]
                result = fetch(blurd.port, paths[1], picture.file)[0]
                require_only_the_box_differs(picture, result, invert)
                turns = [
                    [blurd_ms(blurd.port, path, picture, setup.seconds / TURNS) for path in paths]
                    for _ in range(TURNS)
                ]
                usual, kept = (min(times) for times in zip(*turns))
                where = "One core" if one_core else "GPU"
                table.rows.append(
                    [name, where, f"{usual:.1f}", f"{kept:.1f}", f"{kept / usual:.2f}"]
                )
    return [table]
