"""Damage to pixels is refused; blemishes that viewers ignore are ignored.

Only PNG has checksums, so some files are in doubt. These are read: one of the right length whose
end is zeros, unless it is a PNG or a JPEG; a JPEG cut in its last few blocks and padded, or
followed by enough varied bytes to decode; and a few in a hundred arithmetic JPEGs that were cut and
given an end marker. These are refused, since they look padded: a JPEG with no end marker whose own
data ends in eight equal bytes, and a PNG that ends before its Adler-32 in four zeros.
"""

import struct
import zlib

import numpy as np
import pytest
from client import png_chunk, png_chunks, random_image, write_png
from image_files import (
    BMP_RLE8,
    bmp_file,
    exif,
    gif_file,
    icc_profile,
    iccp_chunk,
    jpeg_parts,
    jpeg_segment,
    opened,
    png_file,
    riff_chunk,
    saved,
    webp_animation,
)
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

each = pytest.mark.parametrize
each_kind = each(
    ("kind", "options"),
    [
        ("PNG", {}),
        ("JPEG", {}),
        ("JPEG", {"progressive": True}),
        ("WEBP", {}),
        ("WEBP", {"lossless": True}),
        ("GIF", {}),
        ("BMP", {}),
        ("PPM", {}),
    ],
)


@pytest.fixture
def image(rng):
    return random_image(rng, 64, 80)


def with_pixel_data(image, change):
    """A PNG with true CRCs, whose zlib stream is change(filtered rows)."""
    header, (_, stream), end = png_chunks(write_png(image))
    return png_file([header, (b"IDAT", change(zlib.decompress(stream))), end])


@each_kind
def test_a_cut_file_is_refused(server, image, kind, options):
    data = saved(image, kind, **options)
    for size in (20, len(data) // 2, len(data) - 30):
        server.post_raw("/process", data[:size]).problem(422, "corrupt_image")


@each_kind
def test_trailing_bytes_are_ignored(server, rng, image, kind, options):
    data = saved(image, kind, **options)
    got = server.post_raw("/process", data + rng.bytes(999)).pixels()
    assert_allclose(got.astype(int), opened(data, "RGB"), atol=4 if kind == "JPEG" else 0)


@each("progressive", [False, True])
def test_half_a_jpeg_with_an_end_marker_is_refused(server, image, progressive):
    data = saved(image, "JPEG", progressive=progressive)
    for size in (len(data) // 2, data.rindex(b"\xff\xda")):
        server.post_raw("/process", data[:size] + b"\xff\xd9").problem(422, "corrupt_image")


@each(
    ("kind", "options", "ending"),
    [
        ("PNG", {}, png_chunk(b"IEND", b"")),
        ("JPEG", {}, b"\xff\xd9"),
        ("JPEG", {"optimize": True}, b"\xff\xd9"),
        ("JPEG", {"progressive": True}, b"\xff\xd9"),
        ("GIF", {}, b"\0;"),
    ],
    ids=["PNG", "JPEG", "optimised JPEG", "progressive JPEG", "GIF"],
)
def test_a_cut_file_is_refused_whatever_fills_it_up(server, image, kind, options, ending):
    data = saved(image, kind, **options)
    for missing in (len(data) // 2, 300, 100):
        for filling in (ending, bytes(missing), bytes(50000)):
            server.post_raw("/process", data[:-missing] + filling).problem(422, "corrupt_image")
    filled = data[:-300] + bytes(50000) + ending
    server.post_raw("/process", filled).problem(422, "corrupt_image")


def test_zeros_do_not_stand_for_a_pngs_last_pixels(server, image):
    data = with_pixel_data(image, lambda rows: zlib.compress(rows, 0))  # Stored, byte for byte.
    end = len(data) - 20  # Before the Adler-32, the CRC and IEND.
    server.post_raw("/process", data[: end - 8] + bytes(8)).problem(422, "corrupt_image")


def test_a_checksum_does_not_stand_for_a_lost_idat(server, image):
    header, (_, stream), end = png_chunks(with_pixel_data(image, lambda r: zlib.compress(r, 0)))
    pieces = [(b"IDAT", stream[:-8]), (b"iDAT", stream[-8:-4]), (b"IDAT", stream[-4:])]
    server.post_raw("/process", png_file([header, *pieces, end])).problem(422, "corrupt_image")


def test_a_flat_jpeg_is_not_taken_for_padding(server):
    data = saved(Image.new("L", (256, 256), 128), "JPEG", optimize=True)
    assert data.endswith(bytes(200) + b"\xff\xd9")
    assert (server.post_raw("/process", data).pixels() == 128).all()


def test_a_progressive_jpeg_may_leave_scans_out(server, image):
    data = saved(image, "JPEG", progressive=True)
    last = data.rindex(b"\xff\xc4")  # Each of these scans starts with its Huffman table.
    for size in (last, data.rindex(b"\xff\xc4", 0, last)):
        reply = server.post_raw("/process", data[:size] + b"\xff\xd9")
        assert_allclose(reply.pixels().astype(int), opened(data[:size] + b"\xff\xd9"), atol=4)
        assert "scans" in reply.headers["Blurd-Warning"]
        for filling in (b"", bytes(999)):
            server.post_raw("/process", data[:size] + filling).problem(422, "corrupt_image")


@each("kind", ["PNG", "GIF", "WEBP"])
def test_only_the_first_frame_must_be_whole(server, rng, kind):
    first, second = (Image.fromarray(random_image(rng, 40, 60)) for _ in range(2))
    data = saved(first, kind, save_all=True, append_images=[second], duration=100, lossless=True)
    size = len(data) * 7 // 8
    for damaged in (data[:size], data[:-40], data[:size].ljust(len(data), b"\0")):
        reply = server.post_raw("/process", damaged)
        assert_array_equal(reply.pixels()[..., :3], opened(data, "RGB"))
        assert reply.headers["Blurd-Warning"]
    server.post_raw("/process", data[: len(data) // 8]).problem(422, "corrupt_image", "cut short")


def test_a_gif_needs_no_palette_and_nothing_after_its_last_pixel(server, rng):
    indices = rng.integers(1, 128, (19, 21))
    data = gif_file(indices, None, screen=(21, 19))
    # The trailer, the empty sub-block and the end code take a byte each.
    for size in range(len(data) - 3, len(data) + 1):
        got = server.post_raw("/process", data[:size] + bytes(size % 2)).pixels()
        assert_array_equal(got, np.dstack([indices] * 3))
    for filling in (b"", b";", b"\0;", bytes(9)):
        server.post_raw("/process", data[:-4] + filling).problem(422, "corrupt_image")


def test_a_run_length_bmp_ends_with_its_last_pixel(server, rng):
    palette, codes = rng.integers(0, 256, (4, 3)), bytes.fromhex("0301 0000 0003 010203")
    data = bmp_file((3, 2), 8, codes, compression=BMP_RLE8, palette=palette)
    want = palette[np.array([[1, 2, 3], [1, 1, 1]])]
    assert_array_equal(server.post_raw("/process", data).pixels(), want)
    server.post_raw("/process", data[:-5] + bytes(99)).problem(422, "corrupt_image")


@each("tail", [b"", bytes(99), b"\xff" * 99, b"EXIF\x63\0\0\0cut"], ids=len)
def test_anything_may_follow_a_webps_pixels(server, rng, tail):
    data = saved(random_image(rng, 20, 30, 4), "WEBP")
    for claimed in (len(data + tail) - 8, 1 << 20):
        changed = b"RIFF" + struct.pack("<I", claimed) + data[8:] + tail
        assert_array_equal(server.post_raw("/process", changed).pixels(), opened(data))


@each("where", ["before", "inside"])
def test_webp_chunks_are_limited_up_to_the_first_frames_end(server, image, where):
    def with_chunks(count):
        chunks = {where: riff_chunk(b"junk", b"") * (count - 4)}  # VP8X, ANIM, ANMF and VP8L.
        return server.post_raw("/process", webp_animation(image, (80, 64), (0, 0), **chunks))

    assert_array_equal(with_chunks(1000).pixels(), image)
    with_chunks(1001).problem(422, "image_too_large", "chunks")


def test_any_number_of_webp_chunks_may_follow_the_first_frame(server, rng):
    frame = random_image(rng, 2, 3)
    after = riff_chunk(b"junk", b"") * 100000 + riff_chunk(b"EXIF", exif(3))
    data = webp_animation(frame, (3, 2), (0, 0), frames=5000, after=after)
    assert_array_equal(server.post_raw("/process", data).pixels(), frame[::-1, ::-1])


def test_a_webp_frame_outside_its_canvas_is_refused(server, image):
    data = webp_animation(image, (80, 64), (2, 0))
    server.post_raw("/process", data).problem(422, "corrupt_image", "canvas")


def test_a_jpeg_whose_height_comes_last_is_told_so(server, image):
    data = bytearray(saved(image, "JPEG"))
    at = data.index(b"\xff\xc0") + 5
    data[-2:-2] = jpeg_segment(0xDC, data[at : at + 2])
    data[at : at + 2] = bytes(2)
    server.post_raw("/process", bytes(data)).problem(422, "corrupt_image", "DNL")


def test_half_a_webp_with_true_sizes_is_refused(server, image):
    for lossless in (False, True):
        data = saved(image, "WEBP", lossless=lossless)
        size = len(data) // 4 * 2
        head = struct.pack("<4sI8sI", b"RIFF", size - 8, data[8:16], size - 20)
        server.post_raw("/process", head + data[20:size]).problem(422, "corrupt_image")


JPEG_BLEMISHES = {
    "no EOI": lambda data: data[:-2],
    "padding in place of EOI": lambda data: data[:-2] + bytes(100),
    "a trailer in place of EOI": lambda data: data[:-2] + b"\0\0\1\2Panorama SEFH SEFT",
    "markers in place of EOI": lambda data: data[:-2] + b"tail\xff\xd8\xff\x02\xff\xda\0\3",
    "stray bytes": lambda data: data[:2] + b"\0stray".join(jpeg_parts(data)),
    "fill bytes": lambda data: data[:2] + b"\xff\xff".join(jpeg_parts(data)),
    "padding before EOI": lambda data: data[:-2] + bytes(100) + data[-2:],
    "broken EXIF": lambda data: data[:2] + jpeg_segment(0xE1, b"Exif\0\0MM\0*\xff") + data[2:],
    "half a profile": lambda data: (
        data[:2] + jpeg_segment(0xE2, b"ICC_PROFILE\0\1\2" + icc_profile()) + data[2:]
    ),
    "unknown JFIF version": lambda data: data.replace(b"JFIF\0\1", b"JFIF\0\7"),
    "zeros in the scan header": lambda data: data.replace(b"\3\x11\0\x3f\0", b"\3\x11\0\0\0"),
}


@each(
    ("blemish", "progressive"),
    [(name, False) for name in JPEG_BLEMISHES]
    + [(name, True) for name in JPEG_BLEMISHES if "EOI" in name],
)
def test_jpeg_blemishes(server, image, blemish, progressive):
    data = saved(image, "JPEG", progressive=progressive)
    blemished = JPEG_BLEMISHES[blemish](data)
    assert blemished != data
    reply = server.post_raw("/process", blemished)
    assert_allclose(reply.pixels().astype(int), opened(data), atol=4)
    assert "Blurd-Warning" not in reply.headers
    assert b"iCCP" not in dict(png_chunks(reply.body))


def with_false_crc(image, chunk):
    sound = png_chunk(*chunk)
    return write_png(image, [chunk]).replace(sound, sound[:-4] + bytes(4))


PNG_BLEMISHES = {
    "no IEND": lambda image: write_png(image)[:-12],
    "false CRC on text": lambda image: with_false_crc(image, (b"tEXt", b"a\0b")),
    "false CRC on EXIF": lambda image: with_false_crc(image, (b"eXIf", exif(6))),
    "broken EXIF": lambda image: write_png(image, [(b"eXIf", exif(6)[:12])]),
    "broken profile": lambda image: write_png(image, [(b"iCCP", b"name\0\0not zlib")]),
    "cut profile": lambda image: write_png(image, [iccp_chunk(icc_profile()[:200])]),
    "profile bomb": lambda image: write_png(image, [iccp_chunk(bytes(50 << 20))]),
    "short tRNS": lambda image: write_png(image, [(b"tRNS", b"\0")]),
    "empty IDAT": lambda image: write_png(image, [(b"IDAT", b"")]),
    "bytes after the stream": lambda image: with_pixel_data(image, lambda r: zlib.compress(r) + r),
    "no Adler-32": lambda image: with_pixel_data(image, lambda r: zlib.compress(r)[:-4]),
    "no last CRC": lambda image: write_png(image)[:-16],
    "neither checksum": lambda image: write_png(image)[:-20],
    "EXIF after the pixels": lambda image: (
        write_png(image)[:-12] + png_chunk(b"eXIf", exif(6)) + png_chunk(b"IEND", b"")
    ),
    "surplus rows": lambda image: with_pixel_data(image, lambda r: zlib.compress(r + r)),
}


@each("blemish", PNG_BLEMISHES)
def test_png_blemishes(server, image, blemish):
    reply = server.post_raw("/process", PNG_BLEMISHES[blemish](image))
    assert_array_equal(reply.pixels(), image)
    assert b"iCCP" not in dict(png_chunks(reply.body))


PNG_DAMAGE = {
    "false Adler-32": lambda rows: zlib.compress(rows)[:-4] + bytes(4),
    "a byte too few": lambda rows: zlib.compress(rows[:-1]),
    "unknown filter": lambda rows: zlib.compress(b"\5" + rows[1:]),
    "bomb": lambda rows: zlib.compress(rows + bytes(50 << 20), 1),
}


@each("damage", PNG_DAMAGE)
def test_png_damage_under_true_crcs(server, image, damage):
    data = with_pixel_data(image, PNG_DAMAGE[damage])
    server.post_raw("/process", data).problem(422, "corrupt_image", "PNG")


@each("missing", [12, 14, 16])
def test_a_false_checksum_is_refused_in_a_png_that_ends_early(server, image, missing):
    """The last byte left is of the CRC, of half of it, or of the Adler-32."""
    data = bytearray(write_png(image)[:-missing])
    data[-1] ^= 1
    server.post_raw("/process", bytes(data)).problem(422, "corrupt_image", "check")


@each("side", [60000, 70000])
def test_size_is_refused_from_the_header(server, side):
    _, *rest = png_chunks(write_png(np.zeros((1, 1), np.uint8)))
    png = png_file([(b"IHDR", struct.pack(">IIB4x", side, side, 8)), *rest])
    for data in (png, bmp_file((side, side), 24, bytes(4)), f"P5 {side} {side} 255\n".encode()):
        server.post_raw("/process", data).problem(422, "image_too_large")


def test_a_profile_over_the_limit_is_refused(server, image):
    data = write_png(image, [iccp_chunk(icc_profile(size=(4 << 20) + 1))])
    server.post_raw("/process", data).problem(422, "image_too_large", "profile")
