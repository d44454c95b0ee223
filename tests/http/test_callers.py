"""Each caller's share of the server, and what the log and the metrics say of it."""

import re
import socket
from contextlib import ExitStack

import pytest
from client import Reply, encode_form, random_image, run_blurd, wait_for
from tokens import OTHER_SECRET, SECRET, bearer, token
from traffic import (
    BLUR,
    ENDLESS,
    FLAT_PNG,
    LARGE_REPLY,
    LARGE_REPLY_BYTES,
    NO_TIMEOUTS,
    connect_narrowly,
    head,
    wait_for_jobs,
    wait_for_log,
    wait_until_empty,
)

TRACE, PARENT = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"


def blur(server, headers, body=FLAT_PNG):
    return server.request("POST", BLUR, body, headers)


def line_of(server, reply):
    return wait_for_log(server, request_id=reply.headers["X-Request-Id"])


def test_names_reach_the_log_and_the_metrics_and_secrets_do_not(start_server, tmp_path):
    (tmp_path / "keys").write_text("shop hush-1\nshop hush-2\nhush-3\n")
    (tmp_path / "secrets").write_text(f"site {SECRET}\n{OTHER_SECRET}\n")
    server = start_server(
        *("--api-keys-file", tmp_path / "keys", "--token-secrets-file", tmp_path / "secrets"),
        *("--log-level", "debug"),
    )
    cases = [
        (bearer("hush-1"), "shop"),
        (bearer("hush-2"), "shop"),
        (bearer("hush-3"), None),
        (bearer("hush-4"), None),
        (token(), "site"),
        (token(sub='zoë"\n'), 'zoë"?'),
        (token(sub="zoë" + "y" * 200), "zoë" + "y" * 124),
        (token(OTHER_SECRET, sub=1234567890123), "1234567890123"),
        (token(exp=1, sub="zoë"), None),
    ]
    for headers, caller in cases:
        assert line_of(server, blur(server, headers)).get("caller") == caller
    blur(server, bearer("hush-1"), b"no picture").problem(415, "unsupported_format")
    blur(server, token(spec={})).problem(403, "forbidden")

    metrics = server.get("/metrics").body.decode()
    assert re.findall(r"^blurd_caller_requests_total(.*)", metrics, re.M) == [
        '{caller="shop",code="200"} 2',
        '{caller="shop",code="415"} 1',
        '{caller="site",code="200"} 3',
        '{caller="site",code="403"} 1',
        '{caller="unnamed",code="200"} 2',
    ]
    assert server.metric("blurd_requests_total", code=403) == 1
    assert "zoë" not in metrics
    server.stop()
    for private in ("hush", SECRET, OTHER_SECRET, "eyJ"):  # The last starts a token's JSON.
        assert private not in metrics + server.log_text()


def send_endless(server, headers):
    sock = server.connect()
    authorization = f"Authorization: {headers['Authorization']}"
    sock.sendall(head(ENDLESS, len(FLAT_PNG), authorization) + FLAT_PNG)
    return sock


@pytest.mark.parametrize("counted_by", ["key", "sub", "long sub", "token"])
def test_one_caller_cannot_fill_the_queue(start_server, counted_by):
    plain, long = token(), "u" * 200
    first, same, other = {
        "key": (bearer("a"), bearer("a"), bearer("b")),
        "sub": (token(sub="a"), token(OTHER_SECRET, sub="a"), bearer("a")),
        "long sub": (token(sub=long), token(sub=long, jti=2), token(sub=long + "2")),
        "token": (plain, plain, token(jti=2)),
    }[counted_by]
    server = start_server(
        *NO_TIMEOUTS,
        *("--api-keys", "a,b", "--token-secrets", f"{SECRET},{OTHER_SECRET}"),
        *("--jobs-per-caller", 2, "--threads", 1, "--queue", 2),
    )
    assert server.get("/info").json()["limits"]["jobs_per_caller"] == 2
    with ExitStack() as sockets:
        for _ in range(2):
            sockets.enter_context(send_endless(server, first))
        wait_for_jobs(server, 2)
        refused = blur(server, same)
        refused.problem(429, "too_many_requests", "2 jobs")
        assert refused.headers["Retry-After"] == "1"
        blur(server, other).pixels()
        assert server.metric("blurd_requests_total", code=429) == 1

        # With the queue full, the caller that is over its share is still told so.
        sockets.enter_context(send_endless(server, other))
        wait_for_jobs(server, 3)
        blur(server, same).problem(429, "too_many_requests")
        for _ in range(2):
            blur(server, other).problem(503, "overloaded")
    wait_for(lambda: blur(server, same).status == 200, "the abandoned jobs to stop")


def test_every_ending_gives_the_place_back(start_server):
    server = start_server("--api-keys", "a", "--jobs-per-caller", 1, "--max-body", 1000)
    key = bearer("a")
    for _ in range(20):
        assert blur(server, key).status == 200
        assert blur(server, key, b"no picture").status == 415
        assert blur(server, key, bytes(2000)).status == 413
        assert blur(server, key, iter([bytes(2000)])).status == 413

    # An upload counts too, whether it is then finished or abandoned.
    for finish in (True, False):
        with server.connect() as sock:
            sock.sendall(
                head(BLUR, len(FLAT_PNG), "Authorization: Bearer a", "Expect: 100-continue")
            )
            assert sock.recv(100).startswith(b"HTTP/1.1 100")
            assert blur(server, key).status == 429
            if finish:
                sock.sendall(FLAT_PNG)
                assert Reply.receive(sock).status == 200
    wait_for(lambda: blur(server, key).status == 200, "the place")


def test_an_unread_reply_keeps_its_place(start_server):
    server = start_server(*NO_TIMEOUTS, "--api-keys", "a,b", "--jobs-per-caller", 1)
    for read in (True, False):
        with connect_narrowly(server) as sock:
            sock.sendall(head(LARGE_REPLY, len(FLAT_PNG), "Authorization: Bearer a") + FLAT_PNG)
            assert sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
            blur(server, bearer("a")).problem(429, "too_many_requests")
            assert blur(server, bearer("b")).status == 200
            if read:
                assert len(Reply.receive(sock).file("image/bmp")) > LARGE_REPLY_BYTES
                assert blur(server, bearer("a")).status == 200
    wait_for(lambda: blur(server, bearer("a")).status == 200, "the dropped reply's place")
    wait_until_empty(server)


def test_a_caller_that_reads_each_reply_is_never_refused(start_server, rng):
    """Each is several blocks long, and the next request goes to another HTTP thread."""
    server = start_server("--api-keys", "a", "--jobs-per-caller", 1)
    image = random_image(rng, 200, 200)
    spec = {"outputs": [{"name": "one"}, {"name": "two"}]}
    form, headers = encode_form([("image", image), ("spec", spec)])
    for _ in range(100):
        parts = server.request("POST", "/process", form, headers | bearer("a")).parts()
    for name in ("one", "two"):
        assert (parts[name].pixels() == image).all()


def test_a_limit_without_callers_is_warned_of(start_server):
    server = start_server("--jobs-per-caller", 1)
    assert "jobs_per_caller has no effect" in wait_for_log(server, level="warn")["message"]


@pytest.mark.parametrize(
    ("header", "valid"),
    [
        (f"00-{TRACE}-{PARENT}-01", True),
        (f"00-{TRACE}-{PARENT}-00 ", True),
        (f"cc-{TRACE}-{PARENT}-01-more", True),
        (f"00-{TRACE}-{PARENT}-01-", False),
        (f"cc-{TRACE}-{PARENT}-01.more", False),
        (f"ff-{TRACE}-{PARENT}-01", False),
        (f"00-{TRACE.upper()}-{PARENT}-01", False),
        (f"00-{TRACE}0-{PARENT}-01", False),
        (f"00-{'0' * 32}-{PARENT}-01", False),
        (f"00-{TRACE}-{'0' * 16}-01", False),
        (f"00-{TRACE}-{PARENT}", False),
        ("", False),
    ],
)
def test_trace_id(server, header, valid):
    reply = server.get("/healthz", {"traceparent": header})
    assert line_of(server, reply).get("trace_id") == (TRACE if valid else None)


def client_behind(server, *forwarded):
    """These addresses are only text in a header."""
    with server.connect() as sock:
        sock.sendall(head(BLUR, 0, *(f"X-Forwarded-For: {hops}" for hops in forwarded)))
        return line_of(server, Reply.receive(sock))["client"]


def test_the_client_is_the_last_hop_that_is_not_trusted(start_server):
    trusted = "127.0.0.1, 192.0.2.64/26, 2001:db8:a::/47"
    server = start_server("--trusted-proxies", trusted)
    for forwarded, client in [
        ([], "127.0.0.1"),
        ([""], "127.0.0.1"),
        (["198.51.100.1, 203.0.113.9"], "203.0.113.9"),
        (["198.51.100.1", "203.0.113.9,,192.0.2.64", "192.0.2.127"], "203.0.113.9"),
        (["203.0.113.9, 192.0.2.63"], "192.0.2.63"),
        (["203.0.113.9, 192.0.2.128"], "192.0.2.128"),
        (["192.0.2.70, 192.0.2.71"], "192.0.2.70"),
        (["203.0.113.9:4711, ::ffff:192.0.2.70"], "203.0.113.9"),
        (["[2001:DB8:0::1]:4711, 2001:db8:b::1"], "2001:db8::1"),
        (["203.0.113.9, 2001:db8:c::1"], "2001:db8:c::1"),
        (["203.0.113.9, unknown, 192.0.2.70"], "192.0.2.70"),
        (['203.0.113.9, "<b>' + "9" * 999], "127.0.0.1"),
    ]:
        assert client_behind(server, *forwarded) == client, forwarded


@pytest.mark.parametrize("flags", [[], ["--trusted-proxies", "192.0.2.0/24,::/128"]])
def test_an_untrusted_peer_is_the_client(start_server, flags):
    assert client_behind(start_server(*flags), "203.0.113.9, 192.0.2.1") == "127.0.0.1"


@pytest.mark.parametrize("bad", ["proxy.example", "192.0.2.0/33", "::/129", "192.0.2.0/", "*"])
def test_a_bad_proxy_stops_the_start(bad):
    result = run_blurd("--port", 0, "--trusted-proxies", f"127.0.0.1,{bad}", "--log-format", "text")
    assert result.returncode == 2
    assert f'trusted_proxies: "{bad}"' in result.stderr
