"""Single stages on the GPU, timed by the C programs in this folder."""

import json
import subprocess
import tempfile
from typing import Any

from results import Table
from suite import Setup


def measure(setup: Setup, name: str) -> list[dict[str, Any]]:
    """The program's JSON lines for the lead picture; none, with the reason, if it cannot run."""
    program = setup.program.parent / "bench" / name
    if setup.backend != "gpu" or not program.exists():
        print(f"skipped: {name}, which needs a GPU and a toolkit with NPP and nvJPEG")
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
        floor = [f"{line['floor_ms']:.3f}", line["floor"]]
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
