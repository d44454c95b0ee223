"""The requests that load.py sends, each with the reply it should get."""

import base64
import io
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter
from traffic import FORM_TYPE, form_of

SAMPLE = Path(__file__).resolve().parent.parent / "server/playground/sample.jpg"
JPEG_TOLERANCE = 6  # A GPU's JPEG decoder may differ by 4 levels, and Pillow rounds twice.


@dataclass
class Case:
    name: str
    path: str
    body: bytes
    # A picture, an error as "status code", or None to hang up after `sent` of the body.
    expected: Image.Image | str | None
    weight: int = 1  # How many times it is sent in each round.
    tolerance: int = 2
    content_type: str = "application/octet-stream"
    sent: float = 1
    good_checksums: set[int] = field(default_factory=set)

    def is_right_picture(self, file: bytes) -> bool:
        """Decodes only files it has not seen, so that checking does not limit the load."""
        checksum = zlib.crc32(file)
        if checksum in self.good_checksums:
            return True
        picture = decode(file)
        if not isinstance(self.expected, Image.Image) or picture.size != self.expected.size:
            return False
        if np.asarray(ImageChops.difference(picture, self.expected)).max() > self.tolerance:
            return False
        self.good_checksums.add(checksum)
        return True


def encode(picture: Image.Image, file_format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    picture.save(file, file_format, **options)
    return file.getvalue()


def decode(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def correlate(picture: Image.Image, kernel: NDArray[Any]) -> Image.Image:
    reach = len(kernel) // 2
    padded = np.pad(np.asarray(picture), ((reach, reach), (reach, reach), (0, 0)), "edge")
    result = np.zeros((picture.height, picture.width, 3))
    for (y, x), weight in np.ndenumerate(kernel / kernel.sum()):
        result += weight * padded[y : y + picture.height, x : x + picture.width]
    return Image.fromarray(result.round().astype(np.uint8))


def box_blur(name: str, file: bytes, weight: int, output: str = "png") -> Case:
    expected = decode(file).filter(ImageFilter.BoxBlur(4))
    tolerance = 32 if output in ("jpeg", "webp") else JPEG_TOLERANCE
    path = f"/blur?radius=4&format={output}&quality=95"
    return Case(f"{name} to {output}", path, file, expected, weight, tolerance)


def mishaps(jpeg: bytes, png: bytes) -> list[Case]:
    path = "/blur?sigma=3"
    size_at = jpeg.index(b"\xff\xc0") + 5
    vast_jpeg = jpeg[:size_at] + b"\xf0\x00\xf0\x00" + jpeg[size_at + 4 :]
    return [
        Case("cut JPEG", path, jpeg[: len(jpeg) * 3 // 4], "422 corrupt_image"),
        Case("cut PNG", path, png[: len(png) // 2], "422 corrupt_image"),
        Case("JPEG that claims 3.7 gigapixels", path, vast_jpeg, "422 image_too_large"),
        Case("not a picture", path, b"not a picture\n" * 99, "415 unsupported_format"),
        Case("bad spec", "/blur?sigma=-1", jpeg, "400 bad_spec"),
        Case("left during the upload", path, png, None, sent=0.5),
        Case("left before the reply", "/blur?type=median&radius=9", jpeg, None),
    ]


def heavy_mix(scale: float) -> list[Case]:
    """At scale 1: from 1 to 24 megapixels, in uploads of up to 18 MB."""
    sample = Image.open(SAMPLE)

    def enlarged(factor: float) -> Image.Image:
        return sample.resize((round(1200 * factor * scale), round(800 * factor * scale)))

    jpeg = encode(enlarged(3), "JPEG")
    png = encode(enlarged(1.5), "PNG", compress_level=1)
    bmp = encode(enlarged(2.5), "BMP")
    return [
        box_blur("JPEG", encode(enlarged(1), "JPEG"), 4),
        box_blur("large JPEG", jpeg, 4, "jpeg"),
        box_blur("huge progressive JPEG", encode(enlarged(5), "JPEG", progressive=True), 6),
        box_blur("PNG", png, 2),
        box_blur("BMP", bmp, 1),
        Case("left during a large upload", "/blur?sigma=3", bmp, None, sent=0.9),
        *mishaps(jpeg, png),
    ]


def light_mix() -> list[Case]:
    """Thumbnails by every route, body type and format, with enough kernels to churn mask slots."""
    picture = Image.open(SAMPLE).resize((96, 64))
    png, jpeg = encode(picture, "PNG"), encode(picture, "JPEG")
    cases = [box_blur("JPEG", jpeg, 10, output) for output in ("png", "jpeg", "webp", "bmp")]
    cases += [
        box_blur(name, encode(picture, name), 5) for name in ("PNG", "GIF", "BMP", "PPM", "WEBP")
    ]

    bell = np.exp(-(np.arange(-8, 9) ** 2) / 8)
    cases.append(
        Case("Gaussian", "/blur?sigma=2", png, correlate(picture, np.outer(bell, bell)), 20)
    )

    steps = [{"op": "blur", "type": "median", "radius": 1}, {"op": "erode", "radius": 1}]
    form = form_of(image=png, spec=json.dumps({"steps": steps}).encode())
    expected = picture.filter(ImageFilter.MedianFilter(3)).filter(ImageFilter.MinFilter(3))
    cases.append(Case("steps", "/process", form, expected, 20, 0, FORM_TYPE))

    random = np.random.default_rng(1)
    for side in [3, 5, 7, 11] * 16:
        kernel = random.integers(1, 99, (side, side))
        body = json.dumps({"image": base64.b64encode(png).decode(), "kernel": kernel.tolist()})
        expected = correlate(picture, kernel)
        cases.append(Case("kernel", "/convolve", body.encode(), expected, 1, 1, "application/json"))
    return cases + mishaps(jpeg, png) * 3
