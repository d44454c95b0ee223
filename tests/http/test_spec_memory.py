"""What a request makes from its spec stays within the memory budget, and is given back."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import reference
from client import random_image, wait_for, write_png

MIB = 1 << 20
TINY = write_png(np.full((8, 8, 3), 99, np.uint8))
LONG = b"P5 65535 1 255\n" + bytes(65535)
WIDE_BLURS = [{"op": "blur", "sigma": [6, 0]}] * 16
ROWS = [[1] * 570] * 570  # 1 MB as text, and 20 MiB as a tree.
STEPS = [{"op": "convolve", "kernel": ROWS}]

LARGE_SPECS = {
    "spec": lambda s: s.post_form("/process", image=TINY, spec={"steps": STEPS}),
    "quoted steps": lambda s: s.post_form("/process", image=TINY, steps=STEPS),
    "quoted kernel": lambda s: s.post_form("/convolve", image=TINY, kernel=ROWS),
    "commas": lambda s: s.post_form("/convolve", image=TINY, kernel="1," * 570**2 + "1"),
    "escaped commas": lambda s: post_json(
        s,
        json.dumps(
            {"image": base64.b64encode(TINY).decode(), "steps": "[" + "1;" * 140_000 + "1]"}
        ).replace(";", "\\u002c"),
    ),
    "JSON body": lambda s: s.post_json("/process", TINY, steps=STEPS),
    "JSON body with no image": lambda s: post_json(s, json.dumps({"steps": STEPS})),
}


def post_json(server, body):
    return server.request("POST", "/process", body, {"Content-Type": "application/json"})


def wait_until_idle(server):
    wait_for(lambda: server.metric("blurd_memory_reserved_bytes") == 0, "an empty budget")


def peak_bytes(server):
    process = Path(f"/proc/{server.process.pid}")
    if re.search(r"lib[at]san|qemu", (process / "maps").read_text()):
        pytest.skip("a sanitizer or an emulator holds memory of its own")
    return int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) << 10


@pytest.mark.parametrize("way", LARGE_SPECS)
def test_a_spec_that_can_never_fit(start_server, way):
    server = start_server("--memory", "8M")
    LARGE_SPECS[way](server).problem(413, "body_too_large", "memory")
    wait_until_idle(server)


def test_weights_that_can_never_fit(start_server):
    server = start_server("--memory", "16M")
    reply = server.post_form("/process", image=LONG, steps=WIDE_BLURS)
    reply.problem(422, "image_too_large", "memory")
    wait_until_idle(server)
    server.post_form("/process", image=LONG, steps=WIDE_BLURS[:1]).pixels()


@pytest.mark.parametrize("named", [False, True])
def test_steps_share_a_kernel(start_server, tmp_path, rng, named):
    weights = rng.integers(1, 255, (201, 201), np.uint8)  # 256 copies would be 79 MiB.
    (tmp_path / "kernels").write_text(json.dumps({"big": {"kernel": weights.tolist()}}))
    server = start_server("--memory", "16M", "--kernels", tmp_path / "kernels")
    step = {"op": "convolve", "kernel": "big" if named else None}
    outputs = [{"name": str(i), "steps": [step] * 16} for i in range(16)]
    # It is refused only once all else is planned, which saves running it.
    outputs[-1]["steps"][-1] = {"op": "crop", "width": 9, "height": 9}
    files = {} if named else {"kernel": weights}
    reply = server.post_form("/process", image=TINY, outputs=outputs, **files)
    assert reply.problem(400, "bad_spec")["field"] == "outputs[15].steps[15].width"


def test_steps_that_share_a_kernel_each_use_it_their_own_way(server, rng):
    image, weights = random_image(rng, 20, 30, 4), rng.integers(1, 255, (5, 4), np.uint8)
    uses = [
        {},
        {"flip": True},
        {"divisor": 4000},
        {"anchor": [0, 0]},
        {"border": "wrap"},
        {"linear": True},
        {"alpha": "straight"},
        {"alpha": "straight", "offset": 9},
        {"size": "valid"},
        {},
    ]
    outputs = [{"name": str(i), "steps": [{"op": "convolve", **use}]} for i, use in enumerate(uses)]
    parts = server.post_form("/process", image=image, kernel=weights, outputs=outputs).parts()
    for part, use in zip(parts.values(), uses, strict=True):
        reference.assert_matches(
            part.pixels(), image, {"op": "convolve", "kernel": weights.tolist(), **use}
        )


def test_weights_that_fit_alone_but_never_beside_their_upload(start_server):
    server = start_server("--memory", "16M")
    server.post_form("/process", image=LONG, steps=WIDE_BLURS[:3]).pixels()
    reply = server.post_form(
        "/process", image=LONG + bytes(11 * MIB + MIB // 2), steps=WIDE_BLURS[:3]
    )
    reply.problem(422, "image_too_large", "memory")


@pytest.mark.parametrize(
    ("send", "memory"),
    [
        (LARGE_SPECS["spec"], 64),
        (LARGE_SPECS["quoted steps"], 64),
        (LARGE_SPECS["JSON body with no image"], 64),
        (lambda s: s.post_form("/process", image=LONG, steps=WIDE_BLURS), 16),
    ],
    ids=["spec", "quoted", "no image", "weights"],
)
def test_a_burst_stays_within_the_budget(start_server, send, memory):
    server = start_server("--memory", f"{memory}M", "--threads", 4, "--backend", "cpu")
    before = peak_bytes(server)
    with ThreadPoolExecutor(16) as pool:
        assert set(pool.map(lambda _: send(server).status, range(32))) <= {400, 422, 503}
    wait_until_idle(server)
    assert peak_bytes(server) - before < (memory + 24) * MIB
