"""Hiding the faces in a 12 MP JPEG, beside onnxruntime running only the network."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
from network_runs import Floats, Network, onnxruntime_version
from PIL import Image
from results import Table
from saturate import saturate
from service import cores, running
from suite import Setup
from suite_outputs import twelve_megapixels
from tasks import Picture, decode, saved
from traffic import Connection

# Where the face is in NASA's portrait of Eileen Collins, which python3-skimage has.
FACE = np.array([0.34, 0.15, 0.54, 0.34])
# The left, top and side of each copy of it.
COPIES = [(100, 100, 2400), (2600, 100, 1200), (2600, 1400, 600), (3300, 1400, 300)]


@dataclass
class Case:
    label: str
    picture: Picture
    path: str


def portrait_file() -> Path | None:
    skimage = find_spec("skimage")
    return (
        Path(skimage.origin).parent / "data/astronaut.png" if skimage and skimage.origin else None
    )


def with_portraits(picture: Picture, file: Path) -> Picture:
    photo, portrait = Image.open(io.BytesIO(picture.file)).convert("RGB"), Image.open(file)
    for left, top, side in COPIES:
        photo.paste(portrait.resize((side, side), Image.LANCZOS), (left, top))
    return saved(picture.name, photo, "JPEG", quality=92)


def require_hidden_faces(picture: Picture, file: bytes) -> None:
    got = decode(file)
    for x, y, side in COPIES:
        left, top, right, bottom = (FACE * side + [x, y, x, y]).astype(int)
        after, before = (pixels[top:bottom, left:right] for pixels in (got, picture.pixels))
        if np.abs(after.astype(int) - before).mean() < 15:
            raise SystemExit(f"blurd left the face of the portrait of {side} pixels")


def levels_of(network: Network, picture: Picture) -> list[Floats]:
    """As a default search scales the picture, and pads it."""
    photo, levels = Image.open(io.BytesIO(picture.file)), []
    size = np.array(photo.size) * 1536 / max(photo.size)
    while min(size) > 56:
        width, height = int(size[0] + 0.5), int(size[1] + 0.5)
        scaled = np.asarray(photo.resize((width, height), Image.BOX))
        levels.append(
            network.input_of(np.pad(scaled, [(0, -height % 32), (0, -width % 32), (0, 0)]))
        )
        size /= 2
    return levels


def peer_seconds(network: Network, level: Floats, threads: int, seconds: float) -> float:
    """For one level, while every core is busy with it: in as many processes as that takes."""
    processes = len(cores()) // threads
    run = partial(network.in_onnxruntime, level, threads)
    with ThreadPoolExecutor(processes) as pool:
        return median(median(each.seconds) for each in pool.map(run, [seconds] * processes))


def faces(setup: Setup) -> list[Table]:
    network, version = Network(setup.program.parent, "faces"), onnxruntime_version()
    portrait = portrait_file()
    if not network.file.exists() or not portrait:
        print("skipped: faces, which needs the models and python3-skimage")
        return []
    picture = with_portraits(twelve_megapixels(setup), portrait)
    hide, behind = "/redact?find=faces", "/blur?sigma=30&find=person&invert=true&isolate=true"
    cases = [
        Case("`redact`, `find=faces`", picture, f"{hide}&format=jpeg"),
        Case("The same, `recompress=changed`", picture, f"{hide}&format=jpeg&recompress=changed"),
        Case("Sigma 30 behind `find=person`", picture, f"{behind}&format=jpeg"),
    ]
    peer = f"; onnxruntime {version}" if version else ""
    table = Table(
        "faces",
        "Finding faces and people in a 12 MP photograph",
        f"{setup.hardware}; {picture.name} with four portraits laid on it{peer}.",
        ["12 MP, JPEG to JPEG", "Pictures/s", "Alone, ms"],
    )
    with running(setup.program, setup.flags) as blurd:
        for case in cases:
            with closing(Connection(blurd.port, case.path, picture.file)) as connection:
                file = bytes(connection.exchange())
                alone = 1e3 * median(connection.times(setup.seconds / 8))
            if case.path.startswith(hide):
                require_hidden_faces(picture, file)
            rate = saturate(blurd, case, setup.seconds).rate
            table.rows.append([case.label, f"{rate:.1f}", f"{alone:.1f}"])
    levels = levels_of(network, picture)
    for threads in sorted({len(cores()), 1}, reverse=True) if version else []:
        seconds = sum(
            peer_seconds(network, level, threads, setup.seconds / 2**number)
            for number, level in enumerate(levels)
        )
        way = "a process on each core" if threads == 1 else f"{threads} threads"
        label = f"onnxruntime, the face network alone, {way}"
        table.rows.append(
            [label, f"{len(cores()) // threads / seconds:.1f}", f"{1e3 * seconds:.1f}"]
        )
    return [table]
