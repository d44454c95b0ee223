/* The host's PNG encoder. The file's bytes depend on neither the number of threads nor the SIMD
 * level. */
#pragma once

#include "codec/codec.h"
#include "core/simd.h"

/* As writer_write(), with no instructions above `level`. */
bool png_encode_at(enum simd_level level, const struct image *image,
                   const struct file_options *options, const struct colour_info *colour,
                   struct work *work, struct buffer *file, struct error *error);
