"""Sends one request again and again on kept-alive loopback connections.

A reply is read by one system call, outside the interpreter's lock, so that threads can carry
gigabytes a second.
"""

import re
import socket
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from service import HOST

FORM_TYPE = "multipart/form-data; boundary=edge"


def form_of(**parts: bytes) -> bytes:
    head = b'--edge\r\nContent-Disposition: form-data; name="%s"\r\n\r\n'
    body = b"".join(head % name.encode() + part + b"\r\n" for name, part in parts.items())
    return body + b"--edge--\r\n"


class Connection:
    """With no body, the request is a GET. With `known_tag`, it must get 304."""

    def __init__(
        self, port: int, path: str, body: bytes | None, content_type: str = "", known_tag: str = ""
    ) -> None:
        head = f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: {HOST}\r\n"
        head += "" if body is None else f"Content-Length: {len(body)}\r\n"
        head += f"Content-Type: {content_type}\r\n" if content_type else ""
        head += f"If-None-Match: {known_tag}\r\n" if known_tag else ""
        self._request = head.encode() + b"\r\n" + (body or b"")
        self._status = 304 if known_tag else 200
        self._socket = socket.create_connection((HOST, port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._body = bytearray()
        self.head = ""

    def close(self) -> None:
        self._socket.close()

    def exchange(self) -> memoryview:
        """The body of the reply, which must be a success. It is valid until the next call."""
        self._socket.sendall(self._request)
        start = b""
        while b"\r\n\r\n" not in start:
            start += self._socket.recv(4096) or b"closed\r\n\r\n"
        head, _, first = start.partition(b"\r\n\r\n")
        self.head = head.decode()
        if not self.head.startswith(f"HTTP/1.1 {self._status}"):
            raise RuntimeError(f"the reply was {start[:600]!r}")
        if self._status == 304:
            return memoryview(b"")
        size = int(re.findall(r"(?i)content-length: (\d+)", self.head)[0])
        if len(self._body) < size:
            self._body = bytearray(size)
        body, filled = memoryview(self._body)[:size], len(first)
        body[:filled] = first
        while filled < size:
            count = self._socket.recv_into(body[filled:], 0, socket.MSG_WAITALL)
            if count == 0:
                raise RuntimeError("the reply was cut short")
            filled += count
        return body

    def stage_ms(self) -> dict[str, float]:
        """From the last reply's Server-Timing."""
        return {name: float(ms) for name, ms in re.findall(r"(\w+);dur=([\d.]+)", self.head)}

    def time(self) -> float:
        """The seconds that one exchange takes."""
        start = time.perf_counter()
        self.exchange()
        return time.perf_counter() - start

    def times(self, seconds: float) -> list[float]:
        """Exchanges for about this long, and at least three times."""
        taken: list[float] = []
        end = time.perf_counter() + seconds
        while time.perf_counter() < end or len(taken) < 3:
            taken.append(self.time())
        return taken


def fetch(port: int, path: str, body: bytes) -> tuple[bytes, str]:
    """One reply's body and headers."""
    with closing(Connection(port, path, body)) as connection:
        return bytes(connection.exchange()), connection.head


def requests_per_second(ports: Sequence[int], path: str, body: bytes, seconds: float) -> float:
    """With a connection to each entry of `ports`. The first and last exchange of each are left
    out, since the others may not be running then."""

    def rate(port: int) -> float:
        with closing(Connection(port, path, body)) as connection:
            steady = connection.times(seconds)[1:-1]
        return len(steady) / sum(steady)

    with ThreadPoolExecutor(len(ports)) as pool:
        return sum(pool.map(rate, ports))
