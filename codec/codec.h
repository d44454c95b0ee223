/* Files to pixels and back, on the host. No shared state: any thread may call with its own
 * objects. Decoding and encoding call work_continue() as they go, and may fail with
 * ERROR_STOPPED. */
#pragma once

#include "core/image.h"
#include "core/memory.h"
#include "core/output.h"
#include "core/work.h"

#define CODEC_MAX_PROFILE_BYTES (4 * MIB)
enum { CODEC_MAX_JPEG_SCANS = 100 };

/* The only metadata that reaches a result. */
struct colour_info {
    struct buffer icc; /* Uncompressed, or empty. */
    /* The payloads of the PNG chunks of these names. */
    bool has_cicp, has_srgb, has_gama, has_chrm;
    uint8_t cicp[4], srgb[1], gama[4], chrm[32];
};

struct source_info {
    enum format format;
    struct shape shape; /* As codec_decode() gives it, before any orientation. */
    int orientation;    /* EXIF's 1 to 8. */
    bool animated;
    size_t scratch_bytes; /* The most that codec_decode() allocates, its libraries included. */
    struct colour_info colour;
};

/* Reads headers only. Fails with ERROR_UNSUPPORTED_FORMAT (naming a format that it recognises),
 * ERROR_CORRUPT_IMAGE, or ERROR_IMAGE_TOO_LARGE for a side over IMAGE_MAX_SIDE. After success,
 * call source_info_free(), which also accepts a zeroed struct. */
bool codec_probe(struct bytes file, struct source_info *info, struct error *error);
void source_info_free(struct source_info *info);

/* Fills `image`, which the caller allocated with info->shape. Missing or damaged pixel data is
 * ERROR_CORRUPT_IMAGE. */
bool codec_decode(struct bytes file, const struct source_info *info, const struct image *image,
                  struct work *work, struct error *error);

/* ERROR_IMAGE_TOO_LARGE if `format` cannot hold this shape. */
bool codec_check_output(enum format format, struct shape shape, struct error *error);

/* The most that codec_encode() allocates on `lanes` threads, the file and libraries included. */
size_t codec_encode_bytes(struct shape shape, const struct output_options *options,
                          const struct colour_info *colour, unsigned lanes);

/* Only PNG takes 16 bits, and JPEG takes no alpha. Colour information is written where it fits the
 * image's layout. The caller owns `file`, whose block may be larger than file->size. */
bool codec_encode(const struct image *image, const struct output_options *options,
                  const struct colour_info *colour, struct work *work, struct buffer *file,
                  struct error *error);

/* The profile, if it describes this layout (grey or RGB); else empty. */
struct bytes colour_profile_for(const struct colour_info *colour, struct shape shape);

const char *format_name(enum format format);       /* "png" */
const char *format_media_type(enum format format); /* "image/png" */
