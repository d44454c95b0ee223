#include "filter/planner/matrix.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "filter/plan/arithmetic.h"

bool stage_allocate(struct planner *planner, struct resample_stage stage, struct stage_draft *draft,
                    struct error *error)
{
    const size_t outputs = (size_t)stage.out_size;
    stage.first = draft->first = planner_table(planner, outputs, sizeof *draft->first, error);
    if (!stage.first)
        return false;
    stage.weights = draft->weights =
        planner_table(planner, outputs * stage.taps, sizeof *draft->weights, error);
    draft->stage = stage;
    return stage.weights != NULL;
}

/* Sums the weights of a kernel that overhangs the axis onto the inputs that they read. */
static void fold_row(const struct sliding_kernel *kernel, const struct stage_draft *draft,
                     int output, int start, double *sums)
{
    assert(kernel->in_size > 0);
    memset(sums, 0, sizeof *sums * draft->stage.taps);
    for (int i = 0; i <= 2 * kernel->radius; i++) {
        const int input = border_index(start + i, kernel->in_size, kernel->border);
        if (input >= 0)
            sums[input - draft->first[output]] += kernel->weights[i];
    }
    float *row = stage_row(draft, output);
    for (int t = 0; t < draft->stage.taps; t++)
        row[t] = table_weight(sums[t]);
}

bool stage_of_sliding_kernel(struct planner *planner, const struct sliding_kernel *kernel,
                             struct stage_draft *draft, struct error *error)
{
    const int length = 2 * kernel->radius + 1, size = kernel->in_size;
    const struct resample_stage stage = {
        .axis = kernel->axis,
        .in_size = size,
        .out_size = kernel->out_size,
        .taps = MIN(length, size),
        .wraps = kernel->border == BORDER_WRAP && length < size,
    };
    if (!stage_allocate(planner, stage, draft, error))
        return false;
    double *sums = calloc((size_t)stage.taps, sizeof *sums);
    if (!sums)
        return fail_out_of_memory(error);

    const float *unfolded = NULL;
    for (int o = 0; o < stage.out_size; o++) {
        const int start = kernel->origin + o * kernel->stride - kernel->radius;
        draft->first[o] =
            stage.wraps ? border_index(start, size, BORDER_WRAP) : stage_band_inside(&stage, start);
        float *row = stage_row(draft, o);
        if (!stage.wraps && (start < 0 || start + length > size)) {
            fold_row(kernel, draft, o, start, sums);
        } else if (unfolded) {
            memcpy(row, unfolded, sizeof *row * length);
        } else {
            for (int t = 0; t < length; t++)
                row[t] = table_weight(kernel->weights[t]);
            unfolded = row;
        }
    }
    free(sums);
    return true;
}
