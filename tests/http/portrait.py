"""A real face for tests: NASA's portrait of Eileen Collins, which is in the public domain."""

from importlib.util import find_spec
from pathlib import Path

from client import PROGRAM
from PIL import Image
from tools import require

MODELS = Path(PROGRAM[-1]).with_name("models")
# Model-labelled, in its 512 pixels: a square on her face, and a box that holds her hair and chin.
FACE, HEAD = (175, 75, 275, 175), (160, 25, 290, 178)


def require_portrait(side=512):
    require(len(list(MODELS.glob("*.tflite"))) == 2, "make models")
    skimage = require(find_spec("skimage"), "python3-skimage")
    file = Path(skimage.origin).parent / "data/astronaut.png"
    return Image.open(file).convert("RGB").resize((side, side), Image.LANCZOS)
