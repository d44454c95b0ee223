/* Splits a JSON body into its image and its spec. The image is cut out before cJSON sees the text,
 * since cJSON would copy it twice. */
#pragma once

#include "engine/engine.h"

/* Decodes the image in place in `body`, and adds the other members to input->keys. */
bool json_body_read(struct buffer body, struct job_input *input, struct error *error);
