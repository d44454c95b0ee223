/* The presets setting's file, and its use by a job. A reload makes a new set, and the old one lasts
 * until its last borrower gives it back. Any thread. */
#pragma once

#include "engine/engine.h"
#include "front/named_kernels.h"
#include "front/preset_file.h"

struct presets;

/* Both arguments are borrowed. A NULL `path` gives no presets. NULL on failure. */
struct presets *presets_create(const char *path, struct named_kernels *kernels,
                               struct error *error);
void presets_destroy(struct presets *presets); /* Accepts NULL. */

/* Reads the file and its pictures again, and changes nothing if that fails. */
bool presets_load(struct presets *presets, struct error *error);

struct preset_set *presets_borrow(struct presets *presets);
void preset_set_give_back(struct preset_set *set); /* Accepts NULL. */

/* By name in any letter case. Fails with ERROR_BAD_SPEC. */
const struct preset *preset_find(const struct preset_set *set, struct bytes name,
                                 struct error *error);

/* If the input is a pipeline with the key `preset`, puts that preset in the key's place, as
 * spec_keys_underlay() does. The input then borrows the preset's pictures from `set`. */
bool preset_apply(const struct preset_set *set, struct job_input *input, struct error *error);
