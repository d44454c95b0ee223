/* Finds the image and the spec's keys in a request, whichever way it was sent. Any thread. */
#pragma once

#include "engine/engine.h"

/* `input` comes with its kind and empty keys. This adds the keys, and points its image
 * and kernel file into `body`. It decodes `query` and `body` in place, so their text is lost.
 *
 * Fails with ERROR_BAD_REQUEST for a malformed body, ERROR_UNSUPPORTED_FORMAT for text sent in
 * place of an image, or as adding to `struct spec_keys` does. */
bool body_read(struct buffer query, struct bytes content_type, struct buffer body,
               struct job_input *input, struct error *error);
