"""Lossy WebP from the device's encoder, beside libwebp's from the CPU back end."""

import base64
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from animation_files import Patch, apng
from client import BACKEND, write_png
from image_files import icc_profile, iccp_chunk
from PIL import Image, ImageDraw, ImageSequence
from scipy.ndimage import gaussian_filter
from test_animation import PLAY
from tools import web_server

needs_real_gpu = pytest.mark.skipif(BACKEND != "gpu", reason="needs a GPU (TEST_BACKEND=gpu)")

SHOW = """
    const [file, done] = arguments, image = new Image();
    image.src = `data:image/webp;base64,${file}`;
    image.decode().then(() => {
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context.drawImage(image, 0, 0);
        done([...context.getImageData(0, 0, image.width, image.height).data]);
    }, (error) => done(String(error)));
"""


def soft_image(rng, channels, size=(233, 171)):
    planes = [Image.fromarray(rng.integers(0, 256, (5, 7), np.uint8)) for _ in range(channels)]
    return np.dstack([plane.resize(size, Image.BICUBIC) for plane in planes])


def webp(server, image, backend="gpu", **keys):
    reply = server.post_raw("/process", image, format="webp", backend=backend, **keys)
    assert reply.status == 200
    return reply.body


def rgba(image):
    return np.asarray(image.convert("RGBA"), int)


def assert_shows(got, pixels):
    want = rgba(Image.fromarray(pixels.squeeze()))
    assert np.array_equal(rgba(got)[..., 3], want[..., 3])
    assert abs(rgba(got) - want)[want[..., 3] > 0].mean() < 2


@pytest.mark.parametrize("channels", [1, 4])
def test_the_device_encodes_with_exact_alpha_and_the_profile(gpu_server, rng, channels):
    image, profile = soft_image(rng, channels), icc_profile()
    upload = write_png(image, [iccp_chunk(profile)] if channels > 2 else [])
    file = webp(gpu_server, upload)
    assert file != webp(gpu_server, upload, "cpu")
    result = Image.open(io.BytesIO(file))
    assert_shows(result, image)
    assert result.info.get("icc_profile") == (profile if channels > 2 else None)


def awkward_alpha(kind, shape=(192, 256)):
    rng = np.random.default_rng(0)  # Files this small vary by some percent with the seed.

    def clouds(sigma):
        field = gaussian_filter(rng.normal(size=shape), sigma)
        return field / field.std()

    if kind == "text":
        page = Image.new("L", shape[::-1])
        for top in range(0, shape[0], 12):
            ImageDraw.Draw(page).text((3, top), f"Line {top**3} of some small print", fill=255)
        return np.asarray(page)
    photograph, mask = 128 + 40 * clouds(9) + 15 * clouds(2) + 9 * clouds(0.5), clouds(14) > 0
    y, x = np.indices(shape)
    return {
        "ramp": 0.25 * x + 0.093 * y,
        "chequers": 255 * ((x // 8 + y // 8) % 2),
        "photograph": photograph,
        "matte": 6 * (photograph.round() - 110),
        "mask": 255 * mask,
        "cut-out": gaussian_filter(255.0 * mask, 1.5),
        "shadow": np.maximum(255 * mask, gaussian_filter(128.0 * np.roll(mask, 9, 0), 7)),
    }[kind].clip(0, 255)


@pytest.mark.parametrize(
    "kind", ["photograph", "matte", "mask", "cut-out", "shadow", "text", "ramp", "chequers"]
)
def test_a_file_that_is_mostly_alpha_is_near_libwebps_size(gpu_server, kind):
    alpha = awkward_alpha(kind).astype(np.uint8)
    image = np.dstack([np.zeros_like(alpha), alpha])
    file, theirs = webp(gpu_server, image), webp(gpu_server, image, "cpu")
    assert_shows(Image.open(io.BytesIO(file)), image)
    assert file != theirs and len(file) <= 1.08 * len(theirs)


def test_opaque_alpha_costs_nothing(gpu_server, rng):
    image = soft_image(rng, 4)
    image[..., 3] = 255
    file = webp(gpu_server, image)
    assert file.endswith(webp(gpu_server, image[..., :3])[12:]) and b"ALPH" not in file[:64]
    assert_shows(Image.open(io.BytesIO(file)), image)


@needs_real_gpu
def test_requests_at_once_give_the_same_file(gpu_server, rng):
    upload = write_png(soft_image(rng, 4, (1500, 1000)))
    with ThreadPoolExecutor(20) as pool:
        assert len(set(pool.map(lambda _: webp(gpu_server, upload), range(60)))) == 1


@pytest.mark.parametrize(
    ("shape", "keys"),
    [
        ((20, 20), {}),
        ((150, 200), {"lossless": True}),
        pytest.param((800, 1000), {"quality": 100}, marks=needs_real_gpu),
    ],
    ids=["tiny", "lossless", "noise"],
)
def test_the_host_encodes_what_the_device_should_not(gpu_server, rng, shape, keys):
    upload = write_png(rng.integers(0, 256, (*shape, 3), np.uint8))
    assert webp(gpu_server, upload, **keys) == webp(gpu_server, upload, "cpu", **keys)


@needs_real_gpu
def test_a_file_larger_than_the_pinned_memory(gpu_server, rng):
    image = soft_image(rng, 2, (2400, 2000))
    image[..., 1] = rng.integers(0, 256, image.shape[:2])
    file = webp(gpu_server, image)
    assert len(file) > 4 << 20
    assert_shows(Image.open(io.BytesIO(file)), image)


def test_with_no_room_for_its_encoder_the_device_still_filters(start_gpu, rng):
    gpu_server, image = start_gpu("--gpu-memory", "2M"), soft_image(rng, 3)
    assert webp(gpu_server, image) == webp(gpu_server, image, "cpu")


def test_an_animation_stores_only_what_changes(gpu_server, rng):
    frames = [soft_image(rng, 4, (240, 180))]
    for x, y, width, height in [(30, 20, 200, 150), (10, 20, 8, 6), (0, 0, 0, 0)]:
        frames.append(frames[-1].copy())
        frames[-1][y : y + height, x : x + width, 3] ^= 1
    upload = apng([Patch(frame, 0, 0, 40, 0, False) for frame in frames])
    file = webp(gpu_server, upload, frames="all")
    assert file != webp(gpu_server, upload, "cpu", frames="all")
    for got, want in zip(ImageSequence.Iterator(Image.open(io.BytesIO(file))), frames, strict=True):
        assert_shows(got, want)
    places = [
        [int.from_bytes(chunk[at : at + 3], "little") for at in (4, 7, 10, 13)]
        for chunk in file.split(b"ANMF")[1:]
    ]
    assert places == [[0, 0, 239, 179], [15, 10, 199, 149], [5, 10, 7, 5], [0, 0, 0, 0]]


def test_chromium_shows_what_libwebp_decodes(gpu_server, chromium, rng):
    file = webp(gpu_server, soft_image(rng, 4) | np.uint8([0, 0, 0, 128]))
    chromium.get("about:blank")
    shown = chromium.execute_async_script(SHOW, base64.b64encode(file).decode())
    want = rgba(Image.open(io.BytesIO(file)))
    assert abs(np.reshape(shown, want.shape) - want).max() <= 2  # A canvas premultiplies.


def test_chromium_plays_an_animation(gpu_server, chromium, rng):
    frames = [soft_image(rng, 4, (150, 110)) | np.uint8([0, 0, 0, 128])]
    frames.append(frames[0].copy())
    frames[1][10:100, 20:140, 3] ^= 64
    upload = apng([Patch(frame, 0, 0, 40, 0, False) for frame in frames])
    file = webp(gpu_server, upload, frames="all")
    assert file != webp(gpu_server, upload, "cpu", frames="all")
    with web_server(lambda *_: (200, {"Content-Type": "text/html"}, b"")) as origin:
        chromium.get(origin)  # The decoder exists only in a secure context.
        played = chromium.execute_async_script(PLAY, base64.b64encode(file).decode(), "image/webp")
    assert played.get("delays") == [40, 40], played
    for shown, want in zip(played["frames"], frames, strict=True):
        assert_shows(Image.fromarray(np.uint8(shown).reshape(want.shape)), want)
