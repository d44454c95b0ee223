/* Finds the image and the spec's keys in a request, whichever way it was sent. Any thread. */
#pragma once

#include "engine/engine.h"

/* Decodes `query` and `body` in place; `input` then points into `body`. */
bool body_read(struct buffer query, struct bytes content_type, struct buffer body,
               struct job_input *input, struct error *error);
