"""The networks by themselves, through bench/networks.c: their raw output against onnxruntime's, and
a real face at every size."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from client import PROGRAM
from PIL import Image
from portrait import FACE, require_portrait
from scipy import ndimage
from tools import require

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from network_runs import Network, onnxruntime_version

BUILD = Path(PROGRAM[-1]).parent
FACE_SIDE = FACE[2] - FACE[0]


@pytest.fixture
def portrait():
    require((BUILD / "bench/networks").exists(), "the program bench/networks")
    return require_portrait()


@pytest.mark.parametrize(
    ("name", "size", "tolerance"),
    [("faces", (192, 192), 1e-3), ("faces", (416, 288), 1e-3), ("person", (256, 256), 5e-4)],
)
def test_raw_output_is_onnxruntimes(portrait, name, size, tolerance):
    require(onnxruntime_version(), "ONNX_PYTHON to be a Python with onnx and onnxruntime")
    network = Network(BUILD, name)
    values = network.input_of(np.asarray(portrait.resize(size)))
    want = network.in_onnxruntime(values).output
    assert want[..., 0].max() > 0.9  # It sees her.
    np.testing.assert_allclose(network.in_blurd(values, threads=2).output, want, 0, tolerance)


def faces_in(picture, folder, min_face=12):
    picture.save(folder / "picture.bmp")
    command = [BUILD / "bench/networks", "find", BUILD / "models", folder / "picture.bmp"]
    lines = subprocess.check_output([*command, str(min_face), "0.5"], text=True).splitlines()
    return np.array([line.split()[:4] for line in lines], float).reshape(-1, 4)


def assert_on_face(box, scale, left, top):
    want = np.array(FACE) * scale + (left, top) * 2
    np.testing.assert_allclose(box, want, 0, 0.2 * FACE_SIDE * scale)


@pytest.mark.parametrize("scale", [0.15, 0.3, 0.45, 0.7, 1, 1.5])
def test_a_face_of_any_size_is_found_once(portrait, tmp_path, scale):
    page = Image.new("RGB", (640, 480), "gray")
    page.paste(portrait.resize((round(512 * scale),) * 2, Image.LANCZOS), (37, 21))
    [box] = faces_in(page, tmp_path)
    assert_on_face(box, scale, 37, 21)


@pytest.mark.parametrize("scale", [0.5, 2, 3, 7])
def test_a_face_that_fills_the_picture(portrait, tmp_path, scale):
    side = round(FACE_SIDE * scale)
    [box] = faces_in(
        portrait.resize((side, side), Image.LANCZOS, FACE), tmp_path, max(side / 8, 12)
    )
    assert_on_face(box, scale, -FACE[0] * scale, -FACE[1] * scale)


def test_faces_where_patches_meet_are_found_once(portrait, tmp_path):
    """The picture is two patches wide, and has a face every 23 pixels across their overlap."""
    small = portrait.resize((72, 72), Image.LANCZOS, (25, 0, 425, 400))
    page = Image.new("RGB", (1800, 360), "gray")
    corners = [(760 + 23 * i, 72 * (i % 5)) for i in range(12)]
    for corner in corners:
        page.paste(small, corner)
    boxes = sorted(faces_in(page, tmp_path).tolist())
    assert len(boxes) == len(corners)
    for box, (left, top) in zip(boxes, corners):
        assert_on_face(box, 0.18, left - 25 * 0.18, top)


def guided_filter(picture, guide, matte):
    """He and Sun's fast guided filter, with the constants of filter/plan/matte.h."""

    def mean(values):
        window = (7, 7) + (1,) * (values.ndim - 2)
        sums, counts = (
            ndimage.uniform_filter(each, window, mode="constant")
            for each in (values, np.ones_like(values))
        )
        return sums / counts

    colour, level = mean(guide), mean(matte)
    spread = mean(guide[..., None] * guide[..., None, :]) - colour[..., None] * colour[..., None, :]
    shared = mean(guide * matte) - colour * level
    slopes = np.linalg.solve(spread + 0.001 * np.eye(3), shared[..., None])[..., 0]
    fits = np.dstack([slopes, level[..., 0] - (slopes * colour).sum(2)])
    fits = ndimage.gaussian_filter(fits, (1.4, 1.4, 0), mode="nearest")
    zoom = (*np.divide(picture.shape[:2], 256), 1)
    fits = ndimage.zoom(fits, zoom, order=1, mode="nearest", grid_mode=True)
    return (((fits[..., :3] * picture).sum(2) + fits[..., 3] - 0.5) * 1.75 + 0.5).clip(0, 1)


def test_a_persons_mask_is_the_matte_under_a_guided_filter(server, portrait):
    picture, network = np.asarray(portrait)[:470], Network(BUILD, "person")
    stretch = {"op": "resize", "width": 256, "height": 256, "fit": "stretch"}
    guide = server.pixels("/process", picture, steps=[stretch])
    matte = network.in_blurd(network.input_of(guide)).output.astype(float)
    cover = guided_filter(picture / 255, guide / 255, matte)[..., None]
    got = server.pixels("/process", picture, steps=[{"op": "fill", "find": "person", "soft": True}])
    assert np.abs(got - picture * (1 - cover)).max() < 3
