"""The paths that only a GPU takes: its codecs, its buffers and its mask slots.

Unless TEST_BACKEND is gpu, the kernels run on the host, in blurd-fake_gpu.
"""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlencode

import numpy as np
import pytest
from client import BACKEND, random_image, wait_for, write_png
from PIL import Image, ImageCms, ImageOps
from traffic import NO_TIMEOUTS, send

needs_real_gpu = pytest.mark.skipif(BACKEND != "gpu", reason="needs a GPU (TEST_BACKEND=gpu)")


def jpeg(image, **options):
    file = io.BytesIO()
    Image.fromarray(image.squeeze()).save(file, "JPEG", **options)
    return file.getvalue()


def smooth_image(rng, channels):
    coarse = Image.fromarray(random_image(rng, 9, 13, channels).squeeze())
    return np.atleast_3d(np.asarray(coarse.resize((653, 407), Image.BICUBIC)))


PIPELINES = {
    "thumbnail": [{"op": "resize", "width": 150}, {"op": "sharpen", "sigma": 1}],
    "regions": [
        {"op": "blur", "sigma": 12, "regions": [{"x": 30, "y": 20, "width": 90, "height": 70}]},
        {"op": "pixelate", "block": 9, "regions": [{"x": 200, "y": 9, "width": 70, "height": 50}]},
    ],
    "sliced": [  # The worker cuts the median into bands.
        {"op": "crop", "width": 70, "height": 400},
        {"op": "blur", "type": "median", "radius": 9},
        {"op": "convolve", "kernel": [[1, 2, 3, 4, 5, 6, 7], [7, 1, 8, 2, 8, 1, 8]]},
        {"op": "erode", "shape": "disk", "radius": 26},
    ],
}


@pytest.mark.parametrize("steps", PIPELINES.values(), ids=PIPELINES)
@pytest.mark.parametrize("channels", [3, 4], ids=["from JPEG", "from PNG"])
def test_a_whole_request_gives_the_cpus_results(gpu_server, rng, channels, steps):
    """Each file is large enough for the device to decode it, and it encodes both results."""
    image = random_image(rng, 407, 283, channels)
    source = jpeg(image) if channels == 3 else write_png(image)
    spec = {"steps": steps, "outputs": [{"name": f, "format": f} for f in ("png", "jpeg")]}
    replies = [gpu_server.post_json("/process", source, backend=b, **spec) for b in ("gpu", "cpu")]
    assert [reply.headers["Blurd-Backend"] for reply in replies] == ["gpu", "cpu"]
    gpu, cpu = (reply.parts() for reply in replies)
    assert np.array_equal(gpu["png"].pixels(), cpu["png"].pixels())
    assert gpu["jpeg"].file("image/jpeg") == cpu["jpeg"].file("image/jpeg")


@pytest.mark.parametrize("orientation", [1, 3, 6])
@pytest.mark.parametrize("options", [{"subsampling": n} for n in range(3)] + [{"progressive": 1}])
def test_jpeg_pixels_are_libjpegs(gpu_server, rng, options, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = jpeg(random_image(rng, 207, 333), exif=exif, **options)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert np.array_equal(gpu_server.pixels("/process", data), upright)


def test_a_damaged_jpeg_gets_the_cpus_answer(gpu_server, rng):
    sound = jpeg(random_image(rng, 207, 333))
    for at in rng.integers(1000, len(sound) - 100, 8):
        for data in (sound[:at], sound[:at] + b"\xff\xd9", sound[:at] + b"U" + sound[at + 1 :]):
            gpu, cpu = (gpu_server.post_raw("/process", data, backend=b) for b in ("gpu", "cpu"))
            assert gpu.status == cpu.status
            assert gpu.status == 422 or np.array_equal(gpu.pixels(), cpu.pixels())


@pytest.mark.parametrize(("channels", "quality"), [(1, 85), (3, 85), (3, 97)])
def test_jpeg_output_has_the_cpus_bytes(gpu_server, rng, channels, quality):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = jpeg(smooth_image(rng, channels), quality=100, subsampling=0, icc_profile=profile)
    keys = {"sigma": 1, "format": "jpeg", "quality": quality}
    gpu, cpu = (gpu_server.post_raw("/blur", data, backend=name, **keys) for name in ("gpu", "cpu"))
    assert gpu.file("image/jpeg") == cpu.file("image/jpeg")
    result = Image.open(io.BytesIO(gpu.body))
    assert result.info.get("icc_profile") == (profile if channels == 3 else None)


def test_a_job_too_large_for_the_device_runs_on_the_cpu(start_gpu, rng):
    server = start_gpu("--gpu-memory", "4M")
    image = random_image(rng, 1000, 1500)
    reply = server.post_raw("/convolve", image, kernel="identity")
    assert reply.headers["Blurd-Backend"] == "cpu"
    assert np.array_equal(reply.pixels(), image)
    assert np.array_equal(server.pixels("/process", image[:100, :100]), image[:100, :100])


@needs_real_gpu
@pytest.mark.parametrize("cut", ["rows", "columns"])
def test_a_pass_cut_into_slices_gives_the_cpus_pixels(server, rng, cut):
    image, taps = random_image(rng, 1201, 1503), rng.integers(1, 9, 4001).tolist()
    steps = {
        "rows": [{"op": "blur", "type": "bilateral", "sigma": 10}],
        "columns": [{"op": "convolve", "kernel": {"x": taps, "y": taps}}],
    }[cut]
    gpu, cpu = (server.pixels("/process", image, steps=steps, backend=b) for b in ("gpu", "cpu"))
    assert np.array_equal(gpu, cpu)


def test_a_mask_is_uploaded_once(gpu_server, rng):
    image, kernel = random_image(rng, 40, 50), rng.random((15, 15)).tolist()
    misses, hits = (gpu_server.metric(f"blurd_mask_slot_{n}_total") for n in ("misses", "hits"))
    for _ in range(3):
        gpu_server.pixels("/convolve", image, kernel=kernel)
    assert gpu_server.metric("blurd_mask_slot_misses_total") == misses + 1
    assert gpu_server.metric("blurd_mask_slot_hits_total") >= hits + 2


@needs_real_gpu
@pytest.mark.parametrize("steps", [[], [{"op": "blur", "type": "bilateral", "sigma": 10}]])
def test_busy_time_covers_codecs_and_filters_and_counts_once(server, rng, steps):
    data = jpeg(smooth_image(rng, 3))
    began, before = time.monotonic(), server.metric("blurd_gpu_busy_seconds_total")
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: server.post_raw("/process", data, steps=steps), range(64))
        assert {reply.headers["Blurd-Backend"] for reply in replies} == {"gpu"}
    after = server.metric("blurd_gpu_busy_seconds_total")
    assert 0 < after - before < time.monotonic() - began
    assert server.metric("blurd_gpu_busy_seconds_total") == after


def long_job(rng):
    steps = [{"op": "blur", "type": "bilateral", "sigma": 10}] * 16
    path = "/process?" + urlencode({"steps": json.dumps(steps)})
    return path, jpeg(np.tile(smooth_image(rng, 3), (12, 8, 1)))


@needs_real_gpu
def test_short_jobs_pass_long_ones(start_server, rng):
    server, small = start_server(*NO_TIMEOUTS, "--memory", "16G"), random_image(rng, 9, 9)
    path, large = long_job(rng)

    with ExitStack() as sockets:
        for _ in range(20):  # More than there are holds.
            sockets.enter_context(send(server, path, large))
        wait_for(lambda: server.jobs() > 16, "the long jobs to arrive")
        assert np.array_equal(server.pixels("/convolve", small, kernel="identity"), small)
        assert server.jobs() > 12
    wait_for(lambda: server.jobs() == 0, "the abandoned jobs to stop")


@needs_real_gpu
def test_a_long_job_stops_at_its_deadline(start_server, rng):
    server, small = start_server("--deadline", 0.1), random_image(rng, 9, 9)
    server.request("POST", *long_job(rng)).problem(504, "deadline_exceeded")
    assert np.array_equal(server.pixels("/convolve", small, kernel="identity"), small)
