"""What a request costs besides time: the size of its PNG, and memory as pictures grow."""

from contextlib import closing

import cv2
import opencv_peer
from results import Table
from service import running
from suite import Setup
from tasks import Task, decode, draw_picture, require_right
from traffic import Connection, fetch

SIGMAS = (0, 3, 50)


def png_sizes(setup: Setup) -> list[Table]:
    table = Table(
        "png_sizes",
        "The size of a fast PNG, as a share of OpenCV's for the same pixels",
        f"Each cell is {' / '.join(setup.backends).upper()}; OpenCV {cv2.__version__}.",
        ["Picture", *(f"Sigma {sigma}" for sigma in SIGMAS)],
    )
    with running(setup.program, setup.flags) as blurd:
        for picture in setup.pictures:
            cells = []
            for sigma in SIGMAS:
                paths = [f"/blur?sigma={sigma}&backend={backend}" for backend in setup.backends]
                files = [fetch(blurd.port, path, picture.file)[0] for path in paths]
                peer_size = len(opencv_peer.encode(decode(files[0]), "PNG"))
                cells.append(" / ".join(f"{len(file) / peer_size:.2f}" for file in files))
            table.rows.append([picture.name, *cells])
    return [table]


def scale(setup: Setup) -> list[Table]:
    """Each picture goes, one request at a time, to a fresh server with default settings."""
    table = Table(
        "scale",
        "Time and memory as pictures grow",
        f"{setup.hardware}.",
        [
            "JPEG to PNG, sigma 3",
            "First, ms",
            "Again, ms",
            "Peak MiB",
            "Beyond the upload, in images",
        ],
    )
    for name, width, height in (("10 megapixels", 3872, 2592), ("100 megapixels", 12248, 8168)):
        task = Task(draw_picture(name, width, height), sigma=3)
        for backend in setup.backends:
            with (
                running(setup.program, ["--backend", backend]) as blurd,
                closing(Connection(blurd.port, task.path, task.picture.file)) as connection,
            ):
                before = blurd.resident_mib()
                first = connection.time()
                again = min(connection.times(0))
                peak = blurd.resident_mib(peak=True) - before
                require_right(task, bytes(connection.exchange()), "blurd", 1.5)
            images = (peak * 2**20 - len(task.picture.file)) / (width * height * 3)
            times = [f"{seconds * 1e3:.0f}" for seconds in (first, again)]
            table.rows.append(
                [f"{name}, {backend.upper()}", *times, f"{peak:.0f}", f"{images:.2f}"]
            )
    return [table]
