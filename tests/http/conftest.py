"""Fixtures for the tests of the real program. client.py has what they return."""

import zlib
from contextlib import ExitStack

import numpy as np
import pytest

pytest.register_assert_rewrite("client")

from browser import open_chromium  # noqa: E402
from client import SEED, Server  # noqa: E402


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


@pytest.fixture(scope="module")
def chromium():
    """A Selenium driver of a headless browser."""
    with open_chromium() as driver:
        yield driver


@pytest.fixture
def rng(request):
    """Random numbers that depend only on TEST_SEED and the test's name."""
    return np.random.default_rng((SEED, zlib.crc32(request.node.nodeid.encode())))
