"""/openapi.json is valid, and the server does what it says."""

import base64
import json
import re
import subprocess

import jsonschema
import pytest
from client import PATIENCE, ROOT, random_image, write_png
from tokens import SECRET, token
from tools import require
from traffic import ENDLESS, FLAT_PNG, NO_TIMEOUTS, head, wait_for_jobs

VALIDATOR = ROOT / "tests/node_modules/.bin/validate-api"
JOBS = {"/blur": "Blur", "/convolve": "Convolve", "/redact": "Redact", "/process": "Process"}
RELEASED_SCHEMAS = """
    Problem Info BlurSpec ConvolveSpec ProcessSpec Step Blur BlurGaussian BlurBox BlurDisk
    BlurMotion BlurMedian BlurBilateral Convolve Sharpen Edges Erode Dilate Open Close Tophat
    Blackhat Pixelate Fill Adjust Threshold Resize Crop Rotate Flip Overlay Output NamedOutput
    BlurRequest ConvolveRequest ProcessRequest
"""
RELEASED_OPERATIONS = (
    "blur convolve process health readiness info kernels metrics openapi playground"
)
# These belong to HTTP, or to the browser.
UNDESCRIBED = {
    "Date",
    "Content-Type",
    "Content-Length",
    "Cache-Control",
    "Content-Security-Policy",
    "X-Content-Type-Options",
}


@pytest.fixture(scope="module")
def document(server):
    return json.loads(server.get("/openapi.json").file("application/json"))


@pytest.fixture
def image(rng):
    return random_image(rng, 180, 240)


def resolve(document, node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return document["components"][section][name]


def faults(document, schema, value):
    require(hasattr(jsonschema, "Draft202012Validator"), "jsonschema 4")
    validator = jsonschema.Draft202012Validator({"components": document["components"], **schema})
    return [fault.message for fault in validator.iter_errors(value)]


def filters_in(document, schema):
    schema = resolve(document, schema)
    if "oneOf" not in schema:
        return [schema]
    return [each for part in schema["oneOf"] for each in filters_in(document, part)]


def example_steps(document):
    """Each filter's examples, and then the first of those with each example of each key."""
    for schema in filters_in(document, {"$ref": "#/components/schemas/Step"}):
        yield from schema["examples"]
        for name, key in schema["properties"].items():
            first = schema["examples"][0]
            # A drawn element replaces the other keys.
            base = {"op": first["op"]} if key.get("x-kind") == "element" else first
            yield from ({**base, name: example} for example in key.get("examples", []))


def check_reply(document, operation, reply):
    described = operation["responses"][str(reply.status)]
    headers = {name: resolve(document, header) for name, header in described["headers"].items()}
    assert set(reply.headers) - UNDESCRIBED <= set(headers)
    assert {name for name, header in headers.items() if header.get("required")} <= set(
        reply.headers
    )
    media_type = reply.headers.get_content_type()
    schema = described["content"][media_type]["schema"]
    if media_type.endswith("json"):
        assert faults(document, schema, reply.json()) == []
    if reply.status != 200:
        assert f"`{reply.json()['code']}`" in described["description"]


def test_a_public_validator_accepts_it(document, tmp_path):
    require(VALIDATOR.exists(), "npm and Node.js 20, for the validator")
    path = tmp_path / "openapi.json"
    path.write_text(json.dumps(document))
    done = subprocess.run([VALIDATOR, path], capture_output=True, timeout=PATIENCE, check=False)
    assert json.loads(done.stdout) == {"valid": True}


def test_the_manual_lists_the_same_routes_and_errors(document):
    manual = (ROOT / "docs/api.md").read_text()
    table = manual.split("## Routes")[1].split("\n## ")[0]
    routes = {(path, method.upper()) for path, item in document["paths"].items() for method in item}
    table = table.replace("SOURCE/PATH", "{source}/{path}")
    assert {(path, method) for method, path in re.findall(r"`(GET|POST) (\S+)`", table)} == routes
    codes = document["components"]["schemas"]["Problem"]["properties"]["code"]["enum"]
    assert re.findall(r"^\| \d{3} \| `(\w+)`", manual, re.MULTILINE) == codes


def test_every_page_answers_as_described(server, document):
    pages = {path: item["get"] for path, item in document["paths"].items() if "get" in item}
    del pages["/image/{source}/{path}"]  # test_image_urls.py has it.
    assert len(pages) >= 7
    for path, operation in pages.items():
        reply = server.get(path)
        assert reply.status == 200
        check_reply(document, operation, reply)
        check_reply(document, operation, server.request("POST", path, b"x"))
    info = document["components"]["schemas"]["Info"]
    assert set(server.get("/info").json()) == set(info["properties"])


def test_results_and_errors_are_as_described(start_server, document, image):
    server = start_server("--api-keys", "right", "--max-body", "1M", "--max-pixels", 100_000)
    operation = document["paths"]["/process"]["post"]
    key = {"Authorization": "Bearer right"}
    formats = document["components"]["schemas"]["Output"]["properties"]["format"]["enum"]
    results = [server.post_raw("/process", image, key, format=name) for name in formats]
    for accept in "*/*", "application/zip":
        headers = key | {"Accept": accept}
        results.append(server.post_raw("/process", image, headers, outputs=[{"name": "only"}]))
    media_types = {reply.headers.get_content_type() for reply in results}
    assert media_types == set(operation["responses"]["200"]["content"])
    errors = [
        server.post_raw("/process", image, key, steps=[{"op": "blur", "sigma": -1}]),
        server.post_raw("/process", image),
        server.get("/process"),
        server.post_raw("/process", bytes(2 << 20), key),
        server.post_raw("/process", b"no image", key),
        server.post_raw("/process", image, key, steps=[{"op": "resize", "width": 2000}]),
    ]
    assert [reply.status for reply in errors] == [400, 401, 405, 413, 415, 422]
    for reply in results + errors:
        check_reply(document, operation, reply)

    assert {} in document["security"]
    assert server.get("/openapi.json").json()["security"] == [{"apiKey": []}]


def test_the_refusals_of_a_token_are_as_described(start_server, image):
    server = start_server(*NO_TIMEOUTS, "--token-secrets", SECRET, "--jobs-per-caller", 1)
    document = server.get("/openapi.json").json()
    assert document["security"] == [{"apiKey": []}]
    forbidden = server.post_raw("/blur", image, token(spec={"sigma": 2}), sigma=3)
    busy = token(sub="busy")
    with server.connect() as sock:
        authorization = f"Authorization: {busy['Authorization']}"
        sock.sendall(head(ENDLESS, len(FLAT_PNG), authorization) + FLAT_PNG)
        wait_for_jobs(server, 1)
        limited = server.post_raw("/blur", image, busy, sigma=3)
    assert (forbidden.status, limited.status) == (403, 429)
    for reply in forbidden, limited:
        check_reply(document, document["paths"]["/blur"]["post"], reply)


@pytest.mark.parametrize(
    ("path", "spec"),
    [
        ("/blur", {"sigma": 2}),
        ("/convolve", {"kernel": "emboss"}),
        ("/process", {"steps": [{"op": "fill", "mask": "mask"}]}),
    ],
)
def test_a_mask_is_a_file_part(server, document, image, path, spec):
    operation = document["paths"][path]["post"]
    form = operation["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert form["properties"]["mask"]["format"] == "binary"
    assert faults(document, form, {"image": "", "mask": "", "spec": spec}) == []
    result = server.post_form(path, image=image, mask=image * 0, spec=spec).pixels()
    assert (result == image).all()


def test_comments_are_allowed_at_every_level(server, document, image):
    region = {"_": 1, "box": [1, 2, 30, 40]}
    spec = {"_why": "", "steps": [{"_": [], "op": "fill", "regions": [region]}]}
    assert server.post_json("/process", image, **spec).status == 200
    assert faults(document, {"$ref": "#/components/schemas/ProcessSpec"}, spec) == []


def test_defaults_are_stated_where_no_generator_sends_them(document):
    assert '"default":' not in json.dumps(document)
    keys = document["components"]["schemas"]["Output"]["properties"]
    for name, value, words in (
        ("background", "ffffff", "ffffff"),
        ("orient", True, "true"),
        ("format", "png", "png"),
    ):
        assert keys[name]["x-default"] == value
        assert keys[name]["description"].endswith(f". Default: {words}.")


def test_released_names_stay(document):
    assert set(RELEASED_SCHEMAS.split()) <= set(document["components"]["schemas"])
    operations = [each for path in document["paths"].values() for each in path.values()]
    assert set(RELEASED_OPERATIONS.split()) <= {each["operationId"] for each in operations}


def test_info_has_the_limits_of_the_schemas(server, document):
    limits, schemas = server.get("/info").json()["limits"], document["components"]["schemas"]
    regions = schemas["Fill"]["properties"]["regions"]
    corners = regions["items"]["properties"]["points"]["anyOf"][0]
    outputs = schemas["ProcessSpec"]["properties"]["outputs"]
    assert limits["max_regions"] == regions["maxItems"] == 4096
    assert limits["max_corners"] == corners["maxItems"] == 1024
    assert limits["max_outputs"] == outputs["maxItems"] == 16
    assert limits["max_pictures"] == 8


def test_every_example_works_in_all_three_ways(server, document, image):
    file = write_png(image)
    steps = list(example_steps(document))
    assert len(steps) > 30
    for step in steps:
        path, spec = f"/{step['op']}", {name: v for name, v in step.items() if name != "op"}
        if path not in JOBS:
            path, spec = "/process", {"steps": [step]}
        operation = document["paths"][path]["post"]
        bodies = operation["requestBody"]["content"]
        parts = bodies["multipart/form-data"]["schema"]["properties"]
        assert faults(document, parts["spec"], spec) == []
        body = {"image": base64.b64encode(file).decode(), **spec}
        assert faults(document, bodies["application/json"]["schema"], body) == []
        assert set(spec) <= {parameter.get("name") for parameter in operation["parameters"]}

        expected = server.post_form(path, image=file, spec=spec).file("image/png")
        assert server.post_json(path, file, **spec).body == expected, step
        assert server.post_raw(path, file, **spec).body == expected, step


@pytest.mark.parametrize(
    ("path", "spec"),
    [
        ("/blur", {}),
        ("/blur", {"sigma": 1001}),
        ("/blur", {"sigma": 2, "sgima": 2}),
        ("/blur", {"type": "disk", "radius": 2, "length": 3}),
        ("/convolve", {"kernel": "no-such-name"}),
        ("/process", {"steps": [{"op": "crop", "width": 5}]}),
        ("/process", {"steps": [{"op": "resize", "fit": "cover"}]}),
        ("/process", {"steps": [{"op": "erode", "shape": "disk"}]}),
        ("/process", {"steps": [{}]}),
        ("/blur", {"sigma": 2, "regions": [{"x": 1, "y": 2, "width": 3}]}),
        ("/process", {"format": "heic"}),
    ],
)
def test_the_schemas_refuse_what_the_server_does(server, document, image, path, spec):
    server.post_json(path, image, **spec).problem(400, "bad_spec")
    schema = {"$ref": f"#/components/schemas/{JOBS[path]}Request"}
    assert faults(document, schema, {"image": "", **spec})


def test_each_published_rule_is_one_that_the_server_enforces(server, rng):
    schemas = server.get("/openapi.json").json()["components"]["schemas"]
    image = random_image(rng, 20, 20)
    plain = {"overlay": {"source": schemas["Overlay"]["examples"][0]["source"]}}
    plain |= {"convolve": {"kernel": [[1]], "size": "full"}, "resize": {"width": 9}}
    values = {"gravity": "north", "background": "blur", "units": "fraction", "shape": "disk"}
    values |= {"radius": 1, "regions": [], "mask": plain["overlay"]["source"], "fit": "cover"}
    plain |= {"redact": {"regions": []}}
    values |= {"style": "blur", "invert": True, "color": "ff0000", "find": "faces", "angle": 9}
    plain |= {"disk": {"op": "blur", "type": "disk", "radius": 2}}
    rules = [(each["title"], rule) for each in schemas.values() for rule in each.get("x-rules", [])]
    assert {op for op, _ in rules} >= {"resize", "overlay", "convolve", "erode"}
    for op, rule in rules:
        step = {"op": op, **plain.get(op, {"kernel": [[1]]}), rule["key"]: values[rule["key"]]}
        other = rule.get("needs") or rule["excludes"]
        if "when" in rule:
            step |= {"height": 9, other: None} if "needs" in rule else {other: values[other]}
        reply = server.post_json("/process", image, steps=[step])
        problem = reply.problem(400, "bad_spec", rule["complaint"])
        assert problem["field"] == f"steps[0].{other if 'when' in rule else rule['key']}"
