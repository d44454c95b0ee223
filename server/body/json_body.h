/* Splits a JSON body into its image and its spec. The image is cut out before cJSON sees the text,
 * since the image would otherwise be copied twice. Any thread. */
#pragma once

#include "engine/engine.h"

/* Decodes the image in place in `body`, points input->image at it, and adds the other members to
 * input->keys. A missing or malformed image is ERROR_BAD_REQUEST; spec_keys.h has the other errors.
 */
bool json_body_read(struct buffer body, struct job_input *input, struct error *error);
