/* Sends a library's pixels as blurd wants them: upright, and with straight alpha. */
#pragma once

#include "codec/heic/view.h"
#include "core/image.h"

/* Interleaved, with alpha last. */
struct picture {
    const uint8_t *pixels;
    size_t stride;
    int channels;
    bool premultiplied;
};

/* Writes the view's rows to the channel. The view must lie within the picture. `shape` has the
 * view's size and the picture's depth. It may have fewer channels: grey is then the first,
 * and alpha the last. */
bool picture_send(const struct picture *picture, struct view view, struct shape shape,
                  struct error *error);

/* For `count` pixels with alpha last, which may have any number of colours. */
void unpremultiply(void *row, size_t count, int channels, int depth);

static inline uint32_t sample_at(const void *row, size_t index, int depth)
{
    return depth == 8 ? ((const uint8_t *)row)[index] : ((const uint16_t *)row)[index];
}

static inline void set_sample(void *row, size_t index, uint32_t sample, int depth)
{
    if (depth == 8)
        ((uint8_t *)row)[index] = (uint8_t)sample;
    else
        ((uint16_t *)row)[index] = (uint16_t)sample;
}
