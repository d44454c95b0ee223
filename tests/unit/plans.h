/* Plans from spec text, for the back ends' tests. */
#pragma once

#include "core/simd.h"
#include "filter/lower/lower.h"
#include "tests/unit/support.h"

/* `json` is the body of a /process request. Fails the test if it is refused. */
struct plan *plan_from_json(const char *json, struct shape source, int orientation);
struct plan *plan_for_source(const char *json, const struct source_info *source);

/* The same for a spec that may name a mask "matte" and an overlay "logo", of these shapes. */
struct plan *plan_with_pictures(const char *json, struct shape source, struct shape matte,
                                struct shape logo);

/* Patches of 0, of the top level and of noise, which depend only on the shape. Tests give a plan
 * this for each input after the first. */
struct image patchy_image(struct shape shape);

/* The plan's result on the CPU, leaving `source` as it is. Free it with image_free(). */
struct image result_on_cpu(const struct plan *plan, const struct image *source,
                           enum simd_level simd, struct work *work);

/* Holds every SIMD level, on one thread and on three, against plain C on a random image. */
void assert_simd_matches_plain_c(const char *json, struct shape source, int orientation);
void assert_simd_runs_as_plain_c(const struct plan *plan, const char *what);

/* The footprint's weights in reading order, as a dense, whole dense or sparse pass applies them;
 * NULL for any other. The caller frees them with free(). */
float *weights_of_pass(const struct pass *pass);
