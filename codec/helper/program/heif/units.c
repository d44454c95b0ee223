#include "codec/helper/program/heif/units.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

/* Places in the `hvcC` property. */
enum { CHROMA_FORMAT_AT = 16, EXTRA_BITS_AT = 17, SIZE_BYTES_AT = 21, UNITS_AT = 22 };

struct bytes units_settings(const struct item *item)
{
    const struct property *settings = item_property(item, "hvcC", "");
    return settings ? settings->box.body : (struct bytes){0};
}

static unsigned setting(const struct item *item, size_t offset, unsigned mask)
{
    struct bytes rest = bytes_from(units_settings(item), offset);
    return (unsigned)take_number(&rest, 1) & mask;
}

void units_describe(const struct item *item, struct shape *shape)
{
    shape->channels = setting(item, CHROMA_FORMAT_AT, 3) == 0 ? 1 : 3;
    shape->depth = setting(item, EXTRA_BITS_AT, 7) == 0 ? 8 : 16;
}

size_t units_decoding_bytes(const struct item *item, size_t pixels)
{
    /* The planes, a copy of one for the SAO filter, and 1.5 bytes a pixel of block metadata. */
    static const double samples[] = {1, 1.5, 2, 3};
    const double sample_bytes = setting(item, EXTRA_BITS_AT, 7) == 0 ? 1 : 2;
    const double planes = samples[setting(item, CHROMA_FORMAT_AT, 3)] + 1;
    return (size_t)((double)pixels * (planes * sample_bytes + 1.5));
}

/* The next unit of `rest` starts with its size. */
static bool visit_next(struct bytes *rest, size_t size_bytes, unit_visitor *visit, void *context,
                       struct error *error)
{
    const uint64_t size = take_number(rest, size_bytes);
    if (size > MIN(rest->size, INT32_MAX))
        return fail_cut_short(error, "HEIC");
    return size == 0 || visit(context, bytes_take(rest, size), error);
}

bool units_visit_settings(const struct item *item, unit_visitor *visit, void *context,
                          struct error *error)
{
    struct bytes rest = bytes_from(units_settings(item), UNITS_AT);
    for (uint64_t kinds = take_number(&rest, 1); kinds > 0; kinds--) {
        bytes_take(&rest, 1);
        for (uint64_t units = take_number(&rest, 2); units > 0; units--)
            if (!visit_next(&rest, 2, visit, context, error))
                return false;
    }
    return true;
}

bool units_visit_data(const struct item *item, unit_visitor *visit, void *context,
                      struct error *error)
{
    const size_t size = item_copy_data(item, NULL, 0);
    const size_t size_bytes = setting(item, SIZE_BYTES_AT, 3) + 1;
    uint8_t *data = task_alloc(size, error);
    bool visited = data && (item_copy_data(item, data, size) || fail_cut_short(error, "HEIC"));
    for (struct bytes rest = {data, size}; visited && rest.size > 0;)
        visited = visit_next(&rest, size_bytes, visit, context, error);
    free(data);
    return visited;
}
