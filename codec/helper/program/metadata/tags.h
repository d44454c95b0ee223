/* The fixed lists of what may be carried: EXIF's tags and XMP's properties. docs/images.md has the
 * same lists. */
#pragma once

#include "codec/helper/program/metadata/libexif.h"
#include "codec/metadata.h"

/* The most bytes in a text value. */
enum { WORD_BYTES = 24, NAME_BYTES = 255, NOTICE_BYTES = 2000, FIGURES_BYTES = 40 };

/* All that a date, a time, a number or a coordinate is written with. */
#define FIGURES "0123456789+-.,/: TZNSEW"

struct exif_tag {
    const char *name;
    enum metadata_group group;
    ExifIfd directory;
    unsigned number;
    ExifFormat format;
    unsigned count;  /* Of numbers; for text, the most bytes. */
    bool is_figures; /* Its text has only FIGURES. */
};

enum { EXIF_TAG_COUNT = 43 };
extern const struct exif_tag exif_tags[EXIF_TAG_COUNT];

struct xmp_schema {
    const char *prefix, *uri;
};

enum xmp_form { XMP_FIGURES, XMP_TEXT, XMP_SEQUENCE, XMP_LANGUAGES };

struct xmp_property {
    const char *name;
    enum metadata_group group;
    const struct xmp_schema *schema;
    enum xmp_form form;
    unsigned most_bytes; /* Of all its items together. */
};

/* The list starts with a panorama's geometry, each for x and then y. */
enum { GPANO_CROPPED = 0, GPANO_FULL = 2, GPANO_OFFSET = 4, GPANO_GEOMETRY_COUNT = 6 };

enum { XMP_PROPERTY_COUNT = 60 };
extern const struct xmp_property xmp_properties[XMP_PROPERTY_COUNT];

#define RDF_URI "http://www.w3.org/1999/02/22-rdf-syntax-ns#"

static inline bool is_ordered(const struct metadata_order *order, enum metadata_group group)
{
    return order->groups >> group & 1;
}
