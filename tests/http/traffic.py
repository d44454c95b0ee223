"""Requests that stay in the server for as long as a test wants, and HTTP written by hand."""

import json
import socket
from contextlib import suppress
from urllib.parse import urlencode

import numpy as np
from client import PATIENCE, wait_for, write_png

FLAT = np.full((8, 8, 3), 99, np.uint8)  # Any blur leaves it as it is.
FLAT_PNG = write_png(FLAT)
BLUR = "/blur?sigma=1"
MIB = 1 << 20

# Flags with which only the test, or a shortage, can end a request.
NO_TIMEOUTS = [
    f"--{name}={10 * PATIENCE}"
    for name in ("deadline", "upload-timeout", "download-timeout", "idle-timeout")
]


def _process(*steps, **keys):
    return "/process?" + urlencode({"spec": json.dumps({"steps": steps, **keys})})


def _enlarge(side):
    return {"op": "resize", "width": side}


# Some ten seconds of one core's work. A test that waits out a limit must set --threads 1.
ENDLESS = _process(
    _enlarge(1500), *[{"op": "blur", "type": "bilateral", "sigma": 10}] * 15, backend="cpu"
)


def bitmap(side):
    """A request for a reply of 3 * side * side bytes and a header."""
    return _process(_enlarge(side), format="bmp")


# More than the sockets' buffers hold.
LARGE_REPLY = bitmap(2800)
LARGE_REPLY_BYTES = 2800 * 2800 * 3


def padded(size):
    """The flat picture, with bytes after its end."""
    return FLAT_PNG.ljust(size, b"\0")


def head(path, length, *headers):
    lines = [f"POST {path} HTTP/1.1", "Host: blurd", f"Content-Length: {length}", *headers, "", ""]
    return "\r\n".join(lines).encode()


def send(server, path, body=FLAT_PNG):
    """A socket on which a whole request has been sent, and nothing read."""
    sock = server.connect()
    sock.sendall(head(path, len(body)) + body)
    return sock


def connect_narrowly(server):
    """A socket that takes only a few kilobytes of a reply until it is read."""
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    sock.settimeout(PATIENCE)
    sock.connect(("127.0.0.1", server.port))
    return sock


def reserved(server):
    return server.metric("blurd_memory_reserved_bytes")


def wait_for_jobs(server, count):
    wait_for(lambda: server.jobs() == count, f"{count} jobs")


def wait_until_empty(server):
    wait_for(lambda: reserved(server) == 0, "the budget to be released")


def wait_for_log(server, **fields):
    """The first line that has these fields."""

    def find():
        return next((line for line in server.log() if fields.items() <= line.items()), None)

    return wait_for(find, f"a log line with {fields}")


def bytes_until_closed(sock):
    count = 0
    with suppress(ConnectionResetError):
        while piece := sock.recv(1 << 20):
            count += len(piece)
    return count
