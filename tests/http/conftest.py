"""Fixtures for the tests of the real program. client.py has what they return."""

import os
import zlib
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("client")

import client  # noqa: E402
from browser import open_chromium, playground_on  # noqa: E402
from client import BACKEND, SEED, Server, random_image  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "chromium" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One blurd with default settings, which all tests share."""
    shared = Server(tmp_path_factory.mktemp("blurd") / "log")
    yield shared
    shared.stop()


@pytest.fixture
def start_server(tmp_path_factory):
    """start_server(*flags, env={...}) gives a blurd of the test's own."""
    with ExitStack() as stack:

        def start(*flags, **options):
            own = Server(tmp_path_factory.mktemp("blurd") / "log", *flags, **options)
            stack.callback(own.stop)
            return own

        yield start


@pytest.fixture
def start_faulty(start_server, monkeypatch):
    """start_faulty(name, *flags) gives one of the test builds of mk/faults.mk."""

    def start(name, *flags):
        program = Path(client.PROGRAM[-1]).with_name(f"blurd-{name}")
        if name == "real_fault" and BACKEND != "gpu":
            pytest.skip("needs a GPU (TEST_BACKEND=gpu)")
        if name == "fake_gpu" and os.environ.get("FAKE_GPU") == "0":
            pytest.skip("needs the fake GPU, which FAKE_GPU=0 leaves out")
        monkeypatch.setattr(client, "PROGRAM", [str(program)])
        monkeypatch.setattr(client, "BACKEND", "gpu")
        return start_server(*flags)

    return start


@pytest.fixture
def start_gpu(start_server, start_faulty):
    """As start_server, with a real GPU if TEST_BACKEND is gpu, and otherwise the fake one."""
    return start_server if BACKEND == "gpu" else partial(start_faulty, "fake_gpu")


@pytest.fixture
def gpu_server(request, start_gpu):
    return request.getfixturevalue("server") if BACKEND == "gpu" else start_gpu()


@pytest.fixture(scope="session")
def chromium():
    """A Selenium driver of a headless browser."""
    with open_chromium() as driver:
        yield driver


@pytest.fixture
def image(rng):
    """The picture that `page` starts with. A module may have its own."""
    return random_image(rng, 200, 300)


@pytest.fixture
def open_page(chromium, image, tmp_path):
    """open_page(url, width=..., height=...) gives the playground, with `image` chosen."""
    with ExitStack() as stack:
        yield lambda url, **screen: stack.enter_context(
            playground_on(chromium, url, image, tmp_path, **screen)
        )


@pytest.fixture
def screen():
    """A desktop's, unless the test is marked with browser.on_screens()."""
    return {}


@pytest.fixture
def page(open_page, server, screen):
    return open_page(server.url, **screen)


@pytest.fixture
def rng(request):
    """Random numbers that depend only on TEST_SEED and the test's name."""
    return np.random.default_rng((SEED, zlib.crc32(request.node.nodeid.encode())))
