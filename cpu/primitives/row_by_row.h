/* Defines the sums of float_rows.h, in terms of the including file's sum_row(). */
#pragma once

#include "cpu/primitives/float_rows.h"

/* sum_terms() for one row, with these weights in place of the terms' own. */
static void sum_row(float *sums, int length, const struct terms *terms, const float *weights,
                    enum sum_mode mode);

static void sum_terms_by_row(float *const *sums, int rows, int length, const struct terms *terms,
                             enum sum_mode mode)
{
    for (int r = 0; r < rows; r++)
        sum_row(sums[r], length, terms, terms->weights + r * terms->weight_stride, mode);
}

static void sum_along_by_row(float *sums, int length, const struct terms *terms, int channels)
{
    (void)channels;
    sum_row(sums, length, terms, terms->weights, SUM_SET);
}

static void sum_down_by_row(float *const *sums, int length, const struct terms *terms,
                            enum sum_mode mode)
{
    for (int r = 0; r < SUM_ROWS; r++) {
        const struct terms row = {.inputs = terms->inputs + r, .count = terms->count};
        sum_row(sums[r], length, &row, terms->weights, mode);
    }
}

static void sum_stacks_by_row(float *const *sums, int length, const struct stack_chain *chain,
                              enum sum_mode mode)
{
    const float *inputs[SUM_RUN];
    float weights[SUM_RUN];
    for (int r = 0; r < SUM_ROWS; r++) {
        struct terms terms = {.inputs = inputs};
        for (const struct stack *stack = chain->stacks; stack < chain->stacks + chain->count;
             stack++) {
            for (int t = 0; t < stack->count; t++, terms.count++) {
                const float *row = chain->rows[r + stack->j + t];
                inputs[terms.count] = row + (ptrdiff_t)stack->i * chain->channels;
                weights[terms.count] = stack->weights[t];
            }
        }
        sum_row(sums[r], length, &terms, weights, mode);
    }
}

static void sum_chains_by_row(float *sums, const float *band, int channels,
                              const struct chain *chains, int count)
{
    const int pixel = channels * BAND_ROWS;
    const float *inputs[SUM_RUN];
    for (const struct chain *chain = chains; chain < chains + count; chain++) {
        for (int t = 0; t < chain->taps; t++)
            inputs[t] = band + (ptrdiff_t)(chain->start + t) * pixel;
        const struct terms terms = {.inputs = inputs, .count = chain->taps};
        sum_row(sums + (ptrdiff_t)chain->output * pixel, pixel, &terms, chain->weights,
                chain->first ? SUM_SET : SUM_ADD);
    }
}

/* These functions, as members of a struct float_routines. */
#define SUMS_BY_ROW                                                                            \
    .sum_terms = sum_terms_by_row, .sum_along = sum_along_by_row, .sum_down = sum_down_by_row, \
    .sum_stacks = sum_stacks_by_row, .sum_chains = sum_chains_by_row
