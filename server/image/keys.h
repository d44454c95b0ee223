/* Turns the query of an image's URL into a pipeline's keys. Any thread. */
#pragma once

#include "front/presets.h"

/* Keys of the query that stand for a step. */
struct short_step {
    const char *op;
    const char *schema;      /* The one in /openapi.json that describes its keys. */
    const char *const *keys; /* Ends with NULL. */
    const char *off;         /* One of those that is false unless it is given; or NULL. */
};

/* In the order that they run. */
enum { SHORT_STEP_COUNT = 2 };
extern const struct short_step short_steps[SHORT_STEP_COUNT];

/* Sets `*preset` to the one that the query names, or to NULL. */
bool image_keys_find_preset(struct bytes query, const struct preset_set *presets, struct work *work,
                            const struct preset **preset, struct error *error);

/* Adds to the input's empty keys those of the query and of its preset, and then the short steps.
 * Sets `*listed_steps` to how many steps come before those. Fails as adding to keys does. */
bool image_keys_read(struct bytes query, const struct preset_set *presets, struct job_input *input,
                     int *listed_steps, struct error *error);

/* Has an error in a short step name the key as the URL did: "width", not "steps[1].width". */
void image_keys_rename_field(int listed_steps, struct error *error);
