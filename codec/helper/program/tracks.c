#include "codec/helper/program/tracks.h"

#include "codec/helper/program/boxes.h"
#include "codec/helper/program/task.h"

static bool has_reference(struct bytes track, const char *type)
{
    return box_find(box_find(track, "tref"), type).size > 0;
}

static bool is_pictures(struct bytes track)
{
    const struct bytes handler = box_find(box_find(track, "mdia"), "hdlr");
    return (HAS_AT(handler, 8, "pict") || HAS_AT(handler, 8, "vide")) &&
           !has_reference(track, "auxl") && !has_reference(track, "thmb");
}

/* Early encoders did not say what an auxiliary track holds, and it was alpha. */
static bool is_alpha(struct bytes track)
{
    enum { ENTRIES_AT = 8, ENTRY_BOXES_AT = 78 };
    const struct bytes table = box_find(box_find(box_find(track, "mdia"), "minf"), "stbl");
    const struct bytes entry = box_find(bytes_from(box_find(table, "stsd"), ENTRIES_AT), "av01");
    const struct bytes kind = box_find(bytes_from(entry, ENTRY_BOXES_AT), "auxi");
    return has_reference(track, "auxl") && (kind.size == 0 || box_names_alpha(kind));
}

bool tracks_have_pictures(struct bytes file)
{
    struct bytes movie = box_find(file, "moov");
    for (struct box box; box_next(&movie, &box);)
        if (box_is(&box, "trak") && is_pictures(box.body))
            return true;
    return false;
}

/* Readers skip a box of type `free`. */
static void hide(struct buffer *file, const struct box *box)
{
    store_be32(file->data + (box->whole.data - file->data) + 4, load_be32((const uint8_t *)"free"));
}

bool tracks_keep_first(struct buffer *file)
{
    const struct bytes whole = {file->data, file->size};
    /* libavif also checks the items, which only repeat the first frame as a still. */
    struct bytes meta = bytes_from(box_find(whole, "meta"), 4);
    for (struct box box; box_next(&meta, &box);)
        if (box_is(&box, "iinf") || box_is(&box, "iprp") || box_is(&box, "iref"))
            hide(file, &box);

    size_t pictures = 0;
    struct bytes movie = box_find(whole, "moov");
    for (struct box box; box_next(&movie, &box);)
        if (box_is(&box, "trak") && (is_pictures(box.body) ? ++pictures > 1 : !is_alpha(box.body)))
            hide(file, &box);
    return pictures > 1;
}

/* The edit list says whether its one segment repeats, and the track's duration for how long. */
uint32_t tracks_plays(struct bytes file)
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
