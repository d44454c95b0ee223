#include "codec/helper/program/extract.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

/* The new file's ids have 16 bits, and its indices of properties 15. Both count from 1. */
enum { MOST_ENTRIES = 0xffff, MOST_PROPERTIES = 0x7fff, ESSENTIAL = 0x8000 };

/* Room for the boxes' own fields: those that the file has once, and those for each item. */
enum { FILE_BYTES = 256, ENTRY_BYTES = 128 + 2 * ITEM_MAX_PROPERTIES };

/* An item of the new file, whose id is its index plus 1. A picture's sources have consecutive ids,
 * since libavif before 1.1.1 takes a grid's tiles in that order whatever the grid says. */
struct entry {
    const struct item *item;
    size_t first_source, alpha; /* Ids. */
    size_t data_bytes;
};

struct extract {
    struct entry *entries;
    const struct property **properties;
    size_t entry_count, property_count;
    size_t most_bytes; /* Of the new file. */
    uint8_t *end;      /* Of what has been written. */
};

/* Adds it to the new file's list, unless it is there. Returns 0 if the list is full. */
static size_t property_index(struct extract *extract, const struct property *property)
{
    for (size_t i = 0; i < extract->property_count; i++)
        if (extract->properties[i] == property)
            return i + 1;
    if (extract->property_count == MOST_PROPERTIES)
        return 0;
    extract->most_bytes += 8 + property->box.body.size;
    extract->properties[extract->property_count] = property;
    return ++extract->property_count;
}

/* Lists what an entry needs. False if that is too much, as when items refer to each other. */
static bool add_parts(struct extract *extract, struct entry *entry)
{
    const struct item *item = entry->item;
    if (extract->entry_count + item->source_count >= MOST_ENTRIES)
        return false;
    entry->first_source = extract->entry_count + 1;
    for (size_t i = 0; i < item->source_count; i++)
        extract->entries[extract->entry_count++] = (struct entry){.item = item->sources[i]};
    if (item->alpha) {
        extract->entries[extract->entry_count++] = (struct entry){.item = item->alpha};
        entry->alpha = extract->entry_count;
    }
    for (size_t i = 0; i < item->property_count; i++)
        if (!property_index(extract, item->properties[i]))
            return false;
    extract->most_bytes += ENTRY_BYTES + entry->data_bytes;
    return extract->most_bytes <= UINT32_MAX;
}

static bool list_entries(struct extract *extract, const struct item *picture, const char *title,
                         struct error *error)
{
    extract->entries[extract->entry_count++] = (struct entry){.item = picture};
    for (size_t i = 0; i < extract->entry_count; i++) {
        struct entry *entry = &extract->entries[i];
        entry->data_bytes = item_copy_data(entry->item, NULL, 0);
        if (!entry->item->type[0])
            return fail_damaged(error, title, "a part of its picture is missing");
        /* Only an `iden` item, which crops or turns another, has no data. */
        if (entry->data_bytes == 0 && !item_is(entry->item, "iden"))
            return fail_cut_short(error, title);
        if (!add_parts(extract, entry))
            return fail_damaged(error, title, "its picture is made of too many parts");
    }
    return true;
}

static void put_number(struct extract *extract, uint64_t number, size_t bytes)
{
    while (bytes-- > 0)
        *extract->end++ = (uint8_t)(number >> 8 * bytes);
}

static void put_bytes(struct extract *extract, const void *bytes, size_t size)
{
    extract->end = mempcpy(extract->end, bytes, size);
}

/* Returns the box's start, for end_box(). */
static uint8_t *begin_box(struct extract *extract, const char *type)
{
    uint8_t *start = extract->end;
    extract->end += 4;
    put_bytes(extract, type, 4);
    return start;
}

static uint8_t *begin_full_box(struct extract *extract, const char *type, unsigned version,
                               unsigned flags)
{
    uint8_t *start = begin_box(extract, type);
    put_number(extract, version << 24 | flags, 4);
    return start;
}

static void end_box(const struct extract *extract, uint8_t *start)
{
    store_be32(start, (uint32_t)(extract->end - start));
}

static void put_list(struct extract *extract)
{
    uint8_t *iinf = begin_full_box(extract, "iinf", 0, 0);
    put_number(extract, extract->entry_count, 2);
    for (size_t i = 0; i < extract->entry_count; i++) {
        uint8_t *infe = begin_full_box(extract, "infe", 2, 0);
        put_number(extract, i + 1, 2);
        put_number(extract, 0, 2);
        put_bytes(extract, extract->entries[i].item->type, 5); /* With an empty name. */
        end_box(extract, infe);
    }
    end_box(extract, iinf);
}

static void put_locations(struct extract *extract, size_t offset)
{
    enum { OFFSETS_AND_LENGTHS_OF_4_BYTES = 0x4400 };
    uint8_t *iloc = begin_full_box(extract, "iloc", 0, 0);
    put_number(extract, OFFSETS_AND_LENGTHS_OF_4_BYTES, 2);
    put_number(extract, extract->entry_count, 2);
    for (size_t i = 0; i < extract->entry_count; i++) {
        const size_t size = extract->entries[i].data_bytes;
        put_number(extract, i + 1, 2);
        put_number(extract, 0, 2);
        put_number(extract, size > 0, 2); /* The count of extents. */
        if (size > 0) {
            put_number(extract, offset, 4);
            put_number(extract, size, 4);
        }
        offset += size;
    }
    end_box(extract, iloc);
}

/* From one id to `count` consecutive ones. */
static void put_reference(struct extract *extract, const char *type, size_t from, size_t to,
                          size_t count)
{
    uint8_t *reference = begin_box(extract, type);
    put_number(extract, from, 2);
    put_number(extract, count, 2);
    for (size_t i = 0; i < count; i++)
        put_number(extract, to + i, 2);
    end_box(extract, reference);
}

static void put_references(struct extract *extract)
{
    uint8_t *iref = begin_full_box(extract, "iref", 0, 0);
    for (size_t id = 1; id <= extract->entry_count; id++) {
        const struct entry *entry = &extract->entries[id - 1];
        if (entry->item->source_count > 0)
            put_reference(extract, "dimg", id, entry->first_source, entry->item->source_count);
        if (entry->alpha)
            put_reference(extract, "auxl", entry->alpha, id, 1);
        if (entry->alpha && entry->item->premultiplied)
            put_reference(extract, "prem", id, entry->alpha, 1);
    }
    end_box(extract, iref);
}

static void put_properties(struct extract *extract)
{
    enum { INDICES_OF_2_BYTES = 1 };
    uint8_t *iprp = begin_box(extract, "iprp"), *ipco = begin_box(extract, "ipco");
    for (size_t i = 0; i < extract->property_count; i++) {
        const struct box *box = &extract->properties[i]->box;
        uint8_t *property = begin_box(extract, box->type);
        put_bytes(extract, box->body.data, box->body.size);
        end_box(extract, property);
    }
    end_box(extract, ipco);
    uint8_t *ipma = begin_full_box(extract, "ipma", 0, INDICES_OF_2_BYTES);
    put_number(extract, extract->entry_count, 4);
    for (size_t i = 0; i < extract->entry_count; i++) {
        const struct item *item = extract->entries[i].item;
        put_number(extract, i + 1, 2);
        put_number(extract, item->property_count, 1);
        for (size_t j = 0; j < item->property_count; j++) {
            const struct property *property = item->properties[j];
            const size_t index = property_index(extract, property);
            put_number(extract, property->essential ? ESSENTIAL | index : index, 2);
        }
    }
    end_box(extract, ipma);
    end_box(extract, iprp);
}

static void put_meta(struct extract *extract, size_t data_offset)
{
    static const char pictures[21] = {[4] = 'p', 'i', 'c', 't'};
    uint8_t *meta = begin_full_box(extract, "meta", 0, 0);
    uint8_t *hdlr = begin_full_box(extract, "hdlr", 0, 0);
    put_bytes(extract, pictures, sizeof pictures);
    end_box(extract, hdlr);
    uint8_t *pitm = begin_full_box(extract, "pitm", 0, 0);
    put_number(extract, 1, 2);
    end_box(extract, pitm);
    put_list(extract);
    put_locations(extract, data_offset);
    if (extract->entry_count > 1)
        put_references(extract);
    put_properties(extract);
    end_box(extract, meta);
}

/* The data comes first, so that its offsets are known when `meta` is written. */
static void put_file(struct extract *extract, const char *brand, struct buffer *file)
{
    extract->end = file->data;
    uint8_t *ftyp = begin_box(extract, "ftyp");
    put_bytes(extract, brand, 4);
    put_bytes(extract, "\0\0\0\0mif1", 8);
    put_bytes(extract, brand, 4);
    end_box(extract, ftyp);
    uint8_t *mdat = begin_box(extract, "mdat");
    const size_t data_offset = (size_t)(extract->end - file->data);
    for (size_t i = 0; i < extract->entry_count; i++) {
        const struct entry *entry = &extract->entries[i];
        extract->end += item_copy_data(entry->item, extract->end, entry->data_bytes);
    }
    end_box(extract, mdat);
    put_meta(extract, data_offset);
    file->size = (size_t)(extract->end - file->data);
}

bool extract_picture(const struct items *items, const struct item *picture, const char *brand,
                     struct buffer *file, struct error *error)
{
    struct extract extract = {
        .entries = task_alloc(MOST_ENTRIES * sizeof(struct entry), error),
        .properties = task_alloc(MOST_PROPERTIES * sizeof(struct property *), error),
        .most_bytes = FILE_BYTES,
    };
    const bool listed = extract.entries && extract.properties &&
                        list_entries(&extract, picture, items->title, error);
    *file = (struct buffer){.data = listed ? task_alloc(extract.most_bytes, error) : NULL};
    if (file->data)
        put_file(&extract, brand, file);
    free((void *)extract.properties);
    free(extract.entries);
    return file->data != NULL;
}
