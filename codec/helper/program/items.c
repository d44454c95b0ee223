#include "codec/helper/program/items.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

static int compare_ids(const void *a, const void *b)
{
    const uint32_t first = ((const struct item *)a)->id, second = ((const struct item *)b)->id;
    return (first > second) - (first < second);
}

/* Takes an item's id off the front of `body`. An id that the file does not list gives the spare
 * item that follows the real ones. It has no type, so nothing can decode it. */
static struct item *take_item(const struct items *items, struct bytes *body, size_t id_bytes)
{
    struct item key;
    key.id = (uint32_t)take_number(body, id_bytes);
    struct item *found = bsearch(&key, items->all, items->count, sizeof key, compare_ids);
    return found ? found : &items->all[items->count];
}

/* Takes a box's version and flags. Most boxes have ids of 16 bits in version 0, and 32 after. */
static size_t take_id_bytes(struct bytes *body, uint32_t *flags)
{
    return box_take_version(body, flags) == 0 ? 2 : 4;
}

static size_t count_boxes(struct bytes boxes)
{
    size_t count = 0;
    for (struct box box; box_next(&boxes, &box);)
        count++;
    return count;
}

static bool read_list(struct items *items, struct bytes iinf, struct error *error)
{
    enum { HIDDEN = 1 };
    const size_t count_bytes = take_id_bytes(&iinf, NULL);
    bytes_take(&iinf, count_bytes);
    const size_t bytes = (count_boxes(iinf) + 1) * sizeof *items->all;
    items->all = task_alloc(bytes, error);
    if (!items->all)
        return false;
    memset(items->all, 0, bytes);
    for (struct box entry; box_next(&iinf, &entry);) {
        struct item *item = &items->all[items->count++];
        uint32_t flags;
        const size_t id_bytes = box_take_version(&entry.body, &flags) < 3 ? 2 : 4;
        item->id = (uint32_t)take_number(&entry.body, id_bytes);
        item->hidden = flags & HIDDEN;
        bytes_take(&entry.body, 2);
        store_be32((uint8_t *)item->type, (uint32_t)take_number(&entry.body, 4));
        /* Its name and its media type follow. */
        static const char xmp_type[] = "\0application/rdf+xml";
        item->is_xmp = item_is(item, "mime") &&
                       memmem(entry.body.data, entry.body.size, xmp_type, sizeof xmp_type - 1);
    }
    qsort(items->all, items->count, sizeof *items->all, compare_ids);
    return true;
}

/* An `ipma` box gives each item's properties as indices, from 1, into the list that all share. */
static bool read_associations(struct items *items, struct bytes ipma, struct error *error)
{
    uint32_t flags;
    const size_t id_bytes = take_id_bytes(&ipma, &flags), index_bytes = 1 + (flags & 1);
    const uint64_t essential = index_bytes == 1 ? 0x80 : 0x8000;
    for (uint64_t entries = take_number(&ipma, 4); entries > 0 && ipma.size > 0; entries--) {
        struct item *item = take_item(items, &ipma, id_bytes);
        for (uint64_t left = take_number(&ipma, 1); left > 0; left--) {
            const uint64_t marked = take_number(&ipma, index_bytes), index = marked & ~essential;
            if (index == 0 || !item->type[0])
                continue;
            if (index > items->property_count || item->property_count == ITEM_MAX_PROPERTIES)
                return fail_damaged(error, items->title, "a picture's properties make no sense");
            items->properties[index - 1].essential |= marked != index;
            item_add_property(item, &items->properties[index - 1]);
        }
    }
    return true;
}

static bool read_properties(struct items *items, struct bytes iprp, struct error *error)
{
    struct bytes shared = box_find(iprp, "ipco");
    items->properties = task_alloc(count_boxes(shared) * sizeof *items->properties, error);
    if (!items->properties)
        return false;
    for (struct box box; box_next(&shared, &box);)
        items->properties[items->property_count++] = (struct property){.box = box};
    for (struct box box; box_next(&iprp, &box);)
        if (box_is(&box, "ipma") && !read_associations(items, box.body, error))
            return false;
    return true;
}

static void read_locations(struct items *items, struct bytes file, struct bytes meta)
{
    enum { IN_FILE, IN_META };
    const struct bytes idat = box_find(meta, "idat");
    struct bytes iloc = box_find(meta, "iloc");
    const unsigned version = box_take_version(&iloc, NULL);
    const size_t id_bytes = version < 2 ? 2 : 4, sizes = take_number(&iloc, 2);
    for (uint64_t left = take_number(&iloc, id_bytes); left > 0 && iloc.size > 0; left--) {
        struct extents *extents = &take_item(items, &iloc, id_bytes)->extents;
        *extents = (struct extents){.offset_bytes = sizes >> 12,
                                    .length_bytes = sizes >> 8 & 15,
                                    .index_bytes = version > 0 ? sizes & 15 : 0};
        const uint64_t place = version > 0 ? take_number(&iloc, 2) & 15 : IN_FILE;
        if (place <= IN_META)
            extents->container = place == IN_FILE ? file : idat;
        bytes_take(&iloc, 2);
        extents->base = take_number(&iloc, sizes >> 4 & 15);
        extents->count = (uint16_t)take_number(&iloc, 2);
        const size_t each = extents->index_bytes + extents->offset_bytes + extents->length_bytes;
        extents->list = bytes_take(&iloc, extents->count * each);
    }
}

static bool is_alpha(const struct item *item)
{
    const struct property *kind = item_property(item, "auxC", "");
    return kind && box_names_alpha(kind->box.body);
}

static void add_reference(const struct box *kind, struct item *from, struct item *to)
{
    if (box_is(kind, "dimg"))
        to->is_part = true;
    else if (box_is(kind, "thmb") || box_is(kind, "auxl"))
        from->is_part = true;
    else if (box_is(kind, "prem"))
        from->premultiplied = true;

    if (box_is(kind, "auxl") && !to->alpha && is_alpha(from))
        to->alpha = from;
    else if (box_is(kind, "cdsc") && !to->exif && item_is(from, "Exif"))
        to->exif = from;
    else if (box_is(kind, "cdsc") && !to->xmp && from->is_xmp)
        to->xmp = from;
}

static bool read_references(struct items *items, struct bytes iref, struct error *error)
{
    const size_t id_bytes = take_id_bytes(&iref, NULL);
    const struct item **next = task_alloc(iref.size / id_bytes * sizeof(struct item *), error);
    items->sources = next;
    for (struct box box; next && box_next(&iref, &box);) {
        struct item *from = take_item(items, &box.body, id_bytes);
        const size_t stated = take_number(&box.body, 2);
        const size_t count = MIN(stated, box.body.size / id_bytes);
        const bool lists_sources = box_is(&box, "dimg");
        if (lists_sources) {
            from->sources = next;
            from->source_count = count;
        }
        for (size_t i = 0; i < count; i++) {
            struct item *to = take_item(items, &box.body, id_bytes);
            add_reference(&box, from, to);
            if (lists_sources)
                *next++ = to;
        }
    }
    return next != NULL;
}

bool items_read(struct items *items, struct bytes file, const char *title, struct error *error)
{
    *items = (struct items){.title = title};
    const struct bytes meta = bytes_from(box_find(file, "meta"), 4);
    if (box_is_cut(file, "meta") || (meta.size == 0 && box_find(file, "moov").size == 0))
        return fail_cut_short(error, title);
    if (!read_list(items, box_find(meta, "iinf"), error) ||
        !read_properties(items, box_find(meta, "iprp"), error) ||
        !read_references(items, box_find(meta, "iref"), error))
        return false;
    read_locations(items, file, meta);
    struct bytes pitm = box_find(meta, "pitm");
    const size_t id_bytes = take_id_bytes(&pitm, NULL);
    items->primary = take_item(items, &pitm, id_bytes);
    return true;
}

void items_free(struct items *items)
{
    free((void *)items->sources);
    free(items->properties);
    free(items->all);
}

bool items_have_more_pictures(const struct items *items)
{
    /* Only pictures have a size. A tone-mapped one is another rendering of the primary one. */
    for (const struct item *item = items->all; item < items->all + items->count; item++)
        if (item != items->primary && !item->hidden && !item->is_part &&
            item_property(item, "ispe", "") && !item_is(item, "tmap"))
            return true;
    return false;
}

struct density items_density(const struct items *items)
{
    uint8_t start[64 * KIB];
    const struct item *item = items->primary->exif;
    const size_t size = item ? item_copy_data(item, start, sizeof start) : 0;
    return box_exif_density((struct bytes){start, MIN(size, sizeof start)});
}

static bool is_transformation(const struct box *box)
{
    return box_is(box, "irot") || box_is(box, "imir") || box_is(box, "clap");
}

static void transform(struct view *view, struct box property)
{
    if (box_is(&property, "irot")) {
        view_turn(view, (unsigned)take_number(&property.body, 1));
    } else if (box_is(&property, "imir")) {
        view_mirror(view, take_number(&property.body, 1) & 1);
    } else if (box_is(&property, "clap")) {
        uint32_t aperture[8];
        for (size_t i = 0; i < COUNT_OF(aperture); i++)
            aperture[i] = (uint32_t)take_number(&property.body, 4);
        view_crop(view, aperture);
    }
}

bool item_geometry(const struct items *items, const struct item *item, struct shape *stored,
                   struct view *view, struct error *error)
{
    const struct property *size = item_property(item, "ispe", "");
    if (!size || size->box.body.size < 12)
        return fail_damaged(error, items->title, "a picture is missing, or has no size");
    const uint8_t *sides = size->box.body.data + 4;
    *stored = (struct shape){0};
    if (!set_sides(stored, items->title, load_be32(sides), load_be32(sides + 4), error))
        return false;
    *view = view_whole(stored->width, stored->height);
    for (size_t i = 0; i < item->property_count; i++)
        transform(view, item->properties[i]->box);
    return true;
}

bool item_is(const struct item *item, const char *type)
{
    return strcmp(item->type, type) == 0;
}

const struct property *item_property(const struct item *item, const char *type, const char *start)
{
    for (size_t i = 0; i < item->property_count; i++) {
        const struct box *box = &item->properties[i]->box;
        if (box_is(box, type) && bytes_match(box->body, 0, start, strlen(start)))
            return item->properties[i];
    }
    return NULL;
}

void item_add_property(struct item *item, const struct property *property)
{
    if (property && item->property_count < ITEM_MAX_PROPERTIES)
        item->properties[item->property_count++] = property;
}

void item_drop_transformations(struct item *item)
{
    size_t kept = 0;
    for (size_t i = 0; i < item->property_count; i++)
        if (!is_transformation(&item->properties[i]->box))
            item->properties[kept++] = item->properties[i];
    item->property_count = kept;
}

size_t item_copy_data(const struct item *item, uint8_t *out, size_t capacity)
{
    const struct extents *extents = &item->extents;
    const struct bytes container = bytes_from(extents->container, extents->base);
    struct bytes list = extents->list;
    size_t size = 0;
    for (size_t i = 0; i < extents->count; i++) {
        bytes_take(&list, extents->index_bytes);
        const struct bytes rest = bytes_from(container, take_number(&list, extents->offset_bytes));
        const uint64_t stated = take_number(&list, extents->length_bytes);
        const uint64_t length = stated ? stated : rest.size; /* 0 means up to the end. */
        if (length == 0 || length > MIN(rest.size, container.size - size))
            return 0;
        if (size < capacity)
            memcpy(out + size, rest.data, MIN(length, capacity - size));
        size += length;
    }
    return size;
}
