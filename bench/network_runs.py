"""Gives one input to a network in blurd and in onnxruntime, for the benchmarks and the tests."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
BENCH = Path(__file__).resolve().parent
# A Python that has onnx and onnxruntime, which Debian 12 lacks and conda-forge has.
ONNX_PYTHON = os.environ.get("ONNX_PYTHON", "python3")


def onnxruntime_version() -> str:
    """Empty if it is not installed."""
    command = [ONNX_PYTHON, "-c", "import onnx, onnxruntime; print(onnxruntime.__version__)"]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


class Run(NamedTuple):
    output: Floats  # By row, column and channel.
    seconds: list[float]


@dataclass
class Network:
    build: Path
    name: str  # "faces" or "person"

    @property
    def file(self) -> Path:
        lines = [
            line.split() for line in (BENCH.parent / "find/models.txt").read_text().splitlines()
        ]
        return self.build / "models" / next(line[2] for line in lines if line[0] == self.name)

    def input_of(self, rgb: NDArray[np.uint8]) -> Floats:
        values = rgb.astype(np.float32) / np.float32(255)
        return (2 * values - 1 if self.name == "faces" else values).astype(np.float32)

    def in_blurd(self, values: Floats, threads: int = 1, seconds: float = 0) -> Run:
        command = [self.build / "bench/networks", "run", self.file.parent, self.name]
        padded = np.pad(values, [(0, 0), (0, 0), (0, 1)])
        output, times = run(list(map(str, command)), padded, threads, seconds)
        height, width = values.shape[:2]
        if self.name == "faces":
            return Run(output.reshape(height // 4, width // 4, -1), times)
        squares = output.reshape(height // 2, width // 2, 2, 2)
        return Run(squares.transpose(0, 2, 1, 3).reshape(height, width, 1), times)

    def in_onnxruntime(self, values: Floats, threads: int = 1, seconds: float = 0) -> Run:
        command = [ONNX_PYTHON, str(BENCH / "onnx_peer.py"), str(self.file)]
        output, times = run(command, values, threads, seconds)
        height, width = values.shape[:2]
        if self.name == "faces":  # blurd leaves out most of the key points.
            return Run(output.reshape(height // 4, width // 4, -1)[..., :8], times)
        return Run(output.reshape(height, width, 1), times)


def run(command: list[str], values: Floats, threads: int, seconds: float) -> Run:
    numbers = map(str, [values.shape[1], values.shape[0], threads, seconds])
    done = subprocess.run([*command, *numbers], input=values.tobytes(), capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())
    return Run(np.frombuffer(done.stdout, np.float32), list(map(float, done.stderr.split())))
