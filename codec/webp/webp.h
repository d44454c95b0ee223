/* The functions behind webp_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

bool webp_open(struct reader *reader, struct error *error);
bool webp_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error);
size_t webp_write_bytes(const struct writer *writer, unsigned threads);
bool webp_write(struct writer *writer, const struct image *frame, struct work *work,
                struct error *error);
