/* The functions behind png_codec, as `struct codec` describes them. */
#pragma once

#include "codec/codec.h"
#include "core/simd.h"

bool png_open(struct reader *reader, struct error *error);
bool png_read(struct reader *reader, const struct image *frame, struct work *work,
              struct error *error);
size_t png_write_bytes(const struct writer *writer, unsigned threads);
bool png_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error);

/* png_write() with no instructions above `level`, for tests. The file's bytes depend on neither
 * that nor the number of threads. */
bool png_write_at(enum simd_level level, struct writer *writer, const struct image *frame,
                  struct work *work, struct error *error);
