/* What surrounds a PNG's IDAT chunks, for the host's encoder and the device's. Any thread. */
#pragma once

#include "codec/codec.h"

enum { PNG_TAIL_BYTES = 12 };

size_t png_head_bound(const struct colour_info *colour);

/* Writes the signature, IHDR and the colour chunks; returns their size, or 0 without memory. */
size_t png_write_head(uint8_t *out, struct shape shape, const struct colour_info *colour);

/* Writes IEND. */
void png_write_tail(uint8_t *out);
