"""GIFs and scans on one core. blurd redacts them; sharp only reads and writes them."""

import io
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from statistics import median
from urllib.parse import quote

import numpy as np
from documents import scan, screen_recording
from PIL import Image, ImageSequence
from results import Table
from service import cores, on_cores, running
from sharp_peer import run_sharp, sharp_version
from suite import Setup
from suite_formats import panning_gif
from tasks import Pixels
from traffic import Connection

LEFT, TOP, RIGHT, BOTTOM = BOX = (240, 100, 460, 200)


@dataclass
class Case:
    label: str
    file: bytes
    output: str
    style: str = "fill"
    mean_error: float = 0  # In levels, outside the box.

    @property
    def path(self) -> str:
        regions = quote(json.dumps([{"box": BOX}]))
        return f"/redact?style={self.style}&regions={regions}&format={self.output}&frames=all"

    def require_right(self, file: bytes) -> None:
        for got, source in zip(frames_of(file), frames_of(self.file), strict=True):
            errors = np.abs(got.astype(np.int16) - source)
            errors[TOP:BOTTOM, LEFT:RIGHT] = 0
            is_filled = np.ptp(got[TOP:BOTTOM, LEFT:RIGHT], axis=(0, 1)).max() == 0
            if errors.mean() > self.mean_error or (self.style == "fill" and not is_filled):
                raise SystemExit(f"blurd is wrong on {self.label}")


def frames_of(file: bytes) -> Iterator[Pixels]:
    for frame in ImageSequence.Iterator(Image.open(io.BytesIO(file))):
        yield np.asarray(frame.convert("L" if frame.mode == "1" else "RGB"))


def cases(setup: Setup) -> list[Case]:
    recording, photo = screen_recording(50), setup.runner_up
    clip = panning_gif(Image.open(io.BytesIO(photo.file)).convert("RGB"), 25).file
    return [
        Case("Screen recording, 50 frames of 1280x720", recording, "gif"),
        Case("The same with `style=blur`", recording, "gif", "blur"),
        Case("Video clip, 25 frames of 480x270", clip, "gif", mean_error=0.1),
        Case(f"{photo.name} to GIF", photo.file, "gif", mean_error=8),
        Case("Scan, 10 A4 pages at 300 dpi", scan(10), "tiff"),
    ]


def frames(setup: Setup) -> list[Table]:
    sharp = sharp_version()
    table = Table(
        "frames",
        "Redacting GIFs and scans on one CPU core",
        f"{setup.processor}; sharp {sharp or 'was not installed'}, at its least effort.",
        ["One box", "blurd, ms", "sharp, ms", "Ratio", "KB in", "KB out", "sharp's"],
    )
    with (
        on_cores(cores()[-1:]),
        running(setup.program, ["--backend", "cpu", "--threads", "1"]) as blurd,
    ):
        formats = json.loads(blurd.get("/info")[1])["formats"]["output"]
        for case in (case for case in cases(setup) if case.output in formats):
            with closing(Connection(blurd.port, case.path, case.file)) as connection:
                file = bytes(connection.exchange())
                ours = median(connection.times(setup.seconds))
            case.require_right(file)
            peer = ["", "", ""]
            if sharp:
                output = "FAX" if case.output == "tiff" else "GIF"
                times, theirs = run_sharp(case.file, setup.seconds, output=output)
                seconds = median(times)
                peer = [
                    f"{1e3 * seconds:.0f}",
                    f"{seconds / ours:.1f}x",
                    f"{len(theirs) / 1e3:.0f}",
                ]
            sizes = [f"{len(each) / 1e3:.0f}" for each in (case.file, file)]
            table.rows.append([case.label, f"{1e3 * ours:.0f}", *peer[:2], *sizes, peer[2]])
    return [table]
