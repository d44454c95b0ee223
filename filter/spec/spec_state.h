/* A parsed spec, as spec.c fills it and filter/lower/ reads it. */
#pragma once

#include "filter/ops/op.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/spec.h"

struct step_list {
    struct step *steps; /* In the spec's arena. */
    int count;
};

/* One item of `outputs`, or the only result of a spec that has none. */
struct result_spec {
    char name[SPEC_MAX_NAME + 1];
    struct step_list own; /* They follow the shared steps. */
    struct value output[OUTPUT_KEY_COUNT];
};

struct spec {
    enum spec_kind kind;
    struct step_list shared;
    struct value output[OUTPUT_KEY_COUNT];
    struct result_spec *results;
    int result_count;
    bool has_outputs;
    struct host_arena arena;
};
