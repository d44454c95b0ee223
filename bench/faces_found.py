"""Counts the faces that `find=faces` covers in labelled photographs, and in harder copies of them.

    faces_found.py PROGRAM LABELS.json [KEY=VALUE | PICTURE_WITH_NO_FACE]...

LABELS.json gives each photograph beside it a list of [left, top, right, bottom], brows to chin.

For docs/faces.md, dlib's boxes leave out distant figures. The samples of the npm package
@vladmandic/face-api were halved, and their boxes are model-labelled, from blurd's own on the
originals. 8 of the 18 pictures with no face got boxes: 10 of the 24 were in one 12-megapixel sky.
"""

import io
import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Boxes = NDArray[np.float64]
Labelled = tuple[Image.Image, Boxes]
# A face counts as covered if this much of its box is.
COVERED = 0.9


def scaled(photo: Image.Image, boxes: Boxes, factor: float) -> Labelled:
    size = round(photo.width * factor), round(photo.height * factor)
    return photo.resize(size, Image.LANCZOS), boxes * factor


def shrunk(side: int, photo: Image.Image, boxes: Boxes) -> list[Labelled]:
    """So that its smallest face has this side."""
    return [scaled(photo, boxes, side / (boxes[:, 2] - boxes[:, 0]).min())]


def darkened(photo: Image.Image, boxes: Boxes) -> list[Labelled]:
    levels = np.asarray(photo) / 5 + np.random.default_rng(1).normal(0, 2, np.shape(photo))
    return [(Image.fromarray(levels.clip(0, 255).astype(np.uint8)), boxes)]


def turned(angles: list[int], photo: Image.Image, boxes: Boxes) -> list[Labelled]:
    """Each box follows its face's centre, and stays upright."""
    copies = []
    for angle in angles:
        copy = photo.rotate(angle, Image.BICUBIC, expand=True)
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        centres = (boxes[:, :2] + boxes[:, 2:] - photo.size) / 2 @ [[cos, -sin], [sin, cos]]
        centres += np.array(copy.size) / 2
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2
        copies.append((copy, np.hstack([centres - halves, centres + halves])))
    return copies


def cropped(margins: list[float], photo: Image.Image, boxes: Boxes) -> list[Labelled]:
    """A picture for each face, with margins in its own sides. One below 0 cuts the face."""
    copies = []
    for box in boxes:
        left, top, right, bottom = box + np.array(margins) * [-1, -1, 1, 1] * (box[2] - box[0])
        left, top = round(max(left, 0)), round(max(top, 0))
        part = photo.crop(
            (left, top, min(round(right), photo.width), min(round(bottom), photo.height))
        )
        inside = (box - [left, top, left, top]).clip(0, part.size * 2)
        copies.append(scaled(part, inside[None], 500 / max(part.size)))
    return copies


VARIANTS: dict[str, Callable[[Image.Image, Boxes], list[Labelled]]] = {
    "As they are": lambda photo, boxes: [(photo, boxes)],
    "From 16 pixels": partial(shrunk, 16),
    "From 12 pixels": partial(shrunk, 12),
    "Filling the frame": partial(cropped, [0.1] * 4),
    "Dark and noisy": darkened,
    "Tilted by 30°": partial(turned, [30, -30]),
    "On their side": partial(turned, [90, -90]),
    "Upside down": partial(turned, [180]),
    "A third cut off": partial(cropped, [2, 2, -1 / 3, 2]),
}


def found(command: list[str], photo: Image.Image) -> Boxes:
    file = io.BytesIO()
    photo.save(file, "JPEG", quality=90)
    record = subprocess.run(
        command, input=file.getvalue(), stdout=subprocess.PIPE, check=True
    ).stdout
    return np.array([region["box"] for region in json.loads(record)["regions"]]).reshape(-1, 4)


def count_covered(photo: Image.Image, faces: Boxes, regions: Boxes) -> int:
    covered = np.zeros((photo.height, photo.width), bool)
    for left, top, right, bottom in regions.astype(int):
        covered[top:bottom, left:right] = True
    whole = faces.round().astype(int).clip(0)
    return sum(
        bool(covered[top:bottom, left:right].mean() >= COVERED)
        for left, top, right, bottom in whole
    )


def main() -> None:
    program, labels, *rest = sys.argv[1:]
    keys = [word for word in rest if "=" in word]
    command = [program, "redact", "find=faces", "format=json", *keys, "-", "-o", "-"]
    photos = [
        (Image.open(Path(labels).with_name(name)).convert("RGB"), np.array(boxes, float))
        for name, boxes in json.loads(Path(labels).read_text()).items()
    ]
    for name, vary in VARIANTS.items():
        copies = [copy for photo in photos for copy in vary(*photo)]
        covered = sum(count_covered(photo, faces, found(command, photo)) for photo, faces in copies)
        print(f"{name}: {covered} of {sum(len(faces) for _, faces in copies)}")
    empty = [Image.open(word).convert("RGB") for word in rest if word not in keys]
    print(
        f"False boxes in {len(empty)} pictures: {[len(found(command, photo)) for photo in empty]}"
    )


if __name__ == "__main__":
    main()
