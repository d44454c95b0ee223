"""The API as another site's page uses it, in Chromium."""

import base64
import json
import re
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from urllib.parse import urlencode

import numpy as np
import pytest
from browser import pixels_of
from client import ROOT, environment, free_port, random_image, wait_for, write_png
from PIL import Image, ImageOps
from tokens import SECRET, token
from tools import require, web_server
from traffic import wait_for_log

# Leaves the result in an <img>, and gives what a script can read of the reply.
POST = """
    const [url, file, headers, done] = arguments;
    const body = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
    fetch(url, {method: "POST", body, headers}).then(async (reply) => {
        const seen = {status: reply.status, headers: Object.fromEntries(reply.headers)};
        if (!reply.ok) return done({...seen, problem: await reply.json()});
        const image = document.body.appendChild(new Image());
        image.src = URL.createObjectURL(await reply.blob());
        done({...seen, image});
    }, (error) => done({blocked: error.name}));
"""
SHOW = """
    const image = document.body.appendChild(new Image());
    image.src = "data:image/png;base64," + arguments[0];
    return image;
"""
KEY = {"Authorization": "Bearer secret", "Content-Type": "image/png"}


def blank_page(*_):
    return 200, {"Content-Type": "text/html"}, b"<!doctype html><title>Another site</title>"


@pytest.fixture
def site(chromium):
    with web_server(blank_page) as origin:
        chromium.get(origin)
        yield origin


def in_base64(image):
    return base64.b64encode(write_png(image)).decode()


def post(chromium, url, image, headers):
    return chromium.execute_async_script(POST, url, in_base64(image), headers)


def test_a_listed_origin_reads_results_and_errors(chromium, site, start_server, rng):
    server = start_server("--cors-origins", site, "--api-keys", "secret")
    image = random_image(rng, 40, 60)
    url = f"{server.url}/blur?sigma=2"

    reply = post(chromium, url, image, KEY | {"X-Request-Id": "from-the-page"})
    expected = server.post_raw("/blur", image, KEY, sigma=2).pixels()
    assert np.array_equal(pixels_of(chromium, reply["image"])[..., :3], expected)
    headers = reply["headers"]
    assert (headers["blurd-width"], headers["blurd-height"]) == ("60", "40")
    assert headers["x-request-id"] == "from-the-page"
    assert "filter;dur=" in headers["server-timing"]

    assert post(chromium, url, image, {})["problem"]["code"] == "unauthorized"
    assert post(chromium, f"{url}000", image, KEY)["problem"]["field"] == "sigma"


@pytest.mark.usefixtures("site")
def test_an_unlisted_origin_reads_nothing(chromium, start_server, rng):
    server = start_server("--cors-origins", "https://app.example", "--api-keys", "secret")
    reply = post(chromium, f"{server.url}/blur?sigma=2", random_image(rng, 8, 8), KEY)
    assert reply == {"blocked": "TypeError"}


def test_a_page_with_a_bound_token_reads_its_result_and_its_403(chromium, site, start_server, rng):
    server = start_server("--cors-origins", site, "--token-secrets", SECRET)
    image, url = random_image(rng, 40, 60), f"{server.url}/process"
    bound = token(spec={"steps": [{"op": "flip", "direction": "vertical"}]})

    reply = post(chromium, url, image, bound)
    assert np.array_equal(pixels_of(chromium, reply["image"])[..., :3], image[::-1])

    refused = post(chromium, f"{url}?format=bmp", image, bound)
    assert refused["status"] == 403
    assert (refused["problem"]["code"], refused["problem"]["field"]) == ("forbidden", "format")
    assert "expired" in post(chromium, url, image, token(exp=1))["problem"]["detail"]


@pytest.fixture
def avatar_site(start_server, tmp_path):
    """The recipe's blurd, server and page, on free ports. Yields blurd and the page's URL."""
    require(find_spec("jwt"), "PyJWT")
    recipes = (ROOT / "docs/recipes.md").read_text()
    recipe = recipes.partition("## Let a page upload with a token")[2].partition("\n## ")[0]
    port = free_port()
    commands = recipe.replace("3000", str(port))
    secret = {re.search(r"export (\w+)=", commands)[1]: SECRET}
    server = start_server(*re.search(r"build/blurd (.*) &", commands)[1].split(), env=secret)
    program = ROOT / re.search(r"python3 (\S+)", commands)[1]
    for file in program, program.with_suffix(".html"):
        text = file.read_text().replace("3000", str(port))
        (tmp_path / file.name).write_text(text.replace("http://localhost:8080", server.url))

    def is_listening():
        assert site.poll() is None
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    command = [sys.executable, program.name]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(secret)) as site:
        try:
            wait_for(is_listening, "the recipe's server")
            yield server, f"http://localhost:{port}/"
        finally:
            site.terminate()


def test_the_token_recipe(chromium, avatar_site):
    (server, url), sample = avatar_site, ROOT / "server/playground/sample.jpg"
    chromium.get(url)
    chooser, image, output = chromium.find_elements("css selector", "input, img, output")
    chooser.send_keys(str(sample))
    wait_for(lambda: image.get_dom_attribute("src") or output.text, "the avatar")
    expected = np.asarray(ImageOps.fit(Image.open(sample), (256, 256), Image.LANCZOS), float)
    assert np.abs(pixels_of(chromium, image)[..., :3] - expected).mean() < 5  # WebP loses a little.
    assert wait_for_log(server, method="POST")["caller"] == "user-42"

    chooser.send_keys(str(ROOT / "README.md"))
    refusal = server.post_raw("/process", (ROOT / "README.md").read_bytes(), token())
    assert wait_for(lambda: output.text, "the refusal") == refusal.json()["detail"]


@pytest.mark.parametrize("compression", ["fast", "small"])
def test_the_browser_decodes_our_pngs(chromium, site, start_server, rng, compression):
    server = start_server("--cors-origins", site)
    images = {
        "noise": rng.integers(0, 256, (301, 403, 3), np.uint8),
        "flat": np.full((500, 700, 3), (200, 30, 90), np.uint8),
        "one pixel": np.array([[[1, 2, 3]]], np.uint8),
        "grey": random_image(rng, 33, 1, 1),
        "grey and alpha": random_image(rng, 70, 51, 2),
        "alpha": random_image(rng, 120, 131, 4),
        "16 bits": random_image(rng, 60, 45, 4, np.uint16),
    }
    for name, image in images.items():
        reply = post(chromium, f"{server.url}/process?compression={compression}", image, {})
        ours = pixels_of(chromium, reply["image"])
        # A canvas rounds colour under alpha, so the expected pixels go through a canvas too.
        zlibs = pixels_of(chromium, chromium.execute_script(SHOW, in_base64(image)))
        assert np.array_equal(ours, zlibs), name
        if image.shape[2] in {1, 3}:
            assert (ours[..., :3] == image).all(), name


READ_FORM = """
    const [url, file, done] = arguments;
    const body = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
    fetch(url, {method: "POST", body}).then(async (reply) => {
        const parts = [];
        for (const [name, part] of await reply.formData())
            parts.push([name, part.name, part.type, [...new Uint8Array(await part.arrayBuffer())]]);
        done(parts);
    }).catch((error) => done(error.message));
"""


def test_the_browser_reads_several_results(chromium, site, start_server, rng):
    server, image = start_server("--cors-origins", site), random_image(rng, 20, 30)
    outputs = [{"name": "photo", "format": "jpeg"}, {"name": "hash", "format": "blurhash"}]
    url = f"{server.url}/process?{urlencode({'outputs': json.dumps(outputs)})}"
    jpeg, text = (server.post_raw("/process", image, format=o["format"]).body for o in outputs)
    assert chromium.execute_async_script(READ_FORM, url, in_base64(image)) == [
        ["photo", "photo.jpg", "image/jpeg", list(jpeg)],
        ["hash", "hash.txt", "text/plain", list(text)],
    ]


FILTER = """
    const [image, filter, done] = arguments;
    image.decode().then(() => {
        const {naturalWidth: width, naturalHeight: height} = image;
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.filter = filter;
        context.drawImage(image, 0, 0);
        done([...context.getImageData(0, 0, width, height).data]);
    });
"""


@pytest.mark.usefixtures("site")
@pytest.mark.parametrize(
    "factors", [(1.4, 1, 1), (1, 0.4, 1), (1, 1, 0), (1, 1, 3), (1.7, 0.6, 1.5), (0.8, 1.6, 0.5)]
)
def test_adjust_gives_what_css_filters_do(chromium, server, rng, factors):
    image = rng.integers(0, 256, (30, 40, 3), np.uint8)
    shown = chromium.execute_script(SHOW, in_base64(image))
    css = "brightness({}) contrast({}) saturate({})".format(*factors)
    theirs = np.reshape(chromium.execute_async_script(FILTER, shown, css), (30, 40, 4))
    step = {"op": "adjust", **dict(zip(("brightness", "contrast", "saturation"), factors))}
    # Chromium may round to 8 bits between two filters.
    assert abs(server.pixels("/process", image, steps=[step]) - theirs[..., :3]).max() <= 2
