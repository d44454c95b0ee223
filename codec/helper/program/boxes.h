/* The boxes of an ISO media file (ISO 14496-12), which HEIC, AVIF and JPEG XL are made of. Any
 * thread. Whatever is missing or broken reads as empty. */
#pragma once

#include "codec/codec.h"

struct box {
    char type[5];
    struct bytes whole, body; /* With and without its header. */
    bool cut;                 /* It claims more bytes than there are. */
};

/* Takes the next box off the front of `rest`. False at the end. */
bool box_next(struct bytes *rest, struct box *box);

bool box_is(const struct box *box, const char *type);

/* The body of the first box of this type. */
struct bytes box_find(struct bytes boxes, const char *type);

/* Takes a "full box"'s version and flags off the front of its body, and returns the version. */
unsigned box_take_version(struct bytes *body, uint32_t *flags);

/* Whether the body of an `auxC` or `auxi` box says that its pictures are alpha. */
bool box_names_alpha(struct bytes body);

/* Whether `boxes` ends inside a box of this type. */
bool box_is_cut(struct bytes boxes, const char *type);

/* These files store EXIF after the offset of its TIFF block. Returns that block. */
struct bytes box_exif_block(struct bytes exif);

/* From the same. Zero if it does not say. */
struct density box_exif_density(struct bytes exif);
