/* How a patch is made from the picture, on the host and on the device.
 *
 * A pixel of a level is the mean of the picture under it, or under one of the picture's own pixels
 * if that is larger, which makes enlarging bilinear. Columns are summed first, in integers, for a
 * stretch of a row at a time. A plan's resize would need a matrix for each patch, and a picture
 * between it and the network.
 *
 * Alpha is ignored: a face under clear pixels is still in the file. */
#pragma once

#include "find/search.h"

enum {
    SUBPIXELS = 16,            /* Spans are measured in these parts of a pixel. */
    SHRINK_COLUMN_SUMS = 4864, /* The most samples under one stretch. */
};

struct shrinking {
    struct shape shape;     /* The picture's. */
    int64_t step_x, step_y; /* A level's pixel, in subpixels times 2^16. */
    int stretch;            /* How many pixels of a row to make at a time. */
    float black, per_level; /* The network's input for a sample of 0, and its rise for each 1. */
};

/* Of the picture, in subpixels. */
struct span {
    int start, end;
};

SHARED_INLINE struct shrinking shrinking_to(const struct search *search, struct level level)
{
    const struct shape shape = search->shape;
    const struct network *network = search->network;
    /* A stretch may begin and end within a pixel, and a back end may round it out to words. */
    const int64_t columns = SHRINK_COLUMN_SUMS / shape.channels - 12;
    const struct shrinking shrinking = {
        shape,
        ((int64_t)shape.width * SUBPIXELS << 16) / level.width,
        ((int64_t)shape.height * SUBPIXELS << 16) / level.height,
        (int)(columns * level.width / shape.width),
        network->black,
        (network->white - network->black) / (float)shape_top(shape),
    };
    return shrinking;
}

/* What is under pixel `position` of a level, along an axis of the picture that has `size` pixels.
 */
SHARED_INLINE struct span span_under(int position, int64_t step, int size)
{
    const int64_t twice_centre = (2 * position + 1) * step, length = MAX(step, SUBPIXELS << 16);
    const struct span span = {(int)(MAX(twice_centre - length, 0) >> 17),
                              MIN((int)((twice_centre + length) >> 17), size * SUBPIXELS)};
    return span;
}

/* The first pixel of the picture that a span touches, and the one after its last. */
SHARED_INLINE int span_first(struct span span)
{
    return (int)((unsigned)span.start / SUBPIXELS);
}

SHARED_INLINE int span_limit(struct span span)
{
    return (int)((unsigned)(span.end + SUBPIXELS - 1) / SUBPIXELS);
}

SHARED_INLINE int span_weight(struct span span, int pixel)
{
    return MIN(span.end, (pixel + 1) * SUBPIXELS) - MAX(span.start, pixel * SUBPIXELS);
}

/* Makes pixel `x` of a level's row, which lies over `rows`. `sums` has the weighted sum over those
 * rows for each sample of the picture's row, from number `first_sample` on. */
SHARED_INLINE void shrink_pixel(float input[INPUT_CHANNELS], const struct shrinking *shrinking,
                                const int32_t *sums, int first_sample, int x, struct span rows)
{
    const int channels = shrinking->shape.channels, to_next_colour = channels >= 3;
    const struct span columns = span_under(x, shrinking->step_x, shrinking->shape.width);
    float totals[3] = {0, 0, 0};
    for (int column = span_first(columns); column < span_limit(columns); column++) {
        const int32_t *pixel = sums + (column * channels - first_sample);
        const float weight = (float)span_weight(columns, column);
        for (int c = 0; c < 3; c++)
            totals[c] += weight * (float)pixel[c * to_next_colour];
    }
    const int area = (columns.end - columns.start) * (rows.end - rows.start);
    const float scale = shrinking->per_level / (float)area;
    for (int c = 0; c < 3; c++)
        input[c] = totals[c] * scale + shrinking->black;
    input[3] = 0;
}
