/* The keys that describe the result. Any thread. */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "filter/ops/key.h"

enum { SPEC_MAX_STEPS = 16, SPEC_MAX_NAME = 64 };

enum {
    OUTPUT_FORMAT,
    OUTPUT_QUALITY,
    OUTPUT_MAX_BYTES,
    OUTPUT_RECOMPRESS,
    OUTPUT_LOSSLESS,
    OUTPUT_COMPRESSION,
    OUTPUT_DEPTH,
    OUTPUT_BACKGROUND,
    OUTPUT_METADATA,
    OUTPUT_SHRINK_ON_LOAD,
    OUTPUT_ORIENT, /* This and the rest belong to the request, not to each of its results. */
    OUTPUT_FRAMES,
    OUTPUT_FRAME,
    OUTPUT_PROFILE,
    OUTPUT_BACKEND,
    OUTPUT_KEY_COUNT,
};

enum { USUAL_QUALITY = 85, USUAL_AVIF_QUALITY = 72 };
enum { FRAMES_FIRST, FRAMES_ALL };
enum { RECOMPRESS_ALL, RECOMPRESS_CHANGED };
enum { PROFILE_KEEP, PROFILE_SRGB };

/* The keys, in the order above. Each `output` below is an array of their values. */
struct key_list output_keys(void);

/* Those of them that an item of `outputs` may have. */
static inline struct key_list result_keys(void)
{
    return (struct key_list){output_keys().keys, OUTPUT_ORIENT};
}

/* `name` is a codec's, "same" or "auto". */
bool output_format_is(const struct value *output, const char *name);

/* NULL for the last two. */
const struct codec *output_named_codec(const struct value *output);

/* Fails with ERROR_BAD_SPEC if the format cannot hold the depth that was asked for. */
bool output_check_depth(const struct value *output, const struct codec *codec, struct error *error);

/* Likewise for the depth, the frames and the metadata, if the keys name a codec. */
bool output_check(const struct value *output, struct error *error);

/* The EXIF orientation to apply to this source: 1 if the keys say not to turn it. */
int output_orientation(const struct value *output, const struct source_info *source);
