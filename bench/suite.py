"""What every suite is given."""

import json
import platform
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from service import cores, running
from tasks import Picture, Task


def megabytes(size: float) -> str:
    return f"{size / 1e6:.2f}"


@dataclass
class Setup:
    program: Path
    pictures: list[Picture]
    seconds: float  # How long each figure is measured for.
    heics: list[Picture]  # Only their names and files are of use.

    def jpeg_nearest(self, pixels: int) -> Picture:
        jpegs = [picture for picture in self.pictures if picture.format == "JPEG"]
        return min(jpegs, key=lambda picture: abs(picture.area - pixels))

    @property
    def lead(self) -> Picture:
        """The picture that gets every kind of request on the whole machine."""
        return self.jpeg_nearest(3840 * 2160)

    @property
    def runner_up(self) -> Picture:
        """The picture for one core."""
        return self.jpeg_nearest(1920 * 1080)

    @cached_property
    def lead_tasks(self) -> list[Task]:
        """The lead picture as people send it."""
        lead = self.lead
        return [
            Task(lead, sigma=3),
            Task(lead, "JPEG", sigma=3),
            Task(lead.as_png(), sigma=3),
            Task(lead.as_progressive(), sigma=3),
        ]

    @cached_property
    def _info(self) -> dict[str, str]:
        with running(self.program, []) as blurd:
            return dict(json.loads(blurd.get("/info")[1]))

    @property
    def backend(self) -> str:
        return self._info["backend"]

    @property
    def backends(self) -> list[str]:
        return sorted({"cpu", self.backend})

    @property
    def flags(self) -> list[str]:
        return ["--backend", self.backend]

    @property
    def processor(self) -> str:
        about = Path("/proc/cpuinfo").read_text()
        names = re.findall(r"model name\s*: (.*)", about) or [platform.machine()]
        vectors = " with AVX-512" if "avx512bw" in about else " with AVX2" * ("avx2" in about)
        return f"{names[0]}{vectors}"

    @property
    def hardware(self) -> str:
        host = f"{len(cores())} cores of {self.processor}"
        return f"{self._info['device']} and {host}" if self.backend == "gpu" else host
