/* What each format gives codec.c, which describes the contracts. For use inside codec/. */
#pragma once

#include "codec/codec.h"

/* `file` has the format's signature, and `info` is zeroed but for its format and orientation. */
typedef bool format_probe(struct bytes file, struct source_info *info, struct error *error);

/* `file` has passed the probe, and `image` has the shape that it gave. */
typedef bool format_decode(struct bytes file, const struct image *image, struct work *work,
                           struct error *error);

typedef size_t format_encode_bytes(struct shape shape, const struct output_options *options,
                                   const struct colour_info *colour, unsigned lanes);

typedef bool format_encode(const struct image *image, const struct output_options *options,
                           const struct colour_info *colour, struct work *work, struct buffer *file,
                           struct error *error);

format_probe png_probe, jpeg_probe, webp_probe, bmp_probe, gif_probe, pnm_probe;
format_decode png_decode, jpeg_decode, webp_decode, bmp_decode, gif_decode, pnm_decode;
format_encode_bytes jpeg_encode_bytes, webp_encode_bytes, bmp_encode_bytes;
format_encode jpeg_encode, webp_encode, bmp_encode;

enum { JPEG_MAX_SIDE = 65500, WEBP_MAX_SIDE = 16383 };

const char *format_title(enum format format); /* "PNG" */

/* Tells the format from the first bytes. A failure says what the file is instead, if it can. */
bool format_detect(struct bytes file, enum format *format, struct error *error);
