/* What a parsed spec says of its results before any image is known. Any thread. */
#pragma once

#include "filter/plan/plan.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/spec.h"

struct spec_outline {
    struct result_outline {
        char name[SPEC_MAX_NAME + 1]; /* Empty unless the spec has `outputs`. */
        const struct codec *codec;    /* NULL if the format depends on the image. */
        bool is_same;                 /* It follows the source's. */
    } results[PLAN_MAX_RESULTS];
    int result_count;
};

struct spec_outline spec_outline(const struct spec *spec);
