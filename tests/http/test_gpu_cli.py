"""How the command line chooses between the CPU and the GPU."""

import os
import re
import subprocess
from pathlib import Path

import client
import numpy as np
import pytest
from client import BACKEND, PATIENCE, environment, read_png, wait_for
from commands import FLIP, FLIPPED, IMAGE, PNG, blurd, command, lay_out


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out(tmp_path, {"in.png": PNG})
    return tmp_path


@pytest.fixture
def with_gpu(monkeypatch):
    """A real GPU if TEST_BACKEND is gpu, and otherwise the fake one."""
    if BACKEND != "gpu":
        program = Path(client.PROGRAM[-1]).with_name("blurd-fake_gpu")
        monkeypatch.setattr(client, "PROGRAM", [str(program)])
    monkeypatch.setattr(client, "BACKEND", "auto")


@pytest.mark.usefixtures("with_gpu")
@pytest.mark.parametrize(
    ("words", "backend"), [([], "cpu"), (["--backend=gpu"], "gpu"), (["backend=gpu"], "gpu")]
)
def test_the_gpu_is_left_alone_for_one_file_unless_it_is_forced(words, backend):
    done = blurd(*FLIP, "in.png", "-o", "-", "--log-level", "info", *words)
    assert np.array_equal(read_png(done.stdout), FLIPPED)
    assert f"file=in.png backend={backend}" in done.stderr
    assert ("using the GPU" in done.stderr) == (backend == "gpu")
    assert ("only for a long run" in done.stderr) == (backend == "cpu")


@pytest.mark.usefixtures("with_gpu")
def test_the_gpu_takes_over_a_long_run(here):
    """Two large files come first, so the many after them seem long. A pipe holds those back."""
    large = client.write_png(np.zeros((4000, 4000, 3), np.uint8))
    lay_out(here, {"a.png": large, "b.png": large} | {f"in/{i}.png": PNG for i in range(400)})
    os.mkfifo("gate.png")
    words = command(*FLIP, "a.png", "b.png", "gate.png", "in", "-o", "out", "--threads", 1)
    log = here / "log"
    with (
        log.open("wb") as stderr,
        subprocess.Popen([*words, "--log-level=info"], stderr=stderr, env=environment()) as process,
    ):
        try:
            wait_for(lambda: "using the GPU" in log.read_text(), "the GPU to start")
        finally:
            Path("gate.png").write_bytes(PNG)
        assert process.wait(PATIENCE) == 0
    assert "file=a.png backend=cpu" in log.read_text()
    on_gpu = re.findall(r"file=in/(\S+) backend=gpu", log.read_text())
    assert np.array_equal(read_png((here / "out" / on_gpu[-1]).read_bytes()), FLIPPED)


def test_a_gpu_that_is_lost_leaves_the_rest_to_the_cpu(here, monkeypatch):
    program = Path(client.PROGRAM[-1]).with_name("blurd-fake_gpu")
    monkeypatch.setattr(client, "PROGRAM", [str(program)])
    monkeypatch.setattr(client, "BACKEND", "gpu")
    lay_out(here, {"loses.png": IMAGE[:, :13]})  # See tests/faults/fake_faults.c.
    assert "the GPU is lost" in blurd(*FLIP, "loses.png", "in.png", "-o", "out").stderr
    assert np.array_equal(read_png((here / "out/loses.png").read_bytes()), IMAGE[:, 12::-1])
    assert np.array_equal(read_png((here / "out/in.png").read_bytes()), FLIPPED)
