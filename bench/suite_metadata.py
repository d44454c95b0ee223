"""What the `metadata` key adds to a request."""

import io
import json
from contextlib import closing
from statistics import median

from PIL import Image
from results import Table
from service import running
from suite import Setup
from tasks import QUALITY, Picture, saved
from traffic import Connection, fetch

PLAIN = "/process?format=jpeg"
CARRYING = f"{PLAIN}&metadata=location,time,camera,rights,panorama"
TAGS = {
    271: "Maker",
    306: "2020:01:02 03:04:05",
    33432: "Example",
    34853: {1: "N", 2: (48, 51, 30)},
}
TURNS = 4  # The two requests take turns, so that a busy moment counts against both.


def tagged(picture: Picture, size: tuple[int, int], kind: str) -> Picture:
    exif = Image.Exif()
    exif.update(TAGS)
    image = Image.open(io.BytesIO(picture.file)).resize(size)
    return saved(f"{size[0]}x{size[1]} {kind}", image, kind, quality=QUALITY, exif=exif)


def metadata(setup: Setup) -> list[Table]:
    table = Table(
        "metadata",
        "A request alone, without and with all groups of metadata",
        f"{setup.hardware}.",
        ["To JPEG", "Without, ms", "With, ms", "Added, ms"],
    )
    cases = [((320, 240), "JPEG"), ((4032, 3024), "JPEG"), ((1920, 1080), "PNG")]
    with running(setup.program, setup.flags) as blurd:
        if not json.loads(blurd.get("/info")[1])["metadata"]:
            print("skipped: the metadata suite, which needs a build with libexif and expat")
            return []
        for picture in (tagged(setup.lead, *case) for case in cases):
            result = Image.open(io.BytesIO(fetch(blurd.port, CARRYING, picture.file)[0]))
            if result.getexif().get_ifd(34853).get(2) != (48, 51, 30):
                raise SystemExit(f"the result of {picture.name} lacks its location")
            times: dict[str, list[float]] = {PLAIN: [], CARRYING: []}
            for path in [*times] * TURNS:
                with closing(Connection(blurd.port, path, picture.file)) as connection:
                    times[path] += connection.times(setup.seconds / 2 / TURNS)
            plain, carrying = (1e3 * median(each) for each in times.values())
            table.rows.append(
                [picture.name, *(f"{ms:.1f}" for ms in (plain, carrying, carrying - plain))]
            )
    return [table]
