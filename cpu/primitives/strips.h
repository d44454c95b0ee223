/* Shared code for the primitives that cut the target into vertical strips and work down each a row
 * at a time. It allocates nothing, and any thread may call it with its own scratch. */
#pragma once

#include "cpu/primitives/border.h"
#include "cpu/primitives/float_rows.h"
#include "cpu/primitives/primitive.h"

/* Hands out parts of a scratch block. With no `base` it only counts, so that one function can both
 * size a thread's scratch and lay it out. */
struct carver {
    uint8_t *base;
    size_t used;
};

static inline void *carve(struct carver *carver, size_t bytes)
{
    void *part = carver->base ? carver->base + carver->used : NULL;
    carver->used += round_up(bytes, 64);
    return part;
}

/* Spaces out calls of work_continue() by the work done between them. */
struct pace {
    struct work *work;
    size_t spent;
};

/* `cost` is in multiply-adds or the like. False if the job should stop. */
static inline bool pace_continue(struct pace *pace, size_t cost)
{
    enum { COST_BETWEEN_CHECKS = 1 << 20 };
    pace->spent += cost;
    if (pace->spent < COST_BETWEEN_CHECKS)
        return true;
    pace->spent = 0;
    return work_continue(pace->work);
}

/* Pixels across a strip that is a whole number of ROW_BLOCK samples: as many as keep `rows` rows of
 * floats within `bytes`, but at least one block, and no more than the target needs. */
int strip_width(const struct pass *pass, int rows, size_t bytes);

/* The height at which strips of `width` give every thread a few tiles, but at least `least`. */
int strip_height(const struct cpu_pass *call, struct rect window, int width, int least);

/* bordered_pixels() of the source, for a caller that will go on to the rows below. */
const uint8_t *source_row(const struct cpu_pass *call, int x, int y, int count, enum border border,
                          uint8_t *spare);

/* The values of `count` source pixels from (x, y). `spare` holds bordered_bytes() of `count`. */
void load_row(const struct cpu_pass *call, float *values, int x, int y, int count,
              enum border border, uint8_t *spare);

/* Makes `count` target pixels from (x, y) out of their sums. `spare` is as above. */
void store_row(const struct cpu_pass *call, const float *sums, int x, int y, int count,
               uint8_t *spare);

/* Sets each of `rows` rows to the weighted sum of terms `from` up to terms->count. Terms before
 * `from` count as having zero weights. The inputs must be source values, not earlier sums. */
void weighted_sums(const struct cpu_pass *call, float *const *sums, int rows, int length,
                   const struct terms *terms, int from);
