"""Headless Chromium, and the playground as its user meets it."""

import base64
import os
import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
from client import PATIENCE, wait_for
from tools import require

QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

READ_PIXELS = """
    const [image, done] = arguments;
    image.decode().then(() => {
        const {naturalWidth: width, naturalHeight: height} = image;
        const context = new OffscreenCanvas(width, height).getContext("2d");
        context.drawImage(image, 0, 0);
        const reader = new FileReader();
        reader.onload = () => done([height, width, reader.result.split(",")[1]]);
        reader.readAsDataURL(new Blob([context.getImageData(0, 0, width, height).data]));
    });
"""


@contextmanager
def open_chromium():
    program = require(shutil.which("chromium"), "chromium on PATH")
    driver = require(shutil.which("chromedriver"), "chromedriver on PATH")
    require(find_spec("selenium"), "Python's selenium")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium's sandbox refuses to run as root.
    for flag in QUIET + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(driver), options=options) as chromium:
        chromium.set_script_timeout(PATIENCE)
        yield chromium


def pixels_of(chromium, image):
    """The RGBA pixels that the browser decoded for an <img>."""
    height, width, data = chromium.execute_async_script(READ_PIXELS, image)
    return np.frombuffer(base64.b64decode(data), np.uint8).reshape(height, width, 4)


class Playground:
    """Controls are named by their ids. That of a key is its path, such as steps[0].sigma."""

    def __init__(self, chromium, url, width=1360, height=900):
        self.chromium = chromium
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        chromium.get_log("browser")
        chromium.get(url)
        self.settle()

    def __getitem__(self, name):
        return self.find(f'[id="{name}"]')

    def find(self, selector):
        return self.chromium.find_element("css selector", selector)

    def find_all(self, selector):
        return self.chromium.find_elements("css selector", selector)

    def settle(self):
        wait_for(lambda: self["viewer"].get_dom_attribute("aria-busy") == "false", "a result")

    def click(self, name):
        self[name].click()
        self.settle()

    def type(self, name, text):
        self[name].clear()
        self[name].send_keys(str(text))
        self.settle()

    def choose(self, name, value):
        options = self[name].find_elements("css selector", "option")
        next(each for each in options if each.get_property("value") == value).click()
        self.settle()

    def pick(self, path):
        self["file"].send_keys(str(path))
        self.settle()

    def press(self, *keys):
        """On whatever has the focus."""
        self.chromium.switch_to.active_element.send_keys(*keys)
        self.settle()

    def drag(self, start, end):
        """Between two points, in fractions of the picture."""
        box = self["frame"].rect
        for kind, (x, y) in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            place = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            event = {"type": kind, "button": "left", "clickCount": 1, **place}
            self.chromium.execute_cdp_cmd("Input.dispatchMouseEvent", event)
        self.settle()

    def focus(self):
        return self.chromium.switch_to.active_element.get_dom_attribute("id")

    def picture(self, side="after"):
        """Its RGB pixels."""
        assert self.error() is None
        return pixels_of(self.chromium, self[side])[..., :3]

    def error(self):
        """The path of the field that it is beside, and its text; or None."""
        for error in self.find_all("#error"):
            return error.find_element("xpath", "..").get_dom_attribute("data-path"), error.text
        return None

    def snippet(self, language):
        self.find(f'#languages [value="{language}"] + span').click()
        return self["snippet"].get_property("textContent")

    def complaints(self):
        """The console's messages, but for its note of each request that the server refused."""
        messages = [entry["message"] for entry in self.chromium.get_log("browser")]
        return [m for m in messages if not any(f"status of {s}" in m for s in (400, 401, 415))]
