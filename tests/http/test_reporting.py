"""Request ids, logs and metrics."""

import re
import shutil
import subprocess
import sys
import unicodedata

import pytest
from client import BACKEND, Reply, wait_for
from tools import require
from traffic import BLUR, FLAT, FLAT_PNG, wait_for_log


@pytest.mark.parametrize("given", ["a-1.B_2", "x" * 128])
def test_a_safe_request_id_is_kept(server, given):
    for path in ("/healthz", "/none"):
        assert server.get(path, {"X-Request-Id": given}).headers["X-Request-Id"] == given


def test_other_request_ids_are_replaced(server):
    given = ["", "a b", "<b>", "é", "x" * 129]
    made = {server.get("/info", {"X-Request-Id": id_}).headers["X-Request-Id"] for id_ in given}
    assert len(made) == len(given)
    assert all(re.fullmatch("[0-9a-f]{32}", id_) for id_ in made)


def test_one_log_line_for_each_request_and_no_secrets(start_server):
    server = start_server("--api-keys", "secret-key", "--log-level", "debug")
    key = {"Authorization": "Bearer secret-key"}
    replies = [
        server.post_raw("/blur", FLAT, key, sigma=1, _token="secret"),
        server.post_raw("/blur", FLAT, key, sigma="secret"),
        server.post_raw("/blur", FLAT, {"Authorization": "Bearer secret-guess"}),
        server.get('/"\\%0a%ff' + "x" * 9000 + "?secret"),
    ]
    ids = [reply.headers["X-Request-Id"] for reply in replies]
    lines = [wait_for_log(server, request_id=id_) for id_ in ids]
    assert [line["status"] for line in lines] == [200, 400, 401, 404]
    assert [line.get("code") for line in lines] == [None, "bad_spec", "unauthorized", "not_found"]
    expected = {"method": "POST", "path": "/blur", "backend": BACKEND, "width": 8}
    expected |= {"bytes_in": len(FLAT_PNG), "bytes_out": len(replies[0].body)}
    assert expected.items() <= lines[0].items()
    assert lines[3]["path"].startswith('/"\\%0a%ff')

    server.stop()
    assert all(server.log_text().count(id_) == 1 for id_ in ids)
    assert "secret" not in server.log_text()


def test_text_logs_escape_callers_bytes(start_server):
    server = start_server("--log-format", "text")
    with server.connect() as sock:
        sock.sendall(b'GET /\x1b[31m"\xff HTTP/1.1\r\nHost: a\r\n\r\n')
        wait_for(lambda: "status=404" in server.log_text(), "the log line")
    assert r'path="/?[31m\"?"' in server.log_text()


def test_invisible_characters_reach_neither_logs_nor_errors(server):
    characters = map(chr, range(0x80, sys.maxunicode + 1))
    invisible = [c for c in characters if unicodedata.category(c) in {"Cc", "Cf", "Zl", "Zp"}]
    invisible += "\u034f\u3164\ufe0f\U000e0100"  # Ignorable, though letters or marks.
    for start in range(0, len(invisible), 10):
        some = "".join(invisible[start : start + 10])
        text, shown = f"é{some}猫😀", f"é{'?' * len(some)}猫😀"
        server.post_raw("/blur", FLAT, **{text: 1}).problem(400, "bad_spec", shown)
        with server.connect() as sock:
            sock.sendall(f"GET /{text} HTTP/1.1\r\nHost: a\r\n\r\n".encode())
            request_id = Reply.receive(sock).headers["X-Request-Id"]
        assert wait_for_log(server, request_id=request_id)["path"] == f"/{shown}"


def test_log_level(start_server):
    server = start_server("--log-level", "error")
    server.request("POST", BLUR, FLAT_PNG).pixels()
    server.stop()
    assert server.log_text() == ""


def test_metrics_count_requests(start_server):
    server = start_server()
    for _ in range(3):
        server.request("POST", BLUR, FLAT_PNG).pixels()
    server.post_raw("/blur", FLAT, sigma=-1).problem(400, "bad_spec")
    server.get("/callers-text").problem(404, "not_found")

    assert server.metric("blurd_requests_total", route="/blur", code=200, backend=BACKEND) == 3
    assert server.metric("blurd_requests_total", route="/blur", code=400, backend="none") == 1
    assert server.metric("blurd_requests_total", route="other", code=404) == 1
    assert server.metric("blurd_request_duration_seconds_count", route="/blur") == 4
    assert server.metric("blurd_request_duration_seconds_bucket", route="/blur", le="60") == 4
    assert server.metric("blurd_stage_duration_seconds_count", stage="encode") == 3
    assert server.metric("blurd_pixels_total") == 3 * 8 * 8
    assert b"callers-text" not in server.get("/metrics").body


def test_promtool_accepts_the_metrics(server):
    server.pixels("/blur", FLAT, sigma=1)
    command = [require(shutil.which("promtool"), "promtool"), "check", "metrics"]
    metrics = server.get("/metrics").body
    result = subprocess.run(command, input=metrics, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
