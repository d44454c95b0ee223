#include "codec/helper/program/metadata/tags.h"

#define NUMBERS(type, how_many) .format = EXIF_FORMAT_##type, .count = how_many
#define TEXT(most_bytes) .format = EXIF_FORMAT_ASCII, .count = most_bytes
#define FIGURES_TEXT TEXT(FIGURES_BYTES), .is_figures = true

const struct exif_tag exif_tags[] = {
    {"GPSLatitudeRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x0001, TEXT(1)},
    {"GPSLatitude", METADATA_LOCATION, EXIF_IFD_GPS, 0x0002, NUMBERS(RATIONAL, 3)},
    {"GPSLongitudeRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x0003, TEXT(1)},
    {"GPSLongitude", METADATA_LOCATION, EXIF_IFD_GPS, 0x0004, NUMBERS(RATIONAL, 3)},
    {"GPSAltitudeRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x0005, NUMBERS(BYTE, 1)},
    {"GPSAltitude", METADATA_LOCATION, EXIF_IFD_GPS, 0x0006, NUMBERS(RATIONAL, 1)},
    {"GPSDOP", METADATA_LOCATION, EXIF_IFD_GPS, 0x000b, NUMBERS(RATIONAL, 1)},
    {"GPSSpeedRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x000c, TEXT(1)},
    {"GPSSpeed", METADATA_LOCATION, EXIF_IFD_GPS, 0x000d, NUMBERS(RATIONAL, 1)},
    {"GPSTrackRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x000e, TEXT(1)},
    {"GPSTrack", METADATA_LOCATION, EXIF_IFD_GPS, 0x000f, NUMBERS(RATIONAL, 1)},
    {"GPSImgDirectionRef", METADATA_LOCATION, EXIF_IFD_GPS, 0x0010, TEXT(1)},
    {"GPSImgDirection", METADATA_LOCATION, EXIF_IFD_GPS, 0x0011, NUMBERS(RATIONAL, 1)},
    {"GPSMapDatum", METADATA_LOCATION, EXIF_IFD_GPS, 0x0012, TEXT(NAME_BYTES)},
    {"GPSHPositioningError", METADATA_LOCATION, EXIF_IFD_GPS, 0x001f, NUMBERS(RATIONAL, 1)},

    {"DateTime", METADATA_TIME, EXIF_IFD_0, 0x0132, FIGURES_TEXT},
    {"DateTimeOriginal", METADATA_TIME, EXIF_IFD_EXIF, 0x9003, FIGURES_TEXT},
    {"DateTimeDigitized", METADATA_TIME, EXIF_IFD_EXIF, 0x9004, FIGURES_TEXT},
    {"OffsetTime", METADATA_TIME, EXIF_IFD_EXIF, 0x9010, FIGURES_TEXT},
    {"OffsetTimeOriginal", METADATA_TIME, EXIF_IFD_EXIF, 0x9011, FIGURES_TEXT},
    {"OffsetTimeDigitized", METADATA_TIME, EXIF_IFD_EXIF, 0x9012, FIGURES_TEXT},
    {"SubSecTime", METADATA_TIME, EXIF_IFD_EXIF, 0x9290, FIGURES_TEXT},
    {"SubSecTimeOriginal", METADATA_TIME, EXIF_IFD_EXIF, 0x9291, FIGURES_TEXT},
    {"SubSecTimeDigitized", METADATA_TIME, EXIF_IFD_EXIF, 0x9292, FIGURES_TEXT},
    {"GPSTimeStamp", METADATA_TIME, EXIF_IFD_GPS, 0x0007, NUMBERS(RATIONAL, 3)},
    {"GPSDateStamp", METADATA_TIME, EXIF_IFD_GPS, 0x001d, FIGURES_TEXT},

    {"Make", METADATA_CAMERA, EXIF_IFD_0, 0x010f, TEXT(NAME_BYTES)},
    {"Model", METADATA_CAMERA, EXIF_IFD_0, 0x0110, TEXT(NAME_BYTES)},
    {"ExposureTime", METADATA_CAMERA, EXIF_IFD_EXIF, 0x829a, NUMBERS(RATIONAL, 1)},
    {"FNumber", METADATA_CAMERA, EXIF_IFD_EXIF, 0x829d, NUMBERS(RATIONAL, 1)},
    {"ExposureProgram", METADATA_CAMERA, EXIF_IFD_EXIF, 0x8822, NUMBERS(SHORT, 1)},
    {"ISOSpeedRatings", METADATA_CAMERA, EXIF_IFD_EXIF, 0x8827, NUMBERS(SHORT, 1)},
    {"ExposureBiasValue", METADATA_CAMERA, EXIF_IFD_EXIF, 0x9204, NUMBERS(SRATIONAL, 1)},
    {"MeteringMode", METADATA_CAMERA, EXIF_IFD_EXIF, 0x9207, NUMBERS(SHORT, 1)},
    {"Flash", METADATA_CAMERA, EXIF_IFD_EXIF, 0x9209, NUMBERS(SHORT, 1)},
    {"FocalLength", METADATA_CAMERA, EXIF_IFD_EXIF, 0x920a, NUMBERS(RATIONAL, 1)},
    {"WhiteBalance", METADATA_CAMERA, EXIF_IFD_EXIF, 0xa403, NUMBERS(SHORT, 1)},
    {"FocalLengthIn35mmFilm", METADATA_CAMERA, EXIF_IFD_EXIF, 0xa405, NUMBERS(SHORT, 1)},
    {"LensSpecification", METADATA_CAMERA, EXIF_IFD_EXIF, 0xa432, NUMBERS(RATIONAL, 4)},
    {"LensMake", METADATA_CAMERA, EXIF_IFD_EXIF, 0xa433, TEXT(NAME_BYTES)},
    {"LensModel", METADATA_CAMERA, EXIF_IFD_EXIF, 0xa434, TEXT(NAME_BYTES)},

    {"Artist", METADATA_RIGHTS, EXIF_IFD_0, 0x013b, TEXT(NOTICE_BYTES)},
    {"Copyright", METADATA_RIGHTS, EXIF_IFD_0, 0x8298, TEXT(NOTICE_BYTES)},
};

static const struct xmp_schema aux = {"aux", "http://ns.adobe.com/exif/1.0/aux/"};
static const struct xmp_schema dc = {"dc", "http://purl.org/dc/elements/1.1/"};
static const struct xmp_schema exif = {"exif", "http://ns.adobe.com/exif/1.0/"};
static const struct xmp_schema exif_ex = {"exifEX", "http://cipa.jp/exif/1.0/"};
static const struct xmp_schema gpano = {"GPano", "http://ns.google.com/photos/1.0/panorama/"};
static const struct xmp_schema iptc = {"Iptc4xmpCore",
                                       "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/"};
static const struct xmp_schema photoshop = {"photoshop", "http://ns.adobe.com/photoshop/1.0/"};
static const struct xmp_schema rights = {"xmpRights", "http://ns.adobe.com/xap/1.0/rights/"};
static const struct xmp_schema tiff = {"tiff", "http://ns.adobe.com/tiff/1.0/"};
static const struct xmp_schema xmp = {"xmp", "http://ns.adobe.com/xap/1.0/"};

const struct xmp_property xmp_properties[] = {
    {"CroppedAreaImageWidthPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"CroppedAreaImageHeightPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"FullPanoWidthPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"FullPanoHeightPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"CroppedAreaLeftPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"CroppedAreaTopPixels", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"ProjectionType", METADATA_PANORAMA, &gpano, XMP_TEXT, WORD_BYTES},
    {"UsePanoramaViewer", METADATA_PANORAMA, &gpano, XMP_TEXT, WORD_BYTES},
    {"PoseHeadingDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"PosePitchDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"PoseRollDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"InitialViewHeadingDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"InitialViewPitchDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"InitialViewRollDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},
    {"InitialHorizontalFOVDegrees", METADATA_PANORAMA, &gpano, XMP_FIGURES, FIGURES_BYTES},

    {"GPSLatitude", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSLongitude", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSAltitudeRef", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSAltitude", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSDOP", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSSpeedRef", METADATA_LOCATION, &exif, XMP_TEXT, 1},
    {"GPSSpeed", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSTrackRef", METADATA_LOCATION, &exif, XMP_TEXT, 1},
    {"GPSTrack", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSImgDirectionRef", METADATA_LOCATION, &exif, XMP_TEXT, 1},
    {"GPSImgDirection", METADATA_LOCATION, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSMapDatum", METADATA_LOCATION, &exif, XMP_TEXT, NAME_BYTES},
    {"City", METADATA_LOCATION, &photoshop, XMP_TEXT, NAME_BYTES},
    {"State", METADATA_LOCATION, &photoshop, XMP_TEXT, NAME_BYTES},
    {"Country", METADATA_LOCATION, &photoshop, XMP_TEXT, NAME_BYTES},
    {"Location", METADATA_LOCATION, &iptc, XMP_TEXT, NAME_BYTES},
    {"CountryCode", METADATA_LOCATION, &iptc, XMP_TEXT, WORD_BYTES},

    {"CreateDate", METADATA_TIME, &xmp, XMP_FIGURES, FIGURES_BYTES},
    {"ModifyDate", METADATA_TIME, &xmp, XMP_FIGURES, FIGURES_BYTES},
    {"DateCreated", METADATA_TIME, &photoshop, XMP_FIGURES, FIGURES_BYTES},
    {"DateTimeOriginal", METADATA_TIME, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"DateTimeDigitized", METADATA_TIME, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"GPSTimeStamp", METADATA_TIME, &exif, XMP_FIGURES, FIGURES_BYTES},

    {"Make", METADATA_CAMERA, &tiff, XMP_TEXT, NAME_BYTES},
    {"Model", METADATA_CAMERA, &tiff, XMP_TEXT, NAME_BYTES},
    {"ExposureTime", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"FNumber", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"ExposureProgram", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"ISOSpeedRatings", METADATA_CAMERA, &exif, XMP_SEQUENCE, FIGURES_BYTES},
    {"ExposureBiasValue", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"MeteringMode", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"FocalLength", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"WhiteBalance", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"FocalLengthIn35mmFilm", METADATA_CAMERA, &exif, XMP_FIGURES, FIGURES_BYTES},
    {"PhotographicSensitivity", METADATA_CAMERA, &exif_ex, XMP_FIGURES, FIGURES_BYTES},
    {"LensMake", METADATA_CAMERA, &exif_ex, XMP_TEXT, NAME_BYTES},
    {"LensModel", METADATA_CAMERA, &exif_ex, XMP_TEXT, NAME_BYTES},
    {"Lens", METADATA_CAMERA, &aux, XMP_TEXT, NAME_BYTES},

    {"creator", METADATA_RIGHTS, &dc, XMP_SEQUENCE, NOTICE_BYTES},
    {"rights", METADATA_RIGHTS, &dc, XMP_LANGUAGES, NOTICE_BYTES},
    {"Marked", METADATA_RIGHTS, &rights, XMP_TEXT, WORD_BYTES},
    {"UsageTerms", METADATA_RIGHTS, &rights, XMP_LANGUAGES, NOTICE_BYTES},
    {"WebStatement", METADATA_RIGHTS, &rights, XMP_TEXT, NAME_BYTES},
    {"Credit", METADATA_RIGHTS, &photoshop, XMP_TEXT, NAME_BYTES},
    {"Source", METADATA_RIGHTS, &photoshop, XMP_TEXT, NAME_BYTES},
};
