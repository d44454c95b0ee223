"""Images by URL: a GET from a folder beside a POST of the same file, and the cost of a 304."""

import json
import re
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from results import Table
from service import Service, running
from suite import Setup
from suite_outputs import twelve_megapixels
from tasks import Picture
from traffic import Connection

TURNS = 8


def measure(blurd: Service, connections: list[Connection], seconds: float) -> list[str]:
    """For each: the median milliseconds of a request, and blurd's CPU time for one. They take
    turns, so that a busy moment harms all alike."""
    times: list[list[float]] = [[] for _ in connections]
    cpu = [0.0 for _ in connections]
    for _ in range(TURNS):
        for index, connection in enumerate(connections):
            before = blurd.cpu_seconds()
            times[index] += connection.times(seconds / TURNS)
            cpu[index] += blurd.cpu_seconds() - before
    figures = [(median(taken), used / len(taken)) for taken, used in zip(times, cpu)]
    return [f"{1e3 * wall:.2f} / {1e3 * used:.2f}" for wall, used in figures]


def row(blurd: Service, picture: Picture, width: int, seconds: float) -> list[str]:
    url = f"/image/bench/picture?width={width}&format=jpeg"
    steps = json.dumps([{"op": "resize", "width": width}])
    path = "/process?" + urlencode({"steps": steps, "format": "jpeg"})
    with (
        closing(Connection(blurd.port, path, picture.file)) as post,
        closing(Connection(blurd.port, url, None)) as get,
    ):
        if get.exchange() != post.exchange():
            raise SystemExit(f"{picture.name} by URL is not what its upload gives")
        tag = re.findall(r"(?i)etag: (\S+)", get.head)[0]
        with closing(Connection(blurd.port, url, None, known_tag=tag)) as again:
            return [f"{picture.name} to {width} px", *measure(blurd, [post, get, again], seconds)]


def urls(setup: Setup) -> list[Table]:
    table = Table(
        "urls",
        "A JPEG from a folder, beside its upload",
        f"Each cell is a request's time / blurd's CPU time, in ms. {setup.hardware}.",
        ["Request", "POST", "GET", "GET that gets 304"],
    )
    large = twelve_megapixels(setup)
    with tempfile.TemporaryDirectory() as folder:
        sources = ["--sources", f"bench={folder}", "--public-sources", "bench"]
        with running(setup.program, [*setup.flags, *sources]) as blurd:
            for picture, width in (
                (large, 1200),
                (setup.runner_up, 640),
                (large.resized(320, 240), 160),
            ):
                Path(folder, "picture").write_bytes(picture.file)
                table.rows.append(row(blurd, picture, width, setup.seconds))
    return [table]
