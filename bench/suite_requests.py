"""Whole requests under load: beside aiohttp + OpenCV, by kind of file, and among long ones."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median, quantiles

import cv2
import opencv_peer
from results import Table
from saturate import saturate
from service import cores, on_cores, running
from suite import Setup, megabytes
from tasks import Task, draw_picture, one_colour, require_right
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


def ms_alone(port: int, task: Task, seconds: float) -> float:
    with closing(Connection(port, task.path, task.picture.file)) as connection:
        return 1e3 * median(connection.times(seconds / 8))


def throughput(setup: Setup) -> list[Table]:
    table = Table(
        "throughput",
        "Requests a second, beside aiohttp + OpenCV on all cores",
        f"{setup.hardware}; OpenCV {cv2.__version__}.",
        ["Request", "blurd/s", "OpenCV/s", "Ratio", "Alone, ms", "OpenCV, ms", "Host CPU, ms",
         "MB out"],
    )  # fmt: skip
    tasks = setup.lead_tasks + [Task(p, sigma=3) for p in setup.pictures if p is not setup.lead]
    with running(setup.program, setup.flags) as blurd, opencv_peer.serving(len(cores())) as peers:
        for task in tasks:
            body, way = task.picture.file, opencv_peer.fastest_way(task)
            peer_path = opencv_peer.path(task, way)
            ours = checked_reply(blurd.port, task, setup.backend)
            theirs = fetch(peers[0], peer_path, body)[0]
            require_right(task, theirs, "OpenCV", peer_tolerance(task))

            alone = ms_alone(blurd.port, task, setup.seconds)
            with closing(Connection(peers[0], peer_path, body)) as connection:
                peer_alone = 1e3 * min(connection.times(0))
            rate, cpu_ms = saturate(blurd, task, setup.seconds)
            peer_rate = requests_per_second(peers, peer_path, body, setup.seconds)
            table.rows.append([
                task.label, f"{rate:.0f}", f"{peer_rate:.1f}", f"{rate / peer_rate:.1f}x",
                f"{alone:.1f}", f"{peer_alone:.0f}", f"{cpu_ms:.1f}",
                f"{megabytes(len(ours))} / {megabytes(len(theirs))}",
            ])  # fmt: skip
            if len(table.rows) <= 5:
                table.ratios[task.label] = rate / peer_rate
    return [table]


def flat_and_small_tasks(setup: Setup) -> list[Task]:
    """What a device does not take to easily: flat areas, and jobs that are mostly fixed cost."""
    lead = setup.lead
    pictures = [lead.on_white(), one_colour(), lead.resized(640, 360), lead.resized(200, 200)]
    return [Task(picture, "JPEG", sigma=3) for picture in pictures]


def flat_and_small(setup: Setup) -> list[Table]:
    table = Table(
        "flat_and_small",
        "Flat and small JPEGs",
        f"{setup.hardware}.",
        ["Request", "Back end", "Requests/s", "Alone, ms", "Host CPU, ms"],
    )
    tasks = flat_and_small_tasks(setup)
    for backend in reversed(setup.backends):
        with running(setup.program, ["--backend", backend]) as blurd:
            for task in tasks:
                checked_reply(blurd.port, task, backend)
                alone = ms_alone(blurd.port, task, setup.seconds)
                rate, cpu_ms = saturate(blurd, task, setup.seconds)
                figures = [f"{rate:.0f}", f"{alone:.1f}", f"{cpu_ms:.2f}"]
                table.rows.append([task.label, backend.upper(), *figures])
    return [table]


def four_cores(setup: Setup) -> list[Table]:
    """A rented GPU comes with about four cores. The clients run on the others."""
    ours, others = cores()[:4], cores()[4:]
    if not others:
        print("skipped: four_cores, which needs more cores for its clients")
        return []
    table = Table(
        "four_cores",
        "Held to four cores",
        f"{setup.hardware}, of which blurd has 4.",
        ["Request", "Requests/s", "Host CPU, ms"],
    )
    with on_cores(ours), running(setup.program, setup.flags) as blurd, on_cores(others):
        for task in setup.lead_tasks:
            checked_reply(blurd.port, task, setup.backend)
            rate, cpu_ms = saturate(blurd, task, setup.seconds)
            table.rows.append([task.label, f"{rate:.0f}", f"{cpu_ms:.1f}"])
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
