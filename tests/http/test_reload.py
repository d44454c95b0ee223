"""SIGHUP, which reads the key, secret and kernel files again."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from client import Reply, wait_for
from tokens import OTHER_SECRET, SECRET, bearer, token
from traffic import BLUR, FLAT, FLAT_PNG, head, wait_for_log

THIRD = {"kernel": [[1]], "divisor": 3}
FIRST = {
    "api_keys_file": "shop old-key\n",
    "token_secrets_file": f"{SECRET}\n",
    "kernels": json.dumps({"old-name": THIRD, "kept": THIRD}),
}
SECOND = {
    "api_keys_file": "shop new-key\n",
    "token_secrets_file": f"{OTHER_SECRET}\n",
    "kernels": json.dumps({"new-name": THIRD, "kept": THIRD}),
}


class Reloading:
    """A server with one file of each kind, named after its setting."""

    def __init__(self, start_server, folder):
        self.folder = folder
        self.write(FIRST)
        flags = [f"--{name}={folder / name}" for name in FIRST]
        self.server = start_server(*flags, "--api-keys", "fixed-key", "--jobs-per-caller", 4)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def outcomes(self):
        return [line for line in self.server.log() if "reloaded" in line["message"]]

    def reload(self):
        """Returns the log's line for each file."""
        known = len(self.outcomes())
        self.server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: len(self.outcomes()) == known + len(FIRST), "the reload")
        return dict(zip(FIRST, self.outcomes()[known:]))

    def in_use(self):
        """For each file, which of its two versions the server acts on."""

        def version(*headers):
            statuses = [self.server.request("POST", BLUR, FLAT_PNG, h).status for h in headers]
            return {(200, 401): "first", (401, 200): "second"}[tuple(statuses)]

        return {
            "api_keys_file": version(bearer("old-key"), bearer("new-key")),
            "token_secrets_file": version(token(), token(OTHER_SECRET)),
            "kernels": {("old-name",): "first", ("new-name",): "second"}[self.kernel_names()],
        }

    def convolve(self, name):
        return self.server.post_raw("/convolve", FLAT, bearer("fixed-key"), kernel=name)

    def kernel_names(self):
        """Those of the two that work. Both pages must list just the same."""
        names = "old-name", "new-name"
        working = tuple(name for name in names if self.convolve(name).status == 200)
        for page in ("/kernels", "/openapi.json"):
            text = self.server.get(page).body.decode()
            assert tuple(name for name in names if f'"{name}"' in text) == working, page
        return working


@pytest.fixture
def reloading(start_server, tmp_path):
    return Reloading(start_server, tmp_path)


def test_each_file_is_read_again(reloading):
    reloading.write(SECOND)
    assert set(reloading.in_use().values()) == {"first"}
    assert {line["level"] for line in reloading.reload().values()} == {"info"}
    assert set(reloading.in_use().values()) == {"second"}
    assert reloading.server.request("POST", BLUR, FLAT_PNG, bearer("fixed-key")).status == 200
    assert reloading.server.metric("blurd_caller_requests_total", caller="shop", code=200) == 2


DAMAGE = {
    "malformed": lambda path: path.write_text("three hushed words\n"),
    "emptied": lambda path: path.write_text(""),
    "missing": lambda path: None,
    "a pipe": os.mkfifo,
}


@pytest.mark.parametrize("broken", FIRST)
def test_a_broken_file_keeps_its_old_contents(reloading, broken):
    reloading.write(SECOND)
    path = reloading.folder / broken
    for how, damage in DAMAGE.items():
        path.unlink(missing_ok=True)
        damage(path)
        line = reloading.reload()[broken]
        assert line["level"] == "error", how
        assert f"the old contents stay: {broken} {path}: " in line["message"], how
        assert reloading.in_use() == dict.fromkeys(FIRST, "second") | {broken: "first"}, how
    assert reloading.server.metric("blurd_reload_failures_total") == len(DAMAGE)
    assert "hushed" not in reloading.server.log_text()

    path.unlink()
    reloading.write(SECOND)
    reloading.reload()
    assert reloading.in_use()[broken] == "second"


@pytest.mark.parametrize("make_header", [lambda: bearer("old-key"), lambda: token(sub="shop")])
def test_a_request_that_was_let_in_is_finished(reloading, make_header):
    server, authorization = reloading.server, f"Authorization: {make_header()['Authorization']}"
    with server.connect() as sock:
        sock.sendall(head(BLUR, len(FLAT_PNG), authorization, "Expect: 100-continue"))
        assert sock.recv(100).startswith(b"HTTP/1.1 100")
        reloading.write(SECOND)
        reloading.reload()
        sock.sendall(FLAT_PNG)
        assert (Reply.receive(sock).pixels() == FLAT).all()
    assert wait_for_log(server, path="/blur")["caller"] == "shop"


def test_no_request_is_lost_to_a_reload(reloading):
    server, done = reloading.server, threading.Event()
    both = {name: FIRST[name] + SECOND[name] for name in FIRST} | {"kernels": SECOND["kernels"]}

    def keep_asking(ask):
        count = 0
        while not done.is_set():
            ask()
            count += 1
        return count

    def blur(headers, **keys):
        assert (server.post_raw("/blur", FLAT, headers, **keys).pixels() == FLAT).all()

    def convolve():
        assert (reloading.convolve("kept").pixels() == FLAT // 3).all()

    def read_pages():
        for page in ("/kernels", "/openapi.json"):
            assert b'"kept"' in server.get(page).body
        assert server.get("/metrics").status == 200

    askers = [
        lambda: blur(bearer("old-key"), sigma=1),
        lambda: blur(token(sub="a", spec={"sigma": 1})),
        convolve,
        read_pages,
    ]
    with ThreadPoolExecutor(len(askers)) as pool:
        counts = pool.map(keep_asking, askers)
        try:
            for files in [both, FIRST] * 10:
                reloading.write(files)
                assert {line["level"] for line in reloading.reload().values()} == {"info"}
        finally:
            done.set()
        assert min(counts) > 0
