"""HEIC, AVIF and JPEG XL in, and AVIF out."""

import io
import shutil
import struct
import subprocess
import zlib
from itertools import product

import numpy as np
import pytest
from client import PATIENCE, png_chunks, random_image, write_png
from heif_files import (
    Item,
    auxiliary_box,
    avif,
    box,
    coded_item,
    container,
    crop_box,
    find_box,
    full_box,
    grid_item,
    heic,
    jxl,
    size_box,
)
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageOps, ImageSequence
from tools import require, require_format

each = pytest.mark.parametrize
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ALPHA = auxiliary_box("urn:mpeg:hevc:2015:auxid:1")
AVIF_ALPHA = auxiliary_box("urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
GAIN_MAP = auxiliary_box("urn:com:apple:photo:2020:aux:hdrgainmap")


@pytest.fixture(autouse=True)
def _libraries(server):
    for name in "heic", "avif", "jxl":
        require_format(server, name)


def ramps(height, width, channels=3, dtype=np.uint8):
    """Smooth, so that lossy coding keeps it, and different under every turn and mirror."""
    y, x = np.indices((height, width)) / np.array([height, width])[:, None, None]
    planes = [0.1 + 0.6 * x + 0.2 * y, 0.9 - 0.7 * y, 0.3 + 0.4 * x * y, 1 - 0.8 * x]
    return np.rint(np.dstack(planes[:channels]) * np.iinfo(dtype).max).astype(dtype)


def assert_near(result, expected):
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    error = abs(result.astype(float) - expected) * 255 / np.iinfo(expected.dtype).max
    assert error.mean() < 2
    assert error.max() < 12


def sample(format, image):
    return {"heic": heic, "avif": avif, "jxl": jxl}[format](image)


@each(("channels", "dtype"), [(1, np.uint8), *product([3, 4], [np.uint8, np.uint16])])
def test_heic_layouts(server, channels, dtype):
    image = ramps(75, 101, channels, dtype)
    assert_near(server.pixels("/process", heic(image)), image)


@each("channels", [1, 2, 3, 4])
@each("depth", [8, 10, 12])
def test_avif_layouts(server, channels, depth):
    image = ramps(75, 101, channels, np.uint8 if depth == 8 else np.uint16)
    options = f"--min 0 --max 0 --depth {depth} --yuv {400 if channels < 3 else 420}"
    assert_near(server.pixels("/process", avif(image, options=options)), image)


def test_an_avif_of_many_tiles(start_server):
    image = ramps(768, 1024, 4)
    data = avif(image, options="--min 0 --max 0 --grid 16x12")
    assert_near(start_server("--threads", 4).pixels("/process", data), image)


def test_premultiplied_avif_is_made_straight(server):
    image = ramps(40, 50, 4)
    data = avif(image, options="--min 0 --max 0 --premultiply")
    assert b"prem" in data
    assert_near(server.pixels("/process", data), image)


@each("channels", [1, 2, 3, 4])
@each("dtype", [np.uint8, np.uint16])
def test_lossless_jpeg_xl_is_exact(server, rng, channels, dtype):
    image = random_image(rng, 33, 300, channels, dtype)
    if dtype == np.uint16 and channels % 2 == 0:
        image[..., -1] = image[..., -1] // 257 * 257  # cjxl 0.7 keeps only 8 bits of alpha.
    assert_array_equal(server.pixels("/process", jxl(image)), image)


def test_lossy_jpeg_xl_with_a_profile_is_not_left_linear(server):
    image = ramps(64, 64, 1).repeat(3, axis=2)
    # cjxl replaces a profile that it recognises by its code points, so this one has another red.
    profile = bytearray(PROFILE)
    red = struct.unpack_from(">I", profile, profile.index(b"rXYZ") + 4)[0]
    profile[red : red + 4], profile[red + 10] = b"XYZ ", profile[red + 10] + 1
    profile[12:16] = b"scnr"
    data = jxl(image, "-d 0.5", [(b"iCCP", b"p\0\0" + zlib.compress(profile))])
    assert_near(server.pixels("/process", data), image)


@each("format", ["heic", "avif"])
@each("turns", range(4))
@each("mirror", [None, 0, 1])
def test_the_crop_turn_and_mirror_apply_once(server, format, turns, mirror):
    image = ramps(64, 128)
    changes = [crop_box(50, 30, -58, 10), box(b"irot", bytes([turns]))]
    expected = np.rot90(image[22:52, 10:60], turns)
    if mirror is not None:
        changes.append(box(b"imir", bytes([mirror])))
        expected = np.flip(expected, mirror)
    exif = Item(b"Exif", b"\0\0\0\0MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0")
    data = container(format, [coded_item(format, image, *changes), exif], [(b"cdsc", 2, [1])])
    for orient in True, False:
        assert_near(server.pixels("/process", data, orient=orient), expected)


def test_heic_transformations_follow_the_files_order(server):
    image = ramps(64, 128)
    item = coded_item("heic", image, box(b"irot", b"\1"), crop_box(20, 100, -44, 28))
    item.properties.append(item.properties.pop(1))  # The size comes last.
    assert_near(server.pixels("/process", container("heic", [item])), np.rot90(image)[28:, :20])


def tiled(format, image, *properties):
    """The grid, and then its four tiles."""
    tiles = [image[y : y + 64, x : x + 64] for y in (0, 64) for x in (0, 64)]
    items = [coded_item(format, tile, hidden=True) for tile in tiles]
    colour = items[0].properties[2:]
    return [grid_item(2, 2, 120, 100, *colour, *properties), *items], [(b"dimg", 1, [2, 3, 4, 5])]


@each("format", ["heic", "avif"])
def test_a_grid_is_joined(server, format):
    image = ramps(128, 128)
    reply = server.post_raw("/process", container(format, *tiled(format, image)))
    assert_near(reply.pixels(), image[:100, :120])
    assert "Blurd-Warning" not in reply.headers


@each("format", ["heic", "avif"])
def test_a_grid_that_lacks_a_tile_is_refused(server, format):
    items, references = tiled(format, ramps(128, 128))
    data, last = container(format, items, references), items[-1].data
    mdat = find_box(data, b"mdat")
    to_the_end = data.replace(mdat, bytes(4) + mdat[4:])
    for whole in data, to_the_end:
        server.post_raw("/process", whole[: -len(last)]).problem(422, "corrupt_image")
    for garbage in b"\xff" * len(last), bytes(len(last)):
        server.post_raw("/process", data[: -len(last)] + garbage).problem(422, "corrupt_image")


def alpha_item(format, image, *properties):
    kind = ALPHA if format == "heic" else AVIF_ALPHA
    return coded_item(format, image[..., 3:], kind, *properties, hidden=True)


@each("format", ["heic", "avif"])
def test_alpha_in_each_tile_is_kept(server, format):
    image = ramps(128, 128, 4)
    items, references = tiled(format, image[..., :3])
    for index, (y, x) in enumerate(product([64, 0], [64, 0])):
        items.append(alpha_item(format, image[y : y + 64, x : x + 64]))
        references.append((b"auxl", 6 + index, [5 - index]))
    assert_near(server.pixels("/process", container(format, items, references)), image[:100, :120])

    reply = server.post_raw("/process", container(format, items[:-1], references[:-1]))
    if format == "avif":
        reply.problem(415, "unsupported_format", "only some tiles, which libavif ")
    else:
        image[:64, :64, 3] = 255
        assert_near(reply.pixels(), image[:100, :120])


@each("format", ["heic", "avif"])
def test_tiles_go_where_the_grid_says(server, format):
    image = ramps(128, 128)
    (grid, *tiles), _ = tiled(format, image)
    items = [tiles[2], grid, tiles[3], tiles[1], tiles[0]]
    data = container(format, items, [(b"dimg", 2, [5, 4, 1, 3])], primary=2)
    assert_near(server.pixels("/process", data), image[:100, :120])


@each("format", ["heic", "avif"])
def test_properties_in_two_boxes(server, format):
    image = ramps(64, 64, 4)
    items = [coded_item(format, image[..., :3]), alpha_item(format, image)]
    data = container(format, items, [(b"auxl", 2, [1])], ipma_boxes=2)
    assert_near(server.pixels("/process", data), image)


@each("format", ["heic", "avif"])
def test_items_made_of_each_other_are_refused(server, format):
    items = [grid_item(1, 1, 64, 64), grid_item(1, 1, 64, 64)]
    data = container(format, items, [(b"dimg", 1, [2]), (b"dimg", 2, [1])])
    server.post_raw("/process", data).problem(422, "corrupt_image", "too many parts")


def heic_with_alpha(colour, alpha):
    return container("heic", [colour, alpha], [(b"auxl", 2, [1])])


@each(("width", "height"), [(128, 63), (127, 64), (127, 63)])
def test_heic_alpha_at_an_odd_size(server, width, height):
    """4:2:0 is coded at even sides, and Apple's files state the odd ones with no crop."""
    image = ramps(64, 128, 4)
    items = coded_item("heic", image[..., :3]), alpha_item("heic", image)
    for item in items:
        item.properties[1] = size_box(width, height)
    assert_near(server.pixels("/process", heic_with_alpha(*items)), image[:height, :width])


@each(("colour", "alpha"), [(np.uint16, np.uint8), (np.uint8, np.uint16)])
def test_heic_alpha_of_another_depth(server, colour, alpha):
    image = ramps(64, 64, 4, colour)
    items = coded_item("heic", image[..., :3]), alpha_item("heic", ramps(64, 64, 4, alpha))
    assert_near(server.pixels("/process", heic_with_alpha(*items)), image)


@each("sides", [(64, 64), (192, 256), (64, 192)])
def test_heic_alpha_of_another_size_is_stretched(server, sides):
    image, turn = ramps(128, 128, 4), box(b"irot", b"\1")
    items = coded_item("heic", image[..., :3], turn), alpha_item("heic", ramps(*sides, 4), turn)
    assert_near(server.pixels("/process", heic_with_alpha(*items)), np.rot90(image))


def test_heic_alpha_of_the_cropped_size(server):
    image = ramps(64, 128, 4)
    colour = coded_item("heic", image[..., :3], crop_box(64, 64, 64, 0))
    data = heic_with_alpha(colour, alpha_item("heic", image[:, 64:]))
    assert_near(server.pixels("/process", data), image[:, 64:])


# Matrix 12 follows from the primaries, which here are SMPTE 240M's.
@each(
    ("matrix", "red", "blue"),
    [(1, 0.2126, 0.0722), (6, 0.299, 0.114), (9, 0.2627, 0.0593), (12, 0.2124, 0.0866)],
)
@each("full_range", [False, True])
def test_heic_colours_follow_the_nclx_box(server, rng, matrix, red, blue, full_range):
    item = coded_item("heic", rng.integers(0, 256, (64, 64, 3), np.uint8))

    def read_as(matrix, full_range):
        item.properties[2:] = [
            box(b"colr", b"nclx", struct.pack(">3HB", 7, 13, matrix, full_range << 7))
        ]
        return server.pixels("/process", container("heic", [item])).astype(float)

    cr, y, cb = read_as(0, True).transpose(2, 0, 1)  # Matrix 0 gives the planes as they are.
    y = y if full_range else (y - 16) * 255 / 219
    cb, cr = ((each - 128) * (1 if full_range else 255 / 224) for each in (cb, cr))
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    expected = np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).clip(0, 255)
    assert abs(read_as(matrix, full_range) - expected).max() < 0.55


def test_a_derived_heic_picture(server):
    image = ramps(64, 128, 4)
    derived = Item(b"iden", b"", [size_box(128, 64), box(b"irot", b"\1")])
    items = [derived, coded_item("heic", image[..., :3], hidden=True), alpha_item("heic", image)]
    data = container("heic", items, [(b"dimg", 1, [2]), (b"auxl", 3, [2])])
    assert_near(server.pixels("/process", data), np.rot90(image))


@each("orientation", range(1, 9))
def test_a_jpeg_xl_is_turned_once(server, orientation):
    tagged = Image.fromarray(ramps(20, 30))
    tagged.getexif()[274] = orientation
    data = jxl(ramps(20, 30), chunks=[(b"eXIf", tagged.getexif().tobytes()[6:])])
    for orient in True, False:
        result = server.pixels("/process", data, orient=orient)
        assert_array_equal(result, ImageOps.exif_transpose(tagged))


@each("with_alpha", [False, True])
def test_a_photograph_from_ios_18(server, with_alpha):
    """Its gain map and metadata also refer to a tone-mapped item."""
    image = ramps(128, 128, 4)
    items, references = tiled("heic", image[..., :3], box(b"irot", b"\3"))
    items += [
        coded_item("heic", ramps(64, 64, 1), GAIN_MAP, hidden=True),
        Item(b"tmap", bytes(62), [size_box(100, 120)]),
        Item(b"Exif", b"\0\0\0\0MM\0*\0\0\0\x08\0\0\0\0\0\0", hidden=True),
        coded_item("heic", ramps(64, 64)),
        Item(b"Exif", b"\0\0\0\0MM\0*\0\0\0\x08\0\0\0\0\0\0", hidden=True),
    ]
    references += [(b"auxl", 6, [1, 7]), (b"dimg", 7, [1, 6]), (b"cdsc", 8, [1, 7])]
    references += [(b"thmb", 9, [1, 7]), (b"cdsc", 10, [7])]
    if with_alpha:
        items += [
            grid_item(1, 1, 120, 100, ALPHA, box(b"irot", b"\3")),
            coded_item("heic", image[..., 3:], hidden=True),
        ]
        references += [(b"auxl", 11, [1, 7]), (b"dimg", 11, [12])]
    reply = server.post_raw("/process", container("heic", items, references))
    assert_near(reply.pixels(), np.rot90(image[:100, :120, : 3 + with_alpha], 3))
    assert "Blurd-Warning" not in reply.headers


@each("format", ["heic", "avif"])
def test_the_primary_picture_is_read_and_the_others_are_mentioned(server, format):
    items = [coded_item(format, ramps(64, 64)), coded_item(format, ramps(64, 128))]
    reply = server.post_raw("/process", container(format, items, primary=2))
    assert_near(reply.pixels(), ramps(64, 128))
    assert "several" in reply.headers["Blurd-Warning"]


@each("format", ["heic", "avif"])
def test_colour_descriptions_are_carried(server, format):
    def result_chunks(colour):
        item = coded_item(format, ramps(64, 64))
        item.properties[2:] = [box(b"colr", colour)]
        return dict(png_chunks(server.post_raw("/process", container(format, [item])).body))

    assert zlib.decompress(result_chunks(b"prof" + PROFILE)[b"iCCP"].split(b"\0", 2)[2]) == PROFILE
    pq = result_chunks(b"nclx" + struct.pack(">3HB", 9, 16, 9, 0x80))
    assert pq[b"cICP"] == bytes([9, 16, 0, 1])
    assert b"cICP" not in result_chunks(b"nclx" + struct.pack(">3HB", 1, 13, 6, 0x80))


@each("format", ["heic", "avif"])
def test_density_comes_from_exif(server, format):
    exif = Image.Exif()
    exif.update({282: 300.0, 283: 300.0, 296: 2})
    items = [coded_item(format, ramps(64, 64)), Item(b"Exif", b"\0\0\0\6" + exif.tobytes())]
    reply = server.post_raw("/process", container(format, items, [(b"cdsc", 2, [1])]))
    assert dict(png_chunks(reply.body))[b"pHYs"] == struct.pack(">IIB", 11811, 11811, 1)


def test_a_jpeg_xls_density_comes_from_exif(server):
    exif = Image.Exif()
    exif.update({282: 300.0, 283: 300.0, 296: 2})
    data = jxl(ramps(20, 30), "-d 0 --container=1") + box(b"Exif", b"\0\0\0\6", exif.tobytes())
    reply = server.post_raw("/process", data)
    assert dict(png_chunks(reply.body))[b"pHYs"] == struct.pack(">IIB", 11811, 11811, 1)


@each("format", ["heic", "avif", "jxl"])
def test_every_cut_is_refused_and_a_trailer_is_not(server, rng, format):
    data = sample(format, random_image(rng, 64, 64))
    whole = server.pixels("/process", data)
    for size in [*range(24, len(data), len(data) // 30), len(data) - 1]:
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image")
    assert_array_equal(server.pixels("/process", data + b"\xff a trailer of some kind"), whole)


@each("format", ["heic", "avif"])
@each(("width", "height"), [(70000, 64), (16000, 16000), (60000, 60000)])
def test_sizes_are_judged_from_the_headers(server, format, width, height):
    item = coded_item(format, ramps(64, 64))
    item.properties[1] = size_box(width, height)
    server.post_raw("/process", container(format, [item])).problem(422, "image_too_large")
    item.properties.append(crop_box(8, 8, 0, 0))
    server.post_raw("/process", container(format, [item])).problem(422, "image_too_large")


@each("format", ["heic", "avif", "jxl"])
def test_a_photograph_needs_no_room_for_the_worst_case(start_server, format):
    """Beside the picture's own 9 MiB, the worst cases are 66, 79 and 189 MiB."""
    image = ramps(30, 40).repeat(50, axis=0).repeat(50, axis=1)
    if format == "heic":
        data = heic(image)
    else:
        data = avif(image, options="--yuv 420") if format == "avif" else jxl(image, "-d 1")
    server = start_server("--memory", 72 << 20, "--threads", 4)
    thumbnail = server.pixels("/process", data, steps='[{"op":"resize","width":40}]')
    assert_near(thumbnail, ramps(30, 40))


@each("format", ["heic", "avif", "jxl"])
def test_the_limit_on_pixels_and_the_same_format(start_server, format):
    server = start_server("--max-pixels", 64 * 64)
    server.post_raw("/process", sample(format, ramps(64, 66))).problem(422, "image_too_large")
    for channels, other in (3, "image/jpeg"), (4, "image/png"):
        reply = server.post_raw("/process", sample(format, ramps(64, 64, channels)), format="same")
        reply.file({"avif": "image/avif", "jxl": "image/png"}.get(format, other))  # It is lossless.


@each(
    ("channels", "options", "lossless"),
    [
        (1, "--yuv 400 --min 0 --max 0", True),
        (1, "--yuv 400 --min 8 --max 8", False),
        (3, "--lossless --tilecolslog2 1 --tilerowslog2 1", True),
        (3, "--cicp 1/13/0 --min 8 --max 8", False),
    ],
)
def test_an_avifs_quantizer_says_whether_it_is_lossless(server, rng, channels, options, lossless):
    data = avif(rng.integers(0, 256, (130, 130, channels), np.uint8), options=options)
    again = server.post_raw("/process", data, format="same").file("image/avif")
    before, after = (server.pixels("/process", each) for each in (data, again))
    assert np.array_equal(before, after) == lossless


def test_a_heics_sequence_counts_as_more_pictures(server):
    data = container("heic", [coded_item("heic", ramps(64, 64))]) + box(b"moov", box(b"trak"))
    assert "several" in server.post_raw("/process", data).headers["Blurd-Warning"]


@each("coding", [b"heic", b"avif"])
def test_the_compact_container_is_named(server, coding):
    data = box(b"ftyp", b"mif3", coding) + box(b"mini", bytes(40))
    server.post_raw("/process", data).problem(415, "unsupported_format", "compact HEIF or AVIF")


def test_an_animated_avif(server, rng):
    frames = [random_image(rng, 24, 32, 4) for _ in range(4)]
    data = avif(*frames, options="--lossless --timescale 25")
    first = server.post_raw("/process", data)
    assert_array_equal(first.pixels(), frames[0])
    assert "first frame" in first.headers["Blurd-Warning"]

    result = Image.open(io.BytesIO(server.post_raw("/process", data, frames="all").body))
    assert (result.n_frames, result.info["loop"]) == (4, 0)
    for shown, frame in zip(ImageSequence.Iterator(result), frames):
        assert_array_equal(shown, frame)
        assert shown.info["duration"] == 40
    server.post_raw("/process", data, frames="all", format="same").file("image/webp")
    server.post_raw("/process", data[:-9], frames="all").problem(422, "corrupt_image")


def test_only_an_avifs_pictures_and_alpha_are_read(server, rng):
    frames = [random_image(rng, 24, 32, 4) for _ in range(2)]
    data = avif(*frames)
    depth = data.replace(b"auxiliary:alpha", b"auxiliary:depth")
    assert_array_equal(server.pixels("/process", depth), frames[0][..., :3])

    # A longer `moov` goes at the end, so that no offset moves.
    movie, header = find_box(data, b"moov"), full_box(b"tkhd", struct.pack(">8xI68x", 9))
    sound = box(b"trak", header, box(b"mdia", full_box(b"hdlr", bytes(4), b"soun", bytes(13))))
    data = data.replace(b"moov", b"free") + box(b"moov", sound, movie[8:])
    result = Image.open(io.BytesIO(server.post_raw("/process", data, frames="all").body))
    assert_array_equal([np.array(shown) for shown in ImageSequence.Iterator(result)], frames)


@each(("repeats", "segment", "plays"), [(0, 2, 1), (1, 1, 2)])
def test_an_avif_says_its_plays_in_an_edit_list(server, rng, repeats, segment, plays):
    data = avif(*(random_image(rng, 16, 16) for _ in range(2)))
    if b"edts" in data:
        pytest.skip("this avifenc writes its own edit list")
    # The `meta` box only describes a still. The edit list takes its bytes, so no offset moves.
    meta, movie, track = (find_box(data, kind) for kind in (b"meta", b"moov", b"trak"))
    edits = box(b"edts", box(b"elst", struct.pack(">5I", repeats, 1, segment, 0, 1 << 16)))
    movie_with_edits = box(b"moov", movie[8:].replace(track, box(b"trak", track[8:], edits)))
    data = data.replace(meta, box(b"free", bytes(len(meta) - len(edits) - 8)))
    data = data.replace(movie, movie_with_edits).replace(b"avif", b"avis")
    result = server.post_raw("/process", data, frames="all").file("image/png")
    assert dict(png_chunks(result))[b"acTL"] == struct.pack(">II", 2, plays)


def by_avifdec(data, folder):
    require(shutil.which("avifdec"), "avifdec")
    (folder / "in.avif").write_bytes(data)
    command = ["avifdec", "in.avif", "out.png"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=PATIENCE)
    return Image.open(folder / "out.png")


@each("channels", [1, 2, 3, 4])
def test_avif_out(server, rng, tmp_path, channels):
    def through_avif(image, **keys):
        data = server.post_raw("/process", image, format="avif", **keys).file("image/avif")
        mode = ["L", "LA", "RGB", "RGBA"][channels - 1]
        return np.atleast_3d(by_avifdec(data, tmp_path).convert(mode)), len(data)

    smooth, noisy = ramps(75, 101, channels), random_image(rng, 75, 101, channels)
    assert_near(through_avif(smooth)[0], smooth)
    assert_array_equal(through_avif(noisy, lossless=True)[0], noisy)
    assert through_avif(noisy, quality=30)[1] < through_avif(noisy, quality=90)[1]


@each("channels", [2, 4])
def test_lossy_avif_out_drops_colour_under_clear_pixels(server, rng, channels):
    image = ramps(75, 101, channels)
    clear = np.add(*np.indices((75, 101))) > 70
    image[clear, -1] = 0
    other = image.copy()
    other[clear, :-1] = rng.integers(0, 256, (clear.sum(), channels - 1))
    first, second = (server.post_raw("/process", one, format="avif").body for one in (image, other))
    assert first == second
    assert_near(server.pixels("/process", first)[~clear], image[~clear])
    exact = server.post_raw("/process", other, format="avif", lossless=True).body
    assert_array_equal(server.pixels("/process", exact), other)


def test_small_avif_out_of_a_flat_picture(server, rng):
    image = random_image(rng, 8, 8).repeat(128, axis=0).repeat(128, axis=1)
    data = server.post_raw("/process", image, format="avif", compression="small").file("image/avif")
    assert_near(server.pixels("/process", data)[64::128, 64::128], image[64::128, 64::128])


@each("sides", [(1, 1), (2, 9000), (9000, 2)])
def test_avif_out_of_thin_noise(server, rng, sides):
    image = rng.integers(0, 256, (*sides, 3), np.uint8)
    data = server.post_raw("/process", image, format="avif", lossless=True).file("image/avif")
    assert_array_equal(server.pixels("/process", data), image)


def test_avif_out_keeps_the_colour_description(server, tmp_path):
    source = write_png(ramps(8, 8), [(b"iCCP", b"p\0\0" + zlib.compress(PROFILE))])
    data = server.post_raw("/process", source, format="avif").file("image/avif")
    assert by_avifdec(data, tmp_path).info["icc_profile"] == PROFILE
    source = write_png(ramps(8, 8), [(b"cICP", bytes([9, 18, 0, 1]))])
    data = server.post_raw("/process", source, format="avif").file("image/avif")
    assert find_box(data, b"colr")[8:16] == b"nclx" + struct.pack(">2H", 9, 18)


@each("options", ["-p x265:wpp=0", "-p x265:wpp=1"])
def test_a_heic_tile_that_is_damaged_or_ends_early_is_refused(server, rng, options):
    image = random_image(rng, 192, 128)
    whole, top = (heic(image[:rows], options) for rows in (192, 128))
    data = find_box(whole, b"mdat")[8:]
    properties = [find_box(whole, b"hvcC"), size_box(128, 192)]

    def reply(data):
        return server.post_raw("/process", container("heic", [Item(b"hvc1", data, properties)]))

    assert reply(data).status == 200
    kept = len(data) // 2
    for flawed in data[:kept] + b"\xaa" * (len(data) - kept), find_box(top, b"mdat")[8:]:
        reply(flawed).problem(422, "corrupt_image")
