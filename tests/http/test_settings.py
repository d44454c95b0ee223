"""The command line, and what settings do to the start."""

import json
import re

import pytest
from client import ROOT, free_port, run_blurd
from traffic import FLAT


def test_the_manual_has_what_help_has():
    pattern = r"^  --([a-z-]+) \S+  \(default: (.*)\)\n +(.*)$"
    in_help = re.findall(pattern, run_blurd("--help").stdout, re.MULTILINE)
    manual = (ROOT / "docs/settings.md").read_text().replace("`", "")
    table = manual.partition("## All settings")[2].partition("\n## ")[0]
    in_manual = re.findall(r"^\| ([a-z_]+) \| (.*) \| (.*) \|$", table, re.MULTILINE)
    assert len(in_help) > 20
    assert in_manual == [(flag.replace("-", "_"), *rest) for flag, *rest in in_help]


@pytest.mark.parametrize(
    ("flags", "env", "mentions"),
    [
        (["--max-pixels", "lots"], {}, "--max-pixels"),
        ([], {"BLURD_LOG_LEVEL": "loud"}, "BLURD_LOG_LEVEL"),
        (["--cors-origins", "app.example"], {}, "cors_origins"),
        (["--api-keys-file", ROOT / "absent"], {}, "api_keys_file"),
        (["--kernels", ROOT / "config/example.json"], {}, "kernels"),
        (["--config", ROOT / "config/kernels.json"], {}, "is not a setting"),
    ],
)
def test_a_bad_setting_stops_the_start(flags, env, mentions):
    result = run_blurd("--port", 0, *flags, env=env)
    assert result.returncode == 2
    assert mentions in result.stderr


def test_a_port_in_use_stops_the_start(server):
    result = run_blurd("--port", server.port)
    assert result.returncode == 1
    assert f"port {server.port}" in result.stderr


def test_backend_gpu_needs_one():
    result = run_blurd("--port", 0, "--backend", "gpu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 1
    assert "backend" in result.stderr


def test_the_example_file_works_in_kubernetes(start_server):
    injected = {"BLURD_PORT": "tcp://127.0.0.1:1", "BLURD_SERVICE_HOST": "127.0.0.1"}
    server = start_server("--config", ROOT / "config/example.json", env=injected)
    assert server.get("/info").json()["limits"]["max_body"] == 32 << 20


def test_a_kernels_file_adds_and_replaces(start_server, tmp_path):
    kernels = {name: {"kernel": [[1]], "divisor": 3} for name in ("third", "emboss")}
    (tmp_path / "k.json").write_text(json.dumps(kernels), encoding="utf-16")
    server = start_server("--kernels", tmp_path / "k.json")
    assert {"third", "identity"} <= server.get("/kernels").json().keys()
    for name in kernels:
        assert (server.pixels("/convolve", FLAT, kernel=name) == 33).all()


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        ("", "utf-8"),
        ("", "cp1252"),
        *(("\ufeff", f"utf-{form}") for form in ("8", "16-le", "16-be")),
    ],
)
def test_a_key_file_is_read_to_its_end(start_server, tmp_path, mark, encoding):
    (tmp_path / "keys").write_bytes(f"{mark}first\r\n# Zoë's\r\nlast".encode(encoding))
    server = start_server("--api-keys-file", tmp_path / "keys")
    for key in ("first", "last"):
        server.post_raw("/process", FLAT, {"Authorization": f"Bearer {key}"}).pixels()


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_health_check(server, host):
    assert run_blurd("--health-check", "--host", host, "--port", server.port).returncode == 0
    absent = run_blurd("--health-check", env={"BLURD_HOST": host, "PORT": str(free_port())})
    assert absent.returncode == 1
    assert "refused" in absent.stderr
