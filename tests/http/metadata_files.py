"""Files with EXIF and XMP, which exiftool writes and reads."""

import io
import json
import struct
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from client import random_image
from heif_files import avif, heic, jxl
from PIL import Image
from tools import run_tool

WIDTH, HEIGHT = 256, 128
MEDIA_TYPES = {"jpeg": "image/jpeg", "png": "image/png", "webp": "image/webp"}

# Every tag on the lists, by exiftool's names, with a value as `exiftool -n` takes it.
GROUPS = {
    "location": """
        GPS:GPSLatitudeRef=S; GPS:GPSLatitude=33.8568; GPS:GPSLongitudeRef=W;
        GPS:GPSLongitude=70.6483; GPS:GPSAltitudeRef=1; GPS:GPSAltitude=12.5; GPS:GPSDOP=1.5;
        GPS:GPSSpeedRef=K; GPS:GPSSpeed=31; GPS:GPSTrackRef=T; GPS:GPSTrack=91.5;
        GPS:GPSImgDirectionRef=M; GPS:GPSImgDirection=270.25; GPS:GPSMapDatum=WGS-84;
        GPS:GPSHPositioningError=4; XMP-exif:GPSLatitude=-33.5; XMP-exif:GPSLongitude=-70.25;
        XMP-exif:GPSAltitudeRef=1; XMP-exif:GPSAltitude=12.5; XMP-exif:GPSDOP=1.5;
        XMP-exif:GPSSpeedRef=K; XMP-exif:GPSSpeed=31; XMP-exif:GPSTrackRef=T;
        XMP-exif:GPSTrack=91.5; XMP-exif:GPSImgDirectionRef=M; XMP-exif:GPSImgDirection=270.25;
        XMP-exif:GPSMapDatum=WGS-84; XMP-photoshop:City=Ñuñoa; XMP-photoshop:State=Santiago;
        XMP-photoshop:Country=Chile; XMP-iptcCore:Location=A square; XMP-iptcCore:CountryCode=CL""",
    "time": """
        IFD0:ModifyDate=2021:02:03 04:05:06; ExifIFD:DateTimeOriginal=2020:01:02 03:04:05;
        ExifIFD:CreateDate=2020:01:02 03:04:06; ExifIFD:OffsetTime=+01:00;
        ExifIFD:OffsetTimeOriginal=-03:00; ExifIFD:OffsetTimeDigitized=-03:30;
        ExifIFD:SubSecTime=1; ExifIFD:SubSecTimeOriginal=22; ExifIFD:SubSecTimeDigitized=333;
        GPS:GPSTimeStamp=06:04:05; GPS:GPSDateStamp=2020:01:02;
        XMP-xmp:CreateDate=2020:01:02 03:04:06-03:00; XMP-xmp:ModifyDate=2021:02:03 04:05:06Z;
        XMP-photoshop:DateCreated=2020:01:02; XMP-exif:DateTimeOriginal=2020:01:02 03:04:05.22;
        XMP-exif:DateTimeDigitized=2020:01:02 03:04:06;
        XMP-exif:GPSDateTime=2020:01:02 06:04:05Z""",
    "camera": """
        IFD0:Make=Maker; IFD0:Model=Model 7; ExifIFD:ExposureTime=0.004; ExifIFD:FNumber=2.8;
        ExifIFD:ExposureProgram=2; ExifIFD:ISO=400; ExifIFD:ExposureCompensation=-0.5;
        ExifIFD:MeteringMode=5; ExifIFD:Flash=16; ExifIFD:FocalLength=4.25; ExifIFD:WhiteBalance=1;
        ExifIFD:FocalLengthIn35mmFormat=26; ExifIFD:LensInfo=4 9 1.8 2.4; ExifIFD:LensMake=Glass;
        ExifIFD:LensModel=Wide; XMP-tiff:Make=Maker; XMP-tiff:Model=Model 7;
        XMP-exif:ExposureTime=0.004; XMP-exif:FNumber=2.8; XMP-exif:ExposureProgram=2;
        XMP-exif:ISO=400; XMP-exif:ExposureCompensation=-0.5; XMP-exif:MeteringMode=5;
        XMP-exif:FocalLength=4.25; XMP-exif:WhiteBalance=1; XMP-exif:FocalLengthIn35mmFormat=26;
        XMP-exifEX:PhotographicSensitivity=400; XMP-exifEX:LensMake=Glass;
        XMP-exifEX:LensModel=Wide; XMP-aux:Lens=Wide""",
    "rights": """
        IFD0:Artist=An artist; IFD0:Copyright=© 2020 Example;
        XMP-dc:Creator=One; XMP-dc:Creator=Two;
        XMP-dc:Rights=<A> & "B" ]]>; XMP-dc:Rights-de=Alle Rechte; XMP-xmpRights:Marked=True;
        XMP-xmpRights:UsageTerms=Ask first; XMP-xmpRights:WebStatement=https://example.com/?a&b;
        XMP-photoshop:Credit=An agency; XMP-photoshop:Source=An archive""",
    "panorama": """
        XMP-GPano:ProjectionType=equirectangular; XMP-GPano:UsePanoramaViewer=True;
        XMP-GPano:CroppedAreaImageWidthPixels=256; XMP-GPano:CroppedAreaImageHeightPixels=128;
        XMP-GPano:FullPanoWidthPixels=512; XMP-GPano:FullPanoHeightPixels=256;
        XMP-GPano:CroppedAreaLeftPixels=100; XMP-GPano:CroppedAreaTopPixels=60;
        XMP-GPano:PoseHeadingDegrees=350.5; XMP-GPano:PosePitchDegrees=-2;
        XMP-GPano:PoseRollDegrees=1; XMP-GPano:InitialViewHeadingDegrees=90;
        XMP-GPano:InitialViewPitchDegrees=5; XMP-GPano:InitialViewRollDegrees=0;
        XMP-GPano:InitialHorizontalFOVDegrees=75""",
}
PRIVATE = """
    ExifIFD:SerialNumber=PRIVATE; ExifIFD:LensSerialNumber=PRIVATE; ExifIFD:OwnerName=PRIVATE;
    ExifIFD:UserComment=PRIVATE; ExifIFD:ImageUniqueID=PRIVATE; IFD0:ImageDescription=PRIVATE;
    GPS:GPSAreaInformation=PRIVATE; XMP-aux:SerialNumber=PRIVATE; XMP-dc:Subject=PRIVATE;
    XMP-mwg-rs:RegionName=PRIVATE; XMP-iptcExt:PersonInImage=PRIVATE"""

# What a result's EXIF says of the result itself.
OF_THE_RESULT = {
    "Orientation", "XResolution", "YResolution", "ResolutionUnit", "YCbCrPositioning",
    "ExifVersion", "ComponentsConfiguration", "FlashpixVersion", "ColorSpace", "ExifImageWidth",
    "ExifImageHeight", "GPSVersionID",
}  # fmt: skip


def assignments(*lists):
    return [item.strip() for text in lists for item in text.split(";")]


def names_in(*groups):
    return {item.split("=")[0] for item in assignments(*(GROUPS[group] for group in groups))}


def saved(format_name, mode="RGB", frames=1, **options):
    rng = np.random.default_rng(1)
    first, *more = (
        Image.fromarray(random_image(rng, HEIGHT, WIDTH, 4)).convert(mode) for _ in range(frames)
    )
    several = {"save_all": True, "append_images": more} if more else {}
    first.save(file := io.BytesIO(), format_name, **several, **options)
    return file.getvalue()


def plain(format_name):
    maker = {"heic": heic, "avif": lambda image: avif(image, options=""), "jxl": jxl}
    if format_name in maker:
        return maker[format_name](np.asarray(Image.open(io.BytesIO(saved("png")))))
    return saved(format_name)


def with_tags(file, *items):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_bytes(file)
        run_tool("exiftool", "-n", "-m", "-overwrite_original", *items, "in", folder=folder)
        return Path(folder, "in").read_bytes()


def with_all_tags(file):
    return with_tags(file, *(f"-{item}" for item in assignments(*GROUPS.values(), PRIVATE)))


@cache
def tagged(format_name):
    return with_all_tags(plain(format_name))


def tags_of(*files):
    """For each file, its EXIF and XMP, and whatever exiftool's validation objects to."""
    with tempfile.TemporaryDirectory() as folder:
        names = [str(index) for index in range(len(files))]
        for name, file in zip(names, files):
            Path(folder, name).write_bytes(file)
        wanted = ["-EXIF:all", "-XMP:all", "-MakerNotes:all", "-validate", "-warning", "-error"]
        found = json.loads(
            run_tool("exiftool", "-j", "-n", "-a", "-G1", *wanted, *names, folder=folder)
        )
    unwanted = {"SourceFile", "ExifTool:Validate"}
    return [{name: tags[name] for name in tags.keys() - unwanted} for tags in found]


def carried(tags):
    return {name: value for name, value in tags.items() if name.split(":")[1] not in OF_THE_RESULT}


def exif_block(*entries):
    """A TIFF block of one directory. Each entry is (tag, type, count, bytes)."""
    table, heap = b"", b""
    for tag, kind, count, data in entries:
        at = 8 + 2 + 12 * len(entries) + 4 + len(heap)
        field = data if len(data) <= 4 else struct.pack(">I", at)
        table += struct.pack(">HHI4s", tag, kind, count, field)
        heap += data if len(data) > 4 else b""
    return b"MM\0*\0\0\0\x08" + struct.pack(">H", len(entries)) + table + bytes(4) + heap


def xmp_packet(properties="", attributes=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:o="urn:other"
          xmlns:ps="http://ns.adobe.com/photoshop/1.0/" xmlns:e="http://ns.adobe.com/exif/1.0/"
          xmlns:g="http://ns.google.com/photos/1.0/panorama/" {attributes}>{properties}
        </rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def jpeg_with(exif=b"", xmp=b""):
    blocks = [(b"Exif\0\0", exif), (b"http://ns.adobe.com/xap/1.0/\0", xmp)]
    payloads = [name + block for name, block in blocks if block]
    segments = [b"\xff\xe1" + struct.pack(">H", 2 + len(each)) + each for each in payloads]
    return b"\xff\xd8" + b"".join(segments) + saved("jpeg")[2:]
