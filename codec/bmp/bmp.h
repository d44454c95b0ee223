/* The functions behind bmp_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

bool bmp_read(struct reader *reader, const struct image *frame, struct work *work,
              struct error *error);
size_t bmp_write_bytes(const struct writer *writer, unsigned threads);
bool bmp_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error);
