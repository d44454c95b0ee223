"""The playground's copied command, and its ZIP of several results, give the files on show."""

import io
import shlex
from zipfile import ZipFile

import client
import pytest
from browser import on_every_screen, png_file
from client import random_image, wait_for, write_png
from tools import run_code

OUTPUTS = [
    {"name": "large"},
    {"name": "small", "steps": [{"op": "resize", "width": 60}], "format": "webp"},
    {"name": "hash", "format": "blurhash"},
]


def run_command(page, folder, inputs):
    """Runs the command on show where the inputs are, and returns the files that it made."""
    folder.mkdir()
    for name, file in inputs.items():
        (folder / name).write_bytes(file)
    blurd = f'blurd() {{ {shlex.join(client.PROGRAM)} "$@" --backend {client.BACKEND}; }}\n'
    run_code("sh", blurd + page.snippet("blurd"), folder)
    made = (path for path in folder.rglob("*") if path.is_file())
    return {path.name: path.read_bytes() for path in made if path.name not in inputs}


def test_the_command_reads_and_writes_files_of_any_name(page, rng, image, tmp_path):
    names = ["-", "sigma=9.png", '@it\'s ~ "a" $HOME `id` \\ *;\t\né 猫!.png']
    for index, (name, mask) in enumerate(zip(names, names[1:] + names[:1], strict=True)):
        inputs = {name: write_png(image), mask: write_png(random_image(rng, 9, 9, 1))}
        page.set_steps({"op": "blur", "sigma": 2})
        page.hand_over("drop", name, inputs[name])
        page.hand_over("drop", mask, inputs[mask], "steps[0].mask")
        saved = {page["download"].get_property("download"): page.download(tmp_path / "saved")}
        assert run_command(page, tmp_path / str(index), inputs) == saved, name
        assert "\t" not in page.snippet("blurd")  # A terminal would take it for a key press.
        page.click("steps[0].mask:remove")


def test_the_command_gives_the_file_shown_for_each_form_of_spec(page, image, tmp_path):
    turn, box = {"op": "rotate", "angle": 30}, {"x": 9, "y": 9, "width": 50, "height": 40}
    for index, (steps, keys) in enumerate(
        [
            ([], {"format": "same"}),
            ([{"op": "redact", "regions": [box]}], {"format": "jpeg", "metadata": ["time"]}),
            ([turn | {"background": "ff0000"}], {"format": "gif"}),
            ([turn | {"background": "0000ff"}], {"format": "jpeg", "background": "00ff00"}),
            ([{"op": "convolve", "kernel": "emboss"}, turn], {"format": "thumbhash"}),
            ([{"op": "blur", "sigma": [2, 0]}], {"format": "auto", "max_bytes": 20000}),
        ]
    ):
        page.set_steps(*steps, **keys)
        saved = page.download(tmp_path / f"saved-{index}")
        made = run_command(page, tmp_path / str(index), {"photo.png": write_png(image)})
        assert made == {page["download"].get_property("download"): saved}, keys


def test_a_links_kernel_is_never_a_file_for_the_command(page, image, tmp_path):
    page.set_steps({"op": "convolve", "kernel": "@own.json"})
    inputs = {"photo.png": write_png(image), "own.json": b"[[1]]"}
    with pytest.raises(AssertionError, match="is unknown"):
        run_command(page, tmp_path / "run", inputs)


def files_in(archive):
    with ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


@on_every_screen
def test_the_zip_and_the_command_hold_every_result(page, rng, image, tmp_path):
    page.set_steps({"op": "blur", "sigma": 2}, outputs=OUTPUTS)
    mask = png_file(tmp_path / "my mask.png", random_image(rng, 9, 9, 1))
    inputs = {"photo.png": write_png(image), mask.name: mask.read_bytes()}
    with page.replies_held():
        page.pick(mask, "steps[0].mask")
        page.wait_for_request()
        before_the_reply = run_command(page, tmp_path / "early", inputs)
    page.reveal("download-all")
    saved = {}
    for index, name in enumerate(["large.png", "small.webp", "hash.txt"]):
        page.click(f"show:{index}")
        saved[name] = page.download(tmp_path / "saved")
    assert files_in(page.download(tmp_path / "saved", "download-all")) == saved
    assert (tmp_path / "saved/photo-blurd.zip").exists()
    assert sorted(run_command(page, tmp_path / "run", inputs).values()) == sorted(saved.values())
    assert sorted(before_the_reply.values()) == sorted(saved.values())


@on_every_screen
def test_a_zip_that_fails_or_is_outdated_is_not_saved(page, tmp_path):
    page.set_steps({"op": "blur", "sigma": 2}, outputs=OUTPUTS)
    page.reveal("download-all")
    page.download(tmp_path / "saved", "download-all")
    with page.replies_held():
        page.click("download-all")
        page.release(503)
        assert wait_for(page.alert, "the error") == "No ZIP was saved: The server answered 503."
        page.reveal("download-all")
        page.click("download-all")
        page.wait_for_request()
        page.type("steps[0].sigma", 5)
        assert not page["download-all"].is_enabled()
    assert "No ZIP was saved" in page["warning"].text
    page.reveal("download")
    page.download(tmp_path / "saved")
    assert len(list((tmp_path / "saved").iterdir())) == 2
