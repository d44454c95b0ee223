/* From what a caller sent to a plan. The keys are gathered (spec_keys.h), parsed into a spec, and
 * then lowered: turned into the passes of a plan, once the image's shape is known.
 *
 * Nothing here keeps a pointer to its arguments, so any thread may use its own objects. Every
 * destroy function accepts NULL. Mistakes are ERROR_BAD_SPEC unless noted. */
#pragma once

#include "codec/codec.h"
#include "core/backend.h"
#include "filter/plan/plan.h"
#include "filter/spec/kernel_library.h"
#include "filter/spec/output_colour.h"
#include "filter/spec/spec_keys.h"

enum { SPEC_MAX_STEPS = 16 };

/* A spec is one blur step, one convolve step, or a pipeline: a list of any steps. */
enum spec_kind { SPEC_BLUR, SPEC_CONVOLVE, SPEC_PROCESS };

/* Whether `name`, in any letter case, is the name of an op. */
bool spec_is_op(struct bytes name);

/* Whether any of the keys is something other than an output key. */
bool spec_keys_describe_steps(const struct spec_keys *keys);

/* ERROR_BAD_SPEC unless an uploaded kernel may have this shape. Ask before decoding one. */
bool spec_check_kernel_shape(struct shape shape, struct error *error);

/* Reads the keys, and checks all that can be checked without the image. `kernel_image` is an
 * uploaded kernel, or NULL. The caller destroys the spec, which is charged to the memory budget
 * until then: see spec_keys.h for the errors that this can give. */
struct spec;
struct spec *spec_parse(enum spec_kind kind, const struct spec_keys *keys,
                        const struct image *kernel_image, const struct kernel_library *library,
                        struct error *error);
void spec_destroy(struct spec *spec);

bool spec_wants_all_frames(const struct spec *spec);
bool spec_format_is_auto(const struct spec *spec);

/* Chooses the format that `same` or `auto` stands for. Call it before spec_output() and
 * spec_plan(), unless the spec names a codec. */
bool spec_settle_format(struct spec *spec, const struct reader *source, bool accepts_webp,
                        struct error *error);

const struct file_options *spec_output(const struct spec *spec);
enum backend spec_backend(const struct spec *spec);

/* Adds a warning for each way in which this spec, on this source, may surprise the caller. */
void spec_warn(const struct spec *spec, const struct source_info *source,
               struct warnings *warnings);

/* The passes from a source as stored to the pixels that the encoder takes: upright, filtered, in
 * the output's colours and depth, and flattened for JPEG. If any step's result is over `max_pixels`
 * or IMAGE_MAX_SIDE, that is ERROR_IMAGE_TOO_LARGE. The plan does not depend on `spec` staying
 * alive. It also fills `colour`, which points into the plan and the source. */
struct plan *spec_plan(const struct spec *spec, const struct source_info *source, size_t max_pixels,
                       struct colour_outcome *colour, struct error *error);
