"""OpenCV doing blurd's job, in this process or behind aiohttp. Run as a program, it is one such
server on the listening socket whose descriptor it is given."""

import math
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import cv2
from aiohttp import web
from service import HOST
from tasks import QUALITY, Pixels, Task, decode, dense_kernel


def filters(sigma: float, dense: int) -> dict[str, Callable[[Pixels], Pixels]]:
    """Each of OpenCV's ways to do the work. All cut the Gaussian at 3 sigma, as GaussianBlur does
    for 8 bits."""
    border = {"borderType": cv2.BORDER_REPLICATE}
    if dense:
        kernel = dense_kernel(dense) / dense_kernel(dense).sum()
        return {"filter2D": partial(cv2.filter2D, ddepth=-1, kernel=kernel, **border)}
    taps = cv2.getGaussianKernel(2 * math.ceil(3 * sigma) + 1, sigma, cv2.CV_32F)
    return {
        "GaussianBlur": partial(cv2.GaussianBlur, ksize=(0, 0), sigmaX=sigma, **border),
        "sepFilter2D": partial(cv2.sepFilter2D, ddepth=-1, kernelX=taps, kernelY=taps, **border),
        "filter2D": partial(cv2.filter2D, ddepth=-1, kernel=taps @ taps.T, **border),
    }


def encode(pixels: Pixels, output: str) -> bytes:
    """OpenCV's default for PNG is its fastest setting that compresses."""
    options = [cv2.IMWRITE_JPEG_QUALITY, QUALITY] if output == "JPEG" else []
    return bytes(cv2.imencode("." + output.lower(), pixels, options)[1])


def run(file: bytes, way: Callable[[Pixels], Pixels], output: str) -> tuple[bytes, list[float]]:
    """The result, and the seconds taken to decode, filter and encode."""
    start = time.perf_counter()
    pixels = decode(file)
    decoded = time.perf_counter()
    pixels = way(pixels)
    filtered = time.perf_counter()
    file = encode(pixels, output)
    return file, [decoded - start, filtered - decoded, time.perf_counter() - filtered]


@contextmanager
def one_thread() -> Iterator[None]:
    cv2.setNumThreads(1)
    yield
    cv2.setNumThreads(-1)


def fastest_way(task: Task) -> str:
    def seconds(way: Callable[[Pixels], Pixels]) -> float:
        start = time.perf_counter()
        way(task.picture.pixels[:1080, :1920])
        return time.perf_counter() - start

    ways = filters(task.sigma, task.dense)
    with one_thread():
        return min(ways, key=lambda name: min(seconds(ways[name]) for _ in range(2)))


def path(task: Task, way: str) -> str:
    return f"/{way}/{task.sigma}/{task.dense}/{task.output}"


@contextmanager
def serving(processes: int) -> Iterator[list[int]]:
    """Each process has a port of its own, so that the load is spread perfectly."""
    with ExitStack() as stack:
        ports = []
        for _ in range(processes):
            with socket.create_server((HOST, 0)) as listener:
                ports.append(listener.getsockname()[1])
                command = [sys.executable, __file__, str(listener.fileno())]
                process = subprocess.Popen(command, pass_fds=[listener.fileno()])
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield ports


async def handle(request: web.Request) -> web.Response:
    keys = request.match_info
    way = filters(float(keys["sigma"]), int(keys["dense"]))[keys["way"]]
    return web.Response(body=run(await request.read(), way, keys["output"])[0])


if __name__ == "__main__":
    cv2.setNumThreads(1)
    app = web.Application(client_max_size=1 << 30)
    app.router.add_post("/{way}/{sigma}/{dense}/{output}", handle)
    given = socket.socket(fileno=int(sys.argv[1]))
    web.run_app(app, sock=given, print=lambda _: None, access_log=None)
