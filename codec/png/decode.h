/* Decodes a PNG's pixel data: a still's, or one patch of an animation. Any thread. */
#pragma once

#include "codec/png/chunks.h"

/* The most that png_decode() allocates. */
size_t png_decode_bytes(const struct png_file *png);

/* `frame` has png->shape. Fails as reader_read() does. */
bool png_decode(const struct png_file *png, const struct image *frame, struct work *work,
                struct error *error);
