"""HEIC photographs to JPEGs for the web, on the whole machine, beside libheif + OpenCV."""

import json
import multiprocessing
import time
import timeit
from functools import partial
from multiprocessing.pool import Pool
from urllib.parse import quote

import cv2
import libheif_peer
import vips_peer
from results import Table
from saturate import saturate
from service import cores, running
from suite import Setup
from suite_requests import ms_alone
from tasks import QUALITY, Picture, Task, decode
from traffic import fetch

WIDTH = 1200
MEAN_DIFFERENCE = 4  # In levels: the two resize with different kernels.


class Thumbnail(Task):
    @property
    def label(self) -> str:
        return f"{self.picture.name} to {WIDTH} px"

    @property
    def path(self) -> str:
        steps = quote(json.dumps([{"op": "resize", "width": WIDTH}]))
        return f"/process?steps={steps}&format=jpeg&quality={QUALITY}"


def made_heic(picture: Picture) -> Picture:
    """A phone would cut it into tiles, which libvips cannot."""
    file = vips_peer.run(picture.resized(4032, 3024).file, ".heic[Q=50,bitdepth=8]")
    return Picture("12 MP in one tile", file)


def peer_rate(file: bytes, seconds: float, _process: int) -> float:
    cv2.setNumThreads(1)
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + seconds:
        libheif_peer.to_jpeg(file, WIDTH, 0)
        count += 1
    return count / (time.perf_counter() - start)


def idle_pool() -> Pool:
    """A process for each core. It waits for their imports, which would slow what is timed first."""
    processes = multiprocessing.get_context("spawn")  # OpenCV's threads do not survive a fork.
    started = processes.Barrier(len(cores()) + 1)
    pool = processes.Pool(len(cores()), started.wait)
    started.wait()
    return pool


def heic(setup: Setup) -> list[Table]:
    with running(setup.program, setup.flags) as blurd, idle_pool() as pool:
        if "heic" not in json.loads(blurd.get("/info")[1])["formats"]["input"]:
            print("skipped: the heic suite, which needs a build that reads HEIC")
            return []
        table = Table(
            "heic",
            "HEIC photographs a second, beside libheif + OpenCV on all cores",
            f"{setup.hardware}; libheif {libheif_peer.version()} and OpenCV {cv2.__version__}, "
            "with no HTTP.",
            ["To JPEG", "blurd/s", "libheif/s", "Ratio", "Alone, ms", "libheif, ms",
             "Host CPU, ms"],
        )  # fmt: skip
        for picture in setup.heics or [made_heic(setup.lead)]:
            task = Thumbnail(picture)
            by_peer = partial(libheif_peer.to_jpeg, picture.file, WIDTH, len(cores()))
            ours = fetch(blurd.port, task.path, picture.file)[0]
            if (error := cv2.absdiff(decode(ours), decode(by_peer())).mean()) > MEAN_DIFFERENCE:
                raise SystemExit(f"blurd and libheif differ by {error:.1f} levels on {task.label}")
            alone = ms_alone(blurd.port, task, setup.seconds)
            peer_alone = 1e3 * min(timeit.repeat(by_peer, number=1, repeat=3))
            saturate(blurd, task, 1)  # The GPU's decoders are made as they are first needed.
            rate, cpu_ms = saturate(blurd, task, setup.seconds)
            peer = sum(pool.map(partial(peer_rate, picture.file, setup.seconds), cores(), 1))
            table.rows.append([
                task.label, f"{rate:.0f}", f"{peer:.1f}", f"{rate / peer:.1f}x", f"{alone:.1f}",
                f"{peer_alone:.0f}", f"{cpu_ms:.1f}",
            ])  # fmt: skip
            table.ratios[task.label] = rate / peer
    return [table]
