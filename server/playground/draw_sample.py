"""Draws sample.jpg: a van on a mountain road at dusk, with a number plate worth redacting.

Run it with NumPy, Pillow and the DejaVu fonts installed. Coordinates are the result's pixels.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

Point = tuple[float, float]
Box = tuple[float, float, float, float]
Colour = str | tuple[int, int, int] | tuple[int, int, int, int]

WIDTH, HEIGHT = 1200, 800
SCALE = 3  # Drawn larger, then shrunk for smooth edges.
SIZE = (WIDTH * SCALE, HEIGHT * SCALE)
HORIZON = 470
VANISHING_X = 420
SUN = (400, 318)

random = np.random.default_rng(7)


class Canvas:
    def __init__(self, image: Image.Image) -> None:
        self.image = image
        self.pen = ImageDraw.Draw(image, "RGBA" if image.mode == "RGB" else None)

    def polygon(self, points: Sequence[Point], colour: Colour) -> None:
        self.pen.polygon([(x * SCALE, y * SCALE) for x, y in points], colour)

    def line(self, points: Sequence[Point], colour: Colour, width: float) -> None:
        scaled = [(x * SCALE, y * SCALE) for x, y in points]
        self.pen.line(scaled, colour, max(1, round(width * SCALE)))

    def box(self, box: Box, colour: Colour, radius: float = 0) -> None:
        left, top, right, bottom = (round(edge * SCALE) for edge in box)
        self.pen.rounded_rectangle((left, top, right, bottom), round(radius * SCALE), colour)

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        x, y = centre
        self.pen.ellipse(
            [v * SCALE for v in (x - radius, y - radius, x + radius, y + radius)], colour
        )

    def text(self, at: Point, text: str, size: float, colour: Colour, anchor: str = "mm") -> None:
        font = ImageFont.truetype("DejaVuSansCondensed-Bold.ttf", round(size * SCALE))
        self.pen.text((at[0] * SCALE, at[1] * SCALE), text, colour, font, anchor)

    def shade(self, shape: "Canvas", stops: dict[float, str]) -> None:
        """Fills a stencil with colours that blend between the given heights."""
        rows = np.arange(SIZE[1]) / SCALE
        levels = np.array([list(bytes.fromhex(colour[1:])) for colour in stops.values()])
        column = np.stack([np.interp(rows, list(stops), channel) for channel in levels.T], -1)
        colours = Image.fromarray(column[:, None].round().astype(np.uint8)).resize(SIZE, 0)
        self.image.paste(colours, mask=shape.image)

    def shade_polygon(self, points: Sequence[Point], stops: dict[float, str]) -> None:
        shape = stencil()
        shape.polygon(points, "white")
        self.shade(shape, stops)

    def shade_box(self, box: Box, radius: float, stops: dict[float, str]) -> None:
        shape = stencil()
        shape.box(box, "white", radius)
        self.shade(shape, stops)

    def glow(self, centre: Point, radius: float, colour: str) -> None:
        light = Canvas(Image.new("RGB", SIZE))
        light.disc(centre, radius, colour)
        soft = light.image.reduce(SCALE).filter(ImageFilter.GaussianBlur(radius * 0.8))
        self.image.paste(ImageChops.screen(self.image, soft.resize(SIZE)))


def stencil() -> Canvas:
    return Canvas(Image.new("L", SIZE))


def on_ground(across: float, nearness: float) -> Point:
    """The road spans -1 to 1 across. Nearness runs from 0 at the horizon to 1 at the bottom."""
    return VANISHING_X + nearness * (90 + 620 * across), HORIZON + nearness * (HEIGHT - HORIZON)


def skyline(roughness: float) -> NDArray[np.float64]:
    """A height from 0 to 1 for each column."""
    columns = np.linspace(0, 1, WIDTH + 1)
    heights = np.zeros_like(columns)
    for octave in range(7):
        knots = 7 * 2**octave
        wave = np.interp(columns, np.linspace(0, 1, knots), random.random(knots))
        heights += wave * roughness**octave
    heights -= heights.min()
    heights /= heights.max()
    return heights


def draw_sky(canvas: Canvas) -> None:
    stops = {0.0: "#141f4d", 110: "#3d3f85", 210: "#b05f96", 290: "#fb8d6e", 370: "#ffd08a"}
    canvas.shade_box((0, 0, WIDTH, HEIGHT), 0, stops)
    for x, y, size in random.random((260, 3)):
        fade = round(255 * (1 - y) * (0.3 + 0.7 * size))
        canvas.disc((x * WIDTH, y * 190), 0.5 + 1.2 * size**4, (255, 250, 235, fade))
    canvas.glow(SUN, 150, "#c8702c")
    canvas.disc(SUN, 62, "#fff4d2")
    for x, y, length in ((150, 228, 250), (215, 246, 140), (440, 276, 210), (800, 176, 260)):
        canvas.box((x, y, x + length, y + 7), (255, 205, 175, 120), 3)
    for x, y, span in ((560, 170, 11), (596, 188, 8), (528, 198, 7)):
        wings = [(-1, -0.1), (-0.5, -0.4), (0, 0), (0.5, -0.5), (1, -0.3)]
        canvas.line([(x + span * dx, y + span * dy) for dx, dy in wings], "#2c2450", 1.6)


def draw_mountains(canvas: Canvas) -> None:
    columns = np.arange(WIDTH + 1)
    valley = 1 - 0.8 * np.exp(-(((columns - SUN[0]) / 190) ** 2))
    for foot, height, top, haze in (
        (375, 215, "#7d5596", "#f0a08c"),
        (415, 150, "#57468a", "#c97f92"),
        (450, 105, "#373a72", "#8a6490"),
        (474, 55, "#222d55", "#4a4a78"),
    ):
        ridge = foot - height * valley * (0.3 + 0.7 * skyline(0.48))
        outline = [(0, HEIGHT), *zip(columns, ridge), (WIDTH, HEIGHT)]
        canvas.shade_polygon(outline, {foot - height * 0.7: top, foot + 15: haze})


def draw_road(canvas: Canvas) -> None:
    def strip(left: float, right: float, far: float, near: float) -> list[Point]:
        corners = ((left, far), (right, far), (right, near), (left, near))
        return [on_ground(*corner) for corner in corners]

    canvas.shade_box((0, HORIZON, WIDTH, HEIGHT), 0, {HORIZON: "#3b5563", HEIGHT: "#10302f"})
    canvas.shade_polygon(strip(-1, 1, 0, 1), {HORIZON: "#e9a487", 540: "#77597a", 800: "#2a2942"})
    for across, nearness, tone in random.random((9000, 3)):
        grit = (255, 215, 200, 34) if tone > 0.5 else (10, 10, 30, 50)
        canvas.disc(on_ground(2 * across - 1, nearness**0.5), 0.4 + 0.8 * nearness, grit)
    for edge in (-0.93, 0.93):
        canvas.polygon(strip(edge - 0.014, edge + 0.014, 0, 1), "#f3e3dc")
    for distance in np.arange(0.95, 30, 0.9):
        canvas.polygon(strip(-0.27, -0.23, 1 / (distance + 0.42), 1 / distance), "#ffc94d")


def draw_pine(canvas: Canvas, foot: Point, height: float, colour: Colour) -> None:
    x, y = foot
    canvas.line([foot, (x, y - height * 0.9)], colour, height / 45)
    for drop in np.linspace(0.02, 0.86, 12 + round(height / 7)):
        top = y - height * (1 - drop)
        for side in (-1, 1):
            reach = side * height * drop * random.uniform(0.13, 0.26)
            tip = (x + reach, top + abs(reach) * random.uniform(0.3, 0.55))
            canvas.polygon([(x, top - height / 40), tip, (x, top + height / 45)], colour)


def draw_verges(canvas: Canvas) -> None:
    for nearness in np.sort(0.02 + 0.26 * random.random(170) ** 2):
        across = random.choice((-1, 1)) * (1.3 + random.uniform(0.05, 1.1) / nearness)
        haze = 0.3 - nearness
        colour = (round(16 + 87 * haze), round(38 + 53 * haze), round(54 + 113 * haze))
        height = random.uniform(300, 480) * nearness + 14
        draw_pine(canvas, on_ground(across, nearness), height, colour)
    for x, nearness, tone in random.random((16000, 3)):
        x, y = x * WIDTH, on_ground(0, nearness)[1] + 8
        if nearness < 0.2 or on_ground(-1.04, nearness)[0] < x < on_ground(1.06, nearness)[0]:
            continue
        tip = (x + random.normal(1, 5) * nearness, y - random.uniform(10, 34) * nearness)
        canvas.line([(x, y), tip], (30 + round(90 * tone**3), 70 + round(70 * tone), 70), nearness)
        if tone > 0.97:
            canvas.disc(tip, 3.2 * nearness, "#ffd9a0")
    draw_pine(canvas, (70, 632), 470, "#0b1d2b")
    draw_pine(canvas, (1165, 640), 520, "#0b1d2b")


def draw_sign(canvas: Canvas) -> None:
    for x in (965, 1095):
        canvas.box((x - 4, 480, x + 4, 668), "#7c7f9c")
    canvas.box((930, 392, 1130, 496), "#f4efe6", 9)
    canvas.shade_box((934, 396, 1126, 492), 6, {396: "#14806a", 492: "#0d5f58"})
    for y, place, distance in (
        (418, "Gauss Pass", 3),
        (445, "Sobel Edge", 12),
        (472, "Lake Median", 27),
    ):
        canvas.text((945, y), place, 19, "white", "lm")
        canvas.text((1115, y), str(distance), 19, "white", "rm")


def draw_van(canvas: Canvas) -> None:
    shadow = stencil()
    shadow.polygon([(545, 708), (835, 708), (935, 790), (560, 790)], "white")
    shadow.image = shadow.image.filter(ImageFilter.GaussianBlur(9 * SCALE))
    canvas.shade(shadow, {720: "#0e0e1c", 800: "#25243c"})
    for x in (556, 778):
        canvas.box((x, 660, x + 46, 738), "#111120", 12)
        for tread in range(x + 9, x + 40, 9):
            canvas.line([(tread, 700), (tread, 734)], "#2e2c42", 1.5)

    canvas.box((590, 372, 712, 420), "#d9a441", 7)
    canvas.box((718, 386, 792, 420), "#2f8f9d", 15)
    for x in (612, 684, 736, 770):
        canvas.box((x, 372 if x < 712 else 386, x + 6, 420), "#4a3040")
    for x in range(578, 803, 32):
        canvas.line([(x, 404), (x, 436)], "#d8d3de", 2.5)
    for y in (404, 420):
        canvas.line([(574, y), (806, y)], "#e9e2e6", 3.5)

    for x in (514, 844):
        canvas.line([(x + 11, 520), (690, 560)], "#b9b3c6", 3)
        canvas.box((x, 496, x + 22, 528), "#d8d3de", 9)
    canvas.shade_box((548, 428, 832, 640), 52, {428: "#fff3de", 450: "#ecd9c8", 560: "#cdb8b8"})
    canvas.shade_box((538, 546, 842, 696), 16, {546: "#f7744e", 580: "#e04e3a", 696: "#962c3c"})
    canvas.box((537, 544, 843, 551), "#f6ebe0", 3)

    canvas.box((586, 454, 794, 530), "#2a2238", 20)
    canvas.shade_box((591, 459, 789, 525), 16, {459: "#25346e", 525: "#8a6a9e"})
    for x, width in ((640, 34), (684, 10)):
        glint = [(x, 459), (x + width, 459), (x + width - 32, 525), (x - 32, 525)]
        canvas.polygon(glint, (255, 255, 255, 38))
    canvas.line([(690, 527), (752, 503)], "#1a1628", 2.5)

    for start, end in pairwise([(598, 676), (598, 564), (782, 564), (782, 676)]):
        canvas.line([start, end], (70, 10, 30, 130), 1.5)
    for y in range(573, 598, 6):
        for x in (614, 716):
            canvas.box((x, y, x + 50, y + 2.5), (70, 10, 30, 190))
    canvas.disc((690, 584), 10, "#f6ebe0")
    canvas.disc((690, 584), 6, "#c9433a")
    for x in (566, 814):
        canvas.box((x - 14, 594, x + 14, 660), "#e9e2e6", 13)
        canvas.shade_box((x - 11, 597, x + 11, 657), 10, {616: "#ffb52e", 617: "#ff2a2a"})
        canvas.glow((x, 638), 17, "#ff4a30")
    canvas.shade_box((526, 678, 854, 703), 11, {678: "#fffaf0", 689: "#b7aec4", 703: "#57506e"})

    canvas.box((610, 614, 770, 662), "#2a2238", 6)
    canvas.box((613, 617, 767, 659), "#fdf6e3", 4)
    canvas.text((690, 638), "BLR 4096", 29, "#1a1628")


def main() -> None:
    canvas = Canvas(Image.new("RGB", SIZE))
    for draw in (draw_sky, draw_mountains, draw_road, draw_verges, draw_sign, draw_van):
        draw(canvas)
    canvas.image.reduce(SCALE).save(
        Path(__file__).with_name("sample.jpg"), quality=86, optimize=True
    )


if __name__ == "__main__":
    main()
