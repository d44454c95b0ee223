/* What `format`, `quality`, `lossless` and `frames` come to for one source. Any thread. */
#pragma once

#include "filter/spec/spec_state.h"

/* The options of a result whose steps leave a picture of this shape. Fails with ERROR_BAD_SPEC if
 * the format that `same` stands for cannot hold the depth that was asked for. */
bool format_choose(const struct value *output, const struct plan_sources *sources,
                   struct shape result, struct file_options *options, struct error *error);

/* Fails with ERROR_BAD_SPEC if frames, pages or pictures that the spec keeps would be lost. */
bool format_check_frames(const struct spec *spec, const struct plan_sources *sources,
                         struct error *error);
