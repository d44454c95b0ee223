"""Colour and density. Expected colours come from Pillow's ImageCms, Chromium and arithmetic."""

import base64
import io
import struct

import numpy as np
import pytest
import reference_pixels
from browser import pixels_of
from client import png_chunks, random_image, read_png, write_png
from heif_files import avif, find_box, jxl
from icc_files import (
    as_pillow_shows,
    in_srgb,
    lab_table,
    matrix_tags,
    parametric_curve,
    power_curve,
    profile,
    sampled_curve,
    table_profile,
)
from image_files import exif, iccp_chunk, opened, saved
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageSequence
from tools import require_format

each = pytest.mark.parametrize
RAMP = np.linspace(0, 1, 1024)
SCANNER = lab_table(3, lambda r, g, b: (25 * r + 60 * g + 15 * b, 50 * (r - g), 40 * (g - b)))
PRESS = lab_table(4, lambda c, m, y, k: ((1 - k) * (95 - 20 * (c + m)), 30 * (m - c), 40 * (y - c)))
ADOBE = profile(b"RGB ", matrix_tags(power_curve(2.2)))
RGB_PROFILES = {
    "one curve": ADOBE,
    "three curves": profile(
        b"RGB ",
        matrix_tags(
            power_curve(1.8),
            sampled_curve(RAMP**2.4),
            parametric_curve(3, 2.2, 0.91, 0.09, 0.22, 0.08),
        ),
    ),
    "tables": table_profile(b"RGB ", A2B0=SCANNER),
    "tables and a matrix": profile(
        b"RGB ", matrix_tags(power_curve(1)) | {b"A2B0": SCANNER}, connection=b"Lab "
    ),
}
GREY_PROFILES = {
    "light": profile(b"GRAY", {b"kTRC": power_curve(1.8)}),
    "lightness": profile(b"GRAY", {b"kTRC": sampled_curve(RAMP**0.8)}, connection=b"Lab "),
}


def cicp(primaries, transfer, full_range=1):
    return b"cICP", bytes([primaries, transfer, 0, full_range])


def gama(encoding_gamma):
    return b"gAMA", struct.pack(">I", round(100000 * encoding_gamma))


def chrm(green=(30000, 60000), white=(31270, 32900)):
    return b"cHRM", struct.pack(">8I", *white, 64000, 33000, *green, 15000, 6000)


def srgb_level(light):
    light = np.clip(light, 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def result(server, data, kind, **keys):
    require_format(server, kind)
    reply = server.post_raw("/process", data, format=kind, **keys)
    assert "Blurd-Warning" not in reply.headers
    return reply.file("image/x-tga" if kind == "tga" else f"image/{kind}")


def chunk_names(data):
    return {name for name, _ in png_chunks(data)} - {b"IHDR", b"IDAT", b"IEND"}


def patches(channels):
    """Flat squares of 16 pixels, whose centres survive a lossy format."""
    colours = np.array([[(200, 90, 70), (70, 160, 110), (128, 128, 128), (40, 40, 60)]], np.uint8)
    return colours[..., :channels].repeat(16, 0).repeat(16, 1)


def centres(image):
    return image[8, 8::16, :3].astype(int)


@pytest.fixture(scope="module")
def as_chromium_shows(chromium):
    def shown(data):
        chromium.get("about:blank")  # The playground, if it is still open, forbids data: URLs.
        script = "const i = new Image(); i.src = arguments[0]; return document.body.appendChild(i)"
        url = "data:image/png;base64," + base64.b64encode(data).decode()
        return pixels_of(chromium, chromium.execute_script(script, url))

    return shown


@each("name", RGB_PROFILES)
@each("channels", [3, 4])
@each("depth", [8, 16])
def test_srgb_converts_by_the_profile(server, rng, name, channels, depth):
    image, icc = random_image(rng, 70, 1100, channels), RGB_PROFILES[name]
    scale = 257 if depth == 16 else 1
    data = write_png(image.astype(f"uint{depth}") * scale, [iccp_chunk(icc)])
    got = server.pixels("/process", data, profile="srgb") / scale
    error = abs(got[..., :3] - in_srgb(Image.fromarray(image[..., :3]), icc))
    # lcms2 resamples tables, which rounds off the corners where colours leave sRGB.
    assert error.mean() < 0.5 and np.quantile(error, 0.9 if "tables" in name else 1) <= 1
    assert_array_equal(got[..., 3:], image[..., 3:])


@each("name", GREY_PROFILES)
def test_grey_stays_grey_in_srgb(server, name):
    image, icc = np.arange(256, dtype=np.uint8).reshape(8, 32), GREY_PROFILES[name]
    got = server.pixels("/process", write_png(image, [iccp_chunk(icc)]), profile="srgb")
    assert got.shape[2] == 1
    assert_allclose(got, in_srgb(Image.fromarray(image), icc)[..., 1:2], atol=1)


def test_sixteen_bits_are_converted_to_the_level(server):
    image = np.arange(65536, dtype=np.uint16).reshape(256, 256, 1)
    got = server.pixels("/process", write_png(image, [gama(1)]), profile="srgb")
    assert_allclose(got, 65535 * srgb_level(image / 65535), atol=1)


@each("name", ["one curve", "tables"])
def test_a_large_jpeg_is_converted_before_the_first_step(server, rng, name):
    """It is large enough for a GPU to decode."""
    data = saved(random_image(rng, 300, 400), "JPEG", icc_profile=RGB_PROFILES[name])
    converted = server.pixels("/process", data, profile="srgb")
    assert abs(converted - as_pillow_shows(data)).mean() < 0.5
    got = server.pixels("/blur", data, sigma=2, profile="srgb")
    assert_array_equal(got, server.pixels("/blur", converted, sigma=2))


@each("kind", ["png", "jpeg", "webp"])
def test_srgb_writes_no_description(server, kind):
    source = write_png(patches(3), [cicp(12, 13), iccp_chunk(ADOBE), gama(0.5), chrm()])
    data = result(server, source, kind, profile="srgb")
    assert not Image.open(io.BytesIO(data)).info.get("icc_profile")
    assert kind != "png" or not chunk_names(data)


@each(
    "chunks",
    [
        [],
        [iccp_chunk(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())],
        [gama(0.45455), chrm()],
        [(b"sRGB", b"\0"), gama(1)],
        [cicp(1, 13), iccp_chunk(ADOBE)],
    ],
)
def test_an_srgb_picture_is_left_alone(server, rng, chunks):
    image = random_image(rng, 30, 40, 3, np.uint16)
    assert_array_equal(server.pixels("/process", write_png(image, chunks), profile="srgb"), image)
    webp = result(server, write_png(patches(3), chunks), "webp", lossless=True)
    assert_allclose(as_pillow_shows(webp), patches(3), atol=1)


DESCRIPTIONS = {
    **{f"primaries {code}": [cicp(code, 13)] for code in (4, 5, 6, 7, 8, 9, 10, 11, 12, 22)},
    **{f"transfer {code}": [cicp(1, code)] for code in (1, 4, 5, 6, 7, 8, 11, 14, 15)},
    "unknown primaries": [cicp(99, 13), gama(1)],
    "narrow range": [cicp(12, 13, full_range=0)],
    "cICP before a profile": [cicp(12, 8), iccp_chunk(ADOBE)],
    "a profile before gAMA": [iccp_chunk(ADOBE), gama(1)],
    "gAMA near sRGB": [gama(0.44)],
    "gAMA and cHRM": [gama(1 / 1.8), chrm(green=(21000, 71000), white=(34570, 35850))],
    "cHRM alone": [chrm(green=(21000, 71000))],
    "gAMA of zero": [gama(0)],
    "cHRM of zeros": [gama(1), (b"cHRM", bytes(32))],
}


@each("name", DESCRIPTIONS)
def test_a_pngs_description_means_what_it_does_to_chromium(server, as_chromium_shows, name):
    data = write_png(patches(3), DESCRIPTIONS[name])
    got = server.pixels("/process", data, profile="srgb")
    assert_allclose(centres(got), centres(as_chromium_shows(data)), atol=1)


KEPT = {
    "linear": write_png(patches(3), [gama(1)]),
    "linear grey": write_png(patches(1), [gama(1)]),
    "Display P3": write_png(patches(3), [cicp(12, 13)]),
    "wide and linear": write_png(patches(3).astype(np.uint16) * 257, [cicp(12, 8)]),
    "gAMA and cHRM": write_png(patches(3), DESCRIPTIONS["gAMA and cHRM"]),
    "cICP before a profile": write_png(patches(3), DESCRIPTIONS["cICP before a profile"]),
    "grey profile": write_png(patches(1), [iccp_chunk(GREY_PROFILES["light"])]),
}


@each("name", KEPT)
@each(
    ("kind", "lossless"),
    [
        ("png", False),
        ("jpeg", False),
        ("webp", False),
        ("webp", True),
        ("bmp", False),
        ("avif", False),
    ],
)
def test_keep_looks_as_the_source_did(server, as_chromium_shows, name, kind, lossless):
    data = result(server, KEPT[name], kind, quality=100, lossless=lossless)
    want = centres(as_chromium_shows(KEPT[name]))
    assert_allclose(centres(as_chromium_shows(data)), want, atol=3)
    if lossless:
        assert_array_equal(opened(data, "RGB"), opened(KEPT[name], "RGB"))


@each("name", KEPT)
@each("kind", ["tiff", "tga"])
def test_keep_in_formats_that_browsers_lack(server, as_chromium_shows, name, kind):
    data = result(server, KEPT[name], kind, depth=8)
    want = centres(as_chromium_shows(KEPT[name]))
    assert_allclose(centres(as_pillow_shows(data)), want, atol=1)


@each("name", ["one curve", "tables"])
def test_a_format_with_no_profile_gets_srgb(server, name):
    source = write_png(patches(3), [iccp_chunk(RGB_PROFILES[name])])
    assert_allclose(opened(result(server, source, "tga")), as_pillow_shows(source), atol=1)


@each("kind", ["avif", "jxl"])
def test_a_sources_code_points_become_a_profile(server, as_chromium_shows, kind):
    require_format(server, kind)
    source = {
        "avif": lambda: avif(patches(3), options="--lossless --cicp 12/13/0"),
        "jxl": lambda: jxl(patches(3), "-d 0 -x color_space=RGB_D65_DCI_Rel_SRG"),
    }[kind]()
    got = as_pillow_shows(result(server, source, "webp", lossless=True))
    assert_allclose(centres(got), centres(as_chromium_shows(KEPT["Display P3"])), atol=1)


@each("kind", ["png", "jpeg"])
def test_wide_colours_are_not_clipped(server, kind):
    """The profile also serves a program that does not know cICP."""
    image = np.full((16, 16, 3), (0, 250, 0), np.uint8)
    data = result(server, write_png(image, [cicp(12, 13)]), kind, quality=100)
    assert_allclose(opened(data).astype(int), image, atol=1)
    icc = ImageCms.getOpenProfile(io.BytesIO(Image.open(io.BytesIO(data)).info["icc_profile"]))
    assert_allclose(icc.profile.green_colorant[0], (0.292, 0.692, 0.042), atol=0.001)


def test_deep_linear_shadows_do_not_band_in_eight_bits(server):
    image = np.arange(0, 256, 4, dtype=np.uint16).reshape(1, -1, 1)
    got = opened(result(server, write_png(image, [gama(1)]), "bmp"), "L")
    assert_allclose(got, 255 * srgb_level(image / 65535), atol=0.6)


def test_a_grey_profile_counts_when_the_background_has_colour(server):
    image = np.full((16, 32, 2), (128, 255), np.uint8)
    image[:, 16:, 1] = 0
    source = write_png(image, [iccp_chunk(GREY_PROFILES["light"])])
    data = result(server, source, "jpeg", quality=100, background="c83214")
    grey = 255 * srgb_level((128 / 255) ** 1.8)
    assert_allclose(centres(as_pillow_shows(data)), [[grey] * 3, [200, 50, 20]], atol=2)


def pq_level(nits):
    power = (nits / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg_level(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    high = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


@each(("transfer", "level_of"), [(16, pq_level), (18, hlg_level)])
def test_hdr_is_carried_or_tone_mapped(server, transfer, level_of):
    nits = np.array([0, 2, 20, 100, 203, 400, 1000])
    image = np.rint(65535 * level_of(nits)).astype(np.uint16).reshape(1, -1, 1).repeat(3, 2)
    source = write_png(image, [cicp(9, transfer)])
    assert_array_equal(server.pixels("/process", source), image)
    assert chunk_names(result(server, source, "png")) == {b"cICP"}

    in_png = server.pixels("/process", source, profile="srgb", depth=8)
    in_webp = as_pillow_shows(result(server, source, "webp", lossless=True))
    want = [*(255 * srgb_level(nits[:4] / 203)), 225, 240, 249]
    for got in (in_png, in_webp):
        assert_allclose(got[0], np.transpose([want] * 3), atol=0.6)


@each("channels", [3, 4])
def test_hdr_in_an_avif_is_coded_in_ten_bits(server, channels):
    image = np.dstack([patches(3), patches(1)])[..., :channels]
    data = result(server, write_png(image, [cicp(9, 16)]), "avif", quality=95)
    assert set(find_box(data, b"pixi")[13:]) == {10}
    got = server.pixels("/process", data, depth=8)
    assert_allclose(centres(got), centres(image), atol=1)
    assert_array_equal(got[..., 3:], image[..., 3:])


@each(("transfer", "level_of"), [(16, pq_level), (18, hlg_level)])
@each("channels", [1, 4])
def test_an_overlay_keeps_its_light_on_an_hdr_image(server, rng, transfer, level_of, channels):
    """The matrix is BT.2087's."""
    to_bt2020 = np.array(
        [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    )
    logo = random_image(rng, 9, 12, channels) | 15
    logo[..., 3:] = 255
    image = write_png(random_image(rng, 9, 12, 3, np.uint16), [cicp(9, transfer)])
    reply = server.post_json("/process", image, steps=[{"op": "overlay", "source": logo}])
    light = (
        reference_pixels.to_light(np.broadcast_to(logo[..., :3], (9, 12, 3)) / 255) @ to_bt2020.T
    )
    assert_allclose(reply.pixels(), 65535 * level_of(203 * light), atol=20)
    assert reply.warnings() == []


def test_an_hdr_overlay_is_tone_mapped_unless_the_image_is_like_it(server, rng):
    levels = np.rint(65535 * pq_level(rng.uniform(40, 90, (9, 12, 3)))).astype(np.uint16)
    logo, image = write_png(levels, [cicp(9, 16)]), random_image(rng, 9, 12, 3, np.uint16)

    def laid_on(chunks, **keys):
        steps = [{"op": "overlay", "source": logo}]
        return server.post_json("/process", write_png(image, chunks), steps=steps, **keys).file(
            "image/png"
        )

    assert_array_equal(read_png(laid_on([cicp(9, 16)])), levels)
    want = server.pixels("/process", logo, profile="srgb", depth=8)
    for chunks in [], [iccp_chunk(RGB_PROFILES["one curve"])], [cicp(12, 18)]:
        assert_allclose(
            server.pixels("/process", laid_on(chunks), profile="srgb", depth=8), want, atol=1
        )


def test_hdr_colours_get_srgbs_primaries(server):
    nits, to_bt709 = (
        np.array([90, 50, 20]),
        [  # BT.2407
            [1.6605, -0.5876, -0.0728],
            [-0.1246, 1.1329, -0.0083],
            [-0.0182, -0.1006, 1.1187],
        ],
    )
    image = np.rint(65535 * pq_level(nits)).astype(np.uint16).reshape(1, 1, 3)
    got = opened(result(server, write_png(image, [cicp(9, 16)]), "bmp"))
    assert_allclose(got[0, 0], 255 * srgb_level(to_bt709 @ nits / 203), atol=0.6)


@each("name", ["one curve", "tables"])
@each("kind", ["png", "webp"])
def test_every_frame_is_converted(server, rng, name, kind):
    icc, frames = RGB_PROFILES[name], [Image.fromarray(random_image(rng, 20, 30)) for _ in range(3)]
    source = saved(frames[0], "PNG", save_all=True, append_images=frames[1:], icc_profile=icc)
    data = result(server, source, kind, frames="all", profile="srgb", lossless=True)
    got = [
        np.asarray(f.convert("RGB")) for f in ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    ]
    assert abs(np.subtract(got, [in_srgb(frame, icc) for frame in frames])).mean() < 0.5


def test_an_animation_gets_an_equivalent_profile(server):
    frames = [Image.fromarray(patches(1)[..., 0] + level) for level in (0, 9)]
    icc = GREY_PROFILES["light"]
    source = saved(frames[0], "PNG", save_all=True, append_images=frames[1:], icc_profile=icc)
    data = result(server, source, "webp", frames="all", lossless=True)
    assert Image.open(io.BytesIO(data)).n_frames == 2
    assert_allclose(as_pillow_shows(data), in_srgb(frames[0], icc), atol=1)


def cmyk_file(rng, kind, icc):
    return saved(Image.fromarray(random_image(rng, 40, 50, 4), "CMYK"), kind, icc_profile=icc)


@each("kind", ["jpeg", "tiff"])
def test_cmyk_goes_by_the_perceptual_table(server, rng, kind):
    require_format(server, kind)
    black = lab_table(4, lambda c, *_: (0 * c, 0 * c, 0 * c), points=2)
    icc = table_profile(b"CMYK", A2B0=PRESS, A2B1=black)
    source = cmyk_file(rng, kind, icc)
    data = result(server, source, "png")
    assert not chunk_names(data)
    assert abs(opened(data) - in_srgb(Image.open(io.BytesIO(source)), icc)).mean() < 0.5


def with_huge_grid(table):
    return table[:10] + b"\xff" + table[11:]


BROKEN = {
    "no tags": profile(b"RGB ", {}),
    "a cut curve": profile(b"RGB ", matrix_tags(sampled_curve(RAMP)[:40])),
    "a huge matrix": profile(b"RGB ", matrix_tags(power_curve(1), colorants=[(30000,) * 3] * 3)),
    "a device link": profile(b"RGB ", {b"A2B0": SCANNER}, kind=b"link", connection=b"Lab "),
    "a table for inks": table_profile(b"RGB ", A2B0=PRESS),
    "a grid of 100 MB": table_profile(b"RGB ", A2B0=with_huge_grid(SCANNER)),
    "not a profile": bytes(500),
}


@each("name", BROKEN)
def test_a_broken_profile_is_ignored_with_a_warning(server, name):
    source = write_png(patches(3), [iccp_chunk(BROKEN[name])])
    reply = server.post_raw("/process", source, profile="srgb")
    assert_array_equal(reply.pixels(), patches(3))
    assert "profile" in reply.headers["Blurd-Warning"]


@each(
    ("kind", "icc"),
    [("jpeg", table_profile(b"CMYK", A2B0=with_huge_grid(PRESS))), ("tiff", ADOBE)],
    ids=["broken", "not CMYK"],
)
def test_an_unusable_cmyk_profile_leaves_the_formula(server, rng, kind, icc):
    require_format(server, kind)
    source = cmyk_file(rng, kind, icc)
    reply = server.post_raw("/process", source)
    paper = 255 - np.asarray(Image.open(io.BytesIO(source)), float)
    assert_allclose(reply.pixels(), paper[..., :3] * paper[..., 3:] / 255, atol=0.5)
    assert "profile" in reply.headers["Blurd-Warning"]


def test_a_profiles_tables_count_against_the_budget(start_server):
    icc = table_profile(b"RGB ", A2B0=SCANNER, padd=bytes(3 << 20))
    server, source = start_server("--memory", "24M"), write_png(patches(3), [iccp_chunk(icc)])
    server.post_raw("/process", source, profile="srgb").problem(422, "image_too_large", "budget")
    assert server.post_raw("/process", source).status == 200


def dpi_of(data):
    return Image.open(io.BytesIO(data)).info.get("dpi")


@each("source", ["PNG", "JPEG", "BMP"])
@each("kind", ["png", "jpeg", "tiff", "bmp"])
def test_density_is_carried(server, rng, source, kind):
    data = saved(random_image(rng, 300, 400), source, dpi=(300, 150))
    assert_allclose(
        np.float64(dpi_of(result(server, data, kind, profile="srgb"))), (300, 150), atol=0.02
    )


@each(
    ("orientation", "orient", "dpi"),
    [(3, True, (204, 98)), (6, True, (98, 204)), (6, False, (204, 98))],
)
def test_a_turn_swaps_the_densities(server, orientation, orient, dpi):
    data = saved(patches(3), "JPEG", dpi=(204, 98), exif=b"Exif\0\0" + exif(orientation))
    assert dpi_of(result(server, data, "jpeg", orient=orient)) == dpi


@each("source", ["JPEG", "WEBP"])
def test_density_from_exif(server, source):
    tags = Image.Exif()
    tags.update({282: 100.0, 283: 50.0, 296: 3})  # In a centimetre.
    data = result(server, saved(patches(3), source, exif=tags), "png")
    assert dict(png_chunks(data))[b"pHYs"] == struct.pack(">IIB", 10000, 5000, 1)


def test_no_density_is_made_up(server):
    assert not chunk_names(result(server, saved(patches(3), "JPEG"), "png"))
    assert dpi_of(result(server, patches(3), "jpeg")) is None
