"""Draws a screen recording and a scan, as people send them to be redacted."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tasks import Pixels, saved

SOURCE_LINES = (Path(__file__).resolve().parent.parent / "bench/tasks.py").read_text().splitlines()
INKS = [(36, 41, 46), (0, 92, 197), (215, 58, 73), (111, 66, 193), (3, 47, 98)]
LINE_HEIGHT = 22


def write(canvas: Pixels, text: str, x: int, y: int, ink: tuple[int, int, int]) -> None:
    cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)


def editor(first_line: int, typed: str, pointer: tuple[int, int]) -> Pixels:
    screen = np.full((720, 1280, 3), 255, np.uint8)
    screen[:40], screen[40:, :220] = (45, 51, 59), (240, 242, 245)
    for row in range(29):
        y, number = 64 + row * LINE_HEIGHT, first_line + row
        write(screen, f"file_{row * 37 % 100}.py", 20, y, INKS[0])
        write(screen, SOURCE_LINES[number % len(SOURCE_LINES)], 240, y, INKS[number % len(INKS)])
    write(screen, f"$ {typed}", 240, 708, INKS[0])
    arrow = np.array([(0, 0), (0, 18), (5, 13), (13, 13)]) + pointer
    cv2.fillPoly(screen, [arrow], (0, 0, 0), cv2.LINE_AA)
    return screen


def editor_frames(count: int) -> Iterator[Pixels]:
    """Someone types and moves the pointer, and scrolls in every tenth frame."""
    command = (
        "curl --data-binary @recording.gif 'localhost:8080/redact?format=same' -o safe.gif " * 9
    )
    for i in range(count):
        yield editor(i // 10 * 3, command[:i], (300 + 7 * i % 900, 100 + 5 * i % 550))


def screen_recording(count: int) -> bytes:
    """1280x720, with one palette of 255 colours. Each frame stores only the part that changed."""
    frames = [Image.fromarray(frame) for frame in editor_frames(count)]
    palette = frames[0].quantize(255, dither=Image.Dither.NONE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    return saved("", first, "GIF", save_all=True, append_images=rest, duration=100, loop=0).file


def scanned_page(number: int) -> Image.Image:
    """A4 at 300 dpi, in black and white."""
    page = np.full((3508, 2480), 255, np.uint8)
    for row in range(60):
        text = SOURCE_LINES[(7 * number + row) % len(SOURCE_LINES)]
        cv2.putText(page, text, (200, 250 + 52 * row), cv2.FONT_HERSHEY_COMPLEX, 1.1, (0,), 2)
    return Image.fromarray(page > 127)


def scan(count: int) -> bytes:
    """Group 4 pages, of which ten differ."""
    kinds = [scanned_page(number) for number in range(10)]
    first, *rest = (kinds[number % len(kinds)] for number in range(count))
    options = {"compression": "group4", "dpi": (300, 300)}
    return saved("", first, "TIFF", save_all=True, append_images=rest, **options).file
