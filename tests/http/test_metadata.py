"""`metadata`: the groups that were asked for reach the result, and nothing else does."""

import io
import struct
import zlib

import numpy as np
import pytest
from client import random_image, write_png
from heif_files import box
from metadata_files import (
    GROUPS,
    HEIGHT,
    MEDIA_TYPES,
    WIDTH,
    carried,
    exif_block,
    jpeg_with,
    names_in,
    plain,
    saved,
    tagged,
    tags_of,
    with_all_tags,
    with_tags,
    xmp_packet,
)
from PIL import Image
from tools import require, require_format

ALL = list(GROUPS)
MAKE, MODEL, DATE, ARTIST, COPYRIGHT, F_NUMBER, ISO = 271, 272, 306, 315, 33432, 33437, 34855
ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE, UTF8 = 2, 3, 4, 5, 7, 12, 129
SOUND = (MAKE, ASCII, 6, b"Maker\0")


@pytest.fixture(autouse=True)
def _needs_the_libraries(server):
    require(server.get("/info").json()["metadata"], "a build with libexif and expat")


def convert(server, image, headers=None, **spec):
    return server.post_form("/process", headers, image=image, spec=spec)


def carried_by(reply):
    assert reply.status == 200, reply.body
    return carried(*tags_of(reply.body))


def check_all_groups(server, source, formats=tuple(MEDIA_TYPES), **spec):
    """As exiftool's complaints count as tags, this also shows that it has none."""
    outputs = [{"name": name, "format": name} for name in formats]
    reply = convert(server, source, metadata=ALL, outputs=outputs, **spec)
    assert reply.warnings() == []
    files = [reply.parts()[name].file(MEDIA_TYPES[name]) for name in formats]
    had, *results = tags_of(source, *files)
    for file, tags in zip(files, results):
        assert carried(tags) == {name: had[name] for name in names_in(*ALL)}
        assert b"PRIVATE" not in file
    return files


@pytest.mark.parametrize("source", ["jpeg", "png", "webp", "tiff", "heic", "avif", "jxl"])
def test_every_tag_goes_from_every_source_to_every_result(server, source):
    require_format(server, source)
    check_all_groups(server, tagged(source))


def test_each_result_has_its_own_groups_and_the_same_pixels(server):
    outputs = [{"name": group, "metadata": [group]} for group in ALL]
    outputs += [{"name": "none", "metadata": []}, {"name": "hash", "format": "thumbhash"}]
    parts = convert(server, tagged("png"), metadata=ALL, outputs=outputs).parts()
    for group, tags in zip(ALL, tags_of(*(parts[group].body for group in ALL))):
        assert carried(tags).keys() == names_in(group)
        assert np.array_equal(parts[group].pixels(), parts["none"].pixels())
    assert parts["none"].body == convert(server, plain("png")).body
    assert convert(server, tagged("png")).body == parts["none"].body


def test_a_source_with_none_gives_the_usual_file(server):
    for name in MEDIA_TYPES:
        reply = convert(server, plain(name), format=name, metadata=ALL)
        assert reply.warnings() == []
        assert reply.body == convert(server, plain(name), format=name).body


def test_animations_carry_it_once(server):
    source = with_all_tags(saved("webp", "RGBA", frames=3))
    for file in check_all_groups(server, source, ["png", "webp"], frames="all"):
        assert Image.open(io.BytesIO(file)).n_frames == 3
        assert file.count(b"An artist") == 1


def test_a_palette_png_and_a_redaction_with_its_record(server):
    source = with_all_tags(saved("png", "P"))
    (file,) = check_all_groups(server, source, ["png"], compression="small")
    assert Image.open(io.BytesIO(file)).mode == "P"
    steps = [{"op": "redact", "regions": [{"box": [0, 0, 20, 20]}]}]
    check_all_groups(server, tagged("jpeg"), ["jpeg"], steps=steps, recompress="changed")
    outputs = [{"name": "picture"}, {"name": "record", "format": "json"}]
    parts = convert(server, source, steps=steps, metadata="rights", outputs=outputs).parts()
    assert [b"An artist" in part.body for part in parts.values()] == [True, False]


def test_a_lossless_webp_keeps_its_alpha(server):
    source = with_all_tags(saved("png", "RGBA"))
    (file,) = check_all_groups(server, source, ["webp"], lossless=True)
    assert np.array_equal(Image.open(io.BytesIO(file)), Image.open(io.BytesIO(source)))


@pytest.mark.parametrize("name", ["jpeg", "webp"])
def test_max_bytes_counts_it(server, name):
    limit = len(convert(server, tagged("png"), format=name, quality=80).body)
    (file,) = check_all_groups(server, tagged("png"), [name], max_bytes=limit)
    assert len(file) <= limit


def test_orientation_sizes_and_density_are_the_results(server):
    source = with_tags(
        saved("jpeg", dpi=(300, 150)), "-Orientation=6", "-Make=Maker", "-ExifImageWidth=4000"
    )
    steps = [{"op": "resize", "width": 32}]
    (tags,) = tags_of(convert(server, source, steps=steps, format="jpeg", metadata="camera").body)
    assert tags["IFD0:Orientation"] == 1
    assert (tags["ExifIFD:ExifImageWidth"], tags["ExifIFD:ExifImageHeight"]) == (32, 64)
    assert (tags["IFD0:XResolution"], tags["IFD0:YResolution"]) == (150, 300)


def test_a_result_with_a_made_profile_is_valid_and_not_called_srgb(server, rng):
    source = write_png(
        random_image(rng, 8, 8), [(b"cICP", bytes([12, 13, 0, 1])), (b"eXIf", exif_block(SOUND))]
    )
    (tags,) = tags_of(convert(server, source, format="jpeg", metadata="camera").body)
    assert (carried(tags), tags["ExifIFD:ColorSpace"]) == ({"IFD0:Make": "Maker"}, 0xFFFF)


def test_a_thumbnail_and_a_maker_note_stay_behind(server, tmp_path):
    thumbnail = saved("jpeg", quality=10)
    (tmp_path / "thumbnail").write_bytes(thumbnail)
    source = jpeg_with(exif_block(SOUND, (37500, UNDEFINED, 12, b"PRIVATE NOTE")))
    source = with_tags(source, f"-ThumbnailImage<={tmp_path / 'thumbnail'}")
    assert thumbnail in source
    reply = convert(server, source, metadata=ALL)
    assert carried_by(reply) == {"IFD0:Make": "Maker"}
    assert thumbnail[-40:] not in reply.body
    assert b"PRIVATE" not in reply.body


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ((MODEL, ASCII, 700, b"PRIVATE" * 100), "Model"),
        ((MODEL, UNDEFINED, 11, b"\xff\xd8\xff\x01PRIVATE"), "Model"),
        ((MODEL, LONG, 2, b"PRIVATE "), "Model"),
        ((DATE, ASCII, 8, b"PRIVATE\0"), "DateTime"),
        ((F_NUMBER, RATIONAL, 2, b"PRIVATE " * 2), "FNumber"),
        ((F_NUMBER, ASCII, 8, b"PRIVATE\0"), "FNumber"),
        ((F_NUMBER, DOUBLE, 1, struct.pack(">d", float("nan"))), "FNumber"),
        ((ISO, LONG, 1, b"PRIV"), "ISOSpeedRatings"),
        ((ISO, 99, 1, b"PRIV"), "ISOSpeedRatings"),
    ],
)
def test_an_exif_value_of_the_wrong_kind_is_left_out_and_named(server, entry, name):
    reply = convert(server, jpeg_with(exif_block(SOUND, entry)), metadata=ALL)
    assert reply.warnings() == [f"metadata of the wrong type or length was not carried: {name}"]
    assert b"Maker" in reply.body
    assert b"PRIV" not in reply.body
    assert convert(server, jpeg_with(exif_block(entry)), metadata="rights").warnings() == []


def test_exif_values_as_programs_really_store_them(server):
    entries = [
        (MAKE, ASCII, 16, b"Maker  \0PRIVATE\0"),
        (MODEL, ASCII, 3, b"X10"),
        (ARTIST, UTF8, 7, "Ñuñ\0\0".encode()),
        (COPYRIGHT, ASCII, 8, b"One\0Two\0"),
        (F_NUMBER, DOUBLE, 1, struct.pack(">d", 2.8)),
        (ISO, SHORT, 2, struct.pack(">HH", 200, 0)),
    ]
    reply = convert(server, jpeg_with(exif_block(*entries)), format="jpeg", metadata=ALL)
    assert reply.warnings() == []
    assert b"PRIVATE" not in reply.body
    assert carried_by(reply) == {
        "IFD0:Make": "Maker",
        "IFD0:Model": "X10",
        "IFD0:Artist": "Ñuñ",
        "IFD0:Copyright": "One; Two",
        "ExifIFD:FNumber": 2.8,
        "ExifIFD:ISO": 200,
    }


def test_an_xmp_date_in_exifs_form_is_mended(server):
    source = jpeg_with(xmp=xmp_packet(attributes='ps:DateCreated="2020:01:02 03:04:05"'))
    assert b">2020-01-02T03:04:05<" in convert(server, source, metadata="time").body


def listed(*items):
    return f"<dc:creator><rdf:Seq>{''.join(items)}</rdf:Seq></dc:creator>"


@pytest.mark.parametrize(
    ("properties", "name"),
    [
        (f"<ps:City>{'PRIVATE' * 40}</ps:City>", "City"),
        ("<ps:City><o:image>PRIVATE</o:image></ps:City>", "City"),
        ('<ps:City o:image="PRIVATE"/>', "City"),
        ("<ps:City><rdf:Seq><rdf:li>PRIVATE</rdf:li></rdf:Seq></ps:City>", "City"),
        ("<e:GPSLatitude>PRIVATE</e:GPSLatitude>", "GPSLatitude"),
        (listed("<rdf:li><o:face>PRIVATE</o:face></rdf:li>"), "creator"),
        (listed("<rdf:li>PRIVATE</rdf:li>" * 17), "creator"),
        (listed(f"<rdf:li>{'PRIVATE' * 200}</rdf:li>" * 2), "creator"),
        (listed('<rdf:li xml:lang="&quot;PRIVATE">A</rdf:li>'), "creator"),
        ('<o:earlier><rdf:Description ps:City="PRIVATE"/></o:earlier>', None),
        ("<o:City>PRIVATE</o:City><!-- PRIVATE -->", None),
    ],
)
def test_xmp_of_the_wrong_shape_or_place_is_left_out(server, properties, name):
    source = jpeg_with(xmp=xmp_packet(properties, 'ps:Credit="An agency"'))
    reply = convert(server, source, metadata=ALL)
    expected = [f"metadata of the wrong type or length was not carried: {name}"] if name else []
    assert reply.warnings() == expected
    assert b"An agency" in reply.body
    assert b"PRIVATE" not in reply.body


def test_the_largest_packet_fits_a_jpeg(server):
    items = "".join(
        f'<rdf:li xml:lang="{"a" * 23}{n:x}">{"&lt;" * 125}</rdf:li>' for n in range(16)
    )
    names = ["dc:creator", "dc:rights", "r:UsageTerms"]
    lists = "".join(f"<{name}><rdf:Alt>{items}</rdf:Alt></{name}>" for name in names)
    texts = [f'ps:{name}="{"&lt;" * 255}"' for name in ["City", "State", "Credit", "Source"]]
    packet = xmp_packet(lists, " ".join(['xmlns:r="http://ns.adobe.com/xap/1.0/rights/"', *texts]))
    reply = convert(server, jpeg_with(xmp=packet), format="jpeg", metadata=ALL)
    assert reply.warnings() == []
    assert carried_by(reply)["XMP-dc:Creator"] == ["<" * 125] * 16


def raw_profile(kind, data):
    text = b"\n%s\n%8d\n%s\n" % (kind, len(data), data.hex("\n", -36).encode())
    return b"zTXt", b"Raw profile type " + kind + b"\0\0" + zlib.compress(text)


PACKET = xmp_packet(attributes='ps:Credit="An agency"')
BOTH = {"IFD0:Make": "Maker", "XMP-photoshop:Credit": "An agency"}


@pytest.mark.parametrize(
    "chunks",
    [
        [raw_profile(b"exif", b"Exif\0\0" + exif_block(SOUND)), raw_profile(b"xmp", PACKET)],
        [
            (b"eXIf", exif_block((37500, UNDEFINED, 70000, bytes(70000)), SOUND)),
            (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(PACKET + b"\0 junk")),
        ],
    ],
    ids=["as ImageMagick writes it", "large or compressed"],
)
def test_other_ways_that_a_png_holds_it(server, rng, chunks):
    reply = convert(server, write_png(random_image(rng, 8, 8), chunks), metadata=ALL)
    assert (reply.warnings(), carried_by(reply)) == ([], BOTH)


def test_a_psd_and_a_big_tiff(server):
    require_format(server, "psd")
    require_format(server, "tiff")
    psd = b"8BPS\0\1" + bytes(6) + struct.pack(">HIIHH", 3, 1, 1, 8, 3) + bytes(14) + b"rgb"
    psd = with_tags(psd, "-IFD0:Make=Maker", "-XMP-photoshop:Credit=An agency")
    numbers = {256: 1, 257: 1, 258: 8, 262: 1, 273: 16, 279: 1}
    entries = [struct.pack("<HHQQ", tag, SHORT, 1, value) for tag, value in numbers.items()]
    entries.insert(4, struct.pack("<HHQ8s", *SOUND))
    entries.append(struct.pack("<HHQQ", 700, 1, len(PACKET), 16))
    tiff = struct.pack("<4sHHQ", b"II+\0", 8, 0, 16 + len(PACKET)) + PACKET
    tiff += struct.pack("<Q", len(entries)) + b"".join(entries) + bytes(8)
    for source in psd, tiff:
        reply = convert(server, source, metadata=ALL)
        assert (reply.warnings(), carried_by(reply)) == ([], BOTH)


def test_a_jpeg_xl_with_compressed_boxes(server):
    require_format(server, "jxl")

    def packed(kind, data):
        """Brotli's uncompressed block, and its empty last one."""
        return box(
            b"brob", kind, ((len(data) - 1) << 4 | 1 << 20).to_bytes(3, "little"), data, b"\3"
        )

    head = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    boxes = packed(b"Exif", bytes(4) + exif_block(SOUND)) + packed(b"xml ", PACKET)
    for source in (
        head + boxes + box(b"jxlc", plain("jxl")),
        head + box(b"jxlc", plain("jxl")) + boxes,
    ):
        reply = convert(server, source, metadata=ALL)
        assert (reply.warnings(), carried_by(reply)) == ([], BOTH)


def test_a_page_has_its_own(server):
    require_format(server, "tiff")
    scan = with_tags(saved("tiff", frames=2), "-IFD0:Artist=First", "-IFD1:Artist=Second")
    for frame, artist in enumerate(["First", "Second"]):
        reply = convert(server, scan, frame=frame, metadata="rights")
        assert carried_by(reply) == {"IFD0:Artist": artist}


LOST = "the source's {} is damaged or too large, so some metadata may not have been carried"
LAUGHS = b'<!DOCTYPE x [<!ENTITY a "PRIVATE"><!ENTITY b "&a;&a;&a;">]>'


@pytest.mark.parametrize(
    ("blocks", "kind"),
    [
        ((exif_block(SOUND, (MODEL, ASCII, 8, b"Model 7\0"))[:-4], PACKET), "EXIF"),
        ((exif_block(SOUND, (34853, LONG, 1, b"\0\0\xff\0")), PACKET), "EXIF"),
        ((b"garbage!", xmp_packet(attributes='ps:Credit="An agency, Maker"')), "EXIF"),
        ((exif_block(SOUND), PACKET[:-40]), "XMP"),
        ((exif_block((MAKE, ASCII, 16, b"Maker, An agency")), LAUGHS + xmp_packet("&b;")), "XMP"),
    ],
)
def test_damage_is_reported_and_the_rest_is_carried(server, blocks, kind):
    reply = convert(server, jpeg_with(*blocks), metadata=ALL)
    assert reply.warnings() == [LOST.format(kind)]
    assert b"Maker" in reply.body
    assert b"An agency" in reply.body
    assert convert(server, jpeg_with(*blocks)).warnings() == []


def test_a_bomb_and_a_cut_file_are_reported(server, rng):
    bomb = (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 10_000_000))
    reply = convert(server, write_png(random_image(rng, 8, 8), [bomb] * 20), metadata=ALL)
    assert reply.warnings() == [LOST.format("XMP")]
    cut = tagged("webp")[: tagged("webp").rindex(b"EXIF")]
    assert convert(server, cut, metadata=ALL).warnings() == [
        LOST.format("EXIF"),
        LOST.format("XMP"),
    ]


CREDITS = {
    "By-line": ("XMP-dc:Creator", "Ñuñez & <Co>"),
    "CopyrightNotice": ("XMP-dc:Rights", "© An agency"),
    "Credit": ("XMP-photoshop:Credit", "A credit"),
    "Source": ("XMP-photoshop:Source", "A source"),
    "City": ("XMP-photoshop:City", "Köln"),
    "Province-State": ("XMP-photoshop:State", "A state"),
    "Country-PrimaryLocationName": ("XMP-photoshop:Country", "A country"),
    "Country-PrimaryLocationCode": ("XMP-iptcCore:CountryCode", "DEU"),
    "Sub-location": ("XMP-iptcCore:Location", "A square"),
}


@pytest.mark.parametrize("source", ["jpeg", "png", "tiff"])
@pytest.mark.parametrize("character_set", [[], ["-IPTC:CodedCharacterSet=UTF8"]])
def test_iptc_records_are_carried_as_xmp(server, source, character_set):
    require_format(server, source)
    records = [f"-IPTC:{name}={text}" for name, (_, text) in CREDITS.items()]
    records += ["-IPTC:DateCreated=2020:01:02", "-IPTC:TimeCreated=03:04:05+01:00"]
    file = with_tags(saved(source), *character_set, *records, "-IPTC:Caption-Abstract=PRIVATE")
    reply = convert(server, file, metadata=ALL)
    date = {"XMP-photoshop:DateCreated": "2020:01:02 03:04:05+01:00"}
    assert (reply.warnings(), carried_by(reply)) == ([], dict(CREDITS.values()) | date)
    assert b"PRIVATE" not in reply.body


def test_xmp_outranks_iptc_and_what_is_lost_of_that_is_reported(server):
    names = ["-IPTC:By-line=One", "-IPTC:By-line=Two", "-IPTC:Source=Abcdef"]
    source = with_tags(saved("jpeg"), *names, "-IPTC:Credit=Old", "-XMP-photoshop:Credit=New")
    kept = {"XMP-dc:Creator": ["One", "Two"], "XMP-photoshop:Credit": "New"}
    for record, warning in [
        (b"\0\6Abc\x93ef", "metadata of the wrong type or length was not carried: Source"),
        (b"\1\6Abcdef", LOST.format("IPTC")),
    ]:
        reply = convert(server, source.replace(b"\0\6Abcdef", record), metadata="rights")
        assert (reply.warnings(), carried_by(reply)) == ([warning], kept)


def test_a_jpegs_extended_xmp(server):
    packet = xmp_packet(f"<o:depth>{'PRIVATE' * 20000}</o:depth><ps:Credit>An agency</ps:Credit>")
    name, digest = b"http://ns.adobe.com/xmp/extension/\0", b"0123456789ABCDEF" * 2
    pieces = [
        name + digest + struct.pack(">II", len(packet), at) + packet[at : at + 60000]
        for at in range(0, len(packet), 60000)
    ]
    segments = [b"\xff\xe1" + struct.pack(">H", len(piece) + 2) + piece for piece in pieces]
    for named, given, expected in [
        (digest, segments[::-1], ([], {"XMP-photoshop:Credit": "An agency"})),
        (digest, segments[::2], ([LOST.format("XMP")], {})),
        (digest[::-1], segments, ([], {})),
    ]:
        note = f'xmlns:n="http://ns.adobe.com/xmp/note/" n:HasExtendedXMP="{named.decode()}"'
        main = jpeg_with(xmp=xmp_packet(attributes=note))
        reply = convert(server, main[:2] + b"".join(given) + main[2:], metadata=ALL)
        assert (reply.warnings(), carried_by(reply)) == expected
        assert b"PRIVATE" not in reply.body


GEOMETRY = [
    "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels", "FullPanoWidthPixels",
    "FullPanoHeightPixels", "CroppedAreaLeftPixels", "CroppedAreaTopPixels",
]  # fmt: skip
HALF = {"op": "resize", "width": WIDTH // 2}
CROP = {"op": "crop", "x": 10, "y": 20, "width": 50, "height": 30}


def geometries(reply):
    files = [part.body for part in reply.parts().values()]
    return [[tags.get(f"XMP-GPano:{name}") for name in GEOMETRY] for tags in tags_of(*files)]


def test_a_panorama_follows_resizes_and_crops(server):
    cases = [
        ([{"op": "blur", "sigma": 30}, {"op": "rotate", "angle": 360}],
         [256, 128, 512, 256, 100, 60]),
        ([HALF], [128, 64, 256, 128, 50, 30]),
        ([CROP], [50, 30, 512, 256, 110, 80]),
        ([HALF, CROP], [50, 30, 256, 128, 60, 50]),
        ([CROP, {"op": "resize", "width": 100}], [100, 60, 1024, 512, 220, 160]),
        ([{"op": "resize", "width": 64, "height": 64, "fit": "cover"}], [64, 64, 256, 128, 82, 30]),
        ([{**HALF, "fit": "stretch"}], [128, 128, 256, 256, 50, 60]),
        ([{**HALF, "height": HEIGHT // 2, "fit": "contain"}], [128, 64, 256, 128, 50, 30]),
    ]  # fmt: skip
    outputs = [{"name": f"r{index}", "steps": steps} for index, (steps, _) in enumerate(cases)]
    reply = convert(server, tagged("jpeg"), metadata="panorama", outputs=outputs)
    assert (reply.warnings(), geometries(reply)) == ([], [numbers for _, numbers in cases])


def test_a_panorama_that_the_decoder_shrinks_or_that_has_no_numbers(server):
    spec = {"metadata": "panorama", "outputs": [{"name": "a"}]}
    steps = [{"op": "resize", "width": 16, "height": 16, "fit": "cover"}]
    reply = convert(server, tagged("jpeg"), steps=steps, shrink_on_load=True, **spec)
    assert geometries(reply) == [[16, 16, 64, 32, 21, 8]]
    sphere = jpeg_with(xmp=xmp_packet(attributes='g:ProjectionType="equirectangular"'))
    assert geometries(convert(server, sphere, steps=[CROP], **spec)) == [[50, 30, 256, 128, 10, 20]]


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"steps": [{"op": "rotate", "angle": 180}, HALF]}, "only a resize or a crop"),
        ({"steps": [{"op": "rotate", "angle": 1.5, "crop": True}]}, "only a resize or a crop"),
        ({"steps": [{"op": "flip", "direction": "horizontal"}]}, "only a resize or a crop"),
        ({"steps": [{**HALF, "height": 99, "fit": "contain"}]}, "only a resize or a crop"),
        ({"steps": [{"op": "convolve", "kernel": [[1, 1]], "size": "full"}]}, "only a resize"),
        ({"orient": True}, "do not fit the source's picture"),
    ],
)
def test_a_panorama_that_cannot_be_described_is_left_out(server, spec, reason):
    source = with_tags(tagged("jpeg"), "-Orientation=6") if "orient" in spec else tagged("jpeg")
    reply = convert(server, source, metadata=["panorama", "rights"], **spec)
    (warning,) = reply.warnings()
    assert reason in warning
    assert carried_by(reply).keys() == names_in("rights")
    assert convert(server, plain("jpeg"), metadata=ALL, **spec).warnings() == []


def test_a_format_that_cannot_hold_it_is_refused(server):
    for name in "bmp", "thumbhash":
        reply = convert(server, plain("png"), format=name, metadata="time")
        assert reply.problem(400, "bad_spec", "jpeg")["field"] == "metadata"
    outputs = [{"name": "a"}, {"name": "b", "format": "bmp"}]
    reply = convert(server, plain("png"), metadata="time", outputs=outputs)
    assert reply.problem(400, "bad_spec")["field"] == "outputs[1].metadata"


@pytest.mark.parametrize(
    ("source", "result"), [("avif", "jpeg"), ("tiff", "png"), ("gif", "png"), ("heic", "jpeg")]
)
def test_same_gives_way_only_if_there_is_something_to_carry(server, source, result):
    require_format(server, source)
    reply = convert(server, tagged(source), format="same", metadata="rights")
    assert b"An agency" in reply.file(MEDIA_TYPES[result])
    usual = convert(server, plain(source), format="same")
    assert bool(reply.warnings()) == (usual.headers["Content-Type"] != MEDIA_TYPES[result])
    assert convert(server, plain(source), format="same", metadata="rights").body == usual.body


def test_same_does_not_give_up_pages_for_it(server):
    require_format(server, "tiff")
    scan = saved("tiff", frames=2, artist="An artist")
    convert(server, scan, format="same", metadata="rights").problem(400, "bad_spec", "metadata")
    assert convert(server, scan, format="same", metadata="location").file("image/tiff")


def test_auto_always_holds_it(server):
    for accept, media_type in ("image/avif,image/webp", "image/webp"), ("*/*", "image/jpeg"):
        reply = convert(server, tagged("png"), {"Accept": accept}, format="auto", metadata="rights")
        assert b"An artist" in reply.file(media_type)


def test_ways_to_write_the_list(server):
    replies = [
        server.post_raw("/blur", tagged("png"), sigma=1, metadata=text).file("image/png")
        for text in ['["time", "rights"]', "rights,time", "Time, rights, time"]
    ]
    assert len(set(replies)) == 1
    assert carried(*tags_of(replies[0])).keys() == names_in("time", "rights")
    for wrong, mentions in ("locaton", "location"), (True, "list"), ([1], "one of"):
        convert(server, plain("png"), metadata=wrong).problem(400, "bad_spec", mentions)


def test_the_playground_has_a_box_for_each_group(page):
    page.set("output.metadata:rights", True)
    page.set("output.metadata", True)
    assert page.spec()["metadata"] == ["location", "rights"]
    page.set_steps({"op": "edges"}, metadata=["time"])
    assert page["output.metadata:time"].is_selected()
    page.set("output.metadata:time", False)
    assert "metadata" not in page.spec()
