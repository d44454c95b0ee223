"""Whole requests beside the peers: on the whole machine, and on one core."""

import base64
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median, quantiles

import cv2
import opencv_peer
from results import Table
from service import running
from suite import Setup, megabytes
from tasks import QUALITY, Picture, Task, dense_kernel, draw_picture, require_right
from traffic import Connection, fetch, requests_per_second

# The peers cut the Gaussian short and do not premultiply, so they need only be recognisable.
OUR_TOLERANCE, PEER_TOLERANCE, PEER_TOLERANCE_WITH_ALPHA = 1.5, 40, 128


def peer_tolerance(task: Task) -> float:
    has_alpha = task.picture.pixels.shape[2:] == (4,)
    return PEER_TOLERANCE_WITH_ALPHA if has_alpha else PEER_TOLERANCE


def checked_reply(port: int, task: Task, backend: str) -> bytes:
    file, head = fetch(port, task.path, task.picture.file)
    if f"Blurd-Backend: {backend}" not in head:
        raise SystemExit(f"{task.label} did not run on the {backend}")
    require_right(task, file, "blurd", OUR_TOLERANCE)
    return file


def throughput(setup: Setup) -> list[Table]:
    cores = len(os.sched_getaffinity(0))
    table = Table(
        "throughput",
        "Requests a second, beside aiohttp + OpenCV on all cores",
        f"{setup.hardware}; OpenCV {cv2.__version__}.",
        ["Request", "blurd/s", "OpenCV/s", "Ratio", "One alone, ms", "OpenCV, ms", "MB out"],
    )
    lead = setup.lead
    tasks = [Task(lead, sigma=3), Task(lead, "JPEG", sigma=3), Task(lead.as_png(), sigma=3)]
    tasks += [Task(picture, sigma=3) for picture in setup.pictures if picture is not lead]
    with running(setup.program, setup.flags) as blurd, opencv_peer.serving(cores) as peers:
        for task in tasks:
            body, way = task.picture.file, opencv_peer.fastest_way(task)
            peer_path = opencv_peer.path(task, way)
            ours = checked_reply(blurd.port, task, setup.backend)
            theirs = fetch(peers[0], peer_path, body)[0]
            require_right(task, theirs, "OpenCV", peer_tolerance(task))

            with closing(Connection(blurd.port, task.path, body)) as connection:
                alone = median(connection.times(setup.seconds / 8))
            with closing(Connection(peers[0], peer_path, body)) as connection:
                peer_alone = min(connection.times(0))
            rate = requests_per_second([blurd.port] * 2 * cores, task.path, body, setup.seconds)
            peer_rate = requests_per_second(peers, peer_path, body, setup.seconds)
            table.rows.append([
                task.label, f"{rate:.0f}", f"{peer_rate:.1f}", f"{rate / peer_rate:.1f}x",
                f"{alone * 1e3:.1f}", f"{peer_alone * 1e3:.0f}",
                f"{megabytes(len(ours))} / {megabytes(len(theirs))}",
            ])  # fmt: skip
            if len(table.rows) <= 4:
                table.ratios[task.label] = rate / peer_rate
    return [table]


def fairness(setup: Setup) -> list[Table]:
    clients = 8
    long, short = Task(setup.lead, dense=63), Task(draw_picture("small", 320, 240), sigma=3)
    table = Table(
        "fairness",
        "Small requests among long ones",
        f"{setup.hardware}; {clients} clients send {long.label}.",
        ["320x240 JPEG to PNG, sigma 3", "Median, ms", "99th percentile, ms", "Long ones/s"],
    )
    with running(setup.program, setup.flags) as blurd, ThreadPoolExecutor(1) as pool:
        for task in (short, long):
            checked_reply(blurd.port, task, setup.backend)
        for label, count in (("Alone", 0), ("Among the long ones", clients)):
            load = ([blurd.port] * count, long.path, long.picture.file, 2 * setup.seconds + 0.4)
            rate = pool.submit(requests_per_second, *load) if count else None
            time.sleep(0.2)
            with closing(Connection(blurd.port, short.path, short.picture.file)) as connection:
                times = connection.times(2 * setup.seconds if count else setup.seconds / 4)
            figures = (median(times), quantiles(times, n=100, method="inclusive")[98])
            served = f"{rate.result():.1f}" if rate else ""
            table.rows.append([label, *(f"{t * 1e3:.1f}" for t in figures), served])
    return [table]


@contextmanager
def on_one_core() -> Iterator[None]:
    """For this thread, and the processes that it starts meanwhile."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    yield
    os.sched_setaffinity(0, allowed)


def time_blurd(port: int, task: Task, seconds: float) -> tuple[int, float, list[float]]:
    size = len(checked_reply(port, task, "cpu"))
    with closing(Connection(port, task.path, task.picture.file)) as connection:
        whole = median(connection.times(seconds))
        stages = []
        for _ in range(5):
            connection.exchange()
            stages.append([connection.stage_ms()[s] for s in ("decode", "filter", "encode")])
    return size, whole, [median(stage) for stage in zip(*stages)]


def time_opencv(task: Task, way: str, seconds: float) -> tuple[int, float, list[float]]:
    work = (task.picture.file, opencv_peer.filters(task.sigma, task.dense)[way], task.output)
    runs: list[list[float]] = []
    with opencv_peer.one_thread():
        file = opencv_peer.run(*work)[0]
        while sum(sum(run) for run in runs) < seconds or len(runs) < 3:
            runs.append(opencv_peer.run(*work)[1])
    require_right(task, file, "OpenCV", peer_tolerance(task))
    whole = median(sum(run) for run in runs)
    return len(file), whole, [1e3 * median(stage) for stage in zip(*runs)]


def time_sharp(task: Task, seconds: float) -> tuple[int, float, str] | None:
    node = shutil.which("node")
    if not node or subprocess.run([node, "-e", "require('sharp')"], capture_output=True).returncode:
        return None
    order = {
        "file": base64.b64encode(task.picture.file).decode(),
        "sigma": task.sigma,
        "kernel": dense_kernel(task.dense).ravel().tolist(),
        "output": task.output,
        "quality": QUALITY,
        "seconds": seconds,
    }
    script = Path(__file__).with_name("sharp_peer.js")
    answer = json.loads(subprocess.check_output([node, script], input=json.dumps(order).encode()))
    file = base64.b64decode(answer["file"])
    require_right(task, file, "sharp", peer_tolerance(task))
    return len(file), median(answer["times"]), answer["version"]


def one_core_tasks(picture: Picture) -> list[Task]:
    return [
        Task(picture, sigma=3),
        Task(picture.as_png(), sigma=3),
        Task(picture, sigma=50),
        Task(picture, dense=15),
        Task(picture, "JPEG", sigma=3),
    ]


def one_core(setup: Setup) -> list[Table]:
    """blurd over HTTP, with its client on the same core; the peers in process, with no HTTP."""
    columns = ["Request", "blurd, ms", "OpenCV, ms", "Ratio", "sharp, ms", "Ratio", "MB out"]
    whole = Table("one_core", "One CPU core, beside OpenCV's fastest way", "", columns)
    columns = ["blurd / OpenCV, ms", "Decode", "Filter", "Encode", "OpenCV's fastest filter"]
    stages = Table("stages", "One CPU core, by stage", "The same run.", columns)
    sharp_version = "was not installed"
    with on_one_core(), running(setup.program, ["--backend", "cpu", "--threads", "1"]) as blurd:
        for task in one_core_tasks(setup.runner_up):
            way = opencv_peer.fastest_way(task)
            size, ours, our_stages = time_blurd(blurd.port, task, setup.seconds)
            peer_size, theirs, peer_stages = time_opencv(task, way, setup.seconds)
            sizes, beside_sharp = [size, peer_size], ["", ""]
            if sharp := time_sharp(task, setup.seconds):
                sharp_size, sharp_seconds, sharp_version = sharp
                sizes.append(sharp_size)
                beside_sharp = [f"{sharp_seconds * 1e3:.0f}", f"{sharp_seconds / ours:.1f}x"]
            whole.rows.append([
                task.label, f"{ours * 1e3:.1f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.1f}x",
                *beside_sharp, " / ".join(map(megabytes, sizes)),
            ])  # fmt: skip
            whole.ratios[task.label] = theirs / ours
            pairs = [f"{a:.1f} / {b:.1f}" for a, b in zip(our_stages, peer_stages)]
            stages.rows.append([task.label, *pairs, way])
    whole.setting = f"{setup.processor}; OpenCV {cv2.__version__}; sharp {sharp_version}."
    return [whole, stages]
