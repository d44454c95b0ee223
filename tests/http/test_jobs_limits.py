"""Masks, overlays and each result count against the limits, and give their memory back."""

import numpy as np
import pytest
from animation_files import Patch, apng
from client import random_image, write_png
from traffic import FLAT, wait_until_empty

each = pytest.mark.parametrize
WHITE = np.full((1500, 1500), 255, np.uint8)  # 2.1 MiB, from a small file.


def outputs_of(*steps, **keys):
    """A result for each step."""
    return [{"name": f"r{i}", "steps": [step], **keys} for i, step in enumerate(steps)]


def contain(width, height, background="000000"):
    return {
        "op": "resize",
        "width": width,
        "height": height,
        "fit": "contain",
        "background": background,
    }


def test_max_pixels_holds_for_each_picture_and_result(start_server):
    server = start_server("--max-pixels", 10000)
    fitting = [{"op": "fill", "mask": WHITE[:100, :100]}, contain(100, 100), contain(1, 10000)]
    assert len(server.post_json("/process", FLAT, outputs=outputs_of(*fitting)).parts()) == 3
    for step, key in (
        ({"op": "fill", "mask": WHITE[:100, :101]}, ".mask"),
        ({"op": "overlay", "source": WHITE[:101, :100]}, ".source"),
        ({"op": "overlay", "source": FLAT, "width": 101}, ".width"),
        ({"op": "overlay", "source": FLAT, "width": 65535, "units": "fraction"}, ".width"),
        (contain(100, 101), ""),
        (contain(10**9, 1, "transparent"), ""),
        (contain(1, 10**9, "blur"), ""),
    ):
        reply = server.post_json("/process", FLAT, outputs=outputs_of(*fitting, step))
        assert reply.problem(422, "image_too_large")["field"] == f"outputs[3].steps[0]{key}"
    frames = apng([Patch(FLAT) for _ in range(32)])
    reply = server.post_json("/process", frames, frames="all", outputs=outputs_of(*fitting))
    assert reply.problem(422, "image_too_large", "32 frames")["field"] == "outputs[1].steps[0]"
    wait_until_empty(server)


@each(
    "step",
    [
        lambda i: {"op": "fill", "mask": WHITE[i:]},
        lambda i: {"op": "overlay", "source": WHITE[i:]},
        lambda i: contain(700, 700 + i),
    ],
    ids=["masks", "overlays", "results"],
)
def test_the_budget_holds_for_their_sum(start_server, step):
    server = start_server("--memory", "16M")
    outputs = outputs_of(*map(step, range(8)), format="bmp")
    assert len(server.post_json("/process", FLAT, outputs=outputs[:2]).parts()) == 2
    server.post_json("/process", FLAT, outputs=outputs).problem(422, "image_too_large", "memory")
    wait_until_empty(server)


def test_the_files_of_an_animation_share_the_budget(start_server, rng):
    server = start_server("--memory", "16M")
    source = apng([Patch(rng.integers(0, 256, (50, 50, 3), np.uint8)) for _ in range(200)])
    outputs = outputs_of(*[{"op": "flip", "direction": "vertical"}] * 12)
    assert len(server.post_raw("/process", source, frames="all", outputs=outputs[:2]).parts()) == 2
    reply = server.post_raw("/process", source, frames="all", outputs=outputs)
    assert reply.problem(422, "image_too_large", "frame")["field"].startswith("outputs[")
    wait_until_empty(server)


def test_every_ending_gives_all_memory_back(start_server, rng):
    server, image = start_server(), random_image(rng, 40, 60)
    cut = write_png(image)[:-500]
    frames = apng([Patch(random_image(rng, 40, 60)) for _ in range(3)])
    sound = [{"op": "fill", "mask": image}, {"op": "overlay", "source": image[:9], "width": 20}]
    for status, source, last, keys in (
        (200, image, {}, {}),
        (200, frames, {}, {"frames": "all"}),
        (422, cut, {}, {}),
        (422, frames[:-300] + bytes(288) + frames[-12:], {}, {"frames": "all"}),
        (400, frames, {"format": "jpeg"}, {"frames": "all"}),
        (422, image, {"steps": [{"op": "fill", "mask": cut}]}, {}),
        (400, image, {"steps": [{"op": "fill", "mask": image // 255}]}, {}),
        (400, image, {"steps": [{"op": "fill", "mask": image[:5], "colr": "ffffff"}]}, {}),
        (422, image, {"format": "webp", "steps": [contain(16384, 1)]}, {}),
    ):
        outputs = [*outputs_of(*sound), {"name": "last", **last}]
        for accept in ("*/*", "application/zip"):
            reply = server.post_json(
                "/process", source, {"Accept": accept}, outputs=outputs, **keys
            )
            assert reply.status == status, reply.body[:500]
            assert status == 200 or not last or reply.json()["field"].startswith("outputs[2]")
        wait_until_empty(server)


def zigzags(rng, count, **keys):
    return [{"points": rng.integers(0, 1500, 2048).tolist(), **keys} for _ in range(count)]


def test_polygons_that_would_take_too_long_are_refused(server, rng):
    reply = server.post_json("/blur", WHITE, sigma=2, regions=zigzags(rng, 20, feather=1000))
    assert reply.problem(422, "image_too_large", "corners")["field"] == "regions"


def test_the_deadline_stops_a_polygon(start_server, rng):
    server = start_server("--deadline", 1, "--threads", 1)
    steps = [{"op": "fill", "regions": zigzags(rng, 4, feather=1000)}] * 3
    server.post_json("/process", WHITE, steps=steps, backend="cpu").problem(
        504, "deadline_exceeded"
    )
    wait_until_empty(server)
