#include "codec/helper/program/boxes.h"

#include "codec/helper/program/task.h"

bool box_next(struct bytes *rest, struct box *box)
{
    enum { TO_THE_END = 0, SIZE_FOLLOWS = 1, HEADER_BYTES = 8 };
    if (rest->size < HEADER_BYTES)
        return false;
    struct bytes body = *rest;
    uint64_t size = take_number(&body, 4);
    *box = (struct box){0};
    memcpy(box->type, bytes_take(&body, 4).data, 4);
    if (size == SIZE_FOLLOWS)
        size = take_number(&body, 8);
    else if (size == TO_THE_END)
        size = rest->size;
    const size_t header = rest->size - body.size;
    if (size < header)
        return false;
    box->cut = size > rest->size;
    box->whole = bytes_take(rest, size);
    box->body = bytes_from(box->whole, header);
    return true;
}

bool box_is(const struct box *box, const char *type)
{
    return memcmp(box->type, type, 4) == 0;
}

struct bytes box_find(struct bytes boxes, const char *type)
{
    for (struct box box; box_next(&boxes, &box);)
        if (box_is(&box, type))
            return box.body;
    return (struct bytes){0};
}

unsigned box_take_version(struct bytes *body, uint32_t *flags)
{
    const uint32_t both = (uint32_t)take_number(body, 4);
    if (flags)
        *flags = both & 0xffffff;
    return both >> 24;
}

bool box_names_alpha(struct bytes body)
{
    return HAS_AT(body, 4, "urn:mpeg:hevc:2015:auxid:1\0") ||
           HAS_AT(body, 4, "urn:mpeg:avc:2015:auxid:1\0") ||
           HAS_AT(body, 4, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha");
}

bool box_is_cut(struct bytes boxes, const char *type)
{
    for (struct box box; box_next(&boxes, &box);)
        if (box.cut && box_is(&box, type))
            return true;
    return false;
}

struct bytes box_exif_block(struct bytes exif)
{
    const size_t skipped = take_number(&exif, 4);
    /* If the offset is false, the reader of the block will find that out. */
    return skipped < exif.size ? bytes_from(exif, skipped) : exif;
}

struct density box_exif_density(struct bytes exif)
{
    return exif_density(box_exif_block(exif));
}
