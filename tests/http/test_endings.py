"""However a request ends, it is logged and counted once, and leaves nothing behind."""

import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest
from client import wait_for
from traffic import (
    BLUR,
    ENDLESS,
    FLAT,
    FLAT_PNG,
    MIB,
    NO_TIMEOUTS,
    bitmap,
    bytes_until_closed,
    connect_narrowly,
    head,
    padded,
    wait_for_jobs,
    wait_until_empty,
)

CHUNKED = f"POST {BLUR} HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
CHUNK = b"20000\r\n" + bytes(0x20000) + b"\r\n"

# What a client sends before it goes quiet, in each phase of a request.
UNFINISHED = {
    "first line": b"POST /blur?sig",
    "headers": b"POST /blur HTTP/1.1\r\nHost: a\r\nX-Slow: ",
    "no body yet": head(BLUR, MIB, "Expect: 100-continue"),
    "body": head(BLUR, 2 * MIB) + padded(300_000),
    "refused body": head("/none", MIB) + bytes(1000),
    "inside a chunk": CHUNKED + CHUNK + CHUNK[:5000],
    "trailers": CHUNKED + CHUNK + b"0\r\nX-Slow: ",
    "job": head(ENDLESS, 100_000) + padded(100_000),  # One runs, and the rest are queued.
    "download": head(bitmap(700), len(FLAT_PNG)) + FLAT_PNG,
}

MALFORMED = {
    "no target": b"nonsense\r\n\r\n",
    "TLS": b"\x16\x03\x01 \xff\r\n\r\n",
    "version": b"GET /kernels HTTP/3.0\r\n\r\n",
    "long first line": b"GET /" + b"x" * 80_000,
    "zero before many keys": b"GET /kernels\0?" + b"a&" * 3000 + b" HTTP/1.1\r\nHost: a\r\n\r\n",
    "no colon": b"GET /kernels?a=1 HTTP/1.1\r\nno colon\r\n\r\n",
    "long header": b"GET /kernels?a=1 HTTP/1.1\r\nX-A: " + b"x" * 80_000,
    "many headers": b"GET /kernels?a=1 HTTP/1.1\r\n" + b"a: b\r\n" * 3000 + b"\r\n",
    "length": head(BLUR, "-1"),
    "huge length": head(BLUR, "9" * 30),
    "two lengths": head(BLUR, 5, "Transfer-Encoding: chunked") + bytes(5000),
    "chunk size": CHUNKED + CHUNK + b"zz\r\n",
    "many trailers": CHUNKED + CHUNK + b"0\r\n" + b"a: b\r\n" * 3000 + b"\r\n",
}

PROBES = {"/healthz", "/readyz", "/metrics"}


def start(server, request):
    sock = connect_narrowly(server)
    with suppress(ConnectionError):
        sock.sendall(request)
    return sock


def reset(sock):
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    sock.close()


def close_sending_half(sock):
    with suppress(OSError):
        sock.shutdown(socket.SHUT_WR)


def logged(server):
    """The lines of all requests but those by which the tests watch the server."""
    lines = [line for line in server.log() if line["message"] == "request"]
    return [line for line in lines if line.get("path") not in PROBES]


def counted(server, **labels):
    samples = server.get("/metrics").body.decode().splitlines()
    wanted = ["blurd_requests_total{", *(f'{name}="{value}"' for name, value in labels.items())]
    return sum(
        int(sample.split()[-1])
        for sample in samples
        if all(part in sample for part in wanted) and not any(path in sample for path in PROBES)
    )


def descriptors(server):
    return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


@pytest.mark.parametrize("kind", MALFORMED)
def test_a_malformed_request(start_server, kind):
    server = start_server(*NO_TIMEOUTS)
    with start(server, MALFORMED[kind]) as sock:
        bytes_until_closed(sock)
    [line] = wait_for(lambda: logged(server), "the log line")
    assert line["status"] in {400, 413, 414, 431, 505}
    assert counted(server) == counted(server, code=line["status"]) == 1
    wait_until_empty(server)


@pytest.mark.parametrize("phase", UNFINISHED)
def test_an_abandoned_request(start_server, phase):
    server = start_server(*NO_TIMEOUTS)
    with start(server, UNFINISHED[phase]) as sock:
        if phase == "download":
            sock.recv(1)
    [line] = wait_for(lambda: logged(server), "the log line")
    assert line["status"] == {"first line": 400, "refused body": 404, "download": 200}.get(
        phase, 499
    )
    assert counted(server) == counted(server, code=line["status"]) == 1
    wait_until_empty(server)


def test_a_connection_with_no_request_is_not_logged(start_server):
    server = start_server()
    server.connect().close()
    with start(server, head(BLUR, len(FLAT_PNG)) + FLAT_PNG) as sock:
        sock.recv(1)
        sock.sendall(b"\r\n")
        close_sending_half(sock)
        bytes_until_closed(sock)
    server.stop()
    assert [line["status"] for line in logged(server)] == [200]


def test_a_mix_of_bad_endings_leaves_the_server_as_it_was(start_server, rng):
    timeouts = ["--upload-timeout", 2, "--download-timeout", 2, "--deadline", 3]
    server = start_server("--memory", "64M", "--threads", 1, "--queue", 16, *timeouts)
    before = descriptors(server)
    requests = [*UNFINISHED.values()] * 2 + [*MALFORMED.values()]
    endings = [socket.socket.close, reset, close_sending_half, lambda _: None]
    count = 400
    with ExitStack() as stack:
        waiting = []
        for _ in range(count):
            request = requests[rng.integers(len(requests))]
            if rng.random() < 0.2:
                request = request[: rng.integers(8, len(request) + 1)]
            waiting.append(stack.enter_context(start(server, request)))
            # End one of the recent connections, so that each has got to a different point.
            if len(waiting) > 12:
                endings[rng.integers(len(endings))](waiting.pop(rng.integers(len(waiting))))
                assert server.get("/healthz").status == 200
        wait_for(lambda: len(logged(server)) >= count, "every request to end")
        wait_for_jobs(server, 0)
        wait_until_empty(server)
    wait_for(lambda: descriptors(server) <= before, "every connection to close")
    assert counted(server) == len(logged(server)) == count
    assert counted(server, code=500) == 0
    assert server.get("/readyz").status == 200
    assert np.array_equal(server.pixels("/blur", FLAT, sigma=1), FLAT)
