"""GET /image from a folder: its keys, paths, tags and signatures."""

import http.client
import json
import os
import signal
import threading
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlencode

import numpy as np
import pytest
from animation_files import frames_of
from client import PATIENCE, Reply, random_image, run_blurd, wait_for, write_png
from PIL import Image
from sources import WEBP, decoded, public, revalidate, sign
from test_openapi import UNDESCRIBED, check_reply
from tokens import OTHER_SECRET, SECRET, bearer, token
from traffic import ENDLESS, FLAT, FLAT_PNG, wait_for_log, wait_until_empty

URL = "/image/shop/a.png"
KEY = bearer("key")


@pytest.fixture
def folder(tmp_path, image):
    """A source's folder, beside a picture that is not in it."""
    (tmp_path / "shop/sub").mkdir(parents=True)
    (tmp_path / "shop/a.png").write_bytes(write_png(image))
    (tmp_path / "outside.png").write_bytes(FLAT_PNG)
    return tmp_path / "shop"


@pytest.fixture
def shop(start_server, folder):
    return start_server(*public(shop=folder))


@pytest.fixture
def locked(start_server, folder):
    sources = f"shop={folder},other={folder}"
    secrets = f"{OTHER_SECRET},{SECRET}"
    return start_server("--sources", sources, "--api-keys", "key", "--token-secrets", secrets)


def test_short_keys_run_after_the_steps(shop, image):
    fill = {"op": "fill", "regions": [{"box": [200, 100, 290, 190]}]}
    cover = {"width": 60, "height": 60, "fit": "cover", "gravity": "east"}
    steps = [fill, {"op": "resize", **cover}, {"op": "blur", "sigma": 2}]
    expected = shop.pixels("/process", image, steps=steps)
    flat = {"sigma": 2, **cover, "steps": json.dumps([fill]), "format": "png"}
    for keys in flat, {"spec": json.dumps(flat)}:
        assert np.array_equal(shop.get(f"{URL}?{urlencode(keys)}").pixels(), expected)


def test_it_enlarges_only_if_asked_and_gives_what_is_accepted(shop):
    assert decoded(shop.get(f"{URL}?width=600")).shape == (200, 300, 3)
    assert decoded(shop.get(f"{URL}?width=600&enlarge=true")).shape == (400, 600, 3)
    plain, modern = shop.get(URL), shop.get(f"{URL}?", WEBP)
    assert plain.file("image/jpeg") != modern.file("image/webp")
    assert modern.headers["Content-Disposition"] == 'inline; filename="a.webp"'
    assert modern.headers["Server-Timing"].startswith("fetch;dur=")


def test_an_animation_stays_whole_where_its_format_allows(shop, folder):
    levels = [0, 120, 240]
    first, *rest = (Image.new("RGB", (40, 20), (level,) * 3) for level in levels)
    for name in "b.gif", "b.png", "b.webp", "scan.tif":
        first.save(folder / name, save_all=True, append_images=rest, duration=50)
    for url, headers, kind, expected in (
        ("b.gif?", WEBP, "webp", levels),
        ("b.gif?", {}, "png", levels),
        ("b.gif?max_bytes=9000", WEBP, "webp", levels),
        ("b.png?format=gif", WEBP, "gif", levels),
        ("b.webp?format=webp", {}, "webp", levels),
        ("b.gif?format=jpeg", WEBP, "jpeg", [0]),
        ("b.gif?frames=first", {}, "jpeg", [0]),
        ("b.gif?frame=1", WEBP, "webp", [120]),
        ("scan.tif?", WEBP, "webp", [0]),
    ):
        frames = frames_of(shop.get(f"/image/shop/{url}&width=20", headers).file(f"image/{kind}"))
        assert frames.shape == (len(expected), 10, 20, 3), url
        assert frames.mean((1, 2, 3)) == pytest.approx(expected, abs=3), url


@pytest.mark.parametrize(
    ("query", "field", "mentions"),
    [
        ("width=wide", "width", "wide"),
        ('steps=[{"op":"blur","sigma":1}]&sigma=-1', "sigma", "-1"),
        ('steps=[{"op":"blur","sigma":-1}]&width=9', "steps[0].sigma", "-1"),
        ("width=5&width=6", "width", "twice"),
        ("widht=5", "widht", "width, height"),
        ("fit=cover&width=5", "height", "required"),
        ('outputs=[{"name":"a"}]&width=9', "outputs", "its own steps"),
        ("preset=none", "preset", "unknown"),
        ("exp=soon", "exp", "seconds"),
        ("exp=1900000000000", "exp", "milliseconds"),
        ("%65xp=1", "exp", "unknown"),
    ],
)
def test_a_mistake_is_named_as_the_url_has_it(shop, query, field, mentions):
    problem = shop.get(f"{URL}?{quote(query, '=&%')}").problem(400, "bad_spec", mentions)
    assert problem["field"] == field


def test_any_name_can_be_spelt(shop, folder):
    for name in "a b+c.png", "100%.png", "%41.png", "é?#&.png", "sub/a..b\\c.png", "x" * 255:
        (folder / name).write_bytes(FLAT_PNG)
        for spelling in quote(name), quote(name, "+"):
            assert (shop.get(f"/image/shop/{spelling}?format=png").pixels() == FLAT).all()


def test_no_spelling_leaves_the_folder(shop, folder):
    (folder / ".hidden.png").write_bytes(FLAT_PNG)
    ways_up = ["../", "%2e%2e/", "..%2f", "%252e%252e%252f", "sub/../../", "..\\", "..;/", "./../"]
    paths = [f"{up}outside.png" for up in ways_up] + [f"{folder.parent}/outside.png"]
    for path in *paths, ".hidden.png", "a.png%00", "a.png/", "sub//a.png", "", "x/" * 600 + "x":
        shop.get(f"/image/shop/{path}").problem(400, "bad_request", "path")
    for url in "/image", "/image/", "/image/none/a.png", "/image/SHOP/a.png", "/%69mage/shop/a.png":
        shop.get(url).problem(404, "not_found")


def test_only_links_within_the_folder_are_followed(start_server, folder):
    (folder.parent / "shop2").mkdir()
    (folder.parent / "shop2/b.png").write_bytes(FLAT_PNG)
    inside = {"near": "a.png", "sub/up": "../a.png", "whole": folder / "a.png", "here": "."}
    outside = {"out": "../outside.png", "parent": "..", "twin": "../shop2/b.png", "loop": "loop"}
    for name, target in (inside | outside).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    (folder.parent / "current").symlink_to(folder)
    shop = start_server(*public(shop=folder.parent / "current"))
    for path in "near", "sub/up", "whole", "here/a.png":
        assert decoded(shop.get(f"/image/shop/{path}")).shape == (200, 300, 3)
    missing = shop.get("/image/shop/none.png")
    assert missing.problem(404, "not_found")
    assert missing.headers["Cache-Control"] == "no-store"
    for path in "out", "parent/outside.png", "twin", "loop", "pipe", "sub", "a.png/x", "x" * 300:
        assert shop.get(f"/image/shop/{path}").body == missing.body, path


def test_a_link_that_is_swapped_in_meanwhile_is_not_followed(shop, folder):
    (folder / "sub/outside.png").write_bytes(write_png(FLAT // 2))
    (folder / "link").symlink_to("..")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for name in "sub", "link":
                (folder / name).rename(folder / "moving")
                os.sched_yield()
                (folder / "moving").rename(folder / name)

    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        replies = [shop.get("/image/shop/moving/outside.png?format=png") for _ in range(200)]
    finally:
        done.set()
        swapper.join()
    assert all(each.status == 404 or (each.pixels() == FLAT // 2).all() for each in replies)


def test_files_that_cannot_be_used(start_server, folder):
    shop = start_server(*public(shop=folder), "--max-body", 1000)
    (folder / "empty.png").touch()
    (folder / "notes.txt").write_text("the password is swordfish")
    shop.get(URL).problem(413, "body_too_large", "1000")
    shop.get("/image/shop/empty.png").problem(422, "corrupt_image", "empty")
    notes = shop.get("/image/shop/notes.txt").problem(415, "unsupported_format")
    assert "swordfish" not in notes["detail"]
    folder.rename(folder.with_name("gone"))
    gone = shop.get(URL).problem(502, "source_unavailable", "folder")
    assert wait_for_log(shop, status=502)["detail"] == gone["detail"]
    assert str(folder) not in shop.log_text()
    wait_until_empty(shop)


def test_a_visitor_reads_no_file_by_a_key_and_meets_the_usual_limits(start_server, folder):
    shop = start_server(*public(shop=folder), "--max-pixels", "2M", "--deadline", 1, "--threads", 1)
    for place in folder.parent / "outside.png", "a.png", f"{shop.url}{URL}":
        for step in {"op": "overlay", "source": str(place)}, {"op": "fill", "mask": str(place)}:
            shop.get(f"{URL}?{urlencode({'steps': json.dumps([step])})}").problem(400, "bad_spec")
    assert shop.metric("blurd_fetches_total") == 6
    shop.get(f"{URL}?width=9000&enlarge=1").problem(422, "image_too_large")
    shop.get(ENDLESS.replace("/process", URL)).problem(504, "deadline_exceeded")


@pytest.mark.parametrize(("query", "vary"), [("width=50", "Accept"), ("format=png", None)])
def test_a_known_tag_gets_304_with_the_same_headers(shop, query, vary):
    url = f"{URL}?{query}"
    first = shop.get(url, WEBP)
    tag, read = first.headers["ETag"], shop.metric("blurd_fetched_bytes_total")
    assert tag.startswith('W/"')
    assert first.headers["Cache-Control"] == "public, max-age=86400"
    for known in tag, tag[2:], f'"other", {tag}', "*":
        assert shop.metric("blurd_fetched_bytes_total") == read
        again = shop.get(url, WEBP | {"If-None-Match": known})
        assert (again.status, again.body, again.headers["Vary"]) == (304, b"", vary)
        for name in "ETag", "Cache-Control", "Vary":
            assert again.headers[name] == first.headers[name]
    assert revalidate(shop, url, first).status == (200 if vary else 304)
    assert shop.metric("blurd_requests_total", route="/image", code=304) >= 4
    wait_until_empty(shop)


def test_the_tag_changes_with_whatever_changes_the_result(start_server, folder, rng):
    kernels, presets, mark = (folder.parent / name for name in ("k.json", "p.json", "mark.png"))
    file = folder / "b.pgm"

    def write_presets(opacity, other):
        steps = [{"op": "overlay", "source": "./mark.png", "opacity": opacity}]
        steps.append({"op": "convolve", "kernel": "mine"})
        presets.write_text(json.dumps({"marked": {"steps": steps}, "other": {"quality": other}}))

    def rewrite_in_disguise():
        before = file.stat()
        file.write_bytes(b"P5 16 16 255\n" + rng.bytes(256))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    file.write_bytes(b"P5 16 16 255\n" + rng.bytes(256))
    mark.write_bytes(FLAT_PNG)
    kernels.write_text('{"mine": {"kernel": [[1, 1]]}}')
    write_presets(0.5, 50)
    shop = start_server(*public(shop=folder), "--kernels", kernels, "--presets", presets)
    url = "/image/shop/b.pgm?" + urlencode({"spec": '{"preset": "marked", "format": "png"}'})

    def reload():
        done = shop.log_text().count("reloaded presets")
        shop.process.send_signal(signal.SIGHUP)
        wait_for(lambda: shop.log_text().count("reloaded presets") > done, "the reload")

    last = shop.get(url)
    write_presets(0.5, 60)
    reload()
    assert revalidate(shop, url, last).status == 304
    assert revalidate(shop, f"{url}&width=4", last).status == 200
    for change in (
        rewrite_in_disguise,
        lambda: mark.write_bytes(write_png(FLAT * 2)),
        lambda: write_presets(0.9, 60),
        lambda: kernels.write_text('{"mine": {"kernel": [[1, 1, 1, 1]]}}'),
    ):
        change()
        reload()
        now = revalidate(shop, url, last)
        assert not np.array_equal(now.pixels(), last.pixels())
        last = now
    file.unlink()
    revalidate(shop, url, last).problem(404, "not_found")


def test_a_connection_goes_on_after_head_304_and_a_body(start_server, folder):
    flags = "--sources", f"shop={folder}", "--api-keys", "key", "--jobs-per-caller", 1
    server = start_server(*flags, "--cors-origins", "https://a.example")
    url = f"{URL}?format=bmp"
    whole = server.get(url, KEY)
    assert len(whole.body) > 64 * 1024
    known = KEY | {"If-None-Match": whole.headers["ETag"]}
    with closing(http.client.HTTPConnection(server.host, server.port, PATIENCE)) as connection:

        def ask(method, headers, body=None):
            connection.request(method, url, body, headers)
            return Reply.read(connection.getresponse())

        for _ in range(20):
            head = ask("HEAD", KEY)
            for name in "Content-Length", "Content-Type", "ETag", "Cache-Control", "Blurd-Width":
                assert head.headers[name] == whole.headers[name]
            assert server.get(url, KEY).status == 200
            assert ask("GET", known).status == ask("HEAD", known).status == 304
        assert ask("GET", KEY, FLAT_PNG).body == whole.body
        assert ask("POST", KEY, FLAT_PNG).headers["Allow"] == "GET, HEAD, OPTIONS"
    assert server.get(URL, KEY).headers.get_all("Vary") == ["Origin, Accept"]
    wait_until_empty(server)


def test_a_signature_covers_the_url_as_it_is_sent(locked, folder):
    long = "sub/" + "é" * 100 + " +.png"
    (folder / long).write_bytes(FLAT_PNG)
    for url in URL, f"{URL}?sigma=2", f"/image/shop/{quote(long)}?sigma=%32":
        for secret in SECRET, OTHER_SECRET:
            reply = locked.get(sign(url, secret))
            assert (reply.status, reply.headers["Cache-Control"]) == (200, "public, max-age=86400")
    assert locked.get(f"http://elsewhere.example{sign(URL)}").status == 200
    assert "sig" not in locked.log_text()


def test_nothing_outside_the_signature_widens_it(locked):
    good = sign(f"{URL}?sigma=20")
    result, signature = locked.get(good), good.rpartition("&")[2]
    fetches = locked.metric("blurd_fetches_total")
    for url in (
        URL,
        "/image/shop/none.png",
        "/image/shop/../outside.png",
        f"{URL}?sigma=20",
        f"{URL}?sigma=20&sig=",
        f"{URL}?{signature}",
        f"{URL}?{signature}&sigma=20",
        f"{URL}?sigma=20&width=9&{signature}",
        f"{URL}%3Fsigma=20?{signature}",
        f"{good}&sigma=0",
        f"{good}&",
        f"{good}=",
        good[:-1],
        good.replace("=20", "=2"),
        good.replace("shop", "other"),
        good.replace("a.png", "%61.png"),
        sign(f"{URL}?sigma=20", "z" * 32),
    ):
        revalidate(locked, url, result).problem(403, "forbidden", "sig")
    assert locked.metric("blurd_fetches_total") == fetches
    as_json = {"Content-Type": "application/json"}
    assert locked.request("GET", good, '{"sigma": 0}', as_json).body == result.body


def test_no_cache_may_keep_a_result_past_exp(locked):
    now = int(time.time())
    for query in f"exp={now + 600}", f"exp={now + 600}&exp={now + 9000}":
        url = sign(f"{URL}?{query}")
        first = locked.get(url)
        for reply in first, revalidate(locked, url, first):
            kind, age, rule = reply.headers["Cache-Control"].split(", ")
            assert (kind, rule) == ("public", "must-revalidate")
            assert 600 - PATIENCE <= int(age.removeprefix("max-age=")) <= 600
    locked.get(sign(f"{URL}?exp={now - 1}")).problem(403, "forbidden", "expired")


def test_an_api_key_gets_a_private_result_and_a_token_none(locked):
    first = locked.get(URL, KEY)
    for reply in first, revalidate(locked, URL, first, KEY), locked.get(f"{URL}?sig=false", KEY):
        assert reply.status in {200, 304}
        assert reply.headers["Cache-Control"] == "private, max-age=86400"
    locked.get(URL, bearer("wrong")).problem(401, "unauthorized")
    for headers in token(), token(sub="someone"), token(spec={}):
        locked.get(URL, headers).problem(403, "forbidden", "token")


def test_it_answers_as_openapi_describes(locked, rng, folder):
    document = locked.get("/openapi.json").json()
    operation = document["paths"]["/image/{source}/{path}"]["get"]
    (folder / "b.png").write_bytes(write_png(random_image(rng, 9, 9))[:-30])
    first = locked.get(sign(URL))
    others = [
        locked.get(f"/image/shop/{name}", KEY) for name in ("none", "b.png?format=png", "a.png?x=1")
    ]
    for reply in first, locked.get(URL), *others:
        check_reply(document, operation, reply)
    described = set(operation["responses"]["304"]["headers"])
    assert (
        set(revalidate(locked, sign(URL), first).headers) | UNDESCRIBED == described | UNDESCRIBED
    )
    keys = {each["name"]: each for each in operation["parameters"] if each.get("in") == "query"}
    assert {"width", "height", "fit", "gravity", "sigma", "steps", "preset", "exp"} < set(keys)
    assert list(keys)[-1] == "sig"
    assert keys["enlarge"]["description"].endswith("1. Default: false.")
    assert keys["format"]["schema"]["x-default"] == "auto"


@pytest.mark.parametrize(
    ("flags", "mentions"),
    [
        (["--sources", "shop=/"], "nobody could read shop"),
        (["--sources", "/srv/hush"], "NAME=PLACE"),
        (["--sources", "http://127.0.0.1/hush?a=b"], "NAME=PLACE"),
        (["--sources", "a=/,a=/"], "twice"),
        (["--public-sources", "shop"], "shop is not in sources"),
        (["--public-sources", "shop=/hush"], "only names"),
        (public(shop="/no/hush"), "shop: its folder"),
        (public(shop="ftp://127.0.0.1/hush"), "https://"),
        (public(shop="http://"), "host"),
        (public(shop="http://me:hush@"), "host"),
        (public(shop="http://127.0.0.1/?key=hush"), "?"),
        (public(shop="s3:///hush"), "bucket"),
    ],
)
def test_a_bad_source_stops_the_start_and_is_not_quoted(flags, mentions):
    done = run_blurd("--port", 0, *flags)
    assert done.returncode == 2
    assert mentions in done.stderr
    assert "hush" not in done.stderr


def test_without_a_web_source_libcurl_is_not_even_loaded(server, shop):
    server.get(URL).problem(404, "not_found", "sources")
    assert shop.get(URL).status == 200
    for each in server, shop:
        assert "libcurl" not in Path(f"/proc/{each.process.pid}/maps").read_text()
