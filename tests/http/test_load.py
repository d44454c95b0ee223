"""bench/load.py, made small, with no figure judged that a busy host or a sanitizer would move."""

import subprocess
import sys

import pytest
from client import BACKEND, PROGRAM, ROOT, environment


@pytest.mark.parametrize("run", ["overload", "goodput", "endurance"])
def test_replies_stay_right_and_nothing_is_kept(run):
    small = ["--scale", "0.2", "--memory", "24", "--seconds", "2", "--requests", "1000"]
    command = [sys.executable, ROOT / "bench/load.py", PROGRAM[-1], "--backend", BACKEND, *small]
    command += ["--only", run, "--unjudged", "time", "resident"]
    result = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "reserved afterwards: 0 bytes" in result.stdout
