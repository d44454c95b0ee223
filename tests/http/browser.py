"""Headless Chromium, and the playground as its user meets it."""

import base64
import json
import os
import re
import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np
from client import PATIENCE, wait_for, write_png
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

SELECT_ALL, BACKSPACE = "\ue009a\ue000", "\ue003"  # WebDriver's codes.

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

# Each POST is sent, but its reply is kept from the page until held[i]() is called, whether or not
# the page has aborted it since. held[i](status) gives that error in its place.
HOLD_REPLIES = """
    const realFetch = window.fetch;
    window.held = [];
    window.fetch = async (url, options) => {
        const reply = await realFetch(url, {...options, signal: null});
        const status = await new Promise((release) => held.push(release));
        return status ? new Response("A proxy's error page", {status}) : reply;
    };
    window.stopHolding = () => {
        window.fetch = realFetch;
        held.push = (release) => release();
        for (const release of held) release();
    };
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
        self.holding = False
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
        """Waits until the page has nothing more to fetch, unless replies are being held."""
        if not self.holding:
            wait_for(lambda: self["viewer"].get_dom_attribute("aria-busy") == "false", "a result")

    @contextmanager
    def replies_held(self):
        """Within it, the page gets only the replies that release() lets through."""
        self.chromium.execute_script(HOLD_REPLIES)
        self.holding = True
        try:
            yield
        finally:
            self.holding = False
            self.chromium.execute_script("stopHolding()")
        self.settle()

    def wait_for_request(self):
        wait_for(lambda: self.chromium.execute_script("return held.length"), "a request")

    def release(self, status=None):
        """Lets the oldest held reply through, or an error with this status in its place."""
        self.wait_for_request()
        self.chromium.execute_script("held.shift()(arguments[0])", status)

    def click(self, name):
        self[name].click()
        self.settle()

    def type(self, name, text):
        """Replaces the text by keystrokes. WebDriver's clear() would send no input event."""
        self[name].send_keys(SELECT_ALL, str(text) or BACKSPACE)
        self.settle()

    def choose(self, name, value):
        options = self[name].find_elements("css selector", "option")
        next(each for each in options if each.get_property("value") == value).click()
        self.settle()

    def set_steps(self, *steps):
        """On a page that has its one first step. Each is a filter's name and its keys."""
        for index, (name, keys) in enumerate(steps):
            if index:
                self.click("add-step")
            self.choose(f"steps[{index}]:filter", name)
            for key, value in keys.items():
                self.set(f"steps[{index}].{key}", value)

    def set(self, name, value):
        """Any kind of control, even under "More options". A checkbox takes True or False."""
        unfold = "arguments[0].closest('details')?.setAttribute('open', '')"
        self.chromium.execute_script(unfold, self[name])
        if self[name].tag_name == "select":
            self.choose(name, str(value))
        elif not isinstance(value, bool):
            self.type(name, value)
        elif self[name].is_selected() != value:
            self.click(name)

    def draw_region(self, step, start, end):
        self.click(f"steps[{step}].regions:draw")
        self.drag(start, end)
        self.click("finish-regions")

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

    def offers(self):
        """Which parts of a result the user can see or save."""
        offered = {name for name in ("after", "facts") if self[name].is_displayed()}
        return offered | ({"download"} if self["download"].get_dom_attribute("href") else set())

    def download(self, folder):
        """Presses Download, and returns the file. `folder` must not exist yet."""
        folder.mkdir()
        behaviour = {"behavior": "allow", "downloadPath": str(folder)}
        self.chromium.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        self.click("download")
        saved = folder / self["download"].get_property("download")
        wait_for(lambda: list(folder.iterdir()) == [saved] and saved.stat().st_size, "the download")
        return saved.read_bytes()

    def spec(self):
        """That of the curl code on show."""
        return json.loads(re.search("'spec=(.*)'", self["snippet"].get_property("textContent"))[1])

    def error(self):
        """The path of the field that it is beside, and its text; or None."""
        for error in self.find_all("#error"):
            return error.find_element("xpath", "..").get_dom_attribute("data-path"), error.text
        return None

    def snippet(self, language):
        self.find(f'#languages [value="{language}"] + span').click()
        return self["snippet"].get_property("textContent")

    def complaints(self):
        """The console's messages, except those that only say that a request was refused."""
        messages = [entry["message"] for entry in self.chromium.get_log("browser")]
        return [m for m in messages if not any(f"status of {s}" in m for s in (400, 401, 415))]


@contextmanager
def playground_on(chromium, url, image, folder, **screen):
    """The playground with `image` chosen. A script error or a breach of the CSP fails the test."""
    page = Playground(chromium, url, **screen)
    (folder / "photo.png").write_bytes(write_png(image))
    page.pick(folder / "photo.png")
    yield page
    assert page.complaints() == []
