#include "codec/heic/tiles.h"

#include <string.h>

static bool within(int32_t value, int32_t low, int32_t high)
{
    return value >= low && value <= high;
}

static bool is_step(struct offset offset)
{
    return within(offset.x, -1, 1) && within(offset.y, -1, 1) && (offset.x == 0) != (offset.y == 0);
}

static bool is_sound_view(struct view view, struct shape shape)
{
    return view.width == shape.width && view.height == shape.height && is_step(view.right) &&
           is_step(view.down) && (view.right.x == 0) != (view.down.x == 0) &&
           within(view.corner.x, 0, IMAGE_MAX_SIDE) && within(view.corner.y, 0, IMAGE_MAX_SIDE) &&
           view_rect(view).x >= 0 && view_rect(view).y >= 0;
}

/* The columns and rows of the cells that have tiles. */
static struct rect used_cells(const struct coded_grid *grid)
{
    const struct rect shown = view_rect(grid->view);
    const int left = shown.x / grid->cell_width, top = shown.y / grid->cell_height;
    return (struct rect){left, top, (shown.x + shown.width - 1) / grid->cell_width + 1 - left,
                         (shown.y + shown.height - 1) / grid->cell_height + 1 - top};
}

size_t coded_grid_count(const struct coded_grid *grid)
{
    const struct rect cells = used_cells(grid);
    return (size_t)cells.width * (size_t)cells.height;
}

struct rect coded_grid_cell(const struct coded_grid *grid, size_t index)
{
    const struct rect cells = used_cells(grid);
    return (struct rect){(cells.x + (int)index % cells.width) * grid->cell_width,
                         (cells.y + (int)index / cells.width) * grid->cell_height, grid->cell_width,
                         grid->cell_height};
}

bool coded_grid_is_sound(const struct coded_grid *grid, struct shape shape)
{
    return shape.channels == 3 && is_sound_view(grid->view, shape) &&
           within(grid->cell_width, 1, IMAGE_MAX_SIDE) &&
           within(grid->cell_height, 1, IMAGE_MAX_SIDE) &&
           coded_grid_count(grid) <= CODED_MOST_TILES;
}

static bool has_sound_sizes(const struct hevc_settings *hevc)
{
    enum { MOST_PIXELS_IN_SMALL_TREES = 2228224 }; /* Level 4.1's. Higher ones forbid such trees. */
    const int32_t tree = hevc->log2_tree_block, least = hevc->log2_least_block;
    return within(tree, 4, 6) && within(least, 3, tree) &&
           within(hevc->log2_least_transform, 2, least - 1) &&
           within(hevc->log2_most_transform, hevc->log2_least_transform, MIN(tree, 5)) &&
           within(hevc->transform_depth, 0, tree - hevc->log2_least_transform) &&
           within(hevc->qp_depth, 0, tree - least) && within(hevc->width, 1, IMAGE_MAX_SIDE) &&
           within(hevc->height, 1, IMAGE_MAX_SIDE) && hevc->width % (1 << least) == 0 &&
           hevc->height % (1 << least) == 0 &&
           (tree > 4 || (int64_t)hevc->width * hevc->height <= MOST_PIXELS_IN_SMALL_TREES);
}

static bool has_sound_levels(const struct hevc_settings *hevc)
{
    for (int c = 0; c < 2; c++)
        if (!within(hevc->picture_qp_offsets[c], -12, 12) ||
            !within(hevc->slice_qp_offsets[c], -12, 12) ||
            !within(hevc->picture_qp_offsets[c] + hevc->slice_qp_offsets[c], -12, 12))
            return false;
    return (hevc->bits == 8 || hevc->bits == 10) && within(hevc->qp, -6 * (hevc->bits - 8), 51) &&
           within(hevc->half_beta_offset, -6, 6) && within(hevc->half_tc_offset, -6, 6);
}

static bool has_sound_flags(const struct hevc_settings *hevc)
{
    return within(hevc->varies_qp | hevc->default_scaling_lists | hevc->strong_smoothing |
                      hevc->sign_hiding | hevc->transform_skip | hevc->lossless_blocks |
                      hevc->wavefronts | hevc->deblocks | hevc->sao[0] | hevc->sao[1],
                  0, 1);
}

bool coded_tile_conversion(const struct coded_tile *tile, struct shape shape,
                           struct ycbcr_conversion *conversion)
{
    const int bits = tile->settings.bits;
    return ycbcr_find_conversion(tile->coding, (const int[]){bits, bits, bits}, shape_top(shape),
                                 conversion);
}

bool coded_tile_is_sound(const struct coded_tile *tile, const struct coded_grid *grid, size_t index,
                         struct shape shape)
{
    /* These bound the decoders' work by the size of the picture. Lossless noise of 10 bits takes
     * about two bytes a pixel. */
    enum { MOST_CODED_PICTURES = 4, MOST_PIXEL_BYTES = 3 };
    const struct hevc_settings *hevc = &tile->settings;
    if (!has_sound_sizes(hevc) || !has_sound_levels(hevc) || !has_sound_flags(hevc))
        return false;
    const struct rect cell = coded_grid_cell(grid, index);
    const struct rect used = rect_overlap(cell, view_rect(grid->view));
    const size_t pixels = (size_t)hevc->width * (size_t)hevc->height;
    return used.x + used.width <= cell.x + hevc->width &&
           used.y + used.height <= cell.y + hevc->height &&
           pixels * coded_grid_count(grid) <= MOST_CODED_PICTURES * shape_pixels(shape) &&
           tile->data_bytes > 0 && tile->data_bytes <= MOST_PIXEL_BYTES * pixels &&
           (hevc->bits == 8) == (shape.depth == 8) &&
           coded_tile_conversion(tile, shape, &(struct ycbcr_conversion){0});
}

/* An encoder puts a 3 after two zeros exactly when the next byte would be 3 or less. */
bool coded_data_is_sound(struct bytes data)
{
    const uint8_t *end = data.data + data.size;
    for (const uint8_t *at = data.data; (at = memchr(at, 0, (size_t)(end - at))); at++)
        if (end - at == 1 || (at[1] == 0 && (end - at == 2 || at[2] < 3 ||
                                             (at[2] == 3 && end - at > 3 && at[3] > 3))))
            return false;
    return true;
}
