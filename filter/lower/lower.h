/* Lowers a spec: turns it into the passes of a plan, for sources whose headers have been read. The
 * spec is only read, so it may be lowered again. Any thread. Errors are as in filter/spec/spec.h.
 */
#pragma once

#include "codec/shrink.h"
#include "filter/lower/sources.h"

/* How much of the first step the JPEG decoder can do. The factor is 1 unless every result has
 * `shrink_on_load` and starts with a resize that shrinks enough. */
struct shrink spec_shrink(const struct spec *spec, const struct source_info *image);

/* The passes from the sources as stored to the pixels that each encoder takes: upright, filtered,
 * in the output's colours and depth, and flattened for JPEG. Input 0 is the image, and the pictures
 * follow; a mask has one channel. If any step's result is over `max_pixels` or IMAGE_MAX_SIDE, that
 * is ERROR_IMAGE_TOO_LARGE. The plan does not depend on `spec` staying alive. If the notes list
 * more searches than the sources have findings for, it may be run only up to the first of those. */
struct plan *spec_plan(const struct spec *spec, const struct plan_sources *sources,
                       struct plan_notes *notes, struct error *error);
