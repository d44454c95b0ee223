/* What lowering takes besides the spec, and what it gives besides the plan. */
#pragma once

#include "codec/colour/converter.h"
#include "codec/metadata.h"
#include "filter/planner/found.h"
#include "filter/spec/output_keys.h"
#include "filter/spec/spec.h"

enum { PLAN_MAX_SEARCHES = 32 };

struct plan_sources {
    const struct source_info *image;
    size_t frame; /* The number in the file of the frame or page that is being planned. */
    const struct spec_pictures *pictures; /* May be NULL for none. */
    const struct source_info *picture_infos[SPEC_MAX_PICTURES];
    size_t max_pixels;
    struct work *work;         /* May be NULL. */
    struct warnings *warnings; /* Gets each way in which the result may surprise; may be NULL. */
    int shrink; /* If over 1, the image is decoded smaller by this factor of spec_shrink(). */
    const struct codec *codec; /* The image's. Only `format=same` and `frames=all` need it. */
    bool accepts_webp;         /* For `format=auto`. */
    unsigned with_metadata;    /* A bit for each result that is known to have some to carry. */
    /* For the first so many of the searches that the notes list. */
    const struct findings *findings;
    int findings_count;
};

/* A picture that has to be searched before the rest of a plan can be made: see find.h. */
struct search_note {
    struct sought sought;
    struct shape shape;
    int passes_before; /* After so many, the picture is in `buffer`. */
    int buffer;
    bool is_repeat; /* Of an earlier search, at another depth. */
};

/* What goes with a plan. It owns nothing, and points into the plan and the sources. */
struct plan_notes {
    size_t last_frame; /* The plan is right from the frame that it was made for up to this one. */
    struct conversion conversions[PLAN_MAX_INPUTS]; /* For the host to apply to each input. */
    bool broken_colour; /* A description that had to be applied was taken as sRGB. */
    struct search_note searches[PLAN_MAX_SEARCHES];
    int search_count;
    struct result_note {
        char name[SPEC_MAX_NAME + 1]; /* Empty unless the spec has `outputs`. */
        struct file_options options;
        size_t max_bytes; /* 0 for no limit. */
        struct colour_info colour;
        struct metadata_order metadata; /* Without what it says of the result's file. */
        int width, height; /* After its steps. A hash is made from a smaller picture. */
    } results[PLAN_MAX_RESULTS];
};
