"""frames=all: every frame is composed as Chromium composes it, filtered, and written back."""

import base64
import io

import numpy as np
import pytest
from animation_files import TRANSPARENT, Patch, animated_webp, apng, frames_of, gif_animation
from client import BACKEND, png_chunks, random_image, wait_for
from image_files import icc_profile, iccp_chunk, png_file, saved
from PIL import Image
from tools import web_server

SIZE = WIDTH, HEIGHT = 38, 26
KINDS = ["gif", "png", "webp"]
EXACT = {"frames": "all", "lossless": True}

PLAY = """
    const [file, type, done] = arguments;
    const data = Uint8Array.from(atob(file), (character) => character.charCodeAt(0));
    (async () => {
        const decoder = new ImageDecoder({data, type});
        await Promise.all([decoder.tracks.ready, decoder.completed]);
        const {frameCount, repetitionCount} = decoder.tracks.selectedTrack;
        const frames = [], delays = [];
        for (let frameIndex = 0; frameIndex < frameCount; frameIndex++) {
            const {image} = await decoder.decode({frameIndex});
            const [width, height] = [image.displayWidth, image.displayHeight];
            const context = new OffscreenCanvas(width, height).getContext("2d");
            context.drawImage(image, 0, 0);
            frames.push([...context.getImageData(0, 0, width, height).data]);
            delays.push(image.duration / 1000);
        }
        return {frames, delays, repeats: String(repetitionCount)};
    })().then(done, (error) => done({error: String(error)}));
"""


@pytest.fixture(scope="module")
def play(chromium):
    """play(file, kind) gives what Chromium shows, with colour times alpha."""

    def shown(data, kind):
        found = chromium.execute_async_script(
            PLAY, base64.b64encode(data).decode(), f"image/{kind}"
        )
        assert "error" not in found, found
        frames = np.reshape(found["frames"], (-1, HEIGHT, WIDTH, 4)).astype(float)
        frames[..., :3] *= frames[..., 3:] / 255
        return frames, found["delays"], found["repeats"]

    with web_server(lambda *_: (200, {"Content-Type": "text/html"}, b"")) as origin:
        chromium.get(origin)
        yield shown


def random_animation(rng, kind, count=6):
    channels, patches = rng.choice([3, 4]), []
    for index in range(count):
        x, y = 2 * rng.integers(0, 8, 2)
        width, height = rng.integers(1, WIDTH - x + 1), rng.integers(1, HEIGHT - y + 1)
        if rng.random() < 0.3 or (index == 0 and kind == "png"):
            x, y, width, height = 0, 0, *SIZE
        pixels = random_image(rng, height, width, channels)
        if kind == "gif":
            pixels = rng.integers(TRANSPARENT - 9, TRANSPARENT + (channels == 4), (height, width))
        manner = rng.choice([0, 10, 20, 730]), rng.integers(3), rng.random() < 0.7
        patches.append(Patch(pixels, int(x), int(y), *(int(value) for value in manner)))
    plays = int(rng.integers(3))
    if kind == "gif":
        return gif_animation(patches, SIZE, random_image(rng, 1, 128), [None, 0, 2][plays])
    return apng(patches, plays) if kind == "png" else animated_webp(patches, SIZE, plays)


def whole_frames(frames):
    return apng([Patch(frame, blends=False) for frame in frames])


@pytest.mark.parametrize("output", ["png", "webp"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_result_plays_as_its_source_does(server, play, rng, kind, output):
    for _ in range(12):
        source = random_animation(rng, kind)
        reply = server.post_raw("/process", source, format=output, **EXACT)
        assert "Blurd-Warning" not in reply.headers
        frames, delays, repeats = play(source, kind)
        found = play(reply.file(f"image/{output}"), output)
        assert abs(found[0] - frames).max() <= 5  # Chromium rounds more as it blends.
        assert found[1:] == ([delay if delay > 10 else 100 for delay in delays], repeats)


@pytest.mark.parametrize("output", ["png", "webp"])
def test_each_frame_gets_what_a_still_would(server, rng, output):
    frames = [random_image(rng, 60, 80)]
    for corner in (0, 21, 21, 55):  # Small changes, and once none.
        frames.append(frames[-1].copy())
        frames[-1][corner : corner + 5, corner : corner + 5] = corner
    steps = [{"op": "blur", "sigma": 2}, {"op": "resize", "width": 51}]
    reply = server.post_raw("/process", whole_frames(frames), steps=steps, format=output, **EXACT)
    assert reply.headers["Blurd-Backend"] == BACKEND
    stills = [server.pixels("/process", frame, steps=steps) for frame in frames]
    assert np.array_equal(frames_of(reply.file(f"image/{output}")), stills)


def test_lossy_frames_keep_their_alpha(server, rng):
    frames = [np.full((40, 50, 4), level, np.uint8) for level in (60, 200, 120)]
    for frame in frames:
        frame[..., 3] = rng.integers(1, 256, (40, 50))
    reply = server.post_raw("/process", whole_frames(frames), frames="all", format="webp")
    errors = abs(frames_of(reply.file("image/webp"), "RGBA").astype(int) - frames)
    assert errors[..., 3].max() == 0
    assert errors.max() <= 3


def test_sixteen_bits_and_grey_stay(server, rng):
    frames = [random_image(rng, 9, 11, 1, np.uint16) for _ in range(2)]
    reply = server.post_raw("/process", whole_frames(frames), frames="all")
    assert np.array_equal(reply.pixels(), frames[0])


@pytest.mark.parametrize("output", ["png", "webp"])
def test_the_profile_is_carried(server, rng, output):
    header, *rest = png_chunks(whole_frames([random_image(rng, 9, 9) for _ in range(2)]))
    source = png_file([header, iccp_chunk(icc_profile()), *rest])
    reply = server.post_raw("/process", source, frames="all", format=output)
    result = Image.open(io.BytesIO(reply.file(f"image/{output}")))
    assert (result.n_frames, result.info["icc_profile"]) == (2, icc_profile())


def test_a_hidden_default_image_is_no_frame(server, rng):
    hidden, first, second = (random_image(rng, 300, 400) for _ in range(3))
    source = apng([Patch(first), Patch(second)], hidden=hidden)
    assert np.array_equal(server.pixels("/process", source), first)
    result = server.post_raw("/process", source, frames="all").file("image/png")
    assert np.array_equal(frames_of(result), [first, second])


def test_a_gif_frame_is_cut_to_its_screen(server, rng):
    palette = random_image(rng, 1, 128)
    patches = [
        Patch(np.full((8, 8), 1)),
        Patch(np.full((9, 9), 2), 5, 6),
        Patch(np.full((2, 2), 3), 9, 9),
    ]
    result = server.post_raw("/process", gif_animation(patches, (8, 8), palette), frames="all")
    indices = np.ones((3, 8, 8), int)
    indices[1:, 6:, 5:] = 2
    assert np.array_equal(frames_of(result.file("image/png")), palette[0][indices])


@pytest.mark.parametrize("kind", ["PNG", "GIF", "WEBP", "JPEG"])
def test_a_still_stays_a_still(server, rng, kind):
    source = saved(random_image(rng, 9, 9), kind)
    first, every = (server.post_raw("/process", source, frames=f) for f in ("first", "all"))
    assert every.file("image/png") == first.file("image/png")


def test_all_frames_need_a_format_that_holds_them(server, rng):
    reply = server.post_raw("/process", random_animation(rng, "gif"), frames="all", format="jpeg")
    assert reply.problem(400, "bad_spec", "png, webp")["field"] == "frames"


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_in_any_frame_is_refused(server, rng, kind):
    source = random_animation(rng, kind)
    # A GIF does not say how many frames it has, so a cut between two cannot be told.
    between = [at for at in range(len(source)) if source.startswith(b"!\xf9\4", at)]
    for size in rng.integers(20, len(source) - 30, 40):
        if not any(-4 <= size - at <= 1 for at in between):
            server.post_raw("/process", source[:size], frames="all").problem(422, "corrupt_image")
    wait_for(lambda: server.metric("blurd_memory_reserved_bytes") == 0, "the budget to empty")


def test_frames_may_have_sixteen_times_the_pixel_limit(start_server, rng):
    server = start_server("--max-pixels", 2 * WIDTH * HEIGHT)
    two, most, more = (random_animation(rng, "gif", count) for count in (2, 32, 33))
    assert server.post_raw("/process", most, frames="all").status == 200
    assert server.post_raw("/process", more).status == 200
    server.post_raw("/process", more, frames="all").problem(422, "image_too_large", "33 frames")
    for data, width, frames in (most, 50, 32), (two, 60, 2):
        steps = [{"op": "resize", "width": width}]
        larger = server.post_raw("/process", data, frames="all", steps=steps)
        larger.problem(422, "image_too_large", f"each of {frames} frames")


def test_memory_holds_the_file_but_not_the_frames(start_server, rng):
    server = start_server("--memory", "16M")
    noise, palette = rng.integers(0, 100, (600, 600)), random_image(rng, 1, 128)
    dots = [Patch(np.full((1, 1), 100), x, x) for x in range(100)]
    calm = gif_animation([Patch(noise), *dots], (600, 600), palette)
    result = server.post_raw("/process", calm, frames="all").file("image/png")
    assert Image.open(io.BytesIO(result)).n_frames == 101

    flicker = [Patch(rng.integers(0, 100, (40, 40))) for _ in range(100)]
    busy = gif_animation(flicker, (40, 40), palette)
    reply = server.post_raw("/process", busy, frames="all", steps=[{"op": "resize", "width": 500}])
    reply.problem(422, "image_too_large", "the result's file")
    wait_for(lambda: server.metric("blurd_memory_reserved_bytes") == 0, "the budget to empty")
