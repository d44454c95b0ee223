/* From what a caller sent to a plan. The keys are gathered (spec_keys.h), parsed into a spec, and
 * then lowered: turned into the passes of a plan, once the image's shape is known.
 *
 * Nothing here keeps a pointer to its arguments, so any thread may use its own objects. Every
 * destroy function accepts NULL. Mistakes are ERROR_BAD_SPEC unless noted. */
#pragma once

#include "codec/codec.h"
#include "codec/colour/converter.h"
#include "codec/shrink.h"
#include "core/backend.h"
#include "filter/plan/plan.h"
#include "filter/spec/kernel_library.h"
#include "filter/spec/pictures.h"

enum { SPEC_MAX_STEPS = 16, SPEC_MAX_NAME = 64 };

/* A spec is one blur step, one convolve step, or a pipeline: a list of any steps. */
enum spec_kind { SPEC_BLUR, SPEC_CONVOLVE, SPEC_PROCESS };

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
void spec_destroy(struct spec *spec);

bool spec_wants_all_frames(const struct spec *spec);
enum backend spec_backend(const struct spec *spec);

/* Whether the outcome depends on what the caller accepts. */
bool spec_has_auto_format(const struct spec *spec);

/* Puts the place of result `index` before the error's field, if it has one. Returns false. */
bool spec_fail_within_result(bool named, int index, struct error *error);

/* The decoder's share of the first step. Its factor is 1 unless every result has `shrink_on_load`
 * and starts with a resize that leaves it one. */
struct shrink spec_shrink(const struct spec *spec, const struct source_info *image);

/* What a plan is made for. */
struct plan_sources {
    const struct source_info *image;
    const struct spec_pictures *pictures; /* May be NULL for none. */
    const struct source_info *picture_infos[SPEC_MAX_PICTURES];
    size_t max_pixels;
    struct work *work;         /* May be NULL. */
    struct warnings *warnings; /* Gets each way in which the result may surprise; may be NULL. */
    int shrink; /* If over 1, the image is decoded smaller by this factor of spec_shrink(). */
    const struct codec *codec; /* The image's. Only `format=same` and `frames=all` need it. */
    bool accepts_webp;         /* For `format=auto`. */
};

/* What goes with a plan. It owns nothing, and points into the plan and the sources. */
struct plan_notes {
    struct conversion conversions[PLAN_MAX_INPUTS]; /* For the host to apply to each input. */
    bool broken_colour; /* A description that had to be applied was taken as sRGB. */
    struct result_note {
        char name[SPEC_MAX_NAME + 1]; /* Empty unless the spec has `outputs`. */
        struct file_options options;
        struct colour_info colour;
        int width, height; /* After its steps. A hash is made from a smaller picture. */
    } results[PLAN_MAX_RESULTS];
};

/* The passes from the sources as stored to the pixels that each encoder takes: upright, filtered,
 * in the output's colours and depth, and flattened for JPEG. Input 0 is the image, and the pictures
 * follow; a mask has one channel. If any step's result is over `max_pixels` or IMAGE_MAX_SIDE, that
 * is ERROR_IMAGE_TOO_LARGE. The plan does not depend on `spec` staying alive. */
struct plan *spec_plan(const struct spec *spec, const struct plan_sources *sources,
                       struct plan_notes *notes, struct error *error);
