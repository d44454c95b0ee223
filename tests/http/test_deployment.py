"""The manual's nginx and systemd settings, and what the image and the Deployment ask for."""

import http.client
import re
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress

import pytest
from client import PATIENCE, ROOT, Reply, free_port, run_blurd, wait_for
from tools import require
from traffic import BLUR, ENDLESS, FLAT, FLAT_PNG, head, wait_for_jobs

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


def from_the_manual(language):
    manual = (ROOT / "docs/operating.md").read_text()
    (block,) = re.findall(rf"^```{language}\n(.*?)^```", manual, re.S | re.M)
    return block


def is_listening(port):
    with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@contextmanager
def nginx(folder, *ports):
    """Yields a connection to an nginx with the manual's settings. Only the ports are changed."""
    require(NGINX, "nginx")
    front = free_port()
    settings = re.sub(
        r"server 127.0.0.1:8080(.*)",
        lambda line: "\n".join(f"server 127.0.0.1:{port}{line[1]}" for port in ports),
        from_the_manual("nginx").replace(":8000", f":{front}"),
    )
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {temporary}\n{settings}}}"
    )
    with subprocess.Popen([NGINX, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_listening(front), "nginx to start")
            with closing(http.client.HTTPConnection("127.0.0.1", front, PATIENCE)) as connection:
                yield connection
        finally:
            process.kill()


def ask(connection, method, path, body=None):
    connection.request(method, path, body)
    return Reply.read(connection.getresponse())


def test_nginx_takes_bodies_as_large_as_blurd_does(server, tmp_path):
    limit = server.get("/info").json()["limits"]["max_body"]
    with nginx(tmp_path, server.port) as front:
        assert (ask(front, "POST", BLUR, FLAT_PNG.ljust(limit, b"\0")).pixels() == FLAT).all()


def test_nginx_passes_errors_on_and_hides_metrics(start_server, tmp_path):
    replica = start_server("--deadline", 0.2, "--drain-delay", PATIENCE)
    with nginx(tmp_path, replica.port) as front:
        ask(front, "POST", "/blur?sigma=-1", FLAT_PNG).problem(400, "bad_spec")
        ask(front, "POST", ENDLESS, FLAT_PNG).problem(504, "deadline_exceeded")
        for path in ("/metrics", "/%6detrics", "/metrics?a", "/metrics%00"):
            assert ask(front, "GET", path).status in {400, 404}, path
        replica.process.terminate()
        wait_for(lambda: replica.get("/readyz").status == 503, "the drain")
        ask(front, "GET", "/readyz").problem(503, "draining")


def test_nginx_keeps_its_connection_to_blurd(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        with nginx(tmp_path, listener.getsockname()[1]) as front:
            front.request("GET", "/info")
            with listener.accept()[0] as back:
                back.settimeout(PATIENCE)
                assert b"close" not in back.recv(4096)
                back.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
                assert Reply.read(front.getresponse()).status == 204
                front.request("GET", "/kernels")
                assert back.recv(4096).startswith(b"GET /kernels HTTP/1.1")


def test_nginx_tries_the_other_replica(server, tmp_path):
    with nginx(tmp_path, free_port(), server.port) as front:
        for _ in range(4):
            assert (ask(front, "POST", BLUR, FLAT_PNG + bytes(5 << 20)).pixels() == FLAT).all()


def test_behind_nginx_a_departed_clients_job_stops(start_server, tmp_path):
    replica = start_server("--deadline", 10 * PATIENCE)
    with nginx(tmp_path, replica.port) as front:
        front.connect()
        front.sock.sendall(head(ENDLESS, len(FLAT_PNG)) + FLAT_PNG)
        wait_for_jobs(replica, 1)
        front.close()
        left = time.monotonic()
        wait_for_jobs(replica, 0)
        assert time.monotonic() - left < 20, "only nginx's read timeout stopped it"


def test_the_systemd_example_cannot_leave_blurd_without_keys(tmp_path):
    example = from_the_manual("ini")
    assert "%" not in example, "systemd drops a line with a specifier that it does not know"
    (credential,) = re.findall(r"^LoadCredential=(\w+):", example, re.M)
    ((name, path),) = re.findall(r"^Environment=(\w+)=(.*)", example, re.M)
    assert path == f"/run/credentials/blurd.service/{credential}"
    # A systemd too old for LoadCredential makes no such file.
    assert run_blurd("--port", 0, env={name: f"{tmp_path}{path}"}).returncode == 2


@pytest.mark.parametrize(
    "setting", ["NVIDIA_VISIBLE_DEVICES=void", "LD_LIBRARY_PATH=/usr/local/nvidia/lib64"]
)
def test_the_image_takes_the_gpu_that_it_is_given(setting):
    name = setting.partition("=")[0]
    assert re.findall(rf"{name}=\S+", (ROOT / "Dockerfile").read_text()) == [setting]


def test_the_deployment_leaves_a_core_for_a_small_nodes_own_use():
    deployment = (ROOT / "docker/kubernetes/deployment.yaml").read_text()
    (cores,) = re.findall(r'requests: \{cpu: "([\d.]+)"', deployment)
    assert float(cores) <= 3
