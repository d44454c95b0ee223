"""Blurs that vary, on one CPU core, beside ImageMagick's `-compose Blur`."""

import base64
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from cpu_jobs import CLAMP, correlation, round_shape
from results import Table
from service import cores, on_cores, running
from suite import Setup
from suite_command import ONE_THREAD
from suite_cpu_jobs import FLAGS, TOLERANCE, quickest_turns, request, turn_ms
from tasks import QUALITY, Picture, Pixels, decode

# ImageMagick's time grows with the square of sigma, and would be minutes beyond this.
MOST_PEER_SIGMA = 5
BLURS: list[dict[str, Any]] = [
    *({"sigma": sigma} for sigma in (2, 5, 40, 400)),
    *({"type": "disk", "radius": radius} for radius in (10, 40)),
]


def maps_for(picture: Picture) -> dict[str, Pixels]:
    """Coverage that is level along each row, and coverage that changes in every direction."""
    y, x = np.meshgrid(*(np.linspace(0, 1, n) for n in picture.pixels.shape[:2]), indexing="ij")
    shares = {"top to bottom": y, "radial": np.hypot(x - 0.5, y - 0.5) / 0.6}
    return {
        name: np.rint(255 * share.clip(0, 1)).astype(np.uint8) for name, share in shares.items()
    }


def require_right(file: bytes, picture: Picture, blur: dict[str, Any], levels: Pixels) -> None:
    """Pixels that are two fifths covered must be near OpenCV's blur of that size."""
    if "sigma" in blur:
        sigma = 0.4 * blur["sigma"]
        expected = cv2.GaussianBlur(picture.pixels.astype(np.float32), (0, 0), sigma, **CLAMP)
    else:
        expected = correlation(round_shape(2 * blur["radius"] // 5))[0](picture.pixels)
    difference = abs(decode(file) - expected.astype(float))[levels == 102].mean()
    if difference > TOLERANCE:
        raise SystemExit(f"{blur} is {difference:.1f} levels from OpenCV's")


def magick_ms(picture: Picture, blur: dict[str, Any], levels: Pixels) -> float | None:
    if blur.get("sigma", np.inf) > MOST_PEER_SIGMA or not shutil.which("convert"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.jpg").write_bytes(picture.file)
        cv2.imwrite(f"{folder}/map.pgm", levels)
        words = f"in.jpg map.pgm -compose Blur -define compose:args={blur['sigma']} -composite"

        def run() -> bytes:
            command = ["convert", *words.split(), "-quality", str(QUALITY), "out.jpg"]
            subprocess.run(command, cwd=folder, env=os.environ | ONE_THREAD, check=True)
            return Path(folder, "out.jpg").read_bytes()

        ms = turn_ms(run, 1e-3)
        require_right(Path(folder, "out.jpg").read_bytes(), picture, blur, levels)
    return ms


def vary(setup: Setup) -> list[Table]:
    """blurd over HTTP, with its client on the same core; ImageMagick as a command."""
    picture = setup.runner_up
    cases = [(blur, *each) for each in maps_for(picture).items() for blur in BLURS]
    with on_cores(cores()[-1:]), ExitStack() as stack:
        port = stack.enter_context(running(setup.program, FLAGS)).port
        runs = []
        for blur, _, levels in cases:
            mask = "data:;base64," + base64.b64encode(cv2.imencode(".png", levels)[1]).decode()
            step = {"op": "blur", **blur, "vary": True, "mask": mask}
            runs.append(request(stack, port, picture, steps=[step]))
            require_right(runs[-1](), picture, blur, levels)
        times = quickest_turns([[partial(turn_ms, run)] for run in runs], setup.seconds)
        peers = [magick_ms(picture, blur, levels) for blur, _, levels in cases]
    table = Table(
        "vary",
        "Varying blurs on one CPU core",
        f"{setup.processor}; {picture.name}.",
        ["JPEG to JPEG, with a mask", "blurd, ms", "ImageMagick, ms", "Ratio"],
    )
    for (blur, name, _), (ms,), peer in zip(cases, times, peers):
        label = f"Sigma {blur['sigma']}" if "sigma" in blur else f"Disk, radius {blur['radius']}"
        beside = [f"{peer:.0f}", f"{peer / ms:.0f}x"] if peer else ["", ""]
        table.rows.append([f"{label}, {name}", f"{ms:.0f}", *beside])
    return [table]
