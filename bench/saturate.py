"""Loads blurd fully with wrk, since a client in Python cannot keep up with it."""

import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple, Protocol

from service import HOST, Service, cores
from tasks import Picture

SCRIPT = Path(__file__).with_name("wrk.lua")


class Request(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def picture(self) -> Picture: ...


class Saturation(NamedTuple):
    rate: float  # Replies a second.
    cpu_ms: float  # The server's time on all cores for each reply, the kernel's share included.


def run_wrk(server: Service, path: str, arguments: list[str], seconds: float) -> Saturation:
    """With two connections for each core that this process may use. Every reply must be a 200."""
    threads = len(cores())
    before = server.cpu_seconds()
    report = subprocess.check_output([
        "wrk", f"--threads={threads}", f"--connections={2 * threads}", "--timeout=60",
        f"--duration={math.ceil(seconds)}", f"--script={SCRIPT}",
        f"http://{HOST}:{server.port}{path}", "--", *arguments,
    ])  # fmt: skip
    used = server.cpu_seconds() - before
    found = json.loads(report.splitlines()[-1])
    if found["failures"] or not found["replies"]:
        raise SystemExit(f"wrk found {found} on {path[:200]}")
    return Saturation(found["replies"] / found["seconds"], 1e3 * used / found["replies"])


def saturate(blurd: Service, task: Request, seconds: float) -> Saturation:
    with tempfile.NamedTemporaryFile() as body:
        body.write(task.picture.file)
        body.flush()
        return run_wrk(blurd, task.path, ["POST", body.name], seconds)


def saturate_with_gets(server: Service, paths: list[str], seconds: float) -> Saturation:
    """Asks for each path in turn, round and round."""
    return run_wrk(server, paths[0], ["GET", *paths], seconds)
