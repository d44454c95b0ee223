"""Each feature through POST, GET and the command line, on a small input and a large one."""

import io
import json
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import parse_qsl, urlencode

from documents import scan
from PIL import Image
from results import Table
from service import Service, running
from suite import Setup
from suite_faces import portrait_file, with_portraits
from suite_formats import panning_gif
from suite_metadata import tagged
from suite_outputs import twelve_megapixels
from traffic import Connection

SMALL, LARGE = (640, 480), (4000, 3000)
BOX: dict[str, Any] = {"units": "fraction", "regions": [{"box": [0.3, 0.3, 0.5, 0.45]}]}
RAMP: dict[str, Any] = {
    "units": "fraction",
    "regions": [{"from": [0, 0.2], "to": [0, 1]}],
    "vary": True,
}
SHRINK = {"op": "resize", "width": 400}
REDACT = {"op": "redact", **BOX}
SOFTEN = {"op": "blur", "sigma": 3}


@dataclass
class Feature:
    label: str
    step: dict[str, Any]
    keys: str = "format=jpeg"
    source: str = "photograph"
    finds: bool = False

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [("steps", json.dumps([self.step])), *parse_qsl(self.keys)]


FEATURES = [
    Feature("Sigma 3, for comparison", SOFTEN),
    Feature("To a 400 px WebP", SHRINK, "format=webp"),
    Feature("The same within `max_bytes`", SHRINK, "format=webp&max_bytes=20000"),
    Feature("HEIC to a 400 px JPEG", SHRINK, source="heic"),
    Feature("`redact`", REDACT),
    Feature("With `recompress=changed`", REDACT, "format=jpeg&recompress=changed"),
    Feature("With `metadata`", REDACT, "format=jpeg&metadata=rights"),
    Feature("`find=faces`", {"op": "redact", "find": "faces"}, finds=True),
    Feature(
        "`find=person`", {**SOFTEN, "find": "person", "invert": True, "isolate": True}, finds=True
    ),
    Feature(
        "`gravity=faces`", {**SHRINK, "height": 400, "fit": "cover", "gravity": "faces"}, finds=True
    ),
    Feature("Varying sigma 20", {"op": "blur", "sigma": 20, **RAMP}),
    Feature("Varying disk of 20", {"op": "blur", "type": "disk", "radius": 20, **RAMP}),
    Feature(
        "Bokeh of 20", {"op": "blur", "type": "disk", "radius": 20, "blades": 6, "highlights": 8}
    ),
    Feature("Zoom", {"op": "blur", "type": "zoom", "amount": 0.2}),
    Feature("Spin", {"op": "blur", "type": "spin", "angle": 10}),
    Feature("Rotate onto white", {"op": "rotate", "angle": 7, "background": "ffffff"}),
    Feature("To a GIF", SOFTEN, "format=gif"),
    Feature("GIF, redacted", REDACT, "format=gif&frames=all", "clip"),
    Feature(
        "GIF, `find=faces`",
        {"op": "redact", "find": "faces"},
        "format=gif&frames=all",
        "clip",
        True,
    ),
    Feature("GIF to WebP", SOFTEN, "format=webp&frames=all", "clip"),
    Feature("Scan, redacted", REDACT, "format=tiff&frames=all", "scan"),
]


def small_and_large(setup: Setup) -> dict[str, tuple[bytes, bytes]]:
    photograph, portrait = twelve_megapixels(setup), portrait_file()
    photograph = with_portraits(photograph, portrait) if portrait else photograph
    image = Image.open(io.BytesIO(photograph.file)).convert("RGB")
    sources = {
        "photograph": (
            tagged(photograph, SMALL, "JPEG").file,
            tagged(photograph, LARGE, "JPEG").file,
        ),
        "clip": (panning_gif(image, 3).file, panning_gif(image, 50).file),
        "scan": (scan(1), scan(10)),
    }
    heics = sorted((heic.file for heic in setup.heics), key=len)
    return {**sources, "heic": (heics[0], heics[-1])} if heics else sources


def over_http(blurd: Service, path: str, body: bytes | None, seconds: float) -> tuple[float, bytes]:
    with closing(Connection(blurd.port, path, body)) as connection:
        file = bytes(connection.exchange())
        return median(connection.times(seconds)), file


def as_command(
    program: Path, feature: Feature, source: Path, seconds: float
) -> tuple[float, bytes]:
    """From the program's start to its exit."""
    result = source.with_name("result")
    words = [str(program), "process", *map("=".join, feature.pairs), str(source), "-o", str(result)]
    taken: list[float] = []
    while sum(taken) < seconds or len(taken) < 3:
        start = time.perf_counter()
        done = subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False)
        taken.append(time.perf_counter() - start)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
    return median(taken), result.read_bytes()


def cell(setup: Setup, blurd: Service, backend: str, feature: Feature, source: Path) -> str:
    query, seconds = urlencode(feature.pairs), setup.seconds / 10
    ways = [
        over_http(blurd, f"/process?{query}", source.read_bytes(), seconds),
        over_http(blurd, f"/image/bench/{source.name}?{query}", None, seconds),
    ]
    # For one file the command does not wait for a GPU to start.
    if backend == "cpu":
        ways.append(as_command(setup.program, feature, source, seconds))
    if len({file for _, file in ways}) > 1:
        raise SystemExit(f"the interfaces give different files for: {feature.label}")
    return " / ".join(f"{1e3 * taken:.{int(taken < 0.01)}f}" for taken, _ in ways)


def interfaces(setup: Setup) -> list[Table]:
    sources = small_and_large(setup)
    table = Table(
        "interfaces",
        "Each feature through each interface",
        f"{setup.hardware}; {twelve_megapixels(setup).name}.",
        ["POST / GET / command, ms"],
    )
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source")
        flags = ["--sources", f"bench={folder}", "--public-sources", "bench"]
        for backend in setup.backends:
            table.columns += [f"{backend.upper()}, {size}" for size in ("small", "large")]
            with running(setup.program, ["--backend", backend, *flags]) as blurd:
                has_models = json.loads(blurd.get("/info")[1])["find"]
                for feature in (each for each in FEATURES if has_models or not each.finds):
                    for file in sources.get(feature.source, ()):
                        source.write_bytes(file)
                        row = rows.setdefault(feature.label, [feature.label])
                        row.append(cell(setup, blurd, backend, feature, source))
    table.rows = list(rows.values())
    return [table]
