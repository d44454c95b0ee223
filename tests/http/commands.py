"""Runs blurd's command line, and lays out folders for it."""

import subprocess

import client
import numpy as np
from client import PATIENCE, as_file, environment, random_image, write_png

IMAGE = random_image(np.random.default_rng(1), 30, 40)
PNG = write_png(IMAGE)
FLIP = ("flip", "direction=horizontal")
FLIPPED = IMAGE[:, ::-1]


def command(*words, backend=None):
    return [
        *client.PROGRAM,
        str(words[0]),
        "--backend",
        backend or client.BACKEND,
        *map(str, words[1:]),
    ]


def blurd(*words, status=0, before=(), **options):
    """Checks the status. Standard output is bytes, and standard error text."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    done = subprocess.run(
        [*before, *command(*words)], env=environment(), timeout=PATIENCE, check=False, **options
    )
    done.stderr = (done.stderr or b"").decode()
    assert done.returncode == status, done.stderr
    return done


def lay_out(folder, files):
    """`files` maps paths to bytes or arrays."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_file(content))


def files_in(folder):
    """Every file's bytes by its path, hidden ones too."""
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
