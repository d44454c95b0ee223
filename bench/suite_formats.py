"""The helper's formats and animations on one CPU core, beside libvips, sharp and plain stb."""

import io
import json
import struct
import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import vips_peer
from PIL import Image, ImageSequence
from results import Table
from service import cores, on_cores, running
from sharp_peer import run_sharp, sharp_version
from suite import Setup, megabytes
from tasks import QUALITY, Picture, Pixels, saved
from traffic import Connection

SIGMA = 3
TURNS = 4  # A shared machine's speed drifts, so each program counts its quickest turn.
MEAN_ERROR = 4  # In levels: lossy coding both ways, and libvips's short Gaussian.

# The peers' encoders get the settings nearest to blurd's.
VIPS_TARGETS = {
    "png": ".png[compression=1]",
    "jpeg": f".jpg[Q={QUALITY}]",
    "avif": f".avif[Q={QUALITY},effort=0,bitdepth=8]",
    "tiff": ".tif[compression=deflate,level=1]",
    "tga": ".bmp[format=tga]",  # The extension only leads to ImageMagick.
    "webp": f".webp[Q={QUALITY},effort=2]",
}

Timing = tuple[list[float], bytes]  # The seconds of each run, and the result.


@dataclass
class Case:
    source: str
    file: bytes
    output: str
    frames: list[Pixels]  # RGB, as they were before the file was made.

    @property
    def animated(self) -> bool:
        return len(self.frames) > 1

    def require_right(self, file: bytes, who: str) -> None:
        readable = vips_peer.run(file, VIPS_TARGETS["png"]) if self.output == "avif" else file
        if (who, self.output) == ("libvips", "tga"):
            # ImageMagick 6 writes the top row first, and may not say so.
            readable = file[:17] + bytes([file[17] | 0x20]) + file[18:]
        shown = ImageSequence.Iterator(Image.open(io.BytesIO(readable)))
        errors = [
            cv2.absdiff(
                np.asarray(got.convert("RGB")), cv2.GaussianBlur(frame, (0, 0), SIGMA)
            ).mean()
            for got, frame in zip(shown, self.frames, strict=True)
        ]
        if max(errors) > MEAN_ERROR:
            raise SystemExit(f"{who} is wrong by {max(errors):.1f} levels on {self.source}")


def psd(pixels: Pixels) -> bytes:
    """Uncompressed, with no layers."""
    height, width, _ = pixels.shape
    head = struct.pack(">4sH6xHIIHH14x", b"8BPS", 1, 3, height, width, 8, 3)
    return head + bytes(pixels.transpose(2, 0, 1).tobytes())


def panning_gif(image: Image.Image, count: int = 100) -> Case:
    """Every pixel changes in each frame, as in a clip of video."""
    wide = image.resize((680, 370)).quantize(256)
    frames = [wide.crop((2 * i, i, 2 * i + 480, i + 270)) for i in range(count)]
    file = saved("", frames[0], "GIF", save_all=True, append_images=frames[1:], duration=40).file
    return Case(
        f"GIF of {count} frames, 480x270",
        file,
        "webp",
        [np.asarray(f.convert("RGB")) for f in frames],
    )


def cases(picture: Picture) -> list[Case]:
    image = Image.open(io.BytesIO(picture.file)).convert("RGB")
    pixels = np.asarray(image)
    png = saved("", Image.fromarray(pixels), "PNG").file
    sources = {
        "HEIC": vips_peer.run(png, ".heic[Q=50,bitdepth=8]"),
        "AVIF": vips_peer.run(png, ".avif[Q=60,effort=2,bitdepth=8]"),
        "JPEG XL": vips_peer.run(png, ".jxl[distance=1]"),
        "TIFF, raw": vips_peer.run(png, ".tif"),
        "TIFF, LZW": vips_peer.run(png, ".tif[compression=lzw]"),
        "TGA": saved("", image, "TGA", orientation=1).file,
        "PSD": psd(pixels),
    }
    return [
        *(Case(name, file, "jpeg", [pixels]) for name, file in sources.items()),
        *(
            Case("JPEG", picture.file, out, [pixels])
            for out in ("avif", "tiff", "tga", "jpeg", "png")
        ),
        panning_gif(image),
    ]


def time_blurd(port: int, case: Case, seconds: float) -> Timing:
    frames = "all" if case.animated else "first"
    path = f"/blur?sigma={SIGMA}&format={case.output}&quality={QUALITY}&frames={frames}"
    with closing(Connection(port, path, case.file)) as connection:
        return connection.times(seconds), bytes(connection.exchange())


def time_vips(case: Case, seconds: float) -> Timing:
    options = "access=sequential" + ",n=-1" * case.animated
    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        start = time.perf_counter()
        file = vips_peer.run(case.file, VIPS_TARGETS[case.output], SIGMA, options)
        times.append(time.perf_counter() - start)
    return times, file


def time_sharp(case: Case, seconds: float) -> Timing | None:
    if case.source in {"HEIC", "JPEG XL", "TGA", "PSD"} or case.output == "tga":
        return None
    return run_sharp(case.file, seconds, sigma=SIGMA, output=case.output.upper())


def time_stb(program: Path, case: Case, seconds: float) -> Timing | None:
    if case.source != "JPEG" or case.output not in {"jpeg", "png"} or not program.exists():
        return None
    command = [str(program), str(SIGMA), case.output, str(QUALITY)]
    times: list[float] = []
    while sum(times) < seconds or len(times) < 3:
        done = subprocess.run(command, input=case.file, capture_output=True, check=True)
        times.append(float(done.stderr))
    return times, done.stdout


def compare(case: Case, programs: dict[str, Callable[[Case], Timing | None]]) -> list[str]:
    best: dict[str, float] = {}
    sizes = []
    for turn in range(TURNS):
        for name, program in programs.items():
            if not (timing := program(case)):
                continue
            best[name] = min(median(timing[0]), best.get(name, np.inf))
            if turn == 0:
                case.require_right(timing[1], name)
                sizes.append(megabytes(len(timing[1])))
    cells = [f"{best[name] * 1e3:.0f}" if name in best else "" for name in programs]
    ratio = min(seconds for name, seconds in best.items() if name != "blurd") / best["blurd"]
    return [f"{case.source} to {case.output.upper()}", *cells, f"{ratio:.1f}x", " / ".join(sizes)]


def helper_cost(port: int, picture: Picture, setup: Setup) -> Table:
    """A picture so small that its coding takes no time."""
    columns = ["16x16 pixels, no filter", "Median, ms", "Over PNG to PNG, ms"]
    table = Table("helper_cost", "What the helper adds to a request", "The same run.", columns)
    png = picture.resized(16, 16).as_png().file
    requests = [
        (".png", "png"),
        (".tif", "png"),
        (".heic", "png"),
        (".png", "tiff"),
        (".tif", "tiff"),
    ]
    medians = []
    for source, output in requests:
        file = vips_peer.run(png, source + "[bitdepth=8]" * (source == ".heic"))
        with closing(Connection(port, f"/process?format={output}", file)) as connection:
            turns = [median(connection.times(setup.seconds / TURNS)) for _ in range(TURNS)]
        medians.append(1e3 * min(turns))
        label = f"{source[1:].replace('tif', 'tiff')} to {output}".upper().replace("TO", "to")
        table.rows.append([label, f"{medians[-1]:.1f}", f"{medians[-1] - medians[0]:.1f}"])
    return table


def formats(setup: Setup) -> list[Table]:
    """blurd over HTTP, with its helper and its client on the same core; the peers with no HTTP."""
    picture, sharp, seconds = setup.runner_up, sharp_version(), setup.seconds / TURNS
    columns = ["Sigma 3", "blurd, ms", "libvips", "sharp", "Plain stb", "Beside the best", "MB out"]
    setting = (
        f"{picture.name}; {setup.processor}; libvips {vips_peer.version()}; "
        f"sharp {sharp or 'was not installed'}."
    )
    table = Table("formats", "Other formats on one CPU core", setting, columns)
    with (
        on_cores(cores()[-1:]),
        running(setup.program, ["--backend", "cpu", "--threads", "1"]) as blurd,
    ):
        if not {"heic", "avif", "tiff", "jxl", "tga"} <= set(
            json.loads(blurd.get("/info")[1])["formats"]["input"]
        ):
            print("skipped: the formats suite, which needs a build with every format")
            return []
        programs: dict[str, Callable[[Case], Timing | None]] = {
            "blurd": partial(time_blurd, blurd.port, seconds=seconds),
            "libvips": partial(time_vips, seconds=seconds),
            "sharp": lambda case: time_sharp(case, seconds) if sharp else None,
            "stb": partial(time_stb, setup.program.parent / "bench/stb_pipeline", seconds=seconds),
        }
        table.rows = [compare(case, programs) for case in cases(picture)]
        return [table, helper_cost(blurd.port, picture, setup)]
