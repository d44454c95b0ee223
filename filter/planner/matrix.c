#include "filter/planner/matrix.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "filter/plan/arithmetic.h"

bool matrix_allocate(struct planner *planner, struct resample_matrix matrix,
                     struct matrix_draft *draft, struct error *error)
{
    const size_t outputs = (size_t)matrix.out_size;
    matrix.first = draft->first = planner_table(planner, outputs, sizeof *draft->first, error);
    if (!matrix.first)
        return false;
    matrix.weights = draft->weights =
        planner_table(planner, outputs * matrix.taps, sizeof *draft->weights, error);
    draft->matrix = matrix;
    return matrix.weights != NULL;
}

/* Sums the weights of a kernel that overhangs the axis onto the inputs that they read. */
static void fold_row(const struct sliding_kernel *kernel, const struct matrix_draft *draft,
                     int output, int start, double *sums)
{
    assert(kernel->in_size > 0);
    memset(sums, 0, sizeof *sums * draft->matrix.taps);
    for (int i = 0; i <= 2 * kernel->radius; i++) {
        const int input = border_index(start + i, kernel->in_size, kernel->border);
        if (input >= 0)
            sums[input - draft->first[output]] += kernel->weights[i];
    }
    float *row = matrix_row(draft, output);
    for (int t = 0; t < draft->matrix.taps; t++)
        row[t] = table_weight(sums[t]);
}

bool matrix_of_sliding_kernel(struct planner *planner, const struct sliding_kernel *kernel,
                              struct matrix_draft *draft, struct error *error)
{
    const int length = 2 * kernel->radius + 1, size = kernel->in_size;
    const struct resample_matrix matrix = {
        .axis = kernel->axis,
        .in_size = size,
        .out_size = kernel->out_size,
        .taps = MIN(length, size),
        .wraps = kernel->border == BORDER_WRAP && length < size,
    };
    if (!matrix_allocate(planner, matrix, draft, error))
        return false;
    double *sums = calloc((size_t)matrix.taps, sizeof *sums);
    if (!sums)
        return fail_out_of_memory(error);

    const float *unfolded = NULL;
    for (int o = 0; o < matrix.out_size; o++) {
        const int start = kernel->origin + o * kernel->stride - kernel->radius;
        draft->first[o] = matrix.wraps ? border_index(start, size, BORDER_WRAP)
                                       : matrix_band_inside(&matrix, start);
        float *row = matrix_row(draft, o);
        if (!matrix.wraps && (start < 0 || start + length > size)) {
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
