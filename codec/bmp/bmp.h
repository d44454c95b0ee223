/* The functions behind bmp_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

/* A file's size must fit in 32 bits. */
enum { BMP_MAX_PIXELS = 1000000000 };

bool bmp_open(struct reader *reader, struct error *error);
bool bmp_read(struct reader *reader, const struct image *image, struct work *work,
              struct error *error);
size_t bmp_write_bytes(const struct writer *writer, unsigned threads);
bool bmp_write(struct writer *writer, const struct image *image, struct work *work,
               struct error *error);
