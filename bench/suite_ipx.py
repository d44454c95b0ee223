"""A folder of photographs served 1200 pixels wide from the CPU, beside ipx, which runs sharp."""

import io
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import geometric_mean, mean

import numpy as np
from PIL import Image, ImageCms, ImageOps
from results import Table
from saturate import Saturation, saturate_with_gets
from service import HOST, Service, cores, running, unused_port, wait_until_ready
from sharp_peer import sharp_version
from suite import Setup
from tasks import QUALITY, Picture, Pixels

WIDTH = 1200
LONGER = 4  # Than other suites' figures, so that the replies cut off at the end count for little.
LEAST_DECIBELS = 25  # Any less is another picture, not a worse copy.


@dataclass
class Server:
    service: Service
    template: str

    def path(self, name: str, kind: str) -> str:
        return self.template.format(name=name, kind=kind, width=WIDTH, quality=QUALITY)


def ipx_folder() -> Path | None:
    command = ["node", "-p", "require.resolve('ipx')"]
    found = shutil.which("node") and subprocess.run(command, capture_output=True).stdout
    return Path(found.decode().strip()).parent if found else None


@contextmanager
def running_ipx(program: list[str], folder: str) -> Iterator[Server]:
    """With a thread for each core, where Node.js would stop at four."""
    port = unused_port()
    command = ["env", f"UV_THREADPOOL_SIZE={max(4, len(cores()))}", *program, "serve"]
    command += ["--dir", folder, "--host", HOST, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            service = Service(process.pid, port)
            wait_until_ready(service, process, "/_/0.jpg")
            yield Server(service, "/autoorient,w_{width},f_{kind},q_{quality}/{name}")
        finally:
            process.kill()


@contextmanager
def running_blurd(program: Path, folder: str) -> Iterator[Server]:
    flags = ["--backend", "cpu", "--sources", f"photos={folder}", "--public-sources", "photos"]
    with running(program, flags) as service:
        yield Server(service, "/image/photos/{name}?width={width}&format={kind}&quality={quality}")


def as_shown(file: bytes) -> Image.Image:
    """Upright and in sRGB, since ipx converts a profile and blurd carries it."""
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file))) or Image.Image()
    profile = image.info.get("icc_profile")
    if not profile or image.mode != "RGB":
        return image.convert("RGB")
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb) or image


@cache
def reference(original: bytes, size: tuple[int, int]) -> Pixels:
    """Pillow's Lanczos resize of every pixel."""
    return np.asarray(as_shown(original).resize(size, Image.Resampling.LANCZOS), np.float32)


def decibels(file: bytes, original: bytes) -> float:
    """PSNR over red, green and blue."""
    got = as_shown(file)
    errors = np.asarray(got) - reference(original, got.size)
    return float(10 * np.log10(255**2 / np.square(errors).mean(dtype=np.float64)))


def judge(server: Server, kind: str, photos: dict[str, Picture]) -> tuple[float, float]:
    """The files' typical size in KB, and their mean PSNR."""
    sizes, fidelities = [], []
    for name, photo in photos.items():
        status, file = server.service.get(server.path(name, kind))
        result = Image.open(io.BytesIO(file)) if status == 200 else None
        if not result or (result.format, result.width) != (kind.upper(), WIDTH):
            raise SystemExit(f"{server.path(name, kind)} gave {status} for {photo.name}")
        sizes.append(len(file) / 1e3)
        fidelities.append(decibels(file, photo.file))
        if fidelities[-1] < LEAST_DECIBELS:
            raise SystemExit(f"{server.path(name, kind)} is not {photo.name}")
    return geometric_mean(sizes), mean(fidelities)


def load(server: Server, kind: str, photos: dict[str, Picture], seconds: float) -> Saturation:
    paths = [server.path(name, kind) for name in photos]
    found = saturate_with_gets(server.service, paths, LONGER * seconds)
    time.sleep(0.5)  # It finishes the requests that were cut off.
    return found


def compare(
    servers: list[Server], kind: str, photos: dict[str, Picture], seconds: float
) -> list[str]:
    (our_size, our_fidelity), (size, fidelity) = (judge(each, kind, photos) for each in servers)
    ours, theirs = (load(each, kind, photos, seconds) for each in servers)
    return [
        f"{ours.rate:.1f}", f"{theirs.rate:.1f}", f"{ours.rate / theirs.rate:.1f}x",
        f"{ours.cpu_ms:.0f} / {theirs.cpu_ms:.0f}", f"{our_size:.0f} / {size:.0f}",
        f"{our_fidelity:.1f} / {fidelity:.1f}",
    ]  # fmt: skip


def by_coding(photos: dict[str, Picture]) -> dict[str, dict[str, Picture]]:
    """Cameras save baseline files, and editors often progressive ones, which take longer."""
    groups: dict[str, dict[str, Picture]] = {}
    for name, photo in photos.items():
        progressive = Image.open(io.BytesIO(photo.file)).info.get("progressive")
        groups.setdefault("progressive" if progressive else "baseline", {})[name] = photo
    return groups


def ipx(setup: Setup) -> list[Table]:
    installed = ipx_folder()
    large = [p for p in setup.pictures if p.format == "JPEG" and p.area >= 4 * WIDTH**2]
    if not installed or not large:
        print("skipped: ipx, which needs npm, Node.js 20 and a JPEG of 6 megapixels or more")
        return []
    program = ["node", str(installed / "cli.mjs")]
    version = subprocess.check_output([*program, "--version"], text=True).strip()
    photos = {f"{number}.jpg": photo for number, photo in enumerate(large)}
    areas = [photo.area / 1e6 for photo in large]
    table = Table(
        "ipx",
        f"Photographs to {WIDTH} pixels wide on the CPU, beside ipx",
        f"{len(cores())} cores of {setup.processor}; {len(large)} JPEGs of {min(areas):.0f} to "
        f"{max(areas):.0f} MP; {version} with sharp {sharp_version()}.",
        [f"To {WIDTH} px", "blurd/s", "ipx/s", "Ratio", "CPU, ms", "KB out", "PSNR, dB"],
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, photo in photos.items():
            Path(folder, name).write_bytes(photo.file)
        with running_blurd(setup.program, folder) as blurd, running_ipx(program, folder) as peer:
            for coding, group in sorted(by_coding(photos).items()):
                for kind in "JPEG", "WebP":
                    cells = compare([blurd, peer], kind.lower(), group, setup.seconds)
                    table.rows.append([f"{len(group)} {coding}, to {kind}", *cells])
    return [table]
