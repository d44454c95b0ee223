"""SIGTERM, SIGINT and SIGHUP."""

import signal

import numpy as np
import pytest
from client import PATIENCE, Reply, wait_for
from traffic import (
    BLUR,
    ENDLESS,
    FLAT,
    FLAT_PNG,
    LARGE_REPLY,
    LARGE_REPLY_BYTES,
    head,
    reserved,
    send,
    wait_for_jobs,
)

REQUEST = head(BLUR, len(FLAT_PNG)) + FLAT_PNG
FOR_EVER = 10 * PATIENCE


def refuses_connections(server):
    try:
        server.connect().close()
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_idle_connections_do_not_delay_the_exit(start_server, stop):
    server = start_server("--drain-timeout", FOR_EVER, "--idle-timeout", FOR_EVER)
    with send(server, BLUR) as sock:
        assert Reply.receive(sock).status == 200
        server.process.send_signal(stop)
        assert server.process.wait(PATIENCE) == 0


def test_sighup_neither_starts_nor_ends_a_drain(start_server):
    server = start_server("--drain-delay", FOR_EVER)
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.log_text().count("no file to reload") == 1, "the log line")
    assert server.get("/readyz").status == 200
    server.process.terminate()
    wait_for(lambda: server.get("/readyz").status == 503, "readiness to fail")
    server.process.send_signal(signal.SIGHUP)
    wait_for(lambda: server.log_text().count("no file to reload") == 2, "the log line")
    assert server.get("/healthz").status == 200


def test_work_is_taken_during_the_delay(start_server):
    server = start_server("--drain-delay", FOR_EVER)
    server.process.terminate()
    wait_for(lambda: server.get("/readyz").status == 503, "readiness to fail")
    server.get("/readyz").problem(503, "draining")
    assert server.get("/healthz").status == 200
    reply = server.request("POST", BLUR, FLAT_PNG)
    assert np.array_equal(reply.pixels(), FLAT)
    assert reply.headers["Connection"] == "close"


def test_what_was_taken_is_finished(start_server):
    server = start_server("--drain-timeout", FOR_EVER)
    with (
        server.connect() as uploading,
        server.connect() as silent,
        send(server, BLUR) as kept_alive,
        send(server, LARGE_REPLY) as downloading,
    ):
        uploading.sendall(REQUEST[:-10])
        assert Reply.receive(kept_alive).status == 200
        wait_for(lambda: reserved(server) > LARGE_REPLY_BYTES, "the large job")
        server.process.terminate()
        wait_for(lambda: refuses_connections(server), "the port to close")
        server.process.terminate()  # Supervisors may send it again.

        kept_alive.sendall(REQUEST)
        late = Reply.receive(kept_alive)
        late.problem(503, "draining")
        assert (late.headers["Connection"], late.headers["Retry-After"]) == ("close", "1")

        for sock, rest in [(silent, REQUEST), (uploading, REQUEST[-10:])]:
            sock.sendall(rest)
            assert np.array_equal(Reply.receive(sock).pixels(), FLAT)
        assert len(Reply.receive(downloading).file("image/bmp")) > LARGE_REPLY_BYTES
    assert server.process.wait(PATIENCE) == 0


def test_the_timeout_ends_what_is_left(start_server):
    server = start_server("--drain-timeout", 0.2, "--deadline", FOR_EVER, "--threads", 1)
    with send(server, ENDLESS) as working, server.connect() as stalled:
        stalled.sendall(REQUEST[:-10])
        wait_for_jobs(server, 1)
        server.process.terminate()
        Reply.receive(working).problem(503, "draining")
        assert server.process.wait(PATIENCE) == 0
