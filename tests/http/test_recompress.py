"""recompress=changed, checked against coefficients that tests/http/jpeg_blocks.py reads."""

import copy
import io

import numpy as np
import pytest
import reference_regions
from client import BACKEND, random_image
from icc_files import matrix_tags, power_curve, profile
from image_files import exif, icc_profile, jpeg_parts, jpeg_segment, opened, saved
from jpeg_blocks import random_blocks, read_blocks, write_blocks
from PIL import Image, ImageOps

each = pytest.mark.parametrize
APP1, APP2, APP13, APP14, COM = 0xE1, 0xE2, 0xED, 0xEE, 0xFE
SAMPLINGS = {
    "grey": [(1, 1)],
    "4:4:4": [(1, 1), (1, 1), (1, 1)],
    "4:2:2": [(2, 1), (1, 1), (1, 1)],
    "4:4:0": [(1, 2), (1, 1), (1, 1)],
    "4:2:0": [(2, 2), (1, 1), (1, 1)],
    "4:1:1": [(4, 1), (1, 1), (1, 1)],
    "thirds": [(3, 2), (1, 1), (1, 2)],
    "finer chroma": [(1, 1), (2, 2), (2, 1)],
}
# A GPU decodes pictures from this size. Both sides end within the first block of an MCU.
WIDTH, HEIGHT = 291, 227
BOX = {"regions": [{"box": [37, 21, 131, 100]}]}
FILL = {"op": "fill", "color": "e0e0e0", **BOX}


def send(server, file, *steps, **keys):
    spec = {"steps": list(steps), "format": "same", "recompress": "changed", **keys}
    return server.post_form("/process", image=file, spec=spec)


def recompressed(server, file, *steps, **keys):
    reply = send(server, file, *steps, **keys)
    assert reply.warnings() == []
    assert reply.headers["Blurd-Backend"] == keys.get("backend", BACKEND)
    return reply.file("image/jpeg")


def covered(cover, size=(HEIGHT, WIDTH)):
    return reference_regions.coverage(size, **cover).reshape(size)


def photo(rng, **options):
    return saved(random_image(rng, HEIGHT, WIDTH), "JPEG", **options)


def colour_blocks(rng):
    return random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS["4:2:0"])


def oriented(orientation):
    return jpeg_segment(APP1, b"Exif\0\0" + exif(orientation))


def assert_changes_only(source, file, touched):
    """Exactly the MCUs that hold one of the `touched` stored pixels differ."""
    result = read_blocks(file)
    assert (result.width, result.height) == (source.width, source.height)
    assert (result.sampling, result.quantisers) == (source.sampling, source.quantisers)
    differs = np.zeros(source.mcus, bool)
    for c, (h, v) in enumerate(source.sampling):
        inside = source.inside(c)
        blocks = (result.planes[c] != source.planes[c]).any(axis=2) & inside
        differs |= blocks.reshape(-1, v, source.mcus[1], h).any(axis=(1, 3))
        assert not result.planes[c][~inside, 1:].any()
    assert np.array_equal(differs, source.by_mcu(touched, np.any))


@each("sampling", SAMPLINGS)
def test_only_the_covered_mcus_change(server, rng, sampling):
    source = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS[sampling])
    cover = {"regions": [*BOX["regions"], {"box": [WIDTH - 2, HEIGHT - 40, WIDTH, HEIGHT]}]}
    file = recompressed(server, write_blocks(source, restart=5), FILL | cover)
    assert_changes_only(source, file, covered(cover) > 0)
    assert np.abs(opened(file)[34:94, 66:118] - 224.0).max() <= 2


@each("orientation", range(1, 9))
def test_regions_are_upright_and_the_file_stays_as_stored(server, rng, orientation):
    source = colour_blocks(rng)
    stored = write_blocks(source, oriented(orientation))
    reply = send(server, stored, FILL)
    result = Image.open(io.BytesIO(reply.file("image/jpeg")))
    assert dict(result.getexif()) == ({274: orientation} if orientation > 1 else {})
    upright = ImageOps.exif_transpose(result)
    assert upright.size == (int(reply.headers["Blurd-Width"]), int(reply.headers["Blurd-Height"]))
    assert np.abs(np.asarray(upright)[40:80, 56:112] - 224.0).max() <= 2

    places = Image.fromarray(np.arange(WIDTH * HEIGHT, dtype=np.int32).reshape(HEIGHT, WIDTH))
    places.getexif()[274] = orientation
    places = np.asarray(ImageOps.exif_transpose(places))
    touched = np.zeros(WIDTH * HEIGHT, bool)
    touched[places[covered(BOX, places.shape) > 0]] = True
    assert_changes_only(source, reply.body, touched.reshape(HEIGHT, WIDTH))

    unturned = recompressed(server, stored, FILL, orient=False)
    assert_changes_only(source, unturned, covered(BOX) > 0)
    assert Image.open(io.BytesIO(unturned)).getexif().get(274, 1) == orientation


STENCIL = np.zeros((HEIGHT, WIDTH, 1), np.uint8)
STENCIL[48:100, 64:200] = STENCIL[150:190, 20:40] = 255
COVERS = {
    # The second box has the MCUs beside the first coded again, and leaves their shared edge bare.
    "neighbours": {"regions": [{"box": [96, 48, 192, 144]}, {"box": [196, 40, 230, 150]}]},
    "ellipse": {"regions": [{"box": [20, 20, 300, 240], "shape": "ellipse"}]},
    "outside": {"regions": [{"box": [40, 30, 200, 160]}], "invert": True},
    "mask": {"mask": STENCIL},
}


@each("sampling", ["4:2:0", "4:4:0", "4:1:1"])
@each("cover", COVERS)
def test_no_byte_depends_on_a_covered_mcu_or_a_block_outside_the_picture(
    server, rng, cover, sampling
):
    source = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS[sampling])
    hidden = source.by_mcu(covered(COVERS[cover]) == 1, np.all)
    assert hidden.sum() > 10
    other = copy.deepcopy(source)
    for c, plane in enumerate(other.planes):
        secret = source.of_mcus(hidden, c) | ~source.inside(c)
        plane[secret] = rng.integers(-9, 10, plane[secret].shape)
    step = {"op": "fill", "color": "c03020", **COVERS[cover]}
    first, second = (recompressed(server, write_blocks(blocks), step) for blocks in (source, other))
    assert first == second
    assert_changes_only(source, first, covered(COVERS[cover]) > 0)


def test_detail_that_is_clipped_to_the_fills_colour_goes(server, rng):
    source = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS["grey"])
    source.quantisers[0][0] = 8
    source.planes[0][..., 0] = 250
    file = write_blocks(source)
    assert opened(file).min() == 255
    result = recompressed(server, file, FILL | {"color": "ffffff"})
    assert_changes_only(source, result, covered(BOX) > 0)
    assert not read_blocks(result).planes[0][3:12, 5:16, 1:].any()


def test_any_step_counts_by_what_it_covers(server, rng):
    source = colour_blocks(rng)
    logo = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
    logo[176:208, 16:64] = (255, 0, 0, 128)
    blurred = {"regions": [{"box": [160, 32, 256, 96]}]}
    steps = [
        {"op": "blur", "sigma": 6, "isolate": True, **blurred},
        {"op": "overlay", "source": logo},
        FILL,
    ]
    touched = (covered(blurred) + covered(BOX) + logo[..., 3]) > 0
    assert_changes_only(source, recompressed(server, write_blocks(source), *steps), touched)
    assert_changes_only(source, recompressed(server, write_blocks(source)), touched & False)


@each("style", ["fill", "pixelate", "blur"])
def test_redact_keeps_the_rest_and_can_give_its_record(server, rng, style):
    source = colour_blocks(rng)
    outputs = [{"name": "picture"}, {"name": "record", "format": "json"}]
    step = {"op": "redact", "style": style, **BOX}
    parts = send(server, write_blocks(source), step, outputs=outputs).parts()
    assert_changes_only(source, parts["picture"].body, covered(BOX) > 0)
    assert [region["box"] for region in parts["record"].json()["regions"]] == [[37, 21, 131, 100]]


@each("groups", [["rights"], ["location"]])
def test_carried_metadata_has_the_kept_orientation(server, rng, groups):
    tags = Image.Exif()
    tags.update({274: 8, 33432: "Example Rights"})
    result = recompressed(server, photo(rng, exif=tags), FILL, metadata=groups)
    assert result.count(b"Exif\0\0") == 1
    kept = Image.open(io.BytesIO(result)).getexif()
    assert (kept[274], 33432 in kept) == (8, groups == ["rights"])


@each("subsampling", [0, 1, 2])
def test_the_sources_entropy_coding_makes_no_difference(server, rng, subsampling):
    image = random_image(rng, HEIGHT, WIDTH)
    ways = [{}, {"progressive": True}, {"optimize": True}]
    files = [saved(image, "JPEG", subsampling=subsampling, **way) for way in ways]
    (result,) = {recompressed(server, file, FILL) for file in files}
    assert_changes_only(read_blocks(files[0]), result, covered(BOX) > 0)


def test_the_rest_of_a_changed_mcu_is_nearly_as_it_was(server, rng):
    file = saved(np.kron(random_image(rng, 30, 40), np.ones((8, 8, 1), np.uint8)) // 2 + 64, "JPEG")
    dot = {"regions": [{"box": [32, 32, 34, 34]}]}
    source, result = read_blocks(file), read_blocks(recompressed(server, file, FILL | dot))
    assert np.array_equal(result.planes[0][4:6, 5], source.planes[0][4:6, 5])


def test_nothing_but_the_picture_and_its_colours_reaches_the_result(server, rng):
    icc = icc_profile()
    clean = photo(rng, icc_profile=icc, dpi=(300, 150))
    second = saved(random_image(rng, 20, 20), "JPEG", comment=b"SECRET")
    jfif, *rest = jpeg_parts(clean)
    hiding = [
        jpeg_segment(APP1, b"Exif\0\0" + exif(6) + second),
        jpeg_segment(APP1, b"http://ns.adobe.com/xap/1.0/\0<SECRET/>"),
        jpeg_segment(APP2, b"FPXR\0SECRET"),
        jpeg_segment(APP13, b"Photoshop 3.0\0" + second),
        jpeg_segment(COM, b"SECRET"),
    ]
    laden = b"".join([b"\xff\xd8", jfif, *hiding, *rest, second, b"\0\0\0\x18ftypmp42SECRET"])
    result = recompressed(server, laden, FILL)
    assert result == recompressed(server, b"".join([b"\xff\xd8", jfif, oriented(6), *rest]), FILL)
    read_blocks(result)
    info = Image.open(io.BytesIO(result)).info
    assert (info["icc_profile"], info["dpi"]) == (icc, (300, 150))


def test_colour_can_be_added_to_a_grey_file(server, rng):
    source = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS["grey"])
    file = write_blocks(source)
    got = opened(recompressed(server, file, FILL | {"color": "c03020"}))
    assert np.abs(got[32:88, 48:120] - np.array([192, 48, 32])).max() <= 3
    assert np.array_equal(got[104:], opened(file, "RGB")[104:])


def test_an_rgb_file_with_16_bit_quantisers_stays_so(server, rng):
    source = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS["4:4:4"])
    source.quantisers[1][63] = 300
    file = write_blocks(source, jpeg_segment(APP14, b"Adobe\0\x64" + bytes(5)))
    result = recompressed(server, file, FILL | {"color": "c03020"})
    assert_changes_only(source, result, covered(BOX) > 0)
    assert np.abs(opened(result)[32:88, 48:120] - np.array([192, 48, 32])).max() <= 2
    assert np.array_equal(opened(result)[104:], opened(file)[104:])


@each(
    "step",
    [
        {"op": "resize", "width": 40},
        {"op": "crop", "width": 100, "height": 100},
        {"op": "rotate", "angle": 180},
        {"op": "flip", "direction": "vertical"},
    ],
)
def test_a_step_that_moves_pixels_is_refused_only_from_jpeg_to_jpeg(server, rng, step):
    file = photo(rng)
    for shrinks in (False, True):
        reply = send(server, file, step, FILL | {"regions": []}, shrink_on_load=shrinks)
        assert reply.problem(400, "bad_spec", "moves pixels")["field"] == "recompress"
    for source, kind in [(file, "png"), (random_image(rng, HEIGHT, WIDTH), "jpeg")]:
        ordinary = send(server, source, step, format=kind, recompress="all")
        assert send(server, source, step, format=kind).file(f"image/{kind}") == ordinary.body


def test_each_output_has_its_own_changes(server, rng):
    source = colour_blocks(rng)
    file = write_blocks(source)
    more = FILL | {"regions": [{"box": [200, 150, 240, 200]}]}
    small = {"name": "small", "steps": [{"op": "resize", "width": 40}]}
    outputs = [{"name": "more", "steps": [more]}, {"name": "less"}]
    parts = send(server, file, FILL, outputs=[*outputs, small | {"recompress": "all"}]).parts()
    assert parts["more"].body == recompressed(server, file, FILL, more)
    assert parts["less"].body == recompressed(server, file, FILL)
    assert opened(parts["small"].body).shape[1] == 40
    refused = send(server, file, FILL, outputs=[*outputs, small]).problem(400, "bad_spec")
    assert refused["field"] == "outputs[2].recompress"


def test_what_changes_every_pixel_gets_a_warning_and_the_sources_tables(server, rng):
    file = photo(rng, quality=40, icc_profile=profile(b"RGB ", matrix_tags(power_curve(2.2))))
    for steps, keys in [([{"op": "blur", "sigma": 2}], {}), ([], {"profile": "srgb"})]:
        reply = send(server, file, *steps, **keys)
        assert ["kept no block" in warning for warning in reply.warnings()] == [True]
        assert read_blocks(reply.body).quantisers == read_blocks(file).quantisers
        ordinary = send(server, file, *steps, **keys, recompress="all", quality=40)
        assert np.abs(opened(reply.body) - opened(ordinary.body).astype(int)).mean() < 2
        assert np.abs(opened(reply.body) - opened(file).astype(int)).mean() > 0.1


def test_the_quality_is_the_sources_whatever_is_asked(server, rng):
    file = photo(rng)
    result = recompressed(server, file, FILL)
    reply = send(server, file, FILL, quality=20)
    assert reply.body == result
    assert ["quality was not used" in warning for warning in reply.warnings()] == [True]
    assert recompressed(server, file, FILL, max_bytes=len(result)) == result
    too_small = send(server, file, FILL, max_bytes=len(result) - 1)
    too_small.problem(422, "image_too_large", "recompress=all")


def test_files_whose_blocks_cannot_be_kept_say_why(server, rng):
    cmyk = saved(Image.new("CMYK", (WIDTH, HEIGHT)), "JPEG")
    send(server, cmyk, FILL).problem(400, "bad_spec", "CMYK")
    source = colour_blocks(rng)
    source.quantisers[0][5] = 0
    send(server, write_blocks(source), FILL).problem(422, "corrupt_image", "quantisation")
    source.quantisers[0][5] = 1
    source.planes[0][20, 20, 5] = 1024
    send(server, write_blocks(source), FILL).problem(422, "corrupt_image", "coefficient")
    source.planes[0][20, 20, 5] = 1023
    assert_changes_only(source, recompressed(server, write_blocks(source), FILL), covered(BOX) > 0)
    send(server, photo(rng)[:-500], FILL).problem(422, "corrupt_image")


def test_both_back_ends_give_the_same_bytes(gpu_server, rng):
    files = [photo(rng, progressive=True), saved(random_image(rng, 120, 140), "JPEG")]
    for orientation, sampling in enumerate(SAMPLINGS.values(), 1):
        blocks = random_blocks(rng, WIDTH, HEIGHT, sampling)
        files.append(write_blocks(blocks, oriented(orientation)))
    # Too dense for the device's encoder, which then has the host decode the file too.
    dense = random_blocks(rng, WIDTH, HEIGHT, SAMPLINGS["grey"])
    dense.quantisers[0] = [1] * 64
    dense.planes[0][...] = rng.choice([-70, 70], dense.planes[0].shape)
    steps = [FILL | {"color": "c03020"}, {"op": "blur", "sigma": 3, "mask": STENCIL[:100, :100]}]
    for file in [*files, write_blocks(dense)]:
        on_gpu = recompressed(gpu_server, file, *steps, backend="gpu")
        assert on_gpu == recompressed(gpu_server, file, *steps, backend="cpu")
