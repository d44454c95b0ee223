"""Lossy WebP results on the whole machine, beside Pillow in a process for each core."""

import io
import json
import multiprocessing
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from statistics import median
from urllib.parse import quote

import numpy as np
import PIL
from PIL import Image, ImageDraw, ImageFilter, ImageSequence
from results import Table
from saturate import saturate
from service import cores, running
from suite import Setup
from suite_formats import panning_gif
from tasks import QUALITY, Picture, Pixels, saved
from traffic import Connection, fetch

SIGMA, WEB_WIDTH, METHOD = 3, 1200, 2
MOST_DECIBELS_LOST = 1.5


@dataclass
class Case:
    label: str
    picture: Picture
    shrinks: bool = False  # In place of a blur.

    @property
    def filter_path(self) -> str:
        resize = quote(json.dumps([{"op": "resize", "width": WEB_WIDTH}]))
        route = f"/process?steps={resize}" if self.shrinks else f"/blur?sigma={SIGMA}"
        return f"{route}&frames=all"

    @property
    def path(self) -> str:
        return f"{self.filter_path}&format=webp&quality={QUALITY}"


def cut_out(photo: Image.Image) -> Picture:
    image, outline = photo.resize((2000, 1500)), Image.new("L", (4000, 3000))
    ImageDraw.Draw(outline).ellipse((500, 200, 3500, 2800), fill=255)
    image.putalpha(outline.reduce(2))
    return saved("", image, "PNG")


def cases(setup: Setup) -> list[Case]:
    camera = setup.jpeg_nearest(12_000_000)
    photo, name = Image.open(io.BytesIO(camera.file)).convert("RGB"), f"{camera.area / 1e6:.0f} MP"
    gif = Picture("", panning_gif(photo, 50).file)
    return [
        Case(f"{name} JPEG to {WEB_WIDTH} px", camera, shrinks=True),
        Case(f"{name} JPEG, sigma {SIGMA}", camera),
        Case(f"3 MP cut-out PNG, sigma {SIGMA}", cut_out(photo)),
        Case(f"GIF of 50 frames, 480x270, sigma {SIGMA}", gif),
    ]


def frames_of(image: Image.Image) -> list[Image.Image]:
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    return [frame.convert(mode) for frame in ImageSequence.Iterator(image)]


def by_libwebp(frames: list[Image.Image], quality: int = QUALITY) -> bytes:
    """With every frame a key frame, so that it does not try each in several ways."""
    animation = {"save_all": True, "append_images": frames[1:], "kmax": 1} if frames[1:] else {}
    return saved("", frames[0], "WEBP", quality=quality, method=METHOD, **animation).file


def by_pillow(case: Case) -> bytes:
    image = Image.open(io.BytesIO(case.picture.file))
    if case.shrinks:
        image.thumbnail((WEB_WIDTH, image.height), Image.Resampling.LANCZOS, reducing_gap=1)
        return by_libwebp([image])
    return by_libwebp([f.filter(ImageFilter.GaussianBlur(SIGMA)) for f in frames_of(image)])


def pillow_rate(case: Case, seconds: float, _process: int) -> float:
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + seconds:
        by_pillow(case)
        count += 1
    return count / (time.perf_counter() - start)


def decibels(file: bytes, exact: list[Image.Image]) -> float:
    """Over red, green and blue, where they are visible."""
    errors = []
    for got, frame in zip(frames_of(Image.open(io.BytesIO(file))), exact, strict=True):
        want: Pixels = np.asarray(frame.convert("RGBA"), np.float32)
        error = np.asarray(got.convert("RGB")) - want[..., :3]
        errors.append(np.square(error[want[..., 3] > 0]).mean(dtype=np.float64))
    return float(10 * np.log10(255**2 / np.mean(errors)))


def libwebp_point(exact: list[Image.Image], quality: int) -> tuple[float, float]:
    file = by_libwebp(exact, quality)
    return decibels(file, exact), float(np.log(len(file)))


def size_beside_libwebp(port: int, case: Case, file: bytes) -> float:
    """At equal PSNR, with both encoders given blurd's pixels."""
    png = fetch(port, f"{case.filter_path}&format=png", case.picture.file)[0]
    exact = frames_of(Image.open(io.BytesIO(png)))
    with multiprocessing.Pool(len(cores())) as pool:
        curve = pool.map(partial(libwebp_point, exact), [QUALITY, 75, 80, 88, 91, 95])
    ours = decibels(file, exact)
    if ours < curve[0][0] - MOST_DECIBELS_LOST:
        raise SystemExit(f"blurd has {ours:.1f} dB for libwebp's {curve[0][0]:.1f}: {case.label}")
    fidelities, sizes = zip(*sorted(curve), strict=True)
    return float(len(file) / np.exp(np.interp(ours, fidelities, sizes)))


def webp(setup: Setup) -> list[Table]:
    table = Table(
        "webp",
        "WebP results a second, beside Pillow on all cores",
        f"{setup.hardware}; Pillow {PIL.__version__} with libwebp's method {METHOD}, and no HTTP.",
        ["To WebP", "blurd/s", "Pillow/s", "Ratio", "Alone, ms", "Host CPU, ms", "KB out",
         "Of libwebp's at equal PSNR"],
    )  # fmt: skip
    with running(setup.program, setup.flags) as blurd:
        for case in cases(setup):
            with closing(Connection(blurd.port, case.path, case.picture.file)) as connection:
                file = bytes(connection.exchange())
                alone = 1e3 * median(connection.times(setup.seconds / 8))
            size = size_beside_libwebp(blurd.port, case, file)
            rate, cpu_ms = saturate(blurd, case, setup.seconds)
            with multiprocessing.Pool(len(cores())) as pool:
                peer = sum(pool.map(partial(pillow_rate, case, setup.seconds), cores(), 1))
            table.rows.append([
                case.label, f"{rate:.0f}", f"{peer:.1f}", f"{rate / peer:.1f}x", f"{alone:.1f}",
                f"{cpu_ms:.1f}", f"{len(file) / 1e3:.0f}", f"{size:.0%}",
            ])  # fmt: skip
            table.ratios[case.label] = rate / peer
    return [table]
