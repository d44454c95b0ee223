/* What the two placeholder hashes share. Each is a few of a small picture's cosine coefficients, as
 * text. Any thread. */
#pragma once

#include "codec/codec.h"

enum { HASH_MAX_SIDE = 100, HASH_MAX_TERMS = 7 };

/* One channel of the picture. */
struct hash_plane {
    int width, height;
    float values[HASH_MAX_SIDE][HASH_MAX_SIDE];
};

/* Sets means[j][i] to the mean of the plane times cos(pi i (x + 0.5) / width) times the like for j
 * and y. Being taken at the pixels' centres, they hardly depend on the picture's size. */
void hash_cosine_means(double means[HASH_MAX_TERMS][HASH_MAX_TERMS],
                       const struct hash_plane *plane);

/* Channel c of a pixel as RGBA, from 0 to 1. */
static inline double hash_level(const struct image *frame, int x, int y, int c)
{
    const int channels = frame->shape.channels;
    const uint8_t *pixel = image_row(frame, y) + (ptrdiff_t)x * channels;
    if (c == 3)
        return shape_has_alpha(frame->shape) ? pixel[channels - 1] / 255.0 : 1;
    return pixel[channels < 3 ? 0 : c] / 255.0;
}

size_t hash_write_bytes(const struct writer *writer, unsigned threads);

/* Makes the text up to `end` the writer's file. */
bool hash_deliver(struct writer *writer, const char *text, const char *end, struct error *error);
