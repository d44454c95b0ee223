/* The host's PNG encoder: codec_encode_bytes() and codec_encode() for this format. The file's bytes
 * depend on neither the number of threads nor the SIMD level. */
#pragma once

#include "codec/codec.h"
#include "core/simd.h"

size_t png_encode_bytes(struct shape shape, const struct output_options *options,
                        const struct colour_info *colour, unsigned lanes);

bool png_encode(const struct image *image, const struct output_options *options,
                const struct colour_info *colour, struct work *work, struct buffer *file,
                struct error *error);

/* As png_encode(), with no instructions above `level`. */
bool png_encode_at(enum simd_level level, const struct image *image,
                   const struct output_options *options, const struct colour_info *colour,
                   struct work *work, struct buffer *file, struct error *error);
