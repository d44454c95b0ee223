"""Whatever becomes of standard error, the server goes on, and its log stays whole and in order."""

import fcntl
import json
import os
import pty
import resource
import socket
import tty
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile

import pytest
from client import PATIENCE, wait_for
from traffic import wait_for_log

DROPPED = "blurd_log_lines_dropped_total"
GAP = "log lines were dropped"
FLOOD = 6000  # Lines of about 570 bytes: more than blurd and the kernel hold together.


def open_terminal():
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    return ours, theirs


def open_nonblocking_pipe():
    ours, theirs = os.pipe()
    os.set_blocking(theirs, False)
    return ours, theirs


CHANNELS = {
    "pipe": os.pipe,
    "non-blocking pipe": open_nonblocking_pipe,
    "socket": lambda: [end.detach() for end in socket.socketpair()],
    "terminal": open_terminal,
}


@contextmanager
def channel(kind):
    """A file to read from, and the descriptor that writes to it."""
    ours, theirs = CHANNELS[kind]()
    with open(ours, "rb") as reader, open(theirs, "wb"):
        yield reader, theirs


def send_numbered(server, count):
    """Requests with long log lines, whose ids count from 0."""
    path = "/" + '"' * 120
    request = f"HEAD {path} HTTP/1.1\r\nHost: a\r\nX-Request-Id: {{:0128}}\r\n\r\n"
    with server.connect() as sock, sock.makefile("rb") as replies:
        for first in range(0, count, 50):
            batch = range(count)[first : first + 50]
            sock.sendall("".join(map(request.format, batch)).encode())
            for _ in batch:
                status, *_ = takewhile(bytes.strip, replies)
                assert status.startswith(b"HTTP/1.1 404")


def numbers(lines):
    return [int(line["request_id"]) for line in lines if line.get("status") == 404]


def read_until(reader, message):
    lines = [json.loads(reader.readline())]
    while lines[-1]["message"] != message:
        lines.append(json.loads(reader.readline()))
    return lines


def test_a_log_that_is_never_read_stops_nothing(start_server):
    with channel("pipe") as (_, log_to):
        server = start_server(log_to=log_to)
        send_numbered(server, FLOOD)
        assert server.metric(DROPPED) > 0
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("kind", CHANNELS)
def test_a_stalled_reader_is_told_what_it_missed(start_server, kind):
    with channel(kind) as (reader, log_to), ThreadPoolExecutor(1) as pool:
        flags = fcntl.fcntl(log_to, fcntl.F_GETFL)
        server = start_server("--log-format", "json", log_to=log_to)
        send_numbered(server, FLOOD)
        assert fcntl.fcntl(log_to, fcntl.F_GETFL) == flags
        lines = read_until(reader, GAP)
        kept = numbers(lines)
        assert kept == list(range(len(kept)))
        assert server.metric(DROPPED) == lines[-1]["lines"] > 0

        rest = pool.submit(read_until, reader, "stopped")
        server.stop()
        assert len(kept) + lines[-1]["lines"] + len(numbers(rest.result())) == FLOOD


def test_a_reader_that_keeps_up_misses_nothing(start_server):
    with channel("pipe") as (reader, log_to), ThreadPoolExecutor(1) as pool:
        server = start_server(log_to=log_to)
        lines = pool.submit(read_until, reader, "stopped")
        send_numbered(server, FLOOD)
        server.stop()
        assert numbers(lines.result()) == list(range(FLOOD))


def test_a_reader_that_has_gone_stops_nothing(start_server):
    with channel("pipe") as (reader, log_to):
        server = start_server(log_to=log_to)
        reader.close()
        send_numbered(server, 10)
        wait_for(lambda: server.metric(DROPPED) >= 10, "the lines to be counted")


def test_a_full_disk_leaves_no_broken_line(start_server):
    """A limit on the file's size cuts a write short and fails the next, as a full disk does."""
    server = start_server()
    pid, size = server.process.pid, resource.RLIMIT_FSIZE
    before = resource.prlimit(pid, size)
    resource.prlimit(pid, size, (server.log_path.stat().st_size + 3000, before[1]))
    send_numbered(server, 50)
    wait_for(lambda: server.metric(DROPPED) >= 40, "the lines to be counted")
    resource.prlimit(pid, size, before)
    server.get("/healthz")
    assert wait_for_log(server, message=GAP)["lines"] == server.metric(DROPPED)
    server.stop()
    assert server.log()[-1]["message"] == "stopped"
