"""The shipped alert rules, dashboard and autoscaler's query, in a real Prometheus."""

import http.client
import json
import math
import re
import shutil
import string
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import yaml
from client import PATIENCE, ROOT, free_port, random_image, wait_for
from tools import from_the_manual, is_listening, require, run_tool

ALERTS = ROOT / "docker/monitoring/alerts.yaml"
ALERT_TESTS = ROOT / "docker/monitoring/alerts_test.yaml"
DASHBOARD = ROOT / "docker/monitoring/dashboard.json"
ADAPTER = ROOT / "docker/kubernetes-gpu-scaling/prometheus-adapter.yaml"


@contextmanager
def prometheus(folder, replica):
    """Yields ask(path, **query). It has the manual's settings, but scrapes often, and labels the
    replica as Kubernetes would."""
    program, port = require(shutil.which("prometheus"), "prometheus"), free_port()
    settings = yaml.safe_load(from_the_manual("monitoring.md", "yaml")[0])
    settings["global"] = {"scrape_interval": "200ms", "evaluation_interval": "200ms"}
    labels = {"namespace": "shop", "pod": "blurd-1"}
    target = {"targets": [f"127.0.0.1:{replica.port}"], "labels": labels}
    settings["scrape_configs"][0]["static_configs"] = [target]
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    shutil.copy(ALERTS, folder)

    def ask(path, **query):
        with closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE)) as connection:
            connection.request("GET", f"/api/v1/{path}?{urlencode(query)}")
            reply = connection.getresponse()
            assert reply.status in {200, 503}, (query, reply.read())
            return json.load(reply)["data"] if reply.status == 200 else None  # 503 as it starts.

    flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--log.level=warn"]
    command = [program, *flags, f"--web.listen-address=127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            wait_for(lambda: is_listening(port) and ask("query", query="1"), "Prometheus to start")
            yield ask
        finally:
            process.kill()


def dashboard_queries(**variables):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    targets = [target for panel in panels for target in panel["targets"]]
    return {string.Template(t["expr"]).substitute(variables): t["legendFormat"] for t in targets}


def adapter_queries():
    """The query that finds the series, and the one that the adapter would make for our pod."""
    (rule,) = yaml.safe_load(ADAPTER.read_text())["rules"]["custom"]
    parts = {
        "Series": rule["seriesQuery"].partition("{")[0],
        "LabelMatchers": 'namespace="shop",pod=~"blurd-1|blurd-2"',
        "GroupBy": "pod",
    }
    return rule["seriesQuery"], re.sub(r"<<\.(\w+)>>", lambda m: parts[m[1]], rule["metricsQuery"])


def test_each_alert_fires_when_it_should():
    run_tool("promtool", "test", "rules", ALERT_TESTS)
    names = set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
    assert set(re.findall(r"Blurd[A-Z]\w+", ALERT_TESTS.read_text())) == names
    assert set(re.findall(r"Blurd[A-Z]\w+", (ROOT / "docs/monitoring.md").read_text())) == names


def test_prometheus_answers_every_shipped_query_from_real_metrics(start_faulty, tmp_path, rng):
    (tmp_path / "keys").write_text("shop right\n")
    flags = "--api-keys-file", tmp_path / "keys", "--sources", f"shop={tmp_path}"
    replica = start_faulty("fake_gpu", *flags)
    image, key = random_image(rng, 9, 20), {"Authorization": "Bearer right"}
    panels = dashboard_queries(job="blurd", instance=".*", __rate_interval="1m")
    series, busy = adapter_queries()

    with prometheus(tmp_path, replica) as ask:

        def samples(query):
            found = ask("query", query=query)["result"]
            return [(each["metric"], float(each["value"][1])) for each in found]

        def work_shows():
            assert replica.post_raw("/convolve", image, key, kernel="[[1]]", offset=1).status == 200
            replica.post_raw("/blur", image, key, sigma=-1).problem(400, "bad_spec")
            replica.get("/image/shop/none.png", key).problem(404, "not_found")
            return samples('count_over_time(blurd_caller_requests_total{code="400"}[1m]) > 3')

        wait_for(work_shows, "a few scrapes")
        for query, legend in panels.items():
            found = samples(query)
            assert found, query
            for labels, value in found:
                assert math.isfinite(value), query
                assert set(re.findall(r"{{(\w+)}}", legend)) <= set(labels), query

        assert samples(series)
        ((labels, share),) = samples(busy)
        assert labels == {"pod": "blurd-1"}
        assert 0 < share <= 1

        # The alerts' own tests make up their series, so check those against the real ones.
        selectors = re.findall(r"blurd_\w+(?:\{.*?\})?", ALERTS.read_text())
        for selector in selectors:
            assert samples(re.sub(r'code="\d+"', 'code="400"', selector)), selector
        (group,) = ask("rules")["groups"]
        assert {rule["health"] for rule in group["rules"]} == {"ok"}
        assert not samples('ALERTS{alertstate="firing"}')
