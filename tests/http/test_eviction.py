"""When memory or connections run short the slowest transfers give way, and at no other time."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import numpy as np
import pytest
from client import Reply, wait_for
from traffic import (
    BLUR,
    ENDLESS,
    FLAT,
    FLAT_PNG,
    LARGE_REPLY,
    LARGE_REPLY_BYTES,
    MIB,
    NO_TIMEOUTS,
    bitmap,
    connect_narrowly,
    head,
    padded,
    reserved,
    send,
    wait_for_log,
    wait_until_empty,
)

EVICTED = "blurd_transfers_evicted_total"


def stall_upload(server, size):
    sock = server.connect()
    sock.sendall(head(BLUR, size + 1) + padded(size))
    return sock


def stall_download(server, size):
    sock = connect_narrowly(server)
    sock.sendall(head(bitmap(int((size / 3) ** 0.5)), len(FLAT_PNG)) + FLAT_PNG)
    assert sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    return sock


STALLS = {"uploads": (stall_upload, 408), "downloads": (stall_download, 200)}


def fill(stack, server, stall, count):
    for _ in range(count):
        stack.enter_context(stall(server, 4 * MIB))
    wait_for(lambda: reserved(server) > count * 3.9 * MIB, "the transfers to be charged")


def test_slow_clients_are_left_alone_while_there_is_room(start_server):
    server = start_server("--memory", "256M", *NO_TIMEOUTS)
    with stall_upload(server, 4 * MIB) as upload, stall_download(server, 4 * MIB) as download:
        time.sleep(2.5)  # Long enough for both to count as slow.
        assert server.request("POST", LARGE_REPLY, padded(8 * MIB)).status == 200
        upload.sendall(b"\0")
        assert np.array_equal(Reply.receive(upload).pixels(), FLAT)
        assert Reply.receive(download).file("image/bmp")
    assert server.metric(EVICTED) == 0


@pytest.mark.parametrize("kind", STALLS)
@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["announced", "chunked"])
def test_stalled_transfers_give_way_to_an_upload(start_server, kind, wrap):
    stall, status = STALLS[kind]
    server = start_server("--memory", "64M", *NO_TIMEOUTS)
    body = padded(24 * MIB)
    with ExitStack() as stack:
        fill(stack, server, stall, 12)
        # It is refused until the others have been stalled for long enough.
        wait_for(lambda: server.request("POST", BLUR, wrap(body)).status == 200, "room")
        wait_for_log(server, status=status, code="evicted")
        assert 0 < server.metric(EVICTED) < 12
    wait_until_empty(server)


@pytest.mark.parametrize("kind", STALLS)
def test_stalled_transfers_give_way_to_a_waiting_job(start_server, kind):
    stall, status = STALLS[kind]
    server = start_server("--memory", "128M", *NO_TIMEOUTS)
    with ExitStack() as stack:
        fill(stack, server, stall, 26)
        reply = server.request("POST", LARGE_REPLY, FLAT_PNG)
        assert len(reply.file("image/bmp")) > LARGE_REPLY_BYTES
        wait_for_log(server, status=status, code="evicted")
        assert 0 < server.metric(EVICTED) < 26
    wait_until_empty(server)


def test_stalled_transfers_give_way_to_a_large_spec(start_server):
    server = start_server("--memory", "64M", *NO_TIMEOUTS)
    spec = {"steps": [{"op": "convolve", "kernel": [[1] * 127] * 127}] * 4}
    with ExitStack() as stack:
        fill(stack, server, stall_upload, 15)
        wait_for(lambda: server.post_form("/process", image=FLAT, spec=spec).status == 200, "room")
        assert 0 < server.metric(EVICTED) < 15


def test_a_moving_upload_outlasts_stalled_ones(start_server):
    server = start_server("--memory", "64M", *NO_TIMEOUTS)
    body, stop = padded(16 * MIB), Event()

    def trickle(sock):
        sock.sendall(head(BLUR, len(body)) + body[: 5 * MIB])
        sent = 5 * MIB
        while not stop.wait(0.05):
            sent += sock.send(body[sent : sent + 500])
        return sent

    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        moving = stack.enter_context(server.connect())
        sent = pool.submit(trickle, moving)
        try:
            fill(stack, server, stall_upload, 11)
            time.sleep(2.5)  # Until all have a rate; the oldest would otherwise be the only choice.
            wait_for(lambda: server.request("POST", BLUR, body).status == 200, "room")
        finally:
            stop.set()
        assert server.metric(EVICTED) > 0
        moving.sendall(body[sent.result() :])
        assert np.array_equal(Reply.receive(moving).pixels(), FLAT)


def test_unread_replies_give_way_at_the_connection_limit(start_server):
    server = start_server("--memory", "1G", *NO_TIMEOUTS, open_files=200)
    with ExitStack() as stack:
        for _ in range(120):  # 200 descriptors allow 100 connections.
            stack.enter_context(stall_download(server, MIB))
        assert server.get("/healthz").status == 200
        wait_for_log(server, status=200, code="evicted")
    wait_until_empty(server)


def test_jobs_leave_connections_for_probes(start_server):
    server = start_server("--threads", 1, "--queue", 1000, "--deadline", 86400, open_files=64)
    with ExitStack() as stack:
        for _ in range(40):  # 64 descriptors allow 32 connections.
            stack.enter_context(send(server, ENDLESS))
        wait_for_log(server, status=503, code="overloaded")
        assert server.get("/healthz").status == 200
    wait_until_empty(server)


def test_probes_need_no_memory(start_server):
    server = start_server("--memory", "4M", *NO_TIMEOUTS)
    limit = int(server.metric("blurd_memory_limit_bytes"))
    with stall_upload(server, limit // 2):
        wait_for(lambda: reserved(server) <= limit // 2 + 1 < 2 * reserved(server), "the first")
        with stall_upload(server, limit // 2 - 2):
            wait_for(lambda: reserved(server) >= limit - 2, "the budget to fill")
            for path in ("/healthz", "/readyz", "/metrics"):
                assert server.get(f"{path}?_={'x' * 50000}").status == 200
    assert server.metric(EVICTED) == 0
