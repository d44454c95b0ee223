"""The networks that find faces and people, on the CPU, beside onnxruntime."""

import io
from statistics import median

import numpy as np
from network_runs import Network, onnxruntime_version
from PIL import Image
from results import Table
from service import cores
from suite import Setup

# The second is the finest level of a default search of a 4:3 photograph.
CASES = [("faces", 192, 192), ("faces", 1536, 1152), ("person", 256, 256)]
TURNS = 3  # The programs take turns, and each counts its quickest.


def networks(setup: Setup) -> list[Table]:
    version = onnxruntime_version()
    if not version or not Network(setup.program.parent, "faces").file.exists():
        print("skipped: networks, which needs the models and onnxruntime (set ONNX_PYTHON)")
        return []
    columns = ["Network", "Threads", "blurd, ms", "onnxruntime, ms", "Ratio"]
    setting = f"{setup.processor}; onnxruntime {version}."
    table = Table("networks", "The networks alone, on the CPU", setting, columns)
    picture = Image.open(io.BytesIO(setup.lead.file)).convert("RGB")
    for name, width, height in CASES:
        network = Network(setup.program.parent, name)
        values = network.input_of(np.asarray(picture.resize((width, height))))
        for threads in sorted({1, len(cores())}):
            order = (values, threads, setup.seconds / TURNS)
            turns = [
                (network.in_blurd(*order), network.in_onnxruntime(*order)) for _ in range(TURNS)
            ]
            np.testing.assert_allclose(turns[0][0].output, turns[0][1].output, 0, 2e-3)
            ours, theirs = (min(median(run.seconds) for run in runs) for runs in zip(*turns))
            times = [f"{ours * 1e3:.1f}", f"{theirs * 1e3:.1f}", f"{theirs / ours:.1f}x"]
            table.rows.append([f"{name.capitalize()}, {width}x{height}", str(threads), *times])
    return [table]
