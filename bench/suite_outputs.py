"""Several results from one upload: beside one thumbnail's request, and beside sharp."""

import base64
import email
import json
import subprocess
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

import cv2
import numpy as np
from PIL import Image
from results import Table
from service import cores, on_cores, running
from sharp_peer import sharp_version
from suite import Setup
from suite_one_core import TURNS
from tasks import QUALITY, Picture, decode, draw_picture
from traffic import Connection, fetch

SHARED_WIDTH = 800
# Each JPEG's width and sigma, by its name.
JPEGS = {"large": (800, 0), "medium": (400, 0), "small": (200, 0), "preview": (400, 8)}
LONE_THUMBNAIL = "medium"
SHARP_WAYS = {"shared": "One decode, to raw pixels", "apart": "A decode for each result"}

# The mean error allowed, in levels, most of which is JPEG's own loss in a small picture.
TOLERANCE = 8


def steps_of(name: str) -> list[dict[str, Any]]:
    width, sigma = JPEGS[name]
    return [{"op": "resize", "width": width}] + [{"op": "blur", "sigma": sigma}] * (sigma > 0)


def path_of(**spec: Any) -> str:
    return "/process?" + urlencode({"spec": json.dumps({"format": "jpeg", **spec})})


ONE_PATH = path_of(steps=steps_of(LONE_THUMBNAIL), quality=QUALITY)
ALL_SPEC: dict[str, Any] = {
    "steps": [{"op": "resize", "width": SHARED_WIDTH}],
    "outputs": [{"name": name, "steps": steps_of(name)} for name in JPEGS]
    + [{"name": "hash", "format": "thumbhash"}],
    "quality": QUALITY,
}
ALL_PATH = path_of(**ALL_SPEC)
BLURD_WAYS = {"Exact": ALL_PATH, "`shrink_on_load`": path_of(**ALL_SPEC, shrink_on_load=True)}


def twelve_megapixels(setup: Setup) -> Picture:
    given = [p for p in setup.pictures if p.format == "JPEG" and 11e6 < p.area < 13e6]
    return given[0] if given else draw_picture("drawn 12 MP", 4000, 3000)


def require_jpeg(picture: Picture, name: str, file: bytes, who: str) -> None:
    width, sigma = JPEGS[name]
    got = decode(file)
    height = picture.pixels.shape[0] * width / picture.pixels.shape[1]
    if got.shape[1] != width or abs(got.shape[0] - height) > 1:
        raise SystemExit(f"{who}'s {name} is {got.shape[1]}x{got.shape[0]}")
    expected = np.asarray(Image.fromarray(picture.pixels).resize(got.shape[1::-1], Image.LANCZOS))
    if sigma:
        expected = cv2.GaussianBlur(expected, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)
    error = cv2.absdiff(got, expected).mean()
    if error > TOLERANCE:
        raise SystemExit(f"{who}'s {name} is wrong by {error:.1f} levels")


def require_all(port: int, path: str, picture: Picture, backend: str) -> None:
    body, head = fetch(port, path, picture.file)
    form = email.message_from_bytes(head.partition("\r\n")[2].encode() + b"\r\n\r\n" + body)
    if form["Blurd-Backend"] != backend:
        raise SystemExit(f"the results were not made on the {backend}")
    parts: Any = form.get_payload()
    *jpegs, thumbhash = (part.get_payload(decode=True) for part in parts)
    for name, file in zip(JPEGS, jpegs, strict=True):
        require_jpeg(picture, name, file, "blurd")
    # A ThumbHash starts with the picture's mean level, in six bits.
    if abs((base64.b64decode(thumbhash)[0] & 63) * 255 / 63 - picture.pixels.mean()) > TOLERANCE:
        raise SystemExit("blurd's hash is wrong")


def blurd_ms(port: int, path: str, picture: Picture, seconds: float) -> float:
    with closing(Connection(port, path, picture.file)) as connection:
        return 1e3 * median(connection.times(seconds))


def sharp_ms(way: str, picture: Picture, seconds: float) -> float:
    order = {
        "file": base64.b64encode(picture.file).decode(),
        "way": way,
        "sharedWidth": SHARED_WIDTH,
        "jpegs": list(JPEGS.values()),
        "quality": QUALITY,
        "seconds": seconds,
    }
    command = ["node", str(Path(__file__).with_name("sharp_outputs.js"))]
    answer = json.loads(subprocess.check_output(command, input=json.dumps(order).encode()))
    for name, file in zip(JPEGS, answer["files"], strict=True):
        require_jpeg(picture, name, base64.b64decode(file), "sharp")
    return 1e3 * float(median(answer["times"]))


def beside_one_thumbnail(setup: Setup, picture: Picture) -> Table:
    table = Table(
        "outputs",
        "Five results, beside one thumbnail",
        f"{setup.hardware}; {picture.name}.",
        ["Back end", "One thumbnail, ms", "Five results, ms", "Times as long"],
    )
    for backend in reversed(setup.backends):
        with running(setup.program, ["--backend", backend]) as blurd:
            require_all(blurd.port, ALL_PATH, picture, backend)
            lone = fetch(blurd.port, ONE_PATH, picture.file)[0]
            require_jpeg(picture, LONE_THUMBNAIL, lone, "blurd")
            seconds = setup.seconds / TURNS
            turns = [
                [blurd_ms(blurd.port, path, picture, seconds) for path in (ONE_PATH, ALL_PATH)]
                for _ in range(TURNS)
            ]
        one, five = (min(times) for times in zip(*turns))
        table.rows.append([backend.upper(), f"{one:.1f}", f"{five:.1f}", f"{five / one:.2f}"])
    return table


def beside_sharp(setup: Setup, picture: Picture, version: str) -> Table:
    table = Table(
        "outputs_sharp",
        "Five results on one CPU core, beside sharp",
        f"{setup.processor}; {picture.name}; sharp {version}.",
        ["blurd's way", "sharp's way", "blurd, ms", "sharp, ms", "Ratio"],
    )
    flags, seconds = ["--backend", "cpu", "--threads", "1"], setup.seconds / TURNS
    with on_cores(cores()[-1:]), running(setup.program, flags) as blurd:
        for path in BLURD_WAYS.values():
            require_all(blurd.port, path, picture, "cpu")
        turns = [
            [blurd_ms(blurd.port, path, picture, seconds) for path in BLURD_WAYS.values()]
            + [sharp_ms(way, picture, seconds) for way in SHARP_WAYS]
            for _ in range(TURNS)
        ]
    best = dict(zip([*BLURD_WAYS, *SHARP_WAYS.values()], (min(times) for times in zip(*turns))))
    for our_way, their_way in product(BLURD_WAYS, SHARP_WAYS.values()):
        ours, theirs = best[our_way], best[their_way]
        table.rows.append(
            [our_way, their_way, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}x"]
        )
    return table


def outputs(setup: Setup) -> list[Table]:
    picture, version = twelve_megapixels(setup), sharp_version()
    tables = [beside_one_thumbnail(setup, picture)]
    if not version:
        print("skipped: outputs beside sharp, which is not installed")
        return tables
    return [*tables, beside_sharp(setup, picture, version)]
