"""Whole requests on one CPU core, beside OpenCV and sharp."""

from contextlib import closing
from statistics import median
from typing import NamedTuple

import cv2
import opencv_peer
from results import Table
from service import cores, on_cores, running
from sharp_peer import run_sharp, sharp_version
from suite import Setup, megabytes
from suite_requests import checked_reply, peer_tolerance
from tasks import Picture, Task, dense_kernel, require_right
from traffic import Connection

# A shared machine's speed drifts. So the programs take turns, and each counts its quickest turn.
TURNS = 6


class Turn(NamedTuple):
    seconds: float  # The median.
    stage_ms: list[float]
    size: int


def time_blurd(port: int, task: Task, seconds: float) -> Turn:
    size = len(checked_reply(port, task, "cpu"))
    times: list[float] = []
    stages = []
    with closing(Connection(port, task.path, task.picture.file)) as connection:
        while sum(times) < seconds or len(times) < 3:
            times.append(connection.time())
            stages.append([connection.stage_ms()[s] for s in ("decode", "filter", "encode")])
    return Turn(median(times), [median(stage) for stage in zip(*stages)], size)


def time_opencv(task: Task, way: str, seconds: float) -> Turn:
    work = (task.picture.file, opencv_peer.filters(task.sigma, task.dense)[way], task.output)
    runs: list[list[float]] = []
    with opencv_peer.one_thread():
        file = opencv_peer.run(*work)[0]
        while sum(sum(run) for run in runs) < seconds or len(runs) < 3:
            runs.append(opencv_peer.run(*work)[1])
    require_right(task, file, "OpenCV", peer_tolerance(task))
    whole = median(sum(run) for run in runs)
    return Turn(whole, [1e3 * median(stage) for stage in zip(*runs)], len(file))


def time_sharp(task: Task, seconds: float) -> Turn:
    kernel = dense_kernel(task.dense).ravel().tolist()
    times, file = run_sharp(
        task.picture.file, seconds, sigma=task.sigma, kernel=kernel, output=task.output
    )
    require_right(task, file, "sharp", peer_tolerance(task))
    return Turn(median(times), [], len(file))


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
    version = sharp_version()
    flags = ["--backend", "cpu", "--threads", "1"]
    with on_cores(cores()[-1:]), running(setup.program, flags) as blurd:
        for task in one_core_tasks(setup.runner_up):
            way = opencv_peer.fastest_way(task)
            seconds = setup.seconds / TURNS
            turns = [
                (
                    time_blurd(blurd.port, task, seconds),
                    time_opencv(task, way, seconds),
                    time_sharp(task, seconds) if version else None,
                )
                for _ in range(TURNS)
            ]
            ours, opencv = min(turn[0] for turn in turns), min(turn[1] for turn in turns)
            sharp = min((turn[2] for turn in turns if turn[2]), default=None)
            row = [task.label, f"{ours.seconds * 1e3:.1f}"]
            for peer in (opencv, sharp):
                ms = peer.seconds * 1e3 if peer else 0
                row += [f"{ms:.0f}", f"{peer.seconds / ours.seconds:.1f}x"] if peer else ["", ""]
            sizes = [megabytes(turn.size) for turn in (ours, opencv, sharp) if turn]
            whole.rows.append([*row, " / ".join(sizes)])
            whole.ratios[task.label] = opencv.seconds / ours.seconds
            pairs = [f"{a:.1f} / {b:.1f}" for a, b in zip(ours.stage_ms, opencv.stage_ms)]
            stages.rows.append([task.label, *pairs, way])
    whole.setting = f"{setup.processor}; OpenCV {cv2.__version__}; sharp {version or 'absent'}."
    return [whole, stages]
