"""HEIC, AVIF and JPEG XL files: coded by each library's own tool, and boxed here as cameras do."""

import shutil
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from client import PATIENCE, write_png
from tools import require


def run_tool(command, *images, chunks=()):
    """`command` has IN where the PNG files go, and ends with the name of its output."""
    words = command.split()
    require(shutil.which(words[0]), words[0])
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{index}.png" for index in range(len(images))]
        for name, image in zip(names, images):
            Path(folder, name).write_bytes(
                image if isinstance(image, bytes) else write_png(image, chunks)
            )
        at = words.index("IN")
        words[at : at + 1] = names
        subprocess.run(words, cwd=folder, check=True, capture_output=True, timeout=PATIENCE)
        return Path(folder, words[-1]).read_bytes()


def heic(image, options=""):
    return run_tool(f"heif-enc -q 95 -p preset=ultrafast {options} IN -o out.heic", image)


def avif(*images, options="--lossless"):
    return run_tool(f"avifenc --speed 10 {options} IN out.avif", *images)


def jxl(image, options="-d 0", chunks=()):
    return run_tool(f"cjxl IN -e 3 {options} out.jxl", image, chunks=chunks)


def box(kind, *parts):
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def full_box(kind, *parts, version=0, flags=0):
    return box(kind, struct.pack(">I", version << 24 | flags), *parts)


def find_box(data, kind):
    """The first of this type, with its header."""
    at = data.index(kind) - 4
    return data[at : at + int.from_bytes(data[at : at + 4], "big")]


def size_box(width, height):
    return full_box(b"ispe", struct.pack(">II", width, height))


def crop_box(width, height, right, down):
    """The shifts are of the centre, in half pixels."""
    return box(b"clap", struct.pack(">4IiIiI", width, 1, height, 1, right, 2, down, 2))


def auxiliary_box(kind):
    return full_box(b"auxC", kind.encode() + b"\0")


@dataclass
class Item:
    kind: bytes
    data: bytes
    properties: list = field(default_factory=list)
    hidden: bool = False


def coded_item(format, image, *properties, hidden=False):
    """For an opaque image whose sides are multiples of 64."""
    data = heic(image) if format == "heic" else avif(image)
    kind, settings = (b"hvc1", b"hvcC") if format == "heic" else (b"av01", b"av1C")
    own = [find_box(data, settings), size_box(*image.shape[1::-1])]
    own += [find_box(data, b"colr")] if format == "avif" else []
    return Item(kind, find_box(data, b"mdat")[8:], [*own, *properties], hidden)


def grid_item(rows, columns, width, height, *properties):
    data = struct.pack(">2xBBHH", rows - 1, columns - 1, width, height)
    return Item(b"grid", data, [size_box(width, height), *properties])


def container(format, items, references=(), primary=1, ipma_boxes=1):
    """Items are numbered from 1. A reference is (type, from, [to, ...])."""
    numbered = list(enumerate(items, 1))
    names = [
        full_box(b"infe", struct.pack(">H2x4sx", number, item.kind), version=2, flags=item.hidden)
        for number, item in numbered
    ]
    links = [
        box(kind, struct.pack(f">{2 + len(targets)}H", source, len(targets), *targets))
        for kind, source, targets in references
    ]
    properties, uses = [], []
    for number, item in numbered:
        uses.append(struct.pack(">HB", number, len(item.properties)))
        for each in item.properties:
            properties.append(each)
            essential = each[4:8] in {b"hvcC", b"av1C", b"clap", b"irot", b"imir"}
            uses[-1] += bytes([essential << 7 | len(properties)])
    shares = [uses[index::ipma_boxes] for index in range(ipma_boxes)]

    def head(start):
        places = []
        for number, item in numbered:
            places.append(struct.pack(">H2xHII", number, 1, start, len(item.data)))
            start += len(item.data)
        brand = format.encode()
        return box(b"ftyp", brand, bytes(4), b"mif1", brand) + full_box(
            b"meta",
            full_box(b"hdlr", bytes(4), b"pict", bytes(13)),
            full_box(b"pitm", struct.pack(">H", primary)),
            full_box(b"iinf", struct.pack(">H", len(items)), *names),
            full_box(b"iref", *links) if links else b"",
            box(
                b"iprp",
                box(b"ipco", *properties),
                *(full_box(b"ipma", struct.pack(">I", len(share)), *share) for share in shares),
            ),
            full_box(b"iloc", struct.pack(">BxH", 0x44, len(items)), *places),
        )

    return head(len(head(0)) + 8) + box(b"mdat", *(item.data for item in items))
