"""The command line, from its start to its exit, beside those of libvips and ImageMagick."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import cv2
from results import Table
from service import cores
from suite import Setup
from tasks import QUALITY, Picture, decode

PHOTOGRAPHS = 200
SMALL_RUNS = 40
MEAN_DIFFERENCE = 5  # In levels: the programs resize and blur with different kernels.

# A process for each core, with one thread each, is how both peers get through a folder soonest.
ONE_THREAD = {"VIPS_CONCURRENCY": "1", "MAGICK_THREAD_LIMIT": "1"}
SAVE = f"[Q={QUALITY},strip]"
MOGRIFY = f"mogrify -quiet -path ../out -quality {QUALITY} -strip"


@dataclass
class Job:
    """blurd's words, and the peers' shell commands, which get the files' names as "$@"."""

    label: str
    blurd: str
    vips: str
    mogrify: str


RESIZE = Job(
    "To 1200 px",
    "resize width=1200",
    f'vipsthumbnail --size 1200x -o "$PWD/../out/%s.jpg{SAVE}" "$@"',
    f'{MOGRIFY} -define jpeg:size=1200x1 -auto-orient -resize 1200x "$@"',
)
BLUR = Job(
    "Sigma 3",
    "blur sigma=3",
    f'for name; do vips gaussblur "${{name}}[autorotate]" "../out/$name{SAVE}" 3; done',
    f'{MOGRIFY} -auto-orient -blur 0x3 "$@"',
)


def seconds_for(command: list[str], folder: Path, names: bytes = b"") -> float:
    """Runs in `folder`, with an empty ../out."""
    shutil.rmtree(folder / "../out", ignore_errors=True)
    (folder / "../out").mkdir()
    start = time.perf_counter()
    subprocess.run(command, input=names, cwd=folder, env=os.environ | ONE_THREAD, check=True)
    return time.perf_counter() - start


def results_of(folder: Path, count: int) -> list[bytes]:
    """The first few, once it is sure that there is one for each file."""
    if sorted(os.listdir(folder / "../out")) != sorted(os.listdir(folder)):
        raise SystemExit("a program left out some files")
    return [(folder / f"../out/{i}.jpg").read_bytes() for i in range(count)]


def require_alike(ours: list[bytes], theirs: list[bytes], command: str) -> None:
    for our, their in zip(map(decode, ours), map(decode, theirs)):
        rows = min(len(our), len(their))  # A height may be rounded either way.
        if cv2.absdiff(our[:rows], their[:rows]).mean() > MEAN_DIFFERENCE:
            raise SystemExit(f"blurd's result differs from that of: {command}")


def lay_out(folder: Path, pictures: list[Picture], count: int) -> None:
    folder.mkdir()
    for i, picture in enumerate(islice(cycle(pictures), count)):
        (folder / f"{i}.jpg").write_bytes(picture.file)


def row(label: str, ours: float, peers: list[float], unit: float) -> list[str]:
    cells = [cell for peer in peers for cell in (f"{peer / unit:.2f}", f"{peer / ours:.1f}x")]
    return [label, f"{ours / unit:.2f}", *cells]


def folder_rows(setup: Setup, folder: Path) -> list[list[str]]:
    jpegs = [picture for picture in setup.pictures if picture.format == "JPEG"]
    lay_out(folder, jpegs, PHOTOGRAPHS)
    names = "\n".join(os.listdir(folder)).encode()
    spread = ["xargs", "-P", str(len(cores())), "-n", str(max(1, PHOTOGRAPHS // len(cores()) // 4))]
    rows = []
    for job in RESIZE, BLUR:
        peers: dict[str, tuple[float, list[bytes]]] = {}
        for peer in job.vips, job.mogrify:
            seconds = seconds_for([*spread, "sh", "-c", peer, "sh"], folder, names)
            peers[peer] = seconds, results_of(folder, len(jpegs))
        words = [str(setup.program.resolve()), *job.blurd.split(), ".", "-o", "../out"]
        for backend in sorted({"cpu", "auto" if setup.backend == "gpu" else "cpu"}):
            ours = seconds_for([*words, "--backend", backend], folder)
            for peer in job.vips, job.mogrify:
                require_alike(results_of(folder, len(jpegs)), peers[peer][1], peer)
            label = f"{job.label}{', with a GPU' * (backend == 'auto')}, s"
            rows.append(row(label, ours, [peers[job.vips][0], peers[job.mogrify][0]], 1))
    return rows


def small_row(setup: Setup, folder: Path) -> list[str]:
    lay_out(folder, [setup.lead.resized(768, 512)], 1)
    commands = [
        [str(setup.program.resolve()), *BLUR.blurd.split(), "0.jpg", "-o", "../out/0.jpg"],
        ["vips", "gaussblur", "0.jpg", f"../out/0.jpg{SAVE}", "3"],
        [*MOGRIFY.split(), "-blur", "0x3", "0.jpg"],
    ]
    files = []
    for command in commands:
        seconds_for(command, folder)
        files.append(results_of(folder, 1))
        require_alike(files[0], files[-1], command[0])
    turns = [[seconds_for(command, folder) for command in commands] for _ in range(SMALL_RUNS)]
    ours, *peers = (median(turn[i] for turn in turns) for i in range(len(commands)))
    return row("One 768x512 file, sigma 3, ms", ours, peers, 1e-3)


def version_of(program: str) -> str:
    words = subprocess.check_output([program, "--version"], text=True).split()
    return words[0] if program == "vips" else " ".join(words[1:3])


def command_line(setup: Setup) -> list[Table]:
    if not (shutil.which("vips") and shutil.which("mogrify")):
        print("skipped: the command_line suite, which needs vips and mogrify")
        return []
    names = ", ".join(picture.name for picture in setup.pictures if picture.format == "JPEG")
    table = Table(
        "command_line",
        f"{PHOTOGRAPHS} photographs from the command line, on all cores",
        f"{setup.hardware}; copies of {names}; {version_of('vips')}; {version_of('mogrify')}.",
        ["JPEG to JPEG", "blurd", "vips", "Ratio", "mogrify", "Ratio"],
    )
    with tempfile.TemporaryDirectory() as scratch:
        table.rows = folder_rows(setup, Path(scratch, "photographs"))
        table.rows.append(small_row(setup, Path(scratch, "small")))
    return [table]
