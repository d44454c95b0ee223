"""The client of docs/clients.md, with types that openapi-typescript makes by its defaults."""

import base64
import json
import re
import shutil

import pytest
from client import ROOT, random_image, write_png
from tools import from_the_manual, run_code, run_tool

MODULES = ROOT / "tests/node_modules"
RUN = """
import { openAsBlob } from "node:fs";
import { callAll } from "./good_calls.js";
const image = new File([await openAsBlob("image.png")], "image.png");
console.log(JSON.stringify(await callAll(process.env.URL, image, await openAsBlob("mask.png"))));
"""


def known_good_specs(server):
    """The README's example and each filter's, as TypeScript."""
    (readme,) = re.findall(r"'spec=(\{.*?\})'", (ROOT / "README.md").read_text(), re.S)
    schemas = server.get("/openapi.json").json()["components"]["schemas"].values()
    steps = [schema["examples"][0] for schema in schemas if "examples" in schema]
    return f"""
        import {{ blurd, type Schemas }} from "./manual.js";
        const spec: Schemas["ProcessSpec"] = {readme};
        const steps: Schemas["Step"][] = {json.dumps(steps)};
        blurd["/process"].POST({{ body: {{ image: new Blob(), spec: {readme} }} }});
        blurd["/process"].POST({{ body: {{ image: "", ...spec }} }});
    """


@pytest.fixture
def folder(server, tmp_path_factory):
    """A user's project, with the generated types."""
    folder = tmp_path_factory.mktemp("typescript")
    shutil.copytree(ROOT / "tests/http/typescript", folder, dirs_exist_ok=True)
    (folder / "node_modules").symlink_to(MODULES)
    (folder / "package.json").write_text('{"type": "module"}')
    manual = from_the_manual("clients.md", "ts")
    (folder / "manual.ts").write_text("".join(manual).replace("http://localhost:8080", server.url))
    (folder / "examples.ts").write_text(known_good_specs(server))
    (folder / "openapi.json").write_bytes(server.get("/openapi.json").body)
    run_tool(MODULES / ".bin/openapi-typescript", "openapi.json", "-o", "blurd.d.ts", folder=folder)
    return folder


def test_bad_calls_do_not_compile_and_good_ones_give_what_plain_requests_do(folder, server, rng):
    run_tool(MODULES / ".bin/tsc", folder=folder)
    image, mask = random_image(rng, 90, 120), random_image(rng, 30, 40, 1)
    (folder / "image.png").write_bytes(write_png(image))
    (folder / "mask.png").write_bytes(write_png(mask))
    found = json.loads(run_code("js", RUN, folder, URL=server.url))

    def plain(*steps, **output):
        reply = server.post_json("/process", image, steps=steps, **output)
        assert reply.status == 200
        return reply.body

    regions = [
        {"x": 1, "y": 2, "width": 30, "height": 40, "shape": "ellipse"},
        {"box": [10, 20, 90, 80], "feather": 3},
        {"points": [5, 5, 60, 9, 30, 50], "grow": 2},
    ]
    redact = {"op": "redact", "regions": regions}
    assert {name: base64.b64decode(file) for name, file in found.pop("pictures").items()} == {
        "manual": plain(redact, {"op": "resize", "width": 600}, format="jpeg"),
        "json": plain({"op": "blur", "sigma": [2, 3]}),
        "form": plain({"op": "blur", "sigma": [2, 3]}),
        "query": plain({"op": "blur", "sigma": 2.5, "linear": True}),
        "listInQuery": plain({"op": "erode", "kernel": [[0, 1], [1, 1]]}),
        "mask": plain({"op": "blur", "type": "disk", "radius": 3, "mask": mask}),
        "overlay": plain({"op": "overlay", "source": mask, "width": 30}),
        "named": plain({"op": "convolve", "kernel": "emboss"}),
        "weights": plain({"op": "convolve", "kernel": {"x": [1, 2, 1], "y": [1, 1]}}),
        "part": plain({"op": "resize", "height": 20}),
    }
    assert found == {
        "hashes": [plain(format="blurhash").decode()] * 2,
        "refusal": "sigma",
        "formats": server.get("/info").json()["formats"]["output"],
        "kernel": server.get("/kernels").json()["box-3"]["kernel"],
    }
