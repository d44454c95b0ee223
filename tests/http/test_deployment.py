"""The manual's nginx and systemd settings, the image, and the Compose and Kubernetes files."""

import http.client
import re
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
import yaml
from client import PATIENCE, ROOT, Reply, free_port, run_blurd, wait_for
from tools import from_the_manual, is_listening, require, run_code, run_tool
from traffic import BLUR, ENDLESS, FLAT, FLAT_PNG, head, wait_for_jobs

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


@contextmanager
def nginx(folder, *ports):
    """Yields a connection to an nginx with the manual's settings. Only the ports are changed."""
    require(NGINX, "nginx")
    front = free_port()
    settings = re.sub(
        r"server 127.0.0.1:8080(.*)",
        lambda line: "\n".join(f"server 127.0.0.1:{port}{line[1]}" for port in ports),
        from_the_manual("deploying.md", "nginx")[0].replace(":8000", f":{front}"),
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
    replica = start_server("--deadline", 0.2, "--threads", 1, "--drain-delay", PATIENCE)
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
    (example,) = from_the_manual("deploying.md", "ini")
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


def compose(*files, **variables):
    """What Compose makes of these files under docker/."""
    require(not run_tool("docker-compose", "version", "--short").startswith(b"1."), "Compose 2")
    flags = [f"--file={ROOT}/docker/{name}" for name in files]
    return yaml.safe_load(run_tool("docker-compose", *flags, "config", **variables))


def kustomize(folder):
    """The objects that a folder under docker/ makes, by kind."""
    objects = yaml.safe_load_all(run_tool("kustomize", "build", ROOT / "docker" / folder))
    return {each["kind"]: each for each in objects}


def devices_of(service):
    return service["deploy"]["resources"]["reservations"]["devices"]


def test_compose_puts_haproxy_before_two_replicas_that_share_a_gpu():
    services = compose("compose.yaml", "compose.gpu.yaml", BLURD_API_KEYS="k")["services"]
    balancer = services.pop("haproxy")["environment"]
    assert [balancer["REPLICA_A"], balancer["REPLICA_B"]] == [f"{name}:8080" for name in services]
    for replica in services.values():
        assert replica["environment"]["BLURD_API_KEYS"] == "k"
        assert [device["count"] for device in devices_of(replica)] == [1]


@pytest.mark.parametrize("count", [1, 8])
def test_compose_gives_each_gpu_a_replica(tmp_path, count):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nseq 0 {count - 1}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    (export,) = re.findall(
        "export COMPOSE_PROFILES.*", "".join(from_the_manual("deploying.md", "sh"))
    )
    code = f'PATH=$PWD:$PATH; {export}; printf %s "$COMPOSE_PROFILES"'
    profiles = run_code("sh", code, tmp_path).decode()

    services = compose("compose.each-gpu.yaml", COMPOSE_PROFILES=profiles, BLURD_API_KEYS="k")[
        "services"
    ]
    name = services.pop("haproxy")["environment"]["REPLICAS"].removesuffix(":8080")
    given = [device["device_ids"] for each in services.values() for device in devices_of(each)]
    assert given == [[str(index)] for index in range(count)]
    for replica in services.values():
        assert replica["networks"]["default"]["aliases"] == [name]
        assert replica["environment"]["BLURD_API_KEYS"] == "k"
        assert replica["read_only"]
        assert "ports" not in replica


@pytest.mark.parametrize("base", ["compose.yaml", "compose.each-gpu.yaml"])
def test_compose_hands_haproxy_the_certificate(base):
    project = compose(base, "compose.tls.yaml", CERTIFICATE="/etc/site.pem", PUBLISH="443")
    balancer = project["services"]["haproxy"]
    (secret,) = balancer["secrets"]
    assert project["secrets"][secret["source"]]["file"] == "/etc/site.pem"
    assert balancer["environment"]["TLS_CERTIFICATE"] == secret["target"]
    assert [port["published"] for port in balancer["ports"]] == ["443"]


def test_blurd_starts_with_the_variables_that_compose_sets(start_server):
    names = ["BLURD_API_KEYS", "BLURD_TOKEN_SECRETS", "BLURD_JOBS_PER_CALLER"]
    given = dict(zip(names, ["k", "s" * 32, "3"], strict=True))
    variables = compose("compose.yaml", **given)["services"]["blurd-a"]["environment"]
    server = start_server(env={name: value for name, value in variables.items() if value})
    assert server.get("/info").json()["limits"]["jobs_per_caller"] == 3
    server.post_raw("/blur", FLAT, sigma=1).problem(401, "unauthorized")


def test_the_gpu_autoscaler_asks_for_the_metric_that_the_adapter_makes():
    plain, scaled = kustomize("kubernetes"), kustomize("kubernetes-gpu-scaling")
    added = scaled["HorizontalPodAutoscaler"]["spec"]["metrics"].pop()
    assert scaled == plain
    values = (ROOT / "docker/kubernetes-gpu-scaling/prometheus-adapter.yaml").read_text()
    (rule,) = yaml.safe_load(values)["rules"]["custom"]
    series = rule["seriesQuery"].partition("{")[0]
    made = re.sub(rule["name"]["matches"], rule["name"]["as"].replace("${1}", r"\1"), series)
    assert added["pods"]["metric"]["name"] == made


def test_the_deployment_leaves_a_core_for_a_small_nodes_own_use():
    deployment = (ROOT / "docker/kubernetes/deployment.yaml").read_text()
    (cores,) = re.findall(r'requests: \{cpu: "([\d.]+)"', deployment)
    assert float(cores) <= 3
