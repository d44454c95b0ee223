/* A spec that comes from a token, and that the request may not add to. Any thread. */
#pragma once

#include "engine/engine.h"

/* Call after body_read(). Adds the members of `spec` to the input's keys. Fails with
 * ERROR_FORBIDDEN if the request sent a key, or as adding to `struct spec_keys` does. */
bool bound_spec_apply(const struct cJSON *spec, struct job_input *input, struct error *error);

/* Call once the keys are complete. ERROR_FORBIDDEN if the request sent a file that no key names. */
bool bound_spec_check_files(const struct job_input *input, struct error *error);
