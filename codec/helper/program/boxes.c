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

/* The edit list says whether its one segment repeats, and the track's duration for how long. */
uint32_t boxes_plays(struct bytes file)
{
    enum { REPEATS = 1 };
    const struct bytes track = box_find(box_find(file, "moov"), "trak");
    struct bytes edits = box_find(box_find(track, "edts"), "elst");
    if (edits.size == 0)
        return 0;
    uint32_t flags;
    const size_t segment_bytes = box_take_version(&edits, &flags) == 1 ? 8 : 4;
    if (!(flags & REPEATS))
        return 1;
    bytes_take(&edits, 4);
    const uint64_t segment = take_number(&edits, segment_bytes);

    struct bytes header = box_find(track, "tkhd");
    const size_t time_bytes = box_take_version(&header, NULL) == 1 ? 8 : 4;
    bytes_take(&header, 2 * time_bytes + 8);
    const uint64_t duration = take_number(&header, time_bytes);
    if (segment == 0 || duration == 0 || duration == (time_bytes == 8 ? UINT64_MAX : UINT32_MAX))
        return 0;
    const uint64_t plays = (duration - 1) / segment + 1;
    return plays <= INT32_MAX ? (uint32_t)plays : 0;
}
