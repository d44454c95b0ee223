/* What the helper reads, edits and writes of a HEIC's or an AVIF's boxes. */
#include <stdlib.h>
#include <string.h>

#include "codec/helper/program/avif/lossless.h"
#include "codec/helper/program/extract.h"
#include "codec/helper/program/heif/layout.h"
#include "codec/helper/program/tracks.h"

static void require_inside(struct rect part, struct shape shape)
{
    if (part.x < 0 || part.y < 0 || part.x + part.width > shape.width ||
        part.y + part.height > shape.height)
        abort();
}

static void check_layout(const struct items *items)
{
    struct layout layout;
    if (layout_read(&layout, items, &(struct error){0})) {
        require_inside(view_rect(layout.view), layout.stored);
        if (layout.count == 0 || layout.tiles[0].is_alpha)
            abort();
        for (size_t i = 0; i < layout.count; i++)
            require_inside(layout.tiles[i].to, layout.stored);
    }
    free(layout.tiles);
}

/* The extracted file must hold the same picture. */
static void check_extract(const struct items *items)
{
    struct error error;
    struct buffer file;
    if (!extract_picture(items, items->primary, "heic", &file, &error))
        return;
    struct items copy;
    if (!items_read(&copy, (struct bytes){file.data, file.size}, "HEIC", &error) ||
        copy.primary->source_count != items->primary->source_count ||
        item_copy_data(copy.primary, NULL, 0) != item_copy_data(items->primary, NULL, 0))
        abort();
    items_free(&copy);
    free(file.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    struct items items;
    if (items_read(&items, file, "HEIC", &(struct error){0})) {
        items_have_more_pictures(&items);
        items_density(&items);
        check_layout(&items);
        check_extract(&items);
    }
    items_free(&items);
    av1_quantizer(box_find(file, "mdat"));
    tracks_plays(file);
    if (!tracks_have_pictures(file))
        return 0;
    struct buffer copy = {malloc(size), size};
    memcpy(copy.data, data, size);
    tracks_keep_first(&copy);
    free(copy.data);
    return 0;
}
