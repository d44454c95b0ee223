"""Other programs that tests need: finding them, running examples in them, and small web servers."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from client import PATIENCE, ROOT, environment

INTERPRETERS = {
    "sh": ["sh", "-eu", "-c"],
    "python": [sys.executable, "-c"],
    "js": ["node", "--input-type=module", "--eval"],
}


def require(present, what):
    """Skips the test for want of a tool; or fails it, if TEST_TOOLS is `required`."""
    if not present:
        leave = pytest.fail if os.environ.get("TEST_TOOLS") == "required" else pytest.skip
        leave(f"this needs {what}")
    return present


def run_tool(program, *arguments, folder=None, **variables):
    """Returns what it printed. It must succeed."""
    done = subprocess.run(
        [require(shutil.which(program), program), *arguments],
        cwd=folder,
        env=environment({"no_proxy": "*", **variables}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=PATIENCE,
        check=False,
    )
    assert done.returncode == 0, (
        f"{arguments}\n{(done.stdout + done.stderr).decode(errors='replace')}"
    )
    return done.stdout


def run_code(language, code, folder, **variables):
    return run_tool(*INTERPRETERS[language], code, folder=folder, **variables)


def from_the_manual(page, language):
    """The code blocks in this language on a page under docs/."""
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M
    )


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def web_server(answer):
    """Yields its URL. answer(method, path, body, headers) gives (status, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self.command, self.path, sent, dict(self.headers))
            self.send_response_only(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{site.server_port}"
        finally:
            site.shutdown()


def require_format(server, name):
    """Each of the helper's libraries may be left out of a build."""
    require(name in server.get("/info").json()["formats"]["input"], f"a build that reads {name}")
