/* One stage of a resample pass, from the source or a plane of floats to a plane or the target. */
#pragma once

#include "cpu/primitive.h"

/* Part of the image between two stages. Both axes are circular, for the wrapping border: `area`
 * starts inside the image and is no larger, but may run off its end and on from 0. */
struct plane {
    struct rect area;
    size_t pitch;
    float *values; /* NULL stands for the pass's source or its target. */
};

/* What a plane of this area occupies, and its pitch. */
size_t plane_bytes(struct rect area, int channels);
size_t plane_pitch(struct rect area, int channels);

/* How far the first input moves on from output `o` to the next, going round both axes. */
static inline int stage_advance(const struct resample_stage *stage, int o)
{
    const int advance = stage->first[o + 1 < stage->out_size ? o + 1 : 0] - stage->first[o];
    return advance < 0 ? advance + stage->in_size : advance;
}

size_t stage_lane_bytes(const struct pass *pass, const struct resample_stage *stage);

/* Computes all of to->area, for which from->area holds the inputs. Each of call->lanes takes
 * stage_lane_bytes() from the start of the scratch. False if it was stopped. */
bool stage_run(const struct cpu_pass *call, const struct resample_stage *stage,
               const struct plane *from, const struct plane *to);
