"""Common jobs on one CPU core: beside OpenCV and sharp, and beside blurd without AVX2."""

import json
import platform
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from statistics import median
from typing import Any

import cv2
import numpy as np
import opencv_peer
from cpu_jobs import Job, Way, common_jobs, resize
from results import Table
from service import cores, on_cores, running
from sharp_peer import run_sharp, sharp_version
from suite import Setup
from suite_outputs import JPEGS, LONE_THUMBNAIL, require_jpeg, twelve_megapixels
from tasks import QUALITY, Picture, decode
from traffic import FORM_TYPE, Connection, form_of

FLAGS = ["--backend", "cpu", "--threads", "1", "--idle-timeout", "3600"]
# These make the C library, and so blurd, and libjpeg-turbo see a processor without AVX2.
WITHOUT_AVX2 = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F", "JSIMD_FORCESSE2": "1"}

TURNS = 12

# The mean difference allowed between blurd's JPEG and OpenCV's, in levels.
TOLERANCE = 3

Run = Callable[[], bytes]
Timer = Callable[[float], float]  # From the seconds that it may take to a time in milliseconds.


def request(stack: ExitStack, port: int, picture: Picture, **spec: Any) -> Run:
    text = json.dumps({"format": "jpeg", "quality": QUALITY, **spec}, separators=(",", ":"))
    form = form_of(spec=text.encode(), image=picture.file)
    connection = stack.enter_context(closing(Connection(port, "/process", form, FORM_TYPE)))
    return lambda: bytes(connection.exchange())


def opencv(picture: Picture, way: Way, flags: int = cv2.IMREAD_ANYCOLOR) -> bytes:
    pixels = cv2.imdecode(np.frombuffer(picture.file, np.uint8), flags)
    return opencv_peer.encode(way(pixels), "JPEG")


def turn_ms(run: Callable[[], object], seconds: float) -> float:
    """The median of as many runs as fit, and of one at least."""
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * median(times)


def quickest_turns(rows: list[list[Timer]], seconds: float) -> list[list[float]]:
    """Each turn goes through every row, so that a slow minute of the machine spoils none."""
    turns = [[[timer(seconds / TURNS) for timer in row] for row in rows] for _ in range(TURNS)]
    return [[min(times) for times in zip(*row)] for row in zip(*turns)]


def checked_timers(stack: ExitStack, job: Job, picture: Picture, ports: list[int]) -> list[Timer]:
    """For OpenCV's fastest way, and then for each blurd."""
    ours = [request(stack, port, picture, steps=[job.step]) for port in ports]
    ways = [partial(opencv, picture, way) for way in job.ways]
    theirs = min(ways, key=lambda run: min(turn_ms(run, 1e-3) for _ in range(3)))
    file, *others = (run() for run in ours)
    if any(other != file for other in others):
        raise SystemExit(f"{job.label} gives another file without AVX2")
    difference = cv2.absdiff(decode(file), decode(theirs())).mean()
    if difference > TOLERANCE:
        raise SystemExit(f"{job.label} is {difference:.1f} levels from OpenCV's")
    return [partial(turn_ms, run) for run in (theirs, *ours)]


def filters_table(setup: Setup, ports: list[int]) -> Table:
    picture = setup.runner_up
    jobs = common_jobs(picture.pixels)
    with ExitStack() as stack:
        timers = [checked_timers(stack, job, picture, ports) for job in jobs]
        times = quickest_turns(timers, setup.seconds)
    table = Table(
        "cpu_jobs",
        "Filters on one CPU core",
        f"{setup.processor}; {picture.name}; OpenCV {cv2.__version__}.",
        ["JPEG to JPEG", "blurd, ms", "OpenCV, ms", "Ratio", "Without AVX2, ms", "Times as long"],
    )
    for job, (peer_ms, ms, *slower) in zip(jobs, times):
        without = [f"{slower[0]:.0f}", f"{slower[0] / ms:.1f}"] if slower else ["", ""]
        table.rows.append(
            [job.label, f"{ms:.1f}", f"{peer_ms:.1f}", f"{peer_ms / ms:.1f}x", *without]
        )
    return table


def sharp_thumbnail_ms(picture: Picture, width: int, seconds: float) -> float:
    times, file = run_sharp(picture.file, seconds, width=width, output="JPEG")
    require_jpeg(picture, LONE_THUMBNAIL, file, "sharp")
    return 1e3 * median(times)


def thumbnail_table(setup: Setup, port: int) -> Table:
    """Both peers let libjpeg-turbo shrink the picture while it decodes."""
    picture, version = twelve_megapixels(setup), sharp_version()
    job = resize(picture.pixels, JPEGS[LONE_THUMBNAIL][0])
    with ExitStack() as stack:
        runs: list[Run] = [
            request(stack, port, picture, steps=[job.step], shrink_on_load=True),
            request(stack, port, picture, steps=[job.step]),
            partial(opencv, picture, job.ways[0], cv2.IMREAD_REDUCED_COLOR_4),
        ]
        for run, who in zip(runs, ("blurd", "blurd", "OpenCV")):
            require_jpeg(picture, LONE_THUMBNAIL, run(), who)
        timers: list[Timer] = [partial(turn_ms, run) for run in runs]
        if version:
            timers.append(partial(sharp_thumbnail_ms, picture, job.step["width"]))
        shrunk, whole, *peers = quickest_turns([timers], setup.seconds)[0]
    peer_versions = f"OpenCV {cv2.__version__}; sharp {version or 'absent'}"
    table = Table(
        "thumbnail",
        "A thumbnail on one CPU core",
        f"{setup.processor}; {picture.name}; {peer_versions}.",
        [job.label, "blurd, ms", "OpenCV, ms", "Ratio", "sharp, ms", "Ratio"],
    )
    for label, ms in (("With `shrink_on_load`", shrunk), ("Without", whole)):
        cells = [cell for peer in peers for cell in (f"{peer:.1f}", f"{peer / ms:.2f}x")]
        table.rows.append([label, f"{ms:.1f}", *cells, *[""] * (4 - len(cells))])
    return table


def cpu_jobs(setup: Setup) -> list[Table]:
    """blurd over HTTP, with its client on the same core; the peers in process, with no HTTP."""
    settings: list[dict[str, str]] = [{}, WITHOUT_AVX2] if platform.machine() == "x86_64" else [{}]
    with on_cores(cores()[-1:]), opencv_peer.one_thread(), ExitStack() as stack:
        ports = [stack.enter_context(running(setup.program, FLAGS, s)).port for s in settings]
        tables = [filters_table(setup, ports), thumbnail_table(setup, ports[0])]
    return tables
