/* Reads rows of an image past its edges, a stretch at a time. */
#pragma once

#include "filter/plan/plan.h"

/* `length` indices of an axis: `index`, then on by `step` (1, -1 or 0). An `index` of -1, always
 * with step 0, reads zero. */
struct stretch {
    int index, step, length;
};

/* What border_index() gives from `i` on, for at least one index and at most `limit`. */
struct stretch border_stretch(int i, int limit, int size, enum border border);

/* Pixels (x, y) to (x + count - 1, y), at any distance from the image. The result points into the
 * image if they all lie inside it, and is otherwise `spare`, filled with them. `spare` holds
 * bordered_bytes(), so IMAGE_TAIL_BYTES past the last pixel are readable either way. */
const uint8_t *bordered_pixels(const struct image *image, int x, int y, int count,
                               enum border border, uint8_t *spare);

static inline size_t bordered_bytes(struct shape shape, int count)
{
    return (size_t)count * (size_t)shape_pixel_bytes(shape) + IMAGE_TAIL_BYTES;
}
