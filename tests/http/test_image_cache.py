"""Images by URL behind a real Varnish with the shipped configuration, and the manual's recipes."""

import http.client
import io
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from client import PATIENCE, ROOT, Reply, free_port, wait_for
from PIL import Image
from scipy import ndimage
from sources import WEBP, answer_head, decoded, public, revalidate, running_origin, sign
from test_deployment import compose
from tokens import SECRET, bearer
from tools import from_the_manual, is_listening, require, run_code, web_server
from traffic import FLAT_PNG

VARNISH = shutil.which("varnishd") or shutil.which("/usr/sbin/varnishd")
SAMPLE = ROOT / "server/playground/sample.jpg"
URL = "/image/shop/chairs/red.jpg?width=100"
PRIVATE = "Zoë's café #1.jpg"


class Cache:
    def __init__(self, port, blurd):
        self.port, self.blurd, self.url = port, blurd, f"http://127.0.0.1:{port}"

    def get(self, path, headers=None, method="GET"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)) as connection:
            connection.request(method, path, headers=headers or {})
            return Reply.read(connection.getresponse())

    def passed_on(self, **labels):
        return self.blurd.metric("blurd_requests_total", route="/image", **labels)


@pytest.fixture
def flags(tmp_path):
    """For the manual's two sources."""
    (tmp_path / "chairs").mkdir()
    for name in "chairs/red.jpg", PRIVATE:
        shutil.copy(SAMPLE, tmp_path / name)
    sources = f"shop={tmp_path},private={tmp_path}"
    return "--sources", sources, "--public-sources", "shop", "--token-secrets", SECRET


@pytest.fixture
def start_cache(start_server, tmp_path_factory):
    """start_cache(*flags) gives a blurd behind Varnish. Only the address of blurd is changed."""
    processes = []

    def start(*flags):
        program, folder = require(VARNISH, "Varnish"), tmp_path_factory.mktemp("varnish")
        cache = Cache(free_port(), start_server(*flags, env={"no_proxy": "*"}))
        settings = (ROOT / "docker/varnish.vcl").read_text().replace('"haproxy"', '"127.0.0.1"')
        (folder / "test.vcl").write_text(settings.replace('"8080"', f'"{cache.blurd.port}"'))
        options = ["-jnone", "-F", "-Tnone", "-smalloc,32m", "-pthread_pool_min=20"]
        places = ["-n", folder, "-f", folder / "test.vcl", "-a", f"127.0.0.1:{cache.port}"]
        process = subprocess.Popen([program, *options, *places], stdout=subprocess.DEVNULL)
        processes.append(process)
        wait_for(lambda: process.poll() is not None or is_listening(cache.port), "Varnish to start")
        return cache

    yield start
    for process in processes:
        process.terminate()
        process.wait(PATIENCE)


def test_hits_304s_and_one_copy_for_each_format(start_cache, flags):
    cache = start_cache(*flags)
    webp, jpeg = cache.get(URL, WEBP), cache.get(URL)
    for accept in "image/webp", "IMAGE/WEBP;q=0.5, */*", "image/png,image/webp,image/*":
        again = cache.get(URL, {"Accept": accept, "Cookie": "session=1"})
        assert again.file("image/webp") == webp.body
        assert again.headers["Vary"] == "Accept"
    for accept in "*/*", "image/png,image/*;q=0.8", "image/webp;q=0, */*":
        assert cache.get(URL, {"Accept": accept}).file("image/jpeg") == jpeg.body
    assert revalidate(cache, URL, webp, WEBP).status == 304
    assert revalidate(cache, URL, webp).body == jpeg.body
    assert cache.get(URL, method="HEAD").headers["ETag"] == jpeg.headers["ETag"]
    assert cache.passed_on() == 2


def test_it_keeps_nothing_private_and_shows_nothing_else(start_cache, flags, tmp_path):
    cache, url = start_cache(*flags, "--api-keys", "key"), URL.replace("shop", "private")
    for _ in range(2):
        assert cache.get(url, bearer("key")).status == cache.get(sign(url)).status == 200
        cache.get(url).problem(403, "forbidden")
    assert cache.passed_on(code=200) == 3
    cache.get("/image/shop/new.png").problem(404, "not_found")
    (tmp_path / "new.png").write_bytes(FLAT_PNG)
    assert cache.get("/image/shop/new.png").status == 200
    for path in "/metrics", "/", "/image/../metrics", "/image/%2e%2e/metrics":
        assert cache.get(path).status == 404
    assert cache.get("/process", method="POST").status == 404


def test_a_stale_copy_is_renewed_by_a_304_but_not_past_exp(start_cache, flags):
    cache = start_cache(*flags, "--cache-seconds", 1)
    first = cache.get(URL)
    wait_for(lambda: cache.get(URL).body == first.body and cache.passed_on(code=304), "a renewal")
    renewed = cache.get(URL)
    assert (renewed.body, renewed.headers["Content-Length"]) == (first.body, str(len(first.body)))
    assert cache.passed_on(code=200) == 1

    expiry = time.time() + 2.5
    url = sign(f"{URL.replace('shop', 'private')}&exp={expiry}")
    while time.time() < expiry:
        assert cache.get(url).status == 200 or time.time() >= expiry
        time.sleep(0.05)
    cache.get(url).problem(403, "forbidden", "expired")


def test_many_misses_at_once_make_one_fetch(start_cache):
    def slowly():
        time.sleep(0.5)
        yield answer_head(Content_Length=len(FLAT_PNG)) + FLAT_PNG

    with running_origin() as origin, ThreadPoolExecutor(16) as pool:
        origin.files["/a.png"] = slowly
        cache = start_cache(*public(web=origin.url))
        replies = pool.map(lambda _: cache.get("/image/web/a.png", WEBP), range(16))
        assert len({reply.file("image/webp") for reply in replies}) == 1
        assert origin.asked == ["GET /a.png"]


def test_compose_puts_the_cache_before_haproxy_and_hands_on_the_sources():
    given = {"BLURD_SOURCES": "a=s3://b", "BLURD_PUBLIC_SOURCES": "a", "AWS_REGION": "eu-west-3"}
    services = compose("compose.yaml", "compose.cache.yaml", **given)["services"]
    assert given.items() <= services["blurd-a"]["environment"].items()
    (volume,) = services["cache"]["volumes"]
    assert volume["source"] == str(ROOT / "docker/varnish.vcl")
    assert services["haproxy"]["environment"]["FRONT_ADDRESS"] == ":8080"


def shrunk_sample(width, sigma=0):
    small = Image.open(SAMPLE).resize((width, round(width * 2 / 3)), Image.LANCZOS)
    return ndimage.gaussian_filter(np.asarray(small, float), (sigma, sigma, 0), mode="nearest")


def test_chromium_loads_the_srcset_recipe_through_the_cache(start_cache, flags, chromium):
    cache = start_cache(*flags)
    page = f'<base href="{cache.url}">{from_the_manual("urls.md", "html")[1]}'.encode()
    loaded = "return performance.getEntriesByType('resource').map(entry => entry.name)"
    asked = set()
    with web_server(lambda *_: (200, {"Content-Type": "text/html"}, page)) as site:
        try:
            for width, chosen in (380, 400), (1100, 1200), (380, 400):
                chromium.execute_cdp_cmd("Network.clearBrowserCache", {})
                screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
                chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
                chromium.get(site)
                image = chromium.find_element("tag name", "img")
                assert image.get_property("currentSrc").endswith(f"?width={chosen}")
                shown = Image.open(io.BytesIO(image.screenshot_as_png)).convert("RGB")
                assert np.abs(shown.resize((90, 60), Image.LANCZOS) - shrunk_sample(90)).mean() < 5
                asked |= {url for url in chromium.execute_script(loaded) if "/image/" in url}
                chromium.get("about:blank")  # Or the next change of size would load another width.
        finally:
            chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    (url,) = (url for url in asked if "sigma" in url)
    placeholder = cache.get(url.removeprefix(cache.url), WEBP)
    assert len(placeholder.file("image/webp")) < 500
    assert np.abs(decoded(placeholder) - shrunk_sample(32, 1)).mean() < 8
    assert cache.passed_on() == len(asked) == 3


@pytest.mark.parametrize("language", ["python", "js"])
def test_the_signing_recipes(start_server, flags, tmp_path, language):
    server, code = start_server(*flags), from_the_manual("urls.md", language)[0]
    url = run_code(language, code, tmp_path, SECRET=SECRET).decode().strip()
    as_a_browser_sends_it = f"const url = new URL({json.dumps(url)}, 'http://a'); "
    as_a_browser_sends_it += "console.log(url.pathname + url.search)"
    assert run_code("js", as_a_browser_sends_it, tmp_path).decode().strip() == url
    assert np.abs(decoded(server.get(url)) - shrunk_sample(480, 16)).mean() < 2
    server.get(url.replace("&sigma=16", "")).problem(403, "forbidden")


def test_the_next_js_recipe(start_server, flags, tmp_path):
    server, code = start_server(*flags), from_the_manual("urls.md", "js")[1]
    sizes = []
    for given in {"src": "/chairs/red.jpg"}, {"src": PRIVATE, "quality": 30}:
        call = f"console.log(blurdLoader({json.dumps(given | {'width': 384})}))"
        url = run_code("js", code + call, tmp_path).decode().strip()
        reply = server.get(url.removeprefix("https://images.example.com"), WEBP)
        assert np.abs(decoded(reply) - shrunk_sample(384)).mean() < 8
        sizes.append(len(reply.file("image/webp")))
    assert sizes[0] > sizes[1]
