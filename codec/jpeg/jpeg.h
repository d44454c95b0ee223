/* The functions behind jpeg_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"

enum { JPEG_MAX_SIDE = 65500 };

bool jpeg_open(struct reader *reader, struct error *error);
bool jpeg_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error);
void jpeg_close(struct reader *reader);
size_t jpeg_write_bytes(const struct writer *writer, unsigned threads);
bool jpeg_write(struct writer *writer, const struct image *frame, struct work *work,
                struct error *error);
