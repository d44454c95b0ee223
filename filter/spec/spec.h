/* Checks what a caller sent. The keys are gathered (spec_keys.h) and then parsed into a spec, which
 * filter/lower/ turns into a plan once the image's shape is known.
 *
 * Nothing here keeps a pointer to its arguments, so any thread may use its own objects. Mistakes
 * are ERROR_BAD_SPEC unless noted. */
#pragma once

#include "core/backend.h"
#include "core/image.h"
#include "filter/spec/kernel_library.h"
#include "filter/spec/pictures.h"
#include "find/target.h"

/* A spec is one step of a given op; a pipeline, which is a list of any steps; or, as SPEC_STEP, one
 * step that names its own op. */
enum spec_kind { SPEC_BLUR, SPEC_CONVOLVE, SPEC_REDACT, SPEC_PROCESS, SPEC_STEP };

/* Whether `name`, in any letter case, is the name of an op. */
bool spec_is_op(struct bytes name);

/* Whether any of the keys is something other than an output key. */
bool spec_keys_describe_steps(const struct spec_keys *keys);

/* ERROR_BAD_SPEC unless an uploaded kernel may have this shape. Ask before decoding one. */
bool spec_check_kernel_shape(struct shape shape, struct error *error);

/* Reads the keys, and checks all that can be checked without the image. `kernel_image` is an
 * uploaded kernel, or NULL. It lists the masks and overlays in `pictures`, whose arena the caller
 * frees whatever the outcome; NULL refuses them. The caller destroys the spec, which is charged to
 * the memory budget until then: see spec_keys.h for the errors that this can give. */
struct spec;
struct spec *spec_parse(enum spec_kind kind, const struct spec_keys *keys,
                        const struct image *kernel_image, struct spec_pictures *pictures,
                        const struct kernel_library *library, struct work *work,
                        struct error *error);
void spec_destroy(struct spec *spec); /* Accepts NULL. */

/* Makes it frames=all, unless the spec chooses its frames or names a format that holds only one. */
void spec_prefer_all_frames(struct spec *spec);

bool spec_wants_all_frames(const struct spec *spec);
/* If not, the one that it wants. */
size_t spec_frame(const struct spec *spec);
bool spec_wants_metadata(const struct spec *spec);
bool spec_names_later_frames(const struct spec *spec);             /* In any region. */
bool spec_seeks(const struct spec *spec, enum find_target target); /* In any step. */
enum backend spec_backend(const struct spec *spec);

/* Whether the outcome depends on what the caller accepts. */
bool spec_has_auto_format(const struct spec *spec);

/* Puts the place of result `index` before the error's field, if it has one. Returns false. */
bool spec_fail_within_result(bool named, int index, struct error *error);
