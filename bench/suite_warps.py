"""Zoom, spin and rotation on one CPU core: the filter alone, beside ImageMagick and OpenCV."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from typing import Any

import cv2
import numpy as np
import opencv_peer
from results import Table
from service import cores, on_cores, running
from suite import Setup
from suite_command import ONE_THREAD
from suite_cpu_jobs import FLAGS, TOLERANCE, TURNS, turn_ms
from tasks import Picture, Pixels
from traffic import FORM_TYPE, Connection, form_of


def time_blurd(port: int, picture: Picture, step: dict[str, Any]) -> tuple[float, Pixels]:
    form = form_of(spec=json.dumps({"steps": [step]}).encode(), image=picture.file)
    times = []
    with closing(Connection(port, "/process", form, FORM_TYPE)) as connection:
        for _ in range(TURNS):
            file = bytes(connection.exchange())
            times.append(connection.stage_ms()["filter"])
    return min(times), cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED)


def time_imagemagick(pixels: Pixels, *words: str) -> tuple[float, Pixels]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/picture.ppm"
        cv2.imwrite(path, pixels)
        start = time.perf_counter()
        subprocess.run(["mogrify", *words, path], env=os.environ | ONE_THREAD, check=True)
        return 1e3 * (time.perf_counter() - start), cv2.imread(path)


def zoomed(pixels: Pixels, amount: float, count: int = 48) -> Pixels:
    """The mean of enlargements, only to check by."""
    height, width = pixels.shape[:2]
    total = np.zeros(pixels.shape)
    for share in (np.arange(count) + 0.5) / count:
        middle = (width - 1) / 2, (height - 1) / 2
        matrix = cv2.getRotationMatrix2D(middle, 0, 1 / (1 - amount * share))
        total += cv2.warpAffine(pixels, matrix, (width, height))
    return total / count


def turned(pixels: Pixels, angle: float, size: tuple[int, int]) -> Pixels:
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -angle, 1)
    matrix[:, 2] += np.subtract(size, (width, height)) / 2
    return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC))


def row(
    label: str, ours: tuple[float, Pixels], theirs: tuple[float, Pixels], peer: str
) -> list[str]:
    difference = np.abs(ours[1][..., :3].astype(float) - theirs[1]).mean()
    if difference > TOLERANCE:
        raise SystemExit(f"{label} is {difference:.1f} levels from what it should be")
    beside = [f"{theirs[0]:.0f}", f"{theirs[0] / ours[0]:.1f}x", peer] if peer else [""] * 3
    return [label, f"{ours[0]:.1f}", *beside]


def warps(setup: Setup) -> list[Table]:
    picture = setup.runner_up
    pixels = picture.pixels
    version = subprocess.check_output(["mogrify", "-version"], text=True).split()[2]
    table = Table(
        "warps",
        "Zoom, spin and rotation on one CPU core",
        f"{setup.processor}; {picture.name}; ImageMagick {version}; OpenCV {cv2.__version__}.",
        ["Filter alone", "blurd, ms", "Peer, ms", "Ratio", "Peer"],
    )
    with on_cores(cores()[-1:]), opencv_peer.one_thread(), running(setup.program, FLAGS) as blurd:
        ours = partial(time_blurd, blurd.port, picture)
        for amount in 0.05, 0.5:
            step: dict[str, Any] = {"op": "blur", "type": "zoom", "amount": amount}
            table.rows.append(row(f"Zoom by {amount}", ours(step), (0, zoomed(pixels, amount)), ""))
        copy_ms = min(time_imagemagick(pixels)[0] for _ in range(3))
        for angle in 2, 10, 90:
            ms, spun = time_imagemagick(pixels, "-rotational-blur", str(angle))
            result = ours({"op": "blur", "type": "spin", "angle": angle})
            # ImageMagick takes a few nearest pixels, so only the broad picture agrees.
            softened = [cv2.GaussianBlur(each, (0, 0), 4) for each in (result[1], spun)]
            both = (result[0], softened[0]), (ms - copy_ms, softened[1])
            table.rows.append(row(f"Spin by {angle}°", *both, "ImageMagick"))
        for angle, crop in (3, True), (30, False):
            result = ours({"op": "rotate", "angle": angle, "crop": crop})
            way = partial(turned, pixels, angle, result[1].shape[1::-1])
            ms = min(turn_ms(way, setup.seconds / TURNS) for _ in range(TURNS))
            label = f"Rotate by {angle}°" + ", cropped" * crop
            table.rows.append(row(label, result, (ms, way()), "OpenCV"))
    return [table]
