/* float_rows.c's sums at the width of the vector header that is included first.
 *
 * A core can start two multiply-adds a cycle but hardly one unaligned load, so each routine keeps a
 * block of chains in registers and feeds every vector that it loads to several of them.
 *
 * Terms are added by add_exact_product(). With a fused multiply-add that is right for any product,
 * but in SSE2 these routines serve only the passes that have `exact_products`. */
#pragma once

#include "cpu/primitives/float_rows.h"
#include "cpu/vector/vector.h"

/* Twelve chains at once keep two multiply-add units busy, and leave AVX2 registers for operands. */
enum { CHAINS = 12 };

/* The chains of `rows` rows of sums, for `vectors` vectors from sample `at`. */
struct block {
    ptrdiff_t rows, vectors, at;
    enum sum_mode mode;
};

SPECIALISED void begin_block(floats *chains, float *const *sums, struct block block)
{
    UNROLLED_FOR (i, block.rows * block.vectors) {
        const float *from = sums[i / block.vectors] + block.at + i % block.vectors * LANES;
        chains[i] = block.mode == SUM_CONTINUE ? read_floats(from) : splat(0);
    }
}

SPECIALISED void end_block(const floats *chains, float *const *sums, struct block block)
{
    UNROLLED_FOR (i, block.rows * block.vectors) {
        float *to = sums[i / block.vectors] + block.at + i % block.vectors * LANES;
        write_floats(to, block.mode == SUM_ADD ? read_floats(to) + chains[i] : chains[i]);
    }
}

/* Gives `rows` rows of chains one term: `input` times weights[row * stride]. */
SPECIALISED void add_term(floats *chains, ptrdiff_t rows, ptrdiff_t vectors, const float *input,
                          const float *weights, ptrdiff_t stride)
{
    UNROLLED_FOR (i, rows * vectors) {
        /* Of the weights and the inputs, the smaller set stays in registers, and the other is
         * loaded one at a time. */
        const ptrdiff_t r = rows < vectors ? i % rows : i / vectors;
        const ptrdiff_t v = rows < vectors ? i / rows : i % vectors;
        floats *chain = &chains[r * vectors + v];
        *chain =
            add_exact_product(splat(weights[r * stride]), read_floats(input + v * LANES), *chain);
    }
}

SPECIALISED void sum_block(float *const *sums, struct block block, const struct terms *terms)
{
    floats chains[CHAINS];
    begin_block(chains, sums, block);
    ptrdiff_t t = 0;
    do {
        add_term(chains, block.rows, block.vectors, terms->inputs[t] + block.at, terms->weights + t,
                 terms->weight_stride);
    } while (++t < terms->count);
    end_block(chains, sums, block);
}

/* A block's inputs may each lie in a different row, which is more than the hardware prefetcher
 * tracks. Prefetching the next block's pays on AVX2; it has not been measured on wider vectors. */
SPECIALISED const float *block_input(const struct terms *terms, ptrdiff_t t, struct block block)
{
    enum { LINE_FLOATS = 16 };
    const float *input = terms->inputs[t] + block.at;
    const ptrdiff_t length = block.vectors * LANES;
    UNROLLED_FOR (line, LANES == 8 ? (length + LINE_FLOATS - 1) / LINE_FLOATS : 0)
        __builtin_prefetch(input + 2 * length - 1 - line * LINE_FLOATS);
    return input;
}

/* sum_block() for sum_down(), where row r takes its inputs from r on. The first inputs therefore go
 * only to the upper rows, and the last only to the lower. */
SPECIALISED void sum_staggered_block(float *const *sums, struct block block,
                                     const struct terms *terms)
{
    floats chains[CHAINS];
    begin_block(chains, sums, block);
    UNROLLED_FOR (t, SUM_ROWS - 1)
        add_term(chains, t + 1, block.vectors, block_input(terms, t, block), terms->weights + t,
                 -1);
    ptrdiff_t t = SUM_ROWS - 1;
    do {
        add_term(chains, SUM_ROWS, block.vectors, block_input(terms, t, block), terms->weights + t,
                 -1);
    } while (++t < terms->count);
    UNROLLED_FOR (r, SUM_ROWS - 1)
        add_term(chains + (r + 1) * block.vectors, SUM_ROWS - 1 - r, block.vectors,
                 block_input(terms, t + r, block), terms->weights + t - 1, -1);
    end_block(chains, sums, block);
}

/* Sums blocks of this size from `at` for as long as they fit, and returns where it stopped. */
SPECIALISED ptrdiff_t sum_blocks(float *const *sums, struct block block, ptrdiff_t length,
                                 const struct terms *terms, bool staggered)
{
    for (; block.at + block.vectors * LANES <= length; block.at += block.vectors * LANES) {
        if (staggered)
            sum_staggered_block(sums, block, terms);
        else
            sum_block(sums, block, terms);
    }
    return block.at;
}

SPECIALISED void sum_rows(float *const *row_sums, ptrdiff_t rows, int samples, struct terms terms,
                          enum sum_mode mode, bool staggered)
{
    const ptrdiff_t length = (ptrdiff_t)round_up((size_t)samples, ROW_GRAIN);
    float *sums[SUM_ROWS];
    UNROLLED_FOR (r, rows)
        sums[r] = row_sums[r];
    ptrdiff_t at =
        sum_blocks(sums, (struct block){rows, CHAINS / rows, 0, mode}, length, &terms, staggered);
    if (rows == 1)
        at = sum_blocks(sums, (struct block){rows, 4, at, mode}, length, &terms, staggered);
    sum_blocks(sums, (struct block){rows, 1, at, mode}, length, &terms, staggered);
}

SPECIALISED void sum_in_mode(float *const *sums, int rows, int length, const struct terms *terms,
                             enum sum_mode mode)
{
    if (rows == 1)
        sum_rows(sums, 1, length, *terms, mode, false);
    else if (rows == 2)
        sum_rows(sums, 2, length, *terms, mode, false);
    else if (rows == 3)
        sum_rows(sums, 3, length, *terms, mode, false);
    else
        sum_rows(sums, 4, length, *terms, mode, false);
}

static void sum_terms(float *const *sums, int rows, int length, const struct terms *terms,
                      enum sum_mode mode)
{
    if (mode == SUM_SET)
        sum_in_mode(sums, rows, length, terms, SUM_SET);
    else if (mode == SUM_ADD)
        sum_in_mode(sums, rows, length, terms, SUM_ADD);
    else
        sum_in_mode(sums, rows, length, terms, SUM_CONTINUE);
}

static void sum_down(float *const *sums, int length, const struct terms *terms, enum sum_mode mode)
{
    if (mode == SUM_SET)
        sum_rows(sums, SUM_ROWS, length, *terms, SUM_SET, true);
    else
        sum_rows(sums, SUM_ROWS, length, *terms, SUM_ADD, true);
}

/* Source row k of a stack of `taps` is tap k - r of target row r. */
SPECIALISED void add_stack(floats *chains, struct block block, const struct stack_chain *chain,
                           const struct stack *stack, ptrdiff_t taps)
{
    const ptrdiff_t at = block.at + (ptrdiff_t)stack->i * chain->channels;
    UNROLLED_FOR (k, SUM_ROWS + taps - 1) {
        const ptrdiff_t first = MAX(k - taps + 1, 0), last = MIN(k, SUM_ROWS - 1);
        const float *row = chain->rows[stack->j + k];
        add_term(chains + first * block.vectors, last - first + 1, block.vectors, row + at,
                 stack->weights + k - first, -1);
    }
}

SPECIALISED void sum_stack_block(float *const *sums, struct block block,
                                 const struct stack_chain *chain)
{
    floats chains[CHAINS] = {0};
    const struct stack *stack = chain->stacks, *end = stack + chain->count;
    /* One loop for each number of taps. With a switch, GCC merges the branches and then runs out of
     * registers. */
    while (stack < end) {
        for (; stack < end && stack->count == 1; stack++)
            add_stack(chains, block, chain, stack, 1);
        for (; stack < end && stack->count == 2; stack++)
            add_stack(chains, block, chain, stack, 2);
        for (; stack < end && stack->count == 3; stack++)
            add_stack(chains, block, chain, stack, 3);
        for (; stack < end && stack->count == 4; stack++)
            add_stack(chains, block, chain, stack, 4);
    }
    end_block(chains, sums, block);
}

static void sum_stacks(float *const *sums, int samples, const struct stack_chain *chain,
                       enum sum_mode mode)
{
    enum { VECTORS = REGISTERS == 16 ? 2 : 3 }; /* The weights need registers too. */
    const ptrdiff_t length = (ptrdiff_t)round_up((size_t)samples, ROW_GRAIN);
    ptrdiff_t at = 0;
    for (; at + VECTORS * LANES <= length; at += VECTORS * LANES)
        sum_stack_block(sums, (struct block){SUM_ROWS, VECTORS, at, mode}, chain);
    for (; at < length; at += LANES)
        sum_stack_block(sums, (struct block){SUM_ROWS, 1, at, mode}, chain);
}

/* A software pipeline for sums along a row. A *stride* is three vectors, which is a whole number of
 * pixels, P, for any number of channels. Term t + P of one stride reads the same inputs as term t
 * of the next, so up to four consecutive strides can share every load. Each step gives P terms to
 * every stride in the pipeline; the oldest is then complete and is stored, and a new one enters. */
enum {
    STRIDE_VECTORS = 3,
    STRIDE = STRIDE_VECTORS * LANES,
    MOST_STRIDES = CHAINS / STRIDE_VECTORS
};

SPECIALISED void sum_pipelined(float *sums, ptrdiff_t length, struct terms terms,
                               ptrdiff_t channels, ptrdiff_t strides, bool continued)
{
    const ptrdiff_t pixels = STRIDE / channels, oldest = strides - 1;
    const ptrdiff_t last_terms = terms.count - oldest * pixels;
    const float *line = terms.inputs[0];
    floats chains[CHAINS] = {0};
    for (ptrdiff_t at = 0; at < length + oldest * STRIDE; at += STRIDE) {
        const enum sum_mode mode = continued && at < length ? SUM_CONTINUE : SUM_SET;
        begin_block(chains, &sums, (struct block){1, STRIDE_VECTORS, at, mode});
        ptrdiff_t t = 0;
        do {
            add_term(chains, strides, STRIDE_VECTORS, line + at + t * channels, terms.weights + t,
                     pixels);
        } while (++t < last_terms);
        if (at >= oldest * STRIDE)
            end_block(chains + oldest * STRIDE_VECTORS, &sums,
                      (struct block){1, STRIDE_VECTORS, at - oldest * STRIDE, SUM_SET});
        for (; t < pixels; t++)
            add_term(chains, oldest, STRIDE_VECTORS, line + at + t * channels, terms.weights + t,
                     pixels);
        UNROLLED_FOR (i, oldest * STRIDE_VECTORS)
            chains[strides * STRIDE_VECTORS - 1 - i] = chains[oldest * STRIDE_VECTORS - 1 - i];
    }
}

static void sum_along(float *sums, int length, const struct terms *terms, int channels)
{
    const int pixels = STRIDE / channels;
    length = (int)round_up((size_t)length, ROW_GRAIN);
    for (int done = 0; done < terms->count; done += MOST_STRIDES * pixels) {
        const int count = MIN(terms->count - done, MOST_STRIDES * pixels);
        const struct terms part = {terms->inputs + done, count, terms->weights + done, 0};
        /* Too few terms would share too few loads to repay filling the pipeline. */
        if (2 * count < 3 * pixels)
            sum_terms(&sums, 1, length, &part, done ? SUM_CONTINUE : SUM_SET);
        else if (count <= 2 * pixels)
            sum_pipelined(sums, length, part, channels, 2, done);
        else if (count <= 3 * pixels)
            sum_pipelined(sums, length, part, channels, 3, done);
        else
            sum_pipelined(sums, length, part, channels, 4, done);
    }
}

SPECIALISED void sum_band(float *sums, const float *band, ptrdiff_t channels,
                          const struct chain *chains, int count)
{
    const ptrdiff_t pixel = channels * BAND_ROWS;
    const ptrdiff_t vectors = pixel / LANES / (pixel > CHAINS * LANES ? 2 : 1);
    for (int i = 0; i < count; i++) {
        const struct chain chain = chains[i];
        for (ptrdiff_t at = 0; at < pixel; at += vectors * LANES) {
            const struct block block = {1, vectors, chain.output * pixel + at,
                                        chain.first ? SUM_SET : SUM_ADD};
            const float *inputs = band + chain.start * pixel + at;
            floats columns[CHAINS];
            begin_block(columns, &sums, block);
            for (ptrdiff_t t = 0; t < chain.taps; t++)
                add_term(columns, 1, vectors, inputs + t * pixel, chain.weights + t, 0);
            end_block(columns, &sums, block);
        }
    }
}

static void sum_chains(float *sums, const float *band, int channels, const struct chain *chains,
                       int count)
{
    if (channels == 1)
        sum_band(sums, band, 1, chains, count);
    else if (channels == 2)
        sum_band(sums, band, 2, chains, count);
    else if (channels == 3)
        sum_band(sums, band, 3, chains, count);
    else
        sum_band(sums, band, 4, chains, count);
}

/* These functions, as members of a struct float_routines. */
#define SUMS_IN_BLOCKS                                                    \
    .sum_terms = sum_terms, .sum_along = sum_along, .sum_down = sum_down, \
    .sum_stacks = sum_stacks, .sum_chains = sum_chains
