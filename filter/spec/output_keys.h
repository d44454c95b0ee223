/* The keys that describe the result, and the passes that they put before and after the steps. */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "filter/planner/planner.h"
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

/* The functions take the values of these keys, in this order. */
struct key_list output_keys(void);

bool output_read_options(const struct value *output, struct file_options *options,
                         struct error *error);

/* Turns the source upright, and brings it to the depth that the steps run at. */
bool output_lower_opening(const struct value *output, int orientation, struct planner *planner,
                          struct error *error);

/* Brings the steps' result to the depth and channels that the encoder takes. */
bool output_lower_closing(const struct value *output, struct planner *planner, struct error *error);
