/* Reads one step by its op's description. Any thread, with its own objects. Failures are as
 * filter/spec/spec.h describes. */
#pragma once

#include "filter/ops/op.h"
#include "filter/spec/pictures.h"

/* The keys that list a pipeline's steps and its results, and the one that names a result. */
extern const struct key steps_key, outputs_key, result_name_key;

/* The key that names a preset. A front end replaces it with the preset's keys before parsing. */
extern const struct key preset_key;

/* What the steps of one spec share while they are read. */
struct step_reader {
    const cJSON *named_kernels; /* A kernel library's entries; NULL refuses kernel names. */
    const struct spec_terms *terms;
    const struct spec_keys *keys;   /* With the files that a step may name... */
    struct spec_pictures *pictures; /* ...and where they are listed. NULL refuses pictures. */
    const struct image *upload;     /* For steps that need a kernel and give none; or NULL. */
    bool upload_used;
    const struct shared_kernel *shared_kernels; /* Starts as NULL. */
    struct host_arena *arena;                   /* Owns the arrays of the steps that are read. */
};

/* Fills a zeroed `step`. With a NULL `op`, the object names its own. If `output` is not NULL, the
 * object holds the output keys too, and their values go there. */
bool step_read(struct step_reader *reader, const struct op *op, const cJSON *object,
               struct step *step, struct value *output, struct error *error);

/* For an op with types: that of a step which names none. */
const struct op *op_default_type(const struct op *op, const cJSON *object);

/* Whether a step of this op, of any of its types, may have a key of this name. */
bool op_takes_key(const struct op *op, struct bytes name);
