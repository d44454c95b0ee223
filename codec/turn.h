/* Finds a file's stored pixels in the picture that its EXIF orientation made upright. */
#pragma once

#include "core/image.h"

C_API_BEGIN

/* The stored picture was mirrored along its own axes, and then transposed. Zeroed, it was not. */
struct turn {
    bool mirrors_x, mirrors_y, transposes;
};

SHARED_INLINE bool turn_moves_pixels(struct turn turn)
{
    return turn.mirrors_x || turn.mirrors_y || turn.transposes;
}

/* The upright shape of a stored one, and the reverse. */
SHARED_INLINE struct shape turn_shape(struct turn turn, struct shape shape)
{
    const struct shape swapped = {shape.height, shape.width, shape.channels, shape.depth};
    return turn.transposes ? swapped : shape;
}

/* Where a part of the stored picture lies in the upright one. */
SHARED_INLINE struct rect turn_rect(struct turn turn, struct shape stored, struct rect part)
{
    part.x = turn.mirrors_x ? stored.width - part.x - part.width : part.x;
    part.y = turn.mirrors_y ? stored.height - part.y - part.height : part.y;
    const struct rect swapped = {part.y, part.x, part.height, part.width};
    return turn.transposes ? swapped : part;
}

/* An upright image, addressed by the stored picture's x and y. */
struct stored_view {
    struct shape shape;
    const uint8_t *first;
    ptrdiff_t x_step, y_step;
};

SHARED_INLINE struct stored_view stored_view_of(const struct image *upright, struct turn turn)
{
    const struct shape stored = turn_shape(turn, upright->shape);
    const struct rect corner = {0, 0, 1, 1}, first = turn_rect(turn, stored, corner);
    const ptrdiff_t pixel = shape_pixel_bytes(stored), row = (ptrdiff_t)upright->stride;
    const struct stored_view view = {stored, image_row(upright, first.y) + first.x * pixel,
                                     (turn.mirrors_x ? -1 : 1) * (turn.transposes ? row : pixel),
                                     (turn.mirrors_y ? -1 : 1) * (turn.transposes ? pixel : row)};
    return view;
}

SHARED_INLINE const uint8_t *stored_pixel(const struct stored_view *view, int x, int y)
{
    return view->first + x * view->x_step + y * view->y_step;
}

C_API_END
