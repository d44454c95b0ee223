/* Reads one step by its op's description, and lowers it. */
#pragma once

#include "filter/ops/op.h"
#include "filter/spec/kernel_library.h"

/* The keys of each WITH_ flag, from the lowest bit up. */
enum { SHARED_KEYS_COUNT = 3 };
extern const struct key_list *const shared_key_lists[SHARED_KEYS_COUNT];

/* The key of /process that lists steps. */
extern const struct key steps_key;

/* What the steps of one spec share while they are read. */
struct step_reader {
    const struct kernel_library *library; /* NULL refuses kernel names. */
    const struct image *upload;           /* For steps that need a kernel and give none; or NULL. */
    bool upload_used;
    struct host_arena *arena;
};

/* Fills a zeroed `step`. With a NULL `op`, the object names its own. If `output` is not NULL, the
 * object holds the output keys too, and their values go there. */
bool step_read(struct step_reader *reader, const struct op *op, const cJSON *object,
               struct step *step, struct value *output, struct error *error);

bool step_lower(const struct step *step, struct planner *planner, struct error *error);
