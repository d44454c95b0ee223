"""Routes, methods, and the ways to send an image and a spec."""

import base64
import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from client import BACKEND, Reply, encode_form, random_image, run_blurd, write_png
from traffic import (
    BLUR,
    FLAT,
    FLAT_PNG,
    bytes_until_closed,
    head,
    padded,
    send,
    wait_for_log,
    wait_until_empty,
)

PAGES = ["/healthz", "/readyz", "/info", "/kernels", "/metrics"]
AS_JSON = {"Content-Type": "Application/JSON; charset=utf-8"}
SHIFT = [[1, 0, 0]]  # With the wrap border, this moves an image one pixel to the right.
KEYS = {"kernel": SHIFT, "border": "wrap"}
QUERY = "/convolve?kernel=[[1,0,0]]&border=wrap"


def has_strict_library(server):
    """From 1.0.5 on, libmicrohttpd parses all cookies, and refuses more bad requests by itself."""
    maps = Path(f"/proc/{server.process.pid}/maps").read_text()
    version = re.search(r"libmicrohttpd\.so\.12\.(\d+)\.(\d+)", maps).groups()
    return tuple(map(int, version)) >= (62, 3)


def as_base64(data):
    return base64.b64encode(data).decode()


def post_text(server, image):
    """A JSON body with `image` put between its quotes as it is."""
    body = f'{{"kernel": {SHIFT}, "image": "{image}", "border": "wrap"}}'
    return server.request("POST", "/convolve", body, AS_JSON)


WAYS = {
    "spec part": lambda s, png: s.post_form("/convolve", image=png, spec=KEYS),
    "spec file first": lambda s, png: s.post_form(
        "/convolve", SPEC=b"\xef\xbb\xbf" + json.dumps(KEYS).encode() + b"\r\n", File=png
    ),
    "single parts": lambda s, png: s.post_form("/convolve", image=png, offset="", **KEYS),
    "unchosen files": lambda s, png: s.post_form(QUERY, file=b"", image=png, kernel=b""),
    "kernel image": lambda s, png: s.post_form(
        "/convolve?border=wrap", image=png, kernel=np.uint8(SHIFT)
    ),
    "kernel in a JSON file": lambda s, png: s.post_form(
        "/convolve", image=png, kernel=b"\xef\xbb\xbf[[1, 0, 0]]\r\n", border=b"wrap\n"
    ),
    "query keys": lambda s, png: s.post_raw("/convolve", png, _cache=1, **KEYS),
    "query spec": lambda s, png: s.post_raw("/convolve", png, spec=KEYS),
    "curl's default type": lambda s, png: s.request(
        "POST", QUERY, png, {"Content-Type": "application/x-www-form-urlencoded"}
    ),
    "a false type": lambda s, png: s.request("POST", QUERY, png, {"Content-Type": "image/gif"}),
    "chunks": lambda s, png: s.request("POST", QUERY, iter([png[:1], png[1:999], png[999:]])),
    "JSON, image first": lambda s, png: s.post_json("/convolve", png, **KEYS),
    "JSON, image alone": lambda s, png: s.post_json(QUERY, png),
    "JSON, image last": lambda s, png: s.request(
        "POST",
        "/convolve",
        b"\xef\xbb\xbf" + json.dumps({**KEYS, "Image": as_base64(png)}, indent=1).encode(),
        AS_JSON,
    ),
    "data URL": lambda s, png: post_text(s, "data:image/png;name=a;base64," + as_base64(png)),
    "escaped": lambda s, png: post_text(
        s, as_base64(png).replace("/", r"\/").replace("+", r"\u002B")
    ),
    "wrapped": lambda s, png: post_text(s, base64.encodebytes(png).decode().replace("\n", r"\r\n")),
    "URL alphabet": lambda s, png: post_text(s, base64.urlsafe_b64encode(png).decode().rstrip("=")),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_send(server, rng, way):
    image = random_image(rng, 300, 401)  # Large enough for the upload's block to grow.
    assert np.array_equal(WAYS[way](server, write_png(image)).pixels(), np.roll(image, 1, axis=1))


def test_a_result_has_its_headers(server):
    reply = server.post_raw("/process", FLAT[:5])
    assert np.array_equal(reply.pixels(), FLAT[:5])
    assert reply.headers["Blurd-Backend"] == BACKEND
    stages = re.findall(r"(\w+);dur=\d+\.\d+(?:, |$)", reply.headers["Server-Timing"])
    assert stages == ["queue", "decode", "filter", "encode"]
    assert "Blurd-Warning" not in reply.headers


@pytest.mark.parametrize(
    ("body", "status", "code", "mentions"),
    [
        ("", 400, "bad_request", "no image"),
        ('{"sigma": 1}', 400, "bad_request", "no image"),
        ('{"steps": [{"image": "Zm9v"}]}', 400, "bad_request", "no image"),
        ('{"image": 5}', 400, "bad_request", "must be a string"),
        ('{"image": ""}', 400, "bad_request", "empty"),
        ('{"image": "Zm9v', 400, "bad_request", "ends inside"),
        ('{"image": "Zm9v", "IMAGE": "Zm9v"}', 400, "bad_request", "twice"),
        ('{"image": "cat.jpg"}', 400, "bad_request", "character 4 ('.')"),
        ('{"image": "https://pictures.example/cat"}', 400, "bad_request", "does not fetch"),
        ('{"image": "data:image/png,abc"}', 400, "bad_request", "must hold base64"),
        ("{'image': 'Zm9v'}", 400, "bad_spec", "quote"),
        ('{"image": "Zm9v", "sigma": 1,}', 400, "bad_spec", "comma"),
        ('{"image": "Zm9v",}', 400, "bad_spec", "comma"),
        ('{"image": "Zm9v" "sigma": 1}', 400, "bad_spec", "JSON"),
        ('{"image": "Zm9v", "sigma": 1}', 415, "unsupported_format", ""),
        ("{" + "," * (4 << 20) + '"image": "Zm9v"}', 413, "body_too_large", "4194304"),
        ('{"image": "Zm9v", "sigma": 1' + " " * (4 << 20) + "}", 413, "body_too_large", "4194304"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_json_body(server, body, status, code, mentions):
    server.request("POST", "/blur", body, AS_JSON).problem(status, code, mentions)


def test_a_bad_form(server):
    server.post_form(BLUR, sigma=1).problem(400, "bad_request", "no image")
    server.post_form(BLUR, photo=FLAT).problem(400, "bad_request", '"photo"')
    server.post_form(BLUR, image=FLAT, file=FLAT).problem(400, "bad_request", "twice")
    server.post_form(BLUR, image=FLAT, sigma=2).problem(400, "bad_spec", "sigma")
    many = {f"_{index}": "" for index in range(300)}
    server.post_form(BLUR, image=FLAT, **many).problem(400, "bad_request", "256 parts")
    body, headers = encode_form([("image", FLAT)])
    server.request("POST", BLUR, body[:-9], headers).problem(400, "bad_request", "last boundary")
    headers = {"Content-Type": "multipart/form-data"}
    server.request("POST", BLUR, body, headers).problem(400, "bad_request", "no boundary")
    wait_until_empty(server)


def test_callers_text_stays_text_in_an_error(server):
    problem = server.request("POST", "/blur?%ff%22%0d%0a%5c=1", FLAT_PNG).problem(400, "bad_spec")
    assert problem["detail"].isprintable()


@pytest.mark.parametrize("path", PAGES)
def test_head_is_get_without_the_body(server, path):
    got = server.get(path)
    assert got.status == 200
    with server.connect() as sock:
        sock.sendall(f"HEAD {path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode())
        reply = sock.makefile("rb").read().decode()
    assert reply.startswith("HTTP/1.1 200")
    assert f"Content-Type: {got.headers['Content-Type']}\r\n" in reply
    assert reply.partition("\r\n\r\n")[2] == ""


@pytest.mark.parametrize(
    ("method", "path", "allow"),
    [
        ("GET", "/blur", "POST, OPTIONS"),
        ("PUT", "/process", "POST, OPTIONS"),
        ("POST", "/info", "GET, HEAD, OPTIONS"),
    ],
)
def test_other_methods(server, method, path, allow):
    reply = server.request(method, path, FLAT_PNG)
    reply.problem(405, "method_not_allowed")
    options = server.request("OPTIONS", path)
    assert (options.status, options.headers["Allow"], reply.headers["Allow"]) == (204, allow, allow)


def test_an_unknown_route_names_the_nearest(server):
    server.post_raw("/convolve/", FLAT).problem(404, "not_found", "/convolve")


def test_an_escaped_zero_does_not_end_a_path(server):
    assert server.get("/%69nfo").status == 200
    reply = server.get("/info%00.txt")
    if has_strict_library(server):
        assert reply.status == 400
    else:
        reply.problem(404, "not_found")


def test_info(start_server):
    info = start_server("--max-body", "3M", "--threads", 3).get("/info").json()
    assert run_blurd("--version").stdout == f"blurd {info['version']}\n"
    assert (info["backend"], info["needs_api_key"]) == (BACKEND, False)
    assert info["formats"]["output"][:4] == ["png", "jpeg", "webp", "bmp"]
    assert (info["limits"]["max_body"], info["limits"]["threads"]) == (3 << 20, 3)


def test_a_connection_outlives_errors(server):
    with server.connect() as sock:
        for path, status in [(BLUR, 200), ("/none", 404), ("/blur", 400), (BLUR, 200)]:
            sock.sendall(head(path, len(FLAT_PNG)) + FLAT_PNG)
            assert Reply.receive(sock).status == status


def test_pipelined_requests_are_answered_in_order(server):
    requests = [head(path, len(FLAT_PNG)) + FLAT_PNG for path in (BLUR, "/none", BLUR)]
    with server.connect() as sock:
        sock.sendall(b"".join(requests) + head("/info", 0, "Connection: close"))
        replies = sock.makefile("rb").read()
    assert re.findall(rb"HTTP/1.1 (\d+)", replies) == [b"200", b"404", b"200", b"405"]


BODY_BYTES = 128 << 10  # More than a connection's buffer holds.
LARGE_HEADS = {  # Each makes about `size` bytes, as a query's end and as header lines.
    "one key": lambda size: ("&_=" + "x" * size, []),
    "many keys": lambda size: ("&" * (size - 400) + "&_a=" * 100, []),
    "one header": lambda size: ("", ["X-A: " + "x" * size]),
    "100 headers": lambda size: ("", ["X-A: ".ljust(size // 97 - 2, "x")] * 97),
    "one cookie": lambda size: ("", ["Cookie: a=" + "x" * size]),
    "many cookies": lambda size: ("", ["Cookie: " + "a=b; " * (size // 5) + "c=d"]),
}


def promised_size(server, shape):
    lower = {"one cookie": 32 << 10, "many cookies": 2 << 10} if has_strict_library(server) else {}
    return lower.get(shape, 60 << 10)


def large_head(shape, size):
    query, lines = LARGE_HEADS[shape](size)
    return head(BLUR + query, BODY_BYTES, "Origin: https://app.example", *lines)


@pytest.mark.parametrize("shape", LARGE_HEADS)
def test_a_head_may_have_60_kib_in_any_shape(start_server, shape):
    server = start_server("--cors-origins", "*")
    size = promised_size(server, shape)
    request = large_head(shape, size - 115)
    assert size - 200 < len(request) <= size
    with server.connect() as sock:
        for _ in range(2):
            sock.sendall(request + padded(BODY_BYTES))
            assert np.array_equal(Reply.receive(sock).pixels(), FLAT)


@pytest.mark.parametrize("shape", LARGE_HEADS)
def test_a_larger_head_is_served_or_refused_but_never_ignored(server, shape):
    statuses, least = set(), promised_size(server, shape)
    most = min(3 * least, 74 << 10)
    # These miss the few sizes at which a first line leaves 0.9.75 no room even to refuse it.
    for size in range(least + 50, most, min(least // 100, 200)):
        with server.connect() as sock:
            sock.sendall(large_head(shape, size).replace(b"POST", b"PUT", 1))
            with suppress(ConnectionError):
                sock.sendall(padded(BODY_BYTES))
            statuses.add(sock.recv(12))
    assert statuses - {b"HTTP/1.1 414"} == {b"HTTP/1.1 405", b"HTTP/1.1 431"}


@pytest.mark.parametrize("keys", [1000, 30000])
def test_a_query_of_many_keys_is_answered(server, keys):
    assert server.get("/healthz?" + "a&" * keys).status == 200
    server.request("POST", "/blur?" + "a=1&" * (keys // 2), FLAT_PNG).problem(400, "bad_spec")
    wait_until_empty(server)


def test_a_target_may_be_a_whole_url(server):
    for start in ("http://blurd", "HTTPS://user:secret@[::1]:8080"):
        with send(server, start + BLUR) as sock:
            reply = Reply.receive(sock)
        assert np.array_equal(reply.pixels(), FLAT)
        assert wait_for_log(server, request_id=reply.headers["X-Request-Id"])["path"] == "/blur"
    for target, status in [("http://a?/blur", 405), ("http://a%2Fblur", 405), ("//a/blur", 404)]:
        with send(server, target) as sock:
            assert Reply.receive(sock).status == status


def test_expect_continue(server):
    with server.connect() as sock:
        sock.sendall(head(BLUR, len(FLAT_PNG), "Expect: 100-continue"))
        assert sock.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        sock.sendall(FLAT_PNG)
        assert np.array_equal(Reply.receive(sock).pixels(), FLAT)


@pytest.mark.parametrize("second", ["Transfer-Encoding: chunked", "content-length: 9"])
def test_a_body_with_two_lengths_is_refused(server, second):
    with server.connect() as sock:
        sock.sendall(head(BLUR, 5, second))
        reply = Reply.receive(sock)
        if "length" in second and has_strict_library(server):
            assert reply.status == 400
        else:
            reply.problem(400, "bad_request", "Content-Length")
        assert bytes_until_closed(sock) == 0


@pytest.mark.parametrize(
    "text",
    [
        b"\x16\x03\x01 \xff\r\n\r\n",
        b"GET \r\n\r\n",
        b"GET /healthz HTTP/1.1\r\nno colon\r\n\r\n",
        head(BLUR, "-1"),
        head(BLUR, "9" * 30),
        b"POST /blur HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
    ids=range(6),
)
def test_malformed_http_is_closed_and_harms_nothing(server, text):
    with server.connect() as sock:
        sock.sendall(text)
        assert not sock.makefile("rb").read().startswith(b"HTTP/1.1 200")
    assert np.array_equal(server.pixels("/blur", FLAT, sigma=1), FLAT)
    wait_until_empty(server)
