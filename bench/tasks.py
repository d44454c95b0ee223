"""What is timed: a picture, a filter and an output format, and the result they must give."""

import io
import json
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]
QUALITY = 85


def decode(file: bytes) -> Pixels:
    """Upright, in OpenCV's channel order."""
    flags = cv2.IMREAD_UNCHANGED if file.startswith(b"\x89PNG") else cv2.IMREAD_ANYCOLOR
    return np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), flags))


@dataclass
class Picture:
    name: str
    file: bytes

    @property
    def format(self) -> str:
        return "PNG" if self.file.startswith(b"\x89PNG") else "JPEG"

    @property
    def area(self) -> int:
        return int(math.prod(self._image().size))

    @cached_property
    def pixels(self) -> Pixels:
        return decode(self.file)

    def _image(self) -> Image.Image:
        return Image.open(io.BytesIO(self.file))

    def as_png(self) -> "Picture":
        """As most programs would save it: zlib level 6, with a filter chosen for each row."""
        return saved(self.name, self._image(), "PNG")

    def as_progressive(self) -> "Picture":
        return saved(f"{self.name} progressive", self._image(), quality=90, progressive=True)

    def resized(self, width: int, height: int) -> "Picture":
        return saved(f"{width}x{height}", self._image().resize((width, height)), quality=QUALITY)

    def on_white(self) -> "Picture":
        """Like a product shot."""
        canvas = Image.new("RGB", (4000, 3000), "white")
        canvas.paste(self._image().resize((1600, 900)), (1200, 1050))
        return saved("1600x900 on 12 MP of white", canvas, quality=90)


def saved(name: str, image: Image.Image, kind: str = "JPEG", **options: Any) -> Picture:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return Picture(name, file.getvalue())


def one_colour() -> Picture:
    return saved("4K of one colour", Image.new("RGB", (3840, 2160), "steelblue"), quality=90)


def read_pictures(
    paths: list[Path], wanted: tuple[str, ...] = (".jpg", ".jpeg", ".png")
) -> list[Picture]:
    files = [f for path in paths for f in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return [Picture(f.name, f.read_bytes()) for f in files if f.suffix.lower() in wanted]


def draw_picture(name: str, width: int, height: int) -> Picture:
    """The project's sample, enlarged, under grain that makes it cost what a photograph does."""
    sample = cv2.imread(str(Path(__file__).parent.parent / "server/playground/sample.jpg"))
    pixels = cv2.resize(sample, (width, height), interpolation=cv2.INTER_CUBIC)
    grain = np.random.default_rng(1).integers(0, 12, (height, width, 1), np.uint8)
    pixels = cv2.add(pixels, grain.repeat(3, 2))
    return Picture(name, cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes())


def dense_kernel(side: int) -> Pixels:
    """Whole weights, none zero and of full rank, so that nobody can take a short cut."""
    return np.random.default_rng(side).integers(1, 10, (side, side))


@dataclass
class Task:
    picture: Picture
    output: str = "PNG"
    sigma: float = 0
    dense: int = 0  # The side of dense_kernel(), in place of a Gaussian.

    @property
    def label(self) -> str:
        work = f"dense {self.dense}x{self.dense}" if self.dense else f"sigma {self.sigma:g}"
        return f"{self.picture.name}, {self.picture.format} to {self.output}, {work}"

    @property
    def path(self) -> str:
        """The request to blurd."""
        output = f"format={self.output.lower()}&quality={QUALITY}"
        if not self.dense:
            return f"/blur?sigma={self.sigma}&{output}"
        weights = json.dumps(dense_kernel(self.dense).ravel().tolist(), separators=(",", ":"))
        return f"/convolve?{urlencode({'kernel': weights}, safe=',')}&{output}"

    def _filter(self, values: Pixels) -> Pixels:
        border = {"borderType": cv2.BORDER_REPLICATE}
        if self.dense:
            kernel = dense_kernel(self.dense)
            return np.asarray(cv2.filter2D(values, -1, kernel / kernel.sum(), **border))
        side = 2 * math.ceil(4.5 * self.sigma) + 1
        taps = cv2.getGaussianKernel(side, self.sigma)
        return np.asarray(cv2.sepFilter2D(values, -1, taps, taps, **border))

    @cached_property
    def expected(self) -> Pixels:
        """In floating point; colour is times its alpha, if there is one."""
        return self._filter(premultiplied(self.picture.pixels))

    def error(self, file: bytes) -> float:
        """In 8-bit levels: the greatest for a PNG, and the mean for a JPEG."""
        errors = abs(premultiplied(decode(file)) - self.expected)
        return float(errors.max() if self.output == "PNG" else errors.mean())


def premultiplied(pixels: Pixels) -> Pixels:
    values: Pixels = pixels.astype(np.float32) * np.float32(255 / np.iinfo(pixels.dtype).max)
    if values.ndim == 3 and values.shape[2] == 4:
        values[..., :3] *= values[..., 3:] / 255
    return values


def require_right(task: Task, file: bytes, who: str, tolerance: float) -> None:
    error = task.error(file)
    if error > (tolerance if task.output == "PNG" else max(tolerance, 4)):
        raise SystemExit(f"{who} is wrong by {error:.1f} levels on {task.label}")
