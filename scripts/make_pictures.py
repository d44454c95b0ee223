"""Remakes docs/before-after.jpg, docs/gallery.md and its pictures: make pictures.

blurd makes every picture from the sample. Pillow only sets two side by side.
"""

import io
import json
import sys
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from PIL import Image

Step = dict[str, Any]

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
COLUMNS = 3
GAP = 12

PLATE = {"x": 608, "y": 612, "width": 164, "height": 52}
VAN = [
    {"x": 535, "y": 425, "width": 310, "height": 315, "feather": 36},
    {"x": 572, "y": 370, "width": 236, "height": 60, "feather": 24},
]
SHOWPIECE: list[Step] = [
    {"op": "blur", "type": "disk", "radius": 12, "linear": True, "regions": VAN, "invert": True},
    {"op": "pixelate", "block": 26, "regions": [PLATE]},
]

# Each gallery picture is this part of the sample at half size, and then one step.
DETAIL: list[Step] = [
    {"op": "crop", "x": 500, "y": 320, "width": 660, "height": 440},
    {"op": "resize", "width": 330},
]
DETAIL_PLATE = {"x": 54, "y": 146, "width": 82, "height": 26, "feather": 4}
EXTRAS: dict[str, Step] = {
    "regions": {"op": "blur", "sigma": 8, "regions": [DETAIL_PLATE]},
}


def process(url: str, steps: list[Step], **output: Any) -> bytes:
    query = urlencode({"spec": json.dumps({"steps": steps, **output})})
    sample = (ROOT / "server/playground/sample.jpg").read_bytes()
    with urllib.request.urlopen(f"{url}/process?{query}", sample) as reply:
        return bytes(reply.read())


def make_before_after(url: str) -> None:
    shrink = {"op": "resize", "width": 780}
    before = Image.open(io.BytesIO(process(url, [shrink])))
    after = Image.open(io.BytesIO(process(url, [*SHOWPIECE, shrink])))
    both = Image.new("RGB", (2 * before.width + GAP, before.height), "white")
    both.paste(before, (0, 0))
    both.paste(after, (before.width + GAP, 0))
    both.save(DOCS / "before-after.jpg", quality=85, subsampling=0, optimize=True)


def example_steps(url: str) -> dict[str, Step]:
    """The example of each op and blur type, by its name."""
    with urllib.request.urlopen(f"{url}/openapi.json") as reply:
        schemas = json.load(reply)["components"]["schemas"].values()
    return {schema["title"]: schema["examples"][0] for schema in schemas if "examples" in schema}


def make_cell(url: str, name: str, step: Step | None) -> tuple[str, str]:
    """Writes the picture, and returns Markdown for it and for its caption."""
    path = f"pictures/{name}.webp"
    steps = [*DETAIL, step] if step else DETAIL
    (DOCS / path).write_bytes(process(url, steps, format="webp", quality=88))
    keys = dict(sorted((step or {}).items(), key=lambda item: item[0] not in {"op", "type"}))
    return f"![{name}]({path})", f"**{name}**" + (f"<br>`{json.dumps(keys)}`" if step else "")


def make_gallery(url: str) -> None:
    steps: dict[str, Step | None] = {"source": None, **example_steps(url), **EXTRAS}
    cells = [make_cell(url, name, step) for name, step in steps.items()]
    lines = [
        "# Gallery",
        "",
        "Each picture is the source after the step below it. [filters.md](filters.md) describes",
        "the keys. `make pictures` has blurd remake this page.",
        "",
        "| " * COLUMNS + "|",
        "|---" * COLUMNS + "|",
    ]
    for start in range(0, len(cells), COLUMNS):
        lines += [f"| {' | '.join(row)} |" for row in zip(*cells[start : start + COLUMNS])]
    (DOCS / "gallery.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    try:
        make_before_after(sys.argv[1])
        make_gallery(sys.argv[1])
    except urllib.error.HTTPError as refusal:
        sys.exit(refusal.read().decode())
