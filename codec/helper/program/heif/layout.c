#include "codec/helper/program/heif/layout.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

/* The largest grid, for colour and for alpha. */
enum { MOST_TILES = 2 * 256 * 256 };

/* A picture that is not a grid counts as one of a single tile. */
struct grid {
    const struct item *const *tiles;
    int columns, rows;
    struct rect tile; /* At the origin. */
};

static int scale(int position, int to, int from)
{
    return position <= 0 ? 0 : position >= from ? to : (int)((int64_t)position * to / from);
}

/* Where a part of `from` lies once `from` is stretched over `to`. */
static struct rect stretch(struct rect part, struct rect from, struct rect to)
{
    const int left = scale(part.x - from.x, to.width, from.width);
    const int top = scale(part.y - from.y, to.height, from.height);
    const int right = scale(part.x + part.width - from.x, to.width, from.width);
    const int bottom = scale(part.y + part.height - from.y, to.height, from.height);
    return (struct rect){to.x + left, to.y + top, right - left, bottom - top};
}

static bool read_grid(const struct items *items, const struct item *const *picture,
                      struct grid *grid, struct error *error)
{
    enum { ROWS_AT = 2, COLUMNS_AT = 3 };
    struct shape whole, tile;
    struct view view;
    if (!item_geometry(items, *picture, &whole, &view, error))
        return false;
    *grid = (struct grid){picture, 1, 1, shape_rect(whole)};
    if (!item_is(*picture, "grid"))
        return true;
    uint8_t data[4];
    if (item_copy_data(*picture, data, sizeof data) < sizeof data)
        return fail_cut_short(error, items->title);
    *grid = (struct grid){(*picture)->sources, data[COLUMNS_AT] + 1, data[ROWS_AT] + 1, {0}};
    if ((*picture)->source_count != (size_t)grid->columns * (size_t)grid->rows)
        return fail_damaged(error, items->title, "its grid has the wrong number of tiles");
    if (!item_geometry(items, grid->tiles[0], &tile, &view, error))
        return false;
    grid->tile = (struct rect){0, 0, view.width, view.height};
    return (grid->columns * view.width >= whole.width &&
            grid->rows * view.height >= whole.height) ||
           fail_damaged(error, items->title, "its tiles do not cover its picture");
}

static bool add_tile(struct layout *layout, const struct items *items, struct tile tile,
                     struct error *error)
{
    struct shape stored;
    if (!item_geometry(items, tile.item, &stored, &(struct view){0}, error))
        return false;
    if (layout->count == layout->capacity) {
        layout->capacity = MAX(64, 2 * layout->capacity);
        struct tile *tiles = layout->capacity <= MOST_TILES
                                 ? realloc(layout->tiles, layout->capacity * sizeof tile)
                                 : NULL;
        if (!tiles)
            return fail(error, ERROR_IMAGE_TOO_LARGE, "the HEIC file has too many tiles");
        layout->tiles = tiles;
    }
    tile.pixels = shape_pixels(stored);
    layout->tiles[layout->count++] = tile;
    return true;
}

/* Adds the tiles that stretch the part `from` of a picture over the part `to` of the result. */
static bool add_picture(struct layout *layout, const struct items *items,
                        const struct item *picture, struct rect from, struct rect to, bool is_alpha,
                        struct error *error)
{
    struct grid grid;
    if (!read_grid(items, &picture, &grid, error))
        return false;
    if (!is_alpha)
        layout->cell = grid.tile;
    for (int i = 0; i < grid.columns * grid.rows; i++) {
        struct rect place = grid.tile;
        place.x = i % grid.columns * place.width;
        place.y = i / grid.columns * place.height;
        const struct rect used = rect_overlap(place, from);
        if (rect_is_empty(used))
            continue;
        const struct tile tile = {grid.tiles[i], picture, is_alpha,
                                  .from = stretch(used, place, grid.tile),
                                  .to = stretch(used, from, to)};
        if (!add_tile(layout, items, tile, error))
            return false;
    }
    return true;
}

/* Alpha belongs to the colour as that is stored, whatever turn or mirror it names itself. If it has
 * another size, what its own crop leaves is stretched over what the colour's crop leaves. `used`
 * is the part of the colour that is needed, and `to` is its place in the result. */
static bool add_alpha(struct layout *layout, const struct items *items, const struct item *colour,
                      struct rect used, struct rect to, struct error *error)
{
    struct shape stored, alpha_stored;
    struct view view, alpha_view;
    if (!item_geometry(items, colour, &stored, &view, error) ||
        !item_geometry(items, colour->alpha, &alpha_stored, &alpha_view, error))
        return false;
    layout->has_alpha = true;
    layout->premultiplied |= colour->premultiplied;
    const struct rect from = shape_equals(stored, alpha_stored)
                                 ? used
                                 : stretch(used, view_rect(view), view_rect(alpha_view));
    return add_picture(layout, items, colour->alpha, from, to, true, error);
}

bool layout_read(struct layout *layout, const struct items *items, struct error *error)
{
    const struct item *primary = items->primary;
    *layout = (struct layout){0};
    if (!item_geometry(items, primary, &layout->stored, &layout->view, error))
        return false;
    const struct rect shown = view_rect(layout->view);
    if (!add_picture(layout, items, primary, shown, shown, false, error))
        return false;
    if (primary->alpha)
        return add_alpha(layout, items, primary, shown, shown, error);
    for (size_t i = 0, count = layout->count; i < count; i++) {
        const struct tile tile = layout->tiles[i];
        if (tile.item->alpha && !add_alpha(layout, items, tile.item, tile.from, tile.to, error))
            return false;
    }
    return true;
}
