/* Pixels in memory. The layout is the same on the host and on the device, so one copy moves an
 * image: interleaved channels, alpha last, 16-bit samples in the machine's byte order. */
#pragma once

#include "core/error.h"

C_API_BEGIN

enum {
    IMAGE_MAX_SIDE = 65535,
    IMAGE_ROW_ALIGNMENT = 32, /* Of every row's first byte. Padding holds no meaning. */
    IMAGE_TAIL_BYTES = 64,    /* Readable after the last row, so a vector load may overrun. */
};

struct shape {
    int width, height;
    int channels; /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA. */
    int depth;    /* 8 or 16. */
};

struct image {
    struct shape shape;
    size_t stride; /* Always shape_stride(shape). */
    uint8_t *pixels;
};

struct rect {
    int x, y, width, height;
};

SHARED_INLINE bool shape_has_alpha(struct shape shape)
{
    return shape.channels % 2 == 0;
}

SHARED_INLINE int shape_colours(struct shape shape)
{
    return shape.channels - shape_has_alpha(shape);
}

/* The level of white. */
SHARED_INLINE int shape_top(struct shape shape)
{
    return (1 << shape.depth) - 1;
}

SHARED_INLINE int shape_pixel_bytes(struct shape shape)
{
    return shape.channels * shape.depth / 8;
}

SHARED_INLINE size_t shape_pixels(struct shape shape)
{
    return (size_t)shape.width * (size_t)shape.height;
}

SHARED_INLINE size_t shape_row_bytes(struct shape shape)
{
    return (size_t)shape.width * (size_t)shape_pixel_bytes(shape);
}

SHARED_INLINE size_t shape_stride(struct shape shape)
{
    return round_up(shape_row_bytes(shape), IMAGE_ROW_ALIGNMENT);
}

/* What an image of this shape occupies. */
SHARED_INLINE size_t shape_bytes(struct shape shape)
{
    return shape_stride(shape) * (size_t)shape.height + IMAGE_TAIL_BYTES;
}

SHARED_INLINE struct rect shape_rect(struct shape shape)
{
    const struct rect whole = {0, 0, shape.width, shape.height};
    return whole;
}

/* If the two do not meet, a side of the result is 0 or less. */
SHARED_INLINE struct rect rect_overlap(struct rect a, struct rect b)
{
    const int x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    const struct rect overlap = {x, y, MIN(a.x + a.width, b.x + b.width) - x,
                                 MIN(a.y + a.height, b.y + b.height) - y};
    return overlap;
}

SHARED_INLINE bool rect_is_empty(struct rect rect)
{
    return rect.width <= 0 || rect.height <= 0;
}

SHARED_INLINE bool rect_holds(struct rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

/* The smallest rectangle that holds both. */
SHARED_INLINE struct rect rect_hull(struct rect a, struct rect b)
{
    const int x = MIN(a.x, b.x), y = MIN(a.y, b.y);
    const struct rect hull = {x, y, MAX(a.x + a.width, b.x + b.width) - x,
                              MAX(a.y + a.height, b.y + b.height) - y};
    return hull;
}

SHARED_INLINE bool shape_equals(struct shape a, struct shape b)
{
    return a.width == b.width && a.height == b.height && a.channels == b.channels &&
           a.depth == b.depth;
}

/* Views `pixels`, which hold shape_bytes(shape), as an image. */
SHARED_INLINE struct image image_at(void *pixels, struct shape shape)
{
    const struct image image = {shape, shape_stride(shape), (uint8_t *)pixels};
    return image;
}

SHARED_INLINE uint8_t *image_row(const struct image *image, int y)
{
    return image->pixels + (size_t)y * image->stride;
}

/* Host pixels from memory_alloc(), not cleared. image_free() accepts a zeroed or freed image. */
bool image_alloc(struct image *image, struct shape shape, struct error *error);
void image_free(struct image *image);

C_API_END
