"""The redact step on one CPU core, beside the same means taken with OpenCV."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import cv2
import numpy as np
import opencv_peer
from cpu_jobs import Job
from results import Table
from service import cores, on_cores, running
from suite import Setup
from suite_cpu_jobs import FLAGS, checked_timers, quickest_turns
from tasks import Pixels

Box = tuple[int, int, int, int]


def blocks(means: Pixels, size: tuple[int, int]) -> Pixels:
    return np.asarray(cv2.resize(means, size, interpolation=cv2.INTER_NEAREST))


def blend(means: Pixels, size: tuple[int, int]) -> Pixels:
    """A box over a linear enlargement makes a quadratic B-spline."""
    smooth = cv2.blur(cv2.resize(means, (68, 68)), (17, 17), borderType=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(smooth, size))


def with_opencv(
    boxes: list[Box], paint: Callable[[Pixels, tuple[int, int]], Pixels], pixels: Pixels
) -> Pixels:
    for left, top, right, bottom in boxes:
        part = pixels[top:bottom, left:right]
        means = cv2.resize(part, (4, 4), interpolation=cv2.INTER_AREA)
        part[:] = paint(means, (right - left, bottom - top))
    return pixels


def jobs_for(width: int, height: int) -> list[Job]:
    across, down = width // 64, height // 64
    corners = [(x * across, y * down) for y in range(64) for x in range(64)]
    covers: dict[str, list[Box]] = {
        "One face": [(width // 4, height // 4, width // 4 + height // 5, height // 2)],
        "The whole picture": [(0, 0, width, height)],
        "4096 boxes": [(x, y, x + across * 2 // 3, y + down * 3 // 4) for x, y in corners],
    }
    return [
        Job(
            f"{name}, {style}",
            {"op": "redact", "style": style, "regions": [{"box": box} for box in boxes]},
            [partial(with_opencv, boxes, paint)],
        )
        for name, boxes in covers.items()
        for style, paint in (("pixelate", blocks), ("blur", blend))
    ]


def redact(setup: Setup) -> list[Table]:
    """blurd over HTTP, with its client on the same core; OpenCV in process, with no HTTP."""
    picture = setup.lead
    jobs = jobs_for(picture.pixels.shape[1], picture.pixels.shape[0])
    with on_cores(cores()[-1:]), opencv_peer.one_thread(), ExitStack() as stack:
        port = stack.enter_context(running(setup.program, FLAGS)).port
        timers = [checked_timers(stack, job, picture, [port]) for job in jobs]
        times = quickest_turns(timers, setup.seconds)
    table = Table(
        "redact",
        "Redaction on one CPU core",
        f"{setup.processor}; {picture.name}; OpenCV {cv2.__version__}.",
        ["JPEG to JPEG", "blurd, ms", "OpenCV, ms", "Ratio"],
    )
    for job, (peer_ms, ms) in zip(jobs, times):
        table.rows.append([job.label, f"{ms:.1f}", f"{peer_ms:.1f}", f"{peer_ms / ms:.1f}x"])
    return [table]
