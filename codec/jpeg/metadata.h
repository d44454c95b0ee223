/* A JPEG's ICC profile and density. Any thread. */
#pragma once

#include "codec/codec.h"

/* The size of the APP2 segments that hold `profile`: 0 for an empty one. */
size_t jpeg_icc_segments_size(struct bytes profile);

/* Writes those segments. `out` must have room for that size. */
void jpeg_write_icc_segments(uint8_t *out, struct bytes profile);

/* The density in the payload of a JFIF segment, which may be empty. */
struct density jpeg_read_density(struct bytes jfif);

/* Puts a density into a file that starts with SOI and a JFIF segment, if that can hold it. */
void jpeg_write_density(uint8_t *file, struct density density);
