"""The redact step: what survives it, a region's frames, and the record."""

import io
import itertools

import numpy as np
import pytest
import reference
import reference_regions
from animation_files import Patch, apng, frames_of, gif_animation
from client import random_image, write_png
from image_files import saved
from PIL import Image, ImageSequence
from random_steps import any_region, whole
from tools import require_format

each = pytest.mark.parametrize
SIZE = (48, 150)
STYLES = ["fill", "pixelate", "blur"]
BOX = {"box": [5, 6, 50, 20]}


def redacted(server, image, style, *regions):
    return server.pixels("/redact", image, style=style, regions=regions)


def crowded_regions(rng):
    """Overlapping ones, and some that are large, thin, tiny, clipped or repeated with a shift."""
    regions = [any_region(rng, *SIZE) for _ in range(whole(rng, 2, 12))]
    for sides in [(90, 40), (1, 30), (40, 1), (2, 2), (3, 5), (4, 4)]:
        corner = rng.integers(1 - np.array(sides), SIZE[::-1]).tolist()
        regions.append({"box": [*corner, corner[0] + sides[0], corner[1] + sides[1]]})
    x, y = rng.integers(0, 30, 2).tolist()
    return regions + [{"box": [x + i, y + i, x + i + 25, y + i + 17]} for i in range(5)]


def with_other_secrets(rng, image, style, regions):
    """Changes the wholly covered pixels, but keeps whichever means the style may show."""
    boxes = [reference_regions.region_box(SIZE, region, 1) for region in regions]
    averaged = [box for box in boxes if style != "fill" and reference_regions.area(box) >= 4]
    hidden = reference_regions.coverage(SIZE, regions)[..., 0] == 1
    cells = [np.zeros(SIZE, int)]
    for box in reference_regions.shown_boxes(averaged)[0]:
        cells.append(np.full(SIZE, -1))
        cells[-1][box[1] : box[3], box[0] : box[2]] = reference_regions.cell_labels(box)
    filled = [r for r, box in zip(regions, boxes) if box not in averaged]
    erased = reference_regions.coverage(SIZE, filled)[..., 0] == 1
    groups = np.unique(np.dstack(cells).reshape(-1, len(cells)), axis=0, return_inverse=True)[1]
    other = image.copy()
    for group in np.unique(groups):
        part = hidden & ~erased & (groups.reshape(SIZE) == group)
        pixels = rng.permutation(image[part])
        if image.shape[2] % 2:  # Moves levels from one pixel of each pair to the other, too.
            givers, takers = pixels[: len(pixels) // 2], pixels[::-1][: len(pixels) // 2]
            moved = np.minimum(givers, ~takers)
            givers -= moved
            takers += moved
        other[part] = pixels
    other[erased] = ~image[erased]
    if image.shape[2] % 2 == 0:
        clear = other[..., -1] == 0
        other[clear, :-1] = ~other[clear, :-1]
    assert (other != image).any(2)[hidden].mean() > 0.3
    return other


def every_result(server, animated):
    """Each format that this server writes, and some results that have further steps."""
    formats = server.get("/info").json()["formats"]["output"]
    formats = [f for f in formats if not animated or f in {"png", "webp", "gif", "json"}]
    return [{"name": name, "format": name} for name in formats] + [
        {"name": "deep", "depth": 16},
        {"name": "packed", "compression": "small"},
        {"name": "exact", "format": "webp", "lossless": True},
        {"name": "limited", "format": "webp", "max_bytes": 100_000},
        {"name": "small", "shrink_on_load": True, "steps": [{"op": "resize", "width": 30}]},
        {"name": "sharp", "steps": [{"op": "sharpen", "amount": 10}]},
    ]


def result_files(server, file, step, outputs, **keys):
    spec = {"steps": [{"op": "redact", **step}], "outputs": outputs, **keys}
    parts = server.post_form("/process", image=file, spec=spec).parts()
    return {name: part.body for name, part in parts.items()}


@each(("channels", "samples"), itertools.product([1, 2, 3, 4], [np.uint8, np.uint16]))
@each("style", STYLES)
def test_no_byte_of_any_result_depends_on_more_than_the_means(
    server, rng, style, channels, samples
):
    step = {"style": style, "regions": crowded_regions(rng)}
    image = random_image(rng, *SIZE, channels, samples)
    outputs = every_result(server, animated=False)
    for some in (outputs[:8], outputs[8:]):
        first, second = (
            result_files(server, write_png(pixels), step, some)
            for pixels in (image, with_other_secrets(rng, image, **step))
        )
        assert [name for name in first if first[name] != second[name]] == []


def in_frame(regions, number):
    return [r for r in regions if number in range(r["frames"][0], r["frames"][1] + 1)]


def as_gif(frames):
    """Each frame is grey, with levels below 127."""
    palette = np.arange(128, dtype=np.uint8).repeat(3).reshape(-1, 3)
    return gif_animation([Patch(frame[..., 0]) for frame in frames], SIZE[::-1], palette)


def as_pages(frames):
    first, *rest = map(Image.fromarray, frames)
    return saved(first, "TIFF", save_all=True, append_images=rest)


@each("kind", ["apng", "pages"])
@each("style", STYLES)
def test_nor_does_any_byte_of_any_frame(server, rng, style, kind):
    regions = [{"box": [60, 4, 100, 40], "frames": [0, 3]}]
    regions += [
        r | {"frames": sorted(rng.integers(0, 4, 2).tolist())} for r in crowded_regions(rng)
    ]
    frames = [random_image(rng, *SIZE, 4 if kind == "apng" else 3) for _ in range(4)]
    others = [with_other_secrets(rng, f, style, in_frame(regions, i)) for i, f in enumerate(frames)]
    if kind == "apng":
        files = [apng([Patch(f, blends=False) for f in some]) for some in (frames, others)]
        outputs = every_result(server, animated=True)
    else:
        require_format(server, "tiff")
        files = [as_pages(frames), as_pages(others)]
        outputs = [{"name": name, "format": name} for name in ("same", "json")]
    step = {"style": style, "regions": regions}
    for keys in ({"frames": "all"}, {"frame": 2}):
        first, second = (result_files(server, file, step, outputs, **keys) for file in files)
        assert [name for name in first if first[name] != second[name]] == []


@each("style", STYLES)
def test_a_gif_keeps_nothing_in_its_palettes(server, rng, style):
    step = {"style": style, "regions": [{"box": [20, 4, 100, 44]}]}
    frames = [rng.integers(20, 40, (*SIZE, 1), np.uint8) for _ in range(3)]
    others = [frame.copy() for frame in frames]
    for frame, other in zip(frames, others):
        frame[4:44, 20:100] = 80
        other[4:44, 20:100] = np.tile([[70], [90]], (40, 1))  # Colours found nowhere else.
    outputs = [{"name": "same", "format": "same"}]
    first, second = (result_files(server, as_gif(f), step, outputs) for f in (frames, others))
    assert first == second


def test_a_jpeg_is_not_shrunk_before_it_is_redacted(server, rng):
    """Shrinking first would average covered pixels into their neighbours."""
    smooth = np.asarray(Image.fromarray(random_image(rng, 4, 4)).resize((640, 640), Image.BICUBIC))
    steps = [
        {"op": "redact", "regions": [{"box": [99, 99, 301, 301]}]},
        {"op": "resize", "width": 40},
    ]
    file = saved(smooth, "JPEG")
    exact, quick = (
        server.pixels("/process", file, steps=steps, shrink_on_load=allowed, backend="cpu")
        for allowed in (False, True)
    )
    assert np.array_equal(exact, quick)


@each("style", STYLES[1:])
def test_no_size_of_region_gives_a_pixel_back(server, style):
    """One bright pixel is at most a quarter of any mean."""
    image = np.zeros((20, 20, 1), np.uint8)
    image[0, 0] = 200
    for width, height in itertools.product([1, 2, 3, 4, 5, 7, 8, 15, 16], repeat=2):
        got = redacted(server, image, style, {"box": [-5, -5, width, height]})
        assert got.max() <= 50, (width, height)


def test_shifted_and_nested_regions_show_no_more_means(server, rng):
    image = random_image(rng, 80, 80)
    shifted = [{"box": [x, y, x + 64, y + 64]} for x in range(16) for y in range(16)]
    nested = [{"box": [x, 20, x + 8, 28]} for x in range(0, 56, 8)]
    got = redacted(server, image, "pixelate", *nested, *shifted)
    means = image[:64, :64].reshape(4, 16, 4, 16, 3).mean((1, 3))
    blocks = np.floor(means + 0.5).repeat([16, 16, 16, 31], 0).repeat([16, 16, 16, 31], 1)
    assert np.array_equal(got[:79, :79], blocks)


@each("style", STYLES)
def test_the_most_regions_and_the_longest_sides(server, rng, style):
    image = random_image(rng, 512, 576)
    corners = itertools.product(range(0, 576, 9), range(0, 512, 8))
    got = redacted(server, image, style, *({"box": [x, y, x + 8, y + 8]} for x, y in corners))
    assert np.array_equal(got[:, 8::9], image[:, 8::9])
    for x, y in rng.integers(0, 64, (5, 2)) * (9, 8):
        part = np.s_[y : y + 8, x : x + 8]
        step = {"op": "redact", "style": style, "regions": [{"box": [0, 0, 8, 8]}]}
        reference.assert_matches(got[part], image[part], step)
    step = {"op": "redact", "style": style, "regions": [{"box": [0, 0, 1, 1]}], "units": "fraction"}
    for size in [(2, 65535), (65535, 2)]:
        for image in (random_image(rng, *size, 2), np.full((*size, 2), 65535, np.uint16)):
            reference.assert_matches(server.pixels("/process", image, steps=[step]), image, step)


@each("regions", [[], [BOX]], ids=["no regions", "a region"])
@each(("channels", "samples"), itertools.product([2, 4], [np.uint8, np.uint16]))
def test_colour_under_clear_pixels_is_dropped_everywhere(server, rng, channels, samples, regions):
    image = random_image(rng, *SIZE, channels, samples)
    image[..., -1] = rng.integers(0, 2, SIZE)
    reply = server.post_json("/redact", image, regions=regions)
    assert np.array_equal(reply.pixels()[20:], (image * image[..., -1:])[20:])
    assert len(reply.warnings()) == (not regions)


@each(
    ("keys", "field"),
    [
        ({}, "regions"),
        ({"style": "blur", "mask": np.full((2, 2, 1), 255, np.uint8)}, "mask"),
        ({"style": "pixelate", "regions": [BOX], "invert": True}, "invert"),
        ({"style": "blur", "regions": [BOX], "color": "ff0000"}, "color"),
        ({"regions": [BOX], "soft": True}, "soft"),
        ({"regions": [BOX | {"frames": [1, 0]}]}, "regions[0].frames"),
        ({"regions": [BOX | {"frames": 0}]}, "regions[0].frames"),
        ({"regions": [BOX | {"frames": [-1, 0]}]}, "regions[0].frames"),
        ({"regions": [BOX, BOX | {"frames": [0, 1]}]}, "regions[1].frames"),
    ],
)
def test_mistakes(server, rng, keys, field):
    reply = server.post_json("/redact", random_image(rng, *SIZE), **keys)
    assert reply.problem(400, "bad_spec")["field"] == field


def test_a_client_may_send_every_default(server, rng):
    image = random_image(rng, *SIZE)
    got = server.pixels("/redact", image, style="blur", regions=[BOX], invert=False, color="000000")
    assert np.array_equal(got, redacted(server, image, "blur", BOX))


@each(
    "step",
    [
        {"op": "redact", "style": "blur"},
        {"op": "redact", "color": "ff0000"},
        {"op": "fill", "color": "00ff00", "invert": True},
        {"op": "blur", "sigma": 3, "isolate": True},
    ],
    ids=str,
)
def test_each_frame_gets_its_own_regions(server, rng, step):
    frames = [random_image(rng, *SIZE, 1) for _ in range(6)]
    spans = [[1, 1], [1, 3], [3, 3], [5, 5]]
    regions = [any_region(rng, *SIZE) | {"frames": span} for span in spans]
    file, steps = apng([Patch(f, blends=False) for f in frames]), [step | {"regions": regions}]
    got = frames_of(server.post_json("/process", file, steps=steps, frames="all").file("image/png"))
    for number, frame in enumerate(frames):
        own = [{k: v for k, v in r.items() if k != "frames"} for r in in_frame(regions, number)]
        want = server.pixels("/process", frame, steps=[step | {"regions": own}])
        assert (got[number] == want).all(), number
        assert (server.pixels("/process", file, steps=steps, frame=number) == want).all(), number


@each("keys", [{}, {"frame": 1}, {"format": "same"}], ids=str)
@each("kind", ["apng", "gif", "pages"])
def test_frames_that_the_file_lacks(server, rng, kind, keys):
    if kind == "pages":
        require_format(server, "tiff")
    frames = [rng.integers(0, 127, (*SIZE, 3), np.uint8) for _ in range(3)]
    file = {"apng": lambda f: apng([*map(Patch, f)]), "gif": as_gif, "pages": as_pages}[kind](
        frames
    )
    assert (
        server.post_json("/redact", file, regions=[BOX | {"frames": [2, 2]}], **keys).status == 200
    )
    reply = server.post_json("/redact", file, regions=[BOX | {"frames": [2, 3]}], **keys)
    reply.problem(400, "bad_spec", "the file has 3")


def test_a_region_need_only_fit_its_own_pages(server):
    require_format(server, "tiff")
    scan = as_pages([np.full(size, 200, np.uint8) for size in [(20, 20), (90, 90), (20, 20)]])
    regions = [{"box": [50, 50, 60, 60], "frames": [1, 1]}]
    reply = server.post_json("/redact", scan, regions=regions, color="ff0000", format="same")
    pages = ImageSequence.Iterator(Image.open(io.BytesIO(reply.file("image/tiff"))))
    found = [(page.mode, (np.asarray(page.convert("L")) != 200).sum()) for page in pages]
    assert found == [("L", 0), ("RGB", 100), ("L", 0)]


def entry(step, box, frame=0, **more):
    return {"step": step, "box": box, "frame": frame, **more}


def test_the_record_gives_each_box_as_it_was_covered(server, rng):
    regions = [
        BOX,
        {"box": [-9, 40, 10.4, 99], "grow": 2, "feather": 9},
        {"points": [100, 10, 120, 12, 110, 30]},
    ]
    steps = [
        {"op": "redact", "regions": regions},
        {"op": "resize", "width": 75},
        {"op": "blur", "sigma": 2, "regions": [{"box": [0, 0, 0.2, 0.5]}], "units": "fraction"},
        {"op": "fill", "mask": np.eye(2, dtype=np.uint8) * 255, "invert": True},
    ]
    reply = server.post_json("/process", random_image(rng, *SIZE), steps=steps, format="json")
    reply.file("application/json")
    assert reply.json() == {
        "width": 75,
        "height": 24,
        "regions": [
            entry(0, [5, 6, 50, 20]),
            entry(0, [0, 38, 12, 48]),
            entry(0, [100, 10, 120, 30]),
            entry(2, [0, 0, 15, 12]),
            entry(3, [0, 0, 75, 24], mask=True, invert=True),
        ],
    }
    empty = server.post_json("/process", random_image(rng, 2, 3, 4, np.uint16), format="json")
    assert empty.json() == {"width": 3, "height": 2, "regions": []}


def test_the_record_beside_an_animation(server, rng):
    file = apng([Patch(random_image(rng, *SIZE)) for _ in range(4)])
    steps = [{"op": "redact", "regions": [BOX | {"frames": [1, 2]}]}]
    own = [{"op": "fill", "regions": [{"box": [0, 0, 4, 4], "frames": [2, 3]}]}]
    outputs = [{"name": "file", "format": "same"}, {"name": "log", "format": "json", "steps": own}]
    parts = server.post_json("/process", file, steps=steps, outputs=outputs, depth=16).parts()
    alone = server.post_json("/process", file, steps=steps, format="same", depth=16)
    assert parts["file"].body == alone.body
    assert 'filename="log.json"' in parts["log"].headers["Content-Disposition"]
    box, corner = BOX["box"], [0, 0, 4, 4]
    want = [entry(0, box, 1), entry(0, box, 2), entry(1, corner, 2), entry(1, corner, 3)]
    assert parts["log"].json()["regions"] == want
    one = server.post_json("/process", file, steps=steps, format="json", frame=2)
    assert one.json()["regions"] == [entry(0, box, 2)]


def test_an_animation_that_is_encoded_again_to_fit_keeps_its_regions_and_record(server, rng):
    file = apng([Patch(random_image(rng, *SIZE)) for _ in range(3)])
    steps = [{"op": "redact", "regions": [{"box": [0, 0, 64, 48], "frames": [1, 1]}]}]
    keys = {"steps": steps, "frames": "all", "format": "webp"}
    limit = len(server.post_json("/process", file, **keys).file("image/webp")) * 2 // 3
    outputs = [{"name": "file", "max_bytes": limit}, {"name": "log", "format": "json"}]
    parts = server.post_json("/process", file, outputs=outputs, **keys).parts()
    dark = frames_of(parts["file"].body)[:, :, :48].max((1, 2, 3)) < 16
    assert dark.tolist() == [False, True, False]
    assert parts["log"].json()["regions"] == [entry(0, [0, 0, 64, 48], 1)]
