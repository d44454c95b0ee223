"""Jobs wait their turn for memory, and are refused rather than left to miss their deadline."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import urlencode

import numpy as np
from client import PATIENCE, Reply, write_png
from traffic import BLUR, ENDLESS, FLAT, FLAT_PNG, reserved, send, wait_for_jobs, wait_until_empty

MIB = 1 << 20


def through(side):
    """Enlarges the flat picture and shrinks it again: a tiny upload and reply, and a large peak."""
    steps = [{"op": "resize", "width": width} for width in (side, side - 1, len(FLAT))]
    return "/process?" + urlencode({"spec": json.dumps({"steps": steps})})


def assert_flat(reply):
    assert np.array_equal(reply.pixels(), FLAT)


def test_more_jobs_than_fit_at_once_are_all_served(start_server):
    server = start_server("--memory", "64M", "--queue", 64, "--threads", 4, "--deadline", PATIENCE)
    with ThreadPoolExecutor(16) as pool:
        for reply in pool.map(lambda _: server.request("POST", through(1800), FLAT_PNG), range(16)):
            assert_flat(reply)
    wait_until_empty(server)


def test_jobs_in_line_hold_only_their_uploads(start_server):
    server = start_server("--threads", 1, "--queue", 64, "--deadline", 100000)
    with send(server, ENDLESS):
        wait_for_jobs(server, 1)
        line = [send(server, ENDLESS) for _ in range(30)]
        wait_for_jobs(server, 31)
        # A running job needs under 32 MiB, and one in line has only its weights.
        assert reserved(server) < 100 * MIB
        for sock in line:
            sock.close()
    wait_until_empty(server)


def test_a_large_job_gets_its_turn_among_smaller_ones(start_server):
    server = start_server("--memory", "64M", "--queue", 64, "--threads", 4, "--deadline", PATIENCE)
    done = Event()

    def keep_it_busy():
        while not done.is_set():
            assert_flat(server.request("POST", through(1100), FLAT_PNG))

    with ThreadPoolExecutor(6) as pool:
        others = [pool.submit(keep_it_busy) for _ in range(6)]
        try:
            wait_for_jobs(server, 6)
            assert_flat(server.request("POST", through(2400), FLAT_PNG))
        finally:
            done.set()
    for other in others:
        other.result()


def test_a_job_with_too_much_ahead_of_it_is_refused_and_a_short_one_is_not(start_server):
    """The test ends long before any of these jobs would, however slow the machine."""
    server = start_server("--threads", 1, "--queue", 200, "--deadline", 600)
    line = [send(server, ENDLESS) for _ in range(100)]
    reply = Reply.receive(line[-1])
    reply.problem(503, "overloaded", "deadline")
    assert reply.headers["Retry-After"]
    assert_flat(server.request("POST", BLUR, FLAT_PNG))
    for sock in line:
        sock.close()
    wait_until_empty(server)


def test_a_job_too_slow_even_alone_still_gets_its_504(start_server):
    server = start_server("--threads", 1, "--queue", 8, "--deadline", 0.5)
    line = [send(server, ENDLESS) for _ in range(4)]
    for sock in line:
        with sock:
            Reply.receive(sock).problem(504, "deadline_exceeded")


def test_a_job_that_could_never_fit_does_not_wait(start_server):
    server = start_server("--memory", "16M")
    image = write_png(np.zeros((3000, 3000, 3), np.uint8))
    server.request("POST", BLUR, image).problem(422, "image_too_large", "memory budget")
