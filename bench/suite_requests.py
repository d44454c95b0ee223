"""Whole requests on the whole machine: beside aiohttp + OpenCV, and among long ones."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import median, quantiles

import cv2
import opencv_peer
from results import Table
from service import running
from suite import Setup, megabytes
from tasks import Task, draw_picture, require_right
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
