/* The helper's reading of a HEIC's tiles for the GPU, and blurd's checks of what it sends. */
#include <stdlib.h>

#include "codec/helper/program/heif/headers.h"
#include "codec/helper/program/heif/units.h"

static bool take_unit(void *context, struct bytes unit, struct error *error)
{
    (void)error;
    struct hevc_headers *headers = context;
    headers->data = (struct bytes){0};
    if (!hevc_headers_read(headers, unit))
        return false;
    const struct bytes data = headers->data;
    if (data.size == 0)
        return true;
    if (data.data < unit.data || data.data + data.size != unit.data + unit.size)
        abort();
    const struct coded_tile tile = {headers->settings, headers->sequence.coding,
                                    (uint32_t)data.size};
    const struct shape shape = {headers->sequence.shown_width, headers->sequence.shown_height, 3,
                                tile.settings.bits > 8 ? 16 : 8};
    const struct coded_grid grid = {view_whole(shape.width, shape.height), shape.width,
                                    shape.height};
    return coded_grid_is_sound(&grid, shape) && coded_tile_is_sound(&tile, &grid, 0, shape) &&
           coded_data_is_sound(data);
}

static void read_as_file(struct bytes file)
{
    struct error error = {0};
    struct items items;
    const bool read = items_read(&items, file, "HEIC", &error);
    for (size_t i = 0; read && i < MIN(items.count, 4); i++) {
        struct hevc_headers headers = {0};
        if (units_visit_settings(&items.all[i], take_unit, &headers, &error))
            units_visit_data(&items.all[i], take_unit, &headers, &error);
    }
    items_free(&items);
}

static void read_as_helpers_output(struct bytes output)
{
    struct coded_grid grid;
    struct coded_tile tile;
    if (output.size < sizeof grid + sizeof tile)
        return;
    memcpy(&grid, output.data, sizeof grid);
    memcpy(&tile, output.data + sizeof grid, sizeof tile);
    const struct shape shape = {900, 700, 3, 8};
    if (!coded_grid_is_sound(&grid, shape))
        return;
    size_t covered = 0;
    for (size_t i = 0; i < coded_grid_count(&grid); i++) {
        const struct rect used = rect_overlap(coded_grid_cell(&grid, i), view_rect(grid.view));
        const struct rect to = rect_overlap(view_place(grid.view, used), shape_rect(shape));
        covered += (size_t)to.width * (size_t)to.height;
        coded_tile_is_sound(&tile, &grid, i, shape);
    }
    if (covered != shape_pixels(shape))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_file((struct bytes){data, size});
    read_as_helpers_output((struct bytes){data, size});
    return 0;
}
