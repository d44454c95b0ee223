"""Which nvcc and which GPUs the Makefile chooses, seen with stand-ins for nvcc and nvidia-smi."""

import os
import re
import subprocess

import pytest
from client import PATIENCE, ROOT
from tools import require

# What each release of nvcc lists, in its own order.
RELEASES = {
    "11.2": "35 37 50 52 53 60 61 62 70 72 75 80 86",
    "11.5": "35 37 50 52 53 60 61 62 70 72 75 80 86 87",
    "12.0": "50 52 53 60 61 62 70 72 75 80 86 87 89 90",
    "13.0": "75 80 86 87 88 89 90 100 110 103 120 121",
}
EVERY_GENERATION = "75 80 90 100 110 120"


class Machine:
    """Has CUDA 13.0 on PATH and no GPU, until a test changes that."""

    def __init__(self, folder):
        self.folder = folder
        self.install("13.0")
        self.plug_in()
        self.script("bin/uname", "echo x86_64")

    def script(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def install(self, release, root=".", preprocess=":"):
        """The root "." is on PATH, and those named cuda* are in CUDA_ROOTS."""
        text = f"""case "$*" in
            *--version) echo "Cuda compilation tools, release {release}, V{release}.1" ;;
            *--list-gpu-code) printf 'sm_%s\\n' {RELEASES[release]} ;;
            *-E*) {preprocess} ;;
        esac"""
        return self.script(f"{root}/bin/nvcc", text)

    def plug_in(self, *cards):
        failure = "echo 'No devices were found'; exit 6"
        self.script("bin/nvidia-smi", "\n".join(f"echo {card}" for card in cards) or failure)

    def make(self, *arguments):
        """Only prints the commands. It sees no variable of the make that runs the tests."""
        variables = {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "CUDA_ROOTS": " ".join(map(str, sorted(self.folder.glob("cuda*")))),
        }
        return subprocess.run(
            ["make", "--dry-run", f"BUILD={self.folder}/build", *arguments],
            cwd=ROOT,
            env=variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def build(self, *arguments):
        """The capabilities that get machine code, and all that make printed."""
        done = self.make(*arguments)
        assert done.returncode == 0, done.stdout[-2000:]
        command = next((line for line in done.stdout.splitlines() if "-gencode" in line), "")
        archs = re.findall(r"code=sm_(\w+)", command)
        assert re.findall(r"code=compute_(\w+)", command) == archs[-1:], "PTX of the newest"
        assert ("-DBLURD_CUDA" in done.stdout) == bool(archs)
        return " ".join(archs), done.stdout

    def refusal(self, *arguments):
        done = self.make(*arguments)
        assert done.returncode != 0
        return done.stdout


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("cards", "arguments", "expected"),
    [
        (["8.9"], ["deb"], EVERY_GENERATION),
        (["8.9"], ["install"], EVERY_GENERATION),
        ([], ["deb"], EVERY_GENERATION),
        ([], [], EVERY_GENERATION),
        (["8.9"], [], "89"),
        (["12.0"], ["run"], "120"),
        (["12.0", "8.6", "12.0", "6.1"], ["run"], "86 120"),
        (["[N/A]"], ["run"], ""),
        ([], ["run", "CUDA=1"], "75"),
        ([], ["run", "CUDA_ARCHS=80 90a"], "80 90a"),
        (["8.9"], ["deb", "CUDA_ARCHS=90"], "90"),
        (["8.9"], ["run", "CUDA=0"], ""),
        (["8.9"], ["run", "NVCC="], ""),
        (["8.9"], ["run", "NVCC=nvcc -ccbin 'g++'"], "89"),
    ],
)
def test_what_a_goal_builds_for(machine, cards, arguments, expected):
    machine.plug_in(*cards)
    assert machine.build(*arguments)[0] == expected


def test_a_package_has_what_its_nvcc_knows(machine):
    machine.install("12.0")
    assert machine.build("deb")[0] == "75 80 90"
    machine.script("bin/uname", "echo aarch64")
    assert machine.build("deb")[0] == "75 80 87 90"


@pytest.mark.parametrize(("cards", "reason"), [([], "no GPU"), (["7.0"], "older than Turing")])
def test_run_without_a_usable_gpu_says_so_once(machine, cards, reason):
    machine.plug_in(*cards)
    archs, said = machine.build("run")
    assert (archs, said.count(reason)) == ("", 1)


@pytest.mark.parametrize("release", ["11.2", "11.5"])
def test_an_old_nvcc_is_passed_over(machine, release):
    machine.plug_in("8.6")
    old, reason = machine.install(release), f"is CUDA {release}, and blurd needs"
    archs, said = machine.build("run")
    assert (archs, said.count(reason)) == ("", 1)
    assert reason in machine.refusal("run", "CUDA=1")
    assert machine.make("clean", "CUDA=1").returncode == 0

    new = machine.install("13.0", "cuda")
    archs, said = machine.build("run")
    assert archs == "86"
    assert f"{new} -std=" in said
    assert reason in machine.refusal("run", f"NVCC={old}")


def test_an_nvcc_that_refuses_the_host_compiler_is_passed_over(machine):
    machine.plug_in("8.6")
    machine.script("bin/g++", "")
    machine.install("12.0", preprocess="echo '#error unsupported GNU version' >&2; exit 1")
    archs, said = machine.build("run")
    assert archs == ""
    assert "unsupported GNU version" in said


def test_an_nvcc_that_knows_the_gpu_is_preferred(machine):
    machine.plug_in("12.0")
    machine.install("12.0")
    archs, said = machine.build("run")
    assert archs == "90"
    assert "the driver will compile the kernels" in said
    machine.install("13.0", "cuda")
    assert machine.build("run")[0] == "120"


def test_a_choice_that_cannot_work_is_named(machine):
    assert "/nowhere/nvcc does not run" in machine.refusal("NVCC=/nowhere/nvcc")
    assert "CUDA_ARCHS has 70" in machine.refusal("CUDA_ARCHS=70 90")


def test_a_library_can_be_left_out(machine):
    everything, without = (machine.make("CUDA=0", *more).stdout for more in ([], ["WITHOUT=heif"]))
    require("-lheif" in everything, "libheif and libseccomp")
    assert "blurd-helper" in without
    assert "heif" not in without
    assert "heif" not in machine.make("CUDA=0", "WITHOUT=heif", "run").stdout
    assert machine.make("WITHOUT=hevc").returncode != 0


@pytest.mark.parametrize("goal", ["run", "test", "models"])
def test_npm_is_installed_before_it_fetches_the_models(machine, goal):
    said = machine.make("CUDA=0", goal).stdout
    assert said.index("install-packages.sh npm") < said.index("fetch-models.sh")


@pytest.mark.parametrize(("version", "serves"), [("v18.20.4", False), ("v20.0.0", True)])
def test_the_tests_npm_packages_need_a_recent_node(machine, version, serves):
    machine.script("bin/npm", ":")
    machine.script("bin/node", f"echo {version}")
    said = machine.make("CUDA=0", "--what-if=tests/package-lock.json", "http-tests").stdout
    assert ("npm ci" in said) == serves
