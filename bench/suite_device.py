"""blurd beside NVIDIA's libraries on the GPU, timed by the C programs in this folder."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from results import Table
from saturate import saturate
from service import running
from suite import Setup
from suite_requests import checked_reply
from tasks import Task


def find_program(setup: Setup, name: str) -> Path | None:
    """None, with the reason, if it cannot run."""
    program = setup.program.parent / "bench" / name
    if setup.backend != "gpu" or not program.exists():
        print(f"skipped: {name}, which needs a GPU and a toolkit with NPP and nvJPEG")
        return None
    return program


def measure(setup: Setup, name: str) -> list[dict[str, Any]]:
    """The program's JSON lines for the lead picture."""
    program = find_program(setup, name)
    if not program:
        return []
    with tempfile.NamedTemporaryFile() as file:
        file.write(setup.lead.file)
        file.flush()
        lines = subprocess.check_output([program, file.name]).splitlines()
    return [json.loads(line) for line in lines]


def kernels(setup: Setup) -> list[Table]:
    table = Table(
        "kernels",
        "One kernel, beside NPP's fastest way",
        f"{setup.hardware}; {setup.lead.name}.",
        ["Kernel", "blurd, ms", "NPP, ms", "Ratio", "NPP's way", "Floor, ms", "Set by"],
    )
    for line in measure(setup, "kernels"):
        peer = ["", "", ""]
        if "peer" in line:
            peer = [f"{line['peer_ms']:.3f}", f"{line['ratio']:.1f}x", line["peer"][len("NPP ") :]]
        floor = [f"{line['floor_ms']:.3f}", line["floor"]] if "floor" in line else ["", ""]
        table.rows.append([line["case"], f"{line['ms']:.3f}", *peer, *floor])
    return [table]


def jpeg_decode(setup: Setup) -> list[Table]:
    table = Table(
        "jpeg_decode",
        "JPEG decoding on the device",
        f"{setup.hardware}; {setup.lead.name}.",
        ["Decoder", "Threads x batch", "Images/s", "ms", "Levels from libjpeg-turbo"],
    )
    for line in measure(setup, "gpu_jpeg"):
        table.rows.append([
            line["name"], f"{line['threads']} x {line['batch']}", str(line["images_per_second"]),
            f"{line['ms']:.1f}", str(line["greatest_difference"]),
        ])  # fmt: skip
    return [table]


class Way(NamedTuple):
    backend: str  # nvJPEG's decoder.
    decoders: int  # Threads.
    batch: int
    encoders: int  # Threads.


# The hybrid decoder does its Huffman decoding on the GPU only for batches of over 100.
PEER_WAYS = [
    Way("hardware", 2, 7, 4),
    Way("hardware", 4, 7, 8),
    Way("hardware", 2, 56, 4),
    Way("hybrid", 2, 128, 4),
    Way("hybrid", 4, 128, 8),
]


def peer_rates(program: Path, task: Task, expected: bytes, seconds: float) -> dict[Way, float]:
    """Pictures a second, for each way that this GPU can work."""
    rates = {}
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "source.jpg"), Path(folder, "expected.jpg")
        source.write_bytes(task.picture.file)
        result.write_bytes(expected)
        for way in PEER_WAYS:
            command = [str(word) for word in (program, source, result, *way, seconds)]
            if printed := subprocess.check_output(command):
                rates[way] = float(printed)
    return rates


def gpu_peer(setup: Setup) -> list[Table]:
    program = find_program(setup, "gpu_peer")
    if not program:
        return []
    table = Table(
        "gpu_peer",
        "Whole requests, beside nvJPEG and NPP with no HTTP",
        f"{setup.hardware}.",
        ["Request", "blurd/s", "nvJPEG + NPP/s", "Ratio", "Its decoder", "Decoders x batch",
         "Encoders"],
    )  # fmt: skip
    for picture in (setup.lead, setup.lead.resized(640, 360)):
        task = Task(picture, "JPEG", sigma=3)
        with running(setup.program, setup.flags) as blurd:
            expected = checked_reply(blurd.port, task, setup.backend)
            rate = saturate(blurd, task, setup.seconds).rate
        rates = peer_rates(program, task, expected, setup.seconds)
        if not rates:
            print(f"skipped: {task.label}, for which nvJPEG has too little device memory")
            continue
        best = max(rates, key=rates.__getitem__)
        table.rows.append([
            task.label, f"{rate:.0f}", f"{rates[best]:.0f}", f"{rate / rates[best]:.1f}x",
            best.backend, f"{best.decoders} x {best.batch}", str(best.encoders),
        ])  # fmt: skip
    return [table]
