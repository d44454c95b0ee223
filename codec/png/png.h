/* The functions behind png_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

bool png_open(struct reader *reader, struct error *error);
bool png_read(struct reader *reader, const struct image *image, struct work *work,
              struct error *error);
size_t png_write_bytes(const struct writer *writer, unsigned threads);
bool png_write(struct writer *writer, const struct image *image, struct work *work,
               struct error *error);
