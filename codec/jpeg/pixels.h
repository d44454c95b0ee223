/* Makes a colour JPEG's pixels from its coefficients, in place of jpeg_read_scanlines(). They are
 * the same pixels, in under half the time: libjpeg-turbo transforms one block in each call, and
 * upsamples and converts in separate passes. */
#pragma once

#include "codec/jpeg/guard.h"
#include "core/image.h"
#include "core/simd.h"

/* Whether it can: with AVX2 or better, for YCbCr at 4:4:4, 4:2:2 or 4:2:0, read at full size.
 * Of libjpeg's settings, it follows only do_fancy_upsampling. */
bool jpeg_can_make_pixels(const struct jpeg_decompress_struct *jpeg, enum simd_level simd);

/* Row y of a component's blocks. The rows of one row of MCUs are asked for before any of the next.
 */
typedef JBLOCKROW jpeg_block_source(j_decompress_ptr jpeg, int component, size_t y);

/* Call after jpeg_start_decompress(), with a `source`; or with NULL if
 * jpeg_replace_entropy_decoder() has taken the scan. It calls the progress monitor as
 * libjpeg would, and takes a few rows of memory that the decompressor frees. Coefficients that
 * would overflow libjpeg's arithmetic are left to that, by jpeg_guard_doubt(). */
void jpeg_make_pixels(struct jpeg_decompress_struct *jpeg, jpeg_block_source *source,
                      const struct image *image, enum simd_level simd);
