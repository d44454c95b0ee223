/* The source of a mix whose blend is BLEND_MOSAIC, for a lane's column of pixels. */
#pragma once

#include "filter/plan/mosaic.h"
#include "gpu/primitives/coverage.cuh"

/* Finds which box has each pixel, and by what coverage. A whole warp must call. */
DEVICE_INLINE void cover_by_boxes(float (&cover)[ROWS], int (&boxes)[ROWS], const struct mix &mix,
                                  rect patch)
{
#pragma unroll
    for (int j = 0; j < ROWS; j++)
        boxes[j] = MOSAIC_NO_BOX;
    for_each_region(mix.coverage, patch, [&](int index) {
        const int box = mix.mosaic.box_of_region[index];
        /* For a pixel that this region cannot take, starting at 1 spares the test. */
        float own[ROWS];
#pragma unroll
        for (int j = 0; j < ROWS; j++)
            own[j] = !mosaic_takes(1, box, cover[j], boxes[j]);
        cover_by_region(own, mix.coverage, index, patch);
#pragma unroll
        for (int j = 0; j < ROWS; j++) {
            if (mosaic_takes(own[j], box, cover[j], boxes[j])) {
                cover[j] = own[j];
                boxes[j] = box;
            }
        }
    });
}

/* Each row of a box's means, blended across by these weights. */
template <typename Sample, int C>
DEVICE_INLINE void blend_across(rgba (&rows)[MOSAIC_SIDE], const image &means, int box,
                                cell_weights weights)
{
    const auto *cells = reinterpret_cast<const pixel<Sample, C> *>(row_at(means, box));
#pragma unroll
    for (int j = 0; j < MOSAIC_SIDE; j++) {
        float values[C][MOSAIC_SIDE];
#pragma unroll
        for (int i = 0; i < MOSAIC_SIDE; i++) {
            const pixel<Sample, C> mean = cells[j * MOSAIC_SIDE + i];
#pragma unroll
            for (int c = 0; c < C; c++)
                values[c][i] = as_float(mean.samples[c]) *
                               (C % 2 == 0 && c < C - 1 ? as_float(mean.samples[C - 1]) : 1);
        }
#pragma unroll
        for (int c = 0; c < C; c++)
            rows[j].values[C == 2 && c == 1 ? 3 : c] =
                cells_blended(weights, values[c][0], values[c][1], values[c][2], values[c][3]);
    }
}

/* Pixels that no box has are left as they are. */
template <typename Sample, int C>
DEVICE_INLINE void paint_mosaic(rgba (&pixels)[ROWS], const int (&boxes)[ROWS], const image &means,
                                const struct mosaic &mosaic, int x, int y)
{
    rgba rows[MOSAIC_SIDE] = {};
    rect place = {};
    int held = MOSAIC_NO_BOX;
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        if (boxes[j] == MOSAIC_NO_BOX)
            continue;
        if (boxes[j] != held) {
            held = boxes[j];
            place = mosaic.boxes[held];
            blend_across<Sample, C>(rows, means, held,
                                    cell_weights_at(x - place.x, place.width, mosaic.smooth));
        }
        const cell_weights down = cell_weights_at(y + j - place.y, place.height, mosaic.smooth);
        rgba blended;
#pragma unroll
        for (int c = 0; c < 4; c++)
            blended.values[c] = cells_blended(down, rows[0].values[c], rows[1].values[c],
                                              rows[2].values[c], rows[3].values[c]);
        pixels[j] = mosaic_pixel(blended, C % 2 == 0, TOP<Sample>);
    }
}
