/* The items of a HEIC or AVIF file (ISO 23008-12): its pictures, their tiles and their metadata.
 * blurd reads these itself, since versions of libheif and libavif refuse or misread many layouts.
 * Items point into the file. Once read, they may be used from any thread. */
#pragma once

#include "codec/codec.h"
#include "codec/heic/view.h"
#include "codec/helper/program/boxes.h"

enum { ITEM_MAX_PROPERTIES = 32 };

struct property {
    struct box box;
    bool essential; /* A reader that does not know it must refuse the item. */
};

/* Where an item's data is: a list of offsets and lengths, whose fields have these many bytes. */
struct extents {
    struct bytes container, list;
    uint64_t base;
    uint16_t count;
    uint8_t index_bytes, offset_bytes, length_bytes;
};

/* A copy may be edited, to show a library something other than what the file says. */
struct item {
    uint32_t id;
    char type[5];
    bool hidden, is_xmp;
    bool is_part;       /* It is another's tile, thumbnail, alpha, depth map or gain map. */
    bool premultiplied; /* By its alpha. */
    const struct item *alpha, *exif, *xmp; /* Each may be NULL. */
    const struct item **sources;           /* What it is made from: a grid's tiles, row by row. */
    size_t source_count, property_count;
    const struct property *properties[ITEM_MAX_PROPERTIES];
    struct extents extents;
};

struct items {
    const char *title; /* The format's, for messages. */
    struct item *all;  /* Sorted by id. */
    struct property *properties;
    const struct item **sources;
    size_t count, property_count;
    const struct item *primary; /* If the file names none, an item with nothing in it. */
};

/* Call items_free() whether or not this succeeds. */
bool items_read(struct items *items, struct bytes file, const char *title, struct error *error);
void items_free(struct items *items);

/* Whether there is a picture besides the primary one that is neither hidden nor a part. */
bool items_have_more_pictures(const struct items *items);

/* From the primary picture's EXIF; zero if that does not say. */
struct density items_density(const struct items *items);

/* The size before any crop or turn, as a shape with only its sides, and the view that shows the
 * picture. Fails if it has no size, or too long a side. */
bool item_geometry(const struct items *items, const struct item *item, struct shape *stored,
                   struct view *view, struct error *error);

bool item_is(const struct item *item, const char *type);

/* The first property of this type whose body starts with `start`, or NULL. */
const struct property *item_property(const struct item *item, const char *type, const char *start);

/* Does nothing if `property` is NULL, or the item has no room. */
void item_add_property(struct item *item, const struct property *property);

/* Removes its crops, turns and mirrors. */
void item_drop_transformations(struct item *item);

/* Copies the item's data as far as `capacity` allows, and returns its whole size. That is 0 if any
 * of it lies outside the file. */
size_t item_copy_data(const struct item *item, uint8_t *out, size_t capacity);
