"""Two replicas behind a real HAProxy with the shipped configuration."""

import http.client
import os
import shutil
import signal
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import numpy as np
import pytest
from client import PATIENCE, ROOT, Reply, free_port, random_image, wait_for, write_png
from tools import require
from traffic import ENDLESS, FLAT_PNG, wait_until_empty

HAPROXY = shutil.which("haproxy") or shutil.which("/usr/sbin/haproxy")
# The deadline is so long that it never ends a job for a test.
FLAGS = ("--drain-delay", 3, "--deadline", 10 * PATIENCE)
CROP = "/process?steps=[{%22op%22:%22crop%22,%22width%22:32,%22height%22:24}]"


class Balancer:
    def __init__(self, port, replicas, image):
        self.port, self.replicas = port, replicas
        self.upload, self.expected = write_png(image), image[:24, :32]

    def connect(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE))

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

    def wait_until_both_serve(self):
        for replica in self.replicas:
            wait_for(lambda r=replica: pictures_made(r) >= 10, "HAProxy to use a replica")


def pictures_made(replica):
    return replica.metric("blurd_requests_total", route="/process", code="200")


@pytest.fixture
def balancer(start_server, rng):
    require(HAPROXY, "haproxy")
    replicas, port = [start_server(*FLAGS), start_server(*FLAGS)], free_port()
    ports = {"FRONT_ADDRESS": port, "REPLICA_A": replicas[0].port, "REPLICA_B": replicas[1].port}
    addresses = {name: f"127.0.0.1:{number}" for name, number in ports.items()}
    command = [HAPROXY, "-db", "-f", ROOT / "docker/haproxy.cfg"]
    with subprocess.Popen(command, env=os.environ | addresses) as process:
        try:
            front = Balancer(port, replicas, random_image(rng, 48, 64))
            wait_for(lambda: front.status("/readyz") == 200, "HAProxy to start")
            yield front
        finally:
            process.kill()


def test_restarting_each_replica_in_turn_fails_no_request(balancer, start_server):
    # HAProxy cannot retry an upload larger than its buffer, so that client relies on the drain.
    with balancer.under_load(paddings=[0, 0, 0, 5 << 20]):
        for index, old in enumerate(balancer.replicas):
            balancer.wait_until_both_serve()
            old.process.terminate()
            assert old.process.wait(PATIENCE) == 0
            balancer.replicas[index] = start_server(*FLAGS, port=old.port)
        balancer.wait_until_both_serve()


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
