"""GIF results, as Pillow, Chromium and blurd itself read them."""

import base64
import io

import numpy as np
import pytest
from animation_files import Patch, apng, frames_of, timing_of
from client import ROOT, random_image
from image_files import saved
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.ndimage import gaussian_filter
from tools import web_server

each = pytest.mark.parametrize

# Gives each frame's RGBA and delay in microseconds, and how often the animation repeats.
DECODE = """
    const [file, done] = arguments;
    (async () => {
        const data = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
        const decoder = new ImageDecoder({data, type: "image/gif"});
        await Promise.all([decoder.tracks.ready, decoder.completed]);
        const {frameCount, repetitionCount} = decoder.tracks.selectedTrack;
        const frames = [], delays = [];
        for (let frameIndex = 0; frameIndex < frameCount; frameIndex++) {
            const {image} = await decoder.decode({frameIndex});
            const size = [image.displayWidth, image.displayHeight];
            const context = new OffscreenCanvas(...size).getContext("2d");
            context.drawImage(image, 0, 0);
            frames.push([...context.getImageData(0, 0, ...size).data]);
            delays.push(image.duration);
        }
        return {frames, delays, repeats: repetitionCount};
    })().then(done, (error) => done(String(error)));
"""


def gif(server, image, **keys):
    reply = server.post_form("/process", image=image, spec={"format": "gif", **keys})
    return reply.file("image/gif")


def animated(server, frames, delays=None, plays=0, **keys):
    patches = [
        Patch(frame, delay_ms=delay, blends=False)
        for frame, delay in zip(frames, delays or [50] * len(frames), strict=True)
    ]
    return gif(server, apng(patches, plays), frames="all", **keys)


def shown(data):
    """RGBA frames, with no colour where they are clear."""
    frames = frames_of(data, "RGBA")
    return frames * (frames[..., 3:] > 0)


def distinct_colours(rng, count):
    numbers = rng.choice(1 << 24, count, replace=False)
    return np.column_stack([numbers >> shift & 255 for shift in (0, 8, 16)]).astype(np.uint8)


def using_all(rng, colours, height, width):
    return colours[rng.permutation(np.arange(height * width) % len(colours))].reshape(
        height, width, -1
    )


def opaque(image):
    return np.concatenate([image, np.full_like(image[..., :1], 255)], axis=-1)


def photograph():
    return np.asarray(Image.open(ROOT / "server/playground/sample.jpg").resize((480, 320)))


def decibels(got, wanted, sigma=0):
    error = gaussian_filter(got.astype(float) - wanted, (sigma, sigma, 0))
    return 10 * np.log10(255**2 / np.mean(error**2))


@each("count", [1, 2, 3, 4, 5, 17, 128, 129, 255, 256])
def test_up_to_256_colours_are_exact(server, rng, count):
    image = using_all(rng, distinct_colours(rng, count), 150, 201)
    file = gif(server, image)
    assert_array_equal(frames_of(file), [image])
    assert_array_equal(server.pixels("/process", file), image)
    assert len(file) <= len(saved(Image.open(io.BytesIO(file)), "GIF")) * 1.02 + 20


def test_every_length_of_data_ends_soundly(server, rng):
    """The codes widen, and the sub-blocks end, at every place in turn."""
    colours = distinct_colours(rng, 4)
    for width in [*range(1, 40), *range(780, 840, 2)]:
        image = colours[rng.integers(0, 4, (1, width))]
        assert_array_equal(server.pixels("/process", gif(server, image)), image)


@each("size", [(1, 65535), (65535, 1), (700, 800)])
def test_extreme_shapes(server, rng, size):
    flat = np.full((*size, 1), 7, np.uint8)
    assert (frames_of(gif(server, flat)) == 7).all()
    noise = rng.integers(0, 256, (*size, 3), np.uint8)
    assert decibels(frames_of(gif(server, noise))[0], noise) > 23


@each("channels", [2, 4])
def test_alpha_is_cut_at_half_and_hides_its_colour(server, rng, channels):
    image = rng.integers(0, 5, (30, 40, channels), np.uint8) * 60
    image[..., -1] = rng.choice([0, 127, 128, 255], (30, 40))
    visible = image[..., -1:] >= 128
    file = gif(server, image)
    colours = np.broadcast_to(image[..., :-1], (30, 40, 3))
    assert_array_equal(shown(file), [opaque(colours) * visible])
    image[..., :-1] ^= ~visible * np.uint8(1)
    assert gif(server, image) == file


def test_clear_counts_as_one_of_the_256_colours(server, rng):
    colours = opaque(distinct_colours(rng, 257))
    colours[0] = 0
    image = using_all(rng, colours[:256], 40, 40)
    assert_array_equal(shown(gif(server, image)), [image])
    image[5, 5] = colours[256]
    differs = (shown(gif(server, image))[0] != image).any(2)
    assert np.argwhere(differs).tolist() == [[5, 5]]


def test_a_photograph_and_its_blur_are_closer_than_pillow_makes_them(server):
    for image in photograph(), gaussian_filter(photograph(), (20, 20, 0)):
        ours = frames_of(gif(server, image))[0]
        palette = Image.fromarray(image).quantize(256)
        theirs = np.asarray(Image.fromarray(image).quantize(palette=palette).convert("RGB"))
        assert decibels(ours, image) > decibels(theirs, image)
        # From a distance, where bands would show and dithering does not.
        assert decibels(ours, image, 2) > 42


def test_flat_areas_are_not_dithered(server):
    image = photograph().copy()
    image[:60], image[60:, :50] = (37, 90, 141), (243, 241, 238)
    result = frames_of(gif(server, image))[0]
    assert_array_equal(result[:60], image[:60])
    assert_array_equal(result[:, :50], image[:, :50])


def check_untouched_pixels(server, count, cover, **keys):
    source = Image.fromarray(photograph()).quantize(count)
    image = np.asarray(source.convert("RGB"))
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[60:260, 100:400] = 255
    where = {"mask": mask} if cover == "mask" else {"regions": [{"box": [100, 60, 400, 260]}]}
    steps = [{"op": "blur", "sigma": 6, **where}]
    result = frames_of(gif(server, saved(source, "GIF"), steps=steps, **keys))[0]
    assert_array_equal(result[mask == 0], image[mask == 0])
    exact = server.pixels("/process", image, steps=steps, **keys)
    assert len(np.unique(exact.reshape(-1, 3), axis=0)) > 1000
    assert decibels(result[60:260, 100:400], exact[60:260, 100:400], 2) > 36


@each("cover", ["regions", "mask"])
@each("count", [64, 256])
def test_pixels_that_no_step_changed_keep_their_colour(server, count, cover):
    check_untouched_pixels(server, count, cover)


def test_they_do_on_the_gpu_too(gpu_server, rng):
    check_untouched_pixels(gpu_server, 256, "regions", backend="gpu")
    frames = [random_image(rng, 40, 50) for _ in range(4)]
    steps = [
        {"op": "redact", "style": "blur", "regions": [{"box": [5, 5, 30, 30], "frames": [1, 2]}]}
    ]
    on_gpu, on_cpu = (animated(gpu_server, frames, steps=steps, backend=b) for b in ("gpu", "cpu"))
    assert on_gpu == on_cpu


def test_a_fill_of_a_new_colour_costs_only_the_rarest_one(server, rng):
    image = using_all(rng, np.arange(256, dtype=np.uint8)[:, None], 64, 64)
    image[image == 99] = 98
    image[60, 60] = 99
    steps = [{"op": "fill", "color": "ff0000", "regions": [{"box": [0, 0, 10, 10]}]}]
    wanted = image.repeat(3, 2)
    wanted[:10, :10] = (255, 0, 0)
    errors = np.abs(frames_of(gif(server, image, steps=steps))[0] - wanted.astype(int)).max(2)
    assert np.argwhere(errors).tolist() == [[60, 60]]
    assert errors.max() <= 3


def random_frames(rng, with_clear):
    """Each has up to 256 colours, from a stock that shifts, and differs from the last in a part."""
    colours = opaque(distinct_colours(rng, 900))
    numbers = rng.integers(0, 256 - with_clear, (24, 33))
    frames, clear, shift = [], np.zeros((24, 33, 1), bool), 0
    for _ in range(14):
        top, left = rng.integers(0, 20, 2)
        part = np.s_[top : top + rng.integers(20), left : left + rng.integers(30)]
        change = rng.integers(5)
        if change == 0:
            shift = rng.integers(600)
        elif change == 1 and with_clear:
            clear[part] = rng.random(clear[part].shape) < rng.choice([0, 0.5, 1])
        elif change > 2:
            numbers[part] = rng.integers(0, rng.integers(1, 256), numbers[part].shape)
        frames.append(colours[numbers + shift] * ~clear)
    return np.array(frames)


@each("with_clear", [False, True])
@each("turn", range(8))
def test_every_frame_of_few_colours_is_exact(server, rng, with_clear, turn):
    frames = random_frames(rng, with_clear)
    source = frames if with_clear else frames[..., :3].copy()
    few = np.ones(len(frames), bool)
    few[rng.integers(len(frames), size=turn % 3)] = False
    # A frame of many colours must not spoil those after it.
    source[~few, ..., :3] ^= rng.integers(0, 4, source[~few, ..., :3].shape, np.uint8)
    wanted = frames[few]
    file = animated(server, list(source))
    again = server.post_raw("/process", file, frames="all", format="webp", lossless=True).body
    for result in shown(file), shown(again):
        assert_array_equal(result[few], wanted)
        assert_array_equal(result[..., 3], frames[..., 3])


def test_chromium_shows_the_same_frames(server, chromium, rng):
    sprite = np.zeros((5, 24, 33, 4), np.uint8)
    for number, frame in enumerate(sprite[:4]):
        frame[5:12, 6 * number :][:, :8] = (255, 40 * number, 0, 255)
    frames = np.concatenate([random_frames(rng, False), sprite, random_frames(rng, True)])
    file = animated(server, list(frames), [30, 200, 70] * 11, plays=3)
    with web_server(lambda *_: (200, {"Content-Type": "text/html"}, b"<!doctype html>")) as origin:
        chromium.get(origin)
        seen = chromium.execute_async_script(DECODE, base64.b64encode(file).decode())
    assert_array_equal(np.reshape(seen["frames"], frames.shape), frames)
    assert (seen["delays"], seen["repeats"]) == ([30_000, 200_000, 70_000] * 11, 2)


@each(("plays", "loops"), [(0, 0), (1, None), (2, 1), (100_000, 65535)])
def test_delays_and_plays_are_kept(server, plays, loops):
    frames = [np.zeros((2, 2, 3), np.uint8)] * 9
    file = animated(server, frames, [20, 0, 5000, 33, 33, 34, 12, 12, 40], plays)
    assert timing_of(file) == ([20, 100, 5000, 30, 40, 30, 20, 20, 40], loops)
    assert timing_of(server.post_raw("/process", file, format="same").body) == timing_of(file)


def recording(rng):
    """Lines of glyphs are typed and then scroll, and a pointer moves."""
    colours = distinct_colours(rng, 200)
    glyphs = rng.integers(1, 200, (30, 10, 6)) * (rng.random((30, 10, 6)) < 0.3)
    text = np.vstack([np.hstack(glyphs[rng.integers(0, 30, 50)]) for _ in range(40)])
    for number in range(40):
        screen = text[number // 10 * 20 :][:200].copy()
        screen[190:, number % 10 * 30 :] = 0
        screen[3 * number :][:8, 5 * number :][:, :8] = 1
        yield colours[screen]


def test_a_redacted_recording_stays_small_and_otherwise_exact(server, rng):
    frames = np.array(list(recording(rng)))
    first, *rest = map(Image.fromarray, frames)
    source = saved(first, "GIF", save_all=True, append_images=rest, duration=100)
    regions = [{"box": [20, 30, 120, 50]}]
    file = server.post_raw("/redact", source, regions=regions, format="same").file("image/gif")
    wanted = frames_of(source)
    wanted[:, 30:50, 20:120] = 0
    assert_array_equal(frames_of(file), wanted)
    assert len(file) < len(source)


def test_video_is_drawn_again_where_it_moves_and_left_where_it_stays(server, rng):
    def size_over_stills(frames):
        file = animated(server, frames)
        assert_array_equal(frames_of(file), frames)
        return len(file) / sum(len(gif(server, frame)) for frame in frames)

    scene = np.asarray(Image.fromarray(photograph()).quantize(64).convert("RGB"))
    # Here pixels match the last frame's by chance, and leaving them would only add noise.
    assert size_over_stills([scene[2 * n :][:200, 3 * n :][:, :300].copy() for n in range(4)]) < 1
    colours, numbers = distinct_colours(rng, 200), rng.integers(0, 100, (200, 300))
    flickering = [colours[numbers + 100 * (rng.random(numbers.shape) < 0.1)] for _ in range(4)]
    assert size_over_stills(flickering) < 0.6


def test_a_still_background_of_many_colours_is_drawn_once(server):
    frames = [photograph().copy() for _ in range(10)]
    for number, frame in enumerate(frames):
        frame[20:40, 30 * number :][:, :20] = (255, 0, 255)
    file = animated(server, frames)
    assert len(file) < 1.2 * len(gif(server, frames[0]))
    for got, wanted in zip(frames_of(file), frames, strict=True):
        assert decibels(got, wanted) > 32
