/* The keys that describe the result. Any thread. */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "filter/spec/key.h"

enum {
    OUTPUT_FORMAT,
    OUTPUT_QUALITY,
    OUTPUT_LOSSLESS,
    OUTPUT_COMPRESSION,
    OUTPUT_DEPTH,
    OUTPUT_BACKGROUND,
    OUTPUT_ORIENT,
    OUTPUT_BACKEND,
    OUTPUT_KEY_COUNT,
};

/* The keys, in the order above. Each `output` below is an array of their values. */
struct key_list output_keys(void);

const struct codec *output_codec(const struct value *output);

/* Fails with ERROR_BAD_SPEC if the format cannot hold the depth that was asked for. */
bool output_read_options(const struct value *output, struct file_options *options,
                         struct error *error);
