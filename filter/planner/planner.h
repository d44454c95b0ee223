/* Builds a plan pass by pass. Each pass reads the planner's current picture, and its target becomes
 * the current one. planner_finish() then decides which buffer holds each picture.
 *
 * A planner belongs to one thread. A function that takes `error` sets it and returns false or NULL
 * on failure; the plan is then good only for plan_destroy(). */
#pragma once

#include "core/warnings.h"
#include "core/work.h"
#include "filter/plan/plan.h"

/* An input, or the target of a pass. */
struct picture {
    int number;
    struct shape shape;
};

struct planner {
    struct plan *plan; /* The caller destroys it, whether or not it is finished. */
    size_t max_pixels;
    bool fixes_layout; /* Plans for other frames, or other findings, must give the same one. */
    struct warnings *warnings;                  /* May be NULL. */
    struct work *work;                          /* May be NULL. */
    const struct lowered_kernel *kernels;       /* For correlation.c. */
    int picture;                                /* The current picture's number... */
    struct shape shape;                         /* ...and its shape. */
    struct picture extras[PLAN_MAX_INPUTS - 1]; /* The masks and overlays, once they are upright. */
    /* For each axis, while lowering a resize that the decoder began and left at least a factor of 2
     * of. Otherwise NULL. */
    const struct extent *shrunk;
    const struct picture *strength; /* While lowering a blur that varies: see varying.h. */
    const struct found *found; /* In the input of the step being lowered, if that seeks anything. */
};

/* The plan's tables are charged to the work's account until the plan is destroyed. */
bool planner_start(struct planner *planner, size_t max_pixels, struct work *work,
                   struct error *error);

/* work_continue(), failing with ERROR_STOPPED. planner_table() calls it, so only work that takes
 * long without making a table has to. */
bool planner_continue(const struct planner *planner, struct error *error);

/* Adds one of up to PLAN_MAX_INPUTS inputs, and makes it the current picture. */
void planner_add_input(struct planner *planner, struct plan_input input);

/* Makes the current picture one of up to PLAN_MAX_RESULTS results. */
void planner_add_result(struct planner *planner);

/* Makes the current picture the latest result's marks. */
void planner_add_marks(struct planner *planner);

/* Save and restore the current picture, so that several series of passes can start from it. */
struct picture planner_current(const struct planner *planner);
void planner_return_to(struct planner *planner, struct picture picture);

/* Completes the plan. Nothing may be added afterwards. */
bool planner_finish(struct planner *planner, struct error *error);

/* A pass over the current picture, whose target has the same shape. Fill it in, then add it,
 * which may round its weights: see short_weights.h. */
struct pass planner_pass(const struct planner *planner, enum primitive primitive);
bool planner_add(struct planner *planner, const struct pass *pass, struct error *error);

/* Gives the pass's target this size, or fails with ERROR_IMAGE_TOO_LARGE. */
bool planner_set_size(const struct planner *planner, struct pass *pass, int64_t width,
                      int64_t height, struct error *error);

/* Adds a pass that keeps only `part`, unless that is the whole image. */
bool planner_crop(struct planner *planner, struct rect part, struct error *error);

/* Adds a pass that turns or mirrors the picture as EXIF's `orientation` says to, if it does. */
bool planner_orient(struct planner *planner, int orientation, struct error *error);

static inline bool orientation_swaps_axes(int orientation)
{
    return orientation >= 5;
}

/* Adds a pass that brings the picture to this depth, unless it is there. */
bool planner_set_depth(struct planner *planner, int depth, struct error *error);

/* A zeroed array for a pass to point to, owned by the plan. NULL if memory or the budget runs out,
 * or if the plan's tables would exceed their size limit. */
void *planner_table(struct planner *planner, size_t count, size_t item_size, struct error *error);

/* The same for bytes that no pass points to, and so are never copied to a device. */
void *planner_host_block(struct planner *planner, size_t bytes, struct error *error);

bool planner_levels(struct planner *planner, enum alpha_rule alpha, bool linear,
                    struct levels *levels, struct error *error);

/* For a pass whose sums are already in linear light, so that it only encodes them as sRGB. */
bool planner_levels_from_light(struct planner *planner, enum alpha_rule alpha,
                               struct levels *levels, struct error *error);

/* A level on a spec's scale of 0 to 255, on the scale of the current picture. */
static inline double planner_level(const struct planner *planner, double level)
{
    return level * shape_top(planner->shape) / 255;
}

/* Call it after adding a mix that changes nothing outside its regions. It limits that mix's windows
 * to the regions, and those of the passes from number `first` on to the pixels that the mix depends
 * on. */
bool planner_confine(struct planner *planner, int first, struct error *error);

static inline struct footprint footprint_centred(int radius_x, int radius_y, enum border border)
{
    return (struct footprint){-radius_x, -radius_y, 2 * radius_x + 1, 2 * radius_y + 1, radius_x,
                              radius_y,  border};
}

/* A weight as a table holds it. One too small to show becomes 0, since its products could be
 * denormal, and those are slow on a CPU. */
static inline float table_weight(double weight)
{
    return weight > -1e-12 && weight < 1e-12 ? 0 : (float)weight;
}
