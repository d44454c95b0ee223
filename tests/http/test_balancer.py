"""Replicas behind a real HAProxy with the shipped configuration."""

import http.client
import os
import shutil
import signal
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
from client import PATIENCE, ROOT, Reply, free_port, random_image, wait_for, write_png
from tools import require, run_tool
from traffic import ENDLESS, FLAT_PNG, wait_for_log, wait_until_empty

HAPROXY = shutil.which("haproxy") or shutil.which("/usr/sbin/haproxy")
CONFIGURATION = ROOT / "docker/haproxy.cfg"
# The deadline is so long that it never ends a job for a test.
FLAGS = ("--drain-delay", 3, "--deadline", 10 * PATIENCE)
CROP = "/process?steps=[{%22op%22:%22crop%22,%22width%22:32,%22height%22:24}]"


class Balancer:
    def __init__(self, port, replicas, image, trusted_certificate):
        self.port, self.replicas, self.trusted_certificate = port, replicas, trusted_certificate
        self.upload, self.expected = write_png(image), image[:24, :32]

    def connect(self, **options):
        kind = http.client.HTTPConnection
        if self.trusted_certificate:
            kind = http.client.HTTPSConnection
            options["context"] = ssl.create_default_context(cafile=self.trusted_certificate)
        return closing(kind("127.0.0.1", self.port, timeout=PATIENCE, **options))

    def status(self, path):
        with suppress(ConnectionError), self.connect() as connection:
            connection.request("GET", path)
            return connection.getresponse().status

    def send(self, connection, padding=0):
        connection.request("POST", CROP, self.upload + bytes(padding))

    def check_reply(self, connection):
        np.testing.assert_array_equal(Reply.read(connection.getresponse()).pixels(), self.expected)

    @contextmanager
    def under_load(self, paddings):
        """A client for each padding sends without pause. Any failed request fails the test."""
        done = threading.Event()

        def keep_sending(padding):
            with self.connect() as connection:
                while not done.is_set():
                    self.send(connection, padding)
                    self.check_reply(connection)

        with ThreadPoolExecutor(len(paddings)) as pool:
            clients = [pool.submit(keep_sending, padding) for padding in paddings]
            try:
                yield
            finally:
                done.set()
                for client in clients:
                    client.result()

    def wait_until_all_serve(self):
        for replica in self.replicas:
            wait_for(lambda r=replica: pictures_made(r) >= 10, "HAProxy to use a replica")


def pictures_made(replica):
    return replica.metric("blurd_requests_total", route="/process", code="200")


@contextmanager
def haproxy(replicas, rng, configuration=CONFIGURATION, **variables):
    require(HAPROXY, "haproxy")
    port = free_port()
    ports = {"FRONT_ADDRESS": port, "REPLICA_A": replicas[0].port, "REPLICA_B": replicas[-1].port}
    variables |= {name: f"127.0.0.1:{number}" for name, number in ports.items()}
    command = [HAPROXY, "-db", "-f", configuration]
    with subprocess.Popen(command, env=os.environ | variables) as process:
        try:
            image = random_image(rng, 48, 64)
            front = Balancer(port, replicas, image, variables.get("TLS_CERTIFICATE"))
            wait_for(lambda: front.status("/readyz") == 200, "HAProxy to start")
            yield front
        finally:
            process.kill()


@pytest.fixture
def balancer(start_server, rng):
    with haproxy([start_server(*FLAGS), start_server(*FLAGS)], rng) as front:
        yield front


@contextmanager
def name_server(replicas):
    """Yields its port. As Docker does for an alias, it answers with every replica's address."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, sock = self.request
            question = query[12 : query.index(0, 12) + 5]
            # Each record points back to the question's name, and has type A and class IN.
            record = struct.pack(">HHHIH", 0xC00C, 1, 1, 0, 4)
            records = [record + socket.inet_aton(replica.host) for replica in replicas]
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(records), 0, 0)
            sock.sendto(header + question + b"".join(records), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def test_restarting_each_replica_in_turn_fails_no_request(balancer, start_server):
    # HAProxy cannot retry an upload larger than its buffer, so that client relies on the drain.
    with balancer.under_load(paddings=[0, 0, 0, 5 << 20]):
        for index, old in enumerate(balancer.replicas):
            balancer.wait_until_all_serve()
            old.process.terminate()
            assert old.process.wait(PATIENCE) == 0
            balancer.replicas[index] = start_server(*FLAGS, port=old.port)
        balancer.wait_until_all_serve()


@pytest.mark.parametrize("padding", [0, 3 << 20])
def test_retries_hide_a_replica_killed_with_requests_in_hand(balancer, padding):
    victim, survivor = balancer.replicas
    # Frozen first, so that it surely holds its share of the requests when it dies.
    victim.process.send_signal(signal.SIGSTOP)
    with balancer.connect() as a, balancer.connect() as b, balancer.connect() as c:
        try:
            for connection in (a, b, c):
                balancer.send(connection, padding)
            wait_for(lambda: pictures_made(survivor), "the other replica to answer")
        finally:
            victim.process.kill()
            victim.process.wait()
        for connection in (a, b, c):
            balancer.check_reply(connection)
    with balancer.under_load(paddings=[padding] * 3):
        wait_for(lambda: pictures_made(survivor) >= 30, "the survivor to take the load")


@pytest.mark.parametrize("padding", [0, 5 << 20])
@pytest.mark.parametrize("reset", [False, True])
def test_a_departed_clients_job_stops_and_is_not_retried(balancer, padding, reset):
    def total(name, **labels):
        return sum(replica.metric(name, **labels) for replica in balancer.replicas)

    with balancer.connect() as connection:
        connection.request("POST", ENDLESS, FLAT_PNG + bytes(padding))
        wait_for(lambda: total("blurd_jobs_running"), "the job to start")
        if reset:
            connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    left = time.monotonic()
    wait_for(lambda: total("blurd_requests_total", route="/process"), "the job to stop")
    assert time.monotonic() - left < 20, "only HAProxy's server timeout stopped it"
    time.sleep(0.3)  # Time for a retry to arrive.
    assert total("blurd_jobs_running") == 0
    assert total("blurd_requests_total", route="/process") == 1
    for replica in balancer.replicas:
        wait_until_empty(replica)


def test_metrics_are_not_published(balancer):
    assert balancer.status("/info") == 200
    for path in ("/metrics", "/%6detrics", "/metrics%00", "/metrics%00%zz"):
        assert balancer.status(path) == 404, path


def test_with_a_certificate_it_speaks_only_tls_and_names_the_client(start_server, rng, tmp_path):
    pem = tmp_path / "site.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=blurd -addext subjectAltName=IP:127.0.0.1"
    pem.write_bytes(run_tool("openssl", *request.split(), "-keyout", "-"))
    replica = start_server("--trusted-proxies", "127.0.0.0/8")
    with haproxy([replica], rng, TLS_CERTIFICATE=str(pem)) as front:
        with front.connect(source_address=("127.0.0.9", 0)) as connection:
            forged = {"X-Forwarded-For": "203.0.113.7"}
            connection.request("POST", CROP, front.upload + bytes(5 << 20), forged)
            front.check_reply(connection)
        front.trusted_certificate = None
        assert front.status("/readyz") is None
    assert wait_for_log(replica, path="/process")["client"] == "127.0.0.9"


def test_replicas_that_share_a_name_all_serve_and_so_does_a_new_one(start_server, rng, tmp_path):
    port = free_port()
    replicas = [start_server(host=f"127.0.0.{last}", port=port) for last in (2, 3)]
    with name_server(replicas) as dns_port:
        configuration = tmp_path / "haproxy.cfg"
        own_dns = f"nameserver test 127.0.0.1:{dns_port}"
        configuration.write_text(CONFIGURATION.read_text().replace("parse-resolv-conf", own_dns))
        with (
            haproxy(replicas, rng, configuration, REPLICAS=f"replicas:{port}") as front,
            front.under_load(paddings=[0, 0]),
        ):
            replicas.append(start_server(host="127.0.0.4", port=port))
            front.wait_until_all_serve()
