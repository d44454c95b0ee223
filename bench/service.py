"""A blurd process on loopback, and what the system says of it."""

import http.client
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

HOST = "127.0.0.1"


def connect(port: int) -> http.client.HTTPConnection:
    return http.client.HTTPConnection(HOST, port, timeout=120)


@dataclass
class Service:
    pid: int
    port: int

    def get(self, path: str) -> tuple[int, bytes]:
        with closing(connect(self.port)) as connection:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def metric(self, name: str) -> float:
        return float(re.findall(rf"(?m)^{name} (\S+)", self.get("/metrics")[1].decode())[0])

    def resident_mib(self, peak: bool = False) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{'VmHWM' if peak else 'VmRSS'}:\s*(\d+)", status)[0]) / 1024

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def wakeups(self) -> int:
        """How often its own threads have gone back to sleep. NVIDIA's driver has others, which
        poll. That of its video decoder has no name of its own."""
        count = 0
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                status = (thread / "status").read_text()
                if thread.name == str(self.pid) or re.match(r"Name:\t(blurd|MHD)-", status):
                    count += int(re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[0])
        return count

    def cpu_seconds(self) -> float:
        """With those of the helper, and of its workers that have ended."""
        ticks = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(FileNotFoundError, ProcessLookupError):
                fields = stat.read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:15])) if int(fields[1]) == self.pid else 0
        # The id that clock_getcpuclockid() would give: Python does not wrap it.
        return time.clock_gettime(~self.pid << 3 | 2) + ticks / os.sysconf("SC_CLK_TCK")


def cores() -> list[int]:
    """Those that this thread may use."""
    return sorted(os.sched_getaffinity(0))


@contextmanager
def on_cores(chosen: Sequence[int]) -> Iterator[None]:
    """For this thread, and the processes that it starts meanwhile."""
    allowed = cores()
    os.sched_setaffinity(0, chosen)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def device_memory_mib() -> int:
    """In use on all GPUs, by any process: containers hide whose it is."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query).split()))


def unused_port() -> int:
    with socket.create_server((HOST, 0)) as unused:
        return int(unused.getsockname()[1])


@contextmanager
def running(
    program: Path, flags: Sequence[str], variables: Mapping[str, str] = {}
) -> Iterator[Service]:
    """Starts the program, and at the end requires that SIGTERM makes it exit with 0."""
    port = unused_port()
    command = [str(program.resolve()), "--host", HOST, "--port", str(port), *flags]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, env={**os.environ, **variables})
        try:
            service = Service(process.pid, port)
            wait_until_ready(service, process)
            yield service
            process.terminate()
            if process.wait(60) != 0:
                raise RuntimeError(f"blurd exited with {process.returncode}")
        except BaseException:
            process.kill()
            process.wait()
            log.seek(max(0, log.tell() - 8000))
            print("The end of blurd's log:", log.read().decode(errors="replace"), sep="\n")
            raise


def wait_until_ready(
    service: Service, process: "subprocess.Popen[bytes]", path: str = "/readyz"
) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError):
            if service.get(path)[0] == 200:
                return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args!r} did not become ready")
