"""Common jobs, each as blurd's step and as OpenCV's ways to the same picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from opencv_peer import filters
from tasks import Pixels, dense_kernel

Way = Callable[[Pixels], Pixels]
CLAMP = {"borderType": cv2.BORDER_REPLICATE}


@dataclass
class Job:
    label: str
    step: dict[str, Any]
    ways: list[Way]


def correlation(weights: Pixels) -> list[Way]:
    return [partial(cv2.filter2D, ddepth=-1, kernel=weights / weights.sum(), **CLAMP)]


def offsets(radius: int) -> Pixels:
    """Each kernel entry's dy and dx."""
    return np.mgrid[-radius : radius + 1, -radius : radius + 1]


def round_shape(radius: int) -> Pixels:
    dy, dx = offsets(radius)
    return np.asarray(dx * dx + dy * dy <= radius * radius, np.uint8)


def gaussian(sigma: float) -> Job:
    ways = list(filters(sigma, 0).values())
    return Job(f"Sigma {sigma:g}", {"op": "blur", "sigma": sigma}, ways)


def dense(side: int) -> Job:
    weights = dense_kernel(side)
    step = {"op": "convolve", "kernel": weights.tolist()}
    return Job(f"Dense {side}x{side}", step, correlation(weights))


def disk(radius: int) -> Job:
    step = {"op": "blur", "type": "disk", "radius": radius}
    return Job(f"Disk, radius {radius}", step, correlation(round_shape(radius)))


def motion(length: int, degrees: int) -> Job:
    dy, dx = offsets(length // 2 + 1)
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    along, across = dx * cosine - dy * sine, dx * sine + dy * cosine
    weights = (1 - abs(across)).clip(0) * (length / 2 + 0.5 - abs(along)).clip(0, 1)
    step = {"op": "blur", "type": "motion", "length": length, "angle": degrees}
    return Job(f"Motion, {length} pixels at {degrees} degrees", step, correlation(weights))


def box(radius: int) -> Job:
    way = partial(cv2.blur, ksize=(2 * radius + 1,) * 2, **CLAMP)
    return Job(f"Box, radius {radius}", {"op": "blur", "radius": radius}, [way])


def median(radius: int) -> Job:
    step = {"op": "blur", "type": "median", "radius": radius}
    return Job(f"Median, radius {radius}", step, [partial(cv2.medianBlur, ksize=2 * radius + 1)])


def bilateral(sigma: int) -> Job:
    """OpenCV's window is round and it adds up the channels' distances, so a wider range matches."""
    way = partial(cv2.bilateralFilter, d=4 * sigma + 1, sigmaColor=50, sigmaSpace=sigma, **CLAMP)
    step = {"op": "blur", "type": "bilateral", "sigma": sigma, "range": 30}
    return Job(f"Bilateral, sigma {sigma}", step, [way])


def erode(radius: int, shape: str) -> Job:
    kernel = round_shape(radius) | (shape == "square")
    step = {"op": "erode", "radius": radius, "shape": shape}
    return Job(f"Erode, {shape} of radius {radius}", step, [partial(cv2.erode, kernel=kernel)])


def sharpen(sigma: float) -> Job:
    def way(pixels: Pixels) -> Pixels:
        blurred = cv2.GaussianBlur(pixels, (0, 0), sigma, **CLAMP)
        return np.asarray(cv2.addWeighted(pixels, 2, blurred, -1, 0))

    return Job(f"Sharpen, sigma {sigma:g}", {"op": "sharpen", "sigma": sigma}, [way])


def resize(picture: Pixels, width: int) -> Job:
    """OpenCV's Lanczos does not widen when it shrinks, so its area mean stands in."""
    size = (width, round(picture.shape[0] * width / picture.shape[1]))
    way = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA)
    return Job(f"Resize to {width} wide", {"op": "resize", "width": width}, [way])


def common_jobs(picture: Pixels) -> list[Job]:
    return [
        *map(gaussian, (1, 3, 4, 5, 7, 10)),
        *map(dense, (3, 9, 19, 31, 63, 127, 255, 511)),
        *map(disk, (10, 40, 63)),
        motion(45, 30),
        box(10),
        *map(median, (1, 2, 3, 4, 7)),
        bilateral(2),
        erode(2, "square"),
        erode(7, "disk"),
        sharpen(1),
        resize(picture, 800),
    ]
