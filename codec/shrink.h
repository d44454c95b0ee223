/* Shrinking while decoding, which libjpeg does by leaving out most of its inverse DCT. Each pixel
 * is then about the mean of a square of stored ones. Any thread. */
#pragma once

#include "core/image.h"
#include "core/work.h"

struct shrink {
    int factor;  /* The side of that square: 1, 2, 4 or 8. */
    double rest; /* The least that a resize then shrinks by. */
};

/* How far the decoder may shrink, ahead of a resize that shrinks by `ratio` in all. */
struct shrink shrink_choose(double ratio);

/* Sides are rounded up, so a partial square at an edge still makes a pixel. */
static inline struct shape shape_shrunk(struct shape shape, int factor)
{
    shape.width = (int)div_up((size_t)shape.width, (size_t)factor);
    shape.height = (int)div_up((size_t)shape.height, (size_t)factor);
    return shape;
}

/* Whether resizing this 8-bit picture should come within 1.5 levels, on average, of resizing the
 * stored one. Photographs pass, and pages of text do not. Also false if the work is stopped. */
bool shrink_is_faithful(struct shrink shrink, const struct image *shrunk, struct work *work);
