/* The writing half of gif_codec, as `struct codec` describes it. */
#pragma once

#include "codec/animation/encoder.h"

size_t gif_write_bytes(const struct writer *writer, unsigned threads);
bool gif_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error);

extern const struct animation_container gif_container;
