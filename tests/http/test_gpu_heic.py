"""HEIC's tiles on the GPU's video decoders, beside the helper's decoding of the same files.

Unless TEST_BACKEND is gpu, libde265 stands in for the hardware, in blurd-fake_gpu.
"""

import struct
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from client import BACKEND, SEED, random_image, wait_for
from heif_files import Item, box, container, crop_box, find_box, grid_item, heic, size_box
from tools import require, require_format

each = pytest.mark.parametrize
ON_GPU = BACKEND == "gpu"
SIDE, ROWS, COLUMNS = 256, 6, 8  # Just enough pixels for the GPU.
WIDTH, HEIGHT = COLUMNS * SIDE - 9, ROWS * SIDE - 4
DECODED = "the GPU decoded a HEIC's tiles"
WHOLE = {"format": "tiff"}  # The host encodes it, so both back ends give the same bytes.


@pytest.fixture
def start_gpu(start_gpu):
    """With the log lines that say who decoded a picture."""
    return partial(start_gpu, "--log-level", "debug")


@pytest.fixture
def gpu(start_gpu):
    server = start_gpu()
    require_format(server, "heic")
    require("built without" not in server.log_text(), "libffmpeg-nvenc-dev")
    return server


@cache
def tile(seed=0, options="", height=SIDE, width=SIDE):
    rng = np.random.default_rng((SEED, seed))
    deep = "-b 10" in options
    image = random_image(rng, height // 4, width // 4, dtype=np.uint16 if deep else np.uint8)
    data = heic(image.repeat(4, 0).repeat(4, 1), f"-q {30 if ON_GPU else 15} {options}")
    properties = [find_box(data, b"hvcC"), size_box(width, height)]
    return Item(b"hvc1", find_box(data, b"mdat")[8:], properties, hidden=True)


def grid(tiles, *properties):
    """The tiles take turns, so that no two neighbours are alike."""
    order = [2 + i % len(tiles) for i in range(ROWS * COLUMNS)]
    whole = grid_item(ROWS, COLUMNS, WIDTH, HEIGHT, *properties)
    return container("heic", [whole, *tiles], [(b"dimg", 1, order)])


def usual_tiles():
    return [tile(seed) for seed in range(3)]


def nclx(matrix, full_range):
    return box(b"colr", b"nclx", struct.pack(">HHHB", 1, 13, matrix, full_range << 7))


def uses_hardware(server, data):
    """Requires the same status and pixels from both back ends."""
    before = server.log_text().count(DECODED)
    ours, theirs = (server.post_raw("/process", data, backend=b, **WHOLE) for b in ("gpu", "cpu"))
    assert ours.status == theirs.status
    same = ours.status != 200 or ours.body == theirs.body
    assert same
    return server.log_text().count(DECODED) > before


def turn(quarters):
    return box(b"irot", bytes([quarters]))


def mirror(axis):
    return box(b"imir", bytes([axis]))


def test_crops_turns_mirrors_and_matrices(gpu):
    crop = crop_box(WIDTH - 21, HEIGHT - 13, 7, -5)
    cases = [(turn(3), nclx(1, False)), (crop, turn(1), mirror(0), nclx(9, True))]
    if ON_GPU:
        cases += [(crop, turn(n), mirror(axis)) for n in range(4) for axis in (0, 1)]
    for properties in cases:
        assert uses_hardware(gpu, grid(usual_tiles(), *properties))


TOOLS = [
    "-p preset=slow -p tu-intra-depth=3 -p x265:tskip=1 -p x265:scaling-list=default",
    "-p x265:wpp=0 -p x265:ctu=16 -p x265:deblock=3,-2 -p x265:cbqpoffs=5 -p x265:crqpoffs=-4",
    "-p preset=medium -p x265:deblock=0 -p x265:strong-intra-smoothing=0 -p x265:qg-size=8",
    "-p preset=medium -p x265:cu-lossless=1 -p x265:signhide=0 -p x265:ctu=64",
    "-p x265:lossless=1",
]


def test_each_tile_may_use_its_own_tools(gpu):
    tiles = [tile(seed, options) for seed, options in enumerate(TOOLS[:-1])]
    assert uses_hardware(gpu, grid([*tiles, *usual_tiles() * 6, tile(9, TOOLS[-1])]))


def test_ten_bits(gpu):
    assert uses_hardware(gpu, grid([tile(0, "-b 10"), tile(1, "-b 10 -p preset=medium")]))


@pytest.mark.skipif(not ON_GPU, reason="needs a GPU (TEST_BACKEND=gpu)")
@each("options", ["", "-b 10", "-p preset=medium -p x265:ctu=64"])
def test_a_picture_of_one_tile(gpu, options):
    whole = replace(tile(0, options, 1500, 2012), hidden=False)
    assert uses_hardware(gpu, container("heic", [whole]))


def test_other_kinds_are_left_to_the_helper(gpu):
    for other in tile(0, "-p chroma=444"), tile(0, "-p x265:slices=2"), tile(0, "-b 10"):
        assert not uses_hardware(gpu, grid([tile(), other]))
    assert not uses_hardware(gpu, container("heic", [replace(tile(), hidden=False)]))


def test_a_tile_that_ends_early_is_refused(gpu):
    """Its data is sound, for a picture of less height. The rest must not be the last caller's."""
    options = "-p x265:wpp=0"
    short = replace(tile(0, options), data=tile(0, options, SIDE - 64).data)
    assert uses_hardware(gpu, grid(usual_tiles()))
    gpu.post_raw("/process", grid([*usual_tiles(), short])).problem(422, "corrupt_image")


def test_altered_bytes_get_the_cpus_answer(gpu, rng):
    last = tile(3, TOOLS[0])
    sound = grid([usual_tiles()[0], last, *usual_tiles() * 15])
    settings_at, data_at = sound.rindex(last.properties[0]), sound.rindex(last.data)
    places = [(settings_at, len(last.properties[0])), (data_at, 24), (data_at, len(last.data))]
    for start, size in places * (25 if ON_GPU else 1):
        altered = bytearray(sound)
        altered[start + rng.integers(size)] ^= 1 << rng.integers(8)
        uses_hardware(gpu, bytes(altered))
    assert uses_hardware(gpu, sound)
    assert gpu.metric("blurd_gpu_fallbacks_total") == 0


def test_callers_at_once_get_their_own_pictures(gpu):
    files = [grid([tile(seed)]) for seed in range(3)]
    small = {"steps": [{"op": "crop", "x": 200, "y": 200, "width": 99, "height": 99}]}
    expected = [gpu.pixels("/process", file, backend="cpu", **small) for file in files]
    repeats = 20 if ON_GPU else 1
    with ThreadPoolExecutor(24) as pool:
        results = pool.map(lambda file: gpu.pixels("/process", file, **small), files * repeats)
        assert all(map(np.array_equal, results, expected * repeats))
    wait_for(lambda: gpu.log_text().count(DECODED) == len(files) * repeats, "a line for each")


@pytest.mark.skipif(ON_GPU, reason="needs the fake GPU")
def test_without_the_drivers_library_the_helper_decodes(start_gpu, monkeypatch):
    monkeypatch.setenv("FAKE_NO_NVCUVID", "1")
    server = start_gpu()
    require_format(server, "heic")
    assert "HEIC is decoded on the CPU" in server.log_text()
    assert not uses_hardware(server, grid(usual_tiles()))
