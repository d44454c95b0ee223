/* The rows of a flat sparse pass, for cpu/primitives/sparse.c to inline.
 *
 * plan.h applies the taps to prefix sums. Here that gives only the first pixel's sum. For the rest,
 * the taps are applied to the values themselves, which gives the *change* in the sum from each
 * pixel to the next. A change often needs half the bytes of a sum, and reading is what takes the
 * time. So a source row is kept as a few prefix sums, and then all its values. */
#pragma once

#include <string.h>

#include "cpu/primitives/float_rows.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

/* Changes are computed in blocks of this many bytes of each row, which fit in registers. */
enum { FLAT_BLOCK_BYTES = 64 };

/* The size of the signed integer that holds any change. Half of the taps add a value, and the
 * others take one away. */
static inline int flat_value_bytes(const struct pass *pass)
{
    const int top = shape_top(pass->source);
    const uint64_t greatest = load_whole(&pass->levels, top, top, pass->source.depth) *
                              (uint64_t)(pass->sparse.tap_count / 2);
    return greatest <= INT16_MAX ? 2 : greatest <= INT32_MAX ? 4 : 8;
}

/* Where a row's values start. The taps of the first pixel reach prefix sum `footprint.width`. */
static inline size_t flat_prefix_bytes(const struct pass *pass)
{
    return (size_t)(pass->footprint.width + 1) * (size_t)pass->source.channels * sizeof(int64_t);
}

SPECIALISED void write_value(void *row, ptrdiff_t at, uint64_t value, int bytes)
{
    if (bytes == 2)
        ((uint16_t *)row)[at] = (uint16_t)value;
    else if (bytes == 4)
        ((uint32_t *)row)[at] = (uint32_t)value;
    else
        ((uint64_t *)row)[at] = value;
}

SPECIALISED int64_t read_value(const void *row, ptrdiff_t at, int bytes)
{
    return bytes == 2   ? ((const int16_t *)row)[at]
           : bytes == 4 ? ((const int32_t *)row)[at]
                        : ((const int64_t *)row)[at];
}

SPECIALISED void load_wholes(void *restrict row, const uint8_t *pixels, int count,
                             struct levels levels, int bytes, int channels, int depth)
{
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * channels; at += channels) {
        const int alpha = read_sample(pixels, at + channels - 1, depth);
#pragma GCC unroll 4
        for (int c = 0; c < channels; c++) {
            const int sample = read_sample(pixels, at + c, depth);
            const bool is_alpha = channels % 2 == 0 && c == channels - 1;
            write_value(row, at + c,
                        is_alpha ? (uint64_t)sample : load_whole(&levels, sample, alpha, depth),
                        bytes);
        }
    }
}

SPECIALISED void sum_prefixes(int64_t *restrict prefixes, const void *values,
                              const struct pass *pass, int bytes)
{
    const int channels = pass->source.channels;
    for (int c = 0; c < channels; c++) {
        int64_t sum = prefixes[c] = 0;
        for (ptrdiff_t at = c; at < (ptrdiff_t)pass->footprint.width * channels; at += channels)
            prefixes[at + channels] = sum += read_value(values, at, bytes);
    }
}

/* Fills a row from `count` pixels. Constant levels let the usual cases be vectorised, and only
 * plain 8-bit samples can fit two bytes. */
SPECIALISED void flat_load(void *row, const uint8_t *pixels, int count, const struct pass *pass)
{
    const struct levels plain = {.alpha = ALPHA_STRAIGHT},
                        premultiplied = {.alpha = ALPHA_PREMULTIPLY};
    const int bytes = flat_value_bytes(pass);
    void *values = (uint8_t *)row + flat_prefix_bytes(pass);
    if (bytes == 2)
        load_wholes(values, pixels, count * pass->source.channels, plain, 2, 1, 8);
    else if (bytes == 4 && pass->levels.alpha == ALPHA_PREMULTIPLY && !pass->levels.to_linear)
        WITH_LAYOUT(pass->source, load_wholes, values, pixels, count, premultiplied, 4);
    else if (bytes == 4)
        WITH_LAYOUT(pass->source, load_wholes, values, pixels, count, pass->levels, 4);
    else
        WITH_LAYOUT(pass->source, load_wholes, values, pixels, count, pass->levels, 8);
    sum_prefixes(row, values, pass, bytes);
}

#define FOR_BLOCK(r, k, length)                                \
    _Pragma("GCC unroll 4") for (int r = 0; r < SUM_ROWS; r++) \
        _Pragma("GCC unroll 4") for (int k = 0; k < (length); k++)

/* Defines a function that applies the taps for SUM_ROWS rows, in unsigned integers that may wrap on
 * the way. Neighbouring rows read nearly the same places, and so share them in the cache. */
#define CHANGES_FUNCTION(name, type)                                                              \
    SPECIALISED void name(void *const *changes, int length, const void *const *rows,              \
                          const struct pass *pass)                                                \
    {                                                                                             \
        enum { BLOCK = FLAT_BLOCK_BYTES / sizeof(type) };                                         \
        const ptrdiff_t first = (ptrdiff_t)(flat_prefix_bytes(pass) / sizeof(type));              \
        for (ptrdiff_t at = 0; at < length; at += BLOCK) {                                        \
            type block[SUM_ROWS][BLOCK] = {0};                                                    \
            for (int s = 0; s < pass->sparse.stack_count; s++) {                                  \
                const struct stack *stack = &pass->sparse.stacks[s];                              \
                const ptrdiff_t start = first + at + (ptrdiff_t)stack->i * pass->source.channels; \
                const void *const *tap = rows + stack->j, *const *end = tap + stack->count;       \
                for (; tap < end && stack->weights[0] > 0; tap++)                                 \
                    FOR_BLOCK (r, k, BLOCK)                                                       \
                        block[r][k] += ((const type *)tap[r])[start + k];                         \
                for (; tap < end; tap++)                                                          \
                    FOR_BLOCK (r, k, BLOCK)                                                       \
                        block[r][k] -= ((const type *)tap[r])[start + k];                         \
            }                                                                                     \
            FOR_BLOCK (r, k, BLOCK)                                                               \
                ((type *)changes[r])[at + k] = block[r][k];                                       \
        }                                                                                         \
    }

CHANGES_FUNCTION(changes_of_2_bytes, uint16_t)
CHANGES_FUNCTION(changes_of_4_bytes, uint32_t)
CHANGES_FUNCTION(changes_of_8_bytes, uint64_t)

/* SUM_ROWS rows of changes for `width` target pixels. */
SPECIALISED void flat_changes(void *const *changes, int width, const void *const *rows,
                              const struct pass *pass)
{
    const int length = width * pass->source.channels;
    const int bytes = flat_value_bytes(pass);
    if (bytes == 2)
        changes_of_2_bytes(changes, length, rows, pass);
    else if (bytes == 4)
        changes_of_4_bytes(changes, length, rows, pass);
    else
        changes_of_8_bytes(changes, length, rows, pass);
}

SPECIALISED void sum_first_pixel(int64_t *sums, const void *const *rows, const struct pass *pass,
                                 int channels)
{
    for (int s = 0; s < pass->sparse.stack_count; s++) {
        const struct stack *stack = &pass->sparse.stacks[s];
        const int64_t sign = (int64_t)stack->weights[0];
        for (int j = stack->j; j < stack->j + stack->count; j++)
            for (int c = 0; c < channels; c++)
                sums[c] += sign * ((const int64_t *)rows[j])[stack->i * channels + c];
    }
}

SPECIALISED void add_up(float *restrict means, const void *changes, int width, int64_t *sums,
                        const struct pass *pass, int bytes, int channels)
{
    float scales[4];
    for (int c = 0; c < channels; c++)
        scales[c] = flat_scale(pass, c);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)width * channels; at += channels) {
#pragma GCC unroll 4
        for (int c = 0; c < channels; c++) {
            means[at + c] = (float)sums[c] * scales[c];
            sums[c] += read_value(changes, at + c, bytes);
        }
    }
}

SPECIALISED void make_means(float *means, const void *changes, int width, const void *const *rows,
                            const struct pass *pass, int channels, int depth)
{
    const int bytes = flat_value_bytes(pass);
    int64_t sums[4] = {0};
    sum_first_pixel(sums, rows, pass, channels);
    if (bytes == 2 && depth == 8)
        add_up(means, changes, width, sums, pass, 2, channels);
    else if (bytes == 4)
        add_up(means, changes, width, sums, pass, 4, channels);
    else
        add_up(means, changes, width, sums, pass, 8, channels);
}

/* whole_mean() of one row of `width` pixels, from its changes and the source rows behind it. */
SPECIALISED void flat_means(float *means, const void *changes, int width, const void *const *rows,
                            const struct pass *pass)
{
    WITH_LAYOUT(pass->source, make_means, means, changes, width, rows, pass);
}
