/* What the helper reads, and edits, of a HEIC's or an AVIF's boxes. */
#include <stdlib.h>
#include <string.h>

#include "codec/helper/program/boxes.h"
#include "codec/helper/program/items.h"

static void require_inside(const struct primary_item *primary, int right, int down)
{
    const struct view *view = &primary->view;
    const int x = view->corner.x + right * view->right.x + down * view->down.x;
    const int y = view->corner.y + right * view->right.y + down * view->down.y;
    if (x < 0 || y < 0 || x >= primary->stored.width || y >= primary->stored.height)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct bytes file = {data, size};
    boxes_plays(file);
    items_tiles_have_alpha(file);
    items_count_tiles(file);
    items_have_more_pictures(file);
    struct primary_item primary;
    if (!items_read_primary(file, &primary, &(struct error){0}))
        return 0;
    require_inside(&primary, 0, 0);
    require_inside(&primary, primary.view.width - 1, primary.view.height - 1);

    struct buffer copy = {malloc(size), size};
    memcpy(copy.data, data, size);
    items_mend(&copy);
    if (copy.size > size)
        abort();
    free(copy.data);
    return 0;
}
