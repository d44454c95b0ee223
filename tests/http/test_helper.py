"""The helper's sandbox, with tests/helper/unruly.c in the place of its libraries."""

import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import client
import pytest
from client import random_image, wait_for
from numpy.testing import assert_array_equal
from tools import require

each = pytest.mark.parametrize
MIB = 2**20


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes start_server() run a copy of blurd, with this program beside it as its helper."""
    program = Path(client.PROGRAM[-1])

    def with_helper(name):
        if name:
            require(program.with_name(name).exists(), f"{name}, and so libseccomp")
            (tmp_path / "blurd-helper").symlink_to(program.with_name(name))
        copy = shutil.copy(program, tmp_path / "blurd")
        monkeypatch.setattr(client, "PROGRAM", [*client.PROGRAM[:-1], str(copy)])

    return with_helper


@pytest.fixture
def start_unruly(install, start_server):
    install("blurd-unruly_helper")
    return start_server


def tiff(command):
    return b"II*\0" + command.encode()


def report(server, command):
    return server.pixels("/process", tiff(command)).tobytes().rstrip(b"\0").decode()


def processes():
    """The state and the parent of each."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = path.read_text().rpartition(")")[2].split()[:2]
            found[int(path.parent.name)] = state, int(parent)
    return found


def children(pid):
    return [child for child, (_, parent) in processes().items() if parent == pid]


def is_alive(pid):
    return processes().get(pid, "Z")[0] != "Z"


def supervisor_of(server):
    (supervisor,) = children(server.process.pid)
    return supervisor


def start_spinning(server):
    """Returns the request's socket, and its worker once that is decoding."""
    sock, body = server.connect(), tiff("spin")
    sock.sendall(b"POST /process HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % len(body))
    sock.sendall(body)
    wait_for(lambda: server.metric("blurd_memory_reserved_bytes") > 32 * MIB, "the job's grant")
    supervisor = supervisor_of(server)

    def decoders():
        # The worker that read the headers has a limit on its time, and may still be dying.
        with suppress(OSError):
            limits = {pid: Path(f"/proc/{pid}/limits").read_text() for pid in children(supervisor)}
            return [pid for pid, text in limits.items() if not re.search(r"cpu time +2 ", text)]

    return sock, wait_for(decoders, "the worker")[0]


def assert_all_given_back(server):
    wait_for(lambda: not children(supervisor_of(server)), "the workers to end")
    wait_for(lambda: server.metric("blurd_memory_reserved_bytes") == 0, "the memory to come back")


@each("when", ["", "early "])
@each(
    ("command", "status", "code", "words"),
    [
        ("abort", 422, "corrupt_image", "TIFF decoder crashed"),
        ("spin", 504, "deadline_exceeded", "deadline"),
        ("allocate", 422, "image_too_large", "needs more than"),
    ],
)
def test_a_fault_costs_only_its_request(start_unruly, rng, when, command, status, code, words):
    server = start_unruly("--deadline", 1, "--threads", 3)
    image = random_image(rng, 20, 30)
    with ThreadPoolExecutor(1) as pool:
        faulty = pool.submit(server.post_raw, "/process", tiff(when + command))
        finished = False
        while not finished:
            finished = faulty.done()
            assert report(server, "behave") == "done"
            assert_array_equal(server.pixels("/process", image), image)
    faulty.result().problem(status, code, words)
    assert_all_given_back(server)


def test_headers_have_a_time_limit_of_their_own(start_unruly):
    start_unruly().post_raw("/process", tiff("early spin")).problem(422, "corrupt_image", "TIFF")


def test_memory_stops_at_what_the_job_was_charged(start_unruly):
    assert 28 <= int(report(start_unruly(), "hog")) <= 32


@each(("how", "words"), [("abort", "crashed"), ("lie", "false alarm")])
def test_a_worker_that_runs_out_is_given_the_worst_case(start_unruly, how, words):
    """These files usually need 32 MiB, and at worst 96."""
    server = start_unruly()
    assert report(server, f"need 80 {how}") == "done"
    server.post_raw("/process", tiff(f"need 100 {how}")).problem(422, "corrupt_image", words)
    assert_all_given_back(server)


def test_the_worst_case_need_not_fit_the_budget(start_unruly):
    server = start_unruly("--memory", 64 * MIB)
    assert [report(server, f"need {mib} abort") for mib in (20, 40)] == ["done", "done"]
    server.post_raw("/process", tiff("need 80 abort")).problem(422, "corrupt_image")


def test_a_budget_too_small_for_the_worker_refuses_it(start_unruly):
    reply = start_unruly("--memory", 32 * MIB).post_raw("/process", tiff("behave"))
    reply.problem(422, "image_too_large", "memory budget")


def test_headers_wait_their_turn_for_memory(start_unruly):
    server = start_unruly("--memory", 48 * MIB, "--threads", 2, "--deadline", 600)
    sock, _ = start_spinning(server)
    with ThreadPoolExecutor(1) as pool, sock:
        waiting = pool.submit(report, server, "behave")
        wait_for(lambda: server.metric("blurd_jobs_queued") or waiting.done(), "the second job")
    assert waiting.result() == "done"


def test_a_worker_cannot_reach_outside(start_unruly, tmp_path):
    secret, new = tmp_path / "secret", tmp_path / "new"
    secret.write_text("only for the test")
    server = start_unruly(env={"TEST_SECRET": "a key"})
    others = ["socket", "fork", "signal", "log", "limit", "code"]
    for command in f"open {secret}", f"create {new}", *others:
        assert report(server, command) == "EPERM", command
    assert report(server, "variable TEST_SECRET") == "unset"
    assert not new.exists()
    assert "forged" not in server.log_text()


def test_a_worker_remembers_no_other_request(start_unruly):
    server = start_unruly()
    assert report(server, "my private picture") == "done"
    assert report(server, "recall") == ""


@each("what", ["offset", "input", "output", "kind", "code", "short"])
def test_a_broken_protocol_is_a_crash(start_unruly, what):
    server = start_unruly()
    server.post_raw("/process", tiff(f"break {what}")).problem(422, "corrupt_image", "crashed")
    assert_all_given_back(server)


def test_nothing_that_a_worker_says_is_trusted(start_unruly, rng):
    server = start_unruly()
    for what in "channels", "depth", "orientation", "profile":
        server.post_raw("/process", tiff(f"claim {what}")).problem(422, "corrupt_image", "no sense")
    for what in "width", "memory":
        server.post_raw("/process", tiff(f"claim {what}")).problem(422, "image_too_large")
    refusal = server.post_raw("/process", tiff("refuse")).problem(422, "corrupt_image", "two")
    assert refusal["detail"].isprintable()
    for quality in 1, 2, 3:
        reply = server.post_raw("/process", random_image(rng, 4, 4), format="tiff", quality=quality)
        assert reply.status == 500
    assert_all_given_back(server)


def test_a_false_reply_about_metadata_is_not_trusted(start_unruly):
    server = start_unruly()
    for what, words in ("exif", "no sense"), ("xmp", "no sense"), ("short", "crashed"):
        reply = server.post_raw("/process", tiff(f"carry {what}"), metadata="time")
        reply.problem(422, "corrupt_image", words)
    # Its list of names has no terminator, and would end the header.
    (warning,) = server.post_raw("/process", tiff("carry names"), metadata="time").warnings()
    assert warning.rpartition(": ")[2] == "?" * 128
    assert_all_given_back(server)


def test_a_worker_dies_when_its_client_leaves(start_unruly):
    server = start_unruly("--deadline", 600)
    sock, worker = start_spinning(server)
    sock.close()
    wait_for(lambda: not is_alive(worker), "the worker to die")
    assert_all_given_back(server)


def test_a_worker_rests_while_its_core_is_lent(start_unruly):
    server = start_unruly("--deadline", 600, "--threads", 1)
    sock, worker = start_spinning(server)
    # The two jobs take turns, as each outruns its estimate.
    with sock, server.connect() as other:
        other.sendall(b"POST /process HTTP/1.1\r\nHost: a\r\nContent-Length: 8\r\n\r\nII*\0spin")
        wait_for(lambda: processes()[worker][0] == "T", "the worker to be stopped")
        wait_for(lambda: processes()[worker][0] == "R", "the worker to go on")
    assert_all_given_back(server)


@each("ending", [signal.SIGKILL, signal.SIGTERM])
def test_the_helper_ends_with_blurd(start_unruly, ending):
    server = start_unruly("--deadline", 600, "--drain-timeout", 0.1)
    sock, worker = start_spinning(server)
    supervisor = supervisor_of(server)
    with sock:
        server.process.send_signal(ending)
        server.process.wait(client.PATIENCE)
    wait_for(lambda: not is_alive(supervisor) and not is_alive(worker), "the helper to end")


def test_the_helper_outlasts_the_signals_that_start_a_drain(start_unruly):
    server = start_unruly()
    supervisor = supervisor_of(server)
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        os.kill(supervisor, number)
    assert report(server, "behave") == "done"
    assert supervisor_of(server) == supervisor


@each("victim", ["worker", "supervisor"])
def test_a_kill_from_outside_does_not_blame_the_file(start_unruly, victim):
    server = start_unruly("--deadline", 600)
    sock, worker = start_spinning(server)
    with sock:
        os.kill(worker if victim == "worker" else supervisor_of(server), signal.SIGKILL)
        reply = sock.recv(4096)
    assert reply.startswith(b"HTTP/1.1 503")
    assert b"Retry-After: 1" in reply
    assert report(server, "behave") == "done"
    assert_all_given_back(server)


def test_a_killed_helper_is_replaced(start_unruly):
    server = start_unruly()
    supervisor = supervisor_of(server)
    os.kill(supervisor, signal.SIGKILL)
    wait_for(lambda: not is_alive(supervisor), "the helper to die")
    assert report(server, "behave") == "done"
    assert supervisor_of(server) != supervisor


@each(("helper", "added"), [(None, []), ("blurd-unruly_helper", ["tiff"])])
def test_a_missing_format_is_named(install, start_server, rng, helper, added):
    install(helper)
    server = start_server()
    formats = server.get("/info").json()["formats"]
    assert formats["input"] == ["png", "jpeg", "webp", "bmp", "gif", "pnm", *added]
    assert {"avif", "tiff", "tga"} & set(formats["output"]) == set(added)
    document = server.get("/openapi.json").json()
    for name in "Output", "NamedOutput":
        described = document["components"]["schemas"][name]["properties"]["format"]["enum"]
        assert described == [*formats["output"], "same", "auto"]
    assert "image/avif" not in document["paths"]["/blur"]["post"]["responses"]["200"]["content"]
    for name, data in [
        ("HEIC", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"),
        ("AVIF", b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif"),
        ("JPEG XL", b"\xff\x0a\xfa\x7f"),
        ("JPEG XL", b"\0\0\0\x0cJXL \r\n\x87\n"),
        ("PSD", b"8BPS\0\1"),
        ("TGA", b"\0\0\2" + bytes(9) + b"\1\0\1\0\x18\0rgb"),
    ]:
        reply = server.post_raw("/process", data)
        reply.problem(415, "unsupported_format", f"{name}, which this blurd was built or installed")
    reply = server.post_raw("/process", random_image(rng, 4, 4), format="avif")
    reply.problem(415, "unsupported_format", "without the AVIF encoder")


def test_missing_libraries_for_metadata_are_named(install, start_server, rng):
    install(None)
    server = start_server()
    assert server.get("/info").json()["metadata"] == []
    reply = server.post_raw("/process", random_image(rng, 4, 4), metadata="time")
    reply.problem(415, "unsupported_format", "cannot carry metadata")


def test_blurd_loads_none_of_the_helpers_libraries(server):
    mapped = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "libmicrohttpd" in mapped
    for name in "heif", "de265", "x265", "avif", "tiff", "jbig", "jxl", "stb", "exif", "expat":
        assert f"/lib{name}." not in mapped
