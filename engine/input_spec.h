/* Parses the spec of a job's input. A job does this itself; a front end may do it beforehand, to
 * check a spec once for many images. Any thread. */
#pragma once

#include "engine/engine.h"

/* Decodes any kernel file, calls spec_parse(), and destroys the input's keys. It reads no image.
 * `work` may be NULL. */
struct spec *input_parse_spec(const struct job_input *input, struct spec_pictures *pictures,
                              struct work *work, struct error *error);

/* Reads the headers of a spec's masks and overlays, and fails as a job would. Not within a job. */
bool input_check_pictures(const struct spec_pictures *pictures, struct error *error);
