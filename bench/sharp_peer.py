"""sharp doing blurd's job, by way of sharp_peer.js."""

import base64
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from tasks import QUALITY


def sharp_version() -> str:
    """Empty if it is not installed."""
    command = ["node", "-p", "require('sharp').versions.sharp"]
    found = shutil.which("node") and subprocess.run(command, capture_output=True).stdout
    return found.decode().strip() if found else ""


def run_sharp(file: bytes, seconds: float, **order: Any) -> tuple[list[float], bytes]:
    """The seconds that each run took, and the result."""
    order |= {"file": base64.b64encode(file).decode(), "quality": QUALITY, "seconds": seconds}
    script = Path(__file__).with_name("sharp_peer.js")
    answer = json.loads(subprocess.check_output(["node", script], input=json.dumps(order).encode()))
    return answer["times"], base64.b64decode(answer["file"])
