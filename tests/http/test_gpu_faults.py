"""What happens when the GPU goes wrong. The programs are test builds from tests/faults/."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import client
import numpy as np
import pytest
from animation_files import Patch, apng, frames_of
from client import PATIENCE, random_image, wait_for
from image_files import saved
from traffic import BLUR, send, wait_for_jobs, wait_until_empty

# Each fault is set off by a source of this width.
FAILS, TOO_LARGE, LOSES, HANGS = 11, 12, 13, 14
INVERT = {"kernel": [[-1]], "divisor": 1, "offset": 255}


def backend_that_inverts(server, image):
    reply = server.post_form("/convolve", image=image, spec=INVERT)
    assert np.array_equal(reply.pixels(), 255 - image)
    return reply.headers["Blurd-Backend"]


@pytest.mark.parametrize("width", [FAILS, TOO_LARGE])
def test_one_job_falls_back_and_the_next_does_not(start_faulty, rng, width):
    server = start_faulty("fake_gpu")
    image = random_image(rng, 9, width)
    assert backend_that_inverts(server, image) == "cpu"
    assert backend_that_inverts(server, random_image(rng, 9, 20)) == "gpu"
    assert server.metric("blurd_gpu_fallbacks_total") == 1
    assert server.get("/readyz").status == 200
    server.post_raw("/blur", image, sigma=1, backend="gpu").problem(503, "gpu_unavailable")


def test_a_job_that_falls_back_is_not_shrunk_on_load(start_faulty):
    server = start_faulty("fake_gpu")
    file = saved(np.arange(20 * FAILS, dtype=np.uint8).reshape(20, FAILS), "JPEG")
    steps = [{"op": "resize", "width": 2}]
    reply = server.post_form("/process", image=file, spec={"steps": steps, "shrink_on_load": True})
    assert server.metric("blurd_gpu_fallbacks_total") == 1
    exact = server.pixels("/process", file, steps=steps, backend="cpu")
    assert np.array_equal(reply.pixels(), exact)


@pytest.mark.parametrize(("width", "backend"), [(20, "gpu"), (FAILS, "cpu")])
def test_an_animation_loses_no_frame_when_it_falls_back(start_faulty, rng, width, backend):
    frames = np.array([random_image(rng, 9, width) for _ in range(3)])
    source = apng([Patch(frame) for frame in frames])
    reply = start_faulty("fake_gpu").post_raw("/convolve", source, frames="all", **INVERT)
    assert reply.headers["Blurd-Backend"] == backend
    assert np.array_equal(frames_of(reply.file("image/png")), 255 - frames)


@pytest.mark.parametrize("frames", [1, 3])
@pytest.mark.parametrize("width", [20, FAILS, TOO_LARGE, LOSES])
def test_a_fault_in_the_last_result_loses_no_mask_or_result(start_faulty, rng, width, frames):
    """By then, the device has the pictures and has overwritten its copy of the image."""
    server = start_faulty("fake_gpu", "--drain-delay", PATIENCE)
    source = apng([Patch(random_image(rng, 9, 30)) for _ in range(frames)])
    logo = {"op": "overlay", "source": random_image(rng, 5, 6, 4)}
    narrow = {"op": "crop", "width": width, "height": 9}
    spec = {
        "frames": "all",
        "steps": [{"op": "fill", "mask": random_image(rng, 4, 7)}],
        "outputs": [
            {"name": "a", "steps": [logo]},
            {"name": "b", "steps": [narrow, {"op": "edges"}]},
        ],
    }
    replies = [server.post_json("/process", source, backend=b, **spec) for b in ("auto", "cpu")]
    assert replies[0].headers["Blurd-Backend"] == ("gpu" if width == 20 else "cpu")
    got, wanted = ([frames_of(part.body) for part in r.parts().values()] for r in replies)
    assert len(got) == len(wanted) == 2
    assert all(map(np.array_equal, got, wanted))
    wait_until_empty(server)
    if width == LOSES:
        server.process.send_signal(signal.SIGINT)  # Cuts the delay short.
        assert server.process.wait(PATIENCE) == 1


@pytest.mark.parametrize("build", ["fake_gpu", "real_fault"])
def test_a_sticky_fault_finishes_the_jobs_and_exits(start_faulty, rng, build):
    server = start_faulty(build, "--drain-delay", PATIENCE)
    assert backend_that_inverts(server, random_image(rng, 9, 20)) == "gpu"
    images = [random_image(rng, 200, LOSES if i == 8 else 300) for i in range(24)]
    with ThreadPoolExecutor(6) as pool:
        backends = list(pool.map(lambda image: backend_that_inverts(server, image), images))
    assert backends[8] == "cpu"
    assert backend_that_inverts(server, images[0]) == "cpu"
    assert server.get("/readyz").status == 503
    assert "the GPU is lost" in server.log_text()
    server.process.send_signal(signal.SIGINT)  # Cuts the delay short.
    assert server.process.wait(PATIENCE) == 1


def busy_seconds(server):
    return server.metric("blurd_gpu_busy_seconds_total")


@pytest.mark.parametrize("side", [20, 1100], ids=["brief", "at the worker"])
def test_the_device_is_busy_only_while_it_has_work(start_faulty, rng, side):
    server, image = start_faulty("fake_gpu"), random_image(rng, side, side)
    idle = busy_seconds(server)
    server.post_raw("/convolve", image, backend="cpu", **INVERT).pixels()
    assert busy_seconds(server) == idle

    began = time.monotonic()
    assert backend_that_inverts(server, image) == "gpu"
    assert 0 < busy_seconds(server) - idle < time.monotonic() - began

    # The clock also stops after a job that failed, and after a file that the device doubted.
    assert backend_that_inverts(server, random_image(rng, 9, FAILS)) == "cpu"
    cut = saved(random_image(rng, 256, 256), "JPEG")[:9000] + b"\xff\xd9"
    server.post_raw("/process", cut).problem(422, "corrupt_image")
    assert busy_seconds(server) == busy_seconds(server)


def test_jobs_that_overlap_keep_the_device_busy_once(start_faulty, rng):
    server = start_faulty("fake_gpu")
    hanging = client.write_png(random_image(rng, 9, HANGS))
    with send(server, BLUR, hanging), send(server, BLUR, hanging), send(server, BLUR, hanging):
        wait_for_jobs(server, 3)
        wait_for(lambda: busy_seconds(server) < busy_seconds(server), "the device to be busy")
        began, first = time.monotonic(), busy_seconds(server)
        time.sleep(0.2)
        assert 0.2 <= busy_seconds(server) - first <= time.monotonic() - began
        server.process.kill()
        server.process.wait(PATIENCE)


def test_a_stuck_device_fails_both_probes(start_faulty, rng):
    server = start_faulty("fake_gpu", "--deadline", 0.2, "--drain-timeout", 0.1)
    with send(server, BLUR, client.write_png(random_image(rng, 9, HANGS))):
        wait_for(lambda: server.get("/healthz").status == 503, "/healthz to fail")
        assert server.get("/readyz").status == 503
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 1
