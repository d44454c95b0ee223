"""`metadata` with the device's encoders."""

from metadata_files import saved, tagged, with_all_tags
from test_metadata import _needs_the_libraries, check_all_groups  # noqa: F401


def test_stills_and_animations_from_the_device(gpu_server):
    check_all_groups(gpu_server, tagged("jpeg"), backend="gpu")
    animation = with_all_tags(saved("webp", frames=2))
    check_all_groups(gpu_server, animation, ["png", "webp"], frames="all", backend="gpu")
