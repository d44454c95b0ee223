#include "codec/helper/program/items.h"

#include <stdlib.h>

#include "codec/helper/program/boxes.h"
#include "codec/helper/program/task.h"

/* The boxes in `meta`. */
static struct bytes meta_of(struct bytes file)
{
    return bytes_from(box_find(file, "meta"), 4);
}

/* Most boxes have item numbers of 16 bits in version 0, and 32 after. */
static size_t take_id_size(struct bytes *body, uint32_t *flags)
{
    return box_take_version(body, flags) == 0 ? 2 : 4;
}

static uint64_t primary_id(struct bytes meta)
{
    struct bytes body = box_find(meta, "pitm");
    const size_t id_size = take_id_size(&body, NULL);
    return take_number(&body, id_size);
}

/* An item's properties are numbers, from 1, of the boxes in a list that all items share. */
struct properties {
    struct bytes shared, numbers;
    size_t number_size;
    const uint8_t *last; /* The number that next_property() took. */
};

static struct properties properties_of(struct bytes meta, uint64_t item)
{
    struct bytes boxes = box_find(meta, "iprp");
    const struct bytes shared = box_find(boxes, "ipco");
    for (struct box box; box_next(&boxes, &box);) {
        uint32_t flags;
        const size_t id_size = take_id_size(&box.body, &flags), number_size = 1 + (flags & 1);
        bytes_take(&box.body, 4);
        while (box_is(&box, "ipma") && box.body.size > 0) {
            const uint64_t id = take_number(&box.body, id_size), count = take_number(&box.body, 1);
            const struct bytes numbers = bytes_take(&box.body, count * number_size);
            if (id == item)
                return (struct properties){shared, numbers, number_size, NULL};
        }
    }
    return (struct properties){0};
}

static bool next_property(struct properties *properties, struct box *box)
{
    while (properties->numbers.size > 0 && properties->numbers.size >= properties->number_size) {
        properties->last = properties->numbers.data;
        /* The top bit says whether the property is essential. */
        const uint64_t mask = properties->number_size == 1 ? 0x7f : 0x7fff;
        uint64_t number = take_number(&properties->numbers, properties->number_size) & mask;
        for (struct bytes rest = properties->shared; number > 0 && box_next(&rest, box);)
            if (--number == 0)
                return true;
    }
    return false;
}

static struct bytes find_property(struct bytes meta, uint64_t item, const char *type)
{
    struct properties properties = properties_of(meta, item);
    for (struct box box; next_property(&properties, &box);)
        if (box_is(&box, type))
            return box.body;
    return (struct bytes){0};
}

/* One entry of the `iref` box: an item is the tiles (dimg), thumbnail (thmb), auxiliary picture
 * (auxl) or metadata (cdsc) of its targets. */
struct reference {
    struct bytes rest; /* The entries after this one. */
    size_t id_size;
    struct box box;
    uint64_t from;
    struct bytes targets;
};

static struct reference references_in(struct bytes iref)
{
    const size_t id_size = take_id_size(&iref, NULL);
    return (struct reference){.rest = iref, .id_size = id_size};
}

static bool next_reference(struct reference *reference)
{
    if (!box_next(&reference->rest, &reference->box))
        return false;
    struct bytes body = reference->box.body;
    reference->from = take_number(&body, reference->id_size);
    const size_t count = take_number(&body, 2);
    reference->targets = bytes_take(&body, count * reference->id_size);
    return true;
}

static bool refers_to(const struct reference *reference, uint64_t item)
{
    for (struct bytes targets = reference->targets; targets.size > 0;)
        if (take_number(&targets, reference->id_size) == item)
            return true;
    return false;
}

/* The item itself, unless it is made of others. */
static uint64_t first_tile(struct bytes meta, uint64_t item)
{
    for (struct reference each = references_in(box_find(meta, "iref")); next_reference(&each);)
        if (box_is(&each.box, "dimg") && each.from == item)
            return take_number(&each.targets, each.id_size);
    return item;
}

static bool is_alpha(struct bytes meta, const struct reference *reference)
{
    if (!box_is(&reference->box, "auxl"))
        return false;
    const struct bytes kind = find_property(meta, reference->from, "auxC");
    return HAS_AT(kind, 4, "urn:mpeg:hevc:2015:auxid:1\0") ||
           HAS_AT(kind, 4, "urn:mpeg:avc:2015:auxid:1\0") ||
           HAS_AT(kind, 4, "urn:mpeg:mpegB:cicp:systems:auxiliary:alpha");
}

static void transform(struct view *view, struct box *property)
{
    if (box_is(property, "irot")) {
        view_turn(view, (unsigned)take_number(&property->body, 1));
    } else if (box_is(property, "imir")) {
        view_mirror(view, take_number(&property->body, 1) & 1);
    } else if (box_is(property, "clap")) {
        uint32_t aperture[8];
        for (size_t i = 0; i < COUNT_OF(aperture); i++)
            aperture[i] = (uint32_t)take_number(&property->body, 4);
        view_crop(view, aperture);
    }
}

/* Any other box that seems cut may be a trailer. */
static bool is_cut(struct bytes file)
{
    for (struct box box; box_next(&file, &box);)
        if (box.cut && (box_is(&box, "meta") || box_is(&box, "mdat")))
            return true;
    return false;
}

bool items_read_primary(struct bytes file, struct primary_item *primary, struct error *error)
{
    enum { CHROMA_FORMAT_AT = 16 };
    const struct bytes meta = meta_of(file);
    const uint64_t item = primary_id(meta);
    struct bytes size = bytes_from(find_property(meta, item, "ispe"), 4);
    if (size.size == 0 && box_find(file, "moov").size > 0)
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is a HEIF sequence with no still picture");
    if (meta.size == 0 || is_cut(file))
        return fail_cut_short(error, "HEIC");
    if (size.size < 8)
        return fail_damaged(error, "HEIC", "its primary picture has no size");
    *primary = (struct primary_item){0};
    if (!set_sides(&primary->stored, "HEIC", load_be32(size.data), load_be32(size.data + 4), error))
        return false;

    primary->view = view_whole(primary->stored.width, primary->stored.height);
    struct properties properties = properties_of(meta, item);
    for (struct box property; next_property(&properties, &property);)
        transform(&primary->view, &property);

    const struct bytes coding = find_property(meta, first_tile(meta, item), "hvcC");
    primary->grey = coding.size > CHROMA_FORMAT_AT && (coding.data[CHROMA_FORMAT_AT] & 3) == 0;
    return true;
}

bool items_tiles_have_alpha(struct bytes file)
{
    const struct bytes meta = meta_of(file);
    const uint64_t item = primary_id(meta), tile = first_tile(meta, item);
    for (struct reference each = references_in(box_find(meta, "iref")); next_reference(&each);)
        if (tile != item && refers_to(&each, tile) && is_alpha(meta, &each))
            return true;
    return false;
}

size_t items_count_tiles(struct bytes file)
{
    size_t count = 0;
    for (struct reference each = references_in(box_find(meta_of(file), "iref"));
         next_reference(&each);)
        if (box_is(&each.box, "dimg"))
            count += each.targets.size / each.id_size;
    return count;
}

static bool belongs_to_another(struct bytes meta, uint64_t item)
{
    for (struct reference each = references_in(box_find(meta, "iref")); next_reference(&each);) {
        if (box_is(&each.box, "dimg") && refers_to(&each, item))
            return true;
        if ((box_is(&each.box, "thmb") || box_is(&each.box, "auxl")) && each.from == item)
            return true;
    }
    return false;
}

bool items_have_more_pictures(struct bytes file)
{
    enum { HIDDEN = 1 };
    const struct bytes meta = meta_of(file);
    const uint64_t primary = primary_id(meta);
    struct bytes list = box_find(meta, "iinf");
    const size_t count_size = take_id_size(&list, NULL);
    bytes_take(&list, count_size);
    for (struct box entry; box_next(&list, &entry);) {
        uint32_t flags;
        const size_t id_size = box_take_version(&entry.body, &flags) < 3 ? 2 : 4;
        const uint64_t item = take_number(&entry.body, id_size);
        /* Only pictures have a size. A tone-mapped item is another rendering of the primary one. */
        if (!(flags & HIDDEN) && item != primary && !HAS_AT(entry.body, 2, "tmap") &&
            find_property(meta, item, "ispe").size > 0 && !belongs_to_another(meta, item))
            return true;
    }
    return box_find(file, "moov").size > 0;
}

static uint8_t *writable(const struct buffer *file, const uint8_t *place)
{
    return file->data + (place - file->data);
}

static uint8_t *put_number(uint8_t *out, uint64_t number, size_t size)
{
    for (size_t i = size; i-- > 0; number >>= 8)
        out[i] = (uint8_t)number;
    return out + size;
}

static uint8_t *put_header(uint8_t *out, size_t box_bytes, const char *type)
{
    return mempcpy(put_number(out, box_bytes, 4), type, 4);
}

/* Writes the entry as libheif is to see it, which is never longer. */
static uint8_t *put_reference(uint8_t *out, struct bytes meta, const struct reference *reference)
{
    const struct box *box = &reference->box;
    const size_t id_size = reference->id_size;
    const bool single = reference->targets.size == id_size, alpha = is_alpha(meta, reference);
    if (!(box_is(box, "auxl") || box_is(box, "cdsc") || box_is(box, "thmb")) || (alpha && single))
        return mempcpy(out, box->whole.data, box->whole.size);
    const uint64_t primary = primary_id(meta);
    if (reference->targets.size < id_size || !refers_to(reference, primary) ||
        !(alpha || box_is(box, "cdsc")))
        return out;
    out = put_header(out, 10 + 2 * id_size, box->type);
    out = put_number(put_number(out, reference->from, id_size), 1, 2);
    return put_number(out, primary, id_size);
}

/* From iOS 18 on, a photograph's gain map and metadata also refer to a tone-mapped item, which
 * libheif before 1.18 refuses. This keeps only the references that the primary picture needs. */
static void simplify_references(struct buffer *file)
{
    enum { HEADER_BYTES = 8, VERSION_BYTES = 4 };
    const struct bytes meta = meta_of((struct bytes){file->data, file->size});
    struct box old = {0};
    for (struct bytes rest = meta; !box_is(&old, "iref");)
        if (!box_next(&rest, &old))
            return;
    uint8_t *copy = old.body.size > VERSION_BYTES ? calloc(1, old.whole.size) : NULL;
    if (!copy)
        return;
    uint8_t *end = mempcpy(copy + HEADER_BYTES, old.body.data, VERSION_BYTES);
    for (struct reference each = references_in(old.body); next_reference(&each);)
        end = put_reference(end, meta, &each);

    /* A `free` box takes up the slack. Too little for one means that hardly anything changed. */
    const size_t size = (size_t)(end - copy), slack = old.whole.size - size;
    if (slack >= HEADER_BYTES) {
        put_header(copy, size, "iref");
        put_header(end, slack, "free");
        memcpy(writable(file, old.whole.data), copy, old.whole.size);
    }
    free(copy);
}

static void hide_transformations(struct buffer *file, struct bytes meta, uint64_t item)
{
    struct properties properties = properties_of(meta, item);
    for (struct box property; next_property(&properties, &property);)
        if (box_is(&property, "irot") || box_is(&property, "imir") || box_is(&property, "clap"))
            memset(writable(file, properties.last), 0, properties.number_size);
}

/* libheif refuses a file whose last box is cut, which is how any trailer looks. */
static void drop_trailer(struct buffer *file)
{
    struct bytes rest = {file->data, file->size};
    file->size = 0;
    for (struct box box; box_next(&rest, &box) && !box.cut;)
        file->size += box.whole.size;
}

void items_mend(struct buffer *file)
{
    drop_trailer(file);
    /* Told to ignore transformations, some versions of libheif still apply the alpha's. */
    const struct bytes meta = meta_of((struct bytes){file->data, file->size});
    hide_transformations(file, meta, primary_id(meta));
    for (struct reference each = references_in(box_find(meta, "iref")); next_reference(&each);)
        if (is_alpha(meta, &each))
            hide_transformations(file, meta, each.from);
    simplify_references(file);
}
