/* Walks a JPEG file's marker segments as libjpeg does, without allocating. Any thread. */
#pragma once

#include "core/base.h"

enum jpeg_marker {
    MARKER_TEM = 0x01,
    MARKER_SOF0 = 0xc0, /* Baseline. The other kinds of frame follow, up to SOF15. */
    MARKER_SOF1 = 0xc1,
    MARKER_SOF2 = 0xc2, /* Progressive. */
    MARKER_DHT = 0xc4,
    MARKER_JPG = 0xc8,
    MARKER_DAC = 0xcc,
    MARKER_SOF15 = 0xcf,
    MARKER_RST0 = 0xd0,
    MARKER_RST7 = 0xd7,
    MARKER_SOI = 0xd8,
    MARKER_EOI = 0xd9,
    MARKER_SOS = 0xda,
    MARKER_DQT = 0xdb,
    MARKER_DRI = 0xdd,
    MARKER_APP0 = 0xe0,
    MARKER_APP1 = 0xe1,
    MARKER_APP2 = 0xe2,
    MARKER_APP14 = 0xee,
    MARKER_APP15 = 0xef,
    MARKER_JPEG_LS = 0xf7,
    MARKER_COM = 0xfe,
};

/* An APP2 segment with a piece of a profile starts with this name, the piece's number counted
 * from 1, and the count of pieces. */
#define JPEG_ICC_NAME "ICC_PROFILE"
enum { JPEG_ICC_PREFIX_BYTES = sizeof JPEG_ICC_NAME + 2 };

/* What starts the APP1 segments of EXIF and of XMP, with the strings' terminators. */
#define JPEG_EXIF_NAME "Exif\0"
#define JPEG_XMP_NAME "http://ns.adobe.com/xap/1.0/"

struct jpeg_segment {
    int marker;
    struct bytes payload; /* After the length; empty for SOI and EOI. */
};

/* Takes the next segment off `rest`, skipping stray bytes, coded data and restart markers. Its
 * payload points into the same bytes. False if no whole segment is left. */
bool jpeg_next_segment(struct bytes *rest, struct jpeg_segment *segment);
