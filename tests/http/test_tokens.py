"""JSON Web Tokens: signatures, claims, and specs that a token holds."""

import json
import re
import string
import time

import numpy as np
import pytest
from client import ROOT, Server, data_url, encode_form, random_image, run_blurd
from tokens import OTHER_SECRET, SECRET, bearer, signed, soon, token
from tools import require, run_code
from traffic import BLUR, FLAT, FLAT_PNG, padded, wait_for_log, wait_until_empty

each = pytest.mark.parametrize
MAX_BODY, MAX_PIXELS = 100_000, 10_000
INVERT = {"kernel": [[-1]], "divisor": 1, "offset": 255}
SPECS = {
    "/blur": {"sigma": 3},
    "/convolve": INVERT,
    "/process": {"steps": [{"op": "pixelate", "block": 4}]},
}
OTHERS_CLAIMS = [
    *("jti", "azp", "amr", "acr", "sid", "uid", "oid", "ext", "scp", "scope", "auth_time"),
    *("sub_id", "subscription", "expires_in", "special", "max_age", "max_files", "", "_", "é" * 40),
]
NEAR_MISSES = {
    "spec": ["Spec", "SPEC", "specs", "sepc", " spec", "_spec"],
    "max_body": ["maxBody", "max-body", "MAX_BODY", "max body", "max_bdy", "maxBodySize"],
    "max_pixels": ["maxPixels", "max_pixel", "max_pixles"],
    "exp": ["Exp"],
    "nbf": ["NBF"],
    "sub": ["Sub"],
    "aud": ["Aud", "aud "],
}
BLACK, WHITE = np.zeros((8, 8, 3), np.uint8), np.full((8, 8, 3), 255, np.uint8)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    server = Server(
        tmp_path_factory.mktemp("blurd") / "log",
        *("--api-keys", "a.dotted.key", "--max-body", MAX_BODY, "--max-pixels", MAX_PIXELS),
        env={"BLURD_TOKEN_SECRETS": f"{SECRET},{OTHER_SECRET}"},
    )
    yield server
    wait_until_empty(server)
    server.stop()


def blur(server, headers, body=FLAT_PNG):
    return server.request("POST", BLUR, body, headers)


def test_a_key_or_any_secrets_token_is_let_in(guarded):
    for headers in (
        bearer("a.dotted.key"),
        token(),
        token(OTHER_SECRET),
        token(exp=time.time() + 60.5, nbf=time.time() + 29, iat=1, iss="x"),
        token(aud="blurd"),
        token(aud=["billing", 1, "blurd"]),
        token(**dict.fromkeys(OTHERS_CLAIMS, 1)),
        token(note="x" * 40_000),
        signed(f'{{"exp": 1, "exp": {soon()}}}', '{"typ": "JWT",\r\n "alg": "HS256", "kid": "1"}'),
    ):
        assert np.array_equal(blur(guarded, headers).pixels(), FLAT)


def test_the_manuals_jose_example_makes_a_token(guarded, rng):
    require((ROOT / "tests/node_modules/jose").exists(), "npm and Node.js 20, for jose")
    (code,) = re.findall(r"^```js\n(.*?)^```", (ROOT / "docs/callers.md").read_text(), re.S | re.M)
    made = run_code("js", f"{code}console.log(token);", ROOT / "tests", BLURD_SECRET=SECRET)
    image = random_image(rng, 30, 40)
    reply = guarded.post_raw("/blur", image, bearer(made.decode().strip()))
    plain = guarded.post_raw("/blur", image, token(), sigma=8, format="webp")
    assert reply.file("image/webp") == plain.file("image/webp")
    assert wait_for_log(guarded, request_id=reply.headers["X-Request-Id"])["caller"] == "user-42"


def test_a_bad_token_gets_401_saying_why(guarded):
    now, claims = int(time.time()), json.dumps({"exp": soon()})
    good = token()["Authorization"].removeprefix("Bearer ")
    header, payload, signature = good.split(".")
    other_payload = token(sub="other")["Authorization"].split(".")[1]
    cases = [
        ({}, "needs a token"),
        (bearer("wrong"), "nor is it a token"),
        (bearer(SECRET), "nor is it a token"),
        (bearer(f"{good}.{signature}"), "nor is it a token"),
        (bearer(".."), "malformed"),
        (bearer(f'"{good}"'), "malformed"),
        (bearer(f"{good}="), "malformed"),
        (signed("[]"), "claims must be a JSON object"),
        (signed(claims + "}"), "claims must be a JSON object"),
        (signed(claims, "HS256"), "header must be a JSON object"),
        (token(None, "none"), "HS256"),
        (token(algorithm="HS384"), "HS256"),
        (token(algorithm="HS512"), "HS256"),
        *((signed(claims, json.dumps({"alg": a})), "HS256") for a in ("none", "RS256", "hs256", 1)),
        (signed(claims, "{}"), "HS256"),
        (signed(claims, '{"alg": "HS256", "crit": ["b64"], "b64": false}'), "crit"),
        (token("z" * 32), "signature"),
        (token("z" * 32, exp=1), "signature"),
        (bearer(f"{header}.{payload}."), "signature"),
        (bearer(good[:-1]), "signature"),
        (bearer(good + "A"), "signature"),
        (bearer(f"{header}.{other_payload}.{signature}"), "signature"),
        (signed("{}"), "no exp"),
        (token(exp=now), "expired"),
        (token(exp=-1), "expired"),
        (token(nbf=now + 90), "not valid yet"),
        *(
            (token(aud=bad), "aud")
            for bad in ("billing", "Blurd", "", [], ["x"], {"a": "blurd"}, None)
        ),
        *((token(exp=bad), "exp must be") for bad in (soon() * 1000, str(soon()), None, True)),
        (signed('{"exp": 1e999}'), "exp must be"),
        (token(nbf="0"), "nbf must be"),
        *((token(sub=bad), "sub must be") for bad in (None, ["a"])),
        *((token(max_body=bad), "max_body must be") for bad in (0, -1, "1M", None)),
        (token(max_pixels=0.5), "max_pixels must be"),
        *((token(spec=bad), "spec must be") for bad in (None, [], '{"sigma": 1}')),
    ]
    for headers, mentions in cases:
        reply = blur(guarded, headers)
        reply.problem(401, "unauthorized", mentions)
        assert reply.headers["WWW-Authenticate"] == "Bearer"


@each("claim", NEAR_MISSES)
def test_a_misspelt_claim_is_named(guarded, claim):
    for name in NEAR_MISSES[claim]:
        problem = blur(guarded, token(**{name: 1})).problem(401, "unauthorized", f'"{name}"')
        assert problem["detail"].endswith(f'"{claim}"')


def test_the_audience_is_a_setting(start_server):
    server = start_server("--token-secrets", SECRET, "--token-audience", "https://img.example")
    claims = [{"aud": "https://img.example"}, {}, {"aud": "blurd"}]
    assert [blur(server, token(**some)).status for some in claims] == [200, 200, 401]


def test_a_signature_has_one_spelling(guarded):
    good = token()["Authorization"]
    endings = string.ascii_letters + string.digits + "-_"
    accepted = [c for c in endings if blur(guarded, {"Authorization": good[:-1] + c}).status == 200]
    assert accepted == [good[-1]]


def test_secrets_alone_guard_every_job(start_server):
    server = start_server("--token-secrets", SECRET)
    for path, spec in SPECS.items():
        server.post_raw(path, FLAT, **spec).problem(401, "unauthorized")
        server.post_raw(path, FLAT, token(), **spec).pixels()
    assert server.get("/info").json()["needs_api_key"]


def test_a_server_without_secrets_takes_no_token(start_server):
    server = start_server("--api-keys", SECRET)
    blur(server, token()).problem(401, "unauthorized", "not set to take tokens")


def test_a_short_secret_stops_the_start(tmp_path):
    (tmp_path / "secrets").write_text(f"{SECRET}\nsite {SECRET[:31]}\n")
    for flags, mentions in (
        (["--token-secrets", SECRET[:31]], "token_secrets: each secret must have 32 bytes"),
        (["--token-secrets-file", tmp_path / "secrets"], "line 2: each secret must have 32 bytes"),
    ):
        result = run_blurd("--port", 0, *flags)
        assert result.returncode == 2
        assert mentions in result.stderr
        assert SECRET[:31] not in result.stderr


@each(("claimed", "limit"), [(5000, 5000), (MAX_BODY * 2, MAX_BODY), (1e300, MAX_BODY)])
@each("chunked", [False, True])
def test_max_body_can_only_lower_the_limit(guarded, claimed, limit, chunked):
    def send(size):
        body = iter([padded(size)]) if chunked else padded(size)
        return blur(guarded, token(max_body=claimed), body)

    assert np.array_equal(send(limit).pixels(), FLAT)
    send(limit + 1).problem(413, "body_too_large", f"{limit} bytes")


@each(("claimed", "side"), [(400, 20), (MAX_PIXELS * 2, 100)])
def test_max_pixels_can_only_lower_the_limit(guarded, claimed, side):
    headers = token(max_pixels=claimed)
    for width, status in (side, 200), (side + 1, 422):
        picture = np.full((side, width, 3), 200, np.uint8)
        replies = [
            guarded.post_form("/process", headers, image=picture),
            guarded.post_form("/blur", headers, image=FLAT, sigma=1, mask=picture),
            guarded.post_raw("/process", FLAT, headers, steps=[{"op": "resize", "width": width}]),
        ]
        assert [reply.status for reply in replies] == [status] * 3
    for reply in replies:
        reply.problem(422, "image_too_large", str(side * side))


@each("path", SPECS)
def test_a_tokens_spec_is_the_requests(guarded, rng, path):
    image, bound = random_image(rng, 20, 30), token(spec=SPECS[path])
    expected = guarded.post_raw(path, image, token(), **SPECS[path]).pixels()
    assert not np.array_equal(expected, image)
    for reply in (
        guarded.post_raw(path, image, bound),
        guarded.post_raw(path, image, bound, _cache=1, format="", spec={}),
        guarded.post_form(path, bound, image=image),
        guarded.post_form(path, bound, file=image, quality="", kernel=b"", spec="null"),
        guarded.post_json(path, image, bound),
        guarded.post_json(path, image, bound, sigma=None, format="", _note="x"),
    ):
        assert np.array_equal(reply.pixels(), expected)


@each("path", SPECS)
def test_any_key_beside_a_tokens_spec_is_forbidden(guarded, path):
    bound = token(spec=SPECS[path])
    added = {"format": "bmp", "Regions": [], "mask": data_url(BLACK), "unknown": 1, **SPECS[path]}
    for name, value in added.items():
        key = {name: value}
        for reply in (
            guarded.post_raw(path, FLAT, bound, **key),
            guarded.post_raw(path, FLAT, bound, spec=key),
            guarded.post_form(path, bound, image=FLAT, **key),
            guarded.post_form(path, bound, image=FLAT, **{name: json.dumps(value).encode()}),
            guarded.post_form(path, bound, image=FLAT, spec=key),
            guarded.post_form(path, bound, image=FLAT, spec=json.dumps(key).encode()),
            guarded.post_form(f"{path}?{name}=1", bound, image=FLAT),
            guarded.post_json(path, FLAT, bound, **key),
            guarded.post_json(f"{path}?{name}=1", FLAT, bound),
        ):
            assert reply.problem(403, "forbidden")["field"] == name


@each("path", SPECS)
@each("name", ["mask", " MASK", "kernel", "source", "logo", "_hidden"])
def test_a_file_that_the_spec_does_not_name_is_forbidden(guarded, path, name):
    bound = token(spec=SPECS[path] | {"_note": {"mask": name}})
    guarded.post_form(path, bound, image=FLAT, **{name: BLACK}).problem(403, "forbidden")


def test_an_empty_spec_binds_too(guarded):
    bound = token(spec={})
    assert np.array_equal(guarded.post_raw("/process", FLAT, bound).pixels(), FLAT)
    guarded.post_raw("/blur", FLAT, bound, sigma=1).problem(403, "forbidden", "sigma")
    guarded.post_form("/convolve", bound, image=FLAT, kernel=WHITE).problem(403, "forbidden")


def test_a_file_that_the_spec_names_is_taken(guarded):
    masked = token(spec=INVERT | {"mask": "face"})
    reply = guarded.post_form("/convolve", masked, image=FLAT, face=WHITE)
    assert np.array_equal(reply.pixels(), 255 - FLAT)
    guarded.post_form("/convolve", masked, image=FLAT).problem(400, "bad_spec", "face")
    reply = guarded.post_form("/convolve", masked, image=FLAT, face=WHITE, mask=BLACK)
    reply.problem(403, "forbidden", "mask")

    outputs = [{"name": "a", "steps": [{"op": "overlay", "source": "logo"}]}]
    reply = guarded.post_form("/process", token(spec={"outputs": outputs}), image=FLAT, logo=WHITE)
    assert np.array_equal(reply.parts()["a"].pixels(), WHITE)


def test_a_picture_in_the_token_cannot_be_replaced(guarded):
    url = data_url(WHITE)
    bound = token(spec={"steps": [{"op": "overlay", "source": url}]})
    assert np.array_equal(guarded.post_raw("/process", FLAT, bound).pixels(), WHITE)
    body, headers = encode_form([("image", FLAT), (url, BLACK)])
    guarded.request("POST", "/process", body, headers | bound).problem(403, "forbidden")


def test_a_mistake_in_a_tokens_spec_is_named(guarded):
    guarded.post_raw("/blur", FLAT, token(spec={"sigma": -1})).problem(400, "bad_spec", "sigma")
    guarded.post_raw("/blur", FLAT, token(spec=SPECS["/process"])).problem(400, "bad_spec", "steps")
