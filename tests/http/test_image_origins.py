"""GET /image from web servers on loopback, sound and otherwise."""

import base64
import gzip
import re
import signal
import ssl
import time
from contextlib import ExitStack
from urllib.parse import quote

import pytest
from client import PATIENCE, Reply, free_port, wait_for, write_png
from sources import answer_head, public, revalidate, running_origin
from tools import run_tool
from traffic import ENDLESS, FLAT, FLAT_PNG, MIB, padded, wait_for_log, wait_until_empty

URL = "/image/web/a.png?format=png"
DIRECT = {"no_proxy": "*"}
MOST_FETCHES = 32


@pytest.fixture
def origin():
    with running_origin() as running:
        running.files["/base/a.png"] = FLAT_PNG
        yield running


@pytest.fixture
def start(start_server, origin):
    """A blurd with two sources at the origin, for which it has a password."""
    place = origin.url.replace("//", "//me:hush@") + "/base"
    return lambda *flags: start_server(*public(web=place, twin=f"{place}/"), *flags, env=DIRECT)


def ask_later(server, url):
    sock = server.connect()
    sock.sendall(f"GET {url} HTTP/1.1\r\nHost: blurd\r\n\r\n".encode())
    return sock


def stall(origin, *first):
    def answer():
        yield from first
        origin.ending.wait(PATIENCE)

    return answer


def wait_for_fetches(server, count):
    wait_for(lambda: server.metric("blurd_fetches_in_hand") == count, f"{count} fetches")


def test_one_connection_serves_many_files_and_gets_nothing_of_the_callers(start, origin):
    server, name = start(), "sub/a b+c%41é?#;.png"
    origin.files["/base/sub/a%20b%2Bc%2541%C3%A9%3F%23%3B.png"] = FLAT_PNG
    headers = {"Cookie": "visitor=1", "Authorization": "Bearer visitor", "Range": "bytes=0-9"}
    for _ in range(3):
        assert (server.get(f"/image/web/{quote(name)}?format=png", headers).pixels() == FLAT).all()
        server.get("/image/web/none.png").problem(404, "not_found")
    assert origin.connections == 1
    for head in origin.heads:
        assert f"Authorization: Basic {base64.b64encode(b'me:hush').decode()}" in head
        assert "visitor" not in head
        assert "Range" not in head
    assert server.metric("blurd_fetches_total", source="web", outcome="read") == 3
    assert server.metric("blurd_fetches_total", source="web", outcome="missing") == 3
    assert server.metric("blurd_fetched_bytes_total") == 3 * len(FLAT_PNG)
    assert server.metric("blurd_stage_duration_seconds_count", stage="fetch") == 6


@pytest.mark.parametrize(("tag", "gets"), [('"%d"', 0), ('W/"same%.0s"', 1), (None, 1)])
def test_only_a_strong_etag_spares_reading_the_file(start, origin, tag, gets):
    def publish(level):
        origin.files["/base/a.png"] = write_png(FLAT * 0 + level)
        origin.tags = {"/base/a.png": tag % level} if tag else {}

    server = start()
    publish(1)
    first = server.get(URL)
    assert revalidate(server, URL, first).status == 304
    assert origin.asked.count("GET /base/a.png") == 1 + gets
    publish(2)
    assert (revalidate(server, URL, first).pixels() == 2).all()
    del origin.files["/base/a.png"]
    revalidate(server, URL, first).problem(404, "not_found")
    wait_until_empty(server)


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


CHUNKED = answer_head(Transfer_Encoding="chunked")
PAGE = b"\xef\xbb\xbf\n<!doctype html><title>Sign in</title>"


@pytest.mark.parametrize(
    "pieces",
    [
        [CHUNKED, chunk(FLAT_PNG[:9]), chunk(FLAT_PNG[9:]), chunk(b"")],
        [answer_head(Connection="close"), FLAT_PNG],
        [answer_head(103), answer_head(Content_Type="text/html", Connection="close"), FLAT_PNG],
        [answer_head(Content_Encoding="gzip", Connection="close"), gzip.compress(FLAT_PNG)],
    ],
    ids=["chunked", "no length", "wrong type", "compressed"],
)
def test_other_ways_to_send_a_file(start, origin, pieces):
    origin.files["/base/a.png"] = lambda: pieces
    assert (start().get(URL).pixels() == FLAT).all()


def test_an_origin_that_misbehaves_gets_a_clear_error(start, origin):
    def endless(first):
        return lambda: [first, *[chunk(bytes(MIB // 8))] * 400]

    size, bomb = len(FLAT_PNG), gzip.compress(padded(20 * MIB))
    cases = {
        "short": ([answer_head(Content_Length=size + 1), FLAT_PNG], 502, "only part"),
        "unfinished": ([CHUNKED, chunk(FLAT_PNG)], 502, "only part"),
        "long": ([answer_head(Content_Length=size - 30), FLAT_PNG], 422, "PNG"),
        "huge": ([answer_head(Content_Length=1 << 50), FLAT_PNG], 413, "limit"),
        "endless": (endless(CHUNKED)(), 413, "limit"),
        "bomb": ([answer_head(Content_Encoding="gzip"), bomb], 413, "limit"),
        "page": ([answer_head(Content_Type="text/html; charset=utf-8"), PAGE], 502, "HTML"),
        "empty": ([answer_head(Content_Length=0)], 422, "empty"),
        "silent": ([], 502, "failed"),
        "babble": ([b"SSH-2.0\r\n"], 502, "not HTTP"),
        "broken": (endless(answer_head(500, Transfer_Encoding="chunked"))(), 502, "500"),
        "partial": ([answer_head(206, Content_Length=size), FLAT_PNG], 502, "206"),
        "denied": ([answer_head(403, Content_Length=0)], 502, "403"),
        "gone": ([answer_head(410, Content_Length=0)], 404, "no such file"),
        "moved": ([answer_head(302, Location="/outside.png", Content_Length=0)], 502, "redirect"),
    }
    server = start("--max-body", "1M")
    for name, (pieces, status, mentions) in cases.items():
        origin.files[f"/base/{name}"] = lambda pieces=pieces: pieces
        reply = server.get(f"/image/web/{name}")
        assert reply.status == status, name
        assert mentions in reply.json()["detail"], name
        assert reply.headers["Cache-Control"] == "no-store"
        assert not re.search(rb"127.0.0.1|hush|/base", reply.body)
        assert (server.get(URL).pixels() == FLAT).all(), name
    for up in "..", "%2e%2e", "%252e%252e", "%25252e.", "x%5c..", "x%252f..":
        server.get(f"/image/web/{up}/outside.png").problem(400, "bad_request")
    assert not [line for line in origin.asked if "outside" in line]
    for secret in "hush", "/base", origin.url[7:]:
        assert secret not in server.log_text()
    wait_until_empty(server)


def test_bytes_past_one_files_length_do_not_fail_the_next_request(start, origin):
    def too_much():
        yield answer_head(Content_Length=len(FLAT_PNG)) + FLAT_PNG
        origin.ending.wait(PATIENCE)
        yield b"and then some more\r\n"

    origin.files["/base/long"] = too_much
    server = start()
    assert server.get("/image/web/long").status == 200
    with ask_later(server, URL) as sock:
        wait_for_fetches(server, 1)
        origin.ending.set()
        assert (Reply.receive(sock).pixels() == FLAT).all()


def test_an_origin_that_is_down(start_server):
    port = free_port()
    server = start_server(*public(web=f"http://127.0.0.1:{port}"), env=DIRECT)
    assert str(port) not in server.get(URL).problem(502, "source_unavailable", "connect")["detail"]
    assert server.metric("blurd_fetches_total", outcome="failed") == 1


def test_a_stall_or_a_trickle_ends_at_the_deadline(start, origin):
    def trickle():
        yield answer_head(Content_Length=MIB)
        while not origin.ending.wait(0.02):
            yield b"x"

    origin.files |= {"/base/mute": stall(origin), "/base/trickle": trickle}
    origin.files["/base/half"] = stall(origin, answer_head(Content_Length=MIB), FLAT_PNG)
    server = start("--deadline", 0.5)
    for sock in [ask_later(server, f"/image/web/{name}") for name in ("mute", "trickle", "half")]:
        with sock:
            Reply.receive(sock).problem(502, "source_unavailable", "too slow")
    wait_until_empty(server)


def test_the_job_gets_only_what_the_fetch_left_of_the_deadline(start, origin):
    def late():
        time.sleep(2)
        yield answer_head(Content_Length=len(FLAT_PNG)) + FLAT_PNG

    origin.files["/base/late"] = late
    server = start("--deadline", 3, "--threads", 1)
    server.get(ENDLESS.replace("/process", "/image/web/late")).problem(504, "deadline_exceeded")
    line = wait_for_log(server, status=504)
    assert line["duration_ms"] - line["fetch_ms"] < 3000


def test_stalled_fetches_are_bounded_and_cost_others_nothing(start, origin):
    origin.files["/base/mute"] = stall(origin)
    server = start("--threads", 1, "--queue", 2, "--deadline", 10 * PATIENCE)
    with ExitStack() as stack:
        for _ in range(MOST_FETCHES + 8):
            stack.enter_context(ask_later(server, "/image/web/mute"))
        wait_for_fetches(server, MOST_FETCHES + 8)
        wait_for(lambda: len(origin.asked) == MOST_FETCHES, "the fetches")
        server.get(URL).problem(503, "overloaded", "source")
        assert len(origin.asked) == MOST_FETCHES
        assert server.jobs() == 0
        assert (server.post_raw("/blur", FLAT, sigma=1).pixels() == FLAT).all()
        assert (server.get(URL.replace("web", "twin")).pixels() == FLAT).all()
    wait_for_fetches(server, 0)
    wait_for(lambda: server.metric("blurd_requests_total", code=499) == MOST_FETCHES + 8, "499s")
    assert (server.get(URL).pixels() == FLAT).all()


def test_a_page_with_more_pictures_than_the_queue_holds_gets_them_all(start, origin):
    origin.files["/base/a.png"] = lambda: [
        answer_head(Content_Length=len(FLAT_PNG), Connection="close"),
        FLAT_PNG if origin.ending.wait(PATIENCE) else b"",
    ]
    server = start("--threads", 1)
    socks = [ask_later(server, URL) for _ in range(200)]
    wait_for_fetches(server, len(socks))
    origin.ending.set()
    for sock in socks:
        with sock:
            assert (Reply.receive(sock).pixels() == FLAT).all()


def test_an_origin_that_sends_much_and_stalls_leaves_memory_for_others(start, origin):
    origin.files["/base/most"] = stall(origin, answer_head(Content_Length=8 * MIB), bytes(7 * MIB))
    server = start("--memory", "64M", "--max-body", "8M")
    with ExitStack() as stack:
        for _ in range(12):
            stack.enter_context(ask_later(server, "/image/web/most"))
        wait_for(lambda: server.metric("blurd_fetches_total", outcome="refused") >= 10, "refusals")
        assert (server.post_raw("/blur", padded(8 * MIB), sigma=1).pixels() == FLAT).all()
    wait_until_empty(server)


def test_a_stop_ends_a_stalled_fetch(start, origin):
    origin.files["/base/mute"] = stall(origin)
    server = start("--drain-timeout", 0.1)
    with ask_later(server, "/image/web/mute") as sock:
        wait_for(lambda: origin.asked, "the fetch")
        server.process.send_signal(signal.SIGTERM)
        Reply.receive(sock).problem(503, "draining")
    assert server.process.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("name", "trusted", "status"),
    [("IP:127.0.0.1", True, 200), ("IP:127.0.0.1", False, 502), ("DNS:a.example", True, 502)],
)
def test_certificates_are_checked(start_server, tmp_path, name, trusted, status):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-out", certificate, "-keyout", key
    run_tool("openssl", *request.split(), "-addext", f"subjectAltName={name}", *files)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with running_origin(tls) as origin:
        origin.files["/a.png"] = FLAT_PNG
        env = DIRECT | {"SSL_CERT_FILE": str(certificate) if trusted else ""}
        server = start_server(*public(web=origin.url), env=env)
        replies = [server.get(URL) for _ in range(2)]
        assert [reply.status for reply in replies] == [status] * 2
        if status == 200:
            assert origin.connections == 1
        else:
            replies[0].problem(502, "source_unavailable", "certificate")
            assert not origin.asked
