/* What a source says in the tags and properties of tags.h. Values are checked and converted on the
 * way in, and results are written from these alone. Where a file repeats one, the first counts. */
#pragma once

#include <stdio.h>

#include "codec/helper/program/metadata/tags.h"
#include "codec/helper/protocol.h"

enum value_state {
    VALUE_ABSENT,
    VALUE_FOUND,
    VALUE_REFUSED, /* It has the wrong type, length or structure. */
};

struct exif_value {
    enum value_state state;
    unsigned size;
    uint8_t bytes[NOTICE_BYTES + 1]; /* In the tag's own format, big-endian. */
};

enum { XMP_MAX_ITEMS = 16 };

struct xmp_value {
    enum value_state state;
    int count;
    char languages[XMP_MAX_ITEMS][WORD_BYTES + 1]; /* Each may be empty. */
    char text[NOTICE_BYTES + XMP_MAX_ITEMS];       /* The items, each with its terminator. */
};

/* IIM records under their XMP properties, still in the file's character set. */
struct iim {
    bool is_read, is_utf8;
    struct xmp_value values[XMP_PROPERTY_COUNT];
};

/* Starts zeroed. */
struct findings {
    uint32_t losses; /* HELPER_LOST_EXIF, HELPER_LOST_XMP and HELPER_LOST_IIM. */
    struct exif_value exif[EXIF_TAG_COUNT];
    struct xmp_value xmp[XMP_PROPERTY_COUNT];
    struct iim iim;
};

/* Reads all the metadata that describes the file's picture. `place` is the offset of a TIFF's
 * directory for the page, or 0 for its first. */
void find_in_file(struct findings *findings, struct bytes file, uint64_t place);
void find_in_jpeg(struct findings *findings, struct bytes file);
void find_in_png(struct findings *findings, struct bytes file);

/* From a list of Photoshop's image resources, as a PSD or a JPEG holds it. */
void photoshop_resources_read(struct findings *findings, struct bytes rest);

/* From a TIFF block, with or without the prefix that it has in a JPEG. */
void exif_read(struct findings *findings, struct bytes block);

/* The same from a block that libexif cannot read, such as a whole TIFF or BigTIFF file. */
void directories_read(struct findings *findings, struct bytes tiff, uint64_t place);

/* For a block that libexif has read: notes any damage, and reads only what libexif passes over. */
void directories_check(struct findings *findings, struct bytes tiff);

/* One entry of a directory, as a file has it. `data` holds all `count` values. */
struct stored_entry {
    ExifIfd directory;
    unsigned number;
    ExifFormat format;
    size_t count;
    const uint8_t *data;
    ExifByteOrder order;
};

/* NULL unless that tag is on the list. */
const struct exif_tag *exif_tag_numbered(ExifIfd directory, unsigned number);

/* Keeps the entry's value if its tag is on the list. */
void exif_keep(struct findings *findings, const struct stored_entry *entry);

void xmp_read(struct findings *findings, struct bytes packet);

/* The same, but it returns false for a damaged packet, and notes no loss. `encoding` is a name that
 * expat knows, or NULL for the packet's own. */
bool xmp_parse(struct findings *findings, struct bytes packet, const char *encoding);

/* The first reads a file's first IIM records. The second, once all its XMP has been read, gives
 * their values to the properties that are still missing. */
void iim_read(struct findings *findings, struct bytes rest);
void iim_fill_gaps(struct findings *findings);

/* Makes the geometry at the start of `values` the result's. Returns 0, or the loss that keeps the
 * group from being carried. */
uint32_t panorama_follow(struct xmp_value *values, const struct metadata_order *order);

/* Each writes the ordered groups, or nothing if none of their values was found. False if memory
 * runs out. */
bool exif_write(FILE *out, const struct exif_value *values, const struct metadata_order *order);
bool xmp_write(FILE *out, const struct xmp_value *values, const struct metadata_order *order);
