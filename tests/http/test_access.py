"""API keys and CORS."""

import pytest
from traffic import BLUR, FLAT_PNG

APP = "https://app.example"


def test_keys_guard_jobs_and_nothing_else(start_server, tmp_path):
    (tmp_path / "keys").write_text("from-file\r\n", encoding="utf-16")
    server = start_server("--api-keys-file", tmp_path / "keys", env={"BLURD_API_KEYS": "one,two"})
    for key in ("one", "two", "from-file"):
        assert (
            server.request("POST", BLUR, FLAT_PNG, {"Authorization": f"Bearer {key}"})
            .pixels()
            .any()
        )
    for path in (BLUR, "/convolve", "/process"):
        for headers in (
            {},
            {"Authorization": "Bearer on"},
            {"Authorization": "Bearer " + "x" * 999},
        ):
            reply = server.request("POST", path, FLAT_PNG, headers)
            reply.problem(401, "unauthorized")
            assert reply.headers["WWW-Authenticate"] == "Bearer"
    assert server.get("/info").json()["needs_api_key"]
    assert server.get("/metrics").status == 200


def test_no_origin_is_allowed_by_default(server):
    reply = server.request("OPTIONS", "/blur", headers={"Origin": APP})
    assert not [name for name in reply.headers if name.startswith("Access-Control")]


@pytest.mark.parametrize(("origins", "allowed"), [(f"http://b.example, {APP}/", APP), ("*", "*")])
def test_cors(start_server, origins, allowed):
    server = start_server("--cors-origins", origins, "--api-keys", "k")
    asking = {"Origin": APP, "Access-Control-Request-Method": "POST"}
    preflight = server.request("OPTIONS", BLUR, headers=asking)
    assert preflight.status == 204
    assert "POST" in preflight.headers["Access-Control-Allow-Methods"]
    assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]

    refused = server.request("POST", BLUR, FLAT_PNG, {"Origin": APP})
    result = server.request("POST", BLUR, FLAT_PNG, {"Origin": APP, "Authorization": "Bearer k"})
    assert (refused.status, result.status) == (401, 200)
    for reply in (preflight, refused, result):
        assert reply.headers["Access-Control-Allow-Origin"] == allowed
    ours = {name for name in result.headers if name.startswith("Blurd-")}
    ours |= {"Blurd-Warning", "Server-Timing", "Retry-After", "X-Request-Id"}
    assert ours <= set(result.headers["Access-Control-Expose-Headers"].split(", "))


def test_other_origins_are_not_allowed(start_server):
    reply = start_server("--cors-origins", APP).get("/info", {"Origin": APP + ".other.example"})
    assert "Access-Control-Allow-Origin" not in reply.headers
    assert reply.headers["Vary"] == "Origin"
