"""Headless Chromium and Firefox, and the playground as its user meets it."""

import base64
import io
import json
import os
import re
import shutil
from contextlib import contextmanager
from importlib.util import find_spec
from urllib.parse import quote, unquote

import numpy as np
import pytest
from client import PATIENCE, wait_for, write_png
from PIL import Image
from tools import require, web_server

QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # These make each page load nearly twice as costly.
    "--disable-features=BackForwardCache,RenderDocument,SpareRendererForSitePerProcess,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,PaintHolding",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]

# Firefox has no one switch for its background traffic. So all but loopback goes to a proxy of
# the test's own, which refuses it.
FIREFOX_QUIET = {
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}

SCREENS = {
    "desktop": {},
    "upright": {"width": 390, "height": 844, "touch": True},
    "sideways": {"width": 844, "height": 390, "touch": True},
}


def on_screens(*names):
    """Runs a test with its `page` on each of these SCREENS."""
    return pytest.mark.parametrize("screen", [SCREENS[name] for name in names], ids=names)


on_every_screen = on_screens(*SCREENS)

# WebDriver's codes for keys.
BACKSPACE, TAB, ENTER, SHIFT, CONTROL = "\ue003\ue004\ue007\ue008\ue009"
ESCAPE, END, UP, RIGHT, DOWN, DELETE = "\ue00c\ue010\ue013\ue014\ue015\ue017"
UNDO, REDO = CONTROL + "z", CONTROL + "y"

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

WAIT_UNTIL_IDLE = """
    const look = () => (viewer.ariaBusy === "false" ? arguments[0]() : setTimeout(look, 2));
    look();
"""

HAND_OVER = """
    const [kind, name, file, target] = arguments;
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))], name));
    const details = {dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true};
    const event = new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, details);
    document.getElementById(target).dispatchEvent(event);
"""

SELECT_TEXT = """
    const box = document.getElementById(arguments[0]);
    box.focus();
    box.select();
    return box;
"""

# What WebDriver's click on an option does, in one call instead of several.
CHOOSE = """
    const menu = document.getElementById(arguments[0]);
    const option = [...menu.options].find(({value}) => value === arguments[1]);
    if (!option || option.disabled || menu.disabled || !menu.checkVisibility()) return false;
    menu.focus();
    if (option.selected) return true;
    option.selected = true;
    return menu.dispatchEvent(new Event("change", {bubbles: true}));
"""

UNFOLD = """
    const control = document.getElementById(arguments[0]);
    control.closest("details")?.setAttribute("open", "");
    return control.type;
"""

CHANGE_HASH = """
    addEventListener("hashchange", () => arguments[1](), {once: true});
    location.hash = arguments[0];
"""

IS_UNCOVERED = """
    const element = document.getElementById(arguments[0]);
    const {x, y, width, height} = element.getBoundingClientRect();
    return [[0.5, 0.1], [0.1, 0.5], [0.5, 0.5], [0.9, 0.5], [0.5, 0.9]].every(([across, down]) =>
        element.contains(document.elementFromPoint(x + across * width, y + down * height)));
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


@contextmanager
def open_firefox(downloads):
    program = require(shutil.which("firefox-esr"), "firefox-esr on PATH")
    driver = require(shutil.which("geckodriver"), "geckodriver on PATH")
    require(find_spec("selenium"), "Python's selenium")
    from selenium import webdriver
    from selenium.webdriver.firefox.service import Service

    options = webdriver.FirefoxOptions()
    options.binary_location = os.path.realpath(program)
    options.add_argument("-headless")
    with web_server(lambda *_: (403, {}, b"")) as nowhere:
        port = int(nowhere.rpartition(":")[2])
        proxy = {"network.proxy.http_port": port, "network.proxy.ssl_port": port}
        saving = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
        for name, value in (FIREFOX_QUIET | proxy | saving).items():
            options.set_preference(name, value)
        service = Service(driver, log_path=os.devnull)
        with webdriver.Firefox(service=service, options=options) as firefox:
            firefox.set_script_timeout(PATIENCE)
            yield firefox


def pixels_of(chromium, image):
    """The RGBA pixels that the browser decoded for an <img>."""
    height, width, data = chromium.execute_async_script(READ_PIXELS, image)
    return np.frombuffer(base64.b64decode(data), np.uint8).reshape(height, width, 4)


def link_to(*steps, **keys):
    """The end of an address that holds this spec."""
    return "#" + quote(json.dumps({"steps": steps, **keys}))


class Playground:
    """Controls are named by their ids. That of a key is its path, such as steps[0].sigma."""

    def __init__(self, browser, url, width=1360, height=900, touch=False):
        self.browser, self.run = browser, browser.execute_script
        self.holding = False
        self.pointer = "touch" if touch else "mouse"
        if browser.name == "firefox":
            browser.set_window_size(width, height)
        else:
            screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": touch}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
            fingers = {"enabled": touch, "maxTouchPoints": 5}
            browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", fingers)
            browser.get_log("browser")
        if "#" in url:  # Or else the browser might stay on the page that it has.
            browser.get("about:blank")
        browser.get(url)
        self.settle()

    def __getitem__(self, name):
        return self.find(f'[id="{name}"]')

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def find_all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def value(self, name):
        return self.run("return document.getElementById(arguments[0]).value", name)

    def settle(self):
        """Waits until the page has nothing more to fetch, unless replies are being held."""
        if not self.holding:
            self.browser.execute_async_script(WAIT_UNTIL_IDLE)

    @contextmanager
    def replies_held(self):
        """Within it, the page gets only the replies that release() lets through."""
        self.run(HOLD_REPLIES)
        self.holding = True
        try:
            yield
        finally:
            self.holding = False
            self.run("stopHolding()")
        self.settle()

    def wait_for_request(self):
        wait_for(lambda: self.run("return held.length"), "a request")

    def release(self, status=None):
        """Lets the oldest held reply through, or an error with this status in its place."""
        self.wait_for_request()
        self.run("held.shift()(arguments[0])", status)

    def reveal(self, name):
        """Scrolls until it is clear of what stays on the screen, such as a phone's picture."""
        for block in "nearest", "center", "end":
            self.run("arguments[0].scrollIntoView({block: arguments[1]})", self[name], block)
            if self.is_uncovered(name):
                return
        pytest.fail(f"{name} cannot be brought into view")

    def click(self, name):
        self[name].click()
        self.settle()

    def type(self, name, text):
        """Replaces the text by keystrokes. WebDriver's clear() would send no input event."""
        self.run(SELECT_TEXT, name).send_keys(str(text) or BACKSPACE)
        self.settle()

    def choose(self, name, value):
        assert self.run(CHOOSE, name, value), f"{name} does not offer {value}"
        self.settle()

    def choices(self, name):
        """Each value of a menu, and whether it can be chosen."""
        read = "return [...arguments[0].options].map((each) => [each.value, !each.disabled])"
        return dict(self.run(read, self[name]))

    def set(self, name, value):
        """Any kind of control, even under "More options". A checkbox takes True or False."""
        if self.run(UNFOLD, name) == "select-one":
            self.choose(name, str(value))
        elif not isinstance(value, bool):
            self.type(name, value)
        elif self[name].is_selected() != value:
            self.click(name)

    def follow(self, link):
        """Puts this after the page's address, as by pasting."""
        self.browser.execute_async_script(CHANGE_HASH, link)
        self.settle()

    def set_steps(self, *steps, **keys):
        self.follow(link_to(*steps, **keys))

    def reload(self, once):
        """When the address, which may lag a little, holds this text."""
        wait_for(lambda: once in unquote(self.browser.current_url), f"{once} in the address")
        self.browser.refresh()
        self.settle()

    def pick(self, path, field=None):
        """As the image, or for a field that takes a picture."""
        self[f"{field}:file" if field else "file"].send_keys(str(path))
        self.settle()

    def hand_over(self, kind, name, file, target="stage"):
        """By "drop" or "paste"."""
        self.run(HAND_OVER, kind, name, base64.b64encode(file).decode(), target)
        self.settle()

    def press(self, *keys):
        """On whatever has the focus."""
        self.browser.switch_to.active_element.send_keys(*keys)
        self.settle()

    def box(self, name):
        read = "return document.getElementById(arguments[0]).getBoundingClientRect().toJSON()"
        return self.run(read, name)

    def is_uncovered(self, name):
        """Whether it is on the screen as that is scrolled now, with nothing over it."""
        return self.run(IS_UNCOVERED, name)

    def points(self, *shares):
        """From fractions of the picture to pixels of the window."""
        box = self.box("frame")
        return [
            {"x": round(box["x"] + x * box["width"]), "y": round(box["y"] + y * box["height"])}
            for x, y in shares
        ]

    def perform(self, *sources):
        self.browser.execute("actions", {"actions": sources})
        self.settle()

    def stroke(self, *shares, pointer=None, name=None):
        """One pointer's actions: down at the first point, through the others, and up."""
        pointer = pointer or self.pointer
        first, *rest = ({"type": "pointerMove", "duration": 0} | at for at in self.points(*shares))
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        source = {"type": "pointer", "id": name or pointer, "parameters": {"pointerType": pointer}}
        return source | {"actions": [first, down, *rest, up]}

    def drag(self, *shares):
        """Through points given in fractions of the picture. With only one, it is a tap."""
        self.perform(self.stroke(*shares))

    def turn_wheel(self, share, pixels):
        scroll = {"type": "scroll", "deltaX": 0, "deltaY": pixels} | self.points(share)[0]
        before = self["zoom-level"].text
        self.perform({"type": "wheel", "id": "wheel", "actions": [scroll]})
        wait_for(lambda: self["zoom-level"].text != before, "the zoom")

    def draw_region(self, step, *shares, tool="rect"):
        self.click(f"steps[{step}].regions:draw")
        if tool != "rect":
            self.click(f"tool:{tool}")
        self.drag(*shares)
        self.click("finish-regions")

    def focus(self):
        return self.run("return document.activeElement.id")

    def picture(self, side="after"):
        """Its RGB pixels."""
        assert self.alert() is None
        return pixels_of(self.browser, self[side])[..., :3]

    def screenshot(self, name):
        """The RGB pixels that the screen has where this element is."""
        left, top, right, bottom = map(self.box(name).get, ("left", "top", "right", "bottom"))
        screen = Image.open(io.BytesIO(self.browser.get_screenshot_as_png())).convert("RGB")
        return np.asarray(screen.crop((left, top, right, bottom)))

    def offers(self):
        """Which parts of a result the user can see or save."""
        return set(self.ids("#after, #facts, #download[href]"))

    def download(self, folder, button="download"):
        """Presses Download, and returns the file. Firefox's folder is set when it is opened."""
        folder.mkdir(exist_ok=True)
        if self.browser.name != "firefox":
            behaviour = {"behavior": "allow", "downloadPath": str(folder)}
            self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
        old = set(folder.iterdir())
        self.click(button)

        def finished():
            new = set(folder.iterdir()) - old
            is_whole = len(new) == 1 and not re.search(r"crdownload|\.part|org\.chromium", str(new))
            return is_whole and new.pop().read_bytes()

        return wait_for(finished, "the download")

    def spec(self):
        """That of the curl code on show."""
        return json.loads(re.search("'spec=(.*)'", self.run("return snippet.textContent"))[1])

    def error(self):
        """The path of the field that it is beside, and its text; or None."""
        read = "return window.error && [error.parentNode.dataset.path, error.innerText]"
        found = self.run(read)
        return tuple(found) if found else None

    def alert(self):
        """The text of the bar that shows any error, or None."""
        return self.run("return document.querySelector('#alert:not([hidden]) p')?.textContent")

    def ids(self, selector):
        read = "return [...document.querySelectorAll(arguments[0])].map(({id}) => id)"
        return self.run(read, selector)

    def marked(self):
        """The controls that are marked as being at fault."""
        return self.ids("[aria-invalid]")

    def snippet(self, language):
        self.find(f'[id="language:{language}"] + span').click()
        return self["snippet"].get_property("textContent")

    def complaints(self):
        """The console's messages, except those that only say that a request failed."""
        entries = self.browser.get_log("browser")
        return [entry["message"] for entry in entries if entry["source"] != "network"]

    def shows(self, server, image, *steps, **output):
        """Whether After is what the server makes of a direct request."""
        expected = server.pixels("/process", image, steps=steps, **output)
        return np.array_equal(self.picture(), expected)


def png_file(path, image):
    path.write_bytes(write_png(image))
    return path


@contextmanager
def playground_on(chromium, url, image, folder, **screen):
    """The playground with `image` chosen. A script error or a breach of the CSP fails the test."""
    page = Playground(chromium, url, **screen)
    page.pick(png_file(folder / "photo.png", image))
    yield page
    assert page.complaints() == []
