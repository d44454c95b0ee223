/* A HEIC's picture as HEVC tiles that are still coded, for the GPU's video decoders.
 *
 * The helper reads the file's boxes and HEVC's headers, and hands blurd numbers and each tile's
 * arithmetic-coded data. These structs describe only what phones and cameras usually write: one
 * intra slice for each tile, 4:2:0, and no alpha. A file may have taken the helper over, so they
 * hold plain integers, and blurd checks each one. Any thread. */
#pragma once

#include "codec/heic/view.h"
#include "codec/heic/ycbcr.h"
#include "core/memory.h"

C_API_BEGIN

/* All in a tile's parameter sets and slice header (ITU-T H.265) that bears on its pixels. Tools
 * that are not named here are off, and each flag is 0 or 1. */
struct hevc_settings {
    int32_t width, height, bits;
    int32_t log2_least_block, log2_tree_block; /* The sides of coding blocks. */
    int32_t log2_least_transform, log2_most_transform, transform_depth;
    int32_t qp, varies_qp, qp_depth;
    int32_t picture_qp_offsets[2], slice_qp_offsets[2]; /* For Cb and Cr. */
    int32_t default_scaling_lists, strong_smoothing, sign_hiding, transform_skip, lossless_blocks;
    int32_t wavefronts;
    int32_t deblocks, half_beta_offset, half_tc_offset;
    int32_t sao[2]; /* Sample-adaptive offsets, for luma and chroma. */
};

/* Equal cells from the stored picture's origin. Each cell that the view shows any of has a tile,
 * row by row, so the tiles cover the view whatever the numbers are. */
struct coded_grid {
    struct view view;
    int32_t cell_width, cell_height;
};

struct coded_tile {
    struct hevc_settings settings;
    struct colour_coding coding;
    uint32_t data_bytes; /* Its slice, without the header. */
};

enum {
    CODED_MOST_TILES = 4096,
    CODED_HEADROOM = 16, /* Free bytes before each tile's data, where a slice header can go. */
};

/* What blurd has received and checked. */
struct coded_picture {
    struct coded_grid grid;
    size_t count;
    struct placed_tile {
        struct coded_tile tile;
        uint8_t *data;
    } * tiles; /* From memory_alloc(). The data is in the same block. */
};

/* Whether the grid shows a picture of this shape, from at most CODED_MOST_TILES tiles. */
bool coded_grid_is_sound(const struct coded_grid *grid, struct shape shape);

/* The rest expect a sound grid. */
size_t coded_grid_count(const struct coded_grid *grid);

/* Where a tile lies in the stored picture. */
struct rect coded_grid_cell(const struct coded_grid *grid, size_t index);

/* Whether every number is in the standard's range, and the tile fills its part of the picture. */
bool coded_tile_is_sound(const struct coded_tile *tile, const struct coded_grid *grid, size_t index,
                         struct shape shape);

/* Whether a decoder will see all of it as one slice's data: no start code may hide in it. */
bool coded_data_is_sound(struct bytes data);

/* False if the tile's matrix is unknown. */
bool coded_tile_conversion(const struct coded_tile *tile, struct shape shape,
                           struct ycbcr_conversion *conversion);

C_API_END
