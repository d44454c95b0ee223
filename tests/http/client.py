"""Runs the real blurd on loopback, sends it requests, and reads its replies strictly.

BLURD names the program, and TEST_BACKEND (cpu or gpu) the back end that every result must come
from. Images are numpy arrays of height x width x channels, uint8 or uint16.
"""

import base64
import http.client
import io
import json
import os
import re
import shlex
import signal
import socket
import struct
import subprocess
import time
import zlib
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = shlex.split(os.environ.get("BLURD", str(ROOT / "build/blurd")))
BACKEND = os.environ.get("TEST_BACKEND", "cpu")
SEED = int(os.environ.get("TEST_SEED", "1"))
PATIENCE = 60  # Seconds. Only a failing test waits this long.

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # By channels.


def png_chunk(kind, payload):
    checked = kind + payload
    return len(payload).to_bytes(4, "big") + checked + zlib.crc32(checked).to_bytes(4, "big")


def write_png(image, chunks=()):
    """`chunks` are (kind, payload) pairs to put before the pixels."""
    image = np.atleast_3d(image)
    height, width, channels = image.shape
    rows = image.astype(image.dtype.newbyteorder(">"), order="C").reshape(height, -1).view(np.uint8)
    header = struct.pack(">IIBB3x", width, height, 8 * image.itemsize, COLOUR_TYPES[channels])
    data = zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes(), 1)
    parts = [(b"IHDR", header), *chunks, (b"IDAT", data), (b"IEND", b"")]
    return PNG_SIGNATURE + b"".join(png_chunk(*part) for part in parts)


def png_chunks(data):
    """Every (kind, payload) in order, with its CRC checked."""
    assert data.startswith(PNG_SIGNATURE)
    stream, chunks = io.BytesIO(data[len(PNG_SIGNATURE) :]), []
    while start := stream.read(8):
        size, kind = struct.unpack(">I4s", start)
        payload = stream.read(size)
        assert stream.read(4) == png_chunk(kind, payload)[-4:], f"the CRC of {kind} is wrong"
        chunks.append((kind, payload))
    assert (chunks[0][0], chunks[-1][0]) == (b"IHDR", b"IEND")
    return chunks


def _unfilter(rows, width, pixel_bytes):
    """A filter relates only like bytes of pixels, so Pillow can undo it on each as a grey image."""
    samples = rows[:, 1:].reshape(len(rows), width, pixel_bytes)
    planes = []
    for index in range(pixel_bytes):
        stream = zlib.compress(np.hstack([rows[:, :1], samples[..., index]]).tobytes(), 0)
        planes.append(np.asarray(Image.frombytes("L", (width, len(rows)), stream, "zip", "L")))
    return np.dstack(planes)


def read_png(data):
    """The pixels of a PNG that blurd wrote. Fails on anything that a strict decoder would."""
    chunks = png_chunks(data)
    width, height, depth, colour_type, methods = struct.unpack(">IIBB3s", chunks[0][1])
    assert depth in {8, 16}
    assert methods == bytes(3)
    channels = next(count for count, kind in COLOUR_TYPES.items() if kind == colour_type)
    pixel_bytes = channels * depth // 8

    inflater = zlib.decompressobj()
    inflated = inflater.decompress(b"".join(part for kind, part in chunks if kind == b"IDAT"))
    assert inflater.eof, "the zlib stream is cut short"
    assert not inflater.unused_data, "there are bytes after the zlib stream"
    rows = np.frombuffer(inflated, np.uint8).reshape(height, 1 + width * pixel_bytes)
    assert rows[:, 0].max() <= 4, "unknown row filter"
    samples = _unfilter(rows, width, pixel_bytes)
    return samples if depth == 8 else samples.view(">u2").astype(np.uint16)


def random_image(rng, height, width, channels=3, dtype=np.uint8):
    """Noise over slanted bands, which include pure black and white (or clear and opaque)."""
    y, x = np.indices((height, width))
    bands = (x + 2 * y) * 7 // (width + 2 * height)
    levels = rng.uniform(-0.3, 1.3, (7, channels))[bands]
    noisy = levels + rng.normal(0, 0.1, levels.shape)
    return np.rint(noisy.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)


def as_file(image):
    """Bytes as they are, and an array as a PNG."""
    return write_png(image) if isinstance(image, np.ndarray) else image


def data_url(image):
    return "data:;base64," + base64.b64encode(as_file(image)).decode()


def as_text(value):
    """Bytes and arrays within JSON become data: URLs."""
    return value if isinstance(value, str) else json.dumps(value, default=data_url)


def encode_form(parts):
    """A body and its headers. Bytes and arrays become files, and all else text or JSON."""
    boundary = b"blurd-test-4f1c9a7e5d20"
    lines = []
    for name, value in parts:
        is_file = isinstance(value, bytes | np.ndarray)
        disposition = f'form-data; name="{name}"' + ('; filename="upload"' if is_file else "")
        content = as_file(value) if is_file else as_text(value).encode()
        lines += [b"--" + boundary, f"Content-Disposition: {disposition}".encode(), b"", content]
    body = b"\r\n".join([*lines, b"--" + boundary + b"--", b""])
    return body, {"Content-Type": f"multipart/form-data; boundary={boundary.decode()}"}


def wait_for(condition, what):
    """Returns the first true value of condition()."""
    give_up = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read())

    @classmethod
    def receive(cls, sock):
        """The next reply on a socket from Server.connect()."""
        response = http.client.HTTPResponse(sock)
        response.begin()
        return cls.read(response)

    def json(self):
        return json.loads(self.body.decode())

    def file(self, media_type):
        """The body of a reply that must be a picture of this type."""
        assert self.status == 200, self.body[:500]
        assert self.headers["Content-Type"] == media_type
        assert int(self.headers["Content-Length"]) == len(self.body)
        return self.body

    def pixels(self):
        """The pixels of a reply that must be a PNG."""
        image = read_png(self.file("image/png"))
        stated = int(self.headers["Blurd-Height"]), int(self.headers["Blurd-Width"])
        assert image.shape[:2] == stated
        return image

    def parts(self):
        """The parts of a reply that must be a form, by name and in order."""
        assert self.status == 200, self.body[:500]
        assert self.headers.get_content_type() == "multipart/form-data"
        first, *parts, last = (b"\r\n" + self.body).split(
            f"\r\n--{self.headers.get_boundary()}".encode()
        )
        assert (first, last) == (b"", b"--\r\n")
        found = {}
        for part in parts:
            stream = io.BytesIO(part.removeprefix(b"\r\n"))
            headers, body = http.client.parse_headers(stream), stream.read()
            headers["Content-Length"] = str(len(body))
            found[headers.get_param("name", header="Content-Disposition")] = Reply(
                200, headers, body
            )
        assert len(found) == len(parts)
        return found

    def warnings(self):
        assert self.status == 200, self.body[:500]
        return self.headers.get_all("Blurd-Warning", [])

    def problem(self, status, code, mentions=""):
        """The body of a reply that must be this error, with `mentions` in its field or detail."""
        assert self.status == status, self.body[:500]
        assert self.headers["Content-Type"] == "application/problem+json"
        problem = self.json()
        assert (problem["status"], problem["code"]) == (status, code), problem
        assert problem["title"]
        assert problem["detail"]
        assert mentions in f"{problem.get('field', '')} {problem['detail']}", problem
        return problem


_placeholders = deque()


def free_port():
    """It stays bound, so the kernel gives it to no test that runs beside this one. A server can
    still listen on it, since both sockets have SO_REUSEADDR."""
    placeholder = socket.socket()
    placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    placeholder.bind(("127.0.0.1", 0))
    _placeholders.append(placeholder)
    if len(_placeholders) > 32:
        _placeholders.popleft().close()
    return placeholder.getsockname()[1]


def environment(variables=None):
    """Ours without any setting of blurd's, and then `variables`."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("BLURD_") and k != "PORT"}
    return inherited | (variables or {})


def run_blurd(*flags, env=None):
    """For a blurd that exits by itself."""
    command = [*PROGRAM, *map(str, flags)]
    return subprocess.run(
        command, env=environment(env), capture_output=True, text=True, timeout=PATIENCE, check=False
    )


class Server:
    """A blurd that is ready once constructed. Tests get one from the fixtures in conftest.py.

    Its standard error goes to `log_path`, or to the descriptor `log_to` if there is one.
    `open_files` limits its descriptors, and so its connections.
    """

    def __init__(
        self, log_path, *flags, env=None, port=None, log_to=None, open_files=None, host="127.0.0.1"
    ):
        self.log_path, self.host, self.port = log_path, host, port or free_port()
        self.url = f"http://{host}:{self.port}"
        place = ["--host", host, "--port", self.port, "--backend", BACKEND]
        limited = ["prlimit", f"--nofile={open_files}"] if open_files else []
        command = [*limited, *PROGRAM, *map(str, [*place, *flags])]
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment(env), stderr=log_to or log)
        try:
            wait_for(self._is_ready, "blurd to start")
        except BaseException:
            self.process.kill()
            raise

    def _is_ready(self):
        assert self.process.poll() is None, f"blurd exited:\n{self.log_text()}"
        with suppress(ConnectionError):
            return self.get("/readyz").status == 200
        return False

    def _has_stopped(self):
        self.process.send_signal(signal.SIGINT)  # Each one after the first hurries the drain.
        return self.process.poll() is not None

    def stop(self):
        """Fails on a crash or a sanitizer's report, unless the test has seen the exit itself."""
        if self.process.returncode is not None:
            return
        try:
            wait_for(self._has_stopped, "blurd to stop")
        finally:
            self.process.kill()
        status = self.process.returncode
        assert status == 0, f"blurd exited with {status}:\n{self.log_text()[-6000:]}"

    def connect(self):
        """A socket, for HTTP written by hand."""
        return socket.create_connection((self.host, self.port), PATIENCE)

    def request(self, method, path, body=None, headers=None):
        """On a new connection. A body that is an iterator goes in chunks."""
        with closing(http.client.HTTPConnection(self.host, self.port, PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            return Reply.read(connection.getresponse())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post_form(self, path, headers=None, **parts):
        """post_form("/blur", image=array, spec={"sigma": 2})"""
        body, form_headers = encode_form(parts.items())
        return self.request("POST", path, body, form_headers | (headers or {}))

    def post_json(self, path, image, headers=None, **keys):
        """post_json("/blur", array, sigma=2)"""
        body = as_text({"image": base64.b64encode(as_file(image)).decode(), **keys})
        json_headers = {"Content-Type": "application/json"}
        return self.request("POST", path, body, json_headers | (headers or {}))

    def post_raw(self, path, image, headers=None, **keys):
        """post_raw("/blur", array, sigma=2), with the keys in the query."""
        query = urlencode({key: as_text(value) for key, value in keys.items()})
        return self.request("POST", f"{path}?{query}", as_file(image), headers)

    def pixels(self, path, image, **spec):
        """The result of a request that must succeed, on the back end under test."""
        reply = self.post_form(path, image=image, spec=spec)
        result = reply.pixels()
        assert reply.headers["Blurd-Backend"] == spec.get("backend", BACKEND)
        return result

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        text = self.get("/metrics").body.decode()
        samples = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", text, re.MULTILINE)
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(float(value) for found, value in samples if all(w in found for w in wanted))

    def jobs(self):
        """Queued or running. From one reading, since two could count a job that moves twice."""
        return self.metric("blurd_jobs_(?:queued|running)")

    def log_text(self):
        return self.log_path.read_text(errors="replace")

    def log(self):
        """The JSON lines that are complete so far."""
        return [json.loads(line) for line in self.log_text().split("\n")[:-1]]
