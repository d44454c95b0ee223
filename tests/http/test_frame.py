"""The `frame` key on animations. A TIFF's pages are in test_pages.py."""

import numpy as np
import pytest
from animation_files import CLEAR, Patch, animated_webp, apng, frames_of, gif_animation, timing_of
from client import random_image, write_png
from heif_files import avif, jxl
from image_files import saved
from numpy.testing import assert_array_equal
from tools import require_format


@pytest.fixture
def patches(rng):
    return [
        Patch(random_image(rng, 20, 30)),
        Patch(random_image(rng, 6, 8), 4, 2),
        Patch(random_image(rng, 5, 9), 10, 12),
    ]


def composed(patches):
    canvas, frames = patches[0].pixels.copy(), []
    for patch in patches:
        height, width = patch.pixels.shape[:2]
        canvas[patch.y :][:height, patch.x :][:, :width] = patch.pixels
        frames.append(canvas.copy())
    return frames


def check_frames(server, file, frames, **keys):
    for number, frame in enumerate(frames):
        reply = server.post_raw("/process", file, frame=number, **keys)
        assert reply.warnings() == []
        assert_array_equal(reply.pixels()[..., :3], frame)
    reply = server.post_raw("/process", file, frame=len(frames))
    assert reply.problem(400, "bad_spec", f"the file has {len(frames)}")["field"] == "frame"


def test_a_frame_is_composed_over_those_before_it(server, patches, rng):
    check_frames(server, apng(patches), composed(patches))
    check_frames(server, animated_webp(patches, (30, 20)), composed(patches))
    palette = random_image(rng, 1, 128)[0]
    indexed = [Patch(patch.pixels[..., 0] % 127, patch.x, patch.y) for patch in patches]
    check_frames(server, gif_animation(indexed, (30, 20), palette), palette[composed(indexed)])


def test_a_frame_of_an_avif(server, patches):
    require_format(server, "avif")
    file = avif(*composed(patches))
    frames = frames_of(server.post_raw("/process", file, frames="all").body)
    # avifenc does not code a sequence quite exactly.
    assert (frames != composed(patches)).mean((1, 2, 3)).max() < 0.03
    check_frames(server, file, frames)


def test_the_frames_of_a_jpeg_xl(server, patches):
    require_format(server, "jxl")
    patches[1].delay_ms = 120
    file = jxl(apng(patches))
    check_frames(server, file, composed(patches))
    whole = server.post_raw("/process", file, format="same").file("image/webp")
    assert_array_equal(frames_of(whole), composed(patches))
    assert timing_of(whole) == ([50, 120, 50], 0)
    server.post_raw("/process", file[:-20], frames="all").problem(422, "corrupt_image")


def test_the_gpu_does_not_decode_the_first_frame_instead(gpu_server, rng):
    frames = [random_image(rng, 300, 400) for _ in range(2)]
    check_frames(gpu_server, apng(list(map(Patch, frames))), frames, backend="gpu")


def test_disposal_counts(server, patches):
    patches[1].disposal = CLEAR
    frame = server.pixels("/process", animated_webp(patches, (30, 20)), frame=2)
    assert (frame[2:8, 4:12, 3] == 0).all()
    assert np.count_nonzero(frame[..., 3] == 0) == 6 * 8


def test_it_is_a_still_even_with_format_same(server, patches):
    reply = server.post_raw("/process", apng(patches), frame=1, format="same")
    assert_array_equal(frames_of(reply.file("image/png")), composed(patches)[1:2])


def test_frames_to_tiff_become_pages(server, patches):
    require_format(server, "tiff")
    reply = server.post_raw("/process", apng(patches), frames="all", format="tiff")
    assert_array_equal(frames_of(reply.file("image/tiff")), composed(patches))


def test_refusals(server, patches):
    still = patches[0].pixels
    check_frames(server, write_png(still), [still])
    server.post_raw("/process", apng(patches), frame=1, frames="all").problem(400, "bad_spec")
    server.post_raw("/process", apng(patches), frame=-1).problem(400, "bad_spec", "frame")
    several = saved(still, "PPM") * 2
    server.post_raw("/process", several, frame=1).problem(400, "bad_spec", "only the first")


def test_the_frames_before_it_count_against_the_limit(start_server, rng):
    server = start_server("--max-pixels", 100)
    frames = [random_image(rng, 10, 10) for _ in range(17)]
    file = apng(list(map(Patch, frames)))
    assert_array_equal(server.pixels("/process", file, frame=15), frames[15])
    server.post_raw("/process", file, frame=16).problem(422, "image_too_large", "17 frames")
