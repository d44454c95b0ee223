"""GET /image from a real S3 server, MinIO, on loopback.

Files are put there by the signing code below, which owes nothing to libcurl's.
"""

import hashlib
import hmac
import http.client
import re
import shutil
import subprocess
import time
from contextlib import closing, suppress
from urllib.parse import quote

import pytest
from client import PATIENCE, free_port, run_blurd, wait_for, write_png
from sources import public, revalidate
from tools import require
from traffic import FLAT, FLAT_PNG

USER, PASSWORD, REGION = "tester", "hush/+hush=hush", "eu-west-3"
NAMES = ["a b.png", "a+b.png", "100%.png", "a%20b.png", "été/ñ 猫.png", "a=1&b?#(*)!'~,;:@$.png"]


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Store:
    def __init__(self, port):
        self.host = f"127.0.0.1:{port}"
        self.env = {
            "AWS_ENDPOINT_URL": f"http://{self.host}",
            "AWS_ENDPOINT_URL_S3": "",
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_SESSION_TOKEN": "",
            "AWS_REGION": REGION,
            "no_proxy": "*",
        }

    def send(self, method, path, body=b"", service="s3", **more):
        """The status and body of the answer to a request with AWS's signature, version 4."""
        now, path = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), quote(path)
        scope = f"{now[:8]}/{REGION}/{service}/aws4_request"
        headers = {"host": self.host, "x-amz-content-sha256": sha256(body), "x-amz-date": now}
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = "\n".join([method, path, "", lines, ";".join(headers), sha256(body)])
        key = f"AWS4{PASSWORD}".encode()
        last = "\n".join(["AWS4-HMAC-SHA256", now, scope, sha256(request.encode())])
        for part in *scope.split("/"), last:
            key = hmac.digest(key, part.encode(), "sha256")
        headers["Authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={USER}/{scope}, "
            f"SignedHeaders={';'.join(headers)}, Signature={key.hex()}"
        )
        with closing(http.client.HTTPConnection(self.host, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers | more)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def put(self, key, file):
        status, answer = self.send("PUT", f"/pictures/{key}", file)
        assert status == 200, answer

    def has_made_bucket(self):
        with suppress(ConnectionError):
            return self.send("PUT", "/pictures")[0] == 200
        return False


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    program, folder = require(shutil.which("minio"), "minio"), tmp_path_factory.mktemp("minio")
    store = Store(free_port())
    env = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD, "MINIO_SITE_REGION": REGION}
    # It would otherwise look for a newer release, and listen on a second port.
    env |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "HOME": str(folder)}
    command = [program, "server", "--quiet", "--address", store.host, folder / "data"]
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(store.has_made_bucket, "MinIO to start")
            store.put("a.png", FLAT_PNG)
            yield store
        finally:
            process.kill()


def test_keys_of_any_spelling_under_any_prefix(start_server, store):
    for level, name in enumerate(NAMES):
        store.put(f"my shop+é/{name}", write_png(FLAT + level))
    server = start_server(
        *public(shop="s3://pictures/my shop+é", all="s3://pictures"), env=store.env
    )
    for level, name in enumerate(NAMES):
        for path in f"shop/{name}", f"all/my shop+é/{name}":
            assert (server.get(f"/image/{quote(path)}?format=png").pixels() == FLAT + level).all()
    assert (server.get("/image/shop/a+b.png?format=png").pixels() == FLAT + 1).all()
    server.get("/image/shop/a.png").problem(404, "not_found")
    server.get("/image/shop/%2e%2e/a.png").problem(400, "bad_request")


def test_a_304_reads_nothing_until_the_object_changes(start_server, store):
    server = start_server(*public(shop="s3://pictures/"), env=store.env)
    url = "/image/shop/changing%20one.png?format=png"
    store.put("changing one.png", FLAT_PNG)
    first = server.get(url)
    assert revalidate(server, url, first).status == 304
    assert server.metric("blurd_fetched_bytes_total") == len(FLAT_PNG)
    store.put("changing one.png", write_png(FLAT + 1))
    assert (revalidate(server, url, first).pixels() == FLAT + 1).all()


def test_temporary_credentials(start_server, store):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    _, answer = store.send("POST", "/", b"Action=AssumeRole&Version=2011-06-15", "sts", **form)
    tags = {"ACCESS_KEY_ID": "AccessKeyId", "SECRET_ACCESS_KEY": "SecretAccessKey"}
    tags["SESSION_TOKEN"] = "SessionToken"
    given = {f"AWS_{name}": re.findall(f"<{tag}>(.*?)<", answer)[0] for name, tag in tags.items()}
    for env, status in (given, 200), (given | {"AWS_SESSION_TOKEN": ""}, 502):
        server = start_server(*public(shop="s3://pictures"), env=store.env | env)
        assert server.get("/image/shop/a.png").status == status


@pytest.mark.parametrize(
    ("bucket", "env", "cause"),
    [
        ("pictures", {"AWS_SECRET_ACCESS_KEY": "hush, but wrong"}, "AWS_SECRET_ACCESS_KEY"),
        ("pictures", {"AWS_ACCESS_KEY_ID": "hush"}, "AWS_ACCESS_KEY_ID"),
        ("pictures", {"AWS_REGION": "us-west-2"}, "AWS_REGION"),
        ("pictures", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "may not read"),
        ("hush", {}, "bucket does not exist"),
    ],
)
def test_a_refusal_names_its_cause_but_no_place_or_key(start_server, store, bucket, env, cause):
    server = start_server(*public(shop=f"s3://{bucket}"), env=store.env | env)
    reply = server.get("/image/shop/a.png")
    reply.problem(502, "source_unavailable", cause)
    server.stop()
    for secret in "hush", USER, "pictures", store.host:
        assert secret not in reply.body.decode() + server.log_text()


@pytest.mark.parametrize("env", [{"AWS_SECRET_ACCESS_KEY": ""}, {"AWS_ENDPOINT_URL": "http://"}])
def test_a_variable_that_cannot_work_stops_the_start(env):
    done = run_blurd("--port", 0, *public(shop="s3://pictures"), env=Store(1).env | env)
    assert done.returncode == 2
    assert next(iter(env)) in done.stderr
