/* A spec that comes from a token, and that the request may not add to. Any thread. */
#pragma once

#include "engine/engine.h"

/* Call after body_read(). Adds the members of `spec` to the input's keys. Fails with
 * ERROR_FORBIDDEN if the request sent a key, or a file that `spec` does not name; or as adding to
 * `struct spec_keys` does. */
bool bound_spec_apply(const struct cJSON *spec, struct job_input *input, struct error *error);
