/* A JPEG's ICC profile, EXIF, XMP and density. Any thread. */
#pragma once

#include "codec/codec.h"

/* The size of the APP2 segments that hold `profile`: 0 for an empty one. */
size_t jpeg_icc_segments_size(struct bytes profile);

/* Writes those segments. `out` must have room for that size. */
void jpeg_write_icc_segments(uint8_t *out, struct bytes profile);

/* The same for the APP1 segments of a result's EXIF and XMP, which go before the profile's. */
size_t jpeg_app1_segments_size(const struct colour_info *colour);
void jpeg_write_app1_segments(uint8_t *out, const struct colour_info *colour);

/* The density in the payload of a JFIF segment, which may be empty. */
struct density jpeg_read_density(struct bytes jfif);

/* Puts a density into a file that starts with SOI and a JFIF segment, if that can hold it. */
void jpeg_write_density(uint8_t *file, struct density density);
