"""`max_bytes` with the device's encoders."""

import pytest
from client import random_image
from test_max_bytes import check_limit_at


@pytest.mark.parametrize("format_name", ["jpeg", "webp"])
def test_the_device_encodes_again(gpu_server, rng, format_name):
    check_limit_at(gpu_server, random_image(rng, 144, 176), 60, format=format_name)
