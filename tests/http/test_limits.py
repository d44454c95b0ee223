"""Limits on bodies, memory, the queue, time and connections."""

import socket
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from client import PATIENCE, Reply, wait_for
from traffic import (
    BLUR,
    ENDLESS,
    FLAT,
    FLAT_PNG,
    LARGE_REPLY,
    LARGE_REPLY_BYTES,
    MIB,
    bytes_until_closed,
    head,
    padded,
    reserved,
    send,
    wait_for_jobs,
    wait_for_log,
    wait_until_empty,
)


def assert_serves(server):
    assert np.array_equal(server.pixels("/blur", FLAT, sigma=1), FLAT)


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["announced", "chunked"])
def test_max_body(start_server, wrap):
    server = start_server("--max-body", "1M")
    assert np.array_equal(server.request("POST", BLUR, wrap(padded(MIB))).pixels(), FLAT)
    for size in (MIB + 1, 32 * MIB):
        reply = server.request("POST", BLUR, wrap(padded(size)))
        reply.problem(413, "body_too_large", str(MIB))
    wait_until_empty(server)


def test_an_endless_chunked_body_is_dropped(start_server):
    server = start_server("--max-body", "1M")
    with pytest.raises(ConnectionError):
        server.request("POST", BLUR, iter([bytes(MIB)] * 200))
    wait_for_log(server, status=413)


@pytest.mark.parametrize(
    "request_head", [head(BLUR, 2 * MIB, "Expect: 100-continue"), head(BLUR, 1 << 40)], ids=range(2)
)
def test_a_refusal_can_come_before_the_body(start_server, request_head):
    with start_server("--max-body", "1M").connect() as sock:
        sock.sendall(request_head)
        Reply.receive(sock).problem(413, "body_too_large")


def test_what_can_never_fit_is_not_told_to_retry(start_server):
    server = start_server("--memory", "8M")
    body = server.request("POST", BLUR, padded(9 * MIB))
    body.problem(413, "body_too_large")
    pixels = server.request("POST", LARGE_REPLY, FLAT_PNG)
    pixels.problem(422, "image_too_large", "memory")
    assert "Retry-After" not in [*body.headers, *pixels.headers]


def test_an_unsent_body_holds_little(server):
    with server.connect() as sock:
        sock.sendall(head(BLUR, 100 * MIB) + bytes(1000))
        wait_for(lambda: reserved(server) > 1000, "the upload to be charged")
        assert reserved(server) < MIB
    wait_until_empty(server)


@pytest.mark.parametrize(
    ("announced", "sent"), [(MIB // 2, 65537), (4 * MIB, MIB // 2 + 1), (128 * MIB, 17 * MIB)]
)
def test_a_stalled_body_holds_what_it_sent(server, announced, sent):
    with server.connect() as sock:
        sock.sendall(head(BLUR, announced) + bytes(sent))
        wait_for(lambda: sent <= reserved(server) <= sent * 5 // 4, "the upload to be trimmed")
    wait_until_empty(server)


@pytest.mark.parametrize("memory", [4, 32])
def test_the_largest_chunked_body_fits_an_idle_server(start_server, memory):
    server = start_server("--memory", f"{memory}M")
    body = padded(server.get("/info").json()["limits"]["max_body"])
    assert np.array_equal(server.request("POST", BLUR, iter([body])).pixels(), FLAT)


def test_a_parsed_spec_is_charged_to_the_budget(start_server):
    server = start_server("--memory", "16M")
    reply = server.post_form("/convolve", image=FLAT, kernel="0," * 400_000 + "0")
    reply.problem(413, "body_too_large", "memory")
    wait_until_empty(server)


def test_a_job_holds_its_upload_until_its_client_leaves(start_server):
    server = start_server("--memory", "128M", "--max-body", "68M", "--deadline", 10 * PATIENCE)
    with send(server, ENDLESS, padded(60 * MIB)):
        wait_for_jobs(server, 1)
        with server.connect() as sock:
            sock.sendall(head(BLUR, 66 * MIB, "Expect: 100-continue"))
            announced = Reply.receive(sock)
        for reply in (announced, server.request("POST", BLUR, iter([padded(66 * MIB)]))):
            reply.problem(503, "overloaded", "memory")
            assert int(reply.headers["Retry-After"]) > 0
        server.request("POST", BLUR, iter([padded(70 * MIB)])).problem(413, "body_too_large")
        assert_serves(server)
    wait_for_log(server, status=499, code="client_left")
    assert np.array_equal(server.request("POST", BLUR, padded(66 * MIB)).pixels(), FLAT)


def test_a_reply_is_charged_until_it_is_read(server):
    with send(server, LARGE_REPLY) as sock:
        sock.recv(1, socket.MSG_PEEK)
        assert LARGE_REPLY_BYTES <= reserved(server) < LARGE_REPLY_BYTES + MIB
        assert len(Reply.receive(sock).file("image/bmp")) > LARGE_REPLY_BYTES
        wait_until_empty(server)


def test_a_full_queue_refuses_until_its_clients_leave(start_server):
    server = start_server("--threads", 1, "--queue", 1, "--deadline", 10 * PATIENCE)
    with send(server, ENDLESS), send(server, ENDLESS):
        wait_for_jobs(server, 2)
        reply = server.request("POST", BLUR, padded(32 * MIB))
        reply.problem(503, "overloaded", "queue")
        assert int(reply.headers["Retry-After"]) > 0
        assert server.get("/readyz").status == server.get("/healthz").status == 200
    wait_until_empty(server)
    wait_for(lambda: server.metric("blurd_requests_total", code=499) == 2, "both to be counted")
    assert_serves(server)


def test_the_deadline_stops_a_job_and_the_other_timeouts_do_not(start_server):
    timeouts = [f"--{name}-timeout=0.5" for name in ("upload", "download", "idle")]
    server = start_server("--deadline", 1.5, "--threads", 1, *timeouts)
    server.request("POST", ENDLESS, FLAT_PNG).problem(504, "deadline_exceeded")
    assert reserved(server) == 0
    assert_serves(server)


@pytest.mark.parametrize(
    "start",
    [b"POST /bl", b"POST /blur HTTP/1.1\r\nX-Slow: ", head(BLUR, MIB), head("/none", MIB)],
    ids=["first line", "headers", "body", "refused body"],
)
def test_a_dripping_client_is_cut_off(start_server, start):
    server = start_server("--upload-timeout", 0.3, "--idle-timeout", 10 * PATIENCE)
    with server.connect() as sock:
        sock.sendall(start)
        with pytest.raises(ConnectionError):
            wait_for(lambda: sock.sendall(b"x"), "the connection to be cut")
    wait_until_empty(server)


def test_a_slow_reader_is_cut_off(start_server):
    server = start_server("--download-timeout", 0.3)
    with send(server, LARGE_REPLY) as sock:
        wait_for_log(server, status=200, code="download_timeout")
        assert bytes_until_closed(sock) < LARGE_REPLY_BYTES
    wait_until_empty(server)


def test_an_idle_connection_is_closed(start_server):
    server = start_server("--idle-timeout", 0.5)
    with server.connect() as unused, send(server, BLUR) as used:
        assert Reply.receive(used).status == 200
        assert bytes_until_closed(unused) == bytes_until_closed(used) == 0


def test_idle_time_is_not_upload_time(start_server):
    with start_server("--upload-timeout", 0.3).connect() as sock:
        for _ in range(2):
            time.sleep(0.6)
            sock.sendall(head(BLUR, len(FLAT_PNG)) + FLAT_PNG)
            assert Reply.receive(sock).status == 200


@pytest.mark.parametrize("start", [b"", b"POST /blur HTTP/1.1\r\n"], ids=["idle", "stalled"])
def test_connections_make_way_at_the_limit(start_server, start):
    timeouts = [f"--{name}-timeout={10 * PATIENCE}" for name in ("upload", "idle")]
    server = start_server("--memory", "16M", *timeouts)
    with ExitStack() as stack:
        idle = [stack.enter_context(server.connect()) for _ in range(500)]
        for sock in idle:
            sock.sendall(start)
        assert_serves(server)
        assert len(list(Path(f"/proc/{server.process.pid}/fd").iterdir())) < len(idle)
