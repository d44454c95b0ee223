"""What the tests of images by URL share: signing, and an origin that answers as a test wants."""

import hmac
import io
import socketserver
import threading
from contextlib import contextmanager, suppress

import numpy as np
from PIL import Image
from tokens import SECRET, base64url

WEBP = {"Accept": "image/avif,image/webp,*/*;q=0.8"}


def sign(url, secret=SECRET):
    signature = base64url(hmac.digest(secret.encode(), url.encode(), "sha256"))
    return f"{url}{'&' if '?' in url else '?'}sig={signature}"


def public(**places):
    """The flags for these sources, all public."""
    sources = ",".join(f"{name}={place}" for name, place in places.items())
    return "--sources", sources, "--public-sources", ",".join(places)


def decoded(reply):
    assert reply.status == 200, reply.body[:500]
    return np.asarray(Image.open(io.BytesIO(reply.body)).convert("RGB"), float)


def revalidate(server, url, earlier, headers=None):
    return server.get(url, {"If-None-Match": earlier.headers["ETag"], **(headers or {})})


def answer_head(status=200, **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"HTTP/1.1 {status} Any", *lines, "", ""]).encode()


class Origin(socketserver.ThreadingTCPServer):
    """`files` maps a path, as it is sent, to its bytes, or to a generator of a whole answer's
    pieces, after which the connection is closed. `ending` is set when the test is over."""

    request_queue_size = 256

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), OriginHandler)
        self.tls, self.files, self.tags = tls, {}, {}
        self.asked, self.heads, self.connections = [], [], 0
        self.ending = threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"

    def process_request(self, request, client_address):
        self.connections += 1
        super().process_request(request, client_address)

    daemon_threads = True


class OriginHandler(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError):
            tls = self.server.tls
            sock = tls.wrap_socket(self.request, server_side=True) if tls else self.request
            with sock, sock.makefile("rb") as lines:
                while self.answer(sock, lines):
                    pass

    def answer(self, sock, lines):
        head = ""
        while (line := lines.readline()).strip():
            head += line.decode()
        if not head:
            return False
        origin, (method, path, *_) = self.server, head.split()
        origin.asked.append(f"{method} {path}")
        origin.heads.append(head)
        file = origin.files.get(path)
        if callable(file):
            for piece in file():
                sock.sendall(piece)
            return False
        tag = {"ETag": origin.tags[path]} if path in origin.tags else {}
        body = b"<p>Nothing here" if file is None else file
        start = answer_head(404 if file is None else 200, Content_Length=len(body), **tag)
        sock.sendall(start + (body if method == "GET" else b""))
        return True


@contextmanager
def running_origin(tls=None):
    with Origin(tls) as origin:
        threading.Thread(target=origin.serve_forever, args=[0.02]).start()
        try:
            yield origin
        finally:
            origin.ending.set()
            origin.shutdown()
