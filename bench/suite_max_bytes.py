"""What fitting a result into `max_bytes` costs, beside one encoding."""

import json
import re
from contextlib import closing
from statistics import median
from urllib.parse import urlencode

from results import Table
from service import running
from suite import Setup
from traffic import Connection, fetch

STEPS = json.dumps([{"op": "resize", "width": 1200}])


def encoding_ms(port: int, path: str, file: bytes) -> float:
    with closing(Connection(port, path, file)) as connection:
        times = []
        for _ in range(5):
            connection.exchange()
            times.append(connection.stage_ms()["encode"])
    return median(times)


def max_bytes(setup: Setup) -> list[Table]:
    camera = setup.jpeg_nearest(12_000_000)
    table = Table(
        "max_bytes",
        "A picture of 1200 px, fitted into half of its usual size",
        f"{setup.hardware}; {camera.name}.",
        ["Format", "Quality", "Of the limit", "One encoding, ms", "All encodings, ms"],
    )
    with running(setup.program, setup.flags) as blurd:
        written = json.loads(blurd.get("/info")[1])["formats"]["output"]
        for name in (name for name in ("jpeg", "webp", "avif") if name in written):
            plain = f"/process?{urlencode({'steps': STEPS, 'format': name})}"
            limit = len(fetch(blurd.port, plain, camera.file)[0]) // 2
            fitted = f"{plain}&max_bytes={limit}"
            file, head = fetch(blurd.port, fitted, camera.file)
            quality = re.search(r"Blurd-Quality: (\d+)", head)
            if not quality or len(file) > limit:
                raise SystemExit(f"the {name} does not fit {limit} bytes")
            times = (encoding_ms(blurd.port, path, camera.file) for path in (plain, fitted))
            table.rows.append(
                [name, quality[1], f"{len(file) / limit:.0%}", *(f"{ms:.1f}" for ms in times)]
            )
    return [table]
